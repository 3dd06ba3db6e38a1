//! Optimal string alignment (OSA) distance, by Hyyrö's bit-vector algorithm (2003).
//!
//! It is Levenshtein distance with one more edit: two neighbours may change places, if neither is
//! edited again. The step is that of [`levenshtein`](super::levenshtein). A cell also equals the one
//! diagonally before it where this row and the last match this column and the last crosswise.

use super::affix::trim;
use super::distance::{Distance, InForm};
use crate::device::Module;
use crate::device::carry::Limb;
use crate::index::filter::Edits;
use crate::multipass::{Columns, CoopGroup, Pass, PassTable, Passes, Strided};
use crate::text::STEP;

/// The metric.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Osa;

impl Distance for Osa {
    const MODULE: Module = Module::Osa;
    const CELL_COST: Option<u32> = Some(24);
    const SCRATCH: u32 = 1;
    const EDITS: Option<Edits> = Some(Edits::Osa);

    #[inline(always)]
    unsafe fn distance(self, group: &impl Passes, pair: [Strided; 2], scratch: Strided) -> u64 {
        let [rows, columns] = trim(group, pair);
        let [rises, falls] = group.run(self, &PassTable { rows, columns, scratch });
        (rows.len + rises - falls).into()
    }
}

/// One word of a row of the table, with a bit for each column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OsaRow<L> {
    /// The columns that are 1 more than the one before them.
    pub rises: L,
    /// Those that are 1 less.
    pub falls: L,
    /// Those that equal the cell diagonally before them.
    level: L,
    /// Those that have the row's symbol.
    matches: L,
}

impl<L: Limb> OsaRow<L> {
    /// The row above the first symbol.
    #[inline(always)]
    pub fn first(zero: L) -> Self {
        Self { rises: !zero, falls: zero, level: zero, matches: zero }
    }

    /// Moves to the next row, which has these `matches`. `has_shrunk` is 1 if the column before this word did.
    /// `shift` moves bits up by one, and passes the top one to the next word on a chain: 0 for the columns that
    /// grew, 1 for those that shrank, and 2 for those where a transposition may start.
    #[inline(always)]
    pub fn step(
        &mut self,
        matches: L,
        has_shrunk: L,
        add: impl Fn(L, L) -> L,
        mut shift: impl FnMut(usize, L) -> L,
    ) {
        let Self { rises, falls, .. } = *self;
        let transposed = shift(2, matches & !self.level) & self.matches;
        let seeds = matches | has_shrunk;
        let level = (add(seeds & rises, rises) ^ rises) | seeds | falls | transposed;
        let grown = shift(0, falls | !(level | rises));
        let shrunk = shift(1, level & rises);
        *self = Self { rises: shrunk | !(level | grown), falls: grown & level, level, matches };
    }
}

/// 32 columns, and their last row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OsaStrip {
    columns: Columns,
    row: OsaRow<u32>,
}

/// A step hands the next strip a word for each chain, with a bit for each row.
impl Pass for Osa {
    const MODULE: Module = Module::Osa;
    const COLUMNS: u32 = 32;
    type Strip = OsaStrip;

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> OsaStrip {
        let columns = Columns::new(table.columns, index);
        OsaStrip { columns, row: OsaRow::first(0) }
    }

    #[inline(always)]
    unsafe fn step(
        self,
        group: &impl CoopGroup,
        table: &PassTable,
        strip: &mut OsaStrip,
        index: u32,
        step: u32,
    ) {
        let edge = table.scratch.part(3 * step, 3);
        let incoming =
            if index > 0 { [edge.get(0), edge.get(1), edge.get(2)] } else { [u32::MAX, 0, 0] };
        let mut outgoing = [0; 3];
        for row in 0..STEP.min(table.rows.len - step * STEP) {
            let shift = |chain: usize, word: u32| {
                outgoing[chain] |= word >> 31 << row;
                word << 1 | incoming[chain] >> row & 1
            };
            let matches = group.equal(&strip.columns, table.rows.get(step * STEP + row));
            strip.row.step(matches, incoming[1] >> row & 1, u32::wrapping_add, shift);
        }
        edge.set(0, outgoing[0]);
        edge.set(1, outgoing[1]);
        edge.set(2, outgoing[2]);
    }

    #[inline(always)]
    unsafe fn end(self, _table: &PassTable, strip: OsaStrip, _index: u32) -> [u32; 2] {
        let in_use = strip.columns.in_use;
        [(strip.row.rises & in_use).count_ones(), (strip.row.falls & in_use).count_ones()]
    }
}

crate::multipass::exports!("osa", InForm<Osa>, Osa);
