//! The kernel on every instruction set against a naive filter, and the model against the bits.

use std::collections::BTreeSet;

use super::*;
use crate::Simd;

fn hash(number: u64) -> ItemHash {
    ItemHash::new(&number.to_le_bytes(), 7)
}

/// The numbers of an item's bits, worked out one at a time as the format describes them.
fn naive_bits(geometry: Geometry, item: ItemHash) -> Vec<u64> {
    let mut bits = Vec::new();
    for probe in 0..u64::from(geometry.probes) {
        let words = if probe == 0 { item } else { item.expand(probe) };
        let line = (u128::from(words.high) * u128::from(geometry.lines) / (1 << 64)) as u64;
        for step in 0..u64::from(geometry.lanes) {
            let lane = (words.low / (1 << 61) + step) % 8;
            bits.push(line * 512 + lane * 64 + words.low / (1 << (6 * lane)) % 64);
        }
    }
    bits
}

#[test]
fn every_instruction_set_sets_the_bits_of_a_naive_filter() {
    for simd in Simd::available() {
        for (lines, probes) in [(1, 1), (13, 3), (PAGE_LINES as u64 + 5, 2), (40, 11)] {
            for lanes in 1..=8 {
                let geometry = Geometry {
                    lines,
                    probes,
                    lanes,
                };
                let mut filter = Blocked::new(geometry).unwrap();
                let mut naive = BTreeSet::new();
                for item in (0..600).map(|number| hash(number % 500)) {
                    let bits = naive_bits(geometry, item);
                    let present = bits.iter().all(|bit| naive.contains(bit));
                    let answers = simd.run(
                        #[inline(always)]
                        || (filter.contains(item), filter.insert(item)),
                    );
                    assert_eq!(answers, (present, !present), "{simd:?} {geometry:?}");
                    naive.extend(bits);
                }
                let block = std::array::from_fn(|item| hash(470 + item as u64));
                let (all, one_by_one) = (Items::first(64), |item| filter.contains(block[item]));
                assert_eq!(filter.find(simd, &block, all), all.that(one_by_one));
                let bytes = (0..)
                    .zip(filter.pages.iter().flat_map(Page::as_bytes))
                    .filter(|it| *it.1 != 0);
                let stored = bytes.flat_map(|(offset, byte): (u64, _)| {
                    let set = (0..8).filter(move |bit| byte >> bit & 1 == 1);
                    set.map(move |bit| offset * 8 + bit)
                });
                assert!(stored.eq(naive), "{simd:?} {geometry:?}");
            }
        }
        println!("tested the {} path", simd.name());
    }
}

fn filled(capacity: u64, error: f64, first: u64) -> Blocked {
    let mut filter = Blocked::new(Geometry::sized(capacity, error, error)).unwrap();
    let mut items = (first << 32..).map(hash);
    while filter.len < capacity {
        filter.insert(items.next().unwrap());
    }
    filter
}

fn exact_error(filter: &Blocked) -> f64 {
    filter.geometry.exact_error(filter.lines())
}

#[test]
fn the_model_predicts_the_error_of_the_bits_at_every_rate() {
    for tenths in (6..=130).step_by(4) {
        let error = 10_f64.powf(f64::from(-tenths) / 10.0);
        let filter = filled(150_000, error, 0);
        let (exact, expected) = (
            exact_error(&filter),
            filter.geometry.expected_error(filter.len),
        );
        assert!((exact / expected - 1.0).abs() < 0.05, "{exact} {expected}");
        assert!(exact <= error && exact > 0.8 * error, "{exact} for {error}");
    }
}

#[test]
fn each_small_filter_keeps_the_promise_and_not_only_their_mean() {
    for error in [0.2, 0.01, 1e-4, 1e-6, 1e-9, 1e-12] {
        for capacity in [1, 2, 3, 5, 10, 17, 30, 47, 100, 250, 1000, 4000] {
            for trial in 0..100 {
                let exact = exact_error(&filled(capacity, error, trial));
                assert!(exact <= error, "{exact} for {error} at {capacity}");
            }
        }
    }
}
