//! Batches that pass a block of items through a Bloom filter one layer, and one bit, at a time.
//!
//! A full layer turns half of the remaining strangers away with each bit. Asking all of them for
//! one bit before any is asked for the next reads two cache lines a layer for each, and takes no
//! branch that depends on a bit. The shared loop must fetch ahead without knowing where an item
//! will fail, which takes twice as long on a grown filter.

use std::num::NonZero;

use super::layer::{CACHED_BYTES, Hash};
use super::{Bloom, Layer};
use crate::{Allowance, Lookup, Result, Simd, storage};

/// Items in a block, so that a set of them is one word. Larger blocks were no faster.
const BLOCK: usize = u64::BITS as usize;

/// After this many bits nearly all that are left are members. Their other bits are read together,
/// because a round for a few items waits as long for memory as one for many.
const SIFTING_PROBES: u32 = 6;

/// Fills `block` with the hashes of the next items, and returns them unless there are none.
#[inline(always)]
fn next_block<'a>(
    filter: &Bloom,
    items: impl Iterator<Item: AsRef<[u8]>>,
    block: &'a mut [Hash; BLOCK],
) -> Option<&'a [Hash]> {
    let mut length = 0;
    for (hash, item) in block.iter_mut().zip(items) {
        *hash = filter.hash(item.as_ref());
        length += 1;
    }
    (length > 0).then_some(&block[..length])
}

/// The positions of the bits that are set.
#[inline(always)]
fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = NonZero::new(set)?.trailing_zeros();
        set &= set - 1;
        Some(position as usize)
    })
}

/// Those of the items in `left` that have all their bits set in the layer.
#[inline(always)]
fn held_by(layer: &Layer, bytes: &[u8], hashes: &[Hash], mut left: u64) -> u64 {
    let sifted = layer.hashes.min(SIFTING_PROBES);
    for probe in 0..sifted {
        if left == 0 {
            break;
        }
        if bytes.len() >= CACHED_BYTES {
            for item in members(left) {
                storage::prefetch(bytes, layer.place(hashes[item], probe).0);
            }
        }
        left = members(left).fold(0, |kept, item| {
            let (byte, bit) = layer.place(hashes[item], probe);
            kept | u64::from(bytes[byte] >> bit & 1) << item
        });
    }
    if bytes.len() >= CACHED_BYTES {
        for item in members(left) {
            for probe in sifted..layer.hashes {
                storage::prefetch(bytes, layer.place(hashes[item], probe).0);
            }
        }
    }
    members(left).fold(0, |kept, item| {
        let all_set = (sifted..layer.hashes).fold(1, |all, probe| {
            let (byte, bit) = layer.place(hashes[item], probe);
            all & (bytes[byte] >> bit)
        });
        kept | u64::from(all_set) << item
    })
}

impl Bloom {
    /// The set of those items of a block that one of the `oldest` layers holds.
    fn sift(&self, hashes: &[Hash], oldest: usize) -> u64 {
        let everyone = u64::MAX >> (BLOCK - hashes.len());
        Simd::active().run(
            #[inline(always)]
            || {
                let mut held = 0;
                for (layer, array) in self.newest_first().skip(self.layers.len() - oldest) {
                    held |= held_by(layer, &array.bytes, hashes, everyone & !held);
                }
                held
            },
        )
    }

    #[inline]
    pub(super) fn sift_checks(
        &self,
        items: impl Iterator<Item: AsRef<[u8]>>,
        mut answer: impl FnMut(bool),
    ) {
        let (mut block, mut items) = ([Hash::default(); BLOCK], items.fuse());
        while let Some(hashes) = next_block(self, &mut items, &mut block) {
            let held = self.sift(hashes, self.layers.len());
            (0..hashes.len()).for_each(|item| answer(held >> item & 1 == 1));
        }
    }

    /// Only the newest layer changes, so the others can be asked about a whole block beforehand.
    #[inline]
    pub(super) fn sift_adds(
        &mut self,
        items: impl Iterator<Item: AsRef<[u8]>>,
        allowance: &mut dyn Allowance,
        mut answer: impl FnMut(Result<bool>),
    ) {
        let (mut block, mut items) = ([Hash::default(); BLOCK], items.fuse());
        while let Some(hashes) = next_block(self, &mut items, &mut block) {
            let frozen = self.layers.len() - 1;
            let held = self.sift(hashes, frozen);
            let is_held = |item: usize| held >> item & 1 == 1;
            for ahead in 0..hashes.len() + Self::FETCH_AHEAD {
                if ahead < hashes.len() && !is_held(ahead) {
                    self.prefetch(hashes[ahead]);
                }
                match ahead.checked_sub(Self::FETCH_AHEAD) {
                    Some(item) if is_held(item) => answer(Ok(false)),
                    Some(item) => {
                        answer(self.insert_unless_held_from(frozen, hashes[item], allowance))
                    }
                    None => {}
                }
            }
        }
    }
}
