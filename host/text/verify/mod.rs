//! What the CPU and the GPU each provide for a scorer.

pub mod cpu;
pub mod gpu;
pub mod hirschberg;

use gpu_kernels::text::job::Job;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sink::{Best, Hit, Rate, Sink};

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::input::sequence::Decoded;
use crate::text::input::store::SortedRange;
use crate::text::input::view::View;

/// What the host knows about the thresholds of a sink's queries.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds {
    /// None is lower.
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
pub(crate) struct Grid<'a> {
    pub(crate) device: &'a Device,
    pub(crate) queries: SortedRange<'a>,
    pub(crate) targets: SortedRange<'a>,
    pub(crate) sink: Sink,
    pub(crate) thresholds: Thresholds,
    pub(crate) budget: Budget,
}

impl Grid<'_> {
    /// [`Kernels::rate`], for a scorer whose kernels leave measures.
    pub(crate) unsafe fn rate<S: BitParallel>(&self, scorer: S) -> Result<()> {
        let [queries, targets] =
            [&self.queries, &self.targets].map(|side| side.piece.view().offsets);
        let rate = Rate { sink: self.sink, queries, targets, scorer };
        // SAFETY: the caller's contract.
        unsafe { self.device.for_each(self.queries.count() * self.targets.count(), rate) }
    }
}

/// The time that pairs of about `len` take within the band of `cutoff`, against that of their whole
/// tables by LCS.
pub(crate) fn relative_cost<S: BitParallel>(scorer: S, len: f64, cutoff: f64) -> f64 {
    let band = 2.0 * f64::from(scorer.half_width(cutoff, len as u32, len as u32)) + 1024.0;
    (band / len).min(1.0) * f64::from(S::COST)
}

/// One scorer on one kind of device.
pub(crate) trait Kernels: Sync {
    /// The cells that take a fraction of a second, among sequences of about `len` with this cutoff.
    fn block_cells(&self, device: &Device, len: f64, cutoff: f64) -> f64;

    /// Hands the block's sink each pair that it may want.
    ///
    /// # Safety
    ///
    /// The sink's spans are live on the device, and sized for the pieces of both sides.
    unsafe fn compare(&self, block: &Grid) -> Result<()>;

    /// Finishes a matrix of scores, if [`compare`](Self::compare) leaves measures there.
    ///
    /// # Safety
    ///
    /// As for `compare`, and the sides are their whole pieces.
    unsafe fn rate(&self, _block: &Grid) -> Result<()> {
        Ok(())
    }

    /// Moves the `k` best hits of each query to the front of its room, best first. None has more
    /// than `width`. The hits may end up in another buffer.
    ///
    /// # Safety
    ///
    /// The spans of `best` are live, and its hits are `hits`.
    unsafe fn rank(&self, best: Best, hits: &mut Buffer<Hit>, width: usize, k: usize)
    -> Result<()>;
}

/// The kernels of a scorer that has a recurrence.
pub(crate) trait Measuring: Kernels {
    /// The measure of each pair `(a[i], b[i])`, or the scorer's mark if it misses `cutoff`.
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<u32>>;

    /// The measure of one pair if it reaches `cutoff`, and otherwise one that does not.
    fn pair(&self, device: &Device, pair: [&Decoded; 2], cutoff: f64) -> Result<u32>;

    /// Makes a pair ready for work on many parts of it.
    fn open_pair<'a>(
        &self,
        device: &'a Device,
        pair: [&'a Decoded; 2],
    ) -> Result<Box<dyn OpenPair + 'a>>;
}

/// The kernels of a scorer, whose sequences are its profiles.
pub(crate) trait Judging: Kernels {
    /// The score of each pair `(a[i], b[i])` if it reaches `cutoff`, and otherwise one that does not.
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<f64>>;
}

/// Two sequences on a device.
pub(crate) trait OpenPair {
    /// Their symbols, or others that are equal in the same places.
    fn texts(&self) -> [Text; 2];

    /// The last row of each job, one after another. Each 32 columns have a word for each vector.
    ///
    /// # Safety
    ///
    /// The jobs are parts of the [`texts`](Self::texts).
    unsafe fn last_rows(&self, jobs: &[Job]) -> Result<Vec<u32>>;
}
