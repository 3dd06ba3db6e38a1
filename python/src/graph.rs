//! A graph, its walks, and its sampler, which is set up as PyG samples.

use std::sync::{Arc, Mutex, PoisonError};

use dlpark::DlpackElement;
use dlpark::ffi::DLDataType;
use pyo3::prelude::*;
use warpwright::graph::{
    self, Batch, Fanout, GraphOptions, Negatives, SampleOptions, Seeds, WalkOptions,
};
use warpwright::{Element, Input};

use crate::array::{Array, Owner};
use crate::device::Device;
use crate::error::Result;
use crate::lent::Lent;
use crate::threads::detached;

/// `warpwright._graph_arguments.EdgeArrays`.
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
    node_count: Option<usize>,
    node_counts: Vec<usize>,
    ends: Vec<(u32, u32)>,
    first_ids: Vec<u64>,
    incoming: bool,
}

/// `warpwright._graph_arguments.DrawOptions`.
#[derive(FromPyObject)]
struct DrawOptions {
    /// For each hop and edge type. `None` takes all.
    fanouts: Vec<Vec<Option<u32>>>,
    weighted: bool,
    replace: bool,
    latest: bool,
    disjoint: bool,
    induced: bool,
}

/// `warpwright._graph_arguments.SeedArrays`.
#[derive(FromPyObject)]
struct SeedArrays {
    kind: u32,
    sources: Lent,
    targets: Option<Lent>,
    times: Option<Lent>,
    negative_pairs: Option<usize>,
    negative_targets: Option<usize>,
    source_weights: Option<Py<NodeWeights>>,
    target_weights: Option<Py<NodeWeights>>,
    exclude: bool,
    forward_types: Vec<u32>,
    backward_types: Vec<u32>,
}

/// `warpwright._graph_arguments.WalkRequest`.
#[derive(FromPyObject)]
struct WalkRequest {
    starts: Lent,
    length: usize,
    weighted: bool,
    p: f64,
    q: f64,
    seed: u64,
}

/// For one node type: the ids, the subgraph of each if there are subgraphs, and the number of seeds
/// and of each hop's new nodes.
type NodeTypeArrays = (Array, Option<Array>, Vec<usize>);
/// The arrays of each node type; the index and the ids of [`graph::Coo`]; for each edge type, its
/// edges in each hop; and the local ids of the seeds.
type BatchArrays = (Vec<NodeTypeArrays>, Array, Option<Array>, Vec<Vec<usize>>, Array);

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

#[pyclass(frozen, module = "warpwright._native")]
#[derive(Clone)]
pub struct Graph {
    device: Device,
    /// For each edge type, the index from which its edge ids count. It may be empty.
    first_ids: Arc<[u64]>,
    graph: graph::Graph<i64>,
}

/// The weights of one node type, for drawing negatives.
#[pyclass(frozen, module = "warpwright._native")]
pub struct NodeWeights(graph::NodeWeights);

impl Graph {
    /// The owner of one call's results, which are on the host if it `downloads` them.
    fn owner(&self, downloads: bool) -> Arc<Owner> {
        if downloads { Owner::new(&Device::cpu()) } else { Owner::new(&self.device) }
    }

