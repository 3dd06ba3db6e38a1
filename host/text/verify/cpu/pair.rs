//! One pair of any length, within its band.
//!
//! A strip of a few words runs down its rows of the band in registers, and leaves their carries to
//! the next strip. A large pair is cut into a grid of blocks, whose anti-diagonals run in parallel.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use gpu_kernels::device::carry::Carries;
use gpu_kernels::text::{BitParallel, Job, STEP, Text, start_row};
use rayon::prelude::*;

use super::masks::{Code, Masks, with_symbols};
use crate::text::verify::Poll;
use crate::{Result, reserve};

/// Words in a strip: as many as stay in the registers of x86-64.
const STRIP: usize = 8;
/// The fewest cells in a block of the grid, about 30 µs of work.
const BLOCK_CELLS: u64 = 1 << 21;
/// The fewest blocks across the band that repay waking other threads.
const FEWEST_BLOCKS: usize = 3;
/// Sequences up to this long keep their row and carries on the stack.
const SMALL: u32 = 2048;

/// One word of each vector.
type RowWord = [u64; 2];
/// The carries of one step, on each chain.
type StepCarries = [u32; 2];

/// The measure of so many `columns` and `rows`, given their last row.
#[inline(always)]
pub fn measure_of_row<S: BitParallel>(row: &[RowWord], columns: u32, rows: u32) -> u32 {
    let tally_of = |(&word, first): (&RowWord, u32)| {
        let in_use = !u64::MAX.unbounded_shl(columns.saturating_sub(first));
        (S::gains(word) & in_use).count_ones() as i32
            - (S::losses(word).unwrap_or(0) & in_use).count_ones() as i32
    };
    S::finish(row.iter().zip((0..).step_by(64)).map(tally_of).sum(), rows)
}

/// The measure of a job, on all threads if it is large and `is_parallel` says so.
#[inline]
pub unsafe fn measure<S: BitParallel>(
    job: &Job,
    is_parallel: impl FnOnce() -> bool,
    poll: Poll,
) -> Result<u32> {
    let (columns, rows) = (job.columns, job.rows);
    let finish = |row: &[RowWord]| measure_of_row::<S>(row, columns.len, rows.len);
    let mut bytes = [0; 128];
    if !job.reversed && columns.len <= 128 && narrow(columns, &mut bytes) {
        let len = columns.len;
        return Ok(with_symbols!(rows, |rows| dispatch!(Level::new(), simd => match len {
            ..=64 => finish(&without_table::<S, 1>(simd, &bytes, len, rows)),
            _ => finish(&without_table::<S, 2>(simd, &bytes, len, rows)),
        })));
    }
    if columns.len.max(rows.len) > SMALL {
        return Ok(finish(&last_row::<S>(job, is_parallel(), poll)?));
    }
    let row = &mut [S::start(u64::MAX); SMALL as usize / 64][..columns.len.div_ceil(64) as usize];
    block::<S>(job, (0, row), (0, &mut [S::FIRST_CARRIES; (SMALL / STEP) as usize]), poll)?;
    Ok(finish(row))
}

/// Copies a text's symbols to the start of `bytes`, and tells whether they are all bytes.
#[inline]
unsafe fn narrow(text: Text, bytes: &mut [u8]) -> bool {
    fn copy(symbols: &[impl Code], bytes: &mut [u8]) -> bool {
        bytes.iter_mut().zip(symbols).for_each(|(byte, &symbol)| *byte = symbol.into() as u8);
        symbols.iter().fold(0, |bits, &symbol| bits | symbol.into()) < 256
    }
    with_symbols!(text, |symbols| copy(symbols, bytes))
}

/// Pairs this short are over in the time that a table takes to set up. The first `len` of `columns`
/// are instead the lanes of `W` vectors, and each row is compared with them all at once.
#[inline(always)]
fn without_table<S: BitParallel, const W: usize>(
    simd: impl Simd,
    columns: &[u8; 128],
    len: u32,
    rows: &[impl Code],
) -> [RowWord; W] {
    let mut row = start_row::<S, u64, W>(&[u64::MAX; W]);
    for &symbol in rows {
        let mut matches = [0; W];
        let symbol = symbol.into();
        for (w, matches) in matches.iter_mut().enumerate() {
            let in_use = !u64::MAX.unbounded_shl(len.saturating_sub(64 * w as u32));
            let equal = u8x64::from_slice(simd, &columns[64 * w..][..64]).simd_eq(symbol as u8);
            *matches = if symbol < 256 { equal.to_bitmask() & in_use } else { 0 };
        }
        S::step(&mut row, &matches, None, &mut Carries::new(S::FIRST_CARRIES));
    }
    std::array::from_fn(|w| [row[0][w], row[1][w]])
}

