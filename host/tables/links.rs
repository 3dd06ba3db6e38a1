//! The pairs of rows that a search has found, with the score of each column.

use std::ops::ControlFlow;

use gpu_kernels::tables::vectors::cosine_of;
use gpu_kernels::text::Found;

use super::column::{Column, ColumnScorer};
use super::records::Records;
use super::search::RowSearch;
use crate::fuzzy::{Candidates, Search};
use crate::text::candidates::PairSource;
use crate::{Result, reserve};

/// Pairs of rows, as a table with a row for each pair.
///
/// They are in order of left row. Those of one left row are in order of right row or, with a top k, best first
/// and ties by right row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Links {
    /// The position of each pair's left row.
    pub left: Vec<usize>,
    /// That of its right row.
    pub right: Vec<usize>,
    /// Its score, from 0 to 1.
    pub score: Vec<f64>,
    /// For each column, each pair's score in it; or NaN where one of the two rows lacks the cell.
    pub columns: Vec<Vec<f64>>,
}

/// The pairs that a search finds among some `rows` of each side. They count within the whole tables.
pub(super) fn find_among(
    search: RowSearch,
    records: &Records,
    rows: [&[u32]; 2],
) -> Result<Vec<Found>> {
    // Without a cutoff, nearly every row has its top k.
    let each = search.top.filter(|_| search.cutoff.value == 0.0 && records.ways.is_empty());
    let mut all = reserve::with_capacity(rows[0].len() * each.unwrap_or(0).min(rows[1].len()))?;
    search.run(records, rows, &mut |found| {
        reserve::extend_with(&mut all, found.len(), |i| {
            let Found { query, target, key } = found[i];
            Found { query: rows[0][query as usize], target: rows[1][target as usize], key }
        })
    })?;
    Ok(all)
}

impl Links {
    pub(super) fn new(search: RowSearch, records: &Records, found: &[Found]) -> Result<Self> {
        let left = reserve::from_fn(found.len(), |i| found[i].query as usize)?;
        let right = reserve::from_fn(found.len(), |i| found[i].target as usize)?;
        let score = reserve::from_fn(found.len(), |i| found[i].key)?;
        let columns = if records.columns.len() == 1 {
            vec![reserve::to_vec(&score)?]
        } else {
            let pairs = reserve::from_fn(found.len(), |i| (left[i], right[i]))?;
            records
                .columns
                .iter()
                .map(|column| column_scores(search, column, &pairs))
                .collect::<Result<_>>()?
        };
        Ok(Self { left, right, score, columns })
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.score.len()
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.score.is_empty()
    }
}

/// Scores one column of some `pairs` again. A search keeps only their means.
fn column_scores(search: RowSearch, column: &Column, pairs: &[(usize, usize)]) -> Result<Vec<f64>> {
    let poll = &|| search.monitor.poll();
    let mut scores = match column.scorer {
        ColumnScorer::Fuzzy(scorer) => {
            let list = Candidates { source: PairSource::List(pairs), ..column.candidates() };
            let mut scores = reserve::from_fn(pairs.len(), |_| 0.0)?;
            let scaled = |score: Option<f64>| score.unwrap_or(0.0) / scorer.highest();
            let mut own = Search::new(scorer)
                .progress(|_| poll().map_or(ControlFlow::Break(()), ControlFlow::Continue));
            own.scores_into(search.device, &list, &mut scores, scaled)?;
            scores
        }
        ColumnScorer::TfIdf(_) => {
            let [left, right] = column.vectors(poll, Ok)?;
            // SAFETY: the vectors are on the host and borrowed, and have these rows.
            reserve::from_fn(pairs.len(), |i| unsafe {
                cosine_of(left.view().get(pairs[i].0 as u32), right.view().get(pairs[i].1 as u32))
            })?
        }
    };
    let [left, right] = &column.sides;
    for (score, &(a, b)) in scores.iter_mut().zip(pairs) {
        if left.is_present[a] & right.is_present[b] == 0 {
            *score = f64::NAN;
        }
    }
    Ok(scores)
}
