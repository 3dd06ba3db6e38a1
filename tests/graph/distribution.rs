//! Seeded chi-square tests of the draws against their exact probabilities.

use std::collections::BTreeMap;
use std::fmt::Debug;

use warpwright::graph::{Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};

use super::network::{Network, Request};
use super::oracle::{MODES, download};
use crate::rig::Rig;

on_every_backend!(
    two_of_four,
    two_by_weight,
    weights_of_very_different_sizes,
    weights_in_double_precision,
    with_replacement,
    large_fanouts,
    nodes_and_hops_are_independent,
    batches_are_independent,
    a_light_row_behind_a_heavy_edge,
    large_weighted_fanouts,
    before_a_time_and_without_some_edges,
    negatives,
    weighted_negatives,
);

const TRIALS: usize = 30_000;

/// Fails if a fair source would fit this badly less than once in 30,000 seeds.
pub fn assert_fits<T: Ord + Debug>(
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
    let freedom = (cells.len() - 1) as f64;
    let spread = 2.0 / (9.0 * (cells.len() - 1) as f64);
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

/// Node 0 has weights from both ends of the range. Those of node 1 are tiny, and those of node 2 have no
/// finite sum.
fn weights_in_double_precision(rig: Rig) {
    let mut sources = vec![0_u32, 0];
    let mut targets = vec![3_u32, 4];
    let mut weights = vec![1e290, 0.0];
    for (node, unit) in (0..).zip([1e-290, f64::from_bits(1), f64::MAX / 8.0]) {
        sources.extend([node; 3]);
        targets.extend([0, 1, 2]);
        weights.extend([7.0 * unit, 2.0 * unit, unit]);
    }
    let options = GraphOptions::new().weights_f64(&weights);
    let graph = Graph::from_edges(&rig.device(), sources, targets, options).unwrap();
    for (node, heavy) in [(0, vec![3]), (1, vec![]), (2, vec![])] {
        let fanout = 2 + heavy.len();
        let seeds = vec![node; TRIALS / 5];
        let drawn = graph.sample_neighbors(seeds, fanout as u32, MODES[2].options(), 11).unwrap();
        let drawn = drawn.neighbors.to_vec().unwrap();
        let shares = [0.7, 0.2, 0.1];
        let expected = pairs_of(3).filter(|(a, b)| a < b).map(|(a, b)| {
            ([&[a, b], &heavy[..]].concat(), either_order(shares[a as usize], shares[b as usize]))
        });
        assert_fits(subsets(drawn.chunks(fanout).map(<[u32]>::to_vec).collect()), expected);
    }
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

/// The sums of the tree have several levels here, and the edges that count lie in different ones.
fn a_light_row_behind_a_heavy_edge(rig: Rig) {
    let mut weights = vec![0.0; 700];
    (weights[3], weights[64], weights[65], weights[699]) = (7e-20, 1e20, 2e-20, 1e-20);
    let expected = [
        (vec![3, 64, 65], either_order(0.7, 0.2)),
        (vec![3, 64, 699], either_order(0.7, 0.1)),
        (vec![64, 65, 699], either_order(0.2, 0.1)),
    ];
    assert_fits(subsets(draws(rig, &weights, 3, MODES[2].options(), TRIALS / 4)), expected);
}

/// All but one edge are drawn. In a race of exponential clocks, the chance of being last is an integral.
fn large_weighted_fanouts(rig: Rig) {
    let weights = Vec::from_iter((0..66).map(|i| [1.0, 1.2, 1.5][i % 3]));
    let is_last = |own: f32| {
        let others = |t: f64| {
            weights.iter().map(|&w| 1.0 - (-f64::from(w) * t).exp()).product::<f64>()
                / (1.0 - (-f64::from(own) * t).exp())
        };
        (1..6000)
            .map(|step| f64::from(step) * 0.01)
            .map(|t| f64::from(own) * (-f64::from(own) * t).exp() * others(t) * 0.01)
            .sum::<f64>()
    };
    let left_out = |draw: Vec<u32>| 65 * 66 / 2 - draw.iter().sum::<u32>();
    let outcomes = draws(rig, &weights, 65, MODES[2].options(), 4000).into_iter().map(left_out);
    assert_fits(outcomes, (0..).zip(weights.iter().map(|&weight| is_last(weight))));
}

/// Node 0 has an edge to each of seven others. Two are in the future, and two are the same excluded link.
fn before_a_time_and_without_some_edges(rig: Rig) {
    let network = Network {
        sources: vec![0; 7],
        targets: vec![5, 1, 4, 2, 4, 3, 6],
        types: vec![0; 7],
        weights: vec![1e30, 0.7, 9.0, 0.2, 9.0, 0.1, 1.0],
        times: vec![11, 3, 10, 10, 10, -2, 12],
        counts: vec![8],
        ends: vec![(0, 0)],
        ..Network::default()
    };
    let graph = network.build(&rig.device()).unwrap();
    let trials = TRIALS / 5;
    for (mode, exclude) in MODES.into_iter().flat_map(|mode| [(mode, true), (mode, false)]) {
        let request = Request {
            sources: vec![0; trials],
            targets: Some(vec![4; trials]),
            times: Some(vec![10; trials]),
            exclude,
            fanouts: vec![Some(2)],
            weighted: mode.weighted,
            replace: mode.replace,
            ..Request::default()
        };
        let edges = request
            .sample(&graph, 3)
            .unwrap()
            .edges(0)
            .unwrap()
            .edge_ids
            .unwrap()
            .to_vec()
            .unwrap();
        let weight =
            |edge: u32| if mode.weighted { f64::from(network.weights[edge as usize]) } else { 1.0 };
        let left: &[u32] = if exclude { &[1, 3, 5] } else { &[1, 2, 3, 4, 5] };
        let share = |edge: u32| weight(edge) / left.iter().map(|&edge| weight(edge)).sum::<f64>();
        // The rarest pairs would be too few to count, so only the greater edge of a pair is.
        let chance = |a: u32, b: u32| {
            if mode.replace {
                share(a) * share(b)
            } else {
                f64::from(a != b) * share(a) * share(b) / (1.0 - share(a))
            }
        };
        let of_greater = |edge: u32| {
            pairs_of(6)
                .filter(|&(a, b)| left.contains(&a) && left.contains(&b) && a.max(b) == edge)
                .map(|(a, b)| chance(a, b))
                .sum()
        };
        let expected = left
            .iter()
            .map(|&edge| (u64::from(edge), of_greater(edge)))
            .filter(|cell: &(_, f64)| cell.1 > 0.0);
        assert_fits(edges.chunks(2).map(|pair| pair[0].max(pair[1])), expected);
    }
}

/// The link is from the first of three nodes to the second of five. The last of each type is in the future.
fn negatives(rig: Rig) {
    let sources = vec![0];
    let targets = vec![1];
    let node_times = vec![2, 1, 9, 3, 0, 5, 1, 6];
    let network = Network {
        sources,
        targets,
        types: vec![0],
        weights: vec![1.0],
        node_times,
        counts: vec![3, 5],
        ends: vec![(0, 1)],
        ..Network::default()
    };
    let graph = network.build(&rig.device()).unwrap();
    for (times, [from, to]) in [(None, [3, 5]), (Some(vec![5]), [2, 4])] {
        let ends = |negatives| {
            let request = Request {
                sources: vec![0],
                targets: Some(vec![1]),
                times: times.clone(),
                negatives: Some(negatives),
                ..Request::default()
            };
            let batch = request.sample(&graph, 4).unwrap();
            let nodes = batch.nodes.to_vec().unwrap();
            let links = batch.links().unwrap();
            let ids = |side: usize| &nodes[batch.nodes_of(side as u32).unwrap()];
            [0, 1].map(|side| {
                Vec::from_iter(
                    links[side].to_vec().unwrap()[1..]
                        .iter()
                        .map(|&number| ids(side)[number as usize]),
                )
            })
        };
        let [sources, targets] = ends(Negatives::Pairs(TRIALS / 5));
        let pairs = (0..from).flat_map(|a| (0..to).map(move |b| (a, b)));
        let pairs = pairs.filter(|&pair| pair != (0, 1));
        let pairs = pairs.map(|pair| (pair, 1.0 / (from * to - 1) as f64));
        assert_fits(sources.into_iter().zip(targets), pairs);
        let [_, targets] = ends(Negatives::Targets(TRIALS / 5));
        assert_fits(
            targets.into_iter(),
            (0..to).filter(|&node| node != 1).map(|node| (node, 1.0 / (to - 1) as f64)),
        );
    }
}

/// Each of `nodes` nodes has three neighbours, which have none.
/// The link is 0 → 1, whose ends are by far the heaviest. Node 4 is later than it, and node 3 has no weight.
fn weighted_negatives(rig: Rig) {
    const NEGATIVES: usize = 6000;
    let options = GraphOptions::new().node_times(&[7, 5, 5, 1, 9, 5]);
    let graph = Graph::<u32>::from_edges(&rig.device(), [0, 1, 5], [1, 0, 5], options).unwrap();
    let of_sources = [2e9, 3.0, 1.0, 0.0, 4.0, 2.0];
    let of_targets = [4e-300, 1e-291, 1e-300, 0.0, 2e-300, 3e-300];
    let [sources, targets] =
        [of_sources, of_targets].map(|given| graph.node_weights(None, given).unwrap());
    let mut sampler = Sampler::new(&graph, [0], SampleOptions::new()).unwrap();
    let mut drawn = |seeds: Seeds<'_, u32>| {
        let batch = sampler.sample_around(seeds, 5).unwrap();
        let nodes = batch.nodes.to_vec().unwrap();
        let [from, to] = batch.links().unwrap().map(|ends| ends.to_vec().unwrap());
        let node = |local_id: u32| nodes[local_id as usize];
        Vec::from_iter((1..to.len()).map(|at| (node(from[at % from.len()]), node(to[at]))))
    };
    // Outcomes that are too rare to occur are left out.
    let expected = |weight: &dyn Fn(usize, usize) -> f64| {
        let pairs = pairs_of(6).filter(|&pair| pair != (0, 1) && pair != (1, 0));
        let weights = Vec::from_iter(pairs.map(|(a, b)| ((a, b), weight(a as usize, b as usize))));
        let most = weights.iter().map(|pair| pair.1).fold(0.0, f64::max);
        let likely = weights.into_iter().filter(|pair| pair.1 > most * 1e-6);
        let total: f64 = likely.clone().map(|pair| pair.1).sum();
        Vec::from_iter(likely.map(|(pair, weight)| (pair, weight / total)))
    };
    let link = Seeds::links(&[0], &[1]);
    for (link, late) in [(link, 6), (link.times(&[8]), 4)] {
        let early = |weights: [f64; 6], node: usize| if node == late { 0.0 } else { weights[node] };
        let others = link.negatives(Negatives::Targets(NEGATIVES)).target_weights(&targets);
        let weight = |a: usize, b: usize| if a == 0 { early(of_targets, b) } else { 0.0 };
        assert_fits(drawn(others).into_iter(), expected(&weight));
        let pairs = link.negatives(Negatives::Pairs(NEGATIVES)).source_weights(&sources);
        let weight = |a: usize, b: usize| early(of_sources, a) * early([1.0; 6], b);
        assert_fits(drawn(pairs).into_iter(), expected(&weight));
        let weight = |a: usize, b: usize| early(of_sources, a) * early(of_targets, b);
        assert_fits(drawn(pairs.target_weights(&targets)).into_iter(), expected(&weight));
    }
    let only_own = graph.node_weights(None, [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
    let others = link.negatives(Negatives::Targets(20));
    assert_eq!(drawn(others.target_weights(&only_own)), drawn(others));
}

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
    let mut sampler = sampler(rig, TRIALS as u32);
    let seeds = (0..TRIALS as u32).collect::<Vec<_>>();
    let first_hop = |batch: warpwright::Result<_>| download(&batch.unwrap()).2.remove(0).2;
    assert_independent(
        &first_hop(sampler.sample(&seeds, 0)),
        &first_hop(sampler.sample(&seeds, 1)),
    );
    let epoch: Vec<_> = sampler.epoch(&seeds, TRIALS / 2, 0).unwrap().map(first_hop).collect();
    assert_independent(&epoch[0], &epoch[1]);
}
