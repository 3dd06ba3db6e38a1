//! Weighted draws with a wide fan-out, by a warp for each segment.
//!
//! Draws without replacement depend on each other, so a segment's draws stay in order, and the lanes
//! share the work of each one. Most segments get [certified](super::certified) draws. This file has
//! the draws of the others, whose weights differ too widely or which have excluded edges.
//!
//! The sums that cover a gap form *runs* of siblings in the [`SumTree`],
//! at most two for each level, and each lane reads one run. To descend the heap of gaps, each lane
//! tries one path, and to climb it each writes one level. So a draw waits for memory only a few times.
//! All sums are added in the order of [`weighted`](super::weighted), so the draws are the same, bit
//! for bit, as those that one thread makes.

use super::certified::draw_certified;
use super::layout::RowRange;
use super::sample::{DrawWeighted, Segment};
use super::tuning::{HEAP_LEVELS, SHUFFLED_FANOUT, TREE_BITS};
use super::weighted::{Gap, SumTree, WeightedScratch, fraction, goes_right};
use crate::device::{Kernel, Thread, WARP, unroll};
use crate::primitives::hash::Generator;

/// The children of a sum in the tree.
const CHILDREN: usize = 1 << TREE_BITS;
/// The lanes that read one gap. A draw leaves two gaps, and each half of the warp weighs one.
const HALF: u32 = WARP / 2;
/// The levels of the tree that those lanes reach.
const LEVELS: u32 = HALF / 2;
/// The levels of the heap that a warp descends at once, with a lane for each path.
const PATH_STEPS: usize = WARP.ilog2() as usize;

/// Makes the draws of the segments whose fan-out is above [`SHUFFLED_FANOUT`]. A block is one warp.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrawWide(pub DrawWeighted);

impl Kernel for DrawWide {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let hop = &self.0.hop;
        let mut i = thread.block_idx() as usize;
        while i < hop.segments() {
            let segment = hop.segment(i);
            if segment.fanout > SHUFFLED_FANOUT && !hop.takes_all(&segment) {
                let Segment { row, excluded, .. } = segment;
                let scratch = self.0.scratch_of(i, &segment);
                let random = hop.random_of(&segment);
                if hop.replace {
                    let lane = thread.lane_id() as usize;
                    scratch.independent(&hop.graph, row, excluded, random, lane, WARP as usize);
                } else if !(excluded.is_empty()
                    && draw_certified(thread, scratch, hop.graph.cumulative, row, random))
                {
                    thread.sync_warp();
                    let tree = SumTree::of(&hop.graph, excluded);
                    WarpDraws { thread, tree, scratch }.distinct(row, random);
                }
                thread.sync_warp();
            }
            i += thread.grid_dim() as usize;
        }
    }
}

/// The mask of the lanes in which `test` holds.
#[inline(always)]
pub(super) unsafe fn ballot(thread: &impl Thread, test: bool) -> u32 {
    let alike = thread.match_any(test.into());
    if test { alike } else { !alike }
}

/// The `value` of `lane`.
#[inline(always)]
pub(super) unsafe fn shuffle_u64(thread: &impl Thread, value: u64, lane: u32) -> u64 {
    let low = thread.shuffle(value as u32, lane);
    u64::from(thread.shuffle((value >> 32) as u32, lane)) << 32 | u64::from(low)
}

/// Consecutive sums of one level of the tree, padded with zeros.
#[derive(Clone, Copy)]
struct SiblingRun<const N: usize> {
    /// The index of the first in its level.
    first: usize,
    len: u32,
    sums: [f64; N],
}

/// The sum of a run that covers a point.
#[derive(Clone, Copy)]
struct Covering {
    /// Its place in the run, or `u32::MAX` if the run has none.
    place: u32,
    /// The total before it.
    before: f64,
}

impl<const N: usize> SiblingRun<N> {
    #[inline(always)]
    unsafe fn read(tree: &SumTree, level: u32, first: usize, len: u32) -> Self {
        let is_single = level == 0 && tree.weights.double.is_empty();
        let singles = tree.weights.single.start().wrapping_add(first);
        let doubles = tree.doubles_of(level).wrapping_add(first);
        let single_len = if is_single { len } else { 0 };
        // Lanes read different levels. All loads start before any is used, so they wait together.
        let mut narrow = [0.0_f32; N];
        let mut sums = [0.0; N];
        unroll!(8: k < N => {
            if (k as u32) < single_len {
                narrow[k] = singles.add(k).read();
            }
            if (k as u32) < len - single_len {
                sums[k] = doubles.add(k).read();
            }
        });
        unroll!(8: k < N => {
            sums[k] += f64::from(narrow[k]);
        });
        Self { first, len, sums }
    }

