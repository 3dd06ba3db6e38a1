//! Batch insertion of sorted keys by splicing, without contention however many fall between the same
//! two nodes.
//!
//! Threads that insert neighbouring keys by compare-and-swap would succeed one at a time. Here each key
//! first finds its *gap* between two nodes of the list at rest. The new nodes in one gap are then
//! chained to each other, and only the first of them changes a link of the list. Towers are chained in
//! the same way in each level. A new tower's height comes from the trailing zeros of its index, so it
//! can compute which new tower is the next in each level.
//!
//! The launches are [`LOCATE`], the scan, [`LINK`], [`RAISE`] and [`PUBLISH`]. Each operation writes
//! the same log entry as it would in [`update`](super::update).

use super::batch::{ChangeBatch, report_crowding};
use super::layout::{END, LEVELS, NODES_PER_TOWER, height_of, level_zeros, tower_of};
use super::list::{ListPlace, NewNode, SearchKey};
use super::node::Node;
use super::sorted::SortedBatch;
use super::tuning::CROWD;
use super::update::Operation;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::hash::mix;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// Finds each operation's gap, and finishes those that add no key.
pub const LOCATE: u8 = 0;
/// Links the new nodes into level 0.
pub const LINK: u8 = 1;
/// Writes the links of the new towers, with an item for each level of each tower.
pub const RAISE: u8 = 2;
/// Links the new towers into the list.
pub const PUBLISH: u8 = 3;

/// Stands in `befores` for a tower that follows another new tower, and so is linked already.
const CHAINED: u32 = u32::MAX;

/// Where a sorted operation puts its key.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct InsertionPoint {
    before: u32,
    at: u32,
    slot: u32,
    height: u8,
    is_new: bool,
    is_far: bool,
}

/// The memory that the launches share. As a [`Scan`] over the operations, it lists the new nodes and
/// their towers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Splice<W> {
    /// A batch of inserts.
    pub batch: ChangeBatch<W>,
    /// The inserts of that batch that are to run.
    pub sorted: SortedBatch<W>,
    /// Optional: their indices, ascending. Without it, they are the whole batch.
    pub chosen: Span<u32>,
    /// Receives an element for each of those inserts.
    pub points: Span<InsertionPoint>,
    /// Receives the sorted positions of the inserts that add a key. It is as long as `points`.
    pub new: Span<u32>,
    /// Receives the sorted positions of the inserts that get a tower. Once it is full, the rest get
    /// none.
    pub tall: Span<u32>,
    /// For each new tower in each level: the tower that it is to follow, or [`END`] for the head.
    pub befores: Span<u32>,
    /// The scan's total: the number of new towers in its upper 32 bits, and that of new nodes in its
    /// lower.
    pub total: Span<u64>,
}

/// One launch of a splice.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SpliceStage<const STAGE: u8, W>(pub Splice<W>);

impl<const STAGE: u8, W: Word> ForEach for SpliceStage<STAGE, W> {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        match STAGE {
            LOCATE => launched,
            LINK => self.0.nodes(),
            _ => self.0.towers() * LEVELS as usize,
        }
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        match STAGE {
            LOCATE => self.0.locate(i),
            LINK => self.0.link(i),
            _ => {
                let towers = self.0.towers().max(1);
                let tower = i % towers;
                let level = (i / towers) as u32 + 1;
                if level <= self.0.height(tower) && STAGE == RAISE {
                    self.0.befores.set(i, self.0.raise(tower, level));
                } else if level <= self.0.height(tower) && self.0.befores.get(i) != CHAINED {
                    let (target, node) = self.0.tower(tower);
                    *self.0.batch.list.at_rest().link_after(level, self.0.befores.get(i), target) =
                        tower_of(node);
                }
            }
        }
    }
}

impl<W: Word> Scan for Splice<W> {
    #[inline(always)]
    unsafe fn count(&self, position: usize) -> u64 {
        if !self.points.get(position).is_new {
            return 0;
        }
        // A hash chooses which of the nodes that share a tower record may take it, so no two contend.
        let list = &self.batch.list;
        let node = self.new_node(position).node;
        let is_chosen = (mix(u64::from(tower_of(node)) ^ list.salt) as u32 ^ node)
            .is_multiple_of(NODES_PER_TOWER);
        1 | u64::from(is_chosen && (*list.tower(tower_of(node))).owner == END) << 32
    }

    #[inline(always)]
    unsafe fn emit(&self, position: usize, before: u64, count: u64) {
        let tower = (before >> 32) as usize;
        if count != 0 {
            self.new.set(before as u32 as usize, position as u32);
        }
        if count > 1 && tower < self.tall.len() {
            self.tall.set(tower, position as u32);
            (*self.points.at(position)).height = self.height(tower) as u8;
        }
    }
}

