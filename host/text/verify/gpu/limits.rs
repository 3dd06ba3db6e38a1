//! How much one launch may do.

use crate::device::Device;
use crate::text::tuning::{EMULATED, LAUNCH_CELLS, WINDOW_STEPS};

pub(super) struct Limits {
    /// The cells, at the pace of a scorer's fastest kernels.
    pub cells: u64,
    /// The steps of the wavefront.
    pub window: u32,
}

impl Limits {
    /// For kernels whose cells take `cost` times as long as those of LCS.
    pub fn of(device: &Device, cost: u32) -> Self {
        let engine = device.engine();
        let (cells, window) =
            if engine.is_emulated() { EMULATED } else { (LAUNCH_CELLS, WINDOW_STEPS) };
        Self { cells: cells * engine.multiprocessors() as u64 / u64::from(cost), window }
    }
}
