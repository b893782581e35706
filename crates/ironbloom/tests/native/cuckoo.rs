//! A cuckoo filter's copies, capacity and compaction. The table's own tests compare it with a multiset.

use ironbloom::{Cuckoo, Error, Insert, Lookup, Remove, Unlimited};

use crate::{accepted, assert_holds, assert_measures, fixed_size, items, strangers};

fn remove_all(filter: &mut Cuckoo, numbers: std::ops::Range<u64>) {
    filter.remove_each(items(numbers), |removed| assert!(removed));
}

#[test]
fn a_million_copies_cost_what_three_do_and_block_nothing() {
    let mut filter = Cuckoo::with_options(1000, 0.01, fixed_size()).unwrap();
    filter.insert_all(["same"; 3]).unwrap();
    let bytes = filter.stats().bytes;
    filter.insert_all((3..1_000_000).map(|_| "same")).unwrap();
    assert_eq!(filter.stats().bytes, bytes);
    assert_eq!(filter.count("same"), 1_000_000);
    filter.insert_all(items(0..998)).unwrap();
    assert!((0..1_000_000).all(|_| filter.remove("same")));
    assert!(!filter.contains("same"));
    assert_holds(&filter, 0..998);
}

#[test]
fn a_filter_that_may_not_grow_takes_exactly_its_capacity_in_the_memory_reserved() {
    for capacity in [1, 4, 38, 39, 1024, 7782, 65_536, 500_000] {
        let mut filter = Cuckoo::with_options(capacity, 1e-6, fixed_size()).unwrap();
        let reserved = filter.stats().bytes;
        assert_eq!(filter.insert_all(items(0..capacity)), Ok(capacity));
        assert_eq!(filter.stats().bytes, reserved);
        assert_eq!(filter.insert("one more"), Err(Error::Full));
        remove_all(&mut filter, 0..1);
        assert_eq!(filter.insert("one more"), Ok(true));
    }
}

#[test]
fn adding_only_new_items_stores_each_once() {
    let mut filter = Cuckoo::new(100, 1e-6).unwrap();
    let mut answers = Vec::new();
    filter.insert_each_new(["a", "b", "a"], &mut Unlimited, |it| answers.push(it));
    assert_eq!(answers, [Ok(true), Ok(true), Ok(false)]);
    assert_eq!(filter.count("a"), 1);
}

#[test]
fn compaction_gives_back_memory_and_keeps_the_items_and_the_rate() {
    // Narrow slots that grew a thousandfold have left ghosts, which limit the shrinking.
    for (capacity, error, shrinks) in [(1000, 0.01, 6), (1_000_000, 0.01, 15), (1000, 1e-6, 15)] {
        let mut filter = Cuckoo::new(capacity, error).unwrap();
        filter.insert_all(items(0..1_000_000)).unwrap();
        let full = filter.stats().bytes;
        assert_eq!(filter.compact(), Ok(false));

        remove_all(&mut filter, 50_000..1_000_000);
        assert_eq!(filter.compact(), Ok(true));
        assert!(filter.stats().bytes < full / shrinks, "{filter:?}");
        assert_eq!((filter.len(), filter.deleted()), (50_000, 0));
        assert_holds(&filter, 0..50_000);

        filter.insert_all(items(50_000..1_000_000)).unwrap();
        assert!(filter.stats().error_now <= error);
        assert_measures(&filter, filter.stats().error_now);

        remove_all(&mut filter, 0..1_000_000);
        assert_eq!(accepted(&filter, strangers(100_000)), 0);
        filter.compact().unwrap();
        assert!(filter.stats().bytes < 400, "{filter:?}");
    }
}

#[test]
fn steady_churn_neither_grows_the_filter_nor_raises_its_error() {
    let mut filter = Cuckoo::new(1000, 0.01).unwrap();
    filter.insert_all(items(0..100_000)).unwrap();
    let before = filter.stats();
    for first in (0..3_000_000).step_by(1000) {
        remove_all(&mut filter, first..first + 1000);
        let added = first + 100_000..first + 101_000;
        filter.insert_all(items(added)).unwrap();
    }
    assert_holds(&filter, 3_000_000..3_100_000);
    assert!(filter.stats().error_now <= before.error_now);
    assert!(filter.stats().bytes <= before.bytes * 5 / 4);
}
