//! The pairs of one way to block, on their way to the filter.
//!
//! They come from the inverted index of a TF-IDF column if there is one. Otherwise the filter takes them all.

use std::cell::Cell;
use std::ops::Range;

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::primitives::hash::Generator;
use gpu_kernels::tables::filter::{CountPairs, FilterPairs, ITEM_PAIRS, PairFilter, Partners};
use gpu_kernels::tables::index::{FindLists, ListPostings, ProbeIndex};
use gpu_kernels::tables::sketch::{CellSketch, GatherSketches, Sketches};
use gpu_kernels::text::{PairList, Pairing, Sink};
use rayon::prelude::*;

use super::resident::{DeviceVectors, Resident};
use super::tuning::{
    CPU_RANGE, EMULATED_PROBE_SHAPE, LAUNCH_PAIRS, PROBE_SHAPE, SHORTLIST_VALUES, THREAD_PAIRS,
    THREAD_SUMS,
};
use crate::backend::Shape;
use crate::pieces::Budget;
use crate::primitives::{Scanner, salt};
use crate::text::candidates::blocks::Blocks;
use crate::{Buffer, Device, Result, reserve};

/// The lists of an inverted index; see [`ProbeIndex`].
struct Index {
    starts: Buffer<u32>,
    postings: Buffer<u64>,
}

impl Index {
    fn new(vectors: &DeviceVectors, members: &Buffer<u32>) -> Result<Self> {
        let device = members.device();
        let terms = Buffer::unfilled(device, vectors.view().terms.len())?;
        let postings = Buffer::unfilled(device, terms.len())?;
        let list = ListPostings {
            vectors: vectors.view(),
            members: members.span(),
            terms: terms.span(),
            postings: postings.span(),
        };
        // SAFETY: the members are distinct rows, so both buffers have a place for each of their terms.
        let count =
            unsafe { Scanner::for_items(device, members.len())?.total(members.len(), list) }?;
        let mut terms = terms.truncate(count);
        let mut postings = postings.truncate(count);
        device.sort(&mut terms, &mut postings, vectors.term_bound.next_power_of_two().ilog2())?;
        let starts = Buffer::unfilled(device, vectors.term_bound + 1)?;
        // SAFETY: the terms are sorted.
        unsafe {
            device.for_each(starts.len(), FindLists { terms: terms.span(), starts: starts.span() })
        }?;
        Ok(Self { starts, postings })
    }
}

/// One way to block, on the device.
pub(super) struct Source<'a> {
    table: &'a Resident<'a>,
    way: usize,
    members: Buffer<u32>,
    sketches: Buffer<CellSketch>,
    /// For each left row, where its partners start and end among the members.
    ranges: Buffer<[u32; 2]>,
    /// The most partners of any row.
    pub widest: usize,
    index: Option<Index>,
    /// The pairs of a launch. It follows the share of them that is shortlisted.
    at_once: Cell<u64>,
}

impl<'a> Source<'a> {
    /// Without `blocks`, all rows are in one. With `is_sampled`, the first members of a block are a random sample.
    pub fn new(
        table: &'a Resident<'a>,
        way: usize,
        blocks: Option<&Blocks>,
        pairing: Pairing,
        is_sampled: bool,
    ) -> Result<Self> {
        let device = table.env.device;
        let [left, right] = table.rows;
        let ranges = reserve::from_fn(left, |row| {
            let among = if pairing == Pairing::Later { row + 1..right } else { 0..right };
            let range = blocks
                .map_or(among.clone(), |blocks| blocks.range_among(blocks.keys(0)[row], among));
            [range.start as u32, range.end as u32]
        })?;
        let mut members = match blocks {
            Some(blocks) => reserve::to_vec(&blocks.members),
            None => reserve::from_fn(right, |row| row as u32),
        }?;
        if is_sampled {
            let key = |row: u32| blocks.map(|blocks| blocks.keys(1)[row as usize]);
            let random = Generator::new(salt());
            members
                .par_chunk_by_mut(|&a, &b| key(a) == key(b))
                .for_each(|block| shuffle(block, random));
        }

        let members = Buffer::upload(device, &members)?;
        let sketches = Buffer::unfilled(device, members.len() * table.rules.len())?;
        let gather =
            GatherSketches { from: table.sketches(1), rows: members.span(), to: sketches.span() };
        // SAFETY: the members are right rows, and the copy has a place for each of their cells.
        unsafe { device.for_each(sketches.len(), gather) }?;
        let index = table
            .indexed_column()
            .map(|(_, [_, vectors])| Index::new(vectors, &members))
            .transpose()?;
        Ok(Self {
            table,
            way,
            members,
            sketches,
            ranges: Buffer::upload(device, &ranges)?,
            widest: blocks.map_or(right, |blocks| blocks.widest),
            index,
            at_once: Cell::new(SHORTLIST_VALUES as u64),
        })
    }

