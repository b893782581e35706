//! A run of cache lines in one allocation.

use super::kernel::{LINE_BYTES, Line};
use crate::{Result, storage};

/// 128 KiB. Allocators round a size up by as much as a quarter, so a filter is many pages of one
/// exact size class and a short last one. Larger pages would waste more on the last.
pub(crate) const PAGE_LINES: usize = 2048;

pub(crate) struct Page {
    block: Box<[u8]>,
    /// Where the first line starts. Not 0 only if the allocator did not align the block.
    start: usize,
}

impl Page {
    pub(super) fn zeroed(lines: usize) -> Result<Self> {
        let misalignment = |block: &[u8]| block.as_ptr().addr().wrapping_neg() % LINE_BYTES;
        let mut block = storage::zeroed(lines * LINE_BYTES)?;
        if misalignment(&block) != 0 {
            drop(block);
            block = storage::zeroed((lines + 1) * LINE_BYTES - 1)?;
        }
        let start = misalignment(&block);
        Ok(Self { block, start })
    }

    pub(crate) fn copy_of(lines: &[Line]) -> Result<Self> {
        let mut page = Self::zeroed(lines.len())?;
        page.lines_mut().copy_from_slice(lines);
        Ok(page)
    }

    #[inline(always)]
    pub(crate) fn lines(&self) -> &[Line] {
        self.block[self.start..].as_chunks().0
    }

    #[inline(always)]
    pub(super) fn lines_mut(&mut self) -> &mut [Line] {
        self.block[self.start..].as_chunks_mut().0
    }
}
