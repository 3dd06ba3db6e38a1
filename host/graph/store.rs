//! The owner of a graph's device memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use gpu_kernels::graph::layout;

use super::reverses::EdgeHashes;
use super::walk::SortedRows;
use crate::{Buffer, Device, Error, Result};

/// A type of node id: `u32`, `i64` or `u64`. The trait is sealed.
///
/// - `u32` and `i64` ids are *dense*: the nodes are `0..node_count`, and memory grows with the highest id.
/// - `u64` ids are arbitrary, with none reserved: the nodes are the ids that occur in the edges,
///   and any [further ones](super::GraphOptions::node_ids).
pub trait Id: SealedId + Pod + Send + Sync {}

impl<I: SealedId + Pod + Send + Sync> Id for I {}

pub trait SealedId {
    const DENSE: bool;
}

/// Returns an id with its sign, for a message.
pub(super) fn printable<I: Id>(id: I) -> i128 {
    match bytemuck::try_cast::<I, u32>(id) {
        Ok(narrow) => narrow.into(),
        Err(_) if I::DENSE => bytemuck::cast::<I, i64>(id).into(),
        Err(_) => bytemuck::cast::<I, u64>(id).into(),
    }
}

impl SealedId for u32 {
    const DENSE: bool = true;
}

impl SealedId for i64 {
    const DENSE: bool = true;
}

impl SealedId for u64 {
    const DENSE: bool = false;
}

/// A directed graph on a [`Device`]. It never changes, and clones share its memory.
///
/// Repeated edges and self-loops are kept.
#[derive(Clone)]
pub struct Graph<I> {
    pub(super) store: Arc<Adjacency>,
    id: PhantomData<I>,
}

/// What the host knows of a graph's node types and edge types.
#[derive(Default)]
pub(super) struct Schema {
    /// With node types: the number of nodes of each.
    pub node_counts: Vec<usize>,
    /// With node types: for each edge type, the node types of its sources and of its targets.
    pub ends: Vec<(u32, u32)>,
    pub incoming: bool,
    pub has_times: bool,
    /// If some types have no times: for each edge type, whether its edges have none.
    pub untimed: Vec<bool>,
}

impl Schema {
    /// The index at which each node type starts, and then the number of nodes.
    pub fn type_starts(&self) -> Vec<u64> {
        let ends = self.node_counts.iter().scan(0, |end, &count| {
            *end += count as u64;
            Some(*end)
        });
        [0].into_iter().chain(ends).collect()
    }

    pub fn node_types(&self) -> usize {
        self.node_counts.len().max(1)
    }

    /// Checks the node type that a caller chose. None need be chosen if there is only one.
    pub fn node_type(&self, chosen: Option<u32>) -> Result<u32> {
        choose_type("node", chosen, self.node_types())
    }

    /// In a graph with times: whether the edges of this type have them.
    pub fn is_timed(&self, edge_type: u32) -> bool {
        self.untimed.get(edge_type as usize) != Some(&true)
    }

    /// The node types of a valid edge type's sources and targets.
    pub fn ends_of(&self, edge_type: u32) -> (u32, u32) {
        self.ends.get(edge_type as usize).copied().unwrap_or((0, 0))
    }
}

/// Checks the `chosen` one of `count` node or edge types. None need be chosen if there is only one.
pub(super) fn choose_type(kind: &str, chosen: Option<u32>, count: usize) -> Result<u32> {
    match chosen {
        None if count > 1 => Err(Error::invalid(format!(
            "the graph has {count} {kind} types, so this call needs one to be named"
        ))),
        Some(chosen) if chosen as usize >= count => {
            Err(Error::invalid(format!("there is no {kind} type {chosen}: the graph has {count}")))
        }
        _ => Ok(chosen.unwrap_or(0)),
    }
}

/// The arrays of [`layout::Adjacency`]. Those that the graph does not need are empty.
pub(super) struct Adjacency {
    pub offsets: Buffer<u64>,
    pub types: Buffer<u32>,
    pub neighbors: Buffer<u32>,
    pub edge_ids: Buffer<u64>,
    pub weights: Buffer<f32>,
    pub weights_f64: Buffer<f64>,
    pub cumulative: Buffer<u64>,
    pub positive: Buffer<u64>,
    pub weight_tree: Buffer<f64>,
    pub times: Buffer<i64>,
    pub untimed: Buffer<bool>,
    pub node_times: Buffer<i64>,
    pub by_time: Buffer<u64>,
    pub type_starts: Buffer<u64>,
    pub ids: Buffer<u64>,
    pub schema: Schema,
    pub nodes: usize,
    pub type_count: usize,
    /// An upper bound on the length of any row.
    pub max_degree: u64,
    /// For each edge type, once [`reverses_of`](Self::reverses_of) has been called.
    pub edge_hashes: OnceLock<Vec<EdgeHashes>>,
    /// Once a walk of node2vec has needed them.
    pub sorted_rows: OnceLock<SortedRows>,
}

