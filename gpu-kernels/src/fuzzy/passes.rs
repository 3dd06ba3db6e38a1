//! The passes that judges share.

use super::record::{Line, Record};
use super::team::{Alone, Block, Team};
use super::{common, matching, windows};
use crate::device::Thread;

/// A team that runs them. The CPU has its own ways to the same results.
pub trait Passes: Team {
    /// See [`common::length`].
    #[inline(always)]
    unsafe fn common_length(&self, pair: [Line; 2], scratch: Line) -> u32 {
        common::length(self, pair, scratch)
    }

    /// See [`matching::count`].
    #[inline(always)]
    unsafe fn matches(&self, pair: [Record; 2], scratch: Line) -> [u32; 2] {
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

impl<T: Thread> Passes for Alone<'_, T> {}

impl<T: Thread> Passes for Block<'_, T> {}
