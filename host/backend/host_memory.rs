//! The "device memory" of the CPU.

use std::alloc::{self, Layout};

use gpu_kernels::device::Span;

use crate::parallel::in_parallel;

use super::shape::ALIGNMENT;

/// Bytes that one task copies or fills.
const PART: usize = 1 << 18;

/// The system zeroes pages lazily only for allocations of ordinary alignment. So a block is cut
/// from a larger allocation, and the word before it holds the distance to that allocation's start.
fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, align_of::<usize>()).ok()
}

/// Zeroed memory, so that even its first use reads initialized bytes.
pub fn allocate(bytes: usize) -> Option<*mut u8> {
    super::fits_host(bytes).ok()?;
    // SAFETY: the layout is not empty. The padding is between a word and `ALIGNMENT` long.
    unsafe {
        let base = std::ptr::NonNull::new(alloc::alloc_zeroed(layout(bytes)?))?.as_ptr();
        let padding = ALIGNMENT - base.addr() % ALIGNMENT;
        let start = base.add(padding);
        start.cast::<usize>().sub(1).write(padding);
        prefer_huge_pages(start, bytes);
        Some(start)
    }
}

/// Asks Linux to back a large allocation with huge pages. Random reads then seldom miss the TLB.
unsafe fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        let _whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is within the allocation, and the advice changes none of its bytes.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.add(skipped).cast(), _whole_pages, libc::MADV_HUGEPAGE)
        };
    }
}

/// Frees what [`allocate`] returned for the same size.
pub unsafe fn free(start: *mut u8, bytes: usize) {
    // SAFETY: `allocate` wrote the padding, and made the same layout.
    unsafe {
        let padding = start.cast::<usize>().sub(1).read();
        alloc::dealloc(start.sub(padding), layout(bytes).unwrap_unchecked());
    }
}

/// Calls `write` on each part of `span`, which is initialized host memory that nothing else uses.
pub unsafe fn fill_with(span: Span<u8>, write: impl Fn(usize, &mut [u8]) + Sync) {
    // SAFETY: the caller's contract.
    for_parts(span.len(), |at, len| write(at, unsafe { span.part(at, len).as_mut_slice() }));
}

/// Copies between separate spans of host memory, which need not be initialized.
pub unsafe fn copy(from: Span<u8>, to: Span<u8>) {
    for_parts(from.len(), |at, len| {
        // SAFETY: the caller's contract.
        unsafe { from.part(at, len).start().copy_to_nonoverlapping(to.part(at, len).start(), len) }
    });
}

fn for_parts(bytes: usize, work: impl Fn(usize, usize) + Sync) {
    let part = |index: usize| work(index * PART, PART.min(bytes - index * PART));
    match bytes.div_ceil(PART) {
        parts @ ..=2 => (0..parts).for_each(part),
        parts => in_parallel(parts, &part),
    }
}

/// Copies a part of a large transfer on this thread. Where it can, it writes past the caches, and so
/// spares the memory a read of what it overwrites.
pub unsafe fn copy_part(from: Span<u8>, to: Span<u8>) {
    let from = from.start();
    let len = to.len();
    let to = to.start();
    #[allow(unused_mut, reason = "only some processors have such stores")]
    let mut done = 0;
    // SAFETY: the caller's contract is that of `copy`. The stores are aligned, and fenced before
    // anything else can touch their memory.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if len >= PART {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
            done = to.addr().wrapping_neg() % 64;
            from.copy_to_nonoverlapping(to, done);
            while done + 64 <= len {
                for at in [0, 16, 32, 48].map(|at| done + at) {
                    _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
                }
                done += 64;
            }
            _mm_sfence();
        }
        from.add(done).copy_to_nonoverlapping(to.add(done), len - done);
    }
}
