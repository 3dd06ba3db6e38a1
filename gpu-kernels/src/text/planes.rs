//! A thread for each pair that is short or whose band is narrow, with symbols as bit planes.
//!
//! A pair that is compared once cannot repay a table of match masks. The thread instead holds a
//! strip of columns as *planes*: a word for each bit of a symbol. The columns that match a row are
//! those in which every plane agrees with it, which takes one instruction a plane. The strip runs
//! down the rows in its part of the band, and leaves their carries in shared memory for the next.

use super::route::NumberedPairs;
use super::tuning::{PLANE_THREADS, THREAD_ROWS};
use super::{BitParallel, Job, STEP, low_bits, start_row, tally};
use crate::device::bits::{agreeing, spread_bit};
use crate::device::carry::Carries;
use crate::device::{Kernel, Span, Thread, unroll};

/// Steps whose carries a thread can hold.
const RING: u32 = THREAD_ROWS / STEP;

/// Shared memory that [`Planes`] needs, for each of the scorer's vectors.
pub const SHARED_BYTES: u32 = RING * PLANE_THREADS * 4;

/// The kernel for symbols of up to `G` bytes. It has a thread for each key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Planes<S, const G: usize> {
    pub pairs: NumberedPairs<S>,
    /// The keys of those to run. No strip of theirs has more than [`THREAD_ROWS`].
    pub keys: Span<u64>,
}

impl<S: BitParallel, const G: usize> Kernel for Planes<S, G> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<PLANE_THREADS, 4>();
        let i = (thread.block_idx() * PLANE_THREADS + thread.thread_idx()) as usize;
        if i >= self.keys.len() {
            return;
        }
        let (pair, job) = self.pairs.with_key(self.keys.get(i));
        let mut progress = StripsDone { columns: 0, steps: 0, tally: 0 };
        while progress.columns < job.columns.len && job.rows.len > 0 {
            // A strip has as many words as 32 planes allow, unless fewer will do.
            match job.columns.len - progress.columns {
                65.. if G == 1 => Self::strip::<4>(thread, &job, &mut progress),
                33.. if G <= 2 => Self::strip::<2>(thread, &job, &mut progress),
                _ => Self::strip::<1>(thread, &job, &mut progress),
            }
        }
        let [a, b] = pair.lens;
        let measure = if b == 0 { S::best(a, 0) } else { S::finish(progress.tally, b) };
        self.pairs.all.sink.put(self.pairs.scorer, pair, measure);
    }
}

/// What the strips so far have done.
struct StripsDone {
    columns: u32,
    /// The step after the last that has carries.
    steps: u32,
    tally: i32,
}

impl<S: BitParallel, const G: usize> Planes<S, G> {
    /// The planes of the 32 columns from `first`.
    #[inline(always)]
    unsafe fn planes(thread: &impl Thread, job: &Job, first: u32) -> [[u32; 8]; G] {
        let mut planes = [[0; 8]; G];
        // This is 8, in a form that the optimizer cannot unroll a loop over.
        let mut quads = thread.block_dim() / (PLANE_THREADS / 8);
        while quads > 0 {
            quads -= 1;
            let quad = job.columns.quad::<G>(first + 4 * quads);
            unroll!(4: g < G => {
                unroll!(8: bit < 8 => {
                    // The product gathers that bit of the four bytes at the top of the word.
                    let gathered = (quad[g] & 0x0101_0101 << bit).wrapping_mul(0x1020_4080 >> bit);
                    planes[g][bit] = planes[g][bit] << 4 | gathered >> 28;
                });
            });
        }
        planes
    }

    #[inline(always)]
    unsafe fn strip<const W: usize>(thread: &impl Thread, job: &Job, progress: &mut StripsDone) {
        let mut planes = [[[0; 8]; G]; W];
        let mut columns = [0; W];
        unroll!(4: w < W => {
            let first = progress.columns + 32 * w as u32;
            planes[w] = Self::planes(thread, job, first);
            columns[w] = low_bits(job.columns.len.saturating_sub(first));
        });
        let (first, end) = job.steps(progress.columns, 32 * W as u32);
        let mut row = start_row::<S, u32, W>(&[u32::MAX; W]);
        let mut next = job.rows.quad::<G>(first * STEP);
        for step in first..end {
            let ring = (step % RING * PLANE_THREADS + thread.thread_idx()) * 4;
            let mut carries = Carries::new(S::FIRST_CARRIES);
            if step < progress.steps {
                unroll!(2: vector < S::VECTORS => {
                    carries.incoming[vector] = thread.shared_word(ring + vector as u32 * SHARED_BYTES);
                });
            }
            let mut at = step * STEP;
            let stop = job.rows.len.min(step * STEP + STEP);
            while at < stop {
                let quad = core::mem::replace(&mut next, job.rows.quad::<G>(at + 4));
                unroll!(4: j < 4 => {
                    if j == 0 || at + (j as u32) < stop {
                        S::step(&mut row, &Self::matches(&planes, columns, quad, j), None, &mut carries);
                    }
                });
                at += 4;
            }
            unroll!(2: vector < S::VECTORS => {
                let passed = carries.passed_on(stop - step * STEP)[vector];
                thread.shared_store(ring + vector as u32 * SHARED_BYTES, passed);
            });
        }
        unroll!(4: w < W => { progress.tally += tally::<S>([row[0][w], row[1][w]], columns[w]) });
        (progress.columns, progress.steps) = (progress.columns + 32 * W as u32, end);
    }

    /// Those of `columns` that match symbol `j` of `quad`.
    #[inline(always)]
    fn matches<const W: usize>(
        planes: &[[[u32; 8]; G]; W],
        mut columns: [u32; W],
        quad: [u32; G],
        j: usize,
    ) -> [u32; W] {
        unroll!(4: g < G => {
            unroll!(8: bit < 8 => {
                let everywhere = spread_bit(quad[g], j, bit);
                unroll!(4: w < W => { columns[w] = agreeing(columns[w], planes[w][g][bit], everywhere) });
            });
        });
        columns
    }
}
