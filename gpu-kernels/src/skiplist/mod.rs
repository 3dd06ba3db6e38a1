//! A lock-free skip list (Pugh; Fraser) that uses a learned index (Kraska et al.) to choose where a
//! search starts.
//!
//! The [`model`] is a learned CDF that maps each key to a *predicted slot*. Each slot has a *head*: a
//! keyless node whose height comes from the slot's trailing zeros. The heads thus form a perfect skip
//! list, which needs no links of its own and is stored as arrays ([`layout`]). Each entry's node is
//! linked behind the head of its slot. A search walks the few nodes behind its head, and descends
//! through towers only if the head is *crowded* with many ([`list`]). [`occupancy`] lets ordered
//! queries skip empty heads.
//!
//! | modules | job |
//! | --- | --- |
//! | [`batch`], [`update`] | concurrent changes |
//! | [`sorted`], [`splice`] | inserts that are sorted first, because they crowd heads |
//! | [`replay`], [`merge`], [`reduce`] | batches that are sorted first, so as to act in order |
//! | [`order`], [`query`], [`ranges`], [`runs`] | reading |
//! | [`fit`], [`rebuild`] | fitting a new model, and filling a new pool |
//! | [`convert`] | keys, values and queries of another type than the map's |
//! | [`raw_view`] | changes from a user's kernel |

pub mod batch;
pub mod convert;
pub mod fit;
pub mod layout;
pub mod list;
pub mod memory;
pub mod merge;
pub mod model;
pub mod node;
pub mod occupancy;
pub mod order;
pub mod query;
pub mod ranges;
pub mod raw_view;
pub mod rebuild;
pub mod reduce;
pub mod replay;
pub mod runs;
pub mod sorted;
pub mod splice;
pub mod tuning;
pub mod update;

use crate::device::exports;
use crate::primitives::each::{Each, EachWithTable};
use crate::primitives::scan::ScanPass;

exports!(Skiplist, "skiplist", {
    skiplist_insert: EachWithTable<update::FastPath<{ batch::INSERT }>>,
    skiplist_remove: EachWithTable<update::FastPath<{ batch::REMOVE }>>,
    skiplist_apply: EachWithTable<update::FastPath<{ batch::MIXED }>>,
    skiplist_slow_path: Each<update::SlowPath>,
    skiplist_assign_nodes: ScanPass<batch::AssignNodes>,
    skiplist_deferred: ScanPass<batch::ListDeferred>,
    skiplist_commit: ScanPass<batch::Commit>,
    skiplist_first_occurrences: Each<batch::FindFirstOccurrences>,
    skiplist_list_operations: Each<sorted::ListOperations>,
    skiplist_splice_locate: Each<splice::SpliceStage<{ splice::LOCATE }>>,
    skiplist_splice_list: ScanPass<splice::Splice>,
    skiplist_splice_link: Each<splice::SpliceStage<{ splice::LINK }>>,
    skiplist_splice_raise: Each<splice::SpliceStage<{ splice::RAISE }>>,
    skiplist_splice_publish: Each<splice::SpliceStage<{ splice::PUBLISH }>>,
    skiplist_select: ScanPass<replay::OperationSubset>,
    skiplist_replay: Each<replay::Replay>,
    skiplist_net_changes: ScanPass<replay::Replay>,
    skiplist_reduce: Each<merge::ReduceLevel>,
    skiplist_merge: Each<merge::MergeByKey>,
    skiplist_convert: Each<convert::ConvertExactly>,
    skiplist_convert_queries: Each<convert::ConvertQueries>,
    skiplist_convert_ranges: Each<convert::ConvertRanges>,
    skiplist_get: EachWithTable<query::LookUp>,
    skiplist_neighbor: Each<query::FindNeighbors>,
    skiplist_seed_runs: Each<runs::SeedRuns>,
    skiplist_trim_runs: Each<runs::TrimRuns>,
    skiplist_split_runs: Each<runs::SplitRuns>,
    skiplist_sum_runs: Each<runs::SumRuns>,
    skiplist_copy_runs: Each<runs::CopyRuns>,
    skiplist_find_ranges: Each<ranges::FindRanges>,
    skiplist_copy_ranges: Each<ranges::CopyRanges>,
    skiplist_cover: Each<ranges::CoverRanges>,
    skiplist_covered: ScanPass<ranges::CoverRanges>,
    skiplist_sample: Each<fit::SampleKeys>,
    skiplist_streams: ScanPass<fit::Streams>,
    skiplist_knots: Each<fit::PlaceKnots>,
    skiplist_refine: Each<fit::RefineSegments>,
    skiplist_bulk_load: Each<rebuild::BulkLoad>,
    skiplist_build_occupancy: Each<rebuild::BuildOccupancy>,
});
