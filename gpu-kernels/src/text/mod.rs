//! Sequences in device memory, and the kernels that compare them for any bit-parallel scorer.
//!
//! One sequence gives the *columns* of the dynamic-programming table and the other its *rows*. A
//! scorer's step takes a row of bits down by one symbol. Three kernels differ in how they spread
//! that step over threads:
//!
//! - [`tile`]: a thread for each sequence of one collection, against many of another at once;
//! - [`planes`]: a thread for each pair that is short, or whose band is narrow;
//! - [`wavefront`]: many warps for each pair, for everything long.
//!
//! [`route`] shares pairs out between the last two, and long ones get [`searches`] first. Results go to a `sink`, and `select` finds
//! each query's best there.

pub mod alphabet;
mod job;
mod pairs;
pub mod planes;
pub mod route;
mod scorer;
pub mod searches;
mod select;
mod sequences;
mod sink;
pub mod tile;
mod tile_table;
pub mod tuning;
pub mod wavefront;

pub use self::{job::*, pairs::*, scorer::*, select::*, sequences::*, sink::*};
use crate::device::{exports, name_exports};
use crate::primitives::each::Each;
use crate::primitives::scan::ScanPass;

exports!(Text, "text", {
    text_survey: Each<alphabet::Survey>,
    text_number: Each<alphabet::EnterSymbols>,
    text_translate: Each<alphabet::Translate>,
    text_gather: Each<sequences::GatherTexts>,
    text_deliver: Each<sink::Deliver>,
    text_class_starts: Each<route::ClassStarts>,
    text_merge: Each<select::MergeHits>,
    text_raise: Each<select::RaiseThresholds>,
    text_collect: ScanPass<select::CollectHits>,
    text_unpack: Each<select::Unpack>,
});

/// Hands `$apply` the kernels that every scorer `$s` has in its module, with their names there.
macro_rules! scorer_kernels {
    ($apply:path, $s:ident, $extra:tt) => {
        $apply! { $extra,
            tiles_packed: $crate::text::tile::Tiles<$s, true>,
            tiles_chained: $crate::text::tile::Tiles<$s, false>,
            planes_8: $crate::text::planes::Planes<$s, 1>,
            planes_16: $crate::text::planes::Planes<$s, 2>,
            planes_32: $crate::text::planes::Planes<$s, 4>,
            route: $crate::primitives::each::Each<$crate::text::route::Route<$s>>,
            lay_out: $crate::primitives::scan::ScanPass<$crate::text::route::LayOut<$s>>,
            report: $crate::primitives::each::Each<$crate::text::route::ReportTallies<$s>>,
            search: $crate::align::EachBlock<$crate::text::searches::Searches<$s>>,
            narrow: $crate::primitives::each::Each<$crate::text::searches::Searches<$s>>,
            rate: $crate::primitives::each::Each<$crate::text::ReportScores<$s>>,
            wavefront_2x1: $crate::text::wavefront::Wavefront<$s, 2, 1>,
            wavefront_4x1: $crate::text::wavefront::Wavefront<$s, 4, 1>,
            wavefront_8x1: $crate::text::wavefront::Wavefront<$s, 8, 1>,
            wavefront_2x2: $crate::text::wavefront::Wavefront<$s, 2, 2>,
            wavefront_2x3: $crate::text::wavefront::Wavefront<$s, 2, 3>,
            wavefront_2x4: $crate::text::wavefront::Wavefront<$s, 2, 4>,
            wavefront_2x8: $crate::text::wavefront::Wavefront<$s, 2, 8>,
        }
    };
}
pub(crate) use scorer_kernels;

scorer_kernels!(name_exports, S, [S: scorer::BitParallel]);

/// Declares the kernels of a scorer's module: `scorer_exports!(Lcs, "lcs")`.
macro_rules! scorer_exports {
    ($scorer:ident, $cfg:literal) => {
        $crate::text::scorer_kernels!($crate::device::export_functions, $scorer, $cfg);
    };
}
pub(crate) use scorer_exports;
