//! The passes that multi-pass scorers share.

use super::group::{CoopGroup, OneThread, WholeBlock};
use super::profile::{Line, Profile};
use super::{lcs, matching, windows};
use crate::device::Thread;

/// A group that runs them. The CPU has its own ways to the same results.
pub trait Passes: CoopGroup {
    /// See [`lcs::length`].
    #[inline(always)]
    unsafe fn common_length(&self, pair: [Line; 2], scratch: Line) -> u32 {
        lcs::length(self, pair, scratch)
    }

    /// See [`matching::count`].
    #[inline(always)]
    unsafe fn matches(&self, pair: [Profile; 2], scratch: Line) -> [u32; 2] {
        matching::count(self, pair, scratch)
    }

    /// See [`windows::best`]. Windows that score under `least` percent may be passed over.
    #[inline(always)]
    unsafe fn best_window(
        &self,
        pair: [Line; 2],
        absent: u32,
        _least: f32,
        scratch: Line,
    ) -> [u32; 2] {
        windows::best(self, pair, absent, scratch)
    }
}

impl<T: Thread> Passes for OneThread<'_, T> {}

impl<T: Thread> Passes for WholeBlock<'_, T> {}
