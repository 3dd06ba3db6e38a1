//! The judge, end to end.

use super::run;

#[test]
fn the_sample() {
    assert_eq!(run("lcs_judge", "TCA GTA TGGAC TATCT").output(), "2\n3\n");
    assert_eq!(run("lcs_judge", "\u{FEFF}tca\r\n\r\nGTA\r\nnaïve NAïVE").output(), "2\n5\n");
    assert_eq!(run("lcs_judge", "").output(), "");
}

#[test]
fn a_string_without_a_partner_comes_after_the_answers() {
    assert_eq!(
        run("lcs_judge", "AC CA\r\n\r\nGG\r\n")
            .fails_with("line 3: the last string has no partner"),
        "1\n"
    );
    assert_eq!(run("lcs_judge", b"AC CA\n\xFF A\n").fails_with("line 2: this is not UTF-8"), "1\n");
    assert_eq!(run("lcs_judge", b"AC CA\r\xFF A\r").fails_with("line 2: this is not UTF-8"), "1\n");
}

#[test]
fn other_formats_are_refused() {
    let fasta = ">x\nACG\n>y\nAG\n";
    run("lcs_judge", fasta).fails_with("line 1: \">x\" looks like FASTA or FASTQ; use lcs_search");
    run("lcs_judge", "A,C\nG,T\n").fails_with("use lcs_search --column");
    assert_eq!(run("lcs_judge --any-text", "A,C\nG,T\n").output(), "1\n");
}

#[test]
fn an_empty_cell_pairs_no_rows() {
    let table = "ACGT\tACGA\nAC\t\nAG\tAT\n\tTT\n";
    assert_eq!(run("lcs_judge", table).fails_with("line 2: a cell is empty"), "3\n");
    assert_eq!(run("lcs_judge --any-text", table).output(), "3\n1\n1\n");
}

#[test]
fn the_subsequence() {
    assert_eq!(run("lcs_judge --subsequence", "TGGAC tatct A C").output(), "3\nTAC\n0\n\n");
}

#[test]
fn more_cases_than_one_batch() {
    assert!(
        run("lcs_judge", "AC CA AAA AA\n".repeat(140_000)).output() == "1\n2\n".repeat(140_000)
    );
}
