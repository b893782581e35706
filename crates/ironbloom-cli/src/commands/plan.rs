//! `ironbloom plan`.

use std::time::Duration;

use anyhow::{Result, ensure};
use ironbloom::{MAX_CAPACITY, MIN_ERROR, classic, redisbloom};
use serde_json::{Value, json};

use crate::output::{self, Output};
use crate::store::{DEFAULT_ERROR, Spec};
use crate::units::{self, parse_count, parse_duration, parse_rate, parse_size};

/// Work out memory from items and error rate, or either of those from memory
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ironbloom plan --items 100M --error 1%
  ironbloom plan --items 100M --memory 50MB
  ironbloom plan --memory 1GiB --error 1e-6
  ironbloom plan --items 100M --bits-per-item 4")]
#[command(group = clap::ArgGroup::new("given").required(true).multiple(true))]
pub struct Plan {
    /// How many items, such as 100M
    #[arg(long, value_name = "N", visible_alias = "capacity", value_parser = parse_count, group = "given")]
    items: Option<u64>,
    /// The error rate, such as 1% or 1e-6 [default: 1%, unless items and memory decide it]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    error: Option<f64>,
    /// The memory to spend, such as 50MB or 2GiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, group = "given")]
    memory: Option<u64>,
    /// The memory to spend on each item: m/n
    #[arg(long, value_name = "BITS", requires = "items", conflicts_with_all = ["memory", "error"])]
    bits_per_item: Option<f64>,
    /// The length of an item, for the plain set and text
    #[arg(long, value_name = "BYTES", default_value = "30", value_parser = parse_size)]
    item_size: u64,
    /// Plan a cuckoo filter
    #[arg(long, conflicts_with = "window")]
    cuckoo: bool,
    /// Plan a sliding window; the items are those of one window
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    window: Option<Duration>,
    /// Print a classic filter's error rate for m/n from 2 to 32 and k from 1 to 8
    #[arg(long, group = "given", conflicts_with_all = ["items", "memory", "error", "cuckoo", "window"])]
    table: bool,
}

/// One way to hold the items.
struct Way {
    id: &'static str,
    name: String,
    bytes: u64,
    error: f64,
}

impl Plan {
    pub fn run(self, output: Output) -> Result<()> {
        if self.table {
            return print_table(output);
        }
        let bits = self.bits_per_item.zip(self.items);
        let memory = bits.map(|(bits, items)| (bits * items as f64 / 8.0) as u64);
        let memory = memory.or(self.memory);
        let (items, error) = self.solve(memory)?;

        let ours = self.bytes(items, error)?;
        let mut ways = vec![Way::new("ironbloom", "ironbloom", ours, error)];
        if self.window.is_none() {
            ways.extend(self.redisbloom(items, error));
        }
        if self.window.is_none() && !self.cuckoo {
            ways.push(classic_filter(
                items,
                error,
                memory.filter(|_| self.items.is_some()),
            ));
        }
        let text = items.saturating_mul(self.item_size);
        let set = set_bytes(items, self.item_size);
        ways.push(Way::new("set", "A Redis set, about", set, 0.0));
        ways.push(Way::new("text", "The items as text", text, 0.0));

        let mut rows = vec![["", "Memory", "Bits per item", "Error"].map(String::from)];
        let mut json = json!({ "items": items, "item_size": self.item_size });
        for way in ways {
            let bits = 8.0 * way.bytes as f64 / items as f64;
            json[way.id] = json!({ "bytes": way.bytes, "bits_per_item": bits, "error": way.error });
            let (size, error) = (units::size(way.bytes), units::rate(way.error));
            rows.push([way.name, size, format!("{bits:.1}"), error]);
        }
        let (items, size) = (units::counted(items, "item"), units::size(self.item_size));
        let table = output::table(&rows);
        output.result(format!("{items} of {size}\n\n{table}"), json)
    }

