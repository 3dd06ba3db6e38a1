//! Choosing between the kernels by their estimated times, so that no length is a cliff.
//!
//! Both sides of a grid are cut at one length into *short* and *long* sequences. A pair with a
//! short one goes to the tile kernel, with that as its rows. Two long ones are taken as a pair.

use gpu_kernels::text::BitParallel;
use gpu_kernels::text::route::{SEARCHED, WIDTHS, steps_of_class};
use gpu_kernels::text::tile::COLUMNS;
use gpu_kernels::text::tuning::{THREAD_ROWS, TILE_THREADS};
use gpu_kernels::text::wavefront::strip_columns;

use crate::Device;
use crate::text::input::{LengthStats, SortedRange};
use crate::text::tuning::{
    LONE_PLANE_STEP, LONE_TILE_ROW, LONE_WAVE_ROW, LONG_FROM, LONGEST_BLOCK, PAIRS_SETUP,
    PLANE_STEP, REPORT_ROWS, ROUTING, STRIP_LAG, STRIP_OVERHEAD, TABLE_ROWS, TILE_BLOCKS,
    TILE_PLANNING, TILE_ROW, TILES_SETUP, WAVE_STEP,
};
use crate::text::verify::Grid;

/// Columns in the wavefront's narrowest strip.
const STRIP: f64 = strip_columns(2) as f64;

#[derive(Clone, Copy)]
pub(super) struct KernelChoice {
    /// The length from which a sequence is long.
    pub long_from: u32,
    /// Whether short queries are the rows of short targets, and not their columns.
    pub swapped: bool,
}

impl KernelChoice {
    pub fn new(scorer: impl BitParallel, grid: &Grid) -> Self {
        let cores = grid.env.device.engine().multiprocessors() as f64;
        let estimate = |long_from: u32| {
            let halves = |side: SortedRange| side.split(long_from).map(|half| half.stats());
            let [short_queries, long_queries] = halves(grid.queries);
            let [short_targets, long_targets] = halves(grid.targets);
            // If each thread takes a query, a warp writes down a column of the matrix, which is slower.
            let straight = tiles(cores, short_queries, short_targets);
            let swapped = 1.5 * tiles(cores, short_targets, short_queries);
            let time = straight.min(swapped)
                + tiles(cores, long_queries, short_targets)
                + tiles(cores, long_targets, short_queries)
                + pairs(scorer, cores, [long_queries, long_targets], grid.thresholds.typical);
            (time, Self { long_from, swapped: swapped < straight })
        };
        let choices = LONG_FROM.map(estimate).into_iter();
        choices.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are choices").1
    }
}

fn tiles(cores: f64, columns: LengthStats, rows: LengthStats) -> f64 {
    if columns.count == 0.0 || rows.count == 0.0 {
        return 0.0;
    }
    let tiles = ((columns.symbols + columns.count) * 1.1 / f64::from(COLUMNS)).ceil();
    let longest = f64::from(rows.longest);
    let mean = rows.symbols / rows.count;
    let all_warps = (rows.symbols + REPORT_ROWS * rows.count) / 32.0 * TILE_ROW;
    // A block holds its place for as long as its slowest warp takes.
    let blocks = (rows.count / f64::from(TILE_THREADS)).ceil().min(4.0);
    let slowest_warps =
        (longest + (blocks - 1.0) * mean + TABLE_ROWS) * LONE_TILE_ROW / TILE_BLOCKS as f64;
    let in_turn = f64::from(columns.longest.div_ceil(COLUMNS).max(1));
    let one_block = in_turn * (longest + TABLE_ROWS) * LONE_TILE_ROW;
    let spread = tiles * all_warps.max(slowest_warps) / cores;
    let time = TILES_SETUP + tiles * TILE_PLANNING + together(spread, one_block);
    if one_block > LONGEST_BLOCK { f64::INFINITY } else { time }
}

fn pairs(scorer: impl BitParallel, cores: f64, [a, b]: [LengthStats; 2], threshold: f64) -> f64 {
    if a.count == 0.0 || b.count == 0.0 {
        return 0.0;
    }
    let (a_len, b_len) = (a.symbols / a.count, b.symbols / b.count);
    let (columns, rows) = (a_len.max(b_len), a_len.min(b_len));
    let band =
        2.0 * f64::from(scorer.half_width(threshold, columns as u32, rows as u32)) + columns - rows;
    let time = |each: f64, alone: f64| {
        PAIRS_SETUP + together(a.count * b.count * (each + ROUTING) / cores, alone)
    };

    let each_strip = STRIP / 32.0 * (rows.min(band + STRIP) + STRIP_OVERHEAD) * WAVE_STEP;
    let longest = f64::from(a.longest.min(b.longest)) * LONE_WAVE_ROW
        + f64::from(a.longest.max(b.longest)) / STRIP * STRIP_LAG;
    let by_wavefront = time((columns / STRIP).ceil().max(1.0) * each_strip, longest);

    let thread_rows = rows.min(band + 192.0);
    let steps = (columns / 32.0).ceil() * (thread_rows + 10.0);
    match thread_rows <= f64::from(THREAD_ROWS) {
        true => by_wavefront.min(time(steps * PLANE_STEP, steps * LONE_PLANE_STEP)),
        false => by_wavefront,
    }
}

/// The time of work that would take `spread` over the whole device, and whose slowest part takes `alone`.
fn together(spread: f64, alone: f64) -> f64 {
    spread.max(alone) + spread.min(alone) / 2.0
}

/// The first class of pairs that goes to the planes kernel, given where each class `starts`. A thread does more work a second
/// than the wavefront on any of these, but a few slow pairs would hold up all the others.
pub(super) fn first_thread_class(device: &Device, starts: &[u32]) -> usize {
    let cores = device.engine().multiprocessors() as f64;
    let classes = WIDTHS.len()..SEARCHED as usize;
    let sum = |classes: std::ops::Range<usize>, each: &dyn Fn(f64) -> f64| -> f64 {
        let time = |class: usize| {
            f64::from(starts[class + 1] - starts[class]) * each(steps_of_class(class as u32))
        };
        classes.map(time).sum::<f64>() / cores
    };
    let by_wavefront = |steps: f64| {
        let one_strip = STRIP / 32.0 * ((32.0 * steps).sqrt() + STRIP_OVERHEAD) * WAVE_STEP;
        one_strip.max(1.5 * steps * PLANE_STEP)
    };
    let time = |&first: &usize| {
        let alone =
            if first < classes.end { steps_of_class(first as u32) * LONE_PLANE_STEP } else { 0.0 };
        let moved = sum(classes.start..first, &by_wavefront);
        let fixed = if moved > 0.0 { PAIRS_SETUP / 2.0 } else { 0.0 };
        (together(sum(first..classes.end, &|steps| steps * PLANE_STEP), alone) + moved + fixed)
            as u64
    };
    let occupied = classes.clone().filter(|&class| starts[class] < starts[class + 1]);
    occupied.chain([classes.end]).min_by_key(time).unwrap_or(classes.end)
}
