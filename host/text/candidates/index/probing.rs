//! Probing an index with a block of queries, and handing what it finds to the verifier.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::index::probe::{
    CountChunks, DistinctPairs, FindBuckets, Probes, QueryClass, ScanChunks,
};

use super::bound::EditBound;
use super::scheme::LengthClass;
use super::{Index, IndexedPiece, on_cpu};
use crate::primitives::Scanner;
use crate::text::input::SortedRange;
use crate::text::tuning::{
    CPU_CHUNK, GPU_CHUNK, HELD_CANDIDATES, LAUNCH_PROBES, PROBE_ENTRIES, THREAD_PROBES,
};
use crate::text::verify::{BatchSize, Grid};
use crate::{Buffer, Result};

/// Queries of about one length, and their probes.
struct Prober<'a> {
    grid: &'a Grid<'a>,
    bound: &'a EditBound<'a>,
    queries: &'a SortedRange<'a>,
    classes: Vec<QueryClass>,
    /// All but the parts that each batch has of its own.
    probes: Probes,
}

impl Index {
    /// Hands the grid's sink each pair within `bound`.
    ///
    /// # Safety
    ///
    /// As for [`Verifier::grid`](crate::text::verify::Verifier::grid). The sink is a list, the grid's
    /// targets are those of this index, and that serves the `bound`.
    pub(super) unsafe fn verify(
        &self,
        bound: &EditBound,
        grid: &Grid,
        piece: &IndexedPiece,
    ) -> Result<()> {
        let device = grid.env.device;
        let is_cpu = device.engine().is_cpu();
        let sketches = piece.sketches(grid.queries.piece)?;
        for queries in grid.queries.length_classes() {
            let lengths = queries.lengths().map(|(len, count)| (len - piece.header, count));
            let mut classes = Vec::new();
            let mut runs = Vec::new();
            let mut next = QueryClass { before: 0, position: 0, probes: 0, first_run: 0, runs: 0 };
            for class in LengthClass::all(bound, lengths) {
                let (own, probes) = self.scheme.probes(bound, class);
                classes.push(QueryClass { probes, runs: own.len() as u32, ..next });
                crate::reserve::extend_from_slice(&mut runs, &own)?;
                next.before += class.count as u64 * u64::from(probes);
                next.position += class.count as u32;
                next.first_run = runs.len() as u32;
            }
            let probing = Vec::from_iter(classes.iter().copied().filter(|class| class.probes > 0));
            let probing = Buffer::upload(device, &probing)?;
            let runs = Buffer::upload(device, &runs)?;
            let probes = Probes {
                edits: bound.edits,
                index: self.view(),
                targets: self.piece.view(grid.targets.piece),
                queries: piece.view(queries.piece),
                sketches: sketches.span(),
                order: queries.view().order,
                classes: probing.span(),
                runs: runs.span(),
                first: 0,
                found: Span::EMPTY,
                chunk: if is_cpu { CPU_CHUNK } else { GPU_CHUNK },
                is_interleaved: !is_cpu,
                sink: grid.sink,
                pairs: Span::EMPTY,
                target_bits: grid.sink.list.target_bits,
                count: Span::EMPTY,
            };
            // SAFETY: the caller's contract, and the buffers above are live.
            unsafe { Prober { grid, bound, queries: &queries, classes, probes }.run() }?;
        }
        Ok(())
    }
}

