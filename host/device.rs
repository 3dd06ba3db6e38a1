//! Choosing and holding a device.

use std::ffi::c_void;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::backend::{Engine, LentStream, Queue};

/// A kind of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The host's cores, through the current `rayon` thread pool.
    Cpu,
    /// An NVIDIA GPU.
    Cuda,
}

/// How to open a device; see [`Device::with_options`].
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    ordinal: usize,
    memory_limit: Option<usize>,
    pub(crate) stream: Option<LentStream>,
}

impl DeviceOptions {
    /// The first GPU, a stream of its own, and no memory limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the GPU, counting from 0 as CUDA does. The CPU ignores it.
    pub fn ordinal(mut self, ordinal: usize) -> Self {
        self.ordinal = ordinal;
        self
    }

    /// Caps the device memory that the library takes. Past the cap, calls work in pieces or return
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory), just as when the device is full.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// Runs every call after the work already queued on `stream`, which is a `CUstream` or
    /// `cudaStream_t` in the primary context of the chosen GPU. Null is the default stream. The CPU
    /// ignores it.
    ///
    /// # Safety
    ///
    /// The stream outlives every device that is opened with these options, and their objects.
    pub unsafe fn raw_stream(mut self, stream: *mut c_void) -> Self {
        // SAFETY: the caller's contract.
        self.stream = Some(unsafe { LentStream::new(stream, Arc::new(())) });
        self
    }
}

/// Where data lives and kernels run.
///
/// Clones are handles to the same device, which stays open until the last of them and of the
/// objects made on it is dropped. Any number of threads may use it at once. On a GPU their work
/// shares its streams, and the caller's current CUDA context is left as it was.
///
/// Freed memory is kept for later calls, up to a sixteenth of a GPU's memory or 256 MiB on the CPU.
/// [`Device::trim`] gives it back.
#[derive(Clone)]
pub struct Device(Choice);

#[derive(Clone)]
enum Choice {
    Named(Queue),
    Automatic(Arc<Automatic>),
}

/// The CPU, and a GPU that is opened when something first needs it.
struct Automatic {
    cpu: Device,
    open_gpu: fn() -> Result<Device>,
    /// The GPU, or the CPU if none could be opened.
    best: OnceLock<Device>,
}

impl Device {
    /// The first GPU if CUDA can be used, and otherwise the CPU. CUDA starts when it is first needed.
    ///
    /// A comparison of strings whose input and result are on the host runs on the CPU all the same if
    /// its [`Estimate`](crate::Estimate) is small, or if the GPU is full.
    pub fn auto() -> Self {
        Self::auto_with(|| Self::cuda(0))
    }

    /// As [`Device::auto`], with another way to open the GPU.
    #[doc(hidden)]
    pub fn auto_with(open_gpu: fn() -> Result<Self>) -> Self {
        let automatic = Automatic { cpu: Self::cpu(), open_gpu, best: OnceLock::new() };
        Self(Choice::Automatic(Arc::new(automatic)))
    }

    /// The CPU.
    pub fn cpu() -> Self {
        Self::on(Engine::Cpu, &DeviceOptions::new())
    }

