//! Making room for an entry, one segment at a time.

use super::buckets::Buckets;
use super::segment::Segment;
use super::shape::Size;
use super::slot::{self, Prefix};
use super::spill::Spill;
use super::{Table, directory};
use crate::{Allowance, ItemHash, Result, Simd, Unlimited};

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
        let allowance = match self.next_size(hash) {
            Some(size) => {
                self.grow(hash, size, allowance)?;
                &mut Unlimited
            }
            None => allowance,
        };
        let buckets = &mut self.directory.get_mut(hash.high).buckets;
        if buckets.put(buckets.place_of(hash)) {
            let len = buckets.known_bits();
            self.count_new_slot(len);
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
        let (shape, before) = (old.buckets.shape, old.totals());
        let splits = size.depth > old.buckets.size.depth;
        allowance.claim(size.bytes(shape) << u8::from(splits))?;

        let after = if splits {
            let [low, high] = raise(&old.buckets, size)?;
            let side_of = |item: Prefix| shape.route(item.high()) >> (32 - size.depth) & 1;
            let halves = [(0, low), (1, high)].map(|(side, buckets)| {
                let mut spill = Spill::default();
                if let Some(old) = &old.spill {
                    spill.adopt(old, |item| side_of(item) == side);
                }
                Segment::new(buckets, spill)
            });
            let mut after = halves[0].totals();
            after += halves[1].totals();
            self.directory.split(hash.high, halves);
            after
        } else {
            let [buckets] = match size.bucket_bits > old.buckets.size.bucket_bits {
                true => raise(&old.buckets, size)?,
                false => [old.buckets.widened()?],
            };
            let segment = self.directory.get_mut(hash.high);
            segment.buckets = buckets;
            segment.totals()
        };
        self.ghosts += after.occupied - before.occupied;
        self.totals -= before;
        self.totals += after;
        Ok(())
    }
}

/// Moves entries one level up: into two segments, or into one with twice the buckets.
fn raise<const N: usize>(old: &Buckets, size: Size) -> Result<[Buckets; N]> {
    let mut size = size;
    loop {
        let empty = (0..N).map(|_| Buckets::new(old.shape, size));
        let mut new = empty.collect::<Result<Vec<_>>>()?;
        let fits = Simd::active().run(
            #[inline(always)]
            || distribute::<N>(old, &mut new),
        );
        if let (true, Ok(new)) = (fits, new.try_into()) {
            return Ok(new);
        }
        // Buckets as wide as the old ones always fit, so this ends.
        size.bucket_slots += 1;
    }
}

/// Each old bucket divides into two new ones by its entries' next bit. The entries that do not fit
/// there are added afresh.
#[inline(always)]
fn distribute<const N: usize>(old: &Buckets, new: &mut [Buckets]) -> bool {
    let bucket_bits = new[0].size.bucket_bits;
    let room = usize::from(new[0].size.bucket_slots);
    let mut left_over = Vec::with_capacity(old.size.buckets());
    for bucket in 0..old.size.buckets() {
        let in_right_half = bucket >= old.size.buckets() / 2;
        let mut sides = [[0; 16]; 2];
        let mut lens = [0; 2];
        for index in old.indices(bucket) {
            let slot = old.get(index);
            let (advanced, mut goes) = slot::advance(slot);
            if N == 1 && in_right_half && slot::bucket_offset(slot, bucket_bits) & 1 == 1 {
                goes.reverse();
            }
            for side in 0..2 {
                sides[side][lens[side] % 16] = advanced;
                lens[side] += usize::from(goes[side] & (slot != 0));
            }
        }
        for side in 0..2 {
            let (segment, bucket) = match N {
                1 => (0, 2 * bucket + side),
                _ => (side, bucket),
            };
            let (target, entries) = (&mut new[segment], &mut sides[side]);
            entries[lens[side] % 16] = 0;
            for (index, &slot) in target.indices(bucket).zip(&*entries) {
                target.set(index, slot);
            }
            target.used += lens[side].min(room) as u16;
            for &slot in &entries[room..lens[side].max(room)] {
                left_over.push((segment, target.place(slot, bucket)));
            }
        }
    }
    for (segment, place) in left_over {
        if !new[segment].put(place) {
            return false;
        }
    }
    true
}

impl Buckets {
    /// A copy with one more slot in each bucket.
    fn widened(&self) -> Result<Self> {
        let mut size = self.size;
        size.bucket_slots += 1;
        let mut wider = Self::new(self.shape, size)?;
        for bucket in 0..size.buckets() {
            for (from, to) in self.indices(bucket).zip(wider.indices(bucket)) {
                wider.set(to, self.get(from));
            }
        }
        wider.used = self.used;
        Ok(wider)
    }
}
