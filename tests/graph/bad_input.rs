//! Malformed graphs and requests are refused, with their cause.

use warpwright::graph::{
    Fanout, Graph, GraphOptions, MAX_NODES, MAX_TYPES, Negatives, SampleOptions, Sampler, Seeds,
};

use crate::rig::{Rig, refusal};

on_every_backend!(
    malformed_rows,
    malformed_edges,
    malformed_requests,
    bad_types_and_times,
    bad_seeds,
    bad_node_weights,
    past_the_limits
);

fn malformed_rows(rig: Rig) {
    let refused = |offsets: &[u64], neighbors: &[u32]| {
        refusal(Graph::from_csr(&rig.device(), offsets, neighbors, GraphOptions::new()))
    };
    assert_eq!(refused(&[], &[]), "expected 1 offsets, but got 0");
    for (offsets, first_bad) in
        [(&[1, 2][..], 0), (&[0, 2, 1, 2], 2), (&[0, u64::MAX, 2], 1), (&[0, 1], 1), (&[0], 0)]
    {
        assert!(
            refused(offsets, &[0, 0]).starts_with(&format!("offset {first_bad} is out of order")),
            "{offsets:?}"
        );
    }
    assert_eq!(refused(&[0, 1, 3], &[1, 2, 9]), "edge 1 has a node id that is not below 2");
}

fn malformed_edges(rig: Rig) {
    let device = rig.device();
    let none = GraphOptions::new();
    let refused = |options: GraphOptions<'_>| {
        refusal(Graph::<u32>::from_edges(&device, [0, 1], [1, 5], options))
    };
    for weight in [-1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(
            refused(none.weights(&[-0.0, weight])),
            "edge 1 has a weight that is negative or not finite"
        );
    }
    assert_eq!(
        refused(none.weights_f64(&[1e300, -1e-300])),
        "edge 1 has a weight that is negative or not finite"
    );
    assert_eq!(refused(none.weights_f64(&[1.0])), "expected 2 weights, but got 1");
    assert_eq!(refused(none.node_count(5)), "edge 1 has a node id that is not below 5");
    assert_eq!(refused(none.types(&[2, 0]).type_count(2)), "edge 0 has a type that is not below 2");
    assert_eq!(refused(none.types(&[0])), "expected 2 edge types, but got 1");
    assert_eq!(refused(none.weights(&[])), "expected 2 weights, but got 0");
    assert_eq!(
        refusal(Graph::<u64>::from_edges(&device, [0], [], none)),
        "expected 1 targets, but got 0"
    );
    assert!(
        refusal(Graph::<u64>::from_edges(&device, [0], [1], none.node_count(2)))
            .contains("dense ids")
    );
}

fn malformed_requests(rig: Rig) {
    let graph = Graph::<u32>::from_edges(&rig.device(), [0], [1], GraphOptions::new()).unwrap();
    let options = SampleOptions::new();
    assert!(
        refusal(Sampler::new(&graph, [1], options.weighted(true))).contains("built with weights")
    );
    assert_eq!(
        refusal(Sampler::new(&graph, [Fanout::per_type([1, 2])], options)),
        "expected 1 fan-outs, one for each edge type, but got 2"
    );
    assert!(
        refusal(Sampler::new(&graph, [1], options).unwrap().epoch([0], 0, 0))
            .contains("batch size")
    );
}

