//! Finding the edges to keep out of a batch of links.

use std::collections::BTreeMap;

use gpu_kernels::device::Span;
use gpu_kernels::graph::exclude::{self, FindAtTimes, FindPairs, NodePairs, PairKeys, TimedLinks};
use gpu_kernels::graph::seeds::SeedLayout;

use super::seeds::Exclusion;
use super::store::{Adjacency, choose_type};
use crate::error::check_limit;
use crate::primitives::Scanner;
use crate::{Buffer, Error, Result};

/// The directions in which the edges of one type count as a link.
#[derive(Clone, Copy, Default)]
struct Directions {
    /// From the link's source to its target.
    forward: bool,
    /// From its target to its source.
    backward: bool,
}

/// The edge types in which links are looked for.
pub(super) struct HiddenTypes(BTreeMap<u32, Directions>);

impl HiddenTypes {
    /// The type of the links, the types that the caller named, and the reverses in an undirected graph.
    pub fn new(store: &Adjacency, link_type: u32, exclusion: Exclusion<'_>) -> Result<Self> {
        let (from, to) = store.schema.ends_of(link_type);
        let check = |edge_type: u32, ends: (u32, u32), relation: &str| {
            choose_type("edge", Some(edge_type), store.type_count)?;
            if store.schema.ends_of(edge_type) == ends {
                return Ok(edge_type);
            }
            Err(Error::invalid(format!(
                "edge type {edge_type} does not lead from node type {} to {}, so it has no {relation} of type {link_type}",
                ends.0, ends.1
            )))
        };
        let mut types = BTreeMap::<u32, Directions>::new();
        for &copy in [&link_type].into_iter().chain(exclusion.forward_types) {
            types.entry(check(copy, (from, to), "copies")?).or_default().forward = true;
        }
        for &reverse in exclusion.reverse_type.iter().chain(exclusion.backward_types) {
            types.entry(check(reverse, (to, from), "reverses")?).or_default().backward = true;
        }
        let is_undirected = store.is_undirected(link_type)?;
        for reverse in store.reverses_of(link_type)? {
            let directions = types.entry(reverse).or_default();
            directions.backward = true;
            // The reverse of an undirected type is a copy of it.
            directions.forward |= is_undirected;
        }
        Ok(Self(types))
    }
}

/// A batch's links on the device, and what is needed to find their edges.
pub(super) struct LinkSearch<'a> {
    pub store: &'a Adjacency,
    pub scanner: &'a Scanner,
    /// The ids of all seeds, laid out as `layout` says.
    pub ids: Span<u64>,
    /// The times of all seeds, if they have any.
    pub times: Span<i64>,
    pub layout: SeedLayout,
    /// Whether the draws are weighted, and so pass over edges of weight zero anyway.
    pub weighted: bool,
}

/// Some edges to hide, in order of key.
struct FoundEdges {
    positions: Buffer<u64>,
    /// Their keys, unless those are the positions.
    keys: Option<Buffer<u64>>,
}

impl FoundEdges {
    fn keys(&self) -> &Buffer<u64> {
        self.keys.as_ref().unwrap_or(&self.positions)
    }
}

/// The owner of the arrays of [`exclude::Excluded`].
pub(super) struct Excluded {
    edges: FoundEdges,
    by_link: bool,
    layout: SeedLayout,
}

impl Excluded {
    pub fn view(&self) -> exclude::Excluded {
        exclude::Excluded {
            keys: self.edges.keys().span(),
            positions: self.edges.positions.span(),
            by_link: self.by_link,
            layout: self.layout,
        }
    }
}

