//! Numbering nodes by first occurrence.
//!
//! Each node has a word in a *table*: [`VACANT`], or its number, or [`PENDING`] with the position of
//! an occurrence. Every occurrence lowers the word to its own position, so the first one stays, and
//! a node that already has a number keeps it. A scan over the occurrences that find their own
//! position there then gives out the numbers, and a last launch looks each occurrence up.
//!
//! A sampler's table has a word for each node of the graph. For arbitrary ids, [`Intern`] first
//! gives each distinct id a word of a hash table. So does [`InternByRoot`], where each seed has a
//! subgraph of its own.

use super::layout::{Adjacency, PENDING, UNKNOWN, VACANT};
use super::sample::Hop;
use super::seeds::SeedLayout;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::{below, mix};
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;

/// A list of occurrences, and the table that they have claimed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Occurrences {
    /// The table.
    pub table: Span<u32>,
    /// Each occurrence's place in the table, and after [`Relabel`] its node's number.
    pub places: Span<u32>,
}

impl Occurrences {
    #[inline(always)]
    unsafe fn word(&self, i: usize) -> *mut u32 {
        self.table.at(self.places.get(i) as usize)
    }

    /// 1 for a first occurrence. Numbering another node's word does not change the answer.
    #[inline(always)]
    unsafe fn is_first(&self, i: usize) -> u64 {
        (atomic::load(self.word(i)) == PENDING | i as u32).into()
    }
}

/// Two arrays of ids, read as one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Ids {
    /// The first.
    pub front: Column,
    /// Its length.
    pub front_len: usize,
    /// The second.
    pub back: Column,
}

impl Ids {
    /// One id.
    #[inline(always)]
    pub unsafe fn get(&self, i: usize) -> u64 {
        if i < self.front_len { self.front.get(i) } else { self.back.get(i - self.front_len) }
    }
}

/// Gives each distinct id a word of a vacant table that is at least twice as long as the ids. A word
/// names its id by a position, so no id is reserved.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Intern {
    /// The ids.
    pub ids: Ids,
    /// Receives their places.
    pub occurrences: Occurrences,
    /// Varies the hash, so that no set of ids always collides.
    pub salt: u64,
}

/// Lowers the word of an id to `claim`, and returns its place. `id_of` gives the id that a word names.
#[inline(always)]
unsafe fn intern(table: Span<u32>, salt: u64, claim: u32, id_of: impl Fn(u32) -> u64) -> u32 {
    let id = id_of(claim);
    let mut place = below(mix(id ^ salt), table.len() as u64) as usize;
    loop {
        // The word only leads to the ids, which do not change, so nothing needs ordering.
        let word = atomic::load(table.at(place));
        if word == VACANT {
            if atomic::compare_and_swap(table.at(place), VACANT, claim) {
                return place as u32;
            }
        } else if id_of(word) == id {
            if claim < word {
                atomic::fetch_min(table.at(place), claim);
            }
            return place as u32;
        } else {
            place = if place + 1 == table.len() { 0 } else { place + 1 };
        }
    }
}

impl ForEach for Intern {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let id_of = |word: u32| self.ids.get((word & !PENDING) as usize);
        self.occurrences
            .places
            .set(i, intern(self.occurrences.table, self.salt, PENDING | i as u32, id_of));
    }
}

/// Gives each pair of a seed and a node a word of a vacant table, with an item for each input node of a
/// hop and then for each sampled edge. The table is at least twice as long as those.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InternByRoot {
    /// The edges, which receive their places.
    pub edges: NumberNeighbors,
    /// Varies the hash.
    pub salt: u64,
}

impl ForEach for InternByRoot {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        (self.edges.hop.node_count.get(0) + self.edges.hop.edge_count.get(0)) as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let NumberNeighbors { hop, occurrences, neighbors, centers } = &self.edges;
        let id_of = |word: u32| {
            let at = (word & !PENDING) as usize;
            let (owner, node) = if word < PENDING {
                (at, hop.nodes.get(at))
            } else {
                (centers.get(at) as usize, neighbors.get(at))
            };
            u64::from(hop.roots.get(owner)) << 32 | u64::from(node)
        };
        let edge = i.checked_sub(hop.node_count.get(0) as usize);
        let place = intern(
            occurrences.table,
            self.salt,
            edge.map_or(i as u32, |edge| PENDING | edge as u32),
            id_of,
        );
        if let Some(edge) = edge {
            occurrences.places.set(edge, place);
        }
    }
}

/// Numbers interned ids from 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NumberIds {
    /// The ids and their places.
    pub interned: Intern,
    /// Receives the id of each number.
    pub distinct: Column,
}

