//! A run of cache lines in one allocation.

use super::kernel::{LINE_BYTES, Line};
use crate::{Result, storage};

/// 128 KiB. Allocators round a size up by as much as a quarter, so a filter is many pages of one
/// exact size class and a short last one. Larger pages would waste more on the last.
pub(crate) const PAGE_LINES: usize = 2048;

pub(crate) struct Page(pub Box<[Line]>);

impl Page {
    pub(super) fn zeroed(lines: usize) -> Result<Self> {
        storage::zeroed(lines).map(Self)
    }

    /// A copy of the bytes of whole lines.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let saved = bytes.as_chunks::<LINE_BYTES>().0;
        let mut lines = storage::with_capacity(saved.len())?;
        lines.extend(saved.iter().map(|&line| bytemuck::cast::<_, Line>(line)));
        Ok(Self(lines.into()))
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}
