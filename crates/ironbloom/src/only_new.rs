//! Adding to a cuckoo filter only what it does not seem to hold.

use crate::{Allowance, Insert, Lookup, Result};

/// A filter whose adds answer false for an item that seems present, and do not store it again. Such
/// an item may be a false positive, so it is not safe to delete.
///
/// ```
/// use ironbloom::{Cuckoo, Insert, OnlyNew, Remove};
///
/// let mut filter = Cuckoo::new(1000, 0.001)?;
/// assert_eq!(OnlyNew(&mut filter).insert_all(["ada", "alan", "ada"])?, 2);
/// assert_eq!(filter.count("ada"), 1);
/// # Ok::<(), ironbloom::Error>(())
/// ```
pub struct OnlyNew<'a, F: ?Sized>(pub &'a mut F);

impl<F: Lookup + ?Sized> Lookup for OnlyNew<'_, F> {
    type Hash = F::Hash;

    const FETCH_AHEAD: usize = F::FETCH_AHEAD;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> F::Hash {
        self.0.hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, hash: F::Hash) {
        self.0.prefetch(hash);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: F::Hash) -> bool {
        self.0.contains_hash(hash)
    }
}

impl<F: Insert + ?Sized> Insert for OnlyNew<'_, F> {
    #[inline(always)]
    fn insert_hash(&mut self, hash: F::Hash, allowance: &mut dyn Allowance) -> Result<bool> {
        Ok(!self.0.contains_hash(hash) && self.0.insert_hash(hash, allowance)?)
    }
}
