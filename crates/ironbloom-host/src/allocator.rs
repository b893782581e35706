//! Rust's global allocator on top of the server's, so that `used_memory` counts the module.
//!
//! It refuses only what the server's allocator refuses. Limits such as `maxmemory` are for the
//! caller to apply, because Rust aborts when an ordinary allocation fails.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::ffi::{Api, bound};

const WORD: usize = size_of::<usize>();
const CACHE_LINE: usize = 64;

/// From this size on, a request that would abort the server on failure is rehearsed first.
const REHEARSE_FROM: usize = 1 << 20;

/// The alignment up to which the server's blocks are aligned whenever their size is.
static NATURAL_ALIGNMENT: AtomicUsize = AtomicUsize::new(WORD);
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

/// The server's allocator, or the system's in a process that is not a server.
pub struct ServerAllocator;

/// The bytes that the module has asked for and not yet freed.
pub fn allocated_bytes() -> u64 {
    ALLOCATED.load(Relaxed) as u64
}

/// Gives the whole pages inside a block back to the system, which may zero them. The allocator would
/// keep them resident for ten seconds after the block is freed.
pub fn release_pages(block: &mut [u8]) {
    // SAFETY: asking has no precondition.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let pages = block.get_mut(block.as_ptr().addr().wrapping_neg() % page..);
    let pages = pages.unwrap_or_default();
    if pages.len() >= page {
        let len = pages.len() / page * page;
        // SAFETY: these bytes are borrowed exclusively, and any value is valid for them.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), len, libc::MADV_DONTNEED) };
    }
}

/// Finds out whether blocks need padding. jemalloc's size classes align them for free, where
/// padding would push each one into the next class; libc's malloc does not.
///
/// Must run before the first allocation.
pub(crate) unsafe fn calibrate(api: &Api) {
    let blocks: [_; 32] = std::array::from_fn(|index| {
        // SAFETY: allocating has no precondition.
        unsafe { (api.Alloc)(CACHE_LINE << (index % 12)) }
    });
    if blocks.iter().all(|block| block.addr() % CACHE_LINE == 0) {
        NATURAL_ALIGNMENT.store(CACHE_LINE, Relaxed);
    }
    for block in blocks {
        // SAFETY: allocated above.
        unsafe { (api.Free)(block) };
    }
}

/// Asks the server for memory, and gives null if there is none.
fn request(api: &Api, size: usize, zeroed: bool) -> *mut u8 {
    // SAFETY: allocating has no precondition.
    let block = unsafe {
        match (zeroed, api.TryAlloc, api.TryCalloc) {
            (false, Some(try_alloc), _) => try_alloc(size),
            (true, _, Some(try_calloc)) => try_calloc(1, size),
            _ if size >= REHEARSE_FROM && !system_can_map(size) => ptr::null_mut(),
            (false, ..) => (api.Alloc)(size),
            (true, ..) => (api.Calloc)(1, size),
        }
    };
    block.cast()
}

fn system_can_map(size: usize) -> bool {
    // SAFETY: the block is freed unused. `black_box` keeps the pair from being optimised away.
    unsafe {
        let block = std::hint::black_box(libc::malloc(size));
        libc::free(block);
        !block.is_null()
    }
}

fn is_padded(layout: Layout) -> bool {
    layout.align() > NATURAL_ALIGNMENT.load(Relaxed)
}

fn allocate(api: &Api, layout: Layout, zeroed: bool) -> *mut u8 {
    let padding = if is_padded(layout) { layout.align() } else { 0 };
    let mut block = request(api, layout.pad_to_align().size() + padding, zeroed);
    if block.is_null() {
        return block;
    }
    let misalignment = block.addr() % layout.align();
    if padding > 0 {
        // SAFETY: the block is word-aligned, so the aligned address lies one word to `padding`
        // bytes in. The word before it keeps the block's start for `dealloc`.
        unsafe {
            let aligned = block.add(padding - misalignment);
            aligned.cast::<*mut u8>().sub(1).write(block);
            block = aligned;
        }
    } else if misalignment != 0 {
        // SAFETY: allocated above. Refusing is the only sound answer if calibration was wrong.
        unsafe { (api.Free)(block.cast()) };
        return ptr::null_mut();
    }
    ALLOCATED.fetch_add(layout.size(), Relaxed);
    block
}

// SAFETY: blocks have the size and alignment asked for, and the server's allocator may be called
// from any thread. The API is bound before the module's first allocation or never, so a block
// always returns to the allocator that it came from.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match bound() {
            Some(api) => allocate(api, layout, false),
            // SAFETY: the caller's contract is the same.
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match bound() {
            Some(api) => allocate(api, layout, true),
            // SAFETY: the caller's contract is the same.
            None => unsafe { System.alloc_zeroed(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from this allocator with the same layout.
        unsafe {
            let Some(api) = bound() else {
                return System.dealloc(block, layout);
            };
            let start = if is_padded(layout) {
                block.cast::<*mut u8>().sub(1).read()
            } else {
                block
            };
            (api.Free)(start.cast());
        }
        ALLOCATED.fetch_sub(layout.size(), Relaxed);
    }
}
