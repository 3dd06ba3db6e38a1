//! Host vectors whose size the input decides. A lack of memory for one is an error, not an abort.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::error::{Error, Result};

/// Items that one task of [`extend_with`] makes at the least.
const GRAIN: usize = 1 << 13;

/// The machine's memory and swap, in bytes, where the system may grant more than that.
static MACHINE_BYTES: LazyLock<usize> = LazyLock::new(|| {
    #[cfg(target_os = "linux")]
    // SAFETY: the structure holds only integers, and the call fills it.
    unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        if libc::sysinfo(&mut info) == 0 {
            let units = (info.totalram as usize).saturating_add(info.totalswap as usize);
            return units.saturating_mul(info.mem_unit as usize);
        }
    }
    usize::MAX
});

/// Refuses an allocation that is larger than the machine's memory and swap. A Linux that is set
/// to overcommit would grant it, and kill the process while it is filled.
pub fn fits_host(needed: usize) -> Result<()> {
    if needed > *MACHINE_BYTES { Err(Error::OutOfHostMemory { needed }) } else { Ok(()) }
}

/// Makes room for `more` elements, with room to grow if there is memory for that too.
pub(crate) fn room<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    let needed = vector.len().saturating_add(more).saturating_mul(size_of::<T>());
    fits_host(needed)?;
    (vector.try_reserve(more).or_else(|_| vector.try_reserve_exact(more)))
        .map_err(|_| Error::OutOfHostMemory { needed })
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    room(&mut vector, capacity).map(|()| vector)
}

/// An empty string with room for `capacity` bytes.
pub(crate) fn string(capacity: usize) -> Result<String> {
    fits_host(capacity)?;
    let mut string = String::new();
    string.try_reserve_exact(capacity).map_err(|_| Error::OutOfHostMemory { needed: capacity })?;
    Ok(string)
}

/// Makes room for one more entry. A full map doubles.
pub(crate) fn entry<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Result<()> {
    let needed = (map.len() + 1).saturating_mul(2 * size_of::<(K, V)>());
    map.try_reserve(1).map_err(|_| Error::OutOfHostMemory { needed })
}

/// Appends `make(i)` for each `i` below `len`. New pages are slow to touch, so many threads do.
pub(crate) fn extend_with<T: Send>(
    vector: &mut Vec<T>,
    len: usize,
    make: impl Fn(usize) -> T + Send + Sync,
) -> Result<()> {
    room(vector, len)?;
    if len <= 8 * GRAIN {
        vector.extend((0..len).map(make));
    } else {
        vector.par_extend((0..len).into_par_iter().with_min_len(GRAIN).map(make));
    }
    Ok(())
}

/// `make(i)` for each `i` below `len`.
pub(crate) fn from_fn<T: Send>(
    len: usize,
    make: impl Fn(usize) -> T + Send + Sync,
) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    extend_with(&mut vector, len, make).map(|()| vector)
}

/// `len` copies of `value`, made on this thread.
pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut vector = with_capacity(len)?;
    vector.resize(len, value);
    Ok(vector)
}
