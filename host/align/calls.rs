//! The short calls, by Levenshtein distance.

use super::{Alignment, Alignments};
use crate::fuzzy::{Scorer, Search};
use crate::prepare::{Vocabulary, is_space};
use crate::text::{Candidates, Collection, Sequence};
use crate::{Device, Result, reserve};

/// Aligns one pair.
///
/// # Errors
///
/// A sequence longer than [`MAX_LEN`](crate::lcs::MAX_LEN) is refused, here and in every other call.
pub fn pair<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<Alignment<'static>> {
    Ok(pairs(device, [a], [b])?.get(0).expect("there is one pair").into_owned())
}

/// Aligns each pair `(a[i], b[i])`. The two collections must be equally long.
///
/// ```
/// # use warpwright::{Device, align};
/// let aligned = align::pairs(&Device::auto(), ["ACGT", "GATTACA"], ["AGT", "GATTTACA"])?;
/// assert!(aligned.iter().map(|one| one.cigar()).eq(["1=1D2=", "4=1I3="]));
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn pairs<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Alignments> {
    device.check_process()?;
    Search::new(Scorer::Levenshtein).alignments(device, &Candidates::zip(&a, &b)?)
}

/// Aligns the [words](Vocabulary::encode_transcripts) of each reference with those of its hypothesis.
///
/// ```
/// # use warpwright::{Device, align};
/// let counts = align::words(&Device::auto(), &["the cat sat down"], &["the hat sat"])?.counts();
/// assert_eq!((counts.substitutions, counts.deletions, counts.error_rate()), (1, 1, 0.5));
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn words(
    device: &Device,
    references: &[impl AsRef<str> + Sync],
    hypotheses: &[impl AsRef<str> + Sync],
) -> Result<Alignments> {
    device.check_process()?;
    let mut vocabulary = Vocabulary::new();
    pairs(
        device,
        vocabulary.encode_transcripts(references)?,
        vocabulary.encode_transcripts(hypotheses)?,
    )
}

/// Aligns the characters of each reference with those of its hypothesis. As in jiwer, white space at either end
/// does not count.
pub fn characters(
    device: &Device,
    references: &[impl AsRef<str> + Sync],
    hypotheses: &[impl AsRef<str> + Sync],
) -> Result<Alignments> {
    fn stripped(texts: &[impl AsRef<str> + Sync]) -> Result<Vec<&str>> {
        reserve::from_fn(texts.len(), |i| texts[i].as_ref().trim_matches(is_space))
    }
    device.check_process()?;
    pairs(device, stripped(references)?, stripped(hypotheses)?)
}
