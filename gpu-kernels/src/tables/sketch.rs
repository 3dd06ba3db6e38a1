//! An upper bound on the score of two cells, from 16 bytes of each.
//!
//! It is the bag distance (Bartolini, Ciaccia and Patella, 2002): no alignment matches more symbols than the
//! two have in common in any order.

use bytemuck::{Pod, Zeroable};

use crate::device::Span;
use crate::multipass::{GIVEN, Profile, Sketch};
use crate::primitives::each::ForEach;
use crate::text::Store;

/// Makes up for the rounding of single precision in a bound.
pub const MARGIN: f32 = 1e-5;
/// The length of a cell that is too long for its sketch to tell anything.
const LONG: u16 = u16::MAX;
/// Only a Jaro similarity above 0.7 gets Winkler's bonus.
const BONUS_FROM: f32 = 0.7 - MARGIN;

/// A [`Sketch`] in one load. That of a cell which is missing is all zeros.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CellSketch {
    symbols: u64,
    /// A bit for the hash of each word; or, for Jaro, the low byte of each of the first four symbols.
    words: u32,
    /// The number of symbols, and above it those that have no bit of their own.
    lengths: u32,
}

impl CellSketch {
    const MISSING: Self = Self { symbols: 0, words: 0, lengths: 0 };
    const UNKNOWN: Self = Self { lengths: LONG as u32, ..Self::MISSING };

    /// Whether the row has this cell.
    #[inline(always)]
    pub fn is_present(self) -> bool {
        self.lengths != 0
    }
}

/// How the most symbols that two cells share bound their score.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    /// They do not.
    None,
    /// As a share of the mean length.
    Ratio,
    /// As a share of the greater length.
    Edits,
    /// As the ratio of the shorter with a window that has only those symbols.
    Window,
    /// As a ratio if the lengths are close, and otherwise as a window.
    Weighted,
    /// As Jaro's matches, all in order.
    Jaro,
}

/// What the kernels know of a column.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct ColumnRule {
    /// Its bound.
    pub bound: Bound,
    /// Winkler's bonus for each symbol of a common prefix.
    pub prefix_weight: f32,
    /// Its share of the weight of all columns.
    pub share: f32,
}

impl ColumnRule {
    /// No two cells with these sketches score more, rounding aside. Both are present.
    #[inline(always)]
    pub fn most(self, a: CellSketch, b: CellSketch) -> f32 {
        let lengths = [a.lengths as u16, b.lengths as u16];
        let common = (a.symbols & b.symbols).count_ones() + (a.lengths >> 16).min(b.lengths >> 16);
        let common = common as f32;
        let shorter = f32::from(lengths[0].min(lengths[1]));
        let longer = f32::from(lengths[0].max(lengths[1]));
        if self.bound == Bound::None || longer == f32::from(LONG) {
            return 1.0;
        }
        if self.bound == Bound::Jaro {
            let jaro = (common * (shorter + longer) / (shorter * longer) + 1.0) * (1.0 / 3.0);
            let prefix = ((a.words ^ b.words).trailing_zeros() / 8) as f32;
            let bonus = if jaro > BONUS_FROM { prefix * self.prefix_weight } else { 0.0 };
            return jaro + bonus.min(1.0) * (1.0 - jaro);
        }
        let is_far = self.bound == Bound::Weighted && 2.0 * longer >= 3.0 * shorter;
        let other = if self.bound == Bound::Window || is_far { common } else { longer };
        let total = if self.bound == Bound::Edits { 2.0 * longer } else { shorter + other };
        if a.words & b.words != 0 { 1.0 } else { 2.0 * common / total }
    }
}

/// The sketches of a table's cells, one column after another.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sketches {
    /// `rows` for each column.
    pub cells: Span<CellSketch>,
    /// See `cells`.
    pub rows: usize,
}

impl Sketches {
    /// One cell's.
    #[inline(always)]
    pub unsafe fn get(&self, column: usize, row: u32) -> CellSketch {
        self.cells.get(column * self.rows + row as usize)
    }
}

/// Writes the sketches of one column. It has an item for each row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteSketches {
    /// 0 for each cell that is missing.
    pub is_present: Span<u8>,
    /// The cells as their scorer reads them. They are not read if there is no bound.
    pub cells: Store,
    /// Whether those are profiles.
    pub are_profiles: bool,
    /// The column's bound.
    pub bound: Bound,
    /// One for each row.
    pub sketches: Span<CellSketch>,
}

impl WriteSketches {
    #[inline(always)]
    unsafe fn sketch(&self, row: usize) -> CellSketch {
        let text = self.cells.get(row);
        let sketch = if self.are_profiles {
            Profile::new(text).header().sketch
        } else if text.len < LONG.into() {
            Sketch { words: [0; 2], ..Sketch::of(text) }
        } else {
            Sketch::of_len(text.len)
        };
        if sketch.len == 0 || sketch.len >= LONG.into() {
            return CellSketch::UNKNOWN;
        }
        let mut words = sketch.words[0] | sketch.words[1];
        if self.bound == Bound::Jaro {
            let symbols = Profile::new(text).spelling(GIVEN);
            words = 0;
            for i in 0..symbols.len.min(4) {
                words |= (symbols.get(i) & 255) << (8 * i);
            }
        }
        let symbols = u64::from(sketch.symbols[1]) << 32 | u64::from(sketch.symbols[0]);
        CellSketch { symbols, words, lengths: sketch.spare << 16 | sketch.len }
    }
}

impl ForEach for WriteSketches {
    #[inline(always)]
    unsafe fn item(&self, row: usize) {
        let sketch = if self.is_present.get(row) == 0 {
            CellSketch::MISSING
        } else if self.bound == Bound::None {
            CellSketch::UNKNOWN
        } else {
            self.sketch(row)
        };
        self.sketches.set(row, sketch);
    }
}

/// Copies the sketches of some rows, in a new order. It has an item for each cell of the copy.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GatherSketches {
    /// The sketches of all rows.
    pub from: Sketches,
    /// The rows that are wanted.
    pub rows: Span<u32>,
    /// Their copies.
    pub to: Span<CellSketch>,
}

impl ForEach for GatherSketches {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let count = self.rows.len().max(1);
        self.to.set(i, self.from.get(i / count, self.rows.get(i % count)));
    }
}
