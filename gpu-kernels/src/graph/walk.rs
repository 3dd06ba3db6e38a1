//! Random walks, with a thread for each: uniform or weighted (DeepWalk; Perozzi, Al-Rfou and Skiena,
//! 2014), and those of node2vec (Grover and Leskovec, 2016).
//!
//! node2vec multiplies an edge's weight by a *bias*, which depends on the node that the walk has just
//! left. A step is drawn by rejection, as in KnightKing (Yang et al., 2019): an edge is proposed by its
//! weight alone, and accepted with the chance of its bias. The edges that lead back may have a bias
//! above 1, and that excess is drawn apart. A step that is rejected too often adds up its whole row
//! instead, so extreme biases neither hang nor change the distribution.

use super::layout::{Adjacency, RowRange};
use super::tuning::WALK_ATTEMPTS;
use super::weighted::{RowSums, fraction};
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::{Generator, below};

/// Draws walks whose steps depend only on the node that they leave.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Walks {
    /// The graph.
    pub graph: Adjacency,
    /// The type of the edges to follow, which join one node type with itself.
    pub edge_type: u32,
    /// Whether steps follow the weights.
    pub weighted: bool,
    /// The first index of that node type.
    pub first_index: u64,
    /// The index of each walk's first node.
    pub starts: Span<u32>,
    /// The steps of each walk.
    pub length: usize,
    /// The random numbers.
    pub random: Generator,
    /// Receives the ids of each walk's nodes, `length + 1` of them.
    pub out: Column,
}

impl Walks {
    /// The sum over a row of the integer weights, or of 1 for each edge. It is 0 at a dead end.
    #[inline(always)]
    unsafe fn total(&self, row: RowRange) -> u64 {
        self.before(self.graph.cumulative, row, row.len)
    }

    /// The same sum before an edge of the row, in the order of `cumulative`.
    #[inline(always)]
    unsafe fn before(&self, cumulative: Span<u64>, row: RowRange, edge: usize) -> u64 {
        if self.weighted { RowSums::of(cumulative, row).before(edge) } else { edge as u64 }
    }

    /// Draws a neighbour from a row whose `total` is positive.
    #[inline(always)]
    unsafe fn neighbor(&self, row: RowRange, total: u64, bits: u64) -> u32 {
        let point = below(bits, total);
        let edge = if self.weighted {
            RowSums::of(self.graph.cumulative, row).edge_at(point)
        } else {
            point
        };
        self.graph.neighbors.get(row.start + edge as usize)
    }

    #[inline(always)]
    unsafe fn write(&self, walk: usize, step: usize, node: u32) {
        self.out.set(walk * (self.length + 1) + step, self.graph.id_of(node) - self.first_index);
    }
}

impl ForEach for Walks {
    #[inline(always)]
    unsafe fn item(&self, walk: usize) {
        let random = self.random.child(walk as u64);
        let mut node = self.starts.get(walk);
        self.write(walk, 0, node);
        for step in 1..self.length + 1 {
            let row = self.graph.row(node, self.edge_type);
            let total = self.total(row);
            if total > 0 {
                node = self.neighbor(row, total, random.bits(step as u64));
            }
            self.write(walk, step, node);
        }
    }
}

/// A graph's rows again, each in order of neighbour, so that an edge can be found by binary search.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortedRows {
    /// The index of each edge's neighbour.
    pub neighbors: Span<u32>,
    /// With weights: as [`Adjacency::cumulative`], in this order.
    pub cumulative: Span<u64>,
}

/// The biases of node2vec, scaled so that the greater of `near` and `far` is 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Biases {
    /// For an edge to the previous node.
    pub back: f64,
    /// For an edge to a node that the previous one has an edge to.
    pub near: f64,
    /// For any other edge.
    pub far: f64,
}

/// Draws the walks of node2vec.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BiasedWalks {
    /// The walks.
    pub walks: Walks,
    /// The graph's sorted rows.
    pub sorted: SortedRows,
    /// The biases.
    pub biases: Biases,
}

/// A node that a walk has reached.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    row: RowRange,
    /// The row's [`total`](Walks::total).
    total: u64,
}

impl BiasedWalks {
    #[inline(always)]
    unsafe fn visit(&self, node: u32) -> Visit {
        let row = self.walks.graph.row(node, self.walks.edge_type);
        Visit { node, row, total: self.walks.total(row) }
    }

    /// The bias of an edge that leads to `next`.
    #[inline(always)]
    unsafe fn bias(&self, previous: &Visit, next: u32) -> f64 {
        let Biases { back, near, far } = self.biases;
        if next == previous.node {
            return back;
        }
        if near == far {
            return near;
        }
        let neighbors = self.sorted.neighbors.part(previous.row.start, previous.row.len);
        let at = neighbors.partition_point(|other| other < next);
        if at < neighbors.len() && neighbors.get(at) == next { near } else { far }
    }

