//! The scorers that no one recurrence gives: Jaro's, and the ratios over windows and words.
//!
//! Each is a [`MultiPass`](scorer::MultiPass). It first rules pairs out by their sketches, and then takes
//! several passes over the two [profiles](profile) of each pair that is left. A [group] runs
//! each pass: one thread for a short pair, and a block for a long one, whose table it cuts into
//! strips. The CPU runs the same multi-pass scorers, so its scores have the same bits.

pub mod columns;
pub mod group;
pub mod kernel;
pub mod lcs;
pub mod matching;
pub mod passes;
pub mod profile;
pub mod profiling;
pub mod scorer;
pub mod tuning;
pub mod windows;
pub mod words;

use crate::device::{export_functions, exports, name_exports};
use crate::primitives::each::Each;

exports!(Profiles, "profiles", {
    derive: Each<profiling::WriteProfiles>,
});

/// Hands `$apply` the kernels that every multi-pass scorer `$j` has in its module, with their names there.
macro_rules! judge_kernels {
    ($apply:path, $j:ty, $extra:tt) => {
        $apply! { $extra,
            prepare: Each<$crate::multipass::kernel::Prepare<$j>>,
            by_threads: $crate::multipass::kernel::Scoring<$j, false>,
            by_blocks: $crate::multipass::kernel::Scoring<$j, true>,
        }
    };
}

judge_kernels!(name_exports, S, [S: scorer::MultiPass]);
judge_kernels!(export_functions, crate::scorers::jaro::Jaro, "jaro");
judge_kernels!(export_functions, crate::scorers::ratios::Ratios, "ratios");
