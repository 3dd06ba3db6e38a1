//! Host vectors whose size the input decides. A lack of memory for one is an error, not an abort.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;

use crate::backend::fits_host;
use crate::parallel::in_chunks;
use crate::{Error, Result};

/// Items that one task of [`extend_with`] makes at the least.
const GRAIN: usize = 1 << 13;

/// Makes room for `more` elements, with room to grow if there is memory for that too.
#[inline]
pub fn additional<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= vector.capacity() - vector.len() {
        return Ok(());
    }
    let len = vector.len();
    let mut grow = |more: usize| {
        let needed = more.saturating_mul(size_of::<T>());
        fits_host(needed)?;
        vector.try_reserve_exact(more).map_err(|_| Error::OutOfHostMemory { needed })
    };
    grow(more.max(len)).or_else(|_| grow(more.max(len / 16)))
}

/// Appends one element.
#[inline]
pub fn push<T>(vector: &mut Vec<T>, element: T) -> Result<()> {
    additional(vector, 1).map(|()| vector.push(element))
}

/// An empty vector with room for `capacity` elements.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    additional(&mut vector, capacity).map(|()| vector)
}

/// An empty string with room for `capacity` bytes.
pub(crate) fn string(capacity: usize) -> Result<String> {
    fits_host(capacity)?;
    let mut string = String::new();
    string.try_reserve_exact(capacity).map_err(|_| Error::OutOfHostMemory { needed: capacity })?;
    Ok(string)
}

/// Makes room for one more entry. A full map doubles.
pub(crate) fn entry<K: Eq + Hash, V>(map: &mut HashMap<K, V, impl BuildHasher>) -> Result<()> {
    let needed = (map.len() + 1).saturating_mul(2 * size_of::<(K, V)>());
    if map.len() == map.capacity() {
        fits_host(needed)?;
    }
    map.try_reserve(1).map_err(|_| Error::OutOfHostMemory { needed })
}

/// Makes room for one more member, with its hash and its index. A full set doubles.
pub(crate) fn member<T>(set: &mut IndexSet<T>) -> Result<()> {
    if set.len() < set.capacity() {
        return Ok(());
    }
    let needed = (set.len() + 1).saturating_mul(2 * size_of::<(T, usize, usize)>());
    fits_host(needed)?;
    set.try_reserve(1).map_err(|_| Error::OutOfHostMemory { needed })
}

/// Appends `make(i)` for each `i` below `len`. New pages are slow to touch, so many threads do.
pub(crate) fn extend_with<T: Send>(
    vector: &mut Vec<T>,
    len: usize,
    make: impl Fn(usize) -> T + Send + Sync,
) -> Result<()> {
    additional(vector, len)?;
    if len <= 8 * GRAIN {
        vector.extend((0..len).map(make));
    } else {
        in_chunks(&mut vector.spare_capacity_mut()[..len], GRAIN, &|first, chunk| {
            for (i, slot) in (first..).zip(chunk) {
                slot.write(make(i));
            }
        });
        // SAFETY: the chunks cover the next `len` elements, and each was written.
        unsafe { vector.set_len(vector.len() + len) };
    }
    Ok(())
}

/// Appends a copy of `more`.
pub(crate) fn extend_from_slice<T: Copy + Send + Sync>(
    vector: &mut Vec<T>,
    more: &[T],
) -> Result<()> {
    extend_with(vector, more.len(), |i| more[i])
}

/// A copy of `elements`.
pub(crate) fn to_vec<T: Copy + Send + Sync>(elements: &[T]) -> Result<Vec<T>> {
    from_fn(elements.len(), |i| elements[i])
}

/// `make(i)` for each `i` below `len`. Even for a constant this beats `filled` where the vector is large.
pub fn from_fn<T: Send>(len: usize, make: impl Fn(usize) -> T + Send + Sync) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    extend_with(&mut vector, len, make).map(|()| vector)
}

/// `len` copies of `value`, made on this thread.
pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut vector = with_capacity(len)?;
    vector.resize(len, value);
    Ok(vector)
}
