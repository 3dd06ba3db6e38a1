//! A [bucket sort](super::bucket_sort) for a list whose heads outgrow a GPU's cache.
//!
//! A counting sort first moves the entries into *partitions* of consecutive slots, whose nodes lie together.
//! It has few places to write to at a time, so the cache combines its writes. A block then links and sorts the
//! nodes of each partition, and all its scattered accesses hit the cache. This is radix partitioning, as in
//! the hash join of Manegold, Boncz and Kersten.

use super::bucket_sort::{BucketSort, SortBuckets};
use super::layout::END;
use super::node::Node;
use super::rebuild::store_in_pairs;
use super::tuning::{CURSOR_WORDS, PARTITION_BITS};
use crate::device::{Kernel, Span, Thread, atomic};
use crate::primitives::each::{ForEach, SharedTable, grid_stride};
use crate::primitives::scan::Scan;
use crate::primitives::tuning::TABLE_THREADS;
use crate::primitives::word::Word;

/// Counts, among evenly spaced entries, those that are in the same partition as the next entry. If most are,
/// as in sorted input, the accesses of a plain bucket sort hit the cache already.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProbeLocality<W> {
    /// The sort.
    pub sort: BucketSort<W>,
    /// One zeroed word, which receives the count.
    pub local: Span<u32>,
    /// Item `i` probes entry `i · step`, which is not the last.
    pub step: usize,
}

impl<W: Word> ForEach for ProbeLocality<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let BucketSort { list, keys, .. } = &self.sort;
        let own = list.target(keys.get(i * self.step)).slot;
        let next = list.target(keys.get(i * self.step + 1)).slot;
        if (own ^ next) >> PARTITION_BITS == 0 {
            atomic::fetch_add(self.local.at(0), 1);
        }
    }
}

/// Counts the entries of each partition.
pub const COUNT: u8 = 0;
/// Writes each entry to the next node of its partition, with its slot in place of a link.
pub const SCATTER: u8 = 1;

/// The memory that the launches share. They are [`COUNT`]; a [`Scan`] over the partitions, which turns their
/// counts into offsets; [`SCATTER`]; and a [`Kernel`] with a block for each partition, and a thread for each
/// of its slots.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Partitions<W> {
    /// The sort, whose reserved nodes are the first of the pool.
    pub sort: BucketSort<W>,
    /// Zeroed: [`CURSOR_WORDS`] for each partition. The first is its count, then its start, and at
    /// last its end.
    pub cursors: Span<u32>,
}

impl<W: Word> Partitions<W> {
    #[inline(always)]
    unsafe fn cursor(&self, partition: usize) -> *mut u32 {
        self.cursors.at(partition * CURSOR_WORDS)
    }
}

/// One of the two launches that have a thread for each entry. It needs shared memory for the model's table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PartitionPass<const PASS: u8, W>(pub Partitions<W>);

impl<const PASS: u8, W: Word> Kernel for PartitionPass<PASS, W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<TABLE_THREADS, 1>();
        let BucketSort { list, keys, values, reserved, first_sequence, .. } = &self.0.sort;
        let table = SharedTable::copy_of(thread, list.model.table);
        grid_stride(
            thread,
            thread.block_dim(),
            if self.0.sort.is_abandoned() { 0 } else { reserved.len() },
            #[inline(always)]
            |item| {
                let i = item.unwrap_or(0);
                let key = keys.get(i);
                let value = if PASS == SCATTER { values.get(i) } else { 0 };
                let slot = list.target_by(key, &table).slot;
                let cursor = self.0.cursor((slot >> PARTITION_BITS) as usize);
                // The addition is relaxed, because no thread of this launch reads a node.
                let node = if item.is_some() { atomic::fetch_add(cursor, 1) + 1 } else { END };
                if PASS == SCATTER {
                    let sequence = first_sequence + i as u64;
                    let fields = Node { key, next: slot, height: 0, value, sequence };
                    store_in_pairs(thread, list, node, fields);
                }
            },
        );
    }
}

impl<W: Word> Scan for Partitions<W> {
    #[inline(always)]
    unsafe fn count(&self, partition: usize) -> u64 {
        self.cursor(partition).read().into()
    }

    #[inline(always)]
    unsafe fn emit(&self, partition: usize, before: u64, _count: u64) {
        self.cursor(partition).write(before as u32);
    }
}

impl<W: Word> Kernel for Partitions<W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let list = &self.sort.list;
        let partition = thread.block_idx() as usize;
        let start = if partition == 0 { 0 } else { self.cursor(partition - 1).read() };
        let end = self.cursor(partition).read();
        let mut node = start + thread.thread_idx() + 1;
        while node <= end {
            // The exchange is relaxed, because links are followed only after the barrier.
            let link = list.link(0, node);
            *link = atomic::swap(list.head_link(0, *link), node);
            node += thread.block_dim();
        }
        thread.sync_threads();
        let slot = (partition << PARTITION_BITS) + thread.thread_idx() as usize;
        if slot < list.heads.len() {
            SortBuckets(self.sort).item(slot);
        }
    }
}
