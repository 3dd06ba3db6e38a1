//! One hop of neighbour sampling, for all edge types at once, as a load-balanced search (Baxter,
//! 2013).
//!
//! [`CountEdges`] finds how many edges each segment gets, and takes the prefix sum. In
//! [`DrawEdges`] each sampled edge has a thread of its own, which finds its segment by a binary
//! search over those sums. So a hub costs no more than any other node.
//!
//! Some weighted draws depend on each other, or share a sum. [`DrawWeighted`] makes those
//! beforehand, with a thread for each segment, or with a [warp](super::wide) if it has many. A seed's
//! time cuts a row short, and draws step over excluded edges.

use super::choose::distinct;
use super::exclude::Excluded;
use super::layout::{Adjacency, PENDING, RowRange};
use super::weighted::{RowSums, WeightedScratch};
use crate::device::{Span, atomic, partition_point};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;
use crate::primitives::scan::Scan;

/// The fan-out that takes every edge.
pub const ALL: u64 = u64::MAX;

/// The [segments](super::segments) of a hop that have edges.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SegmentList {
    /// The edge type of each.
    pub types: Span<u64>,
    /// The place of its node among those that draw.
    pub places: Span<u64>,
    /// Without the list, each of those nodes has a segment for each type.
    pub is_used: bool,
}

impl SegmentList {
    /// No list.
    pub const NONE: Self = Self { types: Span::EMPTY, places: Span::EMPTY, is_used: false };
}

/// What the launches of one hop share. Segments are ordered by type, and then by node. There are
/// fewer than 2^31, so finding one takes 32-bit arithmetic, which is half the instructions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HopView {
    /// The graph.
    pub graph: Adjacency,
    /// The indices of the nodes reached so far, followed by spare capacity.
    pub nodes: Span<u32>,
    /// One element, the number of `nodes`.
    pub node_count: Span<u64>,
    /// Optional: one element, the number of leading `nodes` that get no edges in this hop.
    pub first_node: Span<u64>,
    /// Optional: the seed whose subgraph each node is in.
    pub roots: Span<u32>,
    /// Optional, with `roots`: the time of each seed.
    pub seed_times: Span<i64>,
    /// The edges that are not drawn.
    pub excluded: Excluded,
    /// Only nodes whose local id is below this can have excluded edges.
    pub excluded_below: u32,
    /// The fan-out of each type.
    pub fanouts: Span<u64>,
    /// The segments, if they are listed.
    pub list: SegmentList,
    /// Where each segment's edges start, once [`CountEdges`] has run.
    pub offsets: Span<u64>,
    /// One element, the number of sampled edges, once [`CountEdges`] has run.
    pub edge_count: Span<u64>,
    /// The hop's random numbers.
    pub random: Generator,
    /// Whether draws follow the weights.
    pub weighted: bool,
    /// Whether an edge can be drawn more than once.
    pub replace: bool,
    /// Whether to take the last edges instead of drawing, for the types that have times.
    pub latest: bool,
}

/// The work of one node and one edge type.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    /// The local id of the node that draws.
    pub destination: usize,
    pub edge_type: u32,
    /// The edge type times the nodes that draw, plus this node's place among them. It selects the
    /// segment's random numbers.
    key: u64,
    pub row: RowRange,
    /// The positions in the row that are excluded.
    pub excluded: Span<u64>,
    /// The number of edges that can be drawn: those that are not excluded and, in weighted draws,
    /// have a positive weight.
    degree: u64,
    pub fanout: u64,
}

impl HopView {
    /// Returns the local id of the first node that gets edges in this hop, and how many nodes do.
    #[inline(always)]
    pub(super) unsafe fn frontier(&self) -> (u32, u32) {
        let first = if self.first_node.is_empty() { 0 } else { self.first_node.get(0) as u32 };
        (first, self.node_count.get(0) as u32 - first)
    }

    #[inline(always)]
    pub(super) unsafe fn segments(&self) -> usize {
        if self.list.is_used {
            self.list.types.len()
        } else {
            self.frontier().1 as usize * self.fanouts.len()
        }
    }

