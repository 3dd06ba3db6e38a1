//! The arithmetic of merging values: exact integer sums, compensated float sums, minima and maxima.
//!
//! Integers are added in 128 bits, which no batch can overflow, so only the final sum has to fit the
//! value type. Floats are added in `f64` by Kahan-Babuška (Neumaier) summation, which carries the
//! rounding error of every addition in a second `f64`, and adds it back at the end.

use crate::primitives::column::{Encoding, Format};

/// What becomes of a present value and a new one.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Rule {
    Keep,
    Add,
    Min,
    Max,
}

/// The result of merging some values, before it is narrowed to the value type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Accumulator {
    /// The low half of an integer sum, the bits of a float sum, or an encoded minimum or maximum.
    main: u64,
    /// The high half of an integer sum, or the bits of a float sum's rounding error.
    extra: u64,
    /// 1 if one of the values was NaN or a missing time. A `bool` would leave padding, which the GPU
    /// copies through local memory.
    missing: u64,
}

impl Accumulator {
    #[inline(always)]
    fn integer(self) -> i128 {
        i128::from(self.extra as i64) << 64 | i128::from(self.main)
    }
}

/// A rule, and the type of the values that it merges.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reduction {
    /// The rule. [`Rule::Keep`] needs none of the methods here.
    pub rule: Rule,
    /// The type of the values.
    pub format: Format,
    /// Whether the values are times, whose least integer means "missing", as NumPy's NaT does.
    pub has_missing_times: bool,
}

impl Reduction {
    #[inline(always)]
    fn is_float(&self) -> bool {
        self.format.encoding == Encoding::Float
    }

    /// Whether [`finish`](Self::finish) can fail.
    #[inline(always)]
    pub fn can_overflow(&self) -> bool {
        self.rule == Rule::Add && !self.is_float()
    }

    /// The accumulator of a single value.
    #[inline(always)]
    pub fn start(&self, bits: u64) -> Accumulator {
        let format = self.format;
        let missing = u64::from(if self.is_float() {
            format.float(bits).is_nan()
        } else {
            self.has_missing_times && format.encode(bits) == 0
        });
        if self.rule != Rule::Add {
            Accumulator { main: format.encode(bits), extra: 0, missing }
        } else if self.is_float() {
            Accumulator { main: format.float(bits).to_bits(), extra: 0, missing }
        } else {
            let integer = format.integer(bits);
            Accumulator { main: integer as u64, extra: (integer >> 64) as u64, missing }
        }
    }

    /// The accumulator of the values of both `a` and `b`.
    #[inline(always)]
    pub fn combine(&self, a: Accumulator, b: Accumulator) -> Accumulator {
        let missing = a.missing | b.missing;
        match self.rule {
            Rule::Add if self.is_float() => {
                let [x, y] = [f64::from_bits(a.main), f64::from_bits(b.main)];
                let sum = x + y;
                let lost = if x.abs() >= y.abs() { x - sum + y } else { y - sum + x };
                let error = f64::from_bits(a.extra) + f64::from_bits(b.extra) + lost;
                Accumulator { main: sum.to_bits(), extra: error.to_bits(), missing }
            }
            Rule::Add => {
                let sum = a.integer().wrapping_add(b.integer());
                Accumulator { main: sum as u64, extra: (sum >> 64) as u64, missing }
            }
            Rule::Min => Accumulator { main: a.main.min(b.main), extra: 0, missing },
            _ => Accumulator { main: a.main.max(b.main), extra: 0, missing },
        }
    }

    /// The bits of the merged value, or `None` for an integer sum that the value type cannot hold.
    #[inline(always)]
    pub fn finish(&self, total: Accumulator) -> Option<u64> {
        let format = self.format;
        if total.missing != 0 {
            return Some(if self.is_float() { self.nan() } else { format.decode(0) });
        }
        if self.rule != Rule::Add {
            return Some(format.decode(total.main));
        }
        if !self.is_float() {
            let least = format.least_integer() + i128::from(self.has_missing_times);
            let fits = least <= total.integer() && total.integer() <= format.greatest_integer();
            return fits.then_some(total.main);
        }
        // An infinite sum has NaN for its error, and adding an error of zero would turn -0.0 into 0.0.
        let sum = f64::from_bits(total.main);
        let error = f64::from_bits(total.extra);
        let sum = if sum.is_finite() && error != 0.0 { sum + error } else { sum };
        Some(if sum.is_nan() { self.nan() } else { format.float_bits(sum) })
    }

    /// Processors differ in the NaN that arithmetic gives, so a result is always this one.
    #[inline(always)]
    fn nan(&self) -> u64 {
        if self.format.width == 4 { 0x7FC0_0000 } else { 0x7FF8 << 48 }
    }
}
