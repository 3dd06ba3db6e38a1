//! What every scorer of sequences shares: collections, paging, planning, cutoffs and top k.
//!
//! | layer | files |
//! | --- | --- |
//! | the shapes of work | `pairs`, `matrix`, `search/`, over `paging` |
//! | the choice of CPU or GPU | `choice`, which gives one of the two `kernels` |
//! | planning and launching | `cpu/`, `gpu/`, `halves` |
//! | data | `collection`, `listing`, `store`, `order`, `lengths`, `sequence`; collections that are `derived` from others |

mod choice;
mod collection;
mod cpu;
mod derived;
mod gpu;
pub(crate) mod halves;
mod kernels;
mod lengths;
mod listing;
mod matrix;
mod order;
mod paging;
mod pairs;
mod search;
mod sequence;
mod store;
mod tuning;

pub(crate) use choice::{Compiled, judging};
pub use collection::{Collection, Sequences};
pub(crate) use cpu::{Masks, with_symbols};
pub(crate) use gpu_kernels::fuzzy::derived::Derived;
pub(crate) use gpu_kernels::text::select::Found;
pub(crate) use kernels::{Judging, Kernels, OpenPair};
pub(crate) use listing::Listing;
pub(crate) use matrix::{matrix, matrix_into};
pub(crate) use paging::Compared;
pub(crate) use pairs::{check_cutoff, check_pairs, pair, pairs, scores};
pub use search::Progress;
pub(crate) use search::{Search, search_calls};
pub(crate) use sequence::{Decoded, Raw, SealedSymbol};
pub use sequence::{MAX_LEN, Sequence, Symbol};
