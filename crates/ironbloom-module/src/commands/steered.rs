//! A filter with a rule of the module's in front of each add.

use ironbloom::{Allowance, Insert, Lookup};

/// Its adds go through `insert`, inside the library's prefetching loop.
pub struct Steered<'a, F, G> {
    filter: &'a mut F,
    insert: G,
}

impl<'a, F: Lookup, G> Steered<'a, F, G>
where
    G: FnMut(&mut F, F::Hash, &mut dyn Allowance) -> ironbloom::Result<bool>,
{
    pub fn new(filter: &'a mut F, insert: G) -> Self {
        Self { filter, insert }
    }
}

impl<F: Lookup, G> Lookup for Steered<'_, F, G> {
    type Hash = F::Hash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> F::Hash {
        self.filter.hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, hash: F::Hash) {
        self.filter.prefetch(hash);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: F::Hash) -> bool {
        self.filter.contains_hash(hash)
    }
}

impl<F: Lookup, G> Insert for Steered<'_, F, G>
where
    G: FnMut(&mut F, F::Hash, &mut dyn Allowance) -> ironbloom::Result<bool>,
{
    #[inline(always)]
    fn insert_hash(
        &mut self,
        hash: F::Hash,
        budget: &mut dyn Allowance,
    ) -> ironbloom::Result<bool> {
        (self.insert)(self.filter, hash, budget)
    }
}
