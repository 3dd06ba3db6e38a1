//! The search, end to end.

use super::{Scratch, run};

fn rows(line: &str, input: &str) -> String {
    run(line, input)
        .output()
        .strip_prefix("query\ttarget\tlcs\tsimilarity\n")
        .unwrap()
        .replace('\t', " ")
}

#[test]
fn lines_are_named_by_number() {
    assert_eq!(
        rows("lcs_search -", "bc\n\nbca\nB\n"),
        "1 3 2 0.800000\n1 4 0 0.000000\n3 4 0 0.000000\n"
    );
    assert_eq!(rows("lcs_search - --cutoff 0.6 --ignore-case", "bc\nBÇ\nbç\n"), "2 3 2 1.000000\n");
    assert_eq!(
        rows("lcs_search - --top 1", "ab\nxy\nabc\n"),
        "1 3 2 0.800000\n2 1 0 0.000000\n3 1 2 0.800000\n"
    );
    assert_eq!(rows("lcs_search - --lines", ">a\n>b\n"), "1 2 1 0.500000\n");
    assert_eq!(rows("lcs_search -", ""), "");
}

#[test]
fn words() {
    let targets = Scratch::new("the cat sat down\ncats sat\n");
    assert_eq!(
        rows(&format!("lcs_search - {targets} --words"), "the  cat\tsat"),
        "1 1 3 0.857143\n1 2 1 0.400000\n"
    );
}

#[test]
fn fasta_against_fastq() {
    let targets = Scratch::new("@r1 first\nACGT\n+\nIIII\n@=r2\nGG\n+\n@@\n");
    assert_eq!(
        rows(&format!("lcs_search - {targets}"), ">q note\nac\ngt\n"),
        "q r1 4 1.000000\nq '=r2 1 0.333333\n"
    );
}

#[test]
fn bad_input() {
    run("lcs_search - --words", ">a\nthe cat\n").fails_with("has no words");
    run("lcs_search - --cutoff 80", "a\n").fails_with("--cutoff must be from 0 to 1");
    run("lcs_search -", "@a\nAC\n+\nII\n\n@b\nAC\n+\nI\n").fails_with("stdin: line 6");
}
