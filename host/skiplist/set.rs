//! The ordered set: a map without values.

use std::fmt;

use gpu_kernels::view::{SkipSetView, SkipSetViewMut};

use super::asof::AsOfOptions;
use super::key::Key;
use super::map::SkipMap;
use super::options::{Endpoint, Op, RangeOptions, SkipOptions};
use super::results::{Lookup, Neighbors, Ranges};
use crate::{Buffer, Device, Input, Result};

/// An ordered set on a [`Device`], with bulk operations. Each call is like that of [`SkipMap`].
pub struct SkipSet<K: Key>(pub(super) SkipMap<K, ()>);

/// A value for each key. It takes no memory.
fn units<K: Key>(keys: &impl Input<K>) -> Vec<()> {
    vec![(); keys.source().len()]
}

fn keys_of<K>(neighbors: Neighbors<K, ()>) -> Lookup<K> {
    Lookup { found: neighbors.found, values: neighbors.keys }
}

impl<K: Key> SkipSet<K> {
    /// An empty set. It needs no sample and no capacity.
    pub fn new(device: &Device) -> Result<Self> {
        SkipMap::new(device).map(Self)
    }

    /// An empty set that can hold `capacity` keys before it grows.
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        SkipMap::with_capacity(device, capacity).map(Self)
    }

    /// An empty set, made as `options` say.
    pub fn with_options(device: &Device, options: SkipOptions) -> Result<Self> {
        SkipMap::with_options(device, options).map(Self)
    }

    /// A set of these keys, which may be in any order.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipSet};
    /// let set = SkipSet::from_keys(&Device::auto(), [30_i32, -10])?;
    /// assert_eq!(set.export()?.to_vec()?, [-10, 30]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn from_keys(device: &Device, keys: impl Input<K>) -> Result<Self> {
        SkipMap::from_entries(device, &keys, units(&keys)).map(Self)
    }

    /// A copy on the same device, with the same capacity and model.
    pub fn try_clone(&self) -> Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// A copy on the CPU; see [`SkipMap::to_cpu`].
    pub fn to_cpu(&self) -> Result<Self> {
        self.0.to_cpu().map(Self)
    }

    /// Whether the set needs to [`recover`](Self::recover).
    pub fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }

    /// Makes the set usable after an interrupted change; see [`SkipMap::recover`].
    pub fn recover(&mut self) -> Result<()> {
        self.0.recover()
    }

    /// The device that holds the set.
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of keys that the set can hold before it grows.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// Grows the pool, if it must, so that it can hold `additional` more keys.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        self.0.reserve(additional)
    }

    /// Fits the model to a sample; see [`SkipMap::fit`].
    pub fn fit(&mut self, sample: impl Input<K>) -> Result<()> {
        self.0.fit(sample)
    }

    /// Shrinks the pool and lays the keys out in order; see [`SkipMap::compact`].
    pub fn compact(&mut self) -> Result<()> {
        self.0.compact()
    }

    /// Removes all keys, and keeps the pool and the model.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }

    /// Inserts the keys, and returns how many are new.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipSet};
    /// let mut set = SkipSet::from_keys(&Device::auto(), [30_i32, -10])?;
    /// assert_eq!((set.insert([30, 5])?, set.len()), (1, 3));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn insert(&mut self, keys: impl Input<K>) -> Result<usize> {
        self.0.insert(&keys, units(&keys))
    }

    /// Inserts the keys, and tells for each whether it was added. Of repeats, only the first can be.
    pub fn insert_with_outcomes(&mut self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.0.insert_with_outcomes(&keys, units(&keys))
    }

    /// Removes the keys, and returns how many were present.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipSet};
    /// let mut set = SkipSet::from_keys(&Device::auto(), [30_i32, -10])?;
    /// assert_eq!((set.remove([30, 5])?, set.len()), (1, 1));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn remove(&mut self, keys: impl Input<K>) -> Result<usize> {
        self.0.remove(keys)
    }

    /// Removes the keys, and tells for each whether it was present. Of repeats, only the first can be.
    pub fn remove_with_outcomes(&mut self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.0.remove_with_outcomes(keys)
    }

    /// Removes the keys that [`range`](Self::range) would give; see [`SkipMap::remove_range`].
    pub fn remove_range(
        &mut self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<usize> {
        self.0.remove_range(starts, ends, options)
    }

    /// Runs mixed operations as [`SkipMap::apply`] does, and tells whether each found its key.
    pub fn apply(&mut self, ops: impl Input<Op>, keys: impl Input<K>) -> Result<Buffer<bool>> {
        Ok(self.0.apply(ops, &keys, units(&keys))?.found)
    }

    /// The same, as [`SkipMap::apply_unordered`] does.
    pub fn apply_unordered(
        &mut self,
        ops: impl Input<Op>,
        keys: impl Input<K>,
    ) -> Result<Buffer<bool>> {
        Ok(self.0.apply_unordered(ops, &keys, units(&keys))?.found)
    }

    /// Calls `borrow` with a view for reading; see [`SkipMap::with_view`].
    pub fn with_view<T>(&self, borrow: impl FnOnce(SkipSetView<'_, K>) -> T) -> Result<T> {
        self.0.with_view(|view| borrow(view.into()))
    }

    /// Calls `borrow` with a view that also inserts and removes; see [`SkipMap::with_view_mut`].
    pub fn with_view_mut<T>(
        &mut self,
        additional: usize,
        borrow: impl FnOnce(SkipSetViewMut<'_, K>) -> T,
    ) -> Result<T> {
        self.0.with_view_mut(additional, |view| borrow(view.into()))
    }

    /// Whether each key is present.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipSet};
    /// let set = SkipSet::from_keys(&Device::auto(), [30_i32, -10])?;
    /// assert_eq!(set.contains([30, 5])?.to_vec()?, [true, false]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn contains(&self, keys: impl Input<K>) -> Result<Buffer<bool>> {
        self.0.contains(keys)
    }

    /// As [`contains`](Self::contains), delivered as by [`SkipMap::get_into`].
    pub fn contains_into(&self, keys: impl Input<K>, found: &mut [bool]) -> Result<()> {
        self.0.contains_into(keys, found)
    }

    /// For each key, the first one above it, or at it if it is [`Endpoint::Included`].
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Endpoint, SkipSet}};
    /// let set = SkipSet::from_keys(&Device::auto(), [30_i32, -10])?;
    /// assert_eq!(set.successor([-10, 30], Endpoint::Excluded)?.to_vec()?, [Some(30), None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn successor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Lookup<K>> {
        self.0.successor(keys, endpoint).map(keys_of)
    }

    /// For each key, the last one below it, or at it if it is [`Endpoint::Included`].
    pub fn predecessor(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Lookup<K>> {
        self.0.predecessor(keys, endpoint).map(keys_of)
    }

    /// For each key, the one before it, after it or nearest to it; see [`SkipMap::asof`].
    pub fn asof(&self, keys: impl Input<K>, options: AsOfOptions<K::Last>) -> Result<Lookup<K>> {
        self.0.asof(keys, options).map(keys_of)
    }

    /// For each key, the number of keys below it, or up to it; see [`SkipMap::rank`].
    pub fn rank(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Buffer<u64>> {
        self.0.rank(keys, endpoint)
    }

    /// For each rank, the key that has so many below it; see [`SkipMap::select`].
    pub fn select(&self, ranks: impl Input<u64>) -> Result<Lookup<K>> {
        self.0.select(ranks).map(keys_of)
    }

    /// The least key.
    pub fn first(&self) -> Result<Option<K>> {
        Ok(self.0.first()?.map(|(key, ())| key))
    }

    /// The greatest key.
    pub fn last(&self) -> Result<Option<K>> {
        Ok(self.0.last()?.map(|(key, ())| key))
    }

    /// All keys, in order.
    pub fn export(&self) -> Result<Buffer<K>> {
        Ok(self.0.export()?.keys)
    }

    /// The keys from each `starts[i]` to `ends[i]`. A range that ends before it starts is empty.
    pub fn range(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Ranges<K>> {
        self.0.range(starts, ends, options)
    }

    /// The number of keys that [`range`](Self::range) would give for each range.
    pub fn range_count(
        &self,
        starts: impl Input<K>,
        ends: impl Input<K>,
        options: RangeOptions,
    ) -> Result<Buffer<u64>> {
        self.0.range_count(starts, ends, options)
    }
}

impl<K: Key> fmt::Debug for SkipSet<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SkipSet").field("len", &self.len()).field("device", self.device()).finish()
    }
}
