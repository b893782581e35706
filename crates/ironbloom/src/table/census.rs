//! Checking a segment's saved slots, and counting what they hold.

use super::buckets::Buckets;
use super::shape::{Shape, Size};
use super::slot;
use crate::{Result, Simd, storage};

/// The end marks of this many slots add up within a word.
const RUN: usize = 64;

/// Sums over slots. They take no branch, so that the compiler makes vectors of them.
#[derive(Default)]
struct Census {
    used: u64,
    tagged: u64,
    /// Every bit at which a slot has its end mark.
    any_marks: u64,
    sum_of_marks: u128,
}

impl Census {
    #[inline(always)]
    fn take(&mut self, run: impl Iterator<Item = u64>) {
        let mut sum = 0_u64;
        for slot in run {
            let mark = slot & slot.wrapping_neg();
            self.used += u64::from(slot != 0);
            self.tagged += u64::from(slot & slot::TAG_MASK != 0);
            self.any_marks |= mark;
            sum = sum.wrapping_add(mark);
        }
        self.sum_of_marks += u128::from(sum);
    }
}

impl Buckets {
    /// Takes saved bytes, of the length that `size` gives. Returns them with their entries' weight,
    /// or `None` if a slot is malformed or follows an empty one in its bucket.
    pub(super) fn from_bytes(
        shape: Shape,
        size: Size,
        bytes: &[u8],
    ) -> Result<Option<(Self, u128)>> {
        let mut buckets = Self {
            bytes: storage::copied(bytes)?,
            size,
            shape,
            used: 0,
        };
        let (census, has_gaps) = Simd::active().run(
            #[inline(always)]
            || (buckets.census(), buckets.has_gaps()),
        );
        let is_valid = census.tagged == census.used
            && census.any_marks & !slot::mark_range(shape.width) == 0
            && !has_gaps;
        buckets.used = census.used as u16;
        let weight = slot::weight_of_marks(census.sum_of_marks, size.level());
        Ok(is_valid.then_some((buckets, weight)))
    }

    #[inline(always)]
    fn census(&self) -> Census {
        let (mut census, slots) = (Census::default(), self.size.slots() as usize);
        for first in (0..slots).step_by(RUN) {
            let run = first..slots.min(first + RUN);
            match self.shape.is_wide() {
                true => census.take(run.map(|index| self.get(index))),
                false => census.take(self.heads(run)),
            }
        }
        census
    }

    #[inline(always)]
    fn has_gaps(&self) -> bool {
        let mut after_gaps = 0;
        // With any one tag, the left buckets' pairs cover the right half too.
        for left in 0..self.size.buckets() / 2 {
            for used in self.pair(self.place(slot::TAG_MASK, left)).used() {
                after_gaps |= used & (used + 1);
            }
        }
        after_gaps != 0
    }
}
