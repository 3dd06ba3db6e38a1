//! The scorers that can be asked for: the library's ratios, its metrics as normalized similarities, and TF-IDF.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use warpwright::fuzzy::{NamedScorer, Scorer};
use warpwright::tables::{ColumnScorer, TfIdf};

fn offered() -> impl Iterator<Item = (String, ColumnScorer)> {
    let fuzzy =
        Scorer::all().filter_map(|NamedScorer { module, function, scorer, .. }| match function {
            _ if module == "fuzz" => Some((flag(function.trim_end_matches("_ratio")), scorer)),
            "normalized_similarity" => Some((flag(module), scorer)),
            _ => None,
        });
    fuzzy
        .map(|(name, scorer)| (name, scorer.into()))
        .chain([("tfidf".into(), TfIdf::new(3).into())])
}

/// `JaroWinkler` as `jaro-winkler`, and `token_set` as `token-set`.
fn flag(name: &str) -> String {
    let mut flag = String::new();
    for c in name.chars() {
        if c.is_uppercase() && flag.ends_with(char::is_lowercase) {
            flag.push('-');
        }
        flag.push(if c == '_' { '-' } else { c });
    }
    flag.to_lowercase()
}

pub fn parser() -> impl TypedValueParser<Value = ColumnScorer> {
    PossibleValuesParser::new(offered().map(|(name, _)| &*name.leak())).map(|chosen| {
        offered().find(|(name, _)| *name == chosen).expect("the name is one of these").1
    })
}

/// A cutoff from 0 to 1, on the scorer's own scale. The decimal point is moved, because 0.07 × 100 is not 7.
pub fn scaled(cutoff: f64, scorer: Scorer) -> f64 {
    format!("{cutoff}e{}", scorer.perfect().log10()).parse().expect("it is a number")
}
