//! The kernels that compare rows of several columns.
//!
//! A source offers pairs to the [`filter`], which bounds their score by each cell's [`sketch`]. The source is
//! either every pair of a block, or the inverted [`index`] of a column's TF-IDF [`vectors`]. The pairs that
//! are left make a [`shortlist`], whose bounds are replaced by exact scores, one column at a time.

pub mod filter;
pub mod index;
pub mod probe;
pub mod shortlist;
pub mod sketch;
pub mod vectors;

use crate::primitives::each::Each;
use crate::primitives::scan::ScanPass;

crate::device::exports!(Tables, "tables", {
    write_sketches: Each<sketch::WriteSketches>,
    gather_sketches: Each<sketch::GatherSketches>,
    count_pairs: ScanPass<filter::CountPairs>,
    filter_pairs: Each<filter::FilterPairs>,
    write_bounds: Each<shortlist::WriteBounds>,
    select_pairs: ScanPass<shortlist::SelectPairs>,
    take_scores: Each<shortlist::TakeScores>,
    write_cosines: Each<shortlist::WriteCosines>,
    deliver_means: Each<shortlist::DeliverMeans>,
    list_postings: ScanPass<index::ListPostings>,
    find_lists: Each<index::FindLists>,
    probe_index: index::ProbeIndex,
});