impl LinkSearch<'_> {
    /// Finds the links' edges of the hidden types, if the graph has any.
    ///
    /// # Safety
    ///
    /// The spans are live, and the ids are those of known nodes.
    pub unsafe fn run(&self, hidden: &HiddenTypes) -> Result<Option<Excluded>> {
        let store = self.store;
        let links = self.layout.inputs;
        // An edge that only has the time of its node does not tell which link it is.
        let by_link = !self.times.is_empty() && store.node_times.is_empty();
        let keys = store.neighbors.len().saturating_mul(if by_link { links + 1 } else { 1 });
        check_limit("the number of links with times, times that of edges", keys, usize::MAX / 2)?;

        let sources = self.ids.part(0, links);
        let targets = self.ids.part(self.layout.sources, links);
        let forward = if store.schema.incoming { [targets, sources] } else { [sources, targets] };
        let backward = [forward[1], forward[0]];
        let mut found = Vec::new();
        for (&edge_type, directions) in &hidden.0 {
            let ends = if directions.forward { forward } else { backward };
            let both_ways = directions.forward && directions.backward;
            // SAFETY: the caller's contract, and the hidden types exist.
            unsafe {
                if by_link && store.schema.is_timed(edge_type) {
                    found.push(self.at_their_times(ends, edge_type, false)?);
                    if both_ways {
                        found.push(self.at_their_times(backward, edge_type, true)?);
                    }
                } else {
                    found.push(self.at_any_time(ends, edge_type, both_ways)?);
                }
            }
        }
        found.retain(|edges| !edges.positions.is_empty());
        let edges = if found.len() > 1 { Some(self.merge(&found, keys)?) } else { found.pop() };
        Ok(edges.map(|edges| Excluded { edges, by_link, layout: self.layout }))
    }

    /// Joins lists that share no key. Every key is below `key_limit`.
    fn merge(&self, lists: &[FoundEdges], key_limit: usize) -> Result<FoundEdges> {
        let device = self.store.device();
        let join = |column: fn(&FoundEdges) -> &Buffer<u64>| {
            Buffer::joined(device, &Vec::from_iter(lists.iter().map(|list| column(list).whole())))
        };
        let mut keys = join(FoundEdges::keys)?;
        let mut positions = join(|list| &list.positions)?;
        device.sort(&mut keys, &mut positions, usize::BITS - key_limit.leading_zeros())?;
        Ok(FoundEdges { positions, keys: Some(keys) })
    }

    /// All edges of a type from each of `nodes` to its neighbour, and perhaps those that lead back.
    ///
    /// # Safety
    ///
    /// The spans are live and equally long, with the ids of known nodes.
    unsafe fn at_any_time(
        &self,
        [nodes, neighbors]: [Span<u64>; 2],
        edge_type: u32,
        both_ways: bool,
    ) -> Result<FoundEdges> {
        let Self { store, scanner, weighted, .. } = *self;
        let device = store.device();
        let len = nodes.len() << u32::from(both_ways);
        let mut keys = Buffer::unfilled(device, len)?;
        let offsets = Buffer::unfilled(device, len)?;
        let key_bits = u64::BITS - (store.nodes as u64).pow(2).leading_zeros();
        let pairs = NodePairs {
            graph: store.view(),
            keys: keys.span(),
            edge_type,
            offsets: offsets.span(),
        };
        // SAFETY: the caller's contract, and each scan's total sizes what follows it.
        unsafe {
            device.for_each(len, PairKeys { pairs, nodes, neighbors })?;
            device.sort(&mut keys, &mut Buffer::empty(device), key_bits)?;
            let pairs = NodePairs { keys: keys.span(), ..pairs };
            let find = FindPairs { pairs, weighted, positions: Span::EMPTY };
            let candidates = scanner.total(len, pairs)?;
            let positions = Buffer::unfilled(device, scanner.total(candidates, find)?)?;
            let find = FindPairs { positions: positions.span(), ..find };
            scanner.run(candidates, find, Span::EMPTY)?;
            Ok(FoundEdges { positions, keys: None })
        }
    }

    /// The edges of a type from each of `nodes` to its neighbour that have the time of their link.
    ///
    /// # Safety
    ///
    /// As [`at_any_time`](Self::at_any_time). The links and the edges of this type have times.
    unsafe fn at_their_times(
        &self,
        [nodes, neighbors]: [Span<u64>; 2],
        edge_type: u32,
        skips_loops: bool,
    ) -> Result<FoundEdges> {
        let Self { store, scanner, weighted, times, .. } = *self;
        let device = store.device();
        let offsets = Buffer::unfilled(device, nodes.len())?;
        let links = TimedLinks {
            graph: store.view(),
            nodes,
            neighbors,
            times,
            edge_type,
            skips_loops,
            offsets: offsets.span(),
        };
        let find = FindAtTimes { links, weighted, keys: Span::EMPTY, positions: Span::EMPTY };
        // SAFETY: the caller's contract, and each scan's total sizes what follows it.
        unsafe {
            let candidates = scanner.total(nodes.len(), links)?;
            let keys = Buffer::unfilled(device, scanner.total(candidates, find)?)?;
            let positions = Buffer::unfilled(device, keys.len())?;
            let find = FindAtTimes { keys: keys.span(), positions: positions.span(), ..find };
            scanner.run(candidates, find, Span::EMPTY)?;
            Ok(FoundEdges { positions, keys: Some(keys) })
        }
    }
}
