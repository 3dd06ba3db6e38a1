//! Uniform sampling without replacement, by a partial Fisher–Yates shuffle (Durstenfeld, 1964) or
//! by a Feistel permutation with cycle walking (Black and Rogaway, 2002).
//!
//! Both give a random permutation of a row, whose first elements are the sample. Element `j` can be
//! computed alone, from `j` and a counter-based [`Generator`]. So each edge can have a thread of
//! its own, and the result is the same on every run and every back end.

use super::tuning::{FEISTEL_ROUNDS, SHUFFLED_FANOUT};
use crate::primitives::hash::Generator;

/// Returns draw `j` out of `fanout` distinct, uniform draws from `0..degree`. It needs no memory,
/// and nothing from the other draws.
#[inline(always)]
pub fn distinct(random: Generator, j: u64, fanout: u64, degree: u64) -> u64 {
    if fanout <= SHUFFLED_FANOUT {
        shuffled(random, j, degree)
    } else {
        permuted(random, j, degree)
    }
}

/// Returns element `j` of a Fisher–Yates shuffle. It takes the position that step `j` swaps with,
/// and follows that back through the earlier swaps.
#[inline(always)]
fn shuffled(random: Generator, j: u64, degree: u64) -> u64 {
    let swapped_with = |step: u64| step + random.below(step, degree - step);
    (0..j).rfold(swapped_with(j), |at, step| if at == swapped_with(step) { step } else { at })
}

/// Returns the image of `j` under a keyed permutation of `0..degree`. The Feistel network permutes
/// the next power of four, and is applied again until the result is in range.
#[inline(always)]
fn permuted(random: Generator, j: u64, degree: u64) -> u64 {
    let half = (u64::BITS - (degree - 1).leading_zeros()).div_ceil(2);
    let mask = (1_u64 << half) - 1;
    let mut at = j;
    loop {
        for round in 0..FEISTEL_ROUNDS {
            let high = at >> half;
            let low = at & mask;
            at = low << half | high ^ random.bits(round << 32 | low) & mask;
        }
        if at < degree {
            return at;
        }
    }
}
