//! The rows that are compared: their columns, and the ways in which they are blocked.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::ops::RangeInclusive;
use std::sync::Arc;

use gpu_kernels::index::signature::NO_KEY;
use rayon::prelude::*;

use super::column::{Cells, Column};
use super::tuning::{RARE_COPIES, SAMPLED_ROWS};
use crate::error::{check_length, check_limit};
use crate::text::candidates::blocks::Blocks;
use crate::text::input::first_equal;
use crate::text::{Poll, Repeats};
use crate::{Error, Result, reserve};

/// The weights that a column may have. Their shares are exact enough in single precision.
const WEIGHTS: RangeInclusive<f64> = 1e-9..=1e9;

/// The rows of two tables, or of one that is compared with itself.
///
/// Without blocking keys every pair of rows is compared. Each call of [`block_by`](Self::block_by) or
/// [`block_between`](Self::block_between) adds a *way to block*, and a pair is compared if its keys are equal in
/// any way. A key of `None` equals no other.
#[derive(Clone)]
pub struct Records<'a> {
    pub(super) columns: Vec<Column<'a>>,
    pub(super) ways: Vec<Arc<Blocks>>,
    pub(super) counts: Option<&'a [u64]>,
}

impl<'a> Records<'a> {
    /// The rows of these columns.
    ///
    /// # Errors
    ///
    /// There must be a column. All must be equally long, and all [`Column::within`] or all [`Column::between`].
    pub fn new(columns: impl IntoIterator<Item = Column<'a>>) -> Result<Self> {
        let records = Self { columns: Vec::from_iter(columns), ways: Vec::new(), counts: None };
        if records.columns.is_empty() {
            return Err(Error::invalid("there must be a column to compare"));
        }
        for column in &records.columns {
            if column.is_within != records.is_within() {
                return Err(Error::invalid(
                    "the columns must all be within one table, or all between two",
                ));
            }
            if !WEIGHTS.contains(&column.weight) {
                let reason =
                    format!("a column's weight must be from 1e-9 to 1e9, not {}", column.weight);
                return Err(Error::invalid(reason));
            }
            for (cells, rows) in column.sides.iter().zip(records.rows()) {
                check_length("cells in a column", cells.len(), rows)?;
                check_limit("the number of rows", rows, i32::MAX as usize)?;
            }
        }
        Ok(records)
    }

    /// Adds a way to block one table, with a key for each row.
    pub fn block_by<K: Hash + Eq + Sync>(mut self, keys: &[Option<K>]) -> Result<Self> {
        if !self.is_within() {
            return Err(Error::invalid("two tables need the keys of both: call block_between"));
        }
        check_length("keys", keys.len(), self.rows()[0])?;
        self.ways.push(Blocks::new(None, keys)?);
        Ok(self)
    }

    /// Adds a way to block two tables, with a key for each row of either.
    pub fn block_between<K: Hash + Eq + Sync>(
        mut self,
        left: &[Option<K>],
        right: &[Option<K>],
    ) -> Result<Self> {
        if self.is_within() {
            return Err(Error::invalid("one table has one set of keys: call block_by"));
        }
        check_length("keys of the left rows", left.len(), self.rows()[0])?;
        check_length("keys of the right rows", right.len(), self.rows()[1])?;
        self.ways.push(Blocks::new(Some(left), right)?);
        Ok(self)
    }

    /// Says how often each row was seen, for the [`Clustering`](super::Clustering)s that go by frequency. Without
    /// this each was seen once. The counts of equal rows add up.
    pub fn counts(mut self, counts: &'a [u64]) -> Result<Self> {
        check_length("counts", counts.len(), self.rows()[0])?;
        self.counts = Some(counts);
        Ok(self)
    }

    /// The number of left rows and of right rows.
    pub(super) fn rows(&self) -> [usize; 2] {
        self.columns[0].sides.each_ref().map(|cells| cells.len())
    }

    pub(super) fn is_within(&self) -> bool {
        self.columns[0].is_within
    }

    /// About how many pairs are compared. With a `top`, one table's pairs count from both ends.
    pub(super) fn pairs(&self, top: Option<usize>) -> f64 {
        let [left, right] = self.rows();
        let all = match self.ways.is_empty() {
            true => left as f64 * right as f64,
            false => self.ways.iter().map(|way| way.pairs).sum(),
        };
        if self.is_within() && top.is_none() { all / 2.0 } else { all }
    }

    /// The same, with each TF-IDF column fitted.
    pub(super) fn fitted(&self, poll: Poll) -> Result<Self> {
        let columns = self.columns.iter().map(|column| column.clone().fitted(poll));
        Ok(Self { columns: columns.collect::<Result<_>>()?, ..self.clone() })
    }

