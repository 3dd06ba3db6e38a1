mod bad_input;
mod derived;
mod forms;
mod levenshtein;
mod long;
mod oracle;
mod public_data;
mod shapes;
mod values;

use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use warpwright::Device;
use warpwright::fuzzy::Scorer::{self, *};
use warpwright::fuzzy::{self, Match, Search};

use crate::lcs::{edited, random};

const SCORERS: [Scorer; 15] = [
    Levenshtein,
    NormalizedLevenshtein,
    Jaro,
    JaroWinkler,
    JaroWinklerWithWeight(0.3),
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

type Text = Vec<u32>;

/// Letters with white space. The last has the highest symbols there are, and some that sort before a space.
const ALPHABETS: [&[u32]; 3] = [
    &[97, 98, 97, 98, 32],
    &[97, 98, 99, 100, 101, 102, 103, 104, 105, 65, 161, 32, 32, 9],
    &[0, 1, 0x4E2D, 0x1F600, u32::MAX, u32::MAX - 1, 0x3000, 28],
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

fn reaches(scorer: Scorer, score: f64, cutoff: f64) -> bool {
    if scorer.is_distance() { score <= cutoff } else { score >= cutoff }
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
    scores: Vec<f64>,
}

impl<'a> Expected<'a> {
    fn new(scorer: Scorer, texts: &'a [Text]) -> Self {
        let n = texts.len();
        let score = |i: usize| oracle::score(scorer, &texts[i / n], &texts[i % n]);
        Self { scorer, texts, scores: (0..n * n).into_par_iter().map(score).collect() }
    }

    /// Scores that some pairs have exactly, from a high one down.
    fn cutoffs(&self) -> [f64; 3] {
        let mut scores = self.scores.clone();
        scores.sort_by(|&a, &b| best_first(self.scorer, a, b));
        [self.texts.len() * 3 / 2, scores.len() / 5, scores.len() / 2].map(|at| scores[at])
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
            let mut all: Vec<_> = wanted.map(|t| (q, t, self.scores[q * n + t])).collect();
            all.retain(|found| cutoff.is_none_or(|cutoff| reaches(self.scorer, found.2, cutoff)));
            if let Some(k) = top {
                all.sort_by(|a, b| best_first(self.scorer, a.2, b.2));
                all.truncate(k);
            }
            all
        };
        (0..n).flat_map(of_query).collect()
    }

    fn check_matrix(&self, device: &Device) {
        let (n, scorer) = (self.texts.len(), self.scorer);
        let matrix =
            fuzzy::matrix(device, scorer, self.texts, self.texts).unwrap().to_vec().unwrap();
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
        let (n, scorer) = (self.texts.len(), self.scorer);
        let (a, b): (Vec<_>, Vec<_>) =
            (0..n * n).map(|i| (&self.texts[i / n], &self.texts[i % n])).unzip();
        assert_eq!(fuzzy::scores(device, scorer, &a, &b).unwrap(), self.scores, "{scorer:?}");
        let cutoff = self.cutoffs()[1];
        let expected =
            self.scores.iter().map(|&score| reaches(scorer, score, cutoff).then_some(score));
        let scores = fuzzy::scores_with_cutoff(device, scorer, &a, &b, cutoff).unwrap();
        assert_eq!(scores, Vec::from_iter(expected), "{scorer:?} at {cutoff}");
    }

    fn check_searches(&self, device: &Device) {
        let ([high, middle, low], scorer) = (self.cutoffs(), self.scorer);
        for (cutoff, top, is_within) in [
            (Some(high), None, true),
            (Some(middle), None, false),
            (None, Some(1), true),
            (Some(low), Some(3), false),
        ] {
            let search = cutoff.into_iter().fold(Search::new(scorer), Search::cutoff);
            let mut search = top.into_iter().fold(search, Search::top);
            let found = match is_within {
                true => search.run_within(device, self.texts),
                false => search.run(device, self.texts, self.texts),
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
