//! A lock-free skip list whose searches start where a learned CDF points.
//!
//! [`model`] predicts a key's rank. Each rank has a *head*: a keyless node whose height is the
//! rank's trailing zeros, so heads form a perfect skip list that needs no links of its own and is
//! stored as arrays ([`layout`]). Real nodes hang from the head of their predicted rank. A search
//! walks the few nodes behind its head, and only if there are many does it descend through towers
//! ([`list`]). [`occupancy`] lets ordered queries step over empty heads.
//!
//! | over that core | job |
//! | --- | --- |
//! | [`batch`], [`update`] | concurrent changes |
//! | [`sorted`], [`splice`], [`replay`], [`merge`], [`reduce`] | changes that are sorted first: for crowded keys, and to act in order |
//! | [`order`], [`query`], [`ranges`], [`runs`] | reading |
//! | [`fit`], [`rebuild`] | a new model, and a new pool |
//! | [`convert`] | keys, values and queries of another type than the map's |
//! | [`loan`] | changes from a user's kernel |

pub mod batch;
pub mod convert;
pub mod fit;
pub mod layout;
pub mod list;
pub mod loan;
pub mod memory;
pub mod merge;
pub mod model;
pub mod node;
pub mod occupancy;
pub mod order;
pub mod query;
pub mod ranges;
pub mod rebuild;
pub mod reduce;
pub mod replay;
pub mod runs;
pub mod sorted;
pub mod splice;
pub mod tuning;
pub mod update;

use crate::device::exports;
use crate::primitives::each::{Each, Staged};
use crate::primitives::scan::ScanPass;

exports!(Skiplist, "skiplist", {
    skiplist_insert: Staged<update::Quick<{ batch::INSERT }>>,
    skiplist_remove: Staged<update::Quick<{ batch::REMOVE }>>,
    skiplist_apply: Staged<update::Quick<{ batch::MIXED }>>,
    skiplist_thorough: Each<update::Thorough>,
    skiplist_tickets: ScanPass<batch::Tickets>,
    skiplist_deferred: ScanPass<batch::ListDeferred>,
    skiplist_settle: ScanPass<batch::Settle>,
    skiplist_elect: Each<batch::Elect>,
    skiplist_number: Each<sorted::Number>,
    skiplist_splice_locate: Each<splice::Stage<{ splice::LOCATE }>>,
    skiplist_splice_list: ScanPass<splice::Splice>,
    skiplist_splice_link: Each<splice::Stage<{ splice::LINK }>>,
    skiplist_splice_raise: Each<splice::Stage<{ splice::RAISE }>>,
    skiplist_splice_publish: Each<splice::Stage<{ splice::PUBLISH }>>,
    skiplist_picks: ScanPass<replay::Picks>,
    skiplist_replay: Each<replay::Replay>,
    skiplist_net_changes: ScanPass<replay::Replay>,
    skiplist_reduce: Each<merge::ReduceLevel>,
    skiplist_merge: Each<merge::MergeByKey>,
    skiplist_convert: Each<convert::ConvertExactly>,
    skiplist_convert_queries: Each<convert::ConvertQueries>,
    skiplist_convert_ranges: Each<convert::ConvertRanges>,
    skiplist_get: Staged<query::Get>,
    skiplist_neighbor: Each<query::Neighbor>,
    skiplist_seed_runs: Each<runs::Seed>,
    skiplist_trim_runs: Each<runs::Trim>,
    skiplist_split_runs: Each<runs::Split>,
    skiplist_sum_runs: Each<runs::Sizes>,
    skiplist_copy_runs: Each<runs::CopyRuns>,
    skiplist_find_ranges: Each<ranges::FindRanges>,
    skiplist_copy_ranges: Each<ranges::CopyRanges>,
    skiplist_cover: Each<ranges::Cover>,
    skiplist_covered: ScanPass<ranges::Cover>,
    skiplist_sample: Each<fit::Sample>,
    skiplist_streams: ScanPass<fit::Streams>,
    skiplist_knots: Each<fit::Knots>,
    skiplist_refine: Each<fit::Refine>,
    skiplist_lay: Each<rebuild::Lay>,
    skiplist_occupy: Each<rebuild::Occupy>,
});