    /// Hands `sink` the pairs of some left rows with one in `stride` of their partners, until it is full.
    ///
    /// # Safety
    ///
    /// The sink is live and no matrix, and these `rows` are its queries.
    pub unsafe fn verify(
        &self,
        rows: Range<usize>,
        sink: Sink,
        stride: usize,
        budget: Budget,
    ) -> Result<()> {
        let table = self.table;
        let device = table.env.device;
        if self.widest < stride {
            return Ok(());
        }
        let partners = Partners {
            ranges: self.ranges.span().part(rows.start, rows.len()),
            stride: stride as u32,
        };
        let ends = Buffer::unfilled(device, rows.len())?;
        let count_pairs = CountPairs { partners, ends: ends.span() };
        // SAFETY: there is a range and an end for each row.
        let pairs =
            unsafe { Scanner::for_items(device, rows.len())?.total(rows.len(), count_pairs) }?
                as u64;
        // The index takes whole queries, so it must know where their pairs end.
        let query_ends = if self.index.is_some() { ends.download()? } else { Vec::new() };
        let is_direct = self.index.is_some() && table.rules.len() == 1;
        let capacity = match is_direct {
            true => 0,
            false => self.capacity(budget).min(pairs as usize),
        };

        let mut first = 0;
        while first < pairs {
            let mut end = pairs.min(first + self.at_once.get());
            let query_of = |pair: u64| query_ends.partition_point(|&end| end <= pair);
            let queries = query_of(first)..query_of(end - 1) + 1;
            end = query_ends.get(queries.end - 1).map_or(end, |&whole| whole);

            let keys = Buffer::unfilled(device, capacity)?;
            let count = Buffer::<u64>::zeroed(device, 1)?;
            let filter = PairFilter {
                rules: table.rules.span(),
                left: table.sketches(0),
                right: Sketches { cells: self.sketches.span(), rows: self.members.len() },
                members: self.members.span(),
                partners,
                keys: table.keys.each_ref().map(|keys| keys.span()),
                ways: table.ways as u32,
                way: self.way as u32,
                sink,
                shortlist: PairList {
                    keys: keys.span(),
                    values: Span::EMPTY,
                    count: count.span(),
                    target_bits: table.bits(1),
                },
            };
            // SAFETY: the caller's contract, and the filter has the rows of this table.
            unsafe {
                match &self.index {
                    Some(index) => self.probe(index, filter, queries),
                    None => filter_all(device, filter, ends.span(), first..end),
                }
            }?;
            let listed = count.download()?[0] as usize;
            (table.env.poll)()?;
            self.adapt(end - first, listed, budget);
            if listed <= capacity {
                // SAFETY: the caller's contract, and the filter lists each pair once.
                unsafe { table.score(keys.truncate(listed), sink, budget) }?;
                // SAFETY: the caller's contract.
                let held = unsafe { device.download(sink.list.count) }?;
                first = if held.iter().any(|&held| held as usize > sink.list.keys.len()) {
                    pairs
                } else {
                    end
                };
            }
        }
        Ok(())
    }

    /// The pairs that a shortlist holds. With an index, those of one query must fit.
    fn capacity(&self, budget: Budget) -> usize {
        let columns = self.table.rules.len();
        let fitting = (SHORTLIST_VALUES / columns).min(budget.bytes / 4 / (8 * columns + 64));
        fitting.max(if self.index.is_some() { self.widest } else { 1 })
    }

