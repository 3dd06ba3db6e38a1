//! The candidates stage: which pairs a call compares.
//!
//! The verifiers take two shapes. A *grid* is every query with every target, and `paging` cuts it into
//! blocks. A *zip* is query `i` with target `i`. A list of index pairs becomes a zip of two selections.

pub mod paging;

use std::fmt;

use gpu_kernels::multipass::profile::Occurrence;
use gpu_kernels::multipass::profiling::ProfileKind;
use gpu_kernels::multipass::tuning::INDEXED_FROM;
use rayon::prelude::*;

use super::input::collection::Collection;
use super::input::sequence::SymbolKind;
use super::input::view::View;
use super::tuning::INDEXING_CELLS;
use crate::device::Device;
use crate::error::{Error, Result, check_length};
use crate::reserve;

/// The pairs of sequences that a [`Search`](super::Search) compares.
///
/// Making one measures the sequences, and refuses any that is longer than
/// [`MAX_LEN`](crate::lcs::MAX_LEN). It can then serve many calls.
#[derive(Clone)]
pub struct Candidates<'a> {
    pub(crate) queries: View<'a>,
    pub(crate) targets: View<'a>,
    pub(crate) source: PairSource<'a>,
}

/// Where the pairs come from. Each variant has the constructor of the same name.
#[derive(Clone, Copy)]
pub(crate) enum PairSource<'a> {
    Grid,
    Within,
    Zip,
    List(&'a [(usize, usize)]),
}

impl<'a> Candidates<'a> {
    /// Every query with every target. That of query `q` and target `t` is number `q * targets.len() + t`.
    pub fn grid<Q: Collection + ?Sized>(
        queries: &'a Q,
        targets: &'a (impl Collection<Symbol = Q::Symbol> + ?Sized),
    ) -> Result<Self> {
        Ok(Self { queries: queries.view()?, targets: targets.view()?, source: PairSource::Grid })
    }

    /// Each sequence with those after it, in the order `(0, 1)`, `(0, 2)`, …, `(1, 2)`, ….
    pub fn within(sequences: &'a (impl Collection + ?Sized)) -> Result<Self> {
        sequences.view().map(Self::within_view)
    }

    /// Query `i` with target `i`. The two collections must be equally long.
    pub fn zip<Q: Collection + ?Sized>(
        queries: &'a Q,
        targets: &'a (impl Collection<Symbol = Q::Symbol> + ?Sized),
    ) -> Result<Self> {
        let zip = Self { source: PairSource::Zip, ..Self::grid(queries, targets)? };
        check_length("second sequences", zip.targets.count(), zip.queries.count()).map(|()| zip)
    }

