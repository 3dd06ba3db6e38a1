//! The columns on a device, and the exact scores of a shortlist.

use std::sync::Arc;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::ProfileKind;
use gpu_kernels::tables::shortlist::{
    DeliverMeans, SelectPairs, Shortlist, TakeScores, WriteBounds, WriteCosines,
};
use gpu_kernels::tables::sketch::{CellSketch, ColumnRule, Sketches, WriteSketches};
use gpu_kernels::tables::vectors::{TermWeight, Vectors};
use gpu_kernels::text::{PairList, Sink, Store};

use super::column::{Column, ColumnScorer};
use super::records::Records;
use super::tfidf::HostVectors;
use crate::pieces::Budget;
use crate::primitives::Scanner;
use crate::text::input::Page;
use crate::text::tuning::PROFILE_CLASSES;
use crate::text::verify::{BatchSize, Grid};
use crate::text::{Env, Method, SealedScoring};
use crate::{Buffer, Result, reserve};

/// More than the rounding error of the least score that a column needs.
const ROUNDING: f64 = 1e-9;

/// The [`Vectors`] of one side.
pub(super) struct DeviceVectors {
    offsets: Buffer<u32>,
    terms: Buffer<TermWeight>,
    /// Every term is below this.
    pub term_bound: usize,
}

impl DeviceVectors {
    pub fn view(&self) -> Vectors {
        Vectors { offsets: self.offsets.span(), terms: self.terms.span() }
    }
}

/// The two sides of a column, as its scorer reads them.
enum Values {
    Texts(Texts),
    Vectors([Arc<DeviceVectors>; 2]),
}

struct Texts {
    /// Its cutoff is the least score with which a pair can pass, if all its other columns are equal.
    method: Method,
    pages: [Arc<Page>; 2],
}

impl Values {
    /// The column has this `share` of the weight, and pairs must reach `cutoff`.
    fn new(env: Env, column: &Column, share: f64, cutoff: f64) -> Result<Self> {
        let device = env.device;
        let ColumnScorer::Fuzzy(scorer) = column.scorer else {
            let upload = |vectors: HostVectors| {
                Ok(DeviceVectors {
                    offsets: Buffer::upload(device, &vectors.offsets)?,
                    terms: Buffer::upload(device, &vectors.terms)?,
                    term_bound: vectors.term_bound,
                })
            };
            return column.vectors(env.poll, upload).map(Self::Vectors);
        };
        let given = column.candidates();
        let least = (1.0 - (1.0 - cutoff + ROUNDING) / share).max(0.0);
        let method = scorer.method(Some(least * scorer.highest()), &given)?;
        let input = given.prepared(device, method.verifier.reads())?;
        let pages = column.both(|side| {
            let view = [&input.queries, &input.targets][side];
            view.piece(device, 0..view.count())?.sorted(device)
        })?;
        Ok(Self::Texts(Texts { method, pages }))
    }

    /// The cells of one side, and whether they are profiles. Vectors have none.
    fn cells(&self, side: usize) -> (Store, bool) {
        let Self::Texts(Texts { method, pages }) = self else {
            return (Store { bytes: Span::EMPTY, offsets: Span::EMPTY, base: 0, width: 1 }, false);
        };
        let are_profiles =
            method.verifier.reads().is_some_and(|kind| kind != ProfileKind::SortedWords);
        (pages[side].piece.view(), are_profiles)
    }
}

/// Some records, of which neither side is empty, on a device.
pub(super) struct Resident<'a> {
    pub env: Env<'a>,
    pub rows: [usize; 2],
    pub rules: Buffer<ColumnRule>,
    /// For each side, the keys of one row after another.
    pub keys: [Arc<Buffer<u32>>; 2],
    pub ways: usize,
    values: Vec<Values>,
    weights: Buffer<f64>,
    /// The columns in the order in which they are scored: TF-IDF first, and then the heaviest.
    order: Vec<usize>,
    sketches: [Arc<Buffer<CellSketch>>; 2],
}

impl<'a> Resident<'a> {
    pub fn new(env: Env<'a>, records: &Records, cutoff: f64) -> Result<Self> {
        let device = env.device;
        let Records { columns, ways, .. } = records;
        let weights = Vec::from_iter(columns.iter().map(|column| column.weight));
        let total: f64 = weights.iter().sum();
        let mut rules = Vec::new();
        let mut values = Vec::new();
        for column in columns {
            let (bound, prefix_weight) = column.scorer.bound();
            let share = column.weight / total;
            rules.push(ColumnRule {
                bound,
                prefix_weight: prefix_weight as f32,
                share: share as f32,
            });
            values.push(Values::new(env, column, share, cutoff)?);
            (env.poll)()?;
        }
        let mut order = Vec::from_iter(0..columns.len());
        order.sort_by_key(|&at| (matches!(values[at], Values::Texts(_)), !weights[at].to_bits()));

        let rows = records.rows();
        let sketches = columns[0].both(|side| {
            let all = Buffer::unfilled(device, columns.len() * rows[side])?;
            for (at, column) in columns.iter().enumerate() {
                let is_present = Buffer::upload(device, &column.sides[side].is_present)?;
                let (cells, are_profiles) = values[at].cells(side);
                let write = WriteSketches {
                    is_present: is_present.span(),
                    cells,
                    are_profiles,
                    bound: rules[at].bound,
                    sketches: all.span().part(at * rows[side], rows[side]),
                };
                // SAFETY: each span has an element for each row, and a column without cells has no bound.
                unsafe { device.for_each(rows[side], write) }?;
            }
            Ok(all)
        })?;
        // Keys are read only to tell whether an earlier way has a pair.
        let keys = columns[0].both(|side| {
            let count = if ways.len() > 1 { ways.len() * rows[side] } else { 0 };
            let key = |at: usize| ways[at % ways.len()].keys(side)[at / ways.len()];
            Buffer::upload(device, &reserve::from_fn(count, key)?)
        })?;
        Ok(Self {
            env,
            rows,
            rules: Buffer::upload(device, &rules)?,
            keys,
            ways: ways.len(),
            values,
            weights: Buffer::upload(device, &weights)?,
            order,
            sketches,
        })
    }

