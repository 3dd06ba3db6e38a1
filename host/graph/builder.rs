//! Checking a caller's edges on a device, and sorting them into rows.

use gpu_kernels::device::Span;
use gpu_kernels::graph::build::{
    ArrangeEdges, FindRows, InputEdges, InspectEdges, InspectOffsets, NeighborTimes, SortKeys,
    report,
};
use gpu_kernels::graph::layout::EdgeWeights;
use gpu_kernels::primitives::column::Column;

use super::options::GraphOptions;
use super::store::{Adjacency, Id, Schema};
use super::{MAX_NODE_TYPES, MAX_NODES, MAX_TYPES, times};
use crate::error::{check_length, check_limit};
use crate::input::{Source, Staged};
use crate::{Buffer, BufferSlice, Device, Element, Error, Result, reserve};

/// The device that builds a graph, and the one that the caller named. They differ when the CPU
/// builds a pinned graph for a GPU.
#[derive(Clone, Copy)]
pub(super) struct BuildDevices<'a> {
    pub device: &'a Device,
    pub named: &'a Device,
}

impl<'a> BuildDevices<'a> {
    /// Makes an input readable on the device that builds the graph.
    pub fn stage<T: Element>(self, source: Source<'a, T>) -> Result<Staged<'a, T>> {
        if matches!(source, Source::Host(_)) || std::ptr::eq(self.device, self.named) {
            return self.device.stage_source(source);
        }
        Buffer::upload(self.device, &self.named.stage_source(source)?.whole().download()?)
            .map(Staged::Uploaded)
    }

    fn stage_some<T: Element>(
        self,
        source: Option<Source<'a, T>>,
    ) -> Result<Option<Staged<'a, T>>> {
        source.map(|source| self.stage(source)).transpose()
    }
}

/// What the check of the edges found.
pub(super) struct Inspection {
    /// The number of nodes that the ids imply.
    pub nodes: usize,
    pub type_count: usize,
    /// If there are weights: whether some is zero.
    pub has_zero_weight: Option<bool>,
}

/// A caller's edges on the device, on their way to a graph. What `edges` views is borrowed for `'a`.
pub(super) struct GraphBuilder<'a> {
    device: &'a Device,
    edges: InputEdges,
    len: usize,
    has_signed_ids: bool,
    type_count: Option<usize>,
    pub schema: Schema,
    node_times: Option<Staged<'a, i64>>,
    untimed_types: &'a [u32],
    /// These keep the memory of `edges` alive.
    _types: Option<Staged<'a, u32>>,
    _ends: Buffer<[[u64; 2]; 2]>,
    times: Option<Staged<'a, i64>>,
    pub weights: Option<Staged<'a, f32>>,
    pub weights_f64: Option<Staged<'a, f64>>,
}

/// Checks what can be checked without reading the `len` edges.
fn check<I: Id>(options: &GraphOptions, len: usize) -> Result<Schema> {
    if I::DENSE && options.node_ids.is_some() || !I::DENSE && options.node_count.is_some() {
        return Err(Error::invalid(
            "`node_count` is for dense ids (u32 or i64), and `node_ids` for u64 ids",
        ));
    }
    check_limit("the number of nodes", options.node_count.unwrap_or(0), MAX_NODES)?;
    check_limit("the number of edge types", options.type_count.unwrap_or(0), MAX_TYPES)?;
    check_length("edge types", options.types.map_or(len, |types| types.len()), len)?;
    check_length("weights", options.weights.map_or(len, |weights| weights.len()), len)?;
    check_length("weights", options.weights_f64.map_or(len, |weights| weights.len()), len)?;
    check_length("edge times", options.times.map_or(len, |times| times.len()), len)?;
    if options.times.is_some() && options.node_times.is_some() {
        return Err(Error::invalid(
            "a graph has times on its edges or on its nodes, and not on both",
        ));
    }
    let (counts, ends) = options.node_types.unwrap_or_default();
    if options.node_types.is_some() {
        if !I::DENSE || options.node_count.is_some() {
            return Err(Error::invalid(
                "node types need dense ids (u32 or i64), and take the place of `node_count`",
            ));
        }
        check_limit("the number of node types", counts.len(), MAX_NODE_TYPES)?;
        check_limit(
            "the number of nodes",
            counts.iter().copied().fold(0, usize::saturating_add),
            MAX_NODES,
        )?;
        check_limit("the number of edge types", ends.len(), MAX_TYPES)?;
        check_length(
            "pairs of node types, one for each edge type",
            ends.len(),
            options.type_count.unwrap_or(ends.len()),
        )?;
        if let Some(bad) = ends.iter().position(|&(from, to)| from.max(to) as usize >= counts.len())
        {
            return Err(Error::invalid(format!(
                "edge type {bad} has a node type that is not below {}",
                counts.len()
            )));
        }
        if ends.len() > 1 && len > 0 && options.types.is_none() {
            return Err(Error::invalid(format!(
                "there are {} edge types, so the edges need `types`",
                ends.len()
            )));
        }
    }
    let has_times = options.times.is_some() || options.node_times.is_some();
    if !has_times && !options.untimed_types.is_empty() {
        return Err(Error::invalid("`untimed_types` needs `times` or `node_times`"));
    }
    Ok(Schema {
        node_counts: counts.to_vec(),
        ends: reserve::from_fn(ends.len(), |edge_type| ends[edge_type])?,
        incoming: options.incoming,
        has_times,
        untimed: Vec::new(),
    })
}

