mod bad_input;
mod candidates;
mod edits;
mod forms;
mod levenshtein;
mod long;
mod metrics;
mod profiles;
mod public_data;
mod shapes;
mod ties;
mod values;

use fixtures::oracle::{self, reported};
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use warpwright::Device;
use warpwright::fuzzy::Scorer::{self, *};
use warpwright::fuzzy::{self, Form, Match, Search, Weights};

use crate::lcs::{edited, random};

const SCORERS: [Scorer; 15] = [
    Levenshtein,
    NormalizedLevenshtein,
    Jaro,
    JaroWinkler,
    Metric(fuzzy::Metric::JaroWinkler(0.3), Form::Similarity),
    Ratio,
    QRatio,
    PartialRatio,
    TokenSortRatio,
    TokenSetRatio,
    TokenRatio,
    PartialTokenSortRatio,
    PartialTokenSetRatio,
    PartialTokenRatio,
    WRatio,
];

/// The metrics that none of those has.
const OTHER_METRICS: [fuzzy::Metric; 8] = [
    fuzzy::Metric::Osa,
    fuzzy::Metric::DamerauLevenshtein,
    fuzzy::Metric::Hamming,
    fuzzy::Metric::Prefix,
    fuzzy::Metric::Postfix,
    fuzzy::Metric::SmithWaterman(fuzzy::LocalWeights::new(3, 2, 1)),
    weighted(2, 3, 4),
    weighted(1, 2, 5),
];

const fn weighted(insertion: u32, deletion: u32, substitution: u32) -> fuzzy::Metric {
    fuzzy::Metric::WeightedLevenshtein(Weights::new(insertion, deletion, substitution))
}

/// A scorer for each ratio and each metric.
fn every_kind() -> impl Iterator<Item = Scorer> {
    SCORERS.into_iter().chain(OTHER_METRICS.map(|metric| Metric(metric, Form::Distance)))
}

/// Code points.
type Text = Vec<u32>;

fn text_of(text: &[u32]) -> String {
    text.iter().map(|&code| char::from_u32(code).unwrap()).collect()
}

fn texts_of(texts: &[Text]) -> Vec<String> {
    texts.iter().map(|text| text_of(text)).collect()
}

/// Letters with white space. The last has the highest symbols there are, and some that sort before a space.
const ALPHABETS: [&[u32]; 3] = [
    &[97, 98, 97, 98, 32],
    &[97, 98, 99, 100, 101, 102, 103, 104, 105, 65, 161, 32, 32, 9],
    &[0, 1, 0x4E2D, 0x1F600, 0x10_FFFF, 0x10_FFFE, 0x3000, 28],
];

/// A text of each length, and after each a relative: edited, cut, or with its words shuffled or repeated.
fn family(
    rng: &mut SmallRng,
    alphabet: &[u32],
    lens: impl IntoIterator<Item = usize>,
) -> Vec<Text> {
    let two = |len: usize| {
        let text = random(rng, alphabet, len);
        let mut words: Vec<&[u32]> = text.split(|&symbol| symbol == 32).collect();
        let relative = match rng.random_range(0..4) {
            0 => text.clone(),
            1 => text[len / 3..][..rng.random_range(..=len / 2)].to_vec(),
            2 => {
                words.shuffle(rng);
                words.join(&32)
            }
            _ => Vec::from_iter(words.iter().map(|_| *words.choose(rng).unwrap())).join(&32),
        };
        let rate = [0.0, 0.05, 0.2][rng.random_range(..3_usize)];
        let relative = edited(rng, alphabet, &relative, rate);
        [text, relative]
    };
    lens.into_iter().flat_map(two).collect()
}

fn best_first(scorer: Scorer, a: f64, b: f64) -> std::cmp::Ordering {
    if scorer.is_distance() { a.total_cmp(&b) } else { b.total_cmp(&a) }
}

fn triples(matches: Vec<Match>) -> Vec<(usize, usize, f64)> {
    matches.iter().map(|found| (found.query, found.target, found.score)).collect()
}

