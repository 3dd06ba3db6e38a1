//! The device layer on an NVIDIA GPU.
//!
//! Shuffles and barriers are LLVM intrinsics, which are marked convergent. Inline assembly is not,
//! so the optimizer could move it into a branch that only some lanes take.

use core::arch::{asm, global_asm, nvptx};

use super::{SharedMemory, Span, Thread, Warp};

const ALL_LANES: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn bar_warp_sync(mask: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shfl_idx(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shfl_up(mask: u32, value: u32, delta: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.any.sync"]
    fn vote_any_sync(mask: u32, value: bool) -> bool;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote_ballot_sync(mask: u32, value: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any_sync(mask: u32, value: u32) -> u32;
}

global_asm!(".extern .shared .align 16 .b8 block_memory[];");

/// The hardware thread that is running.
pub struct Gpu;

impl Thread for Gpu {
    #[inline(always)]
    fn thread_idx(&self) -> u32 {
        // SAFETY: reading a special register has no preconditions.
        unsafe { nvptx::_thread_idx_x() as u32 }
    }

    #[inline(always)]
    fn block_idx(&self) -> u32 {
        // SAFETY: as above.
        unsafe { nvptx::_block_idx_x() as u32 }
    }

    #[inline(always)]
    fn block_dim(&self) -> u32 {
        // SAFETY: as above.
        unsafe { nvptx::_block_dim_x() as u32 }
    }

    #[inline(always)]
    fn grid_dim(&self) -> u32 {
        // SAFETY: as above.
        unsafe { nvptx::_grid_dim_x() as u32 }
    }

    #[inline(always)]
    unsafe fn sync_threads(&self) {
        nvptx::_syncthreads();
    }

    #[inline(always)]
    fn launch_bounds<const THREADS: u32, const BLOCKS: u32>(&self) {
        // SAFETY: this is a comment. `cargo xtask ptx` moves it to the kernel's header.
        unsafe {
            asm!("// directive .maxntid {} .minnctapersm {}",
                const THREADS, const BLOCKS, options(nomem, nostack))
        }
    }

    #[inline(always)]
    fn pause(&self) {
        // SAFETY: sleeping touches nothing.
        unsafe { asm!("nanosleep.u32 32;", options(nostack)) }
    }
}

impl Warp for Gpu {
    #[inline(always)]
    unsafe fn sync_warp(&self) {
        bar_warp_sync(ALL_LANES);
    }

    #[inline(always)]
    unsafe fn shuffle(&self, value: u32, lane: u32) -> u32 {
        shfl_idx(ALL_LANES, value, lane, 31)
    }

    #[inline(always)]
    unsafe fn shuffle_up(&self, value: u32, delta: u32) -> u32 {
        shfl_up(ALL_LANES, value, delta, 0)
    }

    #[inline(always)]
    unsafe fn any(&self, value: bool) -> bool {
        vote_any_sync(ALL_LANES, value)
    }

    #[inline(always)]
    unsafe fn ballot(&self, value: bool) -> u32 {
        vote_ballot_sync(ALL_LANES, value)
    }

    #[inline(always)]
    unsafe fn match_any(&self, value: u32) -> u32 {
        match_any_sync(ALL_LANES, value)
    }
}

/// The address of byte `at` in the shared state space.
#[inline(always)]
unsafe fn shared_address(at: u32) -> u32 {
    let base: u32;
    asm!("mov.u32 {}, block_memory;", out(reg32) base, options(pure, nomem, nostack));
    base.wrapping_add(at)
}

impl SharedMemory for Gpu {
    #[inline(always)]
    unsafe fn shared_load<const N: usize>(&self, at: u32) -> [u32; N] {
        let at = shared_address(at);
        let a: u32;
        let [mut b, mut c, mut d] = [0_u32; 3];
        match N {
            1 => asm!("ld.shared.u32 {}, [{}];", out(reg32) a, in(reg32) at, options(nostack)),
            2 => asm!("ld.shared.v2.u32 {{{}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, in(reg32) at, options(nostack)),
            _ => asm!("ld.shared.v4.u32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) at,
                options(nostack)),
        }
        core::array::from_fn(|i| [a, b, c, d][i])
    }

    #[inline(always)]
    unsafe fn shared_span(&self, words: u32) -> Span<u32> {
        let start: *mut u32;
        asm!("cvta.shared.u64 {}, block_memory;", out(reg64) start, options(pure, nomem, nostack));
        Span::new(start, words as usize)
    }

    #[inline(always)]
    unsafe fn shared_load_byte(&self, at: u32) -> u32 {
        let at = shared_address(at);
        let byte: u32;
        asm!("ld.shared.u8 {}, [{}];", out(reg32) byte, in(reg32) at, options(nostack));
        byte
    }

    #[inline(always)]
    unsafe fn shared_store(&self, at: u32, value: u32) {
        let at = shared_address(at);
        asm!("st.shared.u32 [{}], {};", in(reg32) at, in(reg32) value, options(nostack));
    }

    #[inline(always)]
    unsafe fn shared_store_byte(&self, at: u32, value: u32) {
        let at = shared_address(at);
        asm!("st.shared.u8 [{}], {};", in(reg32) at, in(reg32) value, options(nostack));
    }

    #[inline(always)]
    unsafe fn shared_add(&self, at: u32, value: u32) -> u32 {
        let at = shared_address(at);
        let old: u32;
        asm!("atom.relaxed.cta.shared.add.u32 {}, [{}], {};",
            out(reg32) old, in(reg32) at, in(reg32) value, options(nostack));
        old
    }

    #[inline(always)]
    unsafe fn shared_min(&self, at: u32, value: u32) {
        let at = shared_address(at);
        asm!("red.shared.min.u32 [{}], {};", in(reg32) at, in(reg32) value, options(nostack));
    }

    #[inline(always)]
    unsafe fn shared_claim(&self, at: u32, value: u32) -> u32 {
        let at = shared_address(at);
        let old: u32;
        asm!("atom.relaxed.cta.shared.cas.b32 {}, [{}], 0, {};",
            out(reg32) old, in(reg32) at, in(reg32) value, options(nostack));
        old
    }
}
