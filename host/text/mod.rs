//! The string engine, under [`lcs`](crate::lcs) and [`fuzzy`](crate::fuzzy).
//!
//! A call enters at `search`, and passes through four stages, a folder for each:
//!
//! | stage | job |
//! | --- | --- |
//! | `input` | measures the sequences, uploads them, profiles them and sorts them by length |
//! | `candidates` | says which pairs are compared: all, a list, those of equal keys, or those that an index finds. It cuts them into blocks that fit |
//! | `verify` | scores a block, on the CPU or the GPU |
//! | `collect` | turns scores into a result: all of them, those above a cutoff, a top k, or alignments |
//!
//! `method` is a scorer and a `cutoff` as the stages see them, and `task` holds what one call shares.
//! `estimate` gives a job's time to the planner, and `progress` reports to the caller. `repeats` shrinks a search
//! for the best that has many equal strings.

pub(crate) mod candidates;
pub(crate) mod collect;
mod cutoff;
mod estimate;
pub(crate) mod input;
mod method;
mod progress;
mod repeats;
mod search;
mod task;
pub(crate) mod tuning;
pub(crate) mod verify;

pub use candidates::Candidates;
#[cfg(feature = "_testing")]
pub use candidates::index::IndexChoice;
pub(crate) use cutoff::{Cutoff, Scale};
pub(crate) use estimate::Cost;
pub(crate) use input::Lengths;
pub(crate) use input::Piece;
pub(crate) use input::View;
pub use input::{Collection, MixedCollection, Sequences};
pub use input::{MAX_LEN, Raw, Sequence, Symbol, SymbolKind};
pub(crate) use input::{SealedSymbol, check_len};
pub use method::Scoring;
pub(crate) use method::{Method, SealedScoring};
pub(crate) use progress::{Callback, Monitor};
pub use progress::{Flow, Progress};
pub(crate) use repeats::Repeats;
pub use search::{Match, Search};
pub(crate) use task::Task;
pub(crate) use tuning::UPLOAD_SYMBOL_SECONDS;
pub(crate) use verify::align::{REPEAT, Traced, on_host as align_on_host};
pub(crate) use verify::cpu::direct::Choices;
pub(crate) use verify::cpu::table::{BitTable, Matching};
pub(crate) use verify::cpu::{Masks, comb};
pub(crate) use verify::pair::measure as measure_pair;
pub(crate) use verify::{Env, Poll, Verifier, bit_parallel, multi_pass, on_sorted_words};
