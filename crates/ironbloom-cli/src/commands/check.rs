//! `ironbloom check`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::FILTER_HELP;
use crate::input::Input;
use crate::output::{self, Output};
use crate::store::{Location, Network, Operation, Spec, Store, Tally};
use crate::units::{count, counted};

/// Print the items that may be present
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 0 if an item was selected, 1 if none was, and 2 after an error.

Examples:
  echo ada@example.org | ironbloom check users.filter
  ironbloom check 'redis://localhost#users' --absent --count signups.txt")]
pub struct Check {
    #[arg(help = FILTER_HELP)]
    filter: Location,
    /// Select the items that are certainly absent
    #[arg(short = 'v', long)]
    absent: bool,
    /// Print only how many items were selected
    #[arg(short, long)]
    count: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    network: Network,
}

impl Check {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let (filter, spec) = (&self.filter, Spec::default());
        let progress = match self.count {
            true => output,
            false => output.among_items(),
        };
        let items = self.input.read(progress)?;
        let store = Store::open(filter, Operation::Check, &spec, false, &self.network)?;
        let Tally { items, yes } = store.run(items, |batch, answers| match self.count {
            true => Ok(()),
            false => output::write(&batch.lines_where(answers, !self.absent)),
        })?;
        let selected = if self.absent { items - yes } else { yes };
        let json = json!({ "items": items, "present": yes, "absent": items - yes });
        if self.count {
            output.result(selected, json)?;
        } else {
            let (read, present, absent) = (counted(items, "item"), count(yes), count(items - yes));
            let summary = format!("{read}: {present} may be present, {absent} absent");
            output.aside(summary, json);
        }
        Ok(ExitCode::from(u8::from(selected == 0)))
    }
}
