//! What a batch of links hides, and which negatives it can have, on graphs small enough to read.

use std::collections::BTreeSet;

use warpwright::graph::{Fanout, Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};

use crate::rig::{Rig, refusal};

on_every_backend!(
    links_are_hidden_unless_asked_not_to,
    reverses_are_hidden_in_an_undirected_graph,
    further_types_can_be_hidden,
    a_link_with_a_time_keeps_its_history,
    a_link_is_never_its_own_negative,
    links_without_any_negative_are_refused,
    the_latest_are_taken_only_of_types_with_times,
);

fn graph(rig: Rig, edges: &[[i64; 2]], options: GraphOptions<'_>) -> Graph<i64> {
    let [sources, targets] = [0, 1].map(|end| Vec::from_iter(edges.iter().map(|edge| edge[end])));
    Graph::from_edges(&rig.device(), sources, targets, options).unwrap()
}

/// The ids of all edges of the seeds, for each of the first `N` subgraphs.
fn visible<const N: usize>(graph: &Graph<i64>, seeds: Seeds<'_, i64>) -> [Vec<u64>; N] {
    let options = SampleOptions::new().edge_ids(true);
    let batch = Sampler::new(graph, [Fanout::all()], options).unwrap().sample_around(seeds, 0);
    let batch = batch.unwrap();
    let subgraphs = batch.subgraphs.as_ref().map(|subgraphs| subgraphs.to_vec().unwrap());
    let hop = &batch.hops[0];
    let ids = hop.edge_ids.as_ref().unwrap().to_vec().unwrap();
    let mut found = [const { BTreeSet::new() }; N];
    for (id, node) in ids.into_iter().zip(hop.dst.to_vec().unwrap()) {
        found[subgraphs.as_ref().map_or(0, |of| of[node as usize] as usize)].insert(id);
    }
    found.map(Vec::from_iter)
}

fn links_are_hidden_unless_asked_not_to(rig: Rig) {
    let directed = graph(rig, &[[0, 1], [1, 0], [0, 1], [0, 2]], GraphOptions::new());
    let link = Seeds::links(&[0], &[1]);
    assert_eq!(visible(&directed, link), [[1, 3]]);
    assert_eq!(visible(&directed, link.exclude_with_reverses(0)), [[3]]);
    assert_eq!(visible(&directed, link.exclude(false)), [[0, 1, 2, 3]]);
}

fn reverses_are_hidden_in_an_undirected_graph(rig: Rig) {
    let edges = [[0, 1], [1, 2], [1, 0], [2, 1]];
    let link = Seeds::links(&[0], &[1]).of_type(0);
    assert_eq!(visible(&graph(rig, &edges, GraphOptions::new()), link), [[1]]);
    // The reverses have a type of their own, and with many types the rows have another layout.
    for type_count in [2, 50] {
        let options = GraphOptions::new().types(&[0, 0, 1, 1]).type_count(type_count);
        assert_eq!(visible(&graph(rig, &edges, options), link), [[1]]);
    }
}

fn further_types_can_be_hidden(rig: Rig) {
    let edges = [[0, 1], [0, 1], [1, 0], [1, 0], [1, 0], [0, 2]];
    let graph = graph(rig, &edges, GraphOptions::new().types(&[0, 1, 1, 2, 3, 0]));
    let link = Seeds::links(&[0], &[1]).of_type(0);
    assert_eq!(visible(&graph, link), [[1, 2, 3, 4, 5]]);
    assert_eq!(visible(&graph, link.exclude_in_types(&[1], &[2, 3])), [[2, 5]]);
}

fn a_link_with_a_time_keeps_its_history(rig: Rig) {
    let edges = [[0, 1], [0, 1], [0, 1], [0, 1], [0, 2]];
    let messages = graph(rig, &edges, GraphOptions::new().times(&[5, 10, 10, 20, 10]));
    let links = Seeds::links(&[0, 0], &[1, 1]);
    assert_eq!(visible(&messages, links.times(&[10, 20])), [vec![0, 4], vec![0, 1, 2, 4]]);
    assert_eq!(visible(&messages, links), [[4]]);

    // The time of a node does not date an edge, so all edges between the ends go.
    let by_nodes = graph(rig, &edges, GraphOptions::new().node_times(&[1, 2, 3]));
    assert_eq!(visible(&by_nodes, links.times(&[10, 20])), [[4], [4]]);

    let loops = graph(rig, &[[0, 0], [0, 0]], GraphOptions::new().times(&[1, 2]));
    assert_eq!(visible(&loops, Seeds::links(&[0], &[0]).times(&[2])), [[0]]);
}

