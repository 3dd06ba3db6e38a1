//! The one table of scorers.
//!
//! A row declares a variant of [`Scorer`] or [`Metric`], and gives its names in RapidFuzz, its time on a
//! core, and the kernels that compute it. Python and `lcs_search` offer whatever [`Scorer::all`] lists.

use gpu_kernels::scorers::affix::Affix;
use gpu_kernels::scorers::damerau::Damerau;
use gpu_kernels::scorers::distance::InForm;
use gpu_kernels::scorers::hamming::Hamming;
use gpu_kernels::scorers::jaro::Jaro;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::scorers::levenshtein::Levenshtein;
use gpu_kernels::scorers::osa::Osa;
use gpu_kernels::scorers::ratios::Ratios;

use super::{Form, LocalWeights, Weights};
use crate::text::{Cost, Verifier, bit_parallel, multi_pass, on_sorted_words};

macro_rules! scorers {
    (
        ratios {$(
            $(#[$ratio_doc:meta])* $ratio:ident: $ratio_name:literal, $ratio_cost:expr, $ratio_kernels:expr;
        )*}
        metrics($form:ident, $is_indexed:ident) {$(
            $(#[$doc:meta])* $metric:ident $(($field:ident: $type:ty))?:
                [$($name:literal $(= $value:expr)?),*], $cost:expr, $kernels:expr;
        )*}
    ) => {
        /// A way to compare two sequences. A higher score is better, except for
        /// [distances](Self::is_distance).
        ///
        /// The ratios are from 0 to 100. A cutoff is on its scorer's scale. Two empty sequences get the
        /// [perfect](Self::perfect) score, unless the scorer says otherwise.
        ///
        /// A *word* is a run of symbols between white space, as Python's `str.split` finds them. In
        /// bytes only the white space of ASCII counts. `u32` tokens have none, so the scorers that
        /// [split words](Self::splits_words) refuse them.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum Scorer {
            $($(#[$ratio_doc])* $ratio,)*
            /// Any metric, in any form.
            Metric(Metric, Form),
            /// Short for, and equal to, the [`Metric::Levenshtein`] distance.
            Levenshtein,
            /// Short for, and equal to, its normalized similarity.
            NormalizedLevenshtein,
            /// Short for, and equal to, the [`Metric::JaroWinkler`] similarity with a weight of 0.
            Jaro,
            /// The same, with the usual weight of 0.1.
            JaroWinkler,
        }

        /// A distance from one sequence to another. Its *maximum* is the longer length, unless it says
        /// otherwise.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[$doc])* $metric $(($type))?,)*
        }

        pub(super) const RATIOS: &[(&str, Scorer)] = &[$(($ratio_name, Scorer::$ratio),)*];
        pub(super) const METRICS: &[(&str, Metric)] = &[$($(($name, Metric::$metric $(($value))?),)*)*];

        impl Scorer {
            /// The time and the kernels of this scorer, given whether its input repays position indexes.
            pub(super) fn row(self, $is_indexed: &dyn Fn() -> bool) -> (Cost, Box<dyn Verifier>) {
                match self {
                    $(Self::$ratio => ($ratio_cost, $ratio_kernels),)*
                    _ => match self.metric().expect("the others are metrics") {
                        $((Metric::$metric $(($field))?, $form) => ($cost, $kernels),)*
                    },
                }
            }
        }
    };
}

scorers! {
    ratios {
        /// `2·LCS / (|a| + |b|)`, as a percentage.
        Ratio: "ratio", Cost::bit_parallel(1), bit_parallel(Lcs::Ratio);
        /// The ratio, but 0 for two empty sequences.
        QRatio: "QRatio", Cost::bit_parallel(1), bit_parallel(Lcs::QuickRatio);
        /// The best ratio of the shorter with a window of its length in the other, which may be clipped
        /// at either end. Two of equal length each take a turn as the shorter.
        PartialRatio: "partial_ratio", Cost::quadratic(60), multi_pass(Ratios::Partial);
        /// The ratio, with the words of each in sorted order.
        TokenSortRatio: "token_sort_ratio", Cost::bit_parallel(2), on_sorted_words(Lcs::Ratio);
        /// The best ratio among three sequences: the shared words, and those followed by each one's
        /// other words. It is 100 if one has all the words of the other, and 0 if either has none.
        TokenSetRatio: "token_set_ratio", Cost::word_sets(30), multi_pass(Ratios::TokenSet);
        /// The better of the token sort and token set ratios.
        TokenRatio: "token_ratio", Cost::word_sets(30), multi_pass(Ratios::Token);
        /// The partial ratio, with the words of each in sorted order.
        PartialTokenSortRatio:
            "partial_token_sort_ratio", Cost::quadratic(60), multi_pass(Ratios::PartialTokenSort);
        /// 100 if they share a word, 0 if either has none, and otherwise the partial ratio of their
        /// distinct words in sorted order.
        PartialTokenSetRatio:
            "partial_token_set_ratio", Cost::quadratic(60), multi_pass(Ratios::PartialTokenSet);
        /// The better of those two.
        PartialTokenRatio: "partial_token_ratio", Cost::quadratic(60), multi_pass(Ratios::PartialToken);
        /// The best of the ratio and 0.95 of the token ratio. If one is at least 1.5 times as long, the
        /// latter gives way to 0.9 of the partial ratio and 0.95 × 0.9 of the partial token ratio; past
        /// 8 times, 0.9 becomes 0.6. It is 0 if either is empty.
        WRatio: "WRatio", Cost::quadratic(60), multi_pass(Ratios::Weighted);
    }
    metrics(form, is_indexed) {
        /// The fewest insertions, deletions and substitutions.
        Levenshtein: ["Levenshtein"], Cost::bit_parallel(3), bit_parallel(Levenshtein(form));
        /// The least total cost of those. Its maximum is the cost for sequences with no symbol in common.
        /// It is not symmetric if insertions and deletions cost differently.
        WeightedLevenshtein(weights: Weights): [], Cost::quadratic(60), multi_pass(InForm(form, weights));
        /// The fewest insertions and deletions. Its maximum is the sum of the lengths.
        Indel: ["Indel"], Cost::bit_parallel(1), bit_parallel(Lcs::Indel(form));
        /// The symbols of the longer that are not in a longest common subsequence.
        Lcs: ["LCSseq"], Cost::bit_parallel(1), bit_parallel(Lcs::Longer(form));
        /// Optimal string alignment: Levenshtein, and swaps of two neighbours that are not edited again.
        Osa: ["OSA"], Cost::quadratic(10), multi_pass(InForm(form, Osa));
        /// Levenshtein, and swaps of two neighbours with no such restriction.
        DamerauLevenshtein: ["DamerauLevenshtein"], Cost::quadratic(100), multi_pass(InForm(form, Damerau));
        /// The positions at which the two differ, and those that only the longer has.
        Hamming: ["Hamming"], Cost::linear(10, 4), multi_pass(InForm(form, Hamming));
        /// The symbols of the longer that are not in the common start.
        Prefix: ["Prefix"], Cost::linear(10, 4), multi_pass(InForm(form, Affix::Prefix));
        /// The symbols of the longer that are not in the common end.
        Postfix: ["Postfix"], Cost::linear(10, 4), multi_pass(InForm(form, Affix::Postfix));
        /// What the best local alignment lacks to a match of the whole shorter sequence, which is its maximum. So its
        /// similarity is the Smith-Waterman score.
        SmithWaterman(weights: LocalWeights): ["SmithWaterman" = LocalWeights::new(1, 1, 1)], Cost::quadratic(100), multi_pass(InForm(form, weights));
        /// 1 less the Jaro-Winkler similarity, so its maximum is 1. Above a Jaro similarity of 0.7, each of
        /// up to four common first symbols closes this share of the gap to 1. It must be from 0 to 1.
        JaroWinkler(prefix_weight: f64):
            ["Jaro" = 0.0, "JaroWinkler" = 0.1], Cost::linear(16, 256), multi_pass(Jaro {
                prefix_weight,
                is_distance: Scorer::Metric(Metric::JaroWinkler(prefix_weight), form).is_distance(),
                is_indexed: is_indexed(),
            });
    }
}
