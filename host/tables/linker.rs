//! The public calls on tables.

use std::fmt;

use super::clusters::{Clustering, Clusters};
use super::column::ColumnScorer;
use super::links::{Links, find_among};
use super::one_to_one;
use super::records::Records;
use super::search::{self, RowSearch};
use crate::backend::fits_host;
use crate::fuzzy::Match;
use crate::matches::KeepFirst;
use crate::text::{Callback, Cutoff, Flow, Monitor, Progress, Scale};
use crate::{Device, Error, Estimate, Result, reserve};

/// Which pairs of [`Records`] are wanted. Pairs are scored on the device, and never all held at once.
///
/// ```
/// use warpwright::tables::{Column, Linker, Records, TfIdf};
///
/// let orders = ["KETTLE 1.7l red (Brava)", "usb-c cable, 2 m"];
/// let catalogue = ["USB-C cable 1 m", "USB-C cable 2 m", "Brava kettle, red, 1.7l"];
/// let records = Records::new([Column::between(&orders, &catalogue, TfIdf::new(3))?])?;
/// let links = Linker::new().top(1).link(&warpwright::Device::auto(), &records)?;
/// assert_eq!(links.right, [2, 1]);
/// # Ok::<(), warpwright::Error>(())
/// ```
#[derive(Default)]
pub struct Linker<'a> {
    cutoff: Option<f64>,
    top: Option<usize>,
    is_one_to_one: bool,
    progress: Option<Box<Callback<'a>>>,
}

impl<'a> Linker<'a> {
    /// A linker that keeps every pair.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only the pairs whose exact score is `cutoff` or more. It is from 0 to 1.
    pub fn cutoff(mut self, cutoff: f64) -> Self {
        self.cutoff = Some(cutoff);
        self
    }

    /// Keeps only the `k` best pairs of each left row.
    pub fn top(mut self, k: usize) -> Self {
        self.top = Some(k);
        self
    }

    /// Of the pairs that are left, takes the best whose two rows are in no pair yet, again and again. Ties go to
    /// the earlier left row, and then to the earlier right row.
    pub fn one_to_one(mut self) -> Self {
        self.is_one_to_one = true;
        self
    }

    /// As [`Search::progress`](crate::Search::progress).
    pub fn progress<F: Flow>(
        mut self,
        mut callback: impl FnMut(Progress) -> F + Send + 'a,
    ) -> Self {
        self.progress = Some(Box::new(move |progress| callback(progress).stops()));
        self
    }

    /// About how long these records take. [`Device::auto`] chooses between the CPU and the GPU by it.
    pub fn estimate(&self, records: &Records) -> Result<Estimate> {
        search::estimate(records, Cutoff::new(self.cutoff, Scale::UNIT)?, self.top)
    }

    /// The pairs of a left and a right row. Within one table each pair is given once, with `left < right`; with a
    /// [`top`](Self::top) each row instead gets its best among all the others.
    ///
    /// # Errors
    ///
    /// Only two tables can be paired [one to one](Self::one_to_one). With no option at all every pair is kept,
    /// and too many for the host are refused at once.
    pub fn link(&mut self, device: &Device, records: &Records) -> Result<Links> {
        let is_one_to_one = self.is_one_to_one;
        if is_one_to_one && records.is_within() {
            return Err(Error::invalid("pairing rows one to one needs two tables"));
        }
        if self.cutoff.is_none_or(|cutoff| cutoff == 0.0) && !is_one_to_one {
            let most = records.rows()[0] as f64 * self.top.unwrap_or(usize::MAX) as f64;
            let bytes_each = 56 + 8 * records.columns.len();
            let pairs = records.pairs(self.top).min(most);
            if fits_host((pairs * bytes_each as f64) as usize).is_err() {
                return Err(Error::invalid(format!(
                    "about {pairs:.0} pairs would not fit in host memory: keep fewer by a cutoff, a top k or blocking keys"
                )));
            }
        }
        self.run(device, records, |search, records| {
            let found = match is_one_to_one {
                true => one_to_one::pair(search, records),
                false => {
                    find_among(search, records, [&records.matchable(0)?, &records.matchable(1)?])
                }
            }?;
            Links::new(search, records, &found)
        })
    }

