//! Launching the GPU's string kernels.
//!
//! For a bit-parallel scorer, `kernel_choice` shares a grid out between `tiles` and `pairs`. Pairs go on to
//! the planes kernel or the `wavefront`, with their `alphabet` made small first. Long ones get `searches`, which try
//! `fronts` before that. The other scorers go
//! through `multipass`, which leaves pairs that are too long for one launch to `long_pairs`.
//!
//! # Safety
//!
//! The `unsafe` functions need texts, and sinks, that are live on the device.

mod alphabet;
pub mod fronts;
mod kernel_choice;
mod limits;
mod long_pairs;
pub mod multipass;
mod pairs;
pub mod searches;
mod tiles;
pub mod wavefront;

pub use alphabet::{Alphabet, Numbered};
use gpu_kernels::text::scorer::BitParallel;
use kernel_choice::KernelChoice;
pub use limits::Limits;
pub use pairs::PairWork;

use super::Grid;
use crate::error::Result;

pub unsafe fn grid(scorer: impl BitParallel, grid: &Grid) -> Result<()> {
    let choice = KernelChoice::new(scorer, grid);
    let [short_queries, long_queries] = grid.queries.split(choice.long_from);
    let [short_targets, long_targets] = grid.targets.split(choice.long_from);
    // The tile kernel takes its columns, its rows, and whether the rows are the queries.
    // SAFETY: the caller's contract.
    unsafe {
        tiles::run(scorer, grid, &long_queries, &short_targets, false)?;
        tiles::run(scorer, grid, &long_targets, &short_queries, true)?;
        match choice.swapped {
            false => tiles::run(scorer, grid, &short_queries, &short_targets, false),
            true => tiles::run(scorer, grid, &short_targets, &short_queries, true),
        }?;
        PairWork::grid(grid, [long_queries, long_targets]).run(scorer)
    }
}
