//! Sampling the edges of a list of nodes, for all edge types at once.
//!
//! Each sampled edge has a thread of its own, so a hub costs no more than any other node. Only
//! weighted draws may depend on each other, or share a sum; [`PickWeighted`] makes those first, with
//! a thread for each segment. A time cuts a row short, and excluded edges are stepped over.

use super::choose::distinct;
use super::exclude::Excluded;
use super::layout::{Adjacency, PENDING, Row};
use super::weighted::{Picks, Sums};
use crate::device::{Span, atomic, partition_point};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;
use crate::primitives::scan::Scan;

/// The fan-out that takes every edge.
pub const ALL: u64 = u64::MAX;

/// What the launches of one hop share. Segments are ordered by type, and then by node. There are
/// fewer than 2^31, so finding one takes 32-bit arithmetic, which is half the instructions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hop {
    /// The graph.
    pub graph: Adjacency,
    /// The indices of the input nodes, with room to spare.
    pub nodes: Span<u32>,
    /// One number: how many of `nodes` there are.
    pub node_count: Span<u64>,
    /// Optional: one number, which is how many of those are passed over.
    pub first_node: Span<u64>,
    /// Optional: the seed whose subgraph each node is in.
    pub roots: Span<u32>,
    /// Optional, with `roots`: the time of each seed.
    pub seed_times: Span<i64>,
    /// The edges that are not drawn.
    pub excluded: Excluded,
    /// Only nodes before this position have any.
    pub excluded_below: u32,
    /// The fan-out of each type.
    pub fanouts: Span<u64>,
    /// Where each segment's edges start, once [`CountEdges`] has run.
    pub offsets: Span<u64>,
    /// One number: the total of that scan.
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

/// One input node and one edge type.
#[derive(Clone, Copy)]
struct Segment {
    /// The node's position in the input.
    center: usize,
    edge_type: u32,
    row: Row,
    /// The positions in the row that are excluded.
    excluded: Span<u64>,
    /// The other edges that can be drawn: with weights, the positive ones.
    degree: u64,
    fanout: u64,
}

impl Hop {
    /// The position of the first node that gets edges, and how many do.
    #[inline(always)]
    pub(super) unsafe fn expanded(&self) -> (u32, u32) {
        let first = if self.first_node.is_empty() { 0 } else { self.first_node.get(0) as u32 };
        (first, self.node_count.get(0) as u32 - first)
    }

    #[inline(always)]
    unsafe fn segments(&self) -> usize {
        self.expanded().1 as usize * self.fanouts.len()
    }

    /// Whether [`PickWeighted`] makes the draws.
    #[inline(always)]
    pub fn is_picked(&self) -> bool {
        self.weighted && (!self.replace || !self.seed_times.is_empty() || self.excluded_below > 0)
    }

    #[inline(always)]
    fn skips_zeros(&self) -> bool {
        self.weighted && !self.graph.positive.is_empty()
    }

    #[inline(always)]
    unsafe fn segment(&self, index: usize) -> Segment {
        let (first, nodes) = self.expanded();
        let index = index as u32;
        let nodes = nodes.max(1);
        let edge_type = if index < nodes { 0 } else { index / nodes };
        let center = (first + index - edge_type * nodes) as usize;
        let mut row = self.graph.row(self.nodes.get(center), edge_type);
        if !self.seed_times.is_empty() {
            let time = self.seed_times.get(self.roots.get(center) as usize);
            row.len =
                self.graph.times.part(row.start, row.len).partition_point(|other| other <= time);
        }
        let mut excluded = Span::EMPTY;
        if (center as u32) < self.excluded_below {
            excluded = self.excluded.in_row(&self.graph, row, edge_type, || self.roots.get(center));
        }
        let drawable = if self.skips_zeros() {
            Sums::of(self.graph.positive, row).total()
        } else {
            row.len as u64
        };
        Segment {
            center,
            edge_type,
            row,
            excluded,
            degree: drawable - excluded.len() as u64,
            fanout: self.fanouts.get(edge_type as usize),
        }
    }

