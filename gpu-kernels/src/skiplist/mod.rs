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
//! | [`order`], [`query`], [`ranges`], [`runs`], [`export`], [`asof`], [`rank`] | reading |
//! | [`assign`], [`high_water`] | numbering the absent keys of a batch |
//! | [`parts`] | joining and splitting keys of two parts |
//! | [`fit`], [`rebuild`], [`bucket_sort`], [`partition`] | fitting a new model, and filling a new pool |
//! | [`convert`] | keys, values and queries of another type than the map's |
//! | [`raw_view`] | changes from a user's kernel |

pub mod asof;
pub mod assign;
pub mod batch;
pub mod bucket_sort;
pub mod convert;
pub mod export;
pub mod fit;
pub mod high_water;
pub mod layout;
pub mod list;
pub mod memory;
pub mod merge;
pub mod model;
pub mod node;
pub mod occupancy;
pub mod order;
pub mod partition;
pub mod parts;
pub mod query;
pub mod ranges;
pub mod rank;
pub mod raw_view;
pub mod rebuild;
pub mod reduce;
pub mod replay;
pub mod runs;
pub mod sorted;
pub mod splice;
pub mod tuning;
pub mod update;

use crate::device::{export_functions, exports, name_exports};
use crate::primitives::each::{Each, EachWithTable};
use crate::primitives::merge_sort::{MergeRuns, SortTiles};
use crate::primitives::scan::ScanPass;
use crate::primitives::word::Word;

// These kernels read no keys, so maps of both words use them.
exports!(Skiplist, "skiplist", {
    skiplist_assign_nodes: ScanPass<batch::AssignNodes>,
    skiplist_deferred: ScanPass<batch::ListDeferred>,
    skiplist_convert_values: Each<convert::ConvertValues>,
    skiplist_count_heads: Each<occupancy::CountHeads>,
    skiplist_sum_counts: ScanPass<export::SumCounts>,
    skiplist_raise_mark: high_water::RaiseMark,
});

exports!(WideSkiplist, "wide_skiplist", {
    skiplist_join_parts: Each<parts::JoinParts>,
    skiplist_take_part: Each<parts::TakePart>,
});

/// Declares kernels that are generic over the word `W`. Each word has them in a module of its own.
macro_rules! exports_for_words {
    ($($name:ident: $kernel:ty,)*) => {
        name_exports!([W: Word], $($name: $kernel,)*);

        mod narrow {
            use super::*;
            type W = u64;
            export_functions!("skiplist", $($name: $kernel,)*);
        }

        mod wide {
            use super::*;
            type W = u128;
            export_functions!("wide_skiplist", $($name: $kernel,)*);
        }
    };
}

exports_for_words! {
    skiplist_insert: EachWithTable<update::FastPath<{ batch::INSERT }, W>>,
    skiplist_remove: EachWithTable<update::FastPath<{ batch::REMOVE }, W>>,
    skiplist_apply: EachWithTable<update::FastPath<{ batch::MIXED }, W>>,
    skiplist_slow_path: Each<update::SlowPath<W>>,
    skiplist_commit: ScanPass<batch::Commit<W>>,
    skiplist_first_occurrences: Each<batch::FindFirstOccurrences<W>>,
    skiplist_sort_tiles: SortTiles<W>,
    skiplist_merge_runs: Each<MergeRuns<W>>,
    skiplist_list_operations: Each<sorted::ListOperations<W>>,
    skiplist_splice_locate: Each<splice::SpliceStage<{ splice::LOCATE }, W>>,
    skiplist_splice_list: ScanPass<splice::Splice<W>>,
    skiplist_splice_link: Each<splice::SpliceStage<{ splice::LINK }, W>>,
    skiplist_splice_raise: Each<splice::SpliceStage<{ splice::RAISE }, W>>,
    skiplist_splice_publish: Each<splice::SpliceStage<{ splice::PUBLISH }, W>>,
    skiplist_select: ScanPass<replay::OperationSubset<W>>,
    skiplist_replay: Each<replay::Replay<W>>,
    skiplist_net_changes: ScanPass<replay::Replay<W>>,
    skiplist_reduce: Each<merge::ReduceLevel<W>>,
    skiplist_merge: Each<merge::MergeByKey<W>>,
    skiplist_convert_keys: Each<convert::ConvertKeys<W>>,
    skiplist_convert_queries: Each<convert::ConvertQueries<W>>,
    skiplist_convert_ranges: Each<convert::ConvertRanges<W>>,
    skiplist_group_absent: EachWithTable<assign::NumberKeys<W>>,
    skiplist_number_firsts: ScanPass<assign::NumberKeys<W>>,
    skiplist_number_repeats: Each<assign::NumberKeys<W>>,
    skiplist_list_towers: ScanPass<export::ListTowers<W>>,
    skiplist_count_sublists: Each<export::Sublists<W>>,
    skiplist_copy_sublists: Each<export::CopySublists<W>>,
    skiplist_rank: EachWithTable<rank::Rank<W>>,
    skiplist_select_ranks: Each<rank::Select<W>>,
    skiplist_asof: EachWithTable<asof::AsOfJoin<W>>,
    skiplist_get: EachWithTable<query::LookUp<W>>,
    skiplist_neighbor: Each<query::FindNeighbors<W>>,
    skiplist_seed_runs: Each<runs::SeedRuns<W>>,
    skiplist_trim_runs: Each<runs::TrimRuns<W>>,
    skiplist_split_runs: Each<runs::SplitRuns<W>>,
    skiplist_sum_runs: Each<runs::SumRuns<W>>,
    skiplist_copy_runs: Each<runs::CopyRuns<W>>,
    skiplist_find_ranges: Each<ranges::FindRanges<W>>,
    skiplist_copy_ranges: Each<ranges::CopyRanges<W>>,
    skiplist_cover: Each<ranges::CoverRanges<W>>,
    skiplist_covered: ScanPass<ranges::CoverRanges<W>>,
    skiplist_sample: Each<fit::SampleKeys<W>>,
    skiplist_streams: ScanPass<fit::Streams<W>>,
    skiplist_knots: Each<fit::PlaceKnots<W>>,
    skiplist_refine: Each<fit::RefineSegments<W>>,
    skiplist_frequent_keys: Each<bucket_sort::FindFrequentKeys<W>>,
    skiplist_distribute: EachWithTable<bucket_sort::Distribute<W>>,
    skiplist_sort_buckets: Each<bucket_sort::SortBuckets<W>>,
    skiplist_probe_locality: Each<partition::ProbeLocality<W>>,
    skiplist_count_partitions: partition::PartitionPass<{ partition::COUNT }, W>,
    skiplist_sum_partitions: ScanPass<partition::Partitions<W>>,
    skiplist_scatter_partitions: partition::PartitionPass<{ partition::SCATTER }, W>,
    skiplist_sort_partitions: partition::Partitions<W>,
    skiplist_bulk_load: rebuild::BulkLoad<W>,
    skiplist_build_occupancy: Each<rebuild::BuildOccupancy<W>>,
}
