//! What the driver's status codes mean for a user.

use crate::Error;

pub const OUT_OF_MEMORY: u32 = 2;
pub const NO_DEVICE: u32 = 100;
pub const NOT_READY: u32 = 600;

pub const TOO_OLD: &str = "the NVIDIA driver is too old; update it to version 470 or later";
pub const FORKED: &str = "this process was forked after CUDA had started, and CUDA does not survive \
    `fork`; start workers with `exec` (in Python, \"spawn\"), or fork before anything uses the GPU";

pub fn unavailable(reason: impl Into<String>) -> Error {
    Error::CudaUnavailable { reason: reason.into() }
}

/// The error of a code that means that CUDA cannot be used at all, with what to do about it.
pub fn remedy(code: u32) -> Option<Error> {
    let reason = match code {
        3 => {
            "the driver could not start. If this process was forked after CUDA had started, start \
             it with `exec` instead; otherwise check `nvidia-smi`"
        }
        34 => {
            "libcuda.so.1 is a stub; install the NVIDIA driver, or take the stub off LD_LIBRARY_PATH"
        }
        35 | 36 | 222 => TOO_OLD,
        46 => "the GPU is busy or reserved by another process; free it, or choose another ordinal",
        NO_DEVICE => "no NVIDIA GPU was found; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        209 | 218 => "the driver cannot compile the kernels' PTX; update or reinstall the driver",
        221 => "the driver's PTX compiler is missing; install libnvidia-ptxjitcompiler",
        223 => "the driver's PTX compiler is off; unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT",
        802 => "the GPU system is not ready; start its daemons, such as the NVIDIA fabric manager",
        803 => "the driver's library and kernel module differ; reboot, or reinstall the driver",
        804 => {
            "this GPU does not support forward compatibility; take the cuda-compat libraries off \
             the library path, or show only supported GPUs in CUDA_VISIBLE_DEVICES"
        }
        _ => return None,
    };
    Some(unavailable(format!("{reason} (code {code})")))
}
