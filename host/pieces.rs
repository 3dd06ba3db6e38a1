//! Taking work in pieces: so that it fits in memory, and so that copies overlap kernels.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::backend::SIDE_QUEUES;
use crate::{Device, Error, Result};

/// The bytes that a piece sends and receives. Its copies then take a millisecond, which hides its
/// launches, and leaves little to wait for before the first kernel and after the last.
const PIECE_BYTES: usize = 32 << 20;
const EMULATED_PIECE_BYTES: usize = 32 << 10;
/// See [`Budget::for_long_kernels`]. Batches of long pairs ran fastest with 4 to 6 on an H100.
const LONG_KERNEL_QUEUES: usize = 5;

/// The device memory that a call may plan with. A piece has at least one item, however low it is.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub bytes: usize,
    /// The most bytes in a piece that is one of several under way.
    pub piece: usize,
    /// The most pieces under way.
    queues: usize,
}

impl Budget {
    /// For pieces whose kernels take about as long as their copies. Each holds a thread while it
    /// waits for those, and more would only leave fewer threads to copy.
    pub fn for_long_kernels(self) -> Self {
        Self { queues: self.queues.min(LONG_KERNEL_QUEUES), ..self }
    }

    /// For small pieces on the CPU, of which each thread takes its own.
    pub fn for_each_thread(self) -> Self {
        Self { queues: rayon::current_num_threads(), ..self }
    }

    /// For pieces that have no copies to hide.
    pub fn one_at_a_time(self) -> Self {
        Self { queues: 1, ..self }
    }
}

impl Device {
    /// Runs `attempt`, and again with half the memory that it took whenever it runs out. Only the
    /// failure of its smallest pieces is returned.
    pub(crate) fn within_memory<T>(
        &self,
        mut attempt: impl FnMut(Budget) -> Result<T>,
    ) -> Result<T> {
        let engine = self.engine();
        let piece = if engine.is_emulated() { EMULATED_PIECE_BYTES } else { PIECE_BYTES };
        let before = self.memory_in_use();
        let mut bytes = self.queue().pool().available();
        loop {
            let overlaps = !engine.is_cpu() && bytes >= 4 * SIDE_QUEUES * piece;
            let queues = if overlaps { SIDE_QUEUES } else { 1 };
            match attempt(Budget { bytes, piece: piece.min(bytes / 2), queues }) {
                Err(Error::OutOfMemory { needed, in_use, .. }) if bytes > 0 => {
                    bytes = bytes.min(in_use.saturating_sub(before).saturating_add(needed)) / 2;
                }
                result => return result,
            }
        }
    }

    /// Runs `work` on each piece from item `done` on, after all earlier work. `next` gives the piece
    /// that starts at an item, with the item after it. If some piece fails, `done` is left at the
    /// first that did, for another attempt to go on from.
    ///
    /// Several pieces run at once, each on a queue of its own, so that one's copies overlap
    /// another's kernels. `work` must queue everything on the device that it is given, and keep no
    /// buffer of it.
    pub(crate) fn overlapped<P: Send>(
        &self,
        budget: Budget,
        done: &mut usize,
        mut next: impl FnMut(usize) -> Option<(usize, P)> + Send,
        work: impl Fn(&Self, P) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut end = *done;
        let mut pieces = std::iter::from_fn(|| {
            let (after, piece) = next(end)?;
            Some((std::mem::replace(&mut end, after), piece))
        })
        .peekable();
        let first = pieces.next();
        let is_alone = pieces.peek().is_none();
        let mut pieces = first.into_iter().chain(pieces);
        let failure = if is_alone || budget.queues == 1 {
            pieces.find_map(|(start, piece)| Some((start, work(self, piece).err()?)))
        } else {
            self.queue().synchronize()?;
            let pieces = Mutex::new(Some(pieces));
            let rest = || pieces.lock().unwrap_or_else(PoisonError::into_inner);
            let failures = (0..budget.queues).into_par_iter().with_max_len(1).filter_map(|index| {
                let side = self.side(index % SIDE_QUEUES);
                std::iter::from_fn(|| rest().as_mut()?.next())
                    .find_map(|(start, piece)| {
                        Some((start, side.call(|| work(&side, piece)).err()?))
                    })
                    .inspect(|_| *rest() = None)
            });
            failures.min_by_key(|failure| failure.0)
        };
        failure.map_or(Ok(()), |(start, error)| {
            *done = start;
            Err(error)
        })
    }
}
