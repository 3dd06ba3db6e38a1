//! Iterating over the keys in order.
//!
//! Iteration is weakly consistent: while other threads change the list, it meets every key that is
//! present throughout, and none that is absent throughout. It may be at a node when that is removed.
//! The node's link then no longer changes, and still leads to greater keys.

use super::layout::{END, MARK};
use super::list::{ListAccess, SearchKey};
use super::memory::ListMemory;
use crate::primitives::word::Word;

/// The position of an iteration.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug)]
pub struct ListCursor {
    /// The next node, or [`END`] if the slot has no more.
    pub node: u32,
    /// Its predicted slot.
    pub slot: u32,
}

impl<M: ListMemory, W: Word> ListAccess<'_, M, W> {
    /// The cursor at the first key above that of `target`, or equal to it if `inclusive`.
    #[inline(always)]
    pub unsafe fn seek(&self, target: SearchKey<W>, inclusive: bool) -> ListCursor {
        let place = self.locate(0, target);
        let passes = place.found && !inclusive;
        let node = if passes {
            self.memory.load_link(self.list.link(0, place.at)) & !MARK
        } else {
            place.at
        };
        ListCursor { node, slot: target.slot }
    }

    /// Returns the node and the key at `cursor`, and advances it. Returns `None` past the nodes of
    /// `last_slot`.
    #[inline(always)]
    pub unsafe fn next(&self, cursor: &mut ListCursor, last_slot: u32) -> Option<(u32, W)> {
        loop {
            if cursor.node == END {
                if cursor.slot >= last_slot {
                    return None;
                }
                let nearest = self.list.occupancy.nearest(self.memory, cursor.slot, true);
                cursor.slot = nearest.filter(|&slot| slot <= last_slot)?;
                cursor.node = self.memory.load_link(self.list.head_link(0, cursor.slot));
                if M::CHANGES && cursor.node == END {
                    continue;
                }
            }
            let node = cursor.node;
            let (key, next) = self.memory.load_node(self.list.node(cursor.node));
            cursor.node = next & !MARK;
            if !M::CHANGES || next & MARK == 0 {
                return Some((node, key));
            }
        }
    }

    /// The cursor at the last key below that of `target`, or equal to it if `inclusive`.
    #[inline(always)]
    pub unsafe fn previous(&self, mut target: SearchKey<W>, inclusive: bool) -> Option<ListCursor> {
        loop {
            let place = self.locate(0, target);
            let node = if place.found && inclusive { place.at } else { place.before };
            if node != END {
                return Some(ListCursor { node, slot: target.slot });
            }
            // Every key of an earlier slot is smaller, so the same search there finds that slot's last
            // node.
            target.slot = self.list.occupancy.nearest(self.memory, target.slot, false)?;
        }
    }
}
