//! One hop gives each node edges that exist, and the right number of them.

use warpwright::graph::{Fanout, Graph, GraphOptions, SampleOptions};

use super::oracle::{EdgeList, MODES};
use crate::rig::Rig;

on_every_backend!(
    dense_ids,
    arbitrary_ids,
    more_types_than_edges_per_node,
    compressed_rows,
    no_edges
);

fn dense_ids(rig: Rig) {
    let edges = EdgeList::random(300, rig.size(6000, 300_000), 4, |id| id);
    let graph = edges.build(&rig.device());
    let nodes = (0..310).chain([0, 0, u32::MAX]).collect::<Vec<u32>>();
    for mode in MODES {
        edges.check_hop(&graph, &nodes, &[Some(3), None, Some(0), Some(70)], mode);
        edges.check_hop(&graph, &[], &[Some(1); 4], mode);
    }
}

fn arbitrary_ids(rig: Rig) {
    let id = |id: u32| {
        if id == 1 { u64::MAX } else { u64::from(id).wrapping_mul(0x9E37_79B9_7F4A_7C15) }
    };
    let edges = EdgeList::random(300, 3000, 1, id);
    let graph = edges.build(&rig.device());
    let mut ids = [&edges.sources[..], &edges.targets].concat();
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(graph.node_ids().to_vec().unwrap(), ids);
    for mode in MODES {
        edges.check_hop(&graph, &(0..320).map(id).collect::<Vec<_>>(), &[Some(4)], mode);
    }
}

fn more_types_than_edges_per_node(rig: Rig) {
    let edges = EdgeList::random(200, 3000, 40, |id| id);
    let graph = edges.build(&rig.device());
    for mode in MODES {
        edges.check_hop(&graph, &(0..200).collect::<Vec<_>>(), &[Some(2); 40], mode);
    }
}

fn compressed_rows(rig: Rig) {
    for types in [1, 3] {
        let shuffled = EdgeList::random(100, 2000, types, |id| id);
        let mut order: Vec<usize> = (0..2000).collect();
        order.sort_by_key(|&edge| shuffled.sources[edge]);
        let edges = EdgeList::new(order.iter().map(|&e| {
            (shuffled.sources[e], shuffled.targets[e], shuffled.types[e], shuffled.weights[e])
        }));
        let offsets: Vec<u64> = (0..=100)
            .map(|node| edges.sources.partition_point(|&source| source < node) as u64)
            .collect();
        let graph =
            Graph::from_csr(&rig.device(), offsets, &edges.targets, edges.options()).unwrap();
        for mode in MODES {
            edges.check_hop(
                &graph,
                &(0..101).collect::<Vec<_>>(),
                &vec![Some(5); types as usize],
                mode,
            );
        }
    }
}

fn no_edges(rig: Rig) {
    let device = rig.device();
    let options = GraphOptions::new().type_count(3);
    for options in [options, options.node_count(5), options.weights(&[])] {
        let graph = Graph::<u32>::from_edges(&device, [], [], options).unwrap();
        let draws = SampleOptions::new().replace(true).weighted(graph.is_weighted());
        let sampled = graph.sample_neighbors([0, 7], 4, draws, 0).unwrap();
        assert_eq!((sampled.counts.to_vec().unwrap(), sampled.neighbors.len()), (vec![0; 6], 0));
    }
    let graph = Graph::<u64>::from_edges(&device, [], [], GraphOptions::new()).unwrap();
    assert!(
        graph
            .sample_neighbors([0], Fanout::all(), SampleOptions::new(), 0)
            .unwrap()
            .neighbors
            .is_empty()
    );
}