    #[inline(always)]
    fn added_to(&self, mut total: f64) -> f64 {
        unroll!(8: k < N => {
            total += self.sums[k];
        });
        total
    }

    /// The last positive sum that starts at or before `point`, if the run starts at `total`.
    #[inline(always)]
    fn covering(&self, mut total: f64, point: f64) -> Covering {
        let mut found = Covering { place: u32::MAX, before: 0.0 };
        unroll!(8: k < N => {
            if k > 0 {
                total += self.sums[k - 1];
            }
            if (self.sums[k] > 0.0) & (total <= point) {
                found = Covering { place: k as u32, before: total };
            }
        });
        found
    }
}

/// The level that a lane reads. The runs of a gap climb the tree and then descend it.
#[inline(always)]
fn level_of(lane: u32) -> u32 {
    (lane % HALF).min(HALF - 1 - lane % HALF)
}

/// The draws of one segment. All lanes of the warp make each call together.
struct WarpDraws<'a, T> {
    thread: &'a T,
    tree: SumTree,
    scratch: WeightedScratch,
}

impl<T: Thread> WarpDraws<'_, T> {
    #[inline(always)]
    unsafe fn shuffle_float(&self, value: f64, lane: u32) -> f64 {
        f64::from_bits(shuffle_u64(self.thread, value.to_bits(), lane))
    }

    /// The highest lane in which `test` holds. There is one.
    #[inline(always)]
    unsafe fn last_lane(&self, test: bool) -> u32 {
        u32::BITS - 1 - (ballot(self.thread, test) | 1).leading_zeros()
    }

    /// Descends the heap to the leaf whose weight covers `point`. Returns that leaf, and the point
    /// within its weight.
    #[inline(always)]
    unsafe fn leaf_at(&self, mut point: f64) -> (u32, f64) {
        let leaves = self.scratch.edges.len() as u32;
        let mut at = 1;
        while at < leaves {
            // The bits of the lane's index are the turns of its path.
            let turn = |step: usize| self.thread.lane_id() >> step & 1;
            let mut children = [[0.0; 2]; PATH_STEPS];
            let mut is_inner = [false; PATH_STEPS];
            unroll!(8: step < PATH_STEPS => {
                is_inner[step] = at < leaves;
                children[step] = self.scratch.heap.get(at.min(leaves - 1) as usize);
                at = if is_inner[step] { 2 * at + turn(step) } else { at };
            });
            let mut is_taken = true;
            unroll!(8: step < PATH_STEPS => {
                let turns_right = is_inner[step] & (turn(step) == 1);
                is_taken &= (is_inner[step] & goes_right(children[step], point)) == turns_right;
                point -= if turns_right { children[step][0] } else { 0.0 };
            });
            let lane = self.last_lane(is_taken);
            at = self.thread.shuffle(at, lane);
            point = self.shuffle_float(point, lane);
        }
        (at - leaves, point)
    }

    /// Gives a leaf of the heap a weight, and updates the sums above it. Returns the weight of all
    /// leaves.
    #[inline(always)]
    unsafe fn set_leaf(&self, leaf: u32, weight: f64) -> f64 {
        let heap = self.scratch.heap.cast::<f64>();
        let lane = self.thread.lane_id();
        let start = self.scratch.edges.len() as u32 + leaf;
        // Element 0 of the heap stays zero, and is the sibling of the root and of all above it.
        let mut siblings = [0.0; HEAP_LEVELS];
        unroll!(height < HEAP_LEVELS => {
            siblings[height] = heap.get(((start >> height).max(1) ^ 1) as usize);
        });
        let mut sum = weight;
        let mut own = weight;
        unroll!(height < HEAP_LEVELS => {
            own = if height as u32 == lane { sum } else { own };
            sum += siblings[height];
        });
        if start >> lane > 1 {
            heap.set((start >> lane) as usize, own);
        }
        self.thread.sync_warp();
        sum
    }

    /// Whether some lane's gap is too long for [`LEVELS`], or has an excluded edge. Each lane then
    /// sweeps its gap alone.
    #[inline(always)]
    unsafe fn needs_sweep(&self, gap: Gap) -> bool {
        let is_long = (gap.end - gap.start) >> (LEVELS * TREE_BITS) > 0;
        self.thread.any(is_long || self.tree.has_excluded(gap))
    }

    /// This lane's run of `gap`.
    #[inline(always)]
    unsafe fn run_of(&self, gap: Gap) -> SiblingRun<{ CHILDREN - 1 }> {
        let lane = self.thread.lane_id();
        let level = level_of(lane);
        let shift = level * TREE_BITS;
        // The sums `start..end` of the level lie within the gap. Higher levels cover those between
        // the first multiple of `CHILDREN` and the last.
        let end = gap.end >> shift;
        let start = ((gap.start + (1 << shift) - 1) >> shift).min(end);
        let climb_end = ((start + CHILDREN - 1) & !(CHILDREN - 1)).min(end);
        let is_climbing = lane % HALF < LEVELS;
        let first = if is_climbing { start } else { (end & !(CHILDREN - 1)).max(climb_end) };
        let last = if is_climbing { climb_end } else { end };
        SiblingRun::read(&self.tree, level, first, (last - first) as u32)
    }

    /// Adds up the runs of each half of the warp from left to right. Returns the total before this
    /// lane's run, and that of its half.
    #[inline(always)]
    unsafe fn add_runs<const N: usize>(&self, run: &SiblingRun<N>) -> (f64, f64) {
        let lane = self.thread.lane_id();
        let present = ballot(self.thread, run.len > 0);
        let mut turns = (present | present >> HALF) & ((1 << HALF) - 1);
        let mut before = 0.0;
        let mut total = 0.0;
        while turns != 0 {
            let turn = lane & HALF | turns.trailing_zeros();
            before = if turn == lane { total } else { before };
            total = self.shuffle_float(run.added_to(total), turn);
            turns &= turns - 1;
        }
        (before, total)
    }

    /// As [`SumTree::position_at`].
    #[inline(always)]
    unsafe fn position_at(&self, gap: Gap, mut point: f64) -> usize {
        if self.needs_sweep(gap) {
            return self.tree.position_at(gap, point);
        }
        let run = self.run_of(gap);
        let own = run.covering(self.add_runs(&run).0, point);
        let lane = self.last_lane(own.place != u32::MAX);
        let mut level = level_of(lane);
        let base = gap.start >> (level * TREE_BITS);
        let offset = (run.first.wrapping_sub(base) as u32).wrapping_add(own.place);
        let mut index = base + self.thread.shuffle(offset, lane) as usize;
        point -= self.shuffle_float(own.before, lane);
        while level > 0 {
            level -= 1;
            let children =
                SiblingRun::<CHILDREN>::read(&self.tree, level, index * CHILDREN, CHILDREN as u32);
            let child = children.covering(0.0, point);
            index = children.first + child.place as usize;
            point -= child.before;
        }
        index
    }

    /// As [`SumTree::weight`], for the gap of each half of the warp.
    #[inline(always)]
    unsafe fn weight(&self, gap: Gap) -> f64 {
        match self.needs_sweep(gap) {
            true => self.tree.weight(gap),
            false => self.add_runs(&self.run_of(gap)).1,
        }
    }

    /// As [`WeightedScratch::distinct`], for more than [`SHUFFLED_FANOUT`] draws.
    #[inline(always)]
    unsafe fn distinct(&self, row: RowRange, random: Generator) {
        let WeightedScratch { edges, gaps, heap } = self.scratch;
        let lane = self.thread.lane_id();
        let mut at = lane as usize;
        while at < heap.len() {
            heap.set(at, [0.0; 2]);
            at += WARP as usize;
        }
        // The part before the last drawn edge stays in the leaf of its gap, and the part after it
        // takes the next free leaf. At the start, both are the whole row.
        let mut leaf = 0;
        let mut part = Gap { start: row.start, end: row.start + row.len };
        for j in 0..edges.len() as u32 {
            let weight = self.weight(part);
            self.thread.sync_warp();
            if lane == 0 || lane == HALF && j > 0 {
                gaps.set(if lane == 0 { leaf } else { j } as usize, part);
            }
            self.set_leaf(leaf, self.shuffle_float(weight, 0));
            let total = self.set_leaf(j, self.shuffle_float(weight, HALF));
            let (chosen, point) = self.leaf_at(fraction(random.bits(j.into())) * total);
            let gap = gaps.get(chosen as usize);
            let position = self.position_at(gap, point);
            if lane == 0 {
                edges.set(j as usize, (position - row.start) as u64);
            }
            leaf = chosen;
            part = gap.beside(position, lane >= HALF);
        }
    }
}
