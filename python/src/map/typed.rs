//! The crate's maps of every key and value type, behind one trait.

use std::marker::PhantomData;

use warpwright::skiplist::{Endpoint, Neighbors, SkipMap};

use super::keys::{AsOf, Bounds, KeyRanges, KeyType, OnePart, TwoParts, with_scalar};
use super::operand::Operand;
use super::results::{COUNTS, FLAGS, ResultArrays};
use super::values::Item;
use crate::device::Device;
use crate::error::{Result, invalid};

/// An empty map whose types have these names in NumPy, with one for each part of its keys. Without a
/// `value` it is a set.
pub fn new(device: &Device, key: &[String], value: Option<&str>) -> Result<Box<dyn Typed>> {
    match key {
        [only] => {
            with_scalar!(only.as_str(), K => with_value(device, OnePart::<K>(PhantomData), value))
        }
        [first, second] => with_value(device, TwoParts::new(first, second)?, value),
        _ => Err(invalid(format!("a key has one or two parts, not {}", key.len()))),
    }
}

fn with_value<T: KeyType>(device: &Device, key: T, value: Option<&str>) -> Result<Box<dyn Typed>> {
    let Some(value) = value else { return Ok(boxed::<T, ()>(key, SkipMap::new(&device.open)?)) };
    with_scalar!(value, V => Ok(boxed::<T, V>(key, SkipMap::new(&device.open)?)))
}

fn boxed<T: KeyType, V: Item>(key: T, map: SkipMap<T::Key, V>) -> Box<dyn Typed> {
    Box::new(TypedMap { key, map })
}

