//! A graph with everything that one can have, and a check of any batch against its edge list.

use std::collections::{HashMap, HashSet};

use rand::RngExt;
use warpwright::graph::{
    Batch, Fanout, Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds,
};
use warpwright::{Device, Result};

use crate::rig::rng;

#[derive(Clone, Default)]
pub struct Network {
    pub sources: Vec<i64>,
    pub targets: Vec<i64>,
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    /// Of the edges, or of the nodes; or neither.
    pub times: Vec<i64>,
    pub node_times: Vec<i64>,
    /// The edge types, or with `node_times` the node types, whose times do not count.
    pub untimed: Vec<u32>,
    pub counts: Vec<usize>,
    pub ends: Vec<(u32, u32)>,
    pub incoming: bool,
    pub pinned: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub kind: u32,
    pub sources: Vec<i64>,
    pub targets: Option<Vec<i64>>,
    pub times: Option<Vec<i64>>,
    pub negatives: Option<Negatives>,
    pub exclude: bool,
    pub reverse: Option<u32>,
    pub fanouts: Vec<Option<u32>>,
    pub weighted: bool,
    pub replace: bool,
    pub latest: bool,
    pub new_only: bool,
    pub disjoint: bool,
    pub induced: bool,
}

impl Request {
    pub fn sample(&self, graph: &Graph<i64>, seed: u64) -> Result<Batch<i64>> {
        let options =
            SampleOptions::new().edge_ids(true).weighted(self.weighted).replace(self.replace);
        let options = options
            .latest(self.latest)
            .new_nodes_only(self.new_only)
            .disjoint(self.disjoint)
            .induced(self.induced);
        let fanouts = self.fanouts.iter().map(|fanout| fanout.map_or(Fanout::all(), Fanout::each));
        let mut seeds = self
            .targets
            .as_ref()
            .map_or(Seeds::nodes(&self.sources), |targets| Seeds::links(&self.sources, targets));
        seeds = seeds.of_type(self.kind);
        if !self.exclude {
            seeds = seeds.exclude(false);
        }
        seeds = self.times.iter().fold(seeds, Seeds::times);
        seeds = self.negatives.into_iter().fold(seeds, Seeds::negatives);
        seeds = self.reverse.into_iter().fold(seeds, Seeds::exclude_with_reverses);
        Sampler::new(graph, fanouts, options)?.sample_around(seeds, seed)
    }
}

/// A node of a batch: its id, and the seed whose subgraph it is in, if seeds have their own.
type Member = (i64, Option<usize>);

/// The nodes of each type in order of local id.
struct LocalIds(Vec<(Vec<Member>, HashMap<Member, u32>)>);

impl LocalIds {
    fn local_id(&mut self, kind: u32, member: Member) -> u32 {
        let (order, local_ids) = &mut self.0[kind as usize];
        *local_ids.entry(member).or_insert_with(|| {
            order.push(member);
            order.len() as u32 - 1
        })
    }

    fn counts(&self) -> Vec<usize> {
        self.0.iter().map(|kind| kind.0.len()).collect()
    }
}

impl Network {
    /// Skewed, with repeats, ties in time, and weights that are zero or very unequal.
    pub fn random(counts: &[usize], ends: &[(u32, u32)], edges: usize) -> Self {
        let rng = &mut rng(edges as u64);
        let mut network = Self { counts: counts.to_vec(), ends: ends.to_vec(), ..Self::default() };
        for _ in 0..edges {
            let kind = rng.random_range(..ends.len());
            let mut node =
                |of: u32| (rng.random::<f64>().powi(3) * counts[of as usize] as f64) as i64;
            network.sources.push(node(ends[kind].0));
            network.targets.push(node(ends[kind].1));
            network.types.push(kind as u32);
            network.weights.push([0.0, 1e20, 1e-20, 1.0, 2.0, 3.0, 5.0][rng.random_range(0..7)]);
            network.times.push(rng.random_range(-50..50));
        }
        network
    }

