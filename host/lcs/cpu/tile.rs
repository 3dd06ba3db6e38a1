//! Short queries against many targets. One table serves all the targets, and the shortest queries
//! share it, so that their independent carry chains overlap in the processor.

use std::ops::Range;

use gpu_kernels::device::carry::Carries;
use gpu_kernels::lcs::advance;
use gpu_kernels::lcs::sink::{Screen, Sink};
use gpu_kernels::lcs::tuning::TILE_TARGET;
use rayon::prelude::*;

use super::masks::{MAX_WORDS, Masks};
use super::with_symbols;
use crate::lcs::collection::Piece;

/// Words that the shortest queries fill together.
const SHARED_WORDS: usize = 4;
/// Targets that one task takes.
const TARGETS: usize = 2048;

/// Compares the `short` queries, which are sorted by length, with each target that is not long.
pub unsafe fn compare_short(queries: &Piece<'_>, short: &[u32], targets: &Piece<'_>, sink: Sink) {
    let words = |query: &u32| queries.text(*query as usize).len.div_ceil(64).max(1) as usize;
    let classes = short.chunk_by(|a, b| words(a) == words(b));
    let tiles: Vec<&[u32]> =
        classes.flat_map(|class| class.chunks((SHARED_WORDS / words(&class[0])).max(1))).collect();
    let runs = targets.count().div_ceil(TARGETS);
    (0..tiles.len() * runs).into_par_iter().for_each(|task| {
        let (tile, first) = (tiles[task / runs], task % runs * TARGETS);
        let work = Work {
            queries,
            tile,
            targets,
            range: first..targets.count().min(first + TARGETS),
            sink,
        };
        // SAFETY: the caller's contract.
        unsafe {
            match (words(&tile[0]), tile.len()) {
                (1, 1) => work.run::<1, 1>(),
                (1, _) => work.run::<1, SHARED_WORDS>(),
                (2, 1) => work.run::<2, 2>(),
                (2, _) => work.run::<2, SHARED_WORDS>(),
                (3, _) => work.run::<3, 3>(),
                (4, _) => work.run::<4, 4>(),
                (5, _) => work.run::<5, 5>(),
                (6, _) => work.run::<6, 6>(),
                (7 | 8, _) => work.run::<8, 8>(),
                (9..=12, _) => work.run::<12, 12>(),
                _ => work.run::<MAX_WORDS, MAX_WORDS>(),
            }
        }
    });
}

struct Work<'a> {
    queries: &'a Piece<'a>,
    tile: &'a [u32],
    targets: &'a Piece<'a>,
    range: Range<usize>,
    sink: Sink,
}

impl Work<'_> {
    /// Runs a tile of `N` words, with `W` for each query.
    unsafe fn run<const W: usize, const N: usize>(&self) {
        // SAFETY: the caller's contract.
        Masks::<N>::with(|masks| unsafe {
            let mut queries = Vec::with_capacity(N / W);
            for (slot, &query) in self.tile.iter().enumerate() {
                let text = self.queries.text(query as usize);
                with_symbols!(text, |symbols| masks.add(slot * W * 64, symbols.iter().copied()));
                queries.push((query, text.len, Screen::new(self.sink.floor(query))));
            }
            for target in self.range.clone() {
                let (text, target) = (self.targets.text(target), target as u32);
                let may_pass = |&(query, len, screen): &(u32, u32, Screen)| {
                    self.sink.pairs(query, target)
                        && screen.passes(len.min(text.len), len + text.len)
                };
                if text.len > TILE_TARGET || !queries.iter().any(may_pass) {
                    continue;
                }
                let v = with_symbols!(text, |symbols| sweep::<W, N, _>(masks, symbols));
                for (&(query, len, screen), words) in queries.iter().zip(v.as_chunks::<W>().0) {
                    let lcs = words.iter().map(|word| word.count_zeros()).sum();
                    if screen.passes(lcs, len + text.len) {
                        self.sink.put(query, target, lcs, len + text.len);
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn sweep<const W: usize, const N: usize, S: Copy + Into<u32>>(
    masks: &Masks<'_, N>,
    rows: &[S],
) -> [u64; N] {
    let mut v = [u64::MAX; N];
    for &symbol in rows {
        for (words, matches) in
            v.as_chunks_mut::<W>().0.iter_mut().zip(masks.of(symbol).as_chunks().0)
        {
            advance(words, matches, &mut Carries::default());
        }
    }
    v
}
