//! The scorers that no one recurrence gives: Jaro's, and the ratios over windows and words.
//!
//! Each is a [`Judge`](judge::Judge). It first rules pairs out by their sketches, and then takes
//! several passes over the two [records](record) of each pair that is left. A [team] runs
//! each pass: one thread for a short pair, and a block for a long one, whose table it cuts into
//! strips. The CPU runs the same judges, so its scores have the same bits.

pub mod columns;
pub mod common;
pub mod derived;
pub mod jaro;
pub mod judge;
pub mod matching;
pub mod passes;
pub mod ratios;
pub mod record;
pub mod scoring;
pub mod team;
pub mod tuning;
pub mod windows;
mod words;

use crate::device::{export_functions, exports, name_exports};
use crate::primitives::each::Each;

exports!(Derived, "derived", {
    derive: Each<derived::Derive>,
});

/// Hands `$apply` the kernels that every judge `$j` has in its module, with their names there.
macro_rules! judge_kernels {
    ($apply:path, $j:ty, $extra:tt) => {
        $apply! { $extra,
            prepare: Each<$crate::fuzzy::scoring::Prepare<$j>>,
            by_threads: $crate::fuzzy::scoring::Scoring<$j, false>,
            by_blocks: $crate::fuzzy::scoring::Scoring<$j, true>,
        }
    };
}

judge_kernels!(name_exports, J, [J: judge::Judge]);
judge_kernels!(export_functions, jaro::Jaro, "jaro");
judge_kernels!(export_functions, ratios::Ratios, "ratios");
