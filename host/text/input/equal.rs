//! Finding equal items, with a hash table that all threads fill at once.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::mem::discriminant;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use gpu_kernels::primitives::hash::below;

use super::View;
use crate::error::check_limit;
use crate::{Result, reserve};

/// For each of `count` items, the first that equals it. Equal items have the same `hash`.
pub(crate) fn first_equal(
    count: usize,
    hash: impl Fn(usize) -> u64 + Sync,
    are_equal: impl Fn(usize, usize) -> bool + Sync,
) -> Result<Vec<u32>> {
    const EMPTY: u32 = u32::MAX;
    check_limit("the number of keys or of strings to tell apart", count, EMPTY as usize - 1)?;
    // Linear probing. A slot only ever changes to an earlier item that equals its own, and the items never
    // change. So relaxed accesses are enough, and the last values are read after the threads have joined.
    let slots = reserve::from_fn((2 * count).min(EMPTY as usize), |_| AtomicU32::new(EMPTY))?;
    let slot_of = reserve::from_fn(count, |item| {
        let mut slot = below(hash(item), slots.len() as u64) as usize;
        loop {
            let fill = |held| (held == EMPTY).then_some(item as u32);
            match slots[slot].fetch_update(Relaxed, Relaxed, fill) {
                Ok(_) => return slot as u32,
                Err(held) if are_equal(held as usize, item) => {
                    if held as usize > item {
                        slots[slot].fetch_min(item as u32, Relaxed);
                    }
                    return slot as u32;
                }
                Err(_) => slot = (slot + 1) % slots.len(),
            }
        }
    })?;
    reserve::from_fn(count, |item| slots[slot_of[item] as usize].load(Relaxed))
}

impl View<'_> {
    /// For each of the sequences at `indices`, the position there of the first that is the same and has the
    /// same of the `keys`. The sequences are a user's own, on the host.
    pub(crate) fn first_equal(&self, indices: &[u32], keys: Option<&[u32]>) -> Result<Vec<u32>> {
        let random = RandomState::new();
        let key = |at: usize| keys.map(|keys| keys[indices[at] as usize]);
        let hash = |at: usize| {
            let mut hasher = random.build_hasher();
            self.hash_at(indices[at] as usize, &mut hasher);
            key(at).hash(&mut hasher);
            hasher.finish()
        };
        let are_equal = |a: usize, b: usize| {
            key(a) == key(b) && self.is_equal(indices[a] as usize, self, indices[b] as usize)
        };
        first_equal(indices.len(), hash, are_equal)
    }

    /// Adds one of a user's own sequences to a hash.
    pub(crate) fn hash_at(&self, index: usize, hasher: &mut impl Hasher) {
        self.raw_at(index, &mut Vec::new()).iter().for_each(|raw| raw.bytes().hash(hasher));
    }

    /// Whether the one at `a` is the same as that of `other` at `b`.
    pub(crate) fn is_equal(&self, a: usize, other: &View, b: usize) -> bool {
        match (self.raw_at(a, &mut Vec::new()), other.raw_at(b, &mut Vec::new())) {
            (Ok(x), Ok(y)) => discriminant(&x) == discriminant(&y) && x.bytes() == y.bytes(),
            _ => false,
        }
    }
}
