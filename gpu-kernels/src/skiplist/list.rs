//! The lock-free skip list of Fraser, and of Herlihy and Shavit: search, insertion and removal of one
//! key.
//!
//! Each level behind each head is a Harris-Michael sorted linked list. A removal first marks the node's
//! own link, which stops anything being linked after it, and then unlinks the node. Any search that
//! meets a marked node helps to unlink it. Level 0 alone says what the list holds, and towers only
//! shorten searches. An insert takes effect at the compare-and-swap that links its node into level 0,
//! and a removal when it marks the node's link there.
//!
//! A node is never reused within the launch that removed it. So a thread that is still at a removed
//! node reads a link that no longer changes, and the ABA problem cannot arise.

use super::layout::{END, LEVELS, MARK, SkipList, height_of, level_zeros, tower_of};
use super::memory::{AtRest, Concurrent, ListMemory};
use super::node::{Node, store_key};
use super::tuning::{NEAR_STEPS, NEAR_TOWERS, RETRY_STEPS};
use crate::device::atomic;
use crate::primitives::each::Table;
use crate::primitives::word::Word;

/// A key and its predicted slot.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct SearchKey<W> {
    pub key: W,
    pub slot: u32,
}

impl<W: Word> SkipList<W> {
    /// Pairs `key` with its predicted slot, reading the model from global memory.
    #[inline(always)]
    pub unsafe fn target(&self, key: W) -> SearchKey<W> {
        self.target_by(key, &self.model.table)
    }

    /// The same, with the model's upper level in `table`.
    #[inline(always)]
    pub unsafe fn target_by(&self, key: W, table: &impl Table<W>) -> SearchKey<W> {
        SearchKey { key, slot: self.model.predict_slot(key, table) }
    }

    /// The list, while nothing changes it.
    #[inline(always)]
    pub fn at_rest(&self) -> ListAccess<'_, AtRest, W> {
        ListAccess { list: self, memory: AtRest }
    }

    /// The list, while other threads change it.
    #[inline(always)]
    pub fn concurrent(&self) -> ListAccess<'_, Concurrent, W> {
        ListAccess { list: self, memory: Concurrent }
    }
}

/// Where a key belongs in one level.
#[derive(Clone, Copy)]
pub struct ListPlace {
    /// The last node or tower with a smaller key, or [`END`] for the head.
    pub before: u32,
    /// The first node or tower whose key is not smaller, or [`END`].
    pub at: u32,
    /// Whether the key of `at` equals the one searched for.
    pub found: bool,
    /// Whether the search had to descend through the towers.
    pub far: bool,
}

/// A list, and the memory operations that suit whether other threads are changing it.
#[derive(Clone, Copy)]
pub struct ListAccess<'a, M, W> {
    /// The list.
    pub list: &'a SkipList<W>,
    /// The memory operations.
    pub memory: M,
}

