//! `ironbloom serve`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::module_path;

/// Start the installed redis-server or valkey-server with the module, on loopback
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom serve
  ironbloom serve -- --port 7000 --appendonly yes
  ironbloom serve --server valkey-server -- valkey.conf")]
pub struct Serve {
    /// The server program [default: redis-server, or else valkey-server]
    #[arg(long, value_name = "PROGRAM", env = "IRONBLOOM_SERVER")]
    server: Option<OsString>,
    /// A configuration file and options for the server
    #[arg(last = true, value_name = "SERVER ARGS")]
    arguments: Vec<OsString>,
}

impl Serve {
    /// Becomes the server, so that signals and the exit status are its own.
    pub fn run(self) -> Result<()> {
        let module = module_path::find()?;
        // The server wants its file first, and lets a later option override an earlier one.
        let is_file = |first: &&OsString| !first.as_encoded_bytes().starts_with(b"--");
        let files = self.arguments.first().filter(is_file).into_iter().count();
        let (file, options) = self.arguments.split_at(files);
        let start = |program: &OsString| {
            Command::new(program)
                .args(file)
                .args(["--bind", "127.0.0.1", "--loadmodule"])
                .arg(&module)
                .args(options)
                .exec()
        };
        let usual = ["redis-server".into(), "valkey-server".into()];
        for program in self
            .server
            .as_ref()
            .map_or(&usual[..], std::slice::from_ref)
        {
            let error = start(program);
            if error.kind() != ErrorKind::NotFound || self.server.is_some() {
                return Err(error).context(format!("cannot start {}", program.display()));
            }
        }
        bail!("found no redis-server or valkey-server; install one, or name it with --server")
    }
}
