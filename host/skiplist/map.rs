//! The ordered map.

use std::fmt;
use std::marker::PhantomData;

use super::MAX_LEN;
use super::batch::Mixed;
use super::key::{Key, MapKeys, MapValues, Value};
use super::list::SkipList;
use super::merge::Merge;
use super::options::{Endpoint, Op, RangeOptions, SkipOptions};
use super::ranges::RangeBatch;
use super::raw::RawMap;
use super::results::{Entries, Lookup, Neighbors, Ranges};
use crate::error::{check_length, check_limit};
use crate::{Buffer, Device, Input, Result};

/// An ordered map on a [`Device`], with bulk operations.
///
/// A call that fails, for lack of memory too, leaves the contents as they were. If the driver refuses to
/// go on with a change that has begun, the host finishes the change, and the call succeeds. Only if the
/// host cannot either is the change left partly made; see [`recover`](Self::recover).
pub struct SkipMap<K: Key, V> {
    pub(super) raw: RawMap<K::Word>,
    types: PhantomData<(K, V)>,
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// An empty map. It needs no sample and no capacity.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_options(device, SkipOptions::new())
    }

    /// An empty map that can hold `capacity` entries before it grows.
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        Self::with_options(device, SkipOptions::new().capacity(capacity))
    }

    /// An empty map, made as `options` say.
    pub fn with_options(device: &Device, options: SkipOptions) -> Result<Self> {
        const { assert!(size_of::<V>() <= 8, "a skip list's value has at most 8 bytes") };
        Ok(Self { raw: device.call(|| RawMap::new::<V>(device, options))?, types: PhantomData })
    }

    /// A map of these entries, which may be in any order. The last value of a key wins.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [2_u64, 1, 2], [0.5_f32, 1.0, 2.0])?;
    /// assert_eq!(map.export()?.to_vec()?, [(1, 1.0), (2, 2.0)]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn from_entries(
        device: &Device,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Self> {
        let mut map = Self::new(device)?;
        map.insert(keys, values).map(|_| map)
    }

    /// A copy on the same device, with the same capacity and model.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { raw: self.read(|list| self.raw.copy_to(list.device()))?, types: PhantomData })
    }

    /// A copy on the CPU. It takes no memory on the map's own device, so it works when that is full.
    pub fn to_cpu(&self) -> Result<Self> {
        Ok(Self { raw: self.read(|_| self.raw.copy_to(&Device::cpu()))?, types: PhantomData })
    }

    /// Whether a call has returned [`Error::Interrupted`](crate::Error::Interrupted), and the map has not
    /// [recovered](Self::recover) since.
    pub fn is_interrupted(&self) -> bool {
        self.raw.list.interruption.is_some()
    }

    /// Makes the map usable after [`Error::Interrupted`](crate::Error::Interrupted), and otherwise does
    /// nothing. Every call that takes `&mut self` does this first; those that take `&self` cannot, and
    /// return that error until it is done.
    ///
    /// The map keeps every entry that the interrupted call was not to remove, and any part of that call's
    /// changes. Recovery needs the driver to copy memory, and about 100 bytes of host memory for each
    /// entry of capacity.
    pub fn recover(&mut self) -> Result<()> {
        self.write(|_, _| Ok(()))
    }

    /// The device that holds the map.
    pub fn device(&self) -> &Device {
        self.raw.list.device()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.raw.list.len
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of entries that the map can hold before it grows.
    pub fn capacity(&self) -> usize {
        self.raw.list.capacity()
    }

    /// Grows the pool, if it must, so that it can hold `additional` more entries.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        self.write(|raw, _| raw.ensure_capacity(additional, None))
    }

    /// Fits the model to `sample`, a guess at the keys to come, of any size and in any order.
    ///
    /// This is never needed, but it spares the first insert that work. The model lasts until the
    /// pool grows, or until the keys prove it wrong.
    pub fn fit(&mut self, sample: impl Input<K>) -> Result<()> {
        self.write(|raw, device| raw.fit(MapKeys::new(device.stage(&sample)?.whole())))
    }

    /// Shrinks the pool to fit and refits the model. With learned heights it also lays the entries out
    /// in order, which makes ranges faster.
    pub fn compact(&mut self) -> Result<()> {
        self.write(|raw, _| raw.compact())
    }

    /// Removes all entries, and keeps the pool and the model.
    pub fn clear(&mut self) -> Result<()> {
        self.device().clone().call(|| self.raw.clear())
    }

    /// Runs `body` as one public call.
    pub(super) fn read<T>(&self, body: impl FnOnce(&SkipList<K::Word>) -> Result<T>) -> Result<T> {
        self.raw.list.check_whole()?;
        self.device().call(|| body(&self.raw.list))
    }

    /// As [`read`](Self::read), with `keys` on the device.
    pub(super) fn with_keys<T>(
        &self,
        keys: impl Input<K>,
        body: impl FnOnce(&SkipList<K::Word>, MapKeys<K::Word>) -> Result<T>,
    ) -> Result<T> {
        self.read(|list| body(list, MapKeys::new(list.device().stage(&keys)?.whole())))
    }

    /// As [`read`](Self::read), for a call that changes the contents.
    pub(super) fn write<T>(
        &mut self,
        body: impl FnOnce(&mut RawMap<K::Word>, &Device) -> Result<T>,
    ) -> Result<T> {
        let device = self.device().clone();
        self.raw.ranks.take();
        device.call(|| {
            self.raw.list.recover()?;
            body(&mut self.raw, &device)
        })
    }

    /// As [`write`](Self::write), with a batch of `keys` on the device.
    pub(super) fn change<T>(
        &mut self,
        keys: impl Input<K>,
        body: impl FnOnce(&mut RawMap<K::Word>, MapKeys<K::Word>) -> Result<T>,
    ) -> Result<T> {
        check_limit("the size of a batch", keys.source().len(), MAX_LEN)?;
        self.write(|raw, device| body(raw, MapKeys::new(device.stage(&keys)?.whole())))
    }

    fn with_entries<T>(
        &mut self,
        keys: impl Input<K>,
        values: impl Input<V>,
        body: impl FnOnce(&mut RawMap<K::Word>, MapKeys<K::Word>, MapValues) -> Result<T>,
    ) -> Result<T> {
        self.change(keys, |raw, keys| {
            let device = raw.list.device().clone();
            let values = device.stage(&values)?;
            check_length("values", values.len(), keys.len())?;
            body(raw, keys, MapValues::new(values.whole()))
        })
    }

    /// Inserts the entries as if one by one, so the last value of a repeated key wins. Returns how
    /// many keys are new.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let mut map = SkipMap::<u64, u32>::new(&Device::auto())?;
    /// assert_eq!(map.insert([7, 3, 7], [1, 2, 3])?, 2);
    /// assert_eq!(map.get([7])?.to_vec()?, [Some(3)]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn insert(&mut self, keys: impl Input<K>, values: impl Input<V>) -> Result<usize> {
        self.with_entries(keys, values, |raw, keys, values| {
            raw.storing(values, None, |raw| raw.insert(keys, values))
        })
    }

    /// As [`insert`](Self::insert), but where a key is present or repeated its values are merged.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Merge, SkipMap}};
    /// let mut counts = SkipMap::from_entries(&Device::auto(), [7_u64], [10_u32])?;
    /// assert_eq!(counts.insert_with([7, 3, 7], [1; 3], Merge::ADD)?, 1);
    /// assert_eq!(counts.export()?.to_vec()?, [(3, 1), (7, 12)]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Overflow`](crate::Error::Overflow) if a key's sum of integers does not fit `V`.
    pub fn insert_with(
        &mut self,
        keys: impl Input<K>,
        values: impl Input<V>,
        merge: Merge<V>,
    ) -> Result<usize> {
        self.with_entries(keys, values, |raw, keys, values| {
            let merged = raw.list.merged(keys, values, merge)?;
            let keys = MapKeys::encoded(merged.keys.whole());
            let values = MapValues::new(merged.values.whole());
            raw.storing(values, None, |raw| raw.insert(keys, values))
        })
    }

    /// As [`insert`](Self::insert), but tells for each entry whether it added its key. Of a key's
    /// repeats, only the first can.
    pub fn insert_with_outcomes(
        &mut self,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Buffer<bool>> {
        self.with_entries(keys, values, |raw, keys, values| {
            raw.storing(values, None, |raw| raw.insert_with_outcomes(keys, values))
        })
    }

    /// Removes the keys, and returns how many entries that took away. Their nodes are free for any
    /// later call.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let mut map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!((map.remove([20, 25])?, map.len()), (1, 2));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn remove(&mut self, keys: impl Input<K>) -> Result<usize> {
        self.change(keys, RawMap::remove)
    }

    /// As [`remove`](Self::remove), but tells for each key whether it took an entry away. Of a key's
    /// repeats, only the first can.
    pub fn remove_with_outcomes(&mut self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.change(keys, RawMap::remove_with_outcomes)
    }

    /// Removes the entries that [`range`](Self::range) would give, and returns how many that is. The
    /// ranges may overlap, and a limit counts the entries that were there before the call.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{RangeOptions, SkipMap}};
    /// let mut map = SkipMap::from_entries(&Device::auto(), [1_u64, 2, 3, 4], [0_u8; 4])?;
    /// assert_eq!(map.remove_range([0], [4], RangeOptions::new().descending(true).limit(2))?, 2);
    /// assert_eq!(map.export()?.keys.to_vec()?, [1, 4]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn remove_range(
        &mut self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<usize> {
        self.raw.list.recover()?;
        let covered = self.with_ranges(starts, ends, options, SkipList::covered)?;
        self.write(|raw, _| raw.remove(MapKeys::encoded(covered.whole())))
    }

    /// Runs `ops[i]` on `keys[i]` for each `i`, as if one by one in that order. Only an insert reads
    /// its element of `values`.
    ///
    /// The result tells whether each key was present when its operation took effect, and the value that
    /// each [`Op::Get`] saw. The other operations' values are zeros.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Op, SkipMap}};
    /// let mut map = SkipMap::<u64, u32>::new(&Device::auto())?;
    /// let seen = map.apply([Op::Insert, Op::Get, Op::Remove, Op::Get], [7; 4], [1, 0, 0, 0])?;
    /// assert_eq!(seen.to_vec()?, [None, Some(1), Some(0), None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn apply(
        &mut self,
        ops: impl Input<Op>,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Lookup<V>> {
        self.with_operations(ops, keys, values, RawMap::apply)
    }

    /// As [`apply`](Self::apply), but faster, and in no fixed order. The operations run concurrently and
    /// lock-free. They are linearizable: their outcomes fit some order, which may differ between runs.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Op, SkipMap}};
    /// let mut map = SkipMap::from_entries(&Device::auto(), [7_u64], [1_u32])?;
    /// let seen = map.apply_unordered([Op::Insert, Op::Get], [8, 7], [2, 0])?;
    /// assert_eq!((seen.to_vec()?, map.len()), (vec![None, Some(1)], 2));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn apply_unordered(
        &mut self,
        ops: impl Input<Op>,
        keys: impl Input<K>,
        values: impl Input<V>,
    ) -> Result<Lookup<V>> {
        self.with_operations(ops, keys, values, RawMap::apply_unordered)
    }

    fn with_operations(
        &mut self,
        ops: impl Input<Op>,
        keys: impl Input<K>,
        values: impl Input<V>,
        body: impl FnOnce(&mut RawMap<K::Word>, MapKeys<K::Word>, MapValues, Mixed) -> Result<()>,
    ) -> Result<Lookup<V>> {
        self.with_entries(keys, values, |raw, keys, values| {
            let device = raw.list.device().clone();
            let ops = device.stage(&ops)?;
            check_length("operations", ops.len(), keys.len())?;
            let lookup = Lookup {
                found: Buffer::unfilled(&device, keys.len())?,
                values: Buffer::zeroed(&device, keys.len())?,
            };
            let found = &lookup.found;
            let found_values = MapValues::new(lookup.values.whole());
            let mixed = Mixed { ops: ops.whole(), found, found_values };
            raw.storing(values, Some(mixed.ops), |raw| body(raw, keys, values, mixed))?;
            Ok(lookup)
        })
    }

    /// The value of each key.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.get([20, 25])?.to_vec()?, [Some(2), None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn get(&self, keys: impl Input<K>) -> Result<Lookup<V>> {
        self.with_keys(keys, |list, keys| list.get(list.device(), keys))
    }

    /// As [`get`](Self::get), with the results in the caller's memory: whether each key was `found`,
    /// and its value or zeros. Copies overlap the look-ups, and the keys need not fit on the device.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [1_u64, 2], [10_u32, 20])?;
    /// let (mut found, mut values) = ([false; 2], [0; 2]);
    /// map.get_into([2, 3], &mut found, &mut values)?;
    /// assert_eq!((found, values), ([true, false], [20, 0]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Both slices must have an element for each key. After any other error they hold no result.
    pub fn get_into(
        &self,
        keys: impl Input<K>,
        found: &mut [bool],
        values: &mut [V],
    ) -> Result<()> {
        self.read(|list| list.get_into(keys.source(), found, values))
    }

    /// As [`contains`](Self::contains), delivered as by [`get_into`](Self::get_into).
    pub fn contains_into(&self, keys: impl Input<K>, found: &mut [bool]) -> Result<()> {
        self.read(|list| list.get_into(keys.source(), found, &mut vec![(); found.len()]))
    }

    /// Whether each key is present.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.contains([20, 25])?.to_vec()?, [true, false]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn contains(&self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.with_keys(keys, |list, keys| list.contains(keys))
    }

    /// For each key, the first entry above it, or at it if it is [`Endpoint::Included`].
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Endpoint, SkipMap}};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.successor([20, 30], Endpoint::Excluded)?.to_vec()?, [Some((30, 3)), None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn successor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Neighbors<K, V>> {
        self.with_keys(keys, |list, keys| list.neighbors(keys, None, true, endpoint))
    }

    /// For each key, the last entry below it, or at it if it is [`Endpoint::Included`].
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Endpoint, SkipMap}};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.predecessor([5, 25], Endpoint::Included)?.to_vec()?, [None, Some((20, 2))]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn predecessor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Neighbors<K, V>> {
        self.with_keys(keys, |list, keys| list.neighbors(keys, None, false, endpoint))
    }

    /// The entry with the least key.
    pub fn first(&self) -> Result<Option<(K, V)>> {
        self.read(|list| list.end(true))
    }

    /// The entry with the greatest key.
    pub fn last(&self) -> Result<Option<(K, V)>> {
        self.read(|list| list.end(false))
    }

    /// All entries, in order.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.export()?.keys.to_vec()?, [10, 20, 30]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn export(&self) -> Result<Entries<K, V>> {
        self.read(SkipList::export)
    }

    fn with_ranges<T>(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
        body: impl FnOnce(&SkipList<K::Word>, RangeBatch<K::Word>) -> Result<T>,
    ) -> Result<T> {
        self.with_keys(starts, |list, starts| {
            let ends = self.device().stage(&ends)?;
            check_length("range ends", ends.len(), starts.len())?;
            body(list, RangeBatch { starts, ends: MapKeys::new(ends.whole()), options })
        })
    }

    /// The entries from each `starts[i]` to `ends[i]`. A range that ends before it starts is empty.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{RangeOptions, SkipMap}};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// let ranges = map.range([0, 20], [30, 99], RangeOptions::new())?;
    /// assert_eq!((ranges.offsets.to_vec()?, ranges.values.to_vec()?), (vec![0, 2, 4], vec![1, 2, 2, 3]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn range(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Ranges<K, V>> {
        self.with_ranges(starts, ends, options, SkipList::range)
    }

    /// The number of entries that [`range`](Self::range) would give for each range.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{RangeOptions, SkipMap}};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.range_count([10], [30], RangeOptions::new())?.to_vec()?, [2]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn range_count(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Buffer<u64>> {
        self.with_ranges(starts, ends, options, SkipList::range_count)
    }
}

impl<K: Key, V: Value> fmt::Debug for SkipMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SkipMap").field("len", &self.len()).field("device", self.device()).finish()
    }
}
