//! Reducing a batch that must act as if in order to its net changes, in which each key occurs once.

use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::merge::{MergeByKey, ReduceLevel, level_len, level_start, top_level};
use gpu_kernels::skiplist::query::EntryColumns;
use gpu_kernels::skiplist::reduce::Rule;
use gpu_kernels::skiplist::replay::{self, Replay};

use super::batch::Mixed;
use super::key::{MapKeys, MapValues, Value};
use super::list::{Contents, SkipList};
use super::merge::Merge;
use super::results::Entries;
use super::sorted::SortedBatch;
use crate::primitives::Scanner;
use crate::{Buffer, Device, Error, Result};

/// The arrays of [`replay::OperationSubset`], and the scanner that fills them.
struct OperationSubset<W> {
    sorted: SortedBatch<W>,
    before: Buffer<u32>,
    positions: Buffer<u32>,
    scanner: Scanner,
}

impl<W: Word> OperationSubset<W> {
    fn unfilled(device: &Device, sorted: SortedBatch<W>) -> Result<Self> {
        let before = Buffer::unfilled(device, sorted.len())?;
        let positions = Buffer::unfilled(device, sorted.len())?;
        Ok(Self { sorted, before, positions, scanner: Scanner::new(device)? })
    }

    fn view(&self, lasts: bool) -> replay::OperationSubset<W> {
        let before = self.before.span();
        let positions = self.positions.span();
        replay::OperationSubset {
            sorted: self.sorted.view(),
            before,
            positions,
            total: self.scanner.own_total(),
            lasts,
        }
    }
}

/// Entries to insert, and other keys to remove, which are present.
pub(super) struct NetChanges<W> {
    /// Holds the entries to insert at its start, and the keys to remove at its end.
    contents: Contents<W>,
    inserts: usize,
    removals: usize,
}

impl<W: Word> NetChanges<W> {
    pub fn inserts(&self) -> (MapKeys<'_, W>, MapValues<'_>) {
        self.contents.items(self.inserts)
    }

    pub fn removals(&self) -> MapKeys<'_, W> {
        let keys = self.contents.keys.whole();
        MapKeys::encoded(keys.part(keys.len() - self.removals, self.removals))
    }
}

impl<W: Word> SkipList<W> {
    /// Writes the outcomes that a mixed batch has in order, and returns its net changes. The list is
    /// not changed.
    pub fn replay(
        &self,
        keys: MapKeys<W>,
        values: MapValues,
        mixed: Mixed,
    ) -> Result<NetChanges<W>> {
        let device = self.device();
        let len = keys.len();
        let subset =
            OperationSubset::unfilled(device, SortedBatch::new(device, keys, Some(mixed.ops))?)?;
        let net = Buffer::unfilled(device, len)?;
        let contents = Contents::unfilled(device, len, values.column().is_present())?;
        let replay = Replay {
            list: self.view(),
            changes: subset.view(false),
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
            subset.scanner.run(len, replay.changes, replay.changes.total)?;
            device.for_each(len, replay)?;
            Scanner::new(device)?.total(len, replay)? as u64
        };
        Ok(NetChanges {
            contents,
            inserts: total as u32 as usize,
            removals: (total >> 32) as usize,
        })
    }

    /// Returns each distinct key of a batch, encoded, with its merged value. The list is not changed.
    pub fn merged<V: Value>(
        &self,
        keys: MapKeys<W>,
        values: MapValues,
        how: Merge<V>,
    ) -> Result<Entries<W, V>> {
        let device = self.device();
        let len = keys.len();
        let reduction = how.reduction;
        let subset = OperationSubset::unfilled(device, SortedBatch::new(device, keys, None)?)?;
        // SAFETY: the subset's arrays have an element for each operation.
        let distinct = unsafe { subset.scanner.total(len, subset.view(true)) }?;
        // No key has more values than this, because each of the others has at least one.
        let most_values = len + 1 - distinct;
        let levels = if reduction.rule == Rule::Keep { 0 } else { top_level(most_values) };
        let accumulators = Buffer::unfilled(device, level_start(len, levels + 1))?;
        let overflow = Buffer::zeroed(device, reduction.can_overflow().into())?;
        let entries = Entries::unfilled(device, distinct)?;
        let merge = MergeByKey {
            list: self.view(),
            lasts: subset.view(true),
            values: values.column(),
            reduction,
            accumulators: accumulators.span(),
            overflow: overflow.span(),
            output: EntryColumns {
                keys: MapKeys::encoded(entries.keys.whole()).column(),
                values: MapValues::new(entries.values.whole()).column(),
            },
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
