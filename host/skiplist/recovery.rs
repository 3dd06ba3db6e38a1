//! Finishing on the host a change that the driver stopped half way.
//!
//! A change takes several launches, and cannot be rolled back once the first has run. Between any two
//! of them, though, level 0 is a sorted list of every entry, with some of the changes made. So if the
//! driver keeps refusing a later launch, the host downloads those entries, builds a list of the same
//! shape from them on the CPU, runs the batch again there, and uploads that list over the device's.
//! This needs no launch and no device memory.

use std::sync::Arc;

use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::{INSERT, MIXED, REMOVE};
use gpu_kernels::skiplist::layout::{END, MARK};

use super::batch::{BatchScratch, Changes, FirstOccurrences, Mixed};
use super::key::{MapKeys, MapValues};
use super::list::SkipList;
use super::options::Op;
use crate::{Buffer, BufferSlice, Device, Error, Result, reserve};

/// The state of a list whose change neither the device nor the host could finish.
pub(super) struct Interruption<W> {
    /// The device's failure.
    cause: Error,
    /// The host's list, if it was complete and only its upload failed.
    finished: Option<Box<SkipList<W>>>,
}

impl<W: Word> SkipList<W> {
    /// Fails if a change is still half made. Only `recover` and `clear` may use such a list.
    pub fn check_whole(&self) -> Result<()> {
        match &self.interruption {
            Some(Interruption { cause, .. }) => {
                Err(Error::Interrupted { cause: Box::new(cause.clone()) })
            }
            None => Ok(()),
        }
    }

    /// Finishes a change that `cause` stopped after it had begun. `redo` gets a list on the CPU with the
    /// entries as they are now, and makes the rest of the change there.
    pub fn finish_on_host(
        &mut self,
        cause: Error,
        redo: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let finished = self.salvage().and_then(|mut list| redo(&mut list).map(|()| Box::new(list)));
        let is_finished = finished.is_ok();
        self.interruption = Some(Interruption { cause, finished: finished.ok() });
        if is_finished && self.recover().is_ok() { Ok(()) } else { self.check_whole() }
    }

    /// Makes an interrupted list whole, with the entries that it has. It may be tried any number of times.
    pub fn recover(&mut self) -> Result<()> {
        let Some(mut interruption) = self.interruption.take() else { return Ok(()) };
        let mut attempt = || {
            // A failed upload leaves nothing to salvage, so the host's list is kept until one succeeds.
            let finished = match &mut interruption.finished {
                Some(finished) => finished,
                absent => absent.insert(Box::new(self.salvage()?)),
            };
            self.overwrite_with(finished)
        };
        if attempt().is_err() {
            self.interruption = Some(interruption);
        }
        self.check_whole()
    }

    /// A list on the CPU with this one's capacity and model, and with the entries in its level 0.
    fn salvage(&self) -> Result<Self> {
        let cpu = Device::cpu();
        let mut keys = Vec::new();
        let mut values = Vec::new();
        {
            let nodes = self.nodes.download()?;
            for mut link in self.heads.download()? {
                while link != END {
                    let node = &nodes[link as usize];
                    if node.next & MARK == 0 {
                        reserve::additional(&mut keys, 1)?;
                        reserve::additional(&mut values, 1)?;
                        keys.push(node.key);
                        values.push(node.value);
                    }
                    link = node.next & !MARK;
                }
            }
        }
        let model = Arc::new(self.model.copy_to(&cpu)?);
        let mut list = Self::new(&cpu, self.capacity(), self.heights, model)?;
        let keys = cpu.stage::<W>(&keys)?;
        let values = cpu.stage::<u64>(&values)?;
        list.run_alone(&Changes::inserts(
            MapKeys::encoded(keys.whole()),
            MapValues::new(values.whole()),
        ))?;
        Ok(list)
    }

    /// Takes the contents of a list on the CPU that has the same capacity and model.
    fn overwrite_with(&mut self, other: &Self) -> Result<()> {
        upload(&other.nodes, &self.nodes)?;
        upload(&other.towers, &self.towers)?;
        upload(&other.heads, &self.heads)?;
        upload(&other.upper, &self.upper)?;
        upload(&other.occupancy, &self.occupancy)?;
        upload(&other.free, &self.free)?;
        self.device().queue().synchronize()?;
        self.len = other.len;
        self.last_sequence = other.last_sequence;
        Ok(())
    }

