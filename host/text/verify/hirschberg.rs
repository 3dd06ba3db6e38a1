//! The Hirschberg split (Hirschberg, 1975): running a pair's two halves towards the middle, and joining them.
//!
//! The upper rows are run forwards and the lower rows backwards. Every alignment crosses between them
//! at some column, so the pair's tally is the best sum of a forward prefix's and a backward suffix's.
//! That halves the latency of one pair, and tells where a best alignment crosses the middle.

use fearless_simd::{Level, dispatch};
use gpu_kernels::text::{Job, Recurrence, low_bits};
use rayon::prelude::*;

use crate::{Result, reserve};

/// Where a best alignment crosses the middle of a job's rows.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    /// The columns that belong with the upper rows: the fewest that any such alignment allows.
    pub columns: u32,
    pub tally: i32,
    /// The tally of those columns and rows alone.
    pub upper_tally: i32,
}

/// The rows of a job's upper half.
pub(crate) fn upper_rows(job: &Job) -> u32 {
    job.rows.len / 2
}

/// Splits each job, given a way to get the `last_rows` of parts of them.
pub(crate) fn split<R: Recurrence>(
    jobs: &[Job],
    last_rows: impl FnOnce(&[Job]) -> Result<Vec<Vec<u32>>>,
) -> Result<Vec<Crossing>> {
    let both = |job: &Job| {
        let upper = upper_rows(job);
        let lower = job.rows.part(upper, job.rows.len - upper);
        [Job { rows: job.rows.part(0, upper), ..*job }, Job { rows: lower, reversed: true, ..*job }]
    };
    let rows = last_rows(&Vec::from_iter(jobs.iter().flat_map(both)))?;
    let join = |(job, rows): (&Job, &[Vec<u32>])| {
        // The dispatch lets it count bits in one instruction.
        dispatch!(Level::new(), _simd => join::<R>(&rows[0], &rows[1], job.columns.len))
    };
    // Waking other threads takes longer than joining a few thousand words.
    let each = if rows.iter().map(Vec::len).sum::<usize>() < 1 << 14 { jobs.len() } else { 1 };
    jobs.par_iter().zip(rows.par_chunks(2)).with_min_len(each).map(join).collect()
}

/// The gains and the losses in one word of a last row of so many `columns`. Past them there are none.
#[inline(always)]
fn changes<R: Recurrence>(row: &[u32], columns: u32, word: usize) -> [u32; 2] {
    if word >= row.len() / R::VECTORS {
        return [0; 2];
    }
    let vectors = [0, R::VECTORS - 1].map(|vector| row[word * R::VECTORS + vector]);
    let in_use = low_bits(columns - 32 * word as u32);
    [R::gains(vectors) & in_use, R::losses(vectors).unwrap_or(0) & in_use]
}

/// Joins two last rows.
#[inline(always)]
fn join<R: Recurrence>(forward: &[u32], backward: &[u32], columns: u32) -> Result<Crossing> {
    let words = columns.div_ceil(32) as usize;
    let padding = columns.wrapping_neg() % 32;
    let tally = |[gains, losses]: [u32; 2]| gains.count_ones() as i32 - losses.count_ones() as i32;
    // Moving the split past some columns adds their tally in the forward row, and takes away that in
    // the backward row, where the columns are in reverse.
    let passed = |word: usize| {
        let high = changes::<R>(backward, columns, words - word - 1);
        let low = changes::<R>(backward, columns, (words - word).wrapping_sub(2));
        let behind =
            |i: usize| ((u64::from(high[i]) << 32 | u64::from(low[i])) << padding >> 32) as u32;
        (changes::<R>(forward, columns, word), [behind(0), behind(1)])
    };
    let start = (0..words).map(|word| tally(changes::<R>(backward, columns, word))).sum();
    let mut sums = reserve::filled(words + 1, start)?;
    for word in 0..words {
        let (ahead, behind) = passed(word);
        sums[word + 1] = sums[word] + tally(ahead) - tally(behind);
    }
    // A column changes the sum by little, so only words that end near the best need a closer look.
    let near = sums.iter().copied().fold(start, i32::max) - 32 * R::VECTORS as i32;
    let mut best = Crossing { columns: 0, tally: start, upper_tally: 0 };
    for word in (0..words).filter(|&word| sums[word + 1] >= near) {
        let (ahead, behind) = passed(word);
        let mut sum = sums[word];
        let step = |[gains, losses]: [u32; 2], bit: u32| {
            (gains >> bit & 1) as i32 - (losses >> bit & 1) as i32
        };
        for bit in 0..32 {
            sum += step(ahead, bit) - step(behind, 31 - bit);
            if sum > best.tally {
                best = Crossing { columns: word as u32 * 32 + bit + 1, tally: sum, ..best };
            }
        }
    }
    let before = |word: u32| {
        let in_use = low_bits(best.columns - 32 * word);
        tally(changes::<R>(forward, columns, word as usize).map(|bits| bits & in_use))
    };
    Ok(Crossing { upper_tally: (0..best.columns.div_ceil(32)).map(before).sum(), ..best })
}
