//! The lengths of a collection's sequences.

use std::ops::Range;

use rayon::prelude::*;

use super::{SealedSequence, check_len};
use crate::error::check_limit;
use crate::{Error, Result, reserve};

/// The most sequences in a collection.
const MAX_COUNT: usize = u32::MAX as usize - 1;

/// The most sequences that one task measures.
const CHUNK: usize = 1 << 12;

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
        Self::of_shapes(sequences.len(), ((1 << 20) / (first + 1)).clamp(1, CHUNK), |index| {
            let (len, width) = sequences[index].raw().shape();
            check_len(len).map(|()| (len, width))
        })
    }

    /// Those of sequences of words, which lie end to end among so many `symbols`.
    pub fn of_offsets(offsets: &[u64], symbols: usize) -> Result<Self> {
        let spans_all = offsets.first() == Some(&0) && offsets.last() == Some(&(symbols as u64));
        if !spans_all || !offsets.is_sorted() {
            return Err(Error::invalid("the offsets must rise from 0 to the number of tokens"));
        }
        Self::from_fn(offsets.len() - 1, 4, |index| {
            let len = offsets[index + 1] - offsets[index];
            check_len(len as usize).map(|()| len as u32)
        })
    }

    /// Those of `count` sequences of `width` bytes a symbol. They may pass the limit on users' sequences.
    pub fn from_fn(
        count: usize,
        width: usize,
        len_of: impl Fn(usize) -> Result<u32> + Sync,
    ) -> Result<Self> {
        Self::of_shapes(count, CHUNK, |index| Ok((len_of(index)? as usize, width)))
    }

    /// `shape` gives each sequence's length, and the bytes of its symbols.
    fn of_shapes(
        count: usize,
        chunk: usize,
        shape: impl Fn(usize) -> Result<(usize, usize)> + Sync,
    ) -> Result<Self> {
        Self::by_chunks(count, chunk, &|start, ends| {
            let mut found = ChunkLengths::default();
            for (index, end) in (start..).zip(ends) {
                let (len, width) = shape(index)?;
                found.symbols += len as u64;
                found.longest = found.longest.max(len);
                found.largest = found.largest.max(len * width);
                found.is_wide |= width > 1;
                *end = found.symbols;
            }
            Ok(found)
        })
    }

    /// Measures `count` sequences, a `chunk` at a time. `measure` gets the index of a chunk's first, and writes where
    /// each ends within the chunk.
    fn by_chunks(
        count: usize,
        chunk: usize,
        measure: &(dyn Fn(usize, &mut [u64]) -> Result<ChunkLengths> + Sync),
    ) -> Result<Self> {
        check_limit("the number of sequences", count, MAX_COUNT)?;
        let mut offsets = reserve::from_fn(count + 1, |_| 0)?;
        let ends = offsets[1..].par_chunks_mut(chunk).enumerate();
        let chunks = ends.map(|(nth, ends)| measure(nth * chunk, ends));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let longest = chunks.iter().map(|chunk| chunk.longest).max().unwrap_or(0);
        let mut starts = Vec::from_iter(chunks.iter().map(|chunk| chunk.symbols));
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        (offsets[1..].par_chunks_mut(chunk).zip(&starts).with_min_len((1 << 15) / chunk))
            .for_each(|(ends, start)| ends.iter_mut().for_each(|end| *end += start));
        let largest = chunks.iter().map(|chunk| chunk.largest).max().unwrap_or(0);
        let wide = chunks.iter().map(|chunk| chunk.is_wide).collect();
        Ok(Self { offsets, longest: longest as u32, largest, wide, chunk })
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
