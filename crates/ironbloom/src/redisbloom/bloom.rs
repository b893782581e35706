//! RedisBloom's Bloom filter: a chain of classic layers, each tighter than the one before.

use std::cell::Cell;

use super::body::{Array, Body};
use super::layer::{Hash, Layer};
use super::{MAX_CAPACITY, MAX_EXPANSION, murmur};
use crate::{Allowance, Error, Insert, Lookup, Result, batch};

const EXACT_SIZING: u32 = 1;
const WIDE_HASHES: u32 = 4;
const NON_SCALING: u32 = 8;

/// A layer below this size stays in the CPU's cache, where prefetching only costs.
const CACHED_BYTES: usize = 256 << 10;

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

    /// Fetches what a stranger needs, and with `whole_newest` all the item's bits in that layer.
    #[inline(always)]
    fn prefetch_layers(&self, hash: Hash, whole_newest: bool) {
        for (age, (layer, array)) in self.newest_first().enumerate() {
            if array.bytes.len() < CACHED_BYTES {
                return;
            } else if age == 0 && whole_newest {
                layer.prefetch(&array.bytes, hash, layer.hashes);
            } else {
                layer.prefetch(&array.bytes, hash, Layer::FIRST_PROBES);
            }
        }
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
        self.prefetch_layers(hash, true);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: Hash) -> bool {
        for (layer, array) in self.newest_first() {
            if layer.holds(&array.bytes, hash) {
                return true;
            }
        }
        false
    }

    #[inline]
    fn contains_each(
        &self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        mut answer: impl FnMut(bool),
    ) {
        let checks = Checks {
            filter: self,
            recent_hits: Cell::new(u32::from(self.layers.len() == 1) * u32::MAX),
        };
        batch::for_each(
            &checks,
            items,
            #[inline(always)]
            |checks, hash| answer(checks.contains_hash(hash)),
        );
    }
}

impl Insert for Bloom {
    #[inline(always)]
    fn insert_hash(&mut self, hash: Hash, allowance: &mut dyn Allowance) -> Result<bool> {
        if self.contains_hash(hash) {
            return Ok(false);
        }
        let mut newest = self.layers.len() - 1;
        if self.layers[newest].items >= self.layers[newest].capacity {
            self.grow(allowance)?;
            newest += 1;
        }
        let (layer, array) = (&mut self.layers[newest], &mut self.body.arrays[newest]);
        array.filled += layer.set(&mut array.bytes, hash);
        layer.items += 1;
        self.items = self.items.saturating_add(1);
        Ok(true)
    }
}

/// A batch of checks, which fetches all of an item's bits only while members keep turning up.
struct Checks<'a> {
    filter: &'a Bloom,
    /// A bit for each of the latest answers.
    recent_hits: Cell<u32>,
}

impl Lookup for Checks<'_> {
    type Hash = Hash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        self.filter.hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, hash: Hash) {
        let expects_members = self.recent_hits.get().count_ones() >= 4;
        self.filter.prefetch_layers(hash, expects_members);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: Hash) -> bool {
        let hit = self.filter.contains_hash(hash);
        self.recent_hits.update(|hits| hits << 1 | u32::from(hit));
        hit
    }
}
