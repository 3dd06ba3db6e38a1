//! Jaro's matches for a grid of short sequences, with a query in each lane of the processor's vectors.
//!
//! Each lane marks its columns as [`matching`](gpu_kernels::multipass::matching) does, in one word. The scorer
//! then turns the counts into a score as it always does.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32, u32x16, u64x8};
use gpu_kernels::multipass::group::CoopGroup;
use gpu_kernels::multipass::matching::match_window;
use gpu_kernels::multipass::passes::Passes;
use gpu_kernels::multipass::profile::{GIVEN, Profile, Strided};
use gpu_kernels::multipass::scorer::MultiPass;

use super::masks::Masks;
use super::profile_tiles::{ProfileTile, for_each_tile};
use super::vector::{Vector, in_use};
use crate::error::Result;
use crate::text::input::store::SortedRange;
use crate::text::verify::Grid;

/// The most symbols in a query.
pub const MOST_COLUMNS: u32 = 64;
/// The most in a target.
pub const MOST_ROWS: u32 = 128;
/// The most targets in a task.
const TASK_TARGETS: usize = 1024;

/// A group whose matches have been counted already.
struct Counted([u32; 2]);

impl CoopGroup for Counted {}

impl Passes for Counted {
    #[inline(always)]
    unsafe fn matches(&self, _pair: [Profile; 2], _scratch: Strided) -> [u32; 2] {
        self.0
    }
}

/// Hands the grid's sink the pairs of some of its queries and targets, which are short enough. The scorer only counts matches.
pub unsafe fn compare(
    scorer: impl MultiPass,
    grid: &Grid,
    queries: &SortedRange,
    targets: &SortedRange,
) -> Result<()> {
    let work = |&ProfileTile { ref positions, lane_bits }: &ProfileTile, rows| {
        // SAFETY: the caller's contract.
        Masks::<8>::with(|masks| unsafe {
            let lanes = Vec::from_iter(
                positions
                    .clone()
                    .map(|position| queries.view().get(position as u32))
                    .map(|(index, text)| (index, Profile::new(text))),
            );
            for (lane, (_, profile)) in lanes.iter().enumerate() {
                masks.add(
                    lane * lane_bits as usize,
                    profile.spelling(GIVEN).span().as_slice().iter().copied(),
                );
            }
            dispatch!(Level::new(), simd => match lane_bits {
                16 => run::<_, u16x32<_>>(simd, scorer, grid, masks, &lanes, targets, rows),
                32 => run::<_, u32x16<_>>(simd, scorer, grid, masks, &lanes, targets, rows),
                _ => run::<_, u64x8<_>>(simd, scorer, grid, masks, &lanes, targets, rows),
            });
        })?;
        (grid.env.poll)()
    };
    // SAFETY: the caller's contract.
    unsafe { for_each_tile(grid, queries, targets.count(), TASK_TARGETS, work) }
}

#[inline(always)]
unsafe fn run<I: Simd, V: Vector<I>>(
    simd: I,
    scorer: impl MultiPass,
    grid: &Grid,
    masks: &Masks<'_, 8>,
    lanes: &[(u32, Profile)],
    targets: &SortedRange,
    positions: Range<usize>,
) {
    let zero = V::of(simd, 0);
    let one = V::of(simd, 1);
    let targets = targets.view();
    // SAFETY: the caller's contract.
    unsafe {
        let lens = || lanes.iter().map(|lane| lane.1.spelling(GIVEN).len);
        let [columns]: [V; 1] = in_use(simd, lens());
        let mut taken = [zero; MOST_ROWS as usize];
        let mut windows = zero;
        let mut first_near = zero;
        let mut windows_for = None;
        for position in positions {
            let (target, text) = targets.get(position as u32);
            let profile = Profile::new(text);
            let rows = profile.spelling(GIVEN).span().as_slice();
            if windows_for.replace(rows.len()) != Some(rows.len()) {
                let each = || lens().map(|len| match_window(rows.len() as u32, len));
                each()
                    .enumerate()
                    .for_each(|(lane, window)| windows[lane] = V::element(window.into()));
                [first_near] = in_use(simd, each().map(|window| window + 1));
            }
            let mut near = first_near;
            let mut free = columns;
            // This is negative while the window still has the first column.
            let mut ahead = zero - windows;
            for (&symbol, taken) in rows.iter().zip(&mut taken) {
                let candidates = V::load(simd, masks.of(symbol), 0) & near & free;
                *taken = candidates & (zero - candidates);
                free ^= *taken;
                near = (near + near) | (ahead >> (V::BITS - 1));
                ahead += one;
            }
            // Each row that has a match meets the next matched column.
            let matched = columns ^ free;
            let mut left = matched;
            let mut differing = zero;
            for (&symbol, &taken) in rows.iter().zip(&taken) {
                let has_match = zero - ((zero - taken) >> (V::BITS - 1));
                let next = left & (zero - left) & has_match;
                differing |= next & !V::load(simd, masks.of(symbol), 0);
                left ^= next;
            }
            let counts = [matched.count_ones(), differing.count_ones()];
            for (lane, &(query, own)) in lanes.iter().enumerate() {
                let counted =
                    Counted([counts[0][lane].into() as u32, counts[1][lane].into() as u32]);
                let key = scorer.rank_key(&counted, [own, profile], 0.0, own.spelling(GIVEN));
                grid.sink.put_key(query, target, key, scorer.reported(key));
            }
        }
    }
}
