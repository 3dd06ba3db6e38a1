//! The three shapes in which a verifier gets its work.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::MultiPass;
use gpu_kernels::multipass::kernel::{PrepareQueries, PreparedQuery, ProfilePairs};
use gpu_kernels::text::{Deliver, Found, Ordered, Pairs, Sink};

use crate::pieces::Budget;
use crate::text::Candidates;
use crate::text::input::{Page, Piece, SortedRange, View};
use crate::{Buffer, Device, Result, reserve};

/// Fails if the caller has cancelled the call. Long work calls it every few milliseconds.
pub type Poll<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// Where a verifier runs, and how it learns that it should stop.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a> {
    pub device: &'a Device,
    pub poll: Poll<'a>,
}

impl Env<'_> {
    pub fn is_cpu(&self) -> bool {
        self.device.engine().is_cpu()
    }

    /// Hands `launch` each range of up to `at_once` of so many `items`. It waits and polls between them, because
    /// work that is already queued could not be cancelled.
    pub(super) fn in_launches(
        &self,
        items: usize,
        at_once: usize,
        mut launch: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        (0..items).step_by(at_once).try_for_each(|first| {
            if first > 0 {
                self.between_launches()?;
            }
            launch(first..items.min(first + at_once))
        })
    }

    /// Waits for the launches so far, and polls.
    pub(super) fn between_launches(&self) -> Result<()> {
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
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub env: Env<'a>,
    pub queries: SortedRange<'a>,
    pub targets: SortedRange<'a>,
    pub sink: Sink,
    pub thresholds: Thresholds,
    pub budget: Budget,
}

impl<'a> Grid<'a> {
    /// Two whole pages, whose pairs must reach the cutoff of the `sink`.
    pub fn new(env: Env<'a>, pages: [&'a Page; 2], sink: Sink, budget: Budget) -> Self {
        let [queries, targets] = pages.map(Page::all);
        Self { env, queries, targets, sink, thresholds: Thresholds::all(sink.cutoff), budget }
    }

    /// The same work, for some of its queries and targets.
    pub fn of(self, queries: SortedRange<'a>, targets: SortedRange<'a>) -> Self {
        Self { queries, targets, ..self }
    }

    /// The columns and the rows of its tables. Those are the queries and the targets, unless they are `swapped`.
    pub fn sides(self, swapped: bool) -> [SortedRange<'a>; 2] {
        if swapped { [self.targets, self.queries] } else { [self.queries, self.targets] }
    }

    /// All its pairs, to be taken one by one.
    pub fn pairs(self) -> PairBatch<'a> {
        let Self { env, queries, targets, sink, thresholds, budget } = self;
        let pairs =
            Pairs { is_grid: true, ..Pairs::diagonal([queries.view(), targets.view()], sink) };
        let size = BatchSize {
            count: queries.count() * targets.count(),
            cells: queries.stats().symbols * targets.stats().symbols,
            longest: [queries.stats().longest, targets.stats().longest],
        };
        let pieces = [queries.piece, targets.piece];
        PairBatch { env, pieces, pairs, size, threshold: thresholds.least, budget }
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

impl<'a> Zip<'a> {
    /// The queries and the targets, on the device.
    pub(super) fn upload(&self) -> Result<[Piece; 2]> {
        let piece = |view: &View| view.piece(self.env.device, self.range.clone());
        Ok([piece(&self.input.queries)?, piece(&self.input.targets)?])
    }

    /// Its pairs, given those `pieces`.
    pub(super) fn pairs(&self, pieces: &'a [Piece; 2]) -> PairBatch<'a> {
        let Self { env, sink, budget, .. } = *self;
        let pieces = pieces.each_ref();
        let count = self.range.len();
        let [a, b] = pieces.map(|piece| piece.store.lengths.symbols(&piece.range) as f64);
        let longest = pieces.map(|piece| piece.store.lengths.longest);
        let size = BatchSize { count, cells: a * b / count as f64, longest };
        let sides = pieces.map(|piece| Ordered { sequences: piece.view(), order: Span::EMPTY });
        let pairs = Pairs::diagonal(sides, sink);
        PairBatch { env, pieces, pairs, size, threshold: sink.cutoff, budget }
    }
}

/// How much work some pairs are.
#[derive(Clone, Copy)]
pub(crate) struct BatchSize {
    pub count: usize,
    /// About the sum of the products of their lengths.
    pub cells: f64,
    /// No query and no target is longer than these.
    pub longest: [u32; 2],
}

/// Pairs of two pieces' sequences, which are taken one by one.
#[derive(Clone, Copy)]
pub(crate) struct PairBatch<'a> {
    pub env: Env<'a>,
    pub pieces: [&'a Piece; 2],
    pub pairs: Pairs,
    pub size: BatchSize,
    /// The lowest threshold of any query.
    pub threshold: f64,
    pub budget: Budget,
}

impl PairBatch<'_> {
    /// Other pairs of the same pieces: each of the `queries` with the one of the `targets` at its position.
    pub fn listed(mut self, [queries, targets]: [Span<u32>; 2], size: BatchSize) -> Self {
        self.pairs.queries.order = queries;
        self.pairs.targets.order = targets;
        self.pairs.is_grid = false;
        Self { size, ..self }
    }

    /// The pairs as the kernel of a multi-pass scorer takes them, and the memory that this points to.
    pub(super) unsafe fn of_profiles<S: MultiPass>(
        &self,
        scorer: S,
    ) -> Result<(ProfilePairs<S>, Buffer<PreparedQuery>)> {
        let queries = if self.pairs.is_grid { self.pairs.queries.order.len() } else { 0 };
        let memory = Buffer::unfilled(self.env.device, queries)?;
        let prepared = memory.span();
        let work = ProfilePairs { scorer, all: self.pairs, prepared, item_queries: 1 };
        self.env.device.for_each(queries, PrepareQueries(work)).map(|()| (work, memory))
    }

    /// The query and the target of the pairs with these `numbers`. The batch is live on its device.
    pub(super) unsafe fn download(&self, numbers: Range<usize>) -> Result<Vec<[u32; 2]>> {
        let mut pairs = self.pairs;
        let mut copies = Vec::new();
        for span in [&mut pairs.queries.order, &mut pairs.targets.order, &mut pairs.firsts] {
            copies.push(self.env.device.download(*span)?);
            *span = Span::of(&copies[copies.len() - 1]);
        }
        let offsets = self.env.device.download(pairs.offsets)?;
        pairs.offsets = Span::of(&offsets);
        reserve::from_fn(numbers.len(), |i| pairs.indices(numbers.start + i))
    }

    /// Hands the sink pairs that the host has `found`. A matrix gets the bits of each one's `cell`.
    pub(super) unsafe fn deliver(&self, found: &[Found], cells: &[u64]) -> Result<()> {
        let found = Buffer::upload(self.env.device, found)?;
        let cells = Buffer::upload(self.env.device, cells)?;
        let deliver = Deliver { found: found.span(), cells: cells.span(), sink: self.pairs.sink };
        self.env.device.for_each(found.len(), deliver)
    }
}
