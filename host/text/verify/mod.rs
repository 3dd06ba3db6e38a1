//! The verify stage: scoring a block of candidates.
//!
//! A [`Verifier`] wraps one scorer of `gpu_kernels`, and sends each block to `cpu` or to `gpu`. `pair` takes one
//! pair alone. `align` finds the edits too, and splits long pairs by `hirschberg`.

pub mod align;
pub mod cpu;
mod gpu;
mod hirschberg;
pub mod pair;

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::index::filter::Edits;
use gpu_kernels::multipass::profiling::ProfileKind;
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Ordered;
use gpu_kernels::text::sink::{ReportScores, Sink};
use gpu_kernels::text::sparse::SparseRows;

use self::cpu::direct::Choices;
use super::candidates::Candidates;
use super::cutoff::Cutoff;
use super::input::sequence::Decoded;
use super::input::store::{Piece, SortedRange};
use super::tuning::{BAND_OVERHEAD, THREAD_CELLS};
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;

/// Fails if the caller has cancelled the call. Long work calls it every few milliseconds.
pub type Poll<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// Where a verifier runs, and how it learns that it should stop.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a> {
    pub device: &'a Device,
    pub poll: Poll<'a>,
}

impl Env<'_> {
    /// Waits for the launches so far, and polls. Work that is already queued could not be cancelled.
    fn between_launches(&self) -> Result<()> {
        self.device.queue().synchronize().and_then(|()| (self.poll)())
    }
}

/// What the host knows about the thresholds of a sink's queries.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds {
    /// The lowest.
    pub least: f64,
    /// The median, or a guess at it.
    pub typical: f64,
}

impl Thresholds {
    pub fn all(threshold: f64) -> Self {
        Self { least: threshold, typical: threshold }
    }
}

/// Some queries against some targets.
#[derive(Clone)]
pub(crate) struct Grid<'a> {
    pub env: Env<'a>,
    pub queries: SortedRange<'a>,
    pub targets: SortedRange<'a>,
    pub sink: Sink,
    pub thresholds: Thresholds,
    pub budget: Budget,
}

/// Some of a grid's pairs, as the rows of a sparse matrix. There are some.
pub(crate) struct Sparse<'a> {
    pub grid: &'a Grid<'a>,
    /// The query of each row, as an index into its piece.
    pub queries: Span<u32>,
    /// The targets among which the rows have their partners.
    pub targets: Span<u32>,
    pub rows: SparseRows,
    pub pairs: usize,
    /// About the sum of the products of their lengths.
    pub cells: f64,
    /// No query and no partner is longer than these.
    pub longest: [u32; 2],
}

impl Sparse<'_> {
    fn views(&self) -> [Ordered; 2] {
        [(&self.grid.queries, self.queries), (&self.grid.targets, self.targets)]
            .map(|(side, order)| Ordered { sequences: side.piece.view(), order })
    }
}

/// A `range` of the pairs of a zip. The sink is a matrix with a cell for each.
pub(crate) struct Zip<'a> {
    pub env: Env<'a>,
    pub input: &'a Candidates<'a>,
    pub range: Range<usize>,
    pub sink: Sink,
    pub budget: Budget,
}

impl Zip<'_> {
    /// The queries and the targets, on the device.
    fn upload(&self) -> Result<[Piece; 2]> {
        let piece =
            |view: &super::input::view::View| view.piece(self.env.device, self.range.clone());
        Ok([piece(&self.input.queries)?, piece(&self.input.targets)?])
    }
}

/// One scorer, on any device.
pub(crate) trait Verifier: Send + Sync {
    /// The profiles that it reads in place of the sequences.
    fn reads(&self) -> Option<ProfileKind>;

    /// Converts between the rank key and the reported score. It is its own inverse.
    fn reported(&self, key: f64) -> f64;

    /// The time of a cell among sequences of about `len`, counted in cells of LCS.
    fn cost(&self, len: u32) -> u32;

