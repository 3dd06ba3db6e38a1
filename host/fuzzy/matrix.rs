//! Every query against every target.

use super::Scorer;
use super::method::Method;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::text::{self, Collection, Compared};

/// The score of every query with every target. That of query `q` and target `t` is at index
/// `q * targets.len() + t`.
///
/// The matrix itself must fit on the device. [`Search`](super::Search) never holds it.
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
    let method = Method::new(scorer, None)?;
    device.call(|| {
        let (kernels, compared) =
            method.plan(device, Compared::two(queries.view()?, targets.view()?))?;
        text::matrix(device, &*kernels, &compared)
    })
}

/// As [`matrix`], into the caller's memory. Rows are copied while later ones are computed, and the
/// matrix need not fit on the device.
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
    let method = Method::new(scorer, None)?;
    device.call(|| {
        let (kernels, compared) =
            method.plan(device, Compared::two(queries.view()?, targets.view()?))?;
        text::matrix_into(device, &*kernels, &compared, matrix)
    })
}
