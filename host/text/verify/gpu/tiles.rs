//! Grouping sequences for the tile kernel, and launching it.

use gpu_kernels::device::Exported;
use gpu_kernels::text::job::STEP;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::tile::{self, COLUMNS, TileGroup, TileWork, Tiles};
use gpu_kernels::text::tuning::{TILE_FIELDS, TILE_THREADS};

use super::limits::Limits;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;
use crate::text::tuning::{ROWS_PER_TABLE, SAVED_BYTES, TILE_BLOCKS};
use crate::text::verify::Grid;

/// Compares two parts of a grid's sides. If `swapped`, the rows are its queries.
pub(super) unsafe fn run(
    scorer: impl BitParallel,
    grid: &Grid,
    columns: &SortedRange,
    rows: &SortedRange,
    swapped: bool,
) -> Result<()> {
    if rows.count() == 0 {
        return Ok(());
    }
    let groups = groups(columns)?;
    let (chained, packed) = groups.split_at(groups.partition_point(|group| group.longest > 32));
    let work = TileLauncher { grid, columns, rows, swapped };
    // SAFETY: the caller's contract, and the groups are those of the columns.
    unsafe {
        work.launch::<_, false>(scorer, chained)?;
        work.launch::<_, true>(scorer, packed)
    }
}

/// The groups of a side, from its longest sequences down.
fn groups(side: &SortedRange) -> Result<Vec<TileGroup>> {
    let mut groups = Vec::new();
    let mut end = side.count() as u32;
    while end > 0 {
        let longest = side.len_at(end as usize - 1);
        let (count, stride, tiles) = if longest <= 32 {
            // The last field of a word needs no vacant column after it.
            let fields = (33 / (longest + 1)).min(TILE_FIELDS);
            (end.min(32 * fields), 33 / fields, 1)
        } else {
            let stride = longest + 1;
            let fewest = longest.div_ceil(COLUMNS);
            let count = |tiles: u32| end.min((tiles * COLUMNS + 1) / stride);
            let used =
                |&tiles: &u32| u64::from(count(tiles) * stride) * 100 / u64::from(tiles * COLUMNS);
            // More tiles waste fewer columns at their end, but follow one another.
            let choices = fewest..fewest + 4;
            let tiles =
                choices.clone().find(|tiles| used(tiles) >= 88).or(choices.rev().max_by_key(used));
            let count = count(tiles.unwrap_or(fewest));
            (count, stride, (count * stride - 1).div_ceil(COLUMNS))
        };
        end -= count;
        reserve::push(
            &mut groups,
            TileGroup {
                first: end,
                count,
                shortest: side.len_at(end as usize),
                longest,
                stride,
                tiles,
            },
        )?;
    }
    Ok(groups)
}

struct TileLauncher<'a> {
    grid: &'a Grid<'a>,
    columns: &'a SortedRange<'a>,
    rows: &'a SortedRange<'a>,
    swapped: bool,
}

impl TileLauncher<'_> {
    /// The groups are all packed, or all chained.
    unsafe fn launch<S: BitParallel, const PACKED: bool>(
        &self,
        scorer: S,
        groups: &[TileGroup],
    ) -> Result<()>
    where
        Tiles<S, PACKED>: Exported,
    {
        if groups.is_empty() {
            return Ok(());
        }
        let device = self.grid.env.device;
        let rows = self.rows.stats();
        let threads = TILE_THREADS as usize;
        let resident = TILE_BLOCKS * device.engine().multiprocessors();
        let saves = groups.iter().any(|group| group.tiles > 1);
        let saved_words =
            if saves { 1 + rows.longest.div_ceil(STEP) as usize * S::VECTORS } else { 0 };
        let saved_bytes = SAVED_BYTES.min(self.grid.budget.bytes / 4);

        // A thread takes enough sequences to repay the table, if that leaves many items for each block.
        let each = (ROWS_PER_TABLE as f64 / (rows.symbols / rows.count + 8.0)) as usize;
        let each = each.min(groups.len() * self.rows.count() / (threads * resident * 8));
        let each = each.min(saved_bytes / (4 * saved_words * threads * resident).max(1)).max(1);
        let range = (each * threads).min(self.rows.count());
        let ranges = self.rows.count().div_ceil(range);

        let items = groups.len() * ranges;
        let tiles: f64 = groups.iter().map(|group| f64::from(group.tiles)).sum();
        let cells =
            tiles * f64::from(COLUMNS) * (rows.symbols + 8.0 * rows.count.max(threads as f64));
        let most_blocks = saved_bytes
            .checked_div(4 * saved_words * range)
            .map(|fitting| fitting.clamp(1, resident));
        // Too little memory for every block leaves a share of the device idle.
        let share = most_blocks.unwrap_or(resident) as f64 / resident as f64;
        let launches =
            (cells / (share * 2.0 * Limits::of(device, S::COST).cells as f64)).ceil() as usize;
        let items_at_once = items.div_ceil(launches).min(1 << 30);
        let blocks = most_blocks.unwrap_or(usize::MAX).min(items_at_once);

        let groups = Buffer::upload(device, groups)?;
        let saved = Buffer::unfilled(device, blocks * range * saved_words)?;
        for first_item in (0..items).step_by(items_at_once) {
            if first_item > 0 {
                self.grid.env.between_launches()?;
            }
            let items = items_at_once.min(items - first_item);
            let tickets = Buffer::zeroed(device, usize::from(blocks < items))?;
            let work = TileWork {
                columns: self.columns.view(),
                rows: self.rows.view(),
                groups: groups.span(),
                sink: self.grid.sink,
                saved: saved.span(),
                tickets: tickets.span(),
                first_item: first_item as u64,
                items: items as u32,
                range: range as u32,
                ranges: ranges as u32,
                saved_words: saved_words as u32,
                swapped: self.swapped,
            };
            let shared_bytes = tile::shared_bytes(work.columns.sequences.width > 1);
            let shape = Shape { blocks: blocks.min(items), threads: TILE_THREADS, shared_bytes };
            // SAFETY: the caller's contract, and each block has room for what its range saves.
            unsafe { device.queue().launch(&Tiles::<S, PACKED>(work, scorer), shape) }?;
        }
        Ok(())
    }
}
