//! Probing the index.
//!
//! Each probe first finds its bucket. Common words make a few buckets huge, so buckets are then cut into
//! *chunks*, and each thread scans one. A pair that shares several signatures is listed for each, and the
//! host sorts the list to drop those repeats.

use bytemuck::{Pod, Zeroable};

use super::build::Buckets;
use super::filter::{Edits, SketchTest};
use super::signature::{IndexedTexts, NO_KEY, ProbeRun, Signature};
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::text::{Sink, Text};

/// Queries of one class of lengths, which all make the same probes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct QueryClass {
    /// The probes of all the queries in earlier classes.
    pub before: u64,
    /// The position of its first query in their order.
    pub position: u32,
    /// The probes of each query. There are some.
    pub probes: u32,
    /// Its first run of probes.
    pub first_run: u32,
    /// The number of its runs.
    pub runs: u32,
}

/// Some of the probes of some queries, and where their candidates go.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Probes {
    /// The edits that the metric counts.
    pub edits: Edits,
    /// The index.
    pub index: Buckets,
    /// Its targets.
    pub targets: IndexedTexts,
    /// The queries.
    pub queries: IndexedTexts,
    /// The sketch of each.
    pub sketches: Span<u64>,
    /// Those that probe, from the shortest.
    pub order: Span<u32>,
    /// Their classes.
    pub classes: Span<QueryClass>,
    /// The runs of all classes.
    pub runs: Span<ProbeRun>,
    /// The probes that come before number 0.
    pub first: u64,
    /// For each probe, the first entry that is still to be scanned, and the number of those.
    pub found: Span<[u32; 2]>,
    /// The entries in a chunk: a multiple of 32.
    pub chunk: u32,
    /// A GPU interleaves the chunks of a bucket, so that a warp reads neighbouring entries.
    pub is_interleaved: bool,
    /// Says which pairs are wanted. Nothing is written to it.
    pub sink: Sink,
    /// Receives each candidate as `query << target_bits | target`.
    pub pairs: Span<u64>,
    /// See `pairs`.
    pub target_bits: u32,
    /// One counter. If it passes the length of `pairs`, the list is incomplete.
    pub count: Span<u64>,
}

/// One probe of one query.
pub struct Probe {
    /// The query.
    pub query: u32,
    signature: Signature,
    edits: u32,
    cut: u32,
}

impl Probe {
    /// Whether the target may have the segment that this probes for. Other signatures share its bucket, and
    /// with many edits the filters would let their targets through.
    #[inline(always)]
    unsafe fn may_have_found(&self, query: Text, target: Text) -> bool {
        let start = self.signature.starts[0];
        let len = if self.edits > 3 { self.signature.lens[0].min(32) } else { 0 };
        let mut same = 0;
        while same < len
            && self.cut + same < target.len
            && query.get(start + same) == target.get(self.cut + same)
        {
            same += 1;
        }
        same == len
    }
}

impl Probes {
    /// The probe with this number.
    #[inline(always)]
    pub unsafe fn get(&self, number: usize) -> Probe {
        let number = self.first + number as u64;
        let class =
            self.classes.get(self.classes.partition_point(|class| class.before <= number) - 1);
        let nth = (number - class.before) / u64::from(class.probes.max(1));
        let own = (number - class.before - nth * u64::from(class.probes)) as u32;
        let runs = self.runs.part(class.first_run as usize, class.runs as usize);
        let run = runs.get(runs.partition_point(|run| run.before <= own) - 1);
        let query = self.order.get(class.position as usize + nth as usize);
        Probe { query, signature: run.probe(own), edits: run.edits, cut: run.cut }
    }

    /// The probe's bucket, unless its query is too short for it or has no blocking key.
    #[inline(always)]
    pub unsafe fn bucket(&self, probe: &Probe) -> Option<usize> {
        let key = self.queries.key(probe.query as usize);
        let hash = probe.signature.hash(self.queries.get(probe.query as usize), key)?;
        (key != NO_KEY).then_some(self.index.of(hash))
    }

    /// A bucket's entries without those at its start that the sink does not want.
    #[inline(always)]
    pub unsafe fn wanted(&self, probe: &Probe, [first, count]: [u32; 2]) -> [u32; 2] {
        // The search pays only where it spares many sketches.
        let targets =
            self.index.targets.part(first as usize, if count > 8 { count as usize } else { 0 });
        let behind =
            targets.partition_point(|target| self.sink.is_behind(probe.query, target)) as u32;
        [first + behind, count - behind]
    }

