//! Local alignment with linear gaps, by the algorithm of Smith and Waterman (1981).
//!
//! Each cell of the table is the best score of an alignment that ends there, or 0 if a new one had better start.
//! The similarity is the highest cell. The distance is what that lacks to a match of the whole shorter sequence.

use super::distance::{Distance, InForm};
use crate::device::{Module, unroll};
use crate::multipass::{CoopGroup, Pass, PassTable, Passes, Strided, strip_symbols};
use crate::text::STEP;

/// Columns in a strip. Each takes three registers.
const WIDTH: usize = 8;

/// What each step of a local alignment gains or loses.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalWeights {
    /// The gain of two equal symbols. It is not 0.
    pub reward: u32,
    /// The loss of two that differ.
    pub mismatch: u32,
    /// The loss of a symbol that has no partner.
    pub gap: u32,
}

impl LocalWeights {
    /// The weights in RapidFuzz's order, without their signs.
    pub const fn new(reward: u32, mismatch: u32, gap: u32) -> Self {
        Self { reward, mismatch, gap }
    }

    /// The score after two symbols, which may be `equal`, are added to an alignment with this `score`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn paired(self, score: u64, equal: bool) -> u64 {
        if equal {
            score + u64::from(self.reward)
        } else {
            score.saturating_sub(self.mismatch.into())
        }
    }
}

impl Distance for LocalWeights {
    const MODULE: Module = Module::SmithWaterman;
    const CELL_COST: Option<u32> = Some(256);
    const SCRATCH: u32 = 3;
    const EMPTY_IS_FARTHEST: bool = true;

    #[inline(always)]
    fn maximum(self, a: u32, b: u32) -> u64 {
        u64::from(a.min(b)) * u64::from(self.reward)
    }

    #[inline(always)]
    unsafe fn distance(
        self,
        group: &impl Passes,
        [rows, columns]: [Strided; 2],
        scratch: Strided,
    ) -> u64 {
        let [low, high] = group.run(self, &PassTable { rows, columns, scratch });
        self.maximum(rows.len, columns.len) - (u64::from(high) << 32 | u64::from(low))
    }
}

/// The last row of some columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LocalStrip {
    symbols: [u32; WIDTH],
    above: [u64; WIDTH],
    /// That row's cell in the column before the strip.
    diagonal: u64,
    /// The highest cell so far, in this strip or before it.
    best: u64,
}

/// Puts `value` into the two words of a place in scratch memory.
#[inline(always)]
unsafe fn store(table: &PassTable, place: u32, value: u64) {
    table.scratch.set(2 * place, value as u32);
    table.scratch.set(2 * place + 1, (value >> 32) as u32);
}

/// What the strip before the one with this `index` has put there.
#[inline(always)]
unsafe fn load(table: &PassTable, place: u32, index: u32) -> u64 {
    if index == 0 {
        0
    } else {
        u64::from(table.scratch.get(2 * place + 1)) << 32 | u64::from(table.scratch.get(2 * place))
    }
}

/// A row hands its last cell to the next strip, and a step its highest so far.
impl Pass for LocalWeights {
    const MODULE: Module = Module::SmithWaterman;
    const COLUMNS: u32 = WIDTH as u32;
    type Strip = LocalStrip;

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> LocalStrip {
        LocalStrip {
            symbols: strip_symbols(table.columns, index, 0),
            above: [0; WIDTH],
            diagonal: 0,
            best: 0,
        }
    }

    #[inline(always)]
    unsafe fn step(
        self,
        _group: &impl CoopGroup,
        table: &PassTable,
        strip: &mut LocalStrip,
        index: u32,
        step: u32,
    ) {
        let in_use = table.columns.len - index * Self::COLUMNS;
        for at in step * STEP..table.rows.len.min(step * STEP + STEP) {
            let symbol = table.rows.get(at);
            let mut left = load(table, at, index);
            let mut diagonal = core::mem::replace(&mut strip.diagonal, left);
            unroll!(8: i < WIDTH => {
                let with_gap = left.max(strip.above[i]).saturating_sub(self.gap.into());
                left = self.paired(diagonal, strip.symbols[i] == symbol && (i as u32) < in_use).max(with_gap);
                diagonal = core::mem::replace(&mut strip.above[i], left);
                strip.best = strip.best.max(left);
            });
            store(table, at, left);
        }
        strip.best = strip.best.max(load(table, table.rows.len + step, index));
        store(table, table.rows.len + step, strip.best);
    }

    #[inline(always)]
    unsafe fn end(self, table: &PassTable, strip: LocalStrip, index: u32) -> [u32; 2] {
        let best = if (index + 1) * Self::COLUMNS >= table.columns.len { strip.best } else { 0 };
        [best as u32, (best >> 32) as u32]
    }
}

crate::multipass::exports!("smithwaterman", InForm<LocalWeights>, LocalWeights);
