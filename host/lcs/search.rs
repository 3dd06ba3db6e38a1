//! Similarity search: the pairs at or above a cutoff, and the best targets of each query.

use std::fmt;
use std::ops::ControlFlow;

use gpu_kernels::lcs::Lcs;

use super::score::Score;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{self, Collection, Compared, Found, Progress};

/// A query and a target that are similar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Match {
    /// The index of the query.
    pub query: usize,
    /// The index of the target.
    pub target: usize,
    /// Their score, with the query as `a`.
    pub score: Score,
}

/// A search by [similarity](Score::similarity). It works in tiles, and never holds the matrix.
///
/// Matches come in order of query. Those of one query are in order of target or, with
/// [`top`](Search::top), best first and ties by target.
#[derive(Default)]
pub struct Search<'a> {
    settings: text::Search<'a>,
}

impl<'a> Search<'a> {
    /// A search that keeps every pair.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only pairs whose similarity is at least `cutoff`, which is from 0 to 1.
    pub fn cutoff(mut self, cutoff: f64) -> Self {
        self.settings.cutoff = cutoff;
        self
    }

    /// Keeps only the `k` most similar targets of each query.
    pub fn top(mut self, k: usize) -> Self {
        self.settings.top = Some(k);
        self
    }

    /// Calls `callback` after each block of work, which is a few times a second.
    pub fn progress(self, mut callback: impl FnMut(Progress) + Send + 'a) -> Self {
        self.try_progress(move |progress| {
            callback(progress);
            ControlFlow::Continue(())
        })
    }

    /// As [`progress`](Search::progress), which it replaces, with a callback that can stop the
    /// search. The search then returns [`Error::Cancelled`](crate::Error::Cancelled).
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// # use warpwright::{Device, Error, lcs::Search};
    /// let mut search = Search::new().try_progress(|_| ControlFlow::Break(()));
    /// assert_eq!(search.run(&Device::auto(), ["a"], ["b"]), Err(Error::Cancelled));
    /// ```
    pub fn try_progress(
        mut self,
        callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        self.settings.progress = Some(Box::new(callback));
        self
    }

    /// Compares each query with each target.
    pub fn run<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
    ) -> Result<Vec<Match>> {
        device.call(|| self.collect(device, &Compared::two(queries.listing()?, targets.listing()?)))
    }

    /// Compares a collection with itself. Each pair is reported once, with `query < target`. With
    /// [`top`](Search::top), each sequence instead gets its best matches among all the others.
    pub fn run_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
    ) -> Result<Vec<Match>> {
        device.call(|| self.collect(device, &Compared::within(sequences.listing()?)))
    }

    /// As [`run`](Search::run), in bounded memory however many pairs match: `receive` gets the
    /// matches in order, some whole queries at a time, and can stop the search.
    pub fn stream<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
        mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.call(|| {
            self.deliver(
                device,
                &Compared::two(queries.listing()?, targets.listing()?),
                &mut receive,
            )
        })
    }

    /// As [`run_within`](Search::run_within), delivered as by [`stream`](Search::stream).
    pub fn stream_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
        mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.call(|| self.deliver(device, &Compared::within(sequences.listing()?), &mut receive))
    }

    fn collect(&mut self, device: &Device, compared: &Compared) -> Result<Vec<Match>> {
        let mut all = Vec::new();
        self.settings.run::<Lcs>(device, compared, &mut |found| {
            append(&mut all, found, compared).map(ControlFlow::Continue)
        })?;
        Ok(all)
    }

    fn deliver(
        &mut self,
        device: &Device,
        compared: &Compared,
        receive: &mut dyn FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut some = Vec::new();
        self.settings.run::<Lcs>(device, compared, &mut |found| {
            some.clear();
            append(&mut some, found, compared).map(|()| receive(&some))
        })
    }
}

fn append(matches: &mut Vec<Match>, found: &[Found], compared: &Compared) -> Result<()> {
    reserve::extend_with(matches, found.len(), |i| {
        let (Found { query, target, measure: lcs }, (a_len, b_len)) =
            (found[i], compared.lens(&found[i]));
        Match { query: query as usize, target: target as usize, score: Score { lcs, a_len, b_len } }
    })
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("cutoff", &self.settings.cutoff)
            .field("top", &self.settings.top)
            .finish_non_exhaustive()
    }
}
