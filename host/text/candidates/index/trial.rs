//! Estimating the time of an index, by trying its scheme on samples of the queries and the targets.

use gpu_kernels::index::signature::{NO_KEY, Signature};
use rayon::prelude::*;

use super::bound::EditBound;
use super::sample::{Drawn, Sample};
use super::scheme::{LengthClass, Scheme};
use crate::text::Candidates;
use crate::text::tuning::IndexTimes;

/// The most entries of a bucket on which the filters are tried.
const TRIED_ENTRIES: usize = 4;
/// About the symbols that a trial hashes for each sequence of its samples.
const HASHED_SYMBOLS: usize = 1 << 10;

/// What a trial finds. Times are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct IndexEstimate {
    /// The entries of a target.
    pub entries: f64,
    /// The time to build the index.
    pub build: f64,
    /// The time of a query.
    pub query: f64,
}

/// The samples of one search.
pub(super) struct Trial<'a> {
    pub input: &'a Candidates<'a>,
    pub queries: Sample,
    pub targets: Sample,
    pub times: IndexTimes,
    /// The share of a bucket that a query wants.
    pub wanted: f64,
}

impl Trial<'_> {
    /// The times with up to so many `segments` in a signature.
    pub fn estimate(&self, bound: &EditBound, segments: usize) -> IndexEstimate {
        let classes = LengthClass::all(bound, self.targets.lengths());
        let scheme = Scheme::new(bound, &classes, segments, &self.targets);
        let (classes, signatures) = scheme.signatures();
        let enter = |(at, target): (usize, &Drawn)| {
            let class =
                classes[classes.partition_point(|class| class.0.longest < target.text().len)].0;
            let own = &signatures[class.first as usize..][..class.count as usize];
            Vec::from_iter(
                own.iter().filter_map(|signature| Some((self.hash(signature, target, 1)?, at))),
            )
        };
        let mut entries: Vec<_> =
            self.targets.all.par_iter().enumerate().flat_map_iter(enter).collect();
        entries.par_sort_unstable();

        let mut rest = self.queries.all.as_slice();
        let classes = LengthClass::all(bound, self.queries.lengths()).into_iter();
        let classes = Vec::from_iter(
            classes.map(|class| (class, rest.split_off(..class.count).unwrap_or(&[]))),
        );
        let time_of = |&(class, queries): &(LengthClass, &[Drawn])| {
            let (runs, probes) = scheme.probes(bound, class);
            let run_of = |number: u32| &runs[runs.partition_point(|run| run.before <= number) - 1];
            let symbols = runs.first().map_or(0, |run| run.signature.lens.iter().sum::<u32>());
            // Of many long probes, only some are made.
            let stride = (probes as usize * symbols as usize).div_ceil(HASHED_SYMBOLS).max(1);
            let scans = |(nth, query): (usize, &Drawn)| -> f64 {
                let made = (0..probes).skip(nth % stride).step_by(stride);
                let scan = |number: u32| {
                    let run = run_of(number);
                    let hash = self.hash(&run.probe(number), query, 0)?;
                    let bucket = &entries[entries.partition_point(|entry| entry.0 < hash)..];
                    let has_any = bucket.first()?.0 == hash;
                    let bucket = &bucket
                        [..has_any.then(|| bucket.partition_point(|entry| entry.0 == hash))?];
                    Some(self.scan_time(bound, query, bucket, run.edits))
                };
                made.filter_map(scan).sum()
            };
            let scans: f64 = queries.par_iter().enumerate().with_min_len(16).map(scans).sum();
            // A bucket has about one entry of another signature. With many edits, its sketch passes.
            let stray = if runs.first().is_some_and(|run| run.edits > 5) {
                self.times.band / 2.0
            } else {
                0.0
            };
            let probing = f64::from(probes)
                * (self.times.probe + f64::from(symbols) * self.times.symbol + stray);
            let scale = self.input.targets.count() as f64 / self.targets.all.len() as f64;
            queries.len() as f64 * probing + scans * stride as f64 * scale * self.wanted
        };
        let query = classes.par_iter().map(time_of).sum::<f64>() / self.queries.all.len() as f64;
        let entries = entries.len() as f64 / self.targets.all.len() as f64;
        let hashing = self.input.targets.lengths.mean() * (1 + segments) as f64 * self.times.symbol;
        let build = self.input.targets.count() as f64 * (entries * self.times.entry + hashing);
        IndexEstimate { entries, build, query }
    }

    /// The hash of a query, on `side` 0, or of a target.
    fn hash(&self, signature: &Signature, drawn: &Drawn, side: usize) -> Option<u64> {
        let key =
            self.input.blocks.as_ref().map_or(0, |blocks| blocks.keys(side)[drawn.index as usize]);
        // SAFETY: the text is the sample's.
        unsafe { signature.hash(drawn.text(), key) }.filter(|_| key != NO_KEY)
    }

    /// The time that a query takes for the sampled targets in a `bucket`.
    fn scan_time(
        &self,
        bound: &EditBound,
        query: &Drawn,
        bucket: &[(u64, usize)],
        edits: u32,
    ) -> f64 {
        let text = query.text();
        let test = bound.edits.sketch_test(query.sketch, text.len, edits);
        let first = query.index as usize % bucket.len();
        let tried = bucket.iter().cycle().skip(first).take(bucket.len().min(TRIED_ENTRIES));
        let time_of = |&(_, target): &(u64, usize)| {
            let target = &self.targets.all[target];
            if self.input.is_within() && target.index == query.index {
                return 0.0;
            }
            if !test.passes(target.sketch) {
                return self.times.sketch;
            }
            // SAFETY: the texts are the samples'.
            let is_listed = unsafe { bound.edits.may_be_within(text, target.text(), edits) };
            let cells = f64::from(text.len) * f64::from(text.len.min(edits + 256));
            let listing =
                if is_listed { self.times.listed + cells * self.times.listed_cell } else { 0.0 };
            self.times.sketch + self.times.band * f64::from(1 + edits.min(32) / 4) + listing
        };
        tried.map(time_of).sum::<f64>() * bucket.len() as f64
            / bucket.len().min(TRIED_ENTRIES) as f64
    }
}
