//! Arrays that a call can read, wherever they are.

use std::marker::PhantomData;

use gpu_kernels::device::Span;

use crate::buffer::{Buffer, Element};
use crate::device::Device;
use crate::error::{Error, Result};

/// An array of `T` that a bulk call can read: a slice, array or `Vec` on the host, a [`Buffer`],
/// with the `cuda` feature a `cust::memory::DeviceBuffer`, or a reference to any of these.
///
/// Host data is uploaded for the call; the CPU reads it in place. The trait is sealed.
pub trait Input<T: Element>: Sealed<T> {}

pub trait Sealed<T> {
    fn source(&self) -> Source<'_, T>;
}

#[derive(Clone, Copy)]
pub enum Source<'a, T> {
    Host(&'a [T]),
    Device(&'a Buffer<T>),
    /// CUDA memory that someone else owns.
    #[cfg(feature = "cuda")]
    Foreign(Span<T>),
}

impl<T: Copy> Source<'_, T> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Host(slice) => slice.len(),
            Self::Device(buffer) => buffer.len(),
            #[cfg(feature = "cuda")]
            Self::Foreign(span) => span.len(),
        }
    }
}

macro_rules! inputs {
    ($([$($generics:tt)*] $input:ty => |$this:ident| $source:expr;)*) => {$(
        impl<T: Element, $($generics)*> Input<T> for $input {}

        impl<T: Element, $($generics)*> Sealed<T> for $input {
            fn source(&self) -> Source<'_, T> {
                let $this = self;
                $source
            }
        }
    )*};
}

inputs! {
    [] [T] => |slice| Source::Host(slice);
    [const N: usize] [T; N] => |array| Source::Host(array);
    [] Vec<T> => |vector| Source::Host(vector);
    [] Buffer<T> => |buffer| Source::Device(buffer);
    [I: Input<T> + ?Sized] &I => |input| (**input).source();
}

/// An input that kernels can read, for as long as this lives.
pub(crate) struct Staged<'a, T> {
    span: Span<T>,
    uploaded: Option<Buffer<T>>,
    input: PhantomData<&'a [T]>,
}

impl<T: Copy> Staged<'_, T> {
    /// The elements. Kernels must not write to them.
    pub fn span(&self) -> Span<T> {
        self.span
    }

    pub fn len(&self) -> usize {
        self.span.len()
    }

    /// A buffer of the caller's own with the same elements.
    pub fn into_buffer(self, device: &Device) -> Result<Buffer<T>> {
        if let Some(buffer) = self.uploaded {
            return Ok(buffer);
        }
        let buffer = Buffer::unfilled(device, self.len())?;
        // SAFETY: both spans are live and equally long, and the buffer is new.
        unsafe { device.engine().copy(self.span.cast(), buffer.span().cast()) }?;
        Ok(buffer)
    }
}

impl Device {
    pub(crate) fn stage<'a, T: Element>(
        &self,
        input: &'a (impl Input<T> + ?Sized),
    ) -> Result<Staged<'a, T>> {
        self.stage_source(input.source())
    }

    pub(crate) fn stage_source<'a, T: Element>(
        &self,
        source: Source<'a, T>,
    ) -> Result<Staged<'a, T>> {
        let (span, uploaded) = match source {
            Source::Host(slice) if self.engine().is_cpu() => {
                (Span::new(slice.as_ptr().cast_mut(), slice.len()), None)
            }
            Source::Host(slice) => {
                let buffer = Buffer::upload(self, slice)?;
                (buffer.span(), Some(buffer))
            }
            Source::Device(buffer) if self.shares_memory_with(buffer.device()) => {
                (buffer.span(), None)
            }
            Source::Device(_) => return Err(Error::WrongDevice),
            #[cfg(feature = "cuda")]
            Source::Foreign(span) => {
                self.engine().adopt(span.cast())?;
                (span, None)
            }
        };
        Ok(Staged { span, uploaded, input: PhantomData })
    }
}
