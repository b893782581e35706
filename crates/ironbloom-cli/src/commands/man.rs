//! `ironbloom man`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Cli;

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:
  ironbloom man ~/.local/share/man/man1")]
pub struct Man {
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}
