//! Searches, with their matches as compressed rows, and the calls that group or drop records.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use warpwright::_internal::{fits_host, from_fn, push};
use warpwright::fuzzy::{Candidates, Match};

use crate::comparison::{Comparison, Pairs, Ready};
use crate::error::{Result, invalid};
use crate::items::Items;
use crate::job::JobOptions;
use crate::rows::rows;
use crate::scorer::Settings;
use crate::texts::Texts;

pub type NumpyVector<'py, T> = Bound<'py, PyArray1<T>>;
type CompressedRows<'py> = (NumpyVector<'py, i64>, NumpyVector<'py, i64>, NumpyVector<'py, f64>);

/// The number of each item's blocking key. A negative one matches nothing.
pub type KeyNumbers<'py> = PyReadonlyArray1<'py, i64>;

/// The keys of `count` items, given the `index` of each.
pub fn keys_at(
    numbers: &KeyNumbers,
    count: usize,
    index: impl Fn(usize) -> usize + Sync + Send,
) -> Result<Vec<Option<i64>>> {
    let numbers = numbers.as_slice().map_err(PyErr::from)?;
    Ok(from_fn(count, |at| numbers.get(index(at)).copied().filter(|&number| number >= 0))?)
}

/// The matches of each query among `choices`, in order of choice or, with `top`, best first.
///
/// Without `queries`, `pairing` says with which other choices each is compared: `all`, `others` or `later`.
/// `by` has the keys of the queries and of the choices.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "they are those of the Python function")]
pub fn search<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    queries: Option<&Texts>,
    choices: &Texts,
    top: Option<usize>,
    pairing: &str,
    by: Option<(KeyNumbers, KeyNumbers)>,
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
    let present = |numbers, items: &Items| keys_at(numbers, items.present(), |at| items.index(at));
    let keys = match &by {
        Some((own, others)) => Some([present(own, a)?, present(others, b)?]),
        None => None,
    };
    let keys = keys.as_ref().map(|keys| keys.each_ref().map(Vec::as_slice));
    if settings.cutoff.is_none() && has_earlier && keys.is_none() {
        // Every pair passes, and each is held as a match and in the rows at once.
        let count = a.present().saturating_mul(b.present().min(top.unwrap_or(usize::MAX)));
        fits_host(count.saturating_mul(size_of::<Match>() + size_of::<(i64, f64)>()))?;
    }
    let comparison =
        Comparison { job: &job, settings, queries, choices, pairs, skips_missing: true, keys };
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
            let has_key = |at: &usize| keys.is_none_or(|[keys, _]| keys[*at].is_some());
            let own = (0..own.len())
                .filter(has_key)
                .filter_map(|at| Some((b.index(at), b.index(at), own[at]?)));
            let mirrored = given.clone().map(|(query, target, score)| (target, query, score));
            rows(b.len(), mirrored.chain(own).chain(given))
        })?;
    Ok((starts.into_pyarray(py), targets.into_pyarray(py), scores.into_pyarray(py)))
}

/// Does `work` on the comparison of `texts` with each other. A missing one is blank, so it matches nothing.
fn within<'py>(
    py: Python<'py>,
    job: &JobOptions,
    settings: Settings,
    texts: &Texts,
    by: Option<KeyNumbers>,
    work: impl FnOnce(Ready) -> Result<Vec<i64>> + Send,
) -> Result<NumpyVector<'py, i64>> {
    let keys = by.map(|numbers| keys_at(&numbers, texts.items.len(), |at| at)).transpose()?;
    let keys = keys.as_deref().map(|keys| [keys; 2]);
    let comparison =
        Comparison { keys, ..Comparison::of(job, settings, [texts; 2], Pairs::Within) };
    Ok(comparison.run(py, work)?.into_pyarray(py))
}

/// For each of `texts`, the first of those that matches connect it with.
#[pyfunction]
pub fn groups<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    texts: &Texts,
    by: Option<KeyNumbers>,
) -> Result<NumpyVector<'py, i64>> {
    within(py, &job, settings, texts, by, |Ready { mut search, device, candidates, .. }| {
        let labels = search.groups_of(device, candidates)?.labels()?;
        Ok(from_fn(labels.len(), |record| labels[record] as i64)?)
    })
}

/// Those of `texts` that match no earlier one that is kept.
#[pyfunction]
pub fn keep_first<'py>(
    py: Python<'py>,
    job: JobOptions,
    settings: Settings,
    texts: &Texts,
    by: Option<KeyNumbers>,
) -> Result<NumpyVector<'py, i64>> {
    within(py, &job, settings, texts, by, |Ready { mut search, device, candidates, .. }| {
        let mut kept = Vec::new();
        search
            .keep_first_of(device, candidates)?
            .kept()
            .try_for_each(|record| push(&mut kept, record as i64))?;
        Ok(kept)
    })
}
