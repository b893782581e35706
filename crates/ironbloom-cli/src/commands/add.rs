//! `ironbloom add`.

use anyhow::Result;
use serde_json::json;

use super::FILTER_HELP;
use crate::input::Input;
use crate::output::Output;
use crate::store::{Location, Network, Operation, Spec, Store, Tally};
use crate::units::{count, counted};

/// Add items, and create the filter if there is none
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom add users.filter users.txt more-users.txt.gz
  ironbloom add users.filter --capacity 100M --column email export.csv
  mysql -Ne 'SELECT id FROM users' | ironbloom add 'redis://localhost#users'")]
pub struct Add {
    #[arg(help = FILTER_HELP)]
    filter: Location,
    /// Fail if the filter does not exist
    #[arg(long)]
    no_create: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    spec: Spec,
    #[command(flatten)]
    network: Network,
}

impl Add {
    pub fn run(self, output: Output) -> Result<()> {
        let (filter, may_create) = (&self.filter, !self.no_create);
        let items = self.input.read(output)?;
        let store = Store::open(
            filter,
            Operation::Add,
            &self.spec,
            may_create,
            &self.network,
        )?;
        let Tally { items, yes } = store.run(items, |_, _| Ok(()))?;
        let (read, added, present) = (counted(items, "item"), count(yes), count(items - yes));
        output.summary(
            format!("{read}: {added} added to {filter}, {present} seemed present"),
            json!({ "items": items, "added": yes }),
        )
    }
}
