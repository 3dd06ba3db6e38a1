//! How the text layer computes each scorer.

use gpu_kernels::fuzzy::jaro::Jaro;
use gpu_kernels::fuzzy::judge::Judge;
use gpu_kernels::fuzzy::ratios::Ratios;
use gpu_kernels::lcs::Lcs;
use gpu_kernels::levenshtein::Levenshtein;
use gpu_kernels::text::form;
use gpu_kernels::text::scorer::Scorer as _;

use super::{Form, Metric, Scorer};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::text::{self, Compared, Compiled, Derived, Kernels, Listing, MAX_LEN, check_cutoff};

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
                Ok(Self::Jaro(Jaro { prefix_weight, is_distance }))
            }
            Metric::JaroWinkler(weight) => {
                Err(Error::invalid(format!("the prefix weight must be from 0 to 1, not {weight}")))
            }
        }
    }

    /// What users are shown for one of the text layer's scores, and the score for what they are shown.
    fn shown(self, score: f64) -> f64 {
        match self {
            Self::Lcs(lcs) => lcs.shown(score),
            Self::Levenshtein(levenshtein) => levenshtein.shown(score),
            Self::Jaro(jaro) => jaro.shown(score),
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
    /// What is compared in place of the sequences.
    derived: Option<Derived>,
    /// The least of the text layer's scores that passes.
    pub floor: f64,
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
        let derived = match kind {
            Kind::Ratios(ratios) => Some(ratios.reads()),
            Kind::Jaro(jaro) => Some(jaro.reads()),
            _ => (scorer == Scorer::TokenSortRatio).then_some(Derived::SortedWords),
        };
        let floor = match cutoff {
            Some(cutoff) => kind.shown(on_scale(scorer, cutoff)?),
            None => 0.0,
        };
        Ok(Self { kind, derived, floor })
    }

    /// What users are shown for one of the text layer's scores.
    pub fn shown(&self, score: f64) -> f64 {
        self.kind.shown(score)
    }

    pub fn kernels(&self, device: &Device) -> Box<dyn Kernels> {
        match self.kind {
            Kind::Lcs(lcs) => lcs.kernels(device),
            Kind::Levenshtein(levenshtein) => levenshtein.kernels(device),
            Kind::Jaro(jaro) => text::judging(device, jaro),
            Kind::Ratios(ratios) => text::judging(device, ratios),
        }
    }

    /// What its kernels read of some sequences.
    pub fn input<'a>(&self, device: &Device, compared: Compared<'a>) -> Result<Compared<'a>> {
        match self.derived {
            Some(derived) => compared.derive(device, derived),
            None => Ok(compared),
        }
    }

    /// For each pair `(a[i], b[i])`, the text layer's score if it reaches the floor, and otherwise
    /// one that does not.
    pub fn pairs(&self, device: &Device, a: Listing, b: Listing) -> Result<Vec<f64>> {
        text::check_pairs(device, &a, &b)?;
        let [a, b] = self.input(device, Compared::two(a, b))?.into_sides();
        let judged =
            |judging: Box<dyn text::Judging>| judging.pairs(device, &a, &b, self.floor)?.to_vec();
        match self.kind {
            Kind::Lcs(lcs) => text::scores(device, lcs, &a, &b, self.floor),
            Kind::Levenshtein(levenshtein) => text::scores(device, levenshtein, &a, &b, self.floor),
            Kind::Jaro(jaro) => judged(text::judging(device, jaro)),
            Kind::Ratios(ratios) => judged(text::judging(device, ratios)),
        }
    }
}
