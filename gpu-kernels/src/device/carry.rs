//! Additions of many words, with the carries of 32 successive additions packed into one word.

/// The carries into and out of a run of additions.
#[derive(Clone, Copy, Default)]
pub struct Carries {
    /// Each addition shifts its carry out of the top of this.
    pub incoming: u32,
    /// Each addition shifts its carry into the bottom of this. After 32 additions it is the
    /// `incoming` of the next higher words.
    pub outgoing: u32,
}

macro_rules! portable {
    ($a:ident, $b:ident, $carries:ident) => {{
        let mut carry = $carries.incoming >> 31 == 1;
        let mut sum = *$a;
        for (sum, &b) in sum.iter_mut().zip($b) {
            (*sum, carry) = sum.carrying_add(b, carry);
        }
        $carries.incoming <<= 1;
        $carries.outgoing = $carries.outgoing << 1 | u32::from(carry);
        sum
    }};
}

/// One word of a long number: `u32` on the GPU, `u64` in the CPU's own kernels.
pub trait Limb:
    Copy
    + core::ops::BitAnd<Output = Self>
    + core::ops::BitOr<Output = Self>
    + core::ops::Not<Output = Self>
{
    /// `a + b`, lowest word first.
    fn add<const W: usize>(a: &[Self; W], b: &[Self; W], carries: &mut Carries) -> [Self; W];
}

impl Limb for u64 {
    #[inline(always)]
    fn add<const W: usize>(a: &[u64; W], b: &[u64; W], carries: &mut Carries) -> [u64; W] {
        portable!(a, b, carries)
    }
}

impl Limb for u32 {
    #[cfg(not(target_arch = "nvptx64"))]
    #[inline(always)]
    fn add<const W: usize>(a: &[u32; W], b: &[u32; W], carries: &mut Carries) -> [u32; W] {
        portable!(a, b, carries)
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    fn add<const W: usize>(a: &[u32; W], b: &[u32; W], carries: &mut Carries) -> [u32; W] {
        use core::arch::asm;
        let mut sum = *a;
        // SAFETY: only registers are touched. The statements have side effects, so they keep their
        // order, and the compiler itself uses the carry flag only for 128-bit sums. The tests of
        // the PTX check that every chain is whole.
        unsafe {
            asm!("add.cc.u32 {0}, {0}, {0};", inout(reg32) carries.incoming, options(nostack));
            super::unroll!(w < W => {
                asm!("addc.cc.u32 {}, {}, {};",
                    out(reg32) sum[w], in(reg32) a[w], in(reg32) b[w], options(nostack));
            });
            asm!("addc.u32 {0}, {0}, {0};", inout(reg32) carries.outgoing, options(nostack));
        }
        sum
    }
}
