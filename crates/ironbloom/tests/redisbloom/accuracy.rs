//! The error rate that a filter reports, against the one measured on strangers.

use ironbloom::{Insert, Lookup};

use crate::{bloom, cuckoo, found, items};

#[track_caller]
fn assert_measures(filter: &impl Lookup, reported: f64, tolerance: f64) {
    const STRANGERS: u64 = 1_000_000;
    let hits = found(filter, 1 << 40..(1 << 40) + STRANGERS) as f64;
    let expected = reported * STRANGERS as f64;
    let allowed = 3.0 * expected.sqrt() + tolerance * expected;
    assert!(
        (hits - expected).abs() <= allowed,
        "{hits} hits, {expected} expected"
    );
}

#[test]
fn a_bloom_filter_reports_its_rate() {
    for (capacity, count) in [(100_000, 50_000), (100_000, 100_000), (100, 50_000)] {
        let filter = bloom(capacity, 0.01, 0..count);
        assert_measures(&filter, filter.error_now(), 0.02);
    }
}

#[test]
fn small_layers_report_the_floor_that_keeps_them_above_their_promise() {
    for (capacity, error, count) in [
        (1, 0.01, 5000),
        (10, 0.01, 5000),
        (10, 1e-6, 5000),
        (10, 1e-9, 10),
        (67, 1e-6, 67),
        (100, 1e-6, 100),
        (200, 1e-6, 200),
    ] {
        let filter = bloom(capacity, error, 0..count);
        assert!(filter.error_now() > filter.error_promised());
        assert_measures(
            &filter,
            filter.error_now(),
            if capacity > 10 { 0.2 } else { 0.1 },
        );
    }
}

#[test]
fn a_cuckoo_filter_reports_its_rate_however_many_items_are_copies() {
    for (capacity, expansion, count) in [
        (8, 1, 6),
        (1024, 1, 20_000),
        (64, 2, 9000),
        (1 << 18, 1, 60_000),
    ] {
        let mut filter = cuckoo(capacity, expansion, 0..count);
        assert_measures(&filter, filter.error_now(), 0.03);
        if filter.capacity() > 4 * count {
            filter.insert_all(items(0..count)).unwrap();
            assert_measures(&filter, filter.error_now(), 0.03);
        }
    }
}
