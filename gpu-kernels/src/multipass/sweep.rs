//! One pass over a table that is too large for one launch: a tiled wavefront.
//!
//! The table is cut into rectangles of [`SWEEP_SIDE`] strips and as many steps. A rectangle needs only
//! those before it and above it, so those of one anti-diagonal run at once, a block for each. Strips wait
//! in global memory between launches.

use super::tuning::SWEEP_SIDE;
use super::{CoopGroup, Pass, PassTable, WholeBlock};
use crate::device::{Kernel, Span, Thread, atomic};

/// The kernel. Its blocks take consecutive rectangles of one anti-diagonal.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sweep<P: Pass> {
    pub table: PassTable,
    /// One for each strip of the table.
    pub strips: Span<P::Strip>,
    /// Two zeroed words, which receive the result of the pass.
    pub totals: Span<u32>,
    /// The number of rectangles to the left of the first block's.
    pub across: u32,
    /// The number above it.
    pub down: u32,
    pub pass: P,
}

impl<P: Pass> Kernel for Sweep<P> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let Self { table, strips, totals, pass, .. } = self;
        let first_strip = (self.across + thread.block_idx()) * SWEEP_SIDE;
        let first_step = (self.down - thread.block_idx()) * SWEEP_SIDE;
        let end_step = table.steps().min(first_step + SWEEP_SIDE);
        let busy = SWEEP_SIDE.min(strips.len() as u32 - first_strip);
        let is_busy = thread.thread_idx() < busy;
        let index = first_strip + thread.thread_idx().min(busy - 1);
        let mut strip = match first_step {
            0 => pass.begin(table, index),
            _ => strips.get(index as usize),
        };
        WholeBlock(thread).advance(*pass, table, &mut strip, index, busy, first_step..end_step);
        if is_busy && end_step < table.steps() {
            strips.set(index as usize, strip);
        } else if is_busy {
            // Relaxed is enough, because the totals are read only after the launch.
            let [first, second] = pass.end(table, strip, index);
            atomic::fetch_add(totals.at(0), first);
            atomic::fetch_add(totals.at(1), second);
        }
    }
}
