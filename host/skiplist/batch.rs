//! Running a batch of changes on a list that has room for it.
//!
//! Two optimistic launches run every operation, and defer those that meet contention. Many inserts
//! that are left are sorted and spliced in. Anything else runs in scattered order, in rounds whose sizes
//! keep the operations apart.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::skiplist::batch::{
    ANY_DEFERRED, Batch, COUNTERS, CROWDED, Elect, INSERT, ListDeferred, MIXED, REMOVE, RETURNED,
    Receipt, Settle, Tickets, UNSETTLED,
};
use gpu_kernels::skiplist::update::{Quick, Round, Thorough};

use super::key::Items;
use super::list::SkipList;
use super::options::{Heights, Op};
use super::splice::Splice;
use super::tuning::{FEWEST_SPLICED, JAMMED_SHARE, SMALLEST_ROUND, SPREAD_THREADS};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, optional};
use crate::primitives::Scanner;
use crate::slice::BufferSlice;

/// A batch of operations, with an element of each array for each key.
#[derive(Clone, Copy)]
pub(super) struct Changes<'a> {
    /// The code of every operation, or [`MIXED`].
    pub code: u8,
    pub keys: Items<'a>,
    pub values: Items<'a>,
    /// The nodes to reserve.
    pub reserve: usize,
    /// See [`Batch`].
    pub tickets: Option<&'a Buffer<u32>>,
    pub mixed: Option<Mixed<'a>>,
}

/// The operations of a mixed batch, and the memory for their results.
#[derive(Clone, Copy)]
pub(super) struct Mixed<'a> {
    pub ops: BufferSlice<'a, Op>,
    pub found: &'a Buffer<bool>,
    /// Zeroed.
    pub found_values: Items<'a>,
}

impl<'a> Changes<'a> {
    pub fn removals(keys: Items<'a>) -> Self {
        Self { code: REMOVE, keys, values: Items::NONE, reserve: 0, tickets: None, mixed: None }
    }

    /// Inserts, with a node reserved for each.
    pub fn inserts(keys: Items<'a>, values: Items<'a>) -> Self {
        Self { code: INSERT, values, reserve: keys.len(), ..Self::removals(keys) }
    }
}

/// The memory that running a batch needs, allocated before anything changes.
pub(super) struct Scratch {
    pub receipts: Buffer<Receipt>,
    pending: Buffer<u32>,
    counters: Buffer<u32>,
    scanner: Scanner,
}

impl Scratch {
    /// For batches of up to `len` operations.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            receipts: Buffer::unfilled(device, len)?,
            pending: Buffer::unfilled(device, len)?,
            counters: Buffer::unfilled(device, COUNTERS)?,
            scanner: Scanner::new(device)?,
        })
    }

    pub fn device(&self) -> &Device {
        self.receipts.device()
    }
}

/// The launches of one batch.
struct Launches<'a> {
    device: &'a Device,
    batch: Batch,
    keys: Items<'a>,
    scratch: &'a Scratch,
    /// For a batch that is sure to need it, to be launched before the host waits.
    settle: Option<Settle>,
    may_splice: bool,
    /// Whether some launch may have changed the list.
    has_begun: &'a mut bool,
}

