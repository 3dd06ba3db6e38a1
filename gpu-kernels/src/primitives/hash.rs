//! SplitMix64 (Steele, Lea and Flood): its mixing function as a hash, and as a counter-based random
//! number generator.

/// 2^64 divided by the golden ratio. Its multiples are spread as evenly as any.
pub const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// The finalizer of SplitMix64: a bijection in which every input bit affects every output bit.
#[inline(always)]
pub fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

/// Scales uniform `bits` to `0..bound`.
#[inline(always)]
pub fn below(bits: u64, bound: u64) -> u64 {
    ((u128::from(bits) * u128::from(bound)) >> 64) as u64
}

/// Random numbers addressed by a counter, so that no draw depends on the order of the threads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Generator(u64);

impl Generator {
    /// The generator of a user's seed.
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// The 64 bits at `counter`.
    #[inline(always)]
    pub fn bits(self, counter: u64) -> u64 {
        mix(self.0.wrapping_add(counter.wrapping_add(1).wrapping_mul(GOLDEN)))
    }

    /// The number in `0..bound` at `counter`.
    #[inline(always)]
    pub fn below(self, counter: u64, bound: u64) -> u64 {
        below(self.bits(counter), bound)
    }

    /// An independent generator for each `index`.
    #[inline(always)]
    pub fn child(self, index: u64) -> Self {
        Self(self.bits(index))
    }
}
