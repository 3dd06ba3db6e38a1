//! Aligning pairs in memory that is linear in their lengths.
//!
//! A pair whose distance is small beside its length is a *leaf*, and diagonal transition traces it whole. Any
//! other is [split](super::hirschberg) within its band, and so are its halves, until all are leaves. Where a
//! pair is split depends only on the pair, and so does a leaf's path. So every device gives the same alignment.

use gpu_kernels::align::{
    DistanceSearch, Move, OneCore, Part, SearchCosts, TextPair, UNKNOWN, pack,
};
use gpu_kernels::device::Span;
use gpu_kernels::text::{BitParallel, Job, Sink, Text};
use rayon::prelude::*;

use super::cpu::table::{BitTable, Matching};
use super::gpu::fronts::Attempted;
use super::gpu::{self, Alphabet, Numbered};
use super::{Env, Zip, cpu, hirschberg};
use crate::error::optional;
use crate::text::tuning::{FEW_PAIRS, cpu_search_costs, gpu_search_costs};
use crate::{Buffer, Device, Result, reserve};

/// A part is a leaf if it has no more edits, or no more symbols. These constants decide which of several best
/// alignments is taken.
const LEAF_EDITS: u32 = 1024;
/// So is one with this many symbols for each edit, up to [`MOST_LEAF_EDITS`].
const LEAF_SPACING: u32 = 32;
/// That bounds a leaf's checkpoints to 17 MB.
const MOST_LEAF_EDITS: u32 = 1 << 14;
/// Edits are dense where fronts have this many cells for each word of the table.
const DENSE: u64 = 4;
/// Pairs up to this long have their distances found first. For longer ones, the first split finds it.
const SCORED_FIRST: u32 = 4096;
/// In the two low bits, this marks an entry that is no edit. It says how often the one before it is repeated.
pub(crate) const REPEAT: u32 = 3;

/// The edits of consecutive pairs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traced {
    /// Where each pair's entries start, and where the last one's end.
    pub starts: Vec<u32>,
    /// Each is a [packed](pack) edit, or a [`REPEAT`].
    pub entries: Vec<u32>,
}

/// A part of a pair that is not known to be a leaf.
#[derive(Clone, Copy)]
struct Rectangle {
    /// The index of its pair.
    owner: usize,
    /// That pair's edits before it.
    before: u32,
    /// The symbols of `a` before it.
    start: u32,
    search: DistanceSearch,
}

impl Rectangle {
    fn known(self, pair: TextPair, distance: u32) -> Self {
        Self { search: DistanceSearch { pair, distance, ..self.search }, ..self }
    }

    /// Whether it only inserts or only deletes, and too much to list.
    fn is_gap(&self) -> bool {
        self.search.pair.shorter() == 0 && self.search.distance > LEAF_EDITS
    }

    fn most_leaf_edits(&self) -> u32 {
        (self.search.pair.longer() / LEAF_SPACING).clamp(LEAF_EDITS, MOST_LEAF_EDITS)
    }

    fn is_finished(&self) -> bool {
        let longer = self.search.pair.longer();
        let most = self.most_leaf_edits();
        !self.search.is_open()
            && (self.search.distance <= most || longer <= LEAF_EDITS || self.is_gap())
    }

    /// Its band, with the longer side as the rows, which are halved.
    fn job(&self) -> Job {
        let DistanceSearch { pair: TextPair { a, b }, band, distance, .. } = self.search;
        let (columns, rows) = if a.len >= b.len { (b, a) } else { (a, b) };
        let edits = if self.search.is_open() { band } else { distance };
        if edits >= columns.len {
            Job::whole(columns, rows)
        } else {
            Job::within(columns, rows, edits)
        }
    }