impl<'a> GraphBuilder<'a> {
    pub fn new<I: Id>(
        devices: BuildDevices<'a>,
        targets: BufferSlice<'a, I>,
        options: GraphOptions<'a>,
    ) -> Result<Self> {
        let device = devices.device;
        let len = targets.len();
        let schema = check::<I>(&options, len)?;
        let starts = schema.type_starts();
        let range = |node_type: u32| [0, 1].map(|end| starts[node_type as usize + end]);
        let ranges = reserve::from_fn(schema.ends.len(), |edge_type| {
            let (from, to) = schema.ends[edge_type];
            [from, to].map(range)
        })?;
        let ends = Buffer::upload(device, &ranges)?;
        let weights_f64 = devices.stage_some(options.weights_f64)?;
        let types = devices.stage_some(options.types)?;
        let weights = devices.stage_some(options.weights)?;
        let times = devices.stage_some(options.times)?;
        let edges = InputEdges {
            sources: Column::NONE,
            offsets: Span::EMPTY,
            targets: Column::plain(targets.span()),
            types: types.as_ref().map_or(Span::EMPTY, Staged::span),
            weights: EdgeWeights {
                single: weights.as_ref().map_or(Span::EMPTY, Staged::span),
                double: weights_f64.as_ref().map_or(Span::EMPTY, Staged::span),
            },
            times: Span::EMPTY,
            ends: ends.span(),
            incoming: options.incoming,
        };
        let type_count = options.node_types.map(|_| ends.len()).or(options.type_count);
        let node_times = devices.stage_some(options.node_times)?;
        Ok(Self {
            device,
            edges,
            len,
            has_signed_ids: I::DENSE && size_of::<I>() == 8,
            type_count,
            schema,
            node_times,
            untimed_types: options.untimed_types,
            _types: types,
            _ends: ends,
            times,
            weights,
            weights_f64,
        })
    }

    pub fn with_sources<I: Id>(mut self, sources: BufferSlice<'a, I>) -> Self {
        assert_eq!(sources.len(), self.len);
        self.edges.sources = Column::plain(sources.span());
        self
    }

    /// Takes the edges' sources from checked CSR offsets. Also returns the greatest degree.
    pub fn with_offsets(mut self, offsets: BufferSlice<'a, u64>) -> Result<(Self, u64)> {
        let max_degree = self.inspect_offsets(offsets)?;
        self.edges.offsets = offsets.span();
        Ok((self, max_degree))
    }

    /// Checks offsets, and returns the greatest degree.
    fn inspect_offsets(&self, offsets: BufferSlice<'_, u64>) -> Result<u64> {
        let report = Buffer::zeroed(self.device, report::WORDS)?;
        let inspect = InspectOffsets {
            offsets: offsets.span(),
            edges: self.len as u64,
            report: report.span(),
        };
        // SAFETY: the offsets are live, and the kernel uses none of them as an index.
        unsafe { self.device.for_each(offsets.len(), inspect) }?;
        let report = report.download()?;
        match report[report::BAD_OFFSET] {
            0 => Ok(report[report::MAX_DEGREE]),
            bad => Err(Error::invalid(format!(
                "offset {} is out of order: the offsets must rise from 0 to the number of edges, {}",
                !bad, self.len
            ))),
        }
    }

