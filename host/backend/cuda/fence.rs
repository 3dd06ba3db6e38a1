//! Knowing when the caller's streams have finished with memory, without waiting for them.

use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::context::Context;
use super::driver::driver;
use super::functions::Handle;
use super::lent;
use super::staging::EVENT_WITHOUT_TIMING;
use crate::error::Result;

/// An event after the work that was queued on each of some streams. The methods need the context
/// in which it was made, and that must outlive it.
pub(crate) struct Fence {
    events: Vec<Handle>,
    /// Whether every stream has its event. If not, only a wait for the whole GPU passes the fence.
    is_complete: bool,
    /// Spares the driver further questions. It guards no memory of the host.
    has_passed: AtomicBool,
}

// SAFETY: the driver's handles may be used from any thread, and it locks its own state.
unsafe impl Send for Fence {}
// SAFETY: as above.
unsafe impl Sync for Fence {}

impl Fence {
    /// # Safety
    ///
    /// The streams are alive.
    pub(super) unsafe fn after(context: &Context, streams: &[Handle]) -> Self {
        let mut fence = Self { events: Vec::new(), is_complete: false, has_passed: false.into() };
        if let Ok(_bound) = context.bind() {
            // SAFETY: the caller's contract.
            fence.is_complete =
                streams.iter().all(|&stream| unsafe { fence.record(stream) } == Ok(true));
        }
        fence
    }

    /// Returns false if no event can follow the work of `stream`. One that is recorded while a CUDA
    /// graph is captured would become part of that graph.
    unsafe fn record(&mut self, stream: Handle) -> Result<bool> {
        let mut event = ptr::null_mut();
        // SAFETY: the stream is alive, and the first call writes one handle.
        unsafe {
            if lent::is_per_thread(stream) || lent::is_capturing(stream)? {
                return Ok(false);
            }
            driver!(cuEventCreate(&mut event, EVENT_WITHOUT_TIMING))?;
            self.events.push(event);
            driver!(cuEventRecord(event, stream)).map(|()| true)
        }
    }

    pub(super) fn has_passed(&self, context: &Context) -> bool {
        if self.is_complete
            && !self.has_passed.load(Relaxed)
            && let Ok(_bound) = context.bind()
        {
            // SAFETY: the events are alive.
            let is_done = |&event: &Handle| unsafe { driver!(cuEventQuery(event)) }.is_ok();
            self.has_passed.fetch_or(self.events.iter().all(is_done), Relaxed);
        }
        self.has_passed.load(Relaxed)
    }

    pub(super) fn wait(&self, context: &Context) -> Result<()> {
        let _bound = context.bind()?;
        // SAFETY: the context is current, and the events are alive.
        unsafe {
            if !self.is_complete {
                return driver!(cuCtxSynchronize());
            }
            self.events.iter().try_for_each(|&event| driver!(cuEventSynchronize(event)))
        }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        for &event in &self.events {
            // SAFETY: the event is this fence's own, and its context is alive.
            _ = unsafe { driver!(cuEventDestroy_v2(event)) };
        }
    }
}
