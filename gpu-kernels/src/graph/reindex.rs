//! Reindexing, also called relabelling: giving the nodes of a batch local ids in order of first
//! occurrence.
//!
//! Each node has a word in a *table*. The word is [`VACANT`], or holds the node's local id, or
//! holds [`PENDING`] with the position of one occurrence. There are three steps. First, every
//! occurrence lowers its node's word to its own position, by an atomic minimum. The first
//! occurrence wins, and a node that has a local id already keeps it. Second, a prefix sum over the
//! winners gives out the new local ids. Third, every occurrence reads its node's local id from the
//! table.
//!
//! A sampler's table has a word for each node of the graph. Where that will not do, the table is a
//! hash table with linear probing: [`Intern`] gives a slot to each distinct id, and
//! [`InternByRoot`] to each pair of a seed and a node.

use super::layout::{Adjacency, PENDING, UNKNOWN, VACANT};
use super::sample::HopView;
use super::seeds::SeedLayout;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::{below, mix};
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;

/// A list of occurrences of nodes, and the table in which each has lowered its node's word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Occurrences {
    /// The table.
    pub table: Span<u32>,
    /// Each occurrence's slot in the table. The third step replaces it with the node's local id.
    pub slots: Span<u32>,
}

impl Occurrences {
    #[inline(always)]
    unsafe fn word(&self, i: usize) -> *mut u32 {
        self.table.at(self.slots.get(i) as usize)
    }

    /// Returns 1 for a node's first occurrence, and otherwise 0. The answer for a later occurrence
    /// stays 0 while the first one stores the local id.
    #[inline(always)]
    unsafe fn is_first(&self, i: usize) -> u64 {
        (atomic::load(self.word(i)) == PENDING | i as u32).into()
    }
}

/// Two arrays of ids, read as one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChainedIds {
    /// The first array.
    pub front: Column,
    /// Its length.
    pub front_len: usize,
    /// The second array.
    pub back: Column,
}

impl ChainedIds {
    /// One id.
    #[inline(always)]
    pub unsafe fn get(&self, i: usize) -> u64 {
        if i < self.front_len { self.front.get(i) } else { self.back.get(i - self.front_len) }
    }
}

/// Gives each distinct id a slot in a vacant hash table that is at least twice as long as the ids.
/// A slot holds the position of an occurrence, and not the id itself, so no id has to be reserved.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Intern {
    /// The ids.
    pub ids: ChainedIds,
    /// Receives their slots.
    pub occurrences: Occurrences,
    /// Varies the hash, so that no set of ids always collides.
    pub salt: u64,
}

/// Finds or takes the slot for the id that `claim` stands for, lowers its word to `claim`, and
/// returns the slot. `id_of` gives the id that a word stands for.
#[inline(always)]
pub(super) unsafe fn intern(
    table: Span<u32>,
    salt: u64,
    claim: u32,
    id_of: impl Fn(u32) -> u64,
) -> u32 {
    let id = id_of(claim);
    let mut slot = below(mix(id ^ salt), table.len() as u64) as usize;
    loop {
        // A word only refers to the ids, which do not change, so relaxed ordering is enough.
        let word = atomic::load(table.at(slot));
        if word == VACANT {
            if atomic::compare_and_swap(table.at(slot), VACANT, claim) {
                return slot as u32;
            }
        } else if id_of(word) == id {
            if claim < word {
                atomic::fetch_min(table.at(slot), claim);
            }
            return slot as u32;
        } else {
            slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
        }
    }
}

/// Returns the word for `id` in a table that [`intern`] has filled, or [`VACANT`] if it has none.
#[inline(always)]
pub(super) unsafe fn find_interned(
    table: Span<u32>,
    salt: u64,
    id: u64,
    id_of: impl Fn(u32) -> u64,
) -> u32 {
    let mut slot = below(mix(id ^ salt), table.len() as u64) as usize;
    loop {
        let word = table.get(slot);
        if word == VACANT || id_of(word) == id {
            return word;
        }
        slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
    }
}