/// The right scores of some texts with each other.
struct Expected<'a> {
    scorer: Scorer,
    texts: &'a [Text],
    strings: Vec<String>,
    scores: Vec<f64>,
}

impl<'a> Expected<'a> {
    fn new(scorer: Scorer, texts: &'a [Text]) -> Self {
        let n = texts.len();
        let score = |i: usize| oracle::score(scorer, &texts[i / n], &texts[i % n]);
        Self {
            scorer,
            texts,
            strings: texts_of(texts),
            scores: (0..n * n).into_par_iter().map(score).collect(),
        }
    }

    /// Scores that some pairs have exactly, from a high one down.
    fn cutoffs(&self) -> [f64; 3] {
        let mut scores = self.scores.clone();
        scores.sort_by(|&a, &b| best_first(self.scorer, a, b));
        [self.texts.len() * 3 / 2, scores.len() / 5, scores.len() / 2].map(|at| scores[at])
    }

    fn passing(&self, query: usize, target: usize, cutoff: f64) -> Option<f64> {
        reported(self.scorer, self.scores[query * self.texts.len() + target], cutoff)
    }

    fn matches(
        &self,
        cutoff: Option<f64>,
        top: Option<usize>,
        is_within: bool,
    ) -> Vec<(usize, usize, f64)> {
        let n = self.texts.len();
        let of_query = |q: usize| {
            let wanted = (0..n).filter(|&t| !is_within || t > q || top.is_some() && t < q);
            let score = |t: usize| {
                cutoff.map_or(Some(self.scores[q * n + t]), |cutoff| self.passing(q, t, cutoff))
            };
            let mut all: Vec<_> = wanted.filter_map(|t| Some((q, t, score(t)?))).collect();
            if let Some(k) = top {
                all.sort_by(|a, b| best_first(self.scorer, a.2, b.2));
                all.truncate(k);
            }
            all
        };
        (0..n).flat_map(of_query).collect()
    }

    fn check_matrix(&self, device: &Device) {
        let n = self.texts.len();
        let scorer = self.scorer;
        let matrix =
            fuzzy::matrix(device, scorer, &self.strings, &self.strings).unwrap().to_vec().unwrap();
        assert_eq!(matrix.len(), n * n);
        for (i, (score, expected)) in matrix.iter().zip(&self.scores).enumerate() {
            assert_eq!(
                score,
                expected,
                "{scorer:?} of {:?} and {:?}",
                self.texts[i / n],
                self.texts[i % n]
            );
        }
    }

    fn check_pairs(&self, device: &Device) {
        let n = self.texts.len();
        let scorer = self.scorer;
        let (a, b): (Vec<_>, Vec<_>) =
            (0..n * n).map(|i| (&self.strings[i / n], &self.strings[i % n])).unzip();
        assert_eq!(fuzzy::scores(device, scorer, &a, &b).unwrap(), self.scores, "{scorer:?}");
        let cutoff = self.cutoffs()[1];
        let expected = self.scores.iter().map(|&score| reported(scorer, score, cutoff));
        let scores = fuzzy::scores_with_cutoff(device, scorer, &a, &b, cutoff).unwrap();
        assert_eq!(scores, Vec::from_iter(expected), "{scorer:?} at {cutoff}");
    }

    fn check_searches(&self, device: &Device) {
        let [high, middle, low] = self.cutoffs();
        let scorer = self.scorer;
        for (cutoff, top, is_within) in [
            (Some(high), None, true),
            (Some(middle), None, false),
            (None, Some(1), true),
            (Some(low), Some(3), false),
        ] {
            let search = cutoff.into_iter().fold(Search::new(scorer), Search::cutoff);
            let mut search = top.into_iter().fold(search, Search::top);
            let found = match is_within {
                true => search.run_within(device, &self.strings),
                false => search.run(device, &self.strings, &self.strings),
            };
            assert_eq!(triples(found.unwrap()), self.matches(cutoff, top, is_within), "{search:?}");
        }
    }

    fn check_every_shape(&self, device: &Device) {
        self.check_matrix(device);
        self.check_pairs(device);
        self.check_searches(device);
    }
}
