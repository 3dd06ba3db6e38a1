//! Induced subgraphs and joined edges, against a filter over the edge list.

use std::collections::HashMap;

use rand::RngExt;
use warpwright::graph::{Batch, Graph, GraphOptions};

use super::network::{Network, Request};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    any_set_of_nodes,
    around_seeds,
    without_hidden_links,
    arbitrary_and_bad_nodes,
    joined_edges
);

/// One node type with one edge type, a dense one with three, and three node types with many edge types.
fn networks(rig: Rig) -> Vec<Network> {
    let many = Vec::from_iter((0..20).map(|kind| (kind % 3, kind / 3 % 3)));
    let edges = rig.size(1500, 60_000);
    let plain = [
        Network::random(&[200], &[(0, 0)], edges),
        Network::random(&[20], &[(0, 0); 3], edges),
        Network::random(&[90, 150, 7], &many, edges),
    ];
    let both_ways =
        |network: Network| [Network { incoming: true, pinned: true, ..network.clone() }, network];
    plain.into_iter().flat_map(both_ways).collect()
}

/// Checks that `batch` has exactly the edges between its nodes that `counts` for their subgraph.
fn check(network: &Network, batch: &Batch<i64>, counts: impl Fn(usize, u32) -> bool) {
    let nodes = batch.nodes.to_vec().unwrap();
    let subgraphs =
        batch.subgraphs.as_ref().map_or(vec![0; nodes.len()], |of| of.to_vec().unwrap());
    let members =
        |kind: u32| batch.nodes_of(kind).unwrap().map(|at| (nodes[at], subgraphs[at])).zip(0..);
    let rows = network.rows();
    for (kind, &ends) in (0..).zip(&network.ends) {
        let (own_type, neighbor_type) = network.oriented(ends);
        let local_ids: HashMap<_, u32> = members(neighbor_type).collect();
        let mut expected = Vec::new();
        for ((node, subgraph), dst) in members(own_type) {
            for &edge in rows
                .get(&(kind, node))
                .into_iter()
                .flatten()
                .filter(|&&edge| counts(edge, subgraph))
            {
                let neighbor = network.oriented((network.sources[edge], network.targets[edge])).1;
                expected.extend(
                    local_ids.get(&(neighbor, subgraph)).map(|&src| (src, dst, edge as u64)),
                );
            }
        }
        let edges = batch.edges(kind).unwrap();
        let found = (
            edges.src.to_vec().unwrap(),
            edges.dst.to_vec().unwrap(),
            edges.edge_ids.unwrap().to_vec().unwrap(),
        );
        assert_eq!(found, expected.into_iter().collect());
    }
}

fn any_set_of_nodes(rig: Rig) {
    let rng = &mut rng(1);
    for network in networks(rig) {
        let graph = network.build(&rig.device()).unwrap();
        for len in [0, 1, 40, 600] {
            let list = |&count: &usize| {
                Vec::from_iter((0..len).map(|_| rng.random_range(0..count as i64)))
            };
            let lists = Vec::from_iter(network.counts.iter().map(list));
            let batch = graph.subgraph_by_type(&lists).unwrap();
            let distinct = lists.into_iter().flat_map(indexmap::IndexSet::<i64>::from_iter);
            assert_eq!(batch.nodes.to_vec().unwrap(), Vec::from_iter(distinct));
            check(&network, &batch, |_, _| true);
        }
        let [sources, targets] = graph.to_edges().unwrap().map(|ends| ends.to_vec().unwrap());
        assert_eq!((sources, targets), (network.sources, network.targets));
    }
}

fn around_seeds(rig: Rig) {
    for network in networks(rig) {
        let graph = network.build(&rig.device()).unwrap();
        let plain = Request {
            sources: vec![3, 0, 17, 3],
            fanouts: vec![Some(2); 2],
            new_only: true,
            ..Request::default()
        };
        for request in [
            Request { disjoint: true, ..plain.clone() },
            Request { times: Some(vec![-20, 0, 49, 10]), ..plain.clone() },
            Request { weighted: true, ..plain.clone() },
            plain,
        ] {
            let batch = Request { induced: true, ..request.clone() }.sample(&graph, 7).unwrap();
            let sampled = request.sample(&graph, 7).unwrap();
            assert_eq!(batch.nodes.to_vec().unwrap(), sampled.nodes.to_vec().unwrap());
            check(&network, &batch, |edge, seed| {
                let is_early = |times: &Vec<i64>| network.times[edge] <= times[seed as usize];
                request.times.as_ref().is_none_or(is_early)
                    && !(request.weighted && network.weights[edge] == 0.0)
            });
        }
    }
}

fn without_hidden_links(rig: Rig) {
    let network = Network::random(&[50], &[(0, 0)], 600);
    let request = Request {
        sources: network.sources[..9].to_vec(),
        targets: Some(network.targets[..9].to_vec()),
        fanouts: vec![Some(2)],
        exclude: true,
        induced: true,
        ..Request::default()
    };
    let batch = request.sample(&network.build(&rig.device()).unwrap(), 7).unwrap();
    let ends = |edge: usize| (network.sources[edge], network.targets[edge]);
    check(&network, &batch, |edge, _| (0..9).all(|link| ends(link) != ends(edge)));
}

fn arbitrary_and_bad_nodes(rig: Rig) {
    let device = rig.device();
    let graph = Graph::<u64>::from_edges(&device, [u64::MAX, 5, 5], [5, 9, 5], GraphOptions::new())
        .unwrap();
    let edges = graph.subgraph([5, u64::MAX]).unwrap().edges(0).unwrap();
    assert_eq!(edges.edge_ids.unwrap().to_vec().unwrap(), [2, 0]);
    assert_eq!(refusal(graph.subgraph([5, 6])), "seed 1 has the node 6, which is not in the graph");

    let options = GraphOptions::new().node_types(&[2, 3], &[(0, 1)]);
    let typed = Graph::<i64>::from_edges(&device, [0], [2], options).unwrap();
    assert!(refusal(typed.subgraph([0])).starts_with("the graph has 2 node types"));
    assert!(refusal(typed.subgraph_by_type(&[[0]])).starts_with("expected 2 lists of nodes"));
    assert_eq!(
        refusal(typed.subgraph_by_type(&[[2], [2]])),
        "node 2 is not in the graph as one of type 0"
    );
}

fn joined_edges(rig: Rig) {
    for network in networks(rig) {
        let request = Request {
            sources: vec![3, 0, 17],
            fanouts: vec![Some(3), Some(0), Some(2)],
            ..Request::default()
        };
        let mut batch = request.sample(&network.build(&rig.device()).unwrap(), 7).unwrap();
        let mut index = Vec::new();
        let mut ids = Vec::new();
        let mut type_ends = Vec::new();
        for kind in 0..network.ends.len() as u32 {
            let edges = batch.edges(kind).unwrap();
            index.extend(
                [edges.src, edges.dst]
                    .iter()
                    .flat_map(|ends| ends.to_vec().unwrap())
                    .map(i64::from),
            );
            ids.extend(edges.edge_ids.unwrap().to_vec().unwrap());
            type_ends.push(ids.len());
        }
        let coo = batch.coo(&[]).unwrap();
        assert_eq!(coo.index.to_vec().unwrap(), index);
        assert_eq!((coo.edge_ids.unwrap().to_vec().unwrap(), coo.type_ends), (ids, type_ends));
        batch.hops[0].type_ends[0] = usize::MAX;
        assert!(refusal(batch.coo(&[])).ends_with("no longer agree"));
    }
}
