//! Bringing a warp's lanes back together.

/// Runs `work`, and then waits for the lanes that entered it along with this one.
///
/// Lanes that leave a loop at different times may otherwise go on apart, each group paying the full
/// latency of what follows. `work` must not wait for other threads. On the CPU it is simply run.
#[inline(always)]
pub fn together<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "nvptx64")]
    let lanes = super::nvptx::active_lanes();
    let result = work();
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: every lane of the mask was here at once, and `work` returns in all of them.
    unsafe {
        super::nvptx::bar_warp_sync(lanes);
    }
    result
}