impl<W: Word> Splice<W> {
    #[inline(always)]
    unsafe fn nodes(&self) -> usize {
        self.total.get(0) as u32 as usize
    }

    #[inline(always)]
    unsafe fn towers(&self) -> usize {
        ((self.total.get(0) >> 32) as usize).min(self.tall.len())
    }

    /// If every insert has a node reserved, they take those in order of key. A chain is then contiguous in
    /// memory, and has a tower in every [`NODES_PER_TOWER`] nodes.
    #[inline(always)]
    unsafe fn new_node(&self, position: usize) -> NewNode {
        let own = self.batch.new_node(self.sorted.operation(position).0);
        if !self.batch.assignments.is_empty() {
            return own;
        }
        let index =
            if self.chosen.is_empty() { position } else { self.chosen.get(position) as usize };
        NewNode { node: self.batch.reserved.get(index), ..own }
    }

    /// The height of new tower number `tower`. Each batch numbers its towers from a different start, so
    /// that small batches also get some tall ones.
    #[inline(always)]
    fn height(&self, tower: usize) -> u32 {
        let start = mix(self.batch.first_sequence ^ self.batch.list.salt) as u32;
        height_of(start.wrapping_add(tower as u32) << level_zeros(1))
    }

    /// The key and the node of a new tower.
    #[inline(always)]
    unsafe fn tower(&self, tower: usize) -> (SearchKey<W>, u32) {
        let position = self.tall.get(tower) as usize;
        let target =
            SearchKey { key: self.sorted.keys.get(position), slot: self.points.get(position).slot };
        (target, self.new_node(position).node)
    }

    #[inline(always)]
    unsafe fn locate(&self, position: usize) {
        let list = &self.batch.list;
        let key = self.sorted.keys.get(position);
        let target = list.target(key);
        let is_last = self.sorted.is_last(position);
        let (index, _) = self.sorted.operation(position);
        let operation = Operation::insert(&self.batch, index, target, self.new_node(position));
        let mut place = ListPlace { before: END, at: END, found: true, far: false };
        if is_last {
            place = list.at_rest().locate(0, target);
        }
        operation.finish(if is_last { operation.inserted(place) } else { operation.superseded() });
        let ListPlace { before, at, found, far } = place;
        self.points.set(
            position,
            InsertionPoint {
                before,
                at,
                slot: target.slot,
                height: 0,
                is_new: !found,
                is_far: far,
            },
        );
    }

    #[inline(always)]
    unsafe fn link(&self, i: usize) {
        let list = &self.batch.list;
        let position = self.new.get(i) as usize;
        let point = self.points.get(position);
        let new = self.new_node(position);
        let shares_gap = |other: usize| {
            other < self.nodes() && {
                let other = self.points.get(self.new.get(other) as usize);
                (other.at, other.slot) == (point.at, point.slot)
            }
        };
        let target = SearchKey { key: self.sorted.keys.get(position), slot: point.slot };
        let next = if shares_gap(i + 1) {
            self.new_node(self.new.get(i + 1) as usize).node
        } else {
            point.at
        };
        Node {
            key: target.key,
            next,
            height: point.height.into(),
            value: new.value,
            sequence: new.sequence,
        }
        .store(list.node(new.node));
        if !shares_gap(i.wrapping_sub(1)) {
            *list.at_rest().link_after(0, point.before, target) = new.node;
            list.occupancy
                .set((point.before == END && point.at == END).then_some(point.slot), || ());
        }
        if point.is_far || shares_gap(i.wrapping_sub(CROWD)) {
            report_crowding(self.batch.counters, new);
        }
    }

    /// Writes one link of a new tower, and returns what the tower is to follow in that level.
    #[inline(always)]
    unsafe fn raise(&self, tower: usize, level: u32) -> u32 {
        let list = &self.batch.list;
        let (target, node) = self.tower(tower);
        let place = list.at_rest().locate(level, target);
        let record = list.tower(tower_of(node));
        if level == 1 {
            (*record).key = target.key;
            (*record).slot = target.slot;
            (*record).owner = node;
        }
        // Returns the node of new tower `other`, if it is behind the same head and between the same old
        // towers.
        let in_gap = |other: usize| {
            let (other, node) =
                if other < self.towers() { self.tower(other) } else { return None };
            let is_inside = (other.slot ^ target.slot) >> level_zeros(level) == 0
                && (place.before == END || (*list.tower(place.before)).key < other.key)
                && (place.at == END || other.key < (*list.tower(place.at)).key);
            is_inside.then_some(node)
        };
        let stride = 1 << (level_zeros(level) - level_zeros(1));
        *list.link(level, tower_of(node)) = in_gap(tower + stride).map_or(place.at, tower_of);
        if in_gap(tower.wrapping_sub(stride)).is_some() { CHAINED } else { place.before }
    }
}
