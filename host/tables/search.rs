//! Finding the pairs of rows that pass a cutoff, or the best of each left row.
//!
//! One column with an ordinary scorer is a search of the string engine, which may use an index. Otherwise the
//! columns go to the device, and each range of left rows passes through the `source` of each way to block, the
//! filter, the exact scores of `resident`, and the string engine's collectors.

use std::ops::{ControlFlow, Range};

use gpu_kernels::tables::shortlist::rounded;
use gpu_kernels::text::{Found, Pairing, Sink};

use super::column::{Column, ColumnScorer};
use super::records::Records;
use super::resident::Resident;
use super::source::Source;
use super::tuning::{CELL_SECONDS, CLOSE_MATCH, COSINE_SECONDS};
use crate::fuzzy::{Candidates, Search};
use crate::pieces::Budget;
use crate::text::collect::top_k::{TopK, TopKSizes};
use crate::text::collect::{PairFeed, above_cutoff, arrange};
use crate::text::tuning::{BLOCK_QUERIES, FIRST_QUERIES, HELD_MATCHES};
use crate::text::{Cutoff, Env, Monitor, Progress, UPLOAD_SYMBOL_SECONDS};
use crate::{Device, Estimate, Result, reserve};

/// Takes the pairs of some whole left rows, in order. Each key is a score.
pub(super) type Receiver<'a> = dyn FnMut(&[Found]) -> Result<()> + 'a;

/// What a search asks for, and where it runs.
#[derive(Clone, Copy)]
pub(super) struct RowSearch<'a, 'm> {
    pub device: &'a Device,
    pub monitor: &'a Monitor<'m>,
    pub cutoff: Cutoff,
    pub top: Option<usize>,
}

/// The same job as a search of the string engine, if it is one.
fn as_string_search<'a>(
    records: &Records<'a>,
    cutoff: Cutoff,
    top: Option<usize>,
) -> Option<(Search<'static>, Candidates<'a>)> {
    let ([column @ Column { scorer: ColumnScorer::Fuzzy(scorer), .. }], [] | [_]) =
        (&records.columns[..], &records.ways[..])
    else {
        return None;
    };
    let search = Search::new(*scorer).cutoff(cutoff.loosened * scorer.highest());
    let candidates = Candidates { blocks: records.ways.first().cloned(), ..column.candidates() };
    Some((top.into_iter().fold(search, Search::top), candidates))
}

/// About how long a search takes.
pub(super) fn estimate(records: &Records, cutoff: Cutoff, top: Option<usize>) -> Result<Estimate> {
    if let Some((search, candidates)) = as_string_search(records, cutoff, top) {
        return search.estimate(&candidates);
    }
    let each = match records.columns[..] {
        [Column { scorer: ColumnScorer::TfIdf(_), .. }] => COSINE_SECONDS,
        _ => CELL_SECONDS * records.columns.len() as f64,
    };
    let symbols: u64 =
        records.columns.iter().map(|column| column.candidates().symbols_on_host()).sum();
    let upload_seconds = symbols as f64 * UPLOAD_SYMBOL_SECONDS;
    Ok(Estimate { upload_seconds, ..Estimate::new(records.pairs(top) * each) })
}

