//! Passing a block of items through a Bloom filter one layer, and one bit, at a time.
//!
//! A full layer turns half of the remaining strangers away with each bit. Asking all of them for
//! one bit before any is asked for the next reads two cache lines a layer for each, and takes no
//! branch that depends on a bit. Fetching ahead without knowing where an item will fail takes twice
//! as long on a grown filter.

use super::layer::{CACHED_BYTES, Hash};
use super::{Bloom, Layer};
use crate::batch::{Block, Items};
use crate::{Simd, storage};

/// After this many bits nearly all that are left are members. Their other bits are read together,
/// because a round for a few items waits as long for memory as one for many.
const SIFTING_PROBES: u32 = 6;

/// Those of the items that have all their bits set in the layer.
#[inline(always)]
fn held_by(layer: Layer, bytes: &[u8], block: &Block<Hash>, mut left: Items) -> Items {
    let sifted = layer.hashes.min(SIFTING_PROBES);
    for probe in 0..sifted {
        if left == Items::default() {
            return left;
        }
        if bytes.len() >= CACHED_BYTES {
            for item in left {
                storage::prefetch(bytes, layer.place(block[item], probe).0);
            }
        }
        left = left.that(
            #[inline(always)]
            |item| layer.is_set(bytes, block[item], probe),
        );
    }
    if bytes.len() >= CACHED_BYTES {
        for item in left {
            layer.prefetch(bytes, block[item], sifted);
        }
    }
    left.that(
        #[inline(always)]
        |item| layer.all_set(bytes, block[item], sifted..layer.hashes),
    )
}

impl Bloom {
    /// Those of the items that one of the `count` oldest layers holds.
    pub(super) fn held_by_oldest(&self, count: usize, block: &Block<Hash>, items: Items) -> Items {
        Simd::active().run(
            #[inline(always)]
            || {
                let mut held = Items::default();
                for (layer, array) in self.newest_first().skip(self.layers.len() - count) {
                    held = held | held_by(*layer, &array.bytes, block, items - held);
                }
                held
            },
        )
    }
}
