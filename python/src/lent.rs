//! Arrays that other libraries lend by DLPack, for the length of a call.
//!
//! By DLPack's stream rule, an array on a GPU is ready after the work on its library's current stream. A
//! call waits for that stream, and for no other.

use std::ffi::c_void;

use dlpark::DlpackElement;
use dlpark::ffi::{DLDataType, DLDevice, DLDeviceType};
use dlpark::python::consumer::stream::{self, DlpackStream, StreamArg};
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use warpwright::{BufferSlice, Element, Input};

use crate::device::Device;
use crate::error::{Result, invalid};
use crate::streams::CallerStream;

/// Tells a producer that it need not order its work before any stream.
struct NoOrdering;

// SAFETY: `Lent::input` waits for the producer's stream itself.
unsafe impl DlpackStream for NoOrdering {
    fn as_python_arg(&self, _py: Python<'_>, device: DLDevice) -> PyResult<StreamArg> {
        let is_gpu = matches!(device.device_type, DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED);
        Ok(if is_gpu { stream::no_sync() } else { stream::none() })
    }

    unsafe fn wait_for_producer(&self, _device: DLDevice, _stream: *mut c_void) -> PyResult<bool> {
        Ok(true)
    }
}

/// A contiguous array of one dimension. It must be dropped with the GIL held.
pub struct Lent {
    _tensor: ImportedDlpack,
    address: usize,
    len: usize,
    dtype: DLDataType,
    /// The stream that writes the array, or `None` if it is on the host.
    stream: Option<CallerStream>,
}

// SAFETY: a shared reference gives no access to the tensor, only to the numbers that were copied from it.
unsafe impl Sync for Lent {}

impl<'py> FromPyObject<'_, 'py> for Lent {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let stream =
            (!object.is_instance_of::<PyCapsule>()).then_some::<&dyn DlpackStream>(&NoOrdering);
        let imported = match from_dlpack(object, stream, None) {
            // A producer from before DLPack 1.0 does not take the argument for its version.
            Err(error) if error.is_instance_of::<PyTypeError>(object.py()) => {
                from_dlpack(object.call_method0("__dlpack__")?.as_borrowed(), None, None)?
            }
            imported => imported?,
        };
        let tensor = imported.validate().map_err(invalid)?;
        if tensor.ndim() != 1
            || tensor.num_elements() > 1 && !tensor.is_compact().map_err(invalid)?
        {
            return Err(invalid("expected a contiguous array of one dimension").into());
        }
        let producer = match tensor.device().device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                Some(CallerStream::of(&object, tensor.device().device_id)?)
            }
            _ => return Err(invalid("expected an array on the CPU or on a CUDA device").into()),
        };
        let address = tensor.data_ptr().expose_provenance() + tensor.byte_offset() as usize;
        let len = tensor.num_elements();
        let dtype = tensor.dtype();
        Ok(Self { _tensor: imported, address, len, dtype, stream: producer })
    }
}

impl Lent {
    /// Whether the elements are of type `T`.
    pub fn holds<T: DlpackElement>(&self) -> bool {
        self.dtype.is::<T>()
    }

    /// The elements, for a call on `device`.
    pub fn input<'a, T: Element + DlpackElement>(
        &'a self,
        device: &'a Device,
    ) -> Result<Box<dyn Input<T> + 'a>> {
        if !self.holds::<T>() {
            let name = std::any::type_name::<T>();
            return Err(PyTypeError::new_err(format!("expected an array of {name}")).into());
        }
        let start: *const T = std::ptr::with_exposed_provenance(self.address);
        Ok(match &self.stream {
            _ if self.len == 0 => Box::new([]),
            None if !start.is_aligned() => {
                return Err(invalid("the array is not aligned for its type"));
            }
            // SAFETY: the tensor has so many numbers there while it is held. Another thread may write to
            // them, as it may during NumPy's own calls, so a caller that relies on two reads agreeing
            // must copy them first.
            None => Box::new(unsafe { std::slice::from_raw_parts(start, self.len) }),
            // SAFETY: as above, and the stream is held. It is on the array's GPU, which the first call
            // checks to be the device's.
            Some(stream) => Box::new(unsafe {
                BufferSlice::<T>::from_raw_parts(&device.open, self.address as u64, self.len)?
                    .after_stream(stream.handle())?
            }),
        })
    }
}
