//! The sampler's rows for links, times and host memory. Each batch is checked against the edge list.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use gpu_kernels::primitives::hash::Generator;
use rayon::prelude::*;
use warpwright::Buffer;
use warpwright::graph::{Batch, Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};

use crate::graph::{EDGES, Edges, FANOUTS, NODES, column, seeds};
use crate::harness::{Bench, Unit, median};

const SEEDS: usize = 1024;
const FEATURES: usize = 100;
/// Every run has seeds of its own, so that none finds its rows in the cache.
const RUNS: u64 = 102;

pub fn run(bench: &Bench, edges: &Edges) -> Result<()> {
    let plain = GraphOptions::new().node_count(NODES);
    let draws = SampleOptions::new().edge_ids(true);
    let build = |options| {
        Ok::<_, anyhow::Error>(Graph::from_edges(
            bench.gpu()?,
            &edges.sources,
            &edges.targets,
            options,
        )?)
    };
    if bench.wants("graph.link") {
        links(bench, edges, Sampler::new(&build(plain)?, FANOUTS, draws.new_nodes_only(true))?)?;
    }
    if bench.wants("graph.temporal") {
        let times = column(EDGES, 8, |bits| (bits >> 34) as i64);
        let graph =
            Graph::from_edges(bench.gpu()?, &edges.sources, &edges.targets, plain.times(&times))?;
        temporal(bench, edges, &times, Sampler::new(&graph, FANOUTS, draws)?)?;
    }
    if bench.wants("graph.spilled") {
        spilled(bench, &build(plain.pinned(true))?, &build(plain)?)?;
    }
    Ok(())
}

/// Reports the median of `draw` over the runs, once the last has passed its `check`.
fn time<T>(
    bench: &Bench,
    name: &str,
    mut draw: impl FnMut(usize) -> warpwright::Result<T>,
    check: impl FnOnce(usize, T) -> Result<bool>,
) -> Result<()> {
    let mut run = 0;
    let (seconds, result) = median(|| {
        run = (run + 1) % RUNS as usize;
        draw(run)
    })?;
    ensure!(check(run, result)?, "{name} gave a wrong result");
    bench.report(name, seconds, Unit::Milliseconds, &bench.gpu()?.name())
}

/// Whether every edge of a batch exists and is `allowed` for the number of the node that drew it, and each
/// seed among the first few has as many as it should.
fn is_right(
    batch: &Batch<u32>,
    edges: &Edges,
    allowed: impl Fn(usize, usize) -> bool + Sync,
) -> Result<bool> {
    let nodes = batch.nodes.to_vec()?;
    let all = batch.edges(0)?;
    let src = all.src.to_vec()?;
    let dst = all.dst.to_vec()?;
    let ids = all.edge_ids.map_or(Ok(Vec::new()), |ids| ids.to_vec())?;
    let exists = |(&edge, &src, &dst): (&u64, &u32, &u32)| {
        let edge = edge as usize;
        (edges.sources[edge], edges.targets[edge]) == (nodes[dst as usize], nodes[src as usize])
            && allowed(edge, dst as usize)
    };
    let is_full = |seed: usize| {
        let degree = (0..EDGES)
            .into_par_iter()
            .filter(|&edge| edges.sources[edge] == nodes[seed] && allowed(edge, seed))
            .count();
        dst[..all.counts[0]].iter().filter(|&&dst| dst as usize == seed).count()
            == degree.min(FANOUTS[0] as usize)
    };
    Ok(ids.len() == src.len()
        && (&ids, &src, &dst).into_par_iter().all(exists)
        && (0..8).all(is_full))
}

fn links(bench: &Bench, edges: &Edges, mut sampler: Sampler<u32>) -> Result<()> {
    let gpu = bench.gpu()?;
    let ends = |run: u64| -> (Vec<u32>, Vec<u32>) {
        let chosen = (0..SEEDS as u64).map(|i| Generator::new(run).below(i, EDGES as u64) as usize);
        chosen.map(|edge| (edges.sources[edge], edges.targets[edge])).unzip()
    };
    let upload = |(sources, targets)| Ok((Buffer::new(gpu, sources)?, Buffer::new(gpu, targets)?));
    let links: Vec<_> = (0..RUNS).map(ends).map(upload).collect::<Result<_>>()?;
    let draw = |run: usize| {
        let seeds = Seeds::links(&links[run].0, &links[run].1).negatives(Negatives::Pairs(SEEDS));
        sampler.sample_around(seeds.exclude(true), run as u64)
    };
    time(bench, "graph.link", draw, |run, batch| {
        let (sources, targets) = ends(run as u64);
        let excluded: HashSet<_> = sources.into_iter().zip(targets).collect();
        is_right(&batch, edges, |edge, _| {
            !excluded.contains(&(edges.sources[edge], edges.targets[edge]))
        })
    })
}

fn on_device(bench: &Bench) -> Result<Vec<Buffer<u32>>> {
    (0..RUNS).map(|run| Ok(Buffer::new(bench.gpu()?, seeds(run, SEEDS))?)).collect()
}

/// The seeds' times are random, in the later half of the edges'.
fn temporal(bench: &Bench, edges: &Edges, times: &[i64], mut sampler: Sampler<u32>) -> Result<()> {
    let nodes = on_device(bench)?;
    let late = Vec::from_iter(times[..SEEDS].iter().map(|time| time | 1 << 29));
    let seed_times = Buffer::new(bench.gpu()?, &late)?;
    let draw = |run: usize| {
        sampler.sample_around(Seeds::nodes(&nodes[run]).times(&seed_times), run as u64)
    };
    time(bench, "graph.temporal", draw, |_, batch| {
        let subgraphs = batch.subgraphs.as_ref().map_or(Ok(Vec::new()), Buffer::to_vec)?;
        is_right(&batch, edges, |edge, node| times[edge] <= late[subgraphs[node] as usize])
    })
}

fn spilled(bench: &Bench, pinned: &Graph<u32>, resident: &Graph<u32>) -> Result<()> {
    let feature = |i: usize| (i % 9973) as f32;
    let features = Buffer::pinned(
        bench.gpu()?,
        (0..NODES * FEATURES).into_par_iter().map(feature).collect::<Vec<_>>(),
    )?;
    let nodes = on_device(bench)?;
    let mut sampler = Sampler::new(pinned, FANOUTS, SampleOptions::new())?;
    let draw = |run: usize| {
        let batch = sampler.sample(&nodes[run], run as u64)?;
        pinned.gather(&batch.nodes, &features, FEATURES)
    };
    time(bench, "graph.spilled", draw, |run, rows| {
        let expected = Sampler::new(resident, FANOUTS, SampleOptions::new())?
            .sample(&nodes[run], run as u64)?
            .nodes
            .to_vec()?;
        let row = |node: u32| (node as usize * FEATURES..).take(FEATURES).map(feature);
        Ok(expected.into_iter().flat_map(row).eq(rows.to_vec()?))
    })
}
