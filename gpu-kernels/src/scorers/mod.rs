//! The scorers, a file for each.

pub mod form;
pub mod jaro;
pub mod lcs;
pub mod levenshtein;
pub mod ratios;
