//! Long pairs: a wavefront along the anti-diagonals of word blocks.
//!
//! A pair's columns are cut into *strips*, one for each warp, and a lane owns `W` words of its
//! strip. In one *beat* a lane advances 8 rows, and passes their carries to the next lane by a
//! single shuffle, so each lane runs a beat behind its neighbour. Four beats are a *step*. In each
//! step the last lane leaves 32 carries in global memory, tagged with the number of the strip that
//! is to take them. Warps draw their strips from a counter, so a strip only ever waits for one that
//! has already started. A strip runs only the steps that cross the pair's band.
//!
//! So that no launch takes long, one may run only some of the strips, and only a *window* of the
//! steps. The next launch goes on from the same counter, and the next window from the saved rows.
//!
//! Match masks come from a table in shared memory, in which each lane has banks of its own. With
//! `D = 1` each symbol has a table row. Otherwise a symbol is `D` digits of 4 bits, each with 16
//! rows, and a column matches if all its digits do. Row 0 matches nothing: it stands for the beats
//! before a lane's first row and after its last, so lanes need not branch. The warp translates the
//! coming rows' symbols into table rows together, and keeps them in a ring.

use core::marker::PhantomData;

use super::{BitParallel, Job, STEP, ScoredPair, TableRow, Text, low_bits, start_row, tally};
use crate::device::carry::Carries;
use crate::device::{Kernel, Span, Thread, WARP, atomic, unroll};
use crate::primitives::scan::warp_scan;

/// Rows in a beat. The last lane starts 31 beats late, so short beats shorten every pair's critical
/// path; at 8 rows the shuffle is still a small share of the work.
const BEAT: u32 = 8;
const BEATS: u32 = STEP / BEAT;
/// Steps by which the last lane's carries trail the first lane's rows.
const LAG: u32 = WARP / BEATS;

/// Beats in the ring: a power of two with room for one for each lane, and for two more steps.
const RING_BEATS: u32 = 64;
/// With `D = 1`, shared memory starts with the table row of each byte.
const CODES_BYTES: u32 = 256;

/// Columns in a strip, when a lane has `words` words.
pub const fn strip_columns(words: u32) -> u32 {
    WARP * 32 * words
}

/// Table rows for symbols of `digits` digits, where `digits` is at least 2.
pub const fn digit_rows(digits: u32) -> u32 {
    1 + 16 * digits
}

/// The distance between beats in the ring. The odd word puts each lane's beat in other banks.
const fn ring_stride(digits: u32) -> u32 {
    BEAT * digits + 4
}

const fn table_start(digits: u32) -> u32 {
    (CODES_BYTES + RING_BEATS * ring_stride(digits)).next_multiple_of(16)
}

/// Shared memory that a [`Wavefront`] needs.
pub const fn shared_bytes(words: u32, digits: u32, table_rows: u32) -> u32 {
    table_start(digits) + table_rows * words * WARP * 4
}

/// One pair.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WavefrontTask {
    /// Its columns are cut into strips.
    pub job: Job,
    /// Where its elements of `carries` start, one for each step of a window, if it needs any.
    pub carries: u64,
    /// Where its elements of `states` start, one for each 32 columns.
    pub state: u64,
    /// The strips of all earlier tasks.
    pub first_strip: u32,
    /// What a sink calls it.
    pub pair: ScoredPair,
    /// Whether the last strip leaves its carries too. They are the steps of the last column.
    pub keeps_carries: bool,
}

/// The work of one launch of a [`Wavefront`]. An element of `carries` or `states` is a word for
/// each of the scorer's vectors.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WavefrontWork {
    pub tasks: Span<WavefrontTask>,
    /// Zeroed for each window. The first element counts strips; the rest carry between them.
    pub carries: Span<u64>,
    /// Optional, zeroed: receives each task's tally.
    pub tallies: Span<u32>,
    /// Optional with one window: receives each pair's row at the end of the window.
    pub states: Span<u32>,
    /// With `D = 1`: a bit for each byte that may occur. They have the table's rows from 1, in order.
    pub bytes: [u32; 8],
    /// Rows in the table.
    pub table_rows: u32,
    /// The first step of the window.
    pub first_step: u32,
    /// The step after its last.
    pub end_step: u32,
}

/// The kernel with `W` words a lane and `D` table look-ups a symbol. A block is one warp, and
/// takes one strip.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Wavefront<S, const W: usize, const D: usize>(pub WavefrontWork, pub PhantomData<S>);

