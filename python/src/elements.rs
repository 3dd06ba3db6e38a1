//! Iterating over a collection whose elements lie all over memory.

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

/// How many elements ahead a list is prefetched.
const DISTANCE: usize = 12;

/// The elements of any iterable. Those of a list are prefetched, since reading each would wait for memory.
pub enum Elements<'py> {
    /// A list, with the index of its next element.
    Listed(Bound<'py, PyList>, usize),
    Other(Bound<'py, PyIterator>),
}

impl<'py> Elements<'py> {
    pub fn of(iterable: &Bound<'py, PyAny>) -> PyResult<Self> {
        match iterable.cast_exact::<PyList>() {
            Ok(list) => Ok(Self::Listed(list.clone(), 0)),
            Err(_) => iterable.try_iter().map(Self::Other),
        }
    }
}

impl<'py> Iterator for Elements<'py> {
    type Item = PyResult<Bound<'py, PyAny>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (list, index) = match self {
            Self::Listed(list, index) => (list, index),
            Self::Other(iterator) => return iterator.next(),
        };
        // A processor may change the list, so its length is read each time.
        let len = list.len();
        if *index + DISTANCE < len {
            // SAFETY: the list has that element, and only its address is used.
            let later =
                unsafe { pyo3::ffi::PyList_GetItem(list.as_ptr(), (*index + DISTANCE) as isize) };
            // A short string lies behind its header, in up to two cache lines.
            prefetch(later.cast());
            prefetch(later.cast::<i8>().wrapping_add(56));
        }
        *index += 1;
        (*index <= len).then(|| list.get_item(*index - 1))
    }
}

#[inline(always)]
fn prefetch(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
