//! The subsequence itself, which is what an [alignment](crate::align) without substitutions keeps.

use super::search::{Search, Similarity};
use crate::text::{Candidates, Raw, SealedSymbol, Sequence};
use crate::{Device, Result, reserve};

/// A longest common subsequence of a pair `(a, b)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subsequence<T> {
    /// Its symbols.
    pub symbols: Vec<T>,
    /// Where each is in `a`, ascending. Positions count symbols, so in a `str` they count characters.
    pub a_positions: Vec<u32>,
    /// Where each is in `b`.
    pub b_positions: Vec<u32>,
    /// The symbols in `a`.
    pub a_len: u32,
    /// The symbols in `b`.
    pub b_len: u32,
}

/// One longest common subsequence, the same on every device, in memory linear in the input.
///
/// ```
/// # use warpwright::{Device, lcs};
/// let common = lcs::subsequence(&Device::auto(), "xAyB", "AzB")?;
/// assert_eq!((common.symbols, common.a_positions), (vec!['A', 'B'], vec![1, 3]));
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn subsequence<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<Subsequence<A::Symbol>> {
    Search::new().subsequence(device, a, b)
}

impl Search<'_> {
    /// As [`subsequence`], with a [`progress`](Self::progress) callback that can stop it. The cutoff and the
    /// top k play no part.
    pub fn subsequence<A: Sequence>(
        &mut self,
        device: &Device,
        a: A,
        b: impl Sequence<Symbol = A::Symbol>,
    ) -> Result<Subsequence<A::Symbol>> {
        device.check_process()?;
        let [for_a, for_b] = &mut [Vec::new(), Vec::new()];
        let [a, b] = [a.raw().decode(for_a)?, b.raw().decode(for_b)?];
        // SAFETY: the texts are in host memory, and borrowed.
        let pair = [a, b].map(|text| unsafe { [Raw::of(text)] });
        let aligned = self.align_by(Similarity, device, &Candidates::zip(&pair[0], &pair[1])?)?;
        let [a_positions, b_positions] = aligned.get(0).expect("one pair").kept_positions(b.len)?;
        // SAFETY: as above, and the positions are within the text.
        let symbol = |i: usize| A::Symbol::from_code(unsafe { a.get(a_positions[i]) });
        let symbols = reserve::from_fn(a_positions.len(), symbol)?;
        Ok(Subsequence { symbols, a_positions, b_positions, a_len: a.len, b_len: b.len })
    }
}
