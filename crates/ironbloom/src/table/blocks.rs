//! Checks and adds for a block of items, in rounds that each fetch only what the last one calls for.

use super::Table;
use super::add::{Rule, Spot};
use crate::batch::{Block, Changed, Items};
use crate::{Allowance, ItemHash, Simd};

/// A table below this size is near enough to the CPU that further rounds of prefetches only cost.
const CACHED_BYTES: u64 = 1 << 20;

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
    #[inline(always)]
    pub(crate) fn add_block(
        &mut self,
        block: &Block<ItemHash>,
        items: Items,
        rule: Rule,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let mut spots = [Spot::default(); _];
        self.prefetch_adds(block, items, &mut spots);
        items.change(
            #[inline(always)]
            |item| {
                if self
                    .directory
                    .numbered_mut(spots[item].segment)
                    .buckets
                    .size
                    != spots[item].size
                {
                    spots[item] = self.directory.router().spot(block[item]);
                }
                self.add_at(spots[item], block[item], rule, allowance)
            },
        )
    }

    /// Finds the items' spots, and fetches what adding them there will read.
    #[inline(always)]
    fn prefetch_adds(&self, block: &Block<ItemHash>, items: Items, spots: &mut Block<Spot>) {
        let router = self.directory.router();
        for item in items {
            let spot = router.spot(block[item]);
            router.segments[spot.segment]
                .buckets
                .pair(spot.place)
                .prefetched();
            spots[item] = spot;
        }
        let located = |item: usize| {
            (
                &router.segments[spots[item].segment].buckets,
                spots[item].place,
            )
        };
        if self.directory.totals().bytes < CACHED_BYTES {
            return;
        }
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
