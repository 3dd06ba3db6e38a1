//! The threads that work on one pair.
//!
//! A pass cuts one sequence into *strips* of columns, which a thread holds in registers, and the other
//! into *steps* of 32 rows. A strip leaves something for each step in scratch memory, for the next
//! strip to take up. In a block, each thread has a strip and runs one step behind its neighbour.
//!
//! All threads of a group follow the same path through a multi-pass scorer. Threads that work alone have paths of
//! their own, and the lanes of a warp *reconverge* before each pass, or they would take it in turns.

use super::columns::Columns;
use super::profile::Line;
use crate::device::{Thread, atomic};
use crate::text::job::STEP;

/// One pass over a pair's table.
pub trait Pass {
    /// What a thread holds of a strip.
    type Strip;
    /// The strip with this index, before its first step.
    unsafe fn begin(&self, index: u32) -> Self::Strip;
    /// Takes it down one step.
    unsafe fn step(&self, group: &impl CoopGroup, strip: &mut Self::Strip, index: u32, step: u32);
    /// What it adds to the pass's result, after its last.
    unsafe fn end(&self, strip: Self::Strip, index: u32) -> u32;
}

/// One thread, unless the first six are replaced. The CPU replaces `mark` and the last, with its own
/// ways to the same results.
pub trait CoopGroup: Sized {
    /// This thread's index, and the number of threads.
    #[inline(always)]
    fn place(&self) -> (u32, u32) {
        (0, 1)
    }

    /// Waits for the others, and sees what they wrote.
    #[inline(always)]
    unsafe fn sync(&self) {}

    /// The sums of all threads' `values`. It waits as [`sync`](Self::sync) does.
    #[inline(always)]
    unsafe fn sum(&self, values: [u32; 2]) -> [u32; 2] {
        values
    }

    /// Sets the bit of `marks` at a position, if it `is_marked`. Others may set that word's other bits.
    #[inline(always)]
    unsafe fn mark(&self, marks: Line, position: u32, is_marked: bool) {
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

    /// Has one thread do `work`, and gives all its result.
    #[inline(always)]
    unsafe fn lead(&self, work: impl FnOnce() -> [u32; 2]) -> [u32; 2] {
        self.sum(if self.place().0 == 0 { work() } else { [0; 2] })
    }

    /// Runs so many `strips` down so many `rows`, and returns the sum of their ends.
    #[inline(always)]
    unsafe fn run(&self, pass: &impl Pass, strips: u32, rows: u32) -> u32 {
        let ((own, threads), steps) = (self.place(), rows.div_ceil(STEP));
        let (mut first, mut total) = (0, 0);
        while first < strips {
            let busy = threads.min(strips - first);
            let index = first + own.min(busy - 1);
            let mut strip = pass.begin(index);
            for beat in 0..steps + busy - 1 {
                if own < busy && beat.wrapping_sub(own) < steps {
                    pass.step(self, &mut strip, index, beat - own);
                }
                self.sync();
            }
            if own < busy {
                total += pass.end(strip, index);
            }
            first += threads;
        }
        self.sum([total, 0])[0]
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
    unsafe fn mark(&self, marks: Line, position: u32, is_marked: bool) {
        if is_marked {
            // Relaxed is enough, because the marks are read only after a barrier.
            atomic::fetch_or(marks.at(position / 32), 1 << (position % 32));
        }
    }
}