    /// The two parts on either side of a `crossing` of its `job`.
    fn halves<S: BitParallel>(self, job: &Job, crossing: hirschberg::Crossing) -> [Self; 2] {
        let TextPair { a, b } = self.search.pair;
        let rows = hirschberg::upper_rows(job);
        let upper = Job::whole(job.columns.part(0, crossing.columns), job.rows.part(0, rows));
        let edits = upper.edits::<S>(crossing.upper_tally);
        let (i, j) =
            if a.len >= b.len { (rows, crossing.columns) } else { (crossing.columns, rows) };
        let rest = TextPair { a: a.part(i, a.len - i), b: b.part(j, b.len - j) };
        let second = Self { before: self.before + edits, start: self.start + i, ..self };
        [
            self.known(TextPair { a: a.part(0, i), b: b.part(0, j) }, edits),
            second.known(rest, self.search.distance - edits),
        ]
    }
}

/// Aligns the pairs of a zip, whose sink is not used.
pub(super) fn zip<S: BitParallel>(scorer: S, zip: &Zip) -> Result<Traced> {
    let Zip { env, budget, .. } = *zip;
    let count = zip.range.len();
    let pieces = zip.upload()?;
    let distances = Buffer::unfilled(env.device, count)?;
    let sink = Sink { matrix: distances.span(), ..Sink::NONE };
    let zip = &Zip { sink, range: zip.range.clone(), ..*zip };
    let batch = zip.pairs(&pieces);
    let symbols = Numbered::new(env.device, batch.pieces, batch.size)?;
    let pair = |i: usize| TextPair { a: symbols.text(0, i), b: symbols.text(1, i) };
    // SAFETY: the matrix has a cell for each pair, and the pairs are those of the pieces.
    unsafe {
        let mut known = Vec::new();
        if count > FEW_PAIRS || (0..count).all(|i| pair(i).longer() <= SCORED_FIRST) {
            match env.is_cpu() {
                true => cpu::zip(scorer, zip),
                false => gpu::pairs::with(scorer, &batch, &symbols),
            }?;
            known = distances.download()?;
            for (i, cell) in known.iter_mut().enumerate() {
                *cell = S::edits_of(*cell, pair(i).a.len, pair(i).b.len);
            }
        }
        known.resize(count, UNKNOWN);
        let alphabet = (!env.is_cpu()).then_some(symbols.alphabet);
        Aligner { env, alphabet, bytes: budget.bytes }.run::<S>(pair, &known)
    }
}

/// The entries of one pair in host memory, on the CPU. A short one takes only this thread.
pub(crate) unsafe fn on_host<S: BitParallel>(
    pair: TextPair,
    matching: Matching,
) -> Result<Vec<u32>> {
    let (start, rest) =
        if matching == Matching::Equal { pair.trimmed(&OneCore) } else { (0, pair) };
    if rest.longer() > LEAF_EDITS && matching == Matching::Equal {
        let env = Env { device: &Device::cpu(), poll: &|| Ok(()) };
        let aligner = Aligner { env, alphabet: None, bytes: usize::MAX };
        return Ok(aligner.run::<S>(|_| pair, &[UNKNOWN])?.entries);
    }
    let mut entries = Vec::new();
    BitTable::<S>::new(Job::whole(rest.a, rest.b), matching)?
        .trace(|kind, at| entries.push(pack(kind, start + at)));
    entries.reverse();
    Ok(entries)
}

/// Where pairs are aligned. Its `unsafe` methods need texts that are live there.
struct Aligner<'a> {
    env: Env<'a>,
    /// That of all the texts, on a GPU.
    alphabet: Option<Alphabet>,
    /// The device memory to plan with.
    bytes: usize,
}

