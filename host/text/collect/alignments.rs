//! The alignment of every pair of a zip, a piece at a time.

use std::sync::{Mutex, PoisonError};

use gpu_kernels::text::Sink;

use crate::Result;
use crate::text::Task;
use crate::text::candidates::paging::zip_block;
use crate::text::verify::align::Traced;
use crate::text::verify::{Env, Zip};

impl Task<'_, '_> {
    /// The edits of each piece, with the number of its first pair, in order.
    pub fn alignments(&self) -> Result<Vec<(usize, Traced)>> {
        let Self { env, input, method, .. } = self;
        let traced = Mutex::new(Vec::<(usize, Traced)>::new());
        let so_far = || traced.lock().unwrap_or_else(PoisonError::into_inner);
        let mut done = 0;
        env.device.within_memory(|budget| {
            let budget = budget.for_long_kernels();
            so_far().retain(|piece| piece.0 < done);
            let next = |first: usize| {
                let mut range = (first < input.len()).then(|| zip_block(self, first, budget))?;
                // The CPU copies a piece too, to split its pairs.
                for view in [&input.queries, &input.targets] {
                    let fitting = view.lengths.take(first, view.fitting_copy(budget.piece / 2));
                    range.end = range.end.min(fitting.end);
                }
                Some((range.end, range))
            };
            env.device.overlapped(budget, &mut done, next, |device, range| {
                let env = Env { device, ..*env };
                let zip = Zip { env, input, range: range.clone(), sink: Sink::NONE, budget };
                let piece = method.verifier.align(&zip)?;
                so_far().push((range.start, piece));
                self.monitor.report(range.end as u64)
            })
        })?;
        let mut pieces = std::mem::take(&mut *so_far());
        pieces.sort_unstable_by_key(|piece| piece.0);
        self.monitor.finish().map(|()| pieces)
    }
}
