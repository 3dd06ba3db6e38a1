//! Launching the shared primitives, each with its equivalent on the CPU.
//!
//! # Safety
//!
//! Every launch here is `unsafe` for one reason: the spans in the work must meet the contract of
//! `gpu_kernels`, and stay allocated or go back to the device's pool. The pool hands memory only to
//! later work on the same queue, so a buffer may be dropped while a launch still uses it.

use std::hash::{BuildHasher, RandomState};

use gpu_kernels::align::{EachBlock, GroupWork};
use gpu_kernels::device::{Exported, Span, WARP};
use gpu_kernels::primitives::each::{Each, EachWithTable, ForEach, ForEachWithTable, table_bytes};
use gpu_kernels::primitives::scan::{self, Scan, ScanPass};
use gpu_kernels::primitives::{PrefixSums, tuning};

use crate::backend::Shape;
use crate::parallel::{in_chunks, in_parallel};
use crate::{Buffer, Device, Result};

/// Items that one CPU task takes at the least, so that small calls stay on their thread.
const CPU_GRAIN: usize = 256;
/// Items that one CPU task of a scan takes at the least.
const CPU_SCAN_GRAIN: usize = 1 << 14;
/// The most tasks of a scan on the CPU. Their sums lie on the stack, so a scan allocates nothing.
const CPU_SCAN_TASKS: usize = 512;
/// Threads for each multiprocessor in a grid-stride launch: several waves, so that one that runs
/// half empty is a small share.
const THREADS_PER_MULTIPROCESSOR: usize = 6144;

/// A random number, for hashes that affect speed but no result. No input can then be chosen to make
/// them slow.
pub(crate) fn salt() -> u64 {
    RandomState::new().hash_one(())
}

fn for_each_on_cpu(items: usize, item: impl Fn(usize) + Send + Sync) {
    let run = |index: usize| index * CPU_GRAIN..items.min((index + 1) * CPU_GRAIN);
    in_parallel(items.div_ceil(CPU_GRAIN), &|index| run(index).for_each(&item));
}

impl Device {
    pub(crate) fn grid_stride(&self, items: usize, threads: u32, shared_bytes: u32) -> Shape {
        let most = self.engine().multiprocessors() * THREADS_PER_MULTIPROCESSOR / threads as usize;
        Shape { blocks: items.div_ceil(threads as usize).min(most), threads, shared_bytes }
    }

    /// Runs `work` on up to `items` items.
    pub(crate) unsafe fn for_each<F: ForEach>(&self, items: usize, work: F) -> Result<()>
    where
        Each<F>: Exported,
    {
        // SAFETY: the caller vouches for the work.
        unsafe {
            if self.engine().is_cpu() {
                for_each_on_cpu(work.items(items), |i| work.item(i));
                return Ok(());
            }
            let shape = self.grid_stride(items, tuning::EACH_THREADS, 0);
            self.queue().launch(&Each { work, items }, shape)
        }
    }

    /// As [`for_each`](Self::for_each), for work that on a GPU is a grid-stride kernel of its own.
    pub(crate) unsafe fn for_each_or_kernel<F: ForEach + Exported>(
        &self,
        items: usize,
        work: F,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the work.
        unsafe {
            if self.engine().is_cpu() {
                for_each_on_cpu(work.items(items), |i| work.item(i));
                return Ok(());
            }
            self.queue().launch(&work, self.grid_stride(items, tuning::EACH_THREADS, 0))
        }
    }

    /// Gives each of `items` a block of a GPU, with so many `threads` and so many `words` of scratch memory.
    pub(crate) unsafe fn for_each_block<W: GroupWork>(
        &self,
        items: usize,
        threads: u32,
        words: u32,
        work: W,
    ) -> Result<()>
    where
        EachBlock<W>: Exported,
    {
        let shape = Shape { blocks: items, threads, shared_bytes: 4 * words };
        // SAFETY: the caller vouches for the work, and the launch's shared memory is its scratch memory.
        unsafe { self.queue().launch(&EachBlock { work, words }, shape) }
    }

    /// Runs `work` on `items` items.
    pub(crate) unsafe fn for_each_with_table<F: ForEachWithTable>(
        &self,
        items: usize,
        work: F,
    ) -> Result<()>
    where
        EachWithTable<F>: Exported,
    {
        let table = work.table();
        // SAFETY: the caller vouches for the work, and the launch's shared memory holds its table.
        unsafe {
            if self.engine().is_cpu() {
                for_each_on_cpu(items, |i| work.act(i, work.find(i, &table)));
                return Ok(());
            }
            // A small launch is spread over all multiprocessors, because each can have only a limited
            // number of loads in flight.
            let threads = tuning::TABLE_THREADS;
            let share = items.div_ceil(self.engine().multiprocessors());
            let width = (share.clamp(1, threads as usize) as u32).next_multiple_of(4 * WARP);
            let shape = Shape {
                threads,
                ..self.grid_stride(items, width, table_bytes::<F::Word>(table.len()))
            };
            self.queue().launch(&EachWithTable { work, items, width }, shape)
        }
    }
}

