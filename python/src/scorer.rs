//! The crate's scorers and their options, as RapidFuzz names and checks them.

use std::sync::LazyLock;

use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use warpwright::_internal::Comparator;
use warpwright::fuzzy::{LocalWeights, Metric, NamedScorer, Scorer, Search, Weights};

use crate::error::{Result, invalid};

/// One of the crate's scorers, with its default options.
pub struct Row {
    pub named: NamedScorer,
    pub comparator: Comparator,
    pub is_distance: bool,
    /// The top of its scale, which is infinite if it counts.
    pub highest: f64,
}

/// The crate's table. The package knows a scorer by its index here.
pub static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |named: NamedScorer| Row {
        named,
        comparator: Comparator::new(named.scorer).expect("the default options are valid"),
        is_distance: named.scorer.is_distance(),
        highest: named.scorer.highest(),
    };
    Scorer::all().map(row).collect()
});

pub fn row(index: usize) -> Result<&'static Row> {
    ROWS.get(index).ok_or_else(|| invalid(format!("there is no scorer {index}")))
}

/// Each scorer's module and function, whether it is a distance, and the top of its scale.
#[pyfunction]
pub fn scorers() -> Vec<(&'static str, &'static str, bool, f64)> {
    ROWS.iter()
        .map(|row| (row.named.module, row.named.function, row.is_distance, row.highest))
        .collect()
}

/// Whether an index can find the pairs of this scorer.
#[pyfunction]
pub fn has_index(settings: Settings) -> bool {
    settings.scorer.has_index()
}

/// Whether the two sequences can change places.
#[pyfunction]
pub fn is_symmetric(settings: Settings) -> bool {
    settings.scorer.is_symmetric()
}

/// A cutoff or a hint of the scorer at `index`, which must be on its scale.
#[pyfunction]
pub fn on_scale(index: usize, value: &Bound<'_, PyAny>, what: &str) -> Result<f64> {
    row(index)?.on_scale(value, what)
}

impl Row {
    pub fn is_count(&self) -> bool {
        self.highest.is_infinite()
    }

    #[inline]
    pub fn on_scale(&self, value: &Bound<'_, PyAny>, what: &str) -> Result<f64> {
        if self.is_count() {
            return match value.extract::<u64>() {
                Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
                    Err(PyOverflowError::new_err(format!(
                        "{what} must be from 0 to 2**64 - 1, not {value}"
                    ))
                    .into())
                }
                Err(_) => Err(PyTypeError::new_err(format!(
                    "{what} must be an integer for a scorer that counts, not {value:?}"
                ))
                .into()),
                Ok(count) => Ok(count as f64),
            };
        }
        match value.extract::<f64>() {
            Ok(number) if (0.0..=self.highest).contains(&number) => Ok(number),
            Ok(_) => {
                Err(invalid(format!("{what} must be from 0 to {}, not {value:?}", self.highest)))
            }
            Err(_) => {
                Err(PyTypeError::new_err(format!("{what} must be a number, not {value:?}")).into())
            }
        }
    }

    /// Its settings without options or a cutoff.
    #[inline]
    pub fn settings(&'static self) -> Settings {
        Settings {
            row: self,
            scorer: self.named.scorer,
            has_options: false,
            pad: true,
            cutoff: None,
        }
    }
}

/// A scorer with its options and its cutoff.
#[derive(Clone, Copy)]
pub struct Settings {
    pub row: &'static Row,
    pub scorer: Scorer,
    /// Whether `scorer` may differ from that of its row.
    has_options: bool,
    /// Whether sequences of different lengths may be compared.
    pub pad: bool,
    pub cutoff: Option<f64>,
}

impl Settings {
    pub fn new(index: usize, options: Option<&Bound<'_, PyDict>>) -> Result<Self> {
        let mut settings = row(index)?.settings();
        for (name, value) in options.into_iter().flatten() {
            settings.set(&name.extract::<String>()?, &value)?;
        }
        Ok(settings)
    }