impl<S: BitParallel, const W: usize, const D: usize> Kernel for Wavefront<S, W, D> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<WARP, 16>();
        let work = &self.0;
        let mut ticket = 0;
        if thread.lane_id() == 0 {
            ticket = atomic::fetch_add_u64(work.carries.at(0), 1) as u32;
        }
        let ticket = thread.shuffle(ticket, 0);
        let index = work.tasks.partition_point(|task| task.first_strip <= ticket) - 1;
        let task = work.tasks.get(index);
        let strip = ticket - task.first_strip;

        let mut row = start_row::<S, u32, W>(&[u32::MAX; W]);
        if work.first_step > 0 {
            self.move_row::<false>(thread, &task, strip, &mut row);
        }
        let (first, end) = self.steps(&task, strip);
        // The shuffle shows the assembler that lanes agree. It would check at every beat otherwise.
        if thread.shuffle((first < end).into(), 0) == 1 {
            self.clear(thread);
            Self::build_table(thread, &task, strip);
            self.sweep(thread, &task, strip, &mut row);
        }
        self.move_row::<true>(thread, &task, strip, &mut row);
        let left = task.job.columns.len.saturating_sub(Self::first_column(thread, strip));
        let mut own = 0;
        unroll!(8: w < W => {
            own += tally::<S>([row[0][w], row[1][w]], low_bits(left.saturating_sub(32 * w as u32)));
        });
        let sum = warp_scan(thread, own as u64) as u32;
        if thread.lane_id() == WARP - 1 && !work.tallies.is_empty() {
            atomic::fetch_add(work.tallies.at(index), sum);
        }
    }
}

impl<S: BitParallel, const W: usize, const D: usize> Wavefront<S, W, D> {
    const STRIP: u32 = strip_columns(W as u32);
    const TABLE: u32 = table_start(D as u32);
    const ROW_BYTES: u32 = W as u32 * WARP * 4;
    const RING_STRIDE: u32 = ring_stride(D as u32);
    /// Words in one load from the table.
    const VECTOR: usize = if W < 4 { W } else { 4 };
    /// Whether a step's beats are unrolled, so that the loads of each overlap the one before it. That pays where
    /// a beat is short, and its warp often has a scheduler to itself.
    const IS_UNROLLED: bool = W <= 4 && D == 1 && S::VECTORS == 1;

    #[inline(always)]
    fn first_column(thread: &impl Thread, strip: u32) -> u32 {
        strip * Self::STRIP + thread.lane_id() * W as u32 * 32
    }

    /// The steps that a strip runs in this window.
    #[inline(always)]
    fn steps(&self, task: &WavefrontTask, strip: u32) -> (u32, u32) {
        let (first, end) = task.job.steps(strip * Self::STRIP, Self::STRIP);
        (first.max(self.0.first_step), end.min(self.0.end_step))
    }

    /// Loads this lane's words of the row from `states`, or `SAVES` them if there are any.
    #[inline(always)]
    unsafe fn move_row<const SAVES: bool>(
        &self,
        thread: &impl Thread,
        task: &WavefrontTask,
        strip: u32,
        row: &mut TableRow<u32, W>,
    ) {
        unroll!(8: w < W => {
            let word = Self::first_column(thread, strip) / 32 + w as u32;
            if word < task.job.columns.len.div_ceil(32) {
                let at = (task.state + u64::from(word)) as usize * S::VECTORS;
                unroll!(2: vector < S::VECTORS => {
                    match SAVES {
                        true => self.0.states.set_if_present(at + vector, row[vector][w]),
                        false => row[vector][w] = self.0.states.get(at + vector),
                    }
                });
            }
        });
    }

    /// The offset of a lane's word `w` within a table row.
    #[inline(always)]
    fn word_offset(lane: u32, w: u32) -> u32 {
        let vector = Self::VECTOR as u32;
        ((w / vector * WARP + lane) * vector + w % vector) * 4
    }

    /// The symbol that is `i` from the task's starting end, or the last one.
    #[inline(always)]
    unsafe fn symbol(task: &WavefrontTask, text: Text, i: u32) -> u32 {
        let i = i.min(text.len - 1);
        let i = if task.job.reversed { text.len - 1 - i } else { i };
        if D == 1 { text.byte(i) } else { text.get(i) }
    }

