//! The one loop behind every batch call: hash and prefetch ahead, probe behind.

use std::ops::Deref;

use crate::{Lookup, Simd};

/// How many items are in flight. More hides longer memory stalls, up to the two dozen misses that
/// a core can keep open, but a batch waits for this many hashes before its first probe.
const LOOKAHEAD: usize = 16;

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
    let mut items = items.into_iter().fuse();
    Simd::active().run(
        #[inline(always)]
        move || {
            let mut in_flight = [F::Hash::default(); LOOKAHEAD];
            let (mut started, mut finished) = (0_usize, 0_usize);
            loop {
                if let Some(item) = items.next() {
                    let hash = filter.hash(item.as_ref());
                    filter.prefetch(hash);
                    in_flight[started % LOOKAHEAD] = hash;
                    started += 1;
                    if started < LOOKAHEAD {
                        continue;
                    }
                } else if finished == started {
                    return;
                }
                finish(&mut filter, in_flight[finished % LOOKAHEAD]);
                finished += 1;
            }
        },
    );
}