impl Prober<'_> {
    /// The most probes that are made at once.
    fn most_probes(&self) -> usize {
        if self.probes.is_interleaved {
            LAUNCH_PROBES
        } else {
            THREAD_PROBES * rayon::current_num_threads()
        }
    }

    /// The probes of the queries before `position`.
    fn probes_before(&self, position: usize) -> u64 {
        let class = self.classes
            [self.classes.partition_point(|class| class.position as usize <= position) - 1];
        class.before + (position as u64 - u64::from(class.position)) * u64::from(class.probes)
    }

    /// Takes the queries in batches. All the candidates of a query are in one, so that repeats can be dropped.
    unsafe fn run(&self) -> Result<()> {
        let budget = self.grid.budget;
        let count = self.queries.count();

        // A probe of a long query hashes more symbols.
        let at_once =
            self.most_probes() / (1 + self.queries.stats().longest as usize / 512).min(64);
        let mut most = at_once.min(budget.bytes / 128) as u64;
        let capacity =
            HELD_CANDIDATES.min(budget.bytes / 256).min(4 * count * self.grid.targets.count());
        let mut capacity = capacity.max(1);
        let mut first = 0;
        while first < count {
            let before = self.probes_before(first);
            let fits = |more: usize| self.probes_before(first + more + 1) - before <= most;
            let batch =
                first..first + gpu_kernels::device::partition_point(count - first, fits).max(1);
            let probes = before..self.probes_before(batch.end);
            // SAFETY: the caller's contract.
            match unsafe { self.candidates(probes.clone(), capacity) }? {
                None if batch.len() == 1 => capacity *= 4,
                None => most = (probes.end - probes.start) / 4,
                Some(pairs) => {
                    // SAFETY: the caller's contract, and the pairs are those of the batch.
                    if unsafe { self.score(pairs, &batch) }? {
                        return Ok(());
                    }
                    first = batch.end;
                }
            }
        }
        Ok(())
    }

    /// The pairs that some `probes` find, with repeats; or `None` if they are more than `capacity`.
    unsafe fn candidates(
        &self,
        probes: Range<u64>,
        capacity: usize,
    ) -> Result<Option<Buffer<u64>>> {
        let env = self.grid.env;
        let device = env.device;
        let found = Buffer::unfilled(device, (probes.end - probes.start) as usize)?;
        let first_chunks = Buffer::unfilled(device, found.len())?;
        let pairs = Buffer::unfilled(device, capacity)?;
        let count = Buffer::<u64>::zeroed(device, 1)?;
        let probes = Probes {
            first: probes.start,
            found: found.span(),
            pairs: pairs.span(),
            count: count.span(),
            ..self.probes
        };
        let number = CountChunks {
            found: found.span(),
            chunk: probes.chunk,
            first_chunks: first_chunks.span(),
        };
        // SAFETY: the caller's contract, and both arrays have an element for each probe.
        let chunks = unsafe {
            match device.engine().is_cpu() {
                true => on_cpu::probe(&probes),
                false => device.for_each(found.len(), FindBuckets(probes))?,
            }
            Scanner::for_items(device, found.len())?.total(found.len(), number)
        }?;
        let at_once = self.most_probes() * PROBE_ENTRIES / probes.chunk as usize;
        let mut first = 0;
        loop {
            let scan =
                ScanChunks { probes, first_chunks: first_chunks.span(), first: first as u64 };
            // SAFETY: the caller's contract, and the chunks have been numbered.
            unsafe { device.for_each(at_once.min(chunks - first), scan) }?;
            let listed = count.download()?[0] as usize;
            (env.poll)()?;
            first += at_once;
            if listed > capacity || first >= chunks {
                return Ok((listed <= capacity).then(|| pairs.truncate(listed)));
            }
        }
    }

    /// Has the verifier score the distinct `pairs` of a `batch` of queries. Returns whether the sink is full.
    unsafe fn score(&self, mut pairs: Buffer<u64>, batch: &Range<usize>) -> Result<bool> {
        let Grid { env, sink, .. } = *self.grid;
        let device = env.device;
        if pairs.is_empty() {
            return Ok(false);
        }
        let target_bits = self.probes.target_bits;
        let query_bits = self.queries.piece.range.len().next_power_of_two().ilog2();
        device.sort(&mut pairs, &mut Buffer::empty(device), query_bits + target_bits)?;
        let queries = Buffer::unfilled(device, pairs.len())?;
        let targets = Buffer::unfilled(device, pairs.len())?;
        let distinct = DistinctPairs {
            pairs: pairs.span(),
            target_bits,
            queries: queries.span(),
            targets: targets.span(),
        };
        // SAFETY: the pairs are sorted, and both arrays have an element for each.
        let count =
            unsafe { Scanner::for_items(device, pairs.len())?.total(pairs.len(), distinct) }?;

        let longest = self.queries.len_at(batch.end - 1);
        let longest_target = self.grid.targets.stats().longest;
        let excess = self.bound.for_target(longest - self.probes.queries.header);
        let typical = f64::from(self.queries.len_at(batch.start + batch.len() / 2));
        let longest = [longest, longest_target.min(longest + excess.unwrap_or(longest_target))];
        let size = BatchSize { count, cells: count as f64 * typical * typical, longest };
        let lists = [queries.span(), targets.span()].map(|list| list.part(0, count));
        // SAFETY: the caller's contract, and the pairs are of the grid's pieces.
        unsafe {
            self.bound.verifier.pairs(&self.grid.pairs().listed(lists, size))?;
            Ok(device.download(sink.list.count)?[0] as usize > sink.list.keys.len())
        }
    }
}
