//! The unsigned integers that hold encoded keys. Code that orders keys is written once, for both.

use core::fmt::Debug;
use core::ops::{Add, Mul, Not, Shr, Sub};

use bytemuck::Pod;

use super::hash::mix;
use crate::device::Module;

/// 2^64.
const HIGH_UNIT: f64 = 18_446_744_073_709_551_616.0;

/// `u64`, or `u128` for *wide* keys: those of two parts or of 128 bits.
pub trait Word:
    Pod
    + Ord
    + Debug
    + Send
    + Sync
    + From<u64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Not<Output = Self>
    + Shr<u32, Output = Self>
{
    /// The module with the map's kernels for such keys.
    const MODULE: Module;
    /// Whether it has a high half.
    const IS_WIDE: bool = size_of::<Self>() > 8;
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The greatest word.
    const MAX: Self;

    /// The word with these halves. A `u64` ignores `high`.
    fn join(high: u64, low: u64) -> Self;
    /// The bits above the lowest 64.
    fn high(self) -> u64;
    /// The lowest 64 bits.
    fn low(self) -> u64;

    /// The word before this one.
    #[inline(always)]
    fn previous(self) -> Option<Self> {
        if self == Self::ZERO { None } else { Some(self - Self::ONE) }
    }

    /// The greater word minus the less.
    #[inline(always)]
    fn distance(self, other: Self) -> Self {
        if self < other { other - self } else { self - other }
    }

    /// A hash of all its bits.
    #[inline(always)]
    fn hash(self, salt: u64) -> u64 {
        let salt = if Self::IS_WIDE { mix(self.high() ^ salt) } else { salt };
        mix(self.low() ^ salt)
    }

    /// Where it lies between `start`, which gives 0, and `end`, which gives 1. The result never falls as
    /// the word rises, and may pass 1.
    #[inline(always)]
    fn share_between(self, start: Self, end: Self) -> f32 {
        let mut offset = self.max(start) - start;
        let mut width = end - start;
        if Self::IS_WIDE {
            // The GPU converts at most 64 bits to a float, so both lose the same low bits.
            let excess = u64::BITS - width.high().leading_zeros();
            offset = offset.min(width) >> excess;
            width = width >> excess;
        }
        offset.low() as f32 / width.low().max(1) as f32
    }

    /// A float near to it.
    #[inline(always)]
    fn to_float(self) -> f64 {
        let low = self.low() as f64;
        if Self::IS_WIDE { self.high() as f64 * HIGH_UNIT + low } else { low }
    }

    /// The integer part of `float`, which is not negative. Beyond the words, it is one of the greatest.
    #[inline(always)]
    fn from_float(float: f64) -> Self {
        if !Self::IS_WIDE {
            return Self::from(float as u64);
        }
        let high = (float / HIGH_UNIT) as u64;
        Self::join(high, (float - high as f64 * HIGH_UNIT) as u64)
    }
}

macro_rules! words {
    ($($word:ident in $module:ident),*) => {$(
        impl Word for $word {
            const MODULE: Module = Module::$module;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MAX: Self = $word::MAX;

            #[inline(always)]
            fn join(high: u64, low: u64) -> Self {
                (u128::from(high) << 64 | u128::from(low)) as Self
            }

            #[inline(always)]
            fn high(self) -> u64 {
                self.unbounded_shr(64) as u64
            }

            #[inline(always)]
            fn low(self) -> u64 {
                self as u64
            }
        }
    )*};
}

words!(u64 in Skiplist, u128 in WideSkiplist);
