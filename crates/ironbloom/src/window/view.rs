//! A window at one time, which is what takes checks and adds.

use super::{Generation, Window};
use crate::batch::{Block, Changed, Items};
use crate::plan::WINDOW_BLOCKED_SHARE;
use crate::{Allowance, Bloom, Insert, ItemHash, Layer, Lookup, Result, Stats, stats};

/// A [`Window`] as it reads at one time.
#[derive(Clone, Copy)]
pub struct WindowView<'a> {
    pub(super) window: &'a Window,
    pub(super) live: &'a [Generation],
}

impl WindowView<'_> {
    fn filters(&self) -> impl DoubleEndedIterator<Item = &Bloom> {
        self.live.iter().map(|generation| &generation.filter)
    }

    /// The items in the generations that have not expired. An item counts once in each.
    pub fn len(&self) -> u64 {
        self.filters().map(Bloom::len).sum()
    }

    /// Whether [`len`](Self::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The window's parameters and state. Its bytes include expired generations, which the next
    /// write frees.
    pub fn stats(&self) -> Stats {
        let mut stats = self.window.settings.stats(
            self.len(),
            self.filters().map(Bloom::room).sum(),
            self.window.heap_bytes(),
            stats::either(self.filters().map(Bloom::error_now)),
        );
        // Five generations rightly hold more than the capacity, which is that of four.
        if self.filters().all(|it| it.len() <= it.settings.capacity) {
            stats.capacity_now = stats.capacity;
        }
        stats
    }

    /// The layers of the generations that have not expired, oldest first.
    pub fn layers(&self) -> Vec<Layer> {
        let layers = |filter: &Bloom| filter.layers_given(WINDOW_BLOCKED_SHARE);
        self.filters().rev().flat_map(layers).collect()
    }
}

impl Lookup for WindowView<'_> {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        ItemHash::new(item, self.window.settings.options.seed)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        for generation in self.live {
            generation.filter.prefetch(hash);
        }
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        for generation in self.live {
            if generation.filter.contains_hash(hash) {
                return true;
            }
        }
        false
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        self.filters().fold(Items::default(), |found, filter| {
            found | filter.contains_block(block, items - found)
        })
    }
}

/// A [`Window`] that takes adds at one time. An add answers false if the item seemed present, and
/// renews it either way.
pub struct WindowViewMut<'a>(pub(super) &'a mut Window);

impl WindowViewMut<'_> {
    #[inline(always)]
    fn view(&self, first: usize) -> WindowView<'_> {
        WindowView {
            window: self.0,
            live: &self.0.generations[first..],
        }
    }
}

impl Lookup for WindowViewMut<'_> {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        self.view(0).hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        self.view(0).prefetch(hash);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        self.view(0).contains_hash(hash)
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        self.view(0).contains_block(block, items)
    }
}

impl Insert for WindowViewMut<'_> {
    #[inline(always)]
    fn insert_hash(&mut self, hash: ItemHash, allowance: &mut dyn Allowance) -> Result<bool> {
        let new_in_period = self.0.generations[0].filter.insert_hash(hash, allowance)?;
        Ok(new_in_period && !self.view(1).contains_hash(hash))
    }

    fn insert_block(
        &mut self,
        block: &Block<ItemHash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let newest = &mut self.0.generations[0].filter;
        let changed = newest.insert_block(block, items, allowance);
        let new_in_period = changed.answered_true;
        Changed {
            answered_true: new_in_period - self.view(1).contains_block(block, new_in_period),
            ..changed
        }
    }
}
