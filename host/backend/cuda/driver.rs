//! Calling the driver, and explaining its errors.

use std::ffi::CStr;

use cust::sys;

use crate::error::{Error, Result};

pub const OUT_OF_MEMORY: u32 = 2;
const INSUFFICIENT_DRIVER: u32 = 35;
const NO_DEVICE: u32 = 100;

/// Calls a function of `cust::sys`, inside an `unsafe` block.
///
/// The status is taken as an integer. `cust` declares it as an enum of the codes of CUDA 11.4, and a
/// newer code in that enum would be undefined behaviour.
macro_rules! driver {
    (@infer $argument:expr) => { _ };
    ($function:ident($($argument:expr),*)) => {{
        let declared: unsafe extern "C" fn($(driver!(@infer $argument)),*) -> _ = cust::sys::$function;
        let function = $crate::backend::cuda::driver::Untyped::untyped(declared);
        $crate::backend::cuda::driver::check(stringify!($function), function($($argument),*))
    }};
}
pub(super) use driver;

/// A pointer to a driver function, which can be made to return its status as an integer.
pub trait Untyped {
    type Function;
    fn untyped(self) -> Self::Function;
}

macro_rules! untyped {
    () => { untyped!(@implement); };
    ($first:ident $($rest:ident)*) => {
        untyped!($($rest)*);
        untyped!(@implement $first $($rest)*);
    };
    (@implement $($argument:ident)*) => {
        impl<$($argument),*> Untyped for unsafe extern "C" fn($($argument),*) -> sys::CUresult {
            type Function = unsafe extern "C" fn($($argument),*) -> u32;

            fn untyped(self) -> Self::Function {
                // SAFETY: the C function returns a 32-bit integer. `black_box` keeps the optimizer
                // from calling it through the declaration again, and assuming the enum's range.
                unsafe { std::mem::transmute::<Self, Self::Function>(std::hint::black_box(self)) }
            }
        }
    };
}
untyped!(A B C D E F G H I J K);

pub fn check(call: &'static str, code: u32) -> Result<()> {
    match (code, remedy(code)) {
        (0, _) => Ok(()),
        (_, Some(reason)) => Err(unavailable(format!("{reason} (code {code})"))),
        (_, None) => Err(Error::Cuda { call, code, name: name(code) }),
    }
}

pub fn unavailable(reason: impl Into<String>) -> Error {
    Error::CudaUnavailable { reason: reason.into() }
}

/// What to do about the codes that mean that CUDA cannot be used at all.
fn remedy(code: u32) -> Option<&'static str> {
    Some(match code {
        34 => {
            "libcuda.so.1 is a stub; install the NVIDIA driver, or take the stub off LD_LIBRARY_PATH"
        }
        INSUFFICIENT_DRIVER | 222 => {
            "the NVIDIA driver is too old; update it to version 470 or later"
        }
        46 => "the GPU is busy or reserved by another process; free it, or choose another ordinal",
        NO_DEVICE => "no NVIDIA GPU was found; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        221 => "the driver's PTX compiler is missing; install libnvidia-ptxjitcompiler",
        802 => "the GPU system is not ready; start the NVIDIA fabric manager",
        803 | 804 => {
            "the driver's library and kernel module differ; reboot, or reinstall the driver"
        }
        _ => return None,
    })
}

fn name(code: u32) -> String {
    type GetName = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
    let mut name = std::ptr::null();
    // SAFETY: the C function takes and returns 32-bit integers, and on success points `name` at a
    // static string.
    unsafe {
        let declared = std::hint::black_box(sys::cuGetErrorName as *const ());
        if std::mem::transmute::<*const (), GetName>(declared)(code, &mut name) != 0
            || name.is_null()
        {
            return "an unknown error".into();
        }
        CStr::from_ptr(name).to_string_lossy().into_owned()
    }
}

/// The oldest CUDA version whose driver has everything that the back end calls.
const OLDEST_DRIVER: i32 = 11_040;
/// The oldest compute capability that the PTX runs on.
const OLDEST_GPU: (i32, i32) = (7, 5);

pub fn check_version(version: i32) -> Result<()> {
    check("cuDriverGetVersion", if version < OLDEST_DRIVER { INSUFFICIENT_DRIVER } else { 0 })
}

pub fn check_ordinal(ordinal: usize, count: usize) -> Result<()> {
    match count {
        0 => check("cuDeviceGetCount", NO_DEVICE),
        _ if ordinal < count => Ok(()),
        _ => Err(unavailable(format!(
            "there is no GPU {ordinal}; choose an ordinal below {count}, or check CUDA_VISIBLE_DEVICES"
        ))),
    }
}

pub fn check_capability(name: &str, (major, minor): (i32, i32)) -> Result<()> {
    if (major, minor) < OLDEST_GPU {
        return Err(unavailable(format!(
            "{name} has compute capability {major}.{minor}; use a GPU with 7.5 or later, or the CPU"
        )));
    }
    Ok(())
}
