//! From a sink's lists to matches in order.
//!
//! Each query's candidates are sorted by merging: every hit finds its place among neighbouring runs
//! by binary search, so no thread waits for another. Runs are cut to their `k` best as they go.

use bytemuck::{Pod, Zeroable};

use super::sink::{PairList, TopEntry, TopLists};
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// A match. Its indices count from the start of the whole collections.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Found {
    pub query: u32,
    pub target: u32,
    pub key: f64,
}

/// Merges each `ways` sorted runs of each query's hits into one. There are `width` items for each
/// query, and fewer than 2^32 in all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeHits {
    /// The runs.
    pub best: TopLists,
    /// Receives the longer runs, laid out as `best.hits`.
    pub merged: Span<TopEntry>,
    /// The most hits that any query has.
    pub width: u32,
    /// The distance between runs.
    pub run: u32,
    /// The runs that are merged into one.
    pub ways: u32,
    /// The most hits of a run that are kept.
    pub k: u32,
}

impl ForEach for MergeHits {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let best = &self.best;
        let run = self.run.max(1);
        let query = i as u32 / self.width.max(1);
        let at = i as u32 % self.width.max(1);
        let count = best.counts.get(query as usize).min(best.capacity);
        if at >= count || at % run >= self.k {
            return;
        }
        let first = query as usize * best.capacity as usize;
        let hits = best.hits.skip(first);
        let group = run.saturating_mul(self.ways).max(1);
        let own = hits.get(at as usize);
        let start = at - at % group;
        let mut place = 0;
        let mut other = start;
        while other < count && other - start < group && place < self.k {
            let len = (count - other).min(run).min(self.k);
            place += hits.part(other as usize, len as usize).partition_point(|hit| hit.beats(&own))
                as u32;
            other += run;
        }
        if place < self.k {
            self.merged.set(first + (start + place) as usize, own);
        }
    }
}

/// Raises each query's threshold to the k-th of its sorted hits, if it has so many, and forgets them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RaiseThresholds {
    /// The hits.
    pub best: TopLists,
    /// The hits that each query wants.
    pub k: u32,
}

impl ForEach for RaiseThresholds {
    #[inline(always)]
    unsafe fn item(&self, query: usize) {
        let best = &self.best;
        if best.counts.get(query).min(best.capacity) >= self.k {
            best.thresholds
                .set(query, best.hits.get(query * best.capacity as usize + self.k as usize - 1));
        }
        best.counts.set(query, 0);
    }
}

/// Lists the first `k` sorted hits of each query. There are `k` items for each, and fewer than 2^32
/// in all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CollectHits {
    /// The hits.
    pub best: TopLists,
    /// Room for every item.
    pub found: Span<Found>,
    /// One zeroed word, which is raised if some query had no capacity for all its hits.
    pub overflow: Span<u32>,
    /// The hits that each query wants. It is at most `best.capacity`.
    pub k: u32,
    /// The index of the first query.
    pub first_query: u32,
}

impl CollectHits {
    #[inline(always)]
    fn query_and_place(&self, i: usize) -> (usize, u32) {
        ((i as u32 / self.k.max(1)) as usize, i as u32 % self.k.max(1))
    }
}

impl Scan for CollectHits {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let (query, place) = self.query_and_place(i);
        (place < self.best.counts.get(query)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let (query, place) = self.query_and_place(i);
        let best = &self.best;
        if count == 1 {
            let TopEntry { precedence, key } =
                best.hits.get(query * best.capacity as usize + place as usize);
            let found =
                Found { query: self.first_query + query as u32, target: !(precedence as u32), key };
            self.found.set(before as usize, found);
        }
        if best.counts.get(query) > best.capacity {
            atomic::raise(self.overflow.at(0));
        }
    }
}

/// Turns a list into matches.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unpack {
    /// The list.
    pub list: PairList,
    /// One for each item.
    pub found: Span<Found>,
    /// The index of the first query.
    pub first_query: u32,
    /// The index of the first target.
    pub first_target: u32,
}

impl ForEach for Unpack {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let key = self.list.keys.get(i);
        let bits = self.list.target_bits;
        let found = Found {
            query: self.first_query + (key >> bits) as u32,
            target: self.first_target + (key & !(u64::MAX << bits)) as u32,
            key: f64::from_bits(self.list.values.get(i)),
        };
        self.found.set(i, found);
    }
}
