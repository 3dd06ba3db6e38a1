//! Converting numbers of one type to the key or value type of a map, without changing their meaning.
//!
//! Each number is first *bracketed*: it either equals a number of the target type, or lies between two
//! neighbouring ones. A key or a value must be equal. An ordered query need not be: it is replaced by
//! the neighbour that gives the same answer, as 2 does for the predecessor of 2.5 among integers.

use crate::device::{Span, atomic};
use crate::primitives::column::{Column, Encoding, Format};
use crate::primitives::each::ForEach;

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
}

/// Where a number lies among those of the target type.
#[derive(Clone, Copy)]
struct Bracket {
    /// The equal number of that type, or one of its two neighbours there, encoded.
    near: u64,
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
        let bits = self.numbers.get(i);
        let mut bracket = if self.from.encoding != Encoding::Float {
            self.bracket_integer(self.from.integer(bits))
        } else if self.from.float(bits).is_nan() {
            self.refuse(i);
            Bracket { near: 0, residual: 0 }
        } else {
            self.bracket_float(self.from.float(bits))
        };
        if bracket.residual == 0 && !self.residuals.is_empty() {
            bracket.residual = self.residuals.get(i);
        }
        bracket
    }

    /// The greatest encoded key below number `i`, or equal to it if `inclusive`.
    #[inline(always)]
    unsafe fn round_down(&self, i: usize, inclusive: bool) -> Option<u64> {
        let Bracket { near, residual } = self.bracket(i);
        if residual > 0 || residual == 0 && inclusive { Some(near) } else { near.checked_sub(1) }
    }

    /// The least encoded key above number `i`, or equal to it if `inclusive`.
    #[inline(always)]
    unsafe fn round_up(&self, i: usize, inclusive: bool) -> Option<u64> {
        let Bracket { near, residual } = self.bracket(i);
        if residual < 0 || residual == 0 && inclusive {
            return Some(near);
        }
        (near < self.to.greatest_encoded()).then_some(near.wrapping_add(1))
    }

    /// Reading the word first keeps threads from queueing on it when most numbers are refused.
    #[inline(always)]
    unsafe fn refuse(&self, i: usize) {
        if atomic::load_u64(self.refused.at(0)) < !(i as u64) {
            atomic::fetch_max_u64(self.refused.at(0), !(i as u64));
        }
    }
}

/// Converts keys or values, and refuses those that the target type cannot hold exactly.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertExactly {
    /// The numbers.
    pub conversion: Conversion,
    /// Receives the bits of each in the target type.
    pub output: Column,
    /// Whether they are values. A float value may be NaN, and keeps the sign of a zero.
    pub are_values: bool,
}

impl ForEach for ConvertExactly {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Conversion { numbers, from, to, .. } = self.conversion;
        if self.are_values && from.encoding == Encoding::Float && to.encoding == Encoding::Float {
            let float = from.float(numbers.get(i));
            if float.is_nan() || float == 0.0 {
                return self.output.set_bits(i, to.float_bits(float));
            }
        }
        let Bracket { near, residual } = self.conversion.bracket(i);
        if residual != 0 {
            self.conversion.refuse(i);
        }
        self.output.set_bits(i, to.decode(near));
    }
}

/// Converts the queries for successors or predecessors to inclusive ones of the key type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertQueries {
    /// The queries.
    pub conversion: Conversion,
    /// Receives their encoded keys.
    pub keys: Span<u64>,
    /// Receives whether no key of the type could answer each.
    pub unanswerable: Span<bool>,
    /// Whether they ask for successors.
    pub forwards: bool,
    /// Whether a key that equals a query answers it.
    pub inclusive: bool,
}

impl ForEach for ConvertQueries {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let key = if self.forwards {
            self.conversion.round_up(i, self.inclusive)
        } else {
            self.conversion.round_down(i, self.inclusive)
        };
        self.keys.set(i, key.unwrap_or(0));
        self.unanswerable.set(i, key.is_none());
    }
}

/// Converts ranges to those of the key type that include both their bounds, and take the same keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConvertRanges {
    /// The start of each.
    pub starts: Conversion,
    /// The end of each.
    pub ends: Conversion,
    /// Receives the least key of each.
    pub firsts: Column,
    /// Receives the greatest key of each.
    pub lasts: Column,
    /// Whether a range includes its end.
    pub inclusive: bool,
}

impl ForEach for ConvertRanges {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let bounds = self.starts.round_up(i, true).zip(self.ends.round_down(i, self.inclusive));
        // A range that ends before it starts is empty.
        let (first, last) = bounds.unwrap_or((1, 0));
        self.firsts.set(i, first);
        self.lasts.set(i, last);
    }
}
