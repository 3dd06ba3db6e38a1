//! A random sample of a collection, on the host. It affects speed, and never an answer.

use std::sync::OnceLock;

use gpu_kernels::index::filter::sketch;
use gpu_kernels::primitives::hash::Generator;
use gpu_kernels::text::Text;
use rayon::prelude::*;

use crate::Result;
use crate::text::input::View;

/// Longer sequences are left out.
const LONGEST: u32 = 1 << 16;
/// About the most symbols in a sample.
const MOST_SYMBOLS: f64 = (1 << 21) as f64;
/// Longer sequences are cut evenly.
const LONGEST_WEIGHED: usize = 512;
/// The sequences that tell how much each position of one length says.
const WITNESSES: usize = 96;

/// One sequence of a sample.
pub(super) struct Drawn {
    /// Its index in the collection.
    pub index: u32,
    pub sketch: u64,
    symbols: Vec<u32>,
}

impl Drawn {
    /// A view that is valid while this lives.
    pub fn text(&self) -> Text {
        Text::of(&self.symbols)
    }
}

/// About `count` evenly spread indices below `len`. Each is drawn at random from its own stretch.
pub(super) fn spread(len: usize, count: usize, seed: u64) -> Vec<u32> {
    let stride = len.div_ceil(count.max(1));
    let random = Generator::new(seed);
    let draw = |first: usize| {
        first as u32 + random.below(first as u64, stride.min(len - first) as u64) as u32
    };
    (0..len).step_by(stride).map(draw).collect()
}

pub(super) struct Sample {
    /// From the shortest.
    pub all: Vec<Drawn>,
    /// For each length, the information that its positions hold, as a running sum.
    information: Vec<OnceLock<Vec<f32>>>,
}

impl Sample {
    /// Up to `count` of the sequences, without the `header` of each.
    pub fn new(view: &View, header: u32, count: usize, seed: u64) -> Result<Self> {
        let count = count.min((MOST_SYMBOLS / view.lengths.mean()) as usize);
        let mut indices = spread(view.count(), count, seed);
        indices.retain(|&index| view.len_of(index as usize) <= LONGEST);
        indices.sort_by_key(|&index| view.len_of(index as usize));
        let chosen = view.select_on_host(indices.clone())?;
        let draw = |(at, index): (usize, u32)| {
            let mut symbols = chosen.raw_at(at, &mut Vec::new())?.to_words()?;
            symbols.drain(..header as usize);
            // SAFETY: the text is in host memory, and borrowed.
            Ok(Drawn { index, sketch: unsafe { sketch(Text::of(&symbols)) }, symbols })
        };
        let all = indices.into_par_iter().enumerate().with_min_len(256).map(draw);
        let all = all.collect::<Result<_>>()?;
        Ok(Self { all, information: vec![OnceLock::new(); LONGEST_WEIGHED + 1] })
    }

    /// Each length that occurs, with its count.
    pub fn lengths(&self) -> impl Iterator<Item = (u32, usize)> {
        let runs = self.all.chunk_by(|a, b| a.symbols.len() == b.symbols.len());
        runs.map(|run| (run[0].symbols.len() as u32, run.len()))
    }

    /// Cuts `len` positions into so many `segments`, none empty, that each say about as much. A start or an
    /// end that most sequences share says nothing, and as a segment would put them all in one bucket.
    pub fn cuts(&self, len: u32, segments: u32) -> Vec<u32> {
        let information = self.information.get(len as usize);
        let sums = information.map(|sums| sums.get_or_init(|| self.weigh(len as usize)));
        let mut cuts = vec![0];
        for nth in 1..segments {
            let even = (u64::from(len) * u64::from(nth) / u64::from(segments)) as u32;
            let cut = sums.map_or(even, |sums| {
                let share = sums[len as usize] * nth as f32 / segments as f32;
                let after = sums.partition_point(|&sum| sum < share).max(1);
                (after - usize::from(share - sums[after - 1] < sums[after] - share)) as u32
            });
            cuts.push(cut.clamp(cuts[cuts.len() - 1] + 1, len - (segments - nth)));
        }
        cuts.push(len);
        cuts
    }

    /// A position's information is its collision entropy: how rarely two sequences agree on it, given that
    /// they agree on the two positions before it.
    fn weigh(&self, len: usize) -> Vec<f32> {
        let first = self.all.partition_point(|drawn| drawn.symbols.len() < len);
        let first = first.min(self.all.len().saturating_sub(WITNESSES));
        let witnesses = &self.all[first..self.all.len().min(first + WITNESSES)];
        let mut sums = vec![0.0];
        let mut trigrams = Vec::new();
        for at in 0..len {
            let present =
                witnesses.iter().filter_map(|drawn| drawn.symbols.get(at.saturating_sub(2)..=at));
            trigrams.clear();
            trigrams.extend(
                present.map(|own| own.iter().fold(0, |all, &one| all << 21 ^ u64::from(one))),
            );
            trigrams.sort_unstable();
            let agreeing = |shift: u32| {
                let runs = trigrams.chunk_by(|a, b| a >> shift == b >> shift);
                runs.map(|run| run.len() * (run.len() - 1) / 2).sum::<usize>() as f32
            };
            sums.push(sums[at] + ((agreeing(21) + 8.0) / (agreeing(0) + 2.0)).ln().max(0.01));
        }
        sums
    }
}
