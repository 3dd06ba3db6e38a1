//! Batches for training: node types, links, times and subgraphs, in every combination.

use std::collections::HashMap;
use std::io::Read;

use rand::RngExt;
use rand::rngs::SmallRng;
use warpwright::graph::{Fanout, Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};
use warpwright::{Buffer, Device, DeviceOptions};

use super::network::{Network, Request};
use crate::rig::{Rig, public_data, rng};

on_every_backend!(
    one_node_type,
    several_node_types,
    many_edge_types,
    times_on_nodes,
    undirected_graphs,
    types_without_times,
    no_edge_types,
    arbitrary_ids,
    degrees_and_rows,
    features_by_type,
    four_times_the_memory,
    a_batch_holds_memory_for_its_size,
);

const ENDS: [(u32, u32); 5] = [(0, 2), (2, 0), (2, 2), (3, 0), (0, 3)];

fn random_request(network: &Network, seeds: usize, rng: &mut SmallRng) -> Request {
    let kind = network.types[rng.random_range(..network.types.len())];
    let of_kind =
        Vec::from_iter((0..network.types.len()).filter(|&edge| network.types[edge] == kind));
    let len = if rng.random_ratio(1, 12) { 0 } else { seeds };
    let edges = Vec::from_iter((0..len).map(|_| of_kind[rng.random_range(..of_kind.len())]));
    let has_times = network.times.len() + network.node_times.len() > 0;
    let (from, to) = network.ends[kind as usize];
    let mode = rng.random_range(0..5);
    let time = |&edge: &usize| {
        network
            .times
            .get(edge)
            .copied()
            .unwrap_or_else(|| network.node_times[edge % network.node_times.len()])
    };
    let mut request = Request {
        kind: from,
        sources: edges.iter().map(|&edge| network.sources[edge]).collect(),
        times: (has_times && rng.random()).then(|| edges.iter().map(time).collect()),
        fanouts: [
            vec![Some(3), Some(2), Some(2)],
            vec![Some(70), Some(1)],
            vec![None],
            vec![Some(4), Some(0)],
        ][rng.random_range(0..4)]
        .clone(),
        weighted: mode / 2 == 1,
        replace: mode % 2 == 1,
        latest: mode == 4 && has_times,
        new_only: rng.random(),
        disjoint: rng.random_ratio(1, 3),
        ..Request::default()
    };
    if rng.random_ratio(2, 3) {
        request.kind = kind;
        request.targets = Some(edges.iter().map(|&edge| network.targets[edge]).collect());
        request.negatives = [None, Some(Negatives::Pairs(seeds + 2)), Some(Negatives::Targets(2))]
            [rng.random_range(0..3)];
        request.exclude = rng.random_ratio(3, 4);
        request.reverse = network
            .ends
            .iter()
            .position(|&ends| ends == (to, from))
            .filter(|_| rng.random())
            .map(|kind| kind as u32);
    }
    request
}

fn check_all(device: &Device, network: &Network, seeds: usize, rounds: usize) {
    let rng = &mut rng(network.sources.len() as u64);
    for incoming in [false, true] {
        let network = Network { incoming, pinned: incoming, ..network.clone() };
        let graphs = [device, &Device::cpu()].map(|device| network.build(device).unwrap());
        (0..rounds)
            .for_each(|_| network.check(graphs.each_ref(), &random_request(&network, seeds, rng)));
    }
}

fn one_node_type(rig: Rig) {
    let network = Network::random(&[rig.size(200, 3000)], &[(0, 0); 2], rig.size(3000, 40_000));
    check_all(&rig.device(), &network, rig.size(5, 40), 12);
    check_all(&rig.device(), &Network { times: Vec::new(), ..network }, rig.size(5, 40), 5);
}

fn several_node_types(rig: Rig) {
    for edges in [400, rig.size(4000, 40_000)] {
        check_all(
            &rig.device(),
            &Network::random(&[90, 0, 150, 7], &ENDS, edges),
            rig.size(4, 20),
            8,
        );
    }
}

