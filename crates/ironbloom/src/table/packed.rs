//! A segment's saved form: the length of each bucket, then only the slots that are used.
//!
//! Empty slots would make the data just compressible enough for a server to store it compressed,
//! which doubles the time to load it.

use wide::u8x16;

use super::bits::BitWriter;
use super::buckets::Buckets;
use super::layout::HEAD_BYTES;
use super::shape::{Shape, Size};
use crate::{Result, Simd};

/// The heads of the widest bucket. Copying as many takes one instruction, and any other number a call.
const RUN_BYTES: usize = 8 * HEAD_BYTES;

/// The lengths of the buckets, of which a byte holds two.
#[inline(always)]
fn lengths(bytes: &[u8]) -> impl Iterator<Item = usize> {
    (0..2 * bytes.len()).map(|bucket| usize::from(bytes[bucket / 2] >> (bucket % 2 * 4) & 15))
}

/// Copies `len` bytes, and may zero those that follow, up to [`RUN_BYTES`].
#[inline(always)]
fn copy_run(from: &[u8], to: &mut [u8], len: usize) {
    static ONES_THEN_ZEROS: [[u8; RUN_BYTES]; 2] = [[0xff; RUN_BYTES], [0; RUN_BYTES]];
    let mask = ONES_THEN_ZEROS.as_flattened()[RUN_BYTES - len.min(RUN_BYTES)..].first_chunk();
    match (from.first_chunk(), to.first_chunk_mut(), mask) {
        (Some(&from), Some(to), Some(&mask)) => {
            *to = (u8x16::from_array(from) & u8x16::from_array(mask)).to_array();
        }
        _ => to[..len].copy_from_slice(&from[..len]),
    }
}

fn extension_bytes(shape: Shape, used: usize) -> usize {
    (used * shape.extension_bits()).div_ceil(8)
}

impl Buckets {
    /// The length of the saved form that `bytes` begin with, if its buckets' lengths are possible.
    pub(crate) fn packed_len(shape: Shape, size: Size, bytes: &[u8]) -> Option<usize> {
        let saved = bytes.get(..size.buckets() / 2)?;
        let (mut used, mut longest) = (0, 0);
        for pair in saved {
            used += u16::from(pair & 15) + u16::from(pair >> 4);
            longest = longest.max(pair & 15).max(pair >> 4);
        }
        let used = usize::from(used);
        let len = saved.len() + used * HEAD_BYTES + extension_bytes(shape, used);
        (longest <= size.bucket_slots).then_some(len)
    }

    /// Appends the saved form.
    pub(crate) fn pack(&self, out: &mut Vec<u8>) {
        let (start, used) = (out.len(), usize::from(self.used));
        let (length_bytes, head_bytes) = (self.size.buckets() / 2, used * HEAD_BYTES);
        let len = length_bytes + head_bytes + extension_bytes(self.shape, used);
        out.resize(start + len, 0);
        let (saved, rest) = out[start..].split_at_mut(length_bytes);
        let (heads, extensions) = rest.split_at_mut(head_bytes);
        Simd::active().run(
            #[inline(always)]
            || {
                for (pair, [low, high]) in saved.iter_mut().zip(self.side_by_side()) {
                    *pair = (low.count_ones() | high.count_ones() << 4) as u8;
                }
            },
        );
        let mut next = 0;
        for (bucket, len) in lengths(saved).enumerate() {
            let first = self.indices(bucket).start * HEAD_BYTES;
            copy_run(&self.bytes[first..], &mut heads[next..], len * HEAD_BYTES);
            next += len * HEAD_BYTES;
        }
        if self.shape.is_wide() {
            let mut extensions = BitWriter::new(extensions);
            for (bucket, len) in lengths(saved).enumerate() {
                let first = self.indices(bucket).start;
                let bits = self.extension_bit(first)..self.extension_bit(first + len);
                extensions.copy(&self.bytes, bits);
            }
        }
    }

    /// Reads a saved form of its [`packed_len`](Self::packed_len), yet to be [checked](Self::checked_weight).
    pub(crate) fn unpack(shape: Shape, size: Size, bytes: &[u8]) -> Result<Self> {
        let mut buckets = Self::new(shape, size)?;
        let (saved, rest) = bytes.split_at(size.buckets() / 2);
        let (heads, mut extensions) = buckets.heads_and_extensions();
        let (slots, mut next) = (usize::from(size.bucket_slots), 0);
        for (number, &pair) in saved.iter().enumerate() {
            for (bucket, len) in [(2 * number, pair & 15), (2 * number + 1, pair >> 4)] {
                let (first, len) = (bucket * slots * HEAD_BYTES, usize::from(len) * HEAD_BYTES);
                copy_run(&rest[next..], &mut heads[first..], len);
                next += len;
            }
        }
        if shape.is_wide() {
            let (bits, mut next_bit) = (shape.extension_bits(), 8 * next);
            for len in lengths(saved) {
                extensions.copy(rest, next_bit..next_bit + len * bits);
                extensions.skip((slots - len) * bits);
                next_bit += len * bits;
            }
        }
        buckets.used = (next / HEAD_BYTES) as u16;
        Ok(buckets)
    }
}
