//! The calls that only LCS has.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use warpwright::_internal::{MixedCollection, Raw, SymbolKind, from_fn};
use warpwright::lcs::{Candidates, Score, Search};
use warpwright::prepare::Vocabulary;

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
    let pair =
        [a, b].map(|texts| texts.items.present.first().and_then(|&index| texts.items.get(index)));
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
    let mut words = [Vec::new(), Vec::new()];
    let mut sides = None;
    let (pairs, estimate) = detached(py, || {
        let mut vocabulary = Vocabulary::new();
        let [a_words, b_words] = &mut words;
        let [a, b] = sides.insert(match by_words {
            true => {
                [word_ids(a, &mut vocabulary, a_words)?, word_ids(b, &mut vocabulary, b_words)?]
            }
            false => [a.items.collection(false)?, b.items.collection(false)?],
        });
        let pairs = Candidates::zip(&*a, &*b)?;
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

/// The words of each text as token ids, which are stored in `ids`.
fn word_ids<'a>(
    texts: &Texts,
    vocabulary: &mut Vocabulary,
    ids: &'a mut Vec<Vec<u32>>,
) -> Result<MixedCollection<'a>> {
    *ids = vocabulary.encode(&texts.items.texts()?)?;
    Ok(MixedCollection {
        sequences: from_fn(ids.len(), |i| Raw::Words(&ids[i]))?,
        kind: SymbolKind::Token,
    })
}
