//! Inserts and removals from a user's own kernel, through a [view](crate::view).
//!
//! The host cannot know which threads will insert, so each draws the next reserved node by incrementing
//! a counter. A thread that removes a node, or draws one and does not need it, appends an entry to a
//! log. The host commits that log when the borrow ends.

use super::batch::{COUNTERS, LogEntry, report_crowding};
use super::high_water::HighWaterMark;
use super::layout::{END, SkipList};
use super::list::NewNode;
use crate::device::{Span, atomic};
use crate::primitives::word::Word;

/// The index of the counter of reserved nodes that have been drawn.
pub const DRAWN: usize = COUNTERS;
/// The index of the counter of entries in the log.
pub const LOG_LEN: usize = COUNTERS + 1;

/// The untyped contents of a view. In a view that only reads, all spans but the list's are empty.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RawView<W> {
    /// The list. Its occupancy has counts if any nodes are reserved.
    pub list: SkipList<W>,
    /// The free nodes that inserts may draw.
    pub reserved: Span<u32>,
    /// The log. It can hold an entry for each node that is in the list or reserved.
    pub log: Span<LogEntry>,
    /// The counters of a batch, followed by [`DRAWN`] and [`LOG_LEN`]. They start at zero.
    pub counters: Span<u32>,
    /// The sequence number of the first node drawn. It is above all earlier ones.
    pub first_sequence: u64,
    /// The mark that inserts raise.
    pub mark: HighWaterMark,
    /// Whether the spans are in a GPU's memory.
    pub is_on_gpu: bool,
}

impl<W: Word> RawView<W> {
    /// Returns whether the key is new, or `None`, with nothing changed, if no node is left for it.
    #[inline(always)]
    pub unsafe fn insert(&self, key: W, value: u64) -> Option<bool> {
        let list = self.list.concurrent();
        let target = self.list.target(key);
        let mut place = list.locate(0, target);
        if !place.found {
            let drawn = atomic::fetch_add(self.counters.at(DRAWN), 1);
            let capacity = self.reserved.len() as u32;
            if drawn >= capacity {
                // Undo the increment, so that the counter never wraps around and ends at the number
                // drawn.
                atomic::fetch_min(self.counters.at(DRAWN), capacity);
                return None;
            }
            let new = NewNode {
                node: self.reserved.get(drawn as usize),
                value,
                sequence: self.first_sequence + u64::from(drawn),
            };
            // With unlimited attempts, an insert always returns a place.
            place = list.insert(target, new, u32::MAX, true).unwrap_unchecked();
            if place.found {
                self.append_to_log(LogEntry::unused(new.node));
            } else if place.far {
                report_crowding(self.counters, new);
            }
        }
        if place.found {
            // This releases the user's earlier writes, as linking a new node does. If the node is
            // removed meanwhile, this insert counts as having taken effect just before the removal.
            atomic::store_release_u64(&raw mut (*self.list.node(place.at)).value, value);
        }
        self.mark.raise(self.mark.above(value));
        Some(!place.found)
    }

    /// Returns whether the key was present.
    #[inline(always)]
    pub unsafe fn remove(&self, key: W) -> bool {
        let list = self.list.concurrent();
        let target = self.list.target(key);
        let place = list.locate(0, target);
        if !place.found {
            return false;
        }
        let height = list.height(place.at);
        let Some(next) = list.remove(target, place, height) else { return false };
        self.append_to_log(LogEntry::removed(place.at, next, target.slot, height));
        // With no reserved nodes no head can gain one, so it is safe to let later iterations skip this
        // one.
        if self.reserved.is_empty() && atomic::load(self.list.head_link(0, target.slot)) == END {
            self.list.occupancy.clear(target.slot);
        }
        true
    }

    #[inline(always)]
    unsafe fn append_to_log(&self, entry: LogEntry) {
        self.log.set(atomic::fetch_add(self.counters.at(LOG_LEN), 1) as usize, entry);
    }
}
