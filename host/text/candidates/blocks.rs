//! Blocking: comparing only the records whose keys are equal.
//!
//! The targets are sorted by key, so a query's partners lie together. The queries of a large block meet them
//! as a grid of their own. All the small blocks together are the rows of one sparse matrix.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::Range;

use gpu_kernels::index::signature::NO_KEY;
use gpu_kernels::text::sink::Pairing;
use gpu_kernels::text::sparse::SparseRows;
use rayon::prelude::*;

use crate::buffer::Buffer;
use crate::error::Result;
use crate::reserve;
use crate::text::input::equal::first_equal;
use crate::text::input::order::Order;
use crate::text::input::store::SortedRange;
use crate::text::input::view::View;
use crate::text::tuning::{GRID_PAIRS, PROFILE_CLASSES, ROW_CELLS, ROW_PARTNERS};
use crate::text::verify::{Grid, Sparse, Verifier};

/// The blocking keys of some candidates.
pub(crate) struct Blocks {
    /// The keys of the targets, and then those of the queries unless they are the same. A key is the index
    /// of the first target that has it, or [`NO_KEY`].
    keys: Vec<u32>,
    targets: usize,
    /// Where the queries' keys start.
    first_query: usize,
    /// The targets that have a key, in order of key and then of index.
    members: Vec<u32>,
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
    ) -> Result<Self> {
        let others = queries.unwrap_or(&[]);
        let key = |at: usize| targets.get(at).unwrap_or_else(|| &others[at - targets.len()]);
        let random = RandomState::new();
        let hash = |at: usize| random.hash_one(key(at));
        let mut keys = first_equal(targets.len() + others.len(), hash, |a, b| key(a) == key(b))?;
        keys.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(at, first)| {
            if *first as usize >= targets.len() || key(at).is_none() {
                *first = NO_KEY;
            }
        });

        let mut sorted =
            reserve::from_fn(targets.len(), |at| u64::from(keys[at]) << 32 | at as u64)?;
        sorted.par_sort_unstable();
        sorted.truncate(sorted.partition_point(|&entry| (entry >> 32) as u32 != NO_KEY));
        let mut ranges = reserve::from_fn(targets.len(), |_| [0; 2])?;
        let mut start = 0;
        let mut widest = 0;
        for block in sorted.chunk_by(|a, b| a >> 32 == b >> 32) {
            ranges[(block[0] >> 32) as usize] = [start, start + block.len() as u32];
            start += block.len() as u32;
            widest = widest.max(block.len());
        }
        let members = reserve::from_fn(sorted.len(), |at| sorted[at] as u32)?;
        let first_query = if queries.is_some() { targets.len() } else { 0 };
        let mut blocks = Self {
            keys,
            targets: targets.len(),
            first_query,
            members,
            ranges,
            pairs: 0.0,
            sparse_pairs: 0.0,
            widest,
        };
        let sizes = || {
            blocks
                .keys(0)
                .par_iter()
                .with_min_len(1 << 12)
                .map(|&key| blocks.range(key).len() as f64)
        };
        (blocks.pairs, blocks.sparse_pairs) =
            (sizes().sum(), sizes().filter(|size| size * size < GRID_PAIRS as f64).sum());
        Ok(blocks)
    }

    /// The blocks of some of the `targets`, and some of the `queries` or else the same.
    pub fn select(&self, queries: Option<&[u32]>, targets: &[u32]) -> Result<Self> {
        let chosen = |side: usize, indices: &[u32]| {
            reserve::from_fn(indices.len(), |i| {
                Some(self.keys(side)[indices[i] as usize]).filter(|&key| key != NO_KEY)
            })
        };
        Self::new(
            queries.map(|queries| chosen(0, queries)).transpose()?.as_deref(),
            &chosen(1, targets)?,
        )
    }

    /// The keys of the queries, on `side` 0, or of the targets.
    pub fn keys(&self, side: usize) -> &[u32] {
        if side == 0 { &self.keys[self.first_query..] } else { &self.keys[..self.targets] }
    }

    /// Where the members of a key are.
    fn range(&self, key: u32) -> Range<usize> {
        self.ranges.get(key as usize).map_or(0..0, |&[start, end]| start as usize..end as usize)
    }

    /// The same, of those among some `targets`.
    fn range_among(&self, key: u32, targets: Range<usize>) -> Range<usize> {
        let all = self.range(key);
        let before = |end: usize| match end {
            0 => 0,
            _ if end == self.targets => all.len(),
            _ => self.members[all.clone()].partition_point(|&target| (target as usize) < end),
        };
        all.start + before(targets.start.min(targets.end))..all.start + before(targets.end)
    }
}

