//! The untyped map under the map and the set: its changes, with room and a model to suit each.

use std::sync::Arc;

use gpu_kernels::skiplist::batch::{INSERT, MIXED};

use super::MAX_LEN;
use super::batch::{Changes, Election, Mixed, Scratch};
use super::key::Items;
use super::list::SkipList;
use super::model::Model;
use super::options::SkipOptions;
use super::tuning::{JAMMED_SHARE, SMALLEST_POOL};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, check_limit};

/// Its batches have at most [`MAX_LEN`] operations.
pub(super) struct RawMap {
    pub list: SkipList,
    pub has_values: bool,
    /// Crowded inserts since the last refit.
    pub debt: usize,
    /// Whether the last batch of inserts was jammed, as the next is then likely to be.
    jammed: bool,
}

impl RawMap {
    pub fn new(device: &Device, options: SkipOptions, has_values: bool) -> Result<Self> {
        check_limit("the capacity", options.capacity, MAX_LEN)?;
        let (capacity, model) =
            (options.capacity.max(SMALLEST_POOL), Arc::new(Model::none(device)));
        let list = SkipList::new(device, capacity, options.heights, model)?;
        Ok(Self { list, has_values, debt: 0, jammed: false })
    }

    /// A copy on `device`, which is the map's own or the CPU.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        Ok(Self { list: self.list.copy_to(device)?, ..*self })
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.debt, self.jammed) = (0, false);
        self.list.clear()
    }

    /// Returns how many keys are new.
    pub fn insert(&mut self, keys: Items, values: Items) -> Result<usize> {
        let before = self.list.len;
        self.exchange(Items::NONE, keys, values).map(|()| self.list.len - before)
    }

    /// Removes distinct keys that are present, and inserts others.
    fn exchange(&mut self, removed: Items, keys: Items, values: Items) -> Result<()> {
        let changes = Changes::inserts(keys, values);
        if keys.len() <= self.list.room() + removed.len() || self.list.len == 0 {
            return self.add(removed, changes);
        }
        // Only absent keys need nodes, so updating a full map does not grow it.
        let (tickets, reserve) = self.list.tickets(self.list.contains(keys)?.whole(), 0)?;
        self.add(removed, Changes { tickets: Some(&tickets), reserve, ..changes })
    }

    /// Also tells which inserts added their key.
    pub fn insert_with_outcomes(&mut self, keys: Items, values: Items) -> Result<Buffer<bool>> {
        let (present, election) =
            (self.list.contains(keys)?, Election::new(self.list.device(), keys.len())?);
        self.insert(keys, values)?;
        if let Err(cause) = self.list.elect(keys, Some(&present), &election) {
            self.list
                .finish_on_host(cause, |list| list.redo_election(keys, &present, &election))?;
        }
        Ok(election.won)
    }

    /// Returns how many keys were present.
    pub fn remove(&mut self, keys: Items) -> Result<usize> {
        let before = self.list.len;
        self.run_whole(&[Changes::removals(keys)]).map(|_| before - self.list.len)
    }

    /// Also tells which removals took their key away.
    pub fn remove_with_outcomes(&mut self, keys: Items) -> Result<Buffer<bool>> {
        let election = Election::new(self.list.device(), keys.len())?;
        self.list.elect(keys, None, &election)?;
        self.remove(keys)?;
        Ok(election.won)
    }

    pub fn apply(&mut self, keys: Items, values: Items, mixed: Mixed) -> Result<()> {
        let net = self.list.replay(keys, values, mixed)?;
        let (keys, values) = net.inserts();
        self.exchange(net.removals(), keys, values)
    }

    pub fn apply_unordered(&mut self, keys: Items, values: Items, mixed: Mixed) -> Result<()> {
        let (tickets, reserve) = self.list.tickets(mixed.ops, INSERT)?;
        if reserve > self.list.room() {
            // Here every insert needs a node, but in order only the keys that are added in the end do.
            drop(tickets);
            return self.apply(keys, values, mixed);
        }
        let (tickets, mixed) = (Some(&tickets), Some(mixed));
        self.add(Items::NONE, Changes { code: MIXED, keys, values, reserve, tickets, mixed })
    }

    /// Runs a batch that may add keys, after removing distinct keys that are present.
    fn add(&mut self, removed: Items, changes: Changes) -> Result<()> {
        let old_capacity = self.list.capacity();
        self.make_room(changes.reserve.saturating_sub(removed.len()), Some(changes.keys))?;
        let crowded = self.run_whole(&[Changes::removals(removed), changes])?;
        self.jammed = crowded * JAMMED_SHARE > changes.keys.len();
        self.tidy(crowded, old_capacity);
        Ok(())
    }

    /// Runs some batches as one change, which the host finishes if the device begins it and cannot.
    /// Returns about how many inserts met a crowded head.
    fn run_whole(&mut self, batches: &[Changes]) -> Result<usize> {
        let longest = batches.iter().map(|changes| changes.keys.len()).max().unwrap_or(0);
        let scratch = Scratch::new(self.list.device(), longest)?;
        let mut has_begun = false;
        let run = |changes| self.list.run(changes, &scratch, self.jammed, &mut has_begun);
        match batches.iter().map(run).sum() {
            Err(cause) if has_begun => {
                let redo = |list: &mut SkipList| {
                    batches.iter().try_for_each(|changes| list.redo(changes, &scratch))
                };
                self.list.finish_on_host(cause, redo).map(|()| 0)
            }
            crowded => crowded,
        }
    }
}
