//! Recovering the subsequence in linear memory, by Hirschberg's algorithm (1975).
//!
//! The table is split where a longest subsequence crosses its middle, which leaves two rectangles
//! of half the area together. All rectangles of one level are split in one launch. The host traces
//! those that are small enough to store.

use std::ops::Range;

use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::sequences::Text;
use rayon::prelude::*;

use super::search::{COST, Search};
use super::trace::trace;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{Decoded, Env, Monitor, OpenPair, SealedSymbol, Sequence, hirschberg};

/// Splitting stops at this many cells: the bit table of such a piece is 32 KiB, and the host traces
/// it in less time than another level takes on the device.
const LEAF_CELLS: u64 = 1 << 18;

/// A longest common subsequence of a pair `(a, b)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subsequence<T> {
    /// Its symbols.
    pub symbols: Vec<T>,
    /// Where each is in `a`, ascending. Positions count symbols, so in a `str` they count characters.
    pub a_positions: Vec<u32>,
    /// Where each is in `b`.
    pub b_positions: Vec<u32>,
    /// The symbols in `a`.
    pub a_len: u32,
    /// The symbols in `b`.
    pub b_len: u32,
}

/// Parts of `a` and `b`.
#[derive(Clone)]
struct Rectangle([Range<u32>; 2]);

impl Rectangle {
    fn cells(&self) -> u64 {
        self.0[0].len() as u64 * self.0[1].len() as u64
    }

    /// The side that is halved: the longer.
    fn rows(&self) -> usize {
        usize::from(self.0[1].len() > self.0[0].len())
    }

    fn part(&self, texts: [Text; 2], side: usize) -> Text {
        texts[side].part(self.0[side].start, self.0[side].len() as u32)
    }

    fn job(&self, texts: [Text; 2]) -> Job {
        let rows = self.rows();
        Job::whole(self.part(texts, 1 - rows), self.part(texts, rows))
    }

    fn split(&self, rows: u32, columns: u32) -> [Self; 2] {
        let (mut before, mut after) = (self.clone(), self.clone());
        for (side, len) in [(self.rows(), rows), (1 - self.rows(), columns)] {
            before.0[side].end = self.0[side].start + len;
            after.0[side].start = self.0[side].start + len;
        }
        [before, after]
    }

    /// The matched positions within it. The texts are in host memory.
    unsafe fn trace(&self, texts: [Text; 2]) -> Result<Vec<[u32; 2]>> {
        let job = self.job(texts);
        let long = self.rows();
        // The stored table is smallest with the longer side as its columns.
        // SAFETY: the caller's contract.
        let mut matched = unsafe { trace(job.rows, job.columns) }?;
        for pair in &mut matched {
            *pair = [self.0[0].start + pair[long], self.0[1].start + pair[1 - long]];
        }
        Ok(matched)
    }
}

/// One longest common subsequence, the same on every device, in memory linear in the input.
///
/// ```
/// # use warpwright::{Device, lcs};
/// let common = lcs::subsequence(&Device::auto(), "xAyB", "AzB")?;
/// assert_eq!((common.symbols, common.a_positions), (vec!['A', 'B'], vec![1, 3]));
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn subsequence<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<Subsequence<A::Symbol>> {
    Search::new().subsequence(device, a, b)
}

impl Search<'_> {
    /// As [`subsequence`], with a [`progress`](Self::progress) callback that can stop it. The cutoff and the
    /// top k play no part.
    pub fn subsequence<A: Sequence>(
        &mut self,
        device: &Device,
        a: A,
        b: impl Sequence<Symbol = A::Symbol>,
    ) -> Result<Subsequence<A::Symbol>> {
        let (a, b) = (a.raw().decode_checked()?, b.raw().decode_checked()?);
        let [a_positions, b_positions] = positions(device, [&a, &b], &self.monitor(1))?;
        let text = a.text();
        // SAFETY: the text is in host memory, and the positions are within it.
        let symbol = |i: usize| A::Symbol::from_code(unsafe { text.get(a_positions[i]) });
        let symbols = reserve::from_fn(a_positions.len(), symbol)?;
        Ok(Subsequence { symbols, a_positions, b_positions, a_len: text.len, b_len: b.text().len })
    }
}

/// Where the subsequence is in each of a pair.
fn positions(device: &Device, pair: [&Decoded; 2], monitor: &Monitor) -> Result<[Vec<u32>; 2]> {
    let texts = pair.map(Decoded::text);
    let whole = Rectangle([0..texts[0].len, 0..texts[1].len]);
    let mut leaves = vec![whole.clone()];
    if whole.cells() > LEAF_CELLS {
        // Each level of splits has half the cells of the one before.
        let estimate =
            COST.estimate(1, 2.0 * whole.cells() as f64, (texts[0].len + texts[1].len).into());
        let poll = &|| monitor.poll();
        let split =
            |device: &Device| split_fully(&OpenPair::new(Env { device, poll }, pair)?, &whole);
        leaves = device.planned(|| Some(estimate), split)?;
    }
    let mut positions = [Vec::new(), Vec::new()];
    // Leaves are traced into vectors of their own, so only a bounded share at a time.
    for leaves in leaves.chunks(1 << 11) {
        monitor.poll()?;
        // SAFETY: the texts are in host memory, and borrowed.
        let traced: Vec<_> =
            leaves.par_iter().map(|leaf| unsafe { leaf.trace(texts) }).collect::<Result<_>>()?;
        for (side, positions) in positions.iter_mut().enumerate() {
            reserve::additional(positions, traced.iter().map(Vec::len).sum())?;
            traced
                .iter()
                .for_each(|matched| positions.extend(matched.iter().map(|pair| pair[side])));
        }
    }
    monitor.finish().map(|()| positions)
}

/// Splits rectangles until all are small, and returns them in order.
fn split_fully(pair: &OpenPair, whole: &Rectangle) -> Result<Vec<Rectangle>> {
    let texts = pair.texts;
    let mut large = vec![whole.clone()];
    let mut leaves = Vec::new();
    while !large.is_empty() {
        let jobs: Vec<Job> = large.iter().map(|rectangle| rectangle.job(texts)).collect();
        // SAFETY: the halves are parts of the pair's texts.
        let splits =
            hirschberg::split::<Lcs>(&jobs, |halves| unsafe { pair.last_rows::<Lcs>(halves) })?;
        let parts = (large.iter().zip(&jobs).zip(splits))
            .filter(|(_, split)| split.tally > 0)
            .flat_map(|((rectangle, job), split)| {
                rectangle.split(hirschberg::upper_rows(job), split.columns)
            })
            .filter(|part| part.cells() > 0);
        let small: Vec<Rectangle>;
        (large, small) = parts.partition(|part| part.cells() > LEAF_CELLS);
        reserve::extend_with(&mut leaves, small.len(), |i| small[i].clone())?;
    }
    leaves.sort_unstable_by_key(|leaf| leaf.0[0].start);
    Ok(leaves)
}
