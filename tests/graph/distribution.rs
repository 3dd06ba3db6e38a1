//! Seeded chi-square tests of the draws against their exact probabilities.

use std::collections::BTreeMap;
use std::fmt::Debug;

use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};

use super::oracle::{MODES, download};
use crate::rig::Rig;

on_every_backend!(
    two_of_four,
    two_by_weight,
    weights_of_very_different_sizes,
    with_replacement,
    large_fanouts,
    nodes_and_hops_are_independent,
    batches_are_independent,
);

const TRIALS: usize = 30_000;

/// Fails if a fair source would fit this badly less than once in 30,000 seeds.
fn assert_fits<T: Ord + Debug>(
    outcomes: impl Iterator<Item = T>,
    probabilities: impl IntoIterator<Item = (T, f64)>,
) {
    let mut cells: BTreeMap<T, (f64, f64)> =
        probabilities.into_iter().map(|(outcome, p)| (outcome, (p, 0.0))).collect();
    assert!((cells.values().map(|cell| cell.0).sum::<f64>() - 1.0).abs() < 1e-9);
    outcomes.for_each(|outcome| {
        cells.get_mut(&outcome).unwrap_or_else(|| panic!("{outcome:?} is impossible")).1 += 1.0
    });
    let total: f64 = cells.values().map(|cell| cell.1).sum();
    let statistic: f64 =
        cells.values().map(|(p, seen)| (seen - p * total).powi(2) / (p * total)).sum();
    // The Wilson–Hilferty approximation of the quantile at four standard deviations.
    let (freedom, spread) = ((cells.len() - 1) as f64, 2.0 / (9.0 * (cells.len() - 1) as f64));
    assert!(
        statistic < freedom * (1.0 - spread + 4.0 * spread.sqrt()).powi(3),
        "chi-square {statistic}: {cells:?}"
    );
}

/// The draws of many trials at one node, whose neighbour `i` has `weights[i]`.
fn draws(
    rig: Rig,
    weights: &[f32],
    fanout: u32,
    options: SampleOptions,
    trials: usize,
) -> Vec<Vec<u32>> {
    let targets: Vec<u32> = (0..weights.len() as u32).collect();
    let graph = Graph::from_edges(
        &rig.device(),
        vec![0; weights.len()],
        targets,
        GraphOptions::new().weights(weights),
    )
    .unwrap();
    let drawn = graph
        .sample_neighbors(vec![0; trials], fanout, options, 11)
        .unwrap()
        .neighbors
        .to_vec()
        .unwrap();
    drawn.chunks(fanout as usize).map(<[u32]>::to_vec).collect()
}

fn subsets(draws: Vec<Vec<u32>>) -> impl Iterator<Item = Vec<u32>> {
    draws.into_iter().map(|mut draw| {
        draw.sort_unstable();
        draw
    })
}

fn pairs_of(count: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..count).flat_map(move |a| (0..count).map(move |b| (a, b)))
}

fn two_of_four(rig: Rig) {
    let expected = pairs_of(4).filter(|(a, b)| a < b).map(|(a, b)| (vec![a, b], 1.0 / 6.0));
    assert_fits(subsets(draws(rig, &[1.0; 4], 2, MODES[0].options(), TRIALS)), expected);
}

/// The chance that two draws without replacement give the edges of weights `a` and `b`, out of 1.
fn either_order(a: f64, b: f64) -> f64 {
    a * b / (1.0 - a) + b * a / (1.0 - b)
}

fn two_by_weight(rig: Rig) {
    let expected = [
        (vec![0, 2], either_order(0.7, 0.2)),
        (vec![0, 3], either_order(0.7, 0.1)),
        (vec![2, 3], either_order(0.2, 0.1)),
    ];
    assert_fits(
        subsets(draws(rig, &[0.7, 0.0, 0.2, 0.1], 2, MODES[2].options(), TRIALS)),
        expected,
    );
}

fn weights_of_very_different_sizes(rig: Rig) {
    let tiny = f32::from_bits(1);
    let weights = [7.0 * tiny, f32::MAX, 2.0 * tiny, 0.0, tiny];
    let expected = [
        (vec![0, 1, 2], either_order(0.7, 0.2)),
        (vec![0, 1, 4], either_order(0.7, 0.1)),
        (vec![1, 2, 4], either_order(0.2, 0.1)),
    ];
    assert_fits(subsets(draws(rig, &weights, 3, MODES[2].options(), TRIALS)), expected);
}

fn with_replacement(rig: Rig) {
    for (mode, p) in [(1, [1.0 / 3.0; 3]), (3, [0.7, 0.2, 0.1])] {
        let expected = pairs_of(3).map(|(a, b)| (vec![a, b], p[a as usize] * p[b as usize]));
        assert_fits(
            draws(rig, &[0.7, 0.2, 0.1], 2, MODES[mode].options(), TRIALS).into_iter(),
            expected,
        );
    }
}

fn large_fanouts(rig: Rig) {
    // The two edges that are left out name the subset.
    let left_out = |draw: Vec<u32>| (0..67).filter(|edge| !draw.contains(edge)).collect::<Vec<_>>();
    let expected = pairs_of(67).filter(|(a, b)| a < b).map(|(a, b)| (vec![a, b], 1.0 / 2211.0));
    assert_fits(
        draws(rig, &[1.0; 67], 65, MODES[0].options(), 22_110).into_iter().map(left_out),
        expected,
    );
}

/// Each of `nodes` nodes has three neighbours, which have none.
fn sampler(rig: Rig, nodes: u32) -> Sampler<u32> {
    let (sources, targets): (Vec<u32>, Vec<u32>) =
        (0..3 * nodes).map(|edge| (edge / 3, nodes + edge % 3)).unzip();
    let graph = Graph::from_edges(&rig.device(), sources, targets, GraphOptions::new()).unwrap();
    Sampler::new(&graph, [1, 1], MODES[0].options()).unwrap()
}

fn assert_independent(a: &[u64], b: &[u64]) {
    let outcomes = a.iter().zip(b).map(|(a, b)| ((a % 3) as u32, (b % 3) as u32));
    assert_fits(outcomes, pairs_of(3).map(|pair| (pair, 1.0 / 9.0)));
}

fn nodes_and_hops_are_independent(rig: Rig) {
    let seeds: Vec<u32> = (0..TRIALS as u32).collect();
    let (_, _, hops) = download(&sampler(rig, TRIALS as u32).sample(&seeds, 3).unwrap());
    let (even, odd): (Vec<u64>, Vec<u64>) =
        hops[0].2.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
    assert_independent(&even, &odd);
    assert_independent(&hops[0].2, &hops[1].2);
}

fn batches_are_independent(rig: Rig) {
    let (mut sampler, seeds) =
        (sampler(rig, TRIALS as u32), (0..TRIALS as u32).collect::<Vec<_>>());
    let first_hop = |batch: warpwright::Result<_>| download(&batch.unwrap()).2.remove(0).2;
    assert_independent(
        &first_hop(sampler.sample(&seeds, 0)),
        &first_hop(sampler.sample(&seeds, 1)),
    );
    let epoch: Vec<_> = sampler.epoch(&seeds, TRIALS / 2, 0).unwrap().map(first_hop).collect();
    assert_independent(&epoch[0], &epoch[1]);
}
