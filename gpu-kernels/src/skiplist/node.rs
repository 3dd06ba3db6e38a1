//! The record of one entry.

use crate::device::atomic;

/// One entry. It fills a 32-byte memory sector, and a search reads only its first half.
#[repr(C, align(32))]
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The encoded key.
    pub key: u64,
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

impl Node {
    /// Fills a node that no other thread can reach.
    #[inline(always)]
    pub unsafe fn store(self, at: *mut Self) {
        atomic::write_key_and_link(at.cast(), self.key, self.next, self.height);
        atomic::write_pair(&raw mut (*at).value, self.value, self.sequence);
    }
}
