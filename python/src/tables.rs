//! Linking and deduplicating tables, whose columns and keys the package has read.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use warpwright::_internal::from_fn;
use warpwright::Device;
use warpwright::tables::{
    self, Clustering, Clusters, Column, ColumnScorer, Frequencies, Linker, Records, TfIdf,
};

use crate::error::{Result, invalid};
use crate::job::JobOptions;
use crate::scorer::Settings;
use crate::search::{KeyNumbers, NumpyVector, keys_at};
use crate::texts::Texts;
use crate::threads::detached;

/// The left row, the right row and the score of each pair.
type Pairs<'py> = (NumpyVector<'py, i64>, NumpyVector<'py, i64>, NumpyVector<'py, f64>);
type GivenPairs<'py> =
    (PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f64>);
type Counts<'py> = Option<PyReadonlyArray1<'py, u64>>;

/// `warpwright._linking.ReadColumn`.
#[derive(FromPyObject)]
struct ReadColumn<'py> {
    left: Bound<'py, Texts>,
    /// One table has none.
    right: Option<Bound<'py, Texts>>,
    /// Without one, the column is scored by TF-IDF.
    scoring: Option<Settings>,
    ngram_range: (usize, usize),
    weight: f64,
    /// As [`frequencies`] gives them, if these cells are a part of a larger table.
    frequencies: Option<(u64, PyReadonlyArray1<'py, u64>)>,
}

/// `warpwright._linking.ReadTable`.
#[derive(FromPyObject)]
pub struct ReadTable<'py> {
    columns: Vec<ReadColumn<'py>>,
    /// For each way to block, the keys of each table.
    ways: Vec<Vec<KeyNumbers<'py>>>,
    counts: Counts<'py>,
}

impl ReadColumn<'_> {
    fn scorer(&self) -> Result<ColumnScorer> {
        match self.scoring {
            Some(Settings { pad: false, .. }) => {
                Err(invalid("the cells of a table differ in length, so pad must be true"))
            }
            Some(settings) => Ok(settings.scorer.into()),
            None => Ok(TfIdf::range(self.ngram_range.0, self.ngram_range.1).into()),
        }
    }

    fn frequencies(&self) -> Result<Option<Frequencies>> {
        let Some((texts, grams)) = &self.frequencies else { return Ok(None) };
        let grams = slice(grams)?.as_chunks().0;
        Ok(Some(
            Frequencies { texts: *texts, grams: from_fn(grams.len(), |at| grams[at])? }.merged(),
        ))
    }
}

impl ReadTable<'_> {
    /// Does `work` on the records, with the device that suits them.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: &JobOptions,
        linker: impl Fn() -> Linker<'static> + Sync,
        work: impl FnOnce(Linker, &Device, &Records) -> warpwright::Result<T> + Send,
    ) -> Result<T> {
        let mut columns = Vec::new();
        for column in &self.columns {
            let [left, right] = [Some(&column.left), column.right.as_ref()]
                .map(|texts| texts.map(|texts| texts.get().items.collection(false)));
            columns.push((
                left.expect("it is given"),
                right,
                column.scorer()?,
                column.weight,
                column.frequencies()?,
            ));
        }
        let keys = |numbers: &KeyNumbers| keys_at(numbers, numbers.as_array().len(), |at| at);
        let ways = self.ways.iter().map(|sides| sides.iter().map(keys).collect());
        let ways: Vec<Vec<_>> = ways.collect::<Result<_>>()?;
        let counts = self.counts.as_ref().map(slice).transpose()?;

        let (records, estimate) = detached(py, || {
            let columns = columns.iter().map(|(left, right, scorer, weight, frequencies)| {
                let column = match right {
                    Some(right) => Column::between(left, right, *scorer),
                    None => Column::within(left, *scorer),
                }?;
                frequencies.iter().try_fold(column.weight(*weight), Column::fitted_to)
            });
            let mut records = Records::new(columns.collect::<warpwright::Result<Vec<_>>>()?)?;
            for way in &ways {
                records = match &way[..] {
                    [keys] => records.block_by(keys)?,
                    [left, right] => records.block_between(left, right)?,
                    _ => return Err(invalid("a way to block has the keys of one table or of two")),
                };
            }
            let records = counts.into_iter().try_fold(records, Records::counts)?;
            let estimate = linker().estimate(&records)?;
            Ok((records, estimate))
        })?;
        let device = job.device(py, &estimate)?;
        job.run(py, &device, &estimate, |watch| {
            Ok(work(linker().progress(|progress| watch.see(progress)), &device.open, &records)?)
        })
    }
}

fn slice<'a, T: numpy::Element>(array: &'a PyReadonlyArray1<T>) -> Result<&'a [T]> {
    Ok(array.as_slice().map_err(PyErr::from)?)
}

/// The `row` of each of `count` things, as an array.
fn rows(
    py: Python<'_>,
    count: usize,
    row: impl Fn(usize) -> usize + Send + Sync,
) -> Result<NumpyVector<'_, i64>> {
    Ok(from_fn(count, |at| row(at) as i64)?.into_pyarray(py))
}

fn rule_of(name: &str) -> Result<Clustering> {
    match name {
        "connected" => Ok(Clustering::Connected),
        "representatives" => Ok(Clustering::Representatives),
        "directional" => Ok(Clustering::Directional),
        _ => Err(invalid(format!(
            "method must be 'connected', 'representatives' or 'directional', not {name:?}"
        ))),
    }
}

