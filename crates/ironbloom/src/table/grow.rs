//! Making room for an entry, one segment at a time.

use super::raise::raise;
use super::segment::Segment;
use super::shape::Size;
use super::slot::Prefix;
use super::spill::Spill;
use super::{Table, directory};
use crate::{Allowance, ItemHash, Result, Unlimited, storage};

impl Table {
    /// Stores an entry whose segment is at its load limit, or had no slot for it.
    ///
    /// The segment grows at most once, and nothing can be refused after that, so a refused add
    /// changes nothing. An entry that still finds no slot goes to the stash.
    #[cold]
    pub(super) fn add_crowded(
        &mut self,
        hash: ItemHash,
        allowance: &mut dyn Allowance,
    ) -> Result<()> {
        self.check_copies()?;
        let allowance = match self.next_size(hash) {
            Some(size) => {
                self.grow(hash, size, allowance)?;
                &mut Unlimited
            }
            None => allowance,
        };
        let buckets = &mut self.directory.get_mut(hash.high).buckets;
        if buckets.put(buckets.place_of(hash)) {
            let share = buckets.size.share();
            self.count_new_slots(1, share);
            return Ok(());
        }
        self.change_spill(hash, |spill| {
            spill.stash.add(Prefix::whole(hash), allowance)
        })
    }

    /// The size that the item's segment should grow to. There is none if the crowding comes from
    /// items that collide, which growth would spend memory on and not cure.
    fn next_size(&self, hash: ItemHash) -> Option<Size> {
        let buckets = &self.directory.get(hash.high).buckets;
        let next = buckets.size.next(buckets.shape)?;
        let half_full = 2 * u64::from(buckets.used) >= buckets.size.slots();
        // Ordinary items split a segment when the table has about 8 << level of them.
        let depth_is_earned = next.depth == buckets.size.depth
            || (self.distinct() >= 1 << next.level()
                && directory::allows_depth(next.depth, self.directory.len()));
        (half_full && depth_is_earned).then_some(next)
    }

    fn grow(&mut self, hash: ItemHash, size: Size, allowance: &mut dyn Allowance) -> Result<()> {
        let old = self.directory.get(hash.high);
        let (shape, before) = (old.buckets.shape, self.directory.totals());
        let splits = size.depth > old.buckets.size.depth;
        allowance.claim(storage::held(size.bytes(shape)) << u8::from(splits))?;

        let mut outgrown = if splits {
            let [low, high] = raise(&old.buckets, size)?;
            let side_of = |item: Prefix| shape.route(item.high()) >> (32 - size.depth) & 1;
            let halves = [(0, low), (1, high)].map(|(side, buckets)| {
                let mut spill = Spill::default();
                if let Some(old) = &old.spill {
                    spill.adopt(old, |item| side_of(item) == side);
                }
                Segment::new(buckets, spill)
            });
            self.directory.split(hash.high, halves)?.buckets
        } else {
            let [buckets] = match size.bucket_bits > old.buckets.size.bucket_bits {
                true => raise(&old.buckets, size)?,
                false => [old.buckets.widened()?],
            };
            let replace = |segment: &mut Segment| std::mem::replace(&mut segment.buckets, buckets);
            self.directory.change(hash.high, replace)
        };
        self.ghosts += self.directory.totals().occupied - before.occupied;
        allowance.outgrown(&mut outgrown.bytes);
        Ok(())
    }
}