    /// Some of the left and of the right rows. For one table the two are the same.
    pub(super) fn select(&self, rows: [&[u32]; 2]) -> Result<Self> {
        let is_whole =
            |side: usize| rows[side].len() == self.rows()[side] && rows[side].is_sorted();
        if is_whole(0) && is_whole(1) {
            return Ok(self.clone());
        }
        let column = |column: &Column<'a>| {
            let sides = column.both(|side| column.sides[side].select(rows[side]))?;
            Ok(Column { sides: sides.map(Arc::unwrap_or_clone), ..column.clone() })
        };
        let left = (!self.is_within()).then_some(rows[0]);
        let way = |way: &Arc<Blocks>| way.select(left, rows[1]);
        Ok(Self {
            columns: self.columns.iter().map(column).collect::<Result<_>>()?,
            ways: self.ways.iter().map(way).collect::<Result<_>>()?,
            counts: None,
        })
    }

    /// Whether a row has a cell, and a key if there are any. No other row can match.
    pub(super) fn can_match(&self, side: usize, row: usize) -> bool {
        self.columns.iter().any(|column| column.sides[side].is_present[row] != 0)
            && (self.ways.is_empty() || self.ways.iter().any(|way| way.keys(side)[row] != NO_KEY))
    }

    /// The rows of one side that can match.
    pub(super) fn matchable(&self, side: usize) -> Result<Vec<u32>> {
        let mut rows = reserve::from_fn(self.rows()[side], |row| {
            if self.can_match(side, row) { row as u32 } else { u32::MAX }
        })?;
        rows.retain(|&row| row != u32::MAX);
        Ok(rows)
    }

    /// The [`first_copies`](Self::first_copies), and the rows that are their own and can match.
    pub(super) fn distinct(&self) -> Result<(Vec<u32>, Vec<u32>)> {
        let firsts = self.first_copies(0, 1)?;
        let mut rows = self.matchable(0)?;
        rows.retain(|&row| firsts[row as usize] == row);
        Ok((firsts, rows))
    }

    /// For one in every `stride` rows of a side, the position among those of the first with the same cells and keys.
    /// Such rows always score 1. A row that cannot match gets itself.
    pub(super) fn first_copies(&self, side: usize, stride: usize) -> Result<Vec<u32>> {
        let random = RandomState::new();
        let views = || self.columns.iter().map(|column| &column.sides[side]);
        let keys = |row: usize| self.ways.iter().map(move |way| way.keys(side)[row]);
        let hash = |at: usize| {
            let row = at * stride;
            let mut hasher = random.build_hasher();
            for cells in views().filter(|cells| cells.is_present[row] != 0) {
                cells.view.hash_at(row, &mut hasher);
            }
            keys(row).for_each(|key| hasher.write_u32(key));
            hasher.finish()
        };
        let are_equal = |a: usize, b: usize| {
            let [a, b] = [a * stride, b * stride];
            let is_equal = |cells: &Cells| {
                cells.is_present[a] | cells.is_present[b] == 0
                    || cells.view.is_equal(a, &cells.view, b)
            };
            keys(a).eq(keys(b)) && views().all(is_equal)
        };
        let mut firsts = first_equal(self.rows()[side] / stride, hash, are_equal)?;
        let alone = firsts.par_iter_mut().enumerate().with_min_len(1 << 12);
        alone
            .filter(|&(at, _)| !self.can_match(side, at * stride))
            .for_each(|(at, first)| *first = at as u32);
        Ok(firsts)
    }

    /// What shrinks a search for the `k` best, with its records; or `None` unless a sample shows many equal rows.
    pub(super) fn repeats(&self, k: usize) -> Result<Option<(Repeats, Self)>> {
        let of = |side: usize| {
            let sample = self.first_copies(side, self.rows()[side].div_ceil(SAMPLED_ROWS))?;
            let copies = (0..).zip(&sample).filter(|&(at, &first)| first != at).count();
            (copies * RARE_COPIES > sample.len()).then(|| self.first_copies(side, 1)).transpose()
        };
        let firsts = [of(0)?, of(1)?];
        if firsts == [None, None] {
            return Ok(None);
        }
        let repeats = Repeats::new(
            firsts.each_ref().map(Option::as_deref),
            self.rows(),
            k,
            self.is_within(),
        )?;
        let mut two = self.clone();
        two.columns.iter_mut().for_each(|column| column.is_within = false);
        let smaller = two.select([&repeats.queries, &repeats.targets])?;
        Ok(Some((repeats, smaller)))
    }
}

impl fmt::Debug for Records<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records")
            .field("rows", &self.rows())
            .field("columns", &self.columns)
            .field("ways", &self.ways.len())
            .finish()
    }
}
