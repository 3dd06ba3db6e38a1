//! The LCS length of a pair that is met once.
//!
//! No table of match masks would be repaid, so each row's symbol is compared with the 32 of a strip.
//! That costs the same over any alphabet.

use super::columns::Columns;
use super::group::{CoopGroup, Pass};
use super::profile::Line;
use crate::device::carry::Carries;
use crate::scorers::lcs::Lcs;
use crate::text::job::STEP;
use crate::text::scorer::Recurrence;

struct Lengths {
    columns: Line,
    rows: Line,
    carries: Line,
}

impl Pass for Lengths {
    type Strip = (Columns, u32);

    #[inline(always)]
    unsafe fn begin(&self, index: u32) -> Self::Strip {
        (Columns::new(self.columns, index), u32::MAX)
    }

    #[inline(always)]
    unsafe fn step(
        &self,
        group: &impl CoopGroup,
        (columns, word): &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let mut carries = Carries::new([if index > 0 { self.carries.get(step) } else { 0 }, 0]);
        let (first, mut row) = (step * STEP, [[*word]; 2]);
        let (end, mut next) = (self.rows.len.min(first + STEP), self.rows.get(first));
        for at in first..end {
            let symbol = core::mem::replace(&mut next, self.rows.get((at + 1).min(end - 1)));
            Lcs::step(
                &mut row,
                &[group.equal(columns, symbol) & columns.in_use],
                None,
                &mut carries,
            );
        }
        *word = row[0][0];
        self.carries.set(step, carries.passed_on(end - first)[0]);
    }

    #[inline(always)]
    unsafe fn end(&self, (_, word): Self::Strip, _index: u32) -> u32 {
        word.count_zeros()
    }
}

/// The length of a longest common subsequence. `scratch` has a word for each 32 of the first's symbols.
#[inline(always)]
pub unsafe fn length(group: &impl CoopGroup, [rows, columns]: [Line; 2], scratch: Line) -> u32 {
    group.run(&Lengths { columns, rows, carries: scratch }, columns.len.div_ceil(32), rows.len)
}
