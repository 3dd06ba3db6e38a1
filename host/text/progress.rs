//! Telling the caller how far a call has got, and letting the caller stop it.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use crate::{Error, Result};

/// The least time between two calls of the callback from within a block.
const POLL_MILLISECONDS: u64 = 100;

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The pairs that are done. It never falls, and ends at `total`.
    pub done: u64,
    /// The pairs that the search covers.
    pub total: u64,
}

/// What a progress callback returns: `()`, or a [`ControlFlow`] whose `Break` stops the search.
pub trait Flow {
    /// Whether the search should stop.
    fn stops(self) -> bool;
}

impl Flow for () {
    fn stops(self) -> bool {
        false
    }
}

impl Flow for ControlFlow<()> {
    fn stops(self) -> bool {
        self.is_break()
    }
}

/// Returns whether the search should stop.
pub(crate) type Callback<'a> = dyn FnMut(Progress) -> bool + Send + 'a;

/// One call's callback, which any thread of the call may use. The atomics guard no other memory, so
/// relaxed accesses are enough.
pub(crate) struct Monitor<'a> {
    callback: Option<(Mutex<&'a mut Callback<'a>>, Instant)>,
    total: u64,
    done: AtomicU64,
    /// When the callback was last called, in milliseconds from the start.
    last_call: AtomicU64,
    is_cancelled: AtomicBool,
}

impl<'a> Monitor<'a> {
    pub fn new(callback: Option<&'a mut Callback<'_>>, total: u64) -> Self {
        Self {
            callback: callback.map(|callback| (Mutex::new(callback as _), Instant::now())),
            total,
            done: AtomicU64::new(0),
            last_call: AtomicU64::new(0),
            is_cancelled: AtomicBool::new(false),
        }
    }

    /// Reports that so many pairs are `done`. It fails once the callback has stopped the call.
    pub fn report(&self, done: u64) -> Result<()> {
        self.done.fetch_max(done, Relaxed);
        // A thread that finds another in the callback goes on with its work.
        if let Some((callback, start)) = &self.callback
            && let Ok(mut callback) = callback.try_lock()
            && !self.is_cancelled.load(Relaxed)
        {
            self.last_call.store(start.elapsed().as_millis() as u64, Relaxed);
            let progress = Progress { done: self.done.load(Relaxed), total: self.total };
            self.is_cancelled.store(callback(progress), Relaxed);
        }
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Reports that this `share` of the pairs is done.
    pub fn report_share(&self, share: f64) -> Result<()> {
        self.report(((self.total as f64 * share) as u64).min(self.total))
    }

    /// Reports that every pair is done.
    pub fn finish(&self) -> Result<()> {
        self.report(self.total)
    }

    /// Gives the callback a chance to stop the call in the middle of a block. It is cheap to call often.
    pub fn poll(&self) -> Result<()> {
        let Some((_, start)) = &self.callback else { return Ok(()) };
        let now = start.elapsed().as_millis() as u64;
        let is_due = now >= self.last_call.load(Relaxed) + POLL_MILLISECONDS;
        if is_due || self.is_cancelled.load(Relaxed) { self.report(0) } else { Ok(()) }
    }
}