    /// The weight of the edges that lead back, times the excess of their bias over 1.
    #[inline(always)]
    unsafe fn excess(&self, previous: &Visit, row: RowRange) -> f64 {
        if self.biases.back <= 1.0 {
            return 0.0;
        }
        let neighbors = self.sorted.neighbors.part(row.start, row.len);
        let first = neighbors.partition_point(|other| other < previous.node);
        if first == row.len || neighbors.get(first) != previous.node {
            return 0.0;
        }
        let end = first + neighbors.skip(first).partition_point(|other| other == previous.node);
        let before = |edge| self.walks.before(self.sorted.cumulative, row, edge);
        (before(end) - before(first)) as f64 * (self.biases.back - 1.0)
    }

    /// Proposes a step, and returns it unless it is rejected.
    #[inline(always)]
    unsafe fn attempt(
        &self,
        previous: &Visit,
        here: &Visit,
        excess: f64,
        random: Generator,
    ) -> Option<u32> {
        if fraction(random.bits(0)) * (excess + here.total as f64) < excess {
            return Some(previous.node);
        }
        let next = self.walks.neighbor(here.row, here.total, random.bits(1));
        let height = fraction(random.bits(2));
        // Below both of the other biases, no search is needed.
        let is_low = next != previous.node && height < self.biases.near && height < self.biases.far;
        if is_low || height < self.bias(previous, next) { Some(next) } else { None }
    }

    /// Draws a step in two passes over the row: one for the sum of the biased weights, and one for the
    /// edge that covers a random point below that.
    #[inline(always)]
    unsafe fn step_by_sums(&self, previous: &Visit, row: RowRange, bits: u64) -> u32 {
        let graph = &self.walks.graph;
        let mut point = f64::INFINITY;
        let mut chosen = previous.node;
        for _ in 0..2 {
            let mut sum = 0.0;
            let mut edge = 0;
            while edge < row.len && sum <= point {
                let before = |edge| self.walks.before(graph.cumulative, row, edge);
                let weight = before(edge + 1) - before(edge);
                if weight > 0 {
                    chosen = graph.neighbors.get(row.start + edge);
                    sum += weight as f64 * self.bias(previous, chosen);
                }
                edge += 1;
            }
            point = fraction(bits) * sum;
        }
        chosen
    }
}

impl ForEach for BiasedWalks {
    #[inline(always)]
    unsafe fn item(&self, walk: usize) {
        let walks = &self.walks;
        let random = walks.random.child(walk as u64);
        let mut here = self.visit(walks.starts.get(walk));
        let mut previous = here;
        let mut excess = 0.0;
        let mut rejected = 0;
        let mut step = 1;
        walks.write(walk, 0, here.node);
        // Each turn is one attempt, so the lanes of a warp do not wait for each other's rejections.
        while step <= walks.length {
            let random = random.child(step as u64).child(rejected as u64);
            let next = if here.total == 0 {
                Some(here.node)
            } else if step == 1 {
                Some(walks.neighbor(here.row, here.total, random.bits(0)))
            } else if rejected < WALK_ATTEMPTS + here.row.len {
                self.attempt(&previous, &here, excess, random)
            } else {
                Some(self.step_by_sums(&previous, here.row, random.bits(0)))
            };
            rejected += 1;
            if let Some(next) = next {
                walks.write(walk, step, next);
                previous = here;
                here = self.visit(next);
                excess = self.excess(&previous, here.row);
                rejected = 0;
                step += 1;
            }
        }
    }
}

/// Makes [`SortedRows`], in a launch before a sort and one after it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortRows {
    /// The graph.
    pub graph: Adjacency,
    /// For each edge, the start of its row times the number of nodes, plus its neighbour.
    pub keys: Span<u64>,
    /// With weights: each edge's position.
    pub positions: Span<u64>,
    /// In the second launch: receives the neighbours and each edge's own weight, for the host to sum.
    pub sorted: SortedRows,
}

impl ForEach for SortRows {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        let nodes = u64::from(graph.nodes.max(1));
        if self.sorted.neighbors.is_empty() {
            let start = graph.row_around(i).start as u64;
            self.keys.set(i, start * nodes + u64::from(graph.neighbors.get(i)));
            return self.positions.set_if_present(i, i as u64);
        }
        self.sorted.neighbors.set(i, (self.keys.get(i) % nodes) as u32);
        if !self.positions.is_empty() {
            let edge = RowRange { start: self.positions.get(i) as usize, len: 1 };
            self.sorted.cumulative.set(i, RowSums::of(graph.cumulative, edge).total());
        }
    }
}
