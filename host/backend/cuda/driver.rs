//! Starting the driver, and calling it.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::functions::{self, Functions};
use super::status::{self, unavailable};
use crate::backend::fork_gate;
use crate::{Error, Result};

/// The oldest CUDA version whose driver has everything that the back end calls.
const OLDEST_DRIVER: i32 = 11_040;

static FUNCTIONS: LazyLock<Result<Functions, String>> = LazyLock::new(functions::load);
/// The process in which the driver was started, or 0. It guards no other memory.
static STARTED_IN: AtomicU32 = AtomicU32::new(0);

/// Calls a function of the driver, inside an `unsafe` block.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {
        match $crate::backend::cuda::driver::functions() {
            Ok(table) => {
                let _section = $crate::backend::fork_gate::enter();
                $crate::backend::cuda::driver::check(stringify!($function), (table.$function)($($argument),*))
            }
            Err(error) => Err(error),
        }
    };
}
pub(super) use driver;

/// The driver's functions, if this process may call them.
pub fn functions() -> Result<&'static Functions> {
    let started_in = STARTED_IN.load(Relaxed);
    if started_in != 0 && started_in != fork_gate::process_id() {
        return Err(unavailable(status::FORKED));
    }
    FUNCTIONS.as_ref().map_err(unavailable)
}

/// Whether the library has started the driver, so that opening a GPU is quick.
pub fn has_started() -> bool {
    STARTED_IN.load(Relaxed) != 0
}

pub fn start() -> Result<()> {
    if size_of::<usize>() != 8 || cfg!(target_endian = "big") {
        // Kernel parameters must have the same layout on the host as on the GPU.
        return Err(unavailable("the GPU needs a 64-bit, little-endian host"));
    }
    // This is noted first, so that a child of a fork in the meantime leaves the driver alone.
    let is_first =
        STARTED_IN.compare_exchange(0, fork_gate::process_id(), Relaxed, Relaxed).is_ok();
    // The driver registers fork handlers here. That waits for any fork, so it cannot be in the fork gate.
    // SAFETY: the call takes no pointer.
    let started = functions().and_then(|table| check("cuInit", unsafe { (table.cuInit)(0) }));
    match (is_first, &started) {
        (true, Ok(())) => fork_gate::register_handlers(),
        (true, Err(_)) => STARTED_IN.store(0, Relaxed),
        (false, _) => {}
    }
    started?;
    let mut version = 0;
    // SAFETY: the call writes one integer.
    unsafe { driver!(cuDriverGetVersion(&mut version)) }?;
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
