//! Working with a program's own `cust` buffers.

use std::ptr;

use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::sys::{CUcontext, CUpointer_attribute};
use gpu_kernels::device::Span;

use super::driver::driver;
use super::{Cuda, address};
use crate::buffer::{Buffer, Element};
use crate::device::Backend;
use crate::error::{Error, Result, check_length};
use crate::input::{Input, Sealed, Source};
use crate::skiplist::Op;

fn span_of<T: Element + DeviceCopy>(buffer: &DeviceBuffer<T>) -> Span<T> {
    let start = buffer.as_device_ptr().as_raw() as usize;
    Span::new(ptr::without_provenance_mut(start), buffer.len())
}

// SAFETY: an operation is one byte, and holds no address.
unsafe impl DeviceCopy for Op {}

impl<T: Element + DeviceCopy> Input<T> for DeviceBuffer<T> {}

impl<T: Element + DeviceCopy> Sealed<T> for DeviceBuffer<T> {
    fn source(&self) -> Source<'_, T> {
        Source::Foreign(span_of(self))
    }
}

impl<T: Element + DeviceCopy> Buffer<T> {
    /// The address of the elements, for the caller's own kernels to read while the buffer lives.
    /// It is `None` on the CPU.
    pub fn as_device_ptr(&self) -> Option<DevicePointer<T>> {
        let on_gpu = self.device().backend() == Backend::Cuda;
        on_gpu.then(|| DevicePointer::from_raw(address(self.span().cast())))
    }

    /// Copies the elements into a `cust` buffer of the same length, on the same GPU.
    pub fn copy_to(&self, destination: &mut DeviceBuffer<T>) -> Result<()> {
        check_length("elements in the destination", destination.len(), self.len())?;
        let (engine, to) = (self.device().engine(), span_of(destination).cast());
        self.device().call(|| {
            engine.adopt(to)?;
            // SAFETY: both spans are live in this context and equally long, and one is exclusive.
            unsafe { engine.copy(self.span().cast(), to) }
        })
    }
}

impl Cuda {
    /// Checks that `span` belongs to this context. Unless the caller gave its own stream, and so
    /// orders the work itself, this also waits for whatever may still be writing there.
    pub fn adopt(&self, span: Span<u8>) -> Result<()> {
        if span.is_empty() {
            return Ok(());
        }
        let _bound = self.context.bind()?;
        let mut owner: CUcontext = ptr::null_mut();
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT;
        // SAFETY: the call writes one handle, and accepts any address.
        let known = unsafe {
            driver!(cuPointerGetAttribute((&raw mut owner).cast(), attribute, address(span)))
        };
        if known.is_err() || owner != self.context.raw() {
            return Err(Error::WrongDevice);
        }
        if self.borrowed_stream.is_some() {
            return Ok(());
        }
        // SAFETY: the context is current.
        unsafe { driver!(cuCtxSynchronize()) }
    }
}
