//! An exact index for edit distances, by partitioning: Pass-Join (Li et al., 2011), with several segments
//! in each signature.
//!
//! A target is cut into `k + m` segments. `k` edits leave at least `m` of them whole, and shift those only a
//! little. So each choice of `m` segments is a *signature* under which the target is entered, and a query
//! *probes* for the substrings that could equal them. The targets in those buckets pass two [`filter`]s. The
//! few that are left go to the scorer's own kernels, so the index changes no score.

pub mod build;
pub mod filter;
pub mod probe;
pub mod signature;

use crate::device::exports;
use crate::primitives::each::Each;
use crate::primitives::scan::ScanPass;

exports!(Index, "index", {
    index_sketch: Each<build::WriteSketches>,
    index_enter: ScanPass<build::WriteEntries>,
    index_fill: Each<build::FillEntries>,
    index_starts: Each<build::FindStarts>,
    index_find: Each<probe::FindBuckets>,
    index_chunks: ScanPass<probe::CountChunks>,
    index_scan: Each<probe::ScanChunks>,
    index_distinct: ScanPass<probe::DistinctPairs>,
});
