//! The one place where the text layer chooses between the CPU and the GPU.

use std::marker::PhantomData;

use gpu_kernels::text::scorer::Scorer;

use super::cpu::Cpu;
use super::gpu::Gpu;
use super::kernels::Kernels;
use crate::device::Device;

/// A scorer whose kernels are compiled into this crate. Generic public calls reach them only through
/// this, or every program would compile them again.
pub(crate) trait Compiled: Scorer {
    /// Returns what [`choose`] does, and is never inlined.
    fn kernels(device: &Device) -> &'static dyn Kernels;
}

pub(crate) fn choose<S: Scorer>(device: &Device) -> &'static dyn Kernels {
    if device.engine().is_cpu() { &Cpu::<S>(PhantomData) } else { &Gpu::<S>(PhantomData) }
}
