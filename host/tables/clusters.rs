//! From the matches within one table to its clusters.
//!
//! Equal rows count as one. The distinct rows are *ranked*, the most frequent first, and their matches arrive in
//! order of rank. Each rule then decides as they come, and keeps none of them.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::error::check_length;
use crate::matches::Groups;
use crate::{Error, Result, reserve};

/// Which rows make a cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clustering {
    /// Rows that a chain of matches connects (single linkage). The two ends of a long chain may be unlike. A
    /// cluster's number is its first row.
    #[default]
    Connected,
    /// Every row matches its cluster's *representative*, and no two representatives match. The most frequent row
    /// goes first, and among equally frequent ones the earliest. It becomes a representative unless it matches
    /// one already, and then it joins the one that it matches best. A cluster's number is that row.
    Representatives,
    /// The directional rule of UMI-tools (Smith, Heger and Sudbery, 2017). A row takes in a match that is at most
    /// about half as frequent, `a ≥ 2b − 1`, and whatever that takes in. One that several could take goes to the
    /// most frequent. A cluster's number is its most frequent row.
    Directional,
}

/// The clusters of a table, as its matches arrive.
pub struct Clusters {
    rule: Clustering,
    /// For each row, the rank of the first that equals it.
    ranks: Vec<u32>,
    /// The distinct rows, by rank.
    pub(super) rows: Vec<u32>,
    /// How often each was seen, by rank.
    counts: Vec<u64>,
    /// For each rank, the one that has taken it in, or itself.
    leaders: Vec<u32>,
    /// The score of each with its representative.
    scores: Vec<f64>,
    /// The ranks that are joined as equals.
    groups: Groups,
}

impl Clusters {
    /// Given for each row the first that equals it, and perhaps how often it was seen.
    pub fn new(rule: Clustering, firsts: &[u32], counts: Option<&[u64]>) -> Result<Self> {
        check_length("counts", counts.map_or(firsts.len(), <[u64]>::len), firsts.len())?;
        let mut totals = reserve::filled(firsts.len(), 0_u64)?;
        let mut rows = reserve::with_capacity(firsts.len())?;
        for (row, &first) in firsts.iter().enumerate() {
            let count = counts.map_or(1, |counts| counts[row]);
            if count == 0 {
                return Err(Error::invalid(format!(
                    "each count must be at least 1, and that of row {row} is 0"
                )));
            }
            if first as usize > row || firsts[first as usize] != first {
                return Err(Error::invalid(format!(
                    "row {first} is not the first that equals row {row}"
                )));
            }
            totals[first as usize] = totals[first as usize].saturating_add(count);
            rows.extend((first as usize == row).then_some(first));
        }
        if rule != Clustering::Connected {
            rows.par_sort_unstable_by_key(|&row| (Reverse(totals[row as usize]), row));
        }
        let mut rank_of = reserve::filled(firsts.len(), 0)?;
        (0..).zip(&rows).for_each(|(rank, &row)| rank_of[row as usize] = rank);
        Ok(Self {
            rule,
            ranks: reserve::from_fn(firsts.len(), |row| rank_of[firsts[row] as usize])?,
            counts: reserve::from_fn(rows.len(), |rank| totals[rows[rank] as usize])?,
            leaders: reserve::from_fn(rows.len(), |rank| rank as u32)?,
            scores: reserve::from_fn(rows.len(), |_| -1.0)?,
            groups: Groups::new(rows.len())?,
            rows,
        })
    }

    /// Takes a match of two ranks. Matches come in order of the `earlier`, so all that could take it in have.
    pub(super) fn add(&mut self, earlier: usize, later: usize, score: f64) -> Result<()> {
        let [many, few] = [earlier, later].map(|rank| u128::from(self.counts[rank]));
        match self.rule {
            Clustering::Connected => self.groups.add(earlier, later)?,
            Clustering::Representatives => {
                if self.leaders[earlier] as usize == earlier && score > self.scores[later] {
                    self.leaders[later] = earlier as u32;
                    self.scores[later] = score;
                }
            }
            // Only rows that were seen once can take each other in.
            Clustering::Directional if many == 1 => self.groups.add(earlier, later)?,
            Clustering::Directional => {
                if many + 1 >= 2 * few {
                    self.leaders[later] = self.leaders[later].min(self.leaders[earlier]);
                }
            }
        }
        Ok(())
    }

    /// Takes all the matches at once, as two rows and their score, in any order and perhaps more than once.
    pub fn add_all(&mut self, mut matches: Vec<([usize; 2], f64)>) -> Result<()> {
        for (rows, _) in &mut matches {
            crate::matches::check_range(rows[0], rows[1], self.ranks.len())?;
            *rows = rows.map(|row| self.ranks[row] as usize);
            rows.sort_unstable();
        }
        matches.retain(|([earlier, later], _)| earlier != later);
        matches.par_sort_unstable_by_key(|&(ranks, _)| ranks);
        matches
            .into_iter()
            .try_for_each(|([earlier, later], score)| self.add(earlier, later, score))
    }

    /// The cluster of each row.
    pub fn labels(mut self) -> Result<Vec<usize>> {
        // A group goes to the first leader that any of its ranks has.
        let groups = self.groups.labels()?;
        for (rank, &first) in groups.iter().enumerate() {
            self.leaders[first] = self.leaders[first].min(self.leaders[rank]);
        }
        reserve::from_fn(self.ranks.len(), |row| {
            self.rows[self.leaders[groups[self.ranks[row] as usize]] as usize] as usize
        })
    }
}