    /// The number of sampled edges that have this type or an earlier one, once they are counted.
    #[inline(always)]
    pub(super) unsafe fn type_end(&self, edge_type: usize) -> u64 {
        let next = if self.list.is_used {
            self.list.types.partition_point(|other| other <= edge_type as u64)
        } else {
            (edge_type + 1) * self.frontier().1 as usize
        };
        if next < self.segments() { self.offsets.get(next) } else { self.edge_count.get(0) }
    }

    /// Whether [`DrawWeighted`] makes the draws.
    #[inline(always)]
    pub fn is_predrawn(&self) -> bool {
        self.weighted && (!self.replace || !self.seed_times.is_empty() || self.excluded_below > 0)
    }

    #[inline(always)]
    fn skips_zeros(&self) -> bool {
        self.weighted && !self.graph.positive.is_empty()
    }

    #[inline(always)]
    pub(super) unsafe fn segment(&self, index: usize) -> Segment {
        let (first, nodes) = self.frontier();
        let (edge_type, place) = if self.list.is_used {
            (self.list.types.get(index) as u32, self.list.places.get(index) as u32)
        } else {
            let index = index as u32;
            let edge_type = if index < nodes { 0 } else { index / nodes.max(1) };
            (edge_type, index - edge_type * nodes)
        };
        let destination = (first + place) as usize;
        let mut row = self.graph.row(self.nodes.get(destination), edge_type);
        if !self.seed_times.is_empty() {
            let time = self.seed_times.get(self.roots.get(destination) as usize);
            row.len =
                self.graph.times.part(row.start, row.len).partition_point(|other| other <= time);
        }
        let mut excluded = Span::EMPTY;
        if (destination as u32) < self.excluded_below {
            excluded =
                self.excluded.in_row(&self.graph, row, edge_type, || self.roots.get(destination));
        }
        let drawable = if self.skips_zeros() {
            RowSums::of(self.graph.positive, row).total()
        } else {
            row.len as u64
        };
        Segment {
            destination,
            edge_type,
            key: u64::from(edge_type) * u64::from(nodes) + u64::from(place),
            row,
            excluded,
            degree: drawable - excluded.len() as u64,
            fanout: self.fanouts.get(edge_type as usize),
        }
    }

    #[inline(always)]
    pub(super) fn random_of(&self, segment: &Segment) -> Generator {
        self.random.child(segment.key)
    }

    /// Returns where in its row a segment's `edge`th drawable edge is, stepping over excluded edges
    /// and those of weight zero.
    #[inline(always)]
    pub(super) unsafe fn drawable(&self, segment: &Segment, edge: u64) -> u64 {
        let Segment { row, excluded, .. } = *segment;
        let skips_zeros = self.skips_zeros();
        let comes_before = |i: usize| {
            let place = excluded.get(i) - row.start as u64;
            let rank = if skips_zeros {
                RowSums::of(self.graph.positive, row).before(place as usize)
            } else {
                place
            };
            rank - i as u64 <= edge
        };
        let rank = edge + partition_point(excluded.len(), comes_before) as u64;
        if skips_zeros { RowSums::of(self.graph.positive, row).edge_at(rank) } else { rank }
    }

    /// The segment that holds sampled edge `edge`: the last that starts at or before it.
    #[inline(always)]
    pub(super) unsafe fn segment_around(&self, edge: u64) -> usize {
        let mut first = 0_u32;
        let mut len = self.segments() as u32;
        while len > 1 {
            let middle = first + len / 2;
            first = if self.offsets.get(middle as usize) <= edge { middle } else { first };
            len -= len / 2;
        }
        first as usize
    }

    /// Whether the segment gets each of its edges once, in order.
    #[inline(always)]
    pub(super) fn takes_all(&self, segment: &Segment) -> bool {
        segment.fanout == ALL || segment.degree <= if self.replace { 0 } else { segment.fanout }
    }

    /// Returns where in its row draw `j` of a segment falls. `predrawn` reads what [`DrawWeighted`]
    /// wrote for it.
    #[inline(always)]
    unsafe fn choose(&self, segment: &Segment, j: u64, predrawn: impl FnOnce() -> u64) -> u64 {
        let random = self.random_of(segment);
        let edge = if self.takes_all(segment) {
            j
        } else if self.is_predrawn() {
            return predrawn();
        } else if self.weighted {
            let sums = RowSums::of(self.graph.cumulative, segment.row);
            return sums.edge_at(random.below(j, sums.total()));
        } else if self.latest && self.graph.is_timed(segment.edge_type) {
            segment.degree - segment.fanout + j
        } else if self.replace {
            random.below(j, segment.degree)
        } else {
            distinct(random, j, segment.fanout, segment.degree)
        };
        self.drawable(segment, edge)
    }
}

