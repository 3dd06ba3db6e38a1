//! The kernels that give each long pair of a batch a [search](crate::align) for its distance.

use super::route::NumberedPairs;
use super::{BitParallel, ScoredPair};
use crate::align::{DistanceSearch, GroupWork, SearchCosts, Slide, TextPair};
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;

/// The most edits that one warp follows by diagonal transition.
pub const WARP_EDITS: u32 = 512;

/// Some pairs, with a search for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Searches<S> {
    pub pairs: NumberedPairs<S>,
    /// The keys of those that are searched.
    pub keys: Span<u64>,
    /// One for each key.
    pub searches: Span<DistanceSearch>,
    /// The measure within each search's last band.
    pub measures: Span<u32>,
    /// One zeroed word, which is raised if some search is still open.
    pub is_open: Span<u32>,
    /// What the searches go by.
    pub costs: SearchCosts,
}

impl<S: BitParallel> Searches<S> {
    /// Stores a search that is open, and hands the sink the result of one that is not.
    #[inline(always)]
    unsafe fn store(&self, index: usize, search: DistanceSearch) {
        self.searches.set(index, search);
        if search.is_open() {
            return atomic::raise(self.is_open.at(0));
        }
        let (pair @ ScoredPair { lens: [a, b], .. }, _) = self.pairs.with_key(self.keys.get(index));
        self.pairs.all.sink.put(self.pairs.scorer, pair, S::measure_of(search.distance, a, b));
    }
}

/// Starts each search, with a warp for each.
impl<S: BitParallel> GroupWork for Searches<S> {
    #[inline(always)]
    unsafe fn item(&self, group: &impl Slide, index: usize, scratch: Span<i32>) {
        let (_, job) = self.pairs.with_key(self.keys.get(index));
        let (_, pair) = TextPair { a: job.columns, b: job.rows }.trimmed(group);
        let mut search = DistanceSearch::new(pair, S::EDITS, job.most_edits());
        if search.is_open() {
            search.attempt(group, self.costs, scratch, |edits| {
                DistanceSearch::words(edits + 1) as usize > scratch.len()
            });
        }
        if group.place().0 == 0 {
            self.store(index, search);
        }
    }
}

/// Gives each open search the measure of its band.
impl<S: BitParallel> ForEach for Searches<S> {
    #[inline(always)]
    unsafe fn item(&self, index: usize) {
        let mut search = self.searches.get(index);
        if search.is_open() {
            let TextPair { a, b } = search.pair;
            search.after_band(self.costs, S::edits_of(self.measures.get(index), a.len, b.len));
            self.store(index, search);
        }
    }
}
