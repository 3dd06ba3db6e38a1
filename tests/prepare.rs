//! Prepared text is that of RapidFuzz and `rouge-score`, and ids follow first occurrence.

use proptest::prelude::*;
use unicode_properties::GeneralCategoryGroup::{Letter, Mark, Number};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use warpwright::prepare::{self, Vocabulary};

use crate::rig::runner;

/// A text, `default_process` of RapidFuzz 4.0.1, and the tokens of `rouge-score`.
const KNOWN: [[&str; 3]; 13] = [
    ["", "", ""],
    [" ?! ", "", ""],
    ["  It's 3.5 km,\tJosé!\n", "it s 3 5 km  josé", "it s 3 5 km jos"],
    ["snake_case", "snake case", "snake case"],
    ["İzmir 5\u{212A}", "i\u{307}zmir 5k", "i zmir 5k"],
    ["ΟΔΟΣ Σ ΑΣ'Α ΑΣ1 ΑΣΑ", "οδος σ ας α ας1 ασα", "1"],
    ["ΑʰΣ ΑΣʰΑ ʰΣ ΑΣⓐ", "αʰς ασʰα ʰσ ας", ""],
    ["İΣ9", "i\u{307}ς9", "i 9"],
    ["Cafe\u{301}s", "cafe s", "cafe s"],
    ["हिंदी", "ह  द", ""],
    ["Ⓐ ½ Ⅷ ²", "½ ⅷ ²", ""],
    ["Straße ǅ Ⱥ", "straße ǆ ⱥ", "stra e"],
    ["東京😀Ｘ", "東京 ｘ", ""],
];

/// `text` with a space for each character that `is_kept` rejects, given the characters on either side.
fn spaced(text: &str, is_kept: impl Fn([Option<GeneralCategoryGroup>; 3], char) -> bool) -> String {
    let all = Vec::from_iter(text.chars());
    let group = |at: usize| all.get(at).map(|c| c.general_category_group());
    let own = |at: usize| {
        if is_kept([at.wrapping_sub(1), at, at + 1].map(group), all[at]) { all[at] } else { ' ' }
    };
    String::from_iter((0..all.len()).map(own)).trim().to_lowercase()
}

fn plain_default(text: &str) -> String {
    spaced(text, |[_, own, _], _| matches!(own, Some(Letter | Number)))
}

fn plain_with_marks(text: &str) -> String {
    spaced(text, |groups, c| match groups {
        [_, Some(Letter | Number | Mark), _] => true,
        [Some(Letter | Mark), _, Some(Letter | Mark)] => matches!(c, '\u{200C}' | '\u{200D}'),
        _ => false,
    })
}

fn plain_rouge(text: &str) -> String {
    let spaced = text.to_lowercase().replace(|c| !matches!(c, 'a'..='z' | '0'..='9'), " ");
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn known_answers() {
    let column = |column: usize| KNOWN.map(|row| row[column]);
    assert_eq!(prepare::default_process(&column(0)).unwrap(), column(1));
    assert_eq!(prepare::rouge_score_tokens(&column(0)).unwrap(), column(2));
}

#[test]
fn our_own_preparation_keeps_the_words_of_every_script() {
    let texts = [
        "हिंदी, भाषा!",
        "Cafe\u{301}s",
        "می\u{200C}روم",
        "Добрый  день",
        "❤\u{FE0F} \u{301}",
        "It's 3.5",
    ];
    let mut words = ["हिंदी  भाषा", "cafe\u{301}s", "می\u{200C}روم", "добрый  день", "", "it s 3 5"]
        .map(String::from);
    assert_eq!(prepare::simple(&texts).unwrap(), words);
    words.iter_mut().for_each(|text| *text = text.replace("  ", " "));
    assert_eq!(prepare::rouge(&texts).unwrap(), words);
}

#[test]
fn arbitrary_text() {
    let text = prop_oneof!["[aZ9_ .'ΣΑςʰªǅⅧⓐİ\u{301}\u{93F}\u{200D}\u{212A}]{0,12}", "\\PC{0,20}"];
    let property = |texts: Vec<String>| {
        let plain = |f: fn(&str) -> String| texts.iter().map(|text| f(text)).collect::<Vec<_>>();
        prop_assert_eq!(prepare::default_process(&texts).unwrap(), plain(plain_default));
        prop_assert_eq!(
            prepare::default_process_with_marks(&texts).unwrap(),
            plain(plain_with_marks)
        );
        prop_assert_eq!(prepare::rouge_score_tokens(&texts).unwrap(), plain(plain_rouge));
        Ok(())
    };
    runner(300).run(&prop::collection::vec(text, 0..20), property).unwrap();
}

#[test]
fn ids_follow_first_occurrence_on_any_threads() {
    let pools = [1, 3, 16].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    let property = |collections: [Vec<String>; 2]| {
        for pool in &pools {
            let (mut vocabulary, mut seen) = (Vocabulary::new(), Vec::new());
            for texts in &collections {
                let encoded = pool.install(|| vocabulary.encode(texts)).unwrap();
                let mut id = |word| {
                    seen.extend((!seen.contains(&word)).then_some(word));
                    seen.iter().position(|&other| other == word).unwrap() as u32
                };
                let plain = texts.iter().map(|text| text.split_whitespace().map(&mut id).collect());
                prop_assert_eq!(encoded, plain.collect::<Vec<Vec<u32>>>());
            }
            for (id, &word) in (0..).zip(&seen) {
                prop_assert_eq!((vocabulary.id(word), vocabulary.word(id)), (Some(id), Some(word)));
            }
            prop_assert_eq!(vocabulary.len(), seen.len());
            prop_assert_eq!((vocabulary.id(""), vocabulary.word(seen.len() as u32)), (None, None));
        }
        Ok(())
    };
    let texts = || prop::collection::vec("[aAé \t\u{A0}]{0,12}", 0..40);
    runner(60).run(&[texts(), texts()], property).unwrap();
}
