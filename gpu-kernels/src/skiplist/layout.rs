//! Where nodes, towers and heads lie in memory.
//!
//! A *link* is the index of the next node (level 0) or tower (levels 1 and up), or [`END`]. Its top
//! bit is the [`MARK`], which says that the link's *owner* is removed.

use super::model::Model;
use super::node::Node;
use super::occupancy::Occupancy;
use crate::device::Span;
use crate::primitives::word::Word;

/// The link that ends a list. No node or tower has this index, so zeroed heads are empty lists.
pub const END: u32 = 0;

/// The mark bit. A marked link never changes again until its owner is reused.
pub const MARK: u32 = 1 << 31;

/// Levels above the nodes. The top one has a tower for each 2^26 nodes.
pub const LEVELS: u32 = 12;

/// Nodes that share one tower record. The first of them to want a tower gets it.
pub const NODES_PER_TOWER: u32 = 16;

/// The trailing zeros that a number needs for its tower to reach `level`. Level 1 takes one node in 16,
/// so most inserts touch no tower; each further level takes one in 4.
#[inline(always)]
pub const fn level_zeros(level: u32) -> u32 {
    2 * level + 2
}

/// The height that `number`'s trailing zeros give.
#[inline(always)]
pub fn height_of(number: u32) -> u32 {
    (number.trailing_zeros() / 2).saturating_sub(1).min(LEVELS)
}

/// The tower record that `node` may claim.
#[inline(always)]
pub const fn tower_of(node: u32) -> u32 {
    node / NODES_PER_TOWER + 1
}

/// The upper links of one node.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Tower<W> {
    /// The node's key.
    pub key: W,
    /// The node's predicted slot.
    pub slot: u32,
    /// The node, or [`END`] if the record is free.
    pub owner: u32,
    /// The links of levels 1 and up.
    pub next: [u32; LEVELS as usize],
}

/// The device view of a skip list.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SkipList<W> {
    /// The pool. Element 0 is unused.
    pub nodes: Span<Node<W>>,
    /// The tower records, indexed by [`tower_of`].
    pub towers: Span<Tower<W>>,
    /// The level 0 link of each slot's head.
    pub heads: Span<u32>,
    /// The heads' links in levels 1 and up. Their number is [`SkipList::upper_len`].
    pub upper: Span<u32>,
    /// Which heads have nodes.
    pub occupancy: Occupancy,
    /// The model, whose slots are below `heads.len()`.
    pub model: Model<W>,
    /// Varies the hash that gives heights, so that no set of keys is always left without towers.
    pub salt: u64,
}

impl<W: Word> SkipList<W> {
    /// How many upper links a list with `slots` heads has.
    #[inline(always)]
    pub fn upper_len(slots: usize) -> usize {
        ((2 * slots.next_power_of_two()) >> level_zeros(1)) + LEVELS as usize
    }

    /// The link in `level` of the nearest head that reaches that level, at or before `slot`.
    #[inline(always)]
    pub unsafe fn head_link(&self, level: u32, slot: u32) -> *mut u32 {
        if level == 0 {
            return self.heads.at(slot as usize);
        }
        // The levels are laid out as in a binary heap, where a leading one bit gives each level a range
        // of its own. All levels that have a single head shift down to index zero, so `LEVELS - level`
        // is added to separate them.
        let leading_one = (self.upper.len() as u32 - LEVELS) << (level_zeros(1) - 1);
        self.upper.at((((leading_one + slot) >> level_zeros(level)) + LEVELS - level) as usize)
    }

    /// The address of a node.
    #[inline(always)]
    pub unsafe fn node(&self, node: u32) -> *mut Node<W> {
        self.nodes.at(node as usize)
    }

    /// The address of a tower.
    #[inline(always)]
    pub unsafe fn tower(&self, tower: u32) -> *mut Tower<W> {
        self.towers.at(tower as usize)
    }

    /// The link at `level` of a node (level 0) or a tower.
    #[inline(always)]
    pub unsafe fn link(&self, level: u32, owner: u32) -> *mut u32 {
        if level == 0 {
            &raw mut (*self.node(owner)).next
        } else {
            (&raw mut (*self.tower(owner)).next).cast::<u32>().add(level as usize - 1)
        }
    }
}
