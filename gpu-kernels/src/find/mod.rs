//! Approximate search for patterns in texts, by the bit-vector algorithm of Myers (1999).
//!
//! It is the step of [Levenshtein](crate::scorers::levenshtein) with a free start: a match may begin anywhere.
//! The last cell of each row is then the least distance of the pattern to any stretch that ends there.
//!
//! The texts lie end to end, and are cut into *segments*. The [`scan`] lists the pairs of a segment and a
//! pattern that may have a hit, from one word of each pattern. [`verify`] runs the whole pattern on those, and
//! lists the local minima of the distance. Both read the [`patterns`] as tables of match masks, so sets of
//! symbols such as IUPAC's cost nothing.

pub mod patterns;
pub mod scan;
pub mod verify;

use crate::device::{Span, exports};
use crate::multipass::Strided;
use crate::primitives::each::{Each, ForEach};

/// Work on items that each need scratch memory.
pub trait ScratchWork: Copy + Send + Sync {
    /// Handles one item.
    unsafe fn item(&self, index: usize, scratch: Strided);
}

/// Runs a [`ScratchWork`] with an item for each worker, which takes its share of the work's items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Workers<W> {
    /// The work.
    pub work: W,
    /// The number of its items.
    pub items: usize,
    /// `words` for each worker.
    pub scratch: Span<u32>,
    /// See `scratch`.
    pub words: u32,
    /// The number of workers.
    pub workers: u32,
}

impl<W: ScratchWork> ForEach for Workers<W> {
    #[inline(always)]
    unsafe fn item(&self, worker: usize) {
        let scratch = Strided::new(self.scratch.skip(worker), self.workers, self.words);
        let mut index = worker;
        while index < self.items {
            self.work.item(index, scratch);
            index += self.workers as usize;
        }
    }
}

exports!(Find, "find", {
    find_scan: Each<scan::ScanTexts>,
    find_ends: Each<Workers<verify::FindEnds>>,
    find_starts: Each<Workers<verify::FindStarts>>,
});
