//! Building compressed sparse rows (CSR) from an edge list, by sorting.
//!
//! The edges are checked first. Each then gets a key made of its node and its type, and a stable
//! sort by that key puts each row together. If the graph has times, the edges are sorted by time
//! beforehand, so each row is in order of time. A binary search over the sorted keys finds where
//! each row starts.

use super::gather::{record_first, record_max};
use super::layout::{ALWAYS, Adjacency, EdgeWeights, NO_TIME};
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;

/// The layout of the array in which the checks report. It starts zeroed, and each word only grows.
/// A word for the first bad item holds that item's index with all bits flipped, so 0 means that
/// there is none.
pub mod report {
    /// The highest node id.
    pub const MAX_NODE: usize = 0;
    /// The highest edge type.
    pub const MAX_TYPE: usize = 1;
    /// The first edge with a node id past the limit.
    pub const BAD_NODE: usize = 2;
    /// The first edge with a type past the limit.
    pub const BAD_TYPE: usize = 3;
    /// The first edge whose weight is negative or not finite.
    pub const BAD_WEIGHT: usize = 4;
    /// 1 if some weight is zero.
    pub const ZERO_WEIGHT: usize = 5;
    /// The first offset that is out of order.
    pub const BAD_OFFSET: usize = 6;
    /// The greatest difference between consecutive offsets, which is the greatest degree.
    pub const MAX_DEGREE: usize = 7;
    /// The first node or edge whose time is missing.
    pub const BAD_TIME: usize = 8;
    /// The number of words.
    pub const WORDS: usize = 9;
}

/// A caller's edges.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InputEdges {
    /// Each edge's source, unless `offsets` gives it.
    pub sources: Column,
    /// For compressed rows: where each node's edges start.
    pub offsets: Span<u64>,
    /// Each edge's target.
    pub targets: Column,
    /// Optional: each edge's type.
    pub types: Span<u32>,
    /// Optional: each edge's weight.
    pub weights: EdgeWeights,
    /// Optional: each edge's time.
    pub times: Span<i64>,
    /// With node types: for each edge type, the range of node indices that its sources have, and
    /// the range that its targets have.
    pub ends: Span<[[u64; 2]; 2]>,
    /// Whether an edge is in its target's row, and not in its source's.
    pub incoming: bool,
}

impl InputEdges {
    /// The index of a checked edge's source or target.
    #[inline(always)]
    unsafe fn end(&self, graph: &Adjacency, i: usize, is_target: bool) -> u32 {
        if !is_target && !self.offsets.is_empty() {
            return segment_of(self.offsets, i as u64) as u32;
        }
        let id = if is_target { self.targets.get(i) } else { self.sources.get(i) };
        if self.ends.is_empty() {
            return graph.index_of(id);
        }
        let [sources, targets] = self.ends.get(self.edge_type(i) as usize);
        (if is_target { targets[0] } else { sources[0] } + id) as u32
    }

    #[inline(always)]
    unsafe fn edge_type(&self, i: usize) -> u32 {
        if self.types.is_empty() { 0 } else { self.types.get(i) }
    }
}

/// Checks each edge, and fills in the [`report`]. It uses no value as an index before checking it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InspectEdges {
    /// The edges.
    pub edges: InputEdges,
    /// Ids from this one on are bad, unless it is `u64::MAX`.
    pub node_limit: u64,
    /// Types from this one on are bad.
    pub type_limit: u64,
    /// The [`report`].
    pub report: Span<u64>,
}

