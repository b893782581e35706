//! The calls that filters share, for one item and for batches.
//!
//! A filter supplies the steps on a hash, marked `#[inline(always)]` so that they are compiled for
//! each instruction set, and may replace those on a block. The calls on items are written once, here.

use std::ops::ControlFlow::{Break, Continue};

use crate::batch::{self, Block, Changed, Items};
use crate::{Allowance, OnlyNew, Result, Simd, Unlimited};

/// A filter asks for a block's memory in rounds, to skip what an earlier round made needless. With
/// fewer items than this, waiting once for all of it is faster.
const FEW_ITEMS: usize = 8;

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

    /// Those of the items that seem present.
    #[doc(hidden)]
    #[inline]
    fn contains_block(&self, block: &Block<Self::Hash>, items: Items) -> Items {
        batch::present(self, block, items)
    }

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
        _ = batch::for_each_block(
            self,
            items,
            #[inline(always)]
            |filter, block, len| {
                if len < FEW_ITEMS {
                    block[..len].iter().for_each(|&hash| filter.prefetch(hash));
                }
                let present = filter.contains_block(block, Items::first(len));
                for item in 0..len {
                    answer(present.has(item));
                }
                Continue(())
            },
        );
    }
}

/// Adding items to a filter.
pub trait Insert: Lookup {
    /// [`insert`](Self::insert) for an item that is hashed already, growing within `allowance`.
    fn insert_hash(&mut self, hash: Self::Hash, allowance: &mut dyn Allowance) -> Result<bool>;

    /// Adds the items in order, up to the first that is refused.
    #[doc(hidden)]
    #[inline]
    fn insert_block(
        &mut self,
        block: &Block<Self::Hash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        batch::prefetched(
            self,
            block,
            items,
            #[inline(always)]
            |filter, hash| filter.insert_hash(hash, allowance),
        )
    }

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
        _ = batch::for_each_block(
            self,
            items,
            #[inline(always)]
            |filter, block, len| {
                let changed = filter.insert_block(block, Items::first(len), allowance);
                for item in 0..changed.answered(len) {
                    answer(Ok(changed.answered_true.has(item)));
                }
                if let Some((item, error)) = changed.refused {
                    answer(Err(error));
                    for &hash in &block[item + 1..len] {
                        answer(insert_after_refusal(*filter, hash, allowance));
                    }
                }
                Continue(())
            },
        );
    }

    /// Like [`insert_each`](Self::insert_each), but stops at the first item that is refused, and
    /// returns why. Exactly the items that were answered are in. To go on, count the answers:
    /// `items` is read ahead of them.
    #[inline]
    fn try_insert_each(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        allowance: &mut dyn Allowance,
        mut answer: impl FnMut(bool),
    ) -> Result<()> {
        let stopped = batch::for_each_block(
            self,
            items,
            #[inline(always)]
            |filter, block, len| {
                let changed = filter.insert_block(block, Items::first(len), allowance);
                for item in 0..changed.answered(len) {
                    answer(changed.answered_true.has(item));
                }
                changed
                    .refused
                    .map_or(Continue(()), |(_, error)| Break(error))
            },
        );
        stopped.break_value().map_or(Ok(()), Err)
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

#[cold]
#[inline(never)]
fn insert_after_refusal<F: Insert + ?Sized>(
    filter: &mut F,
    hash: F::Hash,
    allowance: &mut dyn Allowance,
) -> Result<bool> {
    filter.insert_hash(hash, allowance)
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
        _ = batch::for_each_block(
            self,
            items,
            #[inline(always)]
            |filter, block, len| {
                let removed = batch::prefetched(
                    &mut **filter,
                    block,
                    Items::first(len),
                    #[inline(always)]
                    |filter, hash| Ok(filter.remove_hash(hash)),
                );
                for item in 0..len {
                    answer(removed.answered_true.has(item));
                }
                Continue(())
            },
        );
    }

    /// [`insert_each`](Insert::insert_each) through [`OnlyNew`].
    #[inline]
    fn insert_each_new(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        allowance: &mut dyn Allowance,
        answer: impl FnMut(Result<bool>),
    ) {
        OnlyNew(self).insert_each(items, allowance, answer);
    }
}
