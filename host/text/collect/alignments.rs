//! The alignment of every pair of a zip, a piece at a time.

use std::sync::{Mutex, PoisonError};

use crate::error::Result;
use crate::text::candidates::paging::zip_block;
use crate::text::task::Task;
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
                    range.end = range
                        .end
                        .min(view.lengths.take(first, view.fitting_copy(budget.piece / 2)).end);
                }
                Some((range.end, range))
            };
            env.device.overlapped(budget, &mut done, next, |device, range| {
                let zip = Zip {
                    env: Env { device, ..*env },
                    input,
                    range: range.clone(),
                    sink: self.sink(),
                    budget,
                };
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