/// The scratch memory of scans. Once it exists, a scan cannot run out of memory.
pub(crate) struct Scanner {
    /// A total, and then a partial sum for each block.
    sums: Buffer<u64>,
}

impl Scanner {
    pub fn new(device: &Device) -> Result<Self> {
        Self::for_items(device, usize::MAX)
    }

    /// A scanner that takes less memory, and is slow for more than this many `items`.
    pub fn for_items(device: &Device, items: usize) -> Result<Self> {
        let blocks =
            items.div_ceil(tuning::SCAN_THREADS as usize).clamp(1, tuning::SCAN_BLOCKS as usize);
        Ok(Self { sums: Buffer::unfilled(device, 1 + blocks)? })
    }

    /// Runs `work` on up to `items` items, and leaves its total in `total`, if that is not empty.
    pub unsafe fn run<S: Scan>(&self, items: usize, work: S, total: Span<u64>) -> Result<()>
    where
        ScanPass<S>: Exported,
    {
        let device = self.sums.device();
        let engine = device.engine();
        // SAFETY: the caller vouches for the work, and there is a partial sum for each block.
        unsafe {
            if engine.is_cpu() {
                total.set_if_present(0, scan_on_cpu(work.items(items), &work));
                return Ok(());
            }
            let most = (engine.multiprocessors() * 8).min(self.sums.len() - 1);
            let blocks = items.div_ceil(tuning::SCAN_THREADS as usize).clamp(1, most);
            let shape =
                Shape { blocks, threads: tuning::SCAN_THREADS, shared_bytes: scan::SHARED_BYTES };
            let pass =
                ScanPass { work, items, partials: self.sums.span().skip(1), total, emit: true };
            if blocks > 1 {
                device.queue().launch(&ScanPass { emit: false, ..pass }, shape)?;
            }
            device.queue().launch(&pass, shape)
        }
    }

    /// Device memory for a scan's total. It holds that until the next scan that is given it.
    pub fn own_total(&self) -> Span<u64> {
        self.sums.span().part(0, 1)
    }

    /// Runs `work`, and waits for its total.
    pub unsafe fn total<S: Scan>(&self, items: usize, work: S) -> Result<usize>
    where
        ScanPass<S>: Exported,
    {
        let total = self.own_total();
        // SAFETY: the caller vouches for the work, which writes the total before it is read.
        unsafe {
            self.run(items, work, total)?;
            Ok(self.sums.device().download(total)?[0] as usize)
        }
    }

    /// Turns counts, followed by one spare element, into offsets by a prefix sum. Returns the last
    /// offset, which is their total.
    pub fn offsets(&self, counts: &Buffer<u64>) -> Result<usize> {
        let span = counts.span();
        let items = counts.len() - 1;
        // SAFETY: the items and the total are separate parts of one buffer.
        unsafe {
            self.run(items, PrefixSums { values: span }, span.skip(items))?;
            Ok(counts.device().download(span.skip(items))?[0] as usize)
        }
    }
}

unsafe fn scan_on_cpu<S: Scan>(items: usize, work: &S) -> u64 {
    let each = items.div_ceil(CPU_SCAN_TASKS).max(CPU_SCAN_GRAIN);
    let run = |index: usize| index * each..items.min((index + 1) * each);
    // SAFETY: the caller vouches for the work.
    let count = |i: usize| unsafe { work.count(i) };
    let emit = |index: usize, base: u64| {
        run(index).fold(base, |before, i| {
            let count = count(i);
            // SAFETY: as above.
            unsafe { work.emit(i, before, count) };
            before.wrapping_add(count)
        })
    };
    if items <= each {
        return emit(0, 0);
    }
    let bases = &mut [0_u64; CPU_SCAN_TASKS][..items.div_ceil(each)];
    in_chunks(bases, 1, &|index, sum| sum[0] = run(index).map(count).fold(0, u64::wrapping_add));
    let total =
        bases.iter_mut().fold(0_u64, |sum, base| sum.wrapping_add(std::mem::replace(base, sum)));
    in_parallel(bases.len(), &|index| _ = emit(index, bases[index]));
    total
}
