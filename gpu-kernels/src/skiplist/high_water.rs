//! The high-water mark of a map of integers: the least number from 0 on that is above every value that the
//! map has held. Row numbers start there.

use super::batch::INSERT;
use crate::device::{Kernel, Span, Thread, WARP, atomic, unroll};
use crate::primitives::column::{Column, Encoding, Format};

/// The device view of a mark.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HighWaterMark {
    /// Optional: the one word that holds it. It stays at `u64::MAX` if that is among the values.
    pub word: Span<u64>,
    /// The type of the values.
    pub format: Format,
}

impl HighWaterMark {
    /// That of a map whose values are not integers.
    pub const NONE: Self = Self { word: Span::EMPTY, format: Format::of::<u64>(Encoding::Plain) };

    /// The mark that the value with these bits needs.
    #[inline(always)]
    pub fn above(&self, bits: u64) -> u64 {
        let is_negative = self.format.encode(bits) < self.format.encode(0);
        if is_negative { 0 } else { bits.saturating_add(1) }
    }

    /// Raises the mark to `number`. Reading first keeps most threads from queueing on it.
    #[inline(always)]
    pub unsafe fn raise(&self, number: u64) {
        if !self.word.is_empty() && atomic::load_u64(self.word.at(0)) < number {
            atomic::fetch_max_u64(self.word.at(0), number);
        }
    }
}

/// Raises a mark to an earlier one, and above the values that a batch inserts. Each warp reduces its
/// values to one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RaiseMark {
    /// The mark.
    pub mark: HighWaterMark,
    /// Optional: the word of the earlier mark.
    pub earlier: Span<u64>,
    /// The value of each operation.
    pub values: Column,
    /// Optional: their codes. Without them, all are inserts.
    pub codes: Span<u8>,
    /// The number of operations.
    pub len: usize,
}

impl RaiseMark {
    /// The mark before the batch.
    #[inline(always)]
    pub unsafe fn before(&self) -> u64 {
        if self.earlier.is_empty() { 0 } else { self.earlier.get(0) }
    }

    /// The mark that operation `i` needs.
    #[inline(always)]
    pub unsafe fn needed_by(&self, i: usize) -> u64 {
        let needed = self.mark.above(self.values.get(i));
        if self.codes.is_empty() || self.codes.get(i) == INSERT { needed } else { 0 }
    }
}

impl Kernel for RaiseMark {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let width = thread.block_dim() as usize;
        let mut i = thread.block_idx() as usize * width + thread.thread_idx() as usize;
        let mut greatest = self.before();
        while i < self.len {
            greatest = greatest.max(self.needed_by(i));
            i += thread.grid_dim() as usize * width;
        }
        unroll!(round < 5 => {
            let low = thread.shuffle_up(greatest as u32, 1 << round);
            let high = thread.shuffle_up((greatest >> 32) as u32, 1 << round);
            greatest = greatest.max(u64::from(high) << 32 | u64::from(low));
        });
        if thread.lane_id() == WARP - 1 {
            self.mark.raise(greatest);
        }
    }
}