impl<M: ListMemory, W: Word> ListAccess<'_, M, W> {
    /// The link that follows `before` in `level`.
    #[inline(always)]
    pub(super) unsafe fn link_after(
        &self,
        level: u32,
        before: u32,
        target: SearchKey<W>,
    ) -> *mut u32 {
        if before == END {
            self.list.head_link(level, target.slot)
        } else {
            self.list.link(level, before)
        }
    }

    #[inline(always)]
    unsafe fn key_and_link(&self, level: u32, at: u32) -> (W, u32) {
        if level == 0 {
            self.memory.load_node(self.list.node(at))
        } else {
            let key = self.memory.load_key(&raw mut (*self.list.tower(at)).key);
            (key, self.memory.load_link(self.list.link(level, at)))
        }
    }

    /// Walks one level from `before` to the place of `target`, and unlinks the marked nodes that it
    /// meets. Returns `None` after `steps` steps, or if the node that it has reached is removed
    /// meanwhile.
    #[inline(always)]
    pub(super) unsafe fn walk(
        &self,
        level: u32,
        mut before: u32,
        target: SearchKey<W>,
        steps: u32,
    ) -> Option<ListPlace> {
        let mut link = self.link_after(level, before, target);
        let mut at = self.memory.load_link(link);
        let mut steps_left = steps;
        loop {
            if at == END {
                return Some(ListPlace { before, at, found: false, far: false });
            }
            if at & MARK != 0 || steps_left == 0 {
                return None;
            }
            steps_left -= 1;
            let (key, next) = self.key_and_link(level, at);
            if next & MARK != 0 {
                let unlinked = self.memory.unlink(link, at, next & !MARK);
                if unlinked && level == 0 && before == END && next == END | MARK {
                    self.list.occupancy.leave(target.slot);
                }
                at = if unlinked { next & !MARK } else { self.memory.load_link(link) };
            } else if key < target.key {
                before = at;
                link = self.list.link(level, at);
                at = next;
            } else {
                return Some(ListPlace { before, at, found: key == target.key, far: false });
            }
        }
    }

    /// Finds the place of `target` in `level`. It first walks a few steps from the target's head. If
    /// that is not enough it returns `None`, unless it `may_descend`. Then it climbs three levels at a
    /// time until the target is a few steps from the head, and descends from there.
    #[inline(always)]
    pub unsafe fn search(
        &self,
        level: u32,
        target: SearchKey<W>,
        may_descend: bool,
    ) -> Option<ListPlace> {
        self.search_within(level, target, may_descend, u32::MAX)
    }

    /// As [`search`](Self::search). Unless `longest` is `u32::MAX`, it also returns `None` if its descent
    /// takes more steps than that in one level, or fails.
    #[inline(always)]
    unsafe fn search_within(
        &self,
        level: u32,
        target: SearchKey<W>,
        may_descend: bool,
        longest: u32,
    ) -> Option<ListPlace> {
        // Without a model all nodes share one head, so a short walk from it would rarely find the key.
        let near = if self.list.model.segments == 0 { 0 } else { NEAR_STEPS };
        let mut top = level;
        let mut current = level;
        let mut before = END;
        let mut steps = near;
        loop {
            match self.walk(current, before, target, steps) {
                Some(place) if current == level => {
                    return Some(ListPlace { far: top > level, ..place });
                }
                Some(place) => {
                    current -= 1;
                    steps = longest;
                    before = self.step_down(current, place.before, target);
                }
                None if current < top && longest != u32::MAX => return None,
                // A descent fails only if the tower that led here is being removed. Its upper links
                // were marked first, so the next descent unlinks it, and cannot fail there again.
                None if may_descend => {
                    top = (top + 3).min(LEVELS);
                    current = top;
                    before = END;
                    steps = if top == LEVELS { u32::MAX } else { near.min(NEAR_TOWERS) };
                }
                None => return None,
            }
        }
    }

    /// Where the search goes on in `level`, after it has reached `tower` in the level above. That is
    /// the tower, or in level 0 its node; or [`END`] if the target's own head comes later.
    #[inline(always)]
    pub(super) unsafe fn step_down(&self, level: u32, tower: u32, target: SearchKey<W>) -> u32 {
        if tower == END {
            return END;
        }
        let record = self.list.tower(tower);
        let apart = self.memory.load(&raw mut (*record).slot) ^ target.slot;
        match level {
            0 if apart == 0 => self.memory.load(&raw mut (*record).owner),
            1.. if apart >> level_zeros(level) == 0 => tower,
            _ => END,
        }
    }

    /// The place of `target` in `level`.
    #[inline(always)]
    pub unsafe fn locate(&self, level: u32, target: SearchKey<W>) -> ListPlace {
        // A search that may descend goes on until it has a place.
        self.search(level, target, true).unwrap_unchecked()
    }

    /// The key of a node.
    #[inline(always)]
    pub unsafe fn key(&self, node: u32) -> W {
        self.memory.load_key(&raw mut (*self.list.node(node)).key)
    }

    /// Reads the value of a node, and acquires what the user's thread wrote before it stored that
    /// value.
    #[inline(always)]
    pub unsafe fn published_value(&self, node: u32) -> u64 {
        if M::CHANGES {
            atomic::load_acquire_u64(&raw mut (*self.list.node(node)).value)
        } else {
            self.value(node)
        }
    }

    /// The value of a node.
    #[inline(always)]
    pub unsafe fn value(&self, node: u32) -> u64 {
        self.memory.load_u64(&raw mut (*self.list.node(node)).value)
    }
}

impl ListPlace {
    /// Whether the head has no nodes at all.
    #[inline(always)]
    pub fn is_vacant(&self) -> bool {
        self.before == END && self.at == END
    }
}

impl<W: Word> SearchKey<W> {
    /// The height of the key's tower if it is inserted at `place`. The first key in a slot gets its
    /// height from the slot's trailing zeros. Further keys there would all get the same height, so they
    /// use a hash of the key instead.
    #[inline(always)]
    pub fn height(self, place: ListPlace, salt: u64) -> u32 {
        height_of(if place.is_vacant() { self.slot + 1 } else { self.key.hash(salt) as u32 })
    }
}

/// A free node that the caller owns, with the value and sequence number to store in it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct NewNode {
    pub node: u32,
    pub value: u64,
    pub sequence: u64,
}

