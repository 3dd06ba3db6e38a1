//! The pattern search, end to end.

use super::run;

const HEADER: &str = "pattern\ttext\tstart\tend\tdistance\tstrand";

#[test]
fn reads_on_both_strands() {
    let reads = "@a x\nccGATTTACAcc\n+\nIIIIIIIIIIII\n@=b()\nTGTAATCGG\n+\nIIIIIIIII\n";
    let found = run("find_patterns - -p gattaca -k 1 --both-strands --cigar", reads).output();
    assert_eq!(
        found,
        format!("{HEADER}\tcigar\n1\ta\t2\t10\t1\t+\t4=1D3=\n1\t'=b()\t0\t7\t0\t-\t7=\n")
    );
}

#[test]
fn a_wrapped_genome_with_codes_and_the_best_only() {
    let genome = ">chr1\nAAGCTTGG\nACCAAGCT\nCGGT\n";
    assert_eq!(run("find_patterns - -p GCTNGG --iupac", genome).output().lines().count(), 3);
    let best = run("find_patterns - -p GCTCGG -k 1 --best", genome).output();
    assert_eq!(best, format!("{HEADER}\n1\tchr1\t13\t19\t0\t+\n"));
}

#[test]
fn a_quotation_may_span_lines() {
    let book = "naïve\r\nto be or\r\nnot to be";
    assert_eq!(run("find_patterns - -p or_not -k 1", book).output(), format!("{HEADER}\n"));
    assert_eq!(
        run("find_patterns - -p or_not -k 1 --whole", book).output(),
        format!("{HEADER}\n1\t1\t12\t18\t1\t+\n")
    );
}

#[test]
fn sequences_are_whole_already() {
    let found = run("find_patterns - -p CCTAAG --whole", ">r\nAACCT\nAAGGG\n").output();
    assert_eq!(found, format!("{HEADER}\n1\tr\t2\t8\t0\t+\n"));
}

#[test]
fn bad_patterns_are_named() {
    run("find_patterns - -p ACGTAC -p ACG -k 3", "A\n").fails_with("pattern 2 has 3 symbols");
    run("find_patterns - -p bc1,ACGT", ">a\nACGT\n")
        .fails_with("pattern 1: \"bc1,ACGT\" is no sequence");
    run("find_patterns - -", "A\n").fails_with("only one of the two files");
}