    /// The same with each edge also turned round, as one of the type `reverse_of` its own.
    pub fn undirected(mut self, reverse_of: impl Fn(u32) -> u32) -> Self {
        let sources = self.sources.clone();
        self.sources.extend(&self.targets);
        self.targets.extend(sources);
        self.types.extend(self.types.clone().into_iter().map(reverse_of));
        self.weights.extend_from_within(..);
        self.times.extend_from_within(..);
        self
    }

    pub fn build(&self, device: &Device) -> Result<Graph<i64>> {
        let mut options = GraphOptions::new()
            .types(&self.types)
            .weights(&self.weights)
            .untimed_types(&self.untimed)
            .incoming(self.incoming)
            .pinned(self.pinned);
        options = match self.counts[..] {
            [count] => options.node_count(count).type_count(self.ends.len()),
            _ => options.node_types(&self.counts, &self.ends),
        };
        options = if self.times.is_empty() { options } else { options.times(&self.times) };
        options =
            if self.node_times.is_empty() { options } else { options.node_times(&self.node_times) };
        Graph::from_edges(device, &self.sources, &self.targets, options)
    }

    /// Of a pair in the order of the input: that of the node, and that of the neighbour.
    pub fn oriented<T>(&self, (source, target): (T, T)) -> (T, T) {
        if self.incoming { (target, source) } else { (source, target) }
    }

    pub fn node_time(&self, kind: u32, id: i64) -> Option<i64> {
        let index = self.counts[..kind as usize].iter().sum::<usize>() + id as usize;
        self.node_times.get(index).copied().filter(|_| !self.untimed.contains(&kind))
    }

    /// The time that an edge has itself.
    fn own_time(&self, edge: usize) -> Option<i64> {
        self.times.get(edge).copied().filter(|_| !self.untimed.contains(&self.types[edge]))
    }

    /// That, or the time of its neighbour.
    fn time(&self, edge: usize) -> Option<i64> {
        let neighbor = self.oriented((self.sources[edge], self.targets[edge])).1;
        let kind = self.oriented(self.ends[self.types[edge] as usize]).1;
        self.own_time(edge).or(self.node_time(kind, neighbor))
    }

    /// The edge types that hold exactly the edges of `kind`, turned round.
    fn reverses_of(&self, kind: u32) -> Vec<u32> {
        let sorted_edges = |kind: u32, turned: bool| {
            let (from, to) = self.ends[kind as usize];
            let edges = (0..self.types.len()).filter(|&edge| self.types[edge] == kind);
            let edges = edges.map(|edge| [(from, self.sources[edge]), (to, self.targets[edge])]);
            let mut edges =
                Vec::from_iter(edges.map(|[a, b]| if turned { [b, a] } else { [a, b] }));
            edges.sort_unstable();
            edges
        };
        let turned = sorted_edges(kind, true);
        (0..self.ends.len() as u32).filter(|&other| sorted_edges(other, false) == turned).collect()
    }

    /// For each link that a request hides: the type and the ends of each edge that counts as it.
    fn hidden_edges(&self, request: &Request) -> Vec<HashSet<(u32, i64, i64)>> {
        let hides = request.exclude || request.reverse.is_some();
        let Some(targets) = request.targets.as_ref().filter(|_| hides) else { return Vec::new() };
        let reverses = self.reverses_of(request.kind);
        let copies = if reverses.contains(&request.kind) { &reverses } else { &vec![request.kind] };
        let of_link = |(&a, &b): (&i64, &i64)| {
            let backward = reverses.iter().chain(&request.reverse).map(|&kind| (kind, b, a));
            copies.iter().map(|&kind| (kind, a, b)).chain(backward).collect()
        };
        request.sources.iter().zip(targets).map(of_link).collect()
    }

    /// The edges of each edge type and node, in order of time.
    pub fn rows(&self) -> HashMap<(u32, i64), Vec<usize>> {
        let mut edges = Vec::from_iter(0..self.sources.len());
        edges.sort_by_key(|&edge| self.time(edge));
        let mut rows = HashMap::<_, Vec<usize>>::new();
        for edge in edges {
            rows.entry((
                self.types[edge],
                self.oriented((self.sources[edge], self.targets[edge])).0,
            ))
            .or_default()
            .push(edge);
        }
        rows
    }

