//! A thread for each short pair.
//!
//! A pair that is compared once cannot repay a table of match masks. The thread instead holds 32
//! columns in registers, compares each row's symbol with them all, and keeps the rows' carries for
//! the next 32 columns. Any alphabet costs the same.

use super::advance;
use super::text::{Sequences, Text};
use super::tuning::{SHORT_COLUMNS, SHORT_ROWS};
use crate::device::carry::Carries;
use crate::device::{Span, unroll};
use crate::primitives::each::ForEach;

const GROUPS: usize = SHORT_ROWS as usize / 32;

/// Whether [`ShortPairs`] handles a pair with these lengths.
#[inline(always)]
pub fn is_short(a: u32, b: u32) -> bool {
    a.min(b) <= SHORT_ROWS && a.max(b) <= SHORT_COLUMNS
}

/// Writes the LCS length of each pair that [`is_short`], and skips the others.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShortPairs {
    /// The first sequence of each pair.
    pub a: Sequences,
    /// The second sequence of each pair.
    pub b: Sequences,
    /// One length for each pair.
    pub lengths: Span<u32>,
}

impl ForEach for ShortPairs {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let (a, b) = (self.a.get(i), self.b.get(i));
        if is_short(a.len, b.len) {
            let (columns, rows) = if a.len >= b.len { (a, b) } else { (b, a) };
            self.lengths.set(i, length(columns, rows));
        }
    }
}

#[inline(always)]
unsafe fn length(columns: Text, rows: Text) -> u32 {
    let mut queue = [0_u32; GROUPS];
    let (mut zeros, mut first) = (0, 0);
    while first < columns.len {
        let width = (columns.len - first).min(32);
        let mut symbols = [0_u32; 32];
        unroll!(c < 32 => { symbols[c] = columns.get(first + (c as u32).min(width - 1)) });
        let mut v = [u32::MAX];
        for group in 0..GROUPS as u32 {
            let mut carries = Carries { incoming: queue[0], outgoing: 0 };
            let count = rows.len.saturating_sub(group * 32).min(32);
            for row in 0..count {
                let symbol = rows.get(group * 32 + row);
                let mut matches = 0;
                unroll!(c < 32 => { matches |= u32::from(symbols[c] == symbol) << c });
                advance(&mut v, &[matches & u32::MAX >> (32 - width)], &mut carries);
            }
            // Rotating the queue keeps its indices constant, and so keeps it in registers.
            unroll!(g < GROUPS - 1 => { queue[g] = queue[g + 1] });
            queue[GROUPS - 1] = carries.outgoing.unbounded_shl(32 - count);
        }
        zeros += v[0].count_zeros();
        first += 32;
    }
    zeros
}
