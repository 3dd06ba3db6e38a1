//! Converting numbers of one type to the key or value type of a map, without changing their meaning.
//!
//! Each number is first *bracketed*: it either equals a number of the target type, or lies between two
//! neighbouring ones. A key or a value must be equal. An ordered query need not be: it is replaced by
//! the neighbour that gives the same answer, as 2 does for the predecessor of 2.5 among integers. A
//! key of two parts is bracketed part by part.

use super::batch::REMOVE;
use crate::device::{Span, atomic};
use crate::primitives::column::{Column, Encoding, Format};
use crate::primitives::each::ForEach;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// Numbers, and the type to convert them to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Conversion {
    /// The bits of the numbers.
    pub numbers: Column,
    /// Optional: 1 where the true number is just above the given one, and -1 where it is just below.
    pub residuals: Span<i8>,
    /// Their type.
    pub from: Format,
    /// The target type.
    pub to: Format,
    /// A zeroed word. It receives the complement of the first index whose number is refused.
    pub refused: Span<u64>,
    /// 1, or 0 if a single number stands for all.
    pub step: usize,
}

/// The conversions of the parts of keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KeyConversion {
    /// That of the first part. Only wide keys use it.
    pub high: Conversion,
    /// That of the last part.
    pub low: Conversion,
}

/// Where a number lies among those of the target type.
#[derive(Clone, Copy)]
struct Bracket<W = u64> {
    /// The equal number of that type, or one of its two neighbours there, encoded.
    near: W,
    /// The sign of the number minus `near`.
    residual: i8,
}

#[inline(always)]
fn sign_of_difference<T: PartialOrd>(a: T, b: T) -> i8 {
    i8::from(a > b) - i8::from(a < b)
}

/// The integer part of `float`. Beyond the 64-bit integers it is the next integer outside them.
#[inline(always)]
fn truncate(float: f64) -> i128 {
    if float >= u64::MAX as f64 {
        i128::from(u64::MAX) + 1
    } else if float >= 0.0 {
        (float as u64).into()
    } else if float >= i64::MIN as f64 {
        (float as i64).into()
    } else {
        i128::from(i64::MIN) - 1
    }
}

/// The float nearest to an integer of 64 bits. The GPU has no such instruction for 128.
#[inline(always)]
fn to_float(integer: i128) -> f64 {
    if integer < 0 { integer as i64 as f64 } else { integer as u64 as f64 }
}

impl Conversion {
    #[inline(always)]
    fn bracket_integer(&self, integer: i128) -> Bracket {
        let to = self.to;
        if to.encoding == Encoding::Float {
            let bits = to.float_bits(to_float(integer));
            let residual = sign_of_difference(integer, truncate(to.float(bits)));
            return Bracket { near: to.encode(bits), residual };
        }
        let near = integer.max(to.least_integer()).min(to.greatest_integer());
        let residual = sign_of_difference(integer, near);
        Bracket { near: (near - to.least_integer()) as u64, residual }
    }

    #[inline(always)]
    fn bracket_float(&self, float: f64) -> Bracket {
        let to = self.to;
        if to.encoding == Encoding::Float {
            let near = to.float(to.float_bits(float));
            // The two zeros are equal numbers, so both become the key 0.0.
            let bits = if near == 0.0 { 0 } else { to.float_bits(near) };
            return Bracket { near: to.encode(bits), residual: sign_of_difference(float, near) };
        }
        let whole = truncate(float);
        let mut bracket = self.bracket_integer(whole);
        if bracket.residual == 0 {
            bracket.residual = sign_of_difference(float, to_float(whole));
        }
        bracket
    }

    /// Brackets number `i`. A NaN has no place in the order, so it is refused.
    #[inline(always)]
    unsafe fn bracket(&self, i: usize) -> Bracket {
        let bits = self.numbers.get(i * self.step);
        let mut bracket = if self.from.encoding != Encoding::Float {
            self.bracket_integer(self.from.integer(bits))
        } else if self.from.float(bits).is_nan() {
            self.refuse(i);
            Bracket { near: 0, residual: 0 }
        } else {
            self.bracket_float(self.from.float(bits))
        };
        if bracket.residual == 0 && !self.residuals.is_empty() {
            bracket.residual = self.residuals.get(i * self.step);
        }
        bracket
    }

    /// Number `i`, encoded. It is refused unless the target type holds it exactly.
    #[inline(always)]
    unsafe fn exactly(&self, i: usize) -> u64 {
        let Bracket { near, residual } = self.bracket(i);
        if residual != 0 {
            self.refuse(i);
        }
        near
    }

