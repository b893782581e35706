//! Writing fields of any number of bits end to end, lowest bit first.

use std::ops::Range;

/// The longest run of bits that one 8-byte load holds, wherever in a byte it starts.
const MAX_FIELD_BITS: usize = 56;

/// Packs fields without reading memory back: a load that overlaps a recent store has to wait for it.
pub(super) struct BitWriter<'a> {
    rest: &'a mut [u8],
    pending: u64,
    /// Fewer than 8.
    pending_bits: usize,
}

impl<'a> BitWriter<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self {
            rest: bytes,
            pending: 0,
            pending_bits: 0,
        }
    }

    /// Appends some of the bits of `source`.
    #[inline(always)]
    pub(super) fn copy(&mut self, source: &[u8], mut bits: Range<usize>) {
        while !bits.is_empty() {
            let (rest, run) = (&source[bits.start / 8..], MAX_FIELD_BITS.min(bits.len()));
            let word = rest.first_chunk().copied().unwrap_or_else(|| {
                std::array::from_fn(|byte| rest.get(byte).copied().unwrap_or(0))
            });
            self.push(
                u64::from_le_bytes(word) >> (bits.start % 8) & ((1 << run) - 1),
                run,
            );
            bits.start += run;
        }
    }

    /// Appends zeros.
    #[inline(always)]
    pub(super) fn skip(&mut self, mut bits: usize) {
        while bits > MAX_FIELD_BITS {
            self.push(0, MAX_FIELD_BITS);
            bits -= MAX_FIELD_BITS;
        }
        self.push(0, bits);
    }

    /// Appends a field of at most [`MAX_FIELD_BITS`].
    #[inline(always)]
    pub(super) fn push(&mut self, value: u64, bits: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += bits;
        let bytes = self.pending.to_le_bytes();
        match self.rest.first_chunk_mut() {
            Some(next) => *next = bytes,
            None => self.rest.copy_from_slice(&bytes[..self.rest.len()]),
        }
        let whole_bytes = self.pending_bits / 8;
        self.rest = &mut std::mem::take(&mut self.rest)[whole_bytes..];
        self.pending >>= 8 * whole_bytes;
        self.pending_bits %= 8;
    }
}
