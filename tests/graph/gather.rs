//! Feature rows of any width and alignment.

use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};

use crate::rig::{Rig, refusal};

on_every_backend!(every_width, arbitrary_ids, nodes_without_edges);

fn every_width(rig: Rig) {
    let graph =
        Graph::<u32>::from_edges(&rig.device(), [0], [1], GraphOptions::new().node_count(5))
            .unwrap();
    let bytes = (0..=255).cycle().take(2001).collect::<Vec<u8>>();
    let nodes = [4, 0, 4, 2];
    for (width, skipped) in [(0, 0), (1, 0), (3, 0), (12, 0), (400, 0), (400, 1)] {
        let features = &bytes[skipped..][..5 * width];
        let expected = nodes.map(|node| &features[node as usize * width..][..width]).concat();
        assert_eq!(graph.gather(nodes, features, width).unwrap().to_vec().unwrap(), expected);
    }
}

fn arbitrary_ids(rig: Rig) {
    let graph =
        Graph::from_edges(&rig.device(), [u64::MAX, 7], [7, 3], GraphOptions::new()).unwrap();
    let features = [0.3_f32, 3.0, 0.7, 7.0, 0.9, 9.0];
    assert_eq!(
        graph.gather([u64::MAX, 3], features, 2).unwrap().to_vec().unwrap(),
        [0.9, 9.0, 0.3, 3.0]
    );
    assert_eq!(
        refusal(graph.gather([3, 5, 6], features, 2)),
        "node 5 is not in the graph, so it has no features"
    );
    assert_eq!(
        refusal(graph.gather([3], features, 3)),
        "expected 9 features, a row for each node, but got 6"
    );
}

fn nodes_without_edges(rig: Rig) {
    let graph =
        Graph::from_edges(&rig.device(), [1_u64], [2], GraphOptions::new().node_ids(&[7, 0, 1]))
            .unwrap();
    let batch = Sampler::new(&graph, [5], SampleOptions::new()).unwrap().sample([7, 1], 0).unwrap();
    assert_eq!(
        graph.gather(&batch.nodes, [0_u8, 10, 20, 70], 1).unwrap().to_vec().unwrap(),
        [70, 10, 20]
    );
}
