//! The host types that count as sequences.

use std::borrow::Cow;

use gpu_kernels::device::Span;
use gpu_kernels::lcs::text::Text;

use super::MAX_LEN;
use crate::error::{Result, check_limit};

/// What a sequence is made of: `u8`, `char` or `u32`. The trait is sealed.
pub trait Symbol: SealedSymbol + Copy + Send + Sync + 'static {}

pub trait SealedSymbol: Sized {
    fn raw(symbols: &[Self]) -> Raw<'_>;
    fn from_code(code: u32) -> Self;
}

impl Symbol for u8 {}
impl Symbol for char {}
impl Symbol for u32 {}

impl SealedSymbol for u8 {
    fn raw(symbols: &[u8]) -> Raw<'_> {
        Raw::Bytes(symbols)
    }

    fn from_code(code: u32) -> u8 {
        code as u8
    }
}

impl SealedSymbol for char {
    fn raw(symbols: &[char]) -> Raw<'_> {
        Raw::Words(bytemuck::cast_slice(symbols))
    }

    fn from_code(code: u32) -> char {
        char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}

impl SealedSymbol for u32 {
    fn raw(symbols: &[u32]) -> Raw<'_> {
        Raw::Words(symbols)
    }

    fn from_code(code: u32) -> u32 {
        code
    }
}

/// One sequence on the host: a `str` or `String`, a slice, array or `Vec` of a [`Symbol`], or a
/// reference to any of these. The trait is sealed.
pub trait Sequence: SealedSequence + Sync {
    /// What it is made of. Only sequences of the same symbols can be compared.
    type Symbol: Symbol;
}

pub trait SealedSequence {
    fn raw(&self) -> Raw<'_>;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty: $symbol:ty => |$this:ident| $raw:expr;)*) => {$(
        impl<$($generics)*> Sequence for $sequence {
            type Symbol = $symbol;
        }

        impl<$($generics)*> SealedSequence for $sequence {
            fn raw(&self) -> Raw<'_> {
                let $this = self;
                $raw
            }
        }
    )*};
}

sequences! {
    [] str: char => |text| if text.is_ascii() { Raw::Bytes(text.as_bytes()) } else { Raw::Utf8(text) };
    [] String: char => |text| text.as_str().raw();
    [T: Symbol] [T]: T => |symbols| T::raw(symbols);
    [T: Symbol, const N: usize] [T; N]: T => |symbols| T::raw(symbols);
    [T: Symbol] Vec<T>: T => |symbols| T::raw(symbols);
    [S: Sequence + ?Sized] &S: S::Symbol => |sequence| (**sequence).raw();
}

/// A sequence as it lies in host memory.
#[derive(Clone, Copy)]
pub enum Raw<'a> {
    Bytes(&'a [u8]),
    Words(&'a [u32]),
    /// Text with some character outside ASCII.
    Utf8(&'a str),
}

impl<'a> Raw<'a> {
    /// The number of symbols, if that is within the limit.
    pub(super) fn checked_len(self) -> Result<u32> {
        let len = match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Words(words) => words.len(),
            Self::Utf8(text) => text.chars().count(),
        };
        check_limit("the length of a sequence", len, MAX_LEN).map(|()| len as u32)
    }

    pub(super) fn append_to(self, symbols: &mut Vec<u32>) {
        match self {
            Self::Bytes(bytes) => symbols.extend(bytes.iter().copied().map(u32::from)),
            Self::Words(words) => symbols.extend(words),
            Self::Utf8(text) => symbols.extend(text.chars().map(u32::from)),
        }
    }

    pub(super) fn decode(self) -> Result<Decoded<'a>> {
        self.checked_len().map(|_| self.decoded())
    }

    /// As `decode`, for a sequence whose length has been checked.
    #[inline]
    pub(super) fn decoded(self) -> Decoded<'a> {
        match self {
            Self::Bytes(bytes) => Decoded::Bytes(bytes),
            Self::Words(words) => Decoded::Words(words.into()),
            Self::Utf8(text) => Decoded::Words(text.chars().map(u32::from).collect()),
        }
    }
}

/// A sequence on the host whose symbols all have the same width.
pub(super) enum Decoded<'a> {
    Bytes(&'a [u8]),
    Words(Cow<'a, [u32]>),
}

impl Decoded<'_> {
    pub fn raw(&self) -> Raw<'_> {
        match self {
            Self::Bytes(bytes) => Raw::Bytes(bytes),
            Self::Words(words) => Raw::Words(words),
        }
    }

    /// A view for the CPU's kernels, valid while this lives.
    pub fn text(&self) -> Text {
        let (bytes, width): (&[u8], _) = match self {
            Self::Bytes(bytes) => (bytes, 1),
            Self::Words(words) => (bytemuck::cast_slice(words), 4),
        };
        Text::new(Span::new(bytes.as_ptr().cast_mut(), bytes.len()), width)
    }
}
