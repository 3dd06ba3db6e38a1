//! The subsequence itself, which is what an [alignment](crate::align) without substitutions keeps.

use super::search::{Search, Similarity};
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{Candidates, SealedSymbol, Sequence};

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
        let pair = [a.raw().decode_checked()?, b.raw().decode_checked()?];
        let [queries, targets] = pair.each_ref().map(|side| [side.raw()]);
        let aligned = self.align_by(Similarity, device, &Candidates::zip(&queries, &targets)?)?;
        let alignment = aligned.get(0).expect("there is one pair");
        let [a, b] = pair.each_ref().map(|side| side.text());
        let [a_positions, b_positions] = alignment.kept_positions(b.len)?;
        let len = a_positions.len();
        // SAFETY: the text is in host memory, and the positions are within it.
        let symbols =
            reserve::from_fn(len, |i| A::Symbol::from_code(unsafe { a.get(a_positions[i]) }))?;
        Ok(Subsequence { symbols, a_positions, b_positions, a_len: a.len, b_len: b.len })
    }
}
