//! `ironbloom merge`.

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::FILTER_HELP;
use crate::output::Output;
use crate::store::shards::Keys;
use crate::store::{Description, Link, Local, Location, Network, Source, Uploads, file};
use crate::units;

/// Sources are united when they hold this much, which bounds the memory that many large ones take.
/// One union of all is better where it fits: its refusal names the capacity that all would need.
const MOST_HELD_BYTES: u64 = 512 << 20;

/// Make a Bloom filter the union of itself and others
#[derive(clap::Args)]
#[command(after_help = "\
The filters must have been created alike: all with no capacity, or all with that of the union.

Example:
  ironbloom merge 'redis://localhost#week' monday.filter tuesday.filter")]
pub struct Merge {
    /// The filter to merge into, which need not exist
    #[arg(value_name = "DEST")]
    target: Location,
    #[arg(value_name = "SRC", required = true, help = FILTER_HELP)]
    sources: Vec<Location>,
    #[command(flatten)]
    network: Network,
}

impl Merge {
    pub fn run(self, output: Output) -> Result<()> {
        let union = self
            .merge(&output.progress(None))
            .with_context(|| format!("cannot merge into {}", self.target))?;
        let sources = units::counted(self.sources.len() as u64, "filter");
        let items = units::counted(union.items, "item");
        let summary = format!("merged {sources} into {}: about {items}", self.target);
        output.summary(summary, union.to_json())
    }

    fn merge(&self, progress: &ProgressBar) -> Result<Description> {
        match &self.target {
            Location::File(path) => {
                let writer = file::Writer::lock(path)?;
                let own = writer.finds_file().then(|| file::read(path)).transpose()?;
                let union = self.union(own, None, 0, progress)?;
                writer.save(&union)?;
                Ok(union.describe())
            }
            Location::Key(address, name) => {
                let shards = match &self.sources[0] {
                    Location::File(_) => None,
                    key => Source::open(key, &self.network)?.describe()?.shards,
                };
                let link = &mut Link::open(address, &self.network)?;
                let keys = Keys::inspect(link, name, shards)?;
                Uploads::with(link, progress, |uploads| {
                    for (part, key) in keys.parts.iter().enumerate() {
                        let union = self.union(None, keys.shards, part, progress)?;
                        uploads.add(&mut Source::Memory(union), 0, key)?;
                    }
                    match keys.are_free() {
                        true => uploads.put_in_place(false),
                        false => uploads.merge(),
                    }
                })?;
                keys.publish(link)?;
                Keys::find(link, name)?.describe()
            }
        }
    }

    /// The union of `own` and one part of each source.
    fn union(
        &self,
        own: Option<Local>,
        shards: Option<u32>,
        part: usize,
        progress: &ProgressBar,
    ) -> Result<Local> {
        let (mut held, mut bytes) = (Vec::from_iter(own), 0);
        for location in &self.sources {
            if bytes > MOST_HELD_BYTES {
                (held, bytes) = (vec![Local::union(&held)?], 0);
            }
            let source = Source::open(location, &self.network)?;
            ensure!(
                source.describe()?.shards == shards,
                "{location} differs from it in its shards"
            );
            let filter = source.load(part, progress).context(location.to_string())?;
            bytes += filter.describe().bytes;
            held.push(filter);
        }
        Local::union(&held)
    }
}
