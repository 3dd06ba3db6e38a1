//! The calls that only LCS has.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use warpwright::_internal::{from_fn, with_capacity};
use warpwright::lcs::{Candidates, Score, Search};
use warpwright::prepare::{self, Vocabulary};

use crate::error::{Result, invalid};
use crate::job::JobOptions;
use crate::texts::Texts;
use crate::threads::detached;

/// Where the symbols of one longest common subsequence are, in the one item of `a` and in that of `b`.
#[pyfunction]
pub fn subsequence<'py>(
    py: Python<'py>,
    job: JobOptions,
    a: &Texts,
    b: &Texts,
) -> Result<[Bound<'py, PyArray1<i64>>; 2]> {
    let pair = [a, b]
        .map(|texts| (texts.items.present() > 0).then(|| texts.items.all()[texts.items.index(0)]));
    let [Some(a), Some(b)] = pair else { return Err(invalid("there is no pair to compare")) };
    let estimate = detached(py, || Ok(Search::new().estimate(&Candidates::zip(&[a], &[b])?)?))?;
    let device = job.device(py, &estimate)?;
    let positions = job.run(py, &device, &estimate, |watch| {
        let mut search = Search::new().progress(|progress| watch.see(progress));
        let common = search.subsequence(&device.open, a, b)?;
        let widened = |positions: &[u32]| from_fn(positions.len(), |i| i64::from(positions[i]));
        Ok([widened(&common.a_positions)?, widened(&common.b_positions)?])
    })?;
    Ok(positions.map(|side| side.into_pyarray(py)))
}

/// The precision, recall and F-measure of each of `a` against the same of `b`. With `by_words`, they are
/// text, whose words are compared.
#[pyfunction]
pub fn rouge_l<'py>(
    py: Python<'py>,
    job: JobOptions,
    a: &Texts,
    b: &Texts,
    by_words: bool,
) -> Result<[Bound<'py, PyArray1<f64>>; 3]> {
    let sides = [a, b].map(|texts| texts.items.collection(false));
    let mut words = None;
    let (pairs, estimate) = detached(py, || {
        let pairs = match by_words {
            true => {
                let mut vocabulary = Vocabulary::new();
                let [a, b] = &*words.insert([
                    vocabulary.encode(&a.items.texts()?)?,
                    vocabulary.encode(&b.items.texts()?)?,
                ]);
                Candidates::zip(a, b)
            }
            false => Candidates::zip(&sides[0], &sides[1]),
        }?;
        Ok(Search::new().estimate(&pairs).map(|estimate| (pairs, estimate))?)
    })?;
    let device = job.device(py, &estimate)?;
    let columns = job.run(py, &device, &estimate, |watch| {
        let mut search = Search::new().progress(|progress| watch.see(progress));
        let scores = search.scores(&device.open, &pairs)?;
        let column =
            |of: fn(&Score) -> f64| from_fn(scores.len(), |i| scores[i].as_ref().map_or(0.0, of));
        Ok([column(Score::precision)?, column(Score::recall)?, column(Score::f_measure)?])
    })?;
    Ok(columns.map(|column| column.into_pyarray(py)))
}

/// The same for ROUGE-Lsum of two collections of text, on the CPU. Each line is prepared as `prepare` names, if at all.
#[pyfunction]
pub fn rouge_lsum<'py>(
    py: Python<'py>,
    a: &Texts,
    b: &Texts,
    prepare: Option<&str>,
) -> Result<[Bound<'py, PyArray1<f64>>; 3]> {
    /// The pairs between two looks for Ctrl-C.
    const BATCH: usize = 1 << 12;
    let (a, b) = detached(py, || Ok((a.items.texts()?, b.items.texts()?)))?;
    let words = |lines: &[&str]| match prepare {
        Some("rouge_score_tokens") => prepare::rouge_score_tokens(lines),
        Some(_) => prepare::rouge(lines),
        None => from_fn(lines.len(), |i| lines[i].to_owned()),
    };
    let mut scores = with_capacity(a.len())?;
    for (a, b) in a.chunks(BATCH).zip(b.chunks(BATCH)) {
        scores.extend(detached(py, || Ok(warpwright::lcs::rouge_lsum(a, b, words)?))?);
        py.check_signals()?;
    }
    Ok([Score::precision, Score::recall, Score::f_measure]
        .map(|of| PyArray1::from_iter(py, scores.iter().map(of))))
}
