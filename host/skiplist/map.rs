//! The ordered map.

use std::fmt;
use std::marker::PhantomData;

use gpu_kernels::primitives::column::Column;

use super::MAX_LEN;
use super::batch::Changes;
use super::key::{Items, Key, Value};
use super::list::List;
use super::options::{Endpoint, Op, RangeOptions, SkipOptions};
use super::results::{Entries, Lookup, Neighbors, Ranges};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, check_length, check_limit};
use crate::input::Input;

/// An ordered map on a [`Device`], with bulk operations.
///
/// A call that fails, for lack of memory too, leaves the contents as they were.
pub struct SkipMap<K, V> {
    pub(super) list: List,
    types: PhantomData<(K, V)>,
}

/// Runs `body` as one public call, with `keys` on the device.
fn with_keys<K: Key, T>(
    device: &Device,
    keys: impl Input<K>,
    body: impl FnOnce(Items) -> Result<T>,
) -> Result<T> {
    device.call(|| body(Items::keys(device.stage(&keys)?.span())))
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// An empty map. It needs no sample and no capacity.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_options(device, SkipOptions::new())
    }

    /// An empty map with room for `capacity` entries.
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        Self::with_options(device, SkipOptions::new().capacity(capacity))
    }

    /// An empty map, made as `options` say.
    pub fn with_options(device: &Device, options: SkipOptions) -> Result<Self> {
        const { assert!(size_of::<V>() <= 8, "a skip list's value has at most 8 bytes") };
        Ok(Self {
            list: device.call(|| List::new(device, options, size_of::<V>() > 0))?,
            types: PhantomData,
        })
    }

    /// A map of these entries, which may be in any order. The last value of a key wins.
    pub fn from_entries(
        device: &Device,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Self> {
        let mut map = Self::new(device)?;
        map.insert(keys, values).map(|_| map)
    }

    /// The device that holds the map.
    pub fn device(&self) -> &Device {
        self.list.table.device()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.list.table.len
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entries that the pool has room for.
    pub fn capacity(&self) -> usize {
        self.list.table.capacity()
    }

    /// Fits the model to `sample`, a guess at the keys to come, of any size and in any order.
    ///
    /// This is never needed, but it spares the first insert that work. The model lasts until the
    /// pool grows, or until the keys prove it wrong.
    pub fn fit(&mut self, sample: impl Input<K>) -> Result<()> {
        with_keys(&self.device().clone(), sample, |sample| self.list.fit(sample))
    }

    /// Shrinks the pool to fit, refits the model, and lays the entries out in order, which makes
    /// ranges faster.
    pub fn compact(&mut self) -> Result<()> {
        self.device().clone().call(|| self.list.compact())
    }

    /// Removes all entries, and keeps the pool and the model.
    pub fn clear(&mut self) -> Result<()> {
        self.device().clone().call(|| self.list.table.clear())
    }

    /// As [`with_keys`], for a batch that changes the list.
    fn change<T>(
        &mut self,
        keys: impl Input<K>,
        body: impl FnOnce(&mut List, Items) -> Result<T>,
    ) -> Result<T> {
        check_limit("the size of a batch", keys.source().len(), MAX_LEN)?;
        with_keys(&self.device().clone(), keys, |keys| body(&mut self.list, keys))
    }

    fn with_entries<T>(
        &mut self,
        keys: impl Input<K>,
        values: impl Input<V>,
        body: impl FnOnce(&mut List, Items, Column) -> Result<T>,
    ) -> Result<T> {
        self.change(keys, |list, keys| {
            let values = list.table.device().stage(&values)?;
            check_length("values", values.len(), keys.len)?;
            body(list, keys, Column::plain(values.span()))
        })
    }

    /// Inserts the entries as if one by one, so the last value of a repeated key wins. Returns how
    /// many keys are new.
    pub fn insert(&mut self, keys: impl Input<K>, values: impl Input<V>) -> Result<usize> {
        let before = self.len();
        self.with_entries(keys, values, List::insert).map(|()| self.len() - before)
    }

    /// As [`insert`](Self::insert), but tells for each entry whether it added its key. Of a key's
    /// repeats, only the first can.
    pub fn insert_with_outcomes(
        &mut self,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Buffer<bool>> {
        self.with_entries(keys, values, List::insert_with_outcomes)
    }

    /// Removes the keys, and returns how many entries that took away. Their nodes are free for any
    /// later call.
    pub fn remove(&mut self, keys: impl Input<K>) -> Result<usize> {
        let before = self.len();
        self.change(keys, List::remove).map(|()| before - self.len())
    }

    /// As [`remove`](Self::remove), but tells for each key whether it took an entry away. Of a key's
    /// repeats, only the first can.
    pub fn remove_with_outcomes(&mut self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.change(keys, List::remove_with_outcomes)
    }

    /// Runs `ops[i]` on `keys[i]` for each `i`, concurrently and lock-free. Only an insert reads its
    /// element of `values`.
    ///
    /// The operations are linearizable: they act as if run one by one, but in no fixed order. The
    /// result tells whether each key was present when its operation took effect, and the value that
    /// each [`Op::Get`] saw. The other operations' values are zeros.
    pub fn apply(
        &mut self,
        ops: impl Input<Op>,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Lookup<V>> {
        self.with_entries(keys, values, |list, keys, values| {
            let device = list.table.device().clone();
            let ops = device.stage(&ops)?;
            check_length("operations", ops.len(), keys.len)?;
            let lookup = Lookup {
                found: Buffer::unfilled(&device, keys.len)?,
                values: Buffer::unfilled(&device, keys.len)?,
            };
            let (codes, found, found_values) =
                (ops.span().cast(), lookup.found.span(), Column::plain(lookup.values.span()));
            list.apply(Changes { codes, found, found_values, ..Changes::inserts(keys, values) })
                .map(|()| lookup)
        })
    }

    /// The value of each key.
    pub fn get(&self, keys: impl Input<K>) -> Result<Lookup<V>> {
        with_keys(self.device(), keys, |keys| self.list.table.get(keys))
    }

    /// Whether each key is present.
    pub fn contains(&self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        with_keys(self.device(), keys, |keys| self.list.table.contains(keys))
    }

    /// For each key, the first entry above it, or at it if it is [`Endpoint::Included`].
    pub fn successor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Neighbors<K, V>> {
        with_keys(self.device(), keys, |keys| self.list.table.neighbors(keys, true, endpoint))
    }

    /// For each key, the last entry below it, or at it if it is [`Endpoint::Included`].
    pub fn predecessor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Neighbors<K, V>> {
        with_keys(self.device(), keys, |keys| self.list.table.neighbors(keys, false, endpoint))
    }

    /// The entry with the least key.
    pub fn first(&self) -> Result<Option<(K, V)>> {
        self.device().call(|| self.list.table.end(true))
    }

    /// The entry with the greatest key.
    pub fn last(&self) -> Result<Option<(K, V)>> {
        self.device().call(|| self.list.table.end(false))
    }

    /// All entries, in order.
    pub fn export(&self) -> Result<Entries<K, V>> {
        self.device().call(|| self.list.table.export())
    }

    fn with_ranges<T>(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        body: impl FnOnce(Items, Column) -> Result<T>,
    ) -> Result<T> {
        with_keys(self.device(), starts, |starts| {
            let ends = self.device().stage(&ends)?;
            check_length("range ends", ends.len(), starts.len)?;
            body(starts, Items::keys(ends.span()).column)
        })
    }

    /// The entries from each `starts[i]` to `ends[i]`. A range that ends before it starts is empty.
    pub fn range(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Ranges<K, V>> {
        self.with_ranges(starts, ends, |starts, ends| self.list.table.range(starts, ends, options))
    }

    /// The number of entries that [`range`](Self::range) would give for each range.
    pub fn range_count(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Buffer<u64>> {
        self.with_ranges(starts, ends, |starts, ends| {
            self.list.table.range_count(starts, ends, options)
        })
    }
}

impl<K: Key, V: Value> fmt::Debug for SkipMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SkipMap").field("len", &self.len()).field("device", self.device()).finish()
    }
}
