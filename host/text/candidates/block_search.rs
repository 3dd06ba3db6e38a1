//! Searching within [`Blocks`].
//!
//! The queries of a large block meet its targets as a grid of their own. All the small blocks together are the
//! rows of one sparse matrix.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gpu_kernels::text::{Pairing, Pairs};
use rayon::prelude::*;

use super::blocks::Blocks;
use crate::text::input::{Order, SortedRange, View};
use crate::text::tuning::{GRID_PAIRS, PROFILE_CLASSES, ROW_CELLS, ROW_PARTNERS};
use crate::text::verify::{BatchSize, Grid, Verifier};
use crate::{Buffer, Result, reserve};

/// The rows that one task lays out.
const TASK_ROWS: usize = 1 << 12;

/// The blocks of one search on a device.
pub(crate) struct BlockSearch<'a> {
    blocks: &'a Blocks,
    /// For each key, its longest target. It is empty if all targets are short.
    longest: Vec<u32>,
    latest_page: RefCell<Option<PageBlocks>>,
}

/// What is kept of one page from one range of queries to the next.
struct PageBlocks {
    first_target: usize,
    /// All members, counted from that target.
    members: Buffer<u32>,
    /// The targets of each large block so far.
    orders: HashMap<u32, Order>,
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

impl<'a> BlockSearch<'a> {
    pub fn new(blocks: &'a Blocks, targets: &View) -> Result<Self> {
        let keys =
            if targets.lengths.longest < PROFILE_CLASSES[1] { 0 } else { blocks.key_bound() };
        let longest = reserve::from_fn(keys, |key| {
            let members = blocks.members[blocks.range(key as u32)].iter();
            members.map(|&target| targets.len_of(target as usize)).max().unwrap_or(0)
        })?;
        Ok(Self { blocks, longest, latest_page: RefCell::default() })
    }

    /// Hands the grid's sink the pairs of each query with one in `stride` of its block's targets.
    ///
    /// # Safety
    ///
    /// As for [`Verifier::grid`]. The sink is no matrix, and the targets are their whole piece.
    pub unsafe fn verify(&self, verifier: &dyn Verifier, grid: &Grid, stride: usize) -> Result<()> {
        let first_target = grid.targets.piece.range.start;
        let mut kept = self.latest_page.borrow_mut();
        let page = match kept.take().filter(|page| page.first_target == first_target) {
            Some(page) => page,
            None => {
                let all = &self.blocks.members;
                let own =
                    reserve::from_fn(all.len(), |i| all[i].wrapping_sub(first_target as u32))?;
                let members = Buffer::upload(grid.env.device, &own)?;
                PageBlocks { first_target, members, orders: HashMap::new() }
            }
        };
        let page = kept.insert(page);
        // SAFETY: the caller's contract.
        let is_done = unsafe { self.verify_large(verifier, grid, page, stride) }?;

        let mut rows = self.rows(grid, &is_done, stride)?;
        // SAFETY: the caller's contract, and the rows reach only the members that are in the page.
        let verify = |rows: &[QueryRow]| unsafe {
            verify_rows(verifier, grid, &page.members, rows, stride as u32)
        };
        if self.longest.is_empty() && grid.queries.stats().longest < PROFILE_CLASSES[1] {
            return verify(&rows);
        }
        // The pairs of one launch should take about as much time and memory each.
        rows.retain(|row| row.count > 0);
        rows.par_sort_by_key(QueryRow::class);
        rows.chunk_by(|a, b| a.class() == b.class()).try_for_each(verify)
    }

    /// Verifies each block whose queries here and whose targets make many pairs. Returns which queries of the piece need no more work.
    unsafe fn verify_large(
        &self,
        verifier: &dyn Verifier,
        grid: &Grid,
        page: &mut PageBlocks,
        stride: usize,
    ) -> Result<Vec<bool>> {
        let Grid { env, queries, targets, .. } = grid;
        let blocks = self.blocks;
        let keys = &blocks.keys(0)[queries.piece.range.clone()];
        let key_of = |query: &u32| keys[*query as usize];
        let mut is_done = reserve::filled(keys.len(), queries.count() < keys.len())?;
        if queries.count() < keys.len() {
            queries.indices().iter().for_each(|&query| is_done[query as usize] = false);
        }
        let may_be_large = |query: &u32| {
            !is_done[*query as usize] && blocks.range(key_of(query)).len() >= ROW_PARTNERS * stride
        };
        let all = (0..keys.len() as u32).into_par_iter().with_min_len(1 << 12);
        let mut by_key: Vec<u32> = all.filter(may_be_large).collect();
        by_key.par_sort_by_key(key_of);

        for own in by_key.chunk_by(|a, b| key_of(a) == key_of(b)) {
            let members =
                &blocks.members[blocks.range_among(key_of(&own[0]), targets.piece.range.clone())];
            if own.len() * (members.len() / stride) < GRID_PAIRS {
                continue;
            }
            own.iter().for_each(|&query| is_done[query as usize] = true);
            let order = match page.orders.entry(key_of(&own[0])) {
                Entry::Occupied(order) => order.into_mut(),
                Entry::Vacant(place) => {
                    let members =
                        reserve::from_fn(members.len(), |i| members[i] - page.first_target as u32)?;
                    place.insert(Order::of_some(env.device, targets.piece.offsets(), &members)?)
                }
            };
            let sample =
                (stride > 1).then(|| order.sample(targets.piece.offsets(), stride)).transpose()?;
            let own = Order::of_some(env.device, queries.piece.offsets(), own)?;
            let targets = SortedRange::new(targets.piece, sample.as_deref().unwrap_or(order));
            // SAFETY: the caller's contract.
            unsafe { verifier.grid(&grid.of(SortedRange::new(queries.piece, &own), targets)) }?;
            (env.poll)()?;
        }
        Ok(is_done)
    }