impl Aligner<'_> {
    /// Aligns each `pair`. Either all their `distances` are [`UNKNOWN`], or none is.
    unsafe fn run<S: BitParallel>(
        &self,
        pair: impl Fn(usize) -> TextPair,
        distances: &[u32],
    ) -> Result<Traced> {
        let large = (0..distances.len()).filter(|&owner| distances[owner] > LEAF_EDITS);
        let whole = |owner: usize| {
            let search = DistanceSearch::new(pair(owner), S::EDITS, u32::MAX);
            let distance = search.distance.min(distances[owner]);
            Rectangle { owner, before: 0, start: 0, search: DistanceSearch { distance, ..search } }
        };
        let mut large = Vec::from_iter(large.map(whole));
        let attempted = self.start::<S>(&mut large)?;
        if let ([lone], [_], Some(attempted)) = (large.as_slice(), distances, attempted)
            && lone.is_finished()
            && let Some(entries) = optional(attempted.edits(self.env, &lone.search))?.flatten()
        {
            return Ok(Traced { starts: vec![0, entries.len() as u32], entries });
        }
        let finished = self.split::<S>(large)?;
        let mut finished = finished.iter().peekable();
        let mut starts = reserve::with_capacity(distances.len() + 1)?;
        let mut leaves = reserve::with_capacity(distances.len() + finished.len())?;
        let mut gaps = Vec::new();
        let mut end = 0;
        let mut leaf = |part: Part, end: &mut u32| {
            leaves.extend((part.edits > 0).then_some(Part { first_edit: *end, ..part }));
            *end += part.edits;
        };
        for (owner, &distance) in distances.iter().enumerate() {
            starts.push(end);
            if distance <= LEAF_EDITS {
                leaf(Part::new(pair(owner), 0, distance), &mut end);
            }
            while let Some(one) = finished.next_if(|one| one.owner == owner) {
                let DistanceSearch { pair, distance, .. } = one.search;
                if one.is_gap() {
                    let kind = if pair.a.len == 0 { Move::Insert } else { Move::Delete };
                    let gap = [pack(kind, one.start), (distance - 1) << 2 | REPEAT];
                    gaps.push((end as usize, gap));
                    end += 2;
                } else {
                    leaf(Part::new(pair, one.start, distance), &mut end);
                }
            }
        }
        starts.push(end);
        let lone = (distances.len() == 1).then(|| pair(0));
        let mut entries = self.trace::<S>(leaves, end as usize, lone)?;
        gaps.into_iter().for_each(|(at, gap)| entries[at..at + 2].copy_from_slice(&gap));
        Ok(Traced { starts, entries })
    }

    fn costs<S: BitParallel>(&self, pair: TextPair, pairs: usize) -> SearchCosts {
        match self.env.is_cpu() {
            true => cpu_search_costs::<S>(pair),
            false => gpu_search_costs::<S>(self.env.device, pairs),
        }
    }

    /// Trims whole pairs, and tries diagonal transition on those whose distance is not known.
    unsafe fn start<S: BitParallel>(&self, pairs: &mut [Rectangle]) -> Result<Option<Attempted>> {
        let on_cpu = |one: &mut Rectangle| {
            let (start, pair) = one.search.pair.trimmed(&OneCore);
            let search = DistanceSearch::new(pair, S::EDITS, u32::MAX);
            let distance = search.distance.min(one.search.distance);
            *one = Rectangle { start, search: DistanceSearch { distance, ..search }, ..*one };
            if one.search.is_open() {
                let costs = cpu_search_costs::<S>(pair);
                cpu::fronts::attempt(&mut one.search, costs, u32::MAX, self.env.poll)?;
            }
            Ok(())
        };
        if self.env.is_cpu() || pairs.is_empty() {
            return pairs.par_iter_mut().try_for_each(on_cpu).map(|()| None);
        }
        let Some(open) = pairs.iter().find(|one| one.search.is_open()) else {
            let parts = reserve::from_fn(pairs.len(), |i| Part::new(pairs[i].search.pair, 0, 0))?;
            let trimmed = gpu::fronts::trimmed(self.env, &parts)?.download()?;
            for (one, part) in pairs.iter_mut().zip(trimmed) {
                one.start = part.start;
                one.search.pair = part.pair;
            }
            return Ok(None);
        };
        let costs = self.costs::<S>(open.search.pair, pairs.len());
        let mut searches = Vec::from_iter(pairs.iter().map(|one| one.search));
        let tried = gpu::fronts::attempt(self.env, &mut searches, costs, open.most_leaf_edits())?;
        for ((one, search), &start) in pairs.iter_mut().zip(searches).zip(&tried.starts) {
            *one = Rectangle { start, search, ..*one };
        }
        Ok(Some(tried))
    }

    /// Splits rectangles until all are leaves or gaps, and returns those in order. Each level is one launch.
    unsafe fn split<S: BitParallel>(&self, mut level: Vec<Rectangle>) -> Result<Vec<Rectangle>> {
        let mut finished = Vec::new();
        loop {
            reserve::additional(&mut finished, level.len())?;
            let done = level.extract_if(.., |one| one.is_finished());
            finished.extend(done.filter(|one| one.search.distance > 0));
            if level.is_empty() {
                finished.sort_unstable_by_key(|one| (one.owner, one.before));
                return Ok(finished);
            }
            let jobs = reserve::from_fn(level.len(), |i| level[i].job())?;
            let crossings = hirschberg::split::<S>(&jobs, |halves| match self.alphabet {
                Some(alphabet) => gpu::wavefront::last_rows::<S>(self.env, halves, alphabet),
                None => cpu::last_rows::<S>(halves, self.env.poll),
            })?;
            let mut next = reserve::with_capacity(2 * level.len())?;
            for ((mut one, job), crossing) in level.into_iter().zip(&jobs).zip(crossings) {
                if one.search.is_open() {
                    let costs = self.costs::<S>(one.search.pair, jobs.len());
                    one.search.after_band(costs, job.edits::<S>(crossing.tally));
                }
                match one.search.is_open() || one.is_finished() {
                    true => next.push(one),
                    false => next.extend(one.halves::<S>(job, crossing)),
                }
            }
            level = next;
            (self.env.poll)()?;
        }
    }

    /// The output of `len` entries, with the edits of the leaves in their places. The host traces those of a `lone`
    /// pair if their edits are so dense that tables beat fronts, or if the GPU has no memory for them.
    unsafe fn trace<S: BitParallel>(
        &self,
        mut leaves: Vec<Part>,
        len: usize,
        lone: Option<TextPair>,
    ) -> Result<Vec<u32>> {
        let Self { env, bytes, .. } = *self;
        let [mut for_a, mut for_b] = [Vec::new(), Vec::new()];
        if self.alphabet.is_some() {
            let on_gpu = |leaves| gpu::fronts::trace(env, S::EDITS, leaves, len, bytes);
            let Some(whole) = lone else { return on_gpu(leaves) };
            let steps = |of: fn(&Part) -> u64| leaves.iter().map(of).sum::<u64>();
            if DENSE * steps(cpu::fronts::table_steps) > steps(cpu::fronts::front_steps)
                && let Some(entries) = optional(on_gpu(leaves.clone()))?
            {
                return Ok(entries);
            }
            let a = download(env.device, whole.a, &mut for_a)?;
            let b = download(env.device, whole.b, &mut for_b)?;
            let moved = |part: Text, from: Text, to: Text| {
                let bytes = part.bytes().start().addr() - from.bytes().start().addr();
                to.part((bytes / part.width as usize) as u32, part.len)
            };
            for Part { pair, .. } in &mut leaves {
                *pair = TextPair { a: moved(pair.a, whole.a, a), b: moved(pair.b, whole.b, b) };
            }
        }
        let mut entries = reserve::from_fn(len, |_| 0)?;
        let all = Span::of_mut(&mut entries);
        leaves.into_par_iter().try_for_each(|leaf| {
            let own = all.part(leaf.first_edit as usize, leaf.edits as usize);
            // SAFETY: the texts are in host memory, and each leaf has its own entries.
            unsafe { cpu::fronts::trace::<S>(leaf, own.as_mut_slice(), env.poll) }
        })?;
        Ok(entries)
    }
}

/// A copy in `memory` of a text that is live on `device`.
unsafe fn download(device: &Device, text: Text, memory: &mut Vec<u32>) -> Result<Text> {
    *memory = reserve::from_fn(text.bytes().len().div_ceil(4), |_| 0)?;
    let bytes: Span<u8> = Span::of_mut(memory).cast().part(0, text.bytes().len());
    // SAFETY: the caller's contract, and the two are equally long.
    unsafe { device.queue().download(text.bytes(), bytes) }.map(|()| Text::new(bytes, text.width))
}
