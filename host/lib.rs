//! GPU kernels for irregular data, written in Rust, behind a safe API.
//!
//! | module | what it does |
//! | --- | --- |
//! | [`skiplist`] | an ordered map and set with bulk operations: a lock-free skip list guided by a learned CDF |
//! | [`lcs`] | longest common subsequence: pairs, matrices, similarity search and the subsequence itself |
//! | [`fuzzy`] | the same shapes by the edit distances, Jaro-Winkler, and the partial, token and weighted ratios |
//! | [`tables`] | linking two tables and clustering one, by several weighted columns or by TF-IDF |
//! | [`align`] | the edits between two sequences, as operations or a CIGAR, and error rates |
//! | [`find`] | patterns inside long texts, within so many edits |
//! | [`prepare`] | strings made ready for comparison: case, punctuation, and words as token ids |
//! | [`matches`](mod@matches) | groups of connected matches, and a filter for near duplicates |
//! | [`graph`] | GraphSAGE neighbour sampling: from seed nodes to a reindexed mini-batch |
//!
//! Everything runs on a [`Device`]: an NVIDIA GPU, or the CPU. The results are the same on both,
//! and one binary serves both: the driver is loaded at run time, and no CUDA toolkit is needed.
//!
//! ```
//! use warpwright::skiplist::SkipSet;
//! use warpwright::{Device, lcs};
//!
//! let device = Device::auto();
//! assert_eq!(lcs::score(&device, "TGGAC", "TATCT")?.lcs, 3);
//!
//! let set = SkipSet::from_keys(&device, [30_u64, 10, 20])?;
//! assert_eq!(set.contains([10, 15])?.to_vec()?, [true, false]);
//! # Ok::<(), warpwright::Error>(())
//! ```
//!
//! # Conventions
//!
//! - A bulk call takes any [`Input`]: a slice, array or vector on the host, or a [`Buffer`] that is
//!   already on the device. It leaves its result in a `Buffer`, which [`Buffer::to_vec`] downloads.
//! - A call returns when its result is complete.
//! - Bad input and a lack of memory are an [`Error`], and leave every object as it was.
//! - Every object may be moved to another thread, and dropped in any order.

#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod align;
mod backend;
mod buffer;
#[cfg(feature = "cuda")]
mod cust_interop;
mod device;
mod error;
pub mod find;
pub mod fuzzy;
pub mod graph;
mod input;
pub mod lcs;
pub mod matches;
mod parallel;
mod pieces;
mod pinned;
mod plan;
pub mod prepare;
mod primitives;
mod reserve;
pub mod skiplist;
mod slice;
mod sort;
pub mod tables;
mod text;

pub use buffer::Buffer;
/// The version of `cust` whose buffers and streams this crate accepts.
#[cfg(feature = "cuda")]
pub use cust;
pub use device::{Backend, Device, DeviceOptions};
pub use error::{Error, Result};
pub use input::Input;
pub use pinned::PinnedSlice;
pub use plan::Estimate;
pub use slice::{BufferSlice, Element};
pub use text::{Flow, Match, Scoring, Search};

/// What the Python package and the examples need beyond the public API. It changes freely.
#[doc(hidden)]
pub mod _internal {
    pub use crate::backend::fits_host;
    pub use crate::fuzzy::comparator::Comparator;
    pub use crate::prepare::default_process_one;
    pub use crate::reserve::{additional, from_fn, push, with_capacity};
    #[cfg(feature = "_testing")]
    pub use crate::text::IndexChoice;
    pub use crate::text::{MixedCollection, Raw, SymbolKind};
}

/// Runs the code of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/devices.md")]
#[doc = include_str!("../docs/skiplist.md")]
#[doc = include_str!("../docs/views.md")]
#[doc = include_str!("../docs/lcs.md")]
#[doc = include_str!("../docs/scorers.md")]
#[doc = include_str!("../docs/joins.md")]
#[doc = include_str!("../docs/tables.md")]
#[doc = include_str!("../docs/align.md")]
#[doc = include_str!("../docs/graph.md")]
#[doc = include_str!("../docs/training.md")]
#[doc = include_str!("../docs/preparing.md")]
struct Manual;
