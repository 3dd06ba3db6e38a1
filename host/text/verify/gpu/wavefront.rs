//! Launching the wavefront kernel. Texts must be within the alphabet that comes with them.

use std::cmp::Reverse;
use std::marker::PhantomData;

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::text::job::{Job, STEP};
use gpu_kernels::text::route::{WIDTHS, wavefront_cost};
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::wavefront::{
    self as kernel, Wavefront, WavefrontTask, WavefrontWork, strip_columns,
};

use super::alphabet::Alphabet;
use super::limits::Limits;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::text::tuning::{
    BUSY_WARPS, DIRECT_ROWS, LAUNCH_STRIPS, SPLIT_ROWS, STRIP_OVERHEAD, WIDE_LANE_ROWS,
};
use crate::text::verify::{Env, hirschberg};

/// The table of match masks that an alphabet calls for.
pub(super) struct MaskTable {
    digits: u32,
    rows: u32,
    /// With one digit: the bytes that have a row.
    bytes: [u32; 8],
    /// The most words a lane.
    pub widest: u32,
}

impl MaskTable {
    pub fn new(alphabet: Alphabet) -> Self {
        let bytes = alphabet.bytes.unwrap_or([u32::MAX; 8]);
        let rows = 1 + bytes.iter().map(|word| word.count_ones()).sum::<u32>();
        if rows <= DIRECT_ROWS {
            return Self {
                digits: 1,
                rows,
                bytes,
                widest: if rows <= WIDE_LANE_ROWS { 8 } else { 4 },
            };
        }
        let digits = if alphabet.bits <= 16 { alphabet.bits.div_ceil(4) } else { 8 };
        Self { digits, rows: kernel::digit_rows(digits), bytes, widest: 2 }
    }
}

pub(super) fn fills_device(device: &Device, strips: usize) -> bool {
    strips >= BUSY_WARPS * device.engine().multiprocessors()
}

fn strips<'a>(jobs: impl Iterator<Item = &'a Job>, words: u32) -> usize {
    jobs.map(|job| job.columns.len.div_ceil(strip_columns(words)) as usize).sum()
}

/// A task that has yet to be laid out.
fn task(job: Job) -> WavefrontTask {
    WavefrontTask {
        job,
        carries: 0,
        state: 0,
        first_strip: 0,
        query: 0,
        target: 0,
        keeps_carries: false,
    }
}

