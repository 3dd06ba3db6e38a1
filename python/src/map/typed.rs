//! The crate's maps of every key and value type, behind one trait.

use std::sync::Arc;

use dlpark::ffi::DLDataType;
use warpwright::skiplist::{Endpoint, Merge, Op, SkipMap, Value};
use warpwright::{Buffer, Element};

use super::operand::{AnyInput, Bounds, KeyRanges, Operand, Scalar};
use crate::array::{Array, Owner};
use crate::device::Device;
use crate::error::{Result, invalid};

/// The values of a map, or the `()` of a set, which has no array.
trait Item: Value + Element {
    const DTYPE: Option<DLDataType>;

    fn input<'a>(
        values: Option<&'a Operand>,
        len: usize,
        device: &'a Device,
    ) -> Result<AnyInput<'a, Self>>;

    /// The merge with this name, or `None` for the one that replaces values.
    fn merge(name: &str, of_times: bool) -> Result<Option<Merge<Self>>>;
}

impl Item for () {
    const DTYPE: Option<DLDataType> = None;

    fn input<'a>(_: Option<&'a Operand>, len: usize, _: &'a Device) -> Result<AnyInput<'a, ()>> {
        Ok(Box::new(vec![(); len]))
    }

    fn merge(_: &str, _: bool) -> Result<Option<Merge<()>>> {
        Ok(None)
    }
}

fn named_merge<V: Scalar>(name: &str, of_times: bool) -> Result<Option<Merge<V>>> {
    let merge = match name {
        "replace" => return Ok(None),
        "keep" => Merge::KEEP,
        "add" => Merge::ADD,
        "min" => Merge::MIN,
        "max" => Merge::MAX,
        _ => {
            return Err(invalid(format!(
                "merge must be replace, keep, add, min, max, not {name:?}"
            )));
        }
    };
    Ok(Some(if of_times { merge.of_times() } else { merge }))
}

macro_rules! numbers {
    ($($number:ty: $name:literal),*) => {
        $(impl Item for $number {
            const DTYPE: Option<DLDataType> = Some(<Self as dlpark::DlpackElement>::DTYPE);

            fn input<'a>(values: Option<&'a Operand>, _: usize, device: &'a Device) -> Result<AnyInput<'a, Self>> {
                values.ok_or_else(|| invalid("a map needs values"))?.values(device)
            }

            fn merge(name: &str, of_times: bool) -> Result<Option<Merge<Self>>> {
                named_merge(name, of_times)
            }
        })*

        /// An empty map whose types have these names in NumPy. Without a `value` it is a set.
        pub fn new(device: &Device, key: &str, value: Option<&str>) -> Result<Box<dyn Typed>> {
            match key {
                $($name => with_value::<$number>(device, value),)*
                _ => Err(invalid(format!("keys cannot be of type {key}"))),
            }
        }

        fn with_value<K: Scalar>(device: &Device, value: Option<&str>) -> Result<Box<dyn Typed>> {
            match value {
                None => Ok(Box::new(SkipMap::<K, ()>::new(&device.open)?)),
                $(Some($name) => Ok(Box::new(SkipMap::<K, $number>::new(&device.open)?)),)*
                Some(value) => Err(invalid(format!("values cannot be of type {value}"))),
            }
        }
    };
}

numbers!(i32: "int32", i64: "int64", u32: "uint32", u64: "uint64", f32: "float32", f64: "float64");

/// Gathers the arrays that a call returns.
pub struct ResultArrays<'a> {
    device: &'a Device,
    owner: Arc<Owner>,
    pub arrays: Vec<Array>,
}

impl<'a> ResultArrays<'a> {
    pub fn new(device: &'a Device, to_host: bool) -> Self {
        let owner = if to_host { Owner::new(&Device::cpu()) } else { Owner::new(device) };
        Self { device, owner, arrays: Vec::new() }
    }

    fn add<T: Element>(&mut self, buffer: Buffer<T>, dtype: Option<DLDataType>) -> Result<()> {
        let array = dtype.map(|dtype| self.owner.array(buffer, dtype));
        self.arrays.extend(array.transpose()?);
        Ok(())
    }
}

