//! The crate's scorers, as the package names them.

use pyo3::prelude::*;
use warpwright::fuzzy::{Metric, NamedScorer, Scorer, Search, Weights};

use crate::error::invalid;

/// Each scorer's module and function, whether it is a distance, and the top of its scale.
#[pyfunction]
pub fn scorers() -> Vec<(&'static str, &'static str, bool, f64)> {
    let row = |one: NamedScorer| {
        (one.module, one.function, one.scorer.is_distance(), one.scorer.highest())
    };
    Scorer::all().map(row).collect()
}

/// Whether an index can find the pairs of this scorer.
#[pyfunction]
pub fn has_index(settings: Settings) -> bool {
    settings.scorer.has_index()
}

/// `warpwright._scorers.Scoring`, as it is written.
#[derive(FromPyObject)]
struct Fields {
    module: String,
    function: String,
    prefix_weight: Option<f64>,
    weights: Option<[u32; 3]>,
    pad: bool,
    cutoff: Option<f64>,
}

/// A scorer with its options and its cutoff.
#[derive(Clone, Copy)]
pub struct Settings {
    pub scorer: Scorer,
    /// Whether sequences of different lengths may be compared.
    pub pad: bool,
    pub cutoff: Option<f64>,
}

impl Settings {
    pub fn search<'a>(self) -> Search<'a> {
        self.cutoff.into_iter().fold(Search::new(self.scorer), Search::cutoff)
    }
}

impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Fields { module, function, prefix_weight, weights, pad, cutoff } = object.extract()?;
        let named = Scorer::all().find(|one| one.module == module && one.function == function);
        let named =
            named.ok_or_else(|| invalid(format!("there is no scorer {module}.{function}")))?;
        let weighted = |[a, b, c]: [u32; 3]| Metric::WeightedLevenshtein(Weights::new(a, b, c));
        let with_options = prefix_weight.map(Metric::JaroWinkler).or(weights.map(weighted));
        let scorer = match (with_options, named.scorer.metric()) {
            (Some(metric), Some((_, form))) => Scorer::Metric(metric, form),
            _ => named.scorer,
        };
        Ok(Self { scorer, pad, cutoff })
    }
}
