//! Results that other libraries take by DLPack, without a copy.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dlpark::ffi::{DLDataType, DLDevice};
use dlpark::metadata::Dynamic;
use dlpark::python::ExportRequest;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::prelude::*;
use warpwright::{Buffer, Element};

use crate::device::Device;
use crate::error::{Result, invalid};
use crate::lent::Lent;
use crate::streams::CallerStream;
use crate::threads::detached;

/// The memory of one call's results, which is freed when the last of them is let go of.
pub struct Owner {
    memory: Mutex<Memory>,
    device: Device,
    /// On a GPU, once a result has been taken: the streams whose kernels may read it.
    readers: OnceLock<Vec<CallerStream>>,
}

#[derive(Default)]
struct Memory {
    buffers: Vec<Buffer<u8>>,
    downloads: Vec<Box<dyn Send>>,
}

impl Owner {
    pub fn new(device: &Device) -> Arc<Self> {
        let device = device.clone();
        Arc::new(Self { memory: Mutex::default(), device, readers: OnceLock::new() })
    }

    /// The elements of `buffer`, read as `dtype` of the same size. They are copied if this is on the CPU and
    /// they are not.
    pub fn array<T: Element>(
        self: &Arc<Self>,
        buffer: Buffer<T>,
        dtype: DLDataType,
    ) -> Result<Array> {
        assert_eq!(dtype.element_size(), size_of::<T>());
        let len = buffer.len();
        let memory = || self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let in_place = match buffer.as_slice() {
            Some(elements) => Some(elements.as_ptr().expose_provenance()),
            None => self.device.ordinal.and(buffer.address()).map(|address| address as usize),
        };
        let address = if let Some(address) = in_place {
            memory().buffers.push(buffer.into_bytes());
            address
        } else {
            let mut elements = buffer.to_vec()?;
            let address = elements.as_mut_ptr().expose_provenance();
            memory().downloads.push(Box::new(elements));
            address
        };
        Ok(Array { owner: Arc::clone(self), address, len, dtype })
    }
}

impl Drop for Owner {
    /// A consumer lets go of an array while kernels that read it are still queued. So its memory is used
    /// again only after them.
    fn drop(&mut self) {
        let Some(readers) = self.readers.take() else { return };
        let streams = Vec::from_iter(readers.iter().map(CallerStream::handle));
        let memory = self.memory.get_mut().unwrap_or_else(PoisonError::into_inner);
        let buffers = std::mem::take(&mut memory.buffers);
        // SAFETY: the readers hold the streams, and those and the buffers are on the device's GPU.
        unsafe { self.device.open.drop_after(&streams, Box::new(readers), buffers) };
    }
}

/// A complete array of one dimension.
#[pyclass(frozen, module = "warpwright._native")]
#[derive(Clone)]
pub struct Array {
    owner: Arc<Owner>,
    address: usize,
    len: usize,
    dtype: DLDataType,
}

impl Array {
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len);
        let address = self.address + range.start * self.dtype.element_size();
        Self { address, len: range.len(), ..self.clone() }
    }

    fn device(&self) -> DLDevice {
        self.owner.device.ordinal.map_or(DLDevice::CPU, |ordinal| DLDevice::cuda(ordinal.into()))
    }

    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let layout = Dynamic::new(vec![self.len as i64], vec![1_i64]);
        let mut tensor = layout.initialize_as::<M>(Arc::clone(&self.owner)).map_err(invalid)?;
        let address = if self.len == 0 { 0 } else { self.address };
        let data: *mut c_void = std::ptr::with_exposed_provenance_mut(address);
        tensor.set_data(data).set_dtype(self.dtype).set_device(self.device());
        // SAFETY: the tensor holds the owner of its elements, which Rust does not read again.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl Array {
    /// The call that made the elements has ended, so no stream needs to wait.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        if let Some(gpu) = self.owner.device.ordinal
            && self.owner.readers.get().is_none()
        {
            _ = self.owner.readers.set(CallerStream::readers(py, gpu)?);
        }
        request.export_zero_copy(
            py,
            self.device(),
            DlpackFlags::empty(),
            || self.export(),
            || self.export(),
        )
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device().device_type.0, self.device().device_id)
    }
}

/// A copy of some bytes in pinned host memory, which the kernels of `device` read as their own.
#[pyfunction]
pub fn pinned(py: Python<'_>, device: Device, data: Lent) -> Result<Array> {
    let buffer = detached(py, || Ok(Buffer::pinned(&device.open, &*data.input::<u8>(&device)?)?))?;
    Owner::new(&device).array(buffer, DLDataType::U8)
}
