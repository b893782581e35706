//! Moving a segment's entries one level up, where each bucket divides by its entries' next bit.

use arrayvec::ArrayVec;
use wide::{i16x8, u16x8};

use super::buckets::Buckets;
use super::layout::HEAD_BYTES;
use super::shape::Size;
use super::slot::{self, TAG_BITS, TAG_MASK};
use crate::{Result, Simd};

/// A segment is raised when its buckets have this many slots.
const SLOTS: usize = 8;

/// For each set of a bucket's slots, their numbers in order, and then [`SLOTS`] for an empty one.
/// Looking these up takes no branch, where each way would be as likely as the other.
static MEMBERS: [[u8; SLOTS]; 1 << SLOTS] = {
    let mut members = [[SLOTS as u8; SLOTS]; 1 << SLOTS];
    let mut cell = 0;
    while cell < SLOTS << SLOTS {
        let (set, slot) = (cell / SLOTS, cell % SLOTS);
        if set >> slot & 1 == 1 {
            members[set][(set % (1 << slot)).count_ones() as usize] = slot as u8;
        }
        cell += 1;
    }
    members
};

/// Moves the entries into two segments, or into one with twice the buckets.
pub(super) fn raise<const N: usize>(old: &Buckets, size: Size) -> Result<[Buckets; N]> {
    let mut size = size;
    loop {
        let empty = (0..N).map(|_| Buckets::new(old.shape, size));
        let Ok(mut new) = empty.collect::<Result<ArrayVec<_, N>>>()?.into_inner() else {
            unreachable!("there are N of them");
        };
        // The loops over a bucket are unrolled if its length is a constant.
        let fits = Simd::active().run(
            #[inline(always)]
            || match size.is_narrowest() {
                true => distribute(old, &mut new, Size::SMALLEST.bucket_slots.into()),
                false => distribute(old, &mut new, size.bucket_slots.into()),
            },
        );
        if fits {
            return Ok(new);
        }
        // Buckets as wide as the old ones always fit, so this ends.
        size.bucket_slots += 1;
    }
}

/// Fills `advanced` with a bucket's slots one level up, and returns the set that goes to each side.
#[inline(always)]
fn advance_bucket(old: &Buckets, bucket: usize, advanced: &mut [u64]) -> [u8; 2] {
    let mut sets = [0; 2];
    if old.shape.is_wide() {
        for (number, advanced) in advanced[..SLOTS].iter_mut().enumerate() {
            let slot = old.get(bucket * SLOTS + number);
            let goes;
            (*advanced, goes) = slot::advance(slot);
            for side in 0..2 {
                sets[side] |= u8::from(goes[side] & (slot != 0)) << number;
            }
        }
        return sets;
    }
    // The same as `slot::advance`, on all heads at once.
    let heads: u16x8 = bytemuck::cast(old.bytes.as_chunks::<{ SLOTS * HEAD_BYTES }>().0[bucket]);
    let top_bits = |lanes: u16x8| bytemuck::cast::<_, i16x8>(lanes).to_bitmask() as u8;
    let tails: u16x8 = heads << TAG_BITS;
    let exhausted = tails.simd_eq(u16x8::splat(1 << 15));
    let rests: u16x8 = (tails << 1) | (tails & exhausted);
    let raised = (heads & u16x8::splat((TAG_MASK >> 48) as u16)) | (rests >> TAG_BITS);
    for (advanced, head) in advanced.iter_mut().zip(raised.to_array()) {
        *advanced = u64::from(head) << 48;
    }
    let (used, next_bits) = (!top_bits(heads.simd_eq(u16x8::ZERO)), top_bits(tails));
    [(!next_bits | top_bits(exhausted)) & used, next_bits]
}

/// The entries that do not fit their bucket's new half are added afresh.
#[inline(always)]
fn distribute<const N: usize>(old: &Buckets, new: &mut [Buckets; N], room: usize) -> bool {
    let size = new[0].size;
    let mut left_over = Vec::with_capacity(old.size.buckets() / 2);
    let mut used = [0; N];
    let mut fillers = new.each_mut().map(Buckets::filler);
    let mut advanced = [0; 2 * SLOTS];
    for bucket in 0..old.size.buckets() {
        let mut sets = advance_bucket(old, bucket, &mut advanced);
        if N == 1 && bucket >= old.size.buckets() / 2 {
            // In the right half, a bucket's number also takes the next bit of the entry's offset.
            let mut swapped = 0;
            for (number, &slot) in advanced[..SLOTS].iter().enumerate() {
                swapped |= (slot::bucket_offset(slot, size.bucket_bits) as u8 & 1) << number;
            }
            let moved = (sets[0] ^ sets[1]) & swapped;
            sets = [sets[0] ^ moved, sets[1] ^ moved];
        }
        for (side, set) in sets.into_iter().enumerate() {
            let (segment, bucket) = match N {
                1 => (0, 2 * bucket + side),
                _ => (side, bucket),
            };
            let members = &MEMBERS[usize::from(set)];
            let entry = |&number: &u8| advanced[usize::from(number) % advanced.len()];
            fillers[segment].push(members[..room].iter().map(entry));
            let len = set.count_ones() as usize;
            used[segment] += len.min(room) as u16;
            for number in &members[room..len.max(room)] {
                left_over.push((segment, bucket, entry(number)));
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
