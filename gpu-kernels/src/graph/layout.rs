//! A graph in device memory, as compressed sparse rows (CSR).
//!
//! All edges lie in one array, and an edge's *position* is its index there. A *row* is the edges of
//! one node and one edge type. A node's rows follow each other in order of type, and each is in
//! order of time, or else in input order.

use crate::device::Span;
use crate::primitives::segment_of;

/// Stands for a node that the graph does not have.
pub const UNKNOWN: u32 = u32::MAX;

/// In a [table](super::reindex), the word of a node that has not occurred.
pub const VACANT: u32 = u32::MAX;
/// In such a table, marks a word that holds the position of an occurrence and not yet a local id.
/// Both are below this bit.
pub const PENDING: u32 = 1 << 31;

/// The one value that is refused as a time. pandas and NumPy use it for a missing one.
pub const NO_TIME: i64 = i64::MIN;
/// The time that is stored for a node or edge whose type has no times. No seed is earlier.
pub const ALWAYS: i64 = NO_TIME + 1;

/// The weight of each edge, in the precision that the caller gave. At most one array is present.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EdgeWeights {
    /// Weights in single precision.
    pub single: Span<f32>,
    /// Weights in double precision.
    pub double: Span<f64>,
}

impl EdgeWeights {
    /// The number of weights.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.single.len() + self.double.len()
    }

    /// Whether there are no weights.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads one weight.
    #[inline(always)]
    pub unsafe fn get(&self, i: usize) -> f64 {
        if self.double.is_empty() { self.single.get(i).into() } else { self.double.get(i) }
    }

    /// Writes one weight, which the array's precision can hold.
    #[inline(always)]
    pub unsafe fn set(&self, i: usize, weight: f64) {
        self.single.set_if_present(i, weight as f32);
        self.double.set_if_present(i, weight);
    }
}

/// The edges of one node and one type, as positions in the graph's arrays.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct RowRange {
    pub start: usize,
    pub len: usize,
}

/// The device view of a graph. Kernels know a node by its *index*, from 0 to `nodes`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Adjacency {
    /// Where each row starts, and then where the last ends. If `types` is present, there is only
    /// one offset for each node.
    pub offsets: Span<u64>,
    /// Optional: each edge's type, for graphs with too many types to give each an offset.
    pub types: Span<u32>,
    /// The index of each edge's neighbour.
    pub neighbors: Span<u32>,
    /// Optional: each edge's index in the input. Without it, that is its position.
    pub edge_ids: Span<u64>,
    /// Optional: each edge's weight.
    pub weights: EdgeWeights,
    /// With weights: the wrapping sum of the integer weights before each edge, and after the last.
    pub cumulative: Span<u64>,
    /// If some weight is zero: the number of positive weights before each edge, and after the last.
    pub positive: Span<u64>,
    /// With weights: their [`SumTree`](super::weighted::SumTree).
    pub weight_tree: Span<f64>,
    /// Optional: each edge's time, or that of its neighbour.
    pub times: Span<i64>,
    /// Optional, with `times`: for each edge type, whether its edges have no times.
    pub untimed: Span<bool>,
    /// Optional: each node's time.
    pub node_times: Span<i64>,
    /// With `node_times`: for each node type, its ids in order of time.
    pub by_time: Span<u64>,
    /// With several node types: the index at which each starts, and then the number of nodes.
    pub type_starts: Span<u64>,
    /// Optional: the id of each node, ascending. Without it, a node's id is its index.
    pub ids: Span<u64>,
    /// The number of nodes.
    pub nodes: u32,
    /// The number of edge types: at least 1.
    pub type_count: u32,
}

impl Adjacency {
    /// The index of the node with this id, or [`UNKNOWN`].
    #[inline(always)]
    pub unsafe fn index_of(&self, id: u64) -> u32 {
        if self.ids.is_empty() {
            return if id < self.nodes.into() { id as u32 } else { UNKNOWN };
        }
        let index = self.ids.partition_point(|other| other < id);
        if index < self.ids.len() && self.ids.get(index) == id { index as u32 } else { UNKNOWN }
    }

    /// The first index of a node type, and the number of its nodes.
    #[inline(always)]
    pub unsafe fn nodes_of(&self, node_type: u32) -> (u64, u64) {
        if self.type_starts.is_empty() {
            return (0, self.nodes.into());
        }
        let first = self.type_starts.get(node_type as usize);
        (first, self.type_starts.get(node_type as usize + 1) - first)
    }

    /// The type of the node with this index.
    #[inline(always)]
    pub unsafe fn type_of(&self, index: u32) -> u32 {
        if self.type_starts.is_empty() {
            0
        } else {
            segment_of(self.type_starts, index.into()) as u32
        }
    }

