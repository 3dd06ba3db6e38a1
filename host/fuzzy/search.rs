//! Search: the pairs that reach a cutoff, and the best targets of each query.

use std::fmt;
use std::ops::ControlFlow;

use super::Scorer;
use super::method::Method;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{self, Collection, Compared, Found, Progress, search_calls};

/// A query and a target that are similar.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The index of the query.
    pub query: usize,
    /// The index of the target.
    pub target: usize,
    /// Their score.
    pub score: f64,
}

/// A search by any [`Scorer`]. It never holds the matrix.
///
/// Matches come in order of query. Those of one query are in order of target or, with
/// [`top`](Search::top), best first and ties by target.
///
/// ```
/// use warpwright::fuzzy::{Scorer, Search};
///
/// let names = ["Martha", "Dwayne", "Marhta"];
/// let mut search = Search::new(Scorer::JaroWinkler).cutoff(0.95);
/// let matches = search.run_within(&warpwright::Device::auto(), names)?;
/// assert_eq!((matches.len(), matches[0].query, matches[0].target), (1, 0, 2));
/// # Ok::<(), warpwright::Error>(())
/// ```
pub struct Search<'a> {
    scorer: Scorer,
    cutoff: Option<f64>,
    settings: text::Search<'a>,
}

impl<'a> Search<'a> {
    /// A search that keeps every pair.
    pub fn new(scorer: Scorer) -> Self {
        Self { scorer, cutoff: None, settings: text::Search::default() }
    }

    /// Keeps only pairs whose score is `cutoff` or better. It is on the scorer's scale.
    pub fn cutoff(mut self, cutoff: f64) -> Self {
        self.cutoff = Some(cutoff);
        self
    }

    search_calls!();

    fn find(
        &mut self,
        device: &Device,
        compared: Compared,
        matches: &mut Vec<Match>,
        receive: &mut dyn FnMut(&mut Vec<Match>) -> ControlFlow<()>,
    ) -> Result<()> {
        let method = Method::new(self.scorer, self.cutoff)?;
        self.settings.cutoff = method.threshold;
        let (kernels, compared) = method.plan(device, compared)?;
        self.settings.run(device, &*kernels, &compared, &mut |found| {
            reserve::extend_with(matches, found.len(), |i| {
                let Found { query, target, key: score } = found[i];
                Match {
                    query: query as usize,
                    target: target as usize,
                    score: method.reported(score),
                }
            })?;
            Ok(receive(matches))
        })
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("scorer", &self.scorer)
            .field("cutoff", &self.cutoff)
            .field("top", &self.settings.top)
            .finish_non_exhaustive()
    }
}
