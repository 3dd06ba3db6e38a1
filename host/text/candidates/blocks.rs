//! Blocking: comparing only the records whose keys are equal.
//!
//! The targets are sorted by key, so a query's partners lie together.

use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::index::signature::NO_KEY;
use rayon::prelude::*;

use crate::sort::sort_by_high_half;
use crate::text::input::first_equal;
use crate::text::tuning::GRID_PAIRS;
use crate::{Result, reserve};

/// Up to this many members, counting is faster than bisecting, because their cache lines load all at once.
const COUNTED: usize = 256;

/// The blocking keys of some candidates.
pub(crate) struct Blocks {
    /// The keys of the targets, and then those of the queries unless they are the same. A key is the index
    /// of the first target that has it, or [`NO_KEY`].
    keys: Vec<u32>,
    targets: usize,
    /// Where the queries' keys start.
    first_query: usize,
    /// The targets that have a key, in order of key and then of index.
    pub members: Vec<u32>,
    /// For each key, where its members start and end.
    ranges: Vec<[u32; 2]>,
    /// The pairs of a query and a target with the same key.
    pub pairs: f64,
    /// About how many of those are in small blocks.
    pub sparse_pairs: f64,
    /// The most targets with one key.
    pub widest: usize,
}

impl Blocks {
    /// Without `queries`, those are the targets.
    pub fn new<K: Hash + Eq + Sync>(
        queries: Option<&[Option<K>]>,
        targets: &[Option<K>],
    ) -> Result<Arc<Self>> {
        let others = queries.unwrap_or(&[]);
        let key = |at: usize| targets.get(at).unwrap_or_else(|| &others[at - targets.len()]);
        let random = RandomState::new();
        let hash = |at: usize| random.hash_one(key(at));
        let keys = first_equal(targets.len() + others.len(), hash, |a, b| key(a) == key(b))?;
        let first_query = if queries.is_some() { targets.len() } else { 0 };
        Self::of_numbered(keys, targets.len(), first_query, &|at| key(at).is_some())
    }

    /// Makes the blocks from the position of each row's first equal key. The rows are so many `targets`, and the queries
    /// from `first_query` on. `has_key` tells whether a row has a key at all.
    fn of_numbered(
        mut keys: Vec<u32>,
        targets: usize,
        first_query: usize,
        has_key: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<Arc<Self>> {
        keys.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(at, first)| {
            if *first as usize >= targets || !has_key(at) {
                *first = NO_KEY;
            }
        });

        // A target without a key sorts after all the others.
        let own = keys[..targets].par_iter().with_min_len(1 << 16);
        let end = own.map(|key| key.wrapping_add(1)).max().unwrap_or(0);
        let mut sorted = reserve::from_fn(targets, |_| 0)?;
        let bits = (u64::from(end) + 1).next_power_of_two().ilog2();
        sort_by_high_half(&mut sorted, bits, |at| u64::from(keys[at].min(end)) << 32 | at as u64);
        sorted.truncate(sorted.partition_point(|&entry| entry >> 32 < end.into()));
        let mut ranges = reserve::from_fn(end as usize, |_| [0; 2])?;
        let mut start = 0;
        let mut widest = 0;
        for block in sorted.chunk_by(|a, b| a >> 32 == b >> 32) {
            ranges[(block[0] >> 32) as usize] = [start, start + block.len() as u32];
            start += block.len() as u32;
            widest = widest.max(block.len());
        }
        let members = reserve::from_fn(sorted.len(), |at| sorted[at] as u32)?;
        let size = |&key: &u32| ranges.get(key as usize).map_or(0, |[from, to]| to - from) as f64;
        let sizes = || keys[first_query..].par_iter().with_min_len(1 << 12).map(size);
        let pairs = sizes().sum();
        let sparse_pairs = sizes().filter(|size| size * size < 8.0 * GRID_PAIRS as f64).sum();
        Ok(Self { keys, targets, first_query, members, ranges, pairs, sparse_pairs, widest }.into())
    }

    /// The blocks of some of the `targets`, and some of the `queries` or else the same.
    pub fn select(&self, queries: Option<&[u32]>, targets: &[u32]) -> Result<Arc<Self>> {
        let chosen = |side: usize, indices: &[u32]| {
            reserve::from_fn(indices.len(), |i| {
                Some(self.keys(side)[indices[i] as usize]).filter(|&key| key != NO_KEY)
            })
        };
        let queries = queries.map(|queries| chosen(0, queries)).transpose()?;
        Self::new(queries.as_deref(), &chosen(1, targets)?)
    }

    /// The blocks of some of the `queries`, and all the targets.
    pub fn with_queries(&self, queries: &[u32]) -> Result<Arc<Self>> {
        self.select(Some(queries), &reserve::from_fn(self.targets, |target| target as u32)?)
    }

    /// The keys of the queries, on `side` 0, or of the targets.
    pub fn keys(&self, side: usize) -> &[u32] {
        if side == 0 { &self.keys[self.first_query..] } else { &self.keys[..self.targets] }
    }

    /// Every key is below this.
    pub fn key_bound(&self) -> usize {
        self.ranges.len()
    }

    /// Where the members of a key are.
    pub fn range(&self, key: u32) -> Range<usize> {
        self.ranges.get(key as usize).map_or(0..0, |&[start, end]| start as usize..end as usize)
    }

    /// The same, of those among some `targets`.
    pub fn range_among(&self, key: u32, targets: Range<usize>) -> Range<usize> {
        let all = self.range(key);
        let members = &self.members[all.clone()];
        let before = |end: usize| {
            let is_before = |&target: &u32| target < end as u32;
            match end {
                0 => 0,
                _ if end == self.targets => members.len(),
                _ if members.len() <= COUNTED => members.iter().copied().filter(is_before).count(),
                _ => members.partition_point(is_before),
            }
        };
        all.start + before(targets.start.min(targets.end))..all.start + before(targets.end)
    }
}