fn bad_types_and_times(rig: Rig) {
    let device = rig.device();
    let none = GraphOptions::new();
    let refused = |options: GraphOptions<'_>| {
        refusal(Graph::<i64>::from_edges(&device, [0, 1, 1], [1, 2, 0], options))
    };
    let typed = none.types(&[0, 1, 1]);
    assert_eq!(
        refused(typed.node_types(&[2, 3], &[(0, 1), (1, 0)])),
        "edge 1 has a node id that is negative or not below the count of its node type"
    );
    assert_eq!(
        refused(typed.node_types(&[2, 3], &[(0, 1), (2, 0)])),
        "edge type 1 has a node type that is not below 2"
    );
    assert_eq!(
        refused(typed.node_types(&[2, 3], &[(0, 1)])),
        "edge 1 has a type that is not below 1"
    );
    assert_eq!(
        refused(none.node_types(&[2, 3], &[(0, 1); 2])),
        "there are 2 edge types, so the edges need `types`"
    );
    assert_eq!(refused(none.times(&[0, i64::MIN, i64::MIN])), "edge 1 has no time: it is i64::MIN");
    assert_eq!(
        refused(none.node_types(&[2, 3], &[(0, 1)]).node_times(&[0, 0, 0, i64::MIN, 0])),
        "node 1 of type 1 has no time: it is i64::MIN"
    );
    assert_eq!(refused(none.node_types(&[2, 3], &[])), "edge 0 has a type that is not below 0");
    assert!(refused(none.untimed_types(&[0])).contains("needs `times`"));
    assert_eq!(
        refused(none.times(&[0; 3]).untimed_types(&[1])),
        "there is no edge type 1: the graph has 1"
    );
    assert_eq!(
        refused(none.node_times(&[0; 3]).untimed_types(&[1])),
        "there is no node type 1: the graph has 1"
    );
    assert_eq!(refused(none.times(&[0])), "expected 3 edge times, but got 1");
    assert_eq!(refused(none.node_times(&[0])), "expected 3 node times, but got 1");
    assert!(refused(none.times(&[0; 3]).node_times(&[0; 3])).contains("not on both"));
    assert!(
        refusal(Graph::<i64>::from_edges(&device, [0, -1], [1, 1], none))
            .starts_with("edge 1 has a node id that is negative")
    );
    assert!(
        refusal(Graph::<i64>::from_edges(&device, [0, -1], [1, 1], none.weights(&[-1.0, 1.0])))
            .starts_with("edge 0 has a weight")
    );
    assert!(
        refusal(Graph::<u64>::from_edges(&device, [0], [1], none.node_types(&[2], &[(0, 0)])))
            .contains("dense ids")
    );
}

fn bad_seeds(rig: Rig) {
    let device = rig.device();
    let options = SampleOptions::new();
    let typed =
        GraphOptions::new().types(&[0, 1]).node_types(&[2, 3], &[(0, 1), (1, 1)]).times(&[4, 5]);
    let graph = Graph::<i64>::from_edges(&device, [0, 1], [2, 0], typed).unwrap();
    let mut sampler = Sampler::new(&graph, [2], options).unwrap();
    let mut refused = |seeds: Seeds<i64>| refusal(sampler.sample_around(seeds, 0));
    let node = Seeds::nodes(&[0]);
    let link = Seeds::links(&[0], &[2]).of_type(0);
    assert_eq!(refused(node), "the graph has 2 node types, so this call needs one to be named");
    assert_eq!(refused(node.of_type(2)), "there is no node type 2: the graph has 2");
    assert_eq!(
        refused(Seeds::nodes(&[1, 2, -1]).of_type(0)),
        "seed 1 has the node 2, which is not in the graph"
    );
    assert_eq!(
        refused(Seeds::links(&[0, 0, 9], &[0, -3, 0]).of_type(0)),
        "link 1 has the node -3, which is not in the graph"
    );
    assert_eq!(refused(Seeds::links(&[0], &[]).of_type(0)), "expected 1 link targets, but got 0");
    assert_eq!(refused(link.times(&[])), "expected 1 seed times, but got 0");
    assert_eq!(refused(link.times(&[i64::MIN])), "link 0 has no time: it is i64::MIN");
    assert!(
        refused(link.exclude_with_reverses(1))
            .starts_with("edge type 1 does not lead from node type 1 to 0")
    );
    assert!(refused(link.exclude_in_types(&[1], &[])).contains("has no copies of type 0"));
    assert!(
        refused(link.negatives(Negatives::Targets(usize::MAX))).contains("the size of a batch")
    );
    assert!(refused(node.of_type(0).exclude(true)).contains("need seeds that are links"));
    assert_eq!(sampler.sample_around(node.of_type(0), 0).unwrap().nodes.to_vec().unwrap(), [0, 2]);
    assert_eq!(
        refusal(graph.gather_of_type(0, [2], [0.0; 2], 1)),
        "node 2 is not in the graph, so it has no features"
    );
    assert!(refusal(sampler.epoch([0], 1, 0)).contains("2 node types"));
    let late_node = Seeds::nodes(&[0, 9]).of_type(0).times(&[i64::MIN, 0]);
    assert_eq!(refusal(sampler.sample_around(late_node, 0)), "seed 0 has no time: it is i64::MIN");
    let signed = Graph::<i64>::from_edges(&device, [0], [1], GraphOptions::new()).unwrap();
    let mut no_hops = Sampler::new(&signed, [0; 0], options.known_seeds(true)).unwrap();
    assert_eq!(refusal(no_hops.epoch([0, -1, 5], 1, 0)), "node -1 is not in the graph");
    assert!(no_hops.sample([0], 0).unwrap().edges(0).unwrap().edge_ids.is_none());
    assert!(refusal(graph.gather([0], [0.0; 5], 1)).contains("2 node types"));

    let plain = Graph::<u32>::from_edges(&device, [0], [1], GraphOptions::new()).unwrap();
    let mut sampler = Sampler::new(&plain, [2], options.known_seeds(true)).unwrap();
    assert_eq!(
        refusal(sampler.sample([1, 7], 0)),
        "seed 1 has the node 7, which is not in the graph"
    );
    assert_eq!(
        refusal(plain.sample_neighbors([7], 1, options.known_seeds(true), 0)),
        "node 7 is not in the graph"
    );
    assert!(
        refusal(sampler.sample_around(Seeds::nodes(&[0]).times(&[0]), 0))
            .contains("built with times")
    );
    assert!(
        refusal(Sampler::new(&plain, [2], options.latest(true))).contains("a graph with times")
    );
}

