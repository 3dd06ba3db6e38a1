//! Columns of users' keys, values and ids of any type, read and written as `u64`s by an
//! order-preserving encoding.

use crate::device::{Span, atomic, unroll};

/// How a key type's bits are turned into a `u64` with the same order.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// As they are. Values and ids use this too.
    Plain,
    /// Two's complement: flip the sign bit.
    Signed,
    /// IEEE 754 in total order: flip the sign bit of a positive number, and all of a negative one.
    Float,
}

/// The size and encoding of a key or value type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// Bytes in an element: at most 8.
    pub width: u32,
    /// The encoding.
    pub encoding: Encoding,
}

impl Format {
    /// The format of `T`.
    pub const fn of<T>(encoding: Encoding) -> Self {
        Self { width: size_of::<T>() as u32, encoding }
    }

    /// The bits that encoding flips. `negative` gets the sign bit's mask, and says whether the number
    /// is negative.
    #[inline(always)]
    fn flips(self, negative: impl FnOnce(u64) -> bool) -> u64 {
        let sign = 1_u64.wrapping_shl((8 * self.width).wrapping_sub(1));
        match self.encoding {
            Encoding::Plain => 0,
            Encoding::Float if negative(sign) => sign | (sign - 1),
            _ => sign,
        }
    }

    /// Converts a number's own bits to a `u64` that has the same order.
    #[inline(always)]
    pub fn encode(self, bits: u64) -> u64 {
        bits ^ self.flips(|sign| bits & sign != 0)
    }

    /// The inverse of [`encode`](Self::encode).
    #[inline(always)]
    pub fn decode(self, key: u64) -> u64 {
        key ^ self.flips(|sign| key & sign == 0)
    }

    /// The greatest encoded number of this type.
    #[inline(always)]
    pub fn greatest_encoded(self) -> u64 {
        u64::MAX.wrapping_shr(64 - 8 * self.width)
    }

    /// For an integer type: its least number.
    #[inline(always)]
    pub fn least_integer(self) -> i128 {
        -i128::from(self.encode(0))
    }

    /// For an integer type: its greatest number.
    #[inline(always)]
    pub fn greatest_integer(self) -> i128 {
        self.least_integer() + i128::from(self.greatest_encoded())
    }

    /// For an integer type: the number with these bits.
    #[inline(always)]
    pub fn integer(self, bits: u64) -> i128 {
        self.least_integer() + i128::from(self.encode(bits))
    }

    /// For a float type: the number with these bits.
    #[inline(always)]
    pub fn float(self, bits: u64) -> f64 {
        if self.width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// For a float type: the bits of its number that is nearest to `float`.
    #[inline(always)]
    pub fn float_bits(self, float: f64) -> u64 {
        if self.width == 4 { (float as f32).to_bits().into() } else { float.to_bits() }
    }
}

/// An array of keys or values of any supported type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Column {
    bytes: Span<u8>,
    format: Format,
    /// The width, if it is 4 or 8 and the array is aligned to it. Otherwise 0, and elements are
    /// accessed a byte at a time.
    word: u32,
}

impl Column {
    /// An absent array: it reads as zeros, and ignores writes.
    pub const NONE: Self = Self {
        bytes: Span::EMPTY,
        format: Format { width: 0, encoding: Encoding::Plain },
        word: 0,
    };

    /// The elements of `span`, which have at most 8 bytes each and no padding.
    pub fn new<T: Copy>(span: Span<T>, encoding: Encoding) -> Self {
        if span.is_empty() {
            return Self::NONE;
        }
        let width = size_of::<T>() as u32;
        let aligned = matches!(width, 4 | 8) && span.start().addr().is_multiple_of(width as usize);
        Self {
            bytes: span.cast(),
            format: Format { width, encoding },
            word: if aligned { width } else { 0 },
        }
    }

    /// The elements of `span`, as they are.
    pub fn plain<T: Copy>(span: Span<T>) -> Self {
        Self::new(span, Encoding::Plain)
    }

    /// The memory of the elements.
    pub fn bytes(&self) -> Span<u8> {
        self.bytes
    }

    /// A column of the same type over a copy of [`bytes`](Self::bytes) that is aligned to 8.
    pub fn over(self, bytes: Span<u8>) -> Self {
        Self { bytes, ..self }
    }

    /// Whether elements have any bytes.
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.format.width != 0
    }

    /// Element `i`, encoded.
    #[inline(always)]
    pub unsafe fn get(&self, i: usize) -> u64 {
        let width = self.format.width as usize;
        self.format.encode(match self.word {
            8 => self.bytes.cast::<u64>().get(i),
            4 => self.bytes.cast::<u32>().get(i).into(),
            _ => {
                (0..width).rfold(0, |bits, b| bits << 8 | u64::from(self.bytes.get(i * width + b)))
            }
        })
    }

    /// Decodes `encoded` into element `i`.
    #[inline(always)]
    pub unsafe fn set(&self, i: usize, encoded: u64) {
        self.set_bits(i, self.format.decode(encoded));
    }

    /// Decodes the last `count` of `encoded` into the elements just before `end`, in as few
    /// transactions as their alignment allows.
    #[inline(always)]
    pub unsafe fn set_last<const N: usize>(&self, end: usize, count: usize, encoded: &[u64; N]) {
        if self.word == 8 && count == N {
            let start = self.bytes.cast::<u64>().part(end - N, N).start();
            if N.is_multiple_of(2) && start.addr().is_multiple_of(16) {
                return unroll!(pair < N / 2 => {
                    let [first, second] = [encoded[2 * pair], encoded[2 * pair + 1]];
                    atomic::write_pair(start.add(2 * pair), self.format.decode(first), self.format.decode(second));
                });
            }
        }
        unroll!(k < N => {
            if k + count >= N {
                self.set(end + k - N, encoded[k]);
            }
        });
    }

    /// Writes the bits of element `i` as they are.
    #[inline(always)]
    pub unsafe fn set_bits(&self, i: usize, bits: u64) {
        let width = self.format.width as usize;
        match self.word {
            8 => self.bytes.cast().set(i, bits),
            4 => self.bytes.cast().set(i, bits as u32),
            _ => (0..width).for_each(|b| self.bytes.set(i * width + b, (bits >> (8 * b)) as u8)),
        }
    }
}
