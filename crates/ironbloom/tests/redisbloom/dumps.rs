//! Dumps of filters that change meanwhile, and loads of chunks in any order.

use std::assert_matches;

use ironbloom::redisbloom::{ChunkError, Cuckoo, Filter, Kind, Loader};
use ironbloom::{Error, Insert, Lookup, Remove, Result, Unlimited};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{bloom, contents, cuckoo, found, grown_filters, items};

/// Copies a filter by its dump, and calls `between` after each step.
fn copy(filter: &mut Filter, mut between: impl FnMut(&mut Filter)) -> Result<Filter> {
    let kind = filter.kind();
    let mut loader = Loader::new(kind, &filter.dump(0)?.unwrap().1, &mut Unlimited)?;
    let mut cursor = 1;
    loop {
        between(filter);
        let Some((next, chunk)) = filter.dump(cursor)? else {
            return Ok(loader.finish().ok().expect("a dump that ends is whole"));
        };
        loader.push(next, &chunk).unwrap();
        cursor = next;
    }
}

#[test]
fn a_bloom_filter_that_grows_during_its_dump_gives_every_earlier_item() {
    let mut added = 100;
    let copied = copy(&mut Filter::Bloom(bloom(10, 0.01, 0..added)), |filter| {
        let Filter::Bloom(bloom) = filter else {
            unreachable!()
        };
        bloom.insert_all(items(added..2 * added)).unwrap();
        added *= 2;
    });
    let Ok(Filter::Bloom(copied)) = copied else {
        panic!("the dump failed")
    };
    assert_eq!(found(&copied, 0..100), 100);
}

#[test]
fn a_cuckoo_dump_under_adds_and_deletes_holds_every_earlier_item_or_fails() {
    let (mut whole, mut failed) = (0, 0);
    for round in 0..3000 {
        let kept = round << 20..(round << 20) + 60;
        let mut passing = kept.end..kept.end;
        let copied = copy(&mut Filter::Cuckoo(cuckoo(16, 1, kept.clone())), |filter| {
            let Filter::Cuckoo(cuckoo) = filter else {
                unreachable!()
            };
            assert!(items(passing.clone()).all(|item| cuckoo.remove(item)));
            passing = passing.end..passing.end + round % 4;
            cuckoo.insert_all(items(passing.clone())).unwrap();
        });
        match copied {
            Ok(Filter::Cuckoo(copied)) if found(&copied, kept) == 60 => whole += 1,
            Err(Error::Sequence(_)) => failed += 1,
            _ => panic!("round {round} lost an item"),
        }
    }
    assert!(
        whole > 1000 && failed > 100,
        "{whole} whole, {failed} failed"
    );
}

#[test]
fn evictions_across_a_chunk_boundary_fail_the_dump_and_the_next_one_works() {
    let mut filter = Filter::Cuckoo(cuckoo(32 << 20, 0, 0..0));
    let fill_buckets_in_both_halves = |filter: &mut Filter| {
        let Filter::Cuckoo(cuckoo) = filter else {
            unreachable!()
        };
        let _ = cuckoo.insert_all(items(0..60_000).flat_map(|item| [item; 3]));
    };
    filter.dump(0).unwrap();
    let (middle, _) = filter.dump(1).unwrap().unwrap();
    assert_eq!(middle, (16 << 20) + 1);
    fill_buckets_in_both_halves(&mut filter);
    assert_matches!(filter.dump(middle), Err(Error::Sequence(_)));
    let Ok(Filter::Cuckoo(copied)) = copy(&mut filter, |_| {}) else {
        panic!("the dump failed")
    };
    assert!(copied.contains(7_u64.to_le_bytes()));
}

#[test]
fn a_filter_that_is_cleared_or_replaced_fails_its_dump_at_any_step() {
    let changes: [fn(&mut Filter); 2] = [Filter::clear, |filter| {
        *filter = filter.try_clone(&mut Unlimited).unwrap();
    }];
    for (change, step) in changes
        .into_iter()
        .flat_map(|change| [1, 2, 3].map(|step| (change, step)))
    {
        for mut filter in grown_filters() {
            let mut steps = 0;
            let copied = copy(&mut filter, |filter| {
                steps += 1;
                if steps == step {
                    change(filter);
                }
            });
            assert_matches!(copied.err(), Some(Error::Sequence(_)));
        }
    }
}

