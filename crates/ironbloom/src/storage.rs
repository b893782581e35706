//! Memory that can be refused rather than abort the process, and prefetching.
#![allow(unsafe_code)]

use bytemuck::Pod;

use crate::{Error, Result};

/// Allocates zeroes. A server leaves large blocks untouched until they are written.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Result<Box<[T]>> {
    bytemuck::try_zeroed_slice_box(len).map_err(|()| refused::<T>(len))
}

/// Allocates a copy of `source`.
pub(crate) fn copied<T: Copy>(source: &[T]) -> Result<Box<[T]>> {
    let mut copy = with_capacity(source.len())?;
    copy.extend_from_slice(source);
    Ok(copy.into_boxed_slice())
}

/// Allocates a vector with room for exactly `len` elements.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    vector
        .try_reserve_exact(len)
        .map_err(|_| refused::<T>(len))?;
    Ok(vector)
}

/// Makes room for one more element.
pub(crate) fn reserve_one<T>(vector: &mut Vec<T>) -> Result<()> {
    let refusal = refused::<T>(2 * vector.len());
    vector.try_reserve(1).map_err(|_| refusal)
}

/// The memory that an allocation of `bytes` holds. jemalloc, which Redis and Valkey use, rounds a
/// size up to the next of four classes between each two powers of two.
#[inline]
pub(crate) fn held(bytes: u64) -> u64 {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(16))
}

fn refused<T>(len: usize) -> Error {
    Error::Allocation((len as u64).saturating_mul(size_of::<T>() as u64))
}

/// Starts to fetch the cache line of `slice[index]`. An index out of range is harmless.
#[inline(always)]
pub(crate) fn prefetch<T>(slice: &[T], index: usize) {
    let address = slice.as_ptr().wrapping_add(index);
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch is a hint. It reads nothing that the program sees and never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
        }
        target_arch = "aarch64" => {
            // SAFETY: as on x86-64.
            unsafe {
                std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
            }
        }
        _ => {
            let _ = address;
        }
    }
}