    /// About how many rows each column has within the band of `threshold`, in a pair of `len`.
    fn band(&self, _len: u32, _threshold: f64) -> f64 {
        f64::INFINITY
    }

    /// The edits that it counts, if an index can find its pairs.
    fn edits(&self) -> Option<Edits>;

    /// With those, the rank key of a pair of these lengths that is so many `edits` apart.
    fn key_at(&self, edits: u32, a: u32, b: u32) -> f64;

    /// Hands the grid's sink each pair that it may want.
    ///
    /// # Safety
    ///
    /// The sink's spans are live on the device, and sized for the pieces of both sides. If it is a
    /// matrix, both sides are their whole pieces.
    unsafe fn grid(&self, grid: &Grid) -> Result<()>;

    /// The same, for some of a grid's pairs.
    ///
    /// # Safety
    ///
    /// As for [`grid`](Self::grid), and the rows are live on the device. The sink is no matrix.
    unsafe fn sparse(&self, sparse: &Sparse) -> Result<()>;

    /// Writes the cell of each pair.
    ///
    /// # Safety
    ///
    /// The sink's matrix is live on the device, and has a cell for each pair.
    unsafe fn zip(&self, zip: &Zip) -> Result<()>;

    /// Scores one query's choices on this thread.
    fn each(&self, choices: Choices) -> Result<()>;

    /// The least rank key that passes a cutoff.
    fn threshold(&self, cutoff: &Cutoff) -> f64 {
        // The conversion to a key may round, to either side.
        let key = self.reported(cutoff.loosened);
        if cutoff.is_worse(self.reported(key), cutoff.loosened) { key.next_up() } else { key }
    }

    /// Whether it can [`align`](Self::align).
    fn has_alignments(&self) -> bool {
        false
    }

    /// The edits of each pair. The zip's sink is not used.
    fn align(&self, _zip: &Zip) -> Result<align::Traced> {
        unreachable!("it has no alignments")
    }

    /// About which share of its band's time a pair in host memory takes, by a look at its start.
    fn share_needed(&self, _pair: [&Decoded; 2], _threshold: f64) -> f64 {
        1.0
    }

    /// The cells that take `device` a fraction of a second, among sequences of about `len`.
    fn block_cells(&self, device: &Device, len: f64, threshold: f64) -> f64 {
        let as_lcs = match device.engine().is_cpu() {
            true => THREAD_CELLS * rayon::current_num_threads() as u64,
            false => gpu::Limits::of(device, 1).cells,
        };
        let in_band = (self.band(len as u32, threshold) / len).min(1.0);
        as_lcs as f64 / (in_band * f64::from(self.cost(len as u32)))
    }
}

/// The verifier of a bit-parallel scorer.
pub(crate) fn bit_parallel(scorer: impl BitParallel) -> Box<dyn Verifier> {
    Box::new(ByRows { scorer, reads: None })
}

/// The same, on each sequence's words in sorted order.
pub(crate) fn on_sorted_words(scorer: impl BitParallel) -> Box<dyn Verifier> {
    Box::new(ByRows { scorer, reads: Some(ProfileKind::SortedWords) })
}

/// The verifier of a multi-pass scorer.
pub(crate) fn multi_pass(scorer: impl MultiPass) -> Box<dyn Verifier> {
    Box::new(ByPasses(scorer))
}

struct ByRows<S> {
    scorer: S,
    reads: Option<ProfileKind>,
}

impl<S: BitParallel> ByRows<S> {
    /// Turns the measures of so many `pairs` into reported scores, if the sink's cells are scores.
    unsafe fn report(&self, env: Env, sink: Sink, pieces: [&Piece; 2], pairs: usize) -> Result<()> {
        let [queries, targets] = pieces.map(|piece| piece.view().offsets);
        let report = ReportScores { sink, queries, targets, scorer: self.scorer };
        // SAFETY: the caller's contract, and every cell has its measure.
        unsafe { env.device.for_each(if sink.cell > 1 { pairs } else { 0 }, report) }
    }
}

