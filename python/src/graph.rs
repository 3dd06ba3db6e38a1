//! A graph and its sampler, set up as PyG samples.

use std::sync::{Mutex, PoisonError};

use dlpark::DlpackElement;
use dlpark::ffi::DLDataType;
use pyo3::prelude::*;
use warpwright::graph::{self, Batch, Fanout, GraphOptions, Negatives, SampleOptions, Seeds};
use warpwright::{Element, Input};

use crate::array::{Array, Owner};
use crate::device::Device;
use crate::error::Result;
use crate::lent::Lent;
use crate::threads::detached;

/// `warpwright.pyg._graph.EdgeArrays`.
#[derive(FromPyObject)]
struct EdgeArrays {
    sources: Lent,
    targets: Lent,
    types: Option<Lent>,
    weights: Option<Lent>,
    weights_f64: Option<Lent>,
    times: Option<Lent>,
    node_times: Option<Lent>,
    untimed_types: Vec<u32>,
    node_counts: Vec<usize>,
    ends: Vec<(u32, u32)>,
}

/// `warpwright.pyg._settings.DrawOptions`.
#[derive(FromPyObject)]
struct DrawOptions {
    /// For each hop and edge type. `None` takes all.
    fanouts: Vec<Vec<Option<u32>>>,
    replace: bool,
    latest: bool,
    disjoint: bool,
}

/// `warpwright.pyg._sampler.SeedArrays`.
#[derive(FromPyObject)]
struct SeedArrays {
    kind: u32,
    sources: Lent,
    targets: Option<Lent>,
    times: Option<Lent>,
    negative_pairs: Option<usize>,
    negative_targets: Option<usize>,
    exclude: bool,
    forward_types: Vec<u32>,
    backward_types: Vec<u32>,
}

/// For one node type: the ids, the subgraph of each if there are subgraphs, and the number of seeds
/// and of each hop's new nodes.
type NodeTypeArrays = (Array, Option<Array>, Vec<usize>);
/// For one edge type: the local ids of the neighbours and of the nodes that drew them, the edge
/// ids, and the number of edges in each hop.
type EdgeTypeArrays = (Array, Array, Option<Array>, Vec<usize>);
/// The arrays of each node type, those of each edge type, and the local ids of the seeds.
type BatchArrays = (Vec<NodeTypeArrays>, Vec<EdgeTypeArrays>, Array);

/// The elements of an array that may be absent.
fn optional_input<'a, T: Element + DlpackElement>(
    array: &'a Option<Lent>,
    device: &'a Device,
) -> Result<Option<Box<dyn Input<T> + 'a>>> {
    array.as_ref().map(|array| array.input(device)).transpose()
}

/// A hash of some bytes, to tell later whether they have changed.
#[pyfunction]
pub fn fingerprint(py: Python<'_>, device: Device, bytes: Lent) -> Result<u64> {
    detached(py, || Ok(graph::fingerprint(&device.open, &*bytes.input::<u8>(&device)?)?))
}

/// A graph in which each node draws among its incoming edges.
#[pyclass(frozen, module = "warpwright._native")]
pub struct Graph {
    device: Device,
    /// The number of edge types in the data. If that is 0, the crate has one type without edges.
    edge_types: u32,
    graph: graph::Graph<i64>,
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python<'_>, device: Device, edges: EdgeArrays, pinned: bool) -> Result<Self> {
        let graph = detached(py, || {
            let sources = edges.sources.input(&device)?;
            let targets = edges.targets.input(&device)?;
            let types = optional_input(&edges.types, &device)?;
            let weights = optional_input(&edges.weights, &device)?;
            let weights_f64 = optional_input(&edges.weights_f64, &device)?;
            let times = optional_input(&edges.times, &device)?;
            let node_times = optional_input(&edges.node_times, &device)?;
            let mut options = GraphOptions::new()
                .node_types(&edges.node_counts, &edges.ends)
                .untimed_types(&edges.untimed_types)
                .incoming(true)
                .pinned(pinned);
            options = types.as_deref().into_iter().fold(options, GraphOptions::types);
            options = weights.as_deref().into_iter().fold(options, GraphOptions::weights);
            options = weights_f64.as_deref().into_iter().fold(options, GraphOptions::weights_f64);
            options = times.as_deref().into_iter().fold(options, GraphOptions::times);
            options = node_times.as_deref().into_iter().fold(options, GraphOptions::node_times);
            Ok(graph::Graph::from_edges(&device.open, &*sources, &*targets, options)?)
        })?;
        Ok(Self { device, edge_types: edges.ends.len() as u32, graph })
    }
}

