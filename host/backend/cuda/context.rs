//! A GPU's primary context.

use std::ffi::CStr;
use std::ptr;

use super::driver::{self, driver};
use super::functions::Handle;
use super::status::{self, unavailable};
use crate::Result;

/// The oldest compute capability that the PTX runs on.
const OLDEST_MAJOR: i32 = 7;
const OLDEST_MINOR: i32 = 5;

/// What can be asked of a GPU.
#[derive(Clone, Copy)]
pub enum Attribute {
    Multiprocessors = 16,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
}

/// A hold on the primary context, which every user of the GPU in this process shares. Its flags
/// are left as they are.
pub struct Context {
    device: i32,
    raw: Handle,
}

// SAFETY: the driver's handles may be used from any thread, and it locks its own state.
unsafe impl Sync for Context {}

/// The capture mode in which a thread may wait and allocate while a CUDA graph is being captured on some
/// other stream. In the default mode that would spoil the capture.
const RELAXED_CAPTURE: u32 = 2;

/// While this lives, the context is current on this thread, in the mode [`RELAXED_CAPTURE`]. The caller's
/// context and mode are restored after.
pub struct Bound {
    capture_mode: u32,
}

impl Context {
    pub fn retain(ordinal: usize) -> Result<Self> {
        driver::start()?;
        let mut count = 0;
        let mut device = 0;
        let mut raw = ptr::null_mut();
        // SAFETY: each call only writes to the variable that it is given.
        unsafe {
            driver!(cuDeviceGetCount(&mut count))?;
            check_ordinal(ordinal, count as usize)?;
            driver!(cuDeviceGet(&mut device, ordinal as i32))?;
            driver!(cuDevicePrimaryCtxRetain(&mut raw, device))?;
        }
        let context = Self { device, raw };
        context.check_capability().map(|()| context)
    }

    fn check_capability(&self) -> Result<()> {
        let major = self.attribute(Attribute::CapabilityMajor)?;
        let minor = self.attribute(Attribute::CapabilityMinor)?;
        if (major, minor) < (OLDEST_MAJOR, OLDEST_MINOR) {
            return Err(unavailable(format!(
                "{} has compute capability {major}.{minor}; use a GPU with 7.5 or later, or the CPU",
                self.name()?
            )));
        }
        Ok(())
    }

    pub fn raw(&self) -> Handle {
        self.raw
    }

    pub fn bind(&self) -> Result<Bound> {
        // SAFETY: the context is retained.
        unsafe { driver!(cuCtxPushCurrent_v2(self.raw)) }?;
        let mut bound = Bound { capture_mode: RELAXED_CAPTURE };
        // SAFETY: the call swaps one integer.
        unsafe { driver!(cuThreadExchangeStreamCaptureMode(&mut bound.capture_mode)) }?;
        Ok(bound)
    }

    pub fn attribute(&self, attribute: Attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the call writes one integer.
        unsafe { driver!(cuDeviceGetAttribute(&mut value, attribute as u32, self.device)) }?;
        Ok(value)
    }

    pub fn total_memory(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the call writes one integer.
        unsafe { driver!(cuDeviceTotalMem_v2(&mut bytes, self.device)) }?;
        Ok(bytes)
    }

    pub fn name(&self) -> Result<String> {
        let mut name = [0; 256];
        // SAFETY: the call is told of one byte less than there is, so a zero ends the name.
        unsafe {
            driver!(cuDeviceGetName(name.as_mut_ptr(), 255, self.device))?;
            Ok(CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned())
        }
    }
}

fn check_ordinal(ordinal: usize, count: usize) -> Result<()> {
    match count {
        0 => driver::check("cuDeviceGetCount", status::NO_DEVICE),
        _ if ordinal < count => Ok(()),
        _ => Err(unavailable(format!(
            "there is no GPU {ordinal}; choose an ordinal below {count}, or check CUDA_VISIBLE_DEVICES"
        ))),
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the one retain, after everything made in the context is gone.
        _ = unsafe { driver!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: this undoes the two calls that made it.
        unsafe {
            _ = driver!(cuThreadExchangeStreamCaptureMode(&mut self.capture_mode));
            _ = driver!(cuCtxPopCurrent_v2(&mut popped));
        }
    }
}
