//! Multi-hop batches and epochs.

use rand::RngExt;
use warpwright::graph::{Fanout, Graph, GraphOptions, SampleOptions, Sampler, Seeds};
use warpwright::{Device, Error};

use super::oracle::{EdgeList, MODES, download};
use crate::rig::{Rig, rng};

on_every_backend!(
    dense_ids,
    arbitrary_ids,
    an_epoch_covers_each_seed_once,
    draws_never_change,
    batches_never_change,
    wide_weighted_draws_never_change,
    wide_draws_are_those_of_the_cpu,
    batches_of_many_types_never_change,
    a_failed_batch_leaves_no_trace
);

fn dense_ids(rig: Rig) {
    let nodes = rig.size(800, 40_000) as u32;
    let edges = EdgeList::random(nodes, 10 * nodes as usize, 2, |id| id);
    let graph = edges.build(&rig.device());
    let seeds = (0..nodes / 40).chain([3, nodes + 5, 0, nodes + 5]).collect::<Vec<_>>();
    for mode in MODES {
        edges.check_batch(&graph, &seeds, &[Some(4), Some(3), Some(2)], mode);
        edges.check_batch(&graph, &[1], &[None, Some(0), Some(1)], mode);
    }
    edges.check_batch(&graph, &[], &[Some(2), Some(2)], MODES[0]);
    edges.check_batch(&graph, &seeds, &[], MODES[0]);
}

fn arbitrary_ids(rig: Rig) {
    let edges = EdgeList::random(500, 3000, 12, |id| !u64::from(id) ^ u64::from(id % 2) << 63);
    edges.check_batch(
        &edges.build(&rig.device()),
        &[u64::MAX, 0, u64::MAX - 4, 0],
        &[Some(2), Some(2)],
        MODES[2],
    );
}

fn an_epoch_covers_each_seed_once(rig: Rig) {
    let edges = EdgeList::random(500, 3000, 1, |id| id);
    let seeds = (0..500).collect::<Vec<u32>>();
    let run = |device: &Device, seed: u64| {
        let mut sampler = Sampler::new(&edges.build(device), [2], SampleOptions::new()).unwrap();
        let mut epoch = sampler.epoch(&seeds, 128, seed).unwrap();
        assert_eq!(epoch.len(), 4);
        let batches: Vec<_> = epoch.by_ref().map(|batch| download(&batch.unwrap())).collect();
        assert!(
            download(&epoch.batch(2).unwrap().unwrap()) == batches[2] && epoch.batch(4).is_none()
        );
        batches
    };
    let batches = run(&rig.device(), 1);
    assert!(batches.iter().map(|batch| batch.1.len()).eq([128, 128, 128, 116]));
    let mut order: Vec<u64> =
        batches.iter().flat_map(|batch| batch.0[..batch.1.len()].to_vec()).collect();
    assert!(!order.is_sorted());
    order.sort_unstable();
    assert!(order.into_iter().eq(0..500));
    assert!(batches == run(&Device::cpu(), 1) && batches != run(&rig.device(), 2));
}

/// Users reproduce their runs from a seed, so the draws themselves are part of the interface.
fn draws_never_change(rig: Rig) {
    let (targets, weights): (Vec<u32>, Vec<f32>) = (0..100).map(|i| (i, 1.0 + i as f32)).unzip();
    let graph =
        Graph::from_edges(&rig.device(), [0; 100], &targets, GraphOptions::new().weights(&weights))
            .unwrap();
    let draw = |fanout: u32, mode: usize| {
        graph
            .sample_neighbors([0], fanout, MODES[mode].options(), 7)
            .unwrap()
            .neighbors
            .to_vec()
            .unwrap()[..3]
            .to_vec()
    };
    assert_eq!(
        [draw(3, 0), draw(3, 1), draw(3, 2), draw(3, 3), draw(70, 0)],
        [[73, 92, 55], [73, 92, 54], [72, 85, 96], [85, 96, 73], [34, 33, 48]]
    );
}

fn hash_of(hash: u64, numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(hash, |hash, number| hash.wrapping_mul(0x100_0000_01B3) ^ number)
}

/// The rows start at odd positions, and have weights of zero and of very different sizes.  The heap of
/// the largest fan-out has all levels.
fn wide_weighted_draws_never_change(rig: Rig) {
    let sources = [vec![0_u32; 77], vec![1; 600], vec![2; 9001]].concat();
    let targets = Vec::from_iter((0..sources.len() as u32).map(|edge| edge % 97));
    let weight = |edge: usize| (edge % 11) as f32 * 0.37 * [1.0, 1e9, 1e-9][edge * edge % 7 % 3];
    let single = Vec::from_iter((0..sources.len()).map(weight));
    let double = Vec::from_iter(single.iter().map(|&weight| f64::from(weight) / 3.0));
    let digest = |options: GraphOptions<'_>| {
        let graph = Graph::from_edges(&rig.device(), &sources, &targets, options).unwrap();
        let draws = MODES[2].options().edge_ids(true);
        let plain =
            [65, 128, 3100].map(|fanout| graph.sample_neighbors([2, 0, 1], fanout, draws, 7));
        let hiding = [false, true].map(|replace| {
            let mut sampler = Sampler::new(&graph, [100], draws.replace(replace)).unwrap();
            sampler
                .sample_around(Seeds::links(&[2, 1], &[1, 50]), 7)
                .unwrap()
                .edges(0)
                .unwrap()
                .edge_ids
        });
        let ids = plain.into_iter().map(|drawn| drawn.unwrap().edge_ids).chain(hiding);
        hash_of(0, ids.flat_map(|ids| ids.unwrap().to_vec().unwrap()))
    };
    let options = GraphOptions::new();
    assert_eq!(
        [options.weights(&single), options.weights_f64(&double)].map(digest),
        [0x9CE41BD3AE39A99D, 0x9CE41BD3AE39A99D]
    );
}

