//! One block of a search against one page.

use gpu_kernels::text::sink::Sink;

use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::input::order::Order;
use crate::text::input::store::Page;
use crate::text::verify::{Grid, Kernels, Thresholds};

pub(super) struct Step<'a> {
    pub device: &'a Device,
    pub kernels: &'a dyn Kernels,
    pub queries: &'a Page,
    pub targets: &'a Page,
    /// It has no output yet.
    pub sink: Sink,
    pub budget: Budget,
}

impl Step<'_> {
    /// Compares the queries with the targets in `order`, which is theirs or a sample of it.
    ///
    /// # Safety
    ///
    /// The sink's spans are live on the device, and sized for the queries.
    pub unsafe fn compare(&self, order: &Order, sink: Sink, thresholds: Thresholds) -> Result<()> {
        let (queries, targets) = (self.queries.side(), self.targets.side_in(order));
        let block =
            Grid { device: self.device, queries, targets, sink, thresholds, budget: self.budget };
        // SAFETY: the caller's contract.
        unsafe { self.kernels.compare(&block) }
    }
}