    #[inline(always)]
    unsafe fn table_row(thread: &impl Thread, symbol: u32, digit: u32) -> u32 {
        if D == 1 {
            thread.shared_load_byte(symbol)
        } else {
            1 + digit * 16 + (symbol >> (digit * 4) & 15)
        }
    }

    /// Writes the table row of each byte, and zeroes the ring and the table.
    #[inline(always)]
    unsafe fn clear(&self, thread: &impl Thread) {
        let lane = thread.lane_id();
        let mut rows = 1;
        unroll!(8: i < if D == 1 { 8 } else { 0 } => {
            let set = self.0.bytes[i];
            rows += set.count_ones();
            thread.shared_store_byte(32 * i as u32 + lane, rows - (set >> lane).count_ones());
        });
        let mut at = CODES_BYTES + lane * 4;
        while at < Self::TABLE + self.0.table_rows * Self::ROW_BYTES {
            thread.shared_store(at, 0);
            at += WARP * 4;
        }
        thread.sync_warp();
    }

    #[inline(always)]
    unsafe fn build_table(thread: &impl Thread, task: &WavefrontTask, strip: u32) {
        let lane = thread.lane_id();
        let first = Self::first_column(thread, strip);
        let count = task.job.columns.len.saturating_sub(first).min(W as u32 * 32);
        for column in 0..count {
            let symbol = Self::symbol(task, task.job.columns, first + column);
            let word = Self::TABLE + Self::word_offset(lane, column / 32);
            unroll!(8: digit < D => {
                let row = Self::table_row(thread, symbol, digit as u32);
                thread.shared_add(word + row * Self::ROW_BYTES, 1 << (column % 32));
            });
        }
    }

    /// Where a beat's rows are in the ring. Beats before the first wrap around to zeroed ones.
    #[inline(always)]
    fn ring(beat: u32) -> u32 {
        CODES_BYTES + beat % RING_BEATS * Self::RING_STRIDE
    }

    /// Puts the symbol of `row` into the ring, or nothing if there are not that many `rows`.
    #[inline(always)]
    unsafe fn stage(thread: &impl Thread, row: u32, symbol: u32, rows: u32) {
        let at = Self::ring(row / BEAT) + row % BEAT * D as u32;
        unroll!(8: digit < D => {
            let table_row = Self::table_row(thread, symbol, digit as u32);
            thread.shared_store_byte(at + digit as u32, if row < rows { table_row } else { 0 });
        });
    }

    /// Runs the strip down its steps, of which there are some.
    #[inline(always)]
    unsafe fn sweep(
        &self,
        thread: &impl Thread,
        task: &WavefrontTask,
        strip: u32,
        row: &mut TableRow<u32, W>,
    ) {
        let lane = thread.lane_id();
        let (first, end) = self.steps(task, strip);
        let rows = task.job.window(task.job.rows, first * STEP, (end - first) * STEP);
        let columns_left = task.job.columns.len - strip * Self::STRIP;
        let hands_on = columns_left > Self::STRIP || task.keeps_carries;
        let lanes = if hands_on { WARP } else { columns_left.div_ceil(W as u32 * 32) };
        let incoming_steps =
            if strip > 0 { self.steps(task, strip - 1).1.saturating_sub(first) } else { 0 };
        let first_word = (task.carries + u64::from(first - self.0.first_step)) as usize;
        let carry_word = |step: u32, vector: usize| {
            self.0.carries.at((first_word + step as usize) * S::VECTORS + vector)
        };

        Self::stage(thread, lane, Self::symbol(task, rows, lane), rows.len);
        let mut symbol = Self::symbol(task, rows, STEP + lane);
        let mut carries = Carries::default();
        let mut tagged = [0_u64; 2];
        let mut step = 0;
        while step < end - first + (lanes - 1).div_ceil(BEATS) {
            carries.incoming = S::FIRST_CARRIES;
            // A word holds both the tag and the carries, so relaxed accesses are enough.
            if step < incoming_steps {
                unroll!(2: vector < S::VECTORS => {
                    while (tagged[vector] >> 32) as u32 != strip {
                        thread.pause();
                        tagged[vector] = atomic::load_u64(carry_word(step, vector));
                    }
                    carries.incoming[vector] = tagged[vector] as u32;
                });
            }
            // These loads are for later steps. The barrier keeps the assembler from sinking them, so
            // their latency hides behind the whole of this one.
            if step + 1 < incoming_steps {
                unroll!(2: vector < S::VECTORS => {
                    tagged[vector] = atomic::load_u64(carry_word(step + 1, vector));
                });
            }
            let later_symbol = Self::symbol(task, rows, (step + 2) * STEP + lane);
            thread.sync_warp();

            let has_empty_rows = step < LAG || (step + 1) * STEP > rows.len;
            let whole_words = match has_empty_rows && !S::IGNORES_EMPTY_ROWS {
                true => Self::step::<true>(thread, step, row, &mut carries),
                false => Self::step::<false>(thread, step, row, &mut carries),
            };
            if hands_on && lane == WARP - 1 && step >= LAG {
                unroll!(2: vector < S::VECTORS => {
                    let tagged = u64::from(strip + 1) << 32 | u64::from(whole_words[vector]);
                    atomic::store_u64(carry_word(step - LAG, vector), tagged);
                });
            }
            Self::stage(thread, (step + 1) * STEP + lane, symbol, rows.len);
            (symbol, step) = (later_symbol, step + 1);
        }
    }

