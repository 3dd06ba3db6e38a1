//! The types of a map's keys.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::primitives::column::{Encoding, Format};
use crate::primitives::key_column::KeyFormat;
use crate::primitives::word::Word;

mod sealed {
    pub trait Key: Sized {
        type Word: super::Word;
        const FORMAT: super::KeyFormat;

        /// The word that has the same place in the order.
        fn encode(self) -> Self::Word;
        fn decode(word: Self::Word) -> Self;
    }

    pub trait KeyPart: Key<Word = u64> {}
}

/// A key type: a [`KeyPart`], `u128`, `i128`, or a [`Pair`] of two parts. The trait is sealed.
pub trait Key: sealed::Key + Pod {}

/// A number that is a key, and can be a part of one: `u32`, `u64`, `i32`, `i64`, `f32` or `f64`. The
/// trait is sealed.
pub trait KeyPart: sealed::KeyPart + Key + Send + Sync {}

/// The bytes of a number or a value, and zeros after them.
#[inline(always)]
pub(crate) fn to_bits<T: Pod>(item: T) -> u64 {
    const { assert!(size_of::<T>() <= 8, "a skip list's value has at most 8 bytes") };
    let mut bits = 0;
    // SAFETY: the item fits, and has no padding.
    unsafe { core::ptr::from_mut::<u64>(&mut bits).cast::<T>().write_unaligned(item) };
    bits
}

#[inline(always)]
pub(crate) fn from_bits<T: Pod>(bits: u64) -> T {
    const { assert!(size_of::<T>() <= 8, "a skip list's value has at most 8 bytes") };
    // SAFETY: the item fits, and any bytes are one.
    unsafe { core::ptr::from_ref(&bits).cast::<T>().read_unaligned() }
}

macro_rules! parts {
    ($($encoding:ident: $($key:ty),*;)*) => {$($(
        impl Key for $key {}
        impl KeyPart for $key {}
        impl sealed::KeyPart for $key {}

        impl sealed::Key for $key {
            type Word = u64;
            const FORMAT: KeyFormat = KeyFormat::narrow(Format::of::<Self>(Encoding::$encoding));

            #[inline(always)]
            fn encode(self) -> u64 {
                Self::FORMAT.low.encode(to_bits(self))
            }

            #[inline(always)]
            fn decode(word: u64) -> Self {
                from_bits(Self::FORMAT.low.decode(word))
            }
        }
    )*)*};
}

parts! {
    Plain: u32, u64;
    Signed: i32, i64;
    Float: f32, f64;
}

macro_rules! wide_integers {
    ($($encoding:ident: $key:ty;)*) => {$(
        impl Key for $key {}

        impl sealed::Key for $key {
            type Word = u128;
            const FORMAT: KeyFormat = KeyFormat::wide_integer(Encoding::$encoding);

            #[inline(always)]
            fn encode(self) -> u128 {
                self.abs_diff(Self::MIN)
            }

            #[inline(always)]
            fn decode(word: u128) -> Self {
                word as Self ^ Self::MIN
            }
        }
    )*};
}

wide_integers! {
    Plain: u128;
    Signed: i128;
}

/// A key of two parts, such as a symbol and a time. Keys are in order of their first part, and then of
/// their second. Unlike a tuple it has a fixed layout without padding, so arrays of it can go to a GPU.
///
/// ```
/// # use gpu_kernels::view::Pair;
/// let key = Pair::new(7_u32, -1_i64);
/// assert_eq!((key.first(), key.second(), size_of_val(&key)), (7, -1, 12));
/// assert_eq!(key, (7, -1).into());
/// ```
#[repr(C, packed(4))]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair<A: KeyPart, B: KeyPart>(A, B);

impl<A: KeyPart, B: KeyPart> Pair<A, B> {
    /// The key with these parts.
    #[inline(always)]
    pub const fn new(first: A, second: B) -> Self {
        Self(first, second)
    }

    /// Its first part.
    #[inline(always)]
    pub const fn first(self) -> A {
        self.0
    }

    /// Its second part.
    #[inline(always)]
    pub const fn second(self) -> B {
        self.1
    }
}

impl<A: KeyPart, B: KeyPart> From<(A, B)> for Pair<A, B> {
    #[inline(always)]
    fn from((first, second): (A, B)) -> Self {
        Self(first, second)
    }
}

impl<A: KeyPart, B: KeyPart> From<Pair<A, B>> for (A, B) {
    #[inline(always)]
    fn from(key: Pair<A, B>) -> Self {
        (key.0, key.1)
    }
}

impl<A: KeyPart + fmt::Debug, B: KeyPart + fmt::Debug> fmt::Debug for Pair<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pair").field(&self.first()).field(&self.second()).finish()
    }
}

// SAFETY: zeros are a number of each part.
unsafe impl<A: KeyPart, B: KeyPart> Zeroable for Pair<A, B> {}
// SAFETY: any bytes are a number of each part. A part has 4 or 8 bytes, so packed to 4 they leave no
// padding.
unsafe impl<A: KeyPart, B: KeyPart> Pod for Pair<A, B> {}
// SAFETY: it is plain numbers.
#[cfg(feature = "cust")]
unsafe impl<A: KeyPart, B: KeyPart> cust_core::DeviceCopy for Pair<A, B> {}

impl<A: KeyPart, B: KeyPart> Key for Pair<A, B> {}

impl<A: KeyPart, B: KeyPart> sealed::Key for Pair<A, B> {
    type Word = u128;
    const FORMAT: KeyFormat = KeyFormat::pair(A::FORMAT.low, B::FORMAT.low);

    #[inline(always)]
    fn encode(self) -> u128 {
        u128::join(self.first().encode(), self.second().encode())
    }

    #[inline(always)]
    fn decode(word: u128) -> Self {
        Self(A::decode(word.high()), B::decode(word.low()))
    }
}
