//! The keys that make up a filter on a server: its own, or those of its shards.
//!
//! A sharded filter's own key is a hash whose field `shards` has their number, N. An item belongs to
//! the key `NAME:shard:I`, where I is the item's CRC-32 modulo N.

use anyhow::{Context, Result, bail, ensure};

use super::key::{Content, Key};
use super::link::slot_of;
use super::{Description, Link, Refusal, Spec, fields};
use crate::input::Batch;
use crate::output::printable;

/// One for each slot of a cluster.
pub const MOST: u32 = 16384;

const COUNT_FIELD: &str = "shards";

/// The items of each shard, and the shard of each item.
///
/// The filters hash with XXH3 or MurmurHash, so the items of a shard still look random to it.
pub fn spread(batch: &Batch, shards: usize) -> (Vec<Batch>, Vec<usize>) {
    let mut groups = vec![Batch::default(); shards];
    let routes = batch.items().map(|item| {
        let shard = (crc32fast::hash(item) % shards as u32) as usize;
        groups[shard].push(item);
        shard
    });
    let routes = routes.collect();
    (groups, routes)
}

/// Puts the answers of each shard back in the order of the items. One shard needs no routes.
pub fn gather(mut answers: Vec<Vec<bool>>, routes: &[usize]) -> Vec<bool> {
    if answers.len() == 1 {
        return answers.remove(0);
    }
    let mut taken = vec![0; answers.len()];
    let next = |&shard: &usize| {
        taken[shard] += 1;
        answers[shard][taken[shard] - 1]
    };
    routes.iter().map(next).collect()
}

fn shard_name(name: &[u8], index: u32) -> Vec<u8> {
    [name, format!(":shard:{index}").as_bytes()].concat()
}

/// The name of the filter that a key is a shard of, by its name alone.
pub fn whole_of(shard: &[u8]) -> Option<&[u8]> {
    let digits = shard.iter().rev().take_while(|it| it.is_ascii_digit());
    shard[..shard.len() - digits.count()].strip_suffix(b":shard:")
}

/// The keys of a filter that exists, or the ones that a new filter would take.
pub struct Keys {
    pub name: Vec<u8>,
    pub shards: Option<u32>,
    pub parts: Vec<Key>,
}

impl Keys {
    /// Looks at a filter's keys, which may be free, as all of a new filter's are.
    pub fn inspect(link: &mut Link, name: &[u8], shards_if_new: Option<u32>) -> Result<Self> {
        let own = Key::inspect(link, name)?;
        let shards = match own.content {
            Content::Filter(_) => None,
            Content::OtherType => Some(stored_count(link, name)?),
            Content::Nothing => {
                // A plain filter in its place would answer "absent" for all that the shards hold.
                let first = shard_name(name, 0);
                match Key::inspect(link, &first) {
                    Err(error) if Refusal::says(&error, "NOPERM") => {}
                    first => ensure!(
                        first?.is_free(),
                        "the filter has shards, but the key with their number is missing; \
                         restore it with HSET {} {COUNT_FIELD} N, or delete the shards",
                        printable(name)
                    ),
                }
                shards_if_new
            }
        };
        let parts = match shards {
            None => vec![own],
            Some(count) => {
                let shards = (0..count).map(|index| Key::inspect(link, &shard_name(name, index)));
                let shards = shards.collect::<Result<Vec<_>>>()?;
                if own.is_free() {
                    check_free_and_spread(link, &shards)?;
                } else if let Some(lost) = shards.iter().find(|it| it.filter().is_err()) {
                    bail!("the shard {} is missing", printable(&lost.name));
                }
                shards
            }
        };
        Ok(Self {
            name: name.to_vec(),
            shards,
            parts,
        })
    }

    /// Looks at a filter that must exist.
    pub fn find(link: &mut Link, name: &[u8]) -> Result<Self> {
        let keys = Self::inspect(link, name, None)?;
        keys.describe()?;
        Ok(keys)
    }

    pub fn are_free(&self) -> bool {
        self.parts[0].is_free()
    }

    pub fn describe(&self) -> Result<Description> {
        let parts = self.parts.iter().map(|key| key.filter().cloned());
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(match self.shards {
            Some(_) => Description::of_shards(&parts),
            None => parts.remove(0),
        })
    }

    /// Makes a filter of free keys. If one is refused, those made before it are deleted.
    pub fn reserve(&self, link: &mut Link, spec: &Spec) -> Result<()> {
        let mut made = 0;
        let result = self.parts.iter().try_for_each(|key| {
            key.reserve(link, spec)?;
            made += 1;
            anyhow::Ok(())
        });
        let result = result.and_then(|()| self.publish(link));
        if result.as_ref().is_err_and(|error| error.is::<Refusal>()) {
            for key in &self.parts[..made] {
                link.call::<()>(&key.name, redis::cmd("UNLINK").arg(&key.name))?;
            }
        }
        result
    }

    /// Stores the number of shards. It comes last, so that nobody finds a filter that lacks some.
    pub fn publish(&self, link: &mut Link) -> Result<()> {
        let Some(count) = self.shards else {
            return Ok(());
        };
        let mut store = redis::cmd("HSET");
        link.call(&self.name, store.arg(&self.name).arg((COUNT_FIELD, count)))
    }
}

fn stored_count(link: &mut Link, name: &[u8]) -> Result<u32> {
    let count: Option<Vec<u8>> =
        match link.call(name, redis::cmd("HGET").arg(name).arg(COUNT_FIELD)) {
            Err(error) if Refusal::says(&error, "WRONGTYPE") => None,
            count => count?,
        };
    let count = count.and_then(|digits| String::from_utf8(digits).ok()?.parse().ok());
    count
        .filter(|count| (1..=MOST).contains(count))
        .context("the key holds something that is not a filter")
}

fn check_free_and_spread(link: &mut Link, shards: &[Key]) -> Result<()> {
    if let Some(taken) = shards.iter().find(|shard| !shard.is_free()) {
        bail!("the key {} exists", printable(&taken.name));
    }
    if let [first, second, ..] = shards
        && slot_of(&first.name) == slot_of(&second.name)
    {
        let info: String = link.ask(redis::cmd("INFO").arg("cluster"))?;
        ensure!(
            fields(&info).get("cluster_enabled") != Some(&"1"),
            "the {{tag}} in the key would put all shards on one node; use a name without one"
        );
    }
    Ok(())
}
