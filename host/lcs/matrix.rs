//! Every query against every target.

use gpu_kernels::scorers::lcs::Lcs;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::text::{self, Collection, Compared, Compiled};

/// The LCS length of every query with every target. That of query `q` and target `t` is at index
/// `q * targets.len() + t`.
///
/// The matrix itself must fit on the device. [`Search`](super::Search) never holds it.
///
/// ```
/// # use warpwright::{Device, lcs};
/// assert_eq!(lcs::matrix(&Device::auto(), ["ab", "b"], ["abc", "a"])?.to_vec()?, [2, 1, 1, 0]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn matrix<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
) -> Result<Buffer<u32>> {
    device.call(|| {
        text::matrix(
            device,
            &*Lcs::Similarity.kernels(device),
            &Compared::two(queries.view()?, targets.view()?),
        )
    })
}

/// As [`matrix`], into the caller's memory. Rows are copied while later ones are computed, and the
/// matrix need not fit on the device.
///
/// ```
/// let mut lengths = [0; 4];
/// warpwright::lcs::matrix_into(&warpwright::Device::auto(), ["ab", "b"], ["abc", "c"], &mut lengths)?;
/// assert_eq!(lengths, [2, 0, 1, 0]);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// `matrix` must have an element for each pair. After any other error it holds no result.
pub fn matrix_into<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
    matrix: &mut [u32],
) -> Result<()> {
    device.call(|| {
        text::matrix_into(
            device,
            &*Lcs::Similarity.kernels(device),
            &Compared::two(queries.view()?, targets.view()?),
            matrix,
        )
    })
}