    /// Lends a batch's buffers. It has under 2^31 nodes, so local ids fit the signed type that
    /// PyTorch knows.
    fn arrays(&self, batch: Batch<i64>, downloads: bool) -> Result<BatchArrays> {
        let owner = self.owner(downloads);
        let local_ids = |buffer| owner.array(buffer, DLDataType::I32);
        let edges = batch.coo(&self.first_ids)?;
        let index = owner.array(edges.index, DLDataType::I64)?;
        let edge_ids = edges.edge_ids.map(|ids| owner.array(ids, DLDataType::I64)).transpose()?;
        let range = |ends: &[usize], kind: usize| {
            kind.checked_sub(1).map_or(0, |before| ends[before])..ends[kind]
        };
        let of_edge_type =
            |kind| batch.hops.iter().map(|hop| range(&hop.type_ends, kind).len()).collect();
        let edge_counts = (0..edges.type_ends.len()).map(of_edge_type).collect();
        let ids = owner.array(batch.nodes, DLDataType::I64)?;
        let subgraphs = batch.subgraphs.map(local_ids).transpose()?;
        let of_node_type = |kind: usize| {
            let range = range(&batch.node_type_ends, kind);
            let counts = [batch.seed_counts[kind]]
                .into_iter()
                .chain(batch.hops.iter().map(|hop| hop.new_nodes[kind]));
            (
                ids.part(range.clone()),
                subgraphs.as_ref().map(|all| all.part(range)),
                counts.collect(),
            )
        };
        let nodes = (0..batch.node_type_ends.len()).map(of_node_type).collect();
        Ok((nodes, index, edge_ids, edge_counts, local_ids(batch.inverse)?))
    }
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
                .untimed_types(&edges.untimed_types)
                .incoming(edges.incoming)
                .pinned(pinned);
            if !edges.node_counts.is_empty() {
                options = options.node_types(&edges.node_counts, &edges.ends);
            }
            options = edges.node_count.into_iter().fold(options, GraphOptions::node_count);
            options = types.as_deref().into_iter().fold(options, GraphOptions::types);
            options = weights.as_deref().into_iter().fold(options, GraphOptions::weights);
            options = weights_f64.as_deref().into_iter().fold(options, GraphOptions::weights_f64);
            options = times.as_deref().into_iter().fold(options, GraphOptions::times);
            options = node_times.as_deref().into_iter().fold(options, GraphOptions::node_times);
            Ok(graph::Graph::from_edges(&device.open, &*sources, &*targets, options)?)
        })?;
        Ok(Self { device, first_ids: edges.first_ids.into(), graph })
    }

    #[getter]
    fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    #[getter]
    fn edge_count(&self) -> usize {
        self.graph.edge_count()
    }

    fn edges(&self, py: Python<'_>, downloads: bool) -> Result<(Array, Array)> {
        detached(py, || {
            let owner = self.owner(downloads);
            let [sources, targets] = self.graph.to_edges()?;
            Ok((owner.array(sources, DLDataType::I64)?, owner.array(targets, DLDataType::I64)?))
        })
    }

    fn node_weights(&self, py: Python<'_>, kind: u32, weights: Lent) -> Result<NodeWeights> {
        detached(py, || {
            Ok(NodeWeights(
                self.graph.node_weights(Some(kind), &*weights.input::<f64>(&self.device)?)?,
            ))
        })
    }

    fn subgraph(&self, py: Python<'_>, nodes: Lent, downloads: bool) -> Result<BatchArrays> {
        detached(py, || {
            self.arrays(self.graph.subgraph(&*nodes.input::<i64>(&self.device)?)?, downloads)
        })
    }

    fn random_walk(&self, py: Python<'_>, walks: WalkRequest, downloads: bool) -> Result<Array> {
        let options = WalkOptions::new().weighted(walks.weighted).node2vec(walks.p, walks.q);
        detached(py, || {
            let starts = walks.starts.input::<i64>(&self.device)?;
            let nodes = self.graph.random_walk(&*starts, walks.length, options, walks.seed)?;
            self.owner(downloads).array(nodes, DLDataType::I64)
        })
    }
}

#[pyclass(frozen, module = "warpwright._native")]
pub struct Sampler {
    graph: Graph,
    /// It is locked only without the GIL.
    sampler: Mutex<graph::Sampler<i64>>,
}

#[pymethods]
impl Sampler {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, draws: DrawOptions) -> Result<Self> {
        let options = SampleOptions::new()
            .new_nodes_only(true)
            .edge_ids(true)
            .known_seeds(true)
            .weighted(draws.weighted)
            .induced(draws.induced)
            .replace(draws.replace)
            .latest(draws.latest)
            .disjoint(draws.disjoint);
        // If the data has no edge types, the crate has one without edges.
        let fanout =
            |hop: Vec<_>| if hop.is_empty() { Fanout::each(0) } else { Fanout::per_type(hop) };
        let fanouts = draws.fanouts.into_iter().map(fanout);
        let sampler = detached(py, || Ok(graph::Sampler::new(&graph.graph, fanouts, options)?))?;
        Ok(Self { graph: graph.clone(), sampler: Mutex::new(sampler) })
    }

    fn sample(
        &self,
        py: Python<'_>,
        given: SeedArrays,
        seed: u64,
        downloads: bool,
    ) -> Result<BatchArrays> {
        let device = &self.graph.device;
        detached(py, || {
            let sources = given.sources.input::<i64>(device)?;
            let targets = optional_input(&given.targets, device)?;
            let times = optional_input(&given.times, device)?;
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
            seeds = given
                .source_weights
                .iter()
                .map(|of| &of.get().0)
                .fold(seeds, Seeds::source_weights);
            seeds = given
                .target_weights
                .iter()
                .map(|of| &of.get().0)
                .fold(seeds, Seeds::target_weights);
            let batch = self
                .sampler
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .sample_around(seeds, seed)?;
            self.graph.arrays(batch, downloads)
        })
    }
}