    /// Sizes the next launch to half fill a shortlist, after one of so many `pairs` has `listed` so many.
    fn adapt(&self, pairs: u64, listed: usize, budget: Budget) {
        let engine = self.table.env.device.engine();
        let most = match engine.is_cpu() {
            true => THREAD_PAIRS * rayon::current_num_threads() as u64,
            false => LAUNCH_PAIRS * engine.multiprocessors() as u64,
        };
        let filling = pairs as f64 * self.capacity(budget) as f64 / (2 * listed) as f64;
        self.at_once.set((filling as u64).min(16 * self.at_once.get()).clamp(1, most));
    }

    /// Offers the filter the pairs of some `queries` that the index does not rule out.
    unsafe fn probe(&self, index: &Index, filter: PairFilter, queries: Range<usize>) -> Result<()> {
        let device = self.table.env.device;
        let (column, [vectors, _]) = self.table.indexed_column().expect("it has an index");
        let [threads, range] =
            if device.engine().is_emulated() { EMULATED_PROBE_SHAPE } else { PROBE_SHAPE };
        // Few partners need fewer threads and less shared memory, so more queries run at once.
        let partners = (self.widest as u32 / filter.partners.stride).next_multiple_of(4);
        let threads = (partners / THREAD_SUMS).next_power_of_two().max(2 * WARP).min(threads);
        let range = range.min(partners);
        let probe = ProbeIndex {
            filter,
            column,
            queries: vectors.view(),
            starts: index.starts.span(),
            postings: index.postings.span(),
            first: queries.start as u32,
            range,
        };
        if device.engine().is_cpu() {
            // SAFETY: the caller's contract.
            return queries
                .into_par_iter()
                .try_for_each(|query| unsafe { probe_on_cpu(&probe, query as u32) });
        }
        let shape =
            Shape { blocks: queries.len(), threads, shared_bytes: 4 * probe.shared_words(threads) };
        // SAFETY: the caller's contract, and each block has its shared memory.
        unsafe { device.queue().launch(&probe, shape) }
    }
}

/// The Fisher-Yates shuffle.
fn shuffle(rows: &mut [u32], random: Generator) {
    let random = random.child(rows[0].into());
    (1..rows.len()).for_each(|at| rows.swap(at, random.below(at as u64, at as u64 + 1) as usize));
}

/// Offers the filter a range of the pairs whose queries have these `ends`.
unsafe fn filter_all(
    device: &Device,
    filter: PairFilter,
    ends: Span<u64>,
    pairs: Range<u64>,
) -> Result<()> {
    let lanes = if device.engine().is_cpu() { 1 } else { WARP };
    let items =
        (pairs.end - pairs.start).div_ceil(ITEM_PAIRS * u64::from(lanes)) * u64::from(lanes);
    // SAFETY: the caller's contract.
    unsafe {
        device.for_each(
            items as usize,
            FilterPairs { filter, ends, pairs: [pairs.start, pairs.end], lanes },
        )
    }
}

/// What a block of [`ProbeIndex`] does, on one core.
unsafe fn probe_on_cpu(probe: &ProbeIndex, query: u32) -> Result<()> {
    /// The sums that are looked at together, in a few vector instructions.
    const GROUP: usize = 32;
    // SAFETY: the caller's contract.
    unsafe {
        let [start, end] = probe.filter.partners.of(query);
        let lists = if start < end { probe.lists(query) } else { 0 };
        let mut readers = reserve::with_capacity(lists as usize)?;
        readers.extend((0..lists).map(|nth| probe.reader(query, nth, start, 0, 1)));
        let least = probe.least_sum(query);
        let mut sums = vec![0_u32; CPU_RANGE.min(end - start) as usize];
        for first in (start..end).step_by(CPU_RANGE as usize) {
            let sums = &mut sums[..CPU_RANGE.min(end - first) as usize];
            for reader in &mut readers {
                reader.read_until::<1>(first + sums.len() as u32, |position, product| {
                    let sum = &mut sums[(position - first) as usize];
                    *sum = sum.wrapping_add(product);
                });
            }
            for (group, from) in sums.chunks(GROUP).zip((first..).step_by(GROUP)) {
                if group.iter().fold(false, |any, &sum| any | (sum >= least)) {
                    let high = group.iter().zip(from..).filter(|&(&sum, _)| sum >= least);
                    high.for_each(|(&sum, position)| probe.offer(query, position, sum));
                }
            }
            sums.fill(0);
        }
    }
    Ok(())
}
