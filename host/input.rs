//! Arrays that a call can read, wherever they are.

use std::marker::PhantomData;
use std::ops::Range;

use gpu_kernels::device::Span;

use crate::{Buffer, BufferSlice, Device, Element, Result};

/// An array of `T` that a bulk call can read: a slice, array or `Vec` on the host, a [`Buffer`] or
/// [`BufferSlice`], with the `cuda` feature a `cust::memory::DeviceBuffer`, or a reference to any of these.
///
/// Host data is uploaded for the call; the CPU reads it in place. The trait is sealed.
pub trait Input<T: Element>: Sealed<T> {}

pub trait Sealed<T> {
    fn source(&self) -> Source<'_, T>;
}

#[derive(Clone, Copy)]
pub enum Source<'a, T> {
    Host(&'a [T]),
    Device(BufferSlice<'a, T>),
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    Foreign(Foreign<'a, T>),
}

/// CUDA memory that someone else owns, on a GPU that is not yet known.
#[derive(Clone, Copy)]
pub struct Foreign<'a, T>(Span<T>, PhantomData<&'a [T]>);

#[cfg(feature = "cuda")]
impl<T> Foreign<'_, T> {
    /// # Safety
    ///
    /// The span stays allocated while this lives.
    pub(crate) unsafe fn new(span: Span<T>) -> Self {
        Self(span, PhantomData)
    }
}

impl<'a, T: Copy> Source<'a, T> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Host(slice) => slice.len(),
            Self::Device(slice) => slice.len(),
            Self::Foreign(foreign) => foreign.0.len(),
        }
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len());
        match self {
            Self::Host(slice) => Self::Host(&slice[range]),
            Self::Device(slice) => Self::Device(slice.part(range.start, range.len())),
            Self::Foreign(Foreign(span, owner)) => {
                Self::Foreign(Foreign(span.part(range.start, range.len()), owner))
            }
        }
    }

    /// The same elements: `Device` if the kernels of `device` can read them where they lie, after
    /// waiting for their owner, and otherwise `Host`.
    pub(crate) fn in_place(self, device: &'a Device) -> Result<Self> {
        let span = match self {
            Self::Host(slice) if device.engine().is_cpu() => {
                Span::new(slice.as_ptr().cast_mut(), slice.len())
            }
            Self::Host(_) => return Ok(self),
            Self::Device(slice) => return slice.on(device).map(Self::Device),
            Self::Foreign(Foreign(span, _)) => device.queue().adopt(span.cast()).map(|()| span)?,
        };
        // SAFETY: the memory is borrowed for `'a`, and is the device's.
        Ok(Self::Device(unsafe { BufferSlice::new(device, span) }))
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
    [] Buffer<T> => |buffer| Source::Device(buffer.whole());
    [] BufferSlice<'_, T> => |slice| Source::Device(*slice);
    [I: Input<T> + ?Sized] &I => |input| (**input).source();
}

impl<T: Element> Buffer<T> {
    /// Copies `data` to `device`.
    pub fn new(device: &Device, data: impl Input<T>) -> Result<Self> {
        device.call(|| device.stage(&data)?.into_buffer())
    }

    /// Copies `data` to pinned host memory, which the kernels of `device` read over the bus. That suits a
    /// large array of which each call reads a little, such as a graph's features. It takes no device memory.
    ///
    /// ```
    /// # use warpwright::{Buffer, Device};
    /// let device = Device::auto();
    /// let buffer = Buffer::pinned(&device, [1.5_f32, 2.5])?;
    /// assert_eq!((buffer.to_vec()?, device.memory_in_use()), (vec![1.5, 2.5], 0));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn pinned(device: &Device, data: impl Input<T>) -> Result<Self> {
        let source = data.source();
        let cpu = Device::cpu();
        let holder = if matches!(source, Source::Host(_)) { &cpu } else { device };
        device.call(|| Self::pinned_copy(device, holder.stage_source(source)?.whole()))
    }
}

/// An input that kernels can read, for as long as this lives.
pub(crate) enum Staged<'a, T> {
    InPlace(BufferSlice<'a, T>),
    Uploaded(Buffer<T>),
}

impl<T: Copy> Staged<'_, T> {
    /// The elements. Kernels must not write to them.
    pub fn whole(&self) -> BufferSlice<'_, T> {
        match self {
            Self::InPlace(slice) => *slice,
            Self::Uploaded(buffer) => buffer.whole(),
        }
    }

    pub fn span(&self) -> Span<T> {
        self.whole().span()
    }

    pub fn len(&self) -> usize {
        self.whole().len()
    }

    /// A buffer of the caller's own with the same elements.
    pub fn into_buffer(self) -> Result<Buffer<T>> {
        match self {
            Self::InPlace(slice) => Buffer::copy_of(slice),
            Self::Uploaded(buffer) => Ok(buffer),
        }
    }
}

impl Device {
    pub(crate) fn stage<'a, T: Element>(
        &'a self,
        input: &'a (impl Input<T> + ?Sized),
    ) -> Result<Staged<'a, T>> {
        self.stage_source(input.source())
    }

    pub(crate) fn stage_source<'a, T: Element>(
        &'a self,
        source: Source<'a, T>,
    ) -> Result<Staged<'a, T>> {
        match source.in_place(self)? {
            Source::Host(slice) => Buffer::upload(self, slice).map(Staged::Uploaded),
            Source::Device(slice) => Ok(Staged::InPlace(slice)),
            Source::Foreign(_) => unreachable!("foreign memory has been adopted"),
        }
    }
}
