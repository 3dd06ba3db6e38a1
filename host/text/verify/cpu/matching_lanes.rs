//! Jaro's matches for a grid of short sequences, with a query in each lane of the processor's vectors.
//!
//! Each lane marks its columns as [`matching`](gpu_kernels::multipass::matching) does, in one word. The scorer
//! then turns the counts into a score as it always does.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32, u32x16, u64x8};
use gpu_kernels::multipass::matching::match_window;
use gpu_kernels::multipass::{CoopGroup, GIVEN, MultiPass, Passes, Profile, Strided};
use gpu_kernels::text::Sink;

use super::masks::Masks;
use super::tiles::{VECTOR_BITS, for_each_tile, lane_bits, symbols};
use super::vector::{Vector, in_use};
use crate::Result;
use crate::text::input::{SizeBound, SortedRange};
use crate::text::verify::Grid;

/// The most symbols in a query.
pub const MOST_COLUMNS: u32 = 64;
/// The most in a target.
pub const MOST_ROWS: u32 = 128;
/// The most targets in a task.
const TASK: SizeBound = SizeBound { sequences: 1024, symbols: u64::MAX };

/// A group whose matches have been counted already.
struct Counted([u32; 2]);

impl CoopGroup for Counted {}

impl Passes for Counted {
    #[inline(always)]
    unsafe fn matches(&self, _pair: [Profile; 2], _scratch: Strided) -> [u32; 2] {
        self.0
    }
}

/// The grid's queries and targets are short enough, and the scorer only counts matches.
pub unsafe fn compare(scorer: impl MultiPass, grid: &Grid) -> Result<()> {
    for_each_tile(grid, false, |len| VECTOR_BITS / lane_bits(len), TASK, &|queries, targets| {
        let bits = lane_bits(queries.lens().1);
        let lanes = Vec::from_iter(queries.texts().map(|(at, text)| (at, Profile::new(text))));
        Masks::<8>::with(|masks| {
            for (lane, (_, query)) in symbols(queries).enumerate() {
                masks.add(lane * bits, query.iter().copied());
            }
            dispatch!(Level::new(), simd => match bits {
                16 => run::<_, u16x32<_>>(simd, scorer, &grid.sink, masks, &lanes, targets),
                32 => run::<_, u32x16<_>>(simd, scorer, &grid.sink, masks, &lanes, targets),
                _ => run::<_, u64x8<_>>(simd, scorer, &grid.sink, masks, &lanes, targets),
            });
        })
    })
}

#[inline(always)]
unsafe fn run<I: Simd, V: Vector<I>>(
    simd: I,
    scorer: impl MultiPass,
    sink: &Sink,
    masks: &Masks<'_, 8>,
    lanes: &[(u32, Profile)],
    targets: SortedRange,
) {
    let zero = V::of(simd, 0);
    let one = V::of(simd, 1);
    let lens = || lanes.iter().map(|lane| lane.1.spelling(GIVEN).len);
    let [columns]: [V; 1] = in_use(simd, lens());
    let mut taken = [zero; MOST_ROWS as usize];
    let mut windows = zero;
    let mut first_near = zero;
    let mut windows_for = None;
    for (target, text) in targets.texts() {
        let profile = Profile::new(text);
        let rows = profile.spelling(GIVEN).span().as_slice();
        if windows_for.replace(rows.len()) != Some(rows.len()) {
            let each = || lens().map(|len| match_window(rows.len() as u32, len));
            (0..).zip(each()).for_each(|(lane, own)| windows[lane] = V::element(own.into()));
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
            let counted = Counted([counts[0][lane].into() as u32, counts[1][lane].into() as u32]);
            let key = scorer.rank_key(&counted, [own, profile], 0.0, own.spelling(GIVEN));
            sink.put_key(query, target, key, scorer.reported(key));
        }
    }
}
