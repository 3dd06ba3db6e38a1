//! Keeping `fork` out of the sections that it must not interrupt.
//!
//! A child gets a copy of every lock, but none of the threads that hold them. And the driver's own fork
//! handlers can wait for a thread that is inside the driver. So such sections hold a gate open, and a fork
//! waits until none does.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard};

static GATE: RwLock<()> = RwLock::new(());
static HANDLERS: Once = Once::new();
/// This process's id, or 0 until it is asked for. It guards no other memory.
static PROCESS_ID: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Whether this thread is inside a section. A nested one must not queue behind a waiting fork.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// No fork happens while this lives.
pub struct Section(Option<RwLockReadGuard<'static, ()>>);

/// Starts a section. It must be short, and must not wait for another thread that may start one.
pub fn enter() -> Section {
    HANDLERS.call_once(register_handlers);
    let is_outermost = !IS_INSIDE.replace(true);
    Section(is_outermost.then(|| GATE.read().unwrap_or_else(PoisonError::into_inner)))
}

/// The id of this process. Asking the system each time would cost more than most calls of the driver do.
pub fn process_id() -> u32 {
    if !cfg!(target_os = "linux") {
        return std::process::id();
    }
    if PROCESS_ID.load(Relaxed) == 0 {
        // This registers the handler by which a child forgets the id.
        let _section = enter();
        PROCESS_ID.store(std::process::id(), Relaxed);
    }
    PROCESS_ID.load(Relaxed)
}

impl Drop for Section {
    fn drop(&mut self) {
        IS_INSIDE.set(self.0.is_none());
    }
}

/// Has each later fork close the gate before any handler that was registered earlier runs.
pub fn register_handlers() {
    #[cfg(target_os = "linux")]
    {
        use std::sync::RwLockWriteGuard;

        thread_local! {
            static CLOSED: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
        }

        extern "C" fn close() {
            let closed = CLOSED.take();
            CLOSED
                .set(closed.or_else(|| Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
        }

        extern "C" fn open() {
            CLOSED.take();
        }

        extern "C" fn open_in_child() {
            PROCESS_ID.store(0, Relaxed);
            open();
        }

        // SAFETY: the handlers only lock and unlock the gate and write an atomic, on the thread that forks.
        unsafe { libc::pthread_atfork(Some(close), Some(open), Some(open_in_child)) };
    }
}
