//! Pairs of any length.
//!
//! A strip of a few words runs down its rows of the band in registers, and leaves their carries to
//! the next strip. A large pair is cut into a grid of blocks, whose anti-diagonals run in parallel.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use gpu_kernels::device::carry::Carries;
use gpu_kernels::text::job::{Job, STEP};
use gpu_kernels::text::scorer::{Scorer, low_bits, start_row, tally};
use rayon::prelude::*;

use super::masks::{Masks, with_symbols};
use crate::error::Result;
use crate::reserve;

/// Words in a strip: as many as stay in the registers of x86-64.
const STRIP: usize = 8;
/// The fewest cells in a block of the grid, about a quarter of a millisecond of work.
const BLOCK_CELLS: u64 = 1 << 24;
/// Sequences up to this long keep their row and carries on the stack.
const SMALL: u32 = 2048;

/// One word of each vector.
type Word = [u64; 2];
/// The carries of one step, on each chain.
type Step = [u32; 2];

/// The measure of a job, on all threads if it is large and `is_parallel` says so.
#[inline]
pub unsafe fn measure<S: Scorer>(job: &Job, is_parallel: impl FnOnce() -> bool) -> Result<u32> {
    let (columns, rows) = (job.columns, job.rows);
    let finish = |row: &[Word]| {
        let tally_of = |(word, first): (&Word, u32)| {
            let half = |shift: u32| {
                tally::<S>(
                    word.map(|vector| (vector >> shift) as u32),
                    low_bits(columns.len.saturating_sub(first + shift)),
                )
            };
            half(0) + half(32)
        };
        S::finish(row.iter().zip((0..).step_by(64)).map(tally_of).sum(), rows.len)
    };
    // SAFETY: the caller's contract.
    unsafe {
        if columns.len <= 64 && columns.width == 1 && rows.width == 1 && !job.reversed {
            let (columns, rows) = (columns.bytes().as_slice(), rows.bytes().as_slice());
            return Ok(finish(&[
                dispatch!(Level::new(), simd => one_word::<S, _>(simd, columns, rows)),
            ]));
        }
        if columns.len.max(rows.len) > SMALL {
            return Ok(finish(&last_row::<S>(job, is_parallel())?));
        }
        let row =
            &mut [S::start(u64::MAX); SMALL as usize / 64][..columns.len.div_ceil(64) as usize];
        block::<S>(job, (0, row), (0, &mut [S::FIRST_CARRIES; (SMALL / STEP) as usize]));
        Ok(finish(row))
    }
}

/// Pairs this short are over in the time that a table takes to set up. The columns are instead
/// the lanes of a vector, and each row is compared with them all at once.
#[inline(always)]
fn one_word<S: Scorer, V: Simd>(simd: V, columns: &[u8], rows: &[u8]) -> Word {
    let mut padded = [0; 64];
    padded[..columns.len()].copy_from_slice(columns);
    let (lanes, in_use) =
        (u8x64::from_slice(simd, &padded), !u64::MAX.unbounded_shl(columns.len() as u32));
    let (mut row, mut carries) = (start_row::<S, u64, 1>(&[u64::MAX]), Carries::default());
    for &byte in rows {
        carries.incoming = S::FIRST_CARRIES;
        S::step(&mut row, &[lanes.simd_eq(byte).to_bitmask() & in_use], None, &mut carries);
    }
    [row[0][0], row[1][0]]
}

