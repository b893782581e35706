//! The table against a multiset, with hashes that collide often or were chosen to.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::batch::Items;
use crate::{Simd, Unlimited, hash::mix};

const COPIES: Rule = Rule::Copies { limit: None };

fn hash(number: u64) -> ItemHash {
    ItemHash::new(&number.to_le_bytes(), 7)
}

fn empty(width: u8, max_bucket_bits: u8) -> Table {
    let shape = Shape {
        width,
        max_bucket_bits,
    };
    Table::new(shape, Size::SMALLEST).unwrap()
}

fn add(table: &mut Table, item: ItemHash) {
    table.add(item, COPIES, &mut Unlimited).unwrap();
}

fn entries(table: &Table) -> Vec<Prefix> {
    let mut entries = Vec::new();
    for (start, segment) in table.segments(0, 1 << 32) {
        for bucket in 0..segment.buckets.size.buckets() {
            let slots = segment.buckets.entries(bucket);
            entries.extend(slots.map(|slot| segment.prefix(start, bucket, slot)));
        }
    }
    entries
}

/// The running figures must be what a count from scratch gives.
fn assert_consistent(table: &Table) {
    let copy = table.try_clone().unwrap();
    assert_eq!(table.directory.totals(), copy.directory.totals());
    let weights = entries(table).into_iter().map(|it| slot::weight(it.len()));
    assert_eq!({ table.weight.0 }, weights.sum());
}

#[derive(Debug, Clone)]
enum Step {
    Add { first: u64, count: u64 },
    Delete { first: u64, count: u64 },
    Compact,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let run = || (0..1500_u64, 1..500_u64);
    let step = prop_oneof![
        5 => run().prop_map(|(first, count)| Step::Add { first, count }),
        4 => run().prop_map(|(first, count)| Step::Delete { first, count: 3 * count }),
        1 => Just(Step::Compact),
    ];
    proptest::collection::vec(step, 1..30)
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_copy_is_lost_under_any_mix_of_adds_deletes_and_compaction(
        width in prop_oneof![3 => 8..=12_u8, 1 => 13..=64_u8],
        max_bucket_bits in 2..=5_u8,
        shared_bits in prop_oneof![3 => Just(0), 1 => 0..40_u32],
        steps in steps(),
    ) {
        let item = |number| ItemHash { high: hash(number).high >> shared_bits, ..hash(number) };
        let mut table = empty(width, max_bucket_bits);
        let mut copies: HashMap<u64, u64> = HashMap::new();
        for step in steps {
            match step {
                Step::Add { first, count } => for number in first..first + count {
                    add(&mut table, item(number));
                    *copies.entry(number).or_default() += 1;
                },
                Step::Delete { first, count } => for number in (first..first + count).map(|n| n % 2000) {
                    if let Some(copies @ 1..) = copies.get_mut(&number) {
                        prop_assert!(table.remove(item(number)));
                        *copies -= 1;
                    }
                },
                Step::Compact => drop(table.compact().unwrap()),
            }
            prop_assert_eq!(table.len(), copies.values().sum::<u64>());
            for (&number, &copies) in &copies {
                prop_assert!(table.count(item(number)) >= copies);
                prop_assert!(copies == 0 || table.contains(item(number)));
            }
        }
        assert_consistent(&table);
    }

    #[test]
    fn a_union_holds_every_item_of_tables_of_any_sizes(
        width in 11..=24_u8,
        max_bucket_bits in 2..=6_u8,
        runs in proptest::collection::vec((0..3000_u64, 0..12_u32), 1..4),
    ) {
        let numbers = |&(first, bits): &(u64, u32)| first..first + (1 << bits);
        let tables: Vec<Table> = runs.iter().map(|run| {
            let mut table = empty(width, max_bucket_bits);
            for number in numbers(run) {
                table.add(hash(number), Rule::OnlyNew, &mut Unlimited).unwrap();
            }
            table
        }).collect();
        let sources: Vec<&Table> = tables.iter().collect();
        let shape = tables[0].shape();
        let union = Table::union(&sources, shape).build(shape, 0.5, &mut Unlimited).unwrap();
        for number in runs.iter().flat_map(numbers) {
            prop_assert!(union.contains(hash(number)));
        }
        assert_consistent(&union);
    }
}

