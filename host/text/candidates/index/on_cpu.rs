//! Probing on the CPU, by group prefetching (Chen et al., 2004).
//!
//! A probe waits for memory four times: for its bucket's start, its entries, and a candidate's offset and
//! symbols. So a group of probes takes each step together, and their loads overlap.

use std::hint::black_box;

use fearless_simd::{Level, dispatch};
use gpu_kernels::index::probe::{Probe, Probes};
use rayon::prelude::*;

/// The probes in a group.
const GROUP: usize = 64;
/// The groups that one task takes at the least.
const TASK_GROUPS: usize = 4;

/// What a thread keeps from group to group.
#[derive(Default)]
struct Group {
    probes: Vec<Probe>,
    buckets: Vec<Option<usize>>,
    /// The first entry of each bucket, and their number.
    entries: Vec<[u32; 2]>,
    /// The targets whose sketches pass, each after the position of its probe.
    candidates: Vec<[u32; 2]>,
}

/// Does the work of `FindBuckets`, and scans at once each bucket that is a single chunk.
///
/// # Safety
///
/// The spans are live in host memory.
pub(super) unsafe fn probe(probes: &Probes) {
    let count = probes.found.len();
    let groups = (0..count.div_ceil(GROUP)).into_par_iter().with_min_len(TASK_GROUPS);
    groups.for_each_init(Group::default, |group, nth| {
        let first = nth * GROUP;
        // This compiles the steps for the processor's own instruction that counts bits.
        // SAFETY: the caller's contract.
        dispatch!(Level::new(), _simd => unsafe {
            group.find(probes, first, GROUP.min(count - first));
            group.compare_sketches(probes, first);
            group.offer(probes);
        })
    });
}

impl Group {
    /// Finds the buckets of `count` probes from number `first`.
    #[inline(always)]
    unsafe fn find(&mut self, probes: &Probes, first: usize, count: usize) {
        self.probes.clear();
        self.buckets.clear();
        self.entries.clear();
        // SAFETY: the caller's contract.
        unsafe {
            self.probes.extend((first..first + count).map(|number| probes.get(number)));
            self.buckets.extend(self.probes.iter().map(|probe| probes.bucket(probe)));
            self.entries.extend(self.buckets.iter().map(|&bucket| probes.index.entries(bucket)));
            let Some(last) = probes.index.targets.len().checked_sub(1) else { return };
            for &[first, _] in &self.entries {
                let first = last.min(first as usize);
                black_box((probes.index.sketches.get(first), probes.index.targets.get(first)));
            }
        }
    }

    #[inline(always)]
    unsafe fn compare_sketches(&mut self, probes: &Probes, first_probe: usize) {
        self.candidates.clear();
        for (at, (probe, &[first, count])) in self.probes.iter().zip(&self.entries).enumerate() {
            // SAFETY: the caller's contract, and the entries are the index's.
            unsafe {
                if count > probes.chunk {
                    probes.found.set(first_probe + at, probes.wanted(probe, [first, count]));
                    continue;
                }
                probes.found.set(first_probe + at, [0; 2]);
                let test = probes.sketch_test(probe);
                for entry in first as usize..(first + count) as usize {
                    let target = probes.index.targets.get(entry);
                    let passes = test.passes(probes.index.sketches.get(entry))
                        & probes.sink.wants(probe.query, target);
                    // A branch here would often be mispredicted.
                    self.candidates.push([at as u32, target]);
                    self.candidates.truncate(self.candidates.len() - usize::from(!passes));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn offer(&self, probes: &Probes) {
        for candidates in self.candidates.chunks(GROUP) {
            // SAFETY: the caller's contract, and the candidates are targets of the index.
            unsafe {
                for &[_, target] in candidates {
                    black_box(probes.targets.store.offsets.get(target as usize));
                }
                for &[_, target] in candidates {
                    black_box(
                        probes.targets.get(target as usize).bytes().as_slice().first().copied(),
                    );
                }
                for &[at, target] in candidates {
                    probes.offer(&self.probes[at as usize], target);
                }
            }
        }
    }
}