#[test]
fn a_chunk_that_does_not_fit_is_refused() {
    let filter = Filter::Cuckoo(cuckoo(8, 1, 0..12));
    let mut loader = Loader::new(Kind::Cuckoo, &filter.header(), &mut Unlimited).unwrap();
    let end = loader.expected_bytes();
    for (cursor, error) in [
        (0, ChunkError::Cursor),
        (7, ChunkError::Cursor),
        (8, ChunkError::Outside),
        (10, ChunkError::TooLong),
        (end + 9, ChunkError::Outside),
        (u64::MAX, ChunkError::Outside),
    ] {
        assert_eq!(loader.push(cursor, b"zzzzzzzz"), Err(error));
    }
    assert_eq!(loader.arrived_bytes(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_load_ends_with_its_last_byte_whatever_the_order_and_however_often_it_is_saved(
        pieces in prop::collection::vec((0..9_usize, 0..400_usize, 0..60_usize), 0..40),
    ) {
        for filter in grown_filters() {
            let chunks: Vec<_> = filter.chunks().collect();
            let mut loader = Loader::new(filter.kind(), &filter.header(), &mut Unlimited).unwrap();
            let mut arrived = vec![false; loader.expected_bytes() as usize];
            let remaining = (0..chunks.len()).rev().map(|chunk| (chunk, 0, 9999));
            for (chunk, from, length) in pieces.iter().copied().chain(remaining) {
                let (cursor, chunk) = chunks[chunk % chunks.len()];
                let from = from % chunk.len();
                let to = chunk.len().min(from + length);
                let end = cursor as usize - 1 - chunk.len() + to;
                loader.push(end as u64 + 1, &chunk[from..to]).unwrap();
                arrived[end - (to - from)..end].fill(true);

                let mut resumed = Loader::new(loader.kind(), &loader.header(), &mut Unlimited).unwrap();
                loader.chunks().for_each(|(cursor, chunk)| resumed.push(cursor, chunk).unwrap());
                loader = resumed;
                prop_assert_eq!(loader.is_complete(), !arrived.contains(&false));
            }
            let loaded = loader.finish().ok().unwrap();
            prop_assert_eq!(contents(&loaded), contents(&filter));
            prop_assert_eq!(loaded.items(), filter.items());
        }
    }

    #[test]
    fn a_damaged_header_is_refused_or_gives_a_filter_that_works(place: usize, byte: u8) {
        for filter in grown_filters() {
            let mut header = filter.header();
            let place = place % header.len();
            header[place] = byte;
            let Ok(mut loader) = Loader::new(filter.kind(), &header, &mut 1_000_000) else { continue };
            if filter.chunks().any(|(cursor, chunk)| loader.push(cursor, chunk).is_err()) {
                continue;
            }
            let Ok(mut loaded) = loader.finish() else { continue };
            prop_assert!((0.0..=1.0).contains(&loaded.error_now()));
            let kept = match &mut loaded {
                Filter::Bloom(bloom) => bloom.insert_within("new", &mut 9999).is_err() || bloom.contains("new"),
                Filter::Cuckoo(cuckoo) => cuckoo.insert_within("new", &mut 9999).is_err() || cuckoo.remove("new"),
            };
            prop_assert!(kept);
        }
    }
}

#[test]
fn a_chain_too_long_to_allocate_at_once_loads_in_any_order_and_through_a_copy() {
    let mut cuckoo = Cuckoo::new(8, 2, 5, 1, &mut Unlimited).unwrap();
    cuckoo
        .insert_all((0..1000_u32).map(u32::to_le_bytes))
        .unwrap();
    assert!(cuckoo.sub_filters() > 100);
    let filter = Filter::Cuckoo(cuckoo);
    let mut loader = Loader::new(filter.kind(), &filter.header(), &mut Unlimited).unwrap();
    for (cursor, chunk) in filter.chunks().collect::<Vec<_>>().into_iter().rev() {
        loader = loader.try_clone(&mut Unlimited).unwrap();
        loader.push(cursor, chunk).unwrap();
    }
    assert_eq!(contents(&loader.finish().ok().unwrap()), contents(&filter));
}
