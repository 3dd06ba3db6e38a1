//! GraphSAGE neighbour sampling.
//!
//! A *segment* is one input node and one edge type. A hop counts and scans the segments' edges
//! ([`sample`]), draws each edge with a thread of its own ([`choose`], [`weighted`]), and numbers the new nodes by
//! first occurrence ([`reindex`]). Every size stays in device memory, so hops follow each other with
//! no wait on the host. [`seeds`] comes before the hops, and [`by_type`] after them. [`build`] makes the
//! [`layout`] that all of this reads.

pub mod build;
pub mod by_type;
pub mod choose;
pub mod exclude;
pub mod export;
pub mod gather;
pub mod hash;
pub mod layout;
pub mod reindex;
pub mod sample;
pub mod seeds;
pub mod tuning;
pub mod weighted;

use crate::device::exports;
use crate::primitives::each::Each;
use crate::primitives::scan::ScanPass;

exports!(Graph, "graph", {
    graph_inspect_edges: Each<build::InspectEdges>,
    graph_inspect_offsets: Each<build::InspectOffsets>,
    graph_distinct: ScanPass<build::Distinct>,
    graph_clear_times: Each<build::ClearTimes>,
    graph_time_keys: Each<build::TimeKeys>,
    graph_neighbor_times: Each<build::NeighborTimes>,
    graph_sort_keys: Each<build::SortKeys>,
    graph_arrange: Each<build::Arrange>,
    graph_find_rows: Each<build::FindRows>,
    graph_weigh: Each<build::Weigh>,
    graph_sum_weights: Each<weighted::SumLevel>,
    graph_hash_edges: Each<hash::HashEdges>,
    graph_hash_words: Each<hash::HashWords>,
    graph_degrees: Each<export::Degrees>,
    graph_rows: Each<export::Rows>,
    graph_translate: Each<gather::Translate>,
    graph_gather: Each<gather::GatherRows>,
    graph_shuffle_keys: Each<gather::ShuffleKeys>,
    graph_place_seeds: Each<seeds::PlaceSeeds>,
    graph_pair_keys: Each<exclude::PairKeys>,
    graph_pair_rows: ScanPass<exclude::Pairs>,
    graph_find_pairs: ScanPass<exclude::FindPairs>,
    graph_timed_links: ScanPass<exclude::TimedLinks>,
    graph_find_at_times: ScanPass<exclude::FindAtTimes>,
    graph_count: ScanPass<sample::CountEdges>,
    graph_pick_weighted: Each<sample::PickWeighted>,
    graph_draw: Each<sample::Draw>,
    graph_intern: Each<reindex::Intern>,
    graph_intern_by_root: Each<reindex::InternByRoot>,
    graph_number_ids: ScanPass<reindex::NumberIds>,
    graph_number_neighbors: ScanPass<reindex::NumberNeighbors>,
    graph_label: Each<reindex::Occurrences>,
    graph_relabel: Each<reindex::Relabel>,
    graph_finish: Each<reindex::Finish>,
    graph_list_types: Each<by_type::ByType<{ by_type::LIST }>>,
    graph_count_types: Each<by_type::ByType<{ by_type::COUNT }>>,
    graph_move_by_type: Each<by_type::ByType<{ by_type::MOVE }>>,
    graph_renumber: Each<by_type::Renumber>,
    graph_count_offsets: ScanPass<reindex::CountOffsets>,
    graph_centers: Each<reindex::Centers>,
});
