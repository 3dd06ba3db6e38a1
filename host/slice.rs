//! Borrowed device memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use gpu_kernels::device::Span;

use crate::error::check_length;
use crate::{Backend, Device, Error, Result, reserve};

/// A type that a [`Buffer`](crate::Buffer) can hold: numbers, `bool`, and any other
/// `bytemuck::NoUninit` type.
pub trait Element: bytemuck::NoUninit + Send + Sync {}

impl<T: bytemuck::NoUninit + Send + Sync> Element for T {}

/// A borrowed array on a [`Device`]: part of a [`Buffer`](crate::Buffer), or GPU memory that other
/// code [lends](Self::from_raw_parts). It is an [`Input`](crate::Input) to any bulk call.
///
/// ```
/// use warpwright::{Buffer, Device};
///
/// let buffer = Buffer::new(&Device::auto(), [1_u32, 2, 3, 4])?;
/// let mut middle = [0; 2];
/// buffer.slice(1..3)?.download_into(&mut middle)?;
/// assert_eq!(middle, [2, 3]);
/// # Ok::<(), warpwright::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct BufferSlice<'a, T> {
    device: &'a Device,
    span: Span<T>,
    /// Whether other CUDA code owns it, and may have queued writes to it.
    is_lent: bool,
    elements: PhantomData<&'a [T]>,
}

impl<'a, T: Element> BufferSlice<'a, T> {
    /// Lends the library `len` elements of GPU memory at `address`, such as a tensor of cudarc,
    /// candle or PyTorch. Nothing is copied.
    ///
    /// A call that reads them first waits for all work on that GPU. If the device has
    /// [your stream](crate::DeviceOptions::raw_stream), it waits only for that and the default one.
    ///
    /// # Safety
    ///
    /// The memory stays allocated for `'a`. Once a call has waited as above, it holds `len` valid
    /// elements, and nothing writes to it until the call returns.
    ///
    /// # Errors
    ///
    /// The address must be aligned for `T`, and on the GPU of `device`.
    pub unsafe fn from_raw_parts(device: &'a Device, address: u64, len: usize) -> Result<Self> {
        if len == 0 {
            // SAFETY: there are no elements.
            return Ok(unsafe { Self::new(device, Span::EMPTY) });
        }
        let bytes = (len as u64).checked_mul(size_of::<T>() as u64);
        let fits = bytes.and_then(|bytes| address.checked_add(bytes)).is_some();
        if !fits || !address.is_multiple_of(align_of::<T>() as u64) {
            return Err(Error::invalid(format!(
                "{address:#x} is not the address of {len} elements that are aligned to {} bytes",
                align_of::<T>()
            )));
        }
        let span = Span::new(std::ptr::without_provenance_mut(address as usize), len);
        device.queue().check_memory(span.cast())?;
        Ok(Self { device, span, is_lent: true, elements: PhantomData })
    }

    /// Waits for `stream`. Calls that read the result then wait for no other work of the GPU.
    ///
    /// # Safety
    ///
    /// The stream is alive and on the same GPU, and all writes to the elements end before its work does.
    #[doc(hidden)]
    pub unsafe fn after_stream(self, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's contract.
        unsafe { self.device.queue().wait_for_stream(stream) }?;
        Ok(Self { is_lent: false, ..self })
    }

    /// The elements in `range`.
    ///
    /// # Errors
    ///
    /// The range must lie within this slice.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len() as u128,
        };
        if start > end || end > self.len() as u128 {
            return Err(Error::invalid(format!(
                "the range {start}..{end} does not lie within {} elements",
                self.len()
            )));
        }
        Ok(self.part(start as usize, (end - start) as usize))
    }

    /// The address of the first element on the GPU, or `None` on the CPU. Your own kernels may read
    /// there, and must have finished before the owner of the memory is dropped.
    pub fn address(&self) -> Option<u64> {
        (self.device.backend() == Backend::Cuda).then(|| self.span.start().addr() as u64)
    }

    /// Copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download()
    }

    /// Copies the elements into `destination`, which must be as long. For a large result, memory
    /// that is used again is several times as fast as a new vector.
    pub fn download_into(&self, destination: &mut [T]) -> Result<()> {
        check_length("elements in the destination", destination.len(), self.len())?;
        // SAFETY: the destination has room, and is borrowed exclusively.
        unsafe { self.download_to(destination.as_mut_ptr()) }
    }
}

impl<'a, T> BufferSlice<'a, T> {
    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.device
    }
}

impl<'a, T: Copy> BufferSlice<'a, T> {
    /// # Safety
    ///
    /// `span` is memory that the kernels of `device` can read for `'a`, after its earlier work.
    pub(crate) unsafe fn new(device: &'a Device, span: Span<T>) -> Self {
        Self { device, span, is_lent: false, elements: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.is_empty()
    }

    pub(crate) fn span(&self) -> Span<T> {
        self.span
    }

    pub(crate) fn part(&self, from: usize, len: usize) -> Self {
        assert!(from + len <= self.len());
        Self { span: self.span.part(from, len), ..*self }
    }

    /// The same elements, once the kernels of `device` can read them.
    pub(crate) fn on<'b>(self, device: &'b Device) -> Result<BufferSlice<'b, T>>
    where
        'a: 'b,
    {
        if !device.shares_memory_with(self.device) {
            return Err(Error::WrongDevice);
        }
        if self.is_lent {
            device.queue().adopt(self.span.cast())?;
        }
        // SAFETY: the memory is this slice's, and has been waited for.
        Ok(unsafe { BufferSlice::new(device, self.span) })
    }

    /// Waits for earlier launches, and copies the elements to the host.
    pub(crate) fn download(&self) -> Result<Vec<T>> {
        let mut data = reserve::with_capacity(self.len())?;
        // SAFETY: the vector has room for the elements, which are valid.
        unsafe {
            self.download_to(data.as_mut_ptr())?;
            data.set_len(self.len());
        }
        Ok(data)
    }

    pub(crate) unsafe fn download_to(&self, destination: *mut T) -> Result<()> {
        let (from, to) = (self.on(self.device)?.span, Span::new(destination, self.len()));
        // SAFETY: this slice is live, and the caller has room for it.
        unsafe { self.device.queue().download(from.cast(), to.cast()) }
    }
}

impl<T: Copy> fmt::Debug for BufferSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferSlice")
            .field("len", &self.len())
            .field("device", self.device)
            .finish()
    }
}
