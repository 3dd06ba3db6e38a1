//! Random walks, against the exact probability of each path.

use std::collections::{BTreeMap, HashSet};

use warpwright::Device;
use warpwright::graph::{Graph, GraphOptions, WalkOptions};

use super::distribution::assert_fits;
use super::network::Network;
use crate::rig::{Rig, refusal};

on_every_backend!(
    paths_have_their_probabilities,
    extreme_biases,
    the_same_on_every_backend,
    walks_never_change,
    arbitrary_ids,
    bad_walks
);

/// It has repeated edges, a self-loop, edges with no reverse, a node 4 without edges, and a node 5 whose only
/// edge weighs nothing. No row is in order of neighbour.
#[rustfmt::skip]
const EDGES: [(u32, u32, f32); 13] = [
    (0, 2, 1.0), (0, 1, 2.0), (1, 3, 1.5), (1, 0, 1.0), (1, 2, 2.0), (1, 0, 0.5), (2, 4, 1.0),
    (2, 2, 1.0), (2, 0, 3.0), (2, 1, 0.0), (3, 5, 1.0), (3, 1, 1.0), (5, 0, 0.0),
];

fn graph(rig: Rig) -> Graph<u32> {
    let (sources, targets, weights): (Vec<_>, Vec<_>, Vec<_>) = EDGES.into_iter().collect();
    Graph::from_edges(&rig.device(), sources, targets, GraphOptions::new().weights(&weights))
        .unwrap()
}

/// The probability of each path of three steps from node 0, by the definition of node2vec.
fn paths(weighted: bool, p: f64, q: f64) -> BTreeMap<Vec<u32>, f64> {
    let mut paths = BTreeMap::from([(vec![0], 1.0)]);
    for step in 0..3_usize {
        for (path, chance) in std::mem::take(&mut paths) {
            let bias = |next: u32| match step.checked_sub(1).map(|before| path[before]) {
                Some(previous) if previous == next => 1.0 / p,
                Some(previous) if EDGES.iter().all(|edge| (edge.0, edge.1) != (previous, next)) => {
                    1.0 / q
                }
                _ => 1.0,
            };
            let weight = |edge: &(u32, u32, f32)| if weighted { edge.2.into() } else { 1.0 };
            let own = EDGES.iter().filter(|edge| edge.0 == path[step] && weight(edge) > 0.0);
            let mut steps = Vec::from_iter(own.map(|edge| (edge.1, weight(edge) * bias(edge.1))));
            if steps.is_empty() {
                steps.push((path[step], 1.0));
            }
            let total: f64 = steps.iter().map(|step| step.1).sum();
            for (next, weight) in steps {
                *paths.entry([&path[..], &[next]].concat()).or_default() += chance * weight / total;
            }
        }
    }
    // The others are too rare to occur.
    paths.retain(|_, chance| *chance > 1e-15);
    paths
}

fn check_distribution(rig: Rig, biases: &[(f64, f64)]) {
    let graph = graph(rig);
    let starts = vec![0; rig.size(12_000, 1_000_000)];
    for &(p, q) in biases {
        for weighted in [false, true] {
            let options = WalkOptions::new().weighted(weighted).node2vec(p, q);
            let walks = graph.random_walk(&starts, 3, options, 3).unwrap().to_vec().unwrap();
            assert_fits(walks.chunks(4).map(<[u32]>::to_vec), paths(weighted, p, q));
        }
    }
}

fn paths_have_their_probabilities(rig: Rig) {
    check_distribution(
        rig,
        &[(1.0, 1.0), (0.25, 4.0), (4.0, 0.25), (0.5, 1.0), (0.2, 0.5), (3.0, 2.0)],
    );
}

/// Some steps reject nearly every edge, and add up their rows.
fn extreme_biases(rig: Rig) {
    check_distribution(rig, &[(1e100, 1e100), (2.0, 1e-100), (1e-100, 1e100), (20.0, 30.0)]);
}

