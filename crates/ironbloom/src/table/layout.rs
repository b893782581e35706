//! Where a segment's slots lie in memory.
//!
//! The top 16 bits of every slot, its *head*, come first, so that two vector loads settle most
//! checks. The other bits of wider slots, their *extensions*, follow the heads, packed.

use super::bits::BitWriter;
use super::buckets::Buckets;
use crate::{Result, storage};

pub(super) const HEAD_BITS: usize = 16;
pub(super) const HEAD_BYTES: usize = HEAD_BITS / 8;

impl Buckets {
    /// The number of the first bit of a slot's extension.
    #[inline(always)]
    pub(super) fn extension_bit(&self, index: usize) -> usize {
        self.size.slots() as usize * HEAD_BITS + index * self.shape.extension_bits()
    }

    /// A slot's head, as a slot.
    #[inline(always)]
    pub(super) fn head(&self, index: usize) -> u64 {
        u64::from(u16::from_le_bytes(self.bytes.as_chunks().0[index])) << (64 - HEAD_BITS)
    }

    #[inline(always)]
    pub(super) fn prefetch_head(&self, index: usize) {
        storage::prefetch(&self.bytes, index * HEAD_BYTES);
    }

    #[inline(always)]
    pub(super) fn prefetch_extension(&self, index: usize) {
        if self.shape.is_wide() {
            let end = self.extension_bit(index + 1).div_ceil(8);
            storage::prefetch(&self.bytes, end - 8);
            storage::prefetch(&self.bytes, end - 1);
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> u64 {
        if !self.shape.is_wide() {
            return self.head(index);
        }
        let extension = self.field(self.extension_bit(index), self.shape.extension_bits());
        self.head(index) | (extension << (64 - self.shape.width))
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, slot: u64) {
        if self.shape.is_wide() {
            let extension = slot >> (64 - self.shape.width);
            self.set_field(
                self.extension_bit(index),
                self.shape.extension_bits(),
                extension,
            );
        }
        self.bytes.as_chunks_mut().0[index] = ((slot >> (64 - HEAD_BITS)) as u16).to_le_bytes();
    }

    /// The offset of the 8 bytes that end with a field, their value, and the field's shift in it.
    /// The heads come first, so those bytes are always inside the allocation.
    #[inline(always)]
    fn word_around(&self, first_bit: usize, bits: usize) -> (usize, u64, usize) {
        let offset = (first_bit + bits - 1) / 8 - 7;
        let word = bytemuck::pod_read_unaligned(&self.bytes[offset..offset + 8]);
        (offset, word, first_bit - offset * 8)
    }

    #[inline(always)]
    fn field(&self, first_bit: usize, bits: usize) -> u64 {
        let (_, word, shift) = self.word_around(first_bit, bits);
        (word >> shift) & ((1 << bits) - 1)
    }

    #[inline(always)]
    fn set_field(&mut self, first_bit: usize, bits: usize, value: u64) {
        let (offset, word, shift) = self.word_around(first_bit, bits);
        let mask = ((1 << bits) - 1) << shift;
        let word = (word & !mask) | ((value << shift) & mask);
        self.bytes[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
    }

    /// Fills an empty table, in the order of its slots, much faster than [`set`](Self::set) does.
    #[inline(always)]
    pub(super) fn filler(&mut self) -> Filler<'_> {
        let bits = self.shape.extension_bits();
        let (heads, extensions) = self.heads_and_extensions();
        Filler {
            heads,
            extensions,
            bits,
        }
    }

    #[inline(always)]
    pub(super) fn heads_and_extensions(&mut self) -> (&mut [u8], BitWriter<'_>) {
        let head_bytes = self.extension_bit(0) / 8;
        let (heads, extensions) = self.bytes.split_at_mut(head_bytes);
        (heads, BitWriter::new(extensions))
    }

    /// A copy with one more slot in each bucket.
    pub(super) fn widened(&self) -> Result<Self> {
        let mut size = self.size;
        size.bucket_slots += 1;
        let mut wider = Self::new(self.shape, size)?;
        wider.used = self.used;
        let (old_heads, bits) = (
            &self.bytes[..self.extension_bit(0) / 8],
            self.shape.extension_bits(),
        );
        let (heads, mut extensions) = wider.heads_and_extensions();
        // A copy of fixed length is a few instructions, and one of any length is a call.
        match self.size.bucket_slots {
            5 => widen_heads::<10>(old_heads, heads),
            6 => widen_heads::<12>(old_heads, heads),
            _ => widen_heads::<14>(old_heads, heads),
        }
        for bucket in (0..size.buckets()).filter(|_| bits > 0) {
            let indices = self.indices(bucket);
            let own = self.extension_bit(indices.start)..self.extension_bit(indices.end);
            extensions.copy(&self.bytes, own);
            extensions.skip(bits);
        }
        Ok(wider)
    }
}

fn widen_heads<const BUCKET_BYTES: usize>(old: &[u8], new: &mut [u8]) {
    let old_buckets = old.as_chunks::<BUCKET_BYTES>().0;
    for (old, new) in old_buckets
        .iter()
        .zip(new.chunks_exact_mut(BUCKET_BYTES + 2))
    {
        new[..BUCKET_BYTES].copy_from_slice(old);
    }
}

pub(super) struct Filler<'a> {
    heads: &'a mut [u8],
    extensions: BitWriter<'a>,
    bits: usize,
}

impl Filler<'_> {
    /// Writes all the slots of the next bucket.
    #[inline(always)]
    pub(super) fn push(&mut self, slots: impl ExactSizeIterator<Item = u64> + Clone) {
        let heads = self.heads.split_off_mut(..HEAD_BYTES * slots.len());
        let heads = heads.unwrap_or_default().as_chunks_mut().0;
        for (head, slot) in heads.iter_mut().zip(slots.clone()) {
            *head = ((slot >> (64 - HEAD_BITS)) as u16).to_le_bytes();
        }
        if self.bits > 0 {
            for slot in slots {
                self.extensions
                    .push((slot << HEAD_BITS) >> (64 - self.bits), self.bits);
            }
        }
    }
}
