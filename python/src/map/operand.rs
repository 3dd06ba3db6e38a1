//! The arrays that a call on a map is given, as inputs of the map's own types.

use dlpark::DlpackElement;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use warpwright::skiplist::{Endpoint, Key, Number, Numbers, Op, RangeOptions};
use warpwright::{Buffer, Element, Input};

use crate::device::Device;
use crate::error::{Result, invalid};
use crate::lent::Lent;

/// A type that keys or values have in Python.
pub trait Scalar: Key + Number + Element + DlpackElement {}

impl<T: Key + Number + Element + DlpackElement> Scalar for T {}

pub type AnyInput<'a, T> = Box<dyn Input<T> + 'a>;

/// `warpwright._operands.Operand`: numbers of any type, and perhaps their residuals.
#[derive(FromPyObject)]
pub struct Operand {
    numbers: Lent,
    residuals: Option<Lent>,
}

impl Operand {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Whether the numbers can serve as keys of type `K` as they are. Floats cannot, because a NaN must
    /// be refused and -0.0 must become 0.0.
    pub fn are_keys<K: Scalar>(&self) -> bool {
        let are_floats = self.numbers.holds::<f32>() || self.numbers.holds::<f64>();
        self.numbers.holds::<K>() && !are_floats && self.residuals.is_none()
    }

    /// A copy on `device`, which messages call by `name`.
    pub fn numbers(&self, device: &Device, name: &'static str) -> Result<Numbers> {
        macro_rules! copy {
            ($($number:ty),*) => {
                $(if self.numbers.holds::<$number>() {
                    Numbers::new(&device.open, name, &*self.numbers.input::<$number>(device)?)?
                } else)* {
                    return Err(PyTypeError::new_err(format!("{name} must be numbers")).into());
                }
            };
        }
        let numbers = copy!(i64, f64, i32, f32, u64, u32, i16, u16, i8, u8);
        Ok(match &self.residuals {
            Some(residuals) => numbers.with_residuals(&*residuals.input(device)?)?,
            None => numbers,
        })
    }

    /// Keys to look up. A look-up reads each once, so they are not copied if they have the right type.
    pub fn queries<'a, K: Scalar>(&'a self, device: &'a Device) -> Result<AnyInput<'a, K>> {
        if self.are_keys::<K>() {
            self.numbers.input(device)
        } else {
            Ok(Box::new(self.keys::<K>(device)?))
        }
    }

    /// Keys for a change. A change reads each several times, and would link a node in the wrong place if
    /// another thread wrote to the array meanwhile. So they are always copied.
    pub fn keys<K: Scalar>(&self, device: &Device) -> Result<Buffer<K>> {
        Ok(if self.are_keys::<K>() {
            Buffer::new(&device.open, &*self.numbers.input(device)?)?
        } else {
            self.numbers(device, "keys")?.to_keys()?
        })
    }

    /// Values. The list's structure never depends on them, so they are not copied if they have the right type.
    pub fn values<'a, V: Scalar>(&'a self, device: &'a Device) -> Result<AnyInput<'a, V>> {
        if self.numbers.holds::<V>() {
            self.numbers.input(device)
        } else {
            Ok(Box::new(self.numbers(device, "values")?.to_values::<V>()?))
        }
    }

    /// The operations of a mixed batch, whose codes are on the host.
    pub fn operations(&self) -> Result<Vec<Op>> {
        let codes = self.numbers(&Device::cpu(), "ops")?.to_values::<u8>()?;
        let mut ops = Vec::new();
        ops.try_reserve_exact(codes.len())?;
        for (index, &code) in codes.as_slice().unwrap_or_default().iter().enumerate() {
            let known = [Op::Get, Op::Insert, Op::Remove].into_iter().find(|&op| op as u8 == code);
            let refusal = || invalid(format!("operation {index} is {code}, and not 0, 1 or 2"));
            ops.push(known.ok_or_else(refusal)?);
        }
        Ok(ops)
    }
}

pub fn endpoint(is_included: bool) -> Endpoint {
    if is_included { Endpoint::Included } else { Endpoint::Excluded }
}

/// `warpwright._map.Bounds`.
#[derive(FromPyObject)]
pub struct Bounds {
    starts: Operand,
    ends: Operand,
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

impl Bounds {
    pub fn of_keys<'a, K: Scalar>(&'a self, device: &'a Device) -> Result<KeyRanges<'a, K>> {
        let end = endpoint(self.include_end);
        let options = RangeOptions::new().end(end).descending(self.descending);
        let options = self.limit.into_iter().fold(options, RangeOptions::limit);
        if self.starts.are_keys::<K>() && self.ends.are_keys::<K>() {
            let starts = self.starts.queries(device)?;
            return Ok(KeyRanges { starts, ends: self.ends.queries(device)?, options });
        }
        let starts = self.starts.numbers(device, "starts")?;
        let [firsts, lasts] = starts.to_ranges::<K>(&self.ends.numbers(device, "ends")?, end)?;
        let options = options.end(Endpoint::Included);
        Ok(KeyRanges { starts: Box::new(firsts), ends: Box::new(lasts), options })
    }
}
