//! The dimensions of a table, and how they follow from an error rate and a number of items.

use super::layout::HEAD_BITS;
use super::slot::{TAG_BITS, TAGS};

/// The level at which a table stops splitting, with about 65 billion entries.
pub(crate) const MAX_LEVEL: u32 = 32;

/// A segment starts with buckets of 5 slots and widens them to 8, which one vector compares.
/// Smaller buckets cannot be filled to the load limit.
pub(super) const BUCKET_SLOTS: std::ops::RangeInclusive<u8> = 5..=8;

pub(super) const MIN_BUCKET_BITS: u8 = 2;

/// At 16 bits a slot, segments of this many buckets take 10, 12, 14 and 16 KiB, which are all size
/// classes of the allocator. Larger ones would stall an add for longer when they split.
const MAX_BUCKET_BITS: u8 = 9;

/// A segment grows when 11/12 of its slots are used. A higher share saves memory, but more adds find
/// both buckets full and must move other entries: 19/20 saves 3% and makes adds a third slower.
#[inline(always)]
pub(super) fn load_limit(slots: u64) -> u64 {
    slots - slots / 12
}

/// `used < load_limit(slots)`, without a division.
#[inline(always)]
pub(super) fn is_below_load_limit(used: u64, slots: u64) -> bool {
    12 * used < 11 * slots
}

/// What all segments of one table have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    /// The bits in a slot.
    pub width: u8,
    /// A segment splits in two once each of its halves has 2^this buckets.
    pub max_bucket_bits: u8,
}

impl Shape {
    /// The narrowest slots that keep `error` through any growth.
    pub(crate) fn for_error(error: f64) -> Self {
        Self::for_error_from(error, MIN_BUCKET_BITS.into())
    }

    /// The narrowest slots with which all that is added from `level` on errs at most at `error`.
    pub(super) fn for_error_from(error: f64, level: u32) -> Self {
        let shape = |width| Self {
            width,
            max_bucket_bits: MAX_BUCKET_BITS,
        };
        let mut shapes = (16..64).map(shape);
        let fit = shapes.find(|shape| shape.worst_error(level) <= error);
        fit.unwrap_or(shape(64))
    }

    /// A stranger meets at most 16 entries, and matches a new one with probability 1 / (63 · 2^t),
    /// for t tail bits. A split keeps the error and frees half the slots, so each later level adds
    /// half as much as the first. Deletes only lower this, whatever adds follow them.
    pub(crate) fn worst_error(self, first_level: u32) -> f64 {
        let full = 16.0 / (f64::from(TAGS) * (1_u64 << self.tail_bits()) as f64);
        full * (1.0 + f64::from(MAX_LEVEL - first_level) / 2.0)
    }

    #[inline(always)]
    pub(super) fn tail_bits(self) -> u32 {
        u32::from(self.width) - TAG_BITS - 1
    }

    /// The bits of a slot that follow its [head](super::layout).
    #[inline(always)]
    pub(super) fn extension_bits(self) -> usize {
        usize::from(self.width).saturating_sub(HEAD_BITS)
    }

    #[inline(always)]
    pub(super) fn is_wide(self) -> bool {
        self.extension_bits() > 0
    }

    pub(crate) fn is_valid(self) -> bool {
        (8..=64).contains(&self.width)
            && (MIN_BUCKET_BITS..=MAX_BUCKET_BITS).contains(&self.max_bucket_bits)
    }

    /// The 32 position bits after those that pick a bucket. Their leading bits pick the segment.
    #[inline(always)]
    pub(crate) fn route(self, position: u64) -> u32 {
        ((position << self.max_bucket_bits) >> 32) as u32
    }

    /// The smallest segments that, 2^depth of them, hold `entries` without growing.
    pub(crate) fn size_for(self, entries: u64) -> Size {
        let mut size = Size::SMALLEST;
        loop {
            let mean = entries.div_ceil(1 << size.depth);
            // Segments get unequal shares, so leave room for four standard deviations.
            let spread = if size.depth > 0 { 4 * mean.isqrt() } else { 0 };
            match size.next(self) {
                Some(next) if mean + spread > load_limit(size.slots()) => size = next,
                _ => return size,
            }
        }
    }
}

/// The dimensions of one segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    /// Each half has 2^this buckets.
    pub bucket_bits: u8,
    pub bucket_slots: u8,
    /// The leading bits of the route that all the segment's entries share.
    pub depth: u8,
}

impl Size {
    pub(crate) const SMALLEST: Self = Self {
        bucket_bits: MIN_BUCKET_BITS,
        bucket_slots: *BUCKET_SLOTS.start(),
        depth: 0,
    };

    /// A dump's cursor has this many bits for a segment's place.
    pub(crate) const MAX_DEPTH: u8 = 23;

    /// The next step of growth: wider buckets, else twice the buckets, else twice the segments.
    pub(super) fn next(self, shape: Shape) -> Option<Self> {
        let mut next = self;
        if self.bucket_slots < *BUCKET_SLOTS.end() {
            next.bucket_slots += 1;
            return Some(next);
        }
        next.bucket_slots = *BUCKET_SLOTS.start();
        if self.bucket_bits < shape.max_bucket_bits {
            next.bucket_bits += 1;
        } else {
            next.depth += 1;
        }
        (next.depth <= Self::MAX_DEPTH).then_some(next)
    }

    pub(super) fn is_narrowest(self) -> bool {
        self.bucket_slots == *BUCKET_SLOTS.start()
    }

    /// This size, then the same with wider buckets up to the widest.
    pub(super) fn and_wider(self) -> impl Iterator<Item = Self> {
        (self.bucket_slots..=*BUCKET_SLOTS.end()).map(move |bucket_slots| Self {
            bucket_slots,
            ..self
        })
    }

    pub(crate) fn is_valid(self, shape: Shape) -> bool {
        (MIN_BUCKET_BITS..=shape.max_bucket_bits).contains(&self.bucket_bits)
            && BUCKET_SLOTS.contains(&self.bucket_slots)
            && self.depth <= Self::MAX_DEPTH
            && (self.depth == 0 || self.bucket_bits == shape.max_bucket_bits)
    }

    #[inline(always)]
    pub(crate) fn level(self) -> u32 {
        u32::from(self.bucket_bits) + u32::from(self.depth)
    }

    /// The share of all positions that lead to one pair of buckets, in units of 2^−[`MAX_LEVEL`].
    #[inline(always)]
    pub(super) fn share(self) -> u64 {
        1 << (MAX_LEVEL - self.level())
    }

    #[inline(always)]
    pub(super) fn buckets(self) -> usize {
        2 << self.bucket_bits
    }

    #[inline(always)]
    pub(crate) fn slots(self) -> u64 {
        u64::from(self.bucket_slots) << (self.bucket_bits + 1)
    }

    /// The bytes that a segment's slots take.
    pub(crate) fn bytes(self, shape: Shape) -> u64 {
        self.slots() * u64::from(shape.width.max(16)) / 8
    }

    /// How many routes lead to a segment.
    pub(crate) fn routes(self) -> u64 {
        1 << (32 - self.depth)
    }
}
