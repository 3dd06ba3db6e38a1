//! Similarity search: the pairs at or above a cutoff, and the best targets of each query.

use std::fmt;
use std::ops::ControlFlow;

use gpu_kernels::scorers::lcs::Lcs;

use super::score::Score;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{
    self, Collection, Compared, Compiled, Found, Progress, check_cutoff, search_calls,
};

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
///
/// ```
/// # use std::ops::ControlFlow;
/// # use warpwright::{Device, Error, lcs::Search};
/// let mut search = Search::new().try_progress(|_| ControlFlow::Break(()));
/// assert_eq!(search.run(&Device::auto(), ["a"], ["b"]), Err(Error::Cancelled));
/// ```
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

    search_calls!();

    fn find(
        &mut self,
        device: &Device,
        compared: Compared,
        matches: &mut Vec<Match>,
        receive: &mut dyn FnMut(&mut Vec<Match>) -> ControlFlow<()>,
    ) -> Result<()> {
        check_cutoff(self.settings.cutoff, 1.0)?;
        self.settings.run(device, &*Lcs::Similarity.kernels(device), &compared, &mut |found| {
            reserve::extend_with(matches, found.len(), |i| {
                let (Found { query, target, key: score }, (a_len, b_len)) =
                    (found[i], compared.lens(&found[i]));
                // The similarity is within far less than a symbol of the fraction that it stands for.
                let lcs = (score * 0.5 * f64::from(a_len + b_len) + 0.5) as u32;
                Match {
                    query: query as usize,
                    target: target as usize,
                    score: Score { lcs, a_len, b_len },
                }
            })?;
            Ok(receive(matches))
        })
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("cutoff", &self.settings.cutoff)
            .field("top", &self.settings.top)
            .finish_non_exhaustive()
    }
}
