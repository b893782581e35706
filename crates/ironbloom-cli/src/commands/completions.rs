//! `ironbloom completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:
  source <(ironbloom completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ironbloom", &mut script);
        output::write(&script)
    }
}