/// Keys come as an operand for each part.
pub enum MapQuery<'a> {
    Get(&'a [Operand]),
    Contains(&'a [Operand]),
    Neighbors { keys: &'a [Operand], forwards: bool, endpoint: Endpoint },
    AsOf(&'a AsOf),
    Rank(&'a [Operand], Endpoint),
    Select(&'a Operand),
    Range(&'a Bounds),
    RangeCount(&'a Bounds),
    Export,
}

pub enum MapChange<'a> {
    Insert { keys: &'a [Operand], values: Option<&'a Operand>, merge: &'a str, of_times: bool },
    Assign(&'a [Operand]),
    SkipNumbersBelow(u64),
    Remove(&'a [Operand]),
    RemoveRange(&'a Bounds),
    Apply { ops: &'a Operand, keys: &'a [Operand], values: Option<&'a Operand> },
    Reserve(usize),
    Clear,
    Recover,
}

pub trait Typed: Send + Sync {
    fn query(&self, query: MapQuery, results: &mut ResultArrays) -> Result<()>;
    /// Returns how many keys were added or removed.
    fn change(&mut self, change: MapChange, results: &mut ResultArrays) -> Result<usize>;
    fn count(&self) -> usize;
    fn capacity(&self) -> usize;
    fn next_number(&self) -> Result<u64>;
    fn needs_recovery(&self) -> bool;
    fn duplicate(&self) -> Result<Box<dyn Typed>>;
    fn duplicate_on_cpu(&self) -> Result<Box<dyn Typed>>;
}

struct TypedMap<T: KeyType, V> {
    key: T,
    map: SkipMap<T::Key, V>,
}

impl<T: KeyType, V: Item> TypedMap<T, V> {
    fn add_neighbors(&self, near: Neighbors<T::Key, V>, results: &mut ResultArrays) -> Result<()> {
        self.key.add(near.keys, Some(&near.found), results)?;
        results.add(near.values, V::DTYPE)?;
        results.add(near.found, FLAGS)
    }
}

impl<T: KeyType, V: Item> Typed for TypedMap<T, V> {
    fn query(&self, query: MapQuery, results: &mut ResultArrays) -> Result<()> {
        let Self { key, map } = self;
        let device = results.device;
        match query {
            MapQuery::Get(keys) => {
                let lookup = map.get(&*key.queries(keys, device)?)?;
                results.add(lookup.values, V::DTYPE)?;
                results.add(lookup.found, FLAGS)
            }
            MapQuery::Contains(keys) => {
                results.add(map.contains(&*key.queries(keys, device)?)?, FLAGS)
            }
            MapQuery::Neighbors { keys, forwards, endpoint } => {
                let near = match T::in_place(keys, device)? {
                    Some(keys) if forwards => map.successor(&*keys, endpoint),
                    Some(keys) => map.predecessor(&*keys, endpoint),
                    None => {
                        map.neighbors_of(&key.numbers(keys, device, "keys")?, forwards, endpoint)
                    }
                };
                self.add_neighbors(near?, results)
            }
            MapQuery::AsOf(join) => self.add_neighbors(join.run(key, map, device)?, results),
            MapQuery::Rank(keys, endpoint) => {
                let ranks = match T::in_place(keys, device)? {
                    Some(keys) => map.rank(&*keys, endpoint),
                    None => map.ranks_of(&key.numbers(keys, device, "keys")?, endpoint),
                };
                results.add(ranks?, COUNTS)
            }
            MapQuery::Select(ranks) => {
                self.add_neighbors(map.select(&*ranks.values(device, "ranks")?)?, results)
            }
            MapQuery::Range(bounds) => {
                let KeyRanges { starts, ends, options } = key.ranges(bounds, device)?;
                let ranges = map.range(&*starts, &*ends, options)?;
                key.add(ranges.keys, None, results)?;
                results.add(ranges.values, V::DTYPE)?;
                results.add(ranges.offsets, COUNTS)
            }
            MapQuery::RangeCount(bounds) => {
                let KeyRanges { starts, ends, options } = key.ranges(bounds, device)?;
                results.add(map.range_count(&*starts, &*ends, options)?, COUNTS)
            }
            MapQuery::Export => {
                let entries = map.export()?;
                key.add(entries.keys, None, results)?;
                results.add(entries.values, V::DTYPE)
            }
        }
    }

    fn change(&mut self, change: MapChange, results: &mut ResultArrays) -> Result<usize> {
        let Self { key, map } = self;
        let device = results.device;
        Ok(match change {
            MapChange::Insert { keys, values, merge, of_times } => {
                let merge = V::merge(merge, of_times)?;
                let keys = key.keys(keys, device)?;
                let values = V::input(values, keys.len(), device)?;
                match merge {
                    Some(merge) => map.insert_with(&keys, &*values, merge)?,
                    None => map.insert(&keys, &*values)?,
                }
            }
            MapChange::Assign(keys) => {
                results.add(V::assign(map, &key.keys(keys, device)?)?, V::DTYPE).map(|()| 0)?
            }
            MapChange::SkipNumbersBelow(number) => {
                V::skip_numbers_below(map, number).map(|()| 0)?
            }
            MapChange::Remove(keys) => map.remove(key.keys(keys, device)?)?,
            MapChange::RemoveRange(bounds) => {
                let KeyRanges { starts, ends, options } = key.ranges(bounds, device)?;
                map.remove_range(&*starts, &*ends, options)?
            }
            MapChange::Apply { ops, keys, values } => {
                let ops = ops.numbers(device, "ops")?.to_operations()?;
                let keys = key.keys(keys, device)?;
                let seen = map.apply(ops, &keys, &*V::input(values, keys.len(), device)?)?;
                results.add(seen.values, V::DTYPE)?;
                results.add(seen.found, FLAGS).map(|()| 0)?
            }
            MapChange::Reserve(additional) => map.reserve(additional).map(|()| 0)?,
            MapChange::Clear => map.clear().map(|()| 0)?,
            MapChange::Recover => map.recover().map(|()| 0)?,
        })
    }

    fn count(&self) -> usize {
        self.map.len()
    }

    fn capacity(&self) -> usize {
        self.map.capacity()
    }

    fn next_number(&self) -> Result<u64> {
        V::next_number(&self.map)
    }

    fn needs_recovery(&self) -> bool {
        self.map.is_interrupted()
    }

    fn duplicate(&self) -> Result<Box<dyn Typed>> {
        Ok(boxed(self.key.clone(), self.map.try_clone()?))
    }

    fn duplicate_on_cpu(&self) -> Result<Box<dyn Typed>> {
        Ok(boxed(self.key.clone(), self.map.to_cpu()?))
    }
}