/// The blocks of one search on a device.
pub(crate) struct BlockSearch<'a> {
    blocks: &'a Blocks,
    /// For each key, its longest target. It is empty if all targets are short.
    longest: Vec<u32>,
    /// The members, counted from the first target of the latest page.
    members: RefCell<Option<(usize, Buffer<u32>)>>,
}

impl<'a> BlockSearch<'a> {
    pub fn new(blocks: &'a Blocks, targets: &View) -> Result<Self> {
        let keys = if targets.lengths.longest < PROFILE_CLASSES[1] { 0 } else { blocks.targets };
        let longest = reserve::from_fn(keys, |key| {
            let members = blocks.members[blocks.range(key as u32)].iter();
            members.map(|&target| targets.len_of(target as usize)).max().unwrap_or(0)
        })?;
        Ok(Self { blocks, longest, members: RefCell::default() })
    }

    /// Hands the grid's sink the pairs of each query with one in `stride` of its block's targets.
    ///
    /// # Safety
    ///
    /// As for [`Verifier::grid`]. The sink is no matrix, and both sides are their whole pieces.
    pub unsafe fn verify(&self, verifier: &dyn Verifier, grid: &Grid, stride: usize) -> Result<()> {
        let Self { blocks, longest, .. } = self;
        let members = &blocks.members;
        let [block, page] = [&grid.queries, &grid.targets].map(|side| side.piece.range.clone());
        let pairing = grid.sink.pairing;
        let keys = &blocks.keys(0)[block.clone()];
        // A block is large if its queries here and its targets make many pairs.
        let may_be_large = |&query: &u32| {
            let targets = blocks.range(keys[query as usize]).len();
            targets >= ROW_PARTNERS && targets * keys.len() >= GRID_PAIRS * stride
        };
        let mut by_key: Vec<u32> = (0..keys.len() as u32)
            .into_par_iter()
            .with_min_len(1 << 12)
            .filter(may_be_large)
            .collect();
        by_key.par_sort_by_key(|&query| keys[query as usize]);
        let mut is_done = reserve::filled(keys.len(), false)?;
        for queries in by_key.chunk_by(|&a, &b| keys[a as usize] == keys[b as usize]) {
            let first =
                if pairing == Pairing::Later { block.start + queries[0] as usize } else { 0 };
            let targets = &members[self
                .blocks
                .range_among(keys[queries[0] as usize], first.max(page.start)..page.end)];
            if queries.len() * targets.len() < GRID_PAIRS * stride {
                continue;
            }
            queries.iter().for_each(|&query| is_done[query as usize] = true);
            let targets = reserve::from_fn(targets.len() / stride, |i| {
                targets[i * stride] - page.start as u32
            })?;
            let order = |side: &SortedRange, indices| {
                Order::of_some(grid.env.device, side.piece.offsets(), indices)
            };
            let orders = [order(&grid.queries, queries)?, order(&grid.targets, &targets)?];
            let own = Grid {
                queries: grid.queries.in_order(&orders[0]),
                targets: grid.targets.in_order(&orders[1]),
                ..grid.clone()
            };
            if own.targets.count() > 0 {
                // SAFETY: the caller's contract.
                unsafe { verifier.grid(&own) }?;
            }
            (grid.env.poll)()?;
        }

        // The other queries are rows. Those of one launch are of one class, by the longer of their lengths.
        let offsets = grid.queries.piece.offsets();
        let longest_target = grid.targets.piece.store.lengths.longest;
        let row = |query: usize| {
            let first = if pairing == Pairing::Later { block.start + query + 1 } else { 0 };
            let partners = blocks.range_among(keys[query], first.max(page.start)..page.end);
            let count = if is_done[query] { 0 } else { partners.len() / stride };
            let longest = longest.get(keys[query] as usize).copied().unwrap_or(longest_target);
            let longest = [(offsets[query + 1] - offsets[query]) as u32, longest];
            QueryRow {
                query: query as u32,
                first: partners.start as u32,
                count: count as u32,
                longest,
            }
        };
        let mut rows = reserve::from_fn(keys.len(), row)?;
        rows.retain(|row| row.count > 0);
        if grid.queries.stats().longest.max(longest_target) >= PROFILE_CLASSES[1] {
            rows.par_sort_by_key(QueryRow::class);
        }
        // SAFETY: the caller's contract.
        rows.chunk_by(|a, b| a.class() == b.class())
            .try_for_each(|rows| unsafe { self.verify_rows(verifier, grid, rows, stride as u32) })
    }

