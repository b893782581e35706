//! The native filters, through the public API.

mod accuracy;
mod batches;
mod bloom;
mod classic;
mod cuckoo;
mod saved;
mod union;
mod window;

use std::ops::Range;

use ironbloom::{Filter, Lookup, Options};

/// Distinct items. Ranges that do not overlap share none.
fn items(numbers: Range<u64>) -> impl Iterator<Item = [u8; 8]> + Clone {
    numbers.map(u64::to_le_bytes)
}

/// Items that no test adds.
fn strangers(count: u64) -> impl Iterator<Item = [u8; 8]> + Clone {
    items(1 << 60..(1 << 60) + count)
}

fn accepted(filter: &impl Lookup, items: impl Iterator<Item = [u8; 8]>) -> u64 {
    let mut accepted = 0;
    filter.contains_each(items, |present| accepted += u64::from(present));
    accepted
}

#[track_caller]
fn assert_holds(filter: &impl Lookup, numbers: Range<u64>) {
    let count = numbers.end - numbers.start;
    assert_eq!(accepted(filter, items(numbers)), count, "items were lost");
}

/// The rate that a filter reports must be the one that it has, within sampling error.
#[track_caller]
fn assert_measures(filter: &impl Lookup, error_now: f64) {
    let probes = 1_000_000;
    let (measured, expected) = (
        accepted(filter, strangers(probes)) as f64,
        error_now * probes as f64,
    );
    let tolerance = 4.0 * expected.sqrt() + 0.02 * expected + 2.0;
    assert!(
        (measured - expected).abs() <= tolerance,
        "measured {measured}, expected {expected}"
    );
}

fn fixed_size() -> Options {
    Options {
        grows: false,
        ..Options::default()
    }
}

fn digest(filter: &Filter) -> Vec<u8> {
    let mut digest = Vec::new();
    filter.digest(|bytes| digest.extend(bytes));
    digest
}
