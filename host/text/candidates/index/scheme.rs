//! Which signatures a target has, and which probes a query makes.
//!
//! Lengths fall into *classes*. The targets of a class are all cut at the same positions, into `m` more
//! segments than the most edits that any query may be from them.
//!
//! Walk along the segments of a pair that passes, and count each one's edits less 1. The sum ends at −m or
//! below. Take the segments at which it first reaches −1, −2, …, −m. They have no edit, and each stretch before
//! one has exactly as many edits as segments. That bounds the shift of each, which is Pass-Join's
//! *multi-match-aware* selection for any `m`.

use gpu_kernels::index::build::ClassSignatures;
use gpu_kernels::index::filter::Edits;
use gpu_kernels::index::signature::{MOST_SEGMENTS, ProbeRun, Signature};
use gpu_kernels::primitives::hash::mix;
use rayon::prelude::*;

use super::bound::EditBound;
use super::sample::Sample;

/// The most signatures of a target, unless each is one segment.
const MOST_SIGNATURES: u32 = 36;
/// The most symbols of a segment that are hashed.
const LONGEST_HASHED: u32 = 1 << 12;
/// From this many edits on, a class has several lengths. Otherwise probes would grow with their cube.
const SHARED_FROM: u32 = 16;

/// Some lengths next to each other, and how many sequences have them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LengthClass {
    pub shortest: u32,
    pub longest: u32,
    pub count: usize,
}

impl LengthClass {
    /// The classes of `lengths`, which ascend and each come with their count.
    pub fn all(bound: &EditBound, lengths: impl Iterator<Item = (u32, usize)>) -> Vec<Self> {
        let mut classes = Vec::<Self>::new();
        let mut end = 0;
        for (len, count) in lengths {
            if let Some(last) = classes.last_mut().filter(|_| len < end) {
                last.longest = len;
                last.count += count;
                continue;
            }
            let edits = bound.between(len, len).unwrap_or(0);
            end = len + if edits < SHARED_FROM { 1 } else { edits / 4 };
            classes.push(Self { shortest: len, longest: len, count });
        }
        classes
    }
}

/// A class of targets, and where they are cut.
struct Partition {
    class: LengthClass,
    /// The most edits that it is cut for.
    edits: u32,
    /// The segments in a signature. With none, the whole class is one bucket.
    segments: usize,
    /// Where each segment starts, and where the last ends.
    cuts: Vec<u32>,
}

/// The partitions of some targets.
pub(super) struct Scheme {
    edits: Edits,
    partitions: Vec<Partition>,
}

impl Scheme {
    /// Signatures have up to so many `segments`. The `sample` tells where the targets differ most.
    pub fn new(
        bound: &EditBound,
        classes: &[LengthClass],
        segments: usize,
        sample: &Sample,
    ) -> Self {
        let partition = |&class: &LengthClass| {
            let Some(edits) = bound.for_target(class.longest) else {
                return Partition { class, edits: u32::MAX, segments: 0, cuts: Vec::new() };
            };
            let suits = |&m: &u32| {
                let signatures = (1..=m).fold(1, |count, i| count * (edits + i) / i);
                edits + m <= class.shortest
                    && (m == 1 || edits > 0 && signatures <= MOST_SIGNATURES)
            };
            let segments = (1..=segments as u32).rfind(suits).unwrap_or(0);
            let cuts = if segments == 0 {
                Vec::new()
            } else {
                sample.cuts(class.shortest, edits + segments)
            };
            Partition { class, edits, segments: segments as usize, cuts }
        };
        Self { edits: bound.edits, partitions: classes.par_iter().map(partition).collect() }
    }

    /// Whether it finds every pair within `bound`.
    pub fn serves(&self, bound: &EditBound) -> bool {
        let serves =
            |own: &Partition| bound.for_target(own.class.longest).unwrap_or(u32::MAX) <= own.edits;
        self.edits == bound.edits && self.partitions.iter().all(serves)
    }

    /// Each class with its number of targets, and the signatures of all.
    pub fn signatures(&self) -> (Vec<(ClassSignatures, usize)>, Vec<Signature>) {
        let mut signatures = Vec::new();
        let classes = self.partitions.iter().map(|own| {
            let first = signatures.len() as u32;
            let mut walk = Walk {
                partition: own,
                kind: self.edits,
                shifts: false,
                emit: &mut |run, _| signatures.push(run.signature),
            };
            walk.start(own.edits, [0, 0]);
            let count = signatures.len() as u32 - first;
            (ClassSignatures { longest: own.class.longest, first, count }, own.class.count)
        });
        (classes.collect(), signatures)
    }

