//! The scorers, a file for each.
//!
//! [`lcs`] and [`levenshtein`] are [bit-parallel](crate::text::BitParallel): one step per row,
//! in kernels that compare many pairs at once. The others are
//! [multi-pass](crate::multipass::MultiPass). Most of those only supply a
//! [distance](distance::Distance), from which [`form`] derives the four ways to report it.

pub mod affix;
pub mod damerau;
pub mod distance;
pub mod form;
pub mod hamming;
pub mod jaro;
pub mod lcs;
pub mod levenshtein;
pub mod osa;
pub mod ratios;
pub mod smith_waterman;
pub mod weighted;
