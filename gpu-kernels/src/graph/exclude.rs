//! Finding the edges to keep out of a batch of links.
//!
//! Where edges have no times, every edge between the ends of a link is hidden from the whole batch
//! ([`FindPairs`]). Where they and the links have times, each link has subgraphs of its own, and only
//! the edges at its own time are hidden from those ([`FindAtTimes`]). Later edges are never drawn
//! there, and earlier ones are its history.

use super::layout::{Adjacency, RowRange};
use super::seeds::SeedLayout;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;

/// The edges that a batch does not draw. In weighted draws, all have a positive weight.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Excluded {
    /// Ascending. The key of an edge that is hidden from the whole batch is its position. That of one
    /// which is hidden from a single link is its `link_key`.
    pub keys: Span<u64>,
    /// The position of each key's edge.
    pub positions: Span<u64>,
    /// Whether the edges of types with times are hidden from single links.
    pub by_link: bool,
    /// Tells the link of each seed.
    pub layout: SeedLayout,
}

impl Excluded {
    /// No edges.
    pub const NONE: Self = Self {
        keys: Span::EMPTY,
        positions: Span::EMPTY,
        by_link: false,
        layout: SeedLayout { inputs: 0, sources: 0 },
    };

    /// The excluded positions in `row`, ascending. `seed` gives the seed whose subgraph reached the row.
    #[inline(always)]
    pub unsafe fn in_row(
        &self,
        graph: &Adjacency,
        row: RowRange,
        edge_type: u32,
        seed: impl FnOnce() -> u32,
    ) -> Span<u64> {
        let first_key = if self.by_link && graph.is_timed(edge_type) {
            link_key(graph, self.layout.input_of(seed() as usize), row.start)
        } else {
            row.start as u64
        };
        let last = self.keys.partition_point(|key| key < first_key + row.len as u64);
        let first = self.keys.part(0, last).partition_point(|key| key < first_key);
        self.positions.part(first, last - first)
    }
}

/// Orders edges by the link that they are hidden from, and then by position. It exceeds any position.
#[inline(always)]
fn link_key(graph: &Adjacency, link: usize, position: usize) -> u64 {
    (link as u64 + 1) * graph.neighbors.len() as u64 + position as u64
}

/// The ends of links, as sorted pairs of a node and a neighbour, and the edge type to look for them
/// in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NodePairs {
    /// The graph.
    pub graph: Adjacency,
    /// For each pair, its node's index times the number of nodes, plus its neighbour's index.
    pub keys: Span<u64>,
    /// The type.
    pub edge_type: u32,
    /// For each pair, the number of edges in the rows of the earlier pairs' nodes, with each row
    /// counted once.
    pub offsets: Span<u64>,
}

impl NodePairs {
    #[inline(always)]
    unsafe fn node(&self, pair: usize) -> u64 {
        self.keys.get(pair) / u64::from(self.graph.nodes.max(1))
    }

    #[inline(always)]
    unsafe fn row(&self, pair: usize) -> RowRange {
        self.graph.row(self.node(pair) as u32, self.edge_type)
    }
}

/// Fills `offsets`. The first pair of each node counts that node's row.
impl Scan for NodePairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        if i == 0 || self.node(i - 1) != self.node(i) { self.row(i).len as u64 } else { 0 }
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.offsets.set(i, before);
    }
}

/// Writes the key of each link. If there are twice as many keys as links, the second half gets
/// those of their reverses.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PairKeys {
    /// Receives the keys, unsorted.
    pub pairs: NodePairs,
    /// The id of the node in whose row each link is looked for. All are in the graph.
    pub nodes: Span<u64>,
    /// The id of each link's other end.
    pub neighbors: Span<u64>,
}

impl ForEach for PairKeys {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.pairs.graph;
        let link = i % self.nodes.len().max(1);
        let node = graph.index_of(self.nodes.get(link));
        let neighbor = graph.index_of(self.neighbors.get(link));
        let (node, neighbor) = if i == link { (node, neighbor) } else { (neighbor, node) };
        self.pairs.keys.set(i, u64::from(node) * u64::from(graph.nodes) + u64::from(neighbor));
    }
}

