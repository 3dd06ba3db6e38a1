//! Each scorer as its definition says, sharing nothing with the library.

use std::collections::{BTreeSet, HashMap};

use warpwright::fuzzy::Scorer::{self, *};
use warpwright::fuzzy::{self, Form, Weights};

use crate::lcs::plain as lcs;

pub fn levenshtein(a: &[u32], b: &[u32]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        let mut left = i + 1;
        for (y, cell) in b.iter().zip(&mut row[1..]) {
            left = (diagonal + usize::from(x != y)).min(left.min(*cell) + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    row[b.len()]
}

/// The whole table, in which `transposed` may offer each cell a further way to be reached.
fn edit_table(
    a: &[u32],
    b: &[u32],
    weights: Weights,
    mut transposed: impl FnMut(&[Vec<u64>], usize, usize) -> Option<u64>,
) -> f64 {
    let [insertion, deletion, substitution] =
        [weights.insertion, weights.deletion, weights.substitution].map(u64::from);
    let mut table = vec![Vec::from_iter((0..=b.len() as u64).map(|j| j * insertion))];
    for i in 1..=a.len() {
        let mut row = vec![i as u64 * deletion];
        for j in 1..=b.len() {
            let diagonal = table[i - 1][j - 1] + substitution * u64::from(a[i - 1] != b[j - 1]);
            let plain = diagonal.min(table[i - 1][j] + deletion).min(row[j - 1] + insertion);
            row.push(plain.min(transposed(&table, i, j).unwrap_or(plain)));
        }
        table.push(row);
    }
    table[a.len()][b.len()] as f64
}

fn osa(a: &[u32], b: &[u32]) -> f64 {
    edit_table(a, b, Weights::new(1, 1, 1), |table, i, j| {
        (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            .then(|| table[i - 2][j - 2] + 1)
    })
}

/// As Lowrance and Wagner (1975) give it, from the last row and the last column with each symbol.
fn damerau(a: &[u32], b: &[u32]) -> f64 {
    let mut last_row = HashMap::new();
    let mut last_column = None;
    edit_table(a, b, Weights::new(1, 1, 1), |table, i, j| {
        if j == 1 {
            last_row.extend((i > 1).then(|| (a[i - 2], i - 1)));
            last_column = None;
        }
        let from = last_row.get(&b[j - 1]).copied().zip(last_column);
        if a[i - 1] == b[j - 1] {
            last_column = Some(j);
        }
        from.map(|(k, l): (usize, usize)| table[k - 1][l - 1] + (i - k + j - l - 1) as u64)
    })
}

fn jaro(a: &[u32], b: &[u32], weight: f64) -> f64 {
    let reach = (a.len().max(b.len()) / 2).saturating_sub(1);
    let mut taken = vec![false; b.len()];
    let mut of_a = Vec::new();
    for (i, &x) in a.iter().enumerate() {
        if let Some(j) =
            (i.saturating_sub(reach)..b.len().min(i + reach + 1)).find(|&j| !taken[j] && b[j] == x)
        {
            taken[j] = true;
            of_a.push(x);
        }
    }
    if of_a.is_empty() {
        return if a.is_empty() && b.is_empty() { 1.0 } else { 0.0 };
    }
    let of_b = b.iter().zip(taken).filter(|pair| pair.1);
    let swaps = of_b.zip(&of_a).filter(|((y, _), x)| x != y).count() / 2;
    let m = of_a.len() as f64;
    let plain = (m / a.len() as f64 + m / b.len() as f64 + (m - swaps as f64) / m) / 3.0;
    let prefix = a.iter().zip(b).take(4).take_while(|(x, y)| x == y).count();
    if plain > 0.7 { (plain + prefix as f64 * weight * (1.0 - plain)).min(1.0) } else { plain }
}

fn indel(a: &[u32], b: &[u32]) -> f64 {
    (a.len() + b.len() - 2 * lcs(a, b) as usize) as f64
}

fn ratio(a: &[u32], b: &[u32]) -> f64 {
    (1.0 - indel(a, b) / (a.len() + b.len()).max(1) as f64) * 100.0
}

fn partial(a: &[u32], b: &[u32]) -> f64 {
    if a.is_empty() || b.is_empty() {
        return ratio(a, b);
    }
    let one_way = |(short, long): (&[u32], &[u32])| {
        let window = |end: usize| &long[end.saturating_sub(short.len())..end.min(long.len())];
        (1..long.len() + short.len()).map(|end| ratio(short, window(end))).fold(0.0, f64::max)
    };
    [(a, b), (b, a)]
        .into_iter()
        .filter(|(short, long)| short.len() <= long.len())
        .map(one_way)
        .fold(0.0, f64::max)
}

fn words(text: &[u32]) -> Vec<&[u32]> {
    let is_space = |symbol: &u32| matches!(symbol, 9..=13 | 28..=32 | 0x85 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000);
    let mut words: Vec<_> = text.split(is_space).filter(|word| !word.is_empty()).collect();
    words.sort();
    words
}

fn sorted(text: &[u32]) -> Vec<u32> {
    words(text).join(&32)
}

fn by_sets(a: &[u32], b: &[u32], is_partial: bool) -> f64 {
    let (a, b) = (BTreeSet::from_iter(words(a)), BTreeSet::from_iter(words(b)));
    if a.is_empty() || b.is_empty() {
        return 0.0;
    }
    let after_shared =
        |own: BTreeSet<_>| Vec::from_iter((&a & &b).into_iter().chain(own)).join(&32);
    let (shared, a, b) =
        (after_shared(BTreeSet::new()), after_shared(&a - &b), after_shared(&b - &a));
    let of = |a: &[u32], b: &[u32]| 100.0 - 100.0 * indel(a, b) / (a.len() + b.len()) as f64;
    match is_partial {
        true if shared.is_empty() => partial(&a, &b),
        true => 100.0,
        false => of(&a, &b).max(of(&shared, &a)).max(of(&shared, &b)),
    }
}

fn smith_waterman(a: &[u32], b: &[u32], weights: fuzzy::LocalWeights) -> f64 {
    let mut row = vec![0.0_f64; b.len() + 1];
    let mut best = 0.0_f64;
    for x in a {
        let above = row.clone();
        for (j, y) in b.iter().enumerate() {
            let paired = above[j]
                + if x == y { f64::from(weights.reward) } else { -f64::from(weights.mismatch) };
            row[j + 1] = paired.max(above[j + 1].max(row[j]) - f64::from(weights.gap)).max(0.0);
            best = best.max(row[j + 1]);
        }
    }
    best
}

fn in_form(metric: fuzzy::Metric, form: Form, a: &[u32], b: &[u32]) -> f64 {
    let longer = a.len().max(b.len()) as f64;
    let equal = |(x, y): &(&u32, &u32)| x == y;
    let (distance, greatest) = match (metric, form) {
        (fuzzy::Metric::Levenshtein, _) => (levenshtein(a, b) as f64, longer),
        (fuzzy::Metric::Indel, _) => (indel(a, b), (a.len() + b.len()) as f64),
        (fuzzy::Metric::Lcs, _) => (longer - f64::from(lcs(a, b)), longer),
        (fuzzy::Metric::Osa, _) => (osa(a, b), longer),
        (fuzzy::Metric::DamerauLevenshtein, _) => (damerau(a, b), longer),
        (fuzzy::Metric::Hamming, _) => {
            (longer - a.iter().zip(b).filter(equal).count() as f64, longer)
        }
        (fuzzy::Metric::Prefix, _) => {
            (longer - a.iter().zip(b).take_while(equal).count() as f64, longer)
        }
        (fuzzy::Metric::Postfix, _) => {
            (longer - a.iter().rev().zip(b.iter().rev()).take_while(equal).count() as f64, longer)
        }
        (fuzzy::Metric::WeightedLevenshtein(weights), _) => {
            let of = |a: &[u32], b: &[u32]| edit_table(a, b, weights, |_, _, _| None);
            (of(a, b), of(&vec![0; a.len()], &vec![1; b.len()]))
        }
        (
            fuzzy::Metric::SmithWaterman(_),
            Form::NormalizedDistance | Form::NormalizedSimilarity,
        ) if a.is_empty() != b.is_empty() => (1.0, 1.0),
        (fuzzy::Metric::SmithWaterman(weights), _) => {
            let greatest = a.len().min(b.len()) as f64 * f64::from(weights.reward);
            (greatest - smith_waterman(a, b, weights), greatest)
        }
        (fuzzy::Metric::JaroWinkler(weight), Form::Similarity | Form::NormalizedSimilarity) => {
            return jaro(a, b, weight);
        }
        (fuzzy::Metric::JaroWinkler(weight), _) => (1.0 - jaro(a, b, weight), 1.0),
        other => panic!("{other:?} has no oracle"),
    };
    match form {
        Form::Distance => distance,
        Form::Similarity => greatest - distance,
        Form::NormalizedDistance => distance / greatest.max(1.0),
        _ => 1.0 - distance / greatest.max(1.0),
    }
}

pub fn score(scorer: Scorer, a: &[u32], b: &[u32]) -> f64 {
    let of = |scorer| score(scorer, a, b);
    let shorter = a.len().min(b.len());
    let longer = a.len().max(b.len()) as f64;
    match scorer {
        Metric(metric, form) => in_form(metric, form, a, b),
        Levenshtein => levenshtein(a, b) as f64,
        NormalizedLevenshtein => 1.0 - of(Levenshtein) / longer.max(1.0),
        Jaro => jaro(a, b, 0.0),
        JaroWinkler => jaro(a, b, 0.1),

        QRatio | WRatio if shorter == 0 => 0.0,
        Ratio | QRatio => ratio(a, b),
        PartialRatio => partial(a, b),
        TokenSortRatio => ratio(&sorted(a), &sorted(b)),
        TokenSetRatio => by_sets(a, b, false),
        TokenRatio => of(TokenSortRatio).max(of(TokenSetRatio)),
        PartialTokenSortRatio => partial(&sorted(a), &sorted(b)),
        PartialTokenSetRatio => by_sets(a, b, true),
        PartialTokenRatio => of(PartialTokenSortRatio).max(of(PartialTokenSetRatio)),
        WRatio if longer / (shorter as f64) < 1.5 => of(Ratio).max(of(TokenRatio) * 0.95),
        WRatio => {
            let weight = if longer / shorter as f64 <= 8.0 { 0.9 } else { 0.6 };
            of(Ratio).max(of(PartialRatio) * weight).max(of(PartialTokenRatio) * 0.95 * weight)
        }
        other => panic!("{other:?} has no oracle"),
    }
}