    /// The first filter.
    #[inline(always)]
    pub unsafe fn sketch_test(&self, probe: &Probe) -> SketchTest {
        let query = probe.query as usize;
        self.edits.sketch_test(self.sketches.get(query), self.queries.get(query).len, probe.edits)
    }

    /// Lists a `target` if it passes the second filter. Returns whether the list has overflowed.
    #[inline(always)]
    pub unsafe fn offer(&self, probe: &Probe, target: u32) -> bool {
        let Probe { query, edits, .. } = *probe;
        if !self.sink.wants(query, target) {
            return false;
        }
        let pair = [self.queries.get(query as usize), self.targets.get(target as usize)];
        let is_candidate = self.queries.key(query as usize) == self.targets.key(target as usize)
            && probe.may_have_found(pair[0], pair[1])
            && self.edits.may_be_within(pair[0], pair[1], edits);
        if !is_candidate {
            return false;
        }
        let at = atomic::fetch_add_u64(self.count.at(0), 1) as usize;
        if at < self.pairs.len() {
            self.pairs.set(at, u64::from(query) << self.target_bits | u64::from(target));
        }
        at >= self.pairs.len()
    }

    /// Lists the candidates among `count` entries that lie `stride` apart.
    #[inline(always)]
    unsafe fn scan(&self, probe: &Probe, first: u32, count: u32, stride: u32) {
        let test = self.sketch_test(probe);
        let entry = |nth: u32| (first + nth * stride) as usize;
        let mut done = 0;
        while done < count {
            // Sketches go first, so that a warp waits only for the lane that has most left.
            let mut left = 0_u32;
            for nth in 0..32.min(count - done) {
                left |= u32::from(test.passes(self.index.sketches.get(entry(done + nth)))) << nth;
            }
            while left != 0 {
                if self.offer(probe, self.index.targets.get(entry(done + left.trailing_zeros()))) {
                    return;
                }
                left &= left - 1;
            }
            done += 32;
        }
    }
}

/// Finds the bucket of each probe.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindBuckets(pub Probes);

impl ForEach for FindBuckets {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let probes = &self.0;
        let probe = probes.get(i);
        probes.found.set(i, probes.wanted(&probe, probes.index.entries(probes.bucket(&probe))));
    }
}

/// Numbers the chunks of all probes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountChunks {
    /// As in [`Probes`].
    pub found: Span<[u32; 2]>,
    /// The same.
    pub chunk: u32,
    /// Receives the number of each probe's first chunk.
    pub first_chunks: Span<u64>,
}

impl Scan for CountChunks {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.found.get(i)[1].div_ceil(self.chunk.max(1)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.first_chunks.set(i, before);
    }
}

/// Scans a chunk for each item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScanChunks {
    /// The probes, whose buckets have been found.
    pub probes: Probes,
    /// The number of each probe's first chunk.
    pub first_chunks: Span<u64>,
    /// The chunks that come before item 0.
    pub first: u64,
}

impl ForEach for ScanChunks {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Self { probes, first_chunks, .. } = self;
        let chunk = self.first + i as u64;
        let number = first_chunks.partition_point(|first| first <= chunk) - 1;
        let nth = (chunk - first_chunks.get(number)) as u32;
        let [first, count] = probes.found.get(number);
        let (skipped, stride) = match probes.is_interleaved {
            true => (nth, count.div_ceil(probes.chunk.max(1)).max(1)),
            false => (nth * probes.chunk, 1),
        };
        let count = (count - skipped).div_ceil(stride).min(probes.chunk);
        probes.scan(&probes.get(number), first + skipped, count, stride);
    }
}

/// Unpacks sorted candidates, each once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DistinctPairs {
    /// As in [`Probes`].
    pub pairs: Span<u64>,
    /// The same.
    pub target_bits: u32,
    /// Receives the query of each.
    pub queries: Span<u32>,
    /// Receives its target.
    pub targets: Span<u32>,
}

impl Scan for DistinctPairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (i == 0 || self.pairs.get(i - 1) != self.pairs.get(i)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count > 0 {
            let pair = self.pairs.get(i);
            self.queries.set(before as usize, (pair >> self.target_bits) as u32);
            self.targets.set(before as usize, (pair & !(u64::MAX << self.target_bits)) as u32);
        }
    }
}
