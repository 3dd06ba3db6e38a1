//! Planning launches of the wavefront kernel. The contract is that of [`super::solve`].

use std::cmp::Reverse;

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::lcs::tuning::{BUSY_WARPS, DIRECT_ROWS, HALVING_ROWS, WIDE_LANE_ROWS};
use gpu_kernels::lcs::wavefront::{self as kernel, STEP, Task, Wavefront, WavefrontWork};

use super::alphabet::Alphabet;
use super::solve::Job;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;

/// The words that a lane can have.
const WIDTHS: [u32; 3] = [8, 4, 2];

/// The most strips in one launch, which keeps their numbers within 32 bits and a grid's size.
const LAUNCH_STRIPS: usize = 1 << 30;

/// The table of match masks that an alphabet calls for.
struct Table {
    digits: u32,
    rows: u32,
    /// With one digit: the row of each byte.
    codes: Vec<u32>,
    /// The most words a lane.
    widest: u32,
}

impl Table {
    fn new(alphabet: Alphabet) -> Self {
        let bytes: Option<Vec<usize>> = alphabet.bytes().map(Iterator::collect);
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() < DIRECT_ROWS as usize) {
            let (mut codes, rows) = (vec![0; 64], bytes.len() as u32 + 1);
            for (row, byte) in (1..).zip(bytes) {
                codes[byte / 4] |= row << (byte % 4 * 8);
            }
            return Self {
                digits: 1,
                rows,
                codes,
                widest: if rows <= WIDE_LANE_ROWS { 8 } else { 4 },
            };
        }
        let digits = alphabet.symbol_bits().div_ceil(4).next_power_of_two();
        Self { digits, rows: kernel::digit_rows(digits), codes: Vec::new(), widest: 2 }
    }
}

fn strips(job: &Job, words: u32) -> u32 {
    job.columns.len.div_ceil(kernel::strip_columns(words))
}

fn fills_device(device: &Device, jobs: &[Job], words: u32) -> bool {
    let strips: usize = jobs.iter().map(|job| strips(job, words) as usize).sum();
    strips >= BUSY_WARPS * device.engine().multiprocessors()
}

/// Whether the jobs are too few to fill the device, and long enough to be worth halving.
pub(super) fn gains_from_halves(device: &Device, jobs: &[Job]) -> bool {
    !fills_device(device, jobs, 2) && jobs.iter().any(|job| job.rows.len >= HALVING_ROWS)
}

pub(super) unsafe fn lengths(
    device: &Device,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Buffer<u32>> {
    let lengths = Buffer::zeroed(device, jobs.len())?;
    // SAFETY: the caller's contract, and there is a zeroed length for each job.
    unsafe { run(device, jobs, alphabet, lengths.span(), Span::EMPTY) }?;
    Ok(lengths)
}

pub(super) unsafe fn last_rows(
    device: &Device,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<u32>> {
    let states = Buffer::unfilled(
        device,
        jobs.iter().map(|job| job.columns.len.div_ceil(32) as usize).sum(),
    )?;
    if jobs.iter().any(|job| job.rows.len == 0) {
        states.fill_bytes(0xFF)?;
    }
    // SAFETY: the caller's contract, and there is room for each job's row.
    unsafe { run(device, jobs, alphabet, Span::EMPTY, states.span()) }?;
    states.download()
}

unsafe fn run(
    device: &Device,
    jobs: &[Job],
    alphabet: Alphabet,
    lengths: Span<u32>,
    states: Span<u32>,
) -> Result<()> {
    let table = Table::new(alphabet);
    let usable =
        |&words: &u32| words == 2 || words <= table.widest && fills_device(device, jobs, words);
    let widths: Vec<u32> = WIDTHS.into_iter().filter(usable).collect();
    let mut classes = vec![Vec::new(); widths.len()];
    let mut state = 0;
    for (index, job) in jobs.iter().enumerate() {
        // A row takes three instructions for each word, and about two more.
        let cost = |&class: &usize| strips(job, widths[class]) * (3 * widths[class] + 2);
        if let Some(class) = (0..widths.len()).min_by_key(cost).filter(|_| job.cells() > 0) {
            let (Job { columns, rows, .. }, reversed) = (*job, job.reversed.into());
            let output = index as u32;
            classes[class].push(Task {
                columns,
                rows,
                carries: 0,
                state,
                first_strip: 0,
                output,
                reversed,
            });
        }
        state += u64::from(job.columns.len.div_ceil(32));
    }

    let codes = Buffer::upload(device, &table.codes)?;
    let most_strips = jobs.iter().map(|job| strips(job, 2) as usize).fold(1, usize::max);
    let launches = widths.iter().zip(&mut classes).flat_map(|(&words, tasks)| {
        tasks.chunks_mut(LAUNCH_STRIPS / most_strips).map(move |tasks| (words, tasks))
    });
    for (words, tasks) in launches {
        let (blocks, carries) = lay_out(tasks, words);
        let (tasks, carries) = (Buffer::upload(device, tasks)?, Buffer::zeroed(device, carries)?);
        let work = WavefrontWork {
            tasks: tasks.span(),
            carries: carries.span(),
            lengths,
            states,
            codes: codes.span(),
            table_rows: table.rows,
        };
        let shape = Shape {
            blocks,
            threads: WARP,
            shared_bytes: kernel::shared_bytes(words, table.digits, table.rows),
        };
        // SAFETY: the caller's contract, and the shape and scratch memory are the tasks' own.
        unsafe {
            match (words, table.digits) {
                (8, _) => device.queue().launch(&Wavefront::<8, 1>(work), shape),
                (4, _) => device.queue().launch(&Wavefront::<4, 1>(work), shape),
                (_, 1) => device.queue().launch(&Wavefront::<2, 1>(work), shape),
                (_, 2) => device.queue().launch(&Wavefront::<2, 2>(work), shape),
                (_, 4) => device.queue().launch(&Wavefront::<2, 4>(work), shape),
                _ => device.queue().launch(&Wavefront::<2, 8>(work), shape),
            }
        }?;
    }
    Ok(())
}

/// Orders the tasks so that those which take longest start first, and gives each its strips and
/// carry words. Returns how many there are of both.
fn lay_out(tasks: &mut [Task], words: u32) -> (usize, usize) {
    tasks.sort_by_key(|task| Reverse(task.rows.len));
    let (mut strips, mut carries) = (0, 1);
    for task in tasks {
        (task.first_strip, task.carries) = (strips, carries);
        let own = task.columns.len.div_ceil(kernel::strip_columns(words));
        strips += own;
        carries += if own > 1 { u64::from(task.rows.len.div_ceil(STEP)) } else { 0 };
    }
    (strips as usize, carries as usize)
}