impl Scan for NumberIds {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.interned.occurrences.is_first(i)
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            atomic::store(self.interned.occurrences.word(i), before as u32);
            self.distinct.set(before as usize, self.interned.ids.get(i));
        }
    }
}

/// Numbers the new neighbours of a hop after its nodes, and appends them to those.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NumberNeighbors {
    /// The hop, whose `nodes` and `roots` have room for the new ones.
    pub hop: Hop,
    /// The sampled edges, and their table.
    pub occurrences: Occurrences,
    /// The index of each edge's neighbour. In a sampler's table that is its place.
    pub neighbors: Span<u32>,
    /// The position of each edge's input node.
    pub centers: Span<u32>,
}

impl Scan for NumberNeighbors {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.hop.edge_count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.occurrences.is_first(i)
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            let number = self.hop.node_count.get(0) + before;
            atomic::store(self.occurrences.word(i), number as u32);
            self.hop.nodes.set(number as usize, self.neighbors.get(i));
            if !self.hop.roots.is_empty() {
                self.hop
                    .roots
                    .set(number as usize, self.hop.roots.get(self.centers.get(i) as usize));
            }
        }
    }
}

/// The sizes that a hop leaves in device memory, in this order. The end of each type's edges follows.
pub mod sizes {
    /// The sampled edges.
    pub const EDGES: usize = 0;
    /// The nodes that are new.
    pub const NEW_NODES: usize = 1;
    /// The nodes after the hop.
    pub const NODES: usize = 2;
    /// Where the types' ends start.
    pub const TYPE_ENDS: usize = 3;
}

/// As items, the occurrences replace their places with their nodes' numbers.
impl ForEach for Occurrences {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.places.set(i, *self.word(i));
    }
}

/// The same after a hop, whose [`sizes`] it also completes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Relabel {
    /// The hop.
    pub hop: Hop,
    /// Its edges.
    pub occurrences: Occurrences,
    /// Its sizes.
    pub sizes: Span<u64>,
}

impl ForEach for Relabel {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        (self.sizes.get(sizes::EDGES) as usize).max(self.sizes.len() - sizes::TYPE_ENDS)
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let edges = self.sizes.get(sizes::EDGES);
        let type_ends = self.sizes.skip(sizes::TYPE_ENDS);
        if i < type_ends.len() {
            let nodes = self.hop.expanded().1 as usize;
            let is_last = i + 1 == type_ends.len() || nodes == 0;
            type_ends.set(i, if is_last { edges } else { self.hop.offsets.get((i + 1) * nodes) });
        }
        if i == 0 {
            self.sizes
                .set(sizes::NODES, self.hop.node_count.get(0) + self.sizes.get(sizes::NEW_NODES));
        }
        if (i as u64) < edges {
            self.occurrences.item(i);
        }
    }
}

/// Writes the ids of a batch's nodes, and leaves the sampler's table vacant again.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Finish {
    /// The graph.
    pub graph: Adjacency,
    /// The nodes' indices.
    pub nodes: Span<u32>,
    /// One number: how many there are.
    pub node_count: Span<u64>,
    /// The ids of the distinct seeds, the only nodes that may be unknown.
    pub seeds: Column,
    /// Optional: the sampler's table.
    pub table: Span<u32>,
    /// Receives the ids.
    pub ids: Column,
    /// For a batch of links with a subgraph for each seed: each node's seed, which becomes its link.
    pub roots: Span<u32>,
    /// See `roots`.
    pub layout: SeedLayout,
}

impl ForEach for Finish {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.node_count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let node = self.nodes.get(i);
        if !self.roots.is_empty() {
            self.roots.set(i, self.layout.input_of(self.roots.get(i) as usize) as u32);
        }
        if node == UNKNOWN {
            return self.ids.set(i, self.seeds.get(i));
        }
        self.ids.set(i, self.graph.id_of(node));
        self.table.set_if_present(node as usize, VACANT);
    }
}

/// Scans a caller's counts. Each is capped, so that the total of bad counts cannot wrap to a good one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountOffsets {
    /// The counts.
    pub counts: Span<u64>,
    /// Receives where each segment starts.
    pub offsets: Span<u64>,
}

impl Scan for CountOffsets {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.counts.get(i).min(PENDING.into())
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.offsets.set(i, before);
    }
}

/// Writes the number of each edge's centre.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Centers {
    /// Where each segment starts.
    pub offsets: Span<u64>,
    /// The number of each centre.
    pub numbers: Span<u32>,
    /// One element for each edge.
    pub out: Span<u32>,
}

impl ForEach for Centers {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let center = segment_of(self.offsets, i as u64) % self.numbers.len().max(1);
        self.out.set(i, self.numbers.get(center));
    }
}
