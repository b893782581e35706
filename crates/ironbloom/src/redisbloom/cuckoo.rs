//! RedisBloom's cuckoo filter: a chain of sub-filters with one-byte fingerprints.

use super::body::{Array, Body};
use super::header::near_zero;
use super::sub_filter::{Entry, SubFilter};
use super::{Limited, MAX_CAPACITY, MAX_EXPANSION};
use crate::{Allowance, Error, Insert, Lookup, Remove, Result, storage};

/// RedisBloom counts sub-filters in 16 bits, and their buckets in 56.
pub(super) const MAX_SUB_FILTERS: usize = u16::MAX as usize;
const MAX_BUCKETS: u64 = 1 << 55;

/// A filter below this size stays in the CPU's cache, where prefetching only costs.
const CACHED_BYTES: u64 = 256 << 10;

/// A cuckoo filter that RedisBloom can read.
///
/// An add that finds no room is refused with [`Error::Full`] if the expansion is 0, and with
/// [`Error::GrowthLimit`] if it needs a sub-filter beyond the [limit](Self::limited).
pub struct Cuckoo {
    pub(super) items: u64,
    pub(super) deleted: u64,
    pub(super) max_iterations: u16,
    pub(super) expansion: u16,
    /// Oldest first, one for each array of the body, and never empty.
    pub(super) sub_filters: Vec<SubFilter>,
    pub(super) body: Body,
}

impl Cuckoo {
    /// Makes the filter that CF.RESERVE makes. The number of buckets and the expansion are
    /// rounded up to powers of two.
    pub fn new(
        capacity: u64,
        bucket_size: u8,
        max_iterations: u16,
        expansion: u16,
        allowance: &mut dyn Allowance,
    ) -> Result<Self> {
        if bucket_size == 0 || max_iterations == 0 || expansion > MAX_EXPANSION {
            return Err(Error::Parameter(
                "bucket size and iterations must be at least 1, and expansion at most 32768",
            ));
        }
        if !(2 * u64::from(bucket_size)..=MAX_CAPACITY).contains(&capacity) {
            return Err(Error::Parameter(
                "capacity must be in the range [2 * bucket size, 1073741824] in the redisbloom layout",
            ));
        }
        let first = SubFilter {
            buckets: (capacity / u64::from(bucket_size)).next_power_of_two(),
            bucket_size: bucket_size.into(),
        };
        let mut body = Body::of_slots();
        body.grow(&[first.slots()], allowance)?;
        Ok(Self {
            items: 0,
            deleted: 0,
            max_iterations,
            expansion: Self::rounded_expansion(expansion),
            sub_filters: vec![first],
            body,
        })
    }

    /// The expansion that RedisBloom uses and reports when it is given this one.
    pub fn rounded_expansion(given: u16) -> u16 {
        given.checked_next_power_of_two().unwrap_or(given) * given.min(1)
    }

    /// How many copies of items it holds.
    pub fn len(&self) -> u64 {
        self.items
    }

    /// Whether it holds no item.
    pub fn is_empty(&self) -> bool {
        self.items == 0
    }

    /// How many items were deleted since the last compaction.
    pub fn deleted(&self) -> u64 {
        self.deleted
    }

    /// How many buckets the first sub-filter has.
    pub fn buckets(&self) -> u64 {
        self.sub_filters[0].buckets
    }

    /// How many slots a bucket has.
    pub fn bucket_size(&self) -> u8 {
        self.sub_filters[0].bucket_size as u8
    }

    /// How many slots all the sub-filters have. An add can fail before all are in use.
    pub fn capacity(&self) -> u64 {
        self.body.len()
    }

    /// How many residents an add moves before it gives up.
    pub fn max_iterations(&self) -> u16 {
        self.max_iterations
    }

    /// The factor between the sizes of two sub-filters, or 0 if the filter may not grow.
    pub fn expansion(&self) -> u16 {
        self.expansion
    }

    /// How many sub-filters it has.
    pub fn sub_filters(&self) -> usize {
        self.sub_filters.len()
    }

    /// The size that RedisBloom's CF.INFO gives.
    pub fn reported_size(&self) -> u64 {
        40 + 16 * self.sub_filters.len() as u64 + self.body.len()
    }

    /// The error rate of one full sub-filter, which is the rate that RedisBloom documents.
    pub fn error_promised(&self) -> f64 {
        (2.0 * f64::from(self.bucket_size()) / 255.0).min(1.0)
    }