impl ForEach for InspectEdges {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let edges = &self.edges;
        let word = |index| self.report.at(index);
        let node = edges.sources.get(i).max(edges.targets.get(i));
        let edge_type = u64::from(edges.edge_type(i));
        let weight = if edges.weights.is_empty() { 1.0 } else { edges.weights.get(i) };
        if node >= self.node_limit && self.node_limit != u64::MAX {
            record_first(word(report::BAD_NODE), i);
        }
        if edge_type >= self.type_limit {
            record_first(word(report::BAD_TYPE), i);
        } else if !edges.ends.is_empty() {
            let [sources, targets] = edges.ends.get(edge_type as usize);
            if edges.sources.get(i) >= sources[1] - sources[0]
                || edges.targets.get(i) >= targets[1] - targets[0]
            {
                record_first(word(report::BAD_NODE), i);
            }
        }
        if !(0.0..=f64::MAX).contains(&weight) {
            record_first(word(report::BAD_WEIGHT), i);
        } else if weight == 0.0 {
            record_max(word(report::ZERO_WEIGHT), 1);
        }
        if edges.sources.is_present() {
            record_max(word(report::MAX_NODE), node);
        }
        if edge_type > 0 {
            record_max(word(report::MAX_TYPE), edge_type);
        }
    }
}

/// Checks that the offsets rise from 0 to the number of edges, and fills in the [`report`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InspectOffsets {
    /// The offsets.
    pub offsets: Span<u64>,
    /// The number of edges.
    pub edges: u64,
    /// The [`report`].
    pub report: Span<u64>,
}

impl ForEach for InspectOffsets {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let offset = self.offsets.get(i);
        let (least, most) = if i == 0 { (0, 0) } else { (self.offsets.get(i - 1), self.edges) };
        if offset < least || offset > most || i + 1 == self.offsets.len() && offset != self.edges {
            record_first(self.report.at(report::BAD_OFFSET), i);
        } else {
            record_max(self.report.at(report::MAX_DEGREE), offset - least);
        }
    }
}

/// Removes the repeats from sorted ids.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DistinctIds {
    /// The ids, sorted.
    pub sorted: Span<u64>,
    /// Optional: receives the distinct ids. Without it, the scan only counts them.
    pub distinct: Span<u64>,
}

impl Scan for DistinctIds {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (i == 0 || self.sorted.get(i - 1) != self.sorted.get(i)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            self.distinct.set_if_present(before as usize, self.sorted.get(i));
        }
    }
}

/// Gives the time [`ALWAYS`] to each node or edge whose type has no times.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ClearTimes {
    /// The times.
    pub times: Span<i64>,
    /// For edges of several types: the type of each.
    pub types: Span<u32>,
    /// For nodes of several types: where each type starts.
    pub type_starts: Span<u64>,
    /// For each type, whether it has no times.
    pub untimed: Span<bool>,
}

impl ForEach for ClearTimes {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let own_type = if !self.types.is_empty() {
            self.types.get(i) as usize
        } else if !self.type_starts.is_empty() {
            segment_of(self.type_starts, i as u64)
        } else {
            0
        };
        if self.untimed.get(own_type) {
            self.times.set(i, ALWAYS);
        }
    }
}

/// Pairs each time with its index, ready for sorting.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TimeKeys {
    /// The times.
    pub times: Span<i64>,
    /// Receives the keys.
    pub keys: Span<u64>,
    /// Receives the values.
    pub values: Span<u64>,
    /// The [`report`].
    pub report: Span<u64>,
}

impl ForEach for TimeKeys {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if self.times.get(i) == NO_TIME {
            record_first(self.report.at(report::BAD_TIME), i);
        }
        self.keys.set(i, self.times.get(i).abs_diff(i64::MIN));
        self.values.set(i, i as u64);
    }
}

/// Gives each edge the time of its neighbour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NeighborTimes {
    /// The edges, which receive their times.
    pub edges: InputEdges,
    /// The graph so far, with its nodes' times.
    pub graph: Adjacency,
}

impl ForEach for NeighborTimes {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Self { edges, graph } = self;
        edges.times.set(i, graph.node_times.get(edges.end(graph, i, !edges.incoming) as usize));
    }
}

/// Gives each edge the sort key `node · type_count + type`, and its position in `order` as the
/// value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortKeys {
    /// The edges.
    pub edges: InputEdges,
    /// The graph so far: its counts and its ids.
    pub graph: Adjacency,
    /// Optional: the edges in order of time. Without it they are taken in input order.
    pub order: Span<u64>,
    /// Receives the keys.
    pub keys: Span<u64>,
    /// Receives the values.
    pub values: Span<u64>,
}

