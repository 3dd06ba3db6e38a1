//! Asking for a GPU that is not there says what to do.

use warpwright::Device;

use crate::rig::refusal;

#[test]
fn a_missing_gpu_is_never_replaced_by_the_cpu() {
    let remedy = if cfg!(feature = "cuda") {
        "there is no GPU 99; choose an ordinal below"
    } else {
        "rebuild with `--features cuda`"
    };
    let message = refusal(Device::cuda(99));
    assert!(message.starts_with("CUDA is unavailable: ") && message.contains(remedy), "{message}");
}
