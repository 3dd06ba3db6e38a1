//! What can be asked of a scorer, and how the engine runs it.

use std::mem::discriminant;

use gpu_kernels::multipass::ProfileKind;
use gpu_kernels::scorers::distance::Distance;
use gpu_kernels::scorers::form::DISTANCE_LIMIT;

use super::table::{METRICS, RATIOS};
use super::{Form, Metric, Scorer, Weights};
use crate::error::check_limit;
use crate::text::{self, Candidates, Cutoff, Method, Scale, Scoring, SealedScoring, Verifier};
use crate::{Error, Result};

const FORMS: [(&str, Form); 4] = [
    ("distance", Form::Distance),
    ("similarity", Form::Similarity),
    ("normalized_distance", Form::NormalizedDistance),
    ("normalized_similarity", Form::NormalizedSimilarity),
];

/// A search by any [`Scorer`]. [`Search`](crate::Search) has its calls.
pub type Search<'a> = text::Search<'a, Scorer>;

/// A match of a [`Search`].
pub type Match = text::Match<f64>;

impl Search<'_> {
    /// A search that keeps every pair.
    pub fn new(scorer: Scorer) -> Self {
        Self::by(scorer)
    }
}

/// A scorer with the names that RapidFuzz has for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedScorer {
    /// `fuzz` for a ratio, and otherwise the metric, such as `Levenshtein`.
    pub module: &'static str,
    /// The ratio or the form, such as `WRatio` or `normalized_distance`.
    pub function: &'static str,
    /// The scorer, with RapidFuzz's default options.
    pub scorer: Scorer,
}

impl Scorer {
    /// Every ratio, and every metric in every form.
    pub fn all() -> impl Iterator<Item = NamedScorer> {
        let named = |module, function, scorer| NamedScorer { module, function, scorer };
        let ratios = RATIOS.iter().map(move |&(function, scorer)| named("fuzz", function, scorer));
        ratios.chain(METRICS.iter().flat_map(move |&(module, metric)| {
            FORMS.map(|(function, form)| named(module, function, Self::Metric(metric, form)))
        }))
    }

    /// The best score there is: 100 for the ratios, 0 for distances, infinity for a [`Form::Similarity`]
    /// that counts, and 1 for the other similarities.
    pub fn perfect(self) -> f64 {
        if self.is_distance() { 0.0 } else { self.highest() }
    }

    /// The top of its scale: 100, 1, or infinity if its scores are counts.
    pub fn highest(self) -> f64 {
        match self.metric() {
            None => 100.0,
            Some((Metric::JaroWinkler(_), _)) => 1.0,
            Some((_, form)) if form.is_normalized() => 1.0,
            Some(_) => f64::INFINITY,
        }
    }

    /// Whether a lower score is better. A cutoff is then the most that passes.
    pub fn is_distance(self) -> bool {
        matches!(self.metric(), Some((_, Form::Distance | Form::NormalizedDistance)))
    }

    /// Whether a query and a target can change places without changing their score.
    pub fn is_symmetric(self) -> bool {
        !matches!(self, Self::Metric(Metric::WeightedLevenshtein(w), _) if w.insertion != w.deletion)
    }

    /// Whether it finds the words in a text by itself, as the token ratios and `WRatio` do.
    pub fn splits_words(self) -> bool {
        matches!(self.verifier().reads(), Some(ProfileKind::SortedWords | ProfileKind::Words))
    }

    /// Whether a search under a tight cutoff can use an exact index, and need not compare all pairs.
    pub fn has_index(self) -> bool {
        self.verifier().edits().is_some()
    }

    pub(super) fn scale(self) -> Scale {
        Scale { top: self.highest(), is_distance: self.is_distance() }
    }

    /// Its kernels, for no input in particular.
    fn verifier(self) -> Box<dyn Verifier> {
        self.row(&|| false).1
    }

    /// The metric and the form that it stands for, each in its plainest spelling. A ratio has none.
    pub fn metric(self) -> Option<(Metric, Form)> {
        const PLAIN: Weights = Weights::new(1, 1, 1);
        const INDEL: Weights = Weights::new(1, 1, 2);
        Some(match self {
            Self::Levenshtein => (Metric::Levenshtein, Form::Distance),
            Self::NormalizedLevenshtein => (Metric::Levenshtein, Form::NormalizedSimilarity),
            Self::Jaro => (Metric::JaroWinkler(0.0), Form::Similarity),
            Self::JaroWinkler => (Metric::JaroWinkler(0.1), Form::Similarity),
            Self::Metric(Metric::WeightedLevenshtein(PLAIN), form) => (Metric::Levenshtein, form),
            Self::Metric(Metric::WeightedLevenshtein(INDEL), form) => (Metric::Indel, form),
            Self::Metric(metric, form) => (metric, form),
            _ => return None,
        })
    }

    /// Refuses options that make no sense, and input that the scorer cannot take.
    pub(crate) fn check(self, longest: u32, has_tokens: bool) -> Result<()> {
        let exact = |what, most: u64| check_limit(what, most as usize, DISTANCE_LIMIT as usize - 1);
        match self.metric() {
            Some((Metric::JaroWinkler(weight), _)) if !(0.0..=1.0).contains(&weight) => {
                Err(Error::invalid(format!("the prefix weight must be from 0 to 1, not {weight}")))
            }
            Some((Metric::WeightedLevenshtein(weights), _)) => {
                let most = weights.maximum(longest, 0) + weights.maximum(0, longest);
                exact("the greatest weighted distance", most)
            }
            Some((Metric::SmithWaterman(weights), _)) if weights.reward == 0 => {
                Err(Error::invalid("the reward of a match must be above 0"))
            }
            Some((Metric::SmithWaterman(weights), _)) => {
                exact("the greatest local score", weights.maximum(longest, longest))
            }
            None if has_tokens && self.splits_words() => Err(Error::invalid(format!(
                "{self:?} splits text into words, and tokens have no white space: pass the text \
                 itself, or compare tokens by a scorer such as the ratio or Levenshtein"
            ))),
            _ => Ok(()),
        }
    }
}

/// Two spellings of one scorer are equal.
impl PartialEq for Scorer {
    fn eq(&self, other: &Self) -> bool {
        match (self.metric(), other.metric()) {
            (None, None) => discriminant(self) == discriminant(other),
            (own, others) => own == others,
        }
    }
}

impl Scoring for Scorer {
    type Score = f64;

    #[inline]
    fn score(value: f64, _lengths: impl FnOnce() -> (u32, u32)) -> f64 {
        value
    }
}

impl SealedScoring for Scorer {
    fn is_symmetric(&self) -> bool {
        Self::is_symmetric(*self)
    }

    fn method(self, cutoff: Option<f64>, candidates: &Candidates) -> Result<Method> {
        self.check(candidates.longest(), candidates.has_tokens())?;
        let cutoff = Cutoff::new(cutoff, self.scale())?;
        let (cost, verifier) = self.row(&|| candidates.repays_position_index());
        Ok(Method::new(verifier, cutoff, cost))
    }
}
