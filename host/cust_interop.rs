//! Working with a program's own `cust` buffers and streams.

use std::ptr;
use std::sync::Arc;

use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use gpu_kernels::device::Span;

use crate::backend::LentStream;
use crate::error::check_length;
use crate::input::{Foreign, Sealed, Source};
use crate::{Buffer, DeviceOptions, Element, Input, Result};

fn span_of<T: Element + DeviceCopy>(buffer: &DeviceBuffer<T>) -> Span<T> {
    let start = buffer.as_device_ptr().as_raw() as usize;
    Span::new(ptr::without_provenance_mut(start), buffer.len())
}

impl<T: Element + DeviceCopy> Input<T> for DeviceBuffer<T> {}

impl<T: Element + DeviceCopy> Sealed<T> for DeviceBuffer<T> {
    fn source(&self) -> Source<'_, T> {
        // SAFETY: the span is that of this buffer, which is borrowed.
        Source::Foreign(unsafe { Foreign::new(span_of(self)) })
    }
}

impl<T: Element + DeviceCopy> Buffer<T> {
    /// The [address](Self::address) of the elements, as `cust` takes it.
    pub fn as_device_ptr(&self) -> Option<DevicePointer<T>> {
        self.address().map(DevicePointer::from_raw)
    }

    /// Copies the elements into a `cust` buffer of the same length, on the same GPU.
    pub fn copy_to(&self, destination: &mut DeviceBuffer<T>) -> Result<()> {
        check_length("elements in the destination", destination.len(), self.len())?;
        let queue = self.device().queue();
        let to = span_of(destination).cast();
        self.device().call(|| {
            queue.adopt(to)?;
            // SAFETY: both spans are live in this context and equally long, and one is exclusive.
            unsafe { queue.copy(self.span().cast(), to) }
        })
    }
}

impl DeviceOptions {
    /// Runs every call after the work already queued on the caller's stream. The stream must
    /// belong to the primary context of the chosen GPU, which is the one that
    /// `cust::context::Context::new` gives. The CPU ignores it.
    pub fn stream(mut self, stream: Arc<cust::stream::Stream>) -> Self {
        // SAFETY: the stream lives as long as its owner.
        self.stream = Some(unsafe { LentStream::new(stream.as_inner().cast(), stream) });
        self
    }
}
