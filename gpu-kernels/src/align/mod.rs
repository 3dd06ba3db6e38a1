//! Distances and alignments at a cost that follows the distance, by diagonal transition (Ukkonen, 1985;
//! Myers, 1986), which is also known as the wavefront algorithm, WFA.
//!
//! Along a diagonal of the table the distance never falls. So it is enough to know how far each diagonal
//! can be followed with so many edits, which is a `front`. The next front takes one edit from this one,
//! and then slides over equal symbols. A pair at distance d takes d² such cells.
//!
//! A `search` finds one pair's distance that way while it pays, and by bands of the table after that.
//! `checkpoints` spreads the fronts of a long pair over many groups of threads, and `trace` recovers the
//! edits from those. The CPU runs the same code, with `one_core` for a group.

mod checkpoints;
mod front;
#[cfg(not(target_arch = "nvptx64"))]
mod one_core;
mod part;
mod search;
mod slide;
mod trace;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::one_core::OneCore;
pub use self::{checkpoints::*, front::*, part::*, search::*, slide::*, trace::*};
use crate::device::{Kernel, Span, Thread, exports};
use crate::multipass::WholeBlock;

/// Work on items that each take a group of threads.
pub trait GroupWork: Copy + Send + Sync {
    /// Handles one item. `scratch` is the group's own.
    unsafe fn item(&self, group: &impl Slide, index: usize, scratch: Span<i32>);
}

/// The kernel of a [`GroupWork`], with a block for each item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EachBlock<W> {
    /// The work.
    pub work: W,
    /// The words of shared memory, which are the scratch memory.
    pub words: u32,
}

impl<W: GroupWork> Kernel for EachBlock<W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let scratch = thread.shared_span(self.words).cast();
        self.work.item(&WholeBlock(thread), thread.block_idx() as usize, scratch);
    }
}

exports!(Align, "align", {
    align_trim: EachBlock<part::Trim>,
    align_advance: EachBlock<checkpoints::Advance>,
    align_trace: EachBlock<trace::Trace>,
});