    /// The filter, for adds that may not take it past `max_sub_filters`. Those that need no new
    /// sub-filter succeed whatever the limit.
    pub fn limited(&mut self, max_sub_filters: usize) -> Limited<'_> {
        Limited {
            filter: self,
            max_sub_filters,
        }
    }

    /// Makes a copy, within `allowance`.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        Ok(Self {
            body: self.body.try_clone(allowance)?,
            sub_filters: self.sub_filters.clone(),
            ..*self
        })
    }

    /// Forgets every item, and every sub-filter but the first.
    pub fn clear(&mut self) {
        self.body.clear();
        self.sub_filters.truncate(1);
        (self.items, self.deleted) = (0, 0);
    }

    #[inline(always)]
    pub(super) fn newest_first(&self) -> impl Iterator<Item = (SubFilter, &Array)> {
        let sub_filters = self.sub_filters.iter().copied();
        sub_filters.zip(&self.body.arrays).rev()
    }

    /// The newest sub-filter with `value` in one of the entry's buckets, and the slot.
    #[inline(always)]
    fn find(&self, entry: Entry, value: u8) -> Option<(usize, usize)> {
        for (age, (sub_filter, array)) in self.newest_first().enumerate() {
            if let Some(slot) = sub_filter.find(&array.bytes, entry, value) {
                return Some((self.sub_filters.len() - 1 - age, slot));
            }
        }
        None
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        entry: Entry,
        limit: usize,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        match self.find(entry, 0) {
            Some((index, slot)) => self.body.arrays[index].occupy(slot, entry),
            None if self.evict(entry) => {}
            None => self.grow_for(entry, limit, allowance)?,
        }
        self.items = near_zero(self.items.wrapping_add(1));
        Ok(true)
    }

    fn evict(&mut self, entry: Entry) -> bool {
        let newest = self.sub_filters.len() - 1;
        let array = &mut self.body.arrays[newest];
        let changed = self.sub_filters[newest].evict(&mut array.bytes, entry, self.max_iterations);
        if let Some(slots) = changed {
            array.filled += 1;
            let [low, high] = slots.map(|slot| array.start + slot as u64);
            self.body.cursors.break_between(low, high);
        }
        changed.is_some()
    }

    #[cold]
    fn grow_for(
        &mut self,
        entry: Entry,
        limit: usize,
        allowance: &mut dyn Allowance,
    ) -> Result<()> {
        let index = self.sub_filters.len();
        if self.expansion == 0 {
            return Err(Error::Full);
        }
        let next = self.sub_filters[0].expanded(self.expansion, index);
        let next = next.filter(|_| index < limit.min(MAX_SUB_FILTERS));
        let next = next.ok_or(Error::GrowthLimit)?;
        self.body.grow(&[next.slots()], allowance)?;
        self.sub_filters.push(next);
        self.body.arrays[index].occupy(next.starts(entry)[0], entry);
        Ok(())
    }

    /// The slot freed at `offset` may have been that of a look-alike, which from now on relies on
    /// another copy. To a dump, that is a move.
    #[cold]
    fn break_dumps_before(&mut self, offset: u64, entry: Entry) {
        let copies = self.newest_first().filter_map(|(sub_filter, array)| {
            let lower_bucket = sub_filter.starts(entry).into_iter().min()?;
            let has_copy = sub_filter.has(&array.bytes, entry, entry.fingerprint);
            has_copy.then_some(array.start + lower_bucket as u64)
        });
        if let Some(lowest) = copies.min() {
            self.body.cursors.break_between(lowest.min(offset), offset);
        }
    }
}

impl SubFilter {
    pub(super) fn slots(self) -> u64 {
        self.buckets * self.bucket_size as u64
    }

    /// Sub-filter number `index` of a chain that begins with this one, unless it is too large.
    pub(super) fn expanded(self, expansion: u16, index: usize) -> Option<Self> {
        let factor = u64::from(expansion).checked_pow(index as u32)?;
        let buckets = self.buckets.checked_mul(factor)?;
        (1..=MAX_BUCKETS)
            .contains(&buckets)
            .then_some(Self { buckets, ..self })
    }
}

impl Array {
    #[inline(always)]
    pub(super) fn occupy(&mut self, slot: usize, entry: Entry) {
        self.bytes[slot] = entry.fingerprint;
        self.filled += 1;
    }

    #[inline(always)]
    pub(super) fn vacate(&mut self, slot: usize) {
        self.bytes[slot] = 0;
        self.filled -= 1;
    }
}

impl Lookup for Cuckoo {
    type Hash = Entry;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Entry {
        Entry::of(item)
    }

    #[inline(always)]
    fn prefetch(&self, entry: Entry) {
        for (sub_filter, array) in self.newest_first() {
            if array.end() < CACHED_BYTES {
                return;
            }
            for start in sub_filter.starts(entry) {
                storage::prefetch(&array.bytes, start);
            }
        }
    }

    #[inline(always)]
    fn contains_hash(&self, entry: Entry) -> bool {
        for (sub_filter, array) in self.newest_first() {
            if sub_filter.has(&array.bytes, entry, entry.fingerprint) {
                return true;
            }
        }
        false
    }
}

impl Insert for Cuckoo {
    #[inline(always)]
    fn insert_hash(&mut self, entry: Entry, allowance: &mut dyn Allowance) -> Result<bool> {
        self.store(entry, MAX_SUB_FILTERS, allowance)
    }
}

impl Remove for Cuckoo {
    #[inline(always)]
    fn remove_hash(&mut self, entry: Entry) -> bool {
        let Some((index, slot)) = self.find(entry, entry.fingerprint) else {
            return false;
        };
        self.body.arrays[index].vacate(slot);
        if self.body.cursors.any_good() {
            self.break_dumps_before(self.body.arrays[index].start + slot as u64, entry);
        }
        // A dump taken under writes can have too low a count, which wraps in RedisBloom too.
        self.items = near_zero(self.items.wrapping_sub(1));
        self.deleted = self.deleted.saturating_add(1);
        self.compact_if_due();
        true
    }

    #[inline(always)]
    fn count_hash(&self, entry: Entry) -> u64 {
        let count =
            |(sub_filter, array): (SubFilter, &Array)| sub_filter.count(&array.bytes, entry);
        self.newest_first().map(count).sum()
    }
}