    pub fn sketches(&self, side: usize) -> Sketches {
        Sketches { cells: self.sketches[side].span(), rows: self.rows[side] }
    }

    /// The heaviest TF-IDF column, if there is one, and its vectors.
    pub fn indexed_column(&self) -> Option<(usize, &[Arc<DeviceVectors>; 2])> {
        match &self.values[self.order[0]] {
            Values::Vectors(vectors) => Some((self.order[0], vectors)),
            Values::Texts(_) => None,
        }
    }

    /// The bits of a row of one side.
    pub fn bits(&self, side: usize) -> u32 {
        self.rows[side].next_power_of_two().ilog2()
    }

    /// Hands `sink` the scores of some distinct `pairs`, each of which has a column in common.
    ///
    /// # Safety
    ///
    /// The sink is live, and has the pairs' left rows as queries.
    pub unsafe fn score(&self, mut pairs: Buffer<u64>, sink: Sink, budget: Budget) -> Result<()> {
        let device = self.env.device;
        if pairs.is_empty() {
            return Ok(());
        }
        device.sort(&mut pairs, &mut Buffer::empty(device), self.bits(0) + self.bits(1))?;
        let values = Buffer::unfilled(device, pairs.len() * self.values.len())?;
        let list = Shortlist {
            pairs: pairs.span(),
            right_bits: self.bits(1),
            weights: self.weights.span(),
            values: values.span(),
            sink,
        };
        let sketches = [self.sketches(0), self.sketches(1)];
        // SAFETY: the caller's contract. The pairs are sorted, and get their bounds before their scores.
        unsafe {
            device
                .for_each(pairs.len(), WriteBounds { list, rules: self.rules.span(), sketches })?;
            for &column in &self.order {
                match &self.values[column] {
                    Values::Texts(texts) => self.score_texts(texts, list, column, budget),
                    Values::Vectors(vectors) => {
                        let vectors = vectors.each_ref().map(|side| side.view());
                        device.for_each(pairs.len(), WriteCosines { list, column, vectors })
                    }
                }?;
            }
            device.for_each(pairs.len(), DeliverMeans(list))
        }
    }

    /// Has a column's verifier score the pairs that need it. It takes each class of lengths alone, so that one
    /// long cell does not slow the others.
    unsafe fn score_texts(
        &self,
        texts: &Texts,
        list: Shortlist,
        column: usize,
        budget: Budget,
    ) -> Result<()> {
        let Texts { method, pages } = texts;
        let device = self.env.device;
        let picked = [
            Buffer::unfilled(device, list.pairs.len())?,
            Buffer::unfilled(device, list.pairs.len())?,
        ];
        let scanner = Scanner::for_items(device, list.pairs.len())?;
        for (class, &from) in PROFILE_CLASSES.iter().enumerate() {
            let below = PROFILE_CLASSES.get(class + 1).map_or(u32::MAX, |&next| next);
            let shorter = pages.each_ref().map(|page| page.all().split(below)[0].stats());
            let longest = shorter.map(|stats| stats.longest);
            if longest[0].max(longest[1]) < from {
                continue;
            }
            let select = SelectPairs {
                list,
                column,
                cells: pages.each_ref().map(|page| page.piece.view()),
                lengths: [from, below],
                picked: picked.each_ref().map(Buffer::span),
            };
            // SAFETY: the caller's contract, and there is a place for each pair.
            let pairs = unsafe { scanner.total(list.pairs.len(), select) }?;
            if pairs == 0 {
                continue;
            }

            let keys = Buffer::unfilled(device, pairs)?;
            let scores = Buffer::unfilled(device, pairs)?;
            let count = Buffer::zeroed(device, 1)?;
            let scored = PairList {
                keys: keys.span(),
                values: scores.span(),
                count: count.span(),
                target_bits: list.right_bits,
            };
            let sink = Sink { list: scored, cutoff: method.threshold, ..Sink::NONE };
            let [a, b] = shorter.map(|stats| (stats.symbols / stats.count).max(from.into()));
            let size = BatchSize { count: pairs, cells: pairs as f64 * (a * b).max(1.0), longest };
            let all = Grid::new(self.env, [&pages[0], &pages[1]], sink, budget).pairs();
            let batch = all.listed(select.picked.map(|picked| picked.part(0, pairs)), size);
            // SAFETY: the caller's contract. The pairs are of the two pages, and the list has a place for each.
            unsafe {
                method.verifier.pairs(&batch)?;
                device.for_each(
                    pairs,
                    TakeScores { list, column, scored, highest: method.cutoff.scale.top },
                )?;
            }
        }
        Ok(())
    }
}
