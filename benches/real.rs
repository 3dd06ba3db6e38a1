//! The rows on real strings, from host memory to host memory. They read the folder in `WARPWRIGHT_DATA`.
//! Each result is checked against the `rapidfuzz` crate, for a spread of its queries.

use anyhow::Result;
use rapidfuzz::distance::lcs_seq;
use rayon::prelude::*;
use warpwright::lcs::{Match, Search, Sequences};

use crate::data::{self, PLACES, genomes, lines};
use crate::harness::{Bench, Unit, median};

/// What a search asks for, as the oracle takes it.
#[derive(Clone, Copy)]
pub struct Asked {
    pub cutoff: f64,
    pub top: Option<usize>,
    pub is_within: bool,
}

impl Asked {
    pub fn search(self) -> Search<'static> {
        self.top.into_iter().fold(Search::new().cutoff(self.cutoff), Search::top)
    }

    /// Whether about `samples` of the queries have exactly the right matches.
    pub fn agrees(
        self,
        matches: &[Match],
        queries: &[String],
        targets: &[String],
        samples: usize,
    ) -> bool {
        (0..queries.len()).step_by(queries.len().div_ceil(samples)).all(|query| {
            let comparator = lcs_seq::BatchComparator::new(queries[query].chars());
            let len = queries[query].chars().count();
            let is_wanted = |&target: &usize| {
                !self.is_within || target > query || self.top.is_some() && target < query
            };
            let scored = |target: usize| {
                let lcs = comparator.similarity(targets[target].chars());
                let total = len + targets[target].chars().count();
                (target, if total == 0 { 1.0 } else { 2.0 * lcs as f64 / total as f64 })
            };
            let all = (0..targets.len()).into_par_iter().filter(is_wanted).map(scored);
            let mut expected: Vec<_> = all.filter(|pair| pair.1 >= self.cutoff).collect();
            if let Some(k) = self.top {
                expected.par_sort_by(|a, b| b.1.total_cmp(&a.1));
                expected.truncate(k);
            }
            let own = matches[matches.partition_point(|found| found.query < query)..].iter();
            own.take_while(|found| found.query == query)
                .map(|found| (found.target, found.score.similarity()))
                .eq(expected)
        })
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    if !data::serves(bench, &["real.", "cpu.real."]) {
        return Ok(());
    }
    let places = lines(PLACES)?;
    join(bench, "real.places.join", || Ok(places.clone()), 0.9, 181_207)?;
    join(bench, "real.scripts.join", || lines("strings/places-scripts.txt.gz"), 0.9, 7799)?;
    join(bench, "real.ncov.join", || genomes("sequences/ncov.fa.gz"), 0.995, 41_333)?;
    join(bench, "cpu.real.places.join", || Ok(places.clone()), 0.9, 181_207)?;
    if !bench.wants_group("real.places.") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let unit = Unit::Milliseconds;

    let asked = Asked { cutoff: 0.0, top: Some(5), is_within: true };
    let is_right = |found: Vec<Match>| Ok(asked.agrees(&found, &places, &places, 40));
    bench.row(
        "real.places.top5",
        unit,
        gpu,
        || asked.search().run_within(gpu, &places),
        is_right,
    )?;

    if bench.wants("real.places.one") {
        // Every run has a query of its own: a place with a letter missing.
        let queries: Vec<String> =
            places.iter().step_by(2003).map(|place| place.chars().skip(1).collect()).collect();
        let asked = Asked { is_within: false, ..asked };
        let on_device = Sequences::new(gpu, &places)?;
        let mut run = 0;
        let (seconds, found) = median(|| {
            run += 1;
            asked.search().run(gpu, &queries[run..=run], &on_device)
        })?;
        anyhow::ensure!(
            asked.agrees(&found, &queries[run..=run], &places, 1),
            "real.places.one gave a wrong result"
        );
        bench.report("real.places.one", seconds, unit, &gpu.name())?;
    }

    if bench.wants("real.places.classify") {
        let queries: Vec<String> = places.iter().cycle().take(2_000_000).cloned().collect();
        let asked = Asked { cutoff: 0.0, top: Some(1), is_within: false };
        let classes = &places[..10];
        let is_right = |found: Vec<Match>| {
            Ok(found.len() == queries.len() && asked.agrees(&found, &queries, classes, 5000))
        };
        bench.row(
            "real.places.classify",
            unit,
            gpu,
            || asked.search().run(gpu, &queries, classes),
            is_right,
        )?;
    }
    Ok(())
}

fn join(
    bench: &Bench,
    name: &str,
    read: impl FnOnce() -> Result<Vec<String>>,
    cutoff: f64,
    pairs: usize,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let device = &bench.device_of(name)?;
    let all = read()?;
    let asked = Asked { cutoff, top: None, is_within: true };
    let samples = if all.len() > 1000 { 40 } else { 1 };
    let is_right =
        |found: Vec<Match>| Ok(found.len() == pairs && asked.agrees(&found, &all, &all, samples));
    bench.row(
        name,
        Unit::Milliseconds,
        device,
        || asked.search().run_within(device, &all),
        is_right,
    )
}
