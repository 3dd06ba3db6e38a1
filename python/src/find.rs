//! Finding patterns in texts.

use std::ops::ControlFlow;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use warpwright::_internal::additional;
use warpwright::find::{Finder, Hit, Strand};

use crate::error::Result;
use crate::job::JobOptions;
use crate::texts::Texts;
use crate::threads::detached;

type Column<'py> = Bound<'py, PyArray1<i64>>;

/// `warpwright.process._find.FindOptions`.
#[derive(Clone, Copy, FromPyObject)]
pub struct FindOptions {
    max_edits: u32,
    iupac: bool,
    both_strands: bool,
    best_only: bool,
    cigars: bool,
}

impl FindOptions {
    fn finder<'a>(self) -> Finder<'a> {
        let options = [
            (self.iupac, Finder::iupac as fn(Finder<'a>) -> Finder<'a>),
            (self.both_strands, Finder::both_strands),
            (self.best_only, Finder::best_only),
            (self.cigars, Finder::alignments),
        ];
        options
            .into_iter()
            .filter(|option| option.0)
            .fold(Finder::new(self.max_edits), |finder, option| option.1(finder))
    }
}

/// Each hit's pattern, text, start, end, distance and strand, a column for each; and its CIGAR if that is asked for.
/// A missing text has no hits.
#[pyfunction]
pub fn find<'py>(
    py: Python<'py>,
    job: JobOptions,
    options: FindOptions,
    patterns: &Texts,
    texts: &Texts,
) -> Result<([Column<'py>; 6], Vec<String>)> {
    let (patterns, texts) = (&patterns.items.collection(false), &texts.items.collection(false));
    let estimate = detached(py, || Ok(options.finder().estimate(patterns, texts)?))?;
    let device = job.device(py, &estimate)?;
    let (columns, cigars) = job.run(py, &device, &estimate, |watch| {
        let mut columns: [Vec<i64>; 6] = Default::default();
        let mut cigars = Vec::new();
        let mut take = |hits: &[Hit]| {
            columns.iter_mut().try_for_each(|column| additional(column, hits.len()))?;
            additional(&mut cigars, if options.cigars { hits.len() } else { 0 })?;
            for hit in hits {
                let strand = if hit.strand == Strand::Forward { 1 } else { -1 };
                let [pattern, text, start, end] =
                    [hit.pattern, hit.text, hit.start, hit.end].map(|field| field as i64);
                let fields = [pattern, text, start, end, hit.distance.into(), strand];
                columns.iter_mut().zip(fields).for_each(|(column, field)| column.push(field));
                cigars.extend(hit.alignment.iter().map(|alignment| alignment.cigar()));
            }
            Ok::<_, warpwright::Error>(())
        };
        let mut taken = Ok(());
        options.finder().progress(|progress| watch.see(progress)).stream(
            &device.open,
            patterns,
            texts,
            |hits| {
                taken = take(hits);
                if taken.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        )?;
        Ok(taken.map(|()| (columns, cigars))?)
    })?;
    Ok((columns.map(|column| column.into_pyarray(py)), cigars))
}
