//! `ironbloom copy`.

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::FILTER_HELP;
use crate::output::Output;
use crate::store::shards::Keys;
use crate::store::{Link, Location, Network, Source, Uploads, file};
use crate::units;

const EXISTS: &str = "the target exists; --replace replaces it";

/// Copy a filter between files and servers
#[derive(clap::Args)]
#[command(after_help = "\
The copy takes the target's place in one step, when it is complete.

Examples:
  ironbloom copy users.filter 'redis://production#users' --replace
  ironbloom copy 'redis://old#users' 'rediss://new#users'")]
pub struct Copy {
    #[arg(value_name = "SRC", help = FILTER_HELP)]
    source: Location,
    /// The same, for the copy
    #[arg(value_name = "DEST")]
    target: Location,
    /// Replace a filter that is there
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    network: Network,
}

impl Copy {
    pub fn run(self, output: Output) -> Result<()> {
        let source = Source::open(&self.source, &self.network)?;
        let found = source.describe()?;
        let route = format!("{} to {}", self.source, self.target);
        self.copy(source, found.shards, &output.progress(Some(found.bytes)))
            .with_context(|| format!("cannot copy {route}"))?;
        let (items, size) = (
            units::counted(found.items, "item"),
            units::size(found.bytes),
        );
        let summary = format!("copied {route}: {items} in {size}");
        output.summary(summary, found.to_json())
    }

    fn copy(&self, mut source: Source, shards: Option<u32>, progress: &ProgressBar) -> Result<()> {
        match &self.target {
            Location::File(path) => {
                ensure!(
                    shards.is_none(),
                    "a file holds one shard; copy each of them, as #KEY:shard:0 and so on"
                );
                let writer = file::Writer::lock(path)?;
                if writer.finds_file() {
                    ensure!(
                        !file::is_foreign(path)?,
                        "the target is not a filter, so it is never replaced"
                    );
                    ensure!(self.replace, EXISTS);
                }
                writer.save(&source.load(0, progress)?)
            }
            Location::Key(address, name) => {
                let link = &mut Link::open(address, &self.network)?;
                let keys = Keys::inspect(link, name, shards)?;
                ensure!(self.replace || keys.are_free(), EXISTS);
                ensure!(
                    keys.shards == shards,
                    "the two differ in their shards, so the target's clients would miss items; \
                     copy to a new key"
                );
                Uploads::with(link, progress, |uploads| {
                    for (part, key) in keys.parts.iter().enumerate() {
                        uploads.add(&mut source, part, key)?;
                    }
                    uploads.put_in_place(self.replace)
                })?;
                keys.publish(link)
            }
        }
    }
}
