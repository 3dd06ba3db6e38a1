//! An open device.

use pyo3::prelude::*;

use crate::error::Result;
use crate::threads::detached;

/// The CPU, or the GPU with an ordinal.
#[pyclass(frozen, from_py_object, module = "warpwright._native")]
#[derive(Clone)]
pub struct Device {
    pub open: warpwright::Device,
    #[pyo3(get)]
    pub ordinal: Option<u16>,
}

impl Device {
    pub fn cpu() -> Self {
        Self { open: warpwright::Device::cpu(), ordinal: None }
    }
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python<'_>, ordinal: Option<u16>) -> Result<Self> {
        let open = match ordinal {
            Some(number) => detached(py, || Ok(warpwright::Device::cuda(number.into())?))?,
            None => warpwright::Device::cpu(),
        };
        Ok(Self { open, ordinal })
    }

    #[getter]
    fn name(&self, py: Python<'_>) -> Result<String> {
        detached(py, || Ok(self.open.name()))
    }

    fn trim(&self, py: Python<'_>) {
        py.detach(|| self.open.trim());
    }
}
