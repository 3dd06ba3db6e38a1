//! Dropping near duplicates.

use std::fmt;

use crate::{Error, Result, reserve};

/// The filter that drops each record that matches an earlier one that was kept.
///
/// No two kept records match, and each dropped one matches a kept one. A record that matches only
/// dropped ones is kept.
///
/// ```
/// let mut filter = warpwright::matches::KeepFirst::new(4)?;
/// filter.add(0, 1)?;
/// filter.add(1, 2)?;
/// assert!(filter.kept().eq([0, 2, 3]));
/// assert!(filter.add(0, 3).is_err());
/// # Ok::<(), warpwright::Error>(())
/// ```
#[derive(Clone)]
pub struct KeepFirst {
    is_kept: Vec<bool>,
    /// The latest query. Whether it is kept is settled, as it is for the records before it.
    query: usize,
}

impl KeepFirst {
    /// That many records, all kept so far.
    pub fn new(records: usize) -> Result<Self> {
        Ok(Self { is_kept: reserve::filled(records, true)?, query: 0 })
    }

    /// Takes a match. Pairs must come in order of query, each with `query < target`, as
    /// [`stream_within`](crate::Search::stream_within) gives them without a `top`.
    pub fn add(&mut self, query: usize, target: usize) -> Result<()> {
        super::check_range(query, target, self.is_kept.len())?;
        if query >= target {
            return Err(Error::invalid(format!(
                "the pair ({query}, {target}) is out of order: its query must be before its \
                 target, as in a search within one collection without a top k"
            )));
        }
        if query < self.query {
            return Err(Error::invalid(format!(
                "the pair ({query}, {target}) is out of order: it comes after one of query {}",
                self.query
            )));
        }
        self.query = query;
        self.is_kept[target] &= !self.is_kept[query];
        Ok(())
    }

    /// Drops a record that equals an earlier one. Either that is kept, or one that matches both is.
    pub(crate) fn drop_copy(&mut self, record: usize) {
        self.is_kept[record] = false;
    }

    /// The records that the pairs so far leave, ascending.
    pub fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.is_kept.len()).filter(|&record| self.is_kept[record])
    }
}

impl fmt::Debug for KeepFirst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeepFirst").field("records", &self.is_kept.len()).finish_non_exhaustive()
    }
}
