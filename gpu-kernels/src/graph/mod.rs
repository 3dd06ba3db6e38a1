//! GraphSAGE neighbour sampling (Hamilton, Ying and Leskovec, 2017).
//!
//! A batch starts from some *seed* nodes. In each *hop*, every node reached so far draws up to a
//! *fan-out* of its edges, and the neighbours that are new join the batch. A node has three names:
//! the *id* that the user gave it, its *index* in the graph's arrays, and its *local id*, which is
//! its position in one batch.
//!
//! A *segment* is the work of one node and one edge type in a hop. A hop counts each segment's
//! edges and takes their prefix sum ([`sample`]), draws each edge with a thread of its own
//! ([`choose`], [`weighted`], [`wide`]), and gives the new nodes their local ids ([`reindex`]). Every
//! size stays in device memory, so hops follow each other with no wait on the host. With many
//! edge types, a hop first lists the [`segments`] that have edges, and waits for their number.
//!
//! Before the hops, [`seeds`] checks the seeds and draws negatives, by weight in [`negatives`], and
//! [`exclude`] finds the edges to hide. After them, [`induced`] may find all edges between the nodes,
//! [`by_type`] groups the nodes by type, and [`coo`] joins the hops. [`build`] makes the [`layout`]
//! that all of this reads, and so does a random [`walk`].

pub mod build;
pub mod by_type;
pub mod certified;
pub mod choose;
pub mod coo;
pub mod exclude;
pub mod export;
pub mod gather;
pub mod hash;
pub mod induced;
pub mod layout;
pub mod negatives;
pub mod reindex;
pub mod sample;
pub mod seeds;
pub mod segments;
pub mod tuning;
pub mod walk;
pub mod weighted;
pub mod wide;

use crate::device::exports;
use crate::primitives::each::Each;
use crate::primitives::scan::ScanPass;

exports!(Graph, "graph", {
    graph_inspect_edges: Each<build::InspectEdges>,
    graph_inspect_offsets: Each<build::InspectOffsets>,
    graph_distinct: ScanPass<build::DistinctIds>,
    graph_clear_times: Each<build::ClearTimes>,
    graph_time_keys: Each<build::TimeKeys>,
    graph_neighbor_times: Each<build::NeighborTimes>,
    graph_sort_keys: Each<build::SortKeys>,
    graph_arrange: Each<build::ArrangeEdges>,
    graph_find_rows: Each<build::FindRows>,
    graph_quantize_weights: Each<build::QuantizeWeights>,
    graph_sum_weights: Each<weighted::SumLevel>,
    graph_hash_edges: Each<hash::HashEdges>,
    graph_hash_words: Each<hash::HashWords>,
    graph_degrees: Each<export::CountDegrees>,
    graph_rows: Each<export::ExportRows>,
    graph_edges: Each<export::ExportEdges>,
    graph_ids_to_indices: Each<gather::IdsToIndices>,
    graph_gather: Each<gather::GatherRows>,
    graph_shuffle_keys: Each<gather::ShuffleKeys>,
    graph_place_seeds: Each<seeds::PlaceSeeds>,
    graph_order_node_weights: Each<negatives::OrderNodeWeights>,
    graph_weigh_negatives: Each<negatives::WeighNegatives>,
    graph_pair_keys: Each<exclude::PairKeys>,
    graph_pair_rows: ScanPass<exclude::NodePairs>,
    graph_find_pairs: ScanPass<exclude::FindPairs>,
    graph_timed_links: ScanPass<exclude::TimedLinks>,
    graph_find_at_times: ScanPass<exclude::FindAtTimes>,
    graph_count_segments: ScanPass<segments::CountSegments>,
    graph_list_segments: Each<segments::ListSegments>,
    graph_count: ScanPass<sample::CountEdges>,
    graph_draw_weighted: Each<sample::DrawWeighted>,
    graph_draw_wide: wide::DrawWide,
 graph_draw: Each<sample::DrawEdges>,
    graph_intern: Each<reindex::Intern>,
    graph_intern_by_root: Each<reindex::InternByRoot>,
    graph_assign_local_ids: ScanPass<reindex::AssignLocalIds>,
    graph_assign_to_neighbors: ScanPass<reindex::AssignToNeighbors>,
    graph_label: Each<reindex::Occurrences>,
    graph_relabel: Each<reindex::Relabel>,
    graph_finish: Each<reindex::FinishBatch>,
    graph_list_types: Each<by_type::OrderByType<{ by_type::LIST }>>,
    graph_count_types: Each<by_type::OrderByType<{ by_type::COUNT }>>,
    graph_move_by_type: Each<by_type::OrderByType<{ by_type::MOVE }>>,
    graph_remap_local_ids: Each<by_type::RemapLocalIds>,
    graph_count_offsets: ScanPass<reindex::CountOffsets>,
    graph_destinations: Each<reindex::EdgeDestinations>,
    graph_join_hop: Each<coo::JoinHop>,
    graph_intern_members: Each<induced::InternMembers>,
    graph_keep_induced: ScanPass<induced::KeepInduced>,
    graph_write_induced: Each<induced::WriteInduced>,
    graph_sort_rows: Each<walk::SortRows>,
    graph_walk: Each<walk::Walks>,
    graph_walk_biased: Each<walk::BiasedWalks>,
});
