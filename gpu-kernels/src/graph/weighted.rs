//! Weighted sampling, by inverse transform sampling over prefix sums, and over a sum tree (Wong and
//! Easton, 1980).
//!
//! A draw picks a random point below the row's total weight, and searches for the edge whose weight
//! covers it. All arithmetic is in integers or in correctly rounded steps, so every back end
//! agrees.
//!
//! Most draws search prefix sums of integer weights. Those are scaled to the row's greatest weight,
//! so they are too coarse once the heavy edges have been drawn, or lie in the future. Such draws
//! search a [`SumTree`] of the real weights instead. Each drawn edge cuts the row into [`Gap`]s,
//! whose weights are summed afresh. Nothing is subtracted, so the weight that is left stays
//! accurate however small it is.

use super::layout::{Adjacency, EdgeWeights, RowRange};
use super::tuning::{SHUFFLED_FANOUT, TREE_BITS, WEIGHT_BITS};
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::hash::{Generator, below};

/// The prefix sums of one row. They are differences within a prefix sum over the whole graph, which
/// may wrap.
#[derive(Clone, Copy)]
pub struct RowSums {
    sums: Span<u64>,
    base: u64,
}

impl RowSums {
    /// The part of `prefix_sums` that belongs to `row`.
    #[inline(always)]
    pub unsafe fn of(prefix_sums: Span<u64>, row: RowRange) -> Self {
        let sums = prefix_sums.part(row.start, row.len + 1);
        Self { sums, base: sums.get(0) }
    }

    /// The sum before an edge.
    #[inline(always)]
    pub unsafe fn before(self, edge: usize) -> u64 {
        self.sums.get(edge).wrapping_sub(self.base)
    }

    #[inline(always)]
    unsafe fn amount(self, edge: usize) -> u64 {
        self.before(edge + 1) - self.before(edge)
    }

    /// The sum over the whole row.
    #[inline(always)]
    pub unsafe fn total(self) -> u64 {
        self.before(self.sums.len() - 1)
    }

    /// The edge whose amount covers `point`, which is below the total.
    #[inline(always)]
    pub unsafe fn edge_at(self, point: u64) -> u64 {
        self.sums.skip(1).partition_point(|sum| sum.wrapping_sub(self.base) <= point) as u64
    }
}

/// A tree of sums over the weights of all edges. Level 0 is the weights themselves. Level `l` has a
/// sum for each complete block of 2^(`l`·[`TREE_BITS`]) edges. If it has `n` sums, they are
/// `sums[n..2 * n]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumTree {
    pub(super) weights: EdgeWeights,
    sums: Span<f64>,
    /// Positions that count as having no weight, ascending.
    excluded: Span<u64>,
}

/// Where a sweep over a gap stopped.
#[derive(Clone, Copy)]
struct TreeSweep {
    /// The position of the first edge under the last positive sum that was added.
    last_start: usize,
    /// The level of that sum.
    last_level: u32,
    /// The total before it was added.
    before_last: f64,
    /// The total with it.
    total: f64,
}

impl SumTree {
    /// The tree of some weights.
    #[inline(always)]
    pub fn new(weights: EdgeWeights, sums: Span<f64>) -> Self {
        Self { weights, sums, excluded: Span::EMPTY }
    }

    /// The tree of a graph, without the `excluded` positions.
    #[inline(always)]
    pub fn of(graph: &Adjacency, excluded: Span<u64>) -> Self {
        Self { weights: graph.weights, sums: graph.weight_tree, excluded }
    }

    /// The sum in `level` that starts with the edge at `position`.
    #[inline(always)]
    unsafe fn sum_at(&self, level: u32, position: usize) -> f64 {
        let shift = level * TREE_BITS;
        if level == 0 {
            self.weights.get(position)
        } else {
            self.sums.get((self.weights.len() >> shift) + (position >> shift))
        }
    }

    /// The first sum of `level`, unless that is a level of weights in single precision.
    #[inline(always)]
    pub(super) fn doubles_of(&self, level: u32) -> *const f64 {
        if level == 0 {
            self.weights.double.start()
        } else {
            self.sums.start().wrapping_add(self.weights.len() >> (level * TREE_BITS))
        }
    }

    /// Whether some position of `gap` is excluded.
    #[inline(always)]
    pub(super) unsafe fn has_excluded(&self, gap: Gap) -> bool {
        let next = self.excluded.partition_point(|position| position < gap.start as u64);
        next < self.excluded.len() && self.excluded.get(next) < gap.end as u64
    }

