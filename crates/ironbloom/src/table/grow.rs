//! Making room for an entry, one segment at a time.

use arrayvec::ArrayVec;

use super::buckets::Buckets;
use super::segment::Segment;
use super::shape::Size;
use super::slot::{self, Prefix};
use super::spill::Spill;
use super::{Table, directory};
use crate::{Allowance, ItemHash, Result, Simd, Unlimited, storage};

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

/// Moves entries one level up: into two segments, or into one with twice the buckets.
fn raise<const N: usize>(old: &Buckets, size: Size) -> Result<[Buckets; N]> {
    let mut size = size;
    loop {
        let empty = (0..N).map(|_| Buckets::new(old.shape, size));
        let Ok(mut new) = empty.collect::<Result<ArrayVec<_, N>>>()?.into_inner() else {
            unreachable!("there are N of them");
        };
        let fits = Simd::active().run(
            #[inline(always)]
            || distribute(old, &mut new),
        );
        if fits {
            return Ok(new);
        }
        // Buckets as wide as the old ones always fit, so this ends.
        size.bucket_slots += 1;
    }
}

/// Each old bucket divides into two new ones by its entries' next bit. The entries that do not fit
/// there are added afresh.
#[inline(always)]
fn distribute<const N: usize>(old: &Buckets, new: &mut [Buckets; N]) -> bool {
    let size = new[0].size;
    let room = usize::from(size.bucket_slots);
    let mut left_over = Vec::with_capacity(old.size.buckets() / 2);
    let mut used = [0; N];
    let mut fillers = new.each_mut().map(Buckets::filler);
    for bucket in 0..old.size.buckets() {
        let in_right_half = bucket >= old.size.buckets() / 2;
        let mut sides = [[0; 16]; 2];
        let mut lens = [0; 2];
        for index in old.indices(bucket) {
            let slot = old.get(index);
            let (advanced, mut goes) = slot::advance(slot);
            if N == 1 && in_right_half && slot::bucket_offset(slot, size.bucket_bits) & 1 == 1 {
                goes.reverse();
            }
            // No branch here, since each way is as likely as the other.
            for side in 0..2 {
                sides[side][lens[side] % 16] = advanced;
                lens[side] += usize::from(goes[side] & (slot != 0));
            }
        }
        for (side, (entries, len)) in sides.iter_mut().zip(lens).enumerate() {
            let (segment, bucket) = match N {
                1 => (0, 2 * bucket + side),
                _ => (side, bucket),
            };
            entries[len % 16] = 0;
            fillers[segment].push(&entries[..room]);
            used[segment] += len.min(room) as u16;
            for &slot in &entries[room..len.max(room)] {
                left_over.push((segment, bucket, slot));
            }
        }
    }
    for (buckets, used) in new.iter_mut().zip(used) {
        buckets.used = used;
    }
    for (segment, bucket, slot) in left_over {
        if !new[segment].put(new[segment].place(slot, bucket)) {
            return false;
        }
    }
    true
}
