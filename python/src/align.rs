//! Alignments of many pairs, and the edits and the local match of one.

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use warpwright::_internal::{Raw, from_fn};
use warpwright::fuzzy::{Candidates, Search};
use warpwright::lcs::{Edit, EditKind};
use warpwright::prepare::Vocabulary;

use crate::comparison::{Comparison, Pairs, Ready};
use crate::error::Result;
use crate::job::JobOptions;
use crate::pair::{SMALL_SECONDS, read_pair};
use crate::scorer::Settings;
use crate::texts::Texts;
use crate::threads::detached;

/// Each edit as RapidFuzz writes it.
fn editops<'py>(
    py: Python<'py>,
    edits: impl Iterator<Item = Edit>,
) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    for Edit { kind, a_position, b_position, .. } in edits {
        match kind {
            EditKind::Insert => list.append((intern!(py, "insert"), a_position, b_position)),
            EditKind::Delete => list.append((intern!(py, "delete"), a_position, b_position)),
            EditKind::Transpose { a_partner, b_partner } => list.append((
                intern!(py, "transpose"),
                a_position,
                b_position,
                a_partner,
                b_partner,
            )),
            _ => list.append((intern!(py, "replace"), a_position, b_position)),
        }?;
    }
    Ok(list)
}

#[pyclass(frozen, module = "warpwright._native")]
pub struct Alignments(warpwright::align::Alignments);

#[pymethods]
impl Alignments {
    /// Aligns each of `a` with the same of `b`.
    #[new]
    fn new(
        py: Python<'_>,
        job: JobOptions,
        settings: Settings,
        a: &Texts,
        b: &Texts,
    ) -> Result<Self> {
        let pairs = Comparison::of(&job, settings, [a, b], Pairs::Zip);
        pairs.run(py, |Ready { mut search, device, candidates, .. }| {
            Ok(Self(search.alignments(device, candidates)?))
        })
    }

    /// The same for the words of two collections of text.
    #[staticmethod]
    fn of_words(
        py: Python<'_>,
        job: JobOptions,
        settings: Settings,
        a: &Texts,
        b: &Texts,
    ) -> Result<Self> {
        let mut words = None;
        let (pairs, estimate) = detached(py, || {
            let mut vocabulary = Vocabulary::new();
            let mut encode = |texts: &Texts| {
                Ok::<_, crate::error::Raised>(vocabulary.encode_transcripts(&texts.items.texts()?)?)
            };
            let [a, b] = &*words.insert([encode(a)?, encode(b)?]);
            let pairs = Candidates::zip(a, b)?;
            Ok(settings.search().estimate(&pairs).map(|estimate| (pairs, estimate))?)
        })?;
        let device = job.device(py, &estimate)?;
        job.run(py, &device, &estimate, |watch| {
            Ok(Self(
                settings
                    .search()
                    .progress(|progress| watch.see(progress))
                    .alignments(&device.open, &pairs)?,
            ))
        })
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// The matches, substitutions, insertions and deletions of each pair in turn.
    fn counts<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<i64>>> {
        let of = |index: usize| {
            let counts = self.0.get(index).map(|one| one.counts()).unwrap_or_default();
            [counts.matches, counts.substitutions, counts.insertions, counts.deletions]
                .map(|count| count as i64)
        };
        Ok(detached(py, || Ok(from_fn(self.0.len(), of)?))?.into_flattened().into_pyarray(py))
    }

    fn cigars<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.0.iter().map(|one| one.cigar()))
    }

    fn editops<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyList>> {
        editops(
            py,
            self.0
                .get(index)
                .ok_or_else(|| PyIndexError::new_err("there is no such pair"))?
                .edits(),
        )
    }
}

/// Does `work` on one pair, and gives its result with the two lengths. Without a `job` a long pair gives `None`.
fn on_pair<T: Send>(
    job: Option<JobOptions>,
    settings: Settings,
    pair: [Bound<'_, PyAny>; 2],
    work: impl FnOnce(Search, &warpwright::Device, [Raw; 2]) -> warpwright::Result<T> + Send,
) -> Result<Option<(T, [usize; 2])>> {
    static CPU: std::sync::LazyLock<warpwright::Device> =
        std::sync::LazyLock::new(warpwright::Device::cpu);
    let py = pair[0].py();
    let sides = read_pair(pair)?;
    let pair = sides.each_ref().map(|items| items.all()[0]);
    let lengths = pair.map(|raw| raw.shape().0);
    settings.check_lengths(pair[0], pair[1])?;
    let Some(job) = job else {
        let longer = lengths[0].max(lengths[1]);
        let is_small = longer <= 1 << 10
            && settings.row.comparator.seconds(1, lengths[0], lengths[1]) < SMALL_SECONDS;
        return Ok(is_small
            .then(|| work(settings.search(), &CPU, pair))
            .transpose()?
            .map(|result| (result, lengths)));
    };
    let estimate = detached(py, || {
        Ok(settings.search().estimate(&Candidates::zip(&pair[..1], &pair[1..])?)?)
    })?;
    // What runs on one core starts no GPU.
    let device = if estimate.most_threads > 1 {
        job.device(py, &estimate)?
    } else {
        crate::device::Device::cpu()
    };
    job.run(py, &device, &estimate, |watch| {
        Ok(Some((
            work(settings.search().progress(|progress| watch.see(progress)), &device.open, pair)?,
            lengths,
        )))
    })
}

/// The edits of one pair, and its two lengths; see [`on_pair`].
#[pyfunction]
pub fn edits<'py>(
    job: Option<JobOptions>,
    settings: Settings,
    s1: Bound<'py, PyAny>,
    s2: Bound<'py, PyAny>,
) -> Result<Option<(Bound<'py, PyList>, usize, usize)>> {
    let py = s1.py();
    let found =
        on_pair(job, settings, [s1, s2], |mut search, device, [a, b]| search.edits(device, a, b))?;
    found.map(|(edits, [a, b])| Ok((editops(py, edits.into_iter())?, a, b))).transpose()
}

/// The score of one pair and the ends of its best parts, or nothing if it misses the cutoff; see [`on_pair`].
#[pyfunction]
pub fn local_match<'py>(
    job: Option<JobOptions>,
    settings: Settings,
    s1: Bound<'py, PyAny>,
    s2: Bound<'py, PyAny>,
) -> Result<Option<Bound<'py, PyTuple>>> {
    let py = s1.py();
    let found = on_pair(job, settings, [s1, s2], |mut search, _, [a, b]| search.local_match(a, b))?;
    Ok(match found {
        Some((Some(one), _)) => Some(
            (settings.row.number(py, one.score), one.a.start, one.a.end, one.b.start, one.b.end)
                .into_pyobject(py)?,
        ),
        Some((None, _)) => Some(PyTuple::empty(py)),
        None => None,
    })
}
