//! Searches, with their matches as compressed rows, and the calls that group or drop records.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use warpwright::_internal::{fits_host, from_fn, push};
use warpwright::fuzzy::{Candidates, Match};

use crate::comparison::{Comparison, Pairs, Ready};
use crate::error::{Result, invalid};
use crate::job::JobOptions;
use crate::rows::rows;
use crate::scorer::Settings;
use crate::texts::Texts;

type NumpyVector<'py, T> = Bound<'py, PyArray1<T>>;
type CompressedRows<'py> = (NumpyVector<'py, i64>, NumpyVector<'py, i64>, NumpyVector<'py, f64>);

/// The matches of each query among `choices`, in order of choice or, with `top`, best first.
///
/// Without `queries`, `pairing` says with which other choices each is compared: `all`, `others` or `later`.
#[pyfunction]
pub fn search<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    queries: Option<&Texts>,
    choices: &Texts,
    top: Option<usize>,
    pairing: &str,
) -> Result<CompressedRows<'py>> {
    let (has_earlier, has_itself) = match (queries, pairing, top) {
        (Some(_), ..) | (_, "all", _) => (true, true),
        (_, "others", _) => (true, false),
        (_, "later", None) => (false, false),
        _ => return Err(invalid(format!("there is no pairing {pairing:?}"))),
    };
    // A symmetric scorer compares each pair once, and the matches are mirrored.
    let is_mirrored =
        queries.is_none() && has_earlier && top.is_none() && settings.scorer.is_symmetric();
    let is_within = is_mirrored || !has_earlier || !has_itself && top.is_some();
    let pairs = if is_within { Pairs::Within } else { Pairs::Grid };
    let queries = queries.unwrap_or(choices);
    let (a, b) = (&queries.items, &choices.items);
    if settings.cutoff.is_none() && has_earlier {
        // Every pair passes, and each is held as a match and in the rows at once.
        let count = a.present.len().saturating_mul(b.present.len().min(top.unwrap_or(usize::MAX)));
        fits_host(count.saturating_mul(size_of::<Match>() + size_of::<(i64, f64)>()))?;
    }
    let comparison =
        Comparison { job: &job, settings, queries, choices, pairs, skips_missing: true };
    let (starts, targets, scores) =
        comparison.run(py, |Ready { search, device, candidates, queries }| {
            let mut search = top.into_iter().fold(search, |search, k| search.top(k));
            let found = search.matches(device, candidates)?;
            let given = found.iter().filter(|one| has_itself || one.query != one.target);
            let given = given.map(|one| (a.index(one.query), b.index(one.target), one.score));
            if !is_mirrored {
                return rows(a.len(), given);
            }
            let own = match has_itself {
                true => search
                    .scores(&warpwright::Device::cpu(), &Candidates::zip(queries, queries)?)?,
                false => Vec::new(),
            };
            let own = b
                .present
                .iter()
                .zip(&own)
                .filter_map(|(&index, &score)| Some((index, index, score?)));
            let mirrored = given.clone().map(|(query, target, score)| (target, query, score));
            rows(b.len(), mirrored.chain(own).chain(given))
        })?;
    Ok((starts.into_pyarray(py), targets.into_pyarray(py), scores.into_pyarray(py)))
}

/// The comparison of `texts` with each other. A missing one is blank, so it matches nothing.
fn within<'a>(job: &'a JobOptions, settings: Settings, texts: &'a Texts) -> Comparison<'a> {
    Comparison {
        job,
        settings,
        queries: texts,
        choices: texts,
        pairs: Pairs::Within,
        skips_missing: false,
    }
}

/// For each of `texts`, the first of those that matches connect it with.
#[pyfunction]
pub fn groups<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    texts: &Texts,
) -> Result<NumpyVector<'py, i64>> {
    let labels = within(&job, settings, texts).run(
        py,
        |Ready { mut search, device, queries, .. }| {
            let labels = search.groups(device, queries)?.labels()?;
            Ok(from_fn(labels.len(), |record| labels[record] as i64)?)
        },
    )?;
    Ok(labels.into_pyarray(py))
}

/// Those of `texts` that match no earlier one that is kept.
#[pyfunction]
pub fn keep_first<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    texts: &Texts,
) -> Result<NumpyVector<'py, i64>> {
    let kept = within(&job, settings, texts).run(
        py,
        |Ready { mut search, device, queries, .. }| {
            let mut kept = Vec::new();
            search
                .keep_first(device, queries)?
                .kept()
                .try_for_each(|record| push(&mut kept, record as i64))?;
            Ok(kept)
        },
    )?;
    Ok(kept.into_pyarray(py))
}
