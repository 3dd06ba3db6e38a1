//! Cooperative groups: the threads that work on one pair.
//!
//! A pass cuts one sequence into *strips* of columns, which a thread holds in registers, and the other
//! into *steps* of 32 rows. A strip leaves its last column in scratch memory for the next strip. In a
//! block, each thread has a strip and runs one step behind its neighbour.
//!
//! All threads of a group follow the same path through a scorer. Threads that work alone have paths of
//! their own, so the lanes of a warp *reconverge* before each pass. They would take turns otherwise.

use core::ops::Range;

use super::{Columns, Strided};
use crate::device::{Module, Thread, atomic};
use crate::text::STEP;

/// The dynamic-programming table of one pass.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PassTable {
    /// The sequence that is cut into steps.
    pub rows: Strided,
    /// The sequence that is cut into strips.
    pub columns: Strided,
    /// Where each strip leaves what the next one needs.
    pub scratch: Strided,
}

impl PassTable {
    /// The number of steps.
    #[inline(always)]
    pub fn steps(&self) -> u32 {
        self.rows.len.div_ceil(STEP)
    }
}

/// One pass over a pair's table.
pub trait Pass: Copy + Send + Sync {
    /// The PTX module that has its [sweep](super::sweep).
    const MODULE: Module;
    /// The columns in a strip.
    const COLUMNS: u32;
    /// What a thread holds of a strip.
    type Strip: Copy;

    /// The strip with this index, before its first step.
    unsafe fn begin(self, table: &PassTable, index: u32) -> Self::Strip;

    /// Takes the strip down one step.
    unsafe fn step(
        self,
        group: &impl CoopGroup,
        table: &PassTable,
        strip: &mut Self::Strip,
        index: u32,
        step: u32,
    );

    /// What the strip adds to the two results of the pass, after its last step.
    unsafe fn end(self, table: &PassTable, strip: Self::Strip, index: u32) -> [u32; 2];
}

/// The threads that share a pair. The provided methods are those of a group of one thread.
pub trait CoopGroup: Sized {
    /// This thread's index, and the number of threads.
    #[inline(always)]
    fn place(&self) -> (u32, u32) {
        (0, 1)
    }

    /// This thread's equal share of the indices below `len`.
    #[inline(always)]
    fn share(&self, len: u32) -> Range<u32> {
        let (own, threads) = self.place();
        let each = len.div_ceil(threads.max(1));
        len.min(own * each)..len.min((own + 1) * each)
    }

    /// Whether the caller has given up on the result. Only the CPU can tell during a pass.
    #[inline(always)]
    fn is_cancelled(&self, _table: &PassTable) -> bool {
        false
    }

    /// Waits for the others, and sees what they wrote.
    #[inline(always)]
    unsafe fn sync(&self) {}

    /// The sums of all threads' `values`. It waits as [`sync`](Self::sync) does.
    #[inline(always)]
    unsafe fn sum(&self, values: [u32; 2]) -> [u32; 2] {
        values
    }

    /// The greatest of all threads' `value`. It waits as [`sync`](Self::sync) does.
    #[inline(always)]
    unsafe fn max(&self, value: u32) -> u32 {
        value
    }

    /// Sets the bit of `marks` at a position, if it `is_marked`. Others may set that word's other bits.
    #[inline(always)]
    unsafe fn mark(&self, marks: Strided, position: u32, is_marked: bool) {
        if is_marked {
            marks.set(position / 32, marks.get(position / 32) | 1 << (position % 32));
        }
    }

    /// Waits for the groups that share instructions with this one, all of which must get here.
    #[inline(always)]
    unsafe fn reconverge(&self) {}

    /// As [`reconverge`](Self::reconverge), and tells whether any of them `has_work`.
    #[inline(always)]
    unsafe fn any(&self, has_work: bool) -> bool {
        has_work
    }