    /// Adds up a gap from left to right, and stops once the total exceeds `point`. It uses the fewest
    /// sums that cover the gap, all from levels below `top`.
    #[inline(always)]
    unsafe fn sweep(&self, gap: Gap, top: u32, point: f64) -> TreeSweep {
        let mut at = gap.start;
        let mut sweep = TreeSweep { last_start: at, last_level: 0, before_last: 0.0, total: 0.0 };
        let mut skipped = self.excluded.partition_point(|position| position < at as u64);
        while at < gap.end && sweep.total <= point {
            let end = if skipped < self.excluded.len() {
                gap.end.min(self.excluded.get(skipped) as usize)
            } else {
                gap.end
            };
            if at == end {
                at += 1;
                skipped += 1;
                continue;
            }
            let fitting = at.trailing_zeros().min(usize::BITS - 1 - (end - at).leading_zeros());
            let level = (fitting / TREE_BITS).min(top - 1);
            let sum = self.sum_at(level, at);
            if sum > 0.0 {
                sweep = TreeSweep {
                    last_start: at,
                    last_level: level,
                    before_last: sweep.total,
                    total: sweep.total + sum,
                };
            }
            at += 1 << (level * TREE_BITS);
        }
        sweep
    }

    /// The sum over a gap.
    #[inline(always)]
    pub(super) unsafe fn weight(&self, gap: Gap) -> f64 {
        self.sweep(gap, u32::MAX, f64::INFINITY).total
    }

    /// Descends the tree to the position whose weight covers `point`. The gap has a positive
    /// weight.
    #[inline(always)]
    pub(super) unsafe fn position_at(&self, mut gap: Gap, mut point: f64) -> usize {
        let mut top = u32::MAX;
        while top > 0 {
            let sweep = self.sweep(gap, top, point);
            top = sweep.last_level;
            gap = Gap { start: sweep.last_start, end: sweep.last_start + (1 << (top * TREE_BITS)) };
            point -= sweep.before_last;
        }
        gap.start
    }
}

/// Fills one level of a tree from the level below, with an item for each sum.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumLevel {
    /// The tree, whose lower levels are complete.
    pub tree: SumTree,
    /// The level to fill.
    pub level: u32,
}

impl ForEach for SumLevel {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let tree = &self.tree;
        let shift = self.level * TREE_BITS;
        let below = Gap { start: i << shift, end: (i + 1) << shift };
        let sum = tree.sweep(below, self.level, f64::INFINITY).total;
        tree.sums.set((tree.weights.len() >> shift) + i, sum);
    }
}

/// Consecutive positions of a row, none of which has been drawn.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct Gap {
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Gap {
    /// The part before `position`, or the part after it.
    #[inline(always)]
    pub(super) fn beside(self, position: usize, is_after: bool) -> Self {
        if is_after { Self { start: position + 1, ..self } } else { Self { end: position, ..self } }
    }
}

/// Whether the second of two sums covers `point`. Rounding must not lead to a side without weight.
#[inline(always)]
pub(super) fn goes_right([left, right]: [f64; 2], point: f64) -> bool {
    (point >= left) & (right > 0.0)
}

/// The memory of weighted draws. Each array has one element for each draw.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WeightedScratch {
    /// Receives where in its row each drawn edge is.
    pub edges: Span<u64>,
    /// The gaps that the draws so far have left.
    pub gaps: Span<Gap>,
    /// A binary heap of sums, whose leaves are the weights of the gaps.
    pub heap: Span<[f64; 2]>,
}

/// Turns random bits into a uniform number that is at least 0 and below 1.
#[inline(always)]
pub(super) fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

/// That [`fraction`] of `total`, rounded down.
#[inline(always)]
pub(super) fn fraction_of(bits: u64, total: u64) -> u64 {
    below(bits >> 11 << 11, total)
}

/// Whether integer weights with this sum are precise enough for a draw from `row`.
#[inline(always)]
fn is_precise(sum: u64, row: RowRange) -> bool {
    sum >> WEIGHT_BITS >= row.len as u64
}

impl WeightedScratch {
    /// The part for `len` draws from index `first`.
    #[inline(always)]
    pub fn part(&self, first: usize, len: usize) -> Self {
        Self {
            edges: self.edges.part(first, len),
            gaps: self.gaps.part(first, len),
            heap: self.heap.part(first, len),
        }
    }

