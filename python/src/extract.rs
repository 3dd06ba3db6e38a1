//! The best choices of one query, read from Python's objects a few at a time.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use warpwright::_internal::{Comparator, SymbolKind, push};

use crate::error::Result;
use crate::items::{Items, Naming, is_missing};
use crate::pair::SMALL_SECONDS;
use crate::prepare::Preparation;
use crate::scorer::Settings;
use crate::threads::detached;
use crate::tokens::Tokens;

/// The choices that are read ahead, where nothing can tell that they are.
const AHEAD: usize = 128;
/// A list that would take this thread longer than this is left to a job, if the caller allows that.
const DIRECT_SECONDS: f64 = 0.03;
/// How long the GIL is held before other threads get a turn. It is Python's own interval.
const TURN: Duration = Duration::from_millis(5);

/// A choice, its score and its position.
type Found<'py> = (Bound<'py, PyAny>, f64, usize);
/// The same, with the score as Python's number.
type Reported<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, usize);

/// One query's search.
struct Extraction<'a, 'py> {
    settings: Settings,
    comparator: &'a Comparator,
    query: Items,
    limit: usize,
    found: Vec<Found<'py>>,
    /// The score that a choice must beat, once there are enough.
    bar: Option<f64>,
}

/// Sorts the best to the front, with ties in order, and drops those past the `limit`.
fn keep_best(found: &mut Vec<Found>, limit: usize, is_distance: bool) {
    found.sort_by(|a, b| if is_distance { a.1.total_cmp(&b.1) } else { b.1.total_cmp(&a.1) });
    found.truncate(limit);
}

impl<'py> Extraction<'_, 'py> {
    /// Compares some `choices` that start at position `first`, and tells whether no later one can matter.
    fn take(
        &mut self,
        py: Python<'py>,
        choices: &Items,
        first: usize,
        object: impl Fn(usize) -> Bound<'py, PyAny>,
    ) -> Result<bool> {
        let Self { settings, comparator, limit, .. } = *self;
        let query = self.query.all()[0];
        if choices.kind() == SymbolKind::Token {
            comparator.check_tokens()?;
        }
        if !settings.pad {
            (0..choices.len())
                .filter_map(|at| choices.get(at))
                .try_for_each(|choice| settings.check_lengths(query, choice))?;
        }
        let is_distance = settings.row.is_distance;
        let mut outcome = Ok(());
        let poll = &|| {
            // SAFETY: the comparator calls this on the calling thread, which is attached.
            if unsafe { pyo3::ffi::PyErr_CheckSignals() } == 0 {
                Ok(())
            } else {
                Err(warpwright::Error::Cancelled)
            }
        };
        let compared = comparator.compare(
            (query, choices.all()),
            settings.cutoff,
            self.bar,
            poll,
            |at, score| {
                let beats = |bar: f64| if is_distance { score < bar } else { score > bar };
                if self.bar.is_none_or(beats) && choices.get(at).is_some() && outcome.is_ok() {
                    outcome = push(&mut self.found, (object(at), score, first + at));
                    if self.found.len() >= limit.saturating_add(limit / 8) {
                        keep_best(&mut self.found, limit, is_distance);
                        self.bar = self.found.last().map(|last| last.1);
                    }
                }
                self.bar
            },
        );
        if compared == Err(warpwright::Error::Cancelled) {
            return Err(PyErr::fetch(py).into());
        }
        compared.and(outcome)?;
        Ok(self.bar == Some(if is_distance { 0.0 } else { settings.row.highest }))
    }
}

