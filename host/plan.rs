//! Choosing between the CPU and a GPU, by an estimate of a job's time.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::backend::cuda_has_started;
use crate::{Backend, Device, Error, Result};

/// The seconds that starting CUDA and loading the kernels take.
const START_SECONDS: f64 = 0.4;
/// The seconds that any call on a GPU takes, for its launches and waits.
const CALL_SECONDS: f64 = 2e-4;

/// The microseconds that jobs have lost on the CPU only because CUDA had not started.
static LOST_MICROSECONDS: AtomicU64 = AtomicU64::new(0);

/// About how long a job takes. A wrong estimate costs time, and never changes an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The seconds that one core takes.
    pub core_seconds: f64,
    /// The most cores that the job can keep busy.
    pub most_threads: usize,
    /// The seconds that sending its input to a GPU takes, and any work there that its threads cannot share.
    pub upload_seconds: f64,
}

impl Estimate {
    /// A job that takes one core so long, and that any number of cores can share.
    pub fn new(core_seconds: f64) -> Self {
        Self { core_seconds, most_threads: usize::MAX, upload_seconds: 0.0 }
    }

    /// Where the job should run, if it may use so many `threads` of the CPU.
    ///
    /// A job stays on the CPU unless it repays starting CUDA. But the time that such jobs lose adds up,
    /// and once it equals that of a start, the answer is the GPU. So ask once for each job.
    pub fn backend(&self, threads: usize) -> Backend {
        self.choose(threads, cuda_has_started(), &LOST_MICROSECONDS)
    }

    /// The rent-or-buy rule, which never takes more than twice as long as the better choice.
    fn choose(&self, threads: usize, has_started: bool, lost: &AtomicU64) -> Backend {
        let on_cpu = self.core_seconds / threads.min(self.most_threads).max(1) as f64;
        let gain = on_cpu - self.upload_seconds - CALL_SECONDS;
        let repays_start = || {
            // Relaxed is enough for a count that guards no other memory.
            let before = lost.fetch_add((gain.min(START_SECONDS) * 1e6) as u64, Relaxed);
            before as f64 * 1e-6 + gain > START_SECONDS
        };
        if gain > 0.0 && (has_started || repays_start()) { Backend::Cuda } else { Backend::Cpu }
    }
}

impl Device {
    /// Runs `work` as one call on this device. If this is [`Device::auto`], the work runs on the CPU instead
    /// when it is small or the GPU is full. `estimate` gives `None` for work that is tied to this device.
    pub(crate) fn planned<T>(
        &self,
        estimate: impl FnOnce() -> Option<Estimate>,
        mut work: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        let mut run = |device: &Self| device.call(|| work(device));
        let Some((cpu, estimate)) = self.alternative().and_then(|cpu| Some((cpu, estimate()?)))
        else {
            return run(self);
        };
        if estimate.backend(rayon::current_num_threads()) == Backend::Cpu {
            return run(cpu);
        }
        match run(self) {
            // The driver's code 2 is a lack of memory for a module or a launch.
            Err(Error::OutOfMemory { .. } | Error::Cuda { code: 2, .. })
                if !self.engine().is_cpu() =>
            {
                run(cpu)
            }
            result => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn before_start(estimate: Estimate, threads: usize) -> Backend {
        estimate.choose(threads, false, &AtomicU64::new(0))
    }

    #[test]
    fn a_job_must_repay_starting_cuda() {
        assert_eq!(before_start(Estimate::new(1.0), 16), Backend::Cpu);
        assert_eq!(before_start(Estimate::new(1.0), 1), Backend::Cuda);
        let one_thread = Estimate { most_threads: 1, ..Estimate::new(1.0) };
        assert_eq!(before_start(one_thread, 16), Backend::Cuda);
    }

    #[test]
    fn after_the_start_a_job_must_repay_its_call_and_its_upload() {
        let after_start = |estimate: Estimate| estimate.choose(1, true, &AtomicU64::new(0));
        assert_eq!(after_start(Estimate::new(1e-5)), Backend::Cpu);
        assert_eq!(after_start(Estimate::new(0.01)), Backend::Cuda);
        let heavy = Estimate { upload_seconds: 0.02, ..Estimate::new(0.01) };
        assert_eq!(after_start(heavy), Backend::Cpu);
    }

    #[test]
    fn medium_jobs_add_up_and_tiny_ones_do_not() {
        let lost = AtomicU64::new(0);
        let choose = |seconds| Estimate::new(seconds).choose(1, false, &lost);
        assert!((0..100_000).all(|_| choose(1e-5) == Backend::Cpu));
        assert_eq!([0.15; 3].map(choose), [Backend::Cpu, Backend::Cpu, Backend::Cuda]);
    }
}
