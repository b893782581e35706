//! A batch must answer, and leave the filter, exactly as single calls do.

use std::time::{Duration, UNIX_EPOCH};

use ironbloom::{Bloom, Cuckoo, Error, Filter, Insert, Lookup, OnlyNew, Unlimited, Window};

use crate::{digest, fixed_size, items, strangers};

/// Around the sizes at which a batch changes its method, then enough for a table of megabytes.
const LENGTHS: [u64; 10] = [0, 1, 7, 8, 63, 64, 65, 129, 5000, 700_000];

/// Adds a batch in which some items recur, with so little memory that some are refused.
fn assert_alike(batched: &mut impl Insert, single: &mut impl Insert, length: u64) {
    let batch = || (0..length).map(|number| (length + number - number % 7 / 3).to_le_bytes());
    let (mut answers, mut allowances) = (Vec::new(), [8 * length; 2]);
    batched.insert_each(batch(), &mut allowances[0], |it| answers.push(it));
    let one_by_one = batch().map(|item| single.insert_within(item, &mut allowances[1]));
    assert!(one_by_one.eq(answers), "adds of {length}");

    let mixed = || batch().zip(strangers(length)).flat_map(<[_; 2]>::from);
    let mut answers = Vec::new();
    batched.contains_each(mixed(), |it| answers.push(it));
    let one_by_one = mixed().map(|item| single.contains(item));
    assert!(one_by_one.eq(answers), "checks of {length}");
}

fn assert_batches_are_alike<F: Insert + Into<Filter>>(make: impl Fn() -> F) {
    let (mut batched, mut single) = (make(), make());
    for length in LENGTHS {
        assert_alike(&mut batched, &mut single, length);
    }
    assert!(digest(&batched.into()) == digest(&single.into()));
}

#[test]
fn in_bloom_filters_of_one_probe_and_of_several() {
    for error in [0.1, 1e-6] {
        assert_batches_are_alike(|| Bloom::new(100, error).unwrap());
        assert_batches_are_alike(|| Bloom::new(1000, error).unwrap());
        assert_batches_are_alike(|| Bloom::with_options(1000, error, fixed_size()).unwrap());
    }
}

#[test]
fn in_cuckoo_filters_with_narrow_slots_and_wide_ones() {
    for error in [0.01, 1e-6] {
        assert_batches_are_alike(|| Cuckoo::new(100, error).unwrap());
        assert_batches_are_alike(|| Cuckoo::with_options(1000, error, fixed_size()).unwrap());
        let [mut batched, mut single] = [(); 2].map(|()| Cuckoo::new(100, error).unwrap());
        assert_alike(&mut OnlyNew(&mut batched), &mut OnlyNew(&mut single), 5000);
    }
}

#[test]
fn in_a_window_as_it_rotates() {
    let second = Duration::from_secs(1);
    let mut windows = [(); 2].map(|()| Window::new(4000, 0.1, 4 * second, UNIX_EPOCH).unwrap());
    for (period, length) in (0..).zip([5000, 1, 3000, 64, 2000, 7, 4000]) {
        let now = UNIX_EPOCH + period * second;
        let [mut batched, mut single] = windows
            .each_mut()
            .map(|it| it.at_mut(now, &mut Unlimited).unwrap());
        assert_alike(&mut batched, &mut single, length);
    }
    let [batched, single] = windows.map(|window| digest(&window.into()));
    assert!(batched == single);
}

#[test]
fn a_batch_that_stops_at_a_refusal_has_added_exactly_the_items_that_it_answered() {
    for capacity in [1, 64, 100, 128] {
        let mut filter = Cuckoo::with_options(capacity, 1e-9, fixed_size()).unwrap();
        let mut answered = 0;
        let stopped = filter.try_insert_each(items(0..300), &mut Unlimited, |_| answered += 1);
        assert_eq!((stopped, answered), (Err(Error::Full), capacity));
        let held = items(0..300).map(|item| filter.contains(item));
        assert!(held.eq((0..300).map(|number| number < capacity)));
    }
}
