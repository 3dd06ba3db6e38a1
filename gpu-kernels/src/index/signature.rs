//! Signatures: the substrings by which a query finds a target.

use bytemuck::{Pod, Zeroable};

use crate::device::{Span, unroll};
use crate::primitives::hash::{GOLDEN, mix};
use crate::text::{Store, Text};

/// The most segments in a signature.
pub const MOST_SEGMENTS: usize = 3;

/// The blocking key of a sequence that matches nothing.
pub const NO_KEY: u32 = u32::MAX;

/// Sequences as the index reads them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IndexedTexts {
    /// The sequences, or their profiles.
    pub store: Store,
    /// The words of a profile that come before its symbols.
    pub header: u32,
    /// The blocking key of each, if there are blocks.
    pub keys: Span<u32>,
}

impl IndexedTexts {
    /// The symbols of one sequence.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> Text {
        let text = self.store.get(index);
        text.part(self.header, text.len - self.header)
    }

    /// Its blocking key. Without blocks, all have the same.
    #[inline(always)]
    pub unsafe fn key(&self, index: usize) -> u32 {
        if self.keys.is_empty() { 0 } else { self.keys.get(index) }
    }
}

/// Some substrings of a sequence, which are hashed together.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Signature {
    /// Where each starts.
    pub starts: [u32; MOST_SEGMENTS],
    /// The length of each. Unused ones are empty.
    pub lens: [u32; MOST_SEGMENTS],
    /// Tells it from the signatures of other segments, and of targets of other lengths.
    pub seed: u32,
}

impl Signature {
    /// The hash of the substrings of `text` with its blocking `key`, or `None` if it is too short for them.
    #[inline(always)]
    pub unsafe fn hash(&self, text: Text, key: u32) -> Option<u64> {
        let mut hash = mix(u64::from(self.seed) << 32 | u64::from(key));
        unroll!(4: i < MOST_SEGMENTS => {
            let end = self.starts[i] + self.lens[i];
            if end > text.len {
                return None;
            }
            for at in self.starts[i]..end {
                hash = (hash.rotate_left(23) ^ u64::from(text.get(at))).wrapping_mul(GOLDEN);
            }
        });
        Some(mix(hash))
    }
}

/// Probes of a query that differ only in where their first substring starts.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct ProbeRun {
    /// The first probe.
    pub signature: Signature,
    /// How much further on each next probe's first substring starts.
    pub step: u32,
    /// The query's probes in earlier runs.
    pub before: u32,
    /// The most edits between the query and a target that these probes should find.
    pub edits: u32,
    /// Where the segment that the first substring should equal starts in the target.
    pub cut: u32,
}

impl ProbeRun {
    /// The query's probe with this `number`, which is in this run.
    #[inline(always)]
    pub fn probe(&self, number: u32) -> Signature {
        let mut signature = self.signature;
        signature.starts[0] += (number - self.before) * self.step;
        signature
    }
}
