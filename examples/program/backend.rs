//! Choosing a device.

use anyhow::Result;
use clap::ValueEnum;
use warpwright::{Device, Estimate};

use super::console::note;

/// Where to run.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum BackendFlag {
    /// The GPU if there is one and the job repays starting it, otherwise the CPU
    #[default]
    Auto,
    /// The CPU
    Cpu,
    /// The first GPU, or an error that says what is missing
    Cuda,
}

impl BackendFlag {
    /// Opens the device for a job, and names it with the reason for the choice.
    pub fn open(self, job: Estimate) -> Result<Device> {
        let is_small = || job.backend(rayon::current_num_threads()) == warpwright::Backend::Cpu;
        let device = match self {
            Self::Cpu => Device::cpu(),
            Self::Cuda => Device::cuda(0)?,
            Self::Auto if is_small() => {
                note(format_args!("device: {}, since the job is small", Device::cpu().name()));
                return Ok(Device::cpu());
            }
            Self::Auto => Device::auto(),
        };
        let lacks_gpu = self == Self::Auto && device.backend() == warpwright::Backend::Cpu;
        let reason = if lacks_gpu { ", since no GPU can be used" } else { "" };
        note(format_args!("device: {}{reason}", device.name()));
        Ok(device)
    }
}