pub enum MapQuery<'a> {
    Get(&'a Operand),
    Contains(&'a Operand),
    Neighbors { keys: &'a Operand, forwards: bool, endpoint: Endpoint },
    Range(&'a Bounds),
    RangeCount(&'a Bounds),
    Export,
}

pub enum MapChange<'a> {
    Insert { keys: &'a Operand, values: Option<&'a Operand>, merge: &'a str, of_times: bool },
    Remove(&'a Operand),
    RemoveRange(&'a Bounds),
    Apply { ops: &'a [Op], keys: &'a Operand, values: Option<&'a Operand> },
    Clear,
    Recover,
}

pub trait Typed: Send + Sync {
    fn query(&self, query: MapQuery, results: &mut ResultArrays) -> Result<()>;
    /// Returns how many keys were added or removed.
    fn change(&mut self, change: MapChange, results: &mut ResultArrays) -> Result<usize>;
    fn count(&self) -> usize;
    fn needs_recovery(&self) -> bool;
    fn duplicate(&self) -> Result<Box<dyn Typed>>;
    fn duplicate_on_cpu(&self) -> Result<Box<dyn Typed>>;
}

const FLAGS: Option<DLDataType> = Some(DLDataType::BOOL);
const COUNTS: Option<DLDataType> = Some(DLDataType::I64);

impl<K: Scalar, V: Item> Typed for SkipMap<K, V> {
    fn query(&self, query: MapQuery, results: &mut ResultArrays) -> Result<()> {
        let device = results.device;
        match query {
            MapQuery::Get(keys) => {
                let lookup = self.get(&*keys.queries(device)?)?;
                results.add(lookup.found, FLAGS)?;
                results.add(lookup.values, V::DTYPE)
            }
            MapQuery::Contains(keys) => results.add(self.contains(&*keys.queries(device)?)?, FLAGS),
            MapQuery::Neighbors { keys, forwards, endpoint } => {
                let near = if !keys.are_keys::<K>() {
                    self.neighbors_of(&keys.numbers(device, "keys")?, forwards, endpoint)?
                } else if forwards {
                    self.successor(&*keys.queries(device)?, endpoint)?
                } else {
                    self.predecessor(&*keys.queries(device)?, endpoint)?
                };
                results.add(near.found, FLAGS)?;
                results.add(near.keys, Some(K::DTYPE))?;
                results.add(near.values, V::DTYPE)
            }
            MapQuery::Range(bounds) => {
                let KeyRanges { starts, ends, options } = bounds.of_keys(device)?;
                let ranges = self.range(&*starts, &*ends, options)?;
                results.add(ranges.offsets, COUNTS)?;
                results.add(ranges.keys, Some(K::DTYPE))?;
                results.add(ranges.values, V::DTYPE)
            }
            MapQuery::RangeCount(bounds) => {
                let KeyRanges { starts, ends, options } = bounds.of_keys(device)?;
                results.add(self.range_count(&*starts, &*ends, options)?, COUNTS)
            }
            MapQuery::Export => {
                let entries = self.export()?;
                results.add(entries.keys, Some(K::DTYPE))?;
                results.add(entries.values, V::DTYPE)
            }
        }
    }

    fn change(&mut self, change: MapChange, results: &mut ResultArrays) -> Result<usize> {
        let device = results.device;
        Ok(match change {
            MapChange::Insert { keys, values, merge, of_times } => {
                let merge = V::merge(merge, of_times)?;
                let keys = keys.keys::<K>(device)?;
                let values = V::input(values, keys.len(), device)?;
                match merge {
                    Some(merge) => self.insert_with(&keys, &*values, merge)?,
                    None => self.insert(&keys, &*values)?,
                }
            }
            MapChange::Remove(keys) => self.remove(keys.keys::<K>(device)?)?,
            MapChange::RemoveRange(bounds) => {
                let KeyRanges { starts, ends, options } = bounds.of_keys(device)?;
                self.remove_range(&*starts, &*ends, options)?
            }
            MapChange::Apply { ops, keys, values } => {
                let values = V::input(values, keys.len(), device)?;
                let seen = self.apply(ops, keys.keys::<K>(device)?, &*values)?;
                results.add(seen.found, FLAGS)?;
                results.add(seen.values, V::DTYPE)?;
                0
            }
            MapChange::Clear => self.clear().map(|()| 0)?,
            MapChange::Recover => self.recover().map(|()| 0)?,
        })
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn needs_recovery(&self) -> bool {
        self.is_interrupted()
    }

    fn duplicate(&self) -> Result<Box<dyn Typed>> {
        Ok(Box::new(self.try_clone()?))
    }

    fn duplicate_on_cpu(&self) -> Result<Box<dyn Typed>> {
        Ok(Box::new(self.to_cpu()?))
    }
}