/// Finds every edge that is one of the pairs, as a scan over the edges in their rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindPairs {
    /// The pairs, with their offsets filled in.
    pub pairs: NodePairs,
    /// Whether to leave out edges of weight zero.
    pub weighted: bool,
    /// Optional: receives their positions.
    pub positions: Span<u64>,
}

impl FindPairs {
    /// The pair whose row has item `i`, and the item's position.
    #[inline(always)]
    unsafe fn locate(&self, i: usize) -> (usize, usize) {
        let pair = segment_of(self.pairs.offsets, i as u64);
        (pair, self.pairs.row(pair).start + i - self.pairs.offsets.get(pair) as usize)
    }
}

impl Scan for FindPairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let NodePairs { graph, keys, .. } = &self.pairs;
        let (pair, position) = self.locate(i);
        let key = self.pairs.node(pair) * u64::from(graph.nodes)
            + u64::from(graph.neighbors.get(position));
        let at = keys.partition_point(|other| other < key);
        (at < keys.len()
            && keys.get(at) == key
            && !(self.weighted && graph.weights.get(position) == 0.0))
            .into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 && !self.positions.is_empty() {
            self.positions.set(before as usize, self.locate(i).1 as u64);
        }
    }
}

/// Links with times, and where to look for their edges of one type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TimedLinks {
    /// The graph, whose edges of this type have times.
    pub graph: Adjacency,
    /// The id of the node in whose row each link is looked for.
    pub nodes: Span<u64>,
    /// The id of its other end.
    pub neighbors: Span<u64>,
    /// The time of each link.
    pub times: Span<i64>,
    /// The type.
    pub edge_type: u32,
    /// Whether to pass over self-loops, because the search in the other direction finds them.
    pub skips_loops: bool,
    /// For each link, the number of `candidates` of the links before it.
    pub offsets: Span<u64>,
}

impl TimedLinks {
    /// The edges in the row of a link's node that have the link's time.
    #[inline(always)]
    unsafe fn candidates(&self, link: usize) -> RowRange {
        let node = self.nodes.get(link);
        if self.skips_loops && node == self.neighbors.get(link) {
            return RowRange { start: 0, len: 0 };
        }
        let row = self.graph.row(self.graph.index_of(node), self.edge_type);
        let times = self.graph.times.part(row.start, row.len);
        let time = self.times.get(link);
        let earlier = times.partition_point(|other| other < time);
        let len = times.skip(earlier).partition_point(|other| other == time);
        RowRange { start: row.start + earlier, len }
    }
}

/// Counts the candidates of each link.
impl Scan for TimedLinks {
    #[inline(always)]
    unsafe fn count(&self, link: usize) -> u64 {
        self.candidates(link).len as u64
    }

    #[inline(always)]
    unsafe fn emit(&self, link: usize, before: u64, _count: u64) {
        self.offsets.set(link, before);
    }
}

/// Finds the edges that have both the ends and the time of a link, as a scan over the candidates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindAtTimes {
    /// The links, with their offsets filled in.
    pub links: TimedLinks,
    /// Whether to leave out edges of weight zero.
    pub weighted: bool,
    /// Optional: receives their keys, ascending.
    pub keys: Span<u64>,
    /// With `keys`: receives their positions.
    pub positions: Span<u64>,
}

impl FindAtTimes {
    /// The link that candidate `i` belongs to, and the candidate's position.
    #[inline(always)]
    unsafe fn locate(&self, i: usize) -> (usize, usize) {
        let link = segment_of(self.links.offsets, i as u64);
        (link, self.links.candidates(link).start + i - self.links.offsets.get(link) as usize)
    }
}

impl Scan for FindAtTimes {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let graph = &self.links.graph;
        let (link, position) = self.locate(i);
        let is_link = graph.id_of(graph.neighbors.get(position)) == self.links.neighbors.get(link);
        (is_link && !(self.weighted && graph.weights.get(position) == 0.0)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 && !self.keys.is_empty() {
            let (link, position) = self.locate(i);
            self.keys.set(before as usize, link_key(&self.links.graph, link, position));
            self.positions.set(before as usize, position as u64);
        }
    }
}
