//! The lengths of a collection's sequences.

use std::ops::Range;

use rayon::prelude::*;

use super::sequence::{SealedSequence, check_len};
use crate::error::{Error, Result, check_limit};
use crate::reserve;

/// The most sequences in a collection.
const MAX_COUNT: usize = u32::MAX as usize - 1;

/// The lengths that one task adds up.
const SUMMED: usize = 1 << 16;

/// A bound on consecutive sequences.
#[derive(Clone, Copy)]
pub(crate) struct SizeBound {
    pub sequences: usize,
    pub symbols: u64,
}

/// The lengths of one collection. They are within the limits.
pub(crate) struct Lengths {
    /// Where each sequence starts, in symbols, and where the last ends.
    pub offsets: Vec<u64>,
    pub longest: u32,
    /// The bytes of the sequence that has the most.
    pub largest: usize,
    /// For each `chunk` of sequences: whether some symbol needs more than a byte.
    wide: Vec<bool>,
    chunk: usize,
}

/// What is known of a chunk of sequences.
#[derive(Default)]
struct ChunkLengths {
    symbols: u64,
    longest: usize,
    largest: usize,
    is_wide: bool,
}

impl Lengths {
    pub fn of(sequences: &[impl SealedSequence + Sync]) -> Result<Self> {
        let first = sequences.first().map_or(0, |first| first.raw().bytes().len());
        let chunk = ((1 << 20) / (first + 1)).clamp(1, 1 << 12);
        Self::by_chunks(sequences.len(), chunk, &|start, ends| {
            let mut found = ChunkLengths::default();
            for (end, sequence) in ends.iter_mut().zip(&sequences[start..]) {
                let (len, width) = sequence.raw().shape();
                found.symbols += len as u64;
                found.longest = found.longest.max(len);
                found.largest = found.largest.max(len * width);
                found.is_wide |= width > 1;
                *end = found.symbols;
            }
            found
        })
    }

    /// Measures `count` sequences, a `chunk` at a time. `measure` gets the index of a chunk's first, and writes where
    /// each ends within the chunk.
    fn by_chunks(
        count: usize,
        chunk: usize,
        measure: &(dyn Fn(usize, &mut [u64]) -> ChunkLengths + Sync),
    ) -> Result<Self> {
        check_count(count)?;
        let mut offsets = reserve::from_fn(count + 1, |_| 0)?;
        let ends = offsets[1..].par_chunks_mut(chunk).enumerate();
        let chunks: Vec<_> = ends.map(|(nth, ends)| measure(nth * chunk, ends)).collect();
        let longest = chunks.iter().map(|chunk| chunk.longest).max().unwrap_or(0);
        check_len(longest)?;
        let mut starts = Vec::from_iter(chunks.iter().map(|chunk| chunk.symbols));
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        (offsets[1..].par_chunks_mut(chunk).zip(&starts).with_min_len((1 << 15) / chunk))
            .for_each(|(ends, start)| ends.iter_mut().for_each(|end| *end += start));
        let largest = chunks.iter().map(|chunk| chunk.largest).max().unwrap_or(0);
        let wide = chunks.iter().map(|chunk| chunk.is_wide).collect();
        Ok(Self { offsets, longest: longest as u32, largest, wide, chunk })
    }

    /// Those of sequences of words, which lie end to end among so many `symbols`.
    pub fn of_offsets(offsets: Vec<u64>, symbols: usize) -> Result<Self> {
        let spans_all = offsets.first() == Some(&0) && offsets.last() == Some(&(symbols as u64));
        let lens = || {
            offsets.par_windows(2).with_min_len(1 << 16).map(|ends| ends[1].checked_sub(ends[0]))
        };
        if !spans_all || lens().any(|len| len.is_none()) {
            return Err(Error::invalid("the offsets must rise from 0 to the number of tokens"));
        }
        check_count(offsets.len() - 1)?;
        let longest = lens().max().flatten().unwrap_or(0) as usize;
        check_len(longest)?;
        Ok(Self::of_width(offsets, longest, 4))
    }

    /// Those of `count` sequences of `width` bytes a symbol. They may pass the limit on users' sequences.
    pub fn from_fn(
        count: usize,
        width: usize,
        len_of: impl Fn(usize) -> Result<u32> + Sync,
    ) -> Result<Self> {
        check_count(count)?;
        let mut offsets = reserve::from_fn(count + 1, |_| 0)?;
        let lens = offsets[1..].par_iter_mut().enumerate().with_min_len(1 << 9);
        lens.try_for_each(|(index, len)| len_of(index).map(|own| *len = own.into()))?;
        let longest = offsets.par_iter().with_min_len(SUMMED).copied().max().unwrap_or(0);
        let mut sums: Vec<u64> = offsets.par_chunks(SUMMED).map(|lens| lens.iter().sum()).collect();
        sums.iter_mut().fold(0, |before, sum| before + std::mem::replace(sum, before));
        offsets.par_chunks_mut(SUMMED).zip(sums).for_each(|(lens, mut sum)| {
            for len in lens {
                sum += *len;
                *len = sum;
            }
        });
        Ok(Self::of_width(offsets, longest as usize, width))
    }

    fn of_width(offsets: Vec<u64>, longest: usize, width: usize) -> Self {
        let largest = width * longest;
        Self { offsets, longest: longest as u32, largest, wide: vec![width > 1], chunk: usize::MAX }
    }

    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn len_of(&self, index: usize) -> u32 {
        (self.offsets[index + 1] - self.offsets[index]) as u32
    }

    pub fn symbols(&self, range: &Range<usize>) -> u64 {
        self.offsets[range.end] - self.offsets[range.start]
    }

    pub fn total(&self) -> u64 {
        self.offsets[self.count()]
    }

    /// The mean length, or 0.
    pub fn mean(&self) -> f64 {
        self.total() as f64 / self.count().max(1) as f64
    }

    /// The bytes for each symbol when the sequences in `range` are stored together.
    pub fn width(&self, range: &Range<usize>) -> usize {
        let chunks = range.start / self.chunk..range.end.div_ceil(self.chunk);
        if self.wide[chunks].contains(&true) { 4 } else { 1 }
    }

    /// The sequences from `start` that fit in `size`: at least one.
    pub fn take(&self, start: usize, size: SizeBound) -> Range<usize> {
        let end = self.count().min(start.saturating_add(size.sequences));
        let candidates = &self.offsets[start + 1..=end.max(start + 1)];
        let fitting = candidates.partition_point(|&end| end - self.offsets[start] <= size.symbols);
        start..start + fitting.max(1)
    }

    /// The sequences in `range`, in parts that fit in `size`.
    pub fn cut(&self, range: Range<usize>, size: SizeBound) -> Vec<Range<usize>> {
        let from = |start: usize| {
            (start < range.end).then(|| start..self.take(start, size).end.min(range.end))
        };
        std::iter::successors(from(range.start), |last| from(last.end)).collect()
    }
}

fn check_count(count: usize) -> Result<()> {
    check_limit("the number of sequences", count, MAX_COUNT)
}