/// The pairs of rows, and each column's scores.
#[pyfunction]
pub fn link<'py>(
    py: Python<'py>,
    job: JobOptions,
    table: ReadTable,
    cutoff: Option<f64>,
    top: Option<usize>,
    is_one_to_one: bool,
) -> Result<(Pairs<'py>, Vec<NumpyVector<'py, f64>>)> {
    let linker = || {
        let linker = top
            .into_iter()
            .fold(cutoff.into_iter().fold(Linker::new(), Linker::cutoff), Linker::top);
        if is_one_to_one { linker.one_to_one() } else { linker }
    };
    let links =
        table.run(py, &job, linker, |mut linker, device, records| linker.link(device, records))?;
    let left = rows(py, links.len(), |at| links.left[at])?;
    let right = rows(py, links.len(), |at| links.right[at])?;
    let columns = links.columns.into_iter().map(|scores| scores.into_pyarray(py)).collect();
    Ok(((left, right, links.score.into_pyarray(py)), columns))
}

/// The cluster of each row.
#[pyfunction]
pub fn dedupe<'py>(
    py: Python<'py>,
    job: JobOptions,
    table: ReadTable,
    cutoff: f64,
    method: &str,
) -> Result<NumpyVector<'py, i64>> {
    let rule = rule_of(method)?;
    let linker = || Linker::new().cutoff(cutoff);
    let labels = table.run(py, &job, linker, |mut linker, device, records| {
        linker.dedupe(device, records, rule)
    })?;
    rows(py, labels.len(), |row| labels[row])
}

/// For each row the first that equals it, and the matches among those.
#[pyfunction]
pub fn distinct_links<'py>(
    py: Python<'py>,
    job: JobOptions,
    table: ReadTable,
    cutoff: f64,
) -> Result<(NumpyVector<'py, i64>, Pairs<'py>)> {
    let linker = || Linker::new().cutoff(cutoff);
    let (firsts, matches) = table.run(py, &job, linker, |mut linker, device, records| {
        linker.distinct_links(device, records)
    })?;
    let left = rows(py, matches.len(), |at| matches[at].query)?;
    let right = rows(py, matches.len(), |at| matches[at].target)?;
    let scores = from_fn(matches.len(), |at| matches[at].score)?.into_pyarray(py);
    Ok((rows(py, firsts.len(), |row| firsts[row] as usize)?, (left, right, scores)))
}

/// Lends `work` the number of some pairs and a way to get each, without the GIL.
fn with_pairs<T: Send>(
    py: Python<'_>,
    (left, right, scores): &GivenPairs,
    work: impl FnOnce(usize, &(dyn Fn(usize) -> (u32, u32, f64) + Sync)) -> Result<T> + Send,
) -> Result<T> {
    let (left, right, scores) = (slice(left)?, slice(right)?, slice(scores)?);
    if left.iter().chain(right).any(|&row| i32::try_from(row).is_err()) {
        return Err(invalid("a table whose pairs are gathered may have up to 2**31 - 1 rows"));
    }
    let count = scores.len().min(left.len()).min(right.len());
    detached(py, || work(count, &|at| (left[at] as u32, right[at] as u32, scores[at])))
}

/// The cluster of each row, from the [`distinct_links`] of all parts of a table.
#[pyfunction]
pub fn clusters_of<'py>(
    py: Python<'py>,
    firsts: PyReadonlyArray1<u32>,
    pairs: GivenPairs,
    counts: Counts,
    method: &str,
) -> Result<NumpyVector<'py, i64>> {
    let mut clusters =
        Clusters::new(rule_of(method)?, slice(&firsts)?, counts.as_ref().map(slice).transpose()?)?;
    let labels = with_pairs(py, &pairs, |count, pair| {
        let matches = from_fn(count, |at| {
            let (left, right, score) = pair(at);
            ([left as usize, right as usize], score)
        })?;
        clusters.add_all(matches)?;
        Ok(clusters.labels()?)
    })?;
    rows(py, labels.len(), |row| labels[row])
}

/// The left and the right rows of the pairs that are taken one to one, best first.
#[pyfunction]
pub fn one_to_one<'py>(
    py: Python<'py>,
    pairs: GivenPairs,
) -> Result<(NumpyVector<'py, i64>, NumpyVector<'py, i64>)> {
    let taken = with_pairs(py, &pairs, |count, pair| Ok(tables::one_to_one(count, pair)?))?;
    Ok((
        rows(py, taken.len(), |at| taken[at].0 as usize)?,
        rows(py, taken.len(), |at| taken[at].1 as usize)?,
    ))
}

/// The number of texts that are not missing, and by turns an n-gram's key and the texts that have it. Those of a
/// table's parts can be added up and joined.
#[pyfunction]
pub fn frequencies<'py>(
    py: Python<'py>,
    texts: &Texts,
    ngram_range: (usize, usize),
) -> Result<(u64, NumpyVector<'py, u64>)> {
    let by = TfIdf::range(ngram_range.0, ngram_range.1);
    let Frequencies { texts, grams } =
        detached(py, || Ok(Frequencies::of(&texts.items.collection(false), by)?))?;
    Ok((texts, grams.into_flattened().into_pyarray(py)))
}