/// Such a hop lists its segments. The first graph has an offset for each node and type.
fn many_edge_types(rig: Rig) {
    for (nodes, types) in [(12, 10), (300, 70)] {
        let ends = Vec::from_iter((0..types).map(|kind| (kind % 3, kind / 3 % 3)));
        check_all(
            &rig.device(),
            &Network::random(&[nodes, nodes / 2, nodes / 3], &ends, 2000),
            4,
            6,
        );
    }
}

fn times_on_nodes(rig: Rig) {
    let network = Network::random(&[90, 0, 150, 7], &ENDS, 2000);
    let node_times = (0..247).map(|i| i * 37 % 101 - 50).collect();
    check_all(&rig.device(), &Network { times: Vec::new(), node_times, ..network }, 5, 12);
}

fn undirected_graphs(rig: Rig) {
    let network = Network::random(&[60], &[(0, 0); 2], 700).undirected(|own| own);
    check_all(&rig.device(), &network, 5, 10);
    let network = Network::random(&[90, 0, 150, 7], &ENDS, 200);
    let network = network.undirected(|own| [1, 0, 2, 4, 3][own as usize]);
    check_all(&rig.device(), &network, 5, 10);
}

fn types_without_times(rig: Rig) {
    let network = Network { untimed: vec![0, 3], ..Network::random(&[90, 0, 150, 7], &ENDS, 1500) };
    check_all(&rig.device(), &network, 5, 12);
    let node_times = (0..247).map(|i| i * 37 % 101 - 50).collect();
    check_all(&rig.device(), &Network { times: Vec::new(), node_times, ..network }, 5, 12);
}

fn no_edge_types(rig: Rig) {
    let options = GraphOptions::new().node_types(&[2, 3], &[]);
    let graph = Graph::<i64>::from_edges(&rig.device(), [], [], options).unwrap();
    let mut sampler = Sampler::new(&graph, [2, 2], SampleOptions::new()).unwrap();
    let batch = sampler.sample_around(Seeds::nodes(&[2, 0]).of_type(1), 0).unwrap();
    assert_eq!(batch.nodes.to_vec().unwrap(), [2, 0]);
    assert_eq!(batch.seed_counts, [0, 2]);
}

fn arbitrary_ids(rig: Rig) {
    let a = u64::MAX;
    let b = 0;
    let c = 1 << 40;
    let graph = Graph::from_edges(
        &rig.device(),
        [a, a, a, b],
        [b, c, c, a],
        GraphOptions::new().times(&[3, 9, 2, 3]),
    )
    .unwrap();
    let mut sampler = Sampler::new(&graph, [5], SampleOptions::new().edge_ids(true)).unwrap();
    let ends = [[a], [b]];
    let times = [3];
    let seeds = Seeds::links(&ends[0], &ends[1])
        .times(&times)
        .negatives(Negatives::Targets(1))
        .exclude_with_reverses(0);
    let batch = sampler.sample_around(seeds, 1).unwrap();
    let nodes = batch.nodes.to_vec().unwrap();
    let edges = batch.edges(0).unwrap().edge_ids.unwrap().to_vec().unwrap();
    assert!(nodes[..2] == [a, b] && nodes[2] != b && nodes[3..].iter().all(|&node| node == c));
    assert_eq!(edges, vec![2; nodes.len() - 3]);
    let unknown = sampler.sample_around(Seeds::nodes(&[7, b]).times(&[0, 3]), 1).unwrap();
    assert_eq!(unknown.nodes.to_vec().unwrap(), [7, b, a]);
}

