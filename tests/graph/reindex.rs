//! Nodes get local ids in order of first occurrence.

use proptest::prelude::*;
use warpwright::graph::reindex;

use crate::rig::{Rig, refusal, runner};

on_every_backend!(two_types, arbitrary_ids, bad_counts);

fn two_types(rig: Rig) {
    let neighbors = [8, 9, 0, 4, 7, 6, 7, 0, 2, 3, 5, 1];
    let edges = reindex(&rig.device(), [0_u32, 1, 2], neighbors, [2, 3, 2, 1, 3, 1]).unwrap();
    assert_eq!(edges.src.to_vec().unwrap(), [3, 4, 0, 5, 6, 7, 6, 0, 2, 8, 9, 1]);
    assert_eq!(edges.dst.to_vec().unwrap(), [0, 0, 1, 1, 1, 2, 2, 0, 1, 1, 1, 2]);
    assert_eq!(edges.nodes.to_vec().unwrap(), [0, 1, 2, 8, 9, 4, 7, 6, 3, 5]);
}

fn arbitrary_ids(rig: Rig) {
    let device = rig.device();
    let id = || prop_oneof![0..20_u64, u64::MAX - 5.., any::<u64>()];
    let property = |rows: Vec<(u64, Vec<u64>)>| {
        let (input_nodes, counts): (Vec<u64>, Vec<u64>) =
            rows.iter().map(|row| (row.0, row.1.len() as u64)).unzip();
        let (owners, neighbors): (Vec<u64>, Vec<u64>) =
            rows.iter().flat_map(|row| row.1.iter().map(|&id| (row.0, id))).unzip();
        let mut nodes = Vec::new();
        input_nodes
            .iter()
            .chain(&neighbors)
            .for_each(|&id| nodes.extend((!nodes.contains(&id)).then_some(id)));
        let local_ids = |ids: &[u64]| {
            ids.iter()
                .map(|id| nodes.iter().position(|node| node == id).unwrap() as u32)
                .collect::<Vec<_>>()
        };
        let edges = reindex(&device, input_nodes, &neighbors, counts)?;
        prop_assert_eq!(
            (edges.src.to_vec()?, edges.dst.to_vec()?),
            (local_ids(&neighbors), local_ids(&owners))
        );
        prop_assert_eq!(edges.nodes.to_vec()?, nodes);
        Ok(())
    };
    runner(50)
        .run(&prop::collection::vec((id(), prop::collection::vec(id(), 0..30)), 0..40), property)
        .unwrap();
}

fn bad_counts(rig: Rig) {
    let refused = |input_nodes: &[u32], counts: &[u64]| {
        refusal(reindex(&rig.device(), input_nodes, [5, 6], counts))
    };
    assert_eq!(
        refused(&[0, 1], &[1, 1, 0]),
        "3 counts are not one for each of 2 input nodes and each type"
    );
    assert!(refused(&[], &[2]).contains("0 input nodes"));
    for counts in [&[1, 0][..], &[], &[u64::MAX, 3]] {
        assert_eq!(refused(&[0, 1], counts), "the counts do not add up to the 2 neighbours");
    }
}
