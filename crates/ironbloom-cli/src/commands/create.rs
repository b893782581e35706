//! `ironbloom create`.

use anyhow::{Context, Result, ensure};

use super::FILTER_HELP;
use crate::output::Output;
use crate::store::shards::Keys;
use crate::store::{Description, Link, Location, Network, Spec, file};
use crate::units;

/// Make an empty filter
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom create users.filter --capacity 100M --error 0.1%
  ironbloom create 'redis://localhost#recent' --capacity 1M --window 1h
  ironbloom create 'redis://node1:7000#urls' --capacity 10G --shards 64")]
pub struct Create {
    #[arg(help = FILTER_HELP)]
    filter: Location,
    #[command(flatten)]
    spec: Spec,
    #[command(flatten)]
    network: Network,
}

impl Create {
    pub fn run(self, output: Output) -> Result<()> {
        let made = self.create().with_context(|| self.filter.to_string())?;
        let (kind, size) = (made.kind_name(), units::size(made.bytes));
        let summary = format!("created {}: a {kind} filter of {size}", self.filter);
        output.summary(summary, made.to_json())
    }

    fn create(&self) -> Result<Description> {
        match &self.filter {
            Location::File(path) => {
                let writer = file::Writer::lock(path)?;
                ensure!(!writer.finds_file(), "the file exists");
                let filter = self.spec.build()?;
                writer.save(&filter)?;
                Ok(filter.describe())
            }
            Location::Key(address, name) => {
                let link = &mut Link::open(address, &self.network)?;
                let keys = Keys::inspect(link, name, self.spec.shards)?;
                ensure!(keys.are_free(), "the filter exists");
                keys.reserve(link, &self.spec)?;
                Keys::find(link, name)?.describe()
            }
        }
    }
}
