//! A hierarchical bitmap of the heads that have nodes: a 32-way tree with a bit for each child.
//!
//! Positions are numbered as in a heap: the children of `p` are `32p + 1` to `32p + 32`, and word `p`
//! has a bit for each. Launches that may insert only set bits. A later launch clears the bits of the
//! heads that removals emptied, so setting and clearing never race.
//!
//! A user's kernel may empty long stretches and go on to search them, as a priority queue does. So a view
//! that inserts also *counts* the heads with nodes under each word, and a search skips a word whose count
//! is zero. A count rises before its head gains a node, and falls after the head has lost its last. It is
//! thus never too low, whatever the threads do.

use super::memory::ListMemory;
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;

/// The device view of the tree.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    /// A word for each position that has children.
    pub words: Span<u32>,
    /// The position of slot 0.
    pub first_leaf: u64,
    /// Optional: the count of each word. That of the root is not kept.
    pub counts: Span<u32>,
}

#[inline(always)]
fn parent_and_bit(position: u64) -> (usize, u32) {
    (((position - 1) / 32) as usize, ((position - 1) % 32) as u32)
}

impl Occupancy {
    /// Returns the position of the first leaf and the number of words, for a list with `slots` heads.
    pub fn shape(slots: usize) -> (u64, usize) {
        let mut first_leaf = 1;
        let mut leaves = 32;
        while leaves < slots as u64 {
            first_leaf = first_leaf * 32 + 1;
            leaves *= 32;
        }
        (first_leaf, parent_and_bit(first_leaf + slots as u64 - 1).0 + 1)
    }

    /// Records that the head of `slot`, if one is given, has nodes or is about to. `meanwhile` runs
    /// after the first atomic is issued and before its result is needed, which hides its latency.
    /// Another thread may be left to set the bits above, so the tree is complete only once the launch
    /// has ended.
    #[inline(always)]
    pub unsafe fn set<R>(&self, slot: Option<u32>, meanwhile: impl FnOnce() -> R) -> R {
        let (parent, bit) = parent_and_bit(self.first_leaf + u64::from(slot.unwrap_or(0)));
        let old =
            if slot.is_some() { atomic::fetch_or(self.words.at(parent), 1 << bit) } else { 1 };
        let result = meanwhile();
        self.pass_up(parent, old);
        result
    }

    /// As [`set`](Self::set), for the 32 slots from `first`, which is a multiple of 32. `slots` has a
    /// bit for each.
    #[inline(always)]
    pub unsafe fn set_word(&self, first: u32, slots: u32) {
        let (parent, _) = parent_and_bit(self.first_leaf + u64::from(first));
        self.pass_up(parent, atomic::fetch_or(self.words.at(parent), slots));
    }

    /// Sets the bit above `word` if its `old` value was zero, and so on up the tree.
    #[inline(always)]
    unsafe fn pass_up(&self, mut word: usize, mut old: u32) {
        while old == 0 && word > 0 {
            let bit;
            (word, bit) = parent_and_bit(word as u64);
            old = atomic::fetch_or(self.words.at(word), 1 << bit);
        }
    }

    /// If counts are kept, records that the empty head of `slot` is about to gain a node. It sets every
    /// bit from there to the root itself. So any thread that acquires the link which the caller then
    /// writes can also find that head through the tree.
    #[inline(always)]
    pub unsafe fn enter(&self, slot: u32) {
        let mut position = self.first_leaf + u64::from(slot);
        while position > 0 && !self.counts.is_empty() {
            let (parent, bit) = parent_and_bit(position);
            if atomic::load(self.words.at(parent)) >> bit & 1 == 0 {
                atomic::fetch_or(self.words.at(parent), 1 << bit);
            }
            if parent > 0 {
                atomic::fetch_add(self.counts.at(parent), 1);
            }
            position = parent as u64;
        }
    }

    /// If counts are kept, records that the caller has unlinked the last node of `slot`, or has failed to
    /// link one after [`enter`](Self::enter). The unlinking acquired the link that made the head
    /// occupied, so this follows the matching increments, though both are relaxed.
    #[inline(always)]
    pub unsafe fn leave(&self, slot: u32) {
        let (mut word, _) = parent_and_bit(self.first_leaf + u64::from(slot));
        while word > 0 && !self.counts.is_empty() {
            atomic::fetch_add(self.counts.at(word), u32::MAX);
            (word, _) = parent_and_bit(word as u64);
        }
    }

    /// Records that the head of `slot` has no nodes.
    #[inline(always)]
    pub unsafe fn clear(&self, slot: u32) {
        let mut position = self.first_leaf + u64::from(slot);
        while position > 0 {
            let (parent, bit) = parent_and_bit(position);
            if atomic::fetch_and(self.words.at(parent), !(1 << bit)) != 1 << bit {
                return;
            }
            position = parent as u64;
        }
    }

    /// The nearest slot after `slot`, or before it unless `forwards`, whose head has nodes. While the
    /// list is changing, the head that it finds may be empty.
    #[inline(always)]
    pub unsafe fn nearest<M: ListMemory>(
        &self,
        memory: M,
        slot: u32,
        forwards: bool,
    ) -> Option<u32> {
        let mut position = self.first_leaf + u64::from(slot);
        let mut candidates = 0;
        loop {
            // This loop also runs during the descent, if a parent's bit was seen before the child's.
            while candidates == 0 {
                if position == 0 {
                    return None;
                }
                let (parent, bit) = parent_and_bit(position);
                let beyond = if forwards { !1 << bit } else { (1 << bit) - 1 };
                position = parent as u64;
                candidates = memory.load(self.words.at(parent)) & beyond;
            }
            let bit = if forwards {
                candidates.trailing_zeros()
            } else {
                31 - candidates.leading_zeros()
            };
            position = position * 32 + 1 + u64::from(bit);
            if position >= self.first_leaf {
                return Some((position - self.first_leaf) as u32);
            }
            let word = position as usize;
            let is_emptied =
                M::CHANGES && !self.counts.is_empty() && memory.load(self.counts.at(word)) == 0;
            candidates = if is_emptied { 0 } else { memory.load(self.words.at(word)) };
        }
    }
}

/// Computes the counts of one level of the tree, with an item for each of its words. Those of the level
/// below must be complete.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountHeads {
    /// The tree, at rest.
    pub occupancy: Occupancy,
    /// The level's first word.
    pub first_word: usize,
}

impl ForEach for CountHeads {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Occupancy { words, first_leaf, counts } = self.occupancy;
        let word = self.first_word + i;
        let first_child = 32 * word + 1;
        let mut children = words.get(word);
        if first_child as u64 >= first_leaf {
            return counts.set(word, children.count_ones());
        }
        let mut count = 0;
        while children != 0 {
            count += counts.get(first_child + children.trailing_zeros() as usize);
            children &= children - 1;
        }
        counts.set(word, count);
    }
}
