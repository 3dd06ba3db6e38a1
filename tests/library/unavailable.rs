//! Asking for a GPU that cannot be used says what to do. `.ci/no-driver` tries broken drivers.

use warpwright::{Backend, Device};

use crate::rig::refusal;

#[test]
fn a_missing_gpu_is_never_replaced_by_the_cpu() {
    let message = refusal(Device::cuda(99));
    let remedies = ["there is no GPU 99; choose an ordinal below", "NVIDIA"];
    assert!(message.starts_with("CUDA is unavailable: "), "{message}");
    assert!(remedies.iter().any(|remedy| message.contains(remedy)), "{message}");
}

#[test]
fn auto_takes_the_gpu_exactly_if_it_can_be_opened() {
    assert_eq!(Device::auto().backend() == Backend::Cuda, Device::cuda(0).is_ok());
}

#[test]
#[cfg(unix)]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn use_after_fork_is_refused_on_cuda() {
    crate::rig::in_own_process(|| {
        let gpu = Device::cuda(0).unwrap();
        let buffer = warpwright::Buffer::new(&gpu, vec![7_u32; 1 << 20]).unwrap();
        let child = || {
            let messages = [
                refusal(buffer.to_vec()),
                refusal(warpwright::Buffer::new(&gpu, vec![1_u8; 1 << 22])),
                refusal(warpwright::lcs::lengths(&gpu, vec!["a"; 100_000], vec!["b"; 100_000])),
                refusal(Device::cuda(0)),
            ];
            messages.iter().all(|message| message.contains("does not survive `fork`"))
                && Device::auto().backend() == Backend::Cpu
        };
        let mut status = -1;
        // SAFETY: the other threads are idle, and the child ends without unwinding.
        unsafe {
            match libc::fork() {
                0 => {
                    libc::alarm(20);
                    libc::_exit(i32::from(!std::panic::catch_unwind(child).unwrap_or(false)))
                }
                process => libc::waitpid(process, &mut status, 0),
            }
        };
        assert_eq!(status, 0);
        assert_eq!(buffer.to_vec().unwrap(), vec![7; 1 << 20]);
    });
}
