//! Grouping sequences for the tile kernel, and launching it.

use gpu_kernels::device::Exported;
use gpu_kernels::text::tile::{self, COLUMNS, TileGroup, TileWork, Tiles};
use gpu_kernels::text::tuning::{TILE_FIELDS, TILE_THREADS};
use gpu_kernels::text::{BitParallel, STEP};

use super::limits::Limits;
use crate::backend::Shape;
use crate::text::input::{LengthStats, SortedRange};
use crate::text::tuning::{ROWS_PER_TABLE, SAVED_BYTES, TILE_BLOCKS};
use crate::text::verify::Grid;
use crate::{Buffer, Result, reserve};

/// The rows are the grid's targets, or its queries if they are `swapped`.
pub(super) unsafe fn run(scorer: impl BitParallel, grid: &Grid, swapped: bool) -> Result<()> {
    let [columns, rows] = grid.sides(swapped);
    let groups = if rows.count() > 0 { groups(&columns)? } else { Vec::new() };
    let (chained, packed) = groups.split_at(groups.partition_point(|group| group.longest > 32));
    launch::<_, false>(scorer, grid, swapped, chained)?;
    launch::<_, true>(scorer, grid, swapped, packed)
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
        let shortest = side.len_at(end as usize);
        let group = TileGroup { first: end, count, shortest, longest, stride, tiles };
        reserve::push(&mut groups, group)?;
    }
    Ok(groups)
}

/// The groups are all packed, or all chained.
unsafe fn launch<S: BitParallel, const PACKED: bool>(
    scorer: S,
    grid: &Grid,
    swapped: bool,
    groups: &[TileGroup],
) -> Result<()>
where
    Tiles<S, PACKED>: Exported,
{
    if groups.is_empty() {
        return Ok(());
    }
    let device = grid.env.device;
    let [columns, rows] = grid.sides(swapped);
    let LengthStats { count, symbols, longest } = rows.stats();
    let threads = TILE_THREADS as usize;
    let resident = TILE_BLOCKS * device.engine().multiprocessors();
    let saves = groups.iter().any(|group| group.tiles > 1);
    let saved_words = if saves { 1 + longest.div_ceil(STEP) as usize * S::VECTORS } else { 0 };
    let saved_bytes = SAVED_BYTES.min(grid.budget.bytes / 4);

    // A thread takes enough sequences to repay the table, if that leaves many items for each block.
    let each = (ROWS_PER_TABLE as f64 / (symbols / count + 8.0)) as usize;
    let each = each.min(groups.len() * rows.count() / (threads * resident * 8));
    let each = each.min(saved_bytes / (4 * saved_words * threads * resident).max(1)).max(1);
    let range = (each * threads).min(rows.count());
    let ranges = rows.count().div_ceil(range);

    let items = groups.len() * ranges;
    let tiles: f64 = groups.iter().map(|group| f64::from(group.tiles)).sum();
    let cells = tiles * f64::from(COLUMNS) * (symbols + 8.0 * count.max(threads as f64));
    let most_blocks = saves.then(|| (saved_bytes / (4 * saved_words * range)).clamp(1, resident));
    // Too little memory for every block leaves a share of the device idle.
    let share = most_blocks.unwrap_or(resident) as f64 / resident as f64;
    let launches = (cells / (share * 2.0 * Limits::of(device, S::COST).cells as f64)).ceil();
    let at_once = items.div_ceil(launches as usize).min(1 << 30);
    let blocks = most_blocks.unwrap_or(usize::MAX).min(at_once);

    let groups = Buffer::upload(device, groups)?;
    let saved = Buffer::unfilled(device, blocks * range * saved_words)?;
    grid.env.in_launches(items, at_once, |items| {
        let tickets = Buffer::zeroed(device, usize::from(blocks < items.len()))?;
        let work = TileWork {
            columns: columns.view(),
            rows: rows.view(),
            groups: groups.span(),
            sink: grid.sink,
            saved: saved.span(),
            tickets: tickets.span(),
            first_item: items.start as u64,
            items: items.len() as u32,
            range: range as u32,
            ranges: ranges as u32,
            saved_words: saved_words as u32,
            swapped,
        };
        let shared_bytes = tile::shared_bytes(work.columns.sequences.width > 1);
        let shape = Shape { blocks: blocks.min(items.len()), threads: TILE_THREADS, shared_bytes };
        // SAFETY: the groups are those of the columns, and each block has room for what its range saves.
        unsafe { device.queue().launch(&Tiles::<S, PACKED>(work, scorer), shape) }
    })
}
