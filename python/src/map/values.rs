//! The types of values: numbers, or the `()` of a set.

use dlpark::ffi::DLDataType;
use pyo3::exceptions::PyTypeError;
use warpwright::skiplist::{Key, Merge, SkipMap, Value};
use warpwright::{Buffer, Element};

use super::operand::{AnyInput, Operand, Scalar};
use crate::device::Device;
use crate::error::{Raised, Result, invalid};

/// What a map does that depends on the type of its values.
pub trait Item: Value + Element {
    /// A set has no array of values.
    const DTYPE: Option<DLDataType>;

    fn input<'a>(
        values: Option<&'a Operand>,
        len: usize,
        device: &'a Device,
    ) -> Result<AnyInput<'a, Self>>;

    /// The merge with this name, or `None` for the one that replaces values.
    fn merge(name: &str, of_times: bool) -> Result<Option<Merge<Self>>>;

    fn assign<K: Key>(_map: &mut SkipMap<K, Self>, _keys: &Buffer<K>) -> Result<Buffer<Self>> {
        Err(has_no_row_numbers())
    }

    fn next_number<K: Key>(_map: &SkipMap<K, Self>) -> Result<u64> {
        Err(has_no_row_numbers())
    }

    fn skip_numbers_below<K: Key>(_map: &mut SkipMap<K, Self>, _number: u64) -> Result<()> {
        Err(has_no_row_numbers())
    }
}

fn has_no_row_numbers() -> Raised {
    PyTypeError::new_err("row numbers need a map whose values are integers").into()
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
    ($($number:ty),* => $row_numbers:tt) => {$(numbers!(@ $number, $row_numbers);)*};
    (@ $number:ty, { $($row_numbers:tt)* }) => {
        impl Item for $number {
            const DTYPE: Option<DLDataType> = Some(<Self as dlpark::DlpackElement>::DTYPE);

            fn input<'a>(values: Option<&'a Operand>, _: usize, device: &'a Device) -> Result<AnyInput<'a, Self>> {
                values.ok_or_else(|| invalid("a map needs values"))?.values(device, "values")
            }

            fn merge(name: &str, of_times: bool) -> Result<Option<Merge<Self>>> {
                named_merge(name, of_times)
            }

            $($row_numbers)*
        }
    };
}

numbers!(f32, f64 => {});
numbers!(i32, i64, u32, u64 => {
    fn assign<K: Key>(map: &mut SkipMap<K, Self>, keys: &Buffer<K>) -> Result<Buffer<Self>> {
        Ok(map.assign(keys)?)
    }

    fn next_number<K: Key>(map: &SkipMap<K, Self>) -> Result<u64> {
        Ok(map.next_number()?)
    }

    fn skip_numbers_below<K: Key>(map: &mut SkipMap<K, Self>, number: u64) -> Result<()> {
        map.skip_numbers_below(number);
        Ok(())
    }
});
