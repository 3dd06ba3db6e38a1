//! The short calls: one pair, a batch of pairs, and a matrix.

use super::comparator::Comparator;
use super::{Scorer, Search};
use crate::text::{Candidates, Collection, SealedSymbol, Sequence, SymbolKind};
use crate::{Buffer, Device, Result, reserve};

/// A pair that takes a core less than this gains nothing from other threads or a GPU.
const SMALL_SECONDS: f64 = 1e-4;

/// Compares one pair.
///
/// ```
/// use warpwright::fuzzy::{self, Scorer};
///
/// let device = warpwright::Device::auto();
/// assert_eq!(fuzzy::score(&device, Scorer::PartialRatio, "York", "New York City")?, 100.0);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// A sequence longer than [`MAX_LEN`](crate::lcs::MAX_LEN) is refused, here and in every other call.
pub fn score<A: Sequence>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<f64> {
    Ok(one_pair(device, scorer, a, b, None)?.expect("every pair passes"))
}

/// As [`score`], or `None` if the pair does not reach `cutoff`. An exact score equal to it passes.
///
/// # Errors
///
/// A cutoff must be on the scorer's scale, here and in every other call.
pub fn score_with_cutoff<A: Sequence>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Option<f64>> {
    one_pair(device, scorer, a, b, Some(cutoff))
}

/// A small pair that may run on the CPU does so at once.
fn one_pair<A: Sequence>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
    cutoff: Option<f64>,
) -> Result<Option<f64>> {
    let comparator = Comparator::new(scorer)?;
    let is_small =
        comparator.seconds(1, a.raw().bytes().len(), b.raw().bytes().len()) < SMALL_SECONDS;
    if is_small && (device.alternative().is_some() || device.engine().is_cpu()) {
        if A::Symbol::KIND == SymbolKind::Token {
            comparator.check_tokens()?;
        }
        return comparator.score(a.raw(), b.raw(), cutoff);
    }
    device.check_process()?;
    let mut search = cutoff.into_iter().fold(Search::new(scorer), Search::cutoff);
    Ok(search.scores(device, &Candidates::zip(&[a], &[b])?)?[0])
}

/// The score of each pair `(a[i], b[i])`. The two collections must be equally long.
pub fn scores<A: Collection>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Vec<f64>> {
    device.check_process()?;
    let pairs = Candidates::zip(&a, &b)?;
    let mut scores = reserve::from_fn(pairs.len(), |_| 0.0)?;
    Search::new(scorer).cells_into(device, &pairs, &mut scores).map(|()| scores)
}

/// As [`scores`], with `None` for each pair that does not reach `cutoff`.
pub fn scores_with_cutoff<A: Collection>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Vec<Option<f64>>> {
    device.check_process()?;
    Search::new(scorer).cutoff(cutoff).scores(device, &Candidates::zip(&a, &b)?)
}

/// The score of every query with every target, on the device. That of query `q` and target `t` is at
/// index `q * targets.len() + t`. The matrix must fit there; a [`Search`] never holds it.
///
/// ```
/// use warpwright::fuzzy::{self, Scorer};
///
/// let matrix = fuzzy::matrix(&warpwright::Device::auto(), Scorer::Levenshtein, ["ab", "b"], ["abc", "b"])?;
/// assert_eq!(matrix.to_vec()?, [1.0, 1.0, 2.0, 0.0]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn matrix<Q: Collection>(
    device: &Device,
    scorer: Scorer,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
) -> Result<Buffer<f64>> {
    device.check_process()?;
    Search::new(scorer).cells(device, &Candidates::grid(&queries, &targets)?)
}

/// As [`matrix`], into the caller's memory. Rows are copied while later ones are computed, and the matrix
/// need not fit on the device. [`scores_into`](crate::Search::scores_into) adds a cutoff and other types.
///
/// # Errors
///
/// `matrix` must have an element for each pair. After any other error it holds no result.
pub fn matrix_into<Q: Collection>(
    device: &Device,
    scorer: Scorer,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
    matrix: &mut [f64],
) -> Result<()> {
    device.check_process()?;
    Search::new(scorer).cells_into(device, &Candidates::grid(&queries, &targets)?, matrix)
}
