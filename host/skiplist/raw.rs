//! The untyped map behind `SkipMap` and `SkipSet`. It turns each change into batches, and grows the
//! list first if they need that.

use std::sync::{Arc, OnceLock};

use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::{INSERT, MIXED};

use super::MAX_LEN;
use super::batch::{BatchScratch, Changes, FirstOccurrences, Mixed};
use super::high_water::HighWaterMark;
use super::key::{MapKeys, MapValues, Value};
use super::list::SkipList;
use super::merge::integer_format;
use super::model::Model;
use super::options::SkipOptions;
use super::rank::RankIndex;
use super::tuning::{BUILT_SHARE, CONTENDED_SHARE, SMALLEST_POOL};
use crate::error::check_limit;
use crate::{Buffer, Device, Result};

/// A list, and the statistics that decide when to refit it. A batch has at most [`MAX_LEN`] operations.
pub(super) struct RawMap<W> {
    pub list: SkipList<W>,
    pub has_values: bool,
    /// Crowded inserts since the last refit.
    pub crowded_inserts: usize,
    /// Whether many inserts of the last batch met crowded heads. Those of the next are then likely to
    /// as well.
    is_contended: bool,
    pub mark: HighWaterMark,
    /// Whoever changes the list or its model must take this first.
    pub ranks: OnceLock<RankIndex<W>>,
}

impl<W: Word> RawMap<W> {
    pub fn new<V: Value>(device: &Device, options: SkipOptions) -> Result<Self> {
        check_limit("the capacity", options.capacity, MAX_LEN)?;
        let capacity = options.capacity.max(SMALLEST_POOL);
        let model = Arc::new(Model::none(device));
        let list = SkipList::new(device, capacity, options.heights, model)?;
        Ok(Self {
            list,
            has_values: size_of::<V>() > 0,
            crowded_inserts: 0,
            is_contended: false,
            mark: HighWaterMark::new(device, integer_format::<V>())?,
            ranks: OnceLock::new(),
        })
    }

    /// A copy on `device`, which is the map's own or the CPU.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let list = self.list.copy_to(device)?;
        Ok(Self { list, mark: self.mark.copy_to(device)?, ranks: OnceLock::new(), ..*self })
    }

    pub fn clear(&mut self) -> Result<()> {
        self.crowded_inserts = 0;
        self.is_contended = false;
        self.ranks.take();
        self.list.clear()?;
        self.mark.reset();
        Ok(())
    }

    /// Returns how many keys are new.
    pub fn insert(&mut self, keys: MapKeys<W>, values: MapValues) -> Result<usize> {
        let before = self.list.len;
        self.exchange(MapKeys::NONE, keys, values).map(|()| self.list.len - before)
    }

    /// Removes the keys `removed`, which are distinct and present, and then inserts other entries.
    fn exchange(&mut self, removed: MapKeys<W>, keys: MapKeys<W>, values: MapValues) -> Result<()> {
        let changes = Changes::inserts(keys, values);
        if keys.len() <= self.list.spare_capacity() + removed.len() || self.list.len == 0 {
            return self.add(removed, changes);
        }
        // Only absent keys need nodes, so updating a full map does not grow it.
        let (assignments, reserve) =
            self.list.assign_nodes(self.list.contains(keys)?.whole(), 0)?;
        self.add(removed, Changes { assignments: Some(&assignments), reserve, ..changes })
    }

    /// Also tells which inserts added their key.
    pub fn insert_with_outcomes(
        &mut self,
        keys: MapKeys<W>,
        values: MapValues,
    ) -> Result<Buffer<bool>> {
        let present = self.list.contains(keys)?;
        let firsts = FirstOccurrences::new(self.list.device(), keys.len())?;
        self.insert(keys, values)?;
        if let Err(cause) = self.list.find_first_occurrences(keys, Some(&present), &firsts) {
            self.list.finish_on_host(cause, |list| {
                list.redo_first_occurrences(keys, &present, &firsts)
            })?;
        }
        Ok(firsts.is_first)
    }

    /// Returns how many keys were present.
    pub fn remove(&mut self, keys: MapKeys<W>) -> Result<usize> {
        let before = self.list.len;
        self.run_whole(&[Changes::removals(keys)]).map(|_| before - self.list.len)
    }

    /// Also tells which removals took their key away.
    pub fn remove_with_outcomes(&mut self, keys: MapKeys<W>) -> Result<Buffer<bool>> {
        let firsts = FirstOccurrences::new(self.list.device(), keys.len())?;
        self.list.find_first_occurrences(keys, None, &firsts)?;
        self.remove(keys)?;
        Ok(firsts.is_first)
    }

    pub fn apply(&mut self, keys: MapKeys<W>, values: MapValues, mixed: Mixed) -> Result<()> {
        let net = self.list.replay(keys, values, mixed)?;
        let (keys, values) = net.inserts();
        self.exchange(net.removals(), keys, values)
    }

    pub fn apply_unordered(
        &mut self,
        keys: MapKeys<W>,
        values: MapValues,
        mixed: Mixed,
    ) -> Result<()> {
        let (assignments, reserve) = self.list.assign_nodes(mixed.ops, INSERT)?;
        if reserve > self.list.spare_capacity() {
            // Unordered, every insert needs a node. In order, only the keys that end up added do, so
            // the pool may not have to grow.
            drop(assignments);
            return self.apply(keys, values, mixed);
        }
        let assignments = Some(&assignments);
        let mixed = Some(mixed);
        self.add(MapKeys::NONE, Changes { code: MIXED, keys, values, reserve, assignments, mixed })
    }

    /// Runs a batch that may add keys, after removing distinct keys that are present.
    fn add(&mut self, removed: MapKeys<W>, changes: Changes<W>) -> Result<()> {
        let old_capacity = self.list.capacity();
        // The model of such a list is about to be fitted to the batch.
        let is_new =
            self.list.len == 0 && (self.list.model.is_none() || changes.reserve > old_capacity);
        self.ensure_capacity(changes.reserve.saturating_sub(removed.len()), Some(changes.keys))?;
        // A bucket sort visits every head, so it needs a batch that fills much of the pool.
        let is_build = is_new
            && !self.list.model.is_none()
            && changes.code == INSERT
            && changes.keys.len() >= self.list.capacity() / BUILT_SHARE;
        let built =
            if is_build { self.list.bucket_sort(changes.keys, changes.values)? } else { None };
        let crowded = match built {
            Some(crowded) => crowded,
            None => self.run_whole(&[Changes::removals(removed), changes])?,
        };
        self.is_contended = crowded * CONTENDED_SHARE > changes.keys.len();
        self.shrink_or_refit(crowded, old_capacity);
        Ok(())
    }

    /// Runs some batches as one change, which the host finishes if the device begins it and cannot.
    /// Returns about how many inserts met a crowded head.
    fn run_whole(&mut self, batches: &[Changes<W>]) -> Result<usize> {
        let longest = batches.iter().map(|changes| changes.keys.len()).max().unwrap_or(0);
        let scratch = BatchScratch::new(self.list.device(), longest)?;
        let mut has_begun = false;
        let run = |changes| self.list.run(changes, &scratch, self.is_contended, &mut has_begun);
        match batches.iter().map(run).sum() {
            Err(cause) if has_begun => {
                let redo = |list: &mut SkipList<W>| {
                    batches.iter().try_for_each(|changes| list.redo(changes, &scratch))
                };
                self.list.finish_on_host(cause, redo).map(|()| 0)
            }
            crowded => crowded,
        }
    }
}