    /// The GPU with this ordinal. It never falls back to the CPU.
    ///
    /// # Errors
    ///
    /// [`Error::CudaUnavailable`](crate::Error::CudaUnavailable) says what is missing: a recent driver
    /// that can compile PTX, or such a GPU.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Self::with_options(Backend::Cuda, DeviceOptions::new().ordinal(ordinal))
    }

    /// A device of the given kind. It fails as [`Device::cuda`] does.
    ///
    /// ```
    /// # use warpwright::{Backend, Buffer, Device, DeviceOptions};
    /// let device = Device::with_options(Backend::Cpu, DeviceOptions::new().memory_limit(1 << 20))?;
    /// assert!(Buffer::new(&device, vec![0_u64; 1 << 20]).is_err());
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn with_options(backend: Backend, options: DeviceOptions) -> Result<Self> {
        let engine = match backend {
            Backend::Cpu => Engine::Cpu,
            Backend::Cuda => Engine::cuda(options.ordinal, options.stream.clone())?,
        };
        Ok(Self::on(engine, &options))
    }

    /// A GPU emulated on the CPU, which runs the kernels and launch logic of the real one.
    #[cfg(feature = "_testing")]
    #[doc(hidden)]
    pub fn emulator(options: DeviceOptions) -> Self {
        Self::on(Engine::Emulator, &options)
    }

    /// Makes this device fail on demand.
    #[cfg(feature = "_testing")]
    #[doc(hidden)]
    pub fn faults(&self) -> &crate::backend::Faults {
        &self.queue().faults
    }

    fn on(engine: Engine, options: &DeviceOptions) -> Self {
        Self(Choice::Named(Queue::new(engine, options.memory_limit)))
    }

    /// The kind of device.
    pub fn backend(&self) -> Backend {
        if self.engine().ordinal().is_some() { Backend::Cuda } else { Backend::Cpu }
    }

    /// A name for people, such as `NVIDIA H100 80GB HBM3` or `CPU (16 threads)`.
    pub fn name(&self) -> String {
        self.engine().name()
    }

    /// The bytes of device memory that live objects and running calls hold.
    pub fn memory_in_use(&self) -> usize {
        self.queue().pool().in_use()
    }

    /// Frees the memory that is kept for later calls.
    pub fn trim(&self) {
        match &self.0 {
            Choice::Named(queue) => queue.pool().trim(),
            Choice::Automatic(both) => {
                both.best.get().into_iter().chain([&both.cpu]).for_each(Self::trim)
            }
        }
    }

    /// Waits for all work on this GPU, your own kernels too. A buffer that they read may then be dropped.
    /// The library's calls need no such wait, and the CPU has nothing to wait for.
    pub fn synchronize(&self) -> Result<()> {
        self.call(|| self.queue().wait_for_context())
    }

    /// The error of a call that needs so many more bytes than it can have.
    pub(crate) fn out_of_memory(&self, needed: usize) -> crate::Error {
        crate::Error::OutOfMemory {
            needed,
            in_use: self.memory_in_use(),
            on_cpu: self.engine().is_cpu(),
        }
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.queue().engine()
    }

    pub(crate) fn queue(&self) -> &Queue {
        match &self.0 {
            Choice::Named(queue) => queue,
            Choice::Automatic(both) => both
                .best
                .get_or_init(|| (both.open_gpu)().unwrap_or_else(|_| both.cpu.clone()))
                .queue(),
        }
    }

    /// The CPU that a job may run on instead, if no device was named.
    pub(crate) fn alternative(&self) -> Option<&Self> {
        if let Choice::Automatic(both) = &self.0 { Some(&both.cpu) } else { None }
    }

    /// Fails at once if this is a GPU of the process from which this one was forked. A call checks that before
    /// it uses rayon, whose threads a forked child lacks too. It starts no GPU.
    pub(crate) fn check_process(&self) -> Result<()> {
        match &self.0 {
            Choice::Automatic(_) => Ok(()),
            Choice::Named(queue) => queue.check_process(),
        }
    }

    /// The same device, with its work on a side queue.
    pub(crate) fn side(&self, index: usize) -> Self {
        Self(Choice::Named(self.queue().side(index)))
    }

    /// Whether kernels here can use memory of `other`.
    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        self.engine().ordinal() == other.engine().ordinal()
    }

    /// The body of a public call. Whether it succeeds, fails or panics, its launches finish first,
    /// so none of them outlives a borrow.
    pub(crate) fn call<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.queue().check_process()?;
        let result = catch_unwind(AssertUnwindSafe(body));
        let finished = self.queue().synchronize();
        result
            .unwrap_or_else(|panic| resume_unwind(panic))
            .and_then(|value| finished.map(|()| value))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