    /// Draws with replacement, among the edges of `row` that are not `excluded`. At least one of
    /// those has a positive weight. This thread makes every `step`th draw from the `first` on.
    #[inline(always)]
    pub unsafe fn independent(
        &self,
        graph: &Adjacency,
        row: RowRange,
        excluded: Span<u64>,
        random: Generator,
        first: usize,
        step: usize,
    ) {
        let sums = RowSums::of(graph.cumulative, row);
        let tree = SumTree::of(graph, excluded);
        let whole = Gap { start: row.start, end: row.start + row.len };
        let by_sums = excluded.is_empty() && is_precise(sums.total(), row);
        let weight = if by_sums { 0.0 } else { tree.weight(whole) };
        let mut j = first;
        while j < self.edges.len() {
            let edge = match by_sums {
                true => sums.edge_at(random.below(j as u64, sums.total())),
                false => {
                    (tree.position_at(whole, fraction(random.bits(j as u64)) * weight) - row.start)
                        as u64
                }
            };
            self.edges.set(j, edge);
            j += step;
        }
    }

    /// Draws distinct edges of `row` that are not `excluded`, each in proportion to its weight among those
    /// not yet drawn. There are more positive weights than draws.
    #[inline(always)]
    pub unsafe fn distinct(
        &self,
        graph: &Adjacency,
        row: RowRange,
        excluded: Span<u64>,
        random: Generator,
    ) {
        let sums = RowSums::of(graph.cumulative, row);
        let predrawn = self.edges;
        let mut left = sums.total();
        let mut j = 0;
        // Each of these draws steps through the earlier ones, which are kept sorted. That is fast
        // only for a small fan-out.
        while j < predrawn.len()
            && predrawn.len() as u64 <= SHUFFLED_FANOUT
            && excluded.is_empty()
            && is_precise(left, row)
        {
            // Pick a point within the weight that is left, and shift it past the edges that are
            // already drawn.
            let mut point = random.below(j as u64, left);
            let mut passed = 0;
            while passed < j && sums.before(predrawn.get(passed) as usize) <= point {
                point += sums.amount(predrawn.get(passed) as usize);
                passed += 1;
            }
            let edge = sums.edge_at(point);
            let mut at = j;
            while at > 0 && predrawn.get(at - 1) > edge {
                predrawn.set(at, predrawn.get(at - 1));
                at -= 1;
            }
            predrawn.set(at, edge);
            left -= sums.amount(edge as usize);
            j += 1;
        }
        if j < predrawn.len() {
            self.continue_by_gaps(&SumTree::of(graph, excluded), row, j, random);
        }
    }

    #[inline(always)]
    unsafe fn set_gap(&self, tree: &SumTree, slot: usize, gap: Gap) {
        let heap = self.heap.cast::<f64>();
        let mut at = self.edges.len() + slot;
        let mut sum = tree.weight(gap);
        self.gaps.set(slot, gap);
        while at > 1 {
            heap.set(at, sum);
            sum += heap.get(at ^ 1);
            at /= 2;
        }
        heap.set(1, sum);
    }

    /// Makes the draws after the first `done`, which are sorted. Each chooses a gap by its weight
    /// and then an edge in it, which cuts the gap in two.
    #[inline(always)]
    unsafe fn continue_by_gaps(
        &self,
        tree: &SumTree,
        row: RowRange,
        done: usize,
        random: Generator,
    ) {
        let draws = self.edges.len();
        (0..draws).for_each(|i| self.heap.set(i, [0.0; 2]));
        let mut start = row.start;
        for slot in 0..done + 1 {
            let end = row.start + if slot < done { self.edges.get(slot) as usize } else { row.len };
            self.set_gap(tree, slot, Gap { start, end });
            start = end + 1;
        }
        for j in done..draws {
            let mut at = 1;
            let mut point = fraction(random.bits(j as u64)) * self.heap.get(0)[1];
            while at < draws {
                let children = self.heap.get(at);
                at *= 2;
                if goes_right(children, point) {
                    at += 1;
                    point -= children[0];
                }
            }
            let gap = self.gaps.get(at - draws);
            let position = tree.position_at(gap, point);
            self.edges.set(j, (position - row.start) as u64);
            for side in 0..if j + 1 < draws { 2 } else { 0 } {
                let slot = if side == 0 { at - draws } else { j + 1 };
                self.set_gap(tree, slot, gap.beside(position, side == 1));
            }
        }
    }
}
