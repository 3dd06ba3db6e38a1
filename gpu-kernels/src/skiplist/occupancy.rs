//! A hierarchical bitmap of the heads that have nodes: a 32-way tree with a bit for each child.
//!
//! Positions are numbered as in a heap: the children of `p` are `32p + 1` to `32p + 32`, and word `p`
//! has a bit for each. Launches that may insert only set bits. A later launch clears the bits of the
//! heads that removals emptied, so setting and clearing never race.

use super::memory::ListMemory;
use crate::device::{Span, atomic};

/// The device view of the tree.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    /// A word for each position that has children.
    pub words: Span<u32>,
    /// The position of slot 0.
    pub first_leaf: u64,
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

    /// Records that the head of `slot` is about to have nodes, and sets every bit from there to the
    /// root itself. So any thread that acquires the link which the caller then writes can also find
    /// that head through the tree.
    #[inline(always)]
    pub unsafe fn set_whole_path(&self, slot: u32) {
        let mut position = self.first_leaf + u64::from(slot);
        while position > 0 {
            let (parent, bit) = parent_and_bit(position);
            if atomic::load(self.words.at(parent)) >> bit & 1 == 0 {
                atomic::fetch_or(self.words.at(parent), 1 << bit);
            }
            position = parent as u64;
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
    pub unsafe fn nearest(
        &self,
        memory: impl ListMemory,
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
            candidates = memory.load(self.words.at(position as usize));
        }
    }
}
