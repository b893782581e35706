//! The cuckoo filter's slots, limits and compaction.

use ironbloom::redisbloom::{Cuckoo, Filter};
use ironbloom::{Error, Insert, Remove, Unlimited};

use crate::{contents, cuckoo, found, hex, items};

#[test]
fn a_grown_filter_has_the_bytes_that_redisbloom_dumps() {
    let mut filter = cuckoo(8, 2, 0..0);
    filter
        .insert_all((0..40).map(|number| format!("r{number}")))
        .unwrap();
    assert_eq!(filter.reported_size(), 144);
    assert_eq!(
        hex(&contents(&Filter::Cuckoo(filter))),
        "2800000000000000040000000000000000000000000000000300000000000000020014000200\
         f565f6663a179528f1006c00851b735e125d0df0b2fda82a\
         000000005a000000a22fc6f327ecda000a0037000000641e0ff6d2250000e5b8"
    );
}

#[test]
fn an_item_whose_buckets_coincide_counts_once() {
    let mut filter = cuckoo(4, 1, 0..0);
    filter.insert("a").unwrap();
    assert_eq!(filter.count("a"), 1);
}

#[test]
fn a_refused_add_changes_no_slot() {
    for (expansion, limit, mut allowance, reason) in [
        (0, 9, 999, Error::Full),
        (1, 1, 999, Error::GrowthLimit),
        (
            1,
            9,
            5,
            Error::OverAllowance {
                needed: 96,
                available: 5,
            },
        ),
    ] {
        let mut filter = Cuckoo::new(96, 3, 7, expansion, &mut Unlimited).unwrap();
        for item in items(0..300) {
            let before = Filter::Cuckoo(filter.try_clone(&mut Unlimited).unwrap());
            if let Err(error) = filter.limited(limit).insert_within(item, &mut allowance) {
                let after = Filter::Cuckoo(filter.try_clone(&mut Unlimited).unwrap());
                assert_eq!((error, contents(&after)), (reason, contents(&before)));
            }
        }
        assert_eq!(filter.len(), 96);
    }
}

#[test]
fn a_filter_past_its_limit_takes_the_items_that_fit() {
    let mut filter = cuckoo(1024, 1, 0..1100);
    assert_eq!(filter.limited(1).insert_all(items(1100..1200)), Ok(100));
    assert_eq!(filter.sub_filters(), 2);
}

#[test]
fn deletes_and_compaction_free_sub_filters_and_lose_no_other_item() {
    for expansion in [1, 2, 4] {
        let mut filter = cuckoo(64, expansion, 0..1500);
        for number in 10..1500_u64 {
            assert!(filter.remove(number.to_le_bytes()));
        }
        filter.compact();
        assert!(!filter.compact());
        assert_eq!(
            (filter.len(), filter.deleted(), filter.sub_filters()),
            (10, 0, 1)
        );
        assert_eq!(found(&filter, 0..10), 10);
    }
}