/// The tally of each job.
pub unsafe fn tallies<S: BitParallel>(
    env: Env,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<u32>> {
    let device = env.device;
    let is_long = |job: &Job| job.rows.len >= SPLIT_ROWS;
    if !fills_device(device, strips(jobs.iter(), 2)) && jobs.iter().any(is_long) {
        // SAFETY: the halves are parts of the caller's texts.
        let splits = hirschberg::split::<S>(jobs, |halves| unsafe {
            last_rows::<S>(env, halves, alphabet)
        })?;
        return Ok(splits.iter().map(|split| split.tally as u32).collect());
    }
    let table = MaskTable::new(alphabet);
    let mut tasks = Vec::from_iter(jobs.iter().copied().map(task));
    // SAFETY: the caller's contract.
    let tallies =
        unsafe { WavefrontBatch::lay_out(device, &mut tasks, &table)?.tallies::<S>(env, &table) }?
            .download()?;
    let mut in_order = vec![0; jobs.len()];
    tasks.iter().zip(tallies).for_each(|(task, tally)| in_order[task.query as usize] = tally);
    Ok(in_order)
}

/// The last row of each job, one after another.
///
/// A job with many rows and few columns would be one warp's work. It is turned on its side instead,
/// and its last row is read from the carries that leave the last column.
pub unsafe fn last_rows<S: BitParallel>(
    env: Env,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<u32>> {
    let device = env.device;
    let window = Limits::of(device, 1).window * STEP;
    let turned = |&job: &Job| {
        let (columns, rows) = (job.columns.len, job.rows.len);
        let is_whole = job.above >= columns && job.below >= rows;
        if S::VECTORS == 1 && is_whole && (1..=window.min(rows / 4)).contains(&columns) {
            let job = Job { reversed: job.reversed, ..Job::whole(job.rows, job.columns) };
            return WavefrontTask { keeps_carries: true, ..task(job) };
        }
        task(job)
    };
    let table = MaskTable::new(alphabet);
    let mut tasks = Vec::from_iter(jobs.iter().map(turned));
    let batch = WavefrontBatch::lay_out(device, &mut tasks, &table)?;
    let states = Buffer::unfilled(device, batch.states * S::VECTORS)?;
    let mut carries = Vec::new();
    let any_turned = tasks.iter().any(|task| task.keeps_carries);
    let keep = |first_window: &Buffer<u64>| {
        carries = if any_turned { first_window.download()? } else { Vec::new() };
        Ok(())
    };
    // SAFETY: the caller's contract, and there is room for each task's row.
    unsafe { batch.run::<S>(env, &table, Span::EMPTY, states.span(), keep) }?;
    let states = states.download()?;
    tasks.sort_unstable_by_key(|task| task.query);
    let mut rows = Vec::new();
    for (task, job) in tasks.iter().zip(jobs) {
        let words = job.columns.len.div_ceil(32) as usize * S::VECTORS;
        crate::reserve::additional(&mut rows, words)?;
        if task.keeps_carries {
            // A row's carry is a gain, and the first row's is the highest bit.
            rows.extend(
                carries[task.carries as usize..][..words]
                    .iter()
                    .map(|&word| !(word as u32).reverse_bits()),
            );
        } else {
            rows.extend(&states[task.state as usize * S::VECTORS..][..words]);
        }
    }
    Ok(rows)
}

/// Tasks that are laid out.
pub(super) struct WavefrontBatch {
    pub tasks: Buffer<WavefrontTask>,
    /// Words in a lane.
    pub words: u32,
    pub strips: usize,
    /// The elements that the tasks need of the kernel's `carries` and `states`.
    pub carries: usize,
    pub states: usize,
    /// The most rows that any task has.
    pub most_rows: u32,
}

impl WavefrontBatch {
    /// Numbers the tasks as their `query`, and orders them so that those which take longest start first.
    fn lay_out(device: &Device, tasks: &mut [WavefrontTask], table: &MaskTable) -> Result<Self> {
        let jobs = || tasks.iter().map(|task| &task.job);
        let usable =
            |&words: &u32| words <= table.widest && fills_device(device, strips(jobs(), words));
        let cost =
            |&words: &u32| jobs().map(|job| u128::from(wavefront_cost(job, words))).sum::<u128>();
        let words = WIDTHS.into_iter().filter(usable).min_by_key(cost).unwrap_or(2);

        (0..).zip(&mut *tasks).for_each(|(index, task)| task.query = index);
        tasks.sort_by_key(|task| Reverse(task.job.rows.len));
        let mut strips = 0;
        let mut carries = 1;
        let mut states = 0;
        let window = Limits::of(device, 1).window;
        for task in &mut *tasks {
            (task.first_strip, task.carries, task.state) = (strips, carries as u64, states as u64);
            let own = task.job.columns.len.div_ceil(strip_columns(words));
            if own > 1 || task.keeps_carries {
                carries += task.job.rows.len.div_ceil(STEP).min(window) as usize;
            }
            (strips, states) = (strips + own, states + task.job.columns.len.div_ceil(32) as usize);
        }
        let most_rows = tasks.first().map_or(0, |task| task.job.rows.len);
        Ok(Self {
            tasks: Buffer::upload(device, tasks)?,
            words,
            strips: strips as usize,
            carries,
            states,
            most_rows,
        })
    }

    /// The tally of each task.
    pub unsafe fn tallies<S: BitParallel>(
        &self,
        env: Env,
        table: &MaskTable,
    ) -> Result<Buffer<u32>> {
        let device = self.tasks.device();
        let has_windows = self.most_rows.div_ceil(STEP) > Limits::of(device, 1).window;
        let states =
            Buffer::unfilled(device, if has_windows { self.states * S::VECTORS } else { 0 })?;
        let tallies = Buffer::zeroed(device, self.tasks.len())?;
        // SAFETY: the caller's contract, and there is a zeroed tally for each task.
        unsafe { self.run::<S>(env, table, tallies.span(), states.span(), |_| Ok(())) }?;
        Ok(tallies)
    }

    /// Runs every strip down every window. `keep` gets the carries of the first window.
    unsafe fn run<S: BitParallel>(
        &self,
        env: Env,
        table: &MaskTable,
        tallies: Span<u32>,
        states: Span<u32>,
        keep: impl FnOnce(&Buffer<u64>) -> Result<()>,
    ) -> Result<()> {
        let device = self.tasks.device();
        let mut keep = Some(keep);
        let limits = Limits::of(device, S::COST);
        let steps = self.most_rows.div_ceil(STEP).max(1);
        let strip_rows = u64::from(steps.min(limits.window) * STEP) + STRIP_OVERHEAD as u64;
        let strip_cells = u64::from(strip_columns(self.words) * table.digits) * strip_rows;
        let at_once = ((limits.cells / strip_cells) as usize).clamp(1, LAUNCH_STRIPS);
        let carries = Buffer::unfilled(device, self.carries * S::VECTORS)?;
        for first_step in (0..steps).step_by(limits.window as usize) {
            let end_step = first_step + limits.window;
            let work = WavefrontWork {
                tasks: self.tasks.span(),
                carries: carries.span(),
                tallies: if end_step >= steps { tallies } else { Span::EMPTY },
                states,
                bytes: table.bytes,
                table_rows: table.rows,
                first_step,
                end_step,
            };
            carries.fill_bytes(0)?;
            for first in (0..self.strips).step_by(at_once) {
                if first > 0 || first_step > 0 {
                    env.between_launches()?;
                }
                // SAFETY: the caller's contract, and the strips before these have been launched.
                unsafe { self.launch::<S>(work, table, at_once.min(self.strips - first)) }?;
            }
            keep.take().map_or(Ok(()), |keep| keep(&carries))?;
        }
        Ok(())
    }

    unsafe fn launch<S: BitParallel>(
        &self,
        work: WavefrontWork,
        table: &MaskTable,
        blocks: usize,
    ) -> Result<()> {
        let shared_bytes = kernel::shared_bytes(self.words, table.digits, table.rows);
        let queue = self.tasks.device().queue();
        let shape = Shape { blocks, threads: WARP, shared_bytes };
        // SAFETY: the caller's contract.
        unsafe {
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
}