fn the_same_on_every_backend(rig: Rig) {
    let ends = [(0, 1), (1, 1), (1, 1)];
    for (incoming, edges) in [(false, rig.size(3000, 200_000)), (true, 500)] {
        let network =
            Network { incoming, pinned: incoming, ..Network::random(&[40, 300], &ends, edges) };
        let of_type = (0..edges).filter(|&edge| network.types[edge] == 2);
        let steps: HashSet<_> = of_type
            .map(|edge| network.oriented((network.sources[edge], network.targets[edge])))
            .collect();
        let graphs = [rig.device(), Device::cpu()].map(|device| network.build(&device).unwrap());
        let starts = Vec::from_iter(0..300);
        let plain = WalkOptions::new().edge_type(2);
        for options in [plain, plain.weighted(true)] {
            for options in [options, options.node2vec(0.3, 7.0), options.node2vec(900.0, 1e-3)] {
                let [own, on_cpu] = graphs.each_ref().map(|graph| {
                    graph.random_walk(&starts, 9, options, 5).unwrap().to_vec().unwrap()
                });
                assert_eq!(own, on_cpu);
                for (walk, &start) in own.chunks(10).zip(&starts) {
                    let is_step = |at: usize| {
                        steps.contains(&(walk[at], walk[at + 1]))
                            || walk[at..].iter().all(|&node| node == walk[at])
                    };
                    assert!(walk[0] == start && (0..9).all(is_step), "{walk:?}");
                }
            }
        }
    }
}

/// Users reproduce their runs from a seed, so the walks themselves are part of the interface.
fn walks_never_change(rig: Rig) {
    let plain = WalkOptions::new();
    let biased = plain.node2vec(0.5, 2.0);
    let walks = [plain, plain.weighted(true), biased, biased.weighted(true)]
        .map(|options| graph(rig).random_walk([0], 7, options, 8).unwrap().to_vec().unwrap());
    assert_eq!(
        walks,
        [
            [0, 2, 1, 0, 2, 0, 1, 0],
            [0, 2, 0, 1, 3, 1, 2, 2],
            [0, 2, 0, 1, 0, 1, 0, 1],
            [0, 2, 0, 1, 2, 0, 1, 0]
        ]
    );
}

fn arbitrary_ids(rig: Rig) {
    let graph =
        Graph::<u64>::from_edges(&rig.device(), [7, u64::MAX], [u64::MAX, 7], GraphOptions::new())
            .unwrap();
    for options in [WalkOptions::new(), WalkOptions::new().node2vec(1e50, 2.0)] {
        let walk = |starts: &[u64], length| {
            graph.random_walk(starts, length, options, 0).unwrap().to_vec().unwrap()
        };
        assert_eq!(walk(&[7], 3), [7, u64::MAX, 7, u64::MAX]);
        assert_eq!(walk(&[7, 7], 0), [7, 7]);
        assert_eq!(walk(&[], usize::MAX), []);
    }
}

fn bad_walks(rig: Rig) {
    let options = GraphOptions::new().node_types(&[2, 3], &[(0, 1), (1, 1)]).types(&[]);
    let graph = Graph::<i64>::from_edges(&rig.device(), [], [], options).unwrap();
    let refused =
        |start: i64, length, options| refusal(graph.random_walk([start], length, options, 0));
    let options = WalkOptions::new().edge_type(1);
    assert_eq!(
        graph.random_walk([2], 2, options.node2vec(0.5, 2.0), 0).unwrap().to_vec().unwrap(),
        [2; 3]
    );
    assert_eq!(refused(-1, 2, options), "node -1 is not in the graph, so no walk starts there");
    assert!(refused(0, usize::MAX, options).contains("memory"));
    assert!(refused(0, 2, WalkOptions::new()).starts_with("the graph has 2 edge types"));
    assert!(refused(0, 2, options.edge_type(0)).ends_with("joins the node types 0 and 1"));
    assert!(refused(0, 2, options.weighted(true)).ends_with("built with weights"));
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(refused(0, 2, options.node2vec(1.0, bad)).starts_with("q must be between"));
    }
}
