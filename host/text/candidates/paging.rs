//! Cutting all-pairs work into *blocks* of queries and *pages* of targets.
//!
//! A block against a page takes a fraction of a second, and both fit in the budget with room for
//! their results. Targets that fit whole are uploaded and sorted once.

use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::multipass::profile::Occurrence;
use gpu_kernels::multipass::profiling::ProfileKind;
use gpu_kernels::multipass::tuning::INDEXED_FROM;
use gpu_kernels::text::select::Found;
use rayon::prelude::*;

use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::input::lengths::{Lengths, Size};
use crate::text::input::store::Page;
use crate::text::input::view::View;
use crate::text::tuning::{BLOCK_QUERIES, INDEXING_CELLS, PAGE};
use crate::text::verify::Kernels;

/// Every sequence costs at least as much as this many symbols do.
const LEAST_LEN: f64 = 8.0;

/// The queries and the targets of a call.
pub(crate) struct Compared<'a> {
    pub(crate) queries: View<'a>,
    pub(crate) targets: View<'a>,
    pub(crate) is_within: bool,
}

impl<'a> Compared<'a> {
    pub fn two(queries: View<'a>, targets: View<'a>) -> Self {
        Self { queries, targets, is_within: false }
    }

    /// One collection with itself.
    pub fn within(sequences: View<'a>) -> Self {
        Self { queries: sequences.clone(), targets: sequences, is_within: true }
    }

    /// The same with what is `derived` from each sequence.
    pub fn derive(self, device: &Device, derived: ProfileKind) -> Result<Self> {
        let queries = self.queries.derive(device, derived)?;
        let targets =
            if self.is_within { queries.clone() } else { self.targets.derive(device, derived)? };
        Ok(Self { queries, targets, is_within: self.is_within })
    }

    /// Whether Jaro's long pairs take longer by strips than sorting their places does. If it `is_zip`, each
    /// query meets one target.
    pub fn repays_places(&self, is_zip: bool) -> bool {
        let (a, b) = (&self.queries.lengths, &self.targets.lengths);
        if a.longest.min(b.longest) < INDEXED_FROM {
            return false;
        }
        let long = |side: &Lengths, index: usize| f64::from(Occurrence::count(side.len_of(index)));
        let sum = |count: usize, term: &(dyn Fn(usize) -> f64 + Sync)| {
            (0..count).into_par_iter().with_min_len(1 << 16).map(term).sum::<f64>()
        };
        let [of_a, of_b] = [a, b].map(|side| sum(side.count(), &|index| long(side, index)));
        let cells = if is_zip { sum(a.count(), &|i| long(a, i) * long(b, i)) } else { of_a * of_b };
        cells >= INDEXING_CELLS * (of_a + of_b)
    }

    pub fn into_sides(self) -> [View<'a>; 2] {
        [self.queries, self.targets]
    }

    /// The lengths of a match's query and target.
    pub fn lens(&self, found: &Found) -> (u32, u32) {
        (self.queries.len_of(found.query as usize), self.targets.len_of(found.target as usize))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.queries.count() == 0 || self.targets.count() == 0
    }

    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        [&self.queries, &self.targets]
            .into_iter()
            .try_for_each(|side| side.check_device(device).and(side.check_room(device)))
    }
}

/// The blocks and pages of one attempt.
pub(crate) struct Paging<'a> {
    queries: View<'a>,
    targets: View<'a>,
    /// The work of a block against a page.
    cells: f64,
    block: Size,
    pages: Vec<Range<usize>>,
    /// Every page, or none.
    kept: Vec<Arc<Page>>,
}

impl<'a> Paging<'a> {
    /// Neither side is empty.
    pub fn new(
        device: &Device,
        kernels: &dyn Kernels,
        compared: &Compared<'a>,
        cutoff: f64,
        budget: Budget,
    ) -> Result<Self> {
        let (mut queries, mut targets) = (compared.queries.clone(), compared.targets.clone());
        let (query_len, target_len) = (queries.lengths.mean(), targets.lengths.mean());
        let cells = kernels.block_cells(device, query_len.min(target_len), cutoff);

        let fits = targets.upload_bytes() <= budget.bytes / 2;
        if fits && targets.is_on_host() {
            targets = View::of_store(&device.call(|| targets.upload(device, 0..targets.count()))?);
            queries = if compared.is_within { targets.clone() } else { queries };
        }
        let mut page = within_work(
            targets.fitting(PAGE.1.min(budget.bytes / 4)),
            cells / query_len.max(256.0),
        );
        // A query's matches in one page must fit too.
        page.sequences = page.sequences.min(PAGE.0).min(budget.bytes / 256);
        let pages = targets.lengths.cut(0..targets.count(), page);

        let work = |page| (targets.lengths.symbols(page) as f64).max(LEAST_LEN * page.len() as f64);
        let most_work = pages.iter().map(work).fold(1.0, f64::max);
        let mut block =
            within_work(queries.fitting(PAGE.1.min(budget.bytes / 4)), cells / most_work);
        block.sequences = block.sequences.min(BLOCK_QUERIES);

        let mut paging = Self { queries, targets, cells, block, pages, kept: Vec::new() };
        if fits && paging.pages.len() <= budget.bytes >> 12 {
            let pages = paging.pages.iter().map(|page| paging.page(device, page));
            paging.kept = pages.collect::<Result<_>>()?;
        }
        Ok(paging)
    }

    /// The block that starts at query `first`, and has no more than `most`.
    pub fn block_from(&self, first: usize, most: usize) -> Range<usize> {
        self.queries
            .lengths
            .take(first, Size { sequences: self.block.sequences.min(most), ..self.block })
    }

    pub fn block(&self, device: &Device, range: Range<usize>) -> Result<Page> {
        self.queries.piece(device, range)?.sorted(device)
    }

    /// The pages for a block. One query that is far too long for a block gets smaller ones.
    pub fn pages_for(&self, block: &Range<usize>) -> Vec<Range<usize>> {
        let symbols = 4.0 * self.cells / self.queries.lengths.symbols(block) as f64;
        let size = within_work(Size { sequences: usize::MAX, symbols: u64::MAX }, symbols);
        self.pages.iter().flat_map(|page| self.targets.lengths.cut(page.clone(), size)).collect()
    }

    pub fn page(&self, device: &Device, range: &Range<usize>) -> Result<Arc<Page>> {
        let index = self.kept.partition_point(|page| page.piece.range.start < range.start);
        match self.kept.get(index).filter(|page| page.piece.range == *range) {
            Some(page) => Ok(page.clone()),
            None => self.targets.piece(device, range.clone())?.sorted(device).map(Arc::new),
        }
    }

    /// The targets in the page that has the most.
    pub fn widest_page(&self) -> usize {
        self.pages.iter().map(Range::len).max().unwrap_or(0)
    }
}

/// `size`, cut to as much work as so many `symbols` are.
fn within_work(size: Size, symbols: f64) -> Size {
    Size {
        sequences: size.sequences.min((symbols / LEAST_LEN) as usize),
        symbols: size.symbols.min(symbols as u64),
    }
}