    /// The items and the error rate.
    fn solve(&self, memory: Option<u64>) -> Result<(u64, f64)> {
        let error = self.error.unwrap_or(DEFAULT_ERROR);
        let Some(memory) = memory else {
            return Ok((self.items.unwrap_or(1), error));
        };
        let fits = |items, error| self.bytes(items, error).is_ok_and(|it| it <= memory);
        let solution = match self.items {
            None => {
                let most = last_where(MAX_CAPACITY, |items| fits(items, error));
                (most.max(1), error)
            }
            Some(items) => {
                ensure!(
                    self.error.is_none(),
                    "give two of --items, --error and --memory, and this works out the third"
                );
                // Rates of three significant digits, from 0.999 down: 900 to each power of ten.
                let rate = |step: u64| {
                    let text = format!("{}e-{}", 999 - step % 900, 3 + step / 900);
                    text.parse().unwrap_or(MIN_ERROR)
                };
                let steps = 900 * -MIN_ERROR.log10().round() as u64 - 1;
                (items, rate(last_where(steps, |it| fits(items, rate(it)))))
            }
        };
        let least = self.bytes(solution.0, solution.1)?;
        ensure!(
            least <= memory,
            "that is too little memory; such a filter takes at least {}",
            units::size(least)
        );
        Ok(solution)
    }

    fn bytes(&self, items: u64, error: f64) -> Result<u64> {
        let spec = Spec {
            capacity: Some(items),
            error: Some(error),
            cuckoo: self.cuckoo,
            window: self.window,
            ..Spec::default()
        };
        Ok(spec.plan()?.bytes())
    }

    /// What `BF.RESERVE` or `CF.RESERVE` takes with RedisBloom's defaults, where it accepts them.
    fn redisbloom(&self, items: u64, error: f64) -> Option<Way> {
        let (bytes, error) = match self.cuckoo {
            // A byte for each slot, in a power of two of buckets of two.
            true => ((items / 2).next_power_of_two() * 2, 4.0 / 255.0),
            // The first layer gets half of the error.
            false => {
                let bits = classic::bits_per_item(error.min(0.25) / 2.0) * items as f64;
                ((bits as u64).next_multiple_of(64) / 8, error.min(0.25))
            }
        };
        let way = Way::new("redisbloom", "RedisBloom", bytes, error);
        (items <= redisbloom::MAX_CAPACITY).then_some(way)
    }
}

impl Way {
    fn new(id: &'static str, name: impl Into<String>, bytes: u64, error: f64) -> Self {
        let name = name.into();
        Self {
            id,
            name,
            bytes,
            error,
        }
    }
}

/// The textbook's filter in the given memory, or else at the given rate.
fn classic_filter(items: u64, error: f64, memory: Option<u64>) -> Way {
    let needed = (classic::bits_per_item(error) * items as f64 / 8.0).ceil() as u64;
    let bytes = memory.unwrap_or(needed);
    let bits = 8.0 * bytes as f64 / items as f64;
    let hashes = (classic::optimal_hashes(bits).round() as u32).max(1);
    let name = format!("A classic filter, k = {hashes}");
    Way::new("classic", name, bytes, classic::error(bits, hashes))
}

/// A member is a string with a header, in an allocation of a multiple of 16 bytes, with an entry of
/// 24 more and a place in a table of pointers. Servers differ by a quarter or so.
fn set_bytes(items: u64, item_size: u64) -> u64 {
    let member = item_size.saturating_add(2).div_ceil(16).saturating_mul(16);
    let members = items.saturating_mul(member.saturating_add(24));
    members.saturating_add(8 * items.next_power_of_two())
}

/// The largest number up to `most` for which `holds`, if it holds for all smaller ones; or else 0.
fn last_where(most: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, most);
    while low < high {
        match high - (high - low) / 2 {
            middle if holds(middle) => low = middle,
            middle => high = middle - 1,
        }
    }
    low
}

fn print_table(output: Output) -> Result<()> {
    let mut rows: Vec<[String; 10]> = vec![std::array::from_fn(|column| match column {
        0 => "m/n".to_owned(),
        1 => "best k".to_owned(),
        _ => format!("k={}", column - 1),
    })];
    let mut json = Vec::new();
    for bits in 2..=32 {
        let best = classic::optimal_hashes(bits.into());
        let errors: Vec<_> = (1..=8).map(|k| classic::error(bits.into(), k)).collect();
        rows.push(std::array::from_fn(|column| match column {
            0 => bits.to_string(),
            1 => format!("{best:.2}"),
            _ => {
                let error = errors[column - 2];
                format!("{error:.*}", (2.0 - error.log10().floor()) as usize)
            }
        }));
        json.push(json!({ "bits_per_item": bits, "optimal_k": best, "errors": errors }));
    }
    output.result(output::table(&rows), Value::Array(json))
}