    /// Has one thread do `work`, and gives every thread the result.
    #[inline(always)]
    unsafe fn lead(&self, work: impl FnOnce() -> [u32; 2]) -> [u32; 2] {
        self.sum(if self.place().0 == 0 { work() } else { [0; 2] })
    }

    /// Runs a whole pass, and returns the sums of its strips' results.
    #[inline(always)]
    unsafe fn run<P: Pass>(&self, pass: P, table: &PassTable) -> [u32; 2] {
        let (own, threads) = self.place();
        let strips = table.columns.len.div_ceil(P::COLUMNS);
        let mut first = 0;
        let mut totals = [0; 2];
        while first < strips {
            if self.is_cancelled(table) {
                return [0; 2];
            }
            let busy = threads.min(strips - first);
            let index = first + own.min(busy - 1);
            let mut strip = pass.begin(table, index);
            self.advance(pass, table, &mut strip, index, busy, 0..table.steps());
            if own < busy {
                let results = pass.end(table, strip, index);
                totals = [totals[0] + results[0], totals[1] + results[1]];
            }
            first += threads;
        }
        self.sum(totals)
    }

    /// Takes consecutive strips, one in each of the first `busy` threads, down some `steps`.
    #[inline(always)]
    unsafe fn advance<P: Pass>(
        &self,
        pass: P,
        table: &PassTable,
        strip: &mut P::Strip,
        index: u32,
        busy: u32,
        steps: Range<u32>,
    ) {
        let own = self.place().0;
        for beat in steps.start..steps.end + busy - 1 {
            if own < busy && steps.contains(&beat.wrapping_sub(own)) {
                pass.step(self, table, strip, index, beat - own);
            }
            self.sync();
        }
    }

    /// A bit for each of the `columns` that has `symbol`. Those that are not in use are arbitrary.
    #[inline(always)]
    fn equal(&self, columns: &Columns, symbol: u32) -> u32 {
        columns.equal(symbol)
    }
}

/// A thread that works alone.
pub struct OneThread<'a, T>(pub &'a T);

impl<T: Thread> CoopGroup for OneThread<'_, T> {
    #[inline(always)]
    unsafe fn reconverge(&self) {
        self.0.sync_warp();
    }

    #[inline(always)]
    unsafe fn any(&self, has_work: bool) -> bool {
        self.0.any(has_work)
    }
}

/// A whole block. It needs [`SHARED_BYTES`].
pub struct WholeBlock<'a, T>(pub &'a T);

/// Shared memory for two sums.
pub const SHARED_BYTES: u32 = 8;

impl<T: Thread> CoopGroup for WholeBlock<'_, T> {
    #[inline(always)]
    fn place(&self) -> (u32, u32) {
        (self.0.thread_idx(), self.0.block_dim())
    }

    #[inline(always)]
    unsafe fn sync(&self) {
        self.0.sync_threads();
    }

    #[inline(always)]
    unsafe fn sum(&self, values: [u32; 2]) -> [u32; 2] {
        self.sync();
        if self.0.thread_idx() == 0 {
            self.0.shared_store_u64(0, 0);
        }
        self.sync();
        if values[0] | values[1] != 0 {
            self.0.shared_add(0, values[0]);
            self.0.shared_add(4, values[1]);
        }
        self.sync();
        self.0.shared_load(0)
    }

    #[inline(always)]
    unsafe fn max(&self, value: u32) -> u32 {
        self.sync();
        if self.0.thread_idx() == 0 {
            self.0.shared_store(0, u32::MAX);
        }
        self.sync();
        self.0.shared_min(0, !value);
        self.sync();
        !self.0.shared_word(0)
    }

    #[inline(always)]
    unsafe fn mark(&self, marks: Strided, position: u32, is_marked: bool) {
        if is_marked {
            // Relaxed is enough, because the marks are read only after a barrier.
            atomic::fetch_or(marks.at(position / 32), 1 << (position % 32));
        }
    }
}
