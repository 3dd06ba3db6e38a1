//! The one place where the text layer chooses between the CPU and the GPU.

use std::marker::PhantomData;

use gpu_kernels::text::scorer::Scorer;

use super::cpu::Cpu;
use super::gpu::Gpu;
use super::kernels::Kernels;
use crate::device::Device;

pub(crate) fn kernels<S: Scorer>(device: &Device) -> &'static dyn Kernels {
    if device.engine().is_cpu() { &Cpu::<S>(PhantomData) } else { &Gpu::<S>(PhantomData) }
}