    pub fn inspect_edges(&self, node_limit: Option<usize>) -> Result<Inspection> {
        let node_limit = node_limit.map_or(u64::MAX, |limit| limit as u64);
        let type_limit = self.type_count.unwrap_or(MAX_TYPES) as u64;
        let report = Buffer::zeroed(self.device, report::WORDS)?;
        let inspect =
            InspectEdges { edges: self.edges, node_limit, type_limit, report: report.span() };
        // SAFETY: each array of the edges is live, with an element for each edge.
        unsafe { self.device.for_each(self.len, inspect) }?;
        let report = report.download()?;
        let limit = if self.edges.ends.is_empty() {
            node_limit.to_string()
        } else {
            "the count of its node type".to_owned()
        };
        let negative = if self.has_signed_ids { "negative or " } else { "" };
        let faults = [
            (report::BAD_NODE, format!("a node id that is {negative}not below {limit}")),
            (report::BAD_TYPE, format!("a type that is not below {type_limit}")),
            (report::BAD_WEIGHT, "a weight that is negative or not finite".to_owned()),
        ];
        // A word holds its first bad edge with all bits flipped.
        let found = faults.into_iter().filter(|(word, _)| report[*word] != 0);
        let first = found.min_by_key(|(word, _)| !report[*word]);
        if let Some((word, fault)) = first {
            return Err(Error::invalid(format!("edge {} has {fault}", !report[word])));
        }
        let nodes = if self.len == 0 { 0 } else { report[report::MAX_NODE].saturating_add(1) };
        Ok(Inspection {
            nodes: nodes as usize,
            type_count: self.type_count.unwrap_or(0).max(report[report::MAX_TYPE] as usize + 1),
            has_zero_weight: (self.weights.is_some() || self.weights_f64.is_some())
                .then_some(report[report::ZERO_WEIGHT] != 0),
        })
    }

    /// Returns the time of each checked edge, if the graph has times. Times of nodes are also given
    /// to `store`.
    fn edge_times(&mut self, store: &mut Adjacency) -> Result<Option<Staged<'a, i64>>> {
        let Some(node_times) = self.node_times.take() else {
            if self.untimed_types.is_empty() {
                return Ok(self.times.take());
            }
            let times =
                self.times.take().map_or(Ok(Buffer::empty(self.device)), Staged::into_buffer)?;
            // SAFETY: the types have been checked, and there is a time for each edge.
            unsafe { store.clear_edge_times(&times, self.edges.types, self.untimed_types) }?;
            return Ok(Some(Staged::Uploaded(times)));
        };
        store.add_node_times(node_times.into_buffer()?, self.untimed_types)?;
        let times = Buffer::unfilled(self.device, self.len)?;
        // SAFETY: the edges have been checked, and there is a time for each node and each edge.
        unsafe {
            self.device.for_each(
                self.len,
                NeighborTimes {
                    edges: InputEdges { times: times.span(), ..self.edges },
                    graph: store.view(),
                },
            )
        }?;
        Ok(Some(Staged::Uploaded(times)))
    }

    /// Sorts checked edges into rows.
    pub fn sort(mut self, nodes: usize, type_count: usize, ids: Buffer<u64>) -> Result<Adjacency> {
        let device = self.device;
        let len = self.len;
        let schema = std::mem::take(&mut self.schema);
        let mut store = Adjacency { ids, ..Adjacency::empty(device, schema, nodes, type_count) };
        if store.schema.node_types() > 1 {
            store.type_starts = Buffer::upload(device, &store.schema.type_starts())?;
        }
        let times = self.edge_times(&mut store)?;
        let order = times
            .as_ref()
            .map(|times| times::order_of(times.whole(), |edge| format!("edge {edge}")))
            .transpose()?;
        let edges =
            InputEdges { times: times.as_ref().map_or(Span::EMPTY, Staged::span), ..self.edges };
        let mut keys = Buffer::unfilled(device, len)?;
        store.edge_ids = Buffer::unfilled(device, len)?;
        let order = order.as_ref().map_or(Span::EMPTY, Buffer::span);
        let sort_keys = SortKeys {
            edges,
            graph: store.view(),
            order,
            keys: keys.span(),
            values: store.edge_ids.span(),
        };
        // An offset for each node and type is faster than a search by type. It is used unless the
        // further offsets would outnumber the edges.
        let keys_per_row = if nodes * (type_count - 1) <= len { 1 } else { type_count };
        // SAFETY: the edges have been checked, and each array is as long as its kernel's items.
        unsafe {
            device.for_each(len, sort_keys)?;
            device.sort(
                &mut keys,
                &mut store.edge_ids,
                usize::BITS - (nodes * type_count).leading_zeros(),
            )?;
            store.offsets = Buffer::unfilled(device, nodes * type_count / keys_per_row + 1)?;
            let find = FindRows {
                keys: keys.span(),
                keys_per_row: keys_per_row as u64,
                offsets: store.offsets.span(),
            };
            device.for_each(store.offsets.len(), find)?;
            drop(keys);
            store.neighbors = Buffer::unfilled(device, len)?;
            // Kernels tell the two layouts apart by whether `types` is empty, so it has an element
            // even without edges.
            store.types = Buffer::unfilled(device, if keys_per_row > 1 { len.max(1) } else { 0 })?;
            store.weights = Buffer::unfilled(device, edges.weights.single.len())?;
            store.weights_f64 = Buffer::unfilled(device, edges.weights.double.len())?;
            store.times = Buffer::unfilled(device, edges.times.len())?;
            device.for_each(len, ArrangeEdges(SortKeys { graph: store.view(), ..sort_keys }))?;
        }
        store.max_degree = self.inspect_offsets(store.offsets.whole())?;
        Ok(store)
    }
}
