//! Checks and adds for a block of items, in rounds that each fetch only what the last one calls for.

use super::Table;
use super::add::Rule;
use super::buckets::Place;
use crate::batch::{Block, Changed, Items};
use crate::{Allowance, ItemHash, Simd};

/// A table below this size is near enough to the CPU that further rounds of prefetches only cost.
const CACHED_BYTES: u64 = 1 << 20;

/// An item's segment, by its number, and its place there. They hold until the table grows.
type Spot = (usize, Place);

impl Table {
    /// Those of the items that seem present.
    pub(crate) fn find(&self, simd: Simd, block: &Block<ItemHash>, items: Items) -> Items {
        let found = simd.run(
            #[inline(always)]
            || self.in_slots(block, items),
        );
        if !self.directory.may_have_stash() {
            return found;
        }
        let is_stashed = |hash: ItemHash| self.directory.get(hash.high).has_stashed(hash);
        found | (items - found).that(|item| is_stashed(block[item]))
    }

    #[inline(always)]
    fn in_slots(&self, block: &Block<ItemHash>, items: Items) -> Items {
        let router = self.directory.router();
        let likely = items.sift(
            #[inline(always)]
            |item| {
                let buckets = &router.get(block[item].high).buckets;
                buckets.pair(buckets.place_of(block[item])).prefetched()
            },
            #[inline(always)]
            |pair| pair.candidates() != 0,
        );
        if !router.shape.is_wide() {
            return likely;
        }
        likely.sift(
            #[inline(always)]
            |item| {
                let buckets = &router.get(block[item].high).buckets;
                let place = buckets.place_of(block[item]);
                let candidates = buckets.pair(place).candidates();
                buckets.prefetch_extension(buckets.index_of(place, candidates.trailing_zeros()));
                (buckets, place, candidates)
            },
            #[inline(always)]
            |(buckets, place, candidates)| buckets.confirmed(place, candidates) != 0,
        )
    }

    /// Adds the items in order, up to the first that is refused.
    pub(crate) fn add_block(
        &mut self,
        block: &Block<ItemHash>,
        mut items: Items,
        rule: Rule,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let (simd, mut changed) = (Simd::active(), Changed::default());
        let (mut spots, mut slots_when_located) = ([Spot::default(); _], 0);
        loop {
            if self.slots() != slots_when_located {
                slots_when_located = self.slots();
                simd.run(
                    #[inline(always)]
                    || self.locate(block, items, &mut spots),
                );
            }
            if self.has_room_for(items.len() as u64, rule) {
                let stored = simd.run(
                    #[inline(always)]
                    || self.add_while_plain(&spots, &mut items, rule),
                );
                changed.answered_true = changed.answered_true | stored;
            }
            let Some(item) = items.next() else {
                return changed;
            };
            let answer = simd.run(
                #[inline(always)]
                || self.add(block[item], rule, allowance),
            );
            if changed.note(item, answer).is_break() {
                return changed;
            }
        }
    }

    /// Does what [`add`](Self::add) does, without its lookups and running sums, up to the first item
    /// that needs growth or a spill. Takes those that are done from `items`, and returns those stored.
    #[inline(always)]
    fn add_while_plain(&mut self, spots: &Block<Spot>, items: &mut Items, rule: Rule) -> Items {
        if self.directory.may_have_stash() {
            return Items::default();
        }
        let segments = self.directory.segments_mut();
        let (mut left, mut present, mut shares) = (*items, Items::default(), 0);
        while let Some(item) = left.clone().next() {
            let (segment, place) = spots[item];
            let buckets = &mut segments[segment].buckets;
            let (pair, share) = (buckets.pair(place), buckets.size.share());
            let (matches, vacancy) = (buckets.confirmed(place, pair.candidates()), pair.vacancy());
            match rule {
                Rule::OnlyNew if matches != 0 => present.include_if(item, true),
                _ if matches.count_ones() >= 2 => break,
                _ if buckets.is_below_load_limit() && buckets.put_at(place, vacancy) => {
                    shares += share;
                }
                _ => break,
            }
            left.next();
        }
        let stored = std::mem::replace(items, left) - left - present;
        self.count_new_slots(stored.len() as i64, shares);
        stored
    }

    /// Finds the items' spots, and fetches what adding them there will read.
    #[inline(always)]
    fn locate(&self, block: &Block<ItemHash>, items: Items, spots: &mut Block<Spot>) {
        let router = self.directory.router();
        for item in items {
            let segment = router.number(block[item].high);
            let buckets = &router.segments[segment].buckets;
            let place = buckets.place_of(block[item]);
            buckets.pair(place).prefetched();
            spots[item] = (segment, place);
        }
        if self.directory.totals().bytes < CACHED_BYTES {
            return;
        }
        let located = |item: usize| (&router.segments[spots[item].0].buckets, spots[item].1);
        let crowded = items.that(
            #[inline(always)]
            |item| {
                let (buckets, place) = located(item);
                let pair = buckets.pair(place);
                if router.shape.is_wide() {
                    buckets
                        .prefetch_extension(buckets.index_of(place, pair.vacancy().unwrap_or(0)));
                }
                pair.empty() == 0
            },
        );
        for (buckets, place) in crowded.map(located) {
            buckets.prefetch_likely_moves(place);
        }
        for (buckets, place) in crowded.map(located) {
            buckets.prefetch_rest_of_move(place);
        }
    }
}