#[test]
fn every_instruction_set_answers_as_a_search_of_all_entries_does() {
    for width in [9, 16, 17, 23, 40, 64] {
        let mut stored = Vec::new();
        for simd in Simd::available() {
            let mut table = empty(width, 4);
            for item in (0..1500).map(hash) {
                let added = simd.run(
                    #[inline(always)]
                    || table.add(item, Rule::OnlyNew, &mut Unlimited),
                );
                added.unwrap();
            }
            let entries = entries(&table);
            for item in (1000..4000).map(hash) {
                let covers = |entry: &Prefix| entry.covered().contains(&Prefix::whole(item));
                let stashed = table.directory.get(item.high).has_stashed(item);
                let answer = simd.run(
                    #[inline(always)]
                    || table.contains(item),
                );
                assert_eq!(answer, entries.iter().any(covers) || stashed, "{simd:?}");
            }
            let block = std::array::from_fn(|item| hash(1470 + item as u64));
            let (all, one_by_one) = (Items::first(64), |item| table.contains(block[item]));
            assert_eq!(table.find(simd, &block, all), all.that(one_by_one));
            stored.push(entries);
        }
        assert!(stored.iter().all(|entries| *entries == stored[0]));
    }
}

/// What loading must give for some bytes, worked out one slot at a time.
fn naive_weight(buckets: &Buckets) -> Option<u128> {
    let mut weight = 0;
    for bucket in 0..buckets.size.buckets() {
        let slots: Vec<u64> = buckets.indices(bucket).map(|it| buckets.get(it)).collect();
        let (used, rest) = slots.split_at(slots.iter().take_while(|&&slot| slot != 0).count());
        let marks = 64 - u32::from(buckets.shape.width)..58;
        let is_valid = |slot: &u64| slot >> 58 != 0 && marks.contains(&slot.trailing_zeros());
        if !used.iter().all(is_valid) || rest.iter().any(|&slot| slot != 0) {
            return None;
        }
        let known_bits = |&slot| buckets.size.level() + slot::tail_bits(slot);
        weight += used.iter().map(known_bits).map(slot::weight).sum::<u128>();
    }
    Some(weight)
}

