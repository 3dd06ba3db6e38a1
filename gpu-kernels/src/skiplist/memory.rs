//! The memory operations of the list. Reads are a trait, so that read-only launches use cached loads.

use super::node::Node;
use crate::device::atomic;
use crate::primitives::word::Word;

/// How the list's code reaches memory.
pub trait ListMemory: Copy {
    /// Whether other threads may be changing the list.
    const CHANGES: bool;

    /// Reads a word, relaxed.
    unsafe fn load(self, at: *mut u32) -> u32;
    /// Reads a value, relaxed.
    unsafe fn load_u64(self, at: *mut u64) -> u64;
    /// Reads a link. It acquires the fields of what the link points to.
    unsafe fn load_link(self, at: *mut u32) -> u32;
    /// Reads a node's key and link.
    unsafe fn load_node<W: Word>(self, node: *mut Node<W>) -> (W, u32);

    /// Reads a key, relaxed. A key does not change while a search can reach it, so its halves agree.
    #[inline(always)]
    unsafe fn load_key<W: Word>(self, at: *mut W) -> W {
        if !Self::CHANGES {
            return at.read();
        }
        let low = at.cast::<u64>();
        W::join(if W::IS_WIDE { self.load_u64(low.add(1)) } else { 0 }, self.load_u64(low))
    }

    /// Tries to point a link past a removed node; see [`Concurrent::swap_link`]. A list at rest has no
    /// removed nodes.
    #[inline(always)]
    unsafe fn unlink(self, _at: *mut u32, _removed: u32, _next: u32) -> bool {
        false
    }
}

/// A list that nothing is changing.
#[derive(Clone, Copy)]
pub struct AtRest;

impl ListMemory for AtRest {
    const CHANGES: bool = false;

    #[inline(always)]
    unsafe fn load(self, at: *mut u32) -> u32 {
        at.read()
    }

    #[inline(always)]
    unsafe fn load_u64(self, at: *mut u64) -> u64 {
        at.read()
    }

    #[inline(always)]
    unsafe fn load_link(self, at: *mut u32) -> u32 {
        at.read()
    }

    #[inline(always)]
    unsafe fn load_node<W: Word>(self, node: *mut Node<W>) -> (W, u32) {
        if W::IS_WIDE {
            return (self.load_key(&raw mut (*node).key), self.load_link(&raw mut (*node).next));
        }
        let (key, link) = atomic::read_key_and_link(node.cast());
        (key.into(), link)
    }
}

/// A list that other threads are changing.
#[derive(Clone, Copy)]
pub struct Concurrent;

impl ListMemory for Concurrent {
    const CHANGES: bool = true;

    #[inline(always)]
    unsafe fn load(self, at: *mut u32) -> u32 {
        atomic::load(at)
    }

    #[inline(always)]
    unsafe fn load_u64(self, at: *mut u64) -> u64 {
        atomic::load_u64(at)
    }

    #[inline(always)]
    unsafe fn load_link(self, at: *mut u32) -> u32 {
        atomic::load_acquire(at)
    }

    #[inline(always)]
    unsafe fn load_node<W: Word>(self, node: *mut Node<W>) -> (W, u32) {
        if W::IS_WIDE {
            return (self.load_key(&raw mut (*node).key), self.load_link(&raw mut (*node).next));
        }
        let (key, link) = atomic::load_key_and_link_acquire(node.cast());
        (key.into(), link)
    }

    #[inline(always)]
    unsafe fn unlink(self, at: *mut u32, removed: u32, next: u32) -> bool {
        self.swap_link(at, removed, next)
    }
}

impl Concurrent {
    /// Compare-and-swap that takes a record, and acquires what its last owner wrote there.
    #[inline(always)]
    pub unsafe fn claim(self, at: *mut u32, expected: u32, new: u32) -> bool {
        atomic::compare_and_swap_acquire(at, expected, new)
    }

    /// Compare-and-swap of a link.
    ///
    /// It releases, so whoever follows the link sees the fields of the new target.
    ///
    /// It also acquires. Another thread may have linked and removed a tower of the same key, which
    /// leaves the link with its expected value again. A thread that missed that tower's marks would
    /// link its own tower in front of it in a higher level, and no search would then pass the removed
    /// one to unlink it.
    #[inline(always)]
    pub unsafe fn swap_link(self, at: *mut u32, expected: u32, new: u32) -> bool {
        atomic::compare_and_swap_acq_rel(at, expected, new)
    }

    /// Sets bits of a link, and returns its old value. It acquires, because the caller goes on to link
    /// the old target elsewhere. It releases, so that whoever sees a node's mark also sees the marks of
    /// its tower.
    #[inline(always)]
    pub unsafe fn mark_link(self, at: *mut u32, bits: u32) -> u32 {
        atomic::fetch_or_acq_rel(at, bits)
    }
}
