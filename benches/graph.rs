//! The sampler's rows, on a skewed random graph the size of ogbn-products.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use gpu_kernels::primitives::hash::Generator;
use rayon::prelude::*;
use warpwright::graph::{Batch, Graph, GraphOptions, SampleOptions, Sampler};
use warpwright::{Buffer, Device};

use crate::crossover::compare;
use crate::harness::{Bench, Unit, median};

pub const NODES: usize = 2_449_029;
pub const EDGES: usize = 123_718_280;
pub const FANOUTS: [u32; 3] = [15, 10, 5];
const TYPES: u64 = 5;

/// So many elements, each made from 64 random bits.
pub fn column<T: Send>(len: usize, seed: u64, make: impl Fn(u64) -> T + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(|edge| make(Generator::new(seed).bits(edge as u64))).collect()
}

pub fn uniform(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

pub fn end(bits: u64) -> u32 {
    let u = uniform(bits);
    ((NODES as f64 * u * u.sqrt()) as u64 * 1_000_003 % NODES as u64) as u32
}

/// Distinct random seeds, different for each `batch`.
pub fn seeds(batch: u64, count: usize) -> Vec<u32> {
    let mut seen = HashSet::new();
    (0..)
        .map(|i| Generator::new(batch).below(i, NODES as u64) as u32)
        .filter(|&node| seen.insert(node))
        .take(count)
        .collect()
}

pub struct Edges {
    pub sources: Vec<u32>,
    pub targets: Vec<u32>,
    types: Vec<u32>,
}

/// One row: its name, its seeds in a batch, and whether they and the batch cross the bus.
type Row = (&'static str, usize, bool);

pub fn run(bench: &Bench) -> Result<()> {
    let uniform_rows = [
        ("graph.1024", 1024, false),
        ("graph.8192", 8192, false),
        ("tenfold.graph.8192", 81_920, false),
        ("host.graph.1024", 1024, true),
    ];
    if !["graph.", "tenfold.graph.", "host.graph.", "crossover.graph."]
        .iter()
        .any(|group| bench.wants_group(group))
    {
        return Ok(());
    }
    let mut edges =
        Edges { sources: column(EDGES, 1, end), targets: column(EDGES, 2, end), types: Vec::new() };
    let plain = GraphOptions::new().node_count(NODES);
    edges.rows(bench, &uniform_rows, plain, FANOUTS, SampleOptions::new())?;
    edges.crossover(bench)?;
    crate::training::run(bench, &edges)?;
    crate::walks::run(bench, &edges)?;
    if bench.wants("graph.weighted") {
        let weights = column(EDGES, 3, |bits| (0.01 + uniform(bits)) as f32);
        edges.rows(
            bench,
            &[("graph.weighted", 1024, false)],
            plain.weights(&weights),
            FANOUTS,
            SampleOptions::new().weighted(true),
        )?;
    }
    if bench.wants("graph.typed") {
        edges.types = column(EDGES, 4, |bits| (bits % TYPES) as u32);
        edges.rows(
            bench,
            &[("graph.typed", 1024, false)],
            plain.types(&edges.types),
            [3, 2, 1],
            SampleOptions::new(),
        )?;
    }
    heavy_tails(bench)
}

/// Weights that span so widely that integer sums cannot serve the hubs.
fn heavy_tails(bench: &Bench) -> Result<()> {
    const LEN: usize = 60_000_000;
    let plain = GraphOptions::new().node_count(NODES);
    let weighted = SampleOptions::new().weighted(true);
    if bench.wants_group("graph.pareto") || bench.wants("graph.weighted.wide") {
        let hubs = column(LEN, 5, |bits| (NODES as f64).powf(uniform(bits)) as u32 - 1);
        let others = column(LEN, 6, |bits| (uniform(bits) * NODES as f64) as u32);
        let [sources, targets] = [[&hubs, &others], [&others, &hubs]]
            .map(|[a, b]| [&a[..LEN / 2], &b[LEN / 2..]].concat());
        let edges = Edges { sources, targets, types: Vec::new() };
        edges.wide_hop(bench)?;
        let weights = column(LEN, 7, |bits| (1.0 - uniform(bits)).powf(-1.0 / 0.7) as f32);
        edges.rows(
            bench,
            &[("graph.pareto", 1024, false)],
            plain.weights(&weights),
            FANOUTS,
            weighted,
        )?;
        edges.rows(
            bench,
            &[("graph.pareto.wide", 1024, false)],
            plain.weights(&weights),
            [5, 1000, 0],
            weighted,
        )?;
    }
    if bench.wants("graph.star") {
        // Every node leads to the hub, and the hub to a million.
        let ends = |i: u32| if i < 1_000_000 { (0, i + 1) } else { (i - 999_999, 0) };
        let (sources, targets): (Vec<u32>, _) = (0..999_999 + NODES as u32).map(ends).unzip();
        let weights =
            Vec::from_iter((0..sources.len()).map(|edge| if edge == 77 { 1e7 } else { 1.0 }));
        Edges { sources, targets, types: Vec::new() }.rows(
            bench,
            &[("graph.star", 1024, false)],
            plain.weights(&weights),
            FANOUTS,
            weighted,
        )?;
    }
    Ok(())
}

fn download(batch: &Batch<u32>) -> warpwright::Result<Vec<Vec<u32>>> {
    batch
        .hops
        .iter()
        .flat_map(|hop| [&hop.src, &hop.dst])
        .chain([&batch.nodes])
        .map(Buffer::to_vec)
        .collect()
}

impl Edges {
    fn rows(
        &self,
        bench: &Bench,
        rows: &[Row],
        options: GraphOptions<'_>,
        fanouts: [u32; 3],
        draws: SampleOptions,
    ) -> Result<()> {
        if !rows.iter().any(|row| bench.wants(row.0)) {
            return Ok(());
        }
        let gpu = bench.gpu()?;
        let graph = Graph::from_edges(gpu, &self.sources, &self.targets, options)?;
        let mut sampler = Sampler::new(&graph, fanouts, draws)?;
        let degrees = self.degrees(graph.type_count());
        for &(name, count, transfers) in rows.iter().filter(|row| bench.wants(row.0)) {
            // Every run has seeds of its own, so that none finds its rows in the cache.
            let on_host: Vec<Vec<u32>> =
                (0..102).into_par_iter().map(|batch| seeds(batch, count)).collect();
            let on_device: Vec<_> =
                on_host.iter().map(|seeds| Buffer::new(gpu, seeds)).collect::<Result<_, _>>()?;
            let mut run = 0;
            let (seconds, batch) = median(|| {
                run = (run + 1) % on_host.len();
                if !transfers {
                    return sampler.sample(&on_device[run], run as u64);
                }
                sampler
                    .sample(&on_host[run], run as u64)
                    .and_then(|batch| download(&batch).map(|_| batch))
            })?;
            let traced = Sampler::new(&graph, fanouts, draws.edge_ids(true))?
                .sample(&on_host[run], run as u64)?;
            ensure!(
                download(&batch)? == download(&traced)?
                    && self.is_right(&traced, &degrees, fanouts)?,
                "{name} gave a wrong result"
            );
            bench.report(name, seconds, Unit::Milliseconds, &gpu.name())?;
            let sampled: usize = batch.hops.iter().map(|hop| hop.src.len()).sum();
            eprintln!("{name}: {sampled} edges in the last batch");
        }
        Ok(())
    }

    /// One weighted hop from random seeds whose degrees exceed its fan-out.
    fn wide_hop(&self, bench: &Bench) -> Result<()> {
        const NAME: &str = "graph.weighted.wide";
        const FANOUT: u32 = 1000;
        if !bench.wants(NAME) {
            return Ok(());
        }
        let gpu = bench.gpu()?;
        let weights = column(self.sources.len(), 3, |bits| (0.01 + uniform(bits)) as f32);
        let options = GraphOptions::new().node_count(NODES).weights(&weights);
        let graph = Graph::from_edges(gpu, &self.sources, &self.targets, options)?;
        let mut sampler =
            Sampler::new(&graph, [FANOUT], SampleOptions::new().weighted(true).edge_ids(true))?;
        let degrees = self.degrees(1);
        let mut hubs =
            Vec::from_iter((0..NODES as u32).filter(|&node| degrees[node as usize] > FANOUT));
        let some_hubs = |batch: u64| {
            hubs.sort_by_key(|&node| Generator::new(batch).bits(node.into()));
            Buffer::new(gpu, &hubs[..1024])
        };
        let seeds: Vec<_> = (0..102).map(some_hubs).collect::<Result<_, _>>()?;
        let mut run = 0;
        let sample = || {
            run = (run + 1) % seeds.len();
            sampler.sample(&seeds[run], run as u64)
        };
        bench.row(NAME, Unit::Milliseconds, gpu, sample, |batch| {
            self.is_right(&batch, &degrees, [FANOUT, 0, 0])
        })
    }

    /// The degree of each node in each type.
    fn degrees(&self, types: usize) -> Vec<u32> {
        let mut degrees = vec![0; NODES * types];
        for (edge, &source) in self.sources.iter().enumerate() {
            degrees[source as usize * types
                + self.types.get(edge).map_or(0, |&kind| kind as usize)] += 1;
        }
        degrees
    }

    /// Whether each edge exists and is drawn once, and each hop has as many as the degrees call for.
    fn is_right(&self, batch: &Batch<u32>, degrees: &[u32], fanouts: [u32; 3]) -> Result<bool> {
        let nodes = batch.nodes.to_vec()?;
        let types = degrees.len() / NODES;
        let mut right = true;
        for (hop, fanout) in batch.hops.iter().zip(fanouts) {
            let src = hop.src.to_vec()?;
            let dst = hop.dst.to_vec()?;
            let mut edges = hop.edge_ids.as_ref().map_or(Ok(Vec::new()), Buffer::to_vec)?;
            let exists = |(&edge, &src, &dst): (&u64, &u32, &u32)| {
                (self.sources[edge as usize], self.targets[edge as usize])
                    == (nodes[dst as usize], nodes[src as usize])
            };
            right &= (&edges, &src, &dst).into_par_iter().all(exists);
            edges.par_sort_unstable();
            edges.dedup();
            let rows = nodes[..hop.nodes_before]
                .iter()
                .flat_map(|&node| &degrees[node as usize * types..][..types]);
            right &= edges.len() == src.len()
                && edges.len() == rows.map(|&degree| degree.min(fanout) as usize).sum::<usize>();
        }
        Ok(right)
    }

    fn crossover(&self, bench: &Bench) -> Result<()> {
        if !bench.wants_group("crossover.graph.") {
            return Ok(());
        }
        let build = |device: &Device| {
            Graph::from_edges(device, &self.sources, &self.targets, GraphOptions::new())
        };
        let graphs = [build(&Device::cpu())?, build(bench.gpu()?)?];
        for count in [1, 4, 16, 64, 1024] {
            compare(bench, "graph", count, |device| {
                let graph = &graphs[usize::from(device.backend() != warpwright::Backend::Cpu)];
                let mut sampler = Sampler::new(graph, FANOUTS, SampleOptions::new())?;
                let seeds = seeds(0, count);
                Ok(move || download(&sampler.sample(&seeds, 0)?))
            })?;
        }
        Ok(())
    }
}
