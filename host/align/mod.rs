//! Alignments: the fewest edits that turn one sequence into another, and where they are.
//!
//! | shape | call |
//! | --- | --- |
//! | one pair | [`pair`] |
//! | a batch of pairs | [`pairs`] |
//! | your own list of pairs, no substitutions, or progress | [`Search::alignments`](crate::Search::alignments) |
//! | one pair by another metric, edit by edit | [`fuzzy::Search::edits`](crate::Search::edits) |
//! | the parts of one pair that are most alike | [`fuzzy::Search::local_match`](crate::Search::local_match) |
//! | transcripts against their references | [`words`], [`characters`], and then [`Counts::error_rate`] |
//!
//! The time follows the distance, the memory is linear in the input, and every device gives the same alignment.
//!
//! ```
//! use warpwright::{Device, align};
//!
//! let alignment = align::pair(&Device::auto(), "kitten", "sitting")?;
//! assert_eq!((alignment.distance(), alignment.cigar()), (3, "1X3=1X1=1I".into()));
//! # Ok::<(), warpwright::Error>(())
//! ```

mod alignment;
mod batch;
mod calls;
mod local;
mod script;

pub use alignment::{Alignment, Counts, Operation, OperationKind};
pub use batch::Alignments;
pub use calls::{characters, pair, pairs, words};
pub use local::LocalMatch;
