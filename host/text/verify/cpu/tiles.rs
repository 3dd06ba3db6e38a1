//! Sharing a grid among the threads, for the kernels that have a sequence in each lane of their vectors.
//!
//! A *tile* is as many sequences as the vectors have lanes, which are as narrow as the longest of them allows.

use gpu_kernels::multipass::{GIVEN, HEADER_WORDS, Profile};
use rayon::prelude::*;

use crate::text::input::{LengthStats, SizeBound, SortedRange};
use crate::text::tuning::TASK_CELLS;
use crate::text::verify::Grid;
use crate::{Result, reserve};

/// Runs `work` on all threads, for each tile of the grid's columns and each range of its rows. It stops once the sink
/// is full. `lanes_for` gives the sequences in a tile from the length of its longest, and no range exceeds `most`.
pub unsafe fn for_each_tile(
    grid: &Grid,
    swapped: bool,
    lanes_for: fn(u32) -> usize,
    most: SizeBound,
    work: &(dyn Fn(SortedRange, SortedRange) -> Result<()> + Sync),
) -> Result<()> {
    let [columns, rows] = grid.sides(swapped);
    let mut tiles = Vec::new();
    let mut end = if rows.count() > 0 { columns.count() } else { 0 };
    while end > 0 {
        let start = end.saturating_sub(lanes_for(columns.len_at(end - 1)));
        reserve::push(&mut tiles, start..end)?;
        end = start;
    }
    let LengthStats { count, symbols, .. } = rows.stats();
    // Few tiles share their rows out, so that every thread has several tasks.
    let cells = columns.stats().symbols * symbols;
    let tasks = (4 * rayon::current_num_threads()).min((cells / (16.0 * TASK_CELLS)) as usize);
    let share = rows.count().div_ceil(tasks.div_ceil(tiles.len().max(1)).max(1));
    let each = share.min((most.symbols as f64 * count / symbols) as usize).clamp(1, most.sequences);
    let ranges = rows.count().div_ceil(each);
    (0..tiles.len() * ranges).into_par_iter().try_for_each(|task| {
        let first = task % ranges * each;
        let rows = rows.part(first..rows.count().min(first + each));
        if !grid.sink.is_full() {
            work(columns.part(tiles[task / ranges].clone()), rows)?;
        }
        (grid.env.poll)()
    })
}

/// The bits of one vector for profiles.
pub const VECTOR_BITS: usize = 512;

/// The bits of each lane, in a tile of profiles whose longest has `len` words.
pub fn lane_bits(len: u32) -> usize {
    (len as usize - HEADER_WORDS).next_power_of_two().clamp(16, 64)
}

/// The index and the symbols of each of some profiles.
pub unsafe fn symbols<'a>(profiles: SortedRange) -> impl Iterator<Item = (u32, &'a [u32])> {
    let symbols = |text| Profile::new(text).spelling(GIVEN).span().as_slice();
    profiles.texts().map(move |(index, text)| (index, symbols(text)))
}
