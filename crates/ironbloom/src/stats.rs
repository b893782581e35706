//! What a filter reports about itself.

use crate::plan::Settings;
use crate::{Filter, Options};

/// A filter's parameters and state. Getting them takes constant time.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The adds that answered true, less the deletes that did. After a union it is an estimate.
    pub items: u64,
    /// The capacity that the filter was created with.
    pub capacity: u64,
    /// The same until the filter passes it, then about what it holds before it next allocates.
    pub capacity_now: u64,
    /// The memory that the filter holds.
    pub bytes: u64,
    /// The error rate that the filter was created with.
    pub error_promised: f64,
    /// The share of strangers that it accepts now. For a cuckoo filter that holds items more than
    /// once, this is an upper bound.
    pub error_now: f64,
    /// The options that the filter was created with.
    pub options: Options,
}

/// One of the one or two parts of a Bloom filter: the blocked filter for its capacity, and the
/// table for the rest.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// The memory of the part's bits or slots.
    pub bytes: u64,
    /// The bits that an item sets, or 2 for the buckets of a table.
    pub hashes: u32,
    /// The items that the part is sized for.
    pub capacity: u64,
    /// The items that it holds.
    pub items: u64,
    /// Its share of the promised error rate.
    pub error: f64,
}

impl Settings {
    /// `room` is what the filter can hold now, and `heap_bytes` what it has allocated.
    pub(crate) fn stats(&self, items: u64, room: u64, heap_bytes: u64, error_now: f64) -> Stats {
        Stats {
            items,
            capacity: self.capacity,
            capacity_now: self.capacity_now(items, room),
            bytes: size_of::<Filter>() as u64 + heap_bytes,
            error_promised: self.error,
            error_now,
            options: self.options,
        }
    }

    pub(crate) fn capacity_now(&self, items: u64, room: u64) -> u64 {
        match items > self.capacity && self.options.grows {
            true => room.max(items),
            false => self.capacity,
        }
    }
}

/// The chance that at least one of some independent parts accepts a stranger.
pub(crate) fn either(errors: impl IntoIterator<Item = f64>) -> f64 {
    let add = |sum: f64, error: f64| sum + error - sum * error;
    errors.into_iter().fold(0.0, add)
}
