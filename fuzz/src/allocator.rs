//! Fails an input that makes a decoder write to far more memory than the input has bytes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// From this size on, jemalloc gets zeroes from the kernel and does not write them.
const UNTOUCHED_FROM: usize = 16 << 10;

/// Larger blocks are refused, as on a machine that is full.
const LARGEST_BLOCK: usize = 4 << 20;

/// RedisBloom's cuckoo header can name 65,535 sub-filters, and each takes a few words.
const MOST_TOUCHED: usize = 8 << 20;

static TOUCHED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: usize) {
    TOUCHED.store(TOUCHED.load(Relaxed).saturating_add(bytes), Relaxed);
}

// SAFETY: every block is the system allocator's, under the caller's contract.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: see above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            small @ ..UNTOUCHED_FROM => count(small),
            LARGEST_BLOCK.. => return ptr::null_mut(),
            _ => {}
        }
        // SAFETY: see above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs a decoder on an input of a few kilobytes at most.
pub fn frugally<R>(decode: impl FnOnce() -> R) -> R {
    TOUCHED.store(0, Relaxed);
    let result = decode();
    let touched = TOUCHED.load(Relaxed);
    assert!(touched <= MOST_TOUCHED, "{touched} bytes were touched");
    result
}
