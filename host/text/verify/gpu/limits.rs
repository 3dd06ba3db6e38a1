//! How much one launch may do, so that none trips the watchdog of a GPU that drives a display.

use crate::Device;
use crate::text::tuning::{LAUNCH_CELLS, LONGEST_PAIR, SEARCHED_CELLS, SWEPT_FROM, WINDOW_STEPS};

pub struct Limits {
    /// The cells, at the pace of a scorer's fastest kernels.
    pub cells: u64,
    /// The steps of the wavefront.
    pub window: u32,
    /// The nanoseconds that one group may spend on a multi-pass pair.
    pub pair_time: f64,
    /// A longer pair is swept by the GPU if both its sequences have this many symbols.
    pub swept_from: u32,
    /// The fewest cells with which a pair of a batch gets a search.
    pub searched_from: u64,
}

impl Limits {
    /// For kernels whose cells take `cost` times as long as those of LCS.
    pub fn of(device: &Device, cost: u32) -> Self {
        let cells = LAUNCH_CELLS * device.engine().multiprocessors() as u64;
        // On the emulator, small tests reach the limits.
        let is_small = device.engine().is_emulated();
        Self {
            cells: if is_small { 1 << 26 } else { cells } / u64::from(cost),
            window: if is_small { 1 << 6 } else { WINDOW_STEPS },
            pair_time: if is_small { 1e6 } else { LONGEST_PAIR },
            swept_from: if is_small { 512 } else { SWEPT_FROM },
            searched_from: if is_small { 1 << 17 } else { SEARCHED_CELLS },
        }
    }
}
