//! What every batch call is made of: blocks of hashes, and sets of the items in a block.
//!
//! A block goes through each step in a loop of its own, so that the CPU overlaps the cache misses of
//! many items. In a virtual machine a prefetch that misses the TLB takes as long as hundreds of
//! instructions, so one long loop that does everything overlaps only two or three.

use std::num::NonZero;
use std::ops::{BitOr, ControlFlow, Deref, Sub};

use arrayvec::ArrayVec;

use crate::{Error, Lookup, Result, Simd};

/// A set of this many items is one word. Smaller blocks wait longer for their first cache line.
const BLOCK: usize = u64::BITS as usize;

/// The hashes of consecutive items.
pub type Block<Hash> = [Hash; BLOCK];

/// Some of a block's items. It iterates over their indexes, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Items(u64);

impl Items {
    /// The first `count` items, of which there is at least one.
    #[inline(always)]
    pub(crate) fn first(count: usize) -> Self {
        Self(u64::MAX >> (BLOCK - count))
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline(always)]
    pub(crate) fn has(self, item: usize) -> bool {
        self.0 >> item & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn include_if(&mut self, item: usize, condition: bool) {
        self.0 |= u64::from(condition) << item;
    }

    /// Those that pass `test`. No branch depends on an answer.
    #[inline(always)]
    pub(crate) fn that(self, mut test: impl FnMut(usize) -> bool) -> Self {
        let mut passed = Self::default();
        for item in self {
            passed.include_if(item, test(item));
        }
        passed
    }

    /// Lets `fetch` find and prefetch the memory of all, and then keeps those that pass `test`.
    #[inline(always)]
    pub(crate) fn sift<Memory: Copy>(
        self,
        fetch: impl Fn(usize) -> Memory,
        test: impl Fn(Memory) -> bool,
    ) -> Self {
        let mut fetched = ArrayVec::<Memory, BLOCK>::new();
        for item in self {
            fetched.push(fetch(item));
        }
        let (mut left, mut passed) = (self.0, Self::default());
        for &memory in &fetched {
            let item = left.trailing_zeros() as usize % BLOCK;
            passed.include_if(item, test(memory));
            left &= left.wrapping_sub(1);
        }
        passed
    }
}

impl Iterator for Items {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let item = NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(item as usize)
    }
}

impl BitOr for Items {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Items {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What became of a block's adds or deletes.
#[derive(Default)]
pub struct Changed {
    pub(crate) answered_true: Items,
    /// The first item that was refused. Those after it were not tried.
    pub(crate) refused: Option<(usize, Error)>,
}

impl Changed {
    /// Takes down an item's answer, and breaks at a refusal.
    #[inline(always)]
    pub(crate) fn note(&mut self, item: usize, answer: Result<bool>) -> ControlFlow<()> {
        match answer {
            Ok(answer) => {
                self.answered_true.include_if(item, answer);
                ControlFlow::Continue(())
            }
            Err(error) => {
                self.refused = Some((item, error));
                ControlFlow::Break(())
            }
        }
    }

    /// How many of a block's first `len` items have an answer.
    #[inline(always)]
    pub(crate) fn answered(&self, len: usize) -> usize {
        self.refused.map_or(len, |(item, _)| item)
    }
}

/// Gives `work` the items' hashes, a block at a time with its length, until it breaks.
///
/// `filter` is a shared reference for checks and an exclusive one for changes.
#[inline(always)]
pub(crate) fn for_each_block<R, F>(
    mut filter: R,
    items: impl IntoIterator<Item: AsRef<[u8]>>,
    mut work: impl FnMut(&mut R, &Block<F::Hash>, usize) -> ControlFlow<Error>,
) -> ControlFlow<Error>
where
    R: Deref<Target = F>,
    F: Lookup + ?Sized,
{
    let mut items = items.into_iter();
    Simd::active().run(
        #[inline(always)]
        move || {
            let mut block = [F::Hash::default(); BLOCK];
            loop {
                let mut len = 0;
                // Not `zip`, which is left as a call when the iterator's own step is long.
                for hash in &mut block {
                    let Some(item) = items.next() else { break };
                    *hash = filter.hash(item.as_ref());
                    len += 1;
                }
                if len > 0 {
                    work(&mut filter, &block, len)?;
                }
                if len < BLOCK {
                    return ControlFlow::Continue(());
                }
            }
        },
    )
}

/// Those of the items that seem present, each asked on its own.
#[inline(always)]
pub(crate) fn present<F: Lookup + ?Sized>(
    filter: &F,
    block: &Block<F::Hash>,
    items: Items,
) -> Items {
    let checked = prefetched(
        filter,
        block,
        items,
        #[inline(always)]
        |filter, hash| Ok(filter.contains_hash(hash)),
    );
    checked.answered_true
}

/// Applies `step` to each item in order, once its memory has had time to arrive, up to the first
/// that it refuses. A step may move memory that was prefetched, which costs a stall and no more.
#[inline(always)]
pub(crate) fn prefetched<R, F>(
    mut filter: R,
    block: &Block<F::Hash>,
    items: Items,
    mut step: impl FnMut(&mut R, F::Hash) -> Result<bool>,
) -> Changed
where
    R: Deref<Target = F>,
    F: Lookup + ?Sized,
{
    Simd::active().run(
        #[inline(always)]
        move || {
            let mut ahead = items;
            for _ in 0..F::FETCH_AHEAD.min(BLOCK) {
                let Some(item) = ahead.next() else { break };
                filter.prefetch(block[item]);
            }
            let mut changed = Changed::default();
            for item in items {
                if F::FETCH_AHEAD < BLOCK
                    && let Some(later) = ahead.next()
                {
                    filter.prefetch(block[later]);
                }
                if changed
                    .note(item, step(&mut filter, block[item]))
                    .is_break()
                {
                    break;
                }
            }
            changed
        },
    )
}
