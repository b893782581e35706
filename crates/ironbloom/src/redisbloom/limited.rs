//! A cuckoo filter under a limit on its sub-filters, which belongs to the call and is not saved.

use super::Cuckoo;
use super::sub_filter::Entry;
use crate::{Allowance, Insert, Lookup, Result};

/// What [`Cuckoo::limited`] returns.
pub struct Limited<'a> {
    pub(super) filter: &'a mut Cuckoo,
    pub(super) max_sub_filters: usize,
}

impl Lookup for Limited<'_> {
    type Hash = Entry;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Entry {
        self.filter.hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, entry: Entry) {
        self.filter.prefetch(entry);
    }

    #[inline(always)]
    fn contains_hash(&self, entry: Entry) -> bool {
        self.filter.contains_hash(entry)
    }
}

impl Insert for Limited<'_> {
    #[inline(always)]
    fn insert_hash(&mut self, entry: Entry, allowance: &mut dyn Allowance) -> Result<bool> {
        self.filter.store(entry, self.max_sub_filters, allowance)
    }
}
