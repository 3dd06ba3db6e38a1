//! Launching the wavefront kernel. Texts must be within the alphabet that comes with them.

use std::cmp::Reverse;
use std::marker::PhantomData;
use std::ops::Range;

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::text::route::{LayOut, NumberedPairs, ReportTallies, WIDTHS, wavefront_cost};
use gpu_kernels::text::wavefront::{
    self as kernel, Wavefront, WavefrontTask, WavefrontWork, strip_columns,
};
use gpu_kernels::text::{BitParallel, Job, Pairs, STEP, ScoredPair};

use super::alphabet::Alphabet;
use super::limits::Limits;
use crate::backend::Shape;
use crate::primitives::Scanner;
use crate::text::tuning::{
    BUSY_WARPS, DIRECT_ROWS, FEWEST_STRIPS, LAUNCH_STRIPS, SPLIT_ROWS, STRIP_OVERHEAD,
    WIDE_LANE_ROWS,
};
use crate::text::verify::{Env, hirschberg};
use crate::{Buffer, Device, Result, reserve};

/// The table of match masks that an alphabet calls for.
pub(super) struct MaskTable {
    digits: u32,
    rows: u32,
    /// With one digit: the bytes that have a row.
    bytes: [u32; 8],
    /// The most words a lane.
    pub widest: u32,
    /// The bytes that a symbol needs: 1, 2 or 4.
    pub symbol_bytes: u32,
}

impl MaskTable {
    pub fn new(Alphabet { bytes, bits }: Alphabet) -> Self {
        let bytes = bytes.unwrap_or([u32::MAX; 8]);
        let symbol_bytes = bits.div_ceil(8).next_power_of_two();
        let rows = 1 + bytes.iter().map(|word| word.count_ones()).sum::<u32>();
        if rows <= DIRECT_ROWS {
            let widest = if rows <= WIDE_LANE_ROWS { 8 } else { 4 };
            return Self { digits: 1, rows, bytes, widest, symbol_bytes };
        }
        let digits = if bits <= 16 { bits.div_ceil(4) } else { 8 };
        Self { digits, rows: kernel::digit_rows(digits), bytes, widest: 2, symbol_bytes }
    }
}

/// Whether so many `strips` give each multiprocessor at least `each`.
fn fills(device: &Device, strips: usize, each: usize) -> bool {
    strips >= each * device.engine().multiprocessors()
}

/// About how many strips can run at once. In a narrow band each starts as an earlier one ends.
fn concurrent_strips<'a>(jobs: impl Iterator<Item = &'a Job>, words: u32) -> usize {
    let strip = strip_columns(words);
    let of = |job: &Job| job.columns.len.min(job.above + job.below + strip).div_ceil(strip);
    jobs.map(|job| of(job) as usize).sum()
}

/// A task that has yet to be laid out.
fn task(job: Job, keeps_carries: bool) -> WavefrontTask {
    let pair = ScoredPair::default();
    WavefrontTask { job, pair, carries: 0, state: 0, first_strip: 0, keeps_carries }
}

/// Runs the pairs of `keys`, which have up to `most_rows`, with up to so many `words` a lane.
pub(super) unsafe fn routed<S: BitParallel>(
    env: Env,
    pairs: NumberedPairs<S>,
    keys: Span<u64>,
    mut words: u32,
    table: &MaskTable,
    most_rows: u32,
) -> Result<()> {
    let count @ 1.. = keys.len() else { return Ok(()) };
    let tasks = Buffer::unfilled(env.device, count)?;
    let scanner = Scanner::for_items(env.device, count)?;
    let totals = loop {
        let lay_out = LayOut { pairs, keys, tasks: tasks.span(), strip: strip_columns(words) };
        // SAFETY: there is a task for each key.
        let totals = unsafe { scanner.total(count, lay_out) }?;
        if words == 2 || fills(env.device, totals as u32 as usize, FEWEST_STRIPS) {
            break totals as u64;
        }
        words /= 2;
    };
    let strips = totals as u32 as usize;
    let elements = strip_columns(words) as usize / 32;
    let carries = 1 + (totals >> 32) as usize * elements;
    let states = strips * elements;
    let batch = WavefrontBatch { tasks, words, strips, carries, states, most_rows };
    let tallies = batch.tallies::<S>(env, table)?;
    let NumberedPairs { all: Pairs { sink, .. }, scorer, .. } = pairs;
    let report = ReportTallies { tasks: batch.tasks.span(), tallies: tallies.span(), sink, scorer };
    env.device.for_each(count, report)
}

