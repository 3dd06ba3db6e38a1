//! The measure of every query with every target.

use std::ops::Range;

use gpu_kernels::text::sink::Sink;

use super::choice::Compiled;
use super::kernels::{Block, Floors, Kernels};
use super::paging::{Compared, Paging};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, check_length};
use crate::pieces::Budget;

/// The fewest rows in a piece of a matrix on the host, if they fit: they fill a tile.
const FEWEST_ROWS: usize = 64;

pub(crate) fn matrix<S: Compiled>(device: &Device, compared: &Compared) -> Result<Buffer<u32>> {
    let (rows, width) = (compared.queries.count(), compared.targets.count());
    let (matrix, mut first) = (Buffer::unfilled(device, rows * width)?, 0);
    attempts::<S>(device, compared, |filler| {
        while first < rows {
            let block = filler.paging.block_from(first, usize::MAX);
            filler.fill(device, block.clone(), &matrix, first)?;
            first = block.end;
        }
        Ok(())
    })?;
    Ok(matrix)
}

pub(crate) fn matrix_into<S: Compiled>(
    device: &Device,
    compared: &Compared,
    matrix: &mut [u32],
) -> Result<()> {
    let width = compared.targets.count();
    check_length("elements in the matrix", matrix.len(), compared.queries.count() * width)?;
    let mut done = 0;
    attempts::<S>(device, compared, |filler| {
        let budget = filler.budget.for_long_kernels();
        let most = (budget.piece / (4 * width)).max(FEWEST_ROWS.min(budget.bytes / (64 * width)));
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
fn attempts<S: Compiled>(
    device: &Device,
    compared: &Compared,
    mut attempt: impl FnMut(&Filler) -> Result<()>,
) -> Result<()> {
    if compared.is_empty() {
        return Ok(());
    }
    compared.check(device)?;
    let (kernels, width) = (S::kernels(device), compared.targets.count());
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
    fn fill(
        &self,
        device: &Device,
        block: Range<usize>,
        matrix: &Buffer<u32>,
        first_row: usize,
    ) -> Result<()> {
        let rows = matrix.whole().part(first_row * self.width, block.len() * self.width);
        let queries = self.paging.block(device, block.clone())?;
        for page in self.paging.pages_for(&block) {
            let targets = self.paging.page(device, &page)?;
            let block = Block {
                device,
                queries: queries.side(),
                targets: targets.side(),
                sink: Sink {
                    matrix: rows.span().skip(page.start),
                    stride: self.width,
                    ..Sink::NONE
                },
                floors: Floors::all(0.0),
                budget: self.budget,
            };
            // SAFETY: the rows have a cell for each pair from the page's first target on.
            unsafe { self.kernels.compare(&block) }?;
        }
        Ok(())
    }
}
