//! Running a batch of changes on a list that has the capacity for it.
//!
//! Two optimistic launches, the fast path and the slow path, try every operation, and defer those that
//! meet contention. If many inserts are deferred, they are sorted and spliced in. Any other deferred
//! operations run in rounds, in an order that keeps neighbouring keys apart.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::{
    ANY_DEFERRED, AssignNodes, COUNTERS, CROWDED, ChangeBatch, Commit, FindFirstOccurrences,
    INSERT, ListDeferred, LogEntry, MIXED, NEEDS_COMMIT, REMOVE, RETURNED,
};
use gpu_kernels::skiplist::update::{FastPath, SlowPath, SlowPathRound};

use super::key::{MapKeys, MapValues};
use super::list::SkipList;
use super::options::{Heights, Op};
use super::splice::Splice;
use super::tuning::{CONTENDED_SHARE, FEWEST_SPLICED, SMALLEST_ROUND, SPREAD_THREADS};
use crate::error::optional;
use crate::primitives::Scanner;
use crate::{Buffer, BufferSlice, Device, Result};

/// A batch of operations, with an element of each array for each key.
#[derive(Clone, Copy)]
pub(super) struct Changes<'a, W> {
    /// The code of every operation, or [`MIXED`].
    pub code: u8,
    pub keys: MapKeys<'a, W>,
    pub values: MapValues<'a>,
    /// The number of nodes to reserve.
    pub reserve: usize,
    /// See [`ChangeBatch`].
    pub assignments: Option<&'a Buffer<u32>>,
    pub mixed: Option<Mixed<'a>>,
}

/// The operations of a mixed batch, and the memory for their results.
#[derive(Clone, Copy)]
pub(super) struct Mixed<'a> {
    pub ops: BufferSlice<'a, Op>,
    pub found: &'a Buffer<bool>,
    /// Receives the value that each look-up found. It starts zeroed.
    pub found_values: MapValues<'a>,
}

impl<'a, W: Word> Changes<'a, W> {
    pub fn removals(keys: MapKeys<'a, W>) -> Self {
        Self {
            code: REMOVE,
            keys,
            values: MapValues::NONE,
            reserve: 0,
            assignments: None,
            mixed: None,
        }
    }

    /// Inserts, with a node reserved for each.
    pub fn inserts(keys: MapKeys<'a, W>, values: MapValues<'a>) -> Self {
        Self { code: INSERT, values, reserve: keys.len(), ..Self::removals(keys) }
    }
}

/// The memory that running a batch needs, allocated before anything changes.
pub(super) struct BatchScratch {
    pub log: Buffer<LogEntry>,
    pending: Buffer<u32>,
    counters: Buffer<u32>,
    scanner: Scanner,
}

impl BatchScratch {
    /// For batches of up to `len` operations.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            log: Buffer::unfilled(device, len)?,
            pending: Buffer::unfilled(device, len)?,
            counters: Buffer::unfilled(device, COUNTERS)?,
            scanner: Scanner::new(device)?,
        })
    }

    pub fn device(&self) -> &Device {
        self.log.device()
    }
}

/// The launches of one batch.
struct Launches<'a, W> {
    device: &'a Device,
    batch: ChangeBatch<W>,
    keys: MapKeys<'a, W>,
    scratch: &'a BatchScratch,
    /// The commit, if the batch is likely to need one. It is then launched before the host waits for the
    /// counters.
    commit: Option<Commit<W>>,
    may_splice: bool,
    /// Whether some launch may have changed the list.
    has_begun: &'a mut bool,
}