impl<W: Word> ListAccess<'_, Concurrent, W> {
    /// Tries once to link a node into level 0 at `place`, where its key is absent.
    #[inline(always)]
    pub unsafe fn try_link(
        &self,
        target: SearchKey<W>,
        place: ListPlace,
        new: NewNode,
        height: u32,
    ) -> bool {
        let fields = Node {
            key: target.key,
            next: place.at,
            height,
            value: new.value,
            sequence: new.sequence,
        };
        fields.store(self.list.node(new.node));
        self.memory.swap_link(self.link_after(0, place.before, target), place.at, new.node)
    }

    /// Links a node and its tower, unless the key is present. Returns the last place that it found,
    /// which is `found` if the key was present. Returns `None`, with nothing changed, once its
    /// compare-and-swap has failed `attempts` times, or if those are limited and a later attempt meets a
    /// long walk. `removals` says whether other threads may be removing.
    #[inline(always)]
    pub unsafe fn insert(
        &self,
        target: SearchKey<W>,
        new: NewNode,
        attempts: u32,
        removals: bool,
    ) -> Option<ListPlace> {
        let mut lost = 0;
        loop {
            let longest = if lost == 0 || attempts == u32::MAX { u32::MAX } else { RETRY_STEPS };
            let place = self.search_within(0, target, true, longest)?;
            if place.found || lost == attempts {
                return Some(place).filter(|place| place.found);
            }
            // Each attempt chooses its own height. Thousands of threads may find one head empty, and
            // only the one that wins it may have that slot's height.
            let height = self.claim_tower(target, new.node, target.height(place, self.list.salt));
            if place.is_vacant() {
                self.list.occupancy.enter(target.slot);
            }
            if self.try_link(target, place, new, height) {
                self.raise(target, tower_of(new.node), height, removals);
                return Some(place);
            }
            if place.is_vacant() {
                self.list.occupancy.leave(target.slot);
            }
            if height > 0 {
                // The tower was never linked, so its record is freed. This swap releases and a claim
                // acquires, so this thread's writes to the record cannot land after those of its next
                // owner.
                let owner = &raw mut (*self.list.tower(tower_of(new.node))).owner;
                self.memory.swap_link(owner, new.node, END);
            }
            lost += 1;
        }
    }

    /// Takes and fills the node's tower record. Returns `height`, or 0 if the record is taken.
    #[inline(always)]
    unsafe fn claim_tower(&self, target: SearchKey<W>, node: u32, height: u32) -> u32 {
        let tower = tower_of(node);
        let record = self.list.tower(tower);
        if height == 0 || !self.memory.claim(&raw mut (*record).owner, END, node) {
            return 0;
        }
        store_key(&raw mut (*record).key, target.key);
        atomic::store(&raw mut (*record).slot, target.slot);
        for level in 1..height + 1 {
            atomic::store(self.list.link(level, tower), END);
        }
        height
    }

    /// Links a tower, lowest level first, and stops if its node is removed meanwhile.
    #[inline(always)]
    unsafe fn raise(&self, target: SearchKey<W>, tower: u32, height: u32, removals: bool) {
        let mut level = 1;
        let mut own_next = END;
        let mut removed = false;
        while level <= height {
            let place = self.locate(level, target);
            let own = self.list.link(level, tower);
            if !removals {
                atomic::store(own, place.at);
            } else if removed || !self.memory.swap_link(own, own_next, place.at) {
                // Only a remover's mark can make the swap of the tower's own link fail.
                return;
            }
            own_next = place.at;
            if self.memory.swap_link(self.link_after(level, place.before, target), place.at, tower)
            {
                // The remover may have searched this level just before the tower got here. Both
                // threads update the own link, so one sees the other: either this one finds the
                // mark and searches again to unlink it, or the remover's search finds the tower.
                removed = removals && self.memory.mark_link(own, 0) & MARK != 0;
                if !removed {
                    level += 1;
                    own_next = END;
                }
            }
        }
    }

    /// The height of a node.
    #[inline(always)]
    pub unsafe fn height(&self, node: u32) -> u32 {
        self.memory.load(&raw mut (*self.list.node(node)).height)
    }

    /// Removes the node at `place`, which holds the key and has this height. Returns the link that
    /// followed it, or `None` if another thread removed it first.
    #[inline(always)]
    pub unsafe fn remove(
        &self,
        target: SearchKey<W>,
        place: ListPlace,
        height: u32,
    ) -> Option<u32> {
        let node = place.at;
        for level in (1..height + 1).rev() {
            self.memory.mark_link(self.list.link(level, tower_of(node)), MARK);
        }
        let next = self.memory.mark_link(self.list.link(0, node), MARK);
        if next & MARK != 0 {
            return None;
        }
        // If this swap fails, a search for the key unlinks the node instead. Searches also unlink its
        // tower.
        let unlinked = self.memory.swap_link(self.link_after(0, place.before, target), node, next);
        if unlinked && place.before == END && next == END {
            self.list.occupancy.leave(target.slot);
        }
        if height == 0 && !place.far {
            // The node was near its head a moment ago, so this needs no descent.
            while !unlinked && self.walk(0, END, target, u32::MAX).is_none() {}
        } else {
            for level in (u32::from(unlinked)..height + 1).rev() {
                self.locate(level, target);
            }
        }
        Some(next)
    }
}
