//! Which of a Bloom filter's parts a check or an add goes to.

use super::Bloom;
use crate::batch::{self, Block, Changed, Items};
use crate::blocked::Blocked;
use crate::table::{Rule, Size, Table};
use crate::{Allowance, Error, Insert, ItemHash, Lookup, Result, Simd};

/// XXH3 takes vectors to longer items, and those gain a quarter from the CPU's best instruction set.
const SHORT_ITEM: usize = 240;

impl Bloom {
    fn in_blocked(&self, block: &Block<ItemHash>, items: Items) -> Items {
        let find = |blocked: &Blocked| blocked.find(Simd::active(), block, items);
        self.parts.blocked().map(find).unwrap_or_default()
    }

    #[inline(never)]
    fn contains_any(&self, item: &[u8]) -> bool {
        Simd::active().run(
            #[inline(always)]
            || self.contains_hash(self.hash(item)),
        )
    }

    #[inline(never)]
    fn insert_any(&mut self, item: &[u8], allowance: &mut dyn Allowance) -> Result<bool> {
        Simd::active().run(
            #[inline(always)]
            || self.insert_hash(self.hash(item), allowance),
        )
    }

    /// Adds the first item that the blocked filter has no room for.
    #[cold]
    fn start_table(&mut self, hash: ItemHash, allowance: &mut dyn Allowance) -> Result<bool> {
        if !self.settings.options.grows {
            return Err(Error::Full);
        }
        allowance.claim(Table::planned_bytes(self.settings.shape, Size::SMALLEST))?;
        let mut table = Table::new(self.settings.shape, Size::SMALLEST)?;
        let added = table.add(hash, Rule::OnlyNew, allowance)?;
        self.parts.set_table(Some(table));
        Ok(added)
    }
}

impl Lookup for Bloom {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        ItemHash::new(item, self.settings.options.seed)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        if let Some(blocked) = self.parts.blocked() {
            blocked.prefetch(hash);
        }
        if let Some(table) = self.parts.table() {
            table.prefetch(hash);
        }
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        let mut present = false;
        if let Some(blocked) = self.parts.blocked() {
            present = blocked.contains(hash);
        }
        if let Some(table) = self.parts.table() {
            present |= table.contains(hash);
        }
        present
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        let in_blocked = self.in_blocked(block, items);
        match self.parts.table() {
            Some(table) => in_blocked | table.find(Simd::active(), block, items - in_blocked),
            None => in_blocked,
        }
    }

    #[inline]
    fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        let item = item.as_ref();
        match self.parts.get() {
            // Apart from the other cases, the commonest one needs no registers saved.
            (Some(blocked), None) if blocked.geometry.probes == 1 && item.len() <= SHORT_ITEM => {
                blocked.passes_first(self.hash(item))
            }
            _ => self.contains_any(item),
        }
    }
}

impl Insert for Bloom {
    #[inline(always)]
    fn insert_hash(&mut self, hash: ItemHash, allowance: &mut dyn Allowance) -> Result<bool> {
        let (blocked, table) = self.parts.get_mut();
        if let Some(blocked) = blocked {
            if table.is_none() && blocked.len < self.settings.capacity {
                return Ok(blocked.insert(hash));
            }
            if blocked.contains(hash) {
                return Ok(false);
            }
        }
        match table {
            Some(table) => table.add(hash, Rule::OnlyNew, allowance),
            None => self.start_table(hash, allowance),
        }
    }

    #[inline]
    fn insert_within(
        &mut self,
        item: impl AsRef<[u8]>,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        let (item, settings) = (item.as_ref(), &self.settings);
        match self.parts.get_mut() {
            // As for `contains`.
            (Some(blocked), None)
                if blocked.geometry.probes == 1
                    && item.len() <= SHORT_ITEM
                    && blocked.len < settings.capacity =>
            {
                Ok(blocked.insert_first(ItemHash::new(item, settings.options.seed)))
            }
            _ => self.insert_any(item, allowance),
        }
    }

    fn insert_block(
        &mut self,
        block: &Block<ItemHash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let unheld = match self.parts.table() {
            Some(_) => items - self.in_blocked(block, items),
            None => items,
        };
        match self.parts.get_mut() {
            (_, Some(table)) => table.add_block(block, unheld, Rule::OnlyNew, allowance),
            (Some(blocked), None) if blocked.len + items.len() as u64 <= self.settings.capacity => {
                let new = Simd::active().run(
                    #[inline(always)]
                    || blocked.insert_block(block, items),
                );
                Changed {
                    answered_true: new,
                    refused: None,
                }
            }
            // The table starts within this block, or the filter is full.
            (_, None) => batch::prefetched(
                self,
                block,
                items,
                #[inline(always)]
                |filter, hash| filter.insert_hash(hash, allowance),
            ),
        }
    }
}
