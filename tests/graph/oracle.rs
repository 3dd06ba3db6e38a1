//! An edge list on the host, and checks of samples against it.

use std::collections::{HashMap, HashSet};

use rand::RngExt;
use warpwright::Device;
use warpwright::graph::{Batch, Fanout, Graph, GraphOptions, Id, SampleOptions, Sampler};

use crate::rig::rng;

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub weighted: bool,
    pub replace: bool,
}

pub const MODES: [Mode; 4] = [
    Mode { weighted: false, replace: false },
    Mode { weighted: false, replace: true },
    Mode { weighted: true, replace: false },
    Mode { weighted: true, replace: true },
];

impl Mode {
    pub fn options(self) -> SampleOptions {
        SampleOptions::new().weighted(self.weighted).replace(self.replace).edge_ids(true)
    }
}

pub struct EdgeList<I> {
    pub sources: Vec<I>,
    pub targets: Vec<I>,
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    rows: HashMap<(u64, u32), Vec<u64>>,
}

/// A batch on the host: its nodes, its inverse map, and each hop's `src`, `dst` and edge ids.
pub type HostBatch = (Vec<u64>, Vec<u32>, Vec<(Vec<u32>, Vec<u32>, Vec<u64>)>);

pub fn wide<I: Id + Into<u64>>(ids: &[I]) -> Vec<u64> {
    ids.iter().map(|&id| id.into()).collect()
}

pub fn download<I: Id + Into<u64>>(batch: &Batch<I>) -> HostBatch {
    let edge_ids = |ids: &warpwright::Buffer<u64>| ids.to_vec().unwrap();
    let hops = batch.hops.iter().map(|hop| {
        (
            hop.src.to_vec().unwrap(),
            hop.dst.to_vec().unwrap(),
            hop.edge_ids.as_ref().map_or(vec![], edge_ids),
        )
    });
    (wide(&batch.nodes.to_vec().unwrap()), batch.inverse.to_vec().unwrap(), hops.collect())
}

impl<I: Id + Into<u64>> EdgeList<I> {
    pub fn new(edges: impl IntoIterator<Item = (I, I, u32, f32)>) -> Self {
        let (sources, targets, types, weights): (Vec<I>, _, Vec<u32>, _) =
            edges.into_iter().collect();
        let mut rows = HashMap::<_, Vec<u64>>::new();
        for (edge, (&source, &kind)) in (0..).zip(sources.iter().zip(&types)) {
            rows.entry((source.into(), kind)).or_default().push(edge);
        }
        Self { sources, targets, types, weights, rows }
    }

    /// A skewed graph with repeats, self-loops, isolated nodes and weights of zero.
    pub fn random(nodes: u32, edges: usize, types: u32, id: impl Fn(u32) -> I) -> Self {
        let rng = &mut rng(edges as u64);
        let edge = |_| {
            let source = (rng.random::<f64>().powi(4) * f64::from(nodes)) as u32;
            let target = rng.random_range(0..nodes);
            let weight = if rng.random_ratio(1, 5) { 0.0 } else { rng.random_range(0.01..10.0) };
            (id(source & !2), id(target), rng.random_range(0..types), weight)
        };
        Self::new((0..edges).map(edge))
    }

