//! Pairs of any length.
//!
//! A strip of a few words runs down the rows in registers, and leaves a carry bit for each row to
//! the next strip. A large pair is cut into a grid of blocks, whose anti-diagonals run in parallel.

use gpu_kernels::device::carry::Carries;
use gpu_kernels::lcs::advance;
use gpu_kernels::lcs::text::Text;
use rayon::prelude::*;

use super::masks::Masks;
use super::with_symbols;
use crate::lcs::solve::Job;

/// Words in a strip: as many as stay in the registers of x86-64.
const STRIP: usize = 8;
/// The fewest cells in a block of the grid, about a quarter of a millisecond of work.
const BLOCK_CELLS: u64 = 1 << 24;
/// Sequences up to this long keep their row and carries on the stack.
const SMALL: u32 = 64 * STRIP as u32;

/// Writes each pair's `length`, which is told whether the pair has enough `cells` for all threads.
pub fn fill_lengths(
    lengths: &mut [u32],
    cells: impl Fn(usize) -> u64 + Sync,
    length: impl Fn(usize, bool) -> u32 + Sync,
) {
    let share = fair_share((0..lengths.len()).map(&cells));
    let solve = |(i, out): (usize, &mut u32)| *out = length(i, cells(i) > share);
    if share < BLOCK_CELLS >> 8 {
        lengths.iter_mut().enumerate().for_each(solve);
    } else {
        lengths.par_iter_mut().enumerate().for_each(solve);
    }
}

pub unsafe fn lengths(jobs: &[Job]) -> Vec<u32> {
    let mut lengths = vec![0; jobs.len()];
    fill_lengths(
        &mut lengths,
        |i| jobs[i].cells(),
        |i, parallel| {
            // SAFETY: the caller's contract.
            unsafe { length(&jobs[i], parallel) }
        },
    );
    lengths
}

pub unsafe fn last_rows(jobs: &[Job]) -> Vec<u32> {
    let share = fair_share(jobs.iter().map(Job::cells));
    let words = |job: &Job| {
        // SAFETY: the caller's contract.
        let row = unsafe { last_row(job, job.cells() > share) };
        let halves = row.into_iter().flat_map(|word| [word as u32, (word >> 32) as u32]);
        halves.take(job.columns.len.div_ceil(32) as usize)
    };
    jobs.par_iter().flat_map_iter(words).collect()
}

/// The cells above which one job would hold the others up, if it had a single thread.
fn fair_share(cells: impl Iterator<Item = u64>) -> u64 {
    cells.fold(0, u64::saturating_add) / (2 * rayon::current_num_threads() as u64)
}

/// The LCS length of one job, on all threads if `parallel` and it is large enough.
pub unsafe fn length(job: &Job, parallel: bool) -> u32 {
    let zeros = |row: &[u64]| row.iter().map(|word| word.count_zeros()).sum();
    // SAFETY: the caller's contract.
    unsafe {
        if job.columns.len <= 64 && job.columns.width == 1 && job.rows.width == 1 && !job.reversed {
            return one_word(job.columns.bytes().as_slice(), job.rows.bytes().as_slice());
        }
        if job.columns.len.max(job.rows.len) > SMALL {
            return zeros(&last_row(job, parallel));
        }
        let row = &mut [u64::MAX; STRIP][..job.columns.len.div_ceil(64) as usize];
        block(job, row, &mut [0; SMALL as usize / 32]);
        zeros(row)
    }
}

/// Pairs this short are over in the time that strips take to set up.
fn one_word(columns: &[u8], rows: &[u8]) -> u32 {
    let (mut masks, mut v) = ([0_u64; 256], [u64::MAX]);
    for (column, &byte) in columns.iter().enumerate() {
        masks[usize::from(byte)] |= 1 << column;
    }
    for &byte in rows {
        advance(&mut v, &[masks[usize::from(byte)]], &mut Carries::default());
    }
    v[0].count_zeros()
}

