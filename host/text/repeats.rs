//! Comparing equal strings once, in a search for the best.
//!
//! Equal queries have the same best targets. And ties go to the lower index, so only the first k copies of a
//! target can be among any query's best. A smaller search therefore has all the answers.

use std::ops::ControlFlow;

use gpu_kernels::text::Found;
use rayon::prelude::*;

use super::candidates::Candidates;
use super::collect::Receiver;
use super::input::View;
use super::tuning::{HELD_MATCHES, REPEATS_FROM, REPEATS_SAMPLED_BELOW};
use crate::{Result, reserve};

/// The smaller search, and what turns its matches into those of the whole.
pub(crate) struct Repeats {
    /// For each of its queries and targets, the index in the whole.
    pub queries: Vec<u32>,
    pub targets: Vec<u32>,
    /// Its top k. Within one collection that is one more, since a query may find itself.
    pub top: usize,
    k: usize,
    is_within: bool,
    /// For each query of the whole, the one that stands for it.
    stand_ins: Vec<u32>,
    /// The matches of the stand-ins so far, and where those of each start.
    found: Vec<Found>,
    starts: Vec<usize>,
    /// The first query of the whole that has not had its matches.
    next: usize,
}

/// For each sequence, the first that equals it; or `None` if few do, or finding out costs too much. Each
/// sequence is compared with so many `others`.
fn first_equal(view: &View, keys: Option<&[u32]>, others: usize) -> Result<Option<Vec<u32>>> {
    // A look-up in a prepared collection must not read all of that.
    if others < REPEATS_FROM || !view.is_on_host() && others < view.count() / 16 {
        return Ok(None);
    }
    let view = view.to_host()?;
    let among = |stride: usize| {
        let indices = reserve::from_fn(view.count() / stride, |i| (i * stride) as u32)?;
        let firsts = view.first_equal(&indices, keys)?;
        let mut copies = reserve::filled(firsts.len(), 0_u32)?;
        let mut pairs = 0.0;
        for &first in &firsts {
            pairs += f64::from(copies[first as usize]);
            copies[first as usize] += 1;
        }
        // A sample shows a string's copies only in proportion.
        Ok((2.0 * pairs >= firsts.len() as f64).then_some(firsts))
    };
    if others < REPEATS_SAMPLED_BELOW && among(13)?.is_none() {
        return Ok(None);
    }
    among(1)
}

/// The sequences that are among the first `most` copies of themselves.
fn first_copies(firsts: Option<&[u32]>, count: usize, most: usize) -> Result<Vec<u32>> {
    let mut kept = reserve::from_fn(count, |index| index as u32)?;
    if let Some(firsts) = firsts {
        let mut copies = reserve::filled(count, 0_u32)?;
        kept.retain(|&index| {
            let copies = &mut copies[firsts[index as usize] as usize];
            *copies += 1;
            *copies as usize <= most
        });
    }
    Ok(kept)
}

impl Repeats {
    /// Those of a search of strings, with the candidates of the smaller one; or `None` unless `whole` has many.
    pub fn of<'a>(whole: &Candidates<'a>, k: usize) -> Result<Option<(Self, Candidates<'a>)>> {
        if !whole.is_grid() || whole.is_empty() || k == 0 {
            return Ok(None);
        }
        let Candidates { queries, targets, blocks, .. } = whole;
        let is_within = whole.is_within();
        let keys = |side: usize| blocks.as_ref().map(|blocks| blocks.keys(side));
        let partners = |all: usize| (all as f64 * whole.density()) as usize;
        let of_queries = first_equal(queries, keys(0), partners(targets.count()))?;
        let of_targets = match is_within {
            true => &of_queries,
            false => &first_equal(targets, keys(1), partners(queries.count()))?,
        };
        if of_queries.is_none() && of_targets.is_none() {
            return Ok(None);
        }

        let firsts = [of_queries.as_deref(), of_targets.as_deref()];
        let repeats = Self::new(firsts, [queries.count(), targets.count()], k, is_within)?;
        let some = |view: &View<'a>, indices: &[u32]| match indices.len() == view.count() {
            true => Ok(view.clone()),
            false => view.to_host()?.select(reserve::to_vec(indices)?),
        };
        let [a, b] = [&repeats.queries, &repeats.targets];
        let blocks = blocks.as_ref().map(|blocks| blocks.select(Some(a), b)).transpose()?;
        let smaller = Candidates { blocks, ..Candidates::of(some(queries, a)?, some(targets, b)?) };
        Ok(Some((repeats, smaller)))
    }

    /// Given the `counts` of the queries and of the targets, and for a side with repeats the first that equals each.
    pub fn new(
        firsts: [Option<&[u32]>; 2],
        counts: [usize; 2],
        k: usize,
        is_within: bool,
    ) -> Result<Self> {
        let top = k.saturating_add(is_within.into());
        let queries = first_copies(firsts[0], counts[0], 1)?;
        let stand_ins = reserve::from_fn(counts[0], |query| match firsts[0] {
            Some(firsts) => queries.partition_point(|&other| other < firsts[query]) as u32,
            None => query as u32,
        })?;
        Ok(Self {
            starts: reserve::with_capacity(queries.len() + 1)?,
            queries,
            targets: first_copies(firsts[1], counts[1], top)?,
            top,
            k,
            is_within,
            stand_ins,
            found: Vec::new(),
            next: 0,
        })
    }

    /// Takes the next matches of the smaller search, or `None` at its end. `receive` gets those of the queries
    /// of the whole that are then known.
    pub fn expand(
        &mut self,
        more: Option<&[Found]>,
        receive: &mut Receiver,
    ) -> Result<ControlFlow<()>> {
        let known = match more {
            Some(more) => {
                reserve::extend_from_slice(&mut self.found, more)?;
                self.found.last().map_or(0, |last| last.query as usize + 1)
            }
            None => self.queries.len(),
        };
        let start_of =
            |query: usize| self.found.partition_point(|one| (one.query as usize) < query);
        let fresh = (self.starts.len()..known + 1).into_par_iter().with_min_len(1 << 12);
        self.starts.par_extend(fresh.map(start_of));

        let mut batch = Vec::new();
        while let Some(stand_in) = self.stand_ins.get(self.next).map(|&one| one as usize)
            && stand_in < known
        {
            let query = self.next as u32;
            let own = self.found[self.starts[stand_in]..self.starts[stand_in + 1]].iter();
            let target = |one: &Found| self.targets[one.target as usize];
            let own = own.map(|one| Found { query, target: target(one), key: one.key });
            reserve::additional(&mut batch, own.len())?;
            batch.extend(own.filter(|one| !self.is_within || one.target != query).take(self.k));
            self.next += 1;
            if batch.len() >= HELD_MATCHES {
                if receive(&batch)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                batch.clear();
            }
        }
        if batch.is_empty() { Ok(ControlFlow::Continue(())) } else { receive(&batch) }
    }
}
