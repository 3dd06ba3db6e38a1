//! Host memory that a GPU copies at the full speed of the bus.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::input::{Sealed, Source};
use crate::{Buffer, Device, Element, Input, Result};

/// A slice in pinned host memory. A GPU copies from and to it directly, which takes none of the host's
/// cores. It is slow to allocate, so it suits inputs and results of many calls.
///
/// ```
/// # use warpwright::{Device, PinnedSlice, skiplist::SkipSet};
/// let device = Device::auto();
/// let set = SkipSet::from_keys(&device, [7_u64])?;
/// let mut keys = PinnedSlice::new(&device, [0_u64; 2])?;
/// let mut found = PinnedSlice::new(&device, [false; 2])?;
/// keys.copy_from_slice(&[7, 8]);
/// set.contains_into(&keys, &mut found)?;
/// assert_eq!(*found, [true, false]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub struct PinnedSlice<T>(Buffer<T>);

impl<T: Element> PinnedSlice<T> {
    /// A copy of `data`. For the CPU it is in ordinary memory.
    pub fn new(device: &Device, data: impl Input<T>) -> Result<Self> {
        Buffer::pinned(device, data).map(Self)
    }
}

impl<T: Element> Deref for PinnedSlice<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is filled and in host memory. A copy from or to it borrows this slice until
        // it has ended, and no kernel is given it.
        unsafe { self.0.span().as_slice() }
    }
}

impl<T: Element> DerefMut for PinnedSlice<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and this borrow is exclusive.
        unsafe { self.0.span().as_mut_slice() }
    }
}

impl<T: Element> Input<T> for PinnedSlice<T> {}

impl<T: Element> Sealed<T> for PinnedSlice<T> {
    fn source(&self) -> Source<'_, T> {
        Source::Host(self)
    }
}

impl<T> fmt::Debug for PinnedSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedSlice").field("len", &self.0.len()).finish()
    }
}
