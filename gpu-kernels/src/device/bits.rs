//! Logic that is one instruction on the GPU, and that the optimizer would turn into several.

#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

/// Those of the bits in `among` in which `a` and `b` agree.
#[inline(always)]
pub fn agreeing(among: u32, a: u32, b: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: only registers are touched.
    unsafe {
        let result;
        asm!("lop3.b32 {}, {}, {}, {}, 0x90;", out(reg32) result,
            in(reg32) among, in(reg32) a, in(reg32) b, options(pure, nomem, nostack));
        result
    }
    #[cfg(not(target_arch = "nvptx64"))]
    (among & !(a ^ b))
}

/// A word that is all copies of one `bit` of one `byte` of `word`. The four bytes share the shift.
#[inline(always)]
pub fn spread_bit(word: u32, byte: usize, bit: usize) -> u32 {
    let shifted = word << (7 - bit);
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: only registers are touched.
    unsafe {
        let signs = 0x8888 + 0x1111 * byte as u32;
        let result;
        asm!("prmt.b32 {}, {}, 0, {};", out(reg32) result,
            in(reg32) shifted, in(reg32) signs, options(pure, nomem, nostack));
        result
    }
    #[cfg(not(target_arch = "nvptx64"))]
    (i32::from((shifted >> (8 * byte)) as i8 >> 7) as u32)
}

/// `value`, in a form that the optimizer cannot compute anything from ahead of time.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: only registers are touched.
    unsafe {
        let result;
        asm!("mov.u32 {}, {};", out(reg32) result, in(reg32) value, options(nostack));
        result
    }
    #[cfg(not(target_arch = "nvptx64"))]
    value
}
