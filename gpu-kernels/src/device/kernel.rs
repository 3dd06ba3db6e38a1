//! What a kernel is, and how it is exported from the PTX.

use super::{Module, Thread};

/// A `repr(C)` parameter struct with the code that each thread runs. The host and the device share
/// the struct, so a launch cannot disagree with its kernel's signature.
pub trait Kernel: Copy + Send + Sync {
    /// The work of one thread.
    unsafe fn run(&self, thread: &impl Thread);
}

/// A kernel that is in the PTX.
pub trait Exported: Kernel {
    /// The module that holds it.
    const MODULE: Module;
    /// Its name there.
    const NAME: &'static str;
}

/// Declares the kernels of one module: `exports!(Graph, "graph", { name: Type, … })`.
macro_rules! exports {
    ($module:ident, $cfg:literal, { $($name:ident: $kernel:ty,)* }) => {$(
        impl $crate::device::Exported for $kernel {
            const MODULE: $crate::device::Module = $crate::device::Module::$module;
            const NAME: &'static str = stringify!($name);
        }

        $crate::device::export_functions!($cfg, $name: $kernel,);
    )*};
}
pub(crate) use exports;

/// Names generic kernels, which are in the `MODULE` of their parameter: `name_exports!([S: Trait], name: Type, …)`.
macro_rules! name_exports {
    ([$parameter:ident: $bound:path], $($name:ident: $kernel:ty,)*) => {$(
        impl<$parameter: $bound> $crate::device::Exported for $kernel {
            const MODULE: $crate::device::Module = $parameter::MODULE;
            const NAME: &'static str = stringify!($name);
        }
    )*};
}
pub(crate) use name_exports;

/// The functions by which the PTX module `$cfg` exports kernels.
macro_rules! export_functions {
    ($cfg:literal, $($name:ident: $kernel:ty,)*) => {$(
        const _: () = assert!(
            <$kernel as $crate::device::Exported>::MODULE.name().eq_ignore_ascii_case($cfg),
            "the kernel is exported from another module than its own"
        );

        #[cfg(all(target_arch = "nvptx64", ptx_module = $cfg))]
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(kernel: $kernel) {
            $crate::device::Kernel::run(&kernel, &$crate::device::nvptx::Gpu);
        }
    )*};
}
pub(crate) use export_functions;

/// `for i in 0..count`, for a constant `count` of at most 32, written out in full. Arrays stay in
/// registers only if every index is a constant, and the optimizer does not promise to unroll.
///
/// The compiler checks every copy of the body, used or not. So a loop with a lower bound says so, as
/// in `unroll!(4: i < count => …)`: three loops within each other would take it an hour otherwise.
macro_rules! unroll {
    (2: $i:ident < $count:expr => $body:block) => {
        $crate::device::unroll!(@ 2, $i, $count, $body, 0 1)
    };
    (4: $i:ident < $count:expr => $body:block) => {
        $crate::device::unroll!(@ 4, $i, $count, $body, 0 1 2 3)
    };
    (8: $i:ident < $count:expr => $body:block) => {
        $crate::device::unroll!(@ 8, $i, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($i:ident < $count:expr => $body:block) => {
        $crate::device::unroll!(@ 32, $i, $count, $body,
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    (@ $most:literal, $i:ident, $count:expr, $body:block, $($index:literal)*) => {{
        const { assert!($count <= $most) };
        $(if const { $index < $count } {
            let $i: usize = core::convert::identity($index);
            $body
        })*
    }};
}
pub(crate) use unroll;