fn bad_node_weights(rig: Rig) {
    let options = GraphOptions::new().node_types(&[2, 3], &[(0, 1)]);
    let [graph, other] =
        [(); 2].map(|()| Graph::<u32>::from_edges(&rig.device(), [0], [1], options).unwrap());
    let refused = |weights: &[f64]| refusal(graph.node_weights(Some(1), weights));
    assert_eq!(refused(&[1.0; 2]), "expected 3 weights, one for each node, but got 2");
    assert_eq!(refused(&[0.0; 3]), "no node has a positive weight");
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(
            refused(&[1.0, bad, bad]).starts_with("the node at position 1 has a weight that is")
        );
    }
    let weights = graph.node_weights(Some(1), [1.0; 3]).unwrap();
    let refused = |graph: &Graph<u32>, seeds: Seeds<'_, u32>| {
        refusal(Sampler::new(graph, [1], SampleOptions::new()).unwrap().sample_around(seeds, 0))
    };
    let link = Seeds::links(&[0], &[1]).target_weights(&weights);
    assert!(refused(&graph, link).ends_with("none were asked for"));
    let link = link.negatives(Negatives::Pairs(2));
    assert!(refused(&other, link).ends_with("those of another graph"));
    assert!(
        refused(&graph, link.source_weights(&weights))
            .ends_with("that end of the links has type 0")
    );
    let unknown = Seeds::links(&[0], &[3]).negatives(Negatives::Pairs(2)).target_weights(&weights);
    assert!(refused(&graph, unknown).ends_with("which is not in the graph"));
}

fn past_the_limits(rig: Rig) {
    let device = rig.device();
    let none = GraphOptions::new();
    let options = SampleOptions::new();
    let refused = |target: u32, options: GraphOptions<'_>| {
        refusal(Graph::from_edges(&device, [0], [target], options))
    };
    assert!(refused(1, none.node_count(MAX_NODES + 1)).ends_with("above the limit of 4294967295"));
    assert!(refused(u32::MAX, none).ends_with("not below 4294967295"));
    assert!(refused(1, none.type_count(MAX_TYPES + 1)).ends_with("above the limit of 1048576"));
    assert!(refused(1, none.types(&[u32::MAX])).ends_with("not below 1048576"));

    let graph = Graph::<u32>::from_edges(&device, [0], [1], none.type_count(MAX_TYPES)).unwrap();
    assert!(
        refusal(graph.sample_neighbors([0; 2000], 1, options, 0))
            .ends_with("is 2097152000, above the limit of 2000000000")
    );

    let graph = Graph::<u32>::from_edges(&device, [0; 5000], [1; 5000], none.weights(&[1.0; 5000]))
        .unwrap();
    assert!(
        refusal(graph.sample_neighbors([0], 4097, options.weighted(true), 0))
            .ends_with("is 4097, above the limit of 4096")
    );
    assert_eq!(
        graph.sample_neighbors([0], 5000, options.weighted(true), 0).unwrap().neighbors.len(),
        5000
    );
    let mut sampler = Sampler::new(&graph, [u32::MAX], options.replace(true)).unwrap();
    assert_eq!(
        refusal(sampler.sample([0], 0)),
        "the size of a batch is 4294967296, above the limit of 2000000000"
    );
}
