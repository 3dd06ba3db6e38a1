//! What every scorer of sequences shares. Its folders are the stages of a job: `input`, `candidates`,
//! `verify` and `collect`.

mod candidates;
mod choice;
mod collect;
mod input;
mod pairs;
mod search;
mod tuning;
mod verify;

pub(crate) use candidates::paging::Compared;
pub(crate) use choice::{Compiled, judging};
pub use collect::matches::Progress;
pub(crate) use collect::matches::Search;
pub(crate) use collect::scores::{matrix, matrix_into};
pub(crate) use gpu_kernels::multipass::profiling::ProfileKind;
pub(crate) use gpu_kernels::text::select::Found;
pub use input::collection::{Collection, Sequences};
pub(crate) use input::sequence::{Decoded, Raw, SealedSymbol};
pub use input::sequence::{MAX_LEN, Sequence, Symbol};
pub(crate) use input::view::View;
pub(crate) use pairs::{check_cutoff, check_pairs, pair, pairs, scores};
pub(crate) use search::search_calls;
pub(crate) use verify::cpu::{Masks, with_symbols};
pub(crate) use verify::{Judging, Kernels, OpenPair, hirschberg};
