//! The parts of a pair that give it its partial ratio or its Smith-Waterman score.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::Strided;
use gpu_kernels::multipass::windows::{each_window, is_better};
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::BitParallel;

use crate::fuzzy::{LocalWeights, Metric, Scorer, Search};
use crate::text::{Cutoff, Poll, Scale, Sequence, comb};
use crate::{Error, Result, reserve};

/// The parts of two sequences that are most alike.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LocalMatch {
    /// The pair's partial ratio, or its Smith-Waterman similarity.
    pub score: f64,
    /// The part of `a`.
    pub a: Range<usize>,
    /// The part of `b`.
    pub b: Range<usize>,
}

impl Search<'_> {
    /// Where a pair gets its score, or `None` if that misses the cutoff. The scorer is the partial ratio or the
    /// Smith-Waterman similarity. It runs on one core, and among equally good parts it takes those that RapidFuzz does.
    ///
    /// ```
    /// use warpwright::fuzzy::{Scorer, Search};
    ///
    /// let found = Search::new(Scorer::PartialRatio).local_match("York", "New York City")?;
    /// assert_eq!(found.map(|found| (found.score, found.b)), Some((100.0, 4..8)));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn local_match<A: Sequence>(
        &mut self,
        a: A,
        b: impl Sequence<Symbol = A::Symbol>,
    ) -> Result<Option<LocalMatch>> {
        let scorer = self.scorer;
        let top = if scorer == Scorer::PartialRatio { 100.0 } else { f64::INFINITY };
        let cutoff = Cutoff::new(self.cutoff, Scale { top, is_distance: false })?;
        let [a, b] = [&a.raw().to_words()?, &b.raw().to_words()?];
        scorer.check(a.len().max(b.len()) as u32, false)?;
        let monitor = self.monitor(1);
        let poll = &|| monitor.poll();
        let swapped = |found: LocalMatch| LocalMatch { a: found.b, b: found.a, ..found };
        let found = match scorer.metric() {
            Some((Metric::SmithWaterman(weights), _)) => smith_waterman(a, b, weights, poll)?,
            _ if scorer != Scorer::PartialRatio => {
                return Err(Error::invalid(format!(
                    "{scorer:?} scores no parts: the partial ratio and Smith-Waterman do"
                )));
            }
            _ if a.len() < b.len() => best_window(a, b, poll)?,
            _ if a.len() > b.len() => swapped(best_window(b, a, poll)?),
            _ => {
                let (first, second) = (best_window(a, b, poll)?, swapped(best_window(b, a, poll)?));
                if second.score > first.score { second } else { first }
            }
        };
        monitor.finish()?;
        Ok(cutoff.apply(found.score).map(|score| LocalMatch { score, ..found }))
    }
}

/// The order in which RapidFuzz meets a whole window: the two ends of those up to `last`, and then by bisection.
fn bisection_depth(start: usize, last: usize) -> u32 {
    let (mut low, mut high) = (0, last);
    let mut depth = 0;
    while start != low && start != high {
        *(if start < low.midpoint(high) { &mut high } else { &mut low }) = low.midpoint(high);
        depth += 1;
    }
    depth
}

fn best_window(short: &[u32], long: &[u32], poll: Poll) -> Result<LocalMatch> {
    let len = short.len();
    let mut found =
        LocalMatch { score: if long.is_empty() { 100.0 } else { 0.0 }, a: 0..len, b: 0..len };
    if len == 0 {
        return Ok(found);
    }
    let mut strands = reserve::filled(long.len(), 0)?;
    comb(short, long, &mut strands, poll)?;
    let mut best = [0, len as u32];
    // Of equal windows the first is a whole one, then the widest at the start, and then the widest at the end.
    let precedence = |window: &Range<usize>| match window {
        _ if window.len() == len && window.end < long.len() => {
            (0, bisection_depth(window.start, long.len() - len - 1) as usize)
        }
        _ if window.start == 0 => (1, len - window.len()),
        _ => (2, window.start),
    };
    let visit = |start: u32, [lcs, width]: [u32; 2]| {
        let window = start as usize..(start + width) as usize;
        let ties = || lcs > 0 && !is_better(best, [lcs, width], len as u32);
        if is_better([lcs, width], best, len as u32)
            || ties() && precedence(&window) < precedence(&found.b)
        {
            best = [lcs, width];
            found.b = window;
        }
    };
    // SAFETY: the strands are this call's.
    unsafe {
        each_window(
            Strided::new(Span::of_mut(&mut strands), 1, long.len() as u32),
            len as u32,
            visit,
        )
    };
    Ok(LocalMatch { score: Lcs::Ratio.rank_key(best[0], len as u32, best[1]), ..found })
}

/// Each cell carries where its alignment starts, so no table is stored.
fn smith_waterman(a: &[u32], b: &[u32], weights: LocalWeights, poll: Poll) -> Result<LocalMatch> {
    let mut row = reserve::filled(a.len(), (0_u64, [0; 2]))?;
    let mut best = LocalMatch { score: 0.0, a: 0..0, b: 0..0 };
    for (j, other) in b.iter().enumerate() {
        poll()?;
        let mut diagonal = (0, [0; 2]);
        let mut left = diagonal;
        for (i, (own, above)) in a.iter().zip(&mut row).enumerate() {
            let mut cell = (
                weights.paired(diagonal.0, own == other),
                if diagonal.0 > 0 { diagonal.1 } else { [i, j] },
            );
            for (score, start) in [left, *above] {
                if score > cell.0 + u64::from(weights.gap) {
                    cell = (score - u64::from(weights.gap), start);
                }
            }
            if cell.0 as f64 > best.score {
                best =
                    LocalMatch { score: cell.0 as f64, a: cell.1[0]..i + 1, b: cell.1[1]..j + 1 };
            }
            diagonal = std::mem::replace(above, cell);
            left = cell;
        }
    }
    Ok(best)
}
