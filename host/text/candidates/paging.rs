//! Cutting candidates into blocks that fit in memory and take a fraction of a second.
//!
//! A grid is cut into *blocks* of queries and *pages* of targets. Targets that fit whole are uploaded and
//! sorted once. A zip is cut into blocks of pairs.

use std::ops::Range;
use std::sync::Arc;

use crate::pieces::Budget;
use crate::text::input::{Page, SizeBound, View};
use crate::text::tuning::{BLOCK_QUERIES, PAGE_BYTES, PAGE_TARGETS, ROUTED_PAIRS};
use crate::text::{Candidates, Task};
use crate::{Device, Result};

/// Every sequence costs at least as much as this many symbols do.
const LEAST_LEN: f64 = 8.0;
/// The CPU's pages leave room in a block for this many queries, which fill the lanes of its vectors.
const LANE_QUERIES: f64 = 32.0;

/// The block of a zip that starts at pair `first`.
pub(crate) fn zip_block(task: &Task, first: usize, budget: Budget) -> Range<usize> {
    let device = task.env.device;
    let (queries, targets) = (&task.input.queries, &task.input.targets);
    let mut most = ROUTED_PAIRS.min(budget.bytes / 256);
    if device.engine().is_cpu() {
        // The CPU reads the pairs where they lie, so only their time bounds a block.
        let [a, b] = [queries, targets].map(|view| view.lengths.mean().max(LEAST_LEN));
        let cells = task.method.verifier.block_cells(device, a.min(b), task.method.threshold);
        most = most.min(((cells / (a * b)) as usize).max(8 * rayon::current_num_threads()));
        return first..queries.count().min(first + most.max(1));
    }
    let size = |view: &View| SizeBound { sequences: most, ..view.fitting(budget.piece / 2) };
    let end = |view: &View| view.lengths.take(first, size(view)).end;
    first..end(queries).min(end(targets))
}

/// What paging needs to know of a source that picks few of a grid's pairs.
#[derive(Clone, Copy)]
pub(crate) struct Sparsity {
    /// Its time, as a share of that of the whole grid.
    pub share: f64,
    /// The most targets that it can take at once. Each page costs it a pass over the queries.
    pub targets: usize,
}

/// The task's pairs with the targets on the device, if they fit there.
pub(crate) fn resident<'a>(task: &Task<'a, '_>, budget: Budget) -> Result<Candidates<'a>> {
    let device = task.env.device;
    let mut input = task.input.clone();
    let targets = &task.input.targets;
    if targets.is_on_host() && targets.upload_bytes() <= budget.bytes / 2 {
        let store = device.call(|| targets.upload(device, 0..targets.count()))?;
        input.targets = View::of_store(&store, targets.kind);
        if input.is_within() {
            input.queries = input.targets.clone();
        }
    }
    Ok(input)
}

/// The blocks and pages of one attempt.
pub(crate) struct Paging<'a> {
    queries: View<'a>,
    targets: View<'a>,
    /// The work of a block against a page.
    cells: f64,
    block: SizeBound,
    pages: Vec<Range<usize>>,
    /// Every page, or none.
    kept: Vec<Arc<Page>>,
}

impl<'a> Paging<'a> {
    /// For a grid of which neither side is empty, and whose pairs need only reach `threshold`.
    pub fn new(
        task: &Task<'a, '_>,
        threshold: f64,
        sparsity: Option<Sparsity>,
        budget: Budget,
    ) -> Result<Self> {
        let device = task.env.device;
        let Candidates { queries, targets, .. } = resident(task, budget)?;
        let query_len = queries.lengths.mean();
        let len = query_len.min(targets.lengths.mean());
        let cells = task.method.verifier.block_cells(device, len, threshold)
            / sparsity.map_or(1.0, |sparsity| sparsity.share.max(1e-9));

        let fewest_queries = if device.engine().is_cpu() { LANE_QUERIES } else { 1.0 };
        let fits = targets.upload_bytes() <= budget.bytes / 2;
        let largest = PAGE_BYTES.min(budget.bytes / 4);
        let symbols = cells / (fewest_queries * query_len).max(256.0);
        let mut page = match sparsity {
            Some(_) => targets.fitting(budget.bytes / 4),
            None => within_work(targets.fitting(largest), symbols),
        };
        // A query's matches in one page must fit too.
        let most = sparsity.map_or(PAGE_TARGETS, |sparsity| sparsity.targets);
        page.sequences = page.sequences.min(most).min(budget.bytes / 256);
        let pages = targets.lengths.cut(0..targets.count(), page);

        let work = |page| (targets.lengths.symbols(page) as f64).max(LEAST_LEN * page.len() as f64);
        let most_work = pages.iter().map(work).fold(1.0, f64::max);
        let mut block = within_work(queries.fitting(largest), cells / most_work);
        block.sequences = block.sequences.min(BLOCK_QUERIES);

        let cells = if sparsity.is_some() { f64::INFINITY } else { cells };
        let mut paging = Self { queries, targets, cells, block, pages, kept: Vec::new() };
        if fits && paging.pages.len() <= budget.bytes >> 12 {
            let pages = paging.pages.iter().map(|page| paging.page(device, page));
            paging.kept = pages.collect::<Result<_>>()?;
        }
        Ok(paging)
    }