/// Counts the edges that each segment gets, and takes the prefix sum.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountEdges {
    /// The hop.
    pub hop: HopView,
    /// Optional: receives each segment's count.
    pub counts: Span<u64>,
}

impl Scan for CountEdges {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.hop.segments()
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let segment = self.hop.segment(i);
        if self.hop.takes_all(&segment) { segment.degree } else { segment.fanout }
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        self.hop.offsets.set(i, before);
        self.counts.set_if_present(i, count);
    }
}

/// Makes the weighted draws of a hop that [is predrawn](HopView::is_predrawn), with an item for
/// each segment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrawWeighted {
    /// The hop.
    pub hop: HopView,
    /// Memory for each sampled edge.
    pub scratch: WeightedScratch,
    /// Segments with a larger fan-out are left to [`DrawWide`](super::wide::DrawWide).
    pub max_fanout: u64,
}

impl DrawWeighted {
    #[inline(always)]
    pub(super) unsafe fn scratch_of(&self, index: usize, segment: &Segment) -> WeightedScratch {
        self.scratch.part(self.hop.offsets.get(index) as usize, segment.fanout as usize)
    }
}

impl ForEach for DrawWeighted {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.hop.segments()
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let hop = &self.hop;
        let segment = self.hop.segment(i);
        if segment.fanout <= self.max_fanout && !hop.takes_all(&segment) {
            let scratch = self.scratch_of(i, &segment);
            let Segment { row, excluded, .. } = segment;
            let random = hop.random_of(&segment);
            if hop.replace {
                scratch.independent(&hop.graph, row, excluded, random, 0, 1);
            } else {
                scratch.distinct(&hop.graph, row, excluded, random);
            }
        }
    }
}

/// Where sampled edges go. Each array is optional, and has an element for each edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrawOutput {
    /// The neighbour's id.
    pub ids: Column,
    /// The neighbour's index.
    pub neighbors: Span<u32>,
    /// The local id of the node that the edge was drawn for.
    pub destinations: Span<u32>,
    /// The edge's id.
    pub edge_ids: Span<u64>,
    /// The table of [`reindex`](super::reindex), which is indexed by node and not by edge. Each
    /// edge lowers its neighbour's word to its own position.
    pub table: Span<u32>,
}

impl DrawOutput {
    /// No output.
    pub const NOTHING: Self = Self {
        ids: Column::NONE,
        neighbors: Span::EMPTY,
        destinations: Span::EMPTY,
        edge_ids: Span::EMPTY,
        table: Span::EMPTY,
    };
}

/// Draws each edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrawEdges {
    /// The hop.
    pub hop: HopView,
    /// If the hop is predrawn: what [`DrawWeighted`] wrote.
    pub predrawn: Span<u64>,
    /// The output.
    pub drawn: DrawOutput,
}

impl ForEach for DrawEdges {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.hop.edge_count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let hop = &self.hop;
        let graph = &self.hop.graph;
        let drawn = &self.drawn;
        let index = hop.segment_around(i as u64);
        let segment = hop.segment(index);
        let j = i as u64 - hop.offsets.get(index);
        let position =
            segment.row.start + hop.choose(&segment, j, || self.predrawn.get(i)) as usize;
        let neighbor = graph.neighbors.get(position);
        drawn.neighbors.set_if_present(i, neighbor);
        drawn.destinations.set_if_present(i, segment.destination as u32);
        if drawn.ids.is_present() {
            drawn.ids.set(i, graph.id_of(neighbor));
        }
        if !drawn.edge_ids.is_empty() {
            drawn.edge_ids.set(i, graph.edge_id(position));
        }
        if !drawn.table.is_empty() {
            atomic::fetch_min(drawn.table.at(neighbor as usize), PENDING | i as u32);
        }
    }
}
