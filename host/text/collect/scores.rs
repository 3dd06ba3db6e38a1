//! The measure or the score of every query with every target.

use std::ops::Range;

use gpu_kernels::text::sink::Sink;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, check_length};
use crate::pieces::Budget;
use crate::slice::Element;
use crate::text::candidates::paging::{Compared, Paging};
use crate::text::verify::{Grid, Kernels, Thresholds};

/// The fewest rows in a piece of a matrix on the host, if they fit: they fill a tile.
const FEWEST_ROWS: usize = 64;

/// What a matrix holds: `u32` measures, or `f64` scores.
pub(crate) trait Cell: Element {
    const WORDS: usize = size_of::<Self>() / 4;
}

impl Cell for u32 {}
impl Cell for f64 {}

pub(crate) fn matrix<T: Cell>(
    device: &Device,
    kernels: &dyn Kernels,
    compared: &Compared,
) -> Result<Buffer<T>> {
    let (rows, width) = (compared.queries.count(), compared.targets.count());
    let (matrix, mut first) = (Buffer::unfilled(device, rows * width)?, 0);
    attempts(device, kernels, compared, |filler| {
        while first < rows {
            let block = filler.paging.block_from(first, usize::MAX);
            filler.fill(device, block.clone(), &matrix, first)?;
            first = block.end;
        }
        Ok(())
    })?;
    Ok(matrix)
}

pub(crate) fn matrix_into<T: Cell>(
    device: &Device,
    kernels: &dyn Kernels,
    compared: &Compared,
    matrix: &mut [T],
) -> Result<()> {
    let width = compared.targets.count();
    check_length("elements in the matrix", matrix.len(), compared.queries.count() * width)?;
    let (mut done, row_bytes) = (0, size_of::<T>() * width);
    attempts(device, kernels, compared, |filler| {
        let budget = filler.budget.for_long_kernels();
        let most = (budget.piece / row_bytes).max(FEWEST_ROWS.min(budget.bytes / (16 * row_bytes)));
        let mut rest = &mut matrix[done * width..];
        let next = |first: usize| {
            let block = (!rest.is_empty()).then(|| filler.paging.block_from(first, most))?;
            Some((block.end, (rest.split_off_mut(..block.len() * width)?, block)))
        };
        device.overlapped(budget, &mut done, next, |device, (cells, block)| {
            let rows = Buffer::unfilled(device, cells.len())?;
            filler.fill(device, block, &rows, 0)?;
            rows.download_into(cells)
        })
    })
}

/// Runs `attempt` until its blocks and pages fit in memory.
fn attempts(
    device: &Device,
    kernels: &dyn Kernels,
    compared: &Compared,
    mut attempt: impl FnMut(&Filler) -> Result<()>,
) -> Result<()> {
    if compared.is_empty() {
        return Ok(());
    }
    compared.check(device)?;
    let width = compared.targets.count();
    device.within_memory(|budget| {
        let paging = Paging::new(device, kernels, compared, 0.0, budget)?;
        attempt(&Filler { kernels, paging, budget, width })
    })
}

struct Filler<'a> {
    kernels: &'a dyn Kernels,
    paging: Paging<'a>,
    budget: Budget,
    width: usize,
}

impl Filler<'_> {
    /// Writes the rows of a block into `matrix`, from `first_row` on.
    fn fill<T: Cell>(
        &self,
        device: &Device,
        block: Range<usize>,
        matrix: &Buffer<T>,
        first_row: usize,
    ) -> Result<()> {
        let rows = matrix.whole().part(first_row * self.width, block.len() * self.width);
        let queries = self.paging.block(device, block.clone())?;
        for page in self.paging.pages_for(&block) {
            let targets = self.paging.page(device, &page)?;
            let block = Grid {
                device,
                queries: queries.side(),
                targets: targets.side(),
                sink: Sink {
                    matrix: rows.span().skip(page.start).cast(),
                    stride: self.width * T::WORDS,
                    cell: T::WORDS as u32,
                    ..Sink::NONE
                },
                thresholds: Thresholds::all(0.0),
                budget: self.budget,
            };
            // SAFETY: the rows have a cell for each pair from the page's first target on.
            unsafe {
                self.kernels.compare(&block)?;
                if T::WORDS > 1 {
                    self.kernels.rate(&block)?;
                }
            }
        }
        Ok(())
    }
}