    /// Checks the seeds of a batch, gives them local ids, and returns the input that each goes with.
    fn check_seeds(
        &self,
        request: &Request,
        batch: &Batch<i64>,
        ids: &[Vec<i64>],
        assigned: &mut LocalIds,
    ) -> Vec<usize> {
        let given = request.sources.len();
        let inverse = batch.inverse.to_vec().unwrap();
        let sides = match (&request.targets, batch.links()) {
            (None, None) => vec![(request.kind, &request.sources, inverse.clone(), given)],
            (Some(targets), Some(links)) => {
                let (from, to) = self.ends[request.kind as usize];
                let (more_sources, more_targets) = match request.negatives {
                    Some(Negatives::Pairs(count)) if given > 0 => (count, count),
                    Some(Negatives::Targets(each)) => (0, each * given),
                    _ => (0, 0),
                };
                let [a, b] = links.map(|local_ids| local_ids.to_vec().unwrap());
                assert_eq!([&a[..], &b].concat(), inverse);
                vec![
                    (from, &request.sources, a, given + more_sources),
                    (to, targets, b, given + more_targets),
                ]
            }
            _ => panic!("links, and only links, come back as links"),
        };
        let mut inputs = Vec::new();
        let disjoint = request.disjoint || request.times.is_some();
        let mut are_own = Vec::new();
        for (kind, own, local_ids, len) in sides {
            assert_eq!(local_ids.len(), len);
            for (at, local_id) in local_ids.into_iter().enumerate() {
                let id = ids[kind as usize][local_id as usize];
                let input = at % given;
                assert!(at >= given || id == own[at]);
                if let (Some(times), Some(time)) = (&request.times, self.node_time(kind, id)) {
                    let others =
                        (0..self.counts[kind as usize] as i64).filter(|&n| n != own[input]);
                    let earliest = others.filter_map(|other| self.node_time(kind, other)).min();
                    assert!(
                        id == own[input] || time <= times[input] || Some(time) == earliest,
                        "a negative is from the future only if all are"
                    );
                }
                if at >= given && matches!(request.negatives, Some(Negatives::Targets(_))) {
                    assert_ne!(id, own[input]);
                }
                are_own.push(id == own[input]);
                assert_eq!(
                    assigned.local_id(kind, (id, disjoint.then_some(inputs.len()))),
                    local_id
                );
                inputs.push(input);
            }
        }
        if matches!(request.negatives, Some(Negatives::Pairs(_))) {
            let (sources, targets) = are_own.split_at(are_own.len() / 2);
            let mut negatives = sources.iter().zip(targets).skip(given);
            assert!(!negatives.any(|(a, b)| *a && *b), "no link is its own negative");
        }
        inputs
    }