impl RowSearch<'_, '_> {
    /// Searches among some `rows` of each side. The pairs that `receive` gets count within those rows.
    pub fn run(&self, records: &Records, rows: [&[u32]; 2], receive: &mut Receiver) -> Result<()> {
        if rows.iter().any(|rows| rows.is_empty()) || self.top == Some(0) {
            return Ok(());
        }
        let records = &records.select(rows)?;
        let Some((search, candidates)) = as_string_search(records, self.cutoff, self.top) else {
            return self.without_repeats(records, receive);
        };
        let highest = search.scorer.highest();
        let report = |progress: Progress| match self
            .monitor
            .report_share(progress.done as f64 / progress.total.max(1) as f64)
        {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        let mut scaled = Vec::new();
        search.progress(report).find(self.device, &candidates, &mut |found| {
            scaled.clear();
            let scale =
                |i: usize| Found { key: self.cutoff.clamp(found[i].key / highest), ..found[i] };
            reserve::extend_with(&mut scaled, found.len(), scale)?;
            receive(&scaled).map(ControlFlow::Continue)
        })
    }

    /// Compares equal rows once, if there are many and only the best are wanted.
    fn without_repeats(&self, records: &Records, receive: &mut Receiver) -> Result<()> {
        let Some((mut repeats, smaller)) =
            self.top.map(|k| records.repeats(k)).transpose()?.flatten()
        else {
            return self.planned(records, receive);
        };
        let mut receive = |found: &[Found]| receive(found).map(ControlFlow::Continue);
        let search = RowSearch { top: Some(repeats.top), ..*self };
        search
            .planned(&smaller, &mut |found| repeats.expand(Some(found), &mut receive).map(drop))?;
        repeats.expand(None, &mut receive).map(drop)
    }

    /// Runs on the device that the planner chooses.
    fn planned(&self, records: &Records, receive: &mut Receiver) -> Result<()> {
        // The search starts again on the CPU if the GPU fills up, and goes on from this row.
        let mut next = 0;
        self.device.planned(
            || estimate(records, self.cutoff, self.top).ok(),
            |device| self.by_columns(device, records, &mut next, receive),
        )
    }

    /// Takes the left rows from `next` on, a range at a time.
    fn by_columns(
        &self,
        device: &Device,
        records: &Records,
        next: &mut usize,
        receive: &mut Receiver,
    ) -> Result<()> {
        let env = Env { device, poll: &|| self.monitor.poll() };
        let table = &Resident::new(env, records, self.cutoff.loosened)?;
        let [left, right] = table.rows;
        let top = self.top.map(|k| k.min(right));
        let pairing = match (records.is_within(), top) {
            (false, _) => Pairing::All,
            (true, None) => Pairing::Later,
            (true, Some(_)) => Pairing::Others,
        };
        let source = |way: usize| {
            Source::new(
                table,
                way,
                records.ways.get(way).map(|blocks| &**blocks),
                pairing,
                top.is_some(),
            )
        };
        let sources = (0..records.ways.len().max(1)).map(source).collect::<Result<Vec<_>>>()?;
        let widest = sources.iter().map(|source| source.widest).sum::<usize>().clamp(1, right);
        let sink = Sink {
            cutoff: rounded(self.cutoff.loosened),
            least_key: self.cutoff.value,
            pairing,
            ..Sink::NONE
        };

        let mut most = FIRST_QUERIES.max(HELD_MATCHES / widest);
        device.within_memory(|budget| {
            let search = RangeSearch { table, sources: &sources, sink, widest, budget };
            let sizes = top.and_then(|k| TopKSizes::new(k, left, widest, false, budget));
            while *next < left {
                let count = sizes.map_or(most, |sizes| sizes.queries).clamp(1, BLOCK_QUERIES);
                let rows = *next..left.min(*next + count);
                let found = match sizes {
                    Some(sizes) => Some(search.best(rows.clone(), sizes)?),
                    None => search.above_cutoff(rows.clone())?,
                };
                let Some(mut found) = found else {
                    most = rows.len() / 4;
                    continue;
                };
                most = above_cutoff::next_queries(rows.len(), found.len(), budget);
                if top.is_some() && sizes.is_none() {
                    arrange(&mut found, top);
                }
                receive(&found)?;
                *next = rows.end;
                let rest = 1.0 - *next as f64 / left as f64;
                self.monitor.report_share(
                    1.0 - if pairing == Pairing::Later { rest * rest } else { rest },
                )?;
            }
            Ok(())
        })
    }
}

/// One attempt at the left rows of a resident table.
struct RangeSearch<'a> {
    table: &'a Resident<'a>,
    sources: &'a [Source<'a>],
    /// It has no output yet.
    sink: Sink,
    /// No row has more partners.
    widest: usize,
    budget: Budget,
}

impl RangeSearch<'_> {
    fn sink(&self, rows: &Range<usize>) -> Sink {
        Sink { first_query: rows.start as u32, ..self.sink }
    }

    /// Hands `collect` the pairs of some `rows`.
    fn feed<T>(&self, rows: Range<usize>, collect: impl FnOnce(PairFeed) -> T) -> T {
        collect(PairFeed {
            device: self.table.env.device,
            sink: self.sink(&rows),
            counts: [rows.len(), self.widest],
            bounds: [rows.len(), self.table.rows[1]],
            are_long: false,
            verify: &|sink, _, stride| {
                // SAFETY: the collectors' sinks are live, and sized for the rows.
                self.sources.iter().try_for_each(|source| unsafe {
                    source.verify(rows.clone(), sink, stride, self.budget)
                })
            },
        })
    }

    /// The pairs that pass, or `None` if there are too many to hold.
    fn above_cutoff(&self, rows: Range<usize>) -> Result<Option<Vec<Found>>> {
        self.feed(rows, |pairs| above_cutoff::list(pairs, self.budget))
    }

    /// The best of each row.
    fn best(&self, rows: Range<usize>, sizes: TopKSizes) -> Result<Vec<Found>> {
        let mut top_k = TopK::new(self.table.env.device, rows.len(), sizes)?;
        self.feed(rows, |pairs| {
            if self.table.rules.len() > 1 && pairs.sink.cutoff < CLOSE_MATCH {
                top_k.rounds(PairFeed {
                    sink: Sink { cutoff: CLOSE_MATCH, ..pairs.sink },
                    ..pairs
                })?;
            }
            top_k.best(pairs)
        })
    }
}
