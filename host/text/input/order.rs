//! Sequences in order of length.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use gpu_kernels::primitives::hash::Generator;
use rayon::prelude::*;

use crate::primitives::salt;
use crate::{Buffer, Device, Result, reserve};

/// The indices of some sequences, shortest first and otherwise ascending.
pub(crate) struct Order {
    pub indices: Vec<u32>,
    pub on_device: Buffer<u32>,
    runs: Vec<LengthRun>,
    /// The samples so far, with their strides.
    samples: Mutex<Vec<(usize, Arc<Order>)>>,
}

/// The sequences of one length.
struct LengthRun {
    len: u32,
    /// The position after the last.
    end: usize,
    /// The symbols before that position.
    symbols: u64,
}

/// What the choice of kernels needs to know about some sequences.
#[derive(Clone, Copy, Default)]
pub(crate) struct LengthStats {
    pub count: f64,
    pub symbols: f64,
    pub longest: u32,
}

impl Order {
    /// The order of all the sequences between `offsets`.
    pub fn new(device: &Device, offsets: &[u64]) -> Result<Self> {
        let indices = sort(offsets.len() - 1, |index| len_of(offsets, index))?;
        Self::upload(device, offsets, indices)
    }

    /// The order of some of the sequences between `offsets`, whose `indices` ascend.
    pub fn of_some(device: &Device, offsets: &[u64], indices: &[u32]) -> Result<Self> {
        let mut sorted = sort(indices.len(), |at| len_of(offsets, indices[at as usize]))?;
        sorted.iter_mut().for_each(|at| *at = indices[*at as usize]);
        Self::upload(device, offsets, sorted)
    }

    /// The `indices` are in order.
    fn upload(device: &Device, offsets: &[u64], indices: Vec<u32>) -> Result<Self> {
        let mut runs = Vec::new();
        let mut end = 0;
        let mut symbols = 0;
        while let Some(len) = indices.get(end).map(|&index| len_of(offsets, index)) {
            let count = indices[end..].partition_point(|&index| len_of(offsets, index) == len);
            end += count;
            symbols += count as u64 * u64::from(len);
            runs.push(LengthRun { len, end, symbols });
        }
        let on_device = Buffer::upload(device, &indices)?;
        Ok(Self { indices, on_device, runs, samples: Mutex::default() })
    }

    /// One sequence from each `stride` of them, drawn at random, so that no input can make them all poor.
    pub fn sample(&self, offsets: &[u64], stride: usize) -> Result<Arc<Self>> {
        let samples = || self.samples.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, sample)) = samples().iter().find(|sample| sample.0 == stride) {
            return Ok(sample.clone());
        }
        let random = Generator::new(salt());
        let drawn = |i: usize| i * stride + random.below(i as u64, stride as u64) as usize;
        let indices = reserve::from_fn(self.indices.len() / stride, |i| self.indices[drawn(i)])?;
        // The upload is waited for, because the next reader may be on another queue.
        let device = self.on_device.device();
        let sample = Arc::new(device.call(|| Self::upload(device, offsets, indices))?);
        samples().push((stride, sample.clone()));
        Ok(sample)
    }

    pub fn len_at(&self, position: usize) -> u32 {
        self.runs[self.runs.partition_point(|run| run.end <= position)].len
    }

    /// The number of sequences that are shorter than `len`.
    pub fn shorter_than(&self, len: u32) -> usize {
        self.runs[..self.runs.partition_point(|run| run.len < len)].last().map_or(0, |run| run.end)
    }

    /// Each length at some `positions`, which start and end with a length, and how many have it.
    pub fn lengths(&self, positions: Range<usize>) -> impl Iterator<Item = (u32, usize)> {
        let runs = &self.runs[self.runs.partition_point(|run| run.end <= positions.start)..];
        let runs = runs.iter().take_while(move |run| run.end <= positions.end);
        runs.scan(positions.start, |start, run| {
            Some((run.len, run.end - std::mem::replace(start, run.end)))
        })
    }

    pub fn stats(&self, positions: &Range<usize>) -> LengthStats {
        if positions.is_empty() {
            return LengthStats::default();
        }
        let symbols_before = |position: usize| {
            let run = &self.runs[self.runs.partition_point(|run| run.end < position)];
            run.symbols - (run.end - position) as u64 * u64::from(run.len)
        };
        LengthStats {
            count: positions.len() as f64,
            symbols: (symbols_before(positions.end) - symbols_before(positions.start)) as f64,
            longest: self.len_at(positions.end - 1),
        }
    }
}

fn len_of(offsets: &[u64], index: u32) -> u32 {
    (offsets[index as usize + 1] - offsets[index as usize]) as u32
}

/// A stable sort of the indices below `count`: by counting, but for the few long sequences.
fn sort(count: usize, len_of: impl Fn(u32) -> u32 + Sync) -> Result<Vec<u32>> {
    const BUCKETS: usize = 256;
    const CHUNK: usize = 1 << 14;
    let chunk = |index: usize| (index * CHUNK) as u32..count.min((index + 1) * CHUNK) as u32;
    let bucket = |index: u32| (len_of(index) as usize).min(BUCKETS - 1);
    let tally = |index: usize| {
        let mut counts = [0_u32; BUCKETS];
        chunk(index).for_each(|index| counts[bucket(index)] += 1);
        counts
    };
    let mut places: Vec<_> = (0..count.div_ceil(CHUNK)).into_par_iter().map(tally).collect();
    let mut before = 0;
    let mut long = 0;
    for bucket in 0..BUCKETS {
        long = before as usize;
        places.iter_mut().for_each(|own| before += std::mem::replace(&mut own[bucket], before));
    }
    let sorted = reserve::from_fn(count, |_| AtomicU32::new(0))?;
    places.into_par_iter().enumerate().for_each(|(index, mut places)| {
        for index in chunk(index) {
            let place = &mut places[bucket(index)];
            // Each place is written once, and read only after the threads have been joined.
            sorted[*place as usize].store(index, Relaxed);
            *place += 1;
        }
    });
    let mut sorted: Vec<u32> = sorted.into_iter().map(AtomicU32::into_inner).collect();
    sorted[long..].par_sort_unstable_by_key(|&index| (len_of(index), index));
    Ok(sorted)
}
