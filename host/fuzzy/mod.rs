//! The scorers that people match strings with: the edit distances, Jaro-Winkler, and the ratios over
//! windows and words. Each has the definition, the scale and the last bits that RapidFuzz gives it.
//!
//! | shape | call |
//! | --- | --- |
//! | one pair | [`score`], [`score_with_cutoff`] |
//! | a batch of pairs | [`scores`], [`scores_with_cutoff`] |
//! | every query against every target | [`matrix`], [`matrix_into`] |
//! | the pairs that reach a cutoff, or the best for each query | [`Search`] |
//! | your own list of pairs | [`Search`], with [`Candidates::list`] |
//!
//! Sequences and collections are those of [`lcs`](crate::lcs). Symbols are compared exactly, so
//! [prepare](crate::prepare) text first where case and punctuation should not count.
//!
//! ```
//! use warpwright::Device;
//! use warpwright::fuzzy::{self, Scorer, Search};
//!
//! let device = Device::auto();
//! assert_eq!(fuzzy::score(&device, Scorer::Levenshtein, "kitten", "sitting")?, 3.0);
//!
//! let titles = ["usb cable 2 m", "red kettle", "kettle, 2 l"];
//! let best = Search::new(Scorer::TokenSetRatio).top(1).run(&device, ["kettle red 2 l"], titles)?;
//! assert_eq!((best[0].target, best[0].score), (1, 100.0));
//! # Ok::<(), warpwright::Error>(())
//! ```

mod calls;
pub(crate) mod comparator;
mod scorer;
mod table;

pub use calls::{matrix, matrix_into, score, score_with_cutoff, scores, scores_with_cutoff};
#[doc(inline)]
pub use gpu_kernels::scorers::{form::Form, smith_waterman::LocalWeights, weighted::Weights};
pub use scorer::{Match, NamedScorer, Search};
pub use table::{Metric, Scorer};

pub use crate::text::Candidates;
