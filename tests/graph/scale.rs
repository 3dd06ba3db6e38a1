//! Hubs, bounds too large to allocate, and edges past 2^32.

use rayon::prelude::*;
use warpwright::graph::{Fanout, Graph, GraphOptions, SampleOptions, Sampler};

use super::oracle::download;
use crate::rig::Rig;

on_every_backend!(a_hub, a_huge_fanout_takes_only_the_memory_it_uses);

fn a_hub(rig: Rig) {
    let degree = rig.size(200_000, 8_000_000) as u32;
    let offsets: Vec<u64> = (0..=degree).map(|node| u64::from(node.min(1) * degree)).collect();
    let graph = Graph::from_csr(
        &rig.device(),
        offsets,
        (0..degree).collect::<Vec<_>>(),
        GraphOptions::new(),
    )
    .unwrap();
    let drawn = graph
        .sample_neighbors(vec![0; 4000], 15, SampleOptions::new(), 0)
        .unwrap()
        .neighbors
        .to_vec()
        .unwrap();
    let mean =
        drawn.iter().map(|&node| f64::from(node) / f64::from(degree)).sum::<f64>() / 60_000.0;
    assert!((mean - 0.5).abs() < 0.005, "{mean}");
    let batch = Sampler::new(&graph, [Fanout::all()], SampleOptions::new())
        .unwrap()
        .sample([0], 0)
        .unwrap();
    assert!(batch.nodes.to_vec().unwrap().into_iter().eq(0..degree));
}

fn a_huge_fanout_takes_only_the_memory_it_uses(rig: Rig) {
    let graph =
        Graph::<u32>::from_edges(&rig.limited(1 << 20), [1], [0], GraphOptions::new()).unwrap();
    let batch = Sampler::new(&graph, [1 << 30, 1 << 30], SampleOptions::new().replace(true))
        .unwrap()
        .sample([0], 0)
        .unwrap();
    assert_eq!(download(&batch), (vec![0], vec![0], vec![Default::default(); 2]));
}

#[test]
#[ignore = "needs a GPU with 20 GB free, and as much host memory"]
fn more_than_2_to_the_32_edges_on_cuda() {
    const NODES: u64 = 1100;
    const DEGREE: u64 = 4_000_000;
    let neighbor = |edge: u64| ((edge + edge / 4093) % NODES) as u32;
    let neighbors: Vec<u32> =
        (0..(NODES * DEGREE) as usize).into_par_iter().map(|edge| neighbor(edge as u64)).collect();
    let offsets: Vec<u64> = (0..=NODES).map(|node| node * DEGREE).collect();
    let graph =
        Graph::from_csr(&Rig::Cuda.device(), offsets, neighbors, GraphOptions::new()).unwrap();
    assert!(graph.edge_count() > 1 << 32);

    let mut sampler = Sampler::new(&graph, [100, 20], SampleOptions::new().edge_ids(true)).unwrap();
    let (nodes, _, hops) = download(&sampler.sample([1099, 1073, 536, 0], 1).unwrap());
    assert_eq!(hops[0].0.len(), 400);
    for (src, dst, edges) in hops {
        assert!(edges.iter().any(|&edge| edge >= 1 << 32));
        for ((src, dst), edge) in src.into_iter().zip(dst).zip(edges) {
            assert_eq!(
                (nodes[dst as usize], nodes[src as usize]),
                (edge / DEGREE, neighbor(edge).into())
            );
        }
    }
}