/// The `limit` best of `choices` for a `query` that has been processed, each with its score and its position.
/// Without a limit they are in their own order. With one it is `None` if a list is better left to a job: it has a
/// very long pair, or the search `may_leave` and is too long for one thread.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "they are those of the Python function")]
pub fn extract<'py>(
    index: usize,
    options: Option<&Bound<'py, PyDict>>,
    query: Bound<'py, PyAny>,
    choices: &Bound<'py, PyAny>,
    processor: Option<&Bound<'py, PyAny>>,
    limit: Option<usize>,
    cutoff: Option<&Bound<'py, PyAny>>,
    first: usize,
    may_leave: bool,
) -> Result<Option<Vec<Reported<'py>>>> {
    let py = choices.py();
    let mut settings = Settings::new(index, options)?;
    settings.cutoff =
        cutoff.map(|cutoff| settings.row.on_scale(cutoff, "score_cutoff")).transpose()?;
    let tokens = Tokens::default();
    let mut asked = Items::new(Naming::Argument("the query"));
    if is_missing(&query) {
        return Err(asked.wrong_type(&query, "a string or another sequence").into());
    }
    asked.push_object(query, &tokens)?;
    let preparation = processor.and_then(Preparation::of);
    let is_listed =
        choices.is_exact_instance_of::<PyList>() || choices.is_exact_instance_of::<PyTuple>();
    let ahead = if is_listed && processor.is_some() == preparation.is_some() { AHEAD } else { 1 };
    settings.with_comparator(|comparator| {
        if asked.kind() == SymbolKind::Token {
            comparator.check_tokens()?;
        }
        let mut search = Extraction {
            settings,
            comparator,
            query: asked,
            limit: limit.unwrap_or(usize::MAX),
            found: Vec::new(),
            bar: None,
        };
        let mut read = Items::new(Naming::Collection("choices", first));
        read.reserve(ahead)?;
        let mut given = Vec::new();
        let mut rest = choices.try_iter()?;
        let list = choices.cast_exact::<PyList>().ok().filter(|_| processor.is_none());
        let mut done = first;
        let mut turn = None;
        while limit != Some(0) {
            read.naming = Naming::Collection("choices", done);
            let outcome: Result<()> = match list {
                Some(list) => read.push_listed(list, done - first, ahead, &tokens),
                None => rest.by_ref().take(ahead).try_for_each(|choice| {
                    let choice = choice?;
                    let Some(processor) = processor else {
                        return read.push_object(choice, &tokens);
                    };
                    given.push(choice.clone());
                    match preparation {
                        _ if is_missing(&choice) => read.push_object(choice, &tokens),
                        Some(own) => read.push_string(own.apply(
                            &read.text_of(&choice, !own.keeps_marks)?.unwrap_or_default(),
                        )?),
                        None => match processor.call1((choice,))? {
                            processed if is_missing(&processed) => Err(read
                                .wrong_type(&processed, "a sequence from the processor")
                                .into()),
                            processed => read.push_object(processed, &tokens),
                        },
                    }
                }),
            };
            if ahead == AHEAD && limit.is_some() {
                let lengths = read.all().iter().map(|raw| raw.bytes().len());
                let seconds = |pairs, len| {
                    comparator.seconds(pairs, search.query.all()[0].bytes().len(), len)
                };
                let has_long_pair = seconds(1, lengths.clone().max().unwrap_or(0)) > SMALL_SECONDS;
                if has_long_pair
                    || may_leave
                        && done == first
                        && seconds(choices.len()?, lengths.sum::<usize>() / read.len().max(1))
                            > DIRECT_SECONDS
                {
                    return Ok(None);
                }
            }
            let object =
                |at: usize| given.get(at).unwrap_or_else(|| read.object(at).bind(py)).clone();
            // A fault in what was only read ahead of a perfect choice is no fault.
            if search.take(py, &read, done, object)? || outcome.map(|()| read.len() < ahead)? {
                break;
            }
            done += read.len();
            read.clear(py);
            given.clear();
            if done.is_multiple_of(AHEAD) && turn.get_or_insert_with(Instant::now).elapsed() > TURN
            {
                detached(py, || Ok(()))?;
                turn = None;
            }
            py.check_signals()?;
        }
        read.clear(py);
        if let Some(limit) = limit {
            keep_best(&mut search.found, limit, settings.row.is_distance);
        }
        Ok(Some(
            search
                .found
                .into_iter()
                .map(|(choice, score, at)| (choice, settings.row.number(py, score), at))
                .collect(),
        ))
    })
}
