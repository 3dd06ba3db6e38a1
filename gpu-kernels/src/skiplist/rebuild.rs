//! Bulk loading: filling an empty list from sorted entries, to which its model is fitted.
//!
//! Such a model leaves no head with more than a few nodes, so no node needs a tower.

use super::layout::{END, SkipList};
use super::node::Node;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::word::Word;

/// Stores entry `i` in node `i + 1`, and links that node.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BulkLoad<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The keys, encoded and ascending.
    pub keys: Span<W>,
    /// Optional: their values.
    pub values: Span<u64>,
    /// Optional: whether each entry is recent. A recent one gets the sequence number 1, and the others
    /// 0.
    pub recent: Span<bool>,
}

impl<W: Word> ForEach for BulkLoad<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = &self.list;
        let key = self.keys.get(i);
        let node = i as u32 + 1;
        let slot = list.target(key).slot;
        let mut next = END;
        if i == 0 {
            list.heads.set(slot as usize, node);
        }
        if i + 1 < self.keys.len() {
            match list.target(self.keys.get(i + 1)).slot {
                same if same == slot => next = node + 1,
                later => list.heads.set(later as usize, node + 1),
            }
        }
        let value = if self.values.is_empty() { 0 } else { self.values.get(i) };
        let sequence = (!self.recent.is_empty() && self.recent.get(i)).into();
        Node { key, next, height: 0, value, sequence }.store(list.node(node));
    }
}

/// Fills the occupancy bitmap, with an item for each 32 heads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BuildOccupancy<W>(pub SkipList<W>);

impl<W: Word> ForEach for BuildOccupancy<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let heads = self.0.heads.skip(32 * i);
        let mut occupied = 0;
        if heads.len() < 32 {
            (0..heads.len()).for_each(|bit| occupied |= u32::from(heads.get(bit) != END) << bit);
        } else {
            // Neighbouring threads read far apart, so each takes four heads in one access.
            for quad in 0..8 {
                let four = heads.cast::<u128>().get(quad);
                for k in 0..4 {
                    occupied |= u32::from((four >> (32 * k)) as u32 != END) << (4 * quad + k);
                }
            }
        }
        if occupied != 0 {
            self.0.occupancy.set_word(32 * i as u32, occupied);
        }
    }
}
