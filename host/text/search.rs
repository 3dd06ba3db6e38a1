//! The public calls of every scorer.

use std::fmt;
use std::ops::ControlFlow;

use gpu_kernels::text::Found;

use super::candidates::Candidates;
use super::candidates::index::IndexChoice;
use super::collect::Receiver;
use super::collect::scores::Cell;
use super::input::Collection;
use super::method::{Method, Scoring};
use super::progress::{Callback, Flow, Monitor, Progress};
use super::repeats::Repeats;
use super::task::Task;
use crate::align::Alignments;
use crate::{Buffer, Device, Error, Estimate, Result, reserve};

/// A query and a target that are similar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Match<T> {
    /// The index of the query.
    pub query: usize,
    /// The index of the target.
    pub target: usize,
    /// Their score.
    pub score: T,
}

/// A scorer with its options. [`lcs::Search`](crate::lcs::Search) and
/// [`fuzzy::Search`](crate::fuzzy::Search) are this type.
///
/// It turns any [`Candidates`] into [`matches`](Self::matches) or into [`scores`](Self::scores). Matches
/// come in order of query. Those of one query are in order of target or, with [`top`](Self::top), best
/// first and ties by target. Finding them never holds the matrix.
///
/// ```
/// use warpwright::fuzzy::{Candidates, Scorer, Search};
///
/// let device = warpwright::Device::auto();
/// let names = ["Martha", "Dwayne", "Marhta"];
/// let mut search = Search::new(Scorer::Levenshtein).cutoff(2.0);
/// let matches = search.run_within(&device, names)?;
/// assert_eq!((matches.len(), matches[0].query, matches[0].target), (1, 0, 2));
///
/// let mine = Candidates::list(&names, &names, &[(2, 0), (1, 0)])?;
/// assert_eq!(search.scores(&device, &mine)?, [Some(2.0), None]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub struct Search<'a, S> {
    pub(crate) scorer: S,
    pub(crate) cutoff: Option<f64>,
    pub(crate) top: Option<usize>,
    progress: Option<Box<Callback<'a>>>,
    index: IndexChoice,
}

impl<'a, S: Scoring> Search<'a, S> {
    pub(crate) fn by(scorer: S) -> Self {
        Self { scorer, cutoff: None, top: None, progress: None, index: IndexChoice::Planned }
    }

    /// Keeps only the pairs whose exact score is `cutoff` or better. It is on the scorer's scale.
    pub fn cutoff(mut self, cutoff: f64) -> Self {
        self.cutoff = Some(cutoff);
        self
    }

    /// Keeps only the `k` best matches of each query.
    pub fn top(mut self, k: usize) -> Self {
        self.top = Some(k);
        self
    }

    /// Calls `callback` a few times a second, also within one long pair, and perhaps from another thread.
    /// If it returns [`ControlFlow::Break`], the call ends with [`Error::Cancelled`].
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// # use warpwright::{Device, Error, lcs::Search};
    /// let mut search = Search::new().progress(|_| ControlFlow::Break(()));
    /// assert_eq!(search.run(&Device::auto(), ["a"], ["b"]), Err(Error::Cancelled));
    /// ```
    pub fn progress<F: Flow>(
        mut self,
        mut callback: impl FnMut(Progress) -> F + Send + 'a,
    ) -> Self {
        self.progress = Some(Box::new(move |progress| callback(progress).stops()));
        self
    }

    /// Overrules the planner.
    #[cfg(feature = "_testing")]
    pub fn index(mut self, choice: IndexChoice) -> Self {
        self.index = choice;
        self
    }