    /// The cluster of each row of one table. A cluster's number is the position of one of its rows, so the rows
    /// that have their own number are the table without its duplicates. Equal rows are compared only once.
    ///
    /// # Errors
    ///
    /// It needs a cutoff, no other option, and symmetric scorers.
    pub fn dedupe(
        &mut self,
        device: &Device,
        records: &Records,
        rule: Clustering,
    ) -> Result<Vec<usize>> {
        self.check_dedupe(records)?;
        self.run(device, records, |search, records| {
            let mut clusters = Clusters::new(rule, &records.first_copies(0, 1)?, records.counts)?;
            let mut ranks = reserve::from_fn(clusters.rows.len(), |rank| rank as u32)?;
            ranks.retain(|&rank| records.can_match(0, clusters.rows[rank as usize] as usize));
            let rows = reserve::from_fn(ranks.len(), |i| clusters.rows[ranks[i] as usize])?;
            search.run(records, [&rows; 2], &mut |found| {
                let rank = |at: u32| ranks[at as usize] as usize;
                found
                    .iter()
                    .try_for_each(|one| clusters.add(rank(one.query), rank(one.target), one.key))
            })?;
            clusters.labels()
        })
    }

    /// The rows of one table that match no earlier one that is kept. Errors are as for [`dedupe`](Self::dedupe).
    pub fn keep_first(&mut self, device: &Device, records: &Records) -> Result<KeepFirst> {
        self.check_dedupe(records)?;
        self.run(device, records, |search, records| {
            let (firsts, rows) = records.distinct()?;
            let mut filter = KeepFirst::new(firsts.len())?;
            (0..firsts.len())
                .filter(|&row| firsts[row] as usize != row)
                .for_each(|copy| filter.drop_copy(copy));
            search.run(records, [&rows; 2], &mut |found| {
                let row = |at: u32| rows[at as usize] as usize;
                found.iter().try_for_each(|one| filter.add(row(one.query), row(one.target)))
            })?;
            Ok(filter)
        })
    }

    /// What [`dedupe`](Self::dedupe) makes its clusters of: the first copy of each row, and the matches among
    /// those.
    #[doc(hidden)]
    pub fn distinct_links(
        &mut self,
        device: &Device,
        records: &Records,
    ) -> Result<(Vec<u32>, Vec<Match>)> {
        self.check_dedupe(records)?;
        self.run(device, records, |search, records| {
            let (firsts, rows) = records.distinct()?;
            let found = find_among(search, records, [&rows; 2])?;
            let matches = reserve::from_fn(found.len(), |i| Match {
                query: found[i].query as usize,
                target: found[i].target as usize,
                score: found[i].key,
            })?;
            Ok((firsts, matches))
        })
    }

    fn check_dedupe(&self, records: &Records) -> Result<()> {
        let is_lopsided =
            |scorer| matches!(scorer, ColumnScorer::Fuzzy(scorer) if !scorer.is_symmetric());
        let need = if !records.is_within() {
            "the columns within one table"
        } else if self.cutoff.is_none() || self.top.is_some() || self.is_one_to_one {
            "a cutoff, and neither a top k nor pairing one to one"
        } else if records.columns.iter().any(|column| is_lopsided(column.scorer)) {
            "symmetric scorers: give insertions and deletions the same weight"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("finding duplicates needs {need}")))
    }

    /// Does `work` on the fitted records, and reports its end.
    fn run<T>(
        &mut self,
        device: &Device,
        records: &Records,
        work: impl FnOnce(RowSearch, &Records) -> Result<T>,
    ) -> Result<T> {
        device.check_process()?;
        let cutoff = Cutoff::new(self.cutoff, Scale::UNIT)?;
        let monitor = &Monitor::new(self.progress.as_deref_mut(), records.pairs(self.top) as u64);
        let records = &records.fitted(&|| monitor.poll())?;
        let result = work(RowSearch { device, monitor, cutoff, top: self.top }, records)?;
        monitor.finish().map(|()| result)
    }
}

impl fmt::Debug for Linker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linker")
            .field("cutoff", &self.cutoff)
            .field("top", &self.top)
            .field("is_one_to_one", &self.is_one_to_one)
            .finish_non_exhaustive()
    }
}
