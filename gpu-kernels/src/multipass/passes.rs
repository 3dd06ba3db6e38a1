//! The passes that multi-pass scorers share.

use super::lcs::LcsPass;
use super::{CoopGroup, OneThread, PassTable, Profile, Strided, WholeBlock, matching, windows};
use crate::device::Thread;

/// A group that runs them. The CPU replaces them with faster ways to the same results.
pub trait Passes: CoopGroup {
    /// The length of a longest common subsequence. `scratch` has a word for each 32 symbols of the first.
    #[inline(always)]
    unsafe fn common_length(&self, [rows, columns]: [Strided; 2], scratch: Strided) -> u32 {
        self.run(LcsPass, &PassTable { rows, columns, scratch })[0]
    }

    /// See [`matching::count`].
    #[inline(always)]
    unsafe fn matches(&self, pair: [Profile; 2], scratch: Strided) -> [u32; 2] {
        matching::count(self, pair, scratch)
    }

    /// See [`windows::best`]. Windows that score under `least` percent may be passed over.
    #[inline(always)]
    unsafe fn best_window(
        &self,
        pair: [Strided; 2],
        absent: u32,
        _least: f32,
        scratch: Strided,
    ) -> [u32; 2] {
        windows::best(self, pair, absent, scratch)
    }
}

impl<T: Thread> Passes for OneThread<'_, T> {}

impl<T: Thread> Passes for WholeBlock<'_, T> {}