impl Adjacency {
    /// A graph without any arrays yet.
    pub fn empty(device: &Device, schema: Schema, nodes: usize, type_count: usize) -> Self {
        Self {
            offsets: Buffer::empty(device),
            types: Buffer::empty(device),
            neighbors: Buffer::empty(device),
            edge_ids: Buffer::empty(device),
            weights: Buffer::empty(device),
            weights_f64: Buffer::empty(device),
            cumulative: Buffer::empty(device),
            positive: Buffer::empty(device),
            weight_tree: Buffer::empty(device),
            times: Buffer::empty(device),
            untimed: Buffer::empty(device),
            node_times: Buffer::empty(device),
            by_time: Buffer::empty(device),
            type_starts: Buffer::empty(device),
            ids: Buffer::empty(device),
            schema,
            nodes,
            type_count,
            max_degree: 0,
            edge_hashes: OnceLock::new(),
            sorted_rows: OnceLock::new(),
        }
    }

    /// Moves the graph to pinned host memory for `device`. The offsets and the ids, which every
    /// draw reads, go on the device if each takes at most a sixteenth of its `free_bytes`.
    pub fn into_pinned(self, device: &Device, free_bytes: usize) -> Result<Self> {
        fn pinned<T: Copy>(device: &Device, buffer: Buffer<T>) -> Result<Buffer<T>> {
            Buffer::pinned_copy(device, buffer.whole())
        }
        let on_device_if_small = |buffer: Buffer<u64>| match 8 * buffer.len() <= free_bytes / 16 {
            true => Buffer::upload(device, &buffer.download()?),
            false => pinned(device, buffer),
        };
        Ok(Self {
            types: pinned(device, self.types)?,
            neighbors: pinned(device, self.neighbors)?,
            edge_ids: pinned(device, self.edge_ids)?,
            weights: pinned(device, self.weights)?,
            weights_f64: pinned(device, self.weights_f64)?,
            cumulative: pinned(device, self.cumulative)?,
            positive: pinned(device, self.positive)?,
            weight_tree: pinned(device, self.weight_tree)?,
            times: pinned(device, self.times)?,
            node_times: pinned(device, self.node_times)?,
            by_time: pinned(device, self.by_time)?,
            untimed: Buffer::upload(device, &self.schema.untimed)?,
            offsets: on_device_if_small(self.offsets)?,
            type_starts: on_device_if_small(self.type_starts)?,
            ids: on_device_if_small(self.ids)?,
            ..self
        })
    }

    pub fn device(&self) -> &Device {
        self.offsets.device()
    }

    /// The number of nodes of a valid node type.
    pub fn nodes_of_type(&self, node_type: u32) -> usize {
        self.schema.node_counts.get(node_type as usize).copied().unwrap_or(self.nodes)
    }

    pub fn view(&self) -> layout::Adjacency {
        layout::Adjacency {
            offsets: self.offsets.span(),
            types: self.types.span(),
            neighbors: self.neighbors.span(),
            edge_ids: self.edge_ids.span(),
            weights: layout::EdgeWeights {
                single: self.weights.span(),
                double: self.weights_f64.span(),
            },
            cumulative: self.cumulative.span(),
            positive: self.positive.span(),
            weight_tree: self.weight_tree.span(),
            times: self.times.span(),
            untimed: self.untimed.span(),
            node_times: self.node_times.span(),
            by_time: self.by_time.span(),
            type_starts: self.type_starts.span(),
            ids: self.ids.span(),
            nodes: self.nodes as u32,
            type_count: self.type_count as u32,
        }
    }
}

impl<I: Id> Graph<I> {
    pub(super) fn new(store: Adjacency) -> Self {
        Self { store: Arc::new(store), id: PhantomData }
    }

    /// The device that holds the graph.
    pub fn device(&self) -> &Device {
        self.store.device()
    }

    /// The number of nodes, of all types together.
    pub fn node_count(&self) -> usize {
        self.store.nodes
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.store.neighbors.len()
    }

    /// The number of edge types: at least 1.
    pub fn type_count(&self) -> usize {
        self.store.type_count
    }

    /// The number of node types: at least 1.
    pub fn node_type_count(&self) -> usize {
        self.store.schema.node_types()
    }

    /// Whether the edges have weights.
    pub fn is_weighted(&self) -> bool {
        !self.store.cumulative.is_empty()
    }
}

impl Graph<u64> {
    /// The ids of the nodes, ascending. This is the order of the rows in [`gather`](Self::gather).
    pub fn node_ids(&self) -> &Buffer<u64> {
        &self.store.ids
    }
}

impl<I: Id> fmt::Debug for Graph<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Graph");
        fields.field("nodes", &self.node_count()).field("edges", &self.edge_count());
        fields.field("types", &self.type_count()).field("device", self.device()).finish()
    }
}