    /// Reading the word first keeps threads from queueing on it when most numbers are refused.
    #[inline(always)]
    unsafe fn refuse(&self, i: usize) {
        if atomic::load_u64(self.refused.at(0)) < !(i as u64) {
            atomic::fetch_max_u64(self.refused.at(0), !(i as u64));
        }
    }
}

impl KeyConversion {
    /// Brackets key `i`. If its first part lies between two numbers, its last part makes no difference.
    #[inline(always)]
    unsafe fn bracket<W: Word>(&self, i: usize) -> Bracket<W> {
        let low = self.low.bracket(i);
        let high = if W::IS_WIDE { self.high.bracket(i) } else { Bracket { near: 0, residual: 0 } };
        match high.residual {
            0 => Bracket { near: W::join(high.near, low.near), residual: low.residual },
            ..0 => Bracket { near: W::join(high.near, 0), residual: -1 },
            _ => Bracket { near: W::join(high.near, u64::MAX), residual: 1 },
        }
    }

    /// The greatest encoded key below key `i`, or equal to it if `inclusive`.
    #[inline(always)]
    unsafe fn round_down<W: Word>(&self, i: usize, inclusive: bool) -> Option<W> {
        let Bracket { near, residual } = self.bracket::<W>(i);
        if residual > 0 || residual == 0 && inclusive { Some(near) } else { near.previous() }
    }

    /// The least encoded key above key `i`, or equal to it if `inclusive`.
    #[inline(always)]
    unsafe fn round_up<W: Word>(&self, i: usize, inclusive: bool) -> Option<W> {
        let Bracket { near, residual } = self.bracket::<W>(i);
        if residual < 0 || residual == 0 && inclusive {
            return Some(near);
        }
        let greatest = W::join(u64::MAX, self.low.to.greatest_encoded());
        if near < greatest { Some(near + W::ONE) } else { None }
    }
}

/// Converts values, and refuses those that the target type cannot hold exactly. A float may be NaN,
/// and keeps the sign of a zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertValues {
    /// The values.
    pub conversion: Conversion,
    /// Receives the bits of each in the target type.
    pub output: Column,
    /// Whether they are the codes of operations, so that any other number is refused too.
    pub are_codes: bool,
}

impl ForEach for ConvertValues {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Conversion { numbers, from, to, step, .. } = self.conversion;
        if from.encoding == Encoding::Float && to.encoding == Encoding::Float {
            let float = from.float(numbers.get(i * step));
            if float.is_nan() || float == 0.0 {
                return self.output.set_bits(i, to.float_bits(float));
            }
        }
        let value = self.conversion.exactly(i);
        if self.are_codes && value > REMOVE.into() {
            self.conversion.refuse(i);
        }
        self.output.set_bits(i, to.decode(value));
    }
}

/// Converts keys, and refuses those that the target type cannot hold exactly.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertKeys<W> {
    /// The keys.
    pub conversion: KeyConversion,
    /// Receives them.
    pub keys: KeyColumn<W>,
}

impl<W: Word> ForEach for ConvertKeys<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let high = if W::IS_WIDE { self.conversion.high.exactly(i) } else { 0 };
        self.keys.set(i, W::join(high, self.conversion.low.exactly(i)));
    }
}

/// Converts the queries for successors or predecessors to inclusive ones of the key type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertQueries<W> {
    /// The queries.
    pub conversion: KeyConversion,
    /// Receives their encoded keys.
    pub keys: Span<W>,
    /// Receives whether no key of the type could answer each.
    pub unanswerable: Span<bool>,
    /// Whether they ask for successors.
    pub forwards: bool,
    /// Whether a key that equals a query answers it.
    pub inclusive: bool,
}

impl<W: Word> ForEach for ConvertQueries<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let key = if self.forwards {
            self.conversion.round_up(i, self.inclusive)
        } else {
            self.conversion.round_down(i, self.inclusive)
        };
        self.keys.set(i, key.unwrap_or(W::ZERO));
        self.unanswerable.set(i, key.is_none());
    }
}

/// Converts ranges to those of the key type that include both their bounds, and take the same keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertRanges<W> {
    /// The start of each.
    pub starts: KeyConversion,
    /// The end of each.
    pub ends: KeyConversion,
    /// Receives the least key of each.
    pub firsts: KeyColumn<W>,
    /// Receives the greatest key of each.
    pub lasts: KeyColumn<W>,
    /// Whether a range includes its end.
    pub inclusive: bool,
}

impl<W: Word> ForEach for ConvertRanges<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let bounds = self.starts.round_up(i, true).zip(self.ends.round_down(i, self.inclusive));
        // A range that ends before it starts is empty.
        let (first, last) = bounds.unwrap_or((W::ONE, W::ZERO));
        self.firsts.set(i, first);
        self.lasts.set(i, last);
    }
}
