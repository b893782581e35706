//! One sub-filter of RedisBloom's cuckoo filter: buckets of one-byte slots, 0 meaning free.

use std::mem::swap;

use super::murmur;

/// What is stored for an item, and a number whose low bits are one of its two buckets.
#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub(super) bucket: u64,
    pub(super) fingerprint: u8,
}

impl Entry {
    #[inline(always)]
    pub(super) fn of(item: &[u8]) -> Self {
        let hash = murmur::hash64(item, 0);
        Self {
            bucket: hash,
            fingerprint: (hash % 255) as u8 + 1,
        }
    }

    #[inline(always)]
    fn other_bucket(self) -> u64 {
        self.bucket ^ (u64::from(self.fingerprint) * u64::from(murmur::MULTIPLIER_32))
    }
}

/// How a sub-filter's slots are divided.
#[derive(Debug, Clone, Copy)]
pub(super) struct SubFilter {
    /// A power of two.
    pub buckets: u64,
    pub bucket_size: usize,
}

impl SubFilter {
    #[inline(always)]
    fn start(self, bucket: u64) -> usize {
        (bucket & (self.buckets - 1)) as usize * self.bucket_size
    }

    /// The first slots of the entry's two buckets, which may be the same one.
    #[inline(always)]
    pub fn starts(self, entry: Entry) -> [usize; 2] {
        [self.start(entry.bucket), self.start(entry.other_bucket())]
    }

    #[inline(always)]
    fn bucket(self, slots: &[u8], start: usize) -> &[u8] {
        &slots[start..][..self.bucket_size]
    }

    /// Whether either of the entry's buckets has `value`. The usual sizes take no branch.
    #[inline(always)]
    pub fn has(self, slots: &[u8], entry: Entry, value: u8) -> bool {
        let has = |start| match *self.bucket(slots, start) {
            [a, b] => (a == value) | (b == value),
            [a, b, c, d] => (a == value) | (b == value) | (c == value) | (d == value),
            ref bucket => bucket.contains(&value),
        };
        let [first, second] = self.starts(entry);
        has(first) | has(second)
    }

    /// The first slot with `value` in the entry's first bucket, or else in its second.
    #[inline(always)]
    pub fn find(self, slots: &[u8], entry: Entry, value: u8) -> Option<usize> {
        if !self.has(slots, entry, value) {
            return None;
        }
        let [first, second] = self.starts(entry);
        let found = self.find_in(slots, first, value);
        found.or_else(|| self.find_in(slots, second, value))
    }

    #[inline(always)]
    fn find_in(self, slots: &[u8], start: usize, value: u8) -> Option<usize> {
        let mut bucket = self.bucket(slots, start).iter();
        Some(start + bucket.position(|&slot| slot == value)?)
    }

    /// How many slots hold the entry.
    #[inline(always)]
    pub fn count(self, slots: &[u8], entry: Entry) -> u64 {
        let count = |start| {
            let bucket = self.bucket(slots, start).iter();
            bucket.filter(|&&slot| slot == entry.fingerprint).count() as u64
        };
        let [first, second] = self.starts(entry);
        count(first) + if first == second { 0 } else { count(second) }
    }

    /// The entry in slot `index`, if it is in use.
    pub fn entry_at(self, slots: &[u8], index: usize) -> Option<Entry> {
        (slots[index] != 0).then(|| Entry {
            bucket: (index / self.bucket_size) as u64,
            fingerprint: slots[index],
        })
    }

    /// Stores an entry whose buckets are full, by moving up to `rounds` residents along. Returns
    /// the lowest and highest slot changed, or `None` with every slot as it was.
    pub fn evict(self, slots: &mut [u8], mut carried: Entry, rounds: u16) -> Option<[usize; 2]> {
        let (mut lowest, mut highest, mut lane) = (usize::MAX, 0, 0);
        for _ in 0..rounds {
            let taken = self.start(carried.bucket) + lane;
            swap(&mut carried.fingerprint, &mut slots[taken]);
            (lowest, highest) = (lowest.min(taken), highest.max(taken));
            carried.bucket = carried.other_bucket();
            if let Some(free) = self.find_in(slots, self.start(carried.bucket), 0) {
                slots[free] = carried.fingerprint;
                return Some([lowest.min(free), highest.max(free)]);
            }
            lane = if lane + 1 == self.bucket_size {
                0
            } else {
                lane + 1
            };
        }
        for _ in 0..rounds {
            lane = lane.checked_sub(1).unwrap_or(self.bucket_size - 1);
            carried.bucket = carried.other_bucket();
            let taken = self.start(carried.bucket) + lane;
            swap(&mut carried.fingerprint, &mut slots[taken]);
        }
        None
    }
}