fn degrees_and_rows(rig: Rig) {
    for (edges, incoming) in [(300, false), (2000, true)] {
        let network = Network { incoming, ..Network::random(&[90, 0, 150, 7], &ENDS, edges) };
        let graph = network.build(&rig.device()).unwrap();
        let rows = network.rows();
        let nodes = Vec::from_iter(
            (0..)
                .zip(&network.counts)
                .flat_map(|(kind, &count)| (0..count as i64).map(move |id| (kind, id))),
        );
        let row = |edge_type: u32, (kind, id): (u32, i64)| {
            rows.get(&(edge_type, id))
                .filter(|_| network.oriented(ENDS[edge_type as usize]).0 == kind)
                .cloned()
                .unwrap_or_default()
        };
        let whole = Vec::from_iter(
            nodes.iter().map(|&node| Vec::from_iter((0..5).flat_map(|kind| row(kind, node)))),
        );
        assert!(
            nodes.iter().map(|&node| row(2, node).len() as u64).eq(graph
                .degrees(Some(2))
                .unwrap()
                .to_vec()
                .unwrap())
        );
        let csr = graph.to_csr().unwrap();
        let degrees = graph.degrees(None).unwrap().to_vec().unwrap();
        let order = whole.concat();
        assert!(whole.iter().map(|row| row.len() as u64).eq(degrees.iter().copied()));
        assert!(csr.offsets.to_vec().unwrap().windows(2).map(|ends| ends[1] - ends[0]).eq(degrees));
        assert!(order.iter().map(|&edge| edge as u64).eq(csr.edge_ids.to_vec().unwrap()));
        assert!(
            order.iter().map(|&edge| network.types[edge]).eq(csr.types.unwrap().to_vec().unwrap())
        );
        let neighbor =
            |&edge: &usize| network.oriented((network.sources[edge], network.targets[edge])).1;
        assert!(order.iter().map(neighbor).eq(csr.neighbors.to_vec().unwrap()));
    }
    let turned =
        Graph::from_csr(&rig.device(), [0, 2, 2, 3], [1, 2, 1], GraphOptions::new().incoming(true))
            .unwrap()
            .to_csr()
            .unwrap();
    assert_eq!(
        (turned.offsets.to_vec().unwrap(), turned.neighbors.to_vec().unwrap()),
        (vec![0, 0, 2, 3], vec![0, 2, 0])
    );
}

fn features_by_type(rig: Rig) {
    let graph = Network::random(&[90, 0, 150, 7], &ENDS, 400).build(&rig.device()).unwrap();
    let features = Vec::from_iter(0..14_u16);
    assert_eq!(
        graph.gather_of_type(3, [6, 0], &features, 2).unwrap().to_vec().unwrap(),
        [12, 13, 0, 1]
    );
    assert_eq!(graph.gather_of_type::<u8>(1, [], [], 9).unwrap().len(), 0);
}

fn four_times_the_memory(rig: Rig) {
    let nodes = rig.size(4000, 100_000);
    let limit = rig.size(300 << 10, 8 << 20);
    let device = rig.limited(limit);
    let width = limit / nodes + 1;
    let network = Network { pinned: true, ..Network::random(&[nodes], &[(0, 0)], limit / 8) };
    let graph = network.build(&device).unwrap();
    let on_cpu = network.build(&Device::cpu()).unwrap();
    let features = Buffer::pinned(&device, Vec::from_iter(0..(nodes * width) as u32)).unwrap();
    assert!(device.memory_in_use() < limit / 8);
    let request = Request {
        sources: vec![0, 5, 900],
        fanouts: vec![Some(5), Some(4)],
        weighted: true,
        ..Request::default()
    };
    network.check([&graph, &on_cpu], &request);
    let batch = request.sample(&graph, 1).unwrap();
    let rows = batch
        .nodes
        .to_vec()
        .unwrap()
        .into_iter()
        .flat_map(|node| (node as u32 * width as u32..).take(width));
    assert!(rows.eq(graph.gather(&batch.nodes, &features, width).unwrap().to_vec().unwrap()));

    // Inputs that are on the device go to the CPU too.
    let ends =
        Buffer::new(&device, Vec::from_iter((0..limit as u32 / 16).map(|i| i % 50))).unwrap();
    let loops = Graph::from_edges(&device, &ends, &ends, GraphOptions::new().pinned(true)).unwrap();
    assert_eq!(
        loops
            .sample_neighbors([7], 2, SampleOptions::new(), 0)
            .unwrap()
            .neighbors
            .to_vec()
            .unwrap(),
        [7, 7]
    );
}