unsafe fn last_row(job: &Job, parallel: bool) -> Vec<u64> {
    let mut row = vec![u64::MAX; job.columns.len.div_ceil(64) as usize];
    let mut carries = vec![0; job.rows.len.div_ceil(32) as usize];
    let threads = rayon::current_num_threads() as u64;
    let side = (job.cells() / BLOCK_CELLS).isqrt().min(8 * threads) as usize;
    if !parallel || threads == 1 || side < 2 {
        // SAFETY: the caller's contract.
        unsafe { block(job, &mut row, &mut carries) };
        return row;
    }
    let (words, steps) =
        (row.len().div_ceil(side).next_multiple_of(STRIP), carries.len().div_ceil(side));
    let (bands, layers) = (row.len().div_ceil(words), carries.len().div_ceil(steps));
    for diagonal in 0..bands + layers - 1 {
        let (first_band, last_layer) =
            (diagonal.saturating_sub(layers - 1), diagonal.min(layers - 1));
        let row_parts = row.par_chunks_mut(words).enumerate().skip(first_band);
        let carry_parts = carries.par_chunks_mut(steps).enumerate().take(last_layer + 1).rev();
        row_parts.zip(carry_parts).for_each(|((band, row), (layer, carries))| {
            let columns = window(job.columns, band * words * 64, words * 64, job.reversed);
            let rows = window(job.rows, layer * steps * 32, steps * 32, job.reversed);
            // SAFETY: these are parts of the caller's texts.
            unsafe { block(&Job { columns, rows, ..*job }, row, carries) };
        });
    }
    row
}

/// Up to `len` symbols, starting `from` the end at which reading starts.
fn window(text: Text, from: usize, len: usize, reversed: bool) -> Text {
    let len = len.min(text.len as usize - from) as u32;
    text.part(if reversed { text.len - from as u32 - len } else { from as u32 }, len)
}

/// Takes `row` down the job's rows, and `carries` across its columns.
unsafe fn block(job: &Job, row: &mut [u64], carries: &mut [u32]) {
    for (index, words) in row.chunks_mut(STRIP).enumerate() {
        let job = Job {
            columns: window(job.columns, index * STRIP * 64, STRIP * 64, job.reversed),
            ..*job
        };
        macro_rules! strips {
            ($($width:literal)*) => {
                match words.len() {
                    $($width => strip::<$width>(&job, words, carries),)*
                    _ => strip::<STRIP>(&job, words, carries),
                }
            };
        }
        // SAFETY: the columns are part of the caller's.
        unsafe { strips!(1 2 3 4 5 6 7) };
    }
}

unsafe fn strip<const W: usize>(job: &Job, words: &mut [u64], carries: &mut [u32]) {
    let v: &mut [u64; W] = words.try_into().expect("the strip has this many words");
    Masks::<W>::with(|masks| {
        // SAFETY: the caller's contract.
        unsafe {
            if job.reversed {
                with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied().rev()));
                with_symbols!(job.rows, |rows| sweep(
                    masks,
                    rows.rchunks(32).map(|step| step.iter().rev()),
                    v,
                    carries
                ));
            } else {
                with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied()));
                with_symbols!(job.rows, |rows| sweep(
                    masks,
                    rows.chunks(32).map(|step| step.iter()),
                    v,
                    carries
                ));
            }
        }
    });
}

#[inline(never)]
fn sweep<'a, const W: usize, S: Copy + Into<u32> + 'a>(
    masks: &Masks<'_, W>,
    steps: impl Iterator<Item = impl ExactSizeIterator<Item = &'a S>>,
    words: &mut [u64; W],
    carries: &mut [u32],
) {
    let mut v = *words;
    for (step, word) in steps.zip(carries) {
        let (mut carries, rows) = (Carries { incoming: *word, outgoing: 0 }, step.len());
        for &symbol in step {
            advance(&mut v, masks.of(symbol), &mut carries);
        }
        *word = carries.outgoing << (32 - rows);
    }
    *words = v;
}
