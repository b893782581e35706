//! A Bloom filter's parameters, limits and memory.

use std::assert_matches;

use ironbloom::{Bloom, Error, Insert, Lookup, MAX_CAPACITY, Options, Plan, classic};

use crate::{assert_holds, digest, fixed_size, items, strangers};

#[test]
fn impossible_parameters_are_errors_that_name_the_range() {
    for error in [0.0, -0.1, 1.0, 9e-13, f64::INFINITY, f64::NAN] {
        let refusal = Bloom::new(100, error).unwrap_err().to_string();
        assert!(refusal.contains("at least 1e-12 and below 1"), "{refusal}");
    }
    for capacity in [0, MAX_CAPACITY + 1, u64::MAX] {
        let refusal = Bloom::new(capacity, 0.01).unwrap_err();
        assert_eq!(refusal, Error::Capacity(capacity));
    }
}

#[test]
fn a_filter_that_may_not_grow_refuses_only_new_items_past_its_capacity() {
    let mut filter = Bloom::with_options(2, 1e-6, fixed_size()).unwrap();
    let answers = ["a", "b", "c", "a"].map(|item| filter.insert(item));
    assert_eq!(answers, [Ok(true), Ok(true), Err(Error::Full), Ok(false)]);
    assert!(!filter.contains("c"));
}

#[test]
fn growth_that_the_allowance_refuses_loses_nothing() {
    let mut filter = Bloom::new(100, 1e-6).unwrap();
    let mut answers = Vec::new();
    filter.insert_each(items(0..5000), &mut 20_000_u64, |it| answers.push(it));
    assert_matches!(answers[4999], Err(Error::OverAllowance { .. }));
    for (item, answer) in items(0..5000).zip(answers) {
        assert_eq!(filter.contains(item), answer.is_ok());
    }
    filter.insert_all(items(0..5000)).unwrap();
    assert_holds(&filter, 0..5000);
}

#[test]
fn capacity_and_layers_change_only_when_the_capacity_is_passed() {
    let mut filter = Bloom::new(1000, 1e-6).unwrap();
    filter.insert_all(items(0..1000)).unwrap();
    assert_eq!(
        (filter.stats().capacity_now, filter.layers().len()),
        (1000, 1)
    );
    filter.insert("one more").unwrap();
    assert!(filter.stats().capacity_now > 1001);
    assert_eq!(filter.layers().len(), 2);
    filter.clear();
    let empty = Bloom::new(1000, 1e-6).unwrap();
    assert_eq!(digest(&filter.into()), digest(&empty.into()));
}

#[test]
fn another_seed_has_other_false_positives() {
    let false_positives = |seed| {
        let options = Options {
            seed,
            ..Options::default()
        };
        let mut filter = Bloom::with_options(1000, 0.01, options).unwrap();
        filter.insert_all(items(0..1000)).unwrap();
        let accepted = strangers(100_000).filter(|item| filter.contains(item));
        accepted.collect::<Vec<_>>()
    };
    let (first, second) = (false_positives(0), false_positives(1));
    let common = first.iter().filter(|item| second.contains(item));
    assert!(first.len() > 200 && common.count() < 20);
}

#[test]
fn a_large_reserved_filter_is_no_larger_than_redisblooms() {
    for tenths in 7..=120 {
        let error = 10_f64.powf(f64::from(-tenths) / 10.0).max(1e-12);
        let bits = Plan::bloom(100_000_000, error).unwrap().bytes() as f64 * 8.0 / 1e8;
        // RedisBloom gives its first layer half the error.
        assert!(
            bits <= classic::bits_per_item(error / 2.0),
            "{bits} at {error}"
        );
    }
}

#[test]
fn a_filter_grown_to_ten_million_takes_at_most_21_bits_an_item() {
    let mut filter = Bloom::new(100, 0.01).unwrap();
    filter.insert_all(items(0..10_000_000)).unwrap();
    assert!(filter.stats().bytes * 8 <= 21 * 10_000_000, "{filter:?}");
}
