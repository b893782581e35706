//! RedisBloom's Bloom filter: a chain of classic layers, each tighter than the one before.

use super::body::{Array, Body};
use super::header::MAX_ITEMS;
use super::layer::{CACHED_BYTES, Hash, Layer};
use super::{MAX_CAPACITY, MAX_EXPANSION, murmur};
use crate::batch::{self, Block, Changed, Items};
use crate::{Allowance, Error, Insert, Lookup, Result};

const EXACT_SIZING: u32 = 1;
const WIDE_HASHES: u32 = 4;
const NON_SCALING: u32 = 8;

/// Up to here a check fetches all of an item's bits ahead. That is the fastest way to confirm a
/// member, and is wasted on a stranger.
const FEW_HASHES: u32 = 8;

/// A Bloom filter that RedisBloom can read.
///
/// An add is refused with [`Error::Full`] by a filter that may not grow, and with
/// [`Error::GrowthLimit`] once the next layer's error rate has been halved to zero.
pub struct Bloom {
    pub(super) items: u64,
    pub(super) flags: u32,
    pub(super) expansion: u32,
    /// Oldest first, one for each array of the body, and never empty.
    pub(super) layers: Vec<Layer>,
    pub(super) body: Body,
}

impl Bloom {
    /// Makes the filter that BF.RESERVE makes. An error rate above 0.25 counts as 0.25, and a
    /// filter with expansion 0 never grows. One that does not grow still stores its expansion.
    pub fn new(
        capacity: u64,
        error: f64,
        expansion: u16,
        grows: bool,
        allowance: &mut dyn Allowance,
    ) -> Result<Self> {
        if !(1..=MAX_CAPACITY).contains(&capacity) {
            return Err(Error::Parameter(
                "capacity must be in the range [1, 1073741824] in the redisbloom layout",
            ));
        }
        if expansion > MAX_EXPANSION {
            return Err(Error::Parameter(
                "expansion must be in the range [0, 32768]",
            ));
        }
        let grows = grows && expansion > 0;
        let first_error = error.min(0.25) / if grows { 2.0 } else { 1.0 };
        if !(first_error > 0.0 && error < 1.0) {
            return Err(Error::Parameter("error rate must be above 0 and below 1"));
        }
        let layer = Layer::sized(capacity, first_error, true)?;
        let mut body = Body::of_bits();
        body.grow(&[layer.bytes()], allowance)?;
        Ok(Self {
            items: 0,
            flags: EXACT_SIZING | WIDE_HASHES | if grows { 0 } else { NON_SCALING },
            expansion: expansion.into(),
            layers: vec![layer],
            body,
        })
    }

    /// How many adds answered true.
    pub fn len(&self) -> u64 {
        self.items
    }

    /// Whether no add has answered true.
    pub fn is_empty(&self) -> bool {
        self.items == 0
    }

    /// How many items the layers so far can take.
    pub fn capacity(&self) -> u64 {
        let capacities = self.layers.iter().map(|layer| layer.capacity);
        capacities.fold(0, u64::saturating_add)
    }

    /// The layers, oldest first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The factor between the capacities of two layers, or `None` if the filter may not grow.
    pub fn expansion(&self) -> Option<u32> {
        (self.flags & NON_SCALING == 0).then_some(self.expansion)
    }

    /// 64, or 32 in a filter begun before RedisBloom 1.1.1.
    pub fn hash_width(&self) -> u32 {
        if self.flags & WIDE_HASHES == 0 {
            32
        } else {
            64
        }
    }

    /// The size that RedisBloom's BF.INFO gives.
    pub fn reported_size(&self) -> u64 {
        32 + 64 * self.layers.len() as u64 + self.body.len()
    }

    /// The error rate that the filter was reserved with.
    pub fn error_promised(&self) -> f64 {
        self.layers[0].error * if self.expansion().is_some() { 2.0 } else { 1.0 }
    }