    /// Sets an option of the scorer's own.
    pub fn set(&mut self, name: &str, value: &Bound<'_, PyAny>) -> Result<()> {
        let NamedScorer { module, function, .. } = self.row.named;
        let known = match module {
            "Levenshtein" | "SmithWaterman" => "weights",
            "JaroWinkler" => "prefix_weight",
            "Hamming" => "pad",
            _ => "",
        };
        if name != known || known.is_empty() {
            let known = if known.is_empty() { "none" } else { known };
            let message = format!(
                "{module}.{function} got an unexpected keyword argument '{name}': its options are {known}"
            );
            return Err(PyTypeError::new_err(message).into());
        }
        let metric = match module {
            "Hamming" => return Ok(value.is_truthy().map(|pad| self.pad = pad)?),
            "JaroWinkler" => Metric::JaroWinkler(prefix_weight(value)?),
            _ if value.is_none() => return Ok(()),
            "Levenshtein" => Metric::WeightedLevenshtein(edit_weights(value)?),
            _ => Metric::SmithWaterman(local_weights(value)?),
        };
        self.scorer =
            Scorer::Metric(metric, self.scorer.metric().expect("only metrics have options").1);
        self.has_options = true;
        Ok(())
    }

    pub fn search<'a>(self) -> Search<'a> {
        self.cutoff.into_iter().fold(Search::new(self.scorer), Search::cutoff)
    }

    /// Lends `work` the scorer for small comparisons.
    #[inline]
    pub fn with_comparator<R>(&self, work: impl FnOnce(&Comparator) -> Result<R>) -> Result<R> {
        let own = self.has_options.then(|| Comparator::new(self.scorer)).transpose()?;
        work(own.as_ref().unwrap_or(&self.row.comparator))
    }
}

fn prefix_weight(value: &Bound<'_, PyAny>) -> Result<f64> {
    let weight = value.extract()?;
    let refusal = || invalid(format!("prefix_weight must be from 0 to 1, not {value:?}"));
    (0.0..=1.0).contains(&weight).then_some(weight).ok_or_else(refusal)
}

fn three<'py>(weights: &Bound<'py, PyAny>) -> Result<[Bound<'py, PyAny>; 3]> {
    let all: Vec<_> = weights.try_iter()?.take(4).collect::<PyResult<_>>()?;
    all.try_into()
        .map_err(|_| invalid(format!("weights must be three whole numbers, not {weights:?}")))
}

fn edit_weights(given: &Bound<'_, PyAny>) -> Result<Weights> {
    let [insertion, deletion, substitution] =
        three(given)?.map(|weight| match weight.extract::<f64>()? {
            weight if weight.fract() != 0.0 => {
                Err(invalid(format!("weights must be three whole numbers, not {given:?}")))
            }
            weight if (0.0..=u32::MAX.into()).contains(&weight) => Ok(weight as u32),
            _ => Err(PyOverflowError::new_err(format!(
                "each weight must be from 0 to 2**32 - 1, not {given:?}"
            ))
            .into()),
        });
    Ok(Weights::new(insertion?, deletion?, substitution?))
}

fn local_weights(given: &Bound<'_, PyAny>) -> Result<LocalWeights> {
    let [reward, mismatch, gap] = three(given)?.map(|weight| weight.extract::<i128>());
    match [reward?, mismatch?, gap?].map(i32::try_from) {
        [Ok(reward @ 1..), Ok(mismatch @ ..=0), Ok(gap @ ..=0)] => Ok(LocalWeights::new(
            reward.unsigned_abs(),
            mismatch.unsigned_abs(),
            gap.unsigned_abs(),
        )),
        _ => Err(invalid(format!(
            "weights must be above 0 for a match, at most 0 for a mismatch and a gap, and fit in 32 bits, not {given:?}"
        ))),
    }
}

/// From `warpwright._scorers.Scoring`.
impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (index, options, cutoff): (_, Option<Bound<PyDict>>, _) = object.extract()?;
        Ok(Self { cutoff, ..Self::new(index, options.as_ref())? })
    }
}
