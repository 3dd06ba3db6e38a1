//! The types of keys: one number, or two parts.

use std::marker::PhantomData;

use dlpark::DlpackElement;
use pyo3::prelude::*;
use warpwright::Buffer;
use warpwright::skiplist::{
    AsOfOptions, Direction, Endpoint, Key, KeyFormat, KeyNumbers, Neighbors, RangeOptions, SkipMap,
    Value, take_part,
};

use super::operand::{AnyInput, Operand, Scalar, endpoint};
use super::results::ResultArrays;
use crate::device::Device;
use crate::error::{Result, invalid};

/// `warpwright._map.Bounds`. Keys come as an operand for each part.
#[derive(FromPyObject)]
pub struct Bounds {
    starts: Vec<Operand>,
    ends: Vec<Operand>,
    include_end: bool,
    limit: Option<usize>,
    descending: bool,
}

/// A batch of ranges whose bounds have the key type.
pub struct KeyRanges<'a, K> {
    pub starts: AnyInput<'a, K>,
    pub ends: AnyInput<'a, K>,
    pub options: RangeOptions,
}

/// `warpwright._map.AsOf`.
#[derive(FromPyObject)]
pub struct AsOf {
    keys: Vec<Operand>,
    direction: String,
    /// One number: a float of the type of the keys' last part, or for integers a `u64`.
    tolerance: Option<Operand>,
    inclusive: bool,
}

impl AsOf {
    fn options<T: Scalar>(&self) -> Result<AsOfOptions<T>> {
        let direction = match self.direction.as_str() {
            "backward" => Direction::Backward,
            "forward" => Direction::Forward,
            "nearest" => Direction::Nearest,
            other => {
                return Err(invalid(format!(
                    "direction must be backward, forward or nearest, not {other:?}"
                )));
            }
        };
        let options = AsOfOptions::new().direction(direction).endpoint(endpoint(self.inclusive));
        let Some(tolerance) = &self.tolerance else { return Ok(options) };
        let tolerance = tolerance.numbers(&Device::cpu(), "tolerance")?.to_values()?.to_vec()?;
        Ok(tolerance.into_iter().fold(options, AsOfOptions::tolerance))
    }

    pub fn run<K: KeyType, V: Value>(
        &self,
        key: &K,
        map: &SkipMap<K::Key, V>,
        device: &Device,
    ) -> Result<Neighbors<K::Key, V>> {
        let keys = key.queries(&self.keys, device)?;
        Ok(match &self.tolerance {
            Some(most) if most.holds::<f32>() => {
                map.asof_as(&*keys, self.options::<f32>()?, key.format())
            }
            Some(most) if most.holds::<f64>() => {
                map.asof_as(&*keys, self.options::<f64>()?, key.format())
            }
            // Two signed integers may be further apart than their own type can say.
            _ => map.asof_as(&*keys, self.options::<u64>()?, key.format()),
        }?)
    }
}

