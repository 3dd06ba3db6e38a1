//! Reducing a batch that acts as if in order to its net changes, which have distinct keys.

use gpu_kernels::skiplist::merge::{MergeByKey, ReduceLevel, level_len, level_start, top_level};
use gpu_kernels::skiplist::reduce::Rule;
use gpu_kernels::skiplist::replay::{self, Replay};

use super::batch::Mixed;
use super::key::{Items, Value};
use super::list::{Contents, SkipList};
use super::merge::Merge;
use super::results::Entries;
use super::sorted::SortedBatch;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::primitives::Scanner;

/// The arrays of [`replay::Picks`], and the scanner that fills them.
struct Picks {
    sorted: SortedBatch,
    before: Buffer<u32>,
    positions: Buffer<u32>,
    scanner: Scanner,
}

impl Picks {
    fn unfilled(device: &Device, sorted: SortedBatch) -> Result<Self> {
        let (before, positions) =
            (Buffer::unfilled(device, sorted.len())?, Buffer::unfilled(device, sorted.len())?);
        Ok(Self { sorted, before, positions, scanner: Scanner::new(device)? })
    }

    fn view(&self, lasts: bool) -> replay::Picks {
        let (before, positions) = (self.before.span(), self.positions.span());
        replay::Picks {
            sorted: self.sorted.view(),
            before,
            positions,
            total: self.scanner.own_total(),
            lasts,
        }
    }
}

/// Entries to insert, and other keys to remove, which are present.
pub(super) struct NetChanges {
    /// The entries at its start, and the other keys at its end.
    contents: Contents,
    inserts: usize,
    removals: usize,
}

impl NetChanges {
    pub fn inserts(&self) -> (Items<'_>, Items<'_>) {
        self.contents.items(self.inserts)
    }

    pub fn removals(&self) -> Items<'_> {
        let keys = self.contents.keys.whole();
        Items::keys(keys.part(keys.len() - self.removals, self.removals))
    }
}

impl SkipList {
    /// Gives a mixed batch the outcomes that it has in order, and returns what it leaves to be done.
    pub fn replay(&self, keys: Items, values: Items, mixed: Mixed) -> Result<NetChanges> {
        let (device, len) = (self.device(), keys.len());
        let picks = Picks::unfilled(device, SortedBatch::new(device, keys, Some(mixed.ops))?)?;
        let (net, contents) = (
            Buffer::unfilled(device, len)?,
            Contents::unfilled(device, len, values.column().is_present())?,
        );
        let replay = Replay {
            list: self.view(),
            changes: picks.view(false),
            values: values.column(),
            found: mixed.found.span(),
            found_values: mixed.found_values.column(),
            net: net.span(),
            net_keys: contents.keys.span(),
            net_values: contents.values.span(),
        };
        // SAFETY: the list is borrowed, and every array has an element for each operation. The last scan
        // reads the total of the first, so it has a scanner of its own.
        let total = unsafe {
            picks.scanner.run(len, replay.changes, replay.changes.total)?;
            device.for_each(len, replay)?;
            Scanner::new(device)?.total(len, replay)? as u64
        };
        Ok(NetChanges {
            contents,
            inserts: total as u32 as usize,
            removals: (total >> 32) as usize,
        })
    }

    /// Each distinct key of a batch, encoded, with the value that merging leaves it.
    pub fn merged<V: Value>(
        &self,
        keys: Items,
        values: Items,
        how: Merge<V>,
    ) -> Result<Entries<u64, V>> {
        let device = self.device();
        let len = keys.len();
        let reduction = how.reduction;
        let picks = Picks::unfilled(device, SortedBatch::new(device, keys, None)?)?;
        // SAFETY: there is room for every operation to be picked.
        let distinct = unsafe { picks.scanner.total(len, picks.view(true)) }?;
        // No key has more values than this, because each of the others has at least one.
        let most_values = len + 1 - distinct;
        let levels = if reduction.rule == Rule::Keep { 0 } else { top_level(most_values) };
        let accumulators = Buffer::unfilled(device, level_start(len, levels + 1))?;
        let overflow = Buffer::zeroed(device, reduction.can_overflow().into())?;
        let entries = Entries::unfilled(device, distinct)?;
        let merge = MergeByKey {
            list: self.view(),
            lasts: picks.view(true),
            values: values.column(),
            reduction,
            accumulators: accumulators.span(),
            overflow: overflow.span(),
            output: entries.output(),
        };
        // SAFETY: the list is borrowed, each level has its accumulators, and each distinct key its entry.
        unsafe {
            for level in 1..=levels {
                device.for_each(level_len(len, level), ReduceLevel { merge, level })?;
            }
            device.for_each(distinct, merge)?;
        }
        match overflow.download()?[..] {
            [complement] if complement != 0 => Err(Error::Overflow { index: !complement as usize }),
            _ => Ok(entries),
        }
    }
}
