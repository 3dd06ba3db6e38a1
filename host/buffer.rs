//! Typed device memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use gpu_kernels::device::Span;

use crate::backend::{ALIGNMENT, Allocation};
use crate::{BufferSlice, Device, Element, Result};

/// An array on a [`Device`]. It does not change once it is made.
///
/// ```
/// use warpwright::{Buffer, Device};
///
/// let buffer = Buffer::new(&Device::auto(), [1_u32, 2, 3])?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 3]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub struct Buffer<T> {
    device: Device,
    block: Option<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download()
    }

    /// Copies the elements into `destination`; see [`BufferSlice::download_into`].
    pub fn download_into(&self, destination: &mut [T]) -> Result<()> {
        self.whole().download_into(destination)
    }

    /// The elements in `range`, without a copy.
    ///
    /// # Errors
    ///
    /// The range must lie within the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T>> {
        self.whole().slice(range)
    }

    /// The address of the first element on the GPU, or `None` on the CPU. Your own kernels may read
    /// there, and must have finished before the buffer is dropped.
    pub fn address(&self) -> Option<u64> {
        self.whole().address()
    }

    /// The elements without a copy on the CPU, or `None` on a GPU.
    ///
    /// ```
    /// let buffer = warpwright::Buffer::new(&warpwright::Device::cpu(), [1, 2])?;
    /// assert_eq!(buffer.as_slice(), Some(&[1, 2][..]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn as_slice(&self) -> Option<&[T]> {
        let on_host = self.device.engine().is_cpu();
        // SAFETY: the CPU's buffers are host memory, which is filled and does not change.
        on_host.then(|| unsafe { std::slice::from_raw_parts(self.span().start(), self.len) })
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl<T: Copy> Buffer<T> {
    /// A buffer of arbitrary bytes, which the caller fills before anything reads it.
    pub(crate) fn unfilled(device: &Device, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let bytes = len.saturating_mul(size_of::<T>());
        let block = if bytes == 0 { None } else { Some(device.queue().allocate(bytes)?) };
        Ok(Self { device: device.clone(), block, len, element: PhantomData })
    }

    pub(crate) fn empty(device: &Device) -> Self {
        Self { device: device.clone(), block: None, len: 0, element: PhantomData }
    }

    pub(crate) fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let buffer = Self::unfilled(device, len)?;
        buffer.fill_bytes(0)?;
        Ok(buffer)
    }

    pub(crate) fn upload(device: &Device, data: &[T]) -> Result<Self> {
        let buffer = Self::unfilled(device, data.len())?;
        // SAFETY: the buffer is new, and as long as the data.
        unsafe {
            device.queue().upload(
                Span::new(data.as_ptr().cast_mut(), data.len()).cast(),
                buffer.span().cast(),
            )
        }?;
        Ok(buffer)
    }

    pub(crate) fn fill_bytes(&self, byte: u8) -> Result<()> {
        // SAFETY: the span is this buffer's. Only buffers that no user holds are written to.
        unsafe { self.device.queue().fill(self.span().cast(), byte) }
    }

    /// A copy of `elements`, on their device.
    pub(crate) fn copy_of(elements: BufferSlice<'_, T>) -> Result<Self> {
        Self::joined(elements.device(), &[elements])
    }

    /// A copy of some `parts` that are on `device`, one after another.
    pub(crate) fn joined(device: &Device, parts: &[BufferSlice<'_, T>]) -> Result<Self> {
        let buffer = Self::unfilled(device, parts.iter().map(BufferSlice::len).sum())?;
        let mut at = 0;
        for part in parts {
            let (from, to) = (part.on(device)?.span(), buffer.span().part(at, part.len()));
            // SAFETY: both spans are live and equally long, and the buffer is new.
            unsafe { device.queue().copy(from.cast(), to.cast()) }?;
            at += part.len();
        }
        Ok(buffer)
    }

    /// A copy of `elements`, which may be on any device, in host memory that the kernels of `device` read.
    pub(crate) fn pinned_copy(device: &Device, elements: BufferSlice<'_, T>) -> Result<Self> {
        let len = elements.len();
        let bytes = elements.len() * size_of::<T>();
        let block = if bytes == 0 { None } else { Some(device.queue().allocate_pinned(bytes)?) };
        let buffer = Self { device: device.clone(), block, len, element: PhantomData };
        // SAFETY: the buffer is new, in host memory, and as long as the elements.
        unsafe { elements.download_to(buffer.span().start()) }.map(|()| buffer)
    }

    pub(crate) fn whole(&self) -> BufferSlice<'_, T> {
        // SAFETY: the span is this buffer's, and its maker filled it.
        unsafe { BufferSlice::new(&self.device, self.span()) }
    }

    pub(crate) fn download(&self) -> Result<Vec<T>> {
        self.whole().download()
    }

    /// The same memory, as bytes.
    #[doc(hidden)]
    pub fn into_bytes(mut self) -> Buffer<u8> {
        let device = self.device.clone();
        let len = self.len * size_of::<T>();
        Buffer { device, block: self.block.take(), len, element: PhantomData }
    }

    /// Drops the elements from `len` on. Their memory stays with the buffer.
    pub(crate) fn truncate(mut self, len: usize) -> Self {
        self.len = self.len.min(len);
        self
    }

    /// As [`truncate`](Self::truncate), but gives the memory back if over half would be idle.
    pub(crate) fn shrink(self, len: usize) -> Result<Self> {
        let is_wasteful = (self.len.saturating_sub(2 * len)) * size_of::<T>() > ALIGNMENT;
        let buffer = self.truncate(len);
        if is_wasteful { Self::copy_of(buffer.whole()) } else { Ok(buffer) }
    }

    pub(crate) fn span(&self) -> Span<T> {
        // Even an empty buffer is aligned for any type that its bytes are read as.
        let start = self
            .block
            .as_ref()
            .map_or(std::ptr::without_provenance_mut(ALIGNMENT), Allocation::start);
        Span::new(start.cast(), self.len)
    }
}

impl Device {
    /// Drops `buffers` without waiting. Their memory is used again only after the work that is now queued
    /// on `streams`.
    ///
    /// # Safety
    ///
    /// The streams are alive for as long as `owner` is, and they and the buffers are on this device's GPU.
    #[doc(hidden)]
    pub unsafe fn drop_after(
        &self,
        streams: &[*mut c_void],
        owner: Box<dyn Send>,
        buffers: Vec<Buffer<u8>>,
    ) {
        // SAFETY: the caller's contract.
        let fence = unsafe { self.queue().fence(streams, owner) };
        for mut buffer in buffers {
            buffer.block.iter_mut().for_each(|block| block.guard(fence.clone()));
        }
    }

    /// Waits for earlier launches and copies `span` to the host.
    ///
    /// # Safety
    ///
    /// `span` is live memory of this device, and holds valid elements.
    pub(crate) unsafe fn download<T: Copy>(&self, span: Span<T>) -> Result<Vec<T>> {
        // SAFETY: the caller's contract.
        unsafe { BufferSlice::new(self, span) }.download()
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.device.queue().pool().release(block);
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).field("device", &self.device).finish()
    }
}
