//! Running a multi-pass scorer on the CPU's threads.

use fearless_simd::{Level, dispatch};
use gpu_kernels::device::Span;
use gpu_kernels::multipass::kernel::{Prepare, Work};
use gpu_kernels::multipass::profile::{Line, Profile};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sink::{Best, Hit};
use rayon::prelude::*;

use super::TASK_CELLS;
use super::passes::Core;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::input::view::View;
use crate::text::tuning::{ITEM_QUERIES, THREAD_CELLS};
use crate::text::verify::{Grid, Judging, Kernels};

pub(crate) struct CpuMultiPass<S>(pub S);

/// At least so many `words` of a task's scratch memory.
fn scratch(memory: &mut Vec<u32>, words: u32) -> Result<Line> {
    if memory.len() < words as usize {
        *memory = reserve::filled(words.next_multiple_of(256) as usize, 0)?;
    }
    Ok(Line::new(Span::new(memory.as_mut_ptr(), memory.len()), 1, words))
}

impl<S: MultiPass> Kernels for CpuMultiPass<S> {
    fn block_cells(&self, _device: &Device, len: f64, _cutoff: f64) -> f64 {
        (THREAD_CELLS / u64::from(self.0.cost(len as u32))) as f64
            * rayon::current_num_threads() as f64
    }

    unsafe fn compare(&self, block: &Grid) -> Result<()> {
        let (queries, targets) = (block.queries.stats(), block.targets.stats());
        let (prepared, level) =
            (Buffer::unfilled(block.device, block.queries.count())?, Level::new());
        let shares = 64 * rayon::current_num_threads();
        let item_queries = (prepared.len() * block.targets.count() / shares)
            .min(prepared.len())
            .clamp(1, ITEM_QUERIES);
        let work = Work {
            scorer: self.0,
            queries: block.queries.view(),
            targets: block.targets.view(),
            prepared: prepared.span(),
            sink: block.sink,
            item_queries: item_queries as u32,
        };
        // SAFETY: the caller's contract, and there is room for each query.
        unsafe { block.device.for_each(prepared.len(), Prepare(work)) }?;
        let cost = self.0.cost(queries.longest.min(targets.longest));
        let (items, cells) = (work.items(), queries.symbols * targets.symbols * f64::from(cost));
        let each = ((TASK_CELLS * items as f64 / cells) as usize).max(1);
        (0..items.div_ceil(each)).into_par_iter().try_for_each_init(Vec::new, |memory, task| {
            let scratch = scratch(memory, self.0.scratch(queries.longest + targets.longest))?;
            dispatch!(level, simd => {
                let core = Core::new(simd);
                for item in task * each..items.min((task + 1) * each) {
                    // SAFETY: the caller's contract, and the scratch memory is this task's.
                    unsafe { work.item(&core, item, false, scratch) };
                }
                core.finish()
            })
        })
    }

    unsafe fn rank(
        &self,
        best: Best,
        hits: &mut Buffer<Hit>,
        _width: usize,
        k: usize,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { super::rank(best, hits, k) };
        Ok(())
    }
}

impl<S: MultiPass> Judging for CpuMultiPass<S> {
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<f64>> {
        let (level, cost) =
            (Level::new(), self.0.cost(a.lengths.mean().min(b.lengths.mean()) as u32));
        super::each_pair(device, a, b, cost, |memory: &mut Vec<u32>, a: Text, b: Text| {
            let (pair, scratch) =
                ([a, b].map(Profile::new), scratch(memory, self.0.scratch(a.len + b.len))?);
            dispatch!(level, simd => {
                let core = Core::new(simd);
                // SAFETY: the profiles are in host memory, and the scratch memory is this task's.
                let score = unsafe { self.0.rank_key(&core, pair, cutoff, scratch) };
                core.finish().map(|()| score)
            })
        })
    }
}