    unsafe fn verify_rows(
        &self,
        verifier: &dyn Verifier,
        grid: &Grid,
        rows: &[QueryRow],
        stride: u32,
    ) -> Result<()> {
        let device = grid.env.device;
        let first_target = grid.targets.piece.range.start;
        let members = match self.members.take().filter(|members| members.0 == first_target) {
            Some((_, members)) => members,
            None => {
                let all = &self.blocks.members;
                Buffer::upload(
                    device,
                    &reserve::from_fn(all.len(), |i| all[i].wrapping_sub(first_target as u32))?,
                )?
            }
        };
        let longest =
            [0, 1].map(|side| rows.iter().map(|row| row.longest[side]).max().unwrap_or(0));
        // One thread may take a whole row, so a long one is cut.
        let most = (ROW_CELLS / (u64::from(longest[0]) * u64::from(longest[1]) + 1))
            .clamp(1, ROW_PARTNERS as u64) as u32;
        let count = rows.iter().map(|row| row.count.div_ceil(most) as usize).sum();
        let mut queries = reserve::with_capacity(count)?;
        let mut firsts = reserve::with_capacity(count)?;
        let mut offsets = reserve::with_capacity(count + 1)?;
        let mut pairs = 0;
        for row in rows {
            for done in (0..row.count).step_by(most as usize) {
                queries.push(row.query);
                firsts.push(row.first + done * stride);
                offsets.push(pairs);
                pairs += u64::from(most.min(row.count - done));
            }
        }
        offsets.push(pairs);
        let queries = Buffer::upload(device, &queries)?;
        let firsts = Buffer::upload(device, &firsts)?;
        let offsets = Buffer::upload(device, &offsets)?;
        let mean =
            rows.iter().map(|row| f64::from(row.longest[0])).sum::<f64>() / rows.len() as f64;
        let sparse = Sparse {
            grid,
            queries: queries.span(),
            targets: members.span(),
            rows: SparseRows { firsts: firsts.span(), offsets: offsets.span(), stride },
            pairs: pairs as usize,
            cells: pairs as f64 * (mean + 1.0) * mean.max(f64::from(longest[1]) / 4.0).max(1.0),
            longest,
        };
        // SAFETY: the caller's contract. The rows reach only the members that are in the page.
        unsafe { verifier.sparse(&sparse) }?;
        self.members.replace(Some((first_target, members)));
        Ok(())
    }
}

/// A query of a small block, and its partners among the members.
struct QueryRow {
    query: u32,
    first: u32,
    count: u32,
    /// Its length, and that of its longest partner.
    longest: [u32; 2],
}

impl QueryRow {
    fn class(&self) -> usize {
        PROFILE_CLASSES.partition_point(|&len| len <= self.longest[0].max(self.longest[1]))
    }
}