impl Launches<'_> {
    /// Runs every operation to its end exactly once, and returns the counters.
    unsafe fn run_all(&mut self, is_optimistic: bool) -> Result<Vec<u32>> {
        let (batch, Scratch { pending, counters, scanner, .. }) = (self.batch, self.scratch);
        // SAFETY: the caller vouches for the batch, and there is room to list all of it.
        unsafe {
            if !is_optimistic {
                self.run_apart(Span::EMPTY, batch.len)?;
                return counters.download();
            }
            match batch.code {
                INSERT => self.device.for_each_with_table(batch.len, Quick::<INSERT>(batch)),
                REMOVE => self.device.for_each_with_table(batch.len, Quick::<REMOVE>(batch)),
                _ => self.device.for_each_with_table(batch.len, Quick::<MIXED>(batch)),
            }?;
            *self.has_begun = true;
            let (pending, passed_on) = (pending.span(), scanner.own_total());
            let list_deferred = ListDeferred { receipts: batch.receipts, pending };
            scanner.run(batch.len, list_deferred, passed_on)?;
            let most = if self.may_splice {
                (batch.len / JAMMED_SHARE).max(FEWEST_SPLICED)
            } else {
                batch.len
            };
            let engine = self.device.engine();
            let threads = if engine.is_cpu() {
                0
            } else {
                (2 * batch.len).min(SPREAD_THREADS * engine.multiprocessors())
            };
            let round = Round {
                pending,
                passed_on,
                most: most as u64,
                threads: threads as u32,
                first: 0,
                stride: 1,
                count: 0,
            };
            self.device.for_each(most.min(batch.len).max(threads), Thorough { batch, round })?;
            self.settle.map_or(Ok(()), |settle| scanner.run(batch.len, settle, Span::EMPTY))?;
            let counts = counters.download()?;
            if counts[ANY_DEFERRED] == 0 {
                return Ok(counts);
            }
            let deferred = scanner.total(batch.len, list_deferred)?;
            self.run_apart(pending.part(0, deferred), deferred)?;
            counters.download()
        }
    }

    /// Runs `count` operations that may contend: those that are `pending`, or else all.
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

impl SkipList {
    /// Runs `changes`, and returns about how many inserts met a crowded head. If inserts are likely to be
    /// `jammed`, they skip the optimistic launches.
    ///
    /// It sets `has_begun` once the list may have changed. After a failure from then on, the caller must
    /// drop the list or [finish the change](Self::finish_on_host).
    pub fn run(
        &mut self,
        changes: &Changes,
        scratch: &Scratch,
        jammed: bool,
        has_begun: &mut bool,
    ) -> Result<usize> {
        let (device, len) = (&self.device().clone(), changes.keys.len());
        if len == 0 {
            return Ok(0);
        }
        assert!(len <= scratch.receipts.len() && changes.reserve <= self.room());
        scratch.counters.fill_bytes(0)?;
        let batch = Batch {
            list: self.view(),
            codes: changes.mixed.map_or(Span::EMPTY, |mixed| mixed.ops.span().cast()),
            keys: changes.keys.column(),
            values: changes.values.column(),
            reserved: self.free.span().part(self.len, changes.reserve),
            tickets: changes.tickets.map_or(Span::EMPTY, Buffer::span),
            receipts: scratch.receipts.span().part(0, len),
            code: changes.code,
            counters: scratch.counters.span(),
            found: changes.mixed.map_or(Span::EMPTY, |mixed| mixed.found.span()),
            found_values: changes.mixed.map_or(Column::NONE, |mixed| mixed.found_values.column()),
            first_bid: self.take_bids(if changes.code == REMOVE { 0 } else { len }),
            len,
        };
        let may_splice = changes.code == INSERT && self.heights == Heights::Learned;
        let is_optimistic = !(self.model.is_none() || jammed && may_splice);
        if !is_optimistic && changes.code == MIXED {
            // Every operation starts as deferred, so that a recovery can tell which have run.
            scratch.receipts.fill_bytes(u8::MAX)?;
        }
        let settle = (is_optimistic && changes.code != INSERT).then(|| Settle {
            taken: self.free.span().part(0, self.len + changes.reserve),
            counters: batch.counters,
            ..self.settling(batch.receipts, batch.values, batch.first_bid)
        });
        let mut launches =
            Launches { device, batch, keys: changes.keys, scratch, settle, may_splice, has_begun };
        // SAFETY: the list is exclusively borrowed, the reserved nodes are free, and every scratch
        // buffer has an element for each operation.
        let counts = unsafe { launches.run_all(is_optimistic) }?;
        self.len += changes.reserve;
        if settle.is_some() && counts[ANY_DEFERRED] == 0 {
            self.len -= counts[RETURNED] as usize;
        } else if changes.code != INSERT || counts[UNSETTLED] != 0 {
            // SAFETY: every operation has left its receipt.
            unsafe {
                self.settle(batch.receipts, batch.values, batch.first_bid, &scratch.scanner)
            }?;
        }
        Ok(counts[CROWDED] as usize)
    }

