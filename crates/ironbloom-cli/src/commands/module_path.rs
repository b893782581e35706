//! `ironbloom module-path`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, io, process};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::output::Output;

/// Empty in a debug build; see `build.rs`.
static EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/module"));

const IN_FOLDER: &str = "ironbloom/ironbloom.so";

/// Print where the server module is, for a loadmodule line
#[derive(clap::Args)]
#[command(after_help = "Example:
  redis-server --loadmodule \"$(ironbloom module-path)\"")]
pub struct ModulePath {}

impl ModulePath {
    pub fn run(self, output: Output) -> Result<()> {
        let path = find()?.display().to_string();
        output.result(&path, json!({ "path": path }))
    }
}

/// The module that the user names, or a package's, or else the one inside this program.
pub fn find() -> Result<PathBuf> {
    if let Some(named) = env::var_os("IRONBLOOM_SO").filter(|it| !it.is_empty()) {
        let path = path::absolute(named)?;
        ensure!(path.is_file(), "IRONBLOOM_SO does not name a file");
        return Ok(path);
    }
    let program = fs::canonicalize(env::current_exe()?)?;
    let prefix = program.ancestors().nth(2).unwrap_or(&program);
    let packaged = prefix.join("lib").join(IN_FOLDER);
    if packaged.is_file() {
        return Ok(packaged);
    }
    ensure!(
        !EMBEDDED.is_empty(),
        "a debug build has no module inside; run make, and name ironbloom.so in IRONBLOOM_SO"
    );
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let path = (data.filter(|folder| folder.is_absolute()))
        .or_else(|| Some(env::home_dir()?.join(".local/share")))
        .context("there is no home folder for the module; set XDG_DATA_HOME")?
        .join(IN_FOLDER);
    if !fs::read(&path).is_ok_and(|bytes| bytes == EMBEDDED) {
        write_out(&path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}

/// By a rename, because writing into the file would crash a server that has it mapped.
fn write_out(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let draft = path.with_extension(process::id().to_string());
    fs::write(&draft, EMBEDDED)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o755))?;
    fs::rename(draft, path)
}
