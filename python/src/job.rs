//! Running a comparison so that Ctrl-C ends it, and its progress is shown.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use warpwright::lcs::Progress;
use warpwright::{Backend, Estimate};

use crate::device::Device;
use crate::error::Result;
use crate::threads::{Threads, cannot_start, detached};

/// How often signals are checked.
const PATIENCE: Duration = Duration::from_millis(50);
/// A job of fewer seconds costs less than handing it to another thread.
const TRIVIAL: f64 = 2e-5;

/// Where and how a comparison may run: `warpwright._jobs.JobOptions`.
#[derive(FromPyObject)]
pub struct JobOptions {
    /// The device that the user has named.
    device: Option<Device>,
    cpu: Device,
    /// Returns the default GPU, or the CPU if there is none.
    best_device: Py<PyAny>,
    /// The most threads on the CPU, or `None` for all.
    threads: Option<usize>,
    cores: usize,
    /// Takes the share that is done.
    progress: Option<Py<PyAny>>,
}

/// What the work and the thread that waits for it tell each other. Neither orders other memory.
#[derive(Default)]
pub struct Watch {
    is_cancelled: AtomicBool,
    /// The bits of a share.
    done: AtomicU64,
}

impl Watch {
    /// The callback for a search.
    pub fn see(&self, progress: Progress) -> ControlFlow<()> {
        // Numbers that are not negative are ordered as their bits are.
        self.done
            .fetch_max((progress.done as f64 / progress.total.max(1) as f64).to_bits(), Relaxed);
        if self.is_cancelled.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl JobOptions {
    /// The device that is named, or else the one that the crate's planner chooses.
    pub fn device(&self, py: Python<'_>, estimate: &Estimate) -> Result<Device> {
        Ok(match &self.device {
            Some(device) => device.clone(),
            None if estimate.backend(self.threads.unwrap_or(self.cores)) == Backend::Cpu => {
                self.cpu.clone()
            }
            None => self.best_device.call0(py)?.extract(py).map_err(PyErr::from)?,
        })
    }

    /// Does `work` on another thread, while this one shows its progress and waits for signals. After a
    /// signal the work is cancelled and waited for, so nothing runs on once the call has ended.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        device: &Device,
        estimate: &Estimate,
        work: impl FnOnce(&Watch) -> Result<T> + Send,
    ) -> Result<T> {
        let report = |share: f64| {
            py.check_signals()?;
            self.progress.iter().try_for_each(|progress| progress.call1(py, (share,)).map(drop))
        };
        let watch = &Watch::default();
        report(0.0)?;
        if estimate.core_seconds + estimate.upload_seconds < TRIVIAL {
            let result = detached(py, || work(watch))?;
            return Ok(report(1.0).map(|()| result)?);
        }
        // A job on a GPU is prepared on all threads.
        let threads = Threads::take(py, self.threads.filter(|_| device.ordinal.is_none()))?;
        let result = thread::scope(|scope| {
            let (running, mut ended) = mpsc::channel::<()>();
            let threads = &threads;
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                threads.run(|| work(watch))
            });
            let worker = worker.map_err(cannot_start)?;
            let mut reported = Ok(());
            while py.detach({
                let ended = &mut ended;
                move || ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)
            }) {
                let share = f64::from_bits(watch.done.load(Relaxed));
                reported = reported.and_then(|()| report(share.min(1_f64.next_down())));
                watch.is_cancelled.store(reported.is_err(), Relaxed);
            }
            let result = worker.join().unwrap_or_else(|panic| resume_unwind(panic));
            reported.map_err(Into::into).and(result)
        });
        threads.give_back(py);
        let result = result?;
        Ok(report(1.0).map(|()| result)?)
    }
}
