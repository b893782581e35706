//! How a caller bounds the memory that a filter takes.

use crate::{Error, Result};

/// Asked before a filter allocates, and only then, so it may be slow.
///
/// A `u64` is an allowance of that many bytes, which each claim lowers.
pub trait Allowance {
    /// Grants `bytes` more memory, or says why not.
    fn claim(&mut self, bytes: u64) -> Result<()>;

    /// Sees a block that growth has replaced, just before it is freed. A large table outgrows all
    /// its blocks of one size together, so an allocator may hold on to them and find no use for them.
    fn outgrown(&mut self, _block: &mut [u8]) {}
}

/// Grants every claim, so that only the allocator can refuse.
#[derive(Debug, Clone, Copy)]
pub struct Unlimited;

impl Allowance for Unlimited {
    fn claim(&mut self, _bytes: u64) -> Result<()> {
        Ok(())
    }
}

impl Allowance for u64 {
    fn claim(&mut self, bytes: u64) -> Result<()> {
        *self = self.checked_sub(bytes).ok_or(Error::OverAllowance {
            needed: bytes,
            available: *self,
        })?;
        Ok(())
    }
}
