//! One pass of a stable radix sort, lowest digit first.
//!
//! A block is one warp and owns a chunk of the keys. [`CountDigits`] counts each digit in each
//! chunk; a prefix sum over those counts, digit by digit, gives every chunk its places; and
//! [`Scatter`] moves the keys there, ranking the lanes that share a digit with one warp match.

use super::tuning::RADIX_BITS;
use crate::device::{Kernel, Span, Thread, WARP};

/// The values that a digit can take.
pub const DIGITS: u32 = 1 << RADIX_BITS;

/// Shared memory that both kernels need: a counter for each digit.
pub const SHARED_BYTES: u32 = DIGITS * 4;

/// What the two kernels of a pass share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pass {
    /// The keys, in the order that the last pass left.
    pub keys: Span<u64>,
    /// For each digit and then each chunk: its count, and after the prefix sum its first place.
    pub places: Span<u64>,
    /// Keys in a chunk: a multiple of the warp size, below 2^32.
    pub chunk: usize,
    /// The position of the digit's lowest bit.
    pub shift: u32,
}

impl Pass {
    /// Zeroes the counters and returns the bounds of this warp's chunk.
    #[inline(always)]
    unsafe fn begin(&self, thread: &impl Thread) -> (usize, usize) {
        for round in 0..DIGITS / WARP {
            thread.shared_store((round * WARP + thread.lane_id()) * 4, 0);
        }
        thread.sync_warp();
        let start = thread.block_idx() as usize * self.chunk;
        (start, self.keys.len().min(start + self.chunk))
    }

    #[inline(always)]
    fn digit(&self, key: u64) -> u32 {
        (key >> self.shift) as u32 % DIGITS
    }

    #[inline(always)]
    fn place_index(thread: &impl Thread, digit: u32) -> usize {
        (digit * thread.grid_dim() + thread.block_idx()) as usize
    }
}

/// Counts the digits of each chunk.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountDigits(pub Pass);

impl Kernel for CountDigits {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let pass = &self.0;
        let (start, end) = pass.begin(thread);
        let mut i = start + thread.lane_id() as usize;
        while i < end {
            thread.shared_add(pass.digit(pass.keys.get(i)) * 4, 1);
            i += WARP as usize;
        }
        thread.sync_warp();
        for round in 0..DIGITS / WARP {
            let digit = round * WARP + thread.lane_id();
            pass.places.set(Pass::place_index(thread, digit), thread.shared_word(digit * 4).into());
        }
    }
}

/// Moves keys, and their values if there are any, to their places.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scatter {
    /// The pass, with its prefix sum done.
    pub pass: Pass,
    /// Optional: a value for each key.
    pub values: Span<u64>,
    /// Room for the keys.
    pub keys_out: Span<u64>,
    /// Room for the values.
    pub values_out: Span<u64>,
}

impl Kernel for Scatter {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let pass = &self.pass;
        let (mut tile, end) = pass.begin(thread);
        while tile < end {
            let i = tile + thread.lane_id() as usize;
            let key = if i < end { pass.keys.get(i) } else { 0 };
            let digit = pass.digit(key);
            // Lanes past the end come last, so they never raise the rank of a real key.
            let peers_below = thread.match_any(digit) & ((1 << thread.lane_id()) - 1);
            let rank = thread.shared_word(digit * 4) + peers_below.count_ones();
            thread.sync_warp();
            thread.shared_add(digit * 4, 1);
            thread.sync_warp();
            if i < end {
                let to = pass.places.get(Pass::place_index(thread, digit)) as usize + rank as usize;
                self.keys_out.set(to, key);
                if !self.values.is_empty() {
                    self.values_out.set(to, self.values.get(i));
                }
            }
            tile += WARP as usize;
        }
    }
}
