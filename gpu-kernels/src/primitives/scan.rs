//! Exclusive prefix sums: a Kogge-Stone scan in a warp, and reduce-then-scan across the device.
//!
//! A device-wide scan is two launches of one kernel. Each block owns a range of items. In the first
//! launch it writes the total of its range. In the second it adds up the totals before its own, and
//! scans its range. No block waits for another. Sums wrap around.

use super::tuning::SCAN_THREADS;
use crate::device::{Kernel, Span, Thread, WARP, unroll};

/// A scan, fused with the work that yields its input and uses its output.
pub trait Scan: Copy + Send + Sync {
    /// How many of the `launched` items exist; see [`ForEach::items`](super::each::ForEach::items).
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        launched
    }

    /// The amount that item `i` adds. It is called in both launches, so no other item's `emit` may
    /// change it.
    unsafe fn count(&self, i: usize) -> u64;

    /// Receives the sum of the counts before item `i`, and its own.
    unsafe fn emit(&self, i: usize, before: u64, count: u64);
}

/// Shared memory that [`ScanPass`] needs.
pub const SHARED_BYTES: u32 = SCAN_THREADS / WARP * 8;

/// The sum of `value` over this lane and those below it.
#[inline(always)]
pub unsafe fn warp_scan(thread: &impl Thread, value: u64) -> u64 {
    let mut sum = value;
    unroll!(round < 5 => {
        let low = thread.shuffle_up(sum as u32, 1 << round);
        let high = thread.shuffle_up((sum >> 32) as u32, 1 << round);
        if thread.lane_id() >= 1 << round {
            sum = sum.wrapping_add(u64::from(high) << 32 | u64::from(low));
        }
    });
    sum
}

/// Returns the sum of `value` over the threads before this one, and the sum over the whole block. The
/// block must have [`SCAN_THREADS`] threads, and the first [`SHARED_BYTES`] of its shared memory must
/// be free.
#[inline(always)]
pub(super) unsafe fn block_scan(thread: &impl Thread, value: u64) -> (u64, u64) {
    let inclusive = warp_scan(thread, value);
    let warp = thread.thread_idx() / WARP;
    if thread.lane_id() == WARP - 1 {
        thread.shared_store_u64(warp * 8, inclusive);
    }
    thread.sync_threads();
    let mut before = inclusive.wrapping_sub(value);
    let mut total = 0_u64;
    for other in 0..SCAN_THREADS / WARP {
        let sum = thread.shared_load_u64(other * 8);
        before = before.wrapping_add(if other < warp { sum } else { 0 });
        total = total.wrapping_add(sum);
    }
    thread.sync_threads();
    (before, total)
}

/// One of the two launches of a [`Scan`]. A grid of one block needs only the second.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScanPass<S> {
    /// The work.
    pub work: S,
    /// The most items there can be.
    pub items: usize,
    /// One total for each block.
    pub partials: Span<u64>,
    /// Optional: receives the sum of all counts.
    pub total: Span<u64>,
    /// Whether this is the second launch.
    pub emit: bool,
}

impl<S: Scan> Kernel for ScanPass<S> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        const TILE: usize = SCAN_THREADS as usize;
        let block = thread.block_idx() as usize;
        let offset = thread.thread_idx() as usize;
        let items = self.work.items(self.items);
        let run = items.div_ceil(TILE).div_ceil(thread.grid_dim().max(1) as usize) * TILE;
        let start = block * run;
        let end = items.min((block + 1) * run);

        let mut sum = 0_u64;
        let (mut i, last) = if self.emit { (offset, block) } else { (start + offset, end) };
        while i < last {
            sum =
                sum.wrapping_add(if self.emit { self.partials.get(i) } else { self.work.count(i) });
            i += TILE;
        }
        let (_, mut base) = block_scan(thread, sum);
        if !self.emit {
            if offset == 0 {
                self.partials.set(block, base);
            }
            return;
        }

        let mut tile = start;
        while tile < end {
            let i = tile + offset;
            let count = if i < end { self.work.count(i) } else { 0 };
            let (before, total) = block_scan(thread, count);
            if i < end {
                self.work.emit(i, base.wrapping_add(before), count);
            }
            base = base.wrapping_add(total);
            tile += TILE;
        }
        if offset == 0 && thread.block_idx() == thread.grid_dim() - 1 {
            self.total.set_if_present(0, base);
        }
    }
}
