//! `ironbloom dedup`.

use anyhow::Result;
use serde_json::json;

use crate::input::Input;
use crate::output::{self, Output};
use crate::store::{Location, Network, Operation, Spec, Store, Tally};
use crate::units::{count, counted};

/// A false positive drops a line here, so the default is far stricter than elsewhere.
const DEFAULT_ERROR: f64 = 1e-9;

/// Print each line the first time it is seen
#[derive(clap::Args)]
#[command(after_help = "\
A new line is taken for a repeat, and dropped, at the error rate: 1e-9 unless --error
gives another, or --filter names a filter that was made with another.

Examples:
  ironbloom dedup urls.txt
  ironbloom dedup --filter seen.filter today.txt
  tail -f events.log | ironbloom dedup --window 10m")]
pub struct Dedup {
    /// Remember lines across runs in this file, or redis://host#key
    #[arg(long)]
    filter: Option<Location>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    spec: Spec,
    #[command(flatten)]
    network: Network,
}

impl Dedup {
    pub fn run(mut self, output: Output) -> Result<()> {
        self.spec.usual_error = Some(DEFAULT_ERROR);
        let items = self.input.read(output.among_items())?;
        let store = match &self.filter {
            Some(filter) => Store::open(filter, Operation::AddNew, &self.spec, true, &self.network),
            None => Store::temporary(&self.spec, Operation::AddNew),
        };
        let Tally { items, yes } = store?.run(items, |batch, answers| {
            output::write(&batch.lines_where(answers, true))
        })?;
        let (read, new, dropped) = (counted(items, "line"), count(yes), count(items - yes));
        output.aside(
            format!("{read}: {new} new, {dropped} dropped"),
            json!({ "items": items, "new": yes }),
        );
        Ok(())
    }
}