    /// Advances this lane by a step. The first lane draws on the carries that it comes with. Returns
    /// the carries as they were before the last beat, when the last lane's are those of a whole step.
    #[inline(always)]
    unsafe fn step<const SKIPS_EMPTY_ROWS: bool>(
        thread: &impl Thread,
        step: u32,
        state: &mut TableRow<u32, W>,
        carries: &mut Carries,
    ) -> [u32; 2] {
        let mut whole_words = [0; 2];
        if Self::IS_UNROLLED {
            unroll!(4: beat < BEATS as usize => {
                whole_words = Self::beat::<SKIPS_EMPTY_ROWS>(thread, step * BEATS + beat as u32, state, carries);
            });
            return whole_words;
        }
        // This is `BEATS`, in a form that the optimizer cannot unroll a loop over.
        let beats = thread.block_dim() / BEAT;
        let mut beat = 0;
        while beat < beats {
            whole_words =
                Self::beat::<SKIPS_EMPTY_ROWS>(thread, step * BEATS + beat, state, carries);
            beat += 1;
        }
        whole_words
    }

    /// Advances this lane while the first lane runs this `beat`. Returns the outgoing carries before it.
    #[inline(always)]
    unsafe fn beat<const SKIPS_EMPTY_ROWS: bool>(
        thread: &impl Thread,
        beat: u32,
        state: &mut TableRow<u32, W>,
        carries: &mut Carries,
    ) -> [u32; 2] {
        let lane = thread.lane_id();
        let lane_words = Self::TABLE + Self::word_offset(lane, 0);
        let outgoing = carries.outgoing;
        unroll!(2: vector < S::VECTORS => {
            let from_lane = thread.shuffle_up(carries.outgoing[vector], 1);
            if lane > 0 {
                carries.incoming[vector] = from_lane << (32 - BEAT);
            }
        });
        let ring = Self::ring(beat.wrapping_sub(lane));
        // All loads are issued before the first is needed, because a lone warp hides no latency.
        let mut rows = [[0; D]; BEAT as usize];
        let mut masks = [[0; W]; BEAT as usize];
        unroll!(8: row < BEAT as usize => {
            unroll!(8: digit < D => { rows[row][digit] = thread.shared_load_byte(ring + (row * D + digit) as u32) });
        });
        unroll!(8: row < BEAT as usize => { masks[row] = Self::matches(thread, &rows[row], lane_words) });
        unroll!(8: row < BEAT as usize => {
            let before = *state;
            S::step(state, &masks[row], None, carries);
            // The carries of a row that is not there reach only other such rows.
            if SKIPS_EMPTY_ROWS && rows[row][0] == 0 {
                *state = before;
            }
        });
        outgoing
    }

    /// This lane's columns that match the symbol with these table rows.
    #[inline(always)]
    unsafe fn matches(thread: &impl Thread, rows: &[u32; D], lane_words: u32) -> [u32; W] {
        let mut matches = [u32::MAX; W];
        for row in rows {
            let at = lane_words + row * Self::ROW_BYTES;
            if W == 2 {
                let [low, high] = thread.shared_load(at);
                matches[0] &= low;
                matches[W - 1] &= high;
            }
            for (i, words) in matches.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let loaded = thread.shared_load::<4>(at + i as u32 * WARP * 16);
                for w in 0..4 {
                    words[w] &= loaded[w];
                }
            }
        }
        matches
    }
}
