//! Which scores pass a cutoff.
//!
//! Scores are rounded, so 1 − 4/5 comes out just below 0.2. A pair whose exact score equals the cutoff
//! must pass all the same. Exact scores are fractions of lengths, so only a cutoff that stands for a
//! simple fraction can have such ties. That cutoff is loosened by the rounding error, which is far less
//! than the gap to any other score, and a score that it lets through is reported as the cutoff itself.

use gpu_kernels::scorers::form::DISTANCE_LIMIT;

use crate::{Error, Result};

/// More than any scorer's rounding error, as a share of its scale.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// The greatest denominator of a simple fraction. It covers every number with seven decimals.
const DENOMINATOR: u128 = 1 << 24;

/// The range and the direction of a scorer's scores.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scale {
    /// The highest score: 1, 100, or infinity for a scorer that counts.
    pub top: f64,
    /// Whether a lower score is better.
    pub is_distance: bool,
}

impl Scale {
    /// A similarity from 0 to 1.
    pub const UNIT: Self = Self { top: 1.0, is_distance: false };
}

/// A cutoff that is on its scale.
#[derive(Clone, Copy)]
pub(crate) struct Cutoff {
    pub scale: Scale,
    /// The worst score that is reported.
    pub value: f64,
    /// The worst rounded score that passes.
    pub loosened: f64,
}

impl Cutoff {
    /// Without a `cutoff`, every pair passes.
    pub fn new(cutoff: Option<f64>, scale: Scale) -> Result<Self> {
        let Scale { top, is_distance } = scale;
        // Adding 0 takes the sign from a negative zero.
        let value = cutoff.unwrap_or(if is_distance { top } else { 0.0 }) + 0.0;
        if !(0.0..=top).contains(&value) {
            let range = match (top.is_finite(), is_distance) {
                (true, _) => format!("from 0 to {top}"),
                (false, true) => "a distance of 0 or more".into(),
                (false, false) => "a similarity of 0 or more".into(),
            };
            return Err(Error::invalid(format!("the cutoff must be {range}, not {value}")));
        }
        if top.is_infinite() {
            let whole = if is_distance { value.floor() } else { value.ceil() }.min(DISTANCE_LIMIT);
            return Ok(Self { scale, value: whole, loosened: whole });
        }
        let error = if is_simple_fraction(value) { ROUNDING * top } else { 0.0 };
        let loosened = if is_distance { value + error } else { value - error }.clamp(0.0, top);
        Ok(Self { scale, value, loosened })
    }

    /// Whether `score` is worse than `other`.
    #[inline]
    pub fn is_worse(&self, score: f64, other: f64) -> bool {
        if self.scale.is_distance { score > other } else { score < other }
    }

    /// What is reported for a `score` that is known to pass.
    #[inline]
    pub fn clamp(&self, score: f64) -> f64 {
        if self.is_worse(score, self.value) { self.value } else { score }
    }

    /// What is reported for `score`, if it passes.
    #[inline]
    pub fn apply(&self, score: f64) -> Option<f64> {
        (!self.is_worse(score, self.loosened)).then(|| self.clamp(score))
    }
}

/// Whether `value`, which is from 0 to 100, is the nearest `f64` to a simple fraction. Any such fraction
/// is one of the convergents of its continued fraction.
fn is_simple_fraction(value: f64) -> bool {
    // What people type is found sooner.
    if ((value * 1e7 + 0.5) as u64) as f64 / 1e7 == value {
        return true;
    }
    let (mut dividend, mut divisor) = ((value * 2_f64.powi(100)) as u128, 1_u128 << 100);
    let (mut before, mut last) = ([0, 1], [1, 0]);
    while let Some(term) = dividend.checked_div(divisor) {
        let next = [0, 1].map(|part| term.saturating_mul(last[part]).saturating_add(before[part]));
        if next[1] > DENOMINATOR || next[0] as f64 / next[1] as f64 == value {
            return next[1] <= DENOMINATOR;
        }
        (dividend, divisor) = (divisor, dividend % divisor);
        (before, last) = (last, next);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::is_simple_fraction;

    #[test]
    fn typed_numbers_are_simple_fractions_and_their_neighbours_are_not() {
        for value in [0.2, 1.0 / 6.0, 20.0, 85.5, 200.0 / 3.0, 0.999_999_9, 1e-7, 100.0] {
            assert!(is_simple_fraction(value), "{value}");
            assert!(!is_simple_fraction(value.next_up()), "{value}");
            assert!(!is_simple_fraction(value.next_down()), "{value}");
        }
    }
}
