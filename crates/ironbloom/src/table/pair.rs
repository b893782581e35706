//! Comparing an entry with all the slots of its two buckets at once.
//!
//! A result has a bit for each of the 16 heads that were loaded: the 8 from the start of the left
//! bucket, then the 8 up to the end of the right one. Both loads thus stay inside the segment.

use wide::{i8x16, i16x8};

use super::buckets::{Buckets, Place};
use super::layout::HEAD_BYTES;
use super::slot;
use crate::storage;

/// The heads of an entry's two buckets, found but not yet read.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    heads: [&'a [u8; 16]; 2],
    bucket_slots: u8,
    item_head: i16,
}

impl Buckets {
    #[inline(always)]
    pub(super) fn pair(&self, place: Place) -> Pair<'_> {
        let left = self.indices(place.left()).start * HEAD_BYTES;
        let right_end = self.indices(place.right()).end * HEAD_BYTES;
        let both = &self.bytes[left..right_end];
        let (Some(left), Some(right)) = (both.first_chunk(), both.last_chunk()) else {
            unreachable!("two buckets have more than 8 slots");
        };
        Pair {
            heads: [left, right],
            bucket_slots: self.size.bucket_slots,
            item_head: (place.slot >> 48) as i16,
        }
    }

    /// The [used](Pair::used) slots of buckets 0 and 1, then of 2 and 3, and so on.
    #[inline(always)]
    pub(super) fn side_by_side(&self) -> impl Iterator<Item = [u16; 2]> {
        (0..self.size.buckets()).step_by(2).map(
            #[inline(always)]
            |left| self.pair(Place::new(0, left, left + 1)).used(),
        )
    }

    /// The index of the slot that bit number `bit` of a result stands for.
    #[inline(always)]
    pub(super) fn index_of(&self, place: Place, bit: u32) -> usize {
        let first = std::hint::select_unpredictable(
            bit < 8,
            self.indices(place.left()).start,
            self.indices(place.right()).end.wrapping_sub(16),
        );
        first.wrapping_add(bit as usize)
    }
}

impl Pair<'_> {
    #[inline(always)]
    pub(super) fn prefetched(self) -> Self {
        // A load can straddle two cache lines.
        for heads in self.heads {
            storage::prefetch(heads, 0);
            storage::prefetch(heads, 15);
        }
        self
    }

    /// The bits that stand for slots of the two buckets, and not of their neighbours.
    #[inline(always)]
    fn own(self) -> u16 {
        let own = !(u32::MAX << (2 * self.bucket_slots)) as u16;
        own.rotate_right(self.bucket_slots.into())
    }

    #[inline(always)]
    fn scan(self, test: impl Fn(i16x8) -> i16x8) -> u16 {
        let [left, right] = self.heads;
        let results = [test(bytemuck::cast(*left)), test(bytemuck::cast(*right))];
        i8x16::from_i16x16_saturate(bytemuck::cast(results)).to_bitmask() as u16 & self.own()
    }

    /// The slots whose heads agree with the item's. Slots of 16 bits then cover it. A wider one's
    /// head has no end mark, and taking its lowest 1 for one only adds candidates.
    #[inline(always)]
    pub(super) fn candidates(self) -> u16 {
        let (item, zero) = (i16x8::splat(self.item_head), i16x8::ZERO);
        // Always comparing the tag keeps an empty slot from matching.
        let tag = i16x8::splat((slot::TAG_MASK >> 48) as i16);
        self.scan(
            #[inline(always)]
            |heads| ((heads ^ item) & ((heads ^ (zero - heads)) | tag)).simd_eq(zero),
        )
    }

    #[inline(always)]
    pub(super) fn empty(self) -> u16 {
        self.scan(
            #[inline(always)]
            |heads| heads.simd_eq(i16x8::ZERO),
        )
    }

    /// The first empty slot of the emptier bucket, or of the left one if they are equally full.
    #[inline(always)]
    pub(super) fn vacancy(self) -> Option<u32> {
        let empty = self.empty();
        let (left, right) = (empty & 0xff, empty & 0xff00);
        // Buckets fill from the front, so with their ends aligned the emptier has the larger mask.
        let left_is_emptier = left << (16 - self.bucket_slots) >= right;
        let emptier = std::hint::select_unpredictable(left_is_emptier, left, right);
        (empty != 0).then_some(emptier.trailing_zeros())
    }

    /// The used slots of the left bucket and of the right one, each from bit 0.
    #[inline(always)]
    fn used(self) -> [u16; 2] {
        let used = self.own() & !self.empty();
        [used & 0xff, used >> (16 - self.bucket_slots)]
    }

    /// The last used slot of the bucket that has the used slot `bit`.
    #[inline(always)]
    pub(super) fn last_beside(self, bit: u32) -> u32 {
        let bucket = 0xff << (bit & 8);
        (self.own() & !self.empty() & bucket).ilog2()
    }
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn set_bits(mask: u16) -> impl Iterator<Item = u32> {
    let mut mask = u32::from(mask);
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        bit
    })
}
