//! Filling an empty list by bucket sort.

use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::{ANY_DEFERRED, COUNTERS, CROWDED, RETURNED};
use gpu_kernels::skiplist::bucket_sort::{
    BucketSort, Distribute, FREQUENT_KNOTS, FindFrequentKeys, SortBuckets,
};
use gpu_kernels::skiplist::rebuild::BuildOccupancy;

use super::key::{MapKeys, MapValues};
use super::list::SkipList;
use crate::buffer::Buffer;
use crate::error::Result;

impl<W: Word> SkipList<W> {
    /// Inserts entries into an empty list that has the capacity for them, and a model that is fitted to
    /// them. Returns about how many are behind crowded heads, or `None` if the keys do not suit a bucket
    /// sort. The list is then still empty, as it is after a failure.
    pub fn bucket_sort(&mut self, keys: MapKeys<W>, values: MapValues) -> Result<Option<usize>> {
        assert!(self.len == 0 && keys.len() <= self.capacity());
        let device = &self.device().clone();
        let counters = Buffer::zeroed(device, COUNTERS)?;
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
            device.for_each_with_table(keys.len(), Distribute(sort))?;
            device.for_each(list.heads.len(), SortBuckets(sort))?;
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
