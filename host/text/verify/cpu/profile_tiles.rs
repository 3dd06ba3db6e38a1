//! Sharing the profiles of a multi-pass scorer's queries among the lanes of vectors.

use std::ops::Range;

use gpu_kernels::multipass::group::CoopGroup;
use gpu_kernels::multipass::profile::{GIVEN, HEADER_WORDS, Profile, Strided};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::scorers::affix::trim;

use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;

/// The bits of all lanes.
pub const TILE_BITS: u32 = 512;

/// The fewest queries that repay the lanes of a vector.
const LANES_FROM: usize = 4;
/// About how many times as fast a lane is as a pair that is taken alone.
const GAIN: f64 = 6.0;
/// A pair takes as long as this many cells, besides its own.
const PAIR_CELLS: f64 = 400.0;
/// The most pairs that are sampled to choose between the two.
const SAMPLED: usize = 64;

/// As many queries as a vector has lanes. Those are as narrow as the longest query allows.
pub struct ProfileTile {
    pub positions: Range<usize>,
    pub lane_bits: u32,
}

/// One thread, which only compares symbols.
struct Sampling;

impl CoopGroup for Sampling {}

/// Whether lanes are faster than taking the pairs one by one. Lanes fill every table. A pair alone is skipped if its
/// sketches rule out `threshold`, and loses its common ends if the scorer counts edits. The profiles are in host memory.
pub unsafe fn lanes_pay<S: MultiPass>(
    scorer: S,
    queries: &SortedRange,
    targets: &SortedRange,
    threshold: f64,
) -> bool {
    let cells = |[a, b]: [Strided; 2]| PAIR_CELLS + f64::from(a.len) * f64::from(b.len);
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
                alone += cells(if S::EDITS.is_some() { trim(&Sampling, pair) } else { pair });
            }
        }
    }
    GAIN * alone > in_lanes
}

/// Cuts profiles of symbols into tiles, from the longest down.
pub fn tiles(queries: &SortedRange) -> Result<Vec<ProfileTile>> {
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

/// The index and the symbols of the profile at a `position`, which is in host memory.
#[inline(always)]
pub unsafe fn symbols_at<'a>(side: &'a SortedRange, position: usize) -> (u32, &'a [u32]) {
    // SAFETY: the caller's contract.
    unsafe {
        let (index, text) = side.view().get(position as u32);
        (index, Profile::new(text).spelling(GIVEN).span().as_slice())
    }
}
