//! How much more host memory this process may take.
//!
//! Linux grants memory that it does not have, and kills the process once that is used. A container does
//! the same at its limit. So large allocations are checked against what is left, before they are made.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The bytes that are left free for the small allocations that cannot report a failure.
const MARGIN: usize = 32 << 20;
/// Allocations of this size make sure that the last look at the limits is recent.
const LARGE: usize = 1 << 20;
const RECENT: Duration = Duration::from_millis(100);
/// After a look, a thread may take this share of what is left before it looks again.
const CREDIT_SHARE: usize = 32;

thread_local! {
    /// The bytes that this thread may still take without a look, and when it last looked.
    static CREDIT: Cell<(usize, Option<Instant>)> = const { Cell::new((LARGE, None)) };
}

/// Refuses an allocation that would pass the machine's memory and swap, the limit of the process's
/// container, or that of its address space.
#[inline]
pub fn fits_host(needed: usize) -> Result<()> {
    let (credit, looked) = CREDIT.get();
    if needed <= credit && (needed < LARGE || looked.is_some_and(|at| at.elapsed() < RECENT)) {
        CREDIT.set((credit - needed, looked));
        return Ok(());
    }
    // Reading the limits allocates, and an allocator may call this function.
    CREDIT.set((usize::MAX, Some(Instant::now())));
    let limits = [in_machine(), in_container(), in_address_space()];
    let left = limits.into_iter().flatten().min().unwrap_or(usize::MAX).saturating_sub(MARGIN);
    let after = left.checked_sub(needed);
    CREDIT.set(((after.unwrap_or(0) / CREDIT_SHARE).max(LARGE), Some(Instant::now())));
    after.map(drop).ok_or(Error::OutOfHostMemory { needed })
}

/// The number after `name`, at the start of a line of `text`.
fn field(text: &str, name: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

/// Cached files can be dropped, so only anonymous and shared memory count as used.
fn in_machine() -> Option<usize> {
    let info = fs::read_to_string("/proc/meminfo").ok()?;
    let total = field(&info, "MemTotal:")? + field(&info, "SwapFree:")?;
    Some(total.saturating_sub(field(&info, "AnonPages:")? + field(&info, "Shmem:")?) << 10)
}

/// The least that is left in the process's control group, or in any above it.
fn in_container() -> Option<usize> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let left = groups.lines().filter_map(|line| {
        let (controller, path) = line.split_once(':')?.1.split_once(":/")?;
        let (limit, anonymous, shared) = match controller {
            "" => ("memory.max", "anon ", "shmem "),
            "memory" => ("memory.limit_in_bytes", "total_rss ", "total_shmem "),
            _ => return None,
        };
        let root = Path::new("/sys/fs/cgroup").join(controller);
        let left_in = |group: &Path| {
            let read = |file: &str| fs::read_to_string(root.join(group).join(file)).ok();
            // A group without a limit has "max" there, or a number near 2^63.
            let limit = field(&read(limit)?, "").filter(|&limit| limit < usize::MAX / 4)?;
            let stat = read("memory.stat")?;
            Some(limit.saturating_sub(field(&stat, anonymous)? + field(&stat, shared).unwrap_or(0)))
        };
        Path::new(path).ancestors().filter_map(left_in).min()
    });
    left.min()
}

/// What `ulimit -v` and `ulimit -d` leave.
fn in_address_space() -> Option<usize> {
    let limits = fs::read_to_string("/proc/self/limits").ok()?;
    let left =
        [("Max address space", "VmSize:"), ("Max data size", "VmData:")].map(|(limit, used)| {
            let limit = field(&limits, limit)?;
            let status = fs::read_to_string("/proc/self/status").ok()?;
            Some(limit.saturating_sub(field(&status, used)? << 10))
        });
    left.into_iter().flatten().min()
}
