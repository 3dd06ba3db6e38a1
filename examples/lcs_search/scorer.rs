//! The scorers that can be asked for.

use clap::ValueEnum;
use warpwright::fuzzy;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Scorer {
    /// 2·LCS / (|a| + |b|)
    #[default]
    Ratio,
    /// 1 − Levenshtein distance / the longer length
    Levenshtein,
    /// Jaro-Winkler similarity, which favours a common start
    JaroWinkler,
    /// The ratio of the shorter string to the best part of the longer
    Partial,
    /// The ratio after sorting the words
    TokenSort,
    /// The ratio of the sets of words, where one that holds the other scores 1
    TokenSet,
    /// RapidFuzz's WRatio, which weighs the ratio and its partial and token forms
    Wratio,
}

impl Scorer {
    /// The library's scorer. The ratio has none here: its search also gives the LCS.
    pub fn fuzzy(self) -> Option<fuzzy::Scorer> {
        Some(match self {
            Self::Ratio => return None,
            Self::Levenshtein => fuzzy::Scorer::NormalizedLevenshtein,
            Self::JaroWinkler => fuzzy::Scorer::JaroWinkler,
            Self::Partial => fuzzy::Scorer::PartialRatio,
            Self::TokenSort => fuzzy::Scorer::TokenSortRatio,
            Self::TokenSet => fuzzy::Scorer::TokenSetRatio,
            Self::Wratio => fuzzy::Scorer::WRatio,
        })
    }

    /// Whether it finds the words in a string by itself.
    pub fn splits_words(self) -> bool {
        matches!(self, Self::TokenSort | Self::TokenSet | Self::Wratio)
    }

    /// About how long a cell takes on the CPU, where the ratio's takes 1, and the most rows that count.
    /// One merge matches a long Jaro pair, so its time grows only with the lengths.
    pub fn cost(self) -> (f64, usize) {
        match self {
            Self::Ratio | Self::TokenSort => (1.0, usize::MAX),
            Self::Levenshtein => (3.0, usize::MAX),
            Self::JaroWinkler => (10.0, 256),
            Self::TokenSet => (10.0, usize::MAX),
            Self::Partial | Self::Wratio => (100.0, usize::MAX),
        }
    }
}

/// A cutoff from 0 to 1, on the scorer's own scale. It is lowered by more than the scorers round, so
/// that a pair whose exact score equals it passes, but never to 0.
pub fn scaled(cutoff: f64, scorer: fuzzy::Scorer) -> f64 {
    (cutoff - 1e-12).max(cutoff / 2.0) * scorer.perfect()
}
