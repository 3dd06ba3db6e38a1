//! Pairing rows one to one, by the greedy rule: the best pair whose two rows are still free goes first.

use gpu_kernels::text::Found;
use rayon::prelude::*;

use super::links::find_among;
use super::records::Records;
use super::search::RowSearch;
use super::tuning::{FIRST_CHOICES, HELD_CHOICES};
use crate::{Result, reserve};

/// The pairs that have been taken so far.
struct Greedy {
    /// For each side, whether each row is in one.
    is_taken: [Vec<bool>; 2],
    taken: Vec<Found>,
}

impl Greedy {
    fn new([left, right]: [usize; 2]) -> Result<Self> {
        let is_taken = [reserve::filled(left, false)?, reserve::filled(right, false)?];
        Ok(Self { is_taken, taken: Vec::new() })
    }

    /// Goes through some pairs, best first. It stops and returns false once a free row has lost `most` of its
    /// pairs, since the next best of all could then be one that is not among them.
    fn take(&mut self, mut pairs: Vec<Found>, most: usize) -> Result<bool> {
        let [left, right] = &mut self.is_taken;
        let mut lost = reserve::filled(left.len(), 0_u32)?;
        // Numbers that are not negative are ordered as their bits are.
        pairs.par_sort_unstable_by_key(|one| (!one.key.to_bits(), one.query, one.target));
        for one in pairs {
            let (query, target) = (one.query as usize, one.target as usize);
            if !left[query] && !right[target] {
                left[query] = true;
                right[target] = true;
                reserve::push(&mut self.taken, one)?;
            } else if !left[query] {
                lost[query] += 1;
                if lost[query] as usize == most {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn in_order(mut self) -> Vec<Found> {
        self.taken.par_sort_unstable_by_key(|one| one.query);
        self.taken
    }
}

/// The pairs that the rule takes, in order of left row. With a top k it chooses among those pairs only.
///
/// Without one, all pairs could be too many to hold. So each round asks for the best few of each free row.
pub(super) fn pair(search: RowSearch, records: &Records) -> Result<Vec<Found>> {
    let mut free = [records.matchable(0)?, records.matchable(1)?];
    let mut greedy = Greedy::new(records.rows())?;
    let mut k = search.top.unwrap_or(FIRST_CHOICES);
    loop {
        let found =
            find_among(RowSearch { top: Some(k), ..search }, records, [&free[0], &free[1]])?;
        let rows = found.chunk_by(|a, b| a.query == b.query).map(|own| own[0].query);
        free[0].clear();
        free[0].extend(rows);
        let is_all = search.top.is_some() || k >= free[1].len();
        if greedy.take(found, if is_all { usize::MAX } else { k })? {
            return Ok(greedy.in_order());
        }
        for (rows, is_taken) in free.iter_mut().zip(&greedy.is_taken) {
            rows.retain(|&row| !is_taken[row as usize]);
        }
        k = (4 * k).min(HELD_CHOICES / free[0].len()).max(FIRST_CHOICES);
    }
}

/// The left and the right row of each pair that the rule takes, of `count` pairs that were found in parts.
pub fn one_to_one(
    count: usize,
    pair: impl Fn(usize) -> (u32, u32, f64) + Sync,
) -> Result<Vec<(u32, u32)>> {
    let pairs = reserve::from_fn(count, |i| {
        let (query, target, key) = pair(i);
        Found { query, target, key }
    })?;
    let rows =
        |row: fn(&Found) -> u32| pairs.iter().map(row).max().map_or(0, |last| last as usize + 1);
    let mut greedy = Greedy::new([rows(|one| one.query), rows(|one| one.target)])?;
    greedy.take(pairs, usize::MAX)?;
    let taken = greedy.in_order();
    reserve::from_fn(taken.len(), |i| (taken[i].query, taken[i].target))
}
