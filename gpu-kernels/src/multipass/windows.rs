//! The window of one sequence that is most like another, by seaweed combing (Tiskin, 2008).
//!
//! A *strand* enters the table at each symbol of the long sequence, and bears its position from 1.
//! One enters at each symbol of the short sequence too, and bears 0. Two strands meet in each cell.
//! They cross, unless the symbols match or they have crossed before. A window's LCS is then its width,
//! less the strands that both enter and leave within it. So one pass serves every window.

use core::ops::Range;

use super::tuning::COMB_COLUMNS;
use super::{CoopGroup, Pass, PassTable, Strided, strip_symbols};
use crate::device::{Module, unroll};
use crate::text::STEP;

/// Marks a position whose strand has left the table within the current window.
const HAS_LEFT: u32 = u32::MAX;

/// One cell. `along` runs the length of the long sequence, and the strand that is returned goes on
/// across the short one.
#[inline(always)]
pub fn meet(along: &mut u32, across: u32, is_match: bool) -> u32 {
    let onward = if is_match { *along } else { across.max(*along) };
    *along = *along + across - onward;
    onward
}

/// The pass. Its columns are the short sequence, and it leaves in scratch memory the strand that
/// leaves at each row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CombingPass {
    /// A symbol that no row has. It pads the last strip, which then lets every strand through.
    absent: u32,
}

impl Pass for CombingPass {
    const MODULE: Module = Module::Ratios;
    const COLUMNS: u32 = COMB_COLUMNS as u32;
    /// The symbols, and their strands.
    type Strip = [[u32; COMB_COLUMNS]; 2];

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> Self::Strip {
        [strip_symbols(table.columns, index, self.absent), [0; COMB_COLUMNS]]
    }

    #[inline(always)]
    unsafe fn step(
        self,
        _group: &impl CoopGroup,
        PassTable { rows, scratch, .. }: &PassTable,
        [symbols, along]: &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let first = step * STEP;
        let end = rows.len.min(first + STEP);
        let load = |at: u32| (rows.get(at), if index > 0 { scratch.get(at) } else { at + 1 });
        let mut next = load(first);
        for at in first..end {
            let (symbol, mut across) = core::mem::replace(&mut next, load((at + 1).min(end - 1)));
            unroll!(i < COMB_COLUMNS => { across = meet(&mut along[i], across, symbols[i] == symbol) });
            scratch.set(at, across);
        }
    }

    #[inline(always)]
    unsafe fn end(self, _table: &PassTable, _strip: Self::Strip, _index: u32) -> [u32; 2] {
        [1, 0]
    }
}

/// The LCS length and the width of the window of `long` that has the best ratio with `short`.
/// Windows are as wide as `short`, which is not empty, or are clipped at either end. `long` lacks
/// the symbol `absent`, and `scratch` is as long as it.
#[inline(always)]
pub unsafe fn best(
    group: &impl CoopGroup,
    [short, long]: [Strided; 2],
    absent: u32,
    scratch: Strided,
) -> [u32; 2] {
    let (own, threads) = group.place();
    let each = (long.len - short.len) / threads.max(1) + 1;
    if threads > 1 && each >= 2 * short.len && (each + short.len) * threads <= scratch.len {
        let first = (own * each).min(long.len - short.len);
        let len = (each + short.len - 1).min(long.len - first);
        let strands = scratch.interleaved(own, threads, len);
        return by_ranges(group, [short, long], first..first + len, absent, strands);
    }
    let strands = scratch.part(0, long.len);
    let table = PassTable { rows: long, columns: short, scratch: strands };
    if group.run(CombingPass { absent }, &table)[0] == 0 {
        // No strip has ended, so the pass was cancelled and the strands mean nothing.
        return [0, short.len];
    }
    group.lead(
        #[inline(always)]
        || slide(strands, short.len),
    )
}

/// One thread of a group, while it works alone.
struct Alone;

impl CoopGroup for Alone {}

/// As [`best`], where a short sequence has too few strips to share. Each thread combs its own `range` of the long one.
#[inline(always)]
unsafe fn by_ranges(
    group: &impl CoopGroup,
    [short, long]: [Strided; 2],
    range: Range<u32>,
    absent: u32,
    strands: Strided,
) -> [u32; 2] {
    let table =
        PassTable { rows: long.part(range.start, strands.len), columns: short, scratch: strands };
    Alone.run(CombingPass { absent }, &table);
    let mut whole = 0;
    let mut clipped = [0, short.len];
    each_window(
        strands,
        short.len,
        #[inline(always)]
        |start, window| {
            let is_at_an_end = if start == 0 { range.start == 0 } else { range.end == long.len };
            if window[1] == short.len {
                whole = whole.max(window[0]);
            } else if is_at_an_end && is_better(window, clipped, short.len) {
                clipped = window;
            }
        },
    );
    let mut best = [group.max(whole), short.len];
    let (own, threads) = group.place();
    unroll!(2: end < 2 => {
        let window = group.sum(if own == end as u32 * (threads - 1) { clipped } else { [0; 2] });
        best = if is_better(window, best, short.len) { window } else { best };
    });
    best
}

/// Whether one window, given as its LCS length and width, is better than another for so `many` symbols.
#[inline(always)]
pub fn is_better(window: [u32; 2], other: [u32; 2], many: u32) -> bool {
    u64::from(window[0]) * u64::from(many + other[1])
        > u64::from(other[0]) * u64::from(many + window[1])
}

/// The best window of up to `widest` symbols, given the strand that leaves at each. It overwrites
/// the strands.
#[inline(always)]
pub unsafe fn slide(strands: Strided, widest: u32) -> [u32; 2] {
    let mut best = [0, widest];
    each_window(
        strands,
        widest,
        #[inline(always)]
        |_, window| {
            if is_better(window, best, widest) {
                best = window;
            }
        },
    );
    best
}

/// Hands `visit` the start of each window, and its LCS length and width. It overwrites the strands.
#[inline(always)]
pub unsafe fn each_window(strands: Strided, widest: u32, mut visit: impl FnMut(u32, [u32; 2])) {
    let mut within = 0;
    let mut next = strands.get(0);
    for end in 1..strands.len + 1 {
        let entered = core::mem::replace(&mut next, strands.get(end.min(strands.len - 1)));
        let start = end.saturating_sub(widest);
        if start > 0 {
            within -= u32::from(strands.get(start - 1) == HAS_LEFT);
        }
        if entered > start {
            strands.set(entered - 1, HAS_LEFT);
            within += 1;
        }
        visit(start, [end - start - within, end - start]);
    }
    for width in (1..widest).rev() {
        within -= u32::from(strands.get(strands.len - width - 1) == HAS_LEFT);
        visit(strands.len - width, [width - within, width]);
    }
}
