//! Matches as compressed rows.

use rayon::prelude::*;

use crate::error::Result;
use crate::vector;

/// A thread fills a band of rows. Each reads all matches, so more would only wait for memory.
const MOST_BANDS: usize = 8;
const FEWEST_ROWS: usize = 1 << 12;

/// The `starts`, the targets and the scores of some queries, targets and scores. Those of query `q` are from
/// `starts[q]` to `starts[q + 1]`, in the order given.
pub fn rows(
    queries: usize,
    matches: impl Iterator<Item = (usize, usize, f64)> + Clone + Sync,
) -> Result<(Vec<i64>, Vec<i64>, Vec<f64>)> {
    let height = queries.div_ceil(rayon::current_num_threads().min(MOST_BANDS)).max(FEWEST_ROWS);
    let of_band = |band: usize| {
        let shifted = move |(query, target, score): (usize, usize, f64)| {
            (query.wrapping_sub(band * height), target, score)
        };
        matches.clone().map(shifted).filter(move |one| one.0 < height)
    };
    let mut starts = vector::from_fn(queries + 1, |_| 0_i64)?;
    // Each holds its row's length, then its start, and at last its end.
    let ends = &mut starts[1..];
    ends.par_chunks_mut(height)
        .enumerate()
        .for_each(|(band, lengths)| of_band(band).for_each(|(row, ..)| lengths[row] += 1));
    let len = ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start)) as usize;

    let mut targets = vector::from_fn(len, |_| 0)?;
    let mut scores = vector::from_fn(len, |_| 0.0)?;
    let mut left = (&mut targets[..], &mut scores[..]);
    let mut bands = Vec::new();
    for (band, ends) in ends.chunks_mut(height).enumerate().rev() {
        let first = ends[0] as usize;
        let targets = left.0.split_at_mut(first);
        let scores = left.1.split_at_mut(first);
        left = (targets.0, scores.0);
        bands.push((band, first, ends, targets.1, scores.1));
    }
    bands.into_par_iter().for_each(|(band, first, ends, targets, scores)| {
        of_band(band).for_each(|(row, target, score)| {
            let at = ends[row] as usize - first;
            (targets[at], scores[at]) = (target as i64, score);
            ends[row] += 1;
        });
    });
    Ok((starts, targets, scores))
}
