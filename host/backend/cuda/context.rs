//! A GPU's primary context.

use std::ffi::CStr;
use std::ptr;

use cust::sys::{CUcontext, CUdevice, CUdevice_attribute};

use super::driver::{self, driver};
use crate::error::Result;

/// A hold on the primary context, which every user of the GPU in this process shares. Its flags
/// are left as they are.
pub struct Context {
    device: CUdevice,
    raw: CUcontext,
}

/// While this lives, the context is current on this thread. The caller's is current again after.
pub struct Bound(());

impl Context {
    pub fn retain(ordinal: usize) -> Result<Self> {
        let (mut version, mut count, mut device, mut raw) = (0, 0, 0, ptr::null_mut());
        // SAFETY: each call only writes to the variable that it is given.
        unsafe {
            driver!(cuInit(0))?;
            driver!(cuDriverGetVersion(&mut version))?;
            driver::check_version(version)?;
            driver!(cuDeviceGetCount(&mut count))?;
            driver::check_ordinal(ordinal, count as usize)?;
            driver!(cuDeviceGet(&mut device, ordinal as i32))?;
            driver!(cuDevicePrimaryCtxRetain(&mut raw, device))?;
        }
        Ok(Self { device, raw })
    }

    pub fn raw(&self) -> CUcontext {
        self.raw
    }

    pub fn bind(&self) -> Result<Bound> {
        // SAFETY: the context is retained.
        unsafe { driver!(cuCtxPushCurrent_v2(self.raw)) }.map(Bound)
    }

    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the call writes one integer.
        unsafe { driver!(cuDeviceGetAttribute(&mut value, attribute, self.device)) }?;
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

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the one retain, after everything made in the context is gone.
        _ = unsafe { driver!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: this undoes the push that made it.
        _ = unsafe { driver!(cuCtxPopCurrent_v2(&mut popped)) };
    }
}
