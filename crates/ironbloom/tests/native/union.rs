//! Unions hold every item and keep the promise, or are refused with advice that works.

use ironbloom::{Bloom, Error, Insert, Options, Unlimited};

use crate::{assert_holds, assert_measures, fixed_size, items};

fn filled(capacity: u64, options: Options, numbers: std::ops::Range<u64>) -> Bloom {
    let mut filter = Bloom::with_options(capacity, 0.01, options).unwrap();
    filter.insert_all(items(numbers)).unwrap();
    filter
}

#[test]
fn a_union_holds_all_items_and_keeps_the_promise_as_it_grows() {
    for (capacity, first, second, end) in [
        (100, 0..0, 0..0, 0),
        (100, 0..30, 30..60, 60),
        (100, 0..20, 20..300_000, 300_000),
        (100, 0..200_000, 100_000..300_000, 300_000),
        (500_000, 0..300_000, 200_000..480_000, 480_000),
        (500_000, 0..255_000, 255_000..515_000, 515_000),
        (1000, 0..50_000, 0..80_000, 80_000),
    ] {
        let parts = [first, second].map(|it| filled(capacity, Options::default(), it));
        let mut union = Bloom::union(&[&parts[0], &parts[1]], &mut Unlimited).unwrap();
        assert_holds(&union, 0..end);
        assert!(union.len().abs_diff(end) <= end / 20, "{union:?}");
        assert_measures(&union, union.stats().error_now);

        union.insert_all(items(end..3_000_000)).unwrap();
        assert_holds(&union, 0..3_000_000);
        assert!(union.stats().error_now <= 0.01, "{union:?}");
    }
}

#[test]
fn merging_the_same_filter_again_changes_neither_error_nor_size() {
    let source = filled(100, Options::default(), 0..100_000);
    let mut union = source.try_clone().unwrap();
    for _ in 0..10 {
        union = Bloom::union(&[&union, &source], &mut Unlimited).unwrap();
    }
    let (before, after) = (source.stats(), union.stats());
    assert!(after.error_now <= before.error_now * 1.01);
    assert!(after.bytes <= before.bytes * 5 / 4, "{union:?}");
    assert!(after.items.abs_diff(before.items) < 2000, "{union:?}");
}

#[test]
fn a_union_past_the_promise_is_refused_and_the_advised_capacity_works() {
    for (capacity, options) in [
        (100, Options::default()),
        (50_000, Options::default()),
        (50_000, fixed_size()),
    ] {
        let union = |capacity| {
            let part = |number: u64| number * 50_000..(number + 1) * 50_000;
            let parts = [0, 1, 2, 3, 4].map(|it| filled(capacity, options, part(it)));
            Bloom::union(&parts.each_ref(), &mut Unlimited)
        };
        let Err(Error::UnionTooFull { capacity, .. }) = union(capacity) else {
            panic!("five full filters have no union");
        };
        assert!(capacity < 350_000);
        assert_holds(&union(capacity).unwrap(), 0..250_000);
    }
}

#[test]
fn filters_that_were_created_differently_are_refused_with_the_difference() {
    let seeded = Options {
        seed: 1,
        ..Options::default()
    };
    let first = Bloom::new(1000, 0.01).unwrap();
    for (other, difference) in [
        (Bloom::with_options(1000, 0.01, seeded), "seed"),
        (Bloom::new(1000, 0.02), "error rate"),
        (Bloom::new(2000, 0.01), "capacity"),
        (Bloom::new(100, 0.01), "capacity"),
        (Bloom::with_options(1000, 0.01, fixed_size()), "grow"),
    ] {
        let refusal = Bloom::union(&[&first, &other.unwrap()], &mut Unlimited).unwrap_err();
        assert!(refusal.to_string().contains(difference), "{refusal}");
    }
}
