//! The CUDA back end.

mod context;
mod driver;
mod interop;
mod modules;
mod transfer;

use std::ptr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use context::Context;
use cust::sys::{CUdevice_attribute as Attribute, CUstream};
use driver::driver;
use gpu_kernels::device::{Entry, Span};
use modules::Modules;
use transfer::Staging;

use super::Shape;
use crate::device::DeviceOptions;
use crate::error::{Error, Result};

const _: () = assert!(
    size_of::<usize>() == 8 && cfg!(target_endian = "little"),
    "kernel parameters must have the same layout on the host and on the GPU"
);

/// A stream that does not wait for the default stream.
const NON_BLOCKING: u32 = 1;

/// One GPU, and the stream that its work goes to.
pub(crate) struct Cuda {
    pub ordinal: usize,
    pub name: String,
    pub multiprocessors: usize,
    pub total_memory: usize,
    stream: CUstream,
    /// The owner of `stream`, if it is the caller's.
    borrowed_stream: Option<Arc<cust::stream::Stream>>,
    modules: Mutex<Modules>,
    /// The first launch that failed. It may have left a change half made, so no kernel runs after it.
    fault: OnceLock<Error>,
    /// Idle staging memory: as many as there have been large transfers at once.
    staging: Mutex<Vec<Staging>>,
    /// Last, so that it is dropped last.
    context: Context,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current, and
// every method binds it.
unsafe impl Send for Cuda {}
// SAFETY: as above; the driver locks its own state.
unsafe impl Sync for Cuda {}

fn address(span: Span<u8>) -> u64 {
    span.start().addr() as u64
}

impl Cuda {
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let context = Context::retain(options.ordinal)?;
        let name = context.name()?;
        let major = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        driver::check_capability(&name, (major, minor))?;
        Ok(Self {
            ordinal: options.ordinal,
            name,
            multiprocessors: context
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                as usize,
            total_memory: context.total_memory()?,
            stream: Self::stream(&context, options)?,
            borrowed_stream: options.stream.clone(),
            modules: Mutex::default(),
            fault: OnceLock::new(),
            staging: Mutex::default(),
            context,
        })
    }

    fn stream(context: &Context, options: &DeviceOptions) -> Result<CUstream> {
        let _bound = context.bind()?;
        let Some(stream) = &options.stream else {
            let mut stream = ptr::null_mut();
            // SAFETY: the call writes one handle.
            return unsafe { driver!(cuStreamCreate(&mut stream, NON_BLOCKING)) }.map(|()| stream);
        };
        let mut owner = ptr::null_mut();
        // SAFETY: the stream is alive, and the call writes one handle.
        unsafe { driver!(cuStreamGetCtx(stream.as_inner(), &mut owner)) }?;
        if owner != context.raw() {
            let ordinal = options.ordinal;
            return Err(Error::invalid(format!(
                "the stream is not in the primary context of GPU {ordinal}"
            )));
        }
        Ok(stream.as_inner())
    }

    pub fn allocate(&self, bytes: usize) -> Result<Option<*mut u8>> {
        if bytes > self.total_memory {
            return Ok(None);
        }
        let (_bound, mut address) = (self.context.bind()?, 0);
        // SAFETY: the call writes one address.
        match unsafe { driver!(cuMemAlloc_v2(&mut address, bytes)) } {
            Err(Error::Cuda { code: driver::OUT_OF_MEMORY, .. }) => Ok(None),
            result => result.map(|()| Some(ptr::without_provenance_mut(address as usize))),
        }
    }

    pub unsafe fn free(&self, start: *mut u8) {
        let _bound = self.context.bind();
        _ = self.synchronize();
        // SAFETY: the caller's contract, and no launch is using the memory any more.
        _ = unsafe { driver!(cuMemFree_v2(start.addr() as u64)) };
    }

    pub unsafe fn fill(&self, span: Span<u8>, byte: u8) -> Result<()> {
        if span.is_empty() {
            return Ok(());
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemsetD8Async(address(span), byte, span.len(), self.stream)) }
    }

    pub fn synchronize(&self) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the stream is alive.
        unsafe { driver!(cuStreamSynchronize(self.stream)) }
    }

    pub unsafe fn launch<K: Entry>(&self, kernel: &K, shape: Shape) -> Result<()> {
        self.check_fault()?;
        let _bound = self.context.bind()?;
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let function = modules.function(K::MODULE, K::NAME)?;
        drop(modules);
        let mut parameters = [ptr::from_ref(kernel).cast_mut().cast()];
        let Shape { blocks, threads, shared_bytes } = shape;
        let blocks =
            u32::try_from(blocks).expect("launches are planned with fewer than 2^31 blocks");
        // SAFETY: the entry takes one `K`, which the driver copies, and the caller vouches for it.
        unsafe {
            driver!(cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                self.stream,
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
        .inspect_err(|error| _ = self.fault.set(error.clone()))
    }

    pub fn check_fault(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _bound = self.context.bind();
        _ = self.synchronize();
        // These need the context to be current as they go.
        self.modules = Mutex::default();
        self.staging = Mutex::default();
        if self.borrowed_stream.take().is_none() {
            // SAFETY: the stream is this device's own, and idle.
            _ = unsafe { driver!(cuStreamDestroy_v2(self.stream)) };
        }
    }
}