    /// Samples a batch, checks all of it, and compares it with that of the same graph on the CPU.
    pub fn check(&self, [graph, on_cpu]: [&Graph<i64>; 2], request: &Request) {
        let batch = request.sample(graph, 5).unwrap();
        let rows = self.rows();
        let nodes = batch.nodes.to_vec().unwrap();
        let kinds = 0..self.counts.len() as u32;
        let ids =
            Vec::from_iter(kinds.clone().map(|kind| nodes[batch.nodes_of(kind).unwrap()].to_vec()));
        let mut assigned = LocalIds(vec![Default::default(); ids.len()]);
        let inputs = self.check_seeds(request, &batch, &ids, &mut assigned);
        assert_eq!(batch.seed_counts, assigned.counts());

        let hidden_by_link = self.hidden_edges(request);
        let hidden_by_any: HashSet<_> = hidden_by_link.iter().flatten().collect();
        let joined =
            Vec::from_iter((0..self.ends.len() as u32).map(|kind| batch.edges(kind).unwrap()));
        let mut passed = vec![0; ids.len()];
        let mut read = vec![0; joined.len()];
        for (index, (hop, fanout)) in batch.hops.iter().zip(&request.fanouts).enumerate() {
            let before = assigned.counts();
            for (kind, all) in (0..).zip(&joined) {
                let part = read[kind as usize]..read[kind as usize] + all.counts[index];
                read[kind as usize] = part.end;
                let [src, dst] = [&all.src, &all.dst]
                    .map(|local_ids| local_ids.slice(part.clone()).unwrap().to_vec().unwrap());
                let edges = all.edge_ids.as_ref().unwrap().slice(part).unwrap().to_vec().unwrap();
                let (own, other) = self.oriented(self.ends[kind as usize]);
                let mut at = 0;
                for destination in passed[own as usize]..before[own as usize] {
                    let (node, seed) = assigned.0[own as usize].0[destination];
                    let input = seed.map(|seed| inputs[seed]);
                    let time = request.times.as_ref().map(|times| times[input.unwrap()]);
                    let mut row = rows.get(&(kind, node)).cloned().unwrap_or_default();
                    row.retain(|&edge| {
                        let ends = (kind, self.sources[edge], self.targets[edge]);
                        let is_hidden = match time.zip(self.own_time(edge)) {
                            Some((time, own)) => {
                                let hidden = hidden_by_link.get(input.unwrap());
                                own == time && hidden.is_some_and(|hidden| hidden.contains(&ends))
                            }
                            None => hidden_by_any.contains(&ends),
                        };
                        !is_hidden && (time.is_none() || self.time(edge) <= time)
                    });
                    row.retain(|&edge| !request.weighted || self.weights[edge] > 0.0);
                    let len =
                        dst[at..].iter().take_while(|&&dst| dst as usize == destination).count();
                    let drawn =
                        Vec::from_iter(edges[at..at + len].iter().map(|&edge| edge as usize));
                    let is_timed = row.first().is_some_and(|&edge| self.time(edge).is_some());
                    check_draw(request, *fanout, is_timed, &row, &drawn);
                    for (edge, &local_id) in drawn.into_iter().zip(&src[at..]) {
                        let neighbor = self.oriented((self.sources[edge], self.targets[edge])).1;
                        assert_eq!(assigned.local_id(other, (neighbor, seed)), local_id);
                    }
                    at += len;
                }
                assert_eq!(at, src.len());
            }
            let after = assigned.counts();
            assert!(
                hop.new_nodes
                    .iter()
                    .zip(&before)
                    .map(|(new, old)| new + old)
                    .eq(after.iter().copied())
            );
            assert_eq!(
                [hop.nodes_before, hop.nodes_after],
                [before.iter().sum(), after.iter().sum::<usize>()]
            );
            passed = if request.new_only { before } else { passed };
        }
        let members = || assigned.0.iter().flat_map(|kind| &kind.0);
        assert!(members().map(|member| member.0).eq(nodes.iter().copied()));
        let subgraphs = members().filter_map(|member| Some(inputs[member.1?] as u32));
        assert!(subgraphs.eq(batch.subgraphs.iter().flat_map(|all| all.to_vec().unwrap())));

        let whole = |batch: &Batch<i64>| {
            let edges =
                batch.hops.iter().flat_map(|hop| hop.edge_ids.as_ref().unwrap().to_vec().unwrap());
            (batch.nodes.to_vec().unwrap(), Vec::from_iter(edges))
        };
        assert!(whole(&batch) == whole(&request.sample(on_cpu, 5).unwrap()), "the back ends agree");
    }
}

/// Checks the edges that one node drew from those that it could.
fn check_draw(
    request: &Request,
    fanout: Option<u32>,
    is_timed: bool,
    row: &[usize],
    drawn: &[usize],
) {
    match fanout.map(|fanout| fanout as usize) {
        Some(fanout) if request.latest && is_timed => {
            assert_eq!(drawn, &row[row.len().saturating_sub(fanout)..])
        }
        Some(fanout) if row.len() > if request.replace { 0 } else { fanout } => {
            assert_eq!(drawn.len(), fanout);
            assert!(drawn.iter().all(|edge| row.contains(edge)), "{request:?}");
            assert!(request.replace || drawn.iter().collect::<HashSet<_>>().len() == fanout);
        }
        _ => assert_eq!(drawn, row),
    }
}