/// One hub makes the bound on a hop's edges far higher than their number.
fn a_batch_holds_memory_for_its_size(rig: Rig) {
    let (sources, targets): (Vec<u32>, Vec<u32>) = (0..60_000)
        .map(|i| if i < 50_000 { (0, i % 100) } else { (i - 49_999, i - 49_998) })
        .unzip();
    for (options, fanout) in [
        (DeviceOptions::new(), Fanout::all()),
        (DeviceOptions::new().memory_limit(1 << 20), Fanout::each(40_000)),
    ] {
        let device = rig.fresh(options);
        let graph =
            Graph::from_edges(&device, &sources, &targets, GraphOptions::new().pinned(true))
                .unwrap();
        let mut sampler =
            Sampler::new(&graph, vec![fanout; 3], SampleOptions::new().edge_ids(true)).unwrap();
        let before = device.memory_in_use();
        let batch = sampler.sample([200, 300, 400], 0).unwrap();
        assert!(batch.hops.iter().map(|hop| hop.src.len()).eq([3, 6, 9]));
        assert!(device.memory_in_use() - before < 8 << 10);
    }
}

/// The edges of a public file, given the fields of their two ends, their type and their time.
fn read(
    name: &str,
    [source, target]: [usize; 2],
    kind: Option<usize>,
    time: Option<usize>,
) -> Network {
    let file = std::fs::File::open(public_data(name)).unwrap();
    let mut text = String::new();
    let mut reader: Box<dyn Read> = if name.ends_with(".gz") {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    reader.read_to_string(&mut text).unwrap();
    let mut network = Network::default();
    let mut numbers = [HashMap::new(), HashMap::new()];
    for line in text.lines().filter(|line| !line.starts_with(['%', '#'])) {
        let fields = Vec::from_iter(line.split([',', '\t', ' ']));
        let mut number = |of: usize, field: usize| {
            let next = numbers[of].len();
            *numbers[of].entry(fields[field]).or_insert(next)
        };
        network.sources.push(number(0, source) as i64);
        network.targets.push(number(0, target) as i64);
        network.types.push(kind.map_or(0, |field| number(1, field) as u32));
        network.weights.push(1.0 + (network.weights.len() % 3) as f32);
        network.times.extend(time.map(|field| fields[field].parse::<i64>().unwrap()));
    }
    Network {
        counts: vec![numbers[0].len()],
        ends: vec![(0, 0); numbers[1].len().max(1)],
        ..network
    }
}

#[test]
#[ignore = "needs the public data"]
fn public_graphs() {
    // Airlines serve the airports that their routes leave from, and airports have routes to airports.
    let routes = read("graphs/routes.csv.gz", [2, 4], Some(0), None);
    let mut flights = Network::default();
    for (edge, &airline) in routes.types.iter().enumerate() {
        let from = routes.sources[edge];
        let to = routes.targets[edge];
        let airline = i64::from(airline);
        flights.sources.extend([from, airline, from]);
        flights.targets.extend([to, from, airline]);
        flights.types.extend([0, 1, 2]);
    }
    flights.weights = vec![1.0; flights.types.len()];
    flights.counts = vec![routes.counts[0], routes.ends.len()];
    flights.ends = vec![(0, 0), (1, 0), (0, 1)];
    let messages = read("graphs/ucsocial.konect.gz", [0, 1], None, Some(3));
    let words = read("graphs/wn18rr.train.tsv", [0, 2], Some(1), None);
    let cora = read("graphs/cora.edges.tsv", [0, 1], None, None);
    assert_eq!(
        [&messages, &routes, &words, &cora].map(|network| network.sources.len()),
        [59_835, 67_663, 86_835, 10_858]
    );
    for network in [messages, flights, words, cora] {
        check_all(&Device::auto(), &network, 24, 10);
    }
}
