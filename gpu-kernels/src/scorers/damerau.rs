//! Damerau-Levenshtein distance, by the linear-space algorithm of Zhao and Sahni (2019).
//!
//! Two symbols may change places, and others may then be deleted or inserted between them. A best
//! alignment never needs both for one transposition. So each column remembers the cost of a
//! transposition from the last row that matched it, and each row that from the last column.

use super::affix::trim;
use super::distance::{Distance, InForm};
use crate::device::{Module, unroll};
use crate::multipass::{CoopGroup, Pass, PassTable, Passes, Strided, strip_symbols};
use crate::text::STEP;

/// Columns in a strip. Each takes four registers.
const WIDTH: usize = 8;
/// The cost of a cell outside the table. Adding or subtracting a length leaves it above any distance.
const NEVER: i32 = 1 << 30;

/// The metric.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Damerau;

impl Distance for Damerau {
    const MODULE: Module = Module::Damerau;
    const CELL_COST: Option<u32> = Some(256);
    const SCRATCH: u32 = 3;

    #[inline(always)]
    unsafe fn distance(self, group: &impl Passes, pair: [Strided; 2], scratch: Strided) -> u64 {
        let [rows, columns] = trim(group, pair);
        if columns.len == 0 {
            return rows.len.into();
        }
        group.run(self, &PassTable { rows, columns, scratch })[0].into()
    }
}

/// The last two rows of some columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DamerauStrip {
    symbols: [u32; WIDTH],
    above: [i32; WIDTH],
    two_above: [i32; WIDTH],
    /// The cost of a transposition that ends in each column, less the number of the row it ends in.
    by_deleting: [i32; WIDTH],
    /// The symbol of the column before the strip.
    symbol_before: u32,
    /// The cell that is one row up from, and one column before, the next row's first.
    diagonal: i32,
    /// The cell before that one.
    before_diagonal: i32,
    /// The cell above that one.
    above_diagonal: i32,
}

/// A row hands three words to the next strip: its last two cells, and the cost of a transposition that
/// ends in the row, less the number of the column it ends in.
impl Pass for Damerau {
    const MODULE: Module = Module::Damerau;
    const COLUMNS: u32 = WIDTH as u32;
    type Strip = DamerauStrip;

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> DamerauStrip {
        let before = index * Self::COLUMNS;
        let mut above = [0; WIDTH];
        unroll!(8: i < WIDTH => { above[i] = (before + 1 + i as u32) as i32 });
        DamerauStrip {
            symbols: strip_symbols(table.columns, index, 0),
            above,
            two_above: [NEVER; WIDTH],
            by_deleting: [NEVER; WIDTH],
            symbol_before: table.columns.get(before.saturating_sub(1)),
            diagonal: before as i32,
            before_diagonal: if index > 0 { before as i32 - 1 } else { NEVER },
            above_diagonal: NEVER,
        }
    }

    #[inline(always)]
    #[allow(unused_assignments, reason = "the unrolled loop's last turn sets them too")]
    unsafe fn step(
        self,
        _group: &impl CoopGroup,
        table: &PassTable,
        strip: &mut DamerauStrip,
        index: u32,
        step: u32,
    ) {
        for at in step * STEP..table.rows.len.min(step * STEP + STEP) {
            let row = at as i32 + 1;
            let symbol = table.rows.get(at);
            let symbol_above = table.rows.get(at.saturating_sub(1));
            let edge = table.scratch.part(3 * at, 3);
            let [mut left, two_left, mut by_inserting] = match index {
                0 => [row, NEVER, NEVER],
                _ => [edge.get(0) as i32, edge.get(1) as i32, edge.get(2) as i32],
            };
            let DamerauStrip { mut diagonal, mut before_diagonal, mut above_diagonal, .. } = *strip;
            strip.above_diagonal = diagonal;
            strip.diagonal = left;
            strip.before_diagonal = two_left;
            let mut left_matches = strip.symbol_before == symbol;
            unroll!(8: i < WIDTH => {
                let column = (index * Self::COLUMNS + 1 + i as u32) as i32;
                let matches = strip.symbols[i] == symbol;
                let mut cell = (diagonal + i32::from(!matches)).min(left.min(strip.above[i]) + 1);
                if left_matches {
                    cell = cell.min(strip.by_deleting[i] + row);
                }
                if strip.symbols[i] == symbol_above {
                    cell = cell.min(by_inserting + column);
                }
                if matches {
                    strip.by_deleting[i] = before_diagonal - row;
                    by_inserting = above_diagonal - column;
                }
                before_diagonal = diagonal;
                diagonal = core::mem::replace(&mut strip.above[i], cell);
                above_diagonal = core::mem::replace(&mut strip.two_above[i], diagonal);
                left = cell;
                left_matches = matches;
            });
            edge.set(0, left as u32);
            edge.set(1, strip.above[WIDTH - 2] as u32);
            edge.set(2, by_inserting as u32);
        }
    }

    #[inline(always)]
    unsafe fn end(self, table: &PassTable, strip: DamerauStrip, index: u32) -> [u32; 2] {
        let last = table.columns.len - 1 - index * Self::COLUMNS;
        let mut distance = 0;
        unroll!(8: i < WIDTH => { distance |= strip.above[i] as u32 * u32::from(i as u32 == last) });
        [distance, 0]
    }
}

crate::multipass::exports!("damerau", InForm<Damerau>, Damerau);