#[test]
fn loading_accepts_exactly_the_segments_whose_slots_are_well_formed() {
    let mut verdicts = [0; 2];
    for width in [9, 16, 17, 23, 64] {
        let mut table = empty(width, 4);
        for number in 0..400 {
            add(&mut table, hash(number));
            for trial in 0..10 {
                let mut damaged = table.segment_at(0).buckets.try_clone().unwrap();
                let random = mix(number, trial) as usize;
                let byte = &mut damaged.bytes[random % damaged.size.bytes(damaged.shape) as usize];
                *byte = [0, *byte ^ (1 << (random >> 61))][trial as usize % 2];
                let loaded = Buckets::from_bytes(damaged.shape, damaged.size, &damaged.bytes);
                let weight = loaded.unwrap().checked_weight();
                assert_eq!(weight, naive_weight(&damaged), "{width} {number} {trial}");
                verdicts[usize::from(weight.is_some())] += 1;
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

#[test]
fn a_packed_segment_unpacks_to_the_same_slots_at_every_width_and_fill() {
    for width in 8..=64 {
        let mut table = empty(width, 3);
        for number in 0..200 {
            add(&mut table, hash(number));
            if number % 3 == 2 {
                assert!(table.remove(hash(number / 3)));
            }
            let (buckets, mut saved) = (&table.segment_at(0).buckets, Vec::new());
            buckets.pack(&mut saved);
            let len = Buckets::packed_len(buckets.shape, buckets.size, &saved);
            assert_eq!(len, Some(saved.len()));
            let copy = Buckets::unpack(buckets.shape, buckets.size, &saved).unwrap();
            assert_eq!(copy.bytes, buckets.bytes, "{width} {number}");
            assert!(copy.checked_weight().is_some());
            // A length that takes in an empty slot.
            saved[buckets.size.buckets() / 2..][..2].fill(0);
            let copy = Buckets::unpack(buckets.shape, buckets.size, &saved).unwrap();
            assert_eq!(copy.checked_weight(), None);
        }
    }
}

#[test]
fn a_refused_add_changes_nothing() {
    let mut table = empty(12, 3);
    let mut refusals = 0;
    for item in (0..3000).map(|number| hash(number / 3)) {
        let before = (entries(&table), table.directory.totals());
        if table.add(item, COPIES, &mut 0_u64).is_err() {
            assert_eq!((entries(&table), table.directory.totals()), before);
            refusals += 1;
            add(&mut table, item);
        }
    }
    assert!(refusals > 1000);
}

#[test]
fn items_chosen_to_collide_cost_memory_in_proportion_and_hurt_no_others() {
    let attacks: [fn(ItemHash) -> ItemHash; 4] = [
        // One bucket pair, with tails that differ early, late, or not within a slot.
        |it| ItemHash {
            high: it.high >> 9,
            low: it.low << 32,
        },
        |it| ItemHash {
            high: it.high >> 22,
            low: it.low << 32,
        },
        |it| ItemHash {
            high: 0,
            low: it.low << 32,
        },
        // Any bucket of one segment, however often it splits.
        |it| ItemHash {
            high: it.high & !(0x7f_ffff << 32),
            ..it
        },
    ];
    for attack in attacks {
        let mut table = empty(16, 9);
        let chosen = || (0..50_000).map(|number| attack(hash(number)));
        let ordinary = || (50_000..100_000).map(hash);
        for (number, item) in (1..).zip(chosen().chain(ordinary())) {
            add(&mut table, item);
            assert!(table.bytes() < 20_000 + 100 * number, "{}", table.bytes());
        }
        assert!(chosen().chain(ordinary()).all(|item| table.contains(item)));
        let (block, all) = (
            std::array::from_fn(|it| attack(hash(999 + it as u64))),
            Items::first(64),
        );
        assert_eq!(table.find(Simd::active(), &block, all), all);
        let copy = table.try_clone().unwrap();
        assert_eq!(copy.find(Simd::active(), &block, all), all);
        assert!(chosen().all(|item| table.remove(item)));
        table.compact().unwrap();
        assert!(ordinary().all(|item| table.contains(item)));
        assert_consistent(&table);
    }
}

#[test]
fn a_block_of_adds_does_what_single_adds_do_with_items_that_collide() {
    for (rule, shared_bits) in [(Rule::OnlyNew, 0), (Rule::OnlyNew, 9), (COPIES, 9)] {
        let (mut batched, mut single) = (empty(30, 4), empty(30, 4));
        for first in (0..3000).step_by(30) {
            let block = std::array::from_fn(|item| match hash(first + item as u64) {
                it if it.high % 2 == 0 => it,
                it => ItemHash {
                    high: it.high >> shared_bits,
                    low: it.low << 32,
                },
            });
            let all = Items::first(64);
            let changed = batched.add_block(&block, all, rule, &mut Unlimited);
            let new = all.that(|item| single.add(block[item], rule, &mut Unlimited).unwrap());
            assert_eq!((changed.answered_true, changed.refused), (new, None));
        }
        assert!(shared_bits == 0 || batched.directory.may_have_stash());
        assert_eq!(entries(&batched), entries(&single));
        assert_eq!(batched.directory.totals(), single.directory.totals());
        assert_consistent(&batched);
    }
}

#[test]
fn ordinary_items_stay_out_of_the_stash() {
    let mut table = empty(16, 9);
    for number in 0..2_000_000 {
        table
            .add(hash(number), Rule::OnlyNew, &mut Unlimited)
            .unwrap();
    }
    assert!(table.segments(0, 1 << 32).all(|it| it.1.spill.is_none()));
}

#[test]
fn the_error_stays_below_its_bound_through_growth_churn_and_compaction() {
    let mut table = empty(13, 4);
    let mut held = Vec::new();
    let mut fresh = (0..).map(hash);
    for round in 0..40 {
        for item in fresh.by_ref().take((mix(round, 1) % 60_000) as usize) {
            add(&mut table, item);
            held.push(item);
        }
        let level = table.segment_at(0).buckets.size.level();
        let bound = table.shape().worst_error(shape::MAX_LEVEL - (level + 1));
        assert!(table.error() <= bound, "{} {bound}", table.error());
        // Keeping the oldest items keeps the shortest entries, which is the worst case.
        let keep = mix(round, 2) as usize % held.len();
        assert!(held.drain(keep..).all(|item| table.remove(item)));
        table.compact().unwrap();
    }
}