#[pyclass(frozen, module = "warpwright._native")]
pub struct Sampler {
    device: Device,
    edge_types: u32,
    /// It is locked only without the GIL.
    sampler: Mutex<graph::Sampler<i64>>,
}

impl Sampler {
    /// Lends a batch's buffers. It has under 2^31 nodes, so local ids fit the signed type that
    /// PyTorch knows.
    fn arrays(&self, batch: Batch<i64>) -> Result<BatchArrays> {
        let owner = Owner::new(&self.device);
        let local_ids = |buffer| owner.array(buffer, DLDataType::I32);
        let of_edge_type = |kind| {
            let edges = batch.edges(kind)?;
            let ids = edges.edge_ids.map(|ids| owner.array(ids, DLDataType::I64)).transpose()?;
            Ok((local_ids(edges.src)?, local_ids(edges.dst)?, ids, edges.counts))
        };
        let edges = (0..self.edge_types).map(of_edge_type).collect::<Result<_>>()?;
        let ids = owner.array(batch.nodes, DLDataType::I64)?;
        let subgraphs = batch.subgraphs.map(local_ids).transpose()?;
        let of_node_type = |(kind, &end): (usize, &usize)| {
            let range = kind.checked_sub(1).map_or(0, |before| batch.node_type_ends[before])..end;
            let counts = [batch.seed_counts[kind]]
                .into_iter()
                .chain(batch.hops.iter().map(|hop| hop.new_nodes[kind]));
            (
                ids.part(range.clone()),
                subgraphs.as_ref().map(|all| all.part(range)),
                counts.collect(),
            )
        };
        let nodes = batch.node_type_ends.iter().enumerate().map(of_node_type).collect();
        Ok((nodes, edges, local_ids(batch.inverse)?))
    }
}

#[pymethods]
impl Sampler {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, draws: DrawOptions) -> Result<Self> {
        let options = SampleOptions::new()
            .new_nodes_only(true)
            .edge_ids(true)
            .known_seeds(true)
            .weighted(graph.graph.is_weighted())
            .replace(draws.replace)
            .latest(draws.latest)
            .disjoint(draws.disjoint);
        let fanouts = draws.fanouts.into_iter().map(|hop| match graph.edge_types {
            0 => Fanout::each(0),
            _ => Fanout::per_type(hop),
        });
        let sampler = detached(py, || Ok(graph::Sampler::new(&graph.graph, fanouts, options)?))?;
        let device = graph.device.clone();
        Ok(Self { device, edge_types: graph.edge_types, sampler: Mutex::new(sampler) })
    }

    fn sample(&self, py: Python<'_>, given: SeedArrays, seed: u64) -> Result<BatchArrays> {
        detached(py, || {
            let sources = given.sources.input::<i64>(&self.device)?;
            let targets = optional_input(&given.targets, &self.device)?;
            let times = optional_input(&given.times, &self.device)?;
            let mut seeds = match &targets {
                Some(targets) => Seeds::links(&*sources, &**targets)
                    .exclude_in_types(&given.forward_types, &given.backward_types)
                    .exclude(given.exclude),
                None => Seeds::nodes(&*sources),
            };
            let negatives = given
                .negative_pairs
                .map(Negatives::Pairs)
                .or(given.negative_targets.map(Negatives::Targets));
            seeds = negatives.into_iter().fold(seeds.of_type(given.kind), Seeds::negatives);
            seeds = times.as_deref().into_iter().fold(seeds, Seeds::times);
            let batch = self
                .sampler
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .sample_around(seeds, seed)?;
            self.arrays(batch)
        })
    }
}