impl ForEach for Intern {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let id_of = |word: u32| self.ids.get((word & !PENDING) as usize);
        self.occurrences
            .slots
            .set(i, intern(self.occurrences.table, self.salt, PENDING | i as u32, id_of));
    }
}

/// Gives each pair of a seed and a node a slot in a vacant hash table, for batches in which each
/// seed has a subgraph of its own. There is an item for each node reached before the hop, and then
/// one for each sampled edge. The table is at least twice as long as the items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InternByRoot {
    /// The edges, which receive their slots.
    pub edges: AssignToNeighbors,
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
        let AssignToNeighbors { hop, occurrences, neighbors, destinations } = &self.edges;
        let id_of = |word: u32| {
            let at = (word & !PENDING) as usize;
            let (owner, node) = if word < PENDING {
                (at, hop.nodes.get(at))
            } else {
                (destinations.get(at) as usize, neighbors.get(at))
            };
            u64::from(hop.roots.get(owner)) << 32 | u64::from(node)
        };
        let edge = i.checked_sub(hop.node_count.get(0) as usize);
        let slot = intern(
            occurrences.table,
            self.salt,
            edge.map_or(i as u32, |edge| PENDING | edge as u32),
            id_of,
        );
        if let Some(edge) = edge {
            occurrences.slots.set(edge, slot);
        }
    }
}

/// Gives the interned ids their local ids, from 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AssignLocalIds {
    /// The ids and their slots.
    pub interned: Intern,
    /// Receives the id for each local id.
    pub distinct: Column,
}

impl Scan for AssignLocalIds {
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

/// Gives a hop's new neighbours the next local ids, and appends them to the hop's nodes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AssignToNeighbors {
    /// The hop, whose `nodes` and `roots` have spare capacity for the new ones.
    pub hop: HopView,
    /// The sampled edges, and their table.
    pub occurrences: Occurrences,
    /// The index of each edge's neighbour. In a sampler's table that is also its slot.
    pub neighbors: Span<u32>,
    /// The local id of the node that each edge was drawn for.
    pub destinations: Span<u32>,
}

impl Scan for AssignToNeighbors {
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
            let local_id = self.hop.node_count.get(0) + before;
            atomic::store(self.occurrences.word(i), local_id as u32);
            self.hop.nodes.set(local_id as usize, self.neighbors.get(i));
            if !self.hop.roots.is_empty() {
                self.hop
                    .roots
                    .set(local_id as usize, self.hop.roots.get(self.destinations.get(i) as usize));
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

/// The third step: each occurrence replaces its slot with its node's local id.
impl ForEach for Occurrences {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.slots.set(i, *self.word(i));
    }
}

/// The third step for the edges of a hop. It also completes the hop's [`sizes`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Relabel {
    /// The hop.
    pub hop: HopView,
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
            type_ends.set(i, self.hop.type_end(i));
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
pub struct FinishBatch {
    /// The graph.
    pub graph: Adjacency,
    /// The nodes' indices.
    pub nodes: Span<u32>,
    /// One element, the number of nodes.
    pub node_count: Span<u64>,
    /// The ids of the distinct seeds, the only nodes that may be unknown.
    pub seeds: Column,
    /// Optional: the sampler's table.
    pub table: Span<u32>,
    /// Receives the ids.
    pub ids: Column,
    /// For a batch of links with a subgraph for each seed: each node's seed. It is replaced with
    /// the index of that seed's link.
    pub roots: Span<u32>,
    /// Tells the link of each seed.
    pub layout: SeedLayout,
}

impl ForEach for FinishBatch {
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

/// Turns a caller's counts into offsets. Each count is capped, so that huge ones cannot wrap round
/// to a plausible total.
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

/// Writes, for each edge, the local id of the node that it was drawn for.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EdgeDestinations {
    /// Where each segment starts.
    pub offsets: Span<u64>,
    /// The local id of each input node.
    pub local_ids: Span<u32>,
    /// One element for each edge.
    pub out: Span<u32>,
}

impl ForEach for EdgeDestinations {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let destination = segment_of(self.offsets, i as u64) % self.local_ids.len().max(1);
        self.out.set(i, self.local_ids.get(destination));
    }
}
