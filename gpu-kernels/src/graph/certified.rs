//! A fast way to the same wide weighted draws: an arithmetic filter, as in exact geometry (Fortune and
//! Van Wyk, 1993).
//!
//! The draws of [`weighted`](super::weighted) lay the gaps end to end in the order of their heap's
//! leaves, and take the edge that covers a random point. The graph's integer weights give nearly the same
//! line, and they can be subtracted, so a draw needs only a few searches, which a warp makes 32 ways at a
//! time. Both lines are within a known margin of the true one. A point that is further than that from
//! both ends of its edge is *certified*: the real weights give that edge too.

use super::layout::RowRange;
use super::tuning::ROUNDING_BITS;
use super::weighted::{Gap, WeightedScratch, fraction_of};
use super::wide::{ballot, shuffle_u64};
use crate::device::{Span, Thread, WARP};
use crate::primitives::hash::Generator;

const LANES: usize = WARP as usize;
const LANE_BITS: u32 = WARP.ilog2();

/// The integer weights of a segment's gaps, as a tree of prefix sums with a child for each lane. A word
/// is the sum up to and including its child. Only that child's lane touches it, so no lane has to wait
/// for another.
struct GapSums<'a, T> {
    thread: &'a T,
    /// This lane's word of the root.
    root: u64,
    /// A word for each gap.
    lower: Span<u64>,
    /// If the root cannot reach all of those: a word for each 32 of them.
    middle: Span<u64>,
}

impl<'a, T: Thread> GapSums<'a, T> {
    /// Sums of zero for so many gaps. There are over 64, and `words` has two for each.
    #[inline(always)]
    unsafe fn new(thread: &'a T, words: Span<u64>, gaps: usize) -> Self {
        let lower = gaps.div_ceil(LANES) * LANES;
        let middle = if lower > LANES * LANES { lower.div_ceil(LANES * LANES) * LANES } else { 0 };
        let mut at = thread.lane_id() as usize;
        while at < lower + middle {
            words.set(at, 0);
            at += LANES;
        }
        Self { thread, root: 0, lower: words.part(0, lower), middle: words.part(lower, middle) }
    }

    /// Adds `change`, which may wrap, to the weight of the gap at `rank`.
    #[inline(always)]
    unsafe fn add(&mut self, rank: u32, change: u64) {
        let lane = self.thread.lane_id();
        let changed = |word: u64, child: u32| {
            word.wrapping_add(if lane >= child % WARP { change } else { 0 })
        };
        let add_in = |level: Span<u64>, child: u32| {
            let at = (child & !(WARP - 1) | lane) as usize;
            level.set(at, changed(level.get(at), child));
            child >> LANE_BITS
        };
        let mut child = add_in(self.lower, rank);
        if !self.middle.is_empty() {
            child = add_in(self.middle, child);
        }
        self.root = changed(self.root, child);
    }

    /// Returns the child of `parent` that covers `point`, and the point within that child.
    #[inline(always)]
    unsafe fn descend(&self, parent: u32, word: u64, point: u64) -> (u32, u64) {
        let passed = ballot(self.thread, word <= point).count_ones();
        let before = shuffle_u64(self.thread, word, passed.max(1) - 1);
        (parent * WARP + passed, point - if passed > 0 { before } else { 0 })
    }

    /// Returns the rank of the gap that covers `point`, and the point within that gap.
    #[inline(always)]
    unsafe fn find(&self, point: u64) -> (u32, u64) {
        let word = |level: Span<u64>, parent: u32| {
            level.get((parent * WARP + self.thread.lane_id()) as usize)
        };
        let (mut child, mut point) = self.descend(0, self.root, point);
        if !self.middle.is_empty() {
            (child, point) = self.descend(child, word(self.middle, child), point);
        }
        self.descend(child, word(self.lower, child), point)
    }
}

/// The position in `gap` whose integer weight covers `point`.
#[inline(always)]
unsafe fn position_at(thread: &impl Thread, cumulative: Span<u64>, gap: Gap, point: u64) -> usize {
    let base = cumulative.get(gap.start);
    let mut rest = gap;
    while rest.end - rest.start > 1 {
        let step = (rest.end - rest.start).div_ceil(LANES);
        let probe = rest.end.min(rest.start + (thread.lane_id() as usize + 1) * step);
        let passed = ballot(thread, cumulative.get(probe).wrapping_sub(base) <= point).count_ones();
        rest.start += passed as usize * step;
        rest.end = rest.end.min(rest.start + step);
    }
    rest.start
}

/// Makes the draws of [`WeightedScratch::distinct`] for a row without excluded edges, if there are more
/// than 64. It gives up, and returns false, at the first that it cannot certify. All lanes of the warp call
/// it together.
#[inline(always)]
pub(super) unsafe fn draw_certified(
    thread: &impl Thread,
    scratch: WeightedScratch,
    cumulative: Span<u64>,
    row: RowRange,
    random: Generator,
) -> bool {
    let WeightedScratch { edges, gaps, heap } = scratch;
    let is_writer = thread.lane_id() == 0;
    let draws = edges.len() as u32;
    // From left to right, a heap has the leaves of its lowest level and then those of the level above.
    let upper_leaves = (2 << (u32::BITS - 1 - (draws - 1).leading_zeros())) - draws;
    let rank_of = |leaf: u32| {
        if leaf < upper_leaves { leaf + draws - upper_leaves } else { leaf - upper_leaves }
    };

    let mut sums = GapSums::new(thread, heap.cast(), edges.len());
    let whole = Gap { start: row.start, end: row.start + row.len };
    let mut total = cumulative.get(whole.end).wrapping_sub(cumulative.get(whole.start));
    sums.add(rank_of(0), total);
    if is_writer {
        gaps.set(rank_of(0) as usize, whole);
    }
    for j in 0..draws {
        thread.sync_warp();
        let (rank, point) = sums.find(fraction_of(random.bits(j.into()), total));
        let gap = gaps.get(rank as usize);
        let position = position_at(thread, cumulative, gap, point);
        let up_to =
            |position: usize| cumulative.get(position).wrapping_sub(cumulative.get(gap.start));
        let before = up_to(position);
        let after = up_to(position + 1);
        let weight = up_to(gap.end);
        // Each integer weight is off by at most 1, which moves both the point and the ends of the edge.
        let margin = 2 * row.len as u64 + (total >> ROUNDING_BITS) + 2;
        if point - before < margin || after - point <= margin {
            return false;
        }
        thread.sync_warp();
        // After the last draw there is no free leaf, and nothing reads the gaps again.
        let next = rank_of((j + 1).min(draws - 1));
        if is_writer {
            edges.set(j as usize, (position - row.start) as u64);
            gaps.set(rank as usize, gap.beside(position, false));
            gaps.set(next as usize, gap.beside(position, true));
        }
        sums.add(rank, before.wrapping_sub(weight));
        sums.add(next, weight - after);
        total -= after - before;
    }
    true
}
