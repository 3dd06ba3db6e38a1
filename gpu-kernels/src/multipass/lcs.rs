//! The LCS length of a pair that is met once, by the bit-parallel step of [`Lcs`].
//!
//! A table of match masks would not repay building it, so each row's symbol is compared with the 32 of
//! a strip. That costs the same over any alphabet.

use super::{Columns, CoopGroup, Pass, PassTable};
use crate::device::Module;
use crate::device::carry::Carries;
use crate::scorers::lcs::Lcs;
use crate::text::{Recurrence, STEP};

/// The pass. It needs a word of scratch memory for each step, and its first result is the length.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LcsPass;

impl Pass for LcsPass {
    const MODULE: Module = Module::MultiPass;
    const COLUMNS: u32 = 32;
    /// The columns, and their bits of the last row.
    type Strip = (Columns, u32);

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> Self::Strip {
        (Columns::new(table.columns, index), u32::MAX)
    }

    #[inline(always)]
    unsafe fn step(
        self,
        group: &impl CoopGroup,
        PassTable { rows, scratch, .. }: &PassTable,
        (columns, word): &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let mut carries = Carries::new([if index > 0 { scratch.get(step) } else { 0 }, 0]);
        let mut row = [[*word]; 2];
        let first = step * STEP;
        let end = rows.len.min(first + STEP);
        let mut next = rows.get(first);
        for at in first..end {
            let symbol = core::mem::replace(&mut next, rows.get((at + 1).min(end - 1)));
            let matches = group.equal(columns, symbol) & columns.in_use;
            Lcs::step(&mut row, &[matches], None, &mut carries);
        }
        *word = row[0][0];
        scratch.set(step, carries.passed_on(end - first)[0]);
    }

    #[inline(always)]
    unsafe fn end(self, _table: &PassTable, (_, word): Self::Strip, _index: u32) -> [u32; 2] {
        [word.count_zeros(), 0]
    }
}
