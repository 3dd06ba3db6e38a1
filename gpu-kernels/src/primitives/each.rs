//! Thread-per-item kernels. The GPU runs them in a grid-stride loop, and the CPU on rayon.

use super::tuning::STAGED_THREADS;
use crate::device::{Kernel, Shared, Span, Thread, together};

/// Work on items that need no cooperation.
pub trait ForEach: Copy + Send + Sync {
    /// How many of the `launched` items exist. Work whose size an earlier kernel left in device
    /// memory reads it here, so the host need not wait for it.
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        launched
    }

    /// Handles one item.
    unsafe fn item(&self, i: usize);
}

/// Work on items that all search one small table, which the GPU keeps in shared memory.
pub trait ForEachWithTable: Copy + Send + Sync {
    /// The table, in global memory.
    fn table(&self) -> Span<u64>;
    /// Handles one item.
    unsafe fn item(&self, i: usize, table: &impl Table);
}

/// A read-only table, wherever it is kept.
pub trait Table {
    /// One entry.
    unsafe fn entry(&self, index: u32) -> u64;
}

impl Table for Span<u64> {
    #[inline(always)]
    unsafe fn entry(&self, index: u32) -> u64 {
        self.get(index as usize)
    }
}

struct SharedTable<'a, S>(&'a S);

impl<S: Shared> Table for SharedTable<'_, S> {
    #[inline(always)]
    unsafe fn entry(&self, index: u32) -> u64 {
        self.0.shared_load_u64(index * 8)
    }
}

/// The kernel of a [`ForEach`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Each<F> {
    /// The work.
    pub work: F,
    /// The most items there can be.
    pub items: usize,
}

impl<F: ForEach> Kernel for Each<F> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        grid_stride(
            thread,
            self.work.items(self.items),
            #[inline(always)]
            |i| self.work.item(i),
        );
    }
}

/// The kernel of a [`ForEachWithTable`]. It needs shared memory for the table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Staged<F> {
    /// The work.
    pub work: F,
    /// The number of items.
    pub items: usize,
}

impl<F: ForEachWithTable> Kernel for Staged<F> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.expect_block_dim::<STAGED_THREADS>();
        let table = self.work.table();
        let mut entry = thread.thread_idx();
        while entry < table.len() as u32 {
            thread.shared_store_u64(entry * 8, table.entry(entry));
            entry += thread.block_dim();
        }
        thread.sync_threads();
        grid_stride(
            thread,
            self.items,
            #[inline(always)]
            |i| self.work.item(i, &SharedTable(thread)),
        );
    }
}

/// Hands `item` this thread's share of the items. The lanes of a warp start each one together.
#[inline(always)]
fn grid_stride(thread: &impl Thread, items: usize, item: impl Fn(usize)) {
    let width = thread.block_dim() as usize;
    let mut i = thread.block_idx() as usize * width + thread.thread_idx() as usize;
    while i < items {
        together(
            #[inline(always)]
            || item(i),
        );
        i += thread.grid_dim() as usize * width;
    }
}
