//! Growing the pool and refitting the model, at amortized constant cost.
//!
//! Both rebuild the list. Its entries are exported in order, a model is fitted to them, and they are
//! bulk loaded into a new pool. That replaces the old pool only once it is complete, and has no crowded
//! heads. A rebuild takes time linear in the entries, so a refit waits until a fixed share of them were
//! inserted at crowded heads.

use std::sync::Arc;

use gpu_kernels::primitives::word::Word;

use super::MAX_LEN;
use super::batch::Changes;
use super::key::MapKeys;
use super::list::{Contents, SkipList};
use super::model::Model;
use super::options::Heights;
use super::raw::RawMap;
use super::tuning::{CROWDED_SHARE, DOMINANT_BATCH, REFIT_OVERHEAD, SMALLEST_POOL};
use crate::error::{check_limit, optional};
use crate::{Buffer, Result};

impl<W: Word> RawMap<W> {
    /// Grows the pool, if it must, to hold `additional` more entries. If their `batch` of keys is given
    /// and is much larger than the list, the model is fitted to it.
    pub fn ensure_capacity(&mut self, additional: usize, batch: Option<MapKeys<W>>) -> Result<()> {
        let len = self.list.len;
        let capacity = self.list.capacity();
        let needed = len.saturating_add(additional);
        let sample = batch.filter(|_| additional > DOMINANT_BATCH * len);
        if needed <= capacity {
            if self.is_learned() && self.list.model.is_none() && sample.is_some() {
                optional(self.rebuild(capacity, sample))?;
            }
            return Ok(());
        }
        check_limit("the number of entries", needed, MAX_LEN)?;
        let (contents, recent) = self.list.sorted(self.has_values, self.is_learned())?;
        // The pool doubles. If memory is short, the spare capacity is halved until it fits, so growth
        // stays amortized.
        let mut spare = needed.max(2 * capacity).min(MAX_LEN) - needed;
        let fitting = self.list.device().queue().pool().available() / SkipList::<W>::LEAST_BYTES;
        while spare > 0 {
            if needed + spare <= fitting
                && optional(self.replace(&contents, &recent, needed + spare, sample))?.is_some()
            {
                return Ok(());
            }
            spare /= 2;
        }
        self.replace(&contents, &recent, needed, sample)
    }

    /// Shrinks the pool or refits the model, if that is due after a change in which `crowded` inserts
    /// met a crowded head. A rebuild that fails changes nothing, and the change has taken effect, so
    /// such a failure is ignored.
    pub fn shrink_or_refit(&mut self, crowded: usize, old_capacity: usize) {
        let len = self.list.len;
        let capacity = self.list.capacity();
        self.crowded_inserts += crowded;
        // Clearing a new pool costs about a sixteenth as much as filling it.
        let is_refit_due =
            self.crowded_inserts * CROWDED_SHARE >= len + capacity / 16 + REFIT_OVERHEAD;
        if capacity > old_capacity && len < capacity / 4 {
            // The pool grew for keys that turned out to be repeats.
            _ = self.rebuild(old_capacity.max(2 * len), None);
        } else if self.is_learned() && is_refit_due {
            _ = self.rebuild(capacity, None);
        }
    }

    /// Fits the model to `sample` instead of the keys.
    pub fn fit(&mut self, sample: MapKeys<W>) -> Result<()> {
        if sample.len() == 0 || !self.is_learned() {
            return Ok(());
        }
        self.rebuild(self.list.capacity(), Some(sample))
    }

    /// Moves the entries into a pool that just holds them. The new model reserves no slots for future
    /// keys.
    pub fn compact(&mut self) -> Result<()> {
        let (contents, recent) = self.list.sorted(self.has_values, false)?;
        self.replace(&contents, &recent, self.list.len.max(SMALLEST_POOL), None)
    }

    fn is_learned(&self) -> bool {
        self.list.heights == Heights::Learned
    }

    fn rebuild(&mut self, capacity: usize, sample: Option<MapKeys<W>>) -> Result<()> {
        // This is reset first, so that a rebuild that fails for lack of memory is not tried again at
        // once.
        self.crowded_inserts = 0;
        let (contents, recent) = self.list.sorted(self.has_values, self.is_learned())?;
        self.replace(&contents, &recent, capacity, sample)
    }

    /// Moves the list's sorted `contents` to a new pool. Its model is fitted to `sample` if one is
    /// given, and otherwise to the contents.
    fn replace(
        &mut self,
        contents: &Contents<W>,
        recent: &Buffer<bool>,
        capacity: usize,
        sample: Option<MapKeys<W>>,
    ) -> Result<()> {
        let device = self.list.device();
        let len = self.list.len;
        let fits_contents = self.is_learned() && sample.is_none() && len > 0;
        let keeps_pool = len == 0 && capacity == self.list.capacity();
        let preallocate = || {
            if !keeps_pool {
                SkipList::<W>::preallocate(device, capacity, self.list.heights);
            }
        };
        let model = match sample {
            Some(sample) if self.is_learned() => {
                Arc::new(Model::of_sample(device, sample, capacity, preallocate)?)
            }
            _ if fits_contents => Arc::new(Model::of_sorted(&contents.keys, recent, capacity)?),
            // An empty list keeps its model, unless that is too large for a pool that shrinks.
            _ if capacity >= self.list.capacity() => self.list.model.clone(),
            _ => Arc::new(Model::none(device)),
        };
        if keeps_pool {
            self.list.model = model;
            self.crowded_inserts = 0;
            return Ok(());
        }
        let mut list = SkipList::new(device, capacity, self.list.heights, model)?;
        let mut crowded = 0;
        if fits_contents {
            list.bulk_load(contents, recent)?;
        } else if len > 0 {
            let (keys, values) = contents.items(len);
            crowded = list.run_alone(&Changes::inserts(keys, values))?;
        }
        list.expects_commit = self.list.expects_commit;
        self.list = list;
        self.crowded_inserts = crowded;
        Ok(())
    }
}
