//! The calls that filters share, for one item and for batches.
//!
//! A filter supplies the steps on a hash, marked `#[inline(always)]` so that they are compiled for
//! each instruction set. The calls on items are written once, here.

use crate::{Allowance, Result, Simd, Unlimited, batch};

/// Asking a filter about items.
pub trait Lookup {
    /// What the filter derives from an item's bytes.
    type Hash: Copy + Default;

    /// For how many items a batch may have memory on its way. A filter that needs many cache lines
    /// for each lowers this, because the CPU drops prefetches that it has no room for.
    const FETCH_AHEAD: usize = usize::MAX;

    /// Hashes an item with this filter's seed.
    fn hash(&self, item: &[u8]) -> Self::Hash;

    /// Starts to fetch the memory that a call on `hash` will need.
    fn prefetch(&self, hash: Self::Hash);

    /// [`contains`](Self::contains) for an item that is hashed already.
    fn contains_hash(&self, hash: Self::Hash) -> bool;

    /// False if the item is certainly absent; true if it may be present.
    #[inline]
    fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        let item = item.as_ref();
        Simd::active().run(
            #[inline(always)]
            || self.contains_hash(self.hash(item)),
        )
    }

    /// Gives `answer` the result of [`contains`](Self::contains) for each item, in order. On a
    /// filter larger than the CPU's cache this is several times faster than single calls.
    #[inline]
    fn contains_each(
        &self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        mut answer: impl FnMut(bool),
    ) {
        batch::for_each(
            self,
            items,
            #[inline(always)]
            |filter, hash| answer(filter.contains_hash(hash)),
        );
    }
}

/// Adding items to a filter.
pub trait Insert: Lookup {
    /// [`insert`](Self::insert) for an item that is hashed already, growing within `allowance`.
    fn insert_hash(&mut self, hash: Self::Hash, allowance: &mut dyn Allowance) -> Result<bool>;

    /// Adds an item. A Bloom filter answers false if the item seemed present already. A cuckoo
    /// filter stores one more copy, and always answers true.
    #[inline]
    fn insert(&mut self, item: impl AsRef<[u8]>) -> Result<bool> {
        self.insert_within(item, &mut Unlimited)
    }

    /// [`insert`](Self::insert), growing within `allowance`.
    #[inline]
    fn insert_within(
        &mut self,
        item: impl AsRef<[u8]>,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        let item = item.as_ref();
        Simd::active().run(
            #[inline(always)]
            || self.insert_hash(self.hash(item), allowance),
        )
    }

    /// Gives `answer` the result of [`insert`](Self::insert) for each item, in order. A refused
    /// item changes nothing, and the batch goes on.
    #[inline]
    fn insert_each(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        allowance: &mut dyn Allowance,
        mut answer: impl FnMut(Result<bool>),
    ) {
        batch::for_each(
            self,
            items,
            #[inline(always)]
            |filter, hash| answer(filter.insert_hash(hash, allowance)),
        );
    }

    /// Adds all the items, and returns for how many [`insert`](Self::insert) answered true. If any
    /// is refused, the others are still tried and the first refusal is returned.
    #[inline]
    fn insert_all(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<u64> {
        let (mut added, mut refusal) = (0, None);
        self.insert_each(items, &mut Unlimited, |answer| match answer {
            Ok(new) => added += u64::from(new),
            Err(error) => refusal = refusal.or(Some(error)),
        });
        refusal.map_or(Ok(added), Err)
    }
}

/// Counting and deleting the copies of an item in a cuckoo filter.
///
/// Delete only what you added. Deleting an item that was never added can remove another item that
/// looks alike, which the filter then reports as absent.
pub trait Remove: Insert {
    /// [`remove`](Self::remove) for an item that is hashed already.
    fn remove_hash(&mut self, hash: Self::Hash) -> bool;

    /// [`count`](Self::count) for an item that is hashed already.
    fn count_hash(&self, hash: Self::Hash) -> u64;

    /// Deletes one copy of an item, and says whether there was one.
    #[inline]
    fn remove(&mut self, item: impl AsRef<[u8]>) -> bool {
        self.remove_hash(self.hash(item.as_ref()))
    }

    /// How many copies of an item the filter holds. It can be too high, but never too low.
    #[inline]
    fn count(&self, item: impl AsRef<[u8]>) -> u64 {
        self.count_hash(self.hash(item.as_ref()))
    }

    /// Gives `answer` the result of [`remove`](Self::remove) for each item, in order.
    #[inline]
    fn remove_each(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        mut answer: impl FnMut(bool),
    ) {
        batch::for_each(
            self,
            items,
            #[inline(always)]
            |filter, hash| answer(filter.remove_hash(hash)),
        );
    }

    /// Like [`insert_each`](Insert::insert_each), but an item that seems present is not stored
    /// again and answers false. Such an item may be a false positive, so it is not safe to delete.
    #[inline]
    fn insert_each_new(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        allowance: &mut dyn Allowance,
        mut answer: impl FnMut(Result<bool>),
    ) {
        batch::for_each(
            self,
            items,
            #[inline(always)]
            |filter, hash| {
                answer(if filter.contains_hash(hash) {
                    Ok(false)
                } else {
                    filter.insert_hash(hash, allowance)
                });
            },
        );
    }
}
