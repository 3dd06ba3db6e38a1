//! When the pool grows, and when the model is refitted.
//!
//! Both are one operation. The entries are exported in order, a model is fitted to them, and they are
//! laid out in a new pool. Only when that has succeeded does it replace the old one. A refit takes time
//! linear in the entries, so it waits until a share of them has been crowded: its price for each insert
//! is a constant, and afterwards none is crowded, whatever the keys.

use std::sync::Arc;

use super::MAX_LEN;
use super::batch::Changes;
use super::key::Items;
use super::list::{Contents, SkipList};
use super::model::Model;
use super::options::Heights;
use super::raw::RawMap;
use super::tuning::{CROWDED_SHARE, DOMINANT_BATCH, REFIT_OVERHEAD, SMALLEST_POOL};
use crate::buffer::Buffer;
use crate::error::{Result, check_limit, optional};

impl RawMap {
    /// Makes room for so many `more` entries, which come from the keys of a `batch` if they are known.
    pub fn make_room(&mut self, more: usize, batch: Option<Items>) -> Result<()> {
        let (len, capacity) = (self.list.len, self.list.capacity());
        let (needed, sample) =
            (len.saturating_add(more), batch.filter(|_| more > DOMINANT_BATCH * len));
        if needed <= capacity {
            if self.is_learned() && self.list.model.is_none() && sample.is_some() {
                optional(self.rebuild(capacity, sample))?;
            }
            return Ok(());
        }
        check_limit("the number of entries", needed, MAX_LEN)?;
        let (contents, recent) = self.list.sorted(self.has_values, self.is_learned())?;
        // Short of memory, it takes over half of the spare room that fits, so growth stays amortized.
        let mut spare = needed.max(2 * capacity).min(MAX_LEN) - needed;
        let fitting = self.list.device().queue().pool().room() / SkipList::LEAST_BYTES;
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

    /// Shrinks or refits, if that is due after a change with so many `crowded` inserts. The change has
    /// taken effect, and a rebuild that fails changes nothing, so that is no error.
    pub fn tidy(&mut self, crowded: usize, old_capacity: usize) {
        let (len, capacity) = (self.list.len, self.list.capacity());
        self.debt += crowded;
        // Clearing a new pool costs about a sixteenth as much as filling it.
        let is_refit_due = self.debt * CROWDED_SHARE >= len + capacity / 16 + REFIT_OVERHEAD;
        if capacity > old_capacity && len < capacity / 4 {
            // The pool grew for keys that turned out to be repeats.
            _ = self.rebuild(old_capacity.max(2 * len), None);
        } else if self.is_learned() && is_refit_due {
            _ = self.rebuild(capacity, None);
        }
    }

    /// Fits the model to `sample` instead of the keys.
    pub fn fit(&mut self, sample: Items) -> Result<()> {
        if sample.len() == 0 || !self.is_learned() {
            return Ok(());
        }
        self.rebuild(self.list.capacity(), Some(sample))
    }

    /// Moves the entries into a pool that just holds them, and keeps no ranks for keys to come.
    pub fn compact(&mut self) -> Result<()> {
        let (contents, recent) = self.list.sorted(self.has_values, false)?;
        self.replace(&contents, &recent, self.list.len.max(SMALLEST_POOL), None)
    }

    fn is_learned(&self) -> bool {
        self.list.heights == Heights::Learned
    }

    fn rebuild(&mut self, capacity: usize, sample: Option<Items>) -> Result<()> {
        // If there is no memory for this, the next attempt waits as long again.
        self.debt = 0;
        let (contents, recent) = self.list.sorted(self.has_values, self.is_learned())?;
        self.replace(&contents, &recent, capacity, sample)
    }

    /// Moves the list's sorted `contents` to a new pool, under a model of `sample` or else of themselves.
    fn replace(
        &mut self,
        contents: &Contents,
        recent: &Buffer<bool>,
        capacity: usize,
        sample: Option<Items>,
    ) -> Result<()> {
        let (device, len) = (self.list.device(), self.list.len);
        let fits_contents = self.is_learned() && sample.is_none() && len > 0;
        let model = match sample {
            Some(sample) if self.is_learned() => {
                Arc::new(Model::of_sample(device, sample, capacity)?)
            }
            _ if fits_contents => Arc::new(Model::of_sorted(&contents.keys, recent, capacity)?),
            // An empty list keeps its model, unless that is too large for a pool that shrinks.
            _ if capacity >= self.list.capacity() => self.list.model.clone(),
            _ => Arc::new(Model::none(device)),
        };
        if len == 0 && capacity == self.list.capacity() {
            (self.list.model, self.debt) = (model, 0);
            return Ok(());
        }
        let (mut list, mut crowded) =
            (SkipList::new(device, capacity, self.list.heights, model)?, 0);
        if fits_contents {
            list.lay_out(contents, recent)?;
        } else if len > 0 {
            let (keys, values) = contents.items(len);
            crowded = list.run_alone(&Changes::inserts(keys, values))?;
        }
        (self.list, self.debt) = (list, crowded);
        Ok(())
    }
}
