//! Knowing when the caller's streams have finished with memory, without waiting for them.

use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::context::Context;
use super::driver::driver;
use super::functions::Handle;
use super::lent;
use super::staging::EVENT_WITHOUT_TIMING;
use crate::Result;

/// An event after the work that was queued on each of some streams. The methods need the context
/// in which it was made, and that must outlive it.
pub(crate) struct Fence {
    state: Mutex<FenceState>,
    /// Spares the driver further questions. It guards no memory of the host.
    has_passed: AtomicBool,
}

struct FenceState {
    events: Vec<Handle>,
    /// The streams that have no event yet. One that is recorded while a CUDA graph is captured would
    /// become part of that graph, so they get theirs when the fence is next looked at after the capture.
    unrecorded: Vec<Handle>,
    /// Keeps those streams alive.
    owner: Option<Box<dyn Send>>,
}

// SAFETY: the driver's handles may be used from any thread, and it locks its own state.
unsafe impl Send for FenceState {}

/// Adds an event after the work of `stream` to `events`, unless the stream is being captured. The stream
/// must be alive, and its context current.
unsafe fn record(stream: Handle, events: &mut Vec<Handle>) -> Result<bool> {
    let mut event = ptr::null_mut();
    // SAFETY: the caller's contract, and the creation writes one handle.
    unsafe {
        if lent::is_capturing(stream)? {
            return Ok(false);
        }
        driver!(cuEventCreate(&mut event, EVENT_WITHOUT_TIMING))?;
        driver!(cuEventRecord(event, stream))
            .inspect_err(|_| _ = driver!(cuEventDestroy_v2(event)))?;
    }
    events.push(event);
    Ok(true)
}

impl Fence {
    /// # Safety
    ///
    /// The streams are alive for as long as `owner` is.
    pub(super) unsafe fn after(
        context: &Context,
        streams: &[Handle],
        owner: Box<dyn Send>,
    ) -> Self {
        // The legacy default stream follows the per-thread streams of all threads.
        let named =
            |&stream: &Handle| if lent::is_per_thread(stream) { ptr::null_mut() } else { stream };
        let unrecorded = streams.iter().map(named).collect();
        let state = FenceState { events: Vec::new(), unrecorded, owner: Some(owner) };
        let fence = Self { state: state.into(), has_passed: false.into() };
        fence.complete(context);
        fence
    }

    /// Records the events that are missing, and returns whether every stream now has one.
    pub(super) fn complete(&self, context: &Context) -> bool {
        let FenceState { events, unrecorded, owner } = &mut *self.lock();
        if !unrecorded.is_empty()
            && let Ok(_bound) = context.bind()
        {
            // SAFETY: the streams' owner is held, and the context is current.
            unrecorded.retain(|&stream| unsafe { record(stream, events) } != Ok(true));
        }
        if unrecorded.is_empty() {
            *owner = None;
        }
        unrecorded.is_empty()
    }

    pub(super) fn has_passed(&self, context: &Context) -> bool {
        if !self.has_passed.load(Relaxed)
            && self.complete(context)
            && let Ok(_bound) = context.bind()
        {
            // SAFETY: the events are alive.
            let is_done = |&event: &Handle| unsafe { driver!(cuEventQuery(event)) }.is_ok();
            self.has_passed.fetch_or(self.lock().events.iter().all(is_done), Relaxed);
        }
        self.has_passed.load(Relaxed)
    }

    /// Waits for the events, or for the whole GPU if the fence cannot be [completed](Self::complete).
    pub(super) fn wait(&self, context: &Context) -> Result<()> {
        let _bound = context.bind()?;
        // SAFETY: the context is current, and the events are alive.
        unsafe {
            if !self.complete(context) {
                return driver!(cuCtxSynchronize());
            }
            self.lock().events.iter().try_for_each(|&event| driver!(cuEventSynchronize(event)))
        }
    }

    fn lock(&self) -> MutexGuard<'_, FenceState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        for &event in &self.lock().events {
            // SAFETY: the event is this fence's own, and its context is alive.
            _ = unsafe { driver!(cuEventDestroy_v2(event)) };
        }
    }
}
