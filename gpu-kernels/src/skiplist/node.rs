//! The record of one entry.

use crate::device::atomic;
use crate::primitives::word::Word;

/// One entry. With a key of 64 bits it fills a 32-byte memory sector, and a search reads only its
/// first half. With a wide key it has 48 bytes.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Node<W> {
    /// The encoded key.
    pub key: W,
    /// The level 0 link.
    pub next: u32,
    /// The levels of its tower, or 0 if it has none.
    pub height: u32,
    /// The value's bytes.
    pub value: u64,
    /// The highest sequence number of any write to this key; see [`batch`](super::batch). It also tells
    /// a refit how recent the key is.
    pub sequence: u64,
}

impl<W: Word> Node<W> {
    /// Fills a node that no other thread can reach.
    #[inline(always)]
    pub unsafe fn store(self, at: *mut Self) {
        if !W::IS_WIDE {
            atomic::write_key_and_link(at.cast(), self.key.low(), self.next, self.height);
            return atomic::write_pair(&raw mut (*at).value, self.value, self.sequence);
        }
        store_key(&raw mut (*at).key, self.key);
        atomic::write_link_and_value(&raw mut (*at).next, self.next, self.height, self.value);
        // This fills the padding too, so that no part of a memory sector has to be read first.
        atomic::write_pair(&raw mut (*at).sequence, self.sequence, 0);
    }
}

/// Writes the key of a node or tower that no other thread can reach.
#[inline(always)]
pub unsafe fn store_key<W: Word>(at: *mut W, key: W) {
    if W::IS_WIDE {
        atomic::write_pair(at.cast(), key.low(), key.high());
    } else {
        atomic::store_u64(at.cast(), key.low());
    }
}
