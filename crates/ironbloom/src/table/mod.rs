//! A table of fingerprints that grows in small steps and keeps its error rate as it does.
//!
//! Fingerprints have variable length, as in Taffy filters (arXiv 2109.01947): growth moves a bit
//! from each into its address, and new ones get the full length. One with no bits left is copied to
//! both addresses, as in the Aleph filter (arXiv 2404.04703). The copy that stands for no item is
//! a *ghost*.
//!
//! Every copy of an item that was added and not deleted has an entry of its own that covers it.

mod add;
mod bits;
mod blocks;
mod buckets;
mod census;
mod directory;
mod grow;
mod layout;
mod moves;
mod packed;
mod pair;
mod raise;
mod rebuild;
mod segment;
mod shape;
mod slot;
mod spill;
#[cfg(test)]
mod tests;

pub(crate) use add::Rule;
pub(crate) use buckets::Buckets;
use directory::Directory;
pub(crate) use directory::allows_depth;
pub(crate) use segment::Segment;
pub(crate) use shape::{Shape, Size};
pub(crate) use slot::Prefix;
pub(crate) use spill::Counts;

use self::pair::set_bits;
use self::spill::Spill;
use crate::{ItemHash, Result, storage};

/// The sum of the weights of all slots. With its natural alignment, padding would push every small
/// filter into the allocator's next size class.
#[derive(Clone, Copy)]
#[repr(Rust, packed(8))]
struct Weight(u128);

pub(crate) struct Table {
    directory: Directory,
    ghosts: u64,
    weight: Weight,
}

impl Table {
    pub(crate) fn new(shape: Shape, size: Size) -> Result<Self> {
        let empty = || Ok(Segment::new(Buckets::new(shape, size)?, Spill::default()));
        let mut segments = storage::with_capacity(1 << size.depth)?;
        for _ in 0..1 << size.depth {
            segments.push(empty()?);
        }
        Ok(Self::from_segments(segments, 0, 0))
    }

    /// What [`new`](Self::new) allocates.
    pub(crate) fn planned_bytes(shape: Shape, size: Size) -> u64 {
        let segments = 1 << size.depth;
        let directory = (segments > 1).then(|| directory::bytes_for(segments, segments));
        (storage::held(size.bytes(shape)) << size.depth) + directory.unwrap_or(0)
    }

    /// Takes segments that cover all routes, in order, and the sum of their weights.
    pub(crate) fn from_segments(segments: Vec<Segment>, weight: u128, ghosts: u64) -> Self {
        let directory = Directory::new(segments);
        let totals = directory.totals();
        Self {
            directory,
            ghosts: ghosts.min(totals.copies()),
            weight: Weight(weight),
        }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let mut segments = storage::with_capacity(self.directory.len())?;
        for (_, segment) in self.segments(0, 1 << 32) {
            segments.push(segment.try_clone()?);
        }
        Ok(Self::from_segments(segments, self.weight.0, self.ghosts))
    }

    /// The segments that have some of the `count` routes from `first`, each with its first route.
    fn segments(&self, first: u32, count: u64) -> impl Iterator<Item = (u32, &Segment)> {
        let (mut route, end) = (u64::from(first), u64::from(first) + count);
        std::iter::from_fn(move || {
            let segment = (route < end).then(|| self.segment_at(route as u32))?;
            let routes = segment.buckets.size.routes();
            let start = route / routes * routes;
            route = start + routes;
            Some((start as u32, segment))
        })
    }

    pub(crate) fn segment_at(&self, route: u32) -> &Segment {
        self.directory.router().at(route)
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> Shape {
        self.directory.router().shape
    }

    /// The copies of items that the table holds.
    #[inline(always)]
    pub(crate) fn len(&self) -> u64 {
        self.directory.totals().copies() - self.ghosts
    }

    /// The copies that take room: all but the third and later ones of an item.
    #[inline(always)]
    fn distinct(&self) -> u64 {
        self.directory.totals().occupied.saturating_sub(self.ghosts)
    }

    /// About how many items the table holds when its segments have reached their load limit.
    pub(crate) fn capacity(&self) -> u64 {
        self.len()
            + shape::load_limit(self.directory.totals().slots)
                .saturating_sub(self.directory.totals().occupied)
    }

    pub(crate) fn ghosts(&self) -> u64 {
        self.ghosts
    }

    pub(crate) fn slots(&self) -> u64 {
        self.directory.totals().slots
    }

    #[inline]
    pub(crate) fn bytes(&self) -> u64 {
        self.directory.totals().bytes + self.directory.bytes()
    }

    /// The error rate now. It counts an item that is stored twice twice, so it is an upper bound.
    pub(crate) fn error(&self) -> f64 {
        slot::error_of(self.weight.0).min(1.0)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, hash: ItemHash) {
        let buckets = &self.directory.get(hash.high).buckets;
        buckets.prefetch(buckets.place_of(hash));
    }

    #[inline(always)]
    pub(crate) fn contains(&self, hash: ItemHash) -> bool {
        self.directory.get(hash.high).contains(hash)
    }

    pub(crate) fn count(&self, hash: ItemHash) -> u64 {
        let Segment { buckets, spill } = self.directory.get(hash.high);
        let item = Prefix::whole(hash);
        let spilled = |spill: &Spill| spill.stash.get(item) + spill.repeats.get(item);
        u64::from(buckets.matches(buckets.place_of(hash)).count_ones())
            + spill.as_deref().map_or(0, spilled)
    }

    /// Deletes the longest entry that covers the item. If that was another item's, the item's own
    /// entry is a prefix of it, and covers the other item from now on.
    #[inline(always)]
    pub(crate) fn remove(&mut self, hash: ItemHash) -> bool {
        if self.len() == 0 {
            // Only ghosts are left, and deleting one would make the count of later items too low.
            return false;
        }
        let Segment { buckets, spill } = self.directory.get(hash.high);
        let place = buckets.place_of(hash);
        buckets.prefetch_extensions(place);
        let known_bits =
            |bit| buckets.size.level() + slot::tail_bits(buckets.get(buckets.index_of(place, bit)));
        let matches = set_bits(buckets.matches(place));
        let longest = matches.map(|bit| (known_bits(bit), bit)).max();
        if spill.is_some() && self.remove_spilled(hash, longest.map(|(len, _)| len)) {
            return true;
        }
        let Some((len, bit)) = longest else {
            return false;
        };
        self.directory.get_mut(hash.high).buckets.remove(place, bit);
        self.directory.count_slots(-1);
        self.weight.0 -= slot::weight(len);
        true
    }

    /// A whole hash is longer than any slot, so it goes first. Failing that, a repeat that the
    /// longest matching slot covers takes that slot over, so that no repeat is left uncovered.
    #[inline(never)]
    fn remove_spilled(&mut self, hash: ItemHash, longest_slot: Option<u32>) -> bool {
        let item = Prefix::whole(hash);
        self.change_spill(hash, |spill| {
            spill.stash.remove(item)
                || spill.repeats.remove(item)
                || longest_slot.is_some_and(|len| spill.repeats.remove(item.shortened(len)))
        })
    }

    #[inline(never)]
    fn change_spill<R>(&mut self, hash: ItemHash, change: impl FnOnce(&mut Spill) -> R) -> R {
        self.directory.change(hash.high, |segment| {
            let result = change(segment.spill.get_or_insert_default());
            segment.spill.take_if(|spill| spill.is_empty());
            result
        })
    }
}
