//! The thin layer between kernels and hardware, and the only place with intrinsics.
//!
//! Operations that need other threads are methods of [`Thread`], [`Warp`] and [`SharedMemory`], which the
//! GPU and the tests' emulator implement. Atomics and carry chains have one body for each target.

pub mod atomic;
pub mod bits;
pub mod carry;

mod kernel;
mod modules;
#[cfg(target_arch = "nvptx64")]
pub mod nvptx;
mod span;

#[cfg(not(target_arch = "nvptx64"))]
use core::sync::atomic::{AtomicU32, AtomicU64};

pub use kernel::{Exported, Kernel};
pub(crate) use kernel::{export_functions, exports, name_exports, unroll};
pub use modules::Module;
pub use span::{Span, partition_point};

/// Lanes in a warp.
pub const WARP: u32 = 32;

/// One thread of a one-dimensional launch.
pub trait Thread: Warp + SharedMemory {
    /// This thread's index in its block.
    fn thread_idx(&self) -> u32;
    /// This block's index in the grid.
    fn block_idx(&self) -> u32;
    /// Threads in a block: a multiple of [`WARP`].
    fn block_dim(&self) -> u32;
    /// Blocks in the grid.
    fn grid_dim(&self) -> u32;
    /// Waits for the whole block, every thread of which must get here.
    unsafe fn sync_threads(&self);
    /// Gives way to other warps, inside a loop that waits for another block.
    fn pause(&self);

    /// Tells the assembler that blocks have up to `THREADS` threads, and that `BLOCKS` of them on a
    /// multiprocessor are enough. It then uses the registers which that leaves, and no more.
    #[inline(always)]
    fn launch_bounds<const THREADS: u32, const BLOCKS: u32>(&self) {}

    /// This thread's index in its warp.
    #[inline(always)]
    fn lane_id(&self) -> u32 {
        self.thread_idx() % WARP
    }
}

/// Exchanges within a warp. All 32 lanes must make each call.
pub trait Warp {
    /// Waits for the warp, and orders its accesses to shared memory.
    unsafe fn sync_warp(&self);
    /// The `value` of `lane`.
    unsafe fn shuffle(&self, value: u32, lane: u32) -> u32;
    /// The `value` of the lane `delta` below, or this lane's own if there is none.
    unsafe fn shuffle_up(&self, value: u32, delta: u32) -> u32;
    /// Whether `value` is true in some lane.
    unsafe fn any(&self, value: bool) -> bool;
    /// The mask of the lanes in which `value` is true.
    unsafe fn ballot(&self, value: bool) -> u32;
    /// The mask of the lanes that hold the same `value`.
    unsafe fn match_any(&self, value: u32) -> u32;
}

/// The block's shared memory, addressed in bytes. Accesses are aligned to their size.
pub trait SharedMemory {
    /// Reads 1, 2 or 4 words in one access.
    unsafe fn shared_load<const N: usize>(&self, at: u32) -> [u32; N];
    /// Its first `words`, as ordinary memory.
    unsafe fn shared_span(&self, words: u32) -> Span<u32>;
    /// Reads a byte.
    unsafe fn shared_load_byte(&self, at: u32) -> u32;
    /// Writes a word.
    unsafe fn shared_store(&self, at: u32, value: u32);
    /// Writes the low byte of `value`.
    unsafe fn shared_store_byte(&self, at: u32, value: u32);
    /// Adds to a word atomically, and returns the old one.
    unsafe fn shared_add(&self, at: u32, value: u32) -> u32;
    /// Lowers a word to `value` atomically.
    unsafe fn shared_min(&self, at: u32, value: u32);
    /// Writes a word atomically if it is 0, and returns the old one.
    unsafe fn shared_claim(&self, at: u32, value: u32) -> u32;

    /// Reads a word.
    #[inline(always)]
    unsafe fn shared_word(&self, at: u32) -> u32 {
        self.shared_load::<1>(at)[0]
    }

    /// Reads two words as one number.
    #[inline(always)]
    unsafe fn shared_load_u64(&self, at: u32) -> u64 {
        let [low, high] = self.shared_load(at);
        u64::from(high) << 32 | u64::from(low)
    }

    /// Writes one number as two words.
    #[inline(always)]
    unsafe fn shared_store_u64(&self, at: u32, value: u64) {
        self.shared_store(at, value as u32);
        self.shared_store(at + 4, (value >> 32) as u32);
    }
}
