//! The one place where the text layer chooses between the CPU and the GPU.

use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::scorers::levenshtein::Levenshtein;
use gpu_kernels::text::scorer::BitParallel;

use crate::device::Device;
use crate::text::verify::cpu::{Cpu, CpuMultiPass};
use crate::text::verify::gpu::{Gpu, GpuMultiPass};
use crate::text::verify::{Judging, Measuring};

/// A scorer whose kernels are compiled into this crate. Generic public calls reach them only through
/// this, or every program would compile them again.
pub(crate) trait Compiled: BitParallel {
    fn kernels(self, device: &Device) -> Box<dyn Measuring>;
}

macro_rules! compiled {
    ($($scorer:ty),*) => {$(
        impl Compiled for $scorer {
            #[inline(never)]
            fn kernels(self, device: &Device) -> Box<dyn Measuring> {
                if device.engine().is_cpu() { Box::new(Cpu(self)) } else { Box::new(Gpu(self)) }
            }
        }
    )*};
}
compiled!(Lcs, Levenshtein);

/// The kernels of a multi-pass scorer. Its callers are not generic.
pub(crate) fn judging(device: &Device, scorer: impl MultiPass) -> Box<dyn Judging> {
    if device.engine().is_cpu() {
        Box::new(CpuMultiPass(scorer))
    } else {
        Box::new(GpuMultiPass(scorer))
    }
}