impl<W: Word> Launches<'_, W> {
    /// Runs every operation to its end exactly once, and returns the counters.
    unsafe fn run_all(&mut self, is_optimistic: bool) -> Result<Vec<u32>> {
        let batch = self.batch;
        let BatchScratch { pending, counters, scanner, .. } = self.scratch;
        // SAFETY: the caller vouches for the batch, and `pending` can list all of it.
        unsafe {
            if !is_optimistic {
                self.run_apart(Span::EMPTY, batch.len)?;
                return self.commit_and_count();
            }
            match batch.code {
                INSERT => self.device.for_each_with_table(batch.len, FastPath::<INSERT, W>(batch)),
                REMOVE => self.device.for_each_with_table(batch.len, FastPath::<REMOVE, W>(batch)),
                _ => self.device.for_each_with_table(batch.len, FastPath::<MIXED, W>(batch)),
            }?;
            *self.has_begun = true;
            let pending = pending.span();
            let list_deferred = ListDeferred { log: batch.log, pending };
            let most = if self.may_splice {
                (batch.len / CONTENDED_SHARE).max(FEWEST_SPLICED)
            } else {
                usize::MAX
            };
            let mut round = SlowPathRound {
                pending: Span::EMPTY,
                pending_count: Span::EMPTY,
                most: most as u64,
                threads: 0,
                first: 0,
                stride: 1,
                count: 0,
            };
            let mut items = batch.len;
            // Listing the deferred operations takes two launches. That pays only if the device cannot
            // give every operation a thread at once.
            let engine = self.device.engine();
            let threads = SPREAD_THREADS * engine.multiprocessors();
            if !engine.is_cpu() && batch.len > threads {
                let pending_count = scanner.own_total();
                scanner.run(batch.len, list_deferred, pending_count)?;
                round = SlowPathRound { pending, pending_count, threads: threads as u32, ..round };
                items = most.clamp(threads, batch.len);
            }
            self.device.for_each(items, SlowPath { batch, round })?;
            let counts = self.commit_and_count()?;
            if counts[ANY_DEFERRED] == 0 {
                return Ok(counts);
            }
            let deferred = scanner.total(batch.len, list_deferred)?;
            self.run_apart(pending.part(0, deferred), deferred)?;
            counters.download()
        }
    }

    /// Launches the commit if there is one, and waits for the counters.
    unsafe fn commit_and_count(&self) -> Result<Vec<u32>> {
        if let Some(commit) = self.commit {
            // SAFETY: the caller vouches for the batch, and a commit does nothing if any of it is deferred.
            unsafe { self.scratch.scanner.run(self.batch.len, commit, Span::EMPTY) }?;
        }
        self.scratch.counters.download()
    }

    /// Runs `count` operations by splicing or in rounds, so that they do not contend. They are those in
    /// `pending`, or all if that is empty.
    unsafe fn run_apart(&mut self, pending: Span<u32>, count: usize) -> Result<()> {
        // SAFETY: the caller vouches for the batch, and for the operations that it lists.
        unsafe {
            if self.may_splice
                && count >= FEWEST_SPLICED
                && let Some(splice) = optional(Splice::new(self.device, self.keys, pending))?
            {
                return splice.run(self.batch, &self.scratch.scanner, || *self.has_begun = true);
            }
            for (size, round) in rounds(self.batch, pending, count) {
                self.device.for_each(size, round)?;
                *self.has_begun = true;
            }
        }
        Ok(())
    }
}

impl<W: Word> SkipList<W> {
    /// Runs `changes`, and returns about how many inserts met a crowded head. If `is_contended`,
    /// inserts are expected to contend, and skip the optimistic launches.
    ///
    /// It sets `has_begun` once the list may have changed. After a failure from then on, the caller
    /// must drop the list or [finish the change](Self::finish_on_host).
    pub fn run(
        &mut self,
        changes: &Changes<W>,
        scratch: &BatchScratch,
        is_contended: bool,
        has_begun: &mut bool,
    ) -> Result<usize> {
        let device = &self.device().clone();
        let len = changes.keys.len();
        if len == 0 {
            return Ok(0);
        }
        assert!(len <= scratch.log.len() && changes.reserve <= self.spare_capacity());
        scratch.counters.fill_bytes(0)?;
        let batch = ChangeBatch {
            list: self.view(),
            codes: changes.mixed.map_or(Span::EMPTY, |mixed| mixed.ops.span().cast()),
            keys: changes.keys.column(),
            values: changes.values.column(),
            reserved: self.free.span().part(self.len, changes.reserve),
            assignments: changes.assignments.map_or(Span::EMPTY, Buffer::span),
            log: scratch.log.span().part(0, len),
            code: changes.code,
            counters: scratch.counters.span(),
            found: changes.mixed.map_or(Span::EMPTY, |mixed| mixed.found.span()),
            found_values: changes.mixed.map_or(Column::NONE, |mixed| mixed.found_values.column()),
            first_sequence: self.take_sequence_numbers(if changes.code == REMOVE {
                0
            } else {
                len
            }),
            len,
        };
        let may_splice = changes.code == INSERT && self.heights == Heights::Learned;
        let is_optimistic = !(self.model.is_none() || is_contended && may_splice);
        if !is_optimistic && changes.code == MIXED {
            // Every operation starts as deferred, so that a recovery can tell which have run.
            scratch.log.fill_bytes(u8::MAX)?;
        }
        let commits_early =
            if changes.code == INSERT { self.expects_commit } else { is_optimistic };
        let commit = commits_early.then(|| Commit {
            taken: self.free.span().part(0, self.len + changes.reserve),
            counters: batch.counters,
            ..self.commit_kernel(batch.log, batch.values, batch.first_sequence)
        });
        let mut launches =
            Launches { device, batch, keys: changes.keys, scratch, commit, may_splice, has_begun };
        // SAFETY: the list is exclusively borrowed, the reserved nodes are free, and every scratch
        // buffer has an element for each operation.
        let counts = unsafe { launches.run_all(is_optimistic) }?;
        self.len += changes.reserve;
        if changes.code == INSERT {
            self.expects_commit = counts[NEEDS_COMMIT] != 0;
        }
        if commit.is_some() && counts[ANY_DEFERRED] == 0 {
            self.len -= counts[RETURNED] as usize;
        } else if changes.code != INSERT || counts[NEEDS_COMMIT] != 0 {
            // SAFETY: every operation has written its log entry.
            unsafe {
                self.commit(batch.log, batch.values, batch.first_sequence, &scratch.scanner)
            }?;
        }
        Ok(counts[CROWDED] as usize)
    }

