//! A cuckoo table of fixed size: how an entry is found, stored and removed.
//!
//! The left half's buckets come first, then the right half's. An entry lives in one bucket of
//! either half, and a bucket fills from its first slot.

use super::pair::set_bits;
use super::shape::{self, Shape, Size};
use super::slot;
use crate::{ItemHash, Result, storage};

pub(crate) struct Buckets {
    /// Laid out as [`layout`](super::layout) says.
    pub(super) bytes: Box<[u8]>,
    pub size: Size,
    pub shape: Shape,
    pub used: u16,
}

/// An entry with its two buckets.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub slot: u64,
    /// Being short, these spare the checks of bounds a check for overflow.
    buckets: [u16; 2],
}

impl Place {
    #[inline(always)]
    pub(super) fn new(slot: u64, left: usize, right: usize) -> Self {
        let buckets = [left as u16, right as u16];
        Self { slot, buckets }
    }

    #[inline(always)]
    pub(super) fn left(self) -> usize {
        self.buckets[0].into()
    }

    #[inline(always)]
    pub(super) fn right(self) -> usize {
        self.buckets[1].into()
    }
}

impl Buckets {
    pub(super) fn new(shape: Shape, size: Size) -> Result<Self> {
        let bytes = storage::zeroed(size.bytes(shape) as usize)?;
        Ok(Self {
            bytes,
            size,
            shape,
            used: 0,
        })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let bytes = storage::copied(&self.bytes)?;
        Ok(Self { bytes, ..*self })
    }

    /// A copy of all slots as they lie in memory, yet to be [checked](Self::checked_weight).
    pub(crate) fn from_bytes(shape: Shape, size: Size, bytes: &[u8]) -> Result<Self> {
        let mut buckets = Self {
            bytes: storage::copied(bytes)?,
            size,
            shape,
            used: 0,
        };
        let lengths = buckets.side_by_side().flatten().map(u16::trailing_ones);
        buckets.used = lengths.sum::<u32>() as u16;
        Ok(buckets)
    }

    /// How many bits of its item's position a new entry knows.
    #[inline(always)]
    pub(super) fn known_bits(&self) -> u32 {
        self.size.level() + self.shape.tail_bits()
    }

    #[inline(always)]
    pub(super) fn place_of(&self, hash: ItemHash) -> Place {
        let bits = self.size.bucket_bits;
        let left = (hash.high >> (64 - bits)) as usize;
        let slot = slot::for_item(hash, self.size.level(), self.shape.width);
        Place::new(slot, left, self.other_bucket(left, slot::tag_of(hash)))
    }

    /// The place of an entry that may live in `bucket`, which is of either half.
    #[inline(always)]
    pub(super) fn place(&self, slot: u64, bucket: usize) -> Place {
        let other = self.other_bucket(bucket, slot);
        Place::new(slot, bucket.min(other), bucket.max(other))
    }

    #[inline(always)]
    pub(super) fn other_bucket(&self, bucket: usize, slot: u64) -> usize {
        let bits = self.size.bucket_bits;
        bucket ^ (1 << bits) ^ slot::bucket_offset(slot, bits)
    }

    #[inline(always)]
    pub(super) fn indices(&self, bucket: usize) -> std::ops::Range<usize> {
        let slots = usize::from(self.size.bucket_slots);
        bucket * slots..(bucket + 1) * slots
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, place: Place) {
        self.pair(place).prefetched();
        self.prefetch_extensions(place);
    }

    /// Lets the extensions that the heads may call for arrive with them.
    #[inline(always)]
    pub(super) fn prefetch_extensions(&self, place: Place) {
        if self.shape.is_wide() {
            for bucket in [place.left(), place.right()] {
                let indices = self.indices(bucket);
                self.prefetch_extension(indices.start);
                self.prefetch_extension(indices.end - 1);
            }
        }
    }

    #[inline(always)]
    pub(super) fn is_below_load_limit(&self) -> bool {
        shape::is_below_load_limit(self.used.into(), self.size.slots())
    }

    /// The slots that cover the item, as bits of a [`Pair`](super::pair::Pair)'s result.
    #[inline(always)]
    pub(super) fn matches(&self, place: Place) -> u16 {
        self.confirmed(place, self.pair(place).candidates())
    }

    /// Those of the candidates that cover the item.
    #[inline(always)]
    pub(super) fn confirmed(&self, place: Place, mut candidates: u16) -> u16 {
        if self.shape.is_wide() {
            for bit in set_bits(candidates) {
                let covers = slot::covers(self.get(self.index_of(place, bit)), place.slot);
                candidates ^= u16::from(!covers) << bit;
            }
        }
        candidates
    }

    /// Stores an entry, moving others if need be. If there is no room, nothing changes.
    #[inline(always)]
    pub(super) fn put(&mut self, place: Place) -> bool {
        self.put_at(place, self.pair(place).vacancy())
    }

    /// [`put`](Self::put), given the pair's [vacancy](super::pair::Pair::vacancy).
    #[inline(always)]
    pub(super) fn put_at(&mut self, place: Place, vacancy: Option<u32>) -> bool {
        let stored = match vacancy {
            Some(bit) => {
                self.set(self.index_of(place, bit), place.slot);
                true
            }
            None => self.put_by_moving(place),
        };
        self.used += u16::from(stored);
        stored
    }

    /// Empties a slot, and closes the gap with its bucket's last entry.
    #[inline(always)]
    pub(super) fn remove(&mut self, place: Place, bit: u32) {
        let last = self.index_of(place, self.pair(place).last_beside(bit));
        self.set(self.index_of(place, bit), self.get(last));
        self.set(last, 0);
        self.used -= 1;
    }

    /// The entries of one bucket.
    #[inline(always)]
    pub(super) fn entries(&self, bucket: usize) -> impl Iterator<Item = u64> {
        let slots = self.indices(bucket).map(|index| self.get(index));
        slots.take_while(|&slot| slot != 0)
    }
}
