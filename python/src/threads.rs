//! The threads that a call may use on the host, and what a fork does to them.
//!
//! A child has none of its parent's threads, so it starts pools of its own. And it must not inherit a map or
//! a sampler that one of them was changing, so a fork waits for the calls that are under way.

use std::cell::Cell;
use std::error::Error;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCFunction};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Raised, Result};

/// The process that imported the module, and so has the threads of rayon's global pool.
static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
/// Pools that no call is using, each with its process and its size. They are locked only under the
/// GIL, so never while the process forks.
static IDLE: Mutex<Vec<(u32, Option<usize>, ThreadPool)>> = Mutex::new(Vec::new());
/// Each call under [`detached`] holds this for reading, and a fork for writing.
static CALLS: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

/// Has each later `os.fork` wait for the calls under way. The module calls this once, as it is imported.
pub fn watch_forks(py: Python<'_>) -> PyResult<()> {
    FIRST_PROCESS.get_or_init(std::process::id);
    let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let before = PyCFunction::new_closure(py, None, None, |arguments, _| {
        // The calls may need the GIL to end.
        let lock = || FORKING.set(Some(CALLS.write().unwrap_or_else(PoisonError::into_inner)));
        arguments.py().detach(lock);
    })?;
    let after = PyCFunction::new_closure(py, None, None, |_, _| drop(FORKING.take()))?;
    let hooks = [("before", &before), ("after_in_parent", &after), ("after_in_child", &after)];
    register.call((), Some(&hooks.into_py_dict(py)?)).map(drop)
}

/// The error for a thread that the system refuses, which is nearly always for lack of memory.
pub fn cannot_start(error: impl Error) -> Raised {
    PyMemoryError::new_err(format!("cannot start a thread: {error}")).into()
}

/// Whether this process has rayon's global pool. Using one that could not start would panic.
fn has_global_pool() -> bool {
    static HAS_STARTED: OnceLock<bool> = OnceLock::new();
    // An error without a cause says that the pool is running already.
    let start = || {
        ThreadPoolBuilder::new().build_global().err().is_none_or(|error| error.source().is_none())
    };
    FIRST_PROCESS.get() == Some(&std::process::id()) && *HAS_STARTED.get_or_init(start)
}

/// A number of threads for one call, or rayon's global pool.
pub struct Threads(Option<(Option<usize>, ThreadPool)>);

impl Threads {
    /// At most `count` threads, which no other call shares, or all of them.
    pub fn take(_py: Python<'_>, count: Option<usize>) -> Result<Self> {
        if count.is_none() && has_global_pool() {
            return Ok(Self(None));
        }
        let wanted = (std::process::id(), count);
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = match idle.iter().position(|idle| (idle.0, idle.1) == wanted) {
            Some(at) => idle.swap_remove(at).2,
            None => ThreadPoolBuilder::new()
                .num_threads(count.unwrap_or(0))
                .build()
                .map_err(cannot_start)?,
        };
        Ok(Self(Some((count, pool))))
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some((_, pool)) => pool.install(work),
            None => work(),
        }
    }

    /// Keeps them for a later call.
    pub fn give_back(self, _py: Python<'_>) {
        if let Some((count, pool)) = self.0 {
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).push((
                std::process::id(),
                count,
                pool,
            ));
        }
    }
}

/// Does `work` on all threads, without the GIL. A fork waits for it.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = Threads::take(py, None)?;
    let result = py.detach(|| {
        let _call = CALLS.read().unwrap_or_else(PoisonError::into_inner);
        threads.run(work)
    });
    threads.give_back(py);
    result
}