pub unsafe fn last_row<S: Scorer>(job: &Job, is_parallel: bool) -> Result<Vec<Word>> {
    let mut row = reserve::filled(job.columns.len.div_ceil(64) as usize, S::start(u64::MAX))?;
    let mut carries = reserve::filled(job.rows.len.div_ceil(STEP) as usize, S::FIRST_CARRIES)?;
    let threads = rayon::current_num_threads() as u64;
    // Blocks must be narrower than the band for several of an anti-diagonal to lie in it.
    let across = u64::from(job.rows.len / job.rows_of(0).max(1)).max(1);
    let side =
        (job.cells() * across / BLOCK_CELLS).isqrt().min(8 * threads * across).min(4096) as usize;
    if !is_parallel || threads == 1 || side < 2 * across as usize {
        // SAFETY: the caller's contract.
        unsafe { block::<S>(job, (0, &mut row), (0, &mut carries)) };
        return Ok(row);
    }
    let (words, steps) =
        (row.len().div_ceil(side).next_multiple_of(STRIP), carries.len().div_ceil(side));
    let (bands, layers) = (row.len().div_ceil(words), carries.len().div_ceil(steps));
    for diagonal in 0..bands + layers - 1 {
        let (first_band, last_layer) =
            (diagonal.saturating_sub(layers - 1), diagonal.min(layers - 1));
        let row_parts = row.chunks_mut(words).enumerate().skip(first_band);
        let carry_parts = carries.chunks_mut(steps).enumerate().take(last_layer + 1).rev();
        let blocks = row_parts
            .zip(carry_parts)
            .map(|((band, row), (layer, carries))| ((band * words, row), (layer * steps, carries)));
        let in_band = blocks.filter(|((word, row), (step, carries))| {
            let (first, end) = job.steps(*word as u32 * 64, row.len() as u32 * 64);
            (first as usize) < step + carries.len() && *step < end as usize
        });
        // SAFETY: the caller's contract.
        Vec::from_iter(in_band)
            .into_par_iter()
            .for_each(|(row, carries)| unsafe { block::<S>(job, row, carries) });
    }
    Ok(row)
}

/// Takes some words of the row down some steps, and their carries across those words. Each comes
/// with the index of its first.
unsafe fn block<S: Scorer>(
    job: &Job,
    (word, row): (usize, &mut [Word]),
    (step, carries): (usize, &mut [Step]),
) {
    for (words, word) in row.chunks_mut(STRIP).zip((word as u32..).step_by(STRIP)) {
        let (first, end) = job.steps(word * 64, STRIP as u32 * 64);
        let (first, end) = ((first as usize).max(step), (end as usize).min(step + carries.len()));
        if first >= end {
            continue;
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
        unsafe { strips!(1 2 3 4 5 6 7) };
    }
}

unsafe fn strip<S: Scorer, const W: usize>(job: &Job, words: &mut [Word], carries: &mut [Step]) {
    let words: &mut [Word; W] = words.try_into().expect("the strip has this many words");
    Masks::<W>::with(|masks| {
        // SAFETY: the caller's contract.
        unsafe {
            if job.reversed {
                with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied().rev()));
                with_symbols!(job.rows, |rows| {
                    sweep::<S, W, _>(
                        masks,
                        rows.rchunks(32).map(|step| step.iter().rev()),
                        words,
                        carries,
                    )
                });
            } else {
                with_symbols!(job.columns, |symbols| masks.add(0, symbols.iter().copied()));
                with_symbols!(job.rows, |rows| {
                    sweep::<S, W, _>(masks, rows.chunks(32).map(|step| step.iter()), words, carries)
                });
            }
        }
    });
}

#[inline(never)]
fn sweep<'a, S: Scorer, const W: usize, T: Copy + Into<u32> + 'a>(
    masks: &Masks<'_, W>,
    steps: impl Iterator<Item = impl ExactSizeIterator<Item = &'a T>>,
    words: &mut [Word; W],
    carries: &mut [Step],
) {
    let mut row = [words.map(|word| word[0]), words.map(|word| word[1])];
    for (step, carried) in steps.zip(carries) {
        let (mut carries, rows) = (Carries::new(*carried), step.len() as u32);
        for &symbol in step {
            S::step(&mut row, masks.of(symbol), None, &mut carries);
        }
        *carried = carries.passed_on(rows);
    }
    *words = std::array::from_fn(|w| [row[0][w], row[1][w]]);
}
