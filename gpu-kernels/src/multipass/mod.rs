//! The kernels of the scorers that take several passes over a pair.
//!
//! Each sequence is first turned into a profile, by `profiling`. The [`kernel`] rules pairs out by the
//! profiles' sketches, and hands the rest to a `scorer`. A cooperative `group` runs each of its
//! `passes`: one thread for a short pair, and a block for a long one. A pair that is too long for one
//! launch is spread over many by [`sweep`]. The CPU runs the same scorers, so its scores have the same bits.

mod columns;
mod group;
pub mod kernel;
pub mod lcs;
pub mod matching;
mod passes;
mod profile;
mod profiling;
mod scorer;
pub mod sweep;
pub mod tuning;
pub mod windows;
pub mod words;

pub use self::{columns::*, group::*, passes::*, profile::*, profiling::*, scorer::*};
use crate::device::name_exports;
use crate::primitives::each::Each;

crate::device::exports!(MultiPass, "multipass", {
    write_profiles: Each<profiling::WriteProfiles>,
});

name_exports!([P: group::Pass], sweep: sweep::Sweep<P>,);
name_exports!([S: scorer::MultiPass],
    prepare: Each<kernel::PrepareQueries<S>>,
    by_threads: kernel::ScorePairs<S, false>,
    by_blocks: kernel::ScorePairs<S, true>,
);

/// Declares the kernels of a PTX module, given its name, its scorer and any pass of its own.
macro_rules! multipass_exports {
    ($module:literal, $($scorer:ty)? $(, $pass:ty)?) => {
        #[allow(improper_ctypes_definitions, reason = "a scorer or a pass may have no fields")]
        const _: () = {
            $crate::device::export_functions!($module,
                $(
                    prepare: $crate::primitives::each::Each<$crate::multipass::kernel::PrepareQueries<$scorer>>,
                    by_threads: $crate::multipass::kernel::ScorePairs<$scorer, false>,
                    by_blocks: $crate::multipass::kernel::ScorePairs<$scorer, true>,
                )?
                $(sweep: $crate::multipass::sweep::Sweep<$pass>,)?
            );
        };
    };
}
pub(crate) use multipass_exports as exports;

multipass_exports!("multipass", , lcs::LcsPass);