    /// A row for each query. One that `is_done` has no partners.
    fn rows(&self, grid: &Grid, is_done: &[bool], stride: usize) -> Result<Vec<QueryRow>> {
        let Self { blocks, longest, .. } = self;
        let [queries, targets] = [grid.queries.piece, grid.targets.piece];
        let is_later = grid.sink.pairing == Pairing::Later;
        reserve::from_fn(is_done.len(), |query| {
            let index = queries.range.start + query;
            let key = blocks.keys(0)[index];
            let first = targets.range.start.max(if is_later { index + 1 } else { 0 });
            let among = first..targets.range.end;
            let partners = if is_done[query] { 0..0 } else { blocks.range_among(key, among) };
            let longest_partner =
                longest.get(key as usize).unwrap_or(&targets.store.lengths.longest);
            QueryRow {
                query: query as u32,
                first: partners.start as u32,
                count: (partners.len() / stride) as u32,
                longest: [queries.store.lengths.len_of(index), *longest_partner],
            }
        })
    }
}

/// Verifies some `rows`, whose partners lie `stride` apart among the `members`.
unsafe fn verify_rows(
    verifier: &dyn Verifier,
    grid: &Grid,
    members: &Buffer<u32>,
    rows: &[QueryRow],
    stride: u32,
) -> Result<()> {
    let device = grid.env.device;
    let both = |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a.max(c), b.max(d)];
    let longest =
        rows.par_iter().with_min_len(TASK_ROWS).map(|row| row.longest).reduce(|| [0; 2], both);
    let most_cells = (u64::from(longest[0]) + 1) * (u64::from(longest[1]) + 1);
    // One thread may take a whole row, so a long one is cut into parts.
    let most = (ROW_CELLS / most_cells).clamp(1, ROW_PARTNERS as u64) as u32;
    let (queries, firsts, offsets) = lay_out(rows, most, stride)?;
    let pairs = offsets[queries.len()];
    if pairs == 0 {
        return Ok(());
    }
    let queries = Buffer::upload(device, &queries)?;
    let firsts = Buffer::upload(device, &firsts)?;
    let offsets = Buffer::upload(device, &offsets)?;
    // The lengths of a class span a factor of about four.
    let cells = pairs as f64 * most_cells as f64 / 8.0;
    let size = BatchSize { count: pairs as usize, cells, longest };
    let mut batch = grid.pairs().listed([queries.span(), members.span()], size);
    batch.pairs = Pairs { firsts: firsts.span(), offsets: offsets.span(), stride, ..batch.pairs };
    // SAFETY: the caller's contract.
    unsafe { verifier.pairs(&batch) }
}

/// Cuts `rows` into parts of up to `most` partners. Returns each part's query, and the `firsts` and `offsets`
/// of [`Pairs`].
fn lay_out(rows: &[QueryRow], most: u32, stride: u32) -> Result<(Vec<u32>, Vec<u32>, Vec<u64>)> {
    let size = |rows: &[QueryRow]| {
        let parts: usize = rows.iter().map(|row| row.count.div_ceil(most) as usize).sum();
        (parts, rows.iter().map(|row| u64::from(row.count)).sum::<u64>())
    };
    let sizes: Vec<_> = rows.par_chunks(TASK_ROWS).map(size).collect();
    let count = sizes.iter().map(|size| size.0).sum();
    let mut queries = reserve::from_fn(count, |_| 0)?;
    let mut firsts = reserve::from_fn(count, |_| 0)?;
    let mut offsets = reserve::from_fn(count + 1, |_| 0)?;

    let mut before = 0;
    let mut rest = (&mut queries[..], &mut firsts[..], &mut offsets[1..]);
    let share = |&(parts, pairs): &(usize, u64)| {
        before += pairs;
        let own = (
            rest.0.split_off_mut(..parts)?,
            rest.1.split_off_mut(..parts)?,
            rest.2.split_off_mut(..parts)?,
        );
        Some((own, before - pairs))
    };
    let shares = Vec::from_iter(sizes.iter().filter_map(share));
    rows.par_chunks(TASK_ROWS).zip(shares).for_each(|(rows, share)| {
        let ((queries, firsts, ends), mut end) = share;
        let parts = |row: &QueryRow| (0..row.count).step_by(most as usize);
        let parts = rows.iter().flat_map(|row| parts(row).map(move |done| (row, done)));
        for (at, (row, done)) in parts.enumerate() {
            end += u64::from(most.min(row.count - done));
            queries[at] = row.query;
            firsts[at] = row.first + done * stride;
            ends[at] = end;
        }
    });
    Ok((queries, firsts, offsets))
}
