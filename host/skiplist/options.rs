//! The choices that a caller can make.

use gpu_kernels::skiplist::batch::{GET, INSERT, REMOVE};

/// Where nodes get their heights, and where a search starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Heights {
    /// From the slot that a model of the keys predicts. A search starts at that slot.
    #[default]
    Learned,
    /// From a hash of the key, with no model, as in the classic skip list. Every search descends from the top.
    Random,
}

/// How to make a map or set.
#[derive(Clone, Copy, Debug, Default)]
pub struct SkipOptions {
    pub(super) capacity: usize,
    pub(super) heights: Heights,
}

impl SkipOptions {
    /// Learned heights, and a small pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many entries it can hold before it first grows.
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.capacity = capacity;
        self
    }

    /// Chooses the heights.
    pub fn heights(mut self, heights: Heights) -> Self {
        self.heights = heights;
        self
    }
}

/// Whether a bound belongs to what it bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Endpoint {
    /// It does.
    Included,
    /// It does not.
    #[default]
    Excluded,
}

/// How to read a batch of ranges. A range always includes its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct RangeOptions {
    pub(super) end: Endpoint,
    pub(super) limit: Option<usize>,
    pub(super) descending: bool,
}

impl RangeOptions {
    /// Whole ranges in ascending order, without their ends.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses whether each range includes its end.
    pub fn end(mut self, end: Endpoint) -> Self {
        self.end = end;
        self
    }

    /// Takes at most the first `limit` entries of each range.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Reads each range from its greatest key down, so that a limit takes the greatest. The bounds stay
    /// as they are: the start is the lower.
    pub fn descending(mut self, descending: bool) -> Self {
        self.descending = descending;
        self
    }
}

/// One operation of a mixed batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::NoUninit)]
#[repr(u8)]
#[non_exhaustive]
pub enum Op {
    /// Looks the key up.
    Get = GET,
    /// Inserts the key, or replaces its value.
    Insert = INSERT,
    /// Removes the key.
    Remove = REMOVE,
}

// SAFETY: an operation is one byte, and holds no address.
#[cfg(feature = "cuda")]
unsafe impl cust::memory::DeviceCopy for Op {}