/// The distinct negatives of a single link, in a graph with one node type.
fn negatives_of(graph: &Graph<i64>, link: Seeds<'_, i64>, negatives: Negatives) -> Vec<[i64; 2]> {
    let mut sampler = Sampler::new(graph, [1], SampleOptions::new()).unwrap();
    let batch = sampler.sample_around(link.negatives(negatives), 1).unwrap();
    let nodes = batch.nodes.to_vec().unwrap();
    let [sources, targets] = batch.links().unwrap().map(|ends| ends.to_vec().unwrap());
    let pairs = sources.iter().cycle().zip(&targets).skip(1);
    Vec::from_iter(BTreeSet::from_iter(pairs.map(|(&a, &b)| [a, b].map(|end| nodes[end as usize]))))
}

fn a_link_is_never_its_own_negative(rig: Rig) {
    let link = Seeds::links(&[0], &[1]);
    let pairs = Negatives::Pairs(60);
    let targets = Negatives::Targets(60);
    let directed = graph(rig, &[[0, 1]], GraphOptions::new());
    assert_eq!(negatives_of(&directed, link, pairs), [[0, 0], [1, 0], [1, 1]]);
    assert_eq!(negatives_of(&directed, link, targets), [[0, 0]]);
    let undirected = graph(rig, &[[0, 1], [1, 0]], GraphOptions::new());
    assert_eq!(negatives_of(&undirected, link, pairs), [[0, 0], [1, 1]]);

    // Where no other node is early enough, the earliest is taken.
    let late = graph(rig, &[[0, 3]], GraphOptions::new().node_times(&[9, 6, 8, 7]));
    assert_eq!(negatives_of(&late, link.times(&[5]), pairs), [[0, 3]]);
    assert_eq!(negatives_of(&late, link.times(&[5]), targets), [[0, 3]]);
    assert_eq!(negatives_of(&late, link.times(&[6]), targets), [[0, 3]]);
    assert_eq!(negatives_of(&late, link.times(&[6]), pairs), [[1, 1]]);
}

fn links_without_any_negative_are_refused(rig: Rig) {
    let draw = |counts: &[usize], negatives| {
        let graph = graph(rig, &[[0, 0]], GraphOptions::new().node_types(counts, &[(0, 1)]));
        let seeds = Seeds::links(&[0], &[0]).negatives(negatives);
        Sampler::new(&graph, [1], SampleOptions::new())?.sample_around(seeds, 0)
    };
    assert!(refusal(draw(&[1, 1], Negatives::Pairs(1))).contains("no negatives"));
    assert!(refusal(draw(&[2, 1], Negatives::Targets(1))).contains("no negatives"));
    assert_eq!(draw(&[2, 1], Negatives::Pairs(1)).unwrap().nodes.to_vec().unwrap(), [0, 1, 0]);
}

fn the_latest_are_taken_only_of_types_with_times(rig: Rig) {
    let edges = [[0, 1], [0, 2], [0, 3], [0, 4], [0, 5]];
    let options = GraphOptions::new().types(&[0, 0, 0, 1, 1]).untimed_types(&[0]);
    let graph = graph(rig, &edges, options.times(&[i64::MIN, 99, 0, 2, 1]));
    let mut sampler = Sampler::new(&graph, [1], SampleOptions::new().latest(true)).unwrap();
    let batch = sampler.sample_around(Seeds::nodes(&[0; 40]).times(&[5; 40]), 0).unwrap();
    assert!(BTreeSet::from_iter(batch.nodes.to_vec().unwrap()).into_iter().eq([0, 1, 2, 3, 4]));
}
