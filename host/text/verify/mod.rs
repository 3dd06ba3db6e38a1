//! The verify stage: scoring a block of candidates.
//!
//! A [`Verifier`] wraps one scorer of `gpu_kernels`, and sends each shape of `work` to `cpu` or to `gpu`. `pair` takes
//! one pair alone. `align` finds the edits too, and splits long pairs by `hirschberg`.
//!
//! # Safety
//!
//! Every `unsafe fn` of this stage has the contract of `gpu_kernels`. Each text, sink and span that it can reach is
//! live where it runs: in host memory for `cpu`, and on the device for `gpu`. Anything further is in its own
//! documentation, and a launch says why the memory that was made for it meets the contract.

// These are kernels and their launches, and nearly every line is under that one contract.
#![allow(unsafe_op_in_unsafe_fn)]

pub mod align;
pub mod cpu;
mod gpu;
mod hirschberg;
pub mod pair;
mod work;

use gpu_kernels::index::filter::Edits;
use gpu_kernels::multipass::{MultiPass, ProfileKind};
use gpu_kernels::text::{BitParallel, Job, Text};

use self::cpu::direct::Choices;
use super::cutoff::Cutoff;
use super::tuning::{BAND_OVERHEAD, THREAD_CELLS};
use crate::{Device, Result};

pub(crate) use work::*;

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

    /// The same, for some of a grid's pairs. There are some.
    ///
    /// # Safety
    ///
    /// As for [`grid`](Self::grid), and the pairs are live on the device. The sink is no matrix.
    unsafe fn pairs(&self, batch: &PairBatch) -> Result<()>;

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
    unsafe fn share_needed(&self, _pair: [Text; 2], _threshold: f64) -> f64 {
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

    unsafe fn share_needed(&self, [a, b]: [Text; 2], threshold: f64) -> f64 {
        let job = Job::new(self.scorer, a, b, threshold);
        if self.reads.is_none() { cpu::fronts::share_needed::<S>(&job) } else { 1.0 }
    }

    fn key_at(&self, edits: u32, a: u32, b: u32) -> f64 {
        self.scorer.rank_key(S::measure_of(edits, a, b), a, b)
    }

    unsafe fn grid(&self, grid: &Grid) -> Result<()> {
        (if grid.env.is_cpu() { cpu::grid } else { gpu::grid })(self.scorer, grid)
    }

    unsafe fn pairs(&self, batch: &PairBatch) -> Result<()> {
        (if batch.env.is_cpu() { cpu::pairs } else { gpu::pairs::run })(self.scorer, batch)
    }

    unsafe fn zip(&self, zip: &Zip) -> Result<()> {
        (if zip.env.is_cpu() { cpu::zip } else { gpu::zip })(self.scorer, zip)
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

    unsafe fn grid(&self, grid: &Grid) -> Result<()> {
        (if grid.env.is_cpu() { cpu::multipass::grid } else { gpu::multipass::grid })(self.0, grid)
    }

    unsafe fn pairs(&self, batch: &PairBatch) -> Result<()> {
        let run = if batch.env.is_cpu() { cpu::multipass::pairs } else { gpu::multipass::pairs };
        run(self.0, batch)
    }

    unsafe fn zip(&self, zip: &Zip) -> Result<()> {
        (if zip.env.is_cpu() { cpu::multipass::zip } else { gpu::multipass::zip })(self.0, zip)
    }
}
