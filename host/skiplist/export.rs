//! Exporting all entries in order.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::key_column::KeyColumn;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::export::{CopySublists, ListTowers, Sublists, SumCounts};
use gpu_kernels::skiplist::query::EntryColumns;

use super::key::{Key, Value};
use super::list::{Contents, SkipList};
use super::results::Entries;
use super::tuning::{GROUPS_PER_ENTRY, RECENT_SHARE};
use crate::primitives::Scanner;
use crate::{Buffer, Result};

/// Where each group of slots starts in an export.
pub(super) struct Groups {
    /// For each group, the number of entries in earlier ones; and then the number of all.
    pub starts: Buffer<u32>,
    /// The base-2 logarithm of the slots in a group.
    pub bits: u32,
}

impl<W: Word> SkipList<W> {
    pub fn export<K: Key<Word = W>, V: Value>(&self) -> Result<Entries<K, V>> {
        let entries = Entries::unfilled(self.device(), self.len)?;
        // SAFETY: the output has an element for every entry.
        unsafe { self.export_to(entries.output(), Span::EMPTY) }.map(|_| entries)
    }

    /// Exports the entries with their keys still encoded. With `with_recent`, it also flags those that
    /// were among the latest inserts.
    pub fn sorted(
        &self,
        with_values: bool,
        with_recent: bool,
    ) -> Result<(Contents<W>, Buffer<bool>)> {
        let contents = Contents::unfilled(self.device(), self.len, with_values)?;
        let recent = Buffer::unfilled(self.device(), if with_recent { self.len } else { 0 })?;
        if self.len > 0 {
            // SAFETY: the outputs have an element for every entry.
            unsafe { self.export_to(contents.output(), recent.span()) }?;
        }
        Ok((contents, recent))
    }

    /// As [`sorted`](Self::sorted), with the groups instead of the flags.
    pub fn sorted_in_groups(&self, with_values: bool) -> Result<(Contents<W>, Groups)> {
        let contents = Contents::unfilled(self.device(), self.len, with_values)?;
        // SAFETY: the output has an element for every entry.
        unsafe { self.export_to(contents.output(), Span::EMPTY) }.map(|groups| (contents, groups))
    }

    /// # Safety
    ///
    /// The arguments are as [`CopySublists`] needs them.
    unsafe fn export_to(&self, output: EntryColumns<W>, recent: Span<bool>) -> Result<Groups> {
        let device = self.device();
        let scanner = Scanner::new(device)?;
        let towers = self.towers_in_order(&scanner)?;
        let slots = self.heads.len();
        let bits = slots.div_ceil(GROUPS_PER_ENTRY * self.len + 1).next_power_of_two().ilog2();
        let group_count = slots.div_ceil(1 << bits);
        let groups = Groups { starts: Buffer::zeroed(device, group_count + 1)?, bits };
        let tower_starts = Buffer::zeroed(device, towers.len() + 1)?;
        let sublists = Sublists {
            list: self.view(),
            towers: towers.span(),
            tower_starts: tower_starts.span(),
            group_starts: groups.starts.span(),
            group_bits: bits,
        };
        let since = self.last_sequence.saturating_sub((self.len / RECENT_SHARE) as u64);
        let items = towers.len() + group_count;
        // SAFETY: the caller's contract, the list is borrowed, and each launch fills what the next reads.
        unsafe {
            device.for_each(items, sublists)?;
            for counts in [sublists.tower_starts, sublists.group_starts] {
                scanner.run(counts.len(), SumCounts(counts), Span::EMPTY)?;
            }
            device.for_each(items, CopySublists { sublists, output, recent, since })?;
        }
        Ok(groups)
    }

    /// See [`Sublists::towers`].
    fn towers_in_order(&self, scanner: &Scanner) -> Result<Buffer<u64>> {
        let most = self.towers.len().min(self.len);
        let keys = Buffer::unfilled(self.device(), most)?;
        let towers = Buffer::unfilled(self.device(), most)?;
        let list = ListTowers { list: self.view(), keys: keys.span(), towers: towers.span() };
        // SAFETY: the list is borrowed, and each tower in use has a record and an entry.
        let count = unsafe { scanner.total(self.towers.len(), list) }?;
        let mut towers = towers.truncate(count);
        if count > 1 {
            self.device().sort_words(&mut keys.truncate(count), &mut towers)?;
        }
        Ok(towers)
    }
}

impl<W: Word> Contents<W> {
    fn output(&self) -> EntryColumns<W> {
        EntryColumns {
            keys: KeyColumn::encoded(self.keys.span()),
            values: Column::plain(self.values.span()),
        }
    }
}
