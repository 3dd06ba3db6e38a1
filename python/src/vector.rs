//! Vectors whose size the input decides.

use crate::error::Result;
use pyo3::pyfunction;

/// Raises a `MemoryError` if the process may not take this many more bytes.
#[pyfunction]
pub fn fits_host(needed: usize) -> Result<()> {
    Ok(warpwright::_internal::fits_host(needed)?)
}

/// `make(i)` for each `i` below `len`, or a `MemoryError`. New pages are slow to touch, so many threads do.
pub fn from_fn<T: Send>(len: usize, make: impl Fn(usize) -> T + Send + Sync) -> Result<Vec<T>> {
    Ok(warpwright::_internal::from_fn(len, make)?)
}
