//! A filter's arrays, which a dump addresses as if they lay end to end.

use std::ops::Range;

use super::dump::Cursors;
use crate::{Allowance, Error, Result, storage};

/// RedisBloom's longest chunk.
pub(super) const MAX_CHUNK: usize = 16 << 20;

/// So many arrays are allocated on a header's word. It can name 65,535 in 38 bytes, and allocators
/// write to a block to note its length, or to all of a small one to zero it.
const TRUSTED_ARRAYS: usize = 64;

/// Why a chunk does not fit a filter. A refused chunk changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum ChunkError {
    /// The cursor is 0, or less than the chunk's length.
    #[error("the cursor does not belong to a chunk of this length")]
    Cursor,
    /// The chunk starts before or after the filter's arrays.
    #[error("the chunk starts outside the filter")]
    Outside,
    /// The chunk runs past the end of the array that it starts in.
    #[error("the chunk runs past the end of its layer or sub-filter")]
    TooLong,
    /// The chunk is the first of its array, for which there is no memory.
    #[error(transparent)]
    Memory(Error),
}

/// The bits of one layer, or the slots of one sub-filter.
pub(super) struct Array {
    /// Empty in a filter that is loading, if the array is left for its first chunk to allocate.
    pub bytes: Box<[u8]>,
    /// Where the array starts in the body.
    pub start: u64,
    length: u64,
    /// Bits set, or slots in use.
    pub filled: u64,
}

impl Array {
    pub fn end(&self) -> u64 {
        self.start + self.length
    }
}

/// Counts what [`Array::filled`] counts.
type Census = fn(&[u8]) -> u64;

pub(super) struct Body {
    /// Oldest first.
    pub arrays: Vec<Array>,
    pub cursors: Cursors,
    census: Census,
}

impl Body {
    pub fn of_bits() -> Self {
        Self::new(|bytes| {
            let (words, rest) = bytes.as_chunks::<8>();
            let in_words = words
                .iter()
                .map(|&word| u64::from_ne_bytes(word).count_ones());
            let in_rest = rest.iter().map(|byte| byte.count_ones());
            in_words.chain(in_rest).map(u64::from).sum()
        })
    }

    pub fn of_slots() -> Self {
        Self::new(|slots| slots.iter().filter(|&&slot| slot != 0).count() as u64)
    }

    fn new(census: Census) -> Self {
        Self {
            arrays: Vec::new(),
            cursors: Cursors::default(),
            census,
        }
    }

    pub fn len(&self) -> u64 {
        self.arrays.last().map_or(0, Array::end)
    }

    pub fn heap_bytes(&self) -> u64 {
        self.len() + (self.arrays.capacity() * size_of::<Array>()) as u64
    }

    /// Appends zeroed arrays. One claim covers them all, so a refusal names the whole size.
    /// Of a long list, which only a header has, the tail waits for [`write`](Self::write).
    pub fn grow(&mut self, lengths: &[u64], allowance: &mut dyn Allowance) -> Result<()> {
        let add = |sum: u64, &length| sum.saturating_add(length);
        allowance.claim(lengths.iter().fold(0, add))?;
        if self.arrays.is_empty() {
            self.arrays.reserve_exact(lengths.len());
        }
        for (index, &length) in lengths.iter().enumerate() {
            // That later allocation makes no claim, so it must be small beside those made here.
            let waits = index >= TRUSTED_ARRAYS && length <= lengths[0];
            let bytes = storage::zeroed(if waits { 0 } else { length as usize })?;
            self.append(bytes, length, 0);
        }
        Ok(())
    }

    pub fn is_allocated(&self) -> bool {
        self.arrays.iter().all(|array| !array.bytes.is_empty())
    }

    pub fn append_copy(&mut self, bytes: &[u8], allowance: &mut dyn Allowance) -> Result<()> {
        let length = bytes.len() as u64;
        allowance.claim(length)?;
        self.append(storage::copied(bytes)?, length, (self.census)(bytes));
        Ok(())
    }

    fn append(&mut self, bytes: Box<[u8]>, length: u64, filled: u64) {
        let start = self.len();
        // Most filters never get a second array, and a vector's first step is room for four.
        self.arrays.reserve_exact(usize::from(start == 0));
        self.arrays.push(Array {
            bytes,
            start,
            length,
            filled,
        });
    }

    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        allowance.claim(self.len())?;
        let mut copy = Self::new(self.census);
        for array in &self.arrays {
            copy.append(storage::copied(&array.bytes)?, array.length, array.filled);
        }
        Ok(copy)
    }

    /// Keeps the first array alone, and zeroes it.
    pub fn clear(&mut self) {
        self.arrays.truncate(1);
        self.arrays[0].bytes.fill(0);
        self.arrays[0].filled = 0;
        self.cursors.break_all();
    }

    /// Sets in the first array every bit that `bytes` has.
    pub fn merge(&mut self, bytes: &[u8]) {
        let first = &mut self.arrays[0];
        for (ours, theirs) in first.bytes.iter_mut().zip(bytes) {
            *ours |= theirs;
        }
        first.filled = (self.census)(&first.bytes);
    }

    /// The index of the array that holds `offset`, and the place in it.
    pub fn locate(&self, offset: u64) -> Option<(usize, usize)> {
        let index = self.arrays.partition_point(|array| array.end() <= offset);
        Some((index, (offset - self.arrays.get(index)?.start) as usize))
    }

    /// Cuts `range` into chunks, each with the cursor that follows it.
    pub fn chunks(&self, mut range: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        std::iter::from_fn(move || {
            let (index, place) = self.locate(range.clone().next()?)?;
            let rest = &self.arrays[index].bytes[place..];
            let length = (range.end - range.start).min(rest.len().min(MAX_CHUNK) as u64);
            range.start += length;
            Some((range.start + 1, &rest[..length as usize]))
        })
    }

    /// Overwrites the bytes that `chunk` was dumped from, and returns their range.
    pub fn write(&mut self, cursor: u64, chunk: &[u8]) -> Result<Range<u64>, ChunkError> {
        let length = chunk.len() as u64;
        if cursor < length.max(1) {
            return Err(ChunkError::Cursor);
        }
        let start = (cursor - length).checked_sub(1);
        let found = start.and_then(|start| self.locate(start));
        let (index, place) = found.ok_or(ChunkError::Outside)?;
        let array = &mut self.arrays[index];
        if array.bytes.is_empty() {
            array.bytes = storage::zeroed(array.length as usize).map_err(ChunkError::Memory)?;
        }
        let target = array.bytes[place..].get_mut(..chunk.len());
        let target = target.ok_or(ChunkError::TooLong)?;
        if target != chunk {
            array.filled = array.filled - (self.census)(target) + (self.census)(chunk);
            target.copy_from_slice(chunk);
            self.cursors.break_all();
        }
        Ok(cursor - 1 - length..cursor - 1)
    }
}
