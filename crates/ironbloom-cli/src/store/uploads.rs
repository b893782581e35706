//! Loads whole filters into a server, beside the keys that they are for.

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use ironbloom::Kind;

use super::key::{Key, command};
use super::link::slot_of;
use super::{Description, Link, Refusal, Source};
use crate::output;

/// A server deletes an upload this long after its last chunk, in case the uploader was killed.
const ABANDONED_SECONDS: u64 = 3600;

/// Filters that are loaded under names of their own, until they take their targets' places.
pub struct Uploads<'a> {
    link: &'a mut Link,
    progress: &'a ProgressBar,
    /// The temporary name of each, and its target's.
    names: Vec<(Vec<u8>, Vec<u8>)>,
}

impl<'a> Uploads<'a> {
    /// Runs `work`, and deletes whatever it has uploaded and not put in place.
    pub fn with(
        link: &'a mut Link,
        progress: &'a ProgressBar,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut uploads = Self {
            link,
            progress,
            names: Vec::new(),
        };
        let result = work(&mut uploads);
        // Their expiry sees to those that a broken connection leaves.
        let _ = uploads.names.iter().try_for_each(|(name, _)| {
            (uploads.link).call::<()>(name, redis::cmd("UNLINK").arg(name))
        });
        result
    }

    pub fn add(&mut self, source: &mut Source, part: usize, target: &Key) -> Result<()> {
        let Description {
            kind, is_native, ..
        } = source.describe()?;
        ensure!(
            target.is_ironbloom || !is_native,
            "the server runs RedisBloom, which cannot read a native filter; \
             load ironbloom there, or fill the filter with `ironbloom add`"
        );
        if !target.is_ironbloom && kind == Kind::Cuckoo && part == 0 {
            output::note(
                "RedisBloom keeps a loaded cuckoo filter from its replicas and AOF: \
                 resynchronise them, and run BGREWRITEAOF",
            );
        }
        let name = name_beside(&target.name);
        self.names.push((name.clone(), target.name.clone()));
        let expire = redis::cmd("EXPIRE")
            .arg(&name)
            .arg(ABANDONED_SECONDS)
            .take();
        source.dump(part, &mut |cursor, chunk| {
            let load = command(kind, "LOADCHUNK", &name)
                .arg(cursor)
                .arg(chunk)
                .take();
            let requests = [
                self.link.send(&name, &load)?,
                self.link.send(&name, &expire)?,
            ];
            self.progress.inc(chunk.len() as u64);
            (requests.into_iter()).try_for_each(|request| self.link.receive(request))
        })?;
        // A filter that lacks a chunk answers no questions.
        Key::inspect(self.link, &name)?.filter().map(drop)
    }

    /// Renames each upload to its target, which must be free unless `replace`.
    pub fn put_in_place(&mut self, replace: bool) -> Result<()> {
        for (name, target) in &self.names {
            // First, because a rename would carry the expiry to the target.
            self.link
                .call::<()>(name, redis::cmd("PERSIST").arg(name))?;
            let mut rename = redis::cmd(if replace { "RENAME" } else { "RENAMENX" });
            let is_done: bool = self.link.call(name, rename.arg(name).arg(target))?;
            ensure!(is_done, "somebody created the key meanwhile");
        }
        self.names.clear();
        Ok(())
    }

    /// Has the server merge each upload into its target, so that no add made meanwhile is lost.
    pub fn merge(&mut self) -> Result<()> {
        for (name, target) in &self.names {
            let merge = command(Kind::Bloom, "MERGE", target).arg(name).take();
            match self.link.call(name, &merge) {
                Err(error) if Refusal::says(&error, "unknown command") => {
                    bail!("the server runs RedisBloom, which cannot merge into a filter");
                }
                result => result?,
            }
        }
        Ok(())
    }
}

/// An unused name that starts with `key`, for ACL patterns, and has its cluster slot, for `RENAME`.
fn name_beside(key: &[u8]) -> Vec<u8> {
    let (slot, mut number) = (slot_of(key), super::random());
    loop {
        let name = [key, format!(":upload:{number:x}").as_bytes()].concat();
        if slot_of(&name) == slot {
            return name;
        }
        number = number.wrapping_add(1);
    }
}
