//! The promise: no false negative, and at most the asked error rate, at every size.

use ironbloom::{Bloom, Cuckoo, Insert, Lookup, Options};

use crate::{accepted, assert_holds, assert_measures, fixed_size, items, strangers};

const RATES: [f64; 7] = [0.2, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6];
const CAPACITIES: [u64; 9] = [1, 2, 3, 10, 40, 100, 101, 300, 1000];

/// Adds items until the filter has counted `count`, and returns how many that took.
fn fill(filter: &mut Bloom, count: u64) -> u64 {
    let mut seen = 0;
    while filter.len() < count {
        let missing = count - filter.len();
        filter.insert_all(items(seen..seen + missing)).unwrap();
        seen += missing;
    }
    seen
}

#[track_caller]
fn assert_keeps(filter: &impl Lookup, error: f64, error_now: f64, case: &str) {
    assert!(error_now <= error, "{case}: the model gives {error_now}");
    let probes = (30.0 / error).clamp(200_000.0, 8e6);
    let (accepted, allowed) = (
        accepted(filter, strangers(probes as u64)) as f64,
        error * probes,
    );
    // Chance alone moves a count this far.
    assert!(
        accepted <= allowed + 3.0 * allowed.sqrt(),
        "{case}: {accepted} of {probes}"
    );
}

#[test]
fn a_full_bloom_filter_keeps_its_rate_at_any_capacity() {
    for error in RATES {
        for capacity in CAPACITIES.into_iter().chain([30_000, 1_000_000]) {
            for options in [Options::default(), fixed_size()] {
                let mut filter = Bloom::with_options(capacity, error, options).unwrap();
                let seen = fill(&mut filter, capacity);
                assert_holds(&filter, 0..seen);
                let case = format!("{capacity} at {error}, {options:?}");
                assert_keeps(&filter, error, filter.stats().error_now, &case);
            }
        }
    }
}

#[test]
fn a_bloom_filter_grown_a_thousandfold_keeps_its_rate() {
    for error in RATES {
        for capacity in CAPACITIES {
            let mut filter = Bloom::new(capacity, error).unwrap();
            let seen = fill(&mut filter, capacity * 1000);
            assert_holds(&filter, 0..seen);
            let case = format!("{capacity} at {error}");
            assert_keeps(&filter, error, filter.stats().error_now, &case);
        }
    }
}

#[test]
fn a_cuckoo_filter_keeps_its_rate_when_full_and_when_grown_a_thousandfold() {
    for error in RATES {
        for (capacity, count) in [(1, 1), (1, 1000), (2000, 2000), (2000, 2_000_000)] {
            let mut filter = Cuckoo::new(capacity, error).unwrap();
            filter.insert_all(items(0..count)).unwrap();
            assert_holds(&filter, 0..count);
            let case = format!("{count} in {capacity} at {error}");
            assert_keeps(&filter, error, filter.stats().error_now, &case);
        }
    }
}

#[test]
fn tight_rates_hold_by_the_model_and_from_1e_9_no_probe_passes() {
    for error in [1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12] {
        for (capacity, options, count) in [
            (1, fixed_size(), 1),
            (10, fixed_size(), 10),
            (1000, fixed_size(), 1000),
            (200_000, Options::default(), 200_000),
            (100, Options::default(), 100_000),
            (200, Options::default(), 200_000),
        ] {
            let mut filter = Bloom::with_options(capacity, error, options).unwrap();
            let seen = fill(&mut filter, count);
            assert_holds(&filter, 0..seen);
            assert!(filter.stats().error_now <= error, "{filter:?}");
            if error <= 1e-9 {
                assert_eq!(accepted(&filter, strangers(3_000_000)), 0, "{filter:?}");
            }
        }
    }
}

#[test]
fn the_reported_error_is_the_measured_one() {
    for error in [0.2, 0.01, 1e-3] {
        for (capacity, count) in [
            (100, 30),
            (100, 500_000),
            (150, 150),
            (5000, 3000),
            (5000, 100_000),
            (600_000, 400_000),
            (600_000, 600_000),
        ] {
            let mut bloom = Bloom::new(capacity, error).unwrap();
            bloom.insert_all(items(0..count)).unwrap();
            assert_measures(&bloom, bloom.stats().error_now);
            let mut cuckoo = Cuckoo::new(capacity, error).unwrap();
            cuckoo.insert_all(items(0..count)).unwrap();
            assert_measures(&cuckoo, cuckoo.stats().error_now);
        }
    }
}
