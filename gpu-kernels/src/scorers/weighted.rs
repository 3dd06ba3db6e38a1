//! Levenshtein distance with a cost for each kind of edit, by the algorithm of Wagner and Fischer (1974).
//!
//! Each cell of the table is the cheapest of three: the cell above it and a deletion, the cell before
//! it and an insertion, and the cell diagonally before it and a substitution or a match.

use super::affix::trim;
use super::distance::{Distance, InForm};
use crate::device::{Module, unroll};
use crate::multipass::{CoopGroup, Pass, PassTable, Passes, Strided, strip_symbols};
use crate::text::STEP;

/// Columns in a strip. Each takes three registers.
const WIDTH: usize = 8;

/// What each kind of edit costs, on the way from the query to the target.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Weights {
    /// The cost of adding a symbol of the target.
    pub insertion: u32,
    /// The cost of removing a symbol of the query.
    pub deletion: u32,
    /// The cost of replacing one symbol by another.
    pub substitution: u32,
}

impl Weights {
    /// The costs in the order of RapidFuzz's `weights`.
    pub const fn new(insertion: u32, deletion: u32, substitution: u32) -> Self {
        Self { insertion, deletion, substitution }
    }

    /// The cost of deleting `a` symbols and inserting `b`.
    #[inline(always)]
    fn indels(self, a: u32, b: u32) -> u64 {
        u64::from(a) * u64::from(self.deletion) + u64::from(b) * u64::from(self.insertion)
    }
}

impl Distance for Weights {
    const MODULE: Module = Module::Weighted;
    const CELL_COST: Option<u32> = Some(256);
    const SCRATCH: u32 = 2;

    #[inline(always)]
    fn maximum(self, a: u32, b: u32) -> u64 {
        let shorter = a.min(b);
        let each = self.indels(1, 1).min(self.substitution.into());
        u64::from(shorter) * each + self.indels(a - shorter, b - shorter)
    }

    #[inline(always)]
    unsafe fn distance(self, group: &impl Passes, pair: [Strided; 2], scratch: Strided) -> u64 {
        let [rows, columns] = trim(group, pair);
        if columns.len == 0 || u64::from(self.substitution) >= self.indels(1, 1) {
            // No substitution pays, so a longest common subsequence is kept and the rest is replaced.
            let kept = group.common_length([rows, columns], scratch);
            return self.indels(rows.len - kept, columns.len - kept);
        }
        let [low, high] = group.run(self, &PassTable { rows, columns, scratch });
        u64::from(high) << 32 | u64::from(low)
    }
}

/// The last row of some columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WeightedStrip {
    symbols: [u32; WIDTH],
    above: [u64; WIDTH],
    /// That row's cell in the column before the strip.
    diagonal: u64,
}

/// A row hands its last cell to the next strip, as two words.
impl Pass for Weights {
    const MODULE: Module = Module::Weighted;
    const COLUMNS: u32 = WIDTH as u32;
    type Strip = WeightedStrip;

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> WeightedStrip {
        let before = index * Self::COLUMNS;
        let mut above = [0; WIDTH];
        unroll!(8: i < WIDTH => { above[i] = self.indels(0, before + 1 + i as u32) });
        let symbols = strip_symbols(table.columns, index, 0);
        WeightedStrip { symbols, above, diagonal: self.indels(0, before) }
    }

    #[inline(always)]
    unsafe fn step(
        self,
        _group: &impl CoopGroup,
        table: &PassTable,
        strip: &mut WeightedStrip,
        index: u32,
        step: u32,
    ) {
        for at in step * STEP..table.rows.len.min(step * STEP + STEP) {
            let symbol = table.rows.get(at);
            let edge = table.scratch.part(2 * at, 2);
            let mut left = match index {
                0 => self.indels(at + 1, 0),
                _ => u64::from(edge.get(1)) << 32 | u64::from(edge.get(0)),
            };
            let mut diagonal = core::mem::replace(&mut strip.diagonal, left);
            unroll!(8: i < WIDTH => {
                let substitution = if strip.symbols[i] == symbol { 0 } else { self.substitution };
                left = (diagonal + u64::from(substitution))
                    .min(strip.above[i] + u64::from(self.deletion))
                    .min(left + u64::from(self.insertion));
                diagonal = core::mem::replace(&mut strip.above[i], left);
            });
            edge.set(0, left as u32);
            edge.set(1, (left >> 32) as u32);
        }
    }

    #[inline(always)]
    unsafe fn end(self, table: &PassTable, strip: WeightedStrip, index: u32) -> [u32; 2] {
        let last = table.columns.len - 1 - index * Self::COLUMNS;
        let mut distance = 0;
        unroll!(8: i < WIDTH => { distance |= strip.above[i] * u64::from(i as u32 == last) });
        [distance as u32, (distance >> 32) as u32]
    }
}

crate::multipass::exports!("weighted", InForm<Weights>, Weights);
