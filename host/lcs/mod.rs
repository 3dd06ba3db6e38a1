//! Longest common subsequence, exact, for sequences of bytes, characters or `u32` tokens.
//!
//! | shape | call |
//! | --- | --- |
//! | one pair | [`score`], [`score_with_cutoff`] |
//! | a batch of pairs | [`lengths`], [`scores`], and each `_with_cutoff` |
//! | every query against every target | [`matrix`], [`matrix_into`] |
//! | the pairs above a cutoff, or the best for each query | [`Search`] |
//! | your own list of pairs | [`Search`], with [`Candidates::list`] |
//! | the subsequence itself | [`subsequence`] |
//! | summaries, sentence by sentence | [`rouge_lsum`] |
//!
//! Symbols are compared exactly. A `str` is a sequence of Unicode scalar values; pass its bytes to
//! compare those. Collections on the host are sent to the device in pieces, so they may be larger
//! than its memory. [`Sequences`] keeps one there for many calls.
//!
//! ```
//! use warpwright::Device;
//! use warpwright::lcs::{self, Search, Sequences};
//!
//! let device = Device::auto();
//! let score = lcs::score(&device, "bc", "bca")?;
//! assert_eq!((score.lcs, score.indel_distance(), score.similarity()), (2, 1, 0.8));
//!
//! let names = Sequences::new(&device, &["kitten", "sitting", "mitten"])?;
//! let matches = Search::new().cutoff(0.8).run(&device, ["bitten"], &names)?;
//! assert_eq!(matches.iter().map(|m| m.target).collect::<Vec<_>>(), [0, 2]);
//!
//! let common = lcs::subsequence(&device, "naïve", "nave")?;
//! assert_eq!(String::from_iter(common.symbols), "nave");
//! # Ok::<(), warpwright::Error>(())
//! ```

mod calls;
mod edits;
mod score;
mod search;
mod subsequence;
mod summary;

pub use calls::{
    lengths, lengths_with_cutoff, matrix, matrix_into, score, score_with_cutoff, scores,
    scores_with_cutoff,
};
pub use edits::{Edit, EditKind};
pub use score::Score;
pub use search::{Match, Search, Similarity};
pub use subsequence::{Subsequence, subsequence};
pub use summary::rouge_lsum;

pub use crate::text::{Candidates, Collection, MAX_LEN, Progress, Sequence, Sequences, Symbol};
