//! Connected matches, by union-find.

use std::fmt;

use crate::{Result, reserve};

/// The groups of records that chains of matches connect. Two of a group need not match each other.
///
/// ```
/// let mut groups = warpwright::matches::Groups::new(5)?;
/// groups.add(4, 1)?;
/// groups.add(2, 4)?;
/// assert_eq!(groups.labels()?, [0, 1, 1, 3, 1]);
/// assert_eq!(groups.to_vec()?, [vec![0], vec![1, 2, 4], vec![3]]);
/// # Ok::<(), warpwright::Error>(())
/// ```
#[derive(Clone)]
pub struct Groups {
    /// An earlier record of each record's group, or itself if it is the first.
    parents: Vec<usize>,
}

impl Groups {
    /// That many records, each in a group of its own.
    pub fn new(records: usize) -> Result<Self> {
        Ok(Self { parents: reserve::from_fn(records, |record| record)? })
    }

    /// Joins the groups of two records. Pairs may come in any order, and more than once.
    pub fn add(&mut self, a: usize, b: usize) -> Result<()> {
        super::check_range(a, b, self.parents.len())?;
        let (a, b) = (self.first(a), self.first(b));
        self.parents[a.max(b)] = a.min(b);
        Ok(())
    }

    /// For each record, the first record of its group.
    pub fn labels(&self) -> Result<Vec<usize>> {
        let mut labels = reserve::with_capacity(self.parents.len())?;
        for &parent in &self.parents {
            labels.push(labels.get(parent).copied().unwrap_or(parent));
        }
        Ok(labels)
    }

    /// The records of each group, ascending, with the groups in order of their first. A record that
    /// matches none is a group of one.
    pub fn to_vec(&self) -> Result<Vec<Vec<usize>>> {
        let mut groups = reserve::filled(self.parents.len(), Vec::new())?;
        for (record, label) in self.labels()?.into_iter().enumerate() {
            reserve::additional(&mut groups[label], 1)?;
            groups[label].push(record);
        }
        groups.retain(|group| !group.is_empty());
        Ok(groups)
    }

    /// The first record of a group. The path to it is halved on the way.
    fn first(&mut self, mut record: usize) -> usize {
        while self.parents[record] != record {
            self.parents[record] = self.parents[self.parents[record]];
            record = self.parents[record];
        }
        record
    }
}

impl fmt::Debug for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Groups").field("records", &self.parents.len()).finish_non_exhaustive()
    }
}
