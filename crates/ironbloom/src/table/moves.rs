//! Making room in two full buckets, by moving their residents to their own other buckets.

use std::ops::Range;

use super::buckets::{Buckets, Place};
use crate::hash;

/// How many entries one add may evict before the table counts as full.
const MAX_EVICTIONS: usize = 32;

/// The residents of a full bucket whose other buckets are fetched first. One of the first three can
/// nearly always move, and each costs a cache line.
const LIKELY_MOVES: usize = 3;

impl Buckets {
    /// Stores an entry whose buckets are full. If no moves make room, nothing changes.
    #[inline(never)]
    pub(super) fn put_by_moving(&mut self, place: Place) -> bool {
        let (mut bucket, mut carried) = (place.right(), place.slot);
        if self.displace_one(place.left(), carried) {
            return true;
        }
        let mut evicted = [0_u16; MAX_EVICTIONS];
        for (step, victim) in evicted.iter_mut().enumerate() {
            if self.displace_one(bucket, carried) {
                return true;
            }
            // The choice depends on stored state alone, so that replicas make the same one.
            let choice = hash::mix(carried ^ bucket as u64, step as u64) as u32;
            let lane = (u64::from(choice) * u64::from(self.size.bucket_slots)) >> 32;
            let index = self.indices(bucket).start + lane as usize;
            *victim = index as u16;
            carried = self.replace(index, carried);
            // That bucket is full, or `displace_one` would have used it.
            bucket = self.other_bucket(bucket, carried);
        }
        for &index in evicted.iter().rev() {
            carried = self.replace(index.into(), carried);
        }
        false
    }

    /// Puts `slot` in a full bucket, if a resident's other bucket has room for the resident.
    #[inline(always)]
    fn displace_one(&mut self, bucket: usize, slot: u64) -> bool {
        let Some((from, to)) = self.first_move(bucket, self.indices(bucket)) else {
            return false;
        };
        let resident = self.replace(from, slot);
        self.set(to, resident);
        true
    }

    /// The first of some slots of a full bucket whose resident can move, and the slot to move to.
    #[inline(always)]
    fn first_move(&self, bucket: usize, residents: Range<usize>) -> Option<(usize, usize)> {
        for index in residents {
            if self.head(self.last_of_other(bucket, index)) == 0 {
                let place = self.place(self.head(index), bucket);
                return Some((index, self.index_of(place, self.pair(place).vacancy()?)));
            }
        }
        None
    }

    /// The last slot of a resident's other bucket, which is empty if any is.
    #[inline(always)]
    fn last_of_other(&self, bucket: usize, resident: usize) -> usize {
        self.indices(self.other_bucket(bucket, self.head(resident)))
            .end
            - 1
    }

    #[inline(always)]
    fn replace(&mut self, index: usize, slot: u64) -> u64 {
        let old = self.get(index);
        self.set(index, slot);
        old
    }

    #[inline(always)]
    fn likely_movers(&self, bucket: usize) -> Range<usize> {
        let first = self.indices(bucket).start;
        first..first + LIKELY_MOVES
    }

    #[inline(always)]
    fn prefetch_others(&self, bucket: usize, residents: Range<usize>) {
        for index in residents {
            self.prefetch_head(self.last_of_other(bucket, index));
        }
    }

    /// Fetches what [`put_by_moving`](Self::put_by_moving) reads first.
    #[inline(always)]
    pub(super) fn prefetch_likely_moves(&self, place: Place) {
        self.prefetch_others(place.left(), self.likely_movers(place.left()));
    }

    /// Once that has arrived, fetches what it reads next.
    #[inline(always)]
    pub(super) fn prefetch_rest_of_move(&self, place: Place) {
        let likely = self.likely_movers(place.left());
        let unlikely = likely.end..self.indices(place.left()).end;
        match self.first_move(place.left(), likely) {
            Some((from, to)) => {
                self.prefetch_extension(from);
                self.prefetch_extension(to);
            }
            None => self.prefetch_others(place.left(), unlikely),
        }
    }
}
