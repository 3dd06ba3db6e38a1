//! The crate's errors, as Python's usual exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOverflowError, PyRuntimeError, PyValueError,
};
use warpwright::Error;

pyo3::create_exception!(
    warpwright._native,
    DeviceMemoryError,
    PyMemoryError,
    "A device is full. The call changed nothing, and may succeed later or on the CPU."
);

/// The driver's code for a lack of memory, which it also gives for a context, a module or a launch.
const CUDA_OUT_OF_MEMORY: u32 = 2;

/// An exception, which `?` also makes from the crate's errors.
pub struct Raised(PyErr);

pub type Result<T> = std::result::Result<T, Raised>;

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::OutOfMemory { .. } | Error::Cuda { code: CUDA_OUT_OF_MEMORY, .. } => {
                DeviceMemoryError::new_err(message)
            }
            Error::OutOfHostMemory { .. } => PyMemoryError::new_err(message),
            Error::LimitExceeded { .. }
            | Error::LengthMismatch { .. }
            | Error::InvalidInput { .. }
            | Error::WrongDevice => PyValueError::new_err(message),
            Error::Overflow { .. } => PyOverflowError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<std::collections::TryReserveError> for Raised {
    fn from(error: std::collections::TryReserveError) -> Self {
        Self(PyMemoryError::new_err(error.to_string()))
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

/// A `ValueError`.
pub fn invalid(message: impl ToString) -> Raised {
    Raised(PyValueError::new_err(message.to_string()))
}
