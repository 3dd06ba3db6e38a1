//! Building blocks that the three families share.

pub mod column;
pub mod each;
pub mod hash;
pub mod key_column;
pub mod merge_sort;
pub mod scan;
pub mod sort;
pub mod tuning;
pub mod word;

use crate::device::{Span, exports};
use each::{Each, ForEach};
use scan::{Scan, ScanPass};

/// Writes `first`, `first + 1`, … to `out`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Iota {
    /// One element for each item.
    pub out: Span<u32>,
    /// The first value.
    pub first: u32,
}

impl ForEach for Iota {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.out.set(i, self.first + i as u32);
    }
}

/// Replaces counts with their exclusive prefix sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PrefixSums {
    /// One element for each item.
    pub values: Span<u64>,
}

impl Scan for PrefixSums {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.values.get(i)
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.values.set(i, before);
    }
}

/// The segment that holds position `at`, given each segment's start in ascending `offsets`.
#[inline(always)]
pub unsafe fn segment_of(offsets: Span<u64>, at: u64) -> usize {
    offsets.partition_point(|start| start <= at) - 1
}

exports!(Primitives, "primitives", {
    iota: Each<Iota>,
    prefix_sums: ScanPass<PrefixSums>,
    sort_survey: Each<sort::SurveyDigits>,
    sort_count: sort::CountDigits,
    sort_scatter: sort::Scatter,
    sort_ties: Each<merge_sort::SortTies>,
    sort_take_halves: Each<sort::TakeHalves>,
    sort_permute: Each<sort::Permute>,
});
