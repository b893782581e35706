//! What a table stores of an item: a tag, and the leading bits of its position.
//!
//! An item's *position* is the top 96 bits of its hash, and its *tag*, from 1 to 63, comes from the
//! other 32. A segment at *level* ℓ implies the first ℓ bits of the position by where it keeps an
//! entry. The *slot* holds the tag, a *tail* of further bits, a 1 that marks the tail's end, and
//! zeros. Each rise in level uses up one bit of the tail. Slots are handled left-aligned in a `u64`.

use crate::ItemHash;

pub(super) const TAG_BITS: u32 = 6;
pub(super) const TAGS: u32 = 63;
pub(super) const TAG_MASK: u64 = !(u64::MAX >> TAG_BITS);
pub(super) const POSITION_BITS: u32 = 96;

/// The item's tag, where a slot has it.
#[inline(always)]
pub(super) fn tag_of(hash: ItemHash) -> u64 {
    (((u64::from(hash.low as u32) * u64::from(TAGS)) >> 32) + 1) << (64 - TAG_BITS)
}

/// The slot with the longest tail that fits in `width` bits.
#[inline(always)]
pub(super) fn for_item(hash: ItemHash, level: u32, width: u8) -> u64 {
    let tail = (hash.high << level) | (hash.low >> (64 - level));
    cut(tag_of(hash) | (tail >> TAG_BITS), width)
}

#[inline(always)]
fn cut(bits: u64, width: u8) -> u64 {
    let spare = 64 - u32::from(width);
    ((bits >> spare) | 1) << spare
}

/// Whether `stored` agrees with an item's slot as far as the stored tail goes.
#[inline(always)]
pub(super) fn covers(stored: u64, item: u64) -> bool {
    (stored ^ item) & (stored ^ stored.wrapping_neg()) == 0
}

/// The number of bits in the tail.
pub(super) fn tail_bits(slot: u64) -> u32 {
    63 - TAG_BITS - slot.trailing_zeros()
}

/// The bits at which a slot of this width can have its end mark.
pub(super) fn mark_range(width: u8) -> u64 {
    !TAG_MASK & (u64::MAX << (64 - width))
}

/// An entry's two buckets differ by the leading `bits` of a fixed function of its tag.
#[inline(always)]
pub(super) fn bucket_offset(slot: u64, bits: u8) -> usize {
    let tag = (slot >> (64 - TAG_BITS)) as u32;
    (tag.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

/// The slot one level up, and whether it belongs where the next position bit is 0 and where it is
/// 1. An entry with no tail left could be either, so it goes to both.
#[inline(always)]
pub(super) fn advance(slot: u64) -> (u64, [bool; 2]) {
    let tail = slot << TAG_BITS;
    let exhausted = tail == 1 << 63;
    let rest = if exhausted { tail } else { tail << 1 };
    let next_bit = tail >> 63 == 1;
    (
        (slot & TAG_MASK) | (rest >> TAG_BITS),
        [!next_bit | exhausted, next_bit],
    )
}

/// An entry apart from any segment: the tag, the known bits of the position, a 1, then zeros.
///
/// In numeric order, the entries that a prefix covers lie together around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Prefix(pub u128);

impl Prefix {
    /// The lowest bit of the position is just above this one.
    const LAST_MARK: u32 = 127 - TAG_BITS - POSITION_BITS;

    /// All that a table can know of an item.
    pub(super) fn whole(hash: ItemHash) -> Self {
        let position = (u128::from(hash.high) << 32) | u128::from(hash.low >> 32);
        Self((u128::from(tag_of(hash)) << 64) | (((position << 1) | 1) << Self::LAST_MARK))
    }

    /// Joins a slot with the `level` bits that its place implies.
    pub(super) fn join(slot: u64, implied: u64, level: u32) -> Self {
        let tag = u128::from(slot & TAG_MASK) << 64;
        let implied = u128::from(implied) << (128 - TAG_BITS - level);
        let tail = u128::from(slot << TAG_BITS) << (64 - TAG_BITS - level);
        Self(tag | implied | tail)
    }

    /// The slot at `level`, which must not exceed [`len`](Self::len), cut to fit `width`.
    pub(super) fn slot(self, level: u32, width: u8) -> u64 {
        let tail = ((self.0 << (TAG_BITS + level)) >> (64 + TAG_BITS)) as u64;
        let bits = ((self.0 >> 64) as u64 & TAG_MASK) | tail;
        match self.len() - level < u32::from(width) - TAG_BITS {
            true => bits,
            false => cut(bits, width),
        }
    }

    /// How many bits of the position are known.
    pub(super) fn len(self) -> u32 {
        127 - TAG_BITS - self.0.trailing_zeros()
    }

    pub(super) fn is_whole(self) -> bool {
        self.0.trailing_zeros() == Self::LAST_MARK && self.0 >> (128 - TAG_BITS) != 0
    }

    /// The top 64 bits of the position. Those past [`len`](Self::len) mean nothing.
    pub(super) fn high(self) -> u64 {
        (self.0 >> (64 - TAG_BITS)) as u64
    }

    fn mark(self) -> u128 {
        1 << self.0.trailing_zeros()
    }

    /// Every prefix that this one covers, itself included.
    pub(super) fn covered(self) -> std::ops::RangeInclusive<Self> {
        Self(self.0 - (self.mark() - 1))..=Self(self.0 + (self.mark() - 1))
    }

    /// The prefix with one more bit known.
    pub(super) fn extended(self, bit: bool) -> Self {
        let step = self.mark() / 2;
        Self(if bit { self.0 + step } else { self.0 - step })
    }

    /// The prefix with only its first `len` position bits known.
    pub(super) fn shortened(self, len: u32) -> Self {
        let spare = 127 - TAG_BITS - len;
        Self(((self.0 >> spare) | 1) << spare)
    }
}

/// The share of strangers that an entry with `len` known position bits matches, in units of
/// 2^−96 / 63. Sums of these are exact, so they do not depend on the order of adds and deletes.
#[inline(always)]
pub(super) fn weight(len: u32) -> u128 {
    1 << (POSITION_BITS - len)
}

/// The total [`weight`] of slots at `level` whose end marks add up to `marks`. Each bit of a tail
/// moves the mark down and halves the weight.
pub(super) fn weight_of_marks(marks: u128, level: u32) -> u128 {
    marks << (POSITION_BITS - level - (63 - TAG_BITS))
}

/// The share of strangers that entries of this total weight match, at most.
pub(super) fn error_of(weight: u128) -> f64 {
    weight as f64 / (f64::from(TAGS) * (1_u128 << POSITION_BITS) as f64)
}