impl ForEach for SortKeys {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let edges = &self.edges;
        let edge = if self.order.is_empty() { i } else { self.order.get(i) as usize };
        let node = u64::from(edges.end(&self.graph, edge, edges.incoming));
        self.keys
            .set(i, node * u64::from(self.graph.type_count) + u64::from(edges.edge_type(edge)));
        self.values.set(i, i as u64);
    }
}

/// Copies each edge to its position in the graph's arrays. Beforehand, the graph's `edge_ids` hold
/// the values of [`SortKeys`] in sorted order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArrangeEdges(pub SortKeys);

impl ForEach for ArrangeEdges {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let SortKeys { edges, graph, order, .. } = &self.0;
        let mut from = graph.edge_ids.get(i) as usize;
        if !order.is_empty() {
            from = order.get(from) as usize;
            graph.edge_ids.set(i, from as u64);
            graph.times.set(i, edges.times.get(from));
        }
        graph.neighbors.set(i, edges.end(graph, from, !edges.incoming));
        graph.types.set_if_present(i, edges.edge_type(from));
        if !graph.weights.is_empty() {
            graph.weights.set(i, edges.weights.get(from));
        }
    }
}

/// Finds where each row starts among the sorted keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindRows {
    /// The keys.
    pub keys: Span<u64>,
    /// The number of consecutive keys that share a row: 1, or all of a node's types.
    pub keys_per_row: u64,
    /// Receives the offsets.
    pub offsets: Span<u64>,
}

impl ForEach for FindRows {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.offsets
            .set(i, self.keys.partition_point(|key| key < i as u64 * self.keys_per_row) as u64);
    }
}

/// Turns weights into integers, in two launches: one finds each row's greatest, and the other
/// scales the row so that its sum just fits in 63 bits. A positive weight never becomes zero.
///
/// The second launch also rescales weights in double precision, so that their sums cannot overflow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QuantizeWeights {
    /// The graph. Its `cumulative` and `positive` receive each edge's own term, for the host to
    /// sum.
    pub graph: Adjacency,
    /// A zeroed word for each edge. That of a row's first edge receives the row's greatest weight.
    pub row_maxima: Span<u64>,
    /// Whether this is the second launch.
    pub scale: bool,
}

impl ForEach for QuantizeWeights {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let row = self.graph.row_around(i);
        let weight = self.graph.weights.get(i);
        let row_max = self.row_maxima.at(row.start);
        if self.scale {
            let full = (1_u64 << (row.len.leading_zeros() - 1)) as f64;
            let amount = (weight / f64::from_bits(*row_max) * full) as u64;
            self.graph.cumulative.set(i, if weight > 0.0 { amount.max(1) } else { 0 });
            self.graph.positive.set_if_present(i, (weight > 0.0).into());
            if weight > 0.0 {
                self.graph.weights.double.set_if_present(i, rescaled(weight, *row_max));
            }
        } else if weight > 0.0 {
            // Positive floats are ordered as their bits are.
            record_max(row_max, weight.to_bits());
        }
    }
}

/// Multiplies a positive weight by the power of two that brings its row's greatest weight, whose bits
/// are `row_max`, just below 2^960. Any sum is then finite, and the small weights keep their digits.
#[inline(always)]
pub(super) fn rescaled(weight: f64, row_max: u64) -> f64 {
    const BIAS: i64 = f64::MAX_EXP as i64 - 1;
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + BIAS) as u64) << FRACTION_BITS);
    // The whole factor may be too large for a float, so it is applied in two halves.
    let shift = 959 - ((row_max >> FRACTION_BITS) as i64 - BIAS);
    let scaled = weight * power_of_two(shift / 2) * power_of_two(shift - shift / 2);
    if scaled > 0.0 { scaled } else { f64::from_bits(1) }
}
