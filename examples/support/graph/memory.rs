//! Ending with an error, and not an abort, when a graph's files do not fit in the host's memory.
//!
//! The readers fill strings, vectors and maps of many kinds, so the check is in the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Once;

use super::console::note;
use super::text::BLOCK;

/// Has run once the library knows the host's limit. Learning that may allocate.
static LIMIT_KNOWN: Once = Once::new();

/// The system's allocator, which ends the program with a message where it would fail.
pub struct ExitWhenFull;

impl ExitWhenFull {
    /// From now on, also refuses what the system would grant and then kill the program for.
    pub fn respect_the_hosts_limit() {
        LIMIT_KNOWN.call_once(|| _ = warpwright::fits_host(BLOCK));
    }
}

/// Returns what `allocate` does, which takes `needed` more bytes, unless that is null.
fn or_exit(needed: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    static REPORTED: Once = Once::new();
    let is_checked = needed >= BLOCK && LIMIT_KNOWN.is_completed();
    if !is_checked || warpwright::fits_host(needed).is_ok() {
        let start = allocate();
        if !start.is_null() {
            return start;
        }
    }
    // Neither of these allocates.
    REPORTED.call_once(|| {
        note(format_args!("error: out of host memory: {needed} bytes could not be allocated"));
    });
    std::process::exit(1)
}

// SAFETY: each call is the system allocator's with the same arguments, and none unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        or_exit(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        or_exit(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size.saturating_sub(layout.size());
        // SAFETY: the caller's contract.
        or_exit(growth, || unsafe { System.realloc(start, layout, size) })
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(start, layout) }
    }
}
