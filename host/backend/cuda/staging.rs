//! The pinned host memory that a transfer goes through, unless the caller's own is pinned.
//!
//! The driver may read ordinary memory at any time until an asynchronous copy ends, and moves it on
//! one core. So it is only ever given these slots, which outlive its copies, and which any number of
//! threads fill and drain at once. The context must be current whenever they are used or dropped.

use std::collections::VecDeque;
use std::ops::Deref;
use std::ptr;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};

use super::driver::driver;
use super::functions::Handle;
use super::status;
use crate::{Error, Result};

/// Bytes in a slot. With a quarter of this, threads wait for each other in the driver, and lose a sixth.
pub const SLOT_BYTES: usize = 1 << 20;
/// The most slots: for each of 16 cores one to fill, and one or two on their way.
const MOST_SLOTS: usize = 40;
/// The transfers that can have a [turn](Staging::turn) at once. With only one, threads would idle between turns.
const TURNS: usize = 2;
pub const EVENT_WITHOUT_TIMING: u32 = 2;

/// Pinned memory, and an event that follows its last transfer.
#[derive(Clone, Copy)]
pub struct Slot {
    pub memory: *mut u8,
    pub event: Handle,
}

// SAFETY: a slot is used by one thread at a time, which binds the context.
unsafe impl Send for Slot {}

impl Slot {
    fn new() -> Result<Self> {
        let mut slot = Self { memory: ptr::null_mut(), event: ptr::null_mut() };
        // SAFETY: each call writes one handle, and the memory is zeroed within its size.
        unsafe {
            driver!(cuMemHostAlloc(&mut slot.memory, SLOT_BYTES, 0)).map_err(
                |error| match error {
                    Error::Cuda { code: status::OUT_OF_MEMORY, .. } => {
                        Error::OutOfHostMemory { needed: SLOT_BYTES }
                    }
                    error => error,
                },
            )?;
            slot.memory.write_bytes(0, SLOT_BYTES);
            driver!(cuEventCreate(&mut slot.event, EVENT_WITHOUT_TIMING))
                .inspect_err(|_| _ = driver!(cuMemFreeHost(slot.memory)))?;
        }
        Ok(slot)
    }

    fn is_travelling(&self) -> bool {
        // SAFETY: the event is alive.
        let status = unsafe { driver!(cuEventQuery(self.event)) };
        matches!(status, Err(Error::Cuda { code: status::NOT_READY, .. }))
    }

    /// Waits for the last transfer.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { driver!(cuEventSynchronize(self.event)) }
    }
}

#[derive(Default)]
struct Slots {
    /// Those that no thread holds, with the least recently used first.
    free: VecDeque<Slot>,
    count: usize,
}

/// Slots, made as they are needed.
#[derive(Default)]
pub struct Staging {
    slots: Mutex<Slots>,
    returned: Condvar,
    turns: [Mutex<()>; TURNS],
}

/// A slot that one thread holds. It must not wait for other threads meanwhile.
pub struct Lease<'a>(&'a Staging, Slot);

impl Staging {
    /// A slot that no transfer is using.
    pub fn take(&self) -> Result<Lease<'_>> {
        let mut slots = self.lock();
        if slots.count < MOST_SLOTS && slots.free.front().is_none_or(Slot::is_travelling) {
            match Slot::new() {
                Ok(slot) => {
                    slots.count += 1;
                    return Ok(Lease(self, slot));
                }
                Err(error) if slots.count == 0 => return Err(error),
                Err(_) => {}
            }
        }
        let lease = loop {
            match slots.free.pop_front() {
                Some(slot) => break Lease(self, slot),
                None => slots = self.returned.wait(slots).unwrap_or_else(PoisonError::into_inner),
            }
        };
        drop(slots);
        lease.wait().map(|()| lease)
    }

    /// The right to have all threads work on a transfer, if it is free. Uploads that shared the threads equally would
    /// all end at once, and the GPU would have no work until then.
    ///
    /// No thread waits for a turn, because `rayon` may have it start a transfer while it works for the holder.
    pub fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        self.turns.iter().find_map(|turn| match turn.try_lock() {
            Err(TryLockError::Poisoned(free)) => Some(free.into_inner()),
            tried => tried.ok(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Deref for Lease<'_> {
    type Target = Slot;

    fn deref(&self) -> &Slot {
        &self.1
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.lock().free.push_back(self.1);
        self.0.returned.notify_one();
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        for slot in &self.lock().free {
            _ = slot.wait();
            // SAFETY: no lease is left, and the slot's last transfer has ended.
            unsafe {
                _ = driver!(cuEventDestroy_v2(slot.event));
                _ = driver!(cuMemFreeHost(slot.memory));
            }
        }
    }
}
