//! The union of single-layer Bloom filters of equal size.

use super::header::MAX_ITEMS;
use super::{Bloom, Layer};
use crate::{Allowance, Error, Result};

impl Bloom {
    /// Makes a filter that holds the items of all `sources`, and grows as the first one does.
    ///
    /// They must have been reserved alike and not have grown, and the union must fit their
    /// capacity. Its count is estimated from its bits, since sources may share items.
    pub fn union(sources: &[&Self], allowance: &mut dyn Allowance) -> Result<Self> {
        let fullest = sources.iter().max_by_key(|source| source.items);
        let fullest = fullest.ok_or(Error::Parameter("a union needs at least one filter"))?;
        for source in sources {
            source.check_mergeable_with(fullest)?;
        }
        let mut union = sources[0].try_clone(allowance)?;
        for source in &sources[1..] {
            union.body.merge(&source.body.arrays[0].bytes);
        }

        // Counting from the fullest source keeps the count exact when the others add nothing.
        let gained = (union.items_by_bits() - fullest.items_by_bits()).round() as u64;
        let counts = sources.iter().map(|source| source.items);
        let at_most = counts.fold(0, u64::saturating_add);
        let items = fullest
            .items
            .saturating_add(gained)
            .min(at_most.min(MAX_ITEMS));
        if items > union.capacity() {
            return Err(Error::UnionTooFull {
                error: union.error_now(),
                promised: union.error_promised(),
                // The counts leave out items that seemed present when they were added.
                capacity: at_most.saturating_add(at_most / 8 + 8),
            });
        }
        (union.items, union.layers[0].items) = (items, items);
        Ok(union)
    }

    fn check_mergeable_with(&self, other: &Self) -> Result<()> {
        let shape = |layer: &Layer| (layer.hashes, layer.bits, layer.exponent);
        let (ours, theirs) = (&self.layers[0], &other.layers[0]);
        if self.layers.len() > 1 {
            Err(Error::Parameter(
                "a filter of the redisbloom layout that has grown cannot be merged; reserve each \
                 filter with a capacity for all the items",
            ))
        } else if ours.error != theirs.error {
            Err(Error::Unlike("error rate, or in whether they may grow"))
        } else if ours.capacity != theirs.capacity {
            Err(Error::Unlike("capacity"))
        } else if shape(ours) != shape(theirs) || self.hash_width() != other.hash_width() {
            Err(Error::Unlike("the version of RedisBloom that sized them"))
        } else {
            Ok(())
        }
    }

    /// n items leave each of m bits clear with probability e^(−kn/m), where each sets k bits.
    fn items_by_bits(&self) -> f64 {
        let layer = &self.layers[0];
        let bits = layer.positions.divisor as f64;
        let fill = (self.body.arrays[0].filled as f64 / bits).min(1.0);
        -bits / f64::from(layer.hashes) * libm::log1p(-fill)
    }
}
