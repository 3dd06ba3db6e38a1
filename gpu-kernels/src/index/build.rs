//! Building the index: an entry for each signature of each target, sorted by bucket.

use bytemuck::{Pod, Zeroable};

use super::filter::sketch;
use super::signature::{IndexedTexts, NO_KEY, Signature};
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::hash::below;
use crate::primitives::scan::Scan;

/// The index in device memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Buckets {
    /// The first entry of each bucket, and then the number of entries.
    pub starts: Span<u32>,
    /// The target of each entry. Those of a bucket ascend.
    pub targets: Span<u32>,
    /// The sketch of that target.
    pub sketches: Span<u64>,
}

impl Buckets {
    /// The bucket of a signature's hash.
    #[inline(always)]
    pub fn of(&self, hash: u64) -> usize {
        below(hash, self.starts.len() as u64 - 1) as usize
    }

    /// The first entry of a `bucket`, and the number of its entries.
    #[inline(always)]
    pub unsafe fn entries(&self, bucket: Option<usize>) -> [u32; 2] {
        let Some(bucket) = bucket else { return [0; 2] };
        let first = self.starts.get(bucket);
        [first, self.starts.get(bucket + 1) - first]
    }
}

/// The signatures of the targets of one class of lengths.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct ClassSignatures {
    /// The longest length in the class.
    pub longest: u32,
    /// Its first signature.
    pub first: u32,
    /// Their number.
    pub count: u32,
}

/// Writes the sketch of each sequence.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteSketches {
    /// The sequences.
    pub texts: IndexedTexts,
    /// One for each.
    pub sketches: Span<u64>,
}

impl ForEach for WriteSketches {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.sketches.set(i, sketch(self.texts.get(i)));
    }
}

/// Writes each target's entries, in order of target. One without a blocking key gets none.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteEntries {
    /// The targets.
    pub texts: IndexedTexts,
    /// Their classes, from the shortest.
    pub classes: Span<ClassSignatures>,
    /// The signatures of all classes.
    pub signatures: Span<Signature>,
    /// The index, of which only the size is read.
    pub index: Buckets,
    /// Receives the bucket of each entry.
    pub buckets: Span<u64>,
    /// Receives its target.
    pub targets: Span<u64>,
}

impl WriteEntries {
    #[inline(always)]
    unsafe fn class_of(&self, target: usize) -> ClassSignatures {
        let len = self.texts.get(target).len;
        self.classes.get(self.classes.partition_point(|class| class.longest < len))
    }
}

impl Scan for WriteEntries {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        if self.texts.key(i) == NO_KEY { 0 } else { self.class_of(i).count.into() }
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let first = self.class_of(i).first as usize;
        let text = self.texts.get(i);
        for own in 0..count as usize {
            let hash = self.signatures.get(first + own).hash(text, self.texts.key(i));
            self.buckets.set(before as usize + own, self.index.of(hash.unwrap_or(0)) as u64);
            self.targets.set(before as usize + own, i as u64);
        }
    }
}

/// Puts each sorted entry's target and sketch into the index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FillEntries {
    /// The target of each entry.
    pub targets: Span<u64>,
    /// The sketch of each target.
    pub sketches: Span<u64>,
    /// The index.
    pub index: Buckets,
}

impl ForEach for FillEntries {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let target = self.targets.get(i);
        self.index.targets.set(i, target as u32);
        self.index.sketches.set(i, self.sketches.get(target as usize));
    }
}

/// The buckets in an item of [`FindStarts`].
pub const ITEM_BUCKETS: usize = 16;

/// Finds where each bucket starts among the sorted entries.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindStarts {
    /// The bucket of each entry.
    pub buckets: Span<u64>,
    /// One for each bucket, and one more.
    pub starts: Span<u32>,
}

impl ForEach for FindStarts {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        const NEAR: usize = 7;
        let mut start = 0;
        for bucket in i * ITEM_BUCKETS..self.starts.len().min((i + 1) * ITEM_BUCKETS) {
            // Most buckets start just after the one before.
            let is_earlier = |other: u64| other < bucket as u64;
            let rest = self.buckets.skip(start);
            let near = rest.part(0, rest.len().min(NEAR)).partition_point(is_earlier);
            start += if near < NEAR { near } else { rest.partition_point(is_earlier) };
            self.starts.set(bucket, start as u32);
        }
    }
}
