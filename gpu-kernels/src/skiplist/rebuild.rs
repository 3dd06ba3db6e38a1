//! Bulk loading: filling an empty list from sorted entries, to which its model is fitted.
//!
//! Such a model leaves no head with more than a few nodes, so no node needs a tower.

use super::layout::{END, SkipList};
use super::node::Node;
use crate::device::{Kernel, Span, Thread, atomic, unroll};
use crate::primitives::each::{ForEach, grid_stride};
use crate::primitives::word::Word;

/// Fills a `node` for each lane of a warp, unless that is [`END`]. If a node is one memory sector, two lanes
/// write its halves at once, which takes one transaction and not two.
#[inline(always)]
pub(super) unsafe fn store_in_pairs<W: Word>(
    thread: &impl Thread,
    list: &SkipList<W>,
    node: u32,
    fields: Node<W>,
) {
    if W::IS_WIDE {
        if node != END {
            fields.store(list.node(node));
        }
        return;
    }
    let partner = thread.lane_id() ^ 1;
    let writes_backs = partner < thread.lane_id();
    let front = [fields.key.low(), u64::from(fields.height) << 32 | u64::from(fields.next)];
    let back = [fields.value, fields.sequence];
    let (kept, mut traded) = if writes_backs { (back, front) } else { (front, back) };
    unroll!(2: k < 2 => {
        let low = thread.shuffle(traded[k] as u32, partner);
        let high = thread.shuffle((traded[k] >> 32) as u32, partner);
        traded[k] = u64::from(high) << 32 | u64::from(low);
    });
    let other = thread.shuffle(node, partner);
    unroll!(2: k < 2 => {
        let (node, half) = if writes_backs == (k == 1) { (node, kept) } else { (other, traded) };
        if node != END {
            let at = list.node(node).cast::<u64>().add(2 * usize::from(writes_backs));
            atomic::write_pair(at, half[0], half[1]);
        }
    });
}

/// Stores entry `i` in node `i + 1`, and links that node. It is a [`ForEach`] for the CPU, and a [`Kernel`].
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

impl<W: Word> BulkLoad<W> {
    /// Returns the fields of entry `i`, and links the head of the next if that is another.
    #[inline(always)]
    unsafe fn link(&self, i: usize) -> Node<W> {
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
        Node { key, next, height: 0, value, sequence }
    }
}

impl<W: Word> ForEach for BulkLoad<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.link(i).store(self.list.node(i as u32 + 1));
    }
}

impl<W: Word> Kernel for BulkLoad<W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        grid_stride(
            thread,
            thread.block_dim(),
            self.keys.len(),
            #[inline(always)]
            |item| {
                let (node, fields) = match item {
                    Some(i) => (i as u32 + 1, self.link(i)),
                    None => {
                        (END, Node { key: W::ZERO, next: END, height: 0, value: 0, sequence: 0 })
                    }
                };
                store_in_pairs(thread, &self.list, node, fields);
            },
        );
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