    pub fn options(&self) -> GraphOptions<'_> {
        GraphOptions::new().types(&self.types).weights(&self.weights)
    }

    pub fn build(&self, device: &Device) -> Graph<I> {
        Graph::from_edges(device, &self.sources, &self.targets, self.options()).unwrap()
    }

    /// Checks the edges drawn for one node and type.
    fn check_segment(
        &self,
        node: u64,
        kind: usize,
        fanout: Option<u32>,
        mode: Mode,
        edges: &[u64],
        neighbors: &[u64],
    ) {
        let mut row = self.rows.get(&(node, kind as u32)).cloned().unwrap_or_default();
        row.retain(|&edge| !mode.weighted || self.weights[edge as usize] > 0.0);
        assert!(
            edges
                .iter()
                .map(|&edge| self.targets[edge as usize].into())
                .eq(neighbors.iter().copied())
        );
        match fanout.map(|fanout| fanout as usize) {
            Some(fanout) if row.len() > if mode.replace { 0 } else { fanout } => {
                assert_eq!(edges.len(), fanout);
                assert!(edges.iter().all(|edge| row.binary_search(edge).is_ok()));
                assert!(mode.replace || edges.iter().collect::<HashSet<_>>().len() == fanout);
            }
            _ => assert_eq!(edges, row),
        }
    }

    /// Samples one hop, checks it, and compares it with the CPU's.
    pub fn check_hop(&self, graph: &Graph<I>, nodes: &[I], fanouts: &[Option<u32>], mode: Mode) {
        let sample = |graph: &Graph<I>| {
            let sampled = graph
                .sample_neighbors(
                    nodes,
                    Fanout::per_type(fanouts.iter().copied()),
                    mode.options(),
                    5,
                )
                .unwrap();
            (
                wide(&sampled.neighbors.to_vec().unwrap()),
                sampled.counts.to_vec().unwrap(),
                sampled.edge_ids.unwrap().to_vec().unwrap(),
            )
        };
        let (neighbors, counts, edges) = sample(graph);
        assert_eq!(counts.len(), nodes.len() * fanouts.len());
        let mut end = 0;
        for (segment, &count) in counts.iter().enumerate() {
            let kind = segment / nodes.len();
            let part = end..end + count as usize;
            end = part.end;
            self.check_segment(
                nodes[segment % nodes.len()].into(),
                kind,
                fanouts[kind],
                mode,
                &edges[part.clone()],
                &neighbors[part],
            );
        }
        assert_eq!((end, end), (neighbors.len(), edges.len()));
        assert!(
            (neighbors, counts, edges) == sample(&self.build(&Device::cpu())),
            "the back ends agree"
        );
    }

    /// Samples a batch, checks it, and compares it with the CPU's.
    pub fn check_batch(&self, graph: &Graph<I>, seeds: &[I], fanouts: &[Option<u32>], mode: Mode) {
        let sampler = |graph: &Graph<I>| {
            let fanouts = fanouts.iter().map(|fanout| fanout.map_or(Fanout::all(), Fanout::each));
            Sampler::new(graph, fanouts, mode.options()).unwrap()
        };
        let mut used = sampler(graph);
        used.sample(&self.sources[..self.sources.len().min(9)], 1).unwrap();
        let batch = used.sample(seeds, 2).unwrap();
        let (nodes, inverse, hops) = download(&batch);

        let mut local_ids = HashMap::new();
        let mut order = Vec::new();
        let mut local_id = |id: u64| {
            let local_id = *local_ids.entry(id).or_insert(order.len());
            order.extend((local_id == order.len()).then_some(id));
            (local_id as u32, order.len())
        };
        let mut reached = 0;
        for (&seed, &inverse) in seeds.iter().zip(&inverse) {
            let expected;
            (expected, reached) = local_id(seed.into());
            assert_eq!(inverse, expected);
        }
        for ((hop, (src, dst, edges)), &fanout) in batch.hops.iter().zip(&hops).zip(fanouts) {
            assert_eq!((hop.nodes_before, hop.type_ends.len()), (reached, graph.type_count()));
            let neighbors: Vec<u64> = src.iter().map(|&src| nodes[src as usize]).collect();
            let mut at = 0;
            for (kind, &type_end) in hop.type_ends.iter().enumerate() {
                for (destination, &node) in (0..).zip(&nodes[..hop.nodes_before]) {
                    let end = at
                        + dst[at..type_end].iter().take_while(|&&dst| dst == destination).count();
                    self.check_segment(
                        node,
                        kind,
                        fanout,
                        mode,
                        &edges[at..end],
                        &neighbors[at..end],
                    );
                    at = end;
                }
                assert_eq!(at, type_end);
            }
            assert_eq!(at, src.len());
            reached = neighbors.iter().fold(reached, |_, &neighbor| local_id(neighbor).1);
            assert_eq!(hop.nodes_after, reached);
        }
        assert_eq!((&nodes, inverse.len(), hops.len()), (&order, seeds.len(), fanouts.len()));
        let on_cpu = download(&sampler(&self.build(&Device::cpu())).sample(seeds, 2).unwrap());
        assert!((nodes, inverse, hops) == on_cpu, "the back ends agree");
    }
}
