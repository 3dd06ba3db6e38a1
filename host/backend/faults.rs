//! Failures on demand, for tests of what a failed call leaves behind.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpu_kernels::device::Module;

use crate::{Error, Result};

/// Counts a device's *steps*, which are its allocations, module loads and launches, and fails some.
#[derive(Default)]
pub struct Faults(Mutex<FaultState>);

#[derive(Default)]
struct FaultState {
    steps: usize,
    failing: Range<usize>,
    loaded: Vec<Module>,
    launches: Vec<&'static str>,
}

impl FaultState {
    fn step(&mut self, error: impl FnOnce() -> Error) -> Result<()> {
        self.steps += 1;
        if self.failing.contains(&(self.steps - 1)) { Err(error()) } else { Ok(()) }
    }
}

impl Faults {
    /// Counts from 0 again, and fails these steps. Each module is loaded again on its next use.
    pub fn fail(&self, steps: Range<usize>) {
        *self.lock() = FaultState { failing: steps, ..FaultState::default() };
    }

    /// The steps so far.
    pub fn steps(&self) -> usize {
        self.lock().steps
    }

    /// The kernels among the first few thousand launches.
    pub fn launches(&self) -> Vec<&'static str> {
        self.lock().launches.clone()
    }

    pub(super) fn allocation(&self, needed: usize, in_use: usize) -> Result<()> {
        self.lock().step(|| Error::OutOfMemory { needed, in_use, on_cpu: false })
    }

    pub(super) fn launch(&self, module: Module, name: &'static str) -> Result<()> {
        let refusal = |call| Error::Cuda { call, code: 2, name: "an injected fault".into() };
        let mut state = self.lock();
        if !state.loaded.contains(&module) {
            state.step(|| refusal("cuModuleLoadData"))?;
            state.loaded.push(module);
        }
        state.step(|| refusal("cuLaunchKernel"))?;
        if state.launches.len() < 4096 {
            state.launches.push(name);
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, FaultState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