    /// Your own `pairs`, each the index of a query and that of a target. They may come in any order and
    /// more than once. The time follows their number, and not the product of the collections.
    pub fn list<Q: Collection + ?Sized>(
        queries: &'a Q,
        targets: &'a (impl Collection<Symbol = Q::Symbol> + ?Sized),
        pairs: &'a [(usize, usize)],
    ) -> Result<Self> {
        let list = Self { source: PairSource::List(pairs), ..Self::grid(queries, targets)? };
        let (queries, targets) = (list.queries.count(), list.targets.count());
        match pairs.iter().position(|&(query, target)| query >= queries || target >= targets) {
            None => Ok(list),
            Some(at) => Err(Error::invalid(format!(
                "pair {at} is {:?}, but there are {queries} queries and {targets} targets",
                pairs[at]
            ))),
        }
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        let queries = self.queries.count();
        match self.source {
            PairSource::Grid => queries.saturating_mul(self.targets.count()),
            PairSource::Within => queries.saturating_mul(queries.saturating_sub(1)) / 2,
            PairSource::Zip => queries,
            PairSource::List(pairs) => pairs.len(),
        }
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The symbols in a query and in a target.
    ///
    /// # Panics
    ///
    /// If either index is out of range.
    pub fn lengths(&self, query: usize, target: usize) -> (u32, u32) {
        (self.queries.len_of(query), self.targets.len_of(target))
    }

    pub(crate) fn within_view(view: View<'a>) -> Self {
        Self { queries: view.clone(), targets: view, source: PairSource::Within }
    }

    /// Whether the verifiers take these as a grid, and not as a zip.
    pub(crate) fn is_grid(&self) -> bool {
        matches!(self.source, PairSource::Grid | PairSource::Within)
    }

    pub(crate) fn is_within(&self) -> bool {
        matches!(self.source, PairSource::Within)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.queries.is_on_host() && self.targets.is_on_host()
    }

    pub(crate) fn has_tokens(&self) -> bool {
        [self.queries.kind, self.targets.kind].contains(&SymbolKind::Token)
    }

    /// The query and the target of the pair with this number. The source is not `Within`.
    pub(crate) fn pair(&self, number: usize) -> (usize, usize) {
        match self.source {
            PairSource::List(pairs) => pairs[number],
            PairSource::Zip => (number, number),
            _ => (number / self.targets.count(), number % self.targets.count()),
        }
    }

    /// The number of the pair of a query and a target, in a grid.
    pub(crate) fn number(&self, query: usize, target: usize) -> usize {
        let skipped = if self.is_within() { (query + 1) * (query + 2) / 2 } else { 0 };
        query * self.targets.count() + target - skipped
    }

    /// The pairs that a search covers. With a `top`, a collection's pairs count from both ends.
    pub(crate) fn compared(&self, top: Option<usize>) -> usize {
        self.len().saturating_mul(1 + usize::from(self.is_within() && top.is_some()))
    }

    /// A lower bound on the matches, if every pair passes.
    pub(crate) fn kept(&self, top: Option<usize>) -> usize {
        let queries =
            if matches!(self.source, PairSource::List(_)) { 1 } else { self.queries.count() };
        self.compared(top).min(queries.saturating_mul(top.unwrap_or(usize::MAX)))
    }

    pub(crate) fn longest(&self) -> u32 {
        self.queries.lengths.longest.max(self.targets.lengths.longest)
    }

    /// The symbols that a GPU would have to be sent.
    pub(crate) fn symbols_on_host(&self) -> u64 {
        let on_host = |view: &View| if view.is_on_host() { view.lengths.total() } else { 0 };
        match self.source {
            PairSource::List(_) => self.sum_over_pairs(|a, b| f64::from(a + b)) as u64,
            PairSource::Within => on_host(&self.queries),
            _ => on_host(&self.queries) + on_host(&self.targets),
        }
    }

    /// The cells in the tables of all pairs, if none counts more than `most_rows`.
    pub(crate) fn cells(&self, most_rows: f64) -> f64 {
        if !self.is_grid() {
            let cells = |a: u32, b: u32| f64::from(a.max(b)) * most_rows.min(a.min(b).into());
            return self.sum_over_pairs(cells);
        }
        let [a, b] = [&self.queries, &self.targets].map(|view| view.lengths.total() as f64);
        let longer = a * self.targets.count() as f64 + b * self.queries.count() as f64;
        if self.is_within() {
            // No sequence meets itself, which matters only for the longest.
            let own = f64::from(self.longest());
            return (a * b - own * own).min(most_rows * (longer - 2.0 * own)) / 2.0;
        }
        (a * b).min(most_rows * longer)
    }

    /// Whether Jaro's long pairs take longer by strips than building their position indexes does.
    pub(crate) fn repays_position_index(&self) -> bool {
        if self.queries.lengths.longest.min(self.targets.lengths.longest) < INDEXED_FROM {
            return false;
        }
        let entries = |len: u32| f64::from(Occurrence::count(len));
        if !self.is_grid() {
            let gain = |a, b| entries(a) * entries(b) - INDEXING_CELLS * (entries(a) + entries(b));
            return self.sum_over_pairs(gain) >= 0.0;
        }
        let [a, b] = [&self.queries, &self.targets]
            .map(|view| sum(view.count(), |index| entries(view.len_of(index))));
        a * b >= INDEXING_CELLS * (a + b)
    }

    /// The sum of a `term` of each pair's two lengths.
    fn sum_over_pairs(&self, term: impl Fn(u32, u32) -> f64 + Sync) -> f64 {
        sum(self.len(), |number| {
            let (query, target) = self.pair(number);
            term(self.queries.len_of(query), self.targets.len_of(target))
        })
    }

    /// The same pairs as a verifier on `device` reads them: a grid or a zip, of `profiles` if it needs any.
    pub(crate) fn prepared(&self, device: &Device, profiles: Option<ProfileKind>) -> Result<Self> {
        let profile = |view: View<'a>| match profiles {
            Some(kind) => view.profiles(kind),
            None => Ok(view),
        };
        let side = |view: &View<'a>, index_of: fn(&(usize, usize)) -> usize| {
            view.check_device(device)?;
            let PairSource::List(pairs) = self.source else { return profile(view.clone()) };
            let indices = reserve::from_fn(pairs.len(), |i| index_of(&pairs[i]) as u32)?;
            // A collection on the device keeps all its profiles. The host makes only those it needs.
            match view.is_on_host() {
                true => profile(view.select(indices)?),
                false => profile(view.clone())?.select(indices),
            }
        };
        let queries = side(&self.queries, |pair| pair.0)?;
        let targets =
            if self.is_within() { queries.clone() } else { side(&self.targets, |pair| pair.1)? };
        let source = if self.is_grid() { self.source } else { PairSource::Zip };
        let prepared = Self { queries, targets, source };
        if !prepared.is_empty() {
            prepared.queries.check_fits(device).and(prepared.targets.check_fits(device))?;
        }
        Ok(prepared)
    }
}

fn sum(count: usize, term: impl Fn(usize) -> f64 + Send + Sync) -> f64 {
    (0..count).into_par_iter().with_min_len(1 << 16).map(term).sum()
}

impl fmt::Debug for Candidates<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Candidates").field("len", &self.len()).finish_non_exhaustive()
    }
}
