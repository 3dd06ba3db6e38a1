//! LCS lengths and last rows for any list of pairs, on whichever device holds them.
//!
//! # Safety
//!
//! The `unsafe` functions need texts that are live on the device, and within the given alphabet.

use gpu_kernels::lcs::sink::{Cell, Report, Sink};
use gpu_kernels::lcs::text::Text;

use super::alphabet::Alphabet;
use super::{cpu, halves, wavefront};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;

/// Two sequences to compare.
#[derive(Clone, Copy)]
pub(super) struct Job {
    /// The sequence that has a bit of the row for each symbol.
    pub columns: Text,
    pub rows: Text,
    /// Whether both are read from their ends.
    pub reversed: bool,
}

impl Job {
    /// The longer sequence gives the columns, because those are worked on in parallel.
    pub fn new(a: Text, b: Text) -> Self {
        let (columns, rows) = if a.len >= b.len { (a, b) } else { (b, a) };
        Self { columns, rows, reversed: false }
    }

    pub fn cells(&self) -> u64 {
        u64::from(self.columns.len) * u64::from(self.rows.len)
    }
}

/// The lengths of a list of jobs, wherever they came out.
pub(super) enum Lengths {
    Host(Vec<u32>),
    Device(Buffer<u32>),
}

pub(super) unsafe fn lengths(device: &Device, jobs: &[Job], alphabet: Alphabet) -> Result<Lengths> {
    // SAFETY: the caller's contract.
    unsafe {
        if device.engine().is_cpu() {
            Ok(Lengths::Host(cpu::lengths(jobs)))
        } else if wavefront::gains_from_halves(device, jobs) {
            let splits = halves::split(device, jobs, alphabet)?;
            Ok(Lengths::Host(splits.iter().map(|split| split.lcs).collect()))
        } else {
            wavefront::lengths(device, jobs, alphabet).map(Lengths::Device)
        }
    }
}

/// Computes the length of each job, and hands it to `sink` as the cell with the same index.
pub(super) unsafe fn report(
    device: &Device,
    jobs: &[Job],
    cells: &[Cell],
    alphabet: Alphabet,
    sink: Sink,
) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let cells = device.stage(cells)?;
    // SAFETY: the caller vouches for the texts and the sink, and each cell has a length.
    unsafe {
        let lengths = match lengths(device, jobs, alphabet)? {
            Lengths::Host(lengths) => Buffer::upload(device, &lengths)?,
            Lengths::Device(lengths) => lengths,
        };
        device.for_each(jobs.len(), Report { cells: cells.span(), lengths: lengths.span(), sink })
    }
}

/// The last row of each job, one after another, in words of 32 columns.
pub(super) unsafe fn last_rows(
    device: &Device,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<u32>> {
    // SAFETY: the caller's contract.
    unsafe {
        if device.engine().is_cpu() {
            Ok(cpu::last_rows(jobs))
        } else {
            wavefront::last_rows(device, jobs, alphabet)
        }
    }
}
