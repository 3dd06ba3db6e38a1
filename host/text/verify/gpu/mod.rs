//! Launching the GPU's string kernels.
//!
//! For a bit-parallel scorer, `kernel_choice` shares a grid out between `tiles` and `pairs`. Pairs go on to
//! the planes kernel or the `wavefront`, with their `alphabet` made small first. Long ones get `searches`, which try
//! `fronts` before that. The other scorers go
//! through `multipass`, which leaves pairs that are too long for one launch to `long_pairs`.

mod alphabet;
pub mod fronts;
mod kernel_choice;
mod limits;
mod long_pairs;
pub mod multipass;
pub mod pairs;
pub mod searches;
mod tiles;
pub mod wavefront;

pub use alphabet::{Alphabet, Numbered};
use gpu_kernels::text::{BitParallel, ReportScores};
use kernel_choice::KernelChoice;

use super::{Grid, PairBatch, Zip};
use crate::Result;

pub use limits::Limits;

pub unsafe fn grid(scorer: impl BitParallel, grid: &Grid) -> Result<()> {
    let choice = KernelChoice::new(scorer, grid);
    let [short_queries, long_queries] = grid.queries.split(choice.long_from);
    let [short_targets, long_targets] = grid.targets.split(choice.long_from);
    tiles::run(scorer, &grid.of(long_queries, short_targets), false)?;
    tiles::run(scorer, &grid.of(short_queries, long_targets), true)?;
    tiles::run(scorer, &grid.of(short_queries, short_targets), choice.swapped)?;
    pairs::run(scorer, &grid.of(long_queries, long_targets).pairs())?;
    report(scorer, &grid.pairs())
}

pub unsafe fn zip(scorer: impl BitParallel, zip: &Zip) -> Result<()> {
    let pieces = zip.upload()?;
    pairs::run(scorer, &zip.pairs(&pieces)).and_then(|()| report(scorer, &zip.pairs(&pieces)))
}

/// Turns the measures of all pairs into reported scores, if the sink's cells are scores.
unsafe fn report(scorer: impl BitParallel, batch: &PairBatch) -> Result<()> {
    let [queries, targets] = batch.pieces.map(|piece| piece.view().offsets);
    let report = ReportScores { sink: batch.pairs.sink, queries, targets, scorer };
    batch.env.device.for_each(if report.sink.cell > 1 { batch.size.count } else { 0 }, report)
}
