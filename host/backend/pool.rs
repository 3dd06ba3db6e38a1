//! Reusing device memory, and keeping count of it.
//!
//! Allocating and freeing on a GPU take longer than most kernels, so freed allocations are
//! kept. An allocation belongs to one queue for life. It may be handed out again while
//! earlier launches still use it, because the new owner's work queues behind them. One that the caller's own
//! streams may still be reading has a fence, and is neither handed out nor freed before that has passed.
//! Only a trim or a lack of memory waits for a fence.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cuda::Fence;
use super::engine::Engine;
use super::fork_gate::{self, Section};
use super::shape::ALIGNMENT;
use crate::{Error, Result};

/// The most allocations kept, which bounds the search for a fit.
const CACHED_BLOCKS: usize = 256;

/// One allocation.
pub(crate) struct Allocation {
    start: *mut u8,
    bytes: usize,
    queue: usize,
    /// Whether it is in the host's memory, where no limit counts it.
    is_pinned: bool,
    fence: Option<Arc<Fence>>,
}

// SAFETY: an allocation owns its memory, and offers no access to it.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// Keeps the allocation from being used again or freed, once it is released, until `fence` has passed.
    pub fn guard(&mut self, fence: Option<Arc<Fence>>) {
        self.fence = fence;
    }
}

#[derive(Default)]
struct PoolState {
    /// Oldest first.
    cached: VecDeque<Allocation>,
    cached_bytes: usize,
    in_use: usize,
}

/// An engine and its memory.
pub(crate) struct Pool {
    engine: Engine,
    limit: usize,
    state: Mutex<PoolState>,
}

/// Rounds up by at most a 64th, so that nearly equal requests share allocations.
fn size_class(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of((bytes.checked_next_power_of_two()? / 128).max(ALIGNMENT))
}

impl Pool {
    pub fn new(engine: Engine, limit: Option<usize>) -> Self {
        Self { engine, limit: limit.unwrap_or(usize::MAX), state: Mutex::default() }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn in_use(&self) -> usize {
        self.lock().0.in_use
    }

    pub fn trim(&self) {
        self.make_room(&mut self.lock().0, 0);
    }

    /// The most that further allocations can take together.
    pub fn available(&self) -> usize {
        self.limit.min(self.engine.total_memory()).saturating_sub(self.in_use())
    }

    pub fn allocate(&self, needed: usize, queue: usize) -> Result<Allocation> {
        let mut locked = self.lock();
        let state = &mut *locked.0;
        let out_of_memory =
            Error::OutOfMemory { needed, in_use: state.in_use, on_cpu: self.engine.is_cpu() };
        let available = self.limit - state.in_use;
        let Some(bytes) = size_class(needed).filter(|&bytes| bytes <= available) else {
            return Err(out_of_memory);
        };
        let fit = (state.cached.iter().enumerate().rev())
            .filter(|(_, allocation)| allocation.queue == queue && allocation.bytes <= available)
            .filter(|(_, allocation)| {
                (bytes..=bytes.saturating_add(bytes / 8)).contains(&allocation.bytes)
            })
            .filter(|(_, allocation)| self.is_idle(allocation))
            .min_by_key(|(_, allocation)| allocation.bytes)
            .map(|(index, _)| index);
        let allocation = if let Some(allocation) = fit.and_then(|index| state.cached.remove(index))
        {
            state.cached_bytes -= allocation.bytes;
            Allocation { fence: None, ..allocation }
        } else {
            self.make_room(state, available - bytes);
            let mut start = self.engine.allocate(bytes)?;
            if start.is_none() && state.cached_bytes > 0 {
                self.make_room(state, 0);
                start = self.engine.allocate(bytes)?;
            }
            Allocation {
                start: start.ok_or(out_of_memory)?,
                bytes,
                queue,
                is_pinned: false,
                fence: None,
            }
        };
        state.in_use += allocation.bytes;
        Ok(allocation)
    }

    /// Host memory that kernels can read.
    pub fn allocate_pinned(&self, bytes: usize, queue: usize) -> Result<Allocation> {
        let start =
            self.engine.allocate_pinned(bytes)?.ok_or(Error::OutOfHostMemory { needed: bytes })?;
        Ok(Allocation { start, bytes, queue, is_pinned: true, fence: None })
    }

    pub fn release(&self, allocation: Allocation) {
        if allocation.is_pinned {
            self.wait_until_idle(&allocation);
            // SAFETY: the engine made the allocation, and no buffer holds it.
            return unsafe {
                self.engine.free_pinned(allocation.start, allocation.bytes, allocation.queue)
            };
        }
        let limit = self.engine.cache_limit();
        let is_fenced = allocation.fence.is_some();
        let mut locked = self.lock();
        let state = &mut *locked.0;
        state.in_use -= allocation.bytes;
        state.cached_bytes += allocation.bytes;
        // An allocation too large to keep goes first, and so does not push the others out.
        if allocation.bytes > limit {
            state.cached.push_front(allocation);
        } else {
            state.cached.push_back(allocation);
        }
        // Freeing waits for the allocation's queue, so a release behind a fence leaves that to the next call.
        if !is_fenced {
            self.evict(state, limit, Self::is_idle);
        }
    }

    fn is_idle(&self, allocation: &Allocation) -> bool {
        let fenced = self.engine.gpu().zip(allocation.fence.as_ref());
        fenced.is_none_or(|(cuda, fence)| cuda.has_passed(fence))
    }

    /// False while a stream that may read the allocation is being captured into a CUDA graph.
    fn can_wait_for(&self, allocation: &Allocation) -> bool {
        let fenced = self.engine.gpu().zip(allocation.fence.as_ref());
        fenced.is_none_or(|(cuda, fence)| cuda.can_wait_for(fence))
    }

    fn wait_until_idle(&self, allocation: &Allocation) {
        if let Some((cuda, fence)) = self.engine.gpu().zip(allocation.fence.as_ref()) {
            // After a failure no kernel runs any more.
            _ = cuda.wait_for_fence(fence);
        }
    }

    /// Shrinks the cache to `keep` bytes, and waits for fences if its idle allocations are not enough.
    fn make_room(&self, state: &mut PoolState, keep: usize) {
        self.evict(state, keep, Self::is_idle);
        if state.cached_bytes > keep {
            self.evict(state, keep, Self::can_wait_for);
        }
    }

    /// Frees the oldest cached allocations that it `may_free`, until at most `keep` bytes remain.
    fn evict(&self, state: &mut PoolState, keep: usize, may_free: fn(&Self, &Allocation) -> bool) {
        let mut kept = 0;
        while state.cached_bytes > keep || state.cached.len() > CACHED_BLOCKS {
            kept += state.cached.range(kept..).take_while(|next| !may_free(self, next)).count();
            let Some(allocation) = state.cached.remove(kept) else { return };
            state.cached_bytes -= allocation.bytes;
            self.wait_until_idle(&allocation);
            // SAFETY: the engine made the allocation, and no buffer holds it.
            unsafe { self.engine.free(allocation.start, allocation.bytes, allocation.queue) };
        }
    }

    /// A forked child may use the pool, so no fork happens while it is locked.
    fn lock(&self) -> (MutexGuard<'_, PoolState>, Section) {
        let section = fork_gate::enter();
        (self.state.lock().unwrap_or_else(PoisonError::into_inner), section)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.evict(&mut self.lock().0, 0, |_, _| true);
    }
}
