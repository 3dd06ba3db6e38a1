//! Scores of every pair, written into a NumPy array of any numeric type.

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::comparison::{Comparison, Pairs, Ready};
use crate::error::{Result, invalid};
use crate::job::JobOptions;
use crate::scorer::Settings;
use crate::texts::Texts;

/// What is written: `warpwright._scorers.Cells`.
#[derive(Clone, Copy, FromPyObject)]
pub struct Cells {
    /// For a pair that misses the cutoff.
    missed: f64,
    /// For a pair with a missing item.
    worst: f64,
    multiplier: f64,
}

/// Half goes away from zero. What an `i64` cannot hold becomes its least, as in RapidFuzz.
fn rounded(score: f64) -> i64 {
    let whole = score as i64;
    match score.abs() < i64::MAX as f64 {
        true => whole + ((score - whole as f64) * 2.0) as i64,
        false => i64::MIN,
    }
}

/// Fills `out` with a row for each of `a` and a column for each of `b`; or, unless it `is_matrix`, with
/// the score of each of `a` with the same of `b`.
#[pyfunction]
pub fn fill_scores(
    job: JobOptions,
    settings: Settings,
    cells: Cells,
    a: &Texts,
    b: &Texts,
    is_matrix: bool,
    out: &Bound<'_, PyAny>,
) -> Result<()> {
    let pairs = if is_matrix { Pairs::Grid } else { Pairs::Zip };
    let comparison = Comparison::of(&job, settings, [a, b], pairs);
    macro_rules! fill_as {
        ($round:expr => $($cell:ty),*) => {$(
            if let Ok(out) = out.cast::<PyArrayDyn<$cell>>() {
                return fill(&comparison, cells, out, |score| $round(score) as $cell);
            }
        )*};
    }
    fill_as!(f64::from => f32, f64);
    fill_as!(rounded => i8, i16, i32, i64, u8, u16, u32, u64);
    Err(PyTypeError::new_err("scores need an array of integers or floats").into())
}

fn fill<T: Element + Copy>(
    comparison: &Comparison,
    cells: Cells,
    array: &Bound<'_, PyArrayDyn<T>>,
    cast: impl Fn(f64) -> T + Sync,
) -> Result<()> {
    let mut borrowed = array.try_readwrite().map_err(invalid)?;
    let out = borrowed.as_slice_mut().map_err(invalid)?;
    let cell = |score: f64| cast(score * cells.multiplier);
    let (a, b) = (&comparison.queries.items, &comparison.choices.items);
    let is_matrix = comparison.pairs == Pairs::Grid;
    comparison.run(array.py(), |Ready { mut search, device, candidates, .. }| {
        search.scores_into(device, candidates, out, |score| cell(score.unwrap_or(cells.missed)))?;
        if out.is_empty() || a.is_complete() && b.is_complete() {
            return Ok(());
        }
        let missing = if is_matrix { b.missing() } else { &[] };
        for (index, row) in out.chunks_mut(if is_matrix { b.len() } else { 1 }).enumerate() {
            if a.get(index).is_none() || !is_matrix && b.get(index).is_none() {
                row.fill(cell(cells.worst));
            }
            missing.iter().for_each(|&column| row[column] = cell(cells.worst));
        }
        Ok(())
    })
}

/// The score of the one item of `a` with that of `b`, or `None` if it misses the cutoff.
#[pyfunction]
pub fn score(
    py: Python<'_>,
    job: JobOptions,
    settings: Settings,
    a: &Texts,
    b: &Texts,
) -> Result<Option<f64>> {
    let pair = Comparison::of(&job, settings, [a, b], Pairs::Zip);
    pair.run(py, |Ready { mut search, device, candidates, .. }| {
        Ok(search.scores(device, candidates)?.first().copied().flatten())
    })
}