    /// As [`index_of`](Self::index_of), for an id within a node type.
    #[inline(always)]
    pub unsafe fn index_in(&self, node_type: u32, id: u64) -> u32 {
        let (first, count) = self.nodes_of(node_type);
        if self.ids.is_empty() && id >= count { UNKNOWN } else { self.index_of(first + id) }
    }

    /// The id of the node with this index, within its type.
    #[inline(always)]
    pub unsafe fn id_in_type(&self, index: u32) -> u64 {
        self.id_of(index) - self.nodes_of(self.type_of(index)).0
    }

    /// The index in the input of the edge at `position`.
    #[inline(always)]
    pub unsafe fn edge_id(&self, position: usize) -> u64 {
        if self.edge_ids.is_empty() { position as u64 } else { self.edge_ids.get(position) }
    }

    /// Where a node's edges start. The node may be the one after the last.
    #[inline(always)]
    pub unsafe fn first_edge(&self, node: usize) -> u64 {
        self.offsets.get(if self.types.is_empty() { node * self.type_count as usize } else { node })
    }

    /// The type of the edge at `position`.
    #[inline(always)]
    pub unsafe fn edge_type(&self, position: usize) -> u32 {
        if self.types.is_empty() {
            (segment_of(self.offsets, position as u64) % self.type_count.max(1) as usize) as u32
        } else {
            self.types.get(position)
        }
    }

    /// In a graph with times: whether the edges of this type have them.
    #[inline(always)]
    pub unsafe fn is_timed(&self, edge_type: u32) -> bool {
        self.untimed.is_empty() || !self.untimed.get(edge_type as usize)
    }

    /// The node and the type of the row that holds the edge at `position`, and where that row ends.
    #[inline(always)]
    pub unsafe fn owner_of(&self, position: usize) -> (u32, u32, usize) {
        let at = segment_of(self.offsets, position as u64);
        let mut row = self.stored_row(at);
        let (node, edge_type) = if self.types.is_empty() {
            let types = self.type_count.max(1) as usize;
            (at / types, (at % types) as u32)
        } else {
            let edge_type = self.types.get(position);
            row = self.narrow(row, edge_type);
            (at, edge_type)
        };
        (node as u32, edge_type, row.start + row.len)
    }

    /// The id of the node with this index. With node types, it is the id that runs through all
    /// types in turn.
    #[inline(always)]
    pub unsafe fn id_of(&self, index: u32) -> u64 {
        if self.ids.is_empty() { index.into() } else { self.ids.get(index as usize) }
    }

    #[inline(always)]
    unsafe fn stored_row(&self, at: usize) -> RowRange {
        let start = self.offsets.get(at) as usize;
        RowRange { start, len: self.offsets.get(at + 1) as usize - start }
    }

    /// Narrows `all` of a node's edges to those of one type.
    #[inline(always)]
    unsafe fn narrow(&self, all: RowRange, edge_type: u32) -> RowRange {
        let types = self.types.part(all.start, all.len);
        let before = types.partition_point(|other| other < edge_type);
        RowRange {
            start: all.start + before,
            len: types.skip(before).partition_point(|other| other == edge_type),
        }
    }

    /// The edges of a node, which may be [`UNKNOWN`], and a type.
    #[inline(always)]
    pub unsafe fn row(&self, node: u32, edge_type: u32) -> RowRange {
        if node == UNKNOWN {
            RowRange { start: 0, len: 0 }
        } else if self.types.is_empty() {
            self.stored_row(node as usize * self.type_count as usize + edge_type as usize)
        } else {
            self.narrow(self.stored_row(node as usize), edge_type)
        }
    }

    /// For one of a node's edges, at `position`: its type, and where its row ends.
    #[inline(always)]
    pub unsafe fn row_from(&self, node: u32, position: usize) -> (u32, usize) {
        if self.types.is_empty() {
            let types = self.type_count as usize;
            let ends = self.offsets.part(node as usize * types + 1, types);
            let edge_type = ends.partition_point(|end| end <= position as u64);
            return (edge_type as u32, ends.get(edge_type) as usize);
        }
        let rest =
            self.types.part(position, self.offsets.get(node as usize + 1) as usize - position);
        let edge_type = rest.get(0);
        (edge_type, position + rest.partition_point(|other| other == edge_type))
    }

    /// The row that holds the edge at `position`.
    #[inline(always)]
    pub unsafe fn row_around(&self, position: usize) -> RowRange {
        let row = self.stored_row(segment_of(self.offsets, position as u64));
        if self.types.is_empty() { row } else { self.narrow(row, self.types.get(position)) }
    }
}
