//! The table of the driver's functions. Filling it is all that the routes to the driver differ in.
//!
//! Every function returns its status as an integer. `cust` declares an enum of the codes of CUDA
//! 11.4, and a newer code in that enum would be undefined behaviour.

use std::ffi::{c_char, c_void};

/// A context, stream, event, module or kernel.
pub type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> u32,)*
        }

        impl Functions {
            /// Fills the table with what `find` gives for each name, which must be that function
            /// of a driver that stays loaded.
            #[allow(dead_code, reason = "a build may have no route to the driver")]
            pub unsafe fn new<E>(
                find: impl Fn(&'static str) -> Result<*const (), E>,
            ) -> Result<Self, E> {
                type Address = *const ();
                // SAFETY: the caller's contract, and these are the signatures of `cuda.h`.
                unsafe {
                    Ok(Self {$(
                        $name: std::mem::transmute::<
                            Address,
                            unsafe extern "C" fn($($parameter),*) -> u32,
                        >(find(stringify!($name))?),
                    )*})
                }
            }
        }

        /// The function as `cust` links it. `black_box` keeps the optimizer from calling it through
        /// `cust`'s declaration again, and assuming the enum's range.
        #[cfg(feature = "cuda")]
        fn linked(name: &str) -> Option<*const ()> {
            let all = [$((stringify!($name), cust::sys::$name as *const ())),*];
            std::hint::black_box(all).into_iter().find(|function| function.0 == name).map(|function| function.1)
        }
    };
}

functions! {
    cuInit(u32);
    cuDriverGetVersion(*mut i32);
    cuGetErrorName(u32, *mut *const c_char);
    cuDeviceGetCount(*mut i32);
    cuDeviceGet(*mut i32, i32);
    cuDeviceGetAttribute(*mut i32, u32, i32);
    cuDeviceGetName(*mut c_char, i32, i32);
    cuDeviceTotalMem_v2(*mut usize, i32);
    cuDevicePrimaryCtxRetain(*mut Handle, i32);
    cuDevicePrimaryCtxRelease_v2(i32);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxSynchronize();
    cuStreamCreate(*mut Handle, u32);
    cuStreamGetCtx(Handle, *mut Handle);
    cuStreamIsCapturing(Handle, *mut u32);
    cuThreadExchangeStreamCaptureMode(*mut u32);
    cuStreamSynchronize(Handle);
    cuStreamDestroy_v2(Handle);
    cuEventCreate(*mut Handle, u32);
    cuEventRecord(Handle, Handle);
    cuEventQuery(Handle);
    cuEventSynchronize(Handle);
    cuEventDestroy_v2(Handle);
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleUnload(Handle);
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemFreeAsync(u64, Handle);
    cuMemHostAlloc(*mut *mut u8, usize, u32);
    cuMemFreeHost(*mut u8);
    cuMemsetD8Async(u64, u8, usize, Handle);
    cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
    cuPointerGetAttributes(u32, *mut u32, *mut *mut c_void, u64);
}

/// The table, or why there is none. With the `cuda` feature the driver is linked through `cust`.
#[cfg(feature = "cuda")]
pub fn load() -> Result<Functions, String> {
    // SAFETY: the linker bound each name to the driver's function.
    unsafe { Functions::new(|name| linked(name).ok_or_else(|| format!("`cust` lacks {name}"))) }
}

/// The table, or why there is none. The driver is loaded now, and stays loaded.
#[cfg(all(feature = "load-driver", not(feature = "cuda"), any(unix, windows)))]
pub fn load() -> Result<Functions, String> {
    use std::error::Error;

    const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    // SAFETY: a library of this name is the NVIDIA driver, which any program may load.
    let library = unsafe { libloading::Library::new(LIBRARY) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error);
        format!("{LIBRARY} cannot be loaded; install the NVIDIA driver, or use the CPU ({cause})")
    })?;
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: the driver's symbols are its functions, and it is never unloaded.
    unsafe {
        Functions::new(|name| {
            let found = library.get::<*const ()>(name).map(|symbol| *symbol);
            found.map_err(|_| format!("{LIBRARY} has no {name}: {}", super::status::TOO_OLD))
        })
    }
}

/// Why there is no table.
#[cfg(not(any(feature = "cuda", all(feature = "load-driver", any(unix, windows)))))]
pub fn load() -> Result<Functions, String> {
    Err("this build has no route to the NVIDIA driver; rebuild it for Linux or Windows with \
         warpwright's default features, or with `--features cuda`"
        .into())
}
