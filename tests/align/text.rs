//! Error rates and ROUGE-Lsum. The Python tests compare them with jiwer and `rouge-score`.

use warpwright::{Device, align, lcs, prepare};

use crate::rig::refusal;

#[test]
fn error_rates_add_up_over_all_references() {
    let device = Device::cpu();
    let references = [" one  two three", "four five\n", ""];
    let counts =
        align::words(&device, &references, &["one too three", "five", "uh"]).unwrap().counts();
    assert_eq!(
        [counts.matches, counts.substitutions, counts.insertions, counts.deletions],
        [3, 1, 1, 1]
    );
    assert_eq!(counts.error_rate(), 0.6);
    assert_eq!(align::words(&device, &["a\tb \tc"], &["a b c"]).unwrap().counts().distance(), 2);
    assert_eq!(align::words(&device, &[""], &["a b"]).unwrap().counts().error_rate(), 2.0);
    assert_eq!(
        align::characters(&device, &[" naïve "], &["naive"]).unwrap().counts().error_rate(),
        0.2
    );
}

#[test]
fn a_summary_takes_the_union_of_subsequences() {
    let lsum = |candidate: &str, reference: &str| {
        let score =
            lcs::rouge_lsum(&[candidate], &[reference], |lines| prepare::rouge(lines)).unwrap()[0];
        [score.lcs, score.a_len, score.b_len]
    };
    // The example in Lin (2004).
    assert_eq!(lsum("w1 w2 w6 w7 w8\nw1 w3 w8 w9 w5", "w1 w2 w3 w4 w5"), [4, 10, 5]);
    assert_eq!(lsum("a b", "a b\n\na b"), [2, 2, 4]);
    assert_eq!(lsum("", "a"), [0, 0, 1]);
    let long = "a ".repeat(70_000);
    assert_eq!(lsum(&long, &long), [70_000; 3]);
    let refused = lcs::rouge_lsum(&[&long], &[format!("{long}\nb")], |lines| prepare::rouge(lines));
    assert!(refusal(refused).contains("the words in two sentences"));
}
