//! One call on one device: what its stages share.

use gpu_kernels::text::Sink;

use super::candidates::Candidates;
use super::method::Method;
use super::progress::Monitor;
use super::verify::Env;
use crate::{Device, Result};

/// The collectors in `collect` are its methods.
pub(crate) struct Task<'a, 'm> {
    pub env: Env<'a>,
    pub method: &'a Method,
    /// The pairs as the caller gave them.
    pub given: &'a Candidates<'a>,
    /// The same pairs as the verifier reads them: with profiles if it needs those, and a list as a zip.
    pub input: Candidates<'a>,
    pub monitor: &'a Monitor<'m>,
}

impl Task<'_, '_> {
    /// Prepares the input on `device`, and hands the task to `collect`.
    pub fn run<T>(
        device: &Device,
        method: &Method,
        given: &Candidates,
        monitor: &Monitor,
        collect: impl FnOnce(&Task) -> Result<T>,
    ) -> Result<T> {
        let input = given.prepared(device, method.verifier.reads())?;
        let env = Env { device, poll: &|| monitor.poll() };
        collect(&Task { env, method, given, input, monitor })
    }

    /// The same task for a `sample` of its pairs that is prepared already. It reports no progress.
    pub fn of_sample<T>(&self, sample: Candidates, collect: impl FnOnce(&Task) -> T) -> T {
        let Self { env, method, .. } = *self;
        let monitor = &Monitor::new(None, 0);
        collect(&Task { env, method, given: &sample, input: sample.clone(), monitor })
    }

    /// A sink with the call's cutoff, and no output yet.
    pub fn sink(&self) -> Sink {
        Sink { cutoff: self.method.threshold, least_key: self.method.least_key, ..Sink::NONE }
    }
}
