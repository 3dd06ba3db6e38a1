//! Running a pair's two halves towards the middle, and joining them.
//!
//! The upper rows are run forwards and the lower rows backwards. Every common subsequence crosses
//! between them at some column, so the LCS is the best sum of a forward prefix and a backward
//! suffix. That halves the latency of one pair, and it is the step of Hirschberg's recovery. It
//! serves a scorer whose row is one vector, with a zero for each gain.

use gpu_kernels::text::job::Job;
use rayon::prelude::*;

use crate::error::Result;

/// Where a longest common subsequence crosses the middle of a job's rows.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    /// The columns that belong with the upper rows: the fewest that any such subsequence allows.
    pub columns: u32,
    pub tally: u32,
}

/// The rows of a job's upper half.
pub(crate) fn upper_rows(job: &Job) -> u32 {
    job.rows.len / 2
}

/// Splits each job, given a way to get the `last_rows` of parts of them.
pub(crate) fn split(
    jobs: &[Job],
    last_rows: impl FnOnce(&[Job]) -> Result<Vec<u32>>,
) -> Result<Vec<Split>> {
    let both = |job: &Job| {
        let upper = upper_rows(job);
        let lower = job.rows.part(upper, job.rows.len - upper);
        [Job { rows: job.rows.part(0, upper), ..*job }, Job { rows: lower, reversed: true, ..*job }]
    };
    let halves: Vec<Job> = jobs.iter().flat_map(both).collect();
    let words = last_rows(&halves)?;
    let mut rest = words.as_slice();
    let rows: Vec<_> = (jobs.iter().map(|job| job.columns.len))
        .map(|columns| {
            let pair;
            (pair, rest) = rest.split_at(2 * columns.div_ceil(32) as usize);
            (pair.split_at(pair.len() / 2), columns)
        })
        .collect();
    let join = |&((forward, backward), columns): &((&[u32], &[u32]), u32)| {
        join(forward, backward, columns)
    };
    // Waking other threads takes longer than joining a few thousand words.
    Ok(if words.len() < 1 << 14 {
        rows.iter().map(join).collect()
    } else {
        rows.par_iter().map(join).collect()
    })
}

/// Joins two last rows. Their bits past the last column are ones.
fn join(forward: &[u32], backward: &[u32], columns: u32) -> Split {
    let (words, padding) = (forward.len(), columns.wrapping_neg() % 32);
    // Moving the split past a column gains its zero in the forward row, and loses its zero in the
    // backward row, where the columns are in reverse.
    let steps = |word: usize| {
        let below = if word + 1 < words { backward[words - 2 - word] } else { u32::MAX };
        let pair = u64::from(backward[words - 1 - word]) << 32 | u64::from(below);
        (!forward[word], !((pair << padding >> 32) as u32).reverse_bits())
    };
    let start: u32 = backward.iter().map(|word| word.count_zeros()).sum();
    let sums: Vec<u32> = (0..words)
        .scan(start, |sum, word| {
            let (gains, losses) = steps(word);
            *sum = *sum + gains.count_ones() - losses.count_ones();
            Some(*sum)
        })
        .collect();
    // No word can gain more than 32, so only those that end near the best need a closer look.
    let reached = sums.iter().copied().fold(start, u32::max);
    let mut best = Split { columns: 0, tally: start };
    for word in (0..words).filter(|&word| sums[word] + 32 >= reached) {
        let ((gains, losses), mut sum) =
            (steps(word), if word == 0 { start } else { sums[word - 1] });
        for bit in 0..32 {
            sum = sum + (gains >> bit & 1) - (losses >> bit & 1);
            if sum > best.tally {
                best = Split { columns: word as u32 * 32 + bit + 1, tally: sum };
            }
        }
    }
    best
}