/// One thread makes the CPU's draws. With these spreads of weights a warp certifies all of them, some or
/// none, and so takes each of its two ways.
fn wide_draws_are_those_of_the_cpu(rig: Rig) {
    let degree = rig.size(2500, 1_000_000);
    let seeds = vec![0; rig.size(1, 200)];
    let rng = &mut rng(5);
    for spread in [1, 20, 60, 2000] {
        let weight = |_| rng.random::<f64>() * 2_f64.powi(rng.random_range(0..spread) - 1000);
        let weights = Vec::from_iter((0..degree).map(weight));
        let [own, on_cpu] = [rig.device(), Device::cpu()].map(|device| {
            let options = GraphOptions::new().weights_f64(&weights);
            let graph = Graph::from_edges(
                &device,
                vec![0; degree],
                Vec::from_iter(0..degree as u32),
                options,
            )
            .unwrap();
            [65, 128, 1025].map(|fanout| {
                graph
                    .sample_neighbors(&seeds, fanout, MODES[2].options(), 3)
                    .unwrap()
                    .neighbors
                    .to_vec()
                    .unwrap()
            })
        });
        assert!(own == on_cpu, "a spread of {spread} bits");
    }
}

/// A hash of two batches and an epoch, over three hops and so many edge types.
fn digest(device: &Device, types: u32, options: SampleOptions) -> u64 {
    let edge = |i: u32| {
        (
            i * i % 997 % (1 + i % 300),
            i * 7919 % 401,
            if types > 7 { i * i % types } else { i % 7 % types },
            (i % 13) as f32 * 0.37,
        )
    };
    let (sources, targets, kinds, weights): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        (0..6000).map(edge).collect();
    let graph = Graph::from_edges(
        device,
        sources,
        targets,
        GraphOptions::new().types(&kinds).type_count(types as usize).weights(&weights),
    );
    let first = Fanout::per_type(
        [Some(64), None, Some(1), Some(0)].into_iter().cycle().take(types as usize),
    );
    let mut sampler =
        Sampler::new(&graph.unwrap(), [first, 3.into(), 2.into()], options.edge_ids(true)).unwrap();
    let mut batches =
        Vec::from_iter([7, u64::MAX].map(|seed| sampler.sample([0, 5, 999, 5, 250], seed)));
    batches.extend(sampler.epoch([1, 2, 3, 4, 5], 3, 9).unwrap());
    let mut hash = 0_u64;
    for batch in batches.into_iter().map(Result::unwrap) {
        let edges =
            batch.hops.iter().flat_map(|hop| hop.edge_ids.as_ref().unwrap().to_vec().unwrap());
        let numbers = batch.nodes.to_vec().unwrap().into_iter().map(u64::from).chain(edges);
        hash = hash_of(hash, numbers);
    }
    hash
}

fn batches_never_change(rig: Rig) {
    let digests =
        [1, 3].map(|types| MODES.map(|mode| digest(&rig.device(), types, mode.options())));
    assert_eq!(
        digests,
        [
            [0x1F3085B53836F6D2, 0xA8E9E996FE398F23, 0x98211768C757102C, 0x1C0D49792520ABE2],
            [0x39E9A46E602B3331, 0xFFA3F8A2BF5D261D, 0xCFEFF816ED83AFD9, 0x84C46AE88EAD66B6]
        ]
    );
}

/// The graph has an offset for each node and type with 11 types, and for each node with 53.
fn batches_of_many_types_never_change(rig: Rig) {
    let digests =
        [11, 53].map(|types| MODES.map(|mode| digest(&rig.device(), types, mode.options())));
    assert_eq!(
        digests,
        [
            [0x60746399C29A2CF7, 0xAC29404BA2D8B5FF, 0x00957A17F3E6CCB8, 0x7F7F3728B09CFC7D],
            [0xBFD6BE85984A976D, 0x9C3E931FCB0CA3B7, 0x7D9D57A8D6F15B0D, 0x7C272B390017A2C9]
        ]
    );
}

fn a_failed_batch_leaves_no_trace(rig: Rig) {
    let edges = EdgeList::random(500, 3000, 1, |id| id);
    let seeds = (0..500).collect::<Vec<u32>>();
    let sampler =
        |device: &Device| Sampler::new(&edges.build(device), [2, 200], MODES[1].options()).unwrap();
    let mut cramped = sampler(&rig.limited(400 << 10));
    assert!(matches!(cramped.sample(&seeds, 0), Err(Error::OutOfMemory { .. })));
    assert!(
        download(&cramped.sample([1, 4], 0).unwrap())
            == download(&sampler(&Device::cpu()).sample([1, 4], 0).unwrap())
    );
}