    /// As [`run`](Self::run), for a new list that the caller drops if this fails.
    pub fn run_alone(&mut self, changes: &Changes<W>) -> Result<usize> {
        self.run(changes, &BatchScratch::new(self.device(), changes.keys.len())?, false, &mut false)
    }

    /// Gives each operation whose one-byte flag equals `wanted` an index among the reserved nodes.
    /// Returns those indices, and how many nodes to reserve.
    pub fn assign_nodes<F: Copy>(
        &self,
        flags: BufferSlice<F>,
        wanted: u8,
    ) -> Result<(Buffer<u32>, usize)> {
        let flags = flags.span().cast::<u8>();
        let assignments = Buffer::unfilled(self.device(), flags.len())?;
        let scan = AssignNodes { flags, assignments: assignments.span(), wanted };
        // SAFETY: the flags are live, and `assignments` has an element for each.
        let count = unsafe { Scanner::new(self.device())?.total(flags.len(), scan) }?;
        Ok((assignments, count))
    }

    /// Commits `log`. The length must count every reserved node, and is reduced by those that return to
    /// the pool.
    ///
    /// # Safety
    ///
    /// The arguments are as [`Commit`] needs them.
    pub unsafe fn commit(
        &mut self,
        log: Span<LogEntry>,
        values: Column,
        first_sequence: u64,
        scanner: &Scanner,
    ) -> Result<()> {
        let commit = self.commit_kernel(log, values, first_sequence);
        // SAFETY: the caller's contract, and the list is exclusively borrowed.
        self.len -= unsafe { scanner.total(log.len(), commit) }?;
        Ok(())
    }

    fn commit_kernel(&self, log: Span<LogEntry>, values: Column, first_sequence: u64) -> Commit<W> {
        let taken = self.free.span().part(0, self.len);
        Commit { list: self.view(), log, values, first_sequence, taken, counters: Span::EMPTY }
    }

    /// Finds, for each key that is present, its first occurrence that is not `excluded`.
    pub fn find_first_occurrences(
        &mut self,
        keys: MapKeys<W>,
        excluded: Option<&Buffer<bool>>,
        firsts: &FirstOccurrences,
    ) -> Result<()> {
        let highest_sequence = self.take_sequence_numbers(keys.len()) + keys.len() as u64 - 1;
        let holders = firsts.holders.span();
        let claim = FindFirstOccurrences {
            list: self.view(),
            keys: keys.column(),
            holders,
            excluded: excluded.map_or(Span::EMPTY, Buffer::span),
            is_first: Span::EMPTY,
            highest_sequence,
        };
        // SAFETY: the list is exclusively borrowed, and `firsts` has an element for each key.
        unsafe {
            self.device().for_each(keys.len(), claim)?;
            self.device().for_each(
                keys.len(),
                FindFirstOccurrences { is_first: firsts.is_first.span(), ..claim },
            )
        }
    }
}

/// The memory of [`SkipList::find_first_occurrences`], allocated before the batch that it reports on.
pub(super) struct FirstOccurrences {
    holders: Buffer<u32>,
    pub is_first: Buffer<bool>,
}

impl FirstOccurrences {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            holders: Buffer::unfilled(device, len)?,
            is_first: Buffer::unfilled(device, len)?,
        })
    }
}

/// The launches that run `count` operations once each, with the size of each launch. Their order
/// scatters neighbouring keys. Each round of inserts is three times all earlier rounds together, so
/// about three inserts meet in each gap. Each round of removals takes three quarters of those that are
/// left, so few consecutive nodes are marked at once.
fn rounds<W: Word>(
    batch: ChangeBatch<W>,
    pending: Span<u32>,
    count: usize,
) -> impl Iterator<Item = (usize, SlowPath<W>)> {
    let count = count as u64;
    let mut next = 0;
    let stride = scattering_stride(count);
    std::iter::from_fn(move || {
        let first = next;
        let left = count - next;
        let growing = if batch.code == REMOVE { left } else { 3 * first };
        let shrinking = if batch.code == INSERT { left } else { left - left / 4 };
        let size = growing.min(shrinking).max(SMALLEST_ROUND).min(left);
        next += size;
        let round = SlowPathRound {
            pending,
            pending_count: Span::EMPTY,
            most: 0,
            threads: 0,
            first,
            stride,
            count,
        };
        (size > 0).then_some((size as usize, SlowPath { batch, round }))
    })
}

/// A stride near `count` divided by the golden ratio. It is coprime to `count`, so its multiples visit
/// every index.
fn scattering_stride(count: u64) -> u64 {
    let coprime = |&stride: &u64| {
        let mut a = count;
        let mut b = stride;
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    ((count as f64 * 0.618_033_988_75) as u64..).find(coprime).unwrap_or(1)
}
