//! The host types that count as sequences.

use std::iter::zip;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::Spaces;
use gpu_kernels::text::Text;

use crate::error::check_limit;
use crate::text::verify::cpu::with_symbols;
use crate::{Result, reserve};

/// The most symbols in one sequence: 268,435,456, more than any human chromosome has.
pub const MAX_LEN: usize = 1 << 28;

/// What a sequence is made of: `u8`, `char` or `u32`. The trait is sealed.
pub trait Symbol: SealedSymbol + Copy + Send + Sync + 'static {}

/// What the symbols of a collection stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Bytes, perhaps of UTF-8.
    Byte,
    /// Code points.
    Character,
    /// Numbers that stand for anything else.
    Token,
}

impl SymbolKind {
    /// What separates words. Tokens have no white space.
    pub(crate) fn spaces(self) -> Option<Spaces> {
        match self {
            Self::Byte => Some(Spaces::Ascii),
            Self::Character => Some(Spaces::Unicode),
            Self::Token => None,
        }
    }
}

pub trait SealedSymbol: Sized {
    const KIND: SymbolKind;

    fn raw(symbols: &[Self]) -> Raw<'_>;
    fn from_code(code: u32) -> Self;
}

macro_rules! symbols {
    ($($symbol:ty: $kind:ident, $raw:ident, $from_code:expr;)*) => {$(
        impl Symbol for $symbol {}

        impl SealedSymbol for $symbol {
            const KIND: SymbolKind = SymbolKind::$kind;

            #[inline]
            fn raw(symbols: &[Self]) -> Raw<'_> {
                Raw::$raw(bytemuck::cast_slice(symbols))
            }

            #[inline]
            fn from_code(code: u32) -> Self {
                $from_code(code)
            }
        }
    )*};
}

symbols! {
    u8: Byte, Bytes, |code| code as u8;
    char: Character, Words, |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
    u32: Token, Words, u32::from;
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
            #[inline]
            fn raw(&self) -> Raw<'_> {
                let $this = self;
                $raw
            }
        }
    )*};
}

sequences! {
    [] str: char => |text| Raw::Utf8(text);
    [] String: char => |text| text.as_str().raw();
    [T: Symbol] [T]: T => |symbols| T::raw(symbols);
    [T: Symbol, const N: usize] [T; N]: T => |symbols| T::raw(symbols);
    [T: Symbol] Vec<T>: T => |symbols| T::raw(symbols);
    [] Raw<'_>: u32 => |raw| *raw;
    [S: Sequence + ?Sized] &S: S::Symbol => |sequence| (**sequence).raw();
}

/// A sequence as it lies in host memory.
#[derive(Clone, Copy)]
pub enum Raw<'a> {
    /// A byte for each symbol.
    Bytes(&'a [u8]),
    /// A word for each symbol.
    Words(&'a [u32]),
    /// Characters in UTF-8.
    Utf8(&'a str),
}

impl<'a> Raw<'a> {
    /// The symbols of a text, which must stay live in host memory.
    pub(crate) unsafe fn of(text: Text) -> Self {
        // SAFETY: the caller's contract.
        unsafe { with_symbols!(text, |symbols| SealedSymbol::raw(symbols)) }
    }

    /// The number of symbols, and the bytes that each needs: 1 or 4.
    #[inline]
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Bytes(bytes) => (bytes.len(), 1),
            Self::Words(words) => (words.len(), 4),
            Self::Utf8(text) if text.is_ascii() => (text.len(), 1),
            Self::Utf8(text) => (text.chars().count(), 4),
        }
    }

    /// Its memory, which is its symbols if each needs one byte.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Words(words) => bytemuck::cast_slice(words),
            Self::Utf8(text) => text.as_bytes(),
        }
    }

    /// Fills `words` with the symbols from position `from` on, of the `len` that there are.
    #[inline]
    pub(crate) fn widen(self, len: usize, from: usize, words: &mut [u32]) {
        match self {
            Self::Words(own) => words.copy_from_slice(&own[from..][..words.len()]),
            Self::Utf8(text) if text.len() != len => {
                zip(words, text.chars().skip(from)).for_each(|(word, c)| *word = c.into());
            }
            _ => zip(words, &self.bytes()[from..]).for_each(|(word, &byte)| *word = byte.into()),
        }
    }

    /// A copy of a user's sequence, unless it is too long.
    pub(crate) fn to_words(self) -> Result<Vec<u32>> {
        let len = self.shape().0;
        let mut words = check_len(len).and_then(|()| reserve::filled(len, 0))?;
        self.widen(len, 0, &mut words);
        Ok(words)
    }

    /// The [`text`](Self::text) of a user's sequence, unless it is too long.
    #[inline]
    pub(crate) fn decode(self, words: &mut Vec<u32>) -> Result<Text> {
        let len = self.shape().0;
        check_len(len).and_then(|()| self.text(len, words))
    }

    /// A view for the CPU's kernels, of a sequence with `len` symbols; if that is unknown, pass its bytes. Text that is not
    /// ASCII is decoded into `words`, which a caller can use again once it is done with the view.
    #[inline(always)]
    pub(crate) fn text(self, len: usize, words: &mut Vec<u32>) -> Result<Text> {
        Ok(match self {
            Self::Words(own) => Text::of(own),
            Self::Utf8(text) if len < text.len() || !text.is_ascii() => {
                decode_utf8(text, len, words).map(|()| Text::of(words))?
            }
            _ => Text::new(Span::of(self.bytes()), 1),
        })
    }
}

/// Replaces `words` with the characters of a text, which has at most `len`. Runs of ASCII are widened many at a time.
#[inline]
fn decode_utf8(mut text: &str, len: usize, words: &mut Vec<u32>) -> Result<()> {
    const RUN: usize = 16;
    words.clear();
    reserve::additional(words, len + RUN)?;
    let Some(&last) = text.as_bytes().last_chunk::<RUN>() else {
        words.extend(text.chars().map(u32::from));
        return Ok(());
    };
    while !text.is_empty() {
        let run = match text.as_bytes().first_chunk() {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => u128::from_le_bytes(last) >> (8 * (RUN - text.len())),
        };
        let high_bits = run & u128::from_le_bytes([0x80; RUN]);
        let ascii = text.len().min(high_bits.trailing_zeros() as usize / 8);
        words.extend(run.to_le_bytes().map(u32::from));
        words.truncate(words.len() - (RUN - ascii));
        let mut rest = text[ascii..].chars();
        while rest.as_str().as_bytes().first().is_some_and(|byte| !byte.is_ascii()) {
            words.extend(rest.next().map(u32::from));
        }
        text = rest.as_str();
    }
    Ok(())
}

#[inline]
pub(crate) fn check_len(len: usize) -> Result<()> {
    check_limit("the length of a sequence", len, MAX_LEN)
}