    /// Makes a copy, within `allowance`.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        Ok(Self {
            body: self.body.try_clone(allowance)?,
            layers: self.layers.clone(),
            ..*self
        })
    }

    /// Forgets every item, and every layer but the first.
    pub fn clear(&mut self) {
        self.body.clear();
        self.layers.truncate(1);
        self.layers[0].items = 0;
        self.items = 0;
    }

    #[inline(always)]
    pub(super) fn newest_first(&self) -> impl Iterator<Item = (&Layer, &Array)> {
        self.layers.iter().zip(&self.body.arrays).rev()
    }

    /// Whether layer number `first`, or a newer one, holds the item.
    #[inline(always)]
    fn held_from(&self, first: usize, hash: Hash) -> bool {
        for (layer, array) in self.newest_first().take(self.layers.len() - first) {
            if layer.holds(&array.bytes, hash) {
                return true;
            }
        }
        false
    }

    /// Adds an item that no layer before number `first` holds.
    #[inline(always)]
    fn insert_unless_held_from(
        &mut self,
        first: usize,
        hash: Hash,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        if self.held_from(first, hash) {
            return Ok(false);
        }
        let mut newest = self.layers.len() - 1;
        if self.layers[newest].items >= self.layers[newest].capacity {
            self.grow(allowance)?;
            newest += 1;
        }
        let (layer, array) = (&mut self.layers[newest], &mut self.body.arrays[newest]);
        array.filled += layer.set(&mut array.bytes, hash);
        let counted = u64::from(self.items < MAX_ITEMS);
        layer.items += counted;
        self.items += counted;
        Ok(true)
    }

    #[cold]
    fn grow(&mut self, allowance: &mut dyn Allowance) -> Result<()> {
        let expansion = self.expansion().ok_or(Error::Full)?;
        let newest = &self.layers[self.layers.len() - 1];
        let capacity = newest.capacity.saturating_mul(expansion.into());
        let layer = Layer::sized(capacity, newest.error / 2.0, self.flags & EXACT_SIZING != 0)?;
        self.body.grow(&[layer.bytes()], allowance)?;
        self.layers.push(layer);
        Ok(())
    }
}

impl Lookup for Bloom {
    type Hash = Hash;

    const FETCH_AHEAD: usize = 10;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        if self.flags & WIDE_HASHES == 0 {
            let first = murmur::hash32(item, 0x9747_b28c);
            return (first.into(), murmur::hash32(item, first).into());
        }
        let first = murmur::hash64(item, murmur::MULTIPLIER_64);
        (first, murmur::hash64(item, first))
    }

    #[inline(always)]
    fn prefetch(&self, hash: Hash) {
        if let Some((layer, array)) = self.newest_first().next()
            && array.bytes.len() >= CACHED_BYTES
        {
            layer.prefetch(&array.bytes, hash, 0);
        }
    }

    #[inline(always)]
    fn contains_hash(&self, hash: Hash) -> bool {
        self.held_from(0, hash)
    }

    fn contains_block(&self, block: &Block<Hash>, items: Items) -> Items {
        if self.layers.len() > 1 || self.layers[0].hashes > FEW_HASHES {
            return self.held_by_oldest(self.layers.len(), block, items);
        }
        batch::present(self, block, items)
    }
}

impl Insert for Bloom {
    #[inline(always)]
    fn insert_hash(&mut self, hash: Hash, allowance: &mut dyn Allowance) -> Result<bool> {
        self.insert_unless_held_from(0, hash, allowance)
    }

    /// Only the newest layer changes, so the others can be asked about the whole block beforehand.
    fn insert_block(
        &mut self,
        block: &Block<Hash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let frozen = self.layers.len() - 1;
        let new = items - self.held_by_oldest(frozen, block, items);
        batch::prefetched(
            self,
            block,
            new,
            #[inline(always)]
            |filter, hash| filter.insert_unless_held_from(frozen, hash, allowance),
        )
    }
}
