//! Columns of users' keys of any type, read and written as [`Word`]s that have the same order.
//!
//! The first part of a wide key is the high half of its word, and the last part the low half.

use core::marker::PhantomData;

use super::column::{Column, Encoding, Format};
use super::word::Word;
use crate::device::{Span, unroll};

/// How a key type lies in memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct KeyFormat {
    /// The part that decides the order first. Its width is 0 unless the key is wide.
    pub high: Format,
    /// The other part, or the only one.
    pub low: Format,
    /// The bytes before the high part. The low part comes first unless this is 0.
    pub high_offset: u32,
}

impl KeyFormat {
    /// That of a number of up to 64 bits.
    pub const fn narrow(low: Format) -> Self {
        Self { high: Format { width: 0, encoding: Encoding::Plain }, low, high_offset: 0 }
    }

    /// That of a key of two parts.
    pub const fn pair(first: Format, second: Format) -> Self {
        Self { high: first, low: second, high_offset: 0 }
    }

    /// That of an integer of 128 bits.
    pub const fn wide_integer(encoding: Encoding) -> Self {
        let low = Format::of::<u64>(Encoding::Plain);
        Self { high: Format::of::<u64>(encoding), low, high_offset: 8 }
    }

    /// Whether the key has two parts, as against being one number.
    #[inline(always)]
    pub fn is_pair(self) -> bool {
        self.high.width != 0 && self.high_offset == 0
    }
}

/// An array of keys of any type whose word is `W`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct KeyColumn<W> {
    /// The whole array. Only narrow keys are read through it.
    column: Column,
    format: KeyFormat,
    /// Whether all parts have 8 bytes, and are aligned to that. Otherwise they are aligned to 4.
    has_long_words: u32,
    word: PhantomData<W>,
}

impl<W: Word> KeyColumn<W> {
    const WORDS: KeyFormat = if W::IS_WIDE {
        KeyFormat::wide_integer(Encoding::Plain)
    } else {
        KeyFormat::narrow(Format::of::<u64>(Encoding::Plain))
    };

    /// An absent array. It must not be read or written.
    pub const NONE: Self =
        Self { column: Column::NONE, format: Self::WORDS, has_long_words: 0, word: PhantomData };

    /// The keys in `span`, which have this format.
    pub fn new<K: Copy>(span: Span<K>, format: KeyFormat) -> Self {
        let is_aligned = size_of::<K>() == 16 && span.start().addr().is_multiple_of(8);
        let column = Column::new(span, format.low.encoding);
        Self { column, format, has_long_words: is_aligned.into(), word: PhantomData }
    }

    /// Keys that are encoded already.
    pub fn encoded(span: Span<W>) -> Self {
        Self::new(span, Self::WORDS)
    }

    /// The memory of the keys.
    pub fn bytes(&self) -> Span<u8> {
        self.column.bytes()
    }

    /// A column of the same type over a copy of [`bytes`](Self::bytes) that is aligned to 8.
    pub fn over(self, bytes: Span<u8>) -> Self {
        Self { column: self.column.over(bytes), ..self }
    }

    /// Whether there are any keys.
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.column.is_present()
    }

    /// The index, in units of 4 bytes, of the high part or of the low part of wide key `i`.
    #[inline(always)]
    fn start(&self, i: usize, is_high: bool) -> usize {
        let KeyFormat { high, low, high_offset } = self.format;
        let low_offset = if high_offset == 0 { high.width } else { 0 };
        let offset = if is_high { high_offset } else { low_offset };
        i * ((high.width + low.width) / 4) as usize + (offset / 4) as usize
    }

    #[inline(always)]
    unsafe fn read_part(&self, at: usize, width: u32) -> u64 {
        let bytes = self.column.bytes();
        if self.has_long_words != 0 {
            return bytes.cast::<u64>().get(at / 2);
        }
        let upper = if width == 8 { bytes.cast::<u32>().get(at + 1) } else { 0 };
        u64::from(upper) << 32 | u64::from(bytes.cast::<u32>().get(at))
    }

    #[inline(always)]
    unsafe fn write_part(&self, at: usize, width: u32, bits: u64) {
        let bytes = self.column.bytes();
        if self.has_long_words != 0 {
            return bytes.cast::<u64>().set(at / 2, bits);
        }
        bytes.cast::<u32>().set(at, bits as u32);
        if width == 8 {
            bytes.cast::<u32>().set(at + 1, (bits >> 32) as u32);
        }
    }

    #[inline(always)]
    unsafe fn write_parts(&self, i: usize, high: u64, low: u64) {
        self.write_part(self.start(i, true), self.format.high.width, high);
        self.write_part(self.start(i, false), self.format.low.width, low);
    }

    /// Key `i`, encoded.
    #[inline(always)]
    pub unsafe fn get(&self, i: usize) -> W {
        if !W::IS_WIDE {
            return self.column.get(i).into();
        }
        let KeyFormat { high, low, .. } = self.format;
        W::join(
            high.encode(self.read_part(self.start(i, true), high.width)),
            low.encode(self.read_part(self.start(i, false), low.width)),
        )
    }

    /// Decodes `key` into element `i`.
    #[inline(always)]
    pub unsafe fn set(&self, i: usize, key: W) {
        if !W::IS_WIDE {
            return self.column.set(i, key.low());
        }
        let KeyFormat { high, low, .. } = self.format;
        self.write_parts(i, high.decode(key.high()), low.decode(key.low()));
    }

    /// Fills element `i` with zeros.
    #[inline(always)]
    pub unsafe fn clear(&self, i: usize) {
        if W::IS_WIDE { self.write_parts(i, 0, 0) } else { self.column.set_bits(i, 0) }
    }

    /// As [`Column::set_last`], for up to four keys.
    #[inline(always)]
    pub unsafe fn set_last<const N: usize>(&self, end: usize, count: usize, keys: &[W; N]) {
        if !W::IS_WIDE {
            let mut narrow = [0; N];
            unroll!(4: k < N => { narrow[k] = keys[k].low() });
            return self.column.set_last(end, count, &narrow);
        }
        unroll!(4: k < N => {
            if k + count >= N {
                self.set(end + k - N, keys[k]);
            }
        });
    }
}
