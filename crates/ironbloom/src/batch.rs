//! The one loop behind every batch call: hash and prefetch ahead, probe behind.

use std::ops::Deref;

use crate::{Lookup, Simd};

/// How many items go through each step together. More keep more cache and TLB misses open at once,
/// until the first lines are evicted again before they are used.
const BLOCK: usize = 32;

/// Calls `finish` with the hash of each item, in order, once its memory has had time to arrive.
///
/// `filter` is a shared reference for checks and an exclusive one for changes. A change may move
/// memory that was prefetched, which costs a stall and nothing else.
#[inline(always)]
pub(crate) fn for_each<R, F>(
    mut filter: R,
    items: impl IntoIterator<Item: AsRef<[u8]>>,
    mut finish: impl FnMut(&mut R, F::Hash),
) where
    R: Deref<Target = F>,
    F: Lookup + ?Sized,
{
    let mut items = items.into_iter();
    Simd::active().run(
        #[inline(always)]
        move || {
            // Each step has a short loop of its own, so that the CPU overlaps many items. In a virtual
            // machine a prefetch that misses the TLB takes as long as hundreds of instructions.
            let mut hashes = [F::Hash::default(); BLOCK];
            loop {
                let mut len = 0;
                // Not `zip`, which is left as a call when the iterator's own step is long.
                for hash in &mut hashes {
                    let Some(item) = items.next() else { break };
                    *hash = filter.hash(item.as_ref());
                    len += 1;
                }
                let ahead = len.min(F::FETCH_AHEAD);
                for &hash in &hashes[..ahead] {
                    filter.prefetch(hash);
                }
                for (&next, &hash) in hashes[ahead..len].iter().zip(&hashes) {
                    filter.prefetch(next);
                    finish(&mut filter, hash);
                }
                for &hash in &hashes[len - ahead..len] {
                    finish(&mut filter, hash);
                }
                if len < BLOCK {
                    return;
                }
            }
        },
    );
}
