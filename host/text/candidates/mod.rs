//! The candidates stage: which pairs a call compares.
//!
//! A *grid* is every query with every target, and `paging` cuts it into
//! blocks. A *zip* is query `i` with target `i`. A list of index pairs becomes a zip of two selections.
//! Of a grid, `blocks` and an `index` each pick a few pairs, which the verifiers take as a *sparse* matrix.

pub mod block_search;
pub mod blocks;
pub mod index;
pub mod paging;

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use blocks::Blocks;
use gpu_kernels::multipass::ProfileKind;

use super::input::{Collection, SymbolKind, View};
use crate::error::check_length;
use crate::{Device, Error, Result, reserve};

/// The pairs of sequences that a [`Search`](super::Search) compares.
///
/// Making one measures the sequences, and refuses any that is longer than
/// [`MAX_LEN`](crate::lcs::MAX_LEN). It can then serve many calls.
#[derive(Clone)]
pub struct Candidates<'a> {
    pub(crate) queries: View<'a>,
    pub(crate) targets: View<'a>,
    pub(crate) source: PairSource<'a>,
    /// With these, only the pairs of equal keys count.
    pub(crate) blocks: Option<Arc<Blocks>>,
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
        Ok(Self::of(queries.view()?, targets.view()?))
    }

    /// Each sequence with those after it, in the order `(0, 1)`, `(0, 2)`, …, `(1, 2)`, ….
    pub fn within(sequences: &'a (impl Collection + ?Sized)) -> Result<Self> {
        sequences.view().map(Self::within_view)
    }

    /// As [`grid`](Self::grid), but a query is compared only with the targets that have its *blocking key*. A
    /// key of `None` equals no other. The other pairs keep their numbers, and never match.
    ///
    /// ```
    /// use warpwright::fuzzy::{Candidates, Scorer, Search};
    ///
    /// let (towns, countries) = (["Bergen", "Bergen", "Bergan"], [Some("DE"), Some("NO"), None]);
    /// let candidates = Candidates::grid_by(&["Bergan"], &[Some("NO")], &towns, &countries)?;
    /// let best = Search::new(Scorer::JaroWinkler).top(1).matches(&warpwright::Device::auto(), &candidates)?;
    /// assert_eq!(best[0].target, 1);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn grid_by<Q: Collection + ?Sized, K: Hash + Eq + Sync>(
        queries: &'a Q,
        query_keys: &[Option<K>],
        targets: &'a (impl Collection<Symbol = Q::Symbol> + ?Sized),
        target_keys: &[Option<K>],
    ) -> Result<Self> {
        let grid = Self::grid(queries, targets)?;
        check_length("keys of the queries", query_keys.len(), grid.queries.count())?;
        check_length("keys of the targets", target_keys.len(), grid.targets.count())?;
        Ok(Self { blocks: Some(Blocks::new(Some(query_keys), target_keys)?), ..grid })
    }

    /// As [`within`](Self::within), with a blocking key for each sequence as in [`grid_by`](Self::grid_by).
    pub fn within_by<K: Hash + Eq + Sync>(
        sequences: &'a (impl Collection + ?Sized),
        keys: &[Option<K>],
    ) -> Result<Self> {
        let all = Self::within(sequences)?;
        check_length("keys", keys.len(), all.queries.count())?;
        Ok(Self { blocks: Some(Blocks::new(None, keys)?), ..all })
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
        Self { source: PairSource::Within, ..Self::of(view.clone(), view) }
    }

    /// The pairs among some of a collection's sequences, which are at `indices` in its view `on_host`.
    pub(crate) fn within_some(&self, on_host: &View<'a>, indices: &[u32]) -> Result<Self> {
        let blocks = self.blocks.as_ref().map(|blocks| blocks.select(None, indices)).transpose()?;
        Ok(Self { blocks, ..Self::within_view(on_host.select(reserve::to_vec(indices)?)?) })
    }

    /// The zip of two views that are equally long.
    pub(crate) fn zip_views(queries: View<'a>, targets: View<'a>) -> Self {
        Self { source: PairSource::Zip, ..Self::of(queries, targets) }
    }

    /// The grid of two views.
    pub(crate) fn of(queries: View<'a>, targets: View<'a>) -> Self {
        Self { queries, targets, source: PairSource::Grid, blocks: None }
    }

    /// The share of the pairs whose keys are equal.
    pub(crate) fn density(&self) -> f64 {
        let all = self.queries.count() as f64 * self.targets.count() as f64;
        self.blocks.as_ref().map_or(1.0, |blocks| blocks.pairs / all.max(1.0))
    }

    /// No query meets more targets.
    pub(crate) fn most_partners(&self) -> usize {
        self.blocks.as_ref().map_or(self.targets.count(), |blocks| blocks.widest)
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
        self.queries.kind == SymbolKind::Token || self.targets.kind == SymbolKind::Token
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
        if let Some(blocks) = &self.blocks {
            let others = (blocks.pairs - self.queries.count() as f64) / 2.0;
            return if top.is_some() { 0 } else { others as usize };
        }
        let queries =
            if matches!(self.source, PairSource::List(_)) { 1 } else { self.queries.count() };
        self.compared(top).min(queries.saturating_mul(top.unwrap_or(usize::MAX)))
    }

    pub(crate) fn longest(&self) -> u32 {
        self.queries.lengths.longest.max(self.targets.lengths.longest)
    }

    /// The same pairs as a verifier on `device` reads them: a grid or a zip, of `profiles` if it needs any.
    pub(crate) fn prepared(&self, device: &Device, profiles: Option<ProfileKind>) -> Result<Self> {
        // The CPU profiles the pairs of a zip as it meets them.
        let is_at_once = !device.engine().is_cpu() || self.is_grid();
        let profiles = profiles.filter(|&kind| is_at_once || kind == ProfileKind::SortedWords);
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
        let prepared = Self { queries, targets, source, blocks: self.blocks.clone() };
        if !prepared.is_empty() {
            prepared.queries.check_fits(device).and(prepared.targets.check_fits(device))?;
        }
        Ok(prepared)
    }
}

impl fmt::Debug for Candidates<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Candidates").field("len", &self.len()).finish_non_exhaustive()
    }
}