    /// The place in its row of one of the edges that a segment can draw.
    #[inline(always)]
    unsafe fn drawable(&self, segment: &Segment, edge: u64) -> u64 {
        let Segment { row, excluded, .. } = *segment;
        let skips_zeros = self.skips_zeros();
        let comes_before = |i: usize| {
            let place = excluded.get(i) - row.start as u64;
            let rank = if skips_zeros {
                Sums::of(self.graph.positive, row).before(place as usize)
            } else {
                place
            };
            rank - i as u64 <= edge
        };
        let rank = edge + partition_point(excluded.len(), comes_before) as u64;
        if skips_zeros { Sums::of(self.graph.positive, row).edge_at(rank) } else { rank }
    }

    /// The segment that holds sampled edge `edge`: the last that starts at or before it.
    #[inline(always)]
    unsafe fn segment_around(&self, edge: u64) -> usize {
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
    fn takes_all(&self, segment: &Segment) -> bool {
        segment.fanout == ALL || segment.degree <= if self.replace { 0 } else { segment.fanout }
    }

    /// The place in its row of edge `j` of a segment. `picked` is what [`PickWeighted`] wrote for it.
    #[inline(always)]
    unsafe fn choose(
        &self,
        index: usize,
        segment: &Segment,
        j: u64,
        picked: impl FnOnce() -> u64,
    ) -> u64 {
        let random = self.random.child(index as u64);
        let edge = if self.takes_all(segment) {
            j
        } else if self.is_picked() {
            return picked();
        } else if self.weighted {
            let sums = Sums::of(self.graph.cumulative, segment.row);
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

/// Counts and scans the edges of each segment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountEdges {
    /// The hop.
    pub hop: Hop,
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

/// Makes the weighted draws of a hop that [is picked](Hop::is_picked).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PickWeighted {
    /// The hop.
    pub hop: Hop,
    /// Room for each sampled edge.
    pub picks: Picks,
}

impl ForEach for PickWeighted {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.hop.segments()
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let hop = &self.hop;
        let segment = self.hop.segment(i);
        if !hop.takes_all(&segment) {
            let picks = self.picks.part(hop.offsets.get(i) as usize, segment.fanout as usize);
            let Segment { row, excluded, .. } = segment;
            let random = hop.random.child(i as u64);
            if hop.replace {
                picks.independent(&hop.graph, row, excluded, random);
            } else {
                picks.distinct(&hop.graph, row, excluded, random);
            }
        }
    }
}

/// Where sampled edges go. Each array is optional, and has an element for each edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Drawn {
    /// The neighbour's id.
    pub ids: Column,
    /// The neighbour's index.
    pub neighbors: Span<u32>,
    /// The position of the input node.
    pub centers: Span<u32>,
    /// The edge's id.
    pub edge_ids: Span<u64>,
    /// Not by edge, but by node index: the table of [`reindex`](super::reindex), in which each edge
    /// claims its neighbour.
    pub table: Span<u32>,
}

impl Drawn {
    /// No output.
    pub const NOTHING: Self = Self {
        ids: Column::NONE,
        neighbors: Span::EMPTY,
        centers: Span::EMPTY,
        edge_ids: Span::EMPTY,
        table: Span::EMPTY,
    };
}

/// Draws each edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Draw {
    /// The hop.
    pub hop: Hop,
    /// If the hop is picked: what [`PickWeighted`] wrote.
    pub picked: Span<u64>,
    /// The output.
    pub drawn: Drawn,
}

impl ForEach for Draw {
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
            segment.row.start + hop.choose(index, &segment, j, || self.picked.get(i)) as usize;
        let neighbor = graph.neighbors.get(position);
        drawn.neighbors.set_if_present(i, neighbor);
        drawn.centers.set_if_present(i, segment.center as u32);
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
