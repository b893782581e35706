//! `ironbloom info`.

use anyhow::Result;

use super::{FILTER_HELP, location};
use crate::output::Output;
use crate::store::transfer::Source;
use crate::store::{Location, Network};

/// Show a filter's parameters, fill and error rate now
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom info users.filter
  ironbloom info 'redis://localhost#users' --json")]
pub struct Info {
    #[arg(help = FILTER_HELP, value_parser = location())]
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
