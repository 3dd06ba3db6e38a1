//! How an insert merges its value with the one that is present.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use gpu_kernels::primitives::column::{Encoding, Format};
use gpu_kernels::skiplist::reduce::{Reduction, Rule};

use super::key::Value;

/// A value type with sums and an order: an integer of up to 64 bits, or a float. The trait is sealed.
pub trait Number: Sealed + Value {}

/// A [`Number`] that is an integer. The trait is sealed.
pub trait Integer: Number {}

pub trait Sealed {
    const ENCODING: Encoding;
}

macro_rules! numbers {
    ($($encoding:ident: $($number:ty),*;)*) => {$($(
        impl Number for $number {}

        impl Sealed for $number {
            const ENCODING: Encoding = Encoding::$encoding;
        }
    )*)*};
}

numbers! {
    Plain: u8, u16, u32, u64, usize;
    Signed: i8, i16, i32, i64, isize;
    Float: f32, f64;
}

macro_rules! integers {
    ($($integer:ty),*) => {
        $(impl Integer for $integer {})*

        /// The format of `V`, if that is an [`Integer`].
        pub(super) fn integer_format<V: Value>() -> Option<Format> {
            let all = [$((TypeId::of::<$integer>(), <$integer>::ENCODING)),*];
            let (_, encoding) = all.into_iter().find(|&(id, _)| id == TypeId::of::<V>())?;
            Some(Format::of::<V>(encoding))
        }
    };
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// What [`SkipMap::insert_with`](super::SkipMap::insert_with) does for a key that is present.
#[derive(Clone, Copy)]
pub struct Merge<V> {
    pub(super) reduction: Reduction,
    value: PhantomData<V>,
}

impl<V: Value> Merge<V> {
    /// Keeps the present value, so the first value of a key wins.
    pub const KEEP: Self = Self::by(Rule::Keep, Encoding::Plain);

    const fn by(rule: Rule, encoding: Encoding) -> Self {
        let format = Format::of::<V>(encoding);
        Self { reduction: Reduction { rule, format, has_missing_times: false }, value: PhantomData }
    }
}

impl<V: Number> Merge<V> {
    /// Adds a key's new values to its present one.
    ///
    /// Integers are added exactly. If a key's final sum does not fit `V`, the call returns
    /// [`Error::Overflow`](crate::Error::Overflow) and changes nothing. Floats are added with about twice
    /// the precision of `f64`, in one fixed order, and each key's sum is then rounded to `V`.
    pub const ADD: Self = Self::by(Rule::Add, V::ENCODING);
    /// Keeps the least value. A NaN of either sign makes the result NaN, and -0.0 is less than 0.0.
    pub const MIN: Self = Self::by(Rule::Min, V::ENCODING);
    /// Keeps the greatest value. A NaN of either sign makes the result NaN.
    pub const MAX: Self = Self::by(Rule::Max, V::ENCODING);

    /// For the Python package's times: the least integer is NumPy's NaT, and spreads as a NaN does.
    #[doc(hidden)]
    pub fn of_times(mut self) -> Self {
        self.reduction.has_missing_times = true;
        self
    }
}

impl<V> fmt::Debug for Merge<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Merge").field(&self.reduction.rule).finish()
    }
}