/// How operands become the keys of a map, and those become arrays again.
pub trait KeyType: Clone + Send + Sync + 'static {
    /// What the map holds.
    type Key: Key;

    fn format(&self) -> KeyFormat;

    /// The parts themselves, if they can serve as keys without being converted.
    fn in_place<'a>(
        parts: &'a [Operand],
        device: &'a Device,
    ) -> Result<Option<AnyInput<'a, Self::Key>>>;

    /// Adds an array for each part. Where `found` says that there is no key, its parts are zeros.
    fn add(
        &self,
        keys: Buffer<Self::Key>,
        found: Option<&Buffer<bool>>,
        results: &mut ResultArrays,
    ) -> Result<()>;

    /// A copy of the parts on `device`, which messages call by `name`.
    fn numbers(&self, parts: &[Operand], device: &Device, name: &str) -> Result<KeyNumbers> {
        let copy = |(index, part): (usize, &Operand)| match parts.len() {
            1 => part.numbers(device, name),
            _ => part.numbers(device, &format!("{name}[{index}]")),
        };
        let parts = parts.iter().enumerate().map(copy).collect::<Result<_>>()?;
        Ok(KeyNumbers::new(parts, self.format())?)
    }

    /// Keys to look up. A look-up reads each once, so they are not copied if they have the right type.
    fn queries<'a>(
        &self,
        parts: &'a [Operand],
        device: &'a Device,
    ) -> Result<AnyInput<'a, Self::Key>> {
        match Self::in_place(parts, device)? {
            Some(keys) => Ok(keys),
            None => Ok(Box::new(self.keys(parts, device)?)),
        }
    }

    /// Keys for a change. A change reads each several times, and would link a node in the wrong place if
    /// another thread wrote to the array meanwhile. So they are always copied.
    fn keys(&self, parts: &[Operand], device: &Device) -> Result<Buffer<Self::Key>> {
        Ok(match Self::in_place(parts, device)? {
            Some(keys) => Buffer::new(&device.open, &*keys)?,
            None => self.numbers(parts, device, "keys")?.to_keys()?,
        })
    }

    fn ranges<'a>(
        &self,
        bounds: &'a Bounds,
        device: &'a Device,
    ) -> Result<KeyRanges<'a, Self::Key>> {
        let end = endpoint(bounds.include_end);
        let options = RangeOptions::new().end(end).descending(bounds.descending);
        let options = bounds.limit.into_iter().fold(options, RangeOptions::limit);
        if let Some(starts) = Self::in_place(&bounds.starts, device)?
            && let Some(ends) = Self::in_place(&bounds.ends, device)?
        {
            return Ok(KeyRanges { starts, ends, options });
        }
        let starts = self.numbers(&bounds.starts, device, "starts")?;
        let ends = self.numbers(&bounds.ends, device, "ends")?;
        let [firsts, lasts] = starts.to_ranges::<Self::Key>(&ends, end)?;
        let options = options.end(Endpoint::Included);
        Ok(KeyRanges { starts: Box::new(firsts), ends: Box::new(lasts), options })
    }
}

/// Keys that are one number.
#[derive(Clone, Copy)]
pub struct OnePart<K>(pub PhantomData<K>);

impl<K: Scalar> KeyType for OnePart<K> {
    type Key = K;

    fn format(&self) -> KeyFormat {
        K::FORMAT
    }

    fn in_place<'a>(parts: &'a [Operand], device: &'a Device) -> Result<Option<AnyInput<'a, K>>> {
        match parts {
            [keys] => keys.as_keys(device),
            _ => Ok(None),
        }
    }

    fn add(
        &self,
        keys: Buffer<K>,
        _: Option<&Buffer<bool>>,
        results: &mut ResultArrays,
    ) -> Result<()> {
        results.add(keys, Some(K::DTYPE))
    }
}

/// Runs `$body` with `$number` as the type that has the NumPy name `$name`.
macro_rules! with_scalar {
    ($name:expr, $number:ident => $body:expr) => {
        with_scalar!(@ $name, $number, $body,
            i32: "int32", i64: "int64", u32: "uint32", u64: "uint64", f32: "float32", f64: "float64")
    };
    (@ $name:expr, $number:ident, $body:expr, $($type:ty: $text:literal),*) => {
        match $name {
            $($text => {
                type $number = $type;
                $body
            })*
            other => Err($crate::error::invalid(format!("a map cannot hold the type {other}"))),
        }
    };
}
pub(super) use with_scalar;

/// Keys of two parts. The map holds `u128`s that have the same order, whatever the types of the parts.
#[derive(Clone)]
pub struct TwoParts {
    /// The NumPy name of each part's type.
    names: [String; 2],
    format: KeyFormat,
}

impl TwoParts {
    pub fn new(first: &str, second: &str) -> Result<Self> {
        fn format_of<T: Scalar>() -> KeyFormat {
            T::FORMAT
        }
        let format = |name| with_scalar!(name, T => Ok(format_of::<T>().low));
        let format = KeyFormat::pair(format(first)?, format(second)?);
        Ok(Self { names: [first.into(), second.into()], format })
    }
}

impl KeyType for TwoParts {
    type Key = u128;

    fn format(&self) -> KeyFormat {
        self.format
    }

    fn in_place<'a>(_: &'a [Operand], _: &'a Device) -> Result<Option<AnyInput<'a, u128>>> {
        Ok(None)
    }

    fn add(
        &self,
        keys: Buffer<u128>,
        found: Option<&Buffer<bool>>,
        results: &mut ResultArrays,
    ) -> Result<()> {
        self.names.iter().zip([true, false]).try_for_each(|(name, is_first)| {
            with_scalar!(name.as_str(), T => results.add(take_part::<_, T>(&keys, is_first, found)?, Some(T::DTYPE)))
        })
    }
}
