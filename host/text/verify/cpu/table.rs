//! A small table that is kept in memory, as bit vectors, and the path back through it (Hyyrö, 2004).

use std::marker::PhantomData;

use gpu_kernels::align::{Move, TextPair};
use gpu_kernels::device::carry::Carries;
use gpu_kernels::text::{Job, Recurrence, start_row};

use super::masks::{Masks, with_symbols};
use crate::{Result, reserve};

/// When two symbols match.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Matching {
    Equal,
    /// Each is a set of four bits, and they share one.
    Overlap,
}

/// The table of a pair, with `a` as its columns.
pub(crate) struct BitTable<R> {
    /// For each 64 columns in turn, their vectors after each row.
    words: Vec<u64>,
    pair: TextPair,
    matching: Matching,
    recurrence: PhantomData<R>,
}

impl<R: Recurrence> BitTable<R> {
    /// Fills the band of a `job` that is not reversed, and no other cell. The band must hold every best
    /// alignment, and the texts must stay live while the table is used.
    pub unsafe fn new(job: Job, matching: Matching) -> Result<Self> {
        let pair @ TextPair { a, b } = TextPair { a: job.columns, b: job.rows };
        let height = b.len as usize;
        let mut words = reserve::filled(a.len.div_ceil(64) as usize * height * R::VECTORS, 0)?;
        let mut carried = reserve::filled(height, R::FIRST_CARRIES)?;
        let strips = words.chunks_mut((height * R::VECTORS).max(1));
        for (first, strip) in (0..).step_by(64).zip(strips) {
            let columns = a.part(first, (a.len - first).min(64));
            // The path back also reads the row above the band.
            let top = first.saturating_sub(job.above + 1) as usize;
            let end = b.len.min(first + 64 + job.below) as usize;
            Masks::<1>::with(|masks| {
                if matching == Matching::Equal {
                    with_symbols!(columns, |symbols| masks.add(0, symbols.iter().copied()));
                }
                for column in (0..columns.len).filter(|_| matching == Matching::Overlap) {
                    let overlapping = (1..16).filter(|set| set & columns.get(column) != 0);
                    overlapping.for_each(|set| masks.add(column as usize, [set].into_iter()));
                }
                let mut row = start_row::<R, u64, 1>(&[u64::MAX]);
                let cells =
                    strip[top * R::VECTORS..].chunks_exact_mut(R::VECTORS).zip(&mut carried[top..]);
                with_symbols!(b, |rows| for (&symbol, (cell, carried)) in
                    rows[top..end].iter().zip(cells)
                {
                    let mut carries = Carries::new(*carried);
                    R::step(&mut row, masks.of(symbol), None, &mut carries);
                    *carried = carries.passed_on(1);
                    cell.copy_from_slice(&row.as_flattened()[..R::VECTORS]);
                });
            })?;
        }
        Ok(Self { words, pair, matching, recurrence: PhantomData })
    }

    /// The bit of each vector for `a[column]`, once `b[row]` has been read.
    #[inline]
    fn bits(&self, column: u32, row: u32) -> [u64; 2] {
        let at = (column as usize / 64 * self.pair.b.len as usize + row as usize) * R::VECTORS;
        [0, R::VECTORS - 1].map(|vector| self.words[at + vector] >> (column % 64) & 1)
    }

    /// Whether `a[column]` makes the pair's start more alike, once `b[row]` has been read.
    #[inline]
    pub fn gains(&self, column: u32, row: u32) -> bool {
        R::gains(self.bits(column, row)) & 1 == 1
    }

    /// Hands `emit` each edit from the last to the first, with the symbols of `a` before it. It is the path that
    /// diagonal transition takes.
    pub unsafe fn trace(&self, mut emit: impl FnMut(Move, u32)) {
        let TextPair { a, b } = self.pair;
        let mut column = a.len;
        let mut row = b.len;
        while column > 0 && row > 0 {
            // In either recurrence, the first vector has the columns that cost an edit.
            if self.bits(column - 1, row - 1)[0] == 1 {
                column -= 1;
                emit(Move::Delete, column);
                continue;
            }
            row -= 1;
            if row > 0 && self.gains(column - 1, row - 1) {
                emit(Move::Insert, column);
                continue;
            }
            column -= 1;
            let (own, other) = (a.get(column), b.get(row));
            if if self.matching == Matching::Equal { own != other } else { own & other == 0 } {
                emit(Move::Substitute, column);
            }
        }
        (0..column).rev().for_each(|column| emit(Move::Delete, column));
        (0..row).for_each(|_| emit(Move::Insert, 0));
    }
}
