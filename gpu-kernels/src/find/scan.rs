//! The filter: which patterns may end in which segments.
//!
//! A thread runs the last word of each pattern of a group along some segments. It looks only at a symbol's low
//! byte, and not at the borders between texts. Each of those three can only lower the distance, so no hit is lost.

use super::patterns::{GROUP, Patterns};
use crate::device::carry::Adder;
use crate::device::{Span, atomic, unroll};
use crate::primitives::each::ForEach;
use crate::scorers::levenshtein::Levenshtein;
use crate::text::{Recurrence, Text, TextReader};

/// A list that threads append to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Appended {
    /// Its elements, in no order.
    pub elements: Span<u64>,
    /// One zeroed counter. If it passes the length of `elements`, the list is incomplete.
    pub count: Span<u64>,
}

impl Appended {
    /// Appends an element, and returns its place unless the list is full.
    #[inline(always)]
    pub unsafe fn push(&self, element: u64) -> Option<usize> {
        let at = atomic::fetch_add_u64(self.count.at(0), 1) as usize;
        let fits = at < self.elements.len();
        if fits {
            self.elements.set(at, element);
        }
        fits.then_some(at)
    }
}

/// The kernel. It has an item for each group and each `stretch` of the symbols from `from` to `to`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScanTexts {
    /// The patterns.
    pub patterns: Patterns,
    /// The symbols of all the texts.
    pub symbols: Text,
    /// Receives each candidate, as its segment's first position and then its pattern, in 32 bits each.
    pub candidates: Appended,
    /// The first position, where a segment starts.
    pub from: u32,
    /// The position after the last.
    pub to: u32,
    /// The symbols in a segment.
    pub segment: u32,
    /// The symbols that one thread scans: whole segments.
    pub stretch: u32,
}

/// The distance in the last column of each word, which the carries out of that word keep up to date.
struct Distances([u32; GROUP]);

impl Adder<u32> for Distances {
    #[inline(always)]
    fn add<const W: usize>(&mut self, _chain: usize, a: &[u32; W], b: &[u32; W]) -> [u32; W] {
        let mut sums = *a;
        unroll!(w < W => {
            sums[w] = a[w].wrapping_add(b[w]);
            self.0[w] = self.0[w].wrapping_sub(u32::from(sums[w] < a[w]));
        });
        sums
    }

    #[inline(always)]
    fn double<const W: usize>(&mut self, _chain: usize, a: &[u32; W]) -> [u32; W] {
        let mut doubled = *a;
        unroll!(w < W => {
            doubled[w] = a[w] << 1;
            self.0[w] = self.0[w].wrapping_add(a[w] >> 31);
        });
        doubled
    }
}

impl ScanTexts {
    /// The stretches of each group.
    #[inline(always)]
    fn stretches(&self) -> usize {
        (self.to - self.from).div_ceil(self.stretch.max(1)).max(1) as usize
    }

    /// The number of items.
    pub fn count(&self) -> usize {
        self.stretches() * self.patterns.patterns.len().div_ceil(GROUP)
    }
}

impl ForEach for ScanTexts {
    #[inline(always)]
    unsafe fn item(&self, item: usize) {
        let Patterns { patterns, codes, last_masks, code_count, edits, .. } = self.patterns;
        let group = item / self.stretches();
        let masks = last_masks.skip(group * code_count as usize);
        let mut row = [[0; GROUP]; 2];
        let mut distances = Distances([0; GROUP]);
        unroll!(w < GROUP => {
            distances.0[w] = patterns.get((group * GROUP + w).min(patterns.len() - 1)).len.min(32);
            row[0][w] = u32::MAX << (32 - distances.0[w]);
        });
        let first = self.from + (item % self.stretches()) as u32 * self.stretch;
        let end = self.to.min(first + self.stretch);
        // No match that ends in the stretch starts further back than this.
        let start = first.saturating_sub(32 + edits.min(32));
        let mut reader = TextReader::new(self.symbols.part(start, end - start));
        let mut from = start;
        while from < end {
            let to = if from < first { first } else { end.min(from + self.segment) };
            let mut least = [u32::MAX; GROUP];
            for at in from..to {
                let code = codes.get((reader.take(at - start) & 255) as usize);
                Levenshtein::step(&mut row, &masks.get(code.into()).0, None, &mut distances);
                unroll!(w < GROUP => { least[w] = least[w].min(distances.0[w]) });
            }
            let mut passed = 0_u32;
            unroll!(w < GROUP => { passed |= u32::from(least[w] <= edits) << w });
            while passed != 0 && from >= first {
                let pattern = group * GROUP + passed.trailing_zeros() as usize;
                if pattern < patterns.len() {
                    self.candidates.push(u64::from(from) << 32 | pattern as u64);
                }
                passed &= passed - 1;
            }
            from = to;
        }
    }
}
