//! TF-IDF vectors in fixed point.
//!
//! A cosine is a sum of integers, so it does not depend on the order of its terms. The index and a merge of two
//! vectors therefore give the same bits, on every back end.

use bytemuck::{Pod, Zeroable};

use crate::device::Span;
use crate::primitives::hash::GOLDEN;

/// A weight or a cosine of 1.
pub const ONE: u32 = 1 << 31;
/// A cosine is rounded to a multiple of the inverse of this. Equal texts then score exactly 1.
pub const COSINE_STEPS: u64 = 1_000_000;

/// One n-gram of a text.
#[repr(C, align(8))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct TermWeight {
    /// Its number in the vocabulary.
    pub term: u32,
    /// Its weight. The squares of a vector's weights add up to 1.
    pub weight: u32,
}

impl TermWeight {
    /// The whole vector of a cell that is missing. No n-gram has its number.
    pub const MISSING: Self = Self { term: 0, weight: ONE };

    /// Its part of the cosine with a vector in which the term has this `weight`. Each term rounds at a point of
    /// its own, so that the errors of a long text cancel out.
    #[inline(always)]
    pub fn times(self, weight: u32) -> u32 {
        let dither = self.term.wrapping_mul((GOLDEN >> 32) as u32) / 2;
        ((u64::from(self.weight) * u64::from(weight) + u64::from(dither)) / u64::from(ONE)) as u32
    }
}

/// The score of a sum of products.
#[inline(always)]
pub fn cosine(sum: u32) -> f64 {
    let steps = (u64::from(sum) * COSINE_STEPS + u64::from(ONE / 2)) / u64::from(ONE);
    steps.min(COSINE_STEPS) as u32 as f64 / COSINE_STEPS as f64
}

/// The vectors of a column, as the rows of a sparse matrix.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Vectors {
    /// Where each row's terms start, and where the last row's end.
    pub offsets: Span<u32>,
    /// Each row's terms, ascending.
    pub terms: Span<TermWeight>,
}

impl Vectors {
    /// The terms of one row.
    #[inline(always)]
    pub unsafe fn get(&self, row: u32) -> Span<TermWeight> {
        let first = self.offsets.get(row as usize) as usize;
        self.terms.part(first, self.offsets.get(row as usize + 1) as usize - first)
    }
}

/// The cosine of two vectors, by merging them.
#[inline(always)]
pub unsafe fn cosine_of(a: Span<TermWeight>, b: Span<TermWeight>) -> f64 {
    let mut sum = 0;
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a.get(i), b.get(j));
        sum += if x.term == y.term { x.times(y.weight) } else { 0 };
        i += usize::from(x.term <= y.term);
        j += usize::from(y.term <= x.term);
    }
    cosine(sum)
}