    /// As [`run`](Self::run), for a new list that the caller drops if this fails.
    pub fn run_alone(&mut self, changes: &Changes) -> Result<usize> {
        self.run(changes, &Scratch::new(self.device(), changes.keys.len())?, false, &mut false)
    }

    /// Numbers the one-byte flags that equal `wanted`, and counts them.
    pub fn tickets<F: Copy>(
        &self,
        flags: BufferSlice<F>,
        wanted: u8,
    ) -> Result<(Buffer<u32>, usize)> {
        let flags = flags.span().cast::<u8>();
        let tickets = Buffer::unfilled(self.device(), flags.len())?;
        let scan = Tickets { flags, tickets: tickets.span(), wanted };
        // SAFETY: the flags are live, and there is a ticket for each.
        let count = unsafe { Scanner::new(self.device())?.total(flags.len(), scan) }?;
        Ok((tickets, count))
    }

    /// Acts on `receipts`, while the length counts every node that has been handed out.
    ///
    /// # Safety
    ///
    /// The arguments are as [`Settle`] needs them.
    pub unsafe fn settle(
        &mut self,
        receipts: Span<Receipt>,
        values: Column,
        first_bid: u64,
        scanner: &Scanner,
    ) -> Result<()> {
        let settle = self.settling(receipts, values, first_bid);
        // SAFETY: the caller's contract, and the list is exclusively borrowed.
        self.len -= unsafe { scanner.total(receipts.len(), settle) }?;
        Ok(())
    }

    fn settling(&self, receipts: Span<Receipt>, values: Column, first_bid: u64) -> Settle {
        let taken = self.free.span().part(0, self.len);
        Settle { list: self.view(), receipts, values, first_bid, taken, counters: Span::EMPTY }
    }

    /// Finds, for each key that is present, its first occurrence that is not `excluded`.
    pub fn elect(
        &mut self,
        keys: Items,
        excluded: Option<&Buffer<bool>>,
        election: &Election,
    ) -> Result<()> {
        let highest_bid = self.take_bids(keys.len()) + keys.len() as u64 - 1;
        let holders = election.holders.span();
        let bid = Elect {
            list: self.view(),
            keys: keys.column(),
            holders,
            excluded: excluded.map_or(Span::EMPTY, Buffer::span),
            won: Span::EMPTY,
            highest_bid,
        };
        // SAFETY: the list is exclusively borrowed, and the election has an element for each key.
        unsafe {
            self.device().for_each(keys.len(), bid)?;
            self.device().for_each(keys.len(), Elect { won: election.won.span(), ..bid })
        }
    }
}

/// The memory of [`SkipList::elect`], allocated before the batch that it reports on.
pub(super) struct Election {
    holders: Buffer<u32>,
    pub won: Buffer<bool>,
}

impl Election {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { holders: Buffer::unfilled(device, len)?, won: Buffer::unfilled(device, len)? })
    }
}

/// The launches, with their sizes, that run `count` operations once each in an order that scatters
/// neighbours. Rounds of inserts grow fourfold, so about three meet in each gap that the earlier
/// rounds left. Rounds of removals shrink fourfold, so runs of marked nodes stay as short.
fn rounds(
    batch: Batch,
    pending: Span<u32>,
    count: usize,
) -> impl Iterator<Item = (usize, Thorough)> {
    let (count, mut next) = (count as u64, 0);
    let stride = scattering_stride(count);
    std::iter::from_fn(move || {
        let (first, left) = (next, count - next);
        let growing = if batch.code == REMOVE { left } else { 3 * first };
        let shrinking = if batch.code == INSERT { left } else { left - left / 4 };
        let size = growing.min(shrinking).max(SMALLEST_ROUND).min(left);
        next += size;
        let round =
            Round { pending, passed_on: Span::EMPTY, most: 0, threads: 0, first, stride, count };
        (size > 0).then_some((size as usize, Thorough { batch, round }))
    })
}

/// A stride near the golden section of `count` that visits every index.
fn scattering_stride(count: u64) -> u64 {
    let coprime = |&stride: &u64| {
        let (mut a, mut b) = (count, stride);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    ((count as f64 * 0.618_033_988_75) as u64..).find(coprime).unwrap_or(1)
}
