//! A cuckoo table of fixed size: how an entry is found, and how it finds a free slot.
//!
//! The left half's buckets come first, then the right half's. An entry lives in one bucket of
//! either half, and a bucket fills from its first slot.

use wide::i16x8;

use super::shape::{Shape, Size};
use super::slot;
use crate::{ItemHash, Result, hash, storage};

/// How many entries one add may evict before the table counts as full.
const MAX_EVICTIONS: usize = 32;

pub(crate) struct Buckets {
    /// Laid out as [`layout`](super::layout) says.
    pub(super) bytes: Box<[u8]>,
    pub size: Size,
    pub shape: Shape,
    pub used: u16,
}

/// An entry with its two buckets.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: u64,
    left: usize,
    right: usize,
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
        let (mut used, mut weight) = (0, 0);
        for bucket in 0..size.buckets() {
            let mut ended = false;
            for slot in buckets.indices(bucket).map(|index| buckets.get(index)) {
                if slot == 0 {
                    ended = true;
                } else if ended || !slot::is_valid(slot, shape.width) {
                    return Ok(None);
                } else {
                    used += 1;
                    weight += slot::weight(size.level() + slot::tail_bits(slot));
                }
            }
        }
        buckets.used = used;
        Ok(Some((buckets, weight)))
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let bytes = storage::copied(&self.bytes)?;
        Ok(Self { bytes, ..*self })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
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
        Place {
            slot: slot::for_item(hash, self.size.level(), self.shape.width),
            left,
            right: self.other_bucket(left, slot::tag_of(hash)),
        }
    }

    /// The place of an entry that may live in `bucket`, which is of either half.
    #[inline(always)]
    pub(super) fn place(&self, slot: u64, bucket: usize) -> Place {
        let other = self.other_bucket(bucket, slot);
        Place {
            slot,
            left: bucket.min(other),
            right: bucket.max(other),
        }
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
        // These are the loads of `scan`, each of which can straddle two cache lines.
        let (left, right) = (self.indices(place.left), self.indices(place.right));
        for offset in [2 * left.start, 2 * right.end - 16] {
            storage::prefetch(&self.bytes, offset);
            storage::prefetch(&self.bytes, offset + 15);
        }
        if self.is_wide() {
            for index in [left.start + 3, right.start + 3] {
                storage::prefetch(&self.bytes, self.extension_bit(index) / 8);
            }
        }
    }

    /// Applies `test` to the heads of both buckets. Bit i of the result stands for slot i of the
    /// left bucket, and bit 8 + i for slot i of the right one.
    #[inline(always)]
    fn scan(&self, place: Place, test: impl Fn(i16x8) -> i16x8) -> u32 {
        let slots = u32::from(self.size.bucket_slots);
        let load = |index: usize| bytemuck::pod_read_unaligned(&self.bytes[2 * index..][..16]);
        // The left load runs past its bucket and the right one starts early: both stay inside.
        let left = test(load(self.indices(place.left).start)).to_bitmask();
        let right = test(load(self.indices(place.right).end - 8)).to_bitmask();
        (left & ((1 << slots) - 1)) | ((right >> (8 - slots)) << 8)
    }

    /// The index of the slot that bit number `bit` of a scan stands for.
    #[inline(always)]
    pub(super) fn index_of(&self, place: Place, bit: u32) -> usize {
        let bucket = if bit < 8 { place.left } else { place.right };
        self.indices(bucket).start + (bit % 8) as usize
    }

    /// The slots that cover the item, as bits of a scan.
    #[inline(always)]
    pub(super) fn matches(&self, place: Place) -> u32 {
        let item = i16x8::splat((place.slot >> 48) as i16);
        let zero = i16x8::ZERO;
        // A wide slot's head has no end mark. Taking its lowest 1 for one only adds candidates.
        let mut matches = self.scan(
            place,
            #[inline(always)]
            |heads| {
                ((heads ^ item) & (heads ^ (zero - heads))).simd_eq(zero) & !heads.simd_eq(zero)
            },
        );
        if self.is_wide() {
            for bit in set_bits(matches) {
                let covers = slot::covers(self.get(self.index_of(place, bit)), place.slot);
                matches ^= u32::from(!covers) << bit;
            }
        }
        matches
    }

    /// Stores an entry, moving others if need be. If there is no room, nothing changes.
    #[inline(always)]
    pub(super) fn put(&mut self, place: Place) -> bool {
        let empty = self.scan(
            place,
            #[inline(always)]
            |heads| heads.simd_eq(i16x8::ZERO),
        );
        let stored = if empty == 0 {
            self.put_by_moving(place)
        } else {
            // Buckets fill from the front, so the emptier one has the larger mask.
            let (left, right) = (empty & 0xff, empty >> 8);
            let emptier = std::hint::select_unpredictable(left >= right, left, right << 8);
            self.set(self.index_of(place, emptier.trailing_zeros()), place.slot);
            true
        };
        self.used += u16::from(stored);
        stored
    }

    #[inline(never)]
    fn put_by_moving(&mut self, place: Place) -> bool {
        let (mut bucket, mut carried) = (place.right, place.slot);
        if self.displace_one(place.left, carried) {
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
        // With no early exit, the cache misses of all residents overlap.
        let mut movable = 0_u32;
        for (lane, index) in self.indices(bucket).enumerate() {
            let other = self.other_bucket(bucket, self.head(index));
            movable |= u32::from(self.head(self.indices(other).end - 1) == 0) << lane;
        }
        if movable == 0 {
            return false;
        }
        let index = self.indices(bucket).start + movable.trailing_zeros() as usize;
        let resident = self.replace(index, slot);
        let other = self.other_bucket(bucket, resident);
        self.set(self.indices(other).start + self.len_of(other), resident);
        true
    }

    #[inline(always)]
    fn len_of(&self, bucket: usize) -> usize {
        let used = |&index: &usize| self.head(index) != 0;
        self.indices(bucket).filter(used).count()
    }

    /// Empties a slot, and closes the gap with its bucket's last entry.
    pub(super) fn remove(&mut self, place: Place, bit: u32) {
        let bucket = if bit < 8 { place.left } else { place.right };
        let last = self.indices(bucket).start + self.len_of(bucket) - 1;
        self.set(self.index_of(place, bit), self.get(last));
        self.set(last, 0);
        self.used -= 1;
    }

    #[inline(always)]
    fn replace(&mut self, index: usize, slot: u64) -> u64 {
        let old = self.get(index);
        self.set(index, slot);
        old
    }

    /// The entries of one bucket.
    #[inline(always)]
    pub(super) fn entries(&self, bucket: usize) -> impl Iterator<Item = u64> {
        let slots = self.indices(bucket).map(|index| self.get(index));
        slots.take_while(|&slot| slot != 0)
    }
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        bit
    })
}