impl<S: BitParallel> Verifier for ByRows<S> {
    fn reads(&self) -> Option<ProfileKind> {
        self.reads
    }

    fn reported(&self, key: f64) -> f64 {
        self.scorer.reported(key)
    }

    fn cost(&self, _len: u32) -> u32 {
        S::COST
    }

    fn band(&self, len: u32, threshold: f64) -> f64 {
        2.0 * f64::from(self.scorer.half_width(threshold, len, len)) + BAND_OVERHEAD
    }

    fn edits(&self) -> Option<Edits> {
        Some(S::EDITS)
    }

    fn each(&self, choices: Choices) -> Result<()> {
        cpu::direct::by_rows(self.scorer, self.reads, choices)
    }

    fn has_alignments(&self) -> bool {
        self.reads.is_none()
    }

    fn align(&self, zip: &Zip) -> Result<align::Traced> {
        align::zip(self.scorer, zip)
    }

    fn share_needed(&self, pair: [&Decoded; 2], threshold: f64) -> f64 {
        let job = Job::new(self.scorer, pair[0].text(), pair[1].text(), threshold);
        // SAFETY: the texts are in host memory, and borrowed.
        if self.reads.is_none() { unsafe { cpu::fronts::share_needed::<S>(&job) } } else { 1.0 }
    }

    fn key_at(&self, edits: u32, a: u32, b: u32) -> f64 {
        self.scorer.rank_key(S::measure_of(edits, a, b), a, b)
    }

    unsafe fn sparse(&self, sparse: &Sparse) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match sparse.grid.env.device.engine().is_cpu() {
                true => cpu::sparse(self.scorer, sparse),
                false => gpu::PairWork::sparse(sparse).run(self.scorer),
            }
        }
    }

    unsafe fn grid(&self, grid: &Grid) -> Result<()> {
        let Grid { env, queries, targets, sink, .. } = grid;
        // SAFETY: the caller's contract.
        unsafe {
            if env.device.engine().is_cpu() {
                return cpu::grid(self.scorer, grid);
            }
            gpu::grid(self.scorer, grid)?;
            self.report(
                *env,
                *sink,
                [queries.piece, targets.piece],
                queries.count() * targets.count(),
            )
        }
    }

    unsafe fn zip(&self, zip: &Zip) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            if zip.env.device.engine().is_cpu() {
                return cpu::zip(self.scorer, zip);
            }
            let pieces = zip.upload()?;
            gpu::PairWork::zip(zip, pieces.each_ref()).run(self.scorer)?;
            self.report(zip.env, zip.sink, pieces.each_ref(), zip.range.len())
        }
    }
}

struct ByPasses<S>(S);

impl<S: MultiPass> Verifier for ByPasses<S> {
    fn reads(&self) -> Option<ProfileKind> {
        Some(self.0.reads())
    }

    fn reported(&self, key: f64) -> f64 {
        self.0.reported(key)
    }

    fn cost(&self, len: u32) -> u32 {
        self.0.cost(len)
    }

    fn edits(&self) -> Option<Edits> {
        S::EDITS
    }

    fn each(&self, choices: Choices) -> Result<()> {
        cpu::direct::by_passes(self.0, choices)
    }

    fn key_at(&self, edits: u32, a: u32, b: u32) -> f64 {
        self.0.key_at(edits, a, b)
    }

    unsafe fn sparse(&self, sparse: &Sparse) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match sparse.grid.env.device.engine().is_cpu() {
                true => cpu::multipass::sparse(self.0, sparse),
                false => gpu::multipass::sparse(self.0, sparse),
            }
        }
    }

    unsafe fn grid(&self, grid: &Grid) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match grid.env.device.engine().is_cpu() {
                true => cpu::multipass::grid(self.0, grid),
                false => gpu::multipass::grid(self.0, grid),
            }
        }
    }

    unsafe fn zip(&self, zip: &Zip) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match zip.env.device.engine().is_cpu() {
                true => cpu::multipass::zip(self.0, zip),
                false => gpu::multipass::zip(self.0, zip),
            }
        }
    }
}