    /// The probes of each query of a class, and their number.
    pub fn probes(&self, bound: &EditBound, queries: LengthClass) -> (Vec<ProbeRun>, u32) {
        let reached = |own: &'_ Partition| bound.between_classes(queries, own.class);
        // The targets in reach lie together, around the queries' own lengths.
        let (shorter, longer) = self
            .partitions
            .split_at(self.partitions.partition_point(|own| own.class.longest < queries.shortest));
        let shorter = shorter.iter().rev().map_while(|own| Some((own, reached(own)?)));
        let longer = longer.iter().map_while(|own| Some((own, reached(own)?)));
        let mut runs = Vec::new();
        let mut before = 0_u32;
        for (partition, edits) in shorter.chain(longer) {
            let emit = &mut |run, count| {
                runs.push(ProbeRun { before, ..run });
                before = before.saturating_add(count);
            };
            let excess = [
                i64::from(queries.shortest) - i64::from(partition.class.longest),
                i64::from(queries.longest) - i64::from(partition.class.shortest),
            ];
            let mut walk =
                Walk { partition, kind: self.edits, shifts: self.edits != Edits::Hamming, emit };
            walk.start(edits.min(partition.edits), excess);
        }
        (runs, before)
    }
}

/// Goes through each choice of segments of one partition and, if they may shift, through their shifts.
struct Walk<'a> {
    partition: &'a Partition,
    kind: Edits,
    shifts: bool,
    /// Takes each run, and the number of its probes.
    emit: &'a mut dyn FnMut(ProbeRun, u32),
}

/// The segments that a walk has chosen so far.
#[derive(Clone, Copy)]
struct Chosen {
    /// They are in this, the latest first.
    run: ProbeRun,
    count: usize,
    /// The segment after the latest.
    next: usize,
    /// How much further on the latest lies in the query.
    shift: i64,
    /// The edits that are left for what follows it.
    edits: u32,
}

impl Walk<'_> {
    /// For pairs within so many `edits`, whose query is longer by the least to the most of `excess`.
    fn start(&mut self, edits: u32, excess: [i64; 2]) {
        let signature = Signature { seed: self.partition.class.shortest, ..Signature::default() };
        let step = if self.kind == Edits::Indel { 2 } else { 1 };
        let run = ProbeRun { signature, step, before: 0, edits, cut: 0 };
        match self.partition.segments {
            0 => (self.emit)(run, 1),
            _ => self.choose(Chosen { run, count: 0, next: 0, shift: 0, edits }, excess),
        }
    }

    fn choose(&mut self, chosen: Chosen, excess: [i64; 2]) {
        let Partition { segments, ref cuts, .. } = *self.partition;
        for skipped in 0..=chosen.edits {
            let segment = chosen.next + skipped as usize;
            let edits = chosen.edits - skipped;
            // Each edit of the skipped segments shifts this one by at most 1, and an indel by exactly 1.
            let most = if self.shifts { i64::from(skipped) } else { 0 };
            let shifts =
                (chosen.shift - most..=chosen.shift + most).step_by(chosen.run.step as usize);
            // The edits that are left must make up the difference in length.
            let reach = excess[0] - i64::from(edits)..=excess[1] + i64::from(edits);
            let mut shifts = shifts.filter(|shift| reach.contains(shift));
            // A swap across a cut may change the symbol before it, so that is left out.
            let len = cuts[segment + 1] - cuts[segment] - u32::from(self.kind == Edits::Osa);
            let with = |shift: i64| {
                let mut run = ProbeRun { cut: cuts[segment], ..chosen.run };
                let Signature { starts, lens, seed } = &mut run.signature;
                starts.copy_within(..MOST_SEGMENTS - 1, 1);
                lens.copy_within(..MOST_SEGMENTS - 1, 1);
                starts[0] = (i64::from(cuts[segment]) + shift) as u32;
                lens[0] = len.min(LONGEST_HASHED);
                *seed = mix(u64::from(*seed) << 32 | segment as u64) as u32;
                Chosen { run, count: chosen.count + 1, next: segment + 1, shift, edits }
            };
            if chosen.count + 1 < segments {
                shifts.for_each(|shift| self.choose(with(shift), excess));
            } else if let Some(first) = shifts.next() {
                (self.emit)(with(first).run, 1 + shifts.count() as u32);
            }
        }
    }
}
