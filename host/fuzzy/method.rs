//! How the text layer computes each scorer.

use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::scorers::form;
use gpu_kernels::scorers::jaro::Jaro;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::scorers::levenshtein::Levenshtein;
use gpu_kernels::scorers::ratios::Ratios;
use gpu_kernels::text::scorer::BitParallel as _;

use super::{Form, Metric, Scorer};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::text::{self, Compared, Compiled, Kernels, MAX_LEN, ProfileKind, View, check_cutoff};

#[derive(Clone, Copy)]
enum Kind {
    Lcs(Lcs),
    Levenshtein(Levenshtein),
    Jaro(Jaro),
    Ratios(Ratios),
}

impl Kind {
    fn of_metric(metric: Metric, form: Form) -> Result<Self> {
        let is_distance = Scorer::Metric(metric, form).is_distance();
        let form = match form {
            Form::Distance => form::Form::Distance,
            Form::Similarity => form::Form::Similarity,
            Form::NormalizedDistance => form::Form::NormalizedDistance,
            Form::NormalizedSimilarity => form::Form::NormalizedSimilarity,
        };
        match metric {
            Metric::Levenshtein => Ok(Self::Levenshtein(Levenshtein(form))),
            Metric::Indel => Ok(Self::Lcs(Lcs::Indel(form))),
            Metric::Lcs => Ok(Self::Lcs(Lcs::Longer(form))),
            Metric::JaroWinkler(prefix_weight @ 0.0..=1.0) => {
                Ok(Self::Jaro(Jaro { prefix_weight, is_distance, merges: false }))
            }
            Metric::JaroWinkler(weight) => {
                Err(Error::invalid(format!("the prefix weight must be from 0 to 1, not {weight}")))
            }
        }
    }

    /// What users are shown for one of the text layer's scores, and the score for what they are shown.
    fn reported(self, score: f64) -> f64 {
        match self {
            Self::Lcs(lcs) => lcs.reported(score),
            Self::Levenshtein(levenshtein) => levenshtein.reported(score),
            Self::Jaro(jaro) => jaro.reported(score),
            Self::Ratios(_) => score,
        }
    }
}

/// Of the values that `scorer` can show, one that lets the same pass as `cutoff`.
fn on_scale(scorer: Scorer, cutoff: f64) -> Result<f64> {
    // Adding 0 takes the sign from a negative zero.
    let up_to = |most| check_cutoff(cutoff, most).map(|()| cutoff + 0.0);
    match scorer.metric() {
        None => up_to(100.0),
        // Such a distance is a multiple of this, which can be taken from 1 without rounding.
        Some((Metric::JaroWinkler(_), _)) if scorer.is_distance() => {
            up_to(1.0).map(|cutoff| cutoff - cutoff % (f64::EPSILON / 2.0))
        }
        Some(
            (Metric::JaroWinkler(_), _)
            | (_, Form::NormalizedDistance | Form::NormalizedSimilarity),
        ) => up_to(1.0),
        Some(_) if cutoff >= 0.0 => {
            let whole = if scorer.is_distance() { cutoff.floor() } else { cutoff.ceil() };
            Ok(whole.abs().min((2 * MAX_LEN + 1) as f64))
        }
        Some(_) => {
            let what = if scorer.is_distance() { "distance" } else { "similarity" };
            Err(Error::invalid(format!("the cutoff must be a {what} of 0 or more, not {cutoff}")))
        }
    }
}

/// A scorer and a cutoff that are valid.
pub(super) struct Method {
    kind: Kind,
    sorts_words: bool,
    /// The least of the text layer's scores that passes.
    pub threshold: f64,
}

impl Method {
    pub fn new(scorer: Scorer, cutoff: Option<f64>) -> Result<Self> {
        let kind = match scorer {
            Scorer::Ratio | Scorer::TokenSortRatio => Kind::Lcs(Lcs::Ratio),
            Scorer::QRatio => Kind::Lcs(Lcs::QuickRatio),
            Scorer::PartialRatio => Kind::Ratios(Ratios::Partial),
            Scorer::TokenSetRatio => Kind::Ratios(Ratios::TokenSet),
            Scorer::TokenRatio => Kind::Ratios(Ratios::Token),
            Scorer::PartialTokenSortRatio => Kind::Ratios(Ratios::PartialTokenSort),
            Scorer::PartialTokenSetRatio => Kind::Ratios(Ratios::PartialTokenSet),
            Scorer::PartialTokenRatio => Kind::Ratios(Ratios::PartialToken),
            Scorer::WRatio => Kind::Ratios(Ratios::Weighted),
            _ => {
                let (metric, form) = scorer.metric().expect("the others are metrics");
                Kind::of_metric(metric, form)?
            }
        };
        let threshold = match cutoff {
            Some(cutoff) => kind.reported(on_scale(scorer, cutoff)?),
            None => 0.0,
        };
        Ok(Self { kind, sorts_words: scorer == Scorer::TokenSortRatio, threshold })
    }

    /// What users are shown for one of the text layer's scores.
    pub fn reported(&self, score: f64) -> f64 {
        self.kind.reported(score)
    }

    /// The kernels for every query against every target, and what they read of those.
    pub fn plan<'a>(
        &self,
        device: &Device,
        compared: Compared<'a>,
    ) -> Result<(Box<dyn Kernels>, Compared<'a>)> {
        let (kind, compared) = self.input(device, compared, false)?;
        let kernels: Box<dyn Kernels> = match kind {
            Kind::Lcs(lcs) => lcs.kernels(device),
            Kind::Levenshtein(levenshtein) => levenshtein.kernels(device),
            Kind::Jaro(jaro) => text::judging(device, jaro),
            Kind::Ratios(ratios) => text::judging(device, ratios),
        };
        Ok((kernels, compared))
    }

    /// Its kind as that suits some sequences, and what that reads of them.
    fn input<'a>(
        &self,
        device: &Device,
        compared: Compared<'a>,
        is_zip: bool,
    ) -> Result<(Kind, Compared<'a>)> {
        let mut kind = self.kind;
        let derived = match &mut kind {
            Kind::Ratios(ratios) => ratios.reads(),
            Kind::Jaro(jaro) => {
                jaro.merges = compared.repays_places(is_zip);
                jaro.reads()
            }
            _ if self.sorts_words => ProfileKind::SortedWords,
            _ => return Ok((kind, compared)),
        };
        Ok((kind, compared.derive(device, derived)?))
    }

    /// For each pair `(a[i], b[i])`, the text layer's score if it reaches the threshold, and otherwise
    /// one that does not.
    pub fn pairs(&self, device: &Device, a: View, b: View) -> Result<Vec<f64>> {
        text::check_pairs(device, &a, &b)?;
        let (kind, compared) = self.input(device, Compared::two(a, b), true)?;
        let [a, b] = compared.into_sides();
        let judged = |judging: Box<dyn text::Judging>| {
            judging.pairs(device, &a, &b, self.threshold)?.to_vec()
        };
        match kind {
            Kind::Lcs(lcs) => text::scores(device, lcs, &a, &b, self.threshold),
            Kind::Levenshtein(levenshtein) => {
                text::scores(device, levenshtein, &a, &b, self.threshold)
            }
            Kind::Jaro(jaro) => judged(text::judging(device, jaro)),
            Kind::Ratios(ratios) => judged(text::judging(device, ratios)),
        }
    }
}
