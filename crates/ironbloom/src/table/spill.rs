//! The items of a segment that are kept by their whole hash, outside its slots.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::slot::Prefix;
use crate::{Allowance, ItemHash, Result};

/// About what one item takes in a B-tree whose nodes are a little over half full.
const ITEM_BYTES: u64 = 48;

/// What the first node of a B-tree takes.
const ROOT_BYTES: u64 = 280;

#[derive(Clone, Default)]
pub(crate) struct Spill {
    /// Items that found no slot, which in practice were chosen to collide. Checks read these.
    pub stash: Counts,
    /// Copies of items that two slots cover already. Checks need not read these, because a delete
    /// never frees a slot that covers one.
    pub repeats: Counts,
}

impl Spill {
    pub(super) fn is_empty(&self) -> bool {
        self.stash.len() + self.repeats.len() == 0
    }

    #[inline(never)]
    pub(super) fn has_stashed(&self, hash: ItemHash) -> bool {
        self.stash.len() > 0 && self.stash.get(Prefix::whole(hash)) > 0
    }

    pub(super) fn bytes(&self) -> u64 {
        size_of::<Self>() as u64 + ROOT_BYTES + ITEM_BYTES * (self.stash.len() + self.repeats.len())
    }

    /// Takes over the items of `other` that `wanted` selects.
    pub(super) fn adopt(&mut self, other: &Self, wanted: impl Fn(Prefix) -> bool) {
        for (mine, theirs) in [
            (&mut self.stash, &other.stash),
            (&mut self.repeats, &other.repeats),
        ] {
            for (item, copies) in theirs.iter().filter(|&(item, _)| wanted(item)) {
                mine.set(item, copies);
            }
        }
    }
}

/// A multiset of whole hashes. Being ordered, it takes logarithmic time whatever items are chosen.
#[derive(Clone, Default)]
pub(crate) struct Counts {
    items: BTreeMap<Prefix, u64>,
    copies: u64,
}

impl Counts {
    /// The number of distinct items.
    #[inline]
    pub(crate) fn len(&self) -> u64 {
        self.items.len() as u64
    }

    pub(super) fn copies(&self) -> u64 {
        self.copies
    }

    pub(super) fn get(&self, item: Prefix) -> u64 {
        self.items.get(&item).copied().unwrap_or(0)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Prefix, u64)> {
        self.items.iter().map(|(&item, &copies)| (item, copies))
    }

    pub(crate) fn set(&mut self, item: Prefix, copies: u64) {
        self.copies -= self.items.insert(item, copies).unwrap_or(0);
        self.copies += copies;
    }

    pub(super) fn add(&mut self, item: Prefix, allowance: &mut dyn Allowance) -> Result<()> {
        match self.items.entry(item) {
            Entry::Occupied(mut entry) => *entry.get_mut() += 1,
            Entry::Vacant(entry) => {
                allowance.claim(ITEM_BYTES)?;
                entry.insert(1);
            }
        }
        self.copies += 1;
        Ok(())
    }

    /// Removes one copy of the first item that `prefix` covers, and says whether there was one.
    pub(super) fn remove(&mut self, prefix: Prefix) -> bool {
        let Some((&item, copies)) = self.items.range_mut(prefix.covered()).next() else {
            return false;
        };
        *copies -= 1;
        if *copies == 0 {
            self.items.remove(&item);
        }
        self.copies -= 1;
        true
    }
}
