//! The current CUDA streams of PyTorch and CuPy.

use std::ffi::c_void;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// `warpwright._arrays.Stream`: a stream, and the object that keeps it alive.
#[derive(FromPyObject)]
pub struct CallerStream(usize, #[allow(dead_code, reason = "it is only held")] Py<PyAny>);

fn arrays(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("warpwright._arrays").map(Bound::unbind))?.bind(py))
}

impl CallerStream {
    /// The current stream on `gpu` of the library that lends `array`.
    pub fn of(array: &Bound<'_, PyAny>, gpu: i32) -> PyResult<Self> {
        let py = array.py();
        arrays(py)?.call_method1(intern!(py, "stream_of"), (array, gpu))?.extract()
    }

    /// The streams on `gpu` that are taken to read a result which is made now.
    pub fn readers(py: Python<'_>, gpu: u16) -> PyResult<Vec<Self>> {
        arrays(py)?.call_method1(intern!(py, "reading_streams"), (gpu,))?.extract()
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}