    /// The [`matches`](Self::matches) of each query with each target.
    pub fn run<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
    ) -> Result<Vec<Match<S::Score>>> {
        device.check_process()?;
        self.matches(device, &Candidates::grid(&queries, &targets)?)
    }

    /// The [`matches`](Self::matches) of a collection with itself. Each pair is reported once, with
    /// `query < target`. With [`top`](Self::top), each sequence instead gets its best among all the others.
    pub fn run_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
    ) -> Result<Vec<Match<S::Score>>> {
        device.check_process()?;
        self.matches(device, &Candidates::within(&sequences)?)
    }

    /// As [`run`](Self::run), delivered as by [`stream_matches`](Self::stream_matches).
    pub fn stream<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
        receive: impl FnMut(&[Match<S::Score>]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.check_process()?;
        self.stream_matches(device, &Candidates::grid(&queries, &targets)?, receive)
    }

    /// As [`run_within`](Self::run_within), delivered as by [`stream_matches`](Self::stream_matches).
    pub fn stream_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
        receive: impl FnMut(&[Match<S::Score>]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.check_process()?;
        self.stream_matches(device, &Candidates::within(&sequences)?, receive)
    }

    /// The candidates that pass the cutoff and are among their query's top k.
    ///
    /// # Errors
    ///
    /// Without a cutoff the number of matches is known, and too many for the host are refused at once.
    pub fn matches(
        &mut self,
        device: &Device,
        candidates: &Candidates,
    ) -> Result<Vec<Match<S::Score>>> {
        device.check_process()?;
        let method = self.method(candidates)?;
        let known = if method.passes_all() { candidates.kept(self.top) } else { 0 };
        let mut matches = reserve::with_capacity(known)?;
        self.find(device, candidates, &mut |found| {
            Self::append(&mut matches, &method, candidates, found).map(ControlFlow::Continue)
        })?;
        Ok(matches)
    }

    /// As [`matches`](Self::matches), in bounded memory however many pairs match. `receive` gets them in
    /// order, some whole queries at a time, and can stop the search.
    pub fn stream_matches(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        mut receive: impl FnMut(&[Match<S::Score>]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.check_process()?;
        let method = self.method(candidates)?;
        let mut matches = Vec::new();
        self.find(device, candidates, &mut |found| {
            matches.clear();
            Self::append(&mut matches, &method, candidates, found).map(|()| receive(&matches))
        })
    }

    /// The score of each candidate in their own order, or `None` if it misses the cutoff.
    pub fn scores(
        &mut self,
        device: &Device,
        candidates: &Candidates,
    ) -> Result<Vec<Option<S::Score>>> {
        device.check_process()?;
        let mut scores = reserve::from_fn(candidates.len(), |_| None)?;
        self.scores_into(device, candidates, &mut scores, |score| score).map(|()| scores)
    }

    /// As [`scores`](Self::scores), into the caller's memory and as any type. The scores need not fit on
    /// the device.
    ///
    /// ```
    /// use warpwright::fuzzy::{Candidates, Scorer, Search};
    ///
    /// let grid = Candidates::grid(&["ab", "xy"], &["ab", "abc"])?;
    /// let mut matrix = [0_u8; 4];
    /// let as_byte = |score: Option<f64>| score.map_or(0, |score| score.round() as u8);
    /// Search::new(Scorer::Ratio).cutoff(50.0).scores_into(&warpwright::Device::auto(), &grid, &mut matrix, as_byte)?;
    /// assert_eq!(matrix, [100, 80, 0, 0]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `scores` must have an element for each candidate, and the search no top k. After any other error
    /// `scores` holds no result.
    pub fn scores_into<T: Send>(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        scores: &mut [T],
        convert: impl Fn(Option<S::Score>) -> T + Sync,
    ) -> Result<()> {
        if self.top.is_some() {
            return Err(Error::invalid("a top k selects matches; scores are given for every pair"));
        }
        self.execute(device, candidates, |task| task.scores_into::<S, T>(scores, &convert))
    }

    /// About how long these candidates take. [`Device::auto`] chooses between the CPU and the GPU by it.
    pub fn estimate(&self, candidates: &Candidates) -> Result<Estimate> {
        Ok(self.method(candidates)?.estimate(candidates))
    }

    /// The alignments of a zip or a list by any `scorer`, with this search's callback and none of its other options.
    pub(crate) fn align_by<Other: Scoring>(
        &mut self,
        scorer: Other,
        device: &Device,
        pairs: &Candidates,
    ) -> Result<Alignments> {
        let mut other = Search { progress: self.progress.take(), ..Search::by(scorer) };
        let aligned = other.alignments(device, pairs);
        self.progress = other.progress;
        aligned
    }

    /// The cell of each candidate, on the device.
    pub(crate) fn cells<C: Cell>(&self, device: &Device, all: &Candidates) -> Result<Buffer<C>> {
        let method = self.method(all)?;
        let monitor = Monitor::new(None, 0);
        device.call(|| Task::run(device, &method, all, &monitor, |task| task.cells()))
    }

    /// The cell of each candidate, in the caller's memory.
    pub(crate) fn cells_into<C: Cell>(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        cells: &mut [C],
    ) -> Result<()> {
        self.execute(device, candidates, |task| {
            task.cells_into(cells, |_, block, cells| block.download_into(cells))
        })
    }

    /// Hands `receive` the matches of some whole queries at a time, each only once.
    pub(crate) fn find(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        receive: &mut Receiver,
    ) -> Result<()> {
        self.method(candidates)?;
        candidates.queries.check_device(device).and(candidates.targets.check_device(device))?;
        let Some((mut repeats, smaller)) = Repeats::of(candidates, self.top.unwrap_or(0))? else {
            return self.find_top(device, candidates, self.top, receive);
        };
        let mut flow = ControlFlow::Continue(());
        self.find_top(device, &smaller, Some(repeats.top), &mut |found| {
            flow = repeats.expand(Some(found), receive)?;
            Ok(flow)
        })?;
        if flow.is_break() { Ok(()) } else { repeats.expand(None, receive).map(drop) }
    }

    /// The same with another `top`, and without regard to repeats.
    fn find_top(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        top: Option<usize>,
        receive: &mut Receiver,
    ) -> Result<()> {
        // The task starts again on the CPU if the GPU fills up.
        let mut next_query = 0;
        self.execute(device, candidates, |task| {
            task.matches(top, &mut |found| {
                let found = &found[found.partition_point(|one| one.query < next_query)..];
                let Some(last) = found.last() else { return Ok(ControlFlow::Continue(())) };
                next_query = last.query + 1;
                receive(found)
            })
        })
    }

    pub(crate) fn method(&self, candidates: &Candidates) -> Result<Method> {
        Ok(Method { index: self.index, ..self.scorer.method(self.cutoff, candidates)? })
    }

    /// The monitor of a call that covers so many `pairs`.
    pub(crate) fn monitor(&mut self, pairs: usize) -> Monitor<'_> {
        Monitor::new(self.progress.as_deref_mut(), pairs as u64)
    }

    /// Runs a collector on the device that the planner chooses.
    pub(crate) fn execute(
        &mut self,
        device: &Device,
        candidates: &Candidates,
        mut collect: impl FnMut(&Task) -> Result<()>,
    ) -> Result<()> {
        device.check_process()?;
        let method = self.method(candidates)?;
        let monitor = self.monitor(candidates.compared(self.top));
        device.planned(
            || candidates.is_on_host().then(|| method.estimate(candidates)),
            |device| Task::run(device, &method, candidates, &monitor, &mut collect),
        )
    }

    fn append(
        matches: &mut Vec<Match<S::Score>>,
        method: &Method,
        given: &Candidates,
        found: &[Found],
    ) -> Result<()> {
        reserve::extend_with(matches, found.len(), |i| {
            let (query, target) = (found[i].query as usize, found[i].target as usize);
            let score = S::score(method.reported(found[i].key), || given.lengths(query, target));
            Match { query, target, score }
        })
    }
}

impl<S: Scoring> fmt::Debug for Search<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("scorer", &self.scorer)
            .field("cutoff", &self.cutoff)
            .field("top", &self.top)
            .finish_non_exhaustive()
    }
}
