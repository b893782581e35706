//! Replaces a file in one step, one writer at a time.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::ErrorKind;
use std::iter;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::output;
use crate::store::Local;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The sole right to replace a file.
///
/// The next version is written to a draft beside the file and then renamed over it, so readers need
/// no lock. Writers queue on the lock of the draft, which works before the file exists too.
pub struct Writer {
    path: PathBuf,
    draft_path: PathBuf,
    draft: File,
    existing: Option<Metadata>,
}

impl Writer {
    pub fn lock(path: &Path) -> Result<Self> {
        // Through any link, so that the link stays one and all writers meet at one draft.
        let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
        let chain = iter::successors(Some(path::absolute(path)?), follow);
        let end = chain.take(MOST_LINKS).last().filter(|it| !it.is_symlink());
        let path = end.context("its symbolic links form a loop")?;
        let mut name = OsString::from(".");
        name.push(path.file_name().context("this is not a file's name")?);
        name.push(".draft");
        let draft_path = path.with_file_name(name);
        let draft = claim(&draft_path)
            .with_context(|| format!("cannot create {}", draft_path.display()))?;
        let writer = Self {
            existing: fs::metadata(&path).ok(),
            path,
            draft_path,
            draft,
        };
        if let Some(existing) = &writer.existing {
            ensure!(existing.is_file(), "this is not a plain file");
            ensure!(!existing.permissions().readonly(), "the file is read-only");
            // Only root may give a file away; for others the copy is their own.
            let _ = fchown(&writer.draft, None, Some(existing.gid()));
            let _ = fchown(&writer.draft, Some(existing.uid()), None);
            writer.draft.set_permissions(existing.permissions())?;
        }
        Ok(writer)
    }

    pub fn finds_file(&self) -> bool {
        self.existing.is_some()
    }

    pub fn save(self, filter: &Local) -> Result<()> {
        (filter.write(&self.draft))
            .and_then(|()| self.draft.sync_all())
            .and_then(|()| fs::rename(&self.draft_path, &self.path))
            .context("cannot save the filter, so the file is as it was")?;
        let folder = self.path.parent().unwrap_or(&self.path);
        // Some file systems cannot sync a folder, and the rename has happened either way.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if is_at(&self.draft, &self.draft_path) {
            // The next writer removes a draft that stays behind.
            let _ = fs::remove_file(&self.draft_path);
        }
    }
}

/// Creates and locks the draft, after whoever has it now is done.
fn claim(path: &Path) -> Result<File> {
    let mut has_waited = false;
    loop {
        let (file, is_ours) = match File::create_new(path) {
            Ok(file) => (file, true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let is_odd = fs::symlink_metadata(path).is_ok_and(|it| !it.is_file());
                ensure!(!is_odd, "something that is not a plain file is in the way");
                // NFS locks only a file that is open for writing.
                match File::options().write(true).open(path) {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    file => (file?, false),
                }
            }
            Err(error) => return Err(error.into()),
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                if !std::mem::replace(&mut has_waited, true) {
                    output::note("waiting for another writer of the filter");
                }
                file.lock()?;
            }
            result => result?,
        }
        match (is_at(&file, path), is_ours) {
            (true, true) => return Ok(file),
            // Nobody holds it, so its writer was killed.
            (true, false) => fs::remove_file(path)?,
            (false, _) => {}
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    let both = file.metadata().ok().zip(fs::symlink_metadata(path).ok());
    both.is_some_and(|(open, named)| identity(open) == identity(named))
}
