//! Starting the driver, and calling it.

use std::ffi::CStr;
use std::sync::{LazyLock, OnceLock};

use super::functions::{self, Functions};
use super::status::{self, unavailable};
use crate::error::{Error, Result};

/// The oldest CUDA version whose driver has everything that the back end calls.
const OLDEST_DRIVER: i32 = 11_040;

static FUNCTIONS: LazyLock<Result<Functions, String>> = LazyLock::new(functions::load);
/// The process in which the driver was started.
static STARTED_IN: OnceLock<u32> = OnceLock::new();

/// Calls a function of the driver, inside an `unsafe` block.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {
        match $crate::backend::cuda::driver::functions() {
            Ok(table) => $crate::backend::cuda::driver::check(
                stringify!($function),
                (table.$function)($($argument),*),
            ),
            Err(error) => Err(error),
        }
    };
}
pub(super) use driver;

/// The driver's functions, if this process may call them.
pub fn functions() -> Result<&'static Functions> {
    if STARTED_IN.get().is_some_and(|&process| process != std::process::id()) {
        return Err(unavailable(status::FORKED));
    }
    FUNCTIONS.as_ref().map_err(unavailable)
}

pub fn start() -> Result<()> {
    if size_of::<usize>() != 8 || cfg!(target_endian = "big") {
        // Kernel parameters must have the same layout on the host as on the GPU.
        return Err(unavailable("the GPU needs a 64-bit, little-endian host"));
    }
    let mut version = 0;
    // SAFETY: the second call writes one integer.
    unsafe {
        driver!(cuInit(0))?;
        STARTED_IN.get_or_init(std::process::id);
        driver!(cuDriverGetVersion(&mut version))?;
    }
    if version < OLDEST_DRIVER { Err(unavailable(status::TOO_OLD)) } else { Ok(()) }
}

pub fn check(call: &'static str, code: u32) -> Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(status::remedy(code).unwrap_or_else(|| Error::Cuda {
            call,
            code,
            name: name(code),
        })),
    }
}

fn name(code: u32) -> String {
    let mut name = std::ptr::null();
    // SAFETY: on success the call points `name` at a static string.
    unsafe {
        match functions().map(|table| (table.cuGetErrorName)(code, &mut name)) {
            Ok(0) if !name.is_null() => CStr::from_ptr(name).to_string_lossy().into_owned(),
            _ => "an unknown error".into(),
        }
    }
}
