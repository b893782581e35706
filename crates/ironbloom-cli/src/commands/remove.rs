//! `ironbloom remove`.

use anyhow::Result;
use serde_json::json;

use super::FILTER_HELP;
use crate::input::Input;
use crate::output::Output;
use crate::store::{Location, Network, Operation, Spec, Store, Tally};
use crate::units::{count, counted};

/// Delete one copy of each item from a cuckoo filter
#[derive(clap::Args)]
#[command(after_help = "\
Remove only items that were added: any other may take a look-alike with it.

Example:
  ironbloom remove sessions.filter ended.txt")]
pub struct Remove {
    #[arg(help = FILTER_HELP)]
    filter: Location,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    network: Network,
}

impl Remove {
    pub fn run(self, output: Output) -> Result<()> {
        let (filter, spec) = (&self.filter, Spec::default());
        let items = self.input.read(output)?;
        let store = Store::open(filter, Operation::Remove, &spec, false, &self.network)?;
        let Tally { items, yes } = store.run(items, |_, _| Ok(()))?;
        let (read, removed, absent) = (counted(items, "item"), count(yes), count(items - yes));
        output.summary(
            format!("{read}: {removed} removed from {filter}, {absent} absent"),
            json!({ "items": items, "removed": yes }),
        )
    }
}
