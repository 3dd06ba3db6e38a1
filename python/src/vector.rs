//! Vectors whose size the input decides.

use pyo3::pyfunction;
use rayon::prelude::*;

use crate::error::Result;

/// Items that one thread makes at the least.
const GRAIN: usize = 1 << 13;

/// Raises a `MemoryError` if an array of this many bytes is larger than the machine's memory.
#[pyfunction]
pub fn fits_host(needed: usize) -> Result<()> {
    Ok(warpwright::fits_host(needed)?)
}

/// `make(i)` for each `i` below `len`, or a `MemoryError`. New pages are slow to touch, so many threads do.
pub fn from_fn<T: Send>(len: usize, make: impl Fn(usize) -> T + Send + Sync) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len)?;
    items.par_extend((0..len).into_par_iter().with_min_len(GRAIN).map(make));
    Ok(items)
}
