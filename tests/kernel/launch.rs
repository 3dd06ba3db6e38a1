//! Launching these kernels as another library would: through the driver, on its default stream.

use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;
use view_kernels::ViewJob;

type DriverHandle = *mut c_void;

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the driver's initializers may be run.
    unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }
        .expect("a driver")
});

/// Calls a function of the driver, whose parameters have the types of the arguments.
macro_rules! driver {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        let function = DRIVER.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name)).unwrap();
        assert_eq!(function($($argument),*), 0, stringify!($name));
    }};
}

/// The kernels in the first GPU's primary context, which is current while this lives.
pub struct ViewKernels(DriverHandle);

impl ViewKernels {
    /// A `Device` must have started the driver.
    pub fn load() -> Self {
        let mut context = ptr::null_mut();
        let mut module = ptr::null_mut();
        let ptx = concat!(include_str!("kernel.ptx"), "\0");
        // SAFETY: these are the signatures of `cuda.h`.
        unsafe {
            driver!(cuDevicePrimaryCtxRetain(&mut context => *mut DriverHandle, 0 => i32));
            driver!(cuCtxPushCurrent_v2(context => DriverHandle));
            driver!(cuModuleLoadData(&mut module => *mut DriverHandle, ptx.as_ptr() => *const u8));
        }
        Self(module)
    }

    /// Starts a job, and does not wait for it.
    ///
    /// # Safety
    ///
    /// Its arrays are on the GPU, have `len` elements, and outlive it.
    pub unsafe fn launch<J: ViewJob>(&self, job: J, len: usize) {
        let mut kernel = ptr::null_mut();
        let parameters = [ptr::from_ref(&job).cast(), ptr::from_ref(&len).cast()];
        // SAFETY: the caller's contract, and these are the signatures of `cuda.h`.
        unsafe {
            driver!(cuModuleGetFunction(&mut kernel => *mut DriverHandle, self.0 => DriverHandle, J::NAME.as_ptr().cast() => *const u8));
            driver!(cuLaunchKernel(
                kernel => DriverHandle, len.div_ceil(256).max(1) as u32 => u32, 1 => u32, 1 => u32,
                256 => u32, 1 => u32, 1 => u32, 0 => u32, ptr::null_mut() => DriverHandle,
                parameters.as_ptr() => *const *const c_void, ptr::null_mut() => DriverHandle
            ));
        }
    }
}

impl Drop for ViewKernels {
    fn drop(&mut self) {
        // SAFETY: this undoes `load`.
        unsafe {
            driver!(cuModuleUnload(self.0 => DriverHandle));
            driver!(cuCtxPopCurrent_v2(&mut ptr::null_mut() => *mut DriverHandle));
            driver!(cuDevicePrimaryCtxRelease_v2(0 => i32));
        }
    }
}

/// An array on the GPU that these kernels may write to.
pub struct GpuArray<T>(pub *mut T, usize);

impl<T: Copy> GpuArray<T> {
    /// The [`ViewKernels`] must outlive it.
    pub fn new(items: &[T]) -> Self {
        let mut start = ptr::null_mut();
        // SAFETY: these are the signatures of `cuda.h`, and the memory is as long as the items.
        unsafe {
            driver!(cuMemAlloc_v2(&mut start => *mut *mut T, size_of_val(items).max(1) => usize));
            driver!(cuMemcpyHtoD_v2(start => *mut T, items.as_ptr() => *const T, size_of_val(items) => usize));
        }
        Self(start, items.len())
    }

    pub fn to_vec(&self) -> Vec<T> {
        let mut items = Vec::with_capacity(self.1);
        // SAFETY: as above, and the copy fills the vector.
        unsafe {
            driver!(cuMemcpyDtoH_v2(items.as_mut_ptr() => *mut T, self.0 => *mut T, self.1 * size_of::<T>() => usize));
            items.set_len(self.1);
        }
        items
    }
}

impl<T> Drop for GpuArray<T> {
    fn drop(&mut self) {
        // SAFETY: this undoes `new`.
        unsafe { driver!(cuMemFree_v2(self.0 => *mut T)) };
    }
}
