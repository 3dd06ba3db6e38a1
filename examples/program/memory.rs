//! Ending a program with an error, and not with an abort or a kill, when the host's memory runs out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

use warpwright::_internal::fits_host;

/// The system's allocator, within the limits of the machine, the container and the process.
struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

/// The result of `allocate`, which takes so many more `bytes`.
fn checked(bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let start = fits_host(bytes).map_or(std::ptr::null_mut(), |()| allocate());
    if start.is_null() {
        // Writing to stderr allocates nothing.
        _ = writeln!(
            std::io::stderr(),
            "error: out of host memory: {bytes} bytes could not be allocated"
        );
        std::process::exit(1);
    }
    start
}

// SAFETY: each method passes its arguments on to the system's allocator, or does not return.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        checked(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        checked(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract.
        checked(size.saturating_sub(layout.size()), || unsafe {
            System.realloc(start, layout, size)
        })
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(start, layout) }
    }
}
