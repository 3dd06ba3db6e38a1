//! Running a batch of changes on a table that has room for it.
//!
//! Two optimistic launches run every operation, and defer those that meet contention. What is left
//! runs in scattered order, in rounds whose sizes keep the operations apart.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::skiplist::batch::{
    ANY_DEFERRED, Batch, COUNTERS, CROWDED, Elect, INSERT, ListDeferred, MIXED, REMOVE, Settle,
    UNSETTLED,
};
use gpu_kernels::skiplist::update::{Quick, Round, Thorough};

use super::key::Items;
use super::table::Table;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::primitives::Scanner;

/// Operations in the smallest round. Even if they all meet at one link, they are soon done.
const SMALLEST_ROUND: u64 = 32;

/// A batch of operations. Its spans are live on the table's device, with an element for each key.
#[derive(Clone, Copy)]
pub(super) struct Changes {
    /// The code of every operation, or [`MIXED`].
    pub code: u8,
    pub keys: Items,
    pub values: Column,
    /// The nodes to reserve.
    pub reserve: usize,
    /// See [`Batch`] for these four.
    pub tickets: Span<u32>,
    pub codes: Span<u8>,
    pub found: Span<bool>,
    pub found_values: Column,
}

impl Changes {
    pub fn removals(keys: Items) -> Self {
        let (tickets, codes, found) = (Span::EMPTY, Span::EMPTY, Span::EMPTY);
        Self {
            code: REMOVE,
            keys,
            values: Column::NONE,
            reserve: 0,
            tickets,
            codes,
            found,
            found_values: Column::NONE,
        }
    }

    /// Inserts, with a node reserved for each.
    pub fn inserts(keys: Items, values: Column) -> Self {
        Self { code: INSERT, values, reserve: keys.len, ..Self::removals(keys) }
    }
}

impl Table {
    /// Runs `changes`, and returns about how many inserts met a crowded entry. If `jammed`, the
    /// optimistic launches are skipped. All memory is allocated before anything changes.
    pub fn run(&mut self, changes: &Changes, jammed: bool) -> Result<usize> {
        let (device, len) = (self.device().clone(), changes.keys.len);
        if len == 0 {
            return Ok(0);
        }
        let (receipts, pending) =
            (Buffer::unfilled(&device, len)?, Buffer::unfilled(&device, len)?);
        let (counters, scanner) = (Buffer::zeroed(&device, COUNTERS)?, Scanner::new(&device)?);
        let batch = Batch {
            list: self.view(),
            codes: changes.codes,
            keys: changes.keys.column,
            values: changes.values,
            reserved: self.free.span().part(self.len, changes.reserve),
            tickets: changes.tickets,
            receipts: receipts.span(),
            code: changes.code,
            counters: counters.span(),
            found: changes.found,
            found_values: changes.found_values,
            first_bid: self.take_bids(len),
            len,
        };
        let list_deferred = ListDeferred { receipts: receipts.span(), pending: pending.span() };
        let taken = self.free.span().part(0, self.len + changes.reserve);
        self.high_water = self.high_water.max(taken.len());

        // SAFETY: the table is exclusively borrowed, the reserved nodes are free, and every scratch
        // buffer has an element for each operation. Each operation runs to its end exactly once.
        unsafe {
            if jammed || self.model.is_empty() {
                run_in_rounds(&device, batch, Span::EMPTY, len)?;
            } else {
                run_quickly(&device, batch)?;
                scanner.run(len, list_deferred, scanner.own_total())?;
                let round = Round {
                    pending: pending.span(),
                    passed_on: scanner.own_total(),
                    first: 0,
                    stride: 1,
                    count: 0,
                };
                device.for_each(len, Thorough { batch, round })?;
            }
            let mut counts = counters.download()?;

            if counts[ANY_DEFERRED] != 0 {
                let deferred = scanner.total(len, list_deferred)?;
                run_in_rounds(&device, batch, pending.span(), deferred)?;
                counts = counters.download()?;
            }
            let unsettled = changes.code != INSERT || counts[UNSETTLED] != 0;
            let returned =
                if unsettled { scanner.total(len, Settle { batch, taken })? } else { 0 };
            self.len = taken.len() - returned;
            Ok(counts[CROWDED] as usize)
        }
    }

    /// The first of `count` new bids.
    fn take_bids(&mut self, count: usize) -> u64 {
        self.bids += count as u64;
        self.bids - count as u64 + 1
    }

    /// Finds, for each key that is present, its first occurrence that is not `excluded`.
    pub fn elect(&mut self, keys: Items, excluded: Span<bool>, election: &Election) -> Result<()> {
        let highest_bid = self.take_bids(keys.len) + keys.len as u64 - 1;
        let holders = election.holders.span();
        let bid = Elect {
            list: self.view(),
            keys: keys.column,
            holders,
            excluded,
            won: Span::EMPTY,
            highest_bid,
        };
        // SAFETY: the table is exclusively borrowed, and the election has an element for each key.
        unsafe {
            self.device().for_each(keys.len, bid)?;
            self.device().for_each(keys.len, Elect { won: election.won.span(), ..bid })
        }
    }
}

/// The memory of [`Table::elect`], allocated before the batch that it reports on.
pub(super) struct Election {
    holders: Buffer<u32>,
    pub won: Buffer<bool>,
}

impl Election {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { holders: Buffer::unfilled(device, len)?, won: Buffer::unfilled(device, len)? })
    }
}

unsafe fn run_quickly(device: &Device, batch: Batch) -> Result<()> {
    // SAFETY: the caller vouches for the batch.
    unsafe {
        match batch.code {
            INSERT => device.for_each_with_table(batch.len, Quick::<INSERT>(batch)),
            REMOVE => device.for_each_with_table(batch.len, Quick::<REMOVE>(batch)),
            _ => device.for_each_with_table(batch.len, Quick::<MIXED>(batch)),
        }
    }
}

/// Runs `count` operations in an order that scatters neighbours. Rounds of inserts grow fourfold,
/// so about three meet in each gap that the earlier rounds left. Rounds of removals shrink
/// fourfold, so runs of marked nodes stay as short.
unsafe fn run_in_rounds(
    device: &Device,
    batch: Batch,
    pending: Span<u32>,
    count: usize,
) -> Result<()> {
    let count = count as u64;
    let mut round = Round {
        pending,
        passed_on: Span::EMPTY,
        first: 0,
        stride: scattering_stride(count),
        count,
    };
    while round.first < count {
        let left = count - round.first;
        let growing = if batch.code == REMOVE { left } else { 3 * round.first };
        let shrinking = if batch.code == INSERT { left } else { left - left / 4 };
        let size = growing.min(shrinking).max(SMALLEST_ROUND).min(left);
        // SAFETY: the caller vouches for the batch, and the rounds cover each operation once.
        unsafe { device.for_each(size as usize, Thorough { batch, round }) }?;
        round.first += size;
    }
    Ok(())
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
