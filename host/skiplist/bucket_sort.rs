//! Filling an empty list by bucket sort.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::each::table_bytes;
use gpu_kernels::primitives::tuning::TABLE_THREADS;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::{ANY_DEFERRED, COUNTERS, CROWDED, RETURNED};
use gpu_kernels::skiplist::bucket_sort::{
    BucketSort, Distribute, FREQUENT_KNOTS, FindFrequentKeys, SortBuckets,
};
use gpu_kernels::skiplist::partition::{COUNT, PartitionPass, Partitions, ProbeLocality, SCATTER};
use gpu_kernels::skiplist::rebuild::BuildOccupancy;
use gpu_kernels::skiplist::tuning::{CURSOR_WORDS, PARTITION_BITS};

use super::key::{MapKeys, MapValues};
use super::list::SkipList;
use super::tuning::{FEWEST_PARTITIONED, FEWEST_PARTITIONED_EMULATED, LOCALITY_PROBES};
use crate::backend::Shape;
use crate::error::optional;
use crate::primitives::Scanner;
use crate::{Buffer, Device, Result};

impl<W: Word> SkipList<W> {
    /// Inserts entries into an empty list that has the capacity for them, and a model that is fitted to
    /// them. Returns about how many are behind crowded heads, or `None` if the keys do not suit a bucket
    /// sort. The list is then still empty, as it is after a failure.
    pub fn bucket_sort(&mut self, keys: MapKeys<W>, values: MapValues) -> Result<Option<usize>> {
        assert!(self.len == 0 && keys.len() <= self.capacity());
        let device = &self.device().clone();
        let counters = Buffer::zeroed(device, COUNTERS)?;
        let engine = device.engine();
        let fewest =
            if engine.is_emulated() { FEWEST_PARTITIONED_EMULATED } else { FEWEST_PARTITIONED };
        // Until some operation has had a sequence number, the free nodes are in order.
        let partitioner = if !engine.is_cpu() && keys.len() >= fewest && self.last_sequence == 0 {
            optional(Partitioner::new(device, self.heads.len()))?
        } else {
            None
        };
        let list = self.view();
        let sort = BucketSort {
            list,
            keys: keys.column(),
            values: values.column(),
            reserved: self.free.span().part(0, keys.len()),
            counters: counters.span(),
            first_sequence: self.take_sequence_numbers(keys.len()),
        };
        let knots = list.model.detail.len().saturating_sub(FREQUENT_KNOTS);
        // SAFETY: the list is exclusively borrowed, and all its nodes are free.
        let launch = || unsafe {
            device.for_each(knots, FindFrequentKeys(sort))?;
            if let Some(partitioner) = &partitioner
                && partitioner.is_needed(sort)?
            {
                partitioner.run(sort)?;
            } else {
                device.for_each_with_table(keys.len(), Distribute(sort))?;
                device.for_each(list.heads.len(), SortBuckets(sort))?;
            }
            device.for_each(list.heads.len().div_ceil(32), BuildOccupancy(list))?;
            counters.download()
        };
        match launch() {
            Ok(counts) if counts[ANY_DEFERRED] == 0 => {
                self.len = keys.len() - counts[RETURNED] as usize;
                Ok(Some(counts[CROWDED] as usize))
            }
            unfinished => {
                // Buckets that are not sorted must never be read as a list.
                self.clear().or_else(|cause| self.finish_on_host(cause, Self::clear))?;
                unfinished.map(|_| None)
            }
        }
    }
}

/// The scratch memory of [`Partitions`].
struct Partitioner {
    cursors: Buffer<u32>,
    local: Buffer<u32>,
    scanner: Scanner,
}

impl Partitioner {
    fn new(device: &Device, slots: usize) -> Result<Self> {
        let partitions = slots.div_ceil(1 << PARTITION_BITS);
        Ok(Self {
            cursors: Buffer::zeroed(device, partitions * CURSOR_WORDS)?,
            local: Buffer::zeroed(device, 1)?,
            scanner: Scanner::for_items(device, partitions)?,
        })
    }

    /// Whether most entries are far from the one before them in the batch.
    ///
    /// # Safety
    ///
    /// The spans of `sort` are live.
    unsafe fn is_needed<W: Word>(&self, sort: BucketSort<W>) -> Result<bool> {
        let step = (sort.reserved.len() - 1) / LOCALITY_PROBES;
        let probe = ProbeLocality { sort, local: self.local.span(), step };
        // SAFETY: the caller's contract, and an entry follows each that is probed.
        unsafe { self.local.device().for_each(LOCALITY_PROBES, probe) }?;
        Ok((self.local.download()?[0] as usize) < LOCALITY_PROBES / 2)
    }

    /// # Safety
    ///
    /// `sort` is as [`Partitions`] needs it, and has the slots that this was made for.
    unsafe fn run<W: Word>(&self, sort: BucketSort<W>) -> Result<()> {
        let device = self.cursors.device();
        let queue = device.queue();
        let partitions = Partitions { sort, cursors: self.cursors.span() };
        let table = table_bytes::<W>(sort.list.model.table.len());
        let each_entry = device.grid_stride(sort.reserved.len(), TABLE_THREADS, table);
        let blocks = self.cursors.len() / CURSOR_WORDS;
        // SAFETY: the caller's contract, and each launch fills what the next reads.
        unsafe {
            queue.launch(&PartitionPass::<COUNT, W>(partitions), each_entry)?;
            self.scanner.run(blocks, partitions, Span::EMPTY)?;
            queue.launch(&PartitionPass::<SCATTER, W>(partitions), each_entry)?;
            queue.launch(
                &partitions,
                Shape { blocks, threads: 1 << PARTITION_BITS, shared_bytes: 0 },
            )
        }
    }
}