    /// The block that starts at query `first`, and has no more than `most`.
    pub fn block_from(&self, first: usize, most: usize) -> Range<usize> {
        let sequences = self.block.sequences.min(most);
        self.queries.lengths.take(first, SizeBound { sequences, ..self.block })
    }

    pub fn block(&self, device: &Device, range: Range<usize>) -> Result<Page> {
        self.queries.piece(device, range)?.sorted(device)
    }

    /// The pages for a block. One query that is far too long for a block gets smaller ones.
    pub fn pages_for(&self, block: &Range<usize>) -> Vec<Range<usize>> {
        let symbols = 4.0 * self.cells / self.queries.lengths.symbols(block) as f64;
        let size = within_work(SizeBound { sequences: usize::MAX, symbols: u64::MAX }, symbols);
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
fn within_work(size: SizeBound, symbols: f64) -> SizeBound {
    SizeBound {
        sequences: size.sequences.min((symbols / LEAST_LEN) as usize),
        symbols: size.symbols.min(symbols as u64),
    }
}

#[cfg(test)]
mod tests {
    use gpu_kernels::scorers::lcs::Lcs;

    use super::*;
    use crate::text::{Cost, Cutoff, Method, Monitor, Scale, bit_parallel};
    use crate::{Backend, DeviceOptions};

    /// Runs `check` with the task and the budget of some candidates, on a CPU with so many `bytes`.
    fn with_task(candidates: &Candidates, bytes: usize, check: impl Fn(&Task, Budget)) {
        let options = DeviceOptions::new().memory_limit(bytes);
        let device = Device::with_options(Backend::Cpu, options).unwrap();
        let cutoff = Cutoff::new(None, Scale::UNIT).unwrap();
        let method = Method::new(bit_parallel(Lcs::Similarity), cutoff, Cost::bit_parallel(1));
        let run = |task: &Task| device.within_memory(|budget| Ok((check(task, budget),)));
        Task::run(&device, &method, candidates, &Monitor::new(None, 0), run).unwrap();
    }

    fn assert_covers(ranges: &[Range<usize>], count: usize) {
        assert!(ranges.iter().all(|range| !range.is_empty()));
        assert!(ranges.iter().cloned().flatten().eq(0..count));
    }

    fn blocks(count: usize, from: impl Fn(usize) -> Range<usize>) -> Vec<Range<usize>> {
        let next = |last: &Range<usize>| (last.end < count).then(|| from(last.end));
        std::iter::successors(Some(from(0)), next).collect()
    }

    #[test]
    fn blocks_and_pages_cover_a_grid_and_fit_a_small_budget() {
        let texts = Vec::from_iter((0..3000).map(|i| "a".repeat(i % 97)));
        with_task(&Candidates::grid(&texts, &texts).unwrap(), 64 << 10, |task, budget| {
            let paging = Paging::new(task, 0.0, None, budget).unwrap();
            let blocks = blocks(texts.len(), |first| paging.block_from(first, usize::MAX));
            let pages = paging.pages_for(&blocks[0]);
            assert!(paging.kept.is_empty());
            for ranges in [blocks, pages] {
                assert_covers(&ranges, texts.len());
                let symbols = |range| task.input.targets.lengths.symbols(range) as usize;
                assert!(ranges.len() > 1 && ranges.iter().all(|range| symbols(range) <= 16 << 10));
            }
        });
    }

    #[test]
    fn targets_that_fit_are_kept_as_one_page() {
        let texts = vec!["name"; 3000];
        with_task(&Candidates::within(&texts).unwrap(), 64 << 20, |task, budget| {
            let paging = Paging::new(task, 0.0, None, budget).unwrap();
            assert_eq!((paging.kept.len(), paging.widest_page()), (1, texts.len()));
        });
    }

    #[test]
    fn a_far_longer_query_gets_smaller_pages() {
        let mut queries = vec!["a".to_owned(); 1 << 18];
        queries[0] = "a".repeat(1 << 25);
        let targets = vec!["b".repeat(1000); 50 * rayon::current_num_threads()];
        with_task(&Candidates::grid(&queries, &targets).unwrap(), 1 << 30, |task, budget| {
            let paging = Paging::new(task, 0.0, None, budget).unwrap();
            assert_eq!(paging.block_from(0, usize::MAX), 0..1);
            assert_eq!(paging.pages_for(&(1..2)).len(), 1);
            let pages = paging.pages_for(&(0..1));
            assert!(pages.len() > 10);
            assert_covers(&pages, targets.len());
        });
    }

    #[test]
    fn a_zip_of_long_pairs_is_cut_by_its_time() {
        let text = "a".repeat(1 << 16);
        let texts = vec![text.as_str(); 32 * rayon::current_num_threads()];
        with_task(&Candidates::zip(&texts, &texts).unwrap(), 1 << 30, |task, budget| {
            let blocks = blocks(texts.len(), |first| zip_block(task, first, budget));
            assert_eq!(blocks.len(), 4);
            assert_covers(&blocks, texts.len());
        });
    }
}
