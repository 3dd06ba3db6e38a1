//! Reading a list: look-ups and neighbours.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::query::{Answers, EntryColumns, FindNeighbors, LookUp};

use super::key::{Key, MapKeys, Value};
use super::list::SkipList;
use super::options::Endpoint;
use super::results::{Entries, Lookup, Neighbors};
use crate::error::check_length;
use crate::input::Source;
use crate::{Buffer, Device, Result};

impl<K: Copy, V: Value> Entries<K, V> {
    pub(super) fn unfilled(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { keys: Buffer::unfilled(device, len)?, values: Buffer::unfilled(device, len)? })
    }
}

impl<K: Key, V: Value> Entries<K, V> {
    pub(super) fn output(&self) -> EntryColumns<K::Word> {
        EntryColumns {
            keys: MapKeys::new(self.keys.whole()).column(),
            values: Column::plain(self.values.span()),
        }
    }
}

impl<K: Key, V: Value> Neighbors<K, V> {
    pub(super) fn unfilled(device: &Device, len: usize) -> Result<Self> {
        let Entries { keys, values } = Entries::unfilled(device, len)?;
        Ok(Self { found: Buffer::unfilled(device, len)?, keys, values })
    }

    pub(super) fn answers(&self) -> Answers<K::Word> {
        let keys = MapKeys::new(self.keys.whole()).column();
        let entries = EntryColumns { keys, values: Column::plain(self.values.span()) };
        Answers { found: self.found.span(), entries }
    }
}

impl<W: Word> SkipList<W> {
    /// Looks `keys` up on `device`, which is the list's own or one of its side queues.
    pub fn get<V: Value>(&self, device: &Device, keys: MapKeys<W>) -> Result<Lookup<V>> {
        let found = Buffer::unfilled(device, keys.len())?;
        let values = Buffer::unfilled(device, keys.len())?;
        let get = LookUp {
            list: self.view(),
            keys: keys.column(),
            found: found.span(),
            values: Column::plain(values.span()),
        };
        // SAFETY: the list is borrowed, and there is a result for each key.
        unsafe { device.for_each_with_table(keys.len(), get) }?;
        Ok(Lookup { found, values })
    }

    /// Looks keys up a piece at a time, with the results on the host.
    pub fn get_into<K: Key<Word = W>, V: Value>(
        &self,
        keys: Source<K>,
        found: &mut [bool],
        values: &mut [V],
    ) -> Result<()> {
        check_length("elements in `found`", found.len(), keys.len())?;
        check_length("elements in `values`", values.len(), keys.len())?;
        let device = self.device();
        let keys = keys.in_place(self.device())?;
        let mut done = 0;
        device.within_memory(|budget| {
            // A look-up takes less time than its copies, so pieces of half the usual size are enough to
            // overlap them.
            let len = (budget.piece / 2 / (size_of::<K>() + 1 + size_of::<V>())).max(1);
            let mut pieces = found[done..].chunks_mut(len).zip(values[done..].chunks_mut(len));
            let next = |first: usize| Some((first + len, (first, pieces.next()?)));
            device.overlapped(budget, &mut done, next, |device, (first, (found, values))| {
                let keys = device.stage_source(keys.part(first..first + found.len()))?;
                let lookup = self.get(device, MapKeys::new(keys.whole()))?;
                lookup.values.download_into(values)?;
                lookup.found.download_into(found)
            })
        })
    }

    pub fn contains(&self, keys: MapKeys<W>) -> Result<Buffer<bool>> {
        Ok(self.get::<()>(self.device(), keys)?.found)
    }

    pub fn neighbors<K: Key<Word = W>, V: Value>(
        &self,
        keys: MapKeys<W>,
        unanswerable: Option<&Buffer<bool>>,
        forwards: bool,
        endpoint: Endpoint,
    ) -> Result<Neighbors<K, V>> {
        let device = self.device();
        let neighbors = Neighbors::unfilled(device, keys.len())?;
        let neighbor = FindNeighbors {
            list: self.view(),
            keys: keys.column(),
            unanswerable: unanswerable.map_or(Span::EMPTY, Buffer::span),
            answers: neighbors.answers(),
            forwards,
            inclusive: endpoint == Endpoint::Included,
        };
        // SAFETY: the list is borrowed, and there is a result for each key.
        unsafe { device.for_each(keys.len(), neighbor) }?;
        Ok(neighbors)
    }

    /// The first entry, or the last.
    pub fn end<K: Key<Word = W>, V: Value>(&self, first: bool) -> Result<Option<(K, V)>> {
        let extreme = Buffer::upload(self.device(), &[if first { W::ZERO } else { W::MAX }])?;
        let neighbors =
            self.neighbors(MapKeys::encoded(extreme.whole()), None, first, Endpoint::Included)?;
        Ok(neighbors.to_vec()?[0])
    }
}