    /// Runs on this list, which is on the CPU, what a batch on another device left undone.
    ///
    /// Inserts and removals have the same effect when they run twice, so all of them run again. The
    /// operations of a mixed batch have outcomes, so only those run that the log in `scratch` shows as
    /// deferred.
    pub fn redo(&mut self, changes: &Changes<W>, scratch: &BatchScratch) -> Result<()> {
        let cpu = self.device().clone();
        let keys = changes.keys.copy(scratch.device(), &cpu)?;
        let values = changes.values.copy(scratch.device(), &cpu)?;
        let keys = keys.items();
        let values = values.items();
        if changes.code == REMOVE {
            return self.run_alone(&Changes::removals(keys)).map(drop);
        }
        let Some(mixed) = changes.mixed else {
            let (assignments, reserve) = self.assign_nodes(self.contains(keys)?.whole(), 0)?;
            let assignments = Some(&assignments);
            return self
                .run_alone(&Changes { assignments, reserve, ..Changes::inserts(keys, values) })
                .map(drop);
        };

        let log = scratch.log.download()?;
        let is_left = |i: usize| log[i].is_deferred();
        let ops = mixed.ops.download()?;
        let ops = reserve::from_fn(ops.len(), |i| if is_left(i) { ops[i] } else { Op::Get })?;
        let ops = cpu.stage::<Op>(&ops)?;
        let found = Buffer::unfilled(&cpu, keys.len())?;
        let seen = Buffer::<u64>::zeroed(&cpu, keys.len())?;
        let rest =
            Mixed { ops: ops.whole(), found: &found, found_values: MapValues::new(seen.whole()) };
        let (assignments, reserve) = self.assign_nodes(ops.whole(), INSERT)?;
        let assignments = Some(&assignments);
        self.run_alone(&Changes {
            code: MIXED,
            keys,
            values,
            reserve,
            assignments,
            mixed: Some(rest),
        })?;

        let all_found = copy_to(mixed.found.whole(), &cpu)?;
        let all_seen = mixed.found_values.copy(scratch.device(), &cpu)?;
        for i in (0..keys.len()).filter(|&i| is_left(i)) {
            // SAFETY: the four arrays are this call's own, on the CPU, with an element for each operation.
            unsafe {
                all_found.span().set(i, found.span().get(i));
                all_seen.items().column().set(i, seen.span().get(i));
            }
        }
        upload(&all_found, mixed.found)?;
        let [from, to] = [all_seen.items(), mixed.found_values].map(|items| items.column().bytes());
        // SAFETY: the one is a copy of the other on the host, and the batch's results may be written to.
        unsafe { scratch.device().queue().upload(from, to) }
    }

    /// Runs on this list, which is on the CPU, a search for first occurrences that failed on another
    /// device, and uploads its result.
    pub fn redo_first_occurrences(
        &mut self,
        keys: MapKeys<W>,
        excluded: &Buffer<bool>,
        firsts: &FirstOccurrences,
    ) -> Result<()> {
        let cpu = self.device().clone();
        let keys = keys.copy(excluded.device(), &cpu)?;
        let own = FirstOccurrences::new(&cpu, excluded.len())?;
        self.find_first_occurrences(keys.items(), Some(&copy_to(excluded.whole(), &cpu)?), &own)?;
        upload(&own.is_first, &firsts.is_first)
    }
}

/// A copy of `elements` on `device`, which is their own or the CPU.
pub(super) fn copy_to<T: Copy>(elements: BufferSlice<T>, device: &Device) -> Result<Buffer<T>> {
    if !device.engine().is_cpu() {
        return Buffer::joined(device, &[elements]);
    }
    let copy = Buffer::unfilled(device, elements.len())?;
    // SAFETY: the copy is new, in host memory, and as long as the elements.
    unsafe { elements.download_to(copy.span().start()) }.map(|()| copy)
}

/// Overwrites a buffer that no user holds with one on the CPU.
fn upload<T: Copy>(from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
    assert!(from.device().engine().is_cpu() && from.len() == to.len());
    // SAFETY: both are live and equally long, and the first is in host memory.
    unsafe { to.device().queue().upload(from.span().cast(), to.span().cast()) }
}
