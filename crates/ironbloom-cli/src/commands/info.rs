//! `ironbloom info`.

use anyhow::Result;

use super::FILTER_HELP;
use crate::output::Output;
use crate::store::{Location, Network, Source};

/// Show a filter's parameters, fill and error rate now
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom info users.filter
  ironbloom info 'redis://localhost#users' --json")]
pub struct Info {
    #[arg(help = FILTER_HELP)]
    filter: Location,
    #[command(flatten)]
    network: Network,
}

impl Info {
    pub fn run(self, output: Output) -> Result<()> {
        let description = Source::open(&self.filter, &self.network)?.describe()?;
        output.result(&description, description.to_json())
    }
}