/// The tally of each job.
pub unsafe fn tallies<S: BitParallel>(
    env: Env,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<u32>> {
    let device = env.device;
    let is_long = |job: &Job| job.rows.len >= SPLIT_ROWS;
    if !fills(device, concurrent_strips(jobs.iter(), 2), BUSY_WARPS) && jobs.iter().any(is_long) {
        let splits = hirschberg::split::<S>(jobs, |halves| last_rows::<S>(env, halves, alphabet))?;
        return Ok(splits.iter().map(|split| split.tally as u32).collect());
    }
    let table = MaskTable::new(alphabet);
    let mut tasks = Vec::from_iter(jobs.iter().map(|&job| task(job, false)));
    let tallies = WavefrontBatch::lay_out(device, &mut tasks, &table)?.tallies::<S>(env, &table)?;
    let mut in_order = vec![0; jobs.len()];
    for (task, tally) in tasks.iter().zip(tallies.download()?) {
        in_order[task.pair.query as usize] = tally;
    }
    Ok(in_order)
}

/// The last row of each job.
///
/// A job with many rows and few columns would be one warp's work. It is turned on its side instead,
/// and its last row is read from the carries that leave the last column.
pub unsafe fn last_rows<S: BitParallel>(
    env: Env,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<Vec<u32>>> {
    let device = env.device;
    let window = Limits::of(device, 1).window * STEP;
    let turned = |&job: &Job| {
        let (columns, rows) = (job.columns.len, job.rows.len);
        let is_whole = job.above >= columns && job.below >= rows;
        if S::VECTORS == 1 && is_whole && (1..=window.min(rows / 4)).contains(&columns) {
            return task(Job { reversed: job.reversed, ..Job::whole(job.rows, job.columns) }, true);
        }
        task(job, false)
    };
    let table = MaskTable::new(alphabet);
    let mut tasks = Vec::from_iter(jobs.iter().map(turned));
    let batch = WavefrontBatch::lay_out(device, &mut tasks, &table)?;
    let states = Buffer::unfilled(device, batch.states * S::VECTORS)?;
    let keeps = tasks.iter().any(|task| task.keeps_carries);
    // SAFETY: there is room for each task's row.
    let carries = unsafe { batch.run::<S>(env, &table, Span::EMPTY, states.span(), keeps) }?;
    let states = states.download()?;
    tasks.sort_unstable_by_key(|task| task.pair.query);
    let row = |(task, job): (&WavefrontTask, &Job)| {
        let words = job.columns.len.div_ceil(32) as usize * S::VECTORS;
        if !task.keeps_carries {
            return reserve::to_vec(&states[task.state as usize * S::VECTORS..][..words]);
        }
        // A row's carry is a gain, and the first row's is the highest bit.
        reserve::from_fn(words, |i| !(carries[task.carries as usize + i] as u32).reverse_bits())
    };
    tasks.iter().zip(jobs).map(row).collect()
}

/// Tasks that are laid out.
struct WavefrontBatch {
    tasks: Buffer<WavefrontTask>,
    /// Words in a lane.
    words: u32,
    strips: usize,
    /// The elements that the tasks need of the kernel's `carries` and `states`.
    carries: usize,
    states: usize,
    /// The most rows that any task has.
    most_rows: u32,
}

impl WavefrontBatch {
    /// Numbers the tasks as their `query`, and orders them so that those which take longest start first.
    fn lay_out(device: &Device, tasks: &mut [WavefrontTask], table: &MaskTable) -> Result<Self> {
        let jobs = || tasks.iter().map(|task| &task.job);
        let usable = |&words: &u32| {
            words <= table.widest && fills(device, concurrent_strips(jobs(), words), FEWEST_STRIPS)
        };
        let cost =
            |&words: &u32| jobs().map(|job| u128::from(wavefront_cost(job, words))).sum::<u128>();
        let words = WIDTHS.into_iter().filter(usable).min_by_key(cost).unwrap_or(2);

        (0..).zip(&mut *tasks).for_each(|(index, task)| task.pair.query = index);
        tasks.sort_by_key(|task| Reverse(task.job.rows.len));
        let mut strips = 0;
        let mut carries = 1;
        let mut states = 0;
        let window = Limits::of(device, 1).window;
        for task in &mut *tasks {
            task.first_strip = strips as u32;
            task.carries = carries as u64;
            task.state = states as u64;
            let own = task.job.columns.len.div_ceil(strip_columns(words));
            if own > 1 || task.keeps_carries {
                carries += task.job.rows.len.div_ceil(STEP).min(window) as usize;
            }
            strips += own as usize;
            states += task.job.columns.len.div_ceil(32) as usize;
        }
        let most_rows = tasks.first().map_or(0, |task| task.job.rows.len);
        let tasks = Buffer::upload(device, tasks)?;
        Ok(Self { tasks, words, strips, carries, states, most_rows })
    }

    /// The tally of each task.
    unsafe fn tallies<S: BitParallel>(&self, env: Env, table: &MaskTable) -> Result<Buffer<u32>> {
        let has_windows = self.most_rows.div_ceil(STEP) > Limits::of(env.device, 1).window;
        let words = if has_windows { self.states * S::VECTORS } else { 0 };
        let states = Buffer::unfilled(env.device, words)?;
        let tallies = Buffer::zeroed(env.device, self.tasks.len())?;
        self.run::<S>(env, table, tallies.span(), states.span(), false).map(|_| tallies)
    }

    /// Runs every strip down every window. If it `keeps` them, it returns the carries of the first window.
    unsafe fn run<S: BitParallel>(
        &self,
        env: Env,
        table: &MaskTable,
        tallies: Span<u32>,
        states: Span<u32>,
        keeps: bool,
    ) -> Result<Vec<u64>> {
        let limits = Limits::of(env.device, S::COST);
        let steps = self.most_rows.div_ceil(STEP).max(1);
        let strip_rows = u64::from(steps.min(limits.window) * STEP) + STRIP_OVERHEAD as u64;
        let strip_cells = u64::from(strip_columns(self.words) * table.digits) * strip_rows;
        let at_once = ((limits.cells / strip_cells) as usize).clamp(1, LAUNCH_STRIPS);
        let carries = Buffer::unfilled(env.device, self.carries * S::VECTORS)?;
        let mut kept = Vec::new();
        env.in_launches(steps as usize, limits.window as usize, |window| {
            let work = WavefrontWork {
                tasks: self.tasks.span(),
                carries: carries.span(),
                tallies: if window.end == steps as usize { tallies } else { Span::EMPTY },
                states,
                bytes: table.bytes,
                table_rows: table.rows,
                first_step: window.start as u32,
                end_step: window.start as u32 + limits.window,
            };
            carries.fill_bytes(0)?;
            let launch = |strips: Range<usize>| self.launch::<S>(work, table, strips.len());
            env.in_launches(self.strips, at_once, launch)?;
            if keeps && window.start == 0 {
                kept = carries.download()?;
            }
            Ok(())
        })?;
        Ok(kept)
    }

    /// Runs the next `blocks` strips.
    unsafe fn launch<S: BitParallel>(
        &self,
        work: WavefrontWork,
        table: &MaskTable,
        blocks: usize,
    ) -> Result<()> {
        let shared_bytes = kernel::shared_bytes(self.words, table.digits, table.rows);
        let queue = self.tasks.device().queue();
        let shape = Shape { blocks, threads: WARP, shared_bytes };
        match (self.words, table.digits) {
            (8, _) => queue.launch(&Wavefront::<S, 8, 1>(work, PhantomData), shape),
            (4, _) => queue.launch(&Wavefront::<S, 4, 1>(work, PhantomData), shape),
            (_, 1) => queue.launch(&Wavefront::<S, 2, 1>(work, PhantomData), shape),
            (_, 2) => queue.launch(&Wavefront::<S, 2, 2>(work, PhantomData), shape),
            (_, 3) => queue.launch(&Wavefront::<S, 2, 3>(work, PhantomData), shape),
            (_, 4) => queue.launch(&Wavefront::<S, 2, 4>(work, PhantomData), shape),
            _ => queue.launch(&Wavefront::<S, 2, 8>(work, PhantomData), shape),
        }
    }
}
