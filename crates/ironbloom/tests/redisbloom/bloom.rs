//! The Bloom filter's bits, growth and unions.

use std::assert_matches;

use ironbloom::redisbloom::{Bloom, Filter};
use ironbloom::{Error, Insert, Lookup, Unlimited};

use crate::{bloom, contents, found, hex, items};

#[test]
fn a_small_filter_has_the_bytes_that_redisbloom_dumps() {
    let mut filter = Bloom::new(2, 0.001, 2, false, &mut Unlimited).unwrap();
    assert_eq!(filter.insert_all(["a", "b"]), Ok(2));
    assert_eq!(filter.insert("c"), Err(Error::Full));
    assert_eq!(filter.insert("a"), Ok(false));
    assert_eq!(filter.reported_size(), 104);
    assert_eq!(
        hex(&contents(&Filter::Bloom(filter))),
        "0200000000000000010000000d0000000200000008000000000000004000000000000000\
         0200000000000000fca9f1d24d62503fcd214f2853c12c400a000000020000000000000000\
         0644248c18520921"
    );
}

#[test]
fn batches_answer_and_set_what_single_calls_do() {
    let numbers = || (0..20_000_u64).map(|number| (number * number % 15_013).to_le_bytes());
    for batch in [1, 63, 64, 65, 5000] {
        let (mut one_by_one, mut batched) = (bloom(5, 0.05, 0..0), bloom(5, 0.05, 0..0));
        let expected: Vec<_> = numbers().map(|item| one_by_one.insert(item)).collect();
        let mut answers = Vec::new();
        for part in numbers().collect::<Vec<_>>().chunks(batch) {
            batched.insert_each(part, &mut Unlimited, |answer| answers.push(answer));
        }
        assert!(answers == expected);

        let mut hits = Vec::new();
        batched.contains_each(items(0..20_001), |hit| hits.push(hit));
        assert!(
            items(0..20_001)
                .map(|item| one_by_one.contains(item))
                .eq(hits)
        );
        assert!(contents(&Filter::Bloom(batched)) == contents(&Filter::Bloom(one_by_one)));
    }
}

#[test]
fn a_layer_that_is_refused_memory_changes_nothing() {
    let mut filter = bloom(10, 0.0001, 0..10);
    let refusal = filter.insert_within("one more", &mut 8);
    assert_matches!(refusal, Err(Error::OverAllowance { available: 8, .. }));
    assert_eq!(
        contents(&Filter::Bloom(filter)),
        contents(&Filter::Bloom(bloom(10, 0.0001, 0..10)))
    );
}

#[test]
fn growth_ends_when_the_error_rate_has_been_halved_to_zero() {
    let mut filter = Bloom::new(1, 0.01, 1, true, &mut Unlimited).unwrap();
    assert_eq!(filter.insert_all(items(0..5000)), Err(Error::GrowthLimit));
    assert_eq!(filter.layers().len(), 1067);
    assert_eq!(filter.layers()[1066].hashes, 1075);
    assert_eq!(found(&filter, 0..1067), 1067);
}

#[test]
fn a_cleared_filter_is_a_new_one() {
    let mut filter = bloom(10, 0.01, 0..500);
    filter.clear();
    assert_eq!(filter.error_now(), 0.0);
    assert_eq!(
        contents(&Filter::Bloom(filter)),
        contents(&Filter::Bloom(bloom(10, 0.01, 0..0)))
    );
}

#[test]
fn a_union_holds_both_sides_and_counts_shared_items_once() {
    let (left, right) = (
        bloom(10_000, 0.01, 0..6000),
        bloom(10_000, 0.01, 3000..9000),
    );
    let union = Bloom::union(&[&left, &right], &mut Unlimited).unwrap();
    assert_eq!(found(&union, 0..9000), 9000);
    assert!(union.len().abs_diff(9000) < 100, "{}", union.len());
    assert_eq!(
        Bloom::union(&[&left, &left], &mut Unlimited).unwrap().len(),
        left.len()
    );
}

#[test]
fn a_union_of_unlike_grown_or_too_many_items_says_why_not() {
    let full = bloom(1000, 0.01, 0..1000);
    for (other, reason) in [
        (bloom(2000, 0.01, 0..0), "differ in capacity"),
        (bloom(1000, 0.02, 0..0), "differ in error rate"),
        (bloom(1000, 0.01, 0..2000), "has grown"),
        (
            bloom(1000, 0.01, 1000..2000),
            "reserve each filter with a capacity of at least",
        ),
    ] {
        let refusal = Bloom::union(&[&full, &other], &mut Unlimited)
            .err()
            .unwrap();
        assert!(refusal.to_string().contains(reason), "{refusal}");
    }
}
