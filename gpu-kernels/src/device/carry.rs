//! Additions of many words, with the carries of 32 successive additions packed into one word.

use core::ops::{BitAnd, BitOr, BitXor, Not};

use super::bits::shift_in;

/// One word of a long number: `u32` on the GPU; `u64`, or a vector of lanes, on the CPU.
pub trait Limb:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

impl<L> Limb for L where
    L: Copy + BitAnd<Output = L> + BitOr<Output = L> + BitXor<Output = L> + Not<Output = L>
{
}

/// How the words of a long number are joined.
pub trait Adder<L: Limb> {
    /// `a + b`, lowest word first, with the carries of `chain`, which is 0 or 1. `a` has every bit that `b` has.
    fn add<const W: usize>(&mut self, chain: usize, a: &[L; W], b: &[L; W]) -> [L; W];

    /// `a + a`, in the same way.
    #[inline(always)]
    fn double<const W: usize>(&mut self, chain: usize, a: &[L; W]) -> [L; W] {
        self.add(chain, a, a)
    }

    /// `whole` without `part`, all of whose bits it has.
    #[inline(always)]
    fn without(&self, whole: L, part: L) -> L {
        whole & !part
    }
}

/// The carries into and out of a run of additions, on each of two chains.
#[derive(Clone, Copy, Default)]
pub struct Carries {
    /// Each addition shifts its carry out of the top of this.
    pub incoming: [u32; 2],
    /// Each addition shifts its carry into the bottom of this. After 32 additions it is the
    /// `incoming` of the next higher words.
    pub outgoing: [u32; 2],
}

impl Carries {
    /// The start of a run.
    #[inline(always)]
    pub fn new(incoming: [u32; 2]) -> Self {
        Self { incoming, outgoing: [0; 2] }
    }

    /// What the next higher words get from a run of 1 to 32 `additions`.
    #[inline(always)]
    pub fn passed_on(&self, additions: u32) -> [u32; 2] {
        [self.outgoing[0] << (32 - additions), self.outgoing[1] << (32 - additions)]
    }
}

macro_rules! portable {
    ($carries:ident, $chain:ident, $a:ident, $b:ident) => {{
        let mut carry = $carries.incoming[$chain] >> 31 == 1;
        let mut sum = *$a;
        for (sum, &b) in sum.iter_mut().zip($b) {
            (*sum, carry) = sum.carrying_add(b, carry);
        }
        $carries.incoming[$chain] <<= 1;
        $carries.outgoing[$chain] = $carries.outgoing[$chain] << 1 | u32::from(carry);
        sum
    }};
}

impl Adder<u64> for Carries {
    #[inline(always)]
    fn add<const W: usize>(&mut self, chain: usize, a: &[u64; W], b: &[u64; W]) -> [u64; W] {
        portable!(self, chain, a, b)
    }
}

impl Adder<u32> for Carries {
    #[cfg(not(target_arch = "nvptx64"))]
    #[inline(always)]
    fn add<const W: usize>(&mut self, chain: usize, a: &[u32; W], b: &[u32; W]) -> [u32; W] {
        portable!(self, chain, a, b)
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    fn add<const W: usize>(&mut self, chain: usize, a: &[u32; W], b: &[u32; W]) -> [u32; W] {
        use core::arch::asm;
        let mut sum = *a;
        // SAFETY: only registers are touched. The statements have side effects, so they keep their
        // order, and the compiler itself uses the carry flag only for 128-bit sums. The tests of
        // the PTX check that every chain is whole.
        unsafe {
            asm!("add.cc.u32 {0}, {0}, {0};", inout(reg32) self.incoming[chain], options(nostack));
            super::unroll!(w < W => {
                asm!("addc.cc.u32 {}, {}, {};",
                    out(reg32) sum[w], in(reg32) a[w], in(reg32) b[w], options(nostack));
            });
            asm!("addc.u32 {0}, {0}, {0};", inout(reg32) self.outgoing[chain], options(nostack));
        }
        sum
    }

    #[inline(always)]
    fn double<const W: usize>(&mut self, chain: usize, a: &[u32; W]) -> [u32; W] {
        let mut doubled = *a;
        let mut lower = self.incoming[chain];
        super::unroll!(w < W => { doubled[w] = shift_in(a[w], core::mem::replace(&mut lower, a[w])) });
        self.incoming[chain] <<= 1;
        self.outgoing[chain] = shift_in(self.outgoing[chain], lower);
        doubled
    }

    #[inline(always)]
    fn without(&self, whole: u32, part: u32) -> u32 {
        subtract(whole, part)
    }
}

/// Words that are numbers of their own. Each gets the same carry on a chain, and none leaves it.
pub struct Separate(pub [u32; 2]);

impl Adder<u32> for Separate {
    #[inline(always)]
    fn add<const W: usize>(&mut self, chain: usize, a: &[u32; W], b: &[u32; W]) -> [u32; W] {
        let mut sum = *a;
        super::unroll!(w < W => { sum[w] = a[w].wrapping_add(b[w]).wrapping_add(self.0[chain] & 1) });
        sum
    }

    #[inline(always)]
    fn without(&self, whole: u32, part: u32) -> u32 {
        subtract(whole, part)
    }
}

/// A subtraction that the optimizer cannot turn into logic. The GPU can run it on its multiplier,
/// which is otherwise idle.
#[inline(always)]
fn subtract(a: u32, b: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: only registers are touched.
    unsafe {
        let difference;
        core::arch::asm!("sub.u32 {}, {}, {};",
            out(reg32) difference, in(reg32) a, in(reg32) b, options(pure, nomem, nostack));
        difference
    }
    #[cfg(not(target_arch = "nvptx64"))]
    a.wrapping_sub(b)
}