pub unsafe fn last_row<S: BitParallel>(
    job: &Job,
    is_parallel: bool,
    poll: Poll,
) -> Result<Vec<RowWord>> {
    let mut row = reserve::filled(job.columns.len.div_ceil(64) as usize, S::start(u64::MAX))?;
    let mut carries = reserve::filled(job.rows.len.div_ceil(STEP) as usize, S::FIRST_CARRIES)?;
    let threads = rayon::current_num_threads() as u64;
    // Blocks must be narrower than the band for several of an anti-diagonal to lie in it.
    let across = u64::from(job.rows.len / job.rows_of(0).max(1)).max(1);
    let side =
        (job.cells() * across / BLOCK_CELLS).isqrt().min(8 * threads * across).min(4096) as usize;
    if !is_parallel || threads == 1 || side < FEWEST_BLOCKS * across as usize {
        block::<S>(job, (0, &mut row), (0, &mut carries), poll)?;
        return Ok(row);
    }
    let words = row.len().div_ceil(side).next_multiple_of(STRIP);
    let steps = carries.len().div_ceil(side);
    let bands = row.len().div_ceil(words);
    let layers = carries.len().div_ceil(steps);
    let anti_diagonal = |diagonal: usize| {
        let first_band = diagonal.saturating_sub(layers - 1);
        let last_layer = diagonal.min(layers - 1);
        let row_parts = row.chunks_mut(words).enumerate().skip(first_band);
        let carry_parts = carries.chunks_mut(steps).enumerate().take(last_layer + 1).rev();
        let blocks = row_parts
            .zip(carry_parts)
            .map(|((band, row), (layer, carries))| ((band * words, row), (layer * steps, carries)));
        let in_band = blocks.filter(|((word, row), (step, carries))| {
            let (first, end) = job.steps(*word as u32 * 64, row.len() as u32 * 64);
            (first as usize) < step + carries.len() && *step < end as usize
        });
        let run = |(row, carries)| block::<S>(job, row, carries, poll);
        Vec::from_iter(in_band).into_par_iter().try_for_each(run)
    };
    // A thread of the pool steers, because one outside it would sleep and be woken for each anti-diagonal.
    rayon::scope(|_| (0..bands + layers - 1).try_for_each(anti_diagonal))?;
    Ok(row)
}

/// Takes some words of the row down some steps, and their carries across those words. Each comes
/// with the index of its first.
unsafe fn block<S: BitParallel>(
    job: &Job,
    (word, row): (usize, &mut [RowWord]),
    (step, carries): (usize, &mut [StepCarries]),
    poll: Poll,
) -> Result<()> {
    for (words, word) in row.chunks_mut(STRIP).zip((word as u32..).step_by(STRIP)) {
        let (first, end) = job.steps(word * 64, STRIP as u32 * 64);
        let (first, end) = ((first as usize).max(step), (end as usize).min(step + carries.len()));
        if first >= end {
            continue;
        }
        if job.columns.len > SMALL {
            poll()?;
        }
        let part = Job {
            columns: job.window(job.columns, word * 64, STRIP as u32 * 64),
            rows: job.window(job.rows, first as u32 * STEP, (end - first) as u32 * STEP),
            ..*job
        };
        let carries = &mut carries[first - step..];
        macro_rules! strips {
            ($($width:literal)*) => {
                match words.len() {
                    $($width => strip::<S, $width>(&part, words, carries),)*
                    _ => strip::<S, STRIP>(&part, words, carries),
                }
            };
        }
        // SAFETY: these are parts of the caller's texts.
        unsafe { strips!(1 2 3 4 5 6 7) }?;
    }
    Ok(())
}

unsafe fn strip<S: BitParallel, const W: usize>(
    job: &Job,
    words: &mut [RowWord],
    carries: &mut [StepCarries],
) -> Result<()> {
    let words: &mut [RowWord; W] = words.try_into().expect("the strip has this many words");
    Masks::<W>::with(|masks| {
        if job.reversed {
            with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied().rev()));
            with_symbols!(job.rows, |rows| {
                sweep::<S, W>(masks, rows.rchunks(32).map(|step| step.iter().rev()), words, carries)
            });
        } else {
            with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied()));
            with_symbols!(job.rows, |rows| {
                sweep::<S, W>(masks, rows.chunks(32).map(|step| step.iter()), words, carries)
            });
        }
    })
}

#[inline(never)]
fn sweep<'a, S: BitParallel, const W: usize>(
    masks: &Masks<'_, W>,
    steps: impl Iterator<Item = impl ExactSizeIterator<Item = &'a (impl Code + 'a)>>,
    words: &mut [RowWord; W],
    carries: &mut [StepCarries],
) {
    let mut row = [words.map(|word| word[0]), words.map(|word| word[1])];
    for (step, carried) in steps.zip(carries) {
        let mut carries = Carries::new(*carried);
        let rows = step.len() as u32;
        for &symbol in step {
            S::step(&mut row, masks.of(symbol), None, &mut carries);
        }
        *carried = carries.passed_on(rows);
    }
    *words = std::array::from_fn(|w| [row[0][w], row[1][w]]);
}
