//! The device code of `warpwright`. [`view`] is for your own kernels, and is stable. The other modules
//! are internal and hidden, and `warpwright` pins the exact version.
//!
//! The crate is compiled twice: to PTX for the GPU, and as ordinary Rust for the CPU back end and
//! the emulated GPU of the tests. `device` hides the difference.
//!
//! # Safety
//!
//! Every internal `unsafe fn` has one contract, so it is stated once. Each `Span` that
//! the function can reach is live, and has the size and contents that its field's documentation
//! gives. Nothing else touches that memory meanwhile, except other threads of the same launch.
//! Anything further that a function needs is in its own documentation.

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, stdarch_nvptx),
    allow(internal_features)
)]
// Nearly every line of a kernel touches device memory, under the one contract above.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

#[doc(hidden)]
pub mod align;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod find;
#[doc(hidden)]
pub mod graph;
#[doc(hidden)]
pub mod index;
mod key;
#[doc(hidden)]
pub mod multipass;
#[doc(hidden)]
pub mod primitives;
#[doc(hidden)]
pub mod scorers;
#[doc(hidden)]
pub mod skiplist;
#[doc(hidden)]
pub mod tables;
#[doc(hidden)]
pub mod text;
pub mod view;
