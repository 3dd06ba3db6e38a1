//! The arrays that a call on a map is given, as inputs of the map's own types.

use dlpark::DlpackElement;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use warpwright::skiplist::{Endpoint, Key, KeyPart, Number, Numbers};
use warpwright::{Element, Input};

use crate::device::Device;
use crate::error::Result;
use crate::lent::Lent;

/// A type that keys or values have in Python.
pub trait Scalar: Key + KeyPart + Number + Element + DlpackElement {}

impl<T: Key + KeyPart + Number + Element + DlpackElement> Scalar for T {}

pub type AnyInput<'a, T> = Box<dyn Input<T> + 'a>;

/// `warpwright._operands.Operand`: numbers of any type, and perhaps their residuals.
#[derive(FromPyObject)]
pub struct Operand {
    numbers: Lent,
    residuals: Option<Lent>,
    /// If it is one number that stands for many: how many.
    repeats: Option<usize>,
}

impl Operand {
    pub fn holds<T: Scalar>(&self) -> bool {
        self.numbers.holds::<T>()
    }

    fn is_plain<T: Scalar>(&self) -> bool {
        self.numbers.holds::<T>() && self.residuals.is_none() && self.repeats.is_none()
    }

    /// The numbers, if they can serve as keys of type `K` as they are. Floats cannot, because a NaN must
    /// be refused and -0.0 must become 0.0.
    pub fn as_keys<'a, K: Scalar>(&'a self, device: &'a Device) -> Result<Option<AnyInput<'a, K>>> {
        let are_floats = self.numbers.holds::<f32>() || self.numbers.holds::<f64>();
        (self.is_plain::<K>() && !are_floats).then(|| self.numbers.input(device)).transpose()
    }

    /// A copy on `device`, which messages call by `name`.
    pub fn numbers(&self, device: &Device, name: &str) -> Result<Numbers> {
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
        let numbers = match &self.residuals {
            Some(residuals) => numbers.with_residuals(&*residuals.input(device)?)?,
            None => numbers,
        };
        Ok(self.repeats.into_iter().try_fold(numbers, Numbers::repeated)?)
    }

    /// Values or ranks. The list's structure never depends on them, so they are not copied if they have the
    /// right type.
    pub fn values<'a, V: Scalar>(
        &'a self,
        device: &'a Device,
        name: &str,
    ) -> Result<AnyInput<'a, V>> {
        if self.is_plain::<V>() {
            self.numbers.input(device)
        } else {
            Ok(Box::new(self.numbers(device, name)?.to_values::<V>()?))
        }
    }
}

pub fn endpoint(is_included: bool) -> Endpoint {
    if is_included { Endpoint::Included } else { Endpoint::Excluded }
}
