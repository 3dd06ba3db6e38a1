//! From the package's collections to the crate's candidates, on the device that suits them.

use pyo3::prelude::*;
use warpwright::_internal::MixedCollection;
use warpwright::fuzzy::{Candidates, Search};
use warpwright::lcs::Collection;

use crate::error::{Result, invalid};
use crate::items::Items;
use crate::job::JobOptions;
use crate::scorer::Settings;
use crate::texts::{Kept, Texts};
use crate::threads::detached;

/// Which items are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairs {
    /// Each query with each choice.
    Grid,
    /// Each choice with those after it. The queries are the choices.
    Within,
    /// Each query with the choice at its own position.
    Zip,
}

/// One call's collections and options.
pub struct Comparison<'a> {
    pub job: &'a JobOptions,
    pub settings: Settings,
    pub queries: &'a Texts,
    pub choices: &'a Texts,
    pub pairs: Pairs,
    /// Whether missing items are left out. Otherwise they are compared as empty ones.
    pub skips_missing: bool,
    /// The blocking keys of the queries and of the choices that are compared.
    pub keys: Option<[&'a [Option<i64>]; 2]>,
}

/// What the work of a comparison is given.
pub struct Ready<'a> {
    pub search: Search<'a>,
    pub device: &'a warpwright::Device,
    pub candidates: &'a Candidates<'a>,
    pub queries: &'a MixedCollection<'a>,
}

impl<'a> Comparison<'a> {
    /// The comparison of all these `pairs`, in which a missing item is an empty one.
    pub fn of(
        job: &'a JobOptions,
        settings: Settings,
        [queries, choices]: [&'a Texts; 2],
        pairs: Pairs,
    ) -> Self {
        Self { job, settings, queries, choices, pairs, skips_missing: false, keys: None }
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Ready) -> Result<T> + Send,
    ) -> Result<T> {
        let Self { job, settings, queries, choices, pairs, skips_missing, .. } = *self;
        let may_keep = pairs == Pairs::Grid && (skips_missing || choices.items.is_complete());
        let kept = choices.kept(py, None).filter(|_| may_keep);
        let own_queries = &queries.items.collection(skips_missing);
        let own_choices = &choices.items.collection(skips_missing);
        let (candidates, estimate) = detached(py, || {
            self.check()?;
            let candidates = self.candidates(own_queries, kept.as_ref(), own_choices)?;
            Ok(settings.search().estimate(&candidates).map(|estimate| (candidates, estimate))?)
        })?;
        let device = job.device(py, &estimate)?;
        let on_device = may_keep.then(|| choices.keep_on(py, &device)).flatten();
        let has_moved = on_device.as_ref().map(|kept| kept.0) != kept.as_ref().map(|kept| kept.0);
        job.run(py, &device, &estimate, |watch| {
            let candidates = &match has_moved {
                true => self.candidates(own_queries, on_device.as_ref(), own_choices)?,
                false => candidates,
            };
            let search = settings.search().progress(|progress| watch.see(progress));
            work(Ready { search, device: &device.open, candidates, queries: own_queries })
        })
    }

    /// The candidates of the `queries` with the choices: those that are `kept`, or else their `own`.
    fn candidates<'b>(
        &'b self,
        queries: &'b MixedCollection,
        kept: Option<&'b Kept>,
        own: &'b MixedCollection,
    ) -> Result<Candidates<'b>> {
        Ok(match (self.pairs, kept, self.keys) {
            (Pairs::Zip, ..) => Candidates::zip(queries, own),
            (Pairs::Within, _, None) => Candidates::within(queries),
            (Pairs::Within, _, Some([keys, _])) => Candidates::within_by(queries, keys),
            (Pairs::Grid, None, _) => return self.grid(queries, own),
            (Pairs::Grid, Some((_, kept)), _) => return self.grid(queries, &**kept),
        }?)
    }

    fn grid<'b>(
        &self,
        queries: &'b MixedCollection,
        choices: &'b impl Collection<Symbol = u32>,
    ) -> Result<Candidates<'b>> {
        Ok(match self.keys {
            Some([own, others]) => Candidates::grid_by(queries, own, choices, others),
            None => Candidates::grid(queries, choices),
        }?)
    }

    /// Refuses what only Python's collections and options can get wrong.
    fn check(&self) -> Result<()> {
        let (a, b) = (&self.queries.items, &self.choices.items);
        if self.settings.scorer.splits_words() {
            a.check_words().and(b.check_words())?;
        }
        if self.settings.pad || a.present() == 0 || b.present() == 0 {
            return Ok(());
        }
        let len = |items: &Items, index: usize| items.get(index).map(|item| item.shape().0);
        let unequal = |(i, j): (usize, usize)| {
            len(a, i).zip(len(b, j)).filter(|(a, b)| a != b).map(|_| (i, j))
        };
        let found = match self.pairs {
            Pairs::Zip => (0..a.len().min(b.len())).map(|i| (i, i)).find_map(unequal),
            _ => ((0..a.present()).map(|i| (a.index(i), b.index(0))))
                .chain((0..b.present()).map(|j| (a.index(0), b.index(j))))
                .find_map(unequal),
        };
        found.map_or(Ok(()), |(i, j)| {
            Err(invalid(format!(
                "query {i} and choice {j} are not the same length, which pad=False needs"
            )))
        })
    }
}
