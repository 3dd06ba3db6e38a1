//! The rows for random walks and induced subgraphs. Each result is checked against the edge list.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use warpwright::Buffer;
use warpwright::graph::{Graph, GraphOptions, WalkOptions};

use crate::graph::{Edges, NODES, seeds};
use crate::harness::{Bench, Unit};

const WALKS: usize = 1_000_000;
const STEPS: usize = 80;
const SUBGRAPH_NODES: usize = 20_000;
/// Each subgraph has nodes of its own, so that none finds its rows in the cache.
const SUBGRAPHS: u64 = 102;

pub fn run(bench: &Bench, edges: &Edges) -> Result<()> {
    if !bench.wants_group("graph.walk") && !bench.wants("graph.induced") {
        return Ok(());
    }
    let options = GraphOptions::new().node_count(NODES);
    let graph = Graph::from_edges(bench.gpu()?, &edges.sources, &edges.targets, options)?;
    walks(bench, edges, &graph)?;
    subgraphs(bench, edges, &graph)
}

fn walks(bench: &Bench, edges: &Edges, graph: &Graph<u32>) -> Result<()> {
    let starts = seeds(0, WALKS);
    let on_device = Buffer::new(graph.device(), &starts)?;
    let is_right = |walks: Buffer<u32>| {
        let mut pairs: Vec<(u32, u32)> = (&edges.sources, &edges.targets)
            .into_par_iter()
            .map(|(&from, &to)| (from, to))
            .collect();
        pairs.par_sort_unstable();
        let is_step = |step: &[u32]| {
            pairs.binary_search(&(step[0], step[1])).is_ok()
                || step[0] == step[1]
                    && pairs.binary_search_by_key(&step[0], |pair| pair.0).is_err()
        };
        let walks = walks.to_vec()?;
        let is_walk =
            |(walk, &start): (&[u32], &u32)| walk[0] == start && walk.windows(2).all(is_step);
        Ok(walks.len() == WALKS * (STEPS + 1)
            && walks.par_chunks(STEPS + 1).zip(&starts).all(is_walk))
    };
    let uniform = WalkOptions::new();
    for (name, options) in
        [("graph.walk", uniform), ("graph.walk.biased", uniform.node2vec(0.25, 4.0))]
    {
        let mut seed = 0;
        let walk = || {
            seed += 1;
            graph.random_walk(&on_device, STEPS, options, seed)
        };
        bench.row(
            name,
            Unit::Billions(WALKS * STEPS, "G steps/s"),
            graph.device(),
            walk,
            is_right,
        )?;
    }
    Ok(())
}

fn subgraphs(bench: &Bench, edges: &Edges, graph: &Graph<u32>) -> Result<()> {
    let upload = |set: u64| Buffer::new(graph.device(), seeds(set, SUBGRAPH_NODES));
    let sets: Vec<_> = (0..SUBGRAPHS).map(upload).collect::<Result<_, _>>()?;
    let mut run = 0;
    let induce = || {
        run = (run + 1) % sets.len();
        graph.subgraph(&sets[run]).map(|batch| (batch, &sets[run]))
    };
    bench.row("graph.induced", Unit::Milliseconds, graph.device(), induce, |(batch, nodes)| {
        let local_ids: HashMap<u32, u32> = nodes.to_vec()?.into_iter().zip(0..).collect();
        let induced = |edge: usize| {
            Some((
                *local_ids.get(&edges.sources[edge])?,
                edge as u64,
                *local_ids.get(&edges.targets[edge])?,
            ))
        };
        let mut expected: Vec<_> =
            (0..edges.sources.len()).into_par_iter().filter_map(induced).collect();
        expected.sort_unstable();
        let found = batch.edges(0)?;
        let ids = found.edge_ids.map_or(Ok(Vec::new()), |ids| ids.to_vec())?;
        Ok((found.dst.to_vec()?, ids, found.src.to_vec()?) == expected.into_iter().collect())
    })
}
