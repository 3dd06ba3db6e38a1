//! Sharing the profiles of a multi-pass scorer's queries among the lanes of vectors.

use std::ops::Range;

use gpu_kernels::align::slide::OneCore;
use gpu_kernels::multipass::profile::{GIVEN, HEADER_WORDS, Profile, Strided};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::scorers::affix::trim;
use rayon::prelude::*;

use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;
use crate::text::verify::Grid;

/// The bits of all lanes.
pub const TILE_BITS: u32 = 512;

/// The fewest queries that repay the lanes of a vector.
const LANES_FROM: usize = 4;
/// About how many times as fast a lane is as a pair that is taken alone.
const GAIN: f64 = 6.0;
/// A pair takes as long as this many cells, besides its own.
const OVERHEAD_CELLS: f64 = 400.0;
/// The most pairs that are sampled to choose between the two.
const SAMPLED: usize = 64;

/// As many queries as a vector has lanes. Those are as narrow as the longest query allows.
pub struct ProfileTile {
    pub positions: Range<usize>,
    pub lane_bits: u32,
}

/// Whether lanes are faster than taking the pairs one by one. Lanes fill every table. A pair alone is skipped if its
/// sketches rule out `threshold`, and loses its common ends if the scorer counts edits. The profiles are in host memory.
pub unsafe fn lanes_pay<S: MultiPass>(
    scorer: S,
    queries: &SortedRange,
    targets: &SortedRange,
    threshold: f64,
) -> bool {
    let cells = |[a, b]: [Strided; 2]| OVERHEAD_CELLS + f64::from(a.len) * f64::from(b.len);
    let prefilter = scorer.prefilter(threshold);
    let samples = if queries.count() < LANES_FROM {
        0
    } else {
        SAMPLED.min(queries.count() * targets.count())
    };
    let mut in_lanes = 0.0;
    let mut alone = 0.0;
    for sample in 0..samples {
        // SAFETY: the caller's contract.
        unsafe {
            let profile = |side: &SortedRange, nth: usize| {
                Profile::new(side.view().get((nth * side.count() / samples) as u32).1)
            };
            // Both sides are in order of length, and the stride pairs unlike lengths too.
            let [a, b] = [profile(queries, sample), profile(targets, (sample * 37 + 1) % samples)];
            let pair = [a.spelling(GIVEN), b.spelling(GIVEN)];
            in_lanes += cells(pair);
            if scorer.may_reach(&a.header().sketch, &b.header().sketch, prefilter) {
                alone += cells(if S::EDITS.is_some() { trim(&OneCore, pair) } else { pair });
            }
        }
    }
    GAIN * alone > in_lanes
}

/// Cuts profiles of symbols into tiles, from the longest down.
fn tiles(queries: &SortedRange) -> Result<Vec<ProfileTile>> {
    let mut tiles = Vec::new();
    let mut end = queries.count();
    while end > 0 {
        let longest = queries.len_at(end - 1) - HEADER_WORDS as u32;
        let lane_bits = longest.next_power_of_two().clamp(16, 64);
        let start = end.saturating_sub((TILE_BITS / lane_bits) as usize);
        reserve::push(&mut tiles, ProfileTile { positions: start..end, lane_bits })?;
        end = start;
    }
    Ok(tiles)
}

/// Runs `work` on all threads, for each tile of the `queries` and each range of up to `each` of so many `targets`.
/// It stops once the grid's sink is full.
pub unsafe fn for_each_tile(
    grid: &Grid,
    queries: &SortedRange,
    targets: usize,
    each: usize,
    work: impl Fn(&ProfileTile, Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    let tiles = tiles(queries)?;
    let ranges = targets.div_ceil(each);
    (0..tiles.len() * ranges).into_par_iter().try_for_each(|task| {
        // SAFETY: the caller's contract.
        if unsafe { grid.sink.is_full() } {
            return Ok(());
        }
        let first = task % ranges * each;
        work(&tiles[task / ranges], first..targets.min(first + each))
    })
}
