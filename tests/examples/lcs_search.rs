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

#[test]
fn prepared_text() {
    assert_eq!(rows("lcs_search - --prepare simple", "St. Éloi!\nst  éloi\n"), "1 2 8 1.000000\n");
    assert_eq!(
        rows("lcs_search - --prepare rouge", "The cat sat.\nthe CAT, it sat down\n"),
        "1 2 3 0.750000\n"
    );
    assert_eq!(rows("lcs_search - --prepare rouge", "Добрый день\nдень!\n"), "1 2 1 0.666667\n");
    assert_eq!(rows("lcs_search - --prepare simple", "कि\nकी\n"), "1 2 1 0.500000\n");
    assert_eq!(rows("lcs_search - --prepare default-process", "कि\nकी\n"), "1 2 1 1.000000\n");
    let without_words = run("lcs_search - --prepare rouge-score --cutoff 0.1", "東京\n大阪\n");
    assert!(without_words.err.contains("leaves empty: 2"), "{without_words:?}");
    assert_eq!(without_words.output().lines().count(), 1);
    run("lcs_search - --prepare rouge", ">a\nAC\n").fails_with("drop --prepare rouge");
}

#[test]
fn columns() {
    let table = "id,name\n1,ab\n2,\n3,abc\n";
    let other = Scratch::new("title\tx\nabc\t1\n");
    let (same, lines) = (Scratch::new("Name;x\nab;1\n"), Scratch::new("abc\n"));
    let best = |rest: String, input| rows(&format!("lcs_search - {rest} --cutoff 1"), input);
    assert_eq!(rows("lcs_search - --column name", table), "2 4 2 0.800000\n");
    assert_eq!(best(format!("{same} --column name"), table), "2 2 2 1.000000\n");
    assert_eq!(
        best(format!("{other} --column name --target-column title"), table),
        "4 2 3 1.000000\n"
    );
    assert_eq!(best(format!("{lines} --column name --lines"), table), "4 1 3 1.000000\n");
    assert_eq!(best(format!("{other} --target-column title"), "abc\n"), "1 2 3 1.000000\n");
    assert_eq!(
        rows(&format!("lcs_search - {other} --target-column title --lines"), ">abc\n"),
        "1 2 3 0.857143\n"
    );

    run(&format!("lcs_search - {other} --column name --target-column title --lines"), table)
        .fails_with("no file for --lines");
    run("lcs_search - --column title", table).fails_with("are \"id\", \"name\"");
    run(&format!("lcs_search - {other} --column name"), table).fails_with("--target-column");
    run("lcs_search - --target-column name", table).fails_with("<TARGETS>");
    run("lcs_search - --column name --lines", table).fails_with("both --lines and --column");
}

#[test]
fn text_is_as_given_and_stays_text() {
    let table = "id,name\n1,\" =A\tB\"\n2,\"a\n\"\"b\"\"\"\n";
    assert_eq!(
        run("lcs_search - --column name --prepare rouge --text", table).output(),
        "query\ttarget\tlcs\tsimilarity\tquery_text\ttarget_text\n\
         2\t3\t2\t1.000000\t\"'=A\tB\"\t\"a\n\"\"b\"\"\"\n"
    );
    let fasta = run("lcs_search - --text --ignore-case", ">a\nac\nG\n>b\nACg\n").output();
    assert!(fasta.ends_with("a\tb\t3\t1.000000\tacG\tACg\n"), "{fasta}");
}

#[test]
fn only_rows_with_the_same_key_are_compared() {
    let table = "name;Country\ncold;NO\ncord; no\ncold;SE\ncold;\ncold;\n";
    let search = "lcs_search - --column name --by country --cutoff 0.75";
    let pairs = run(search, table).noting("match nothing because their key is empty: 2");
    assert_eq!(pairs, "query\ttarget\tlcs\tsimilarity\n2\t3\t3\t0.750000\n");
    let kept = run(&format!("{search} --unique"), table).output();
    assert_eq!(kept, "name;Country\ncold;NO\ncold;SE\ncold;\ncold;\n");

    let targets = Scratch::new("land,name\nno,cart\nse,card\n");
    let search = format!("lcs_search - {targets} --column name --by country --top 1");
    run(&search, table).fails_with("there is no column \"country\"; the columns on line 1 are");
    let best = run(&format!("{search} --target-by land"), table).output();
    let pairs = best.lines().skip(1).map(|line| &line[..3]);
    assert!(pairs.eq(["2\t2", "3\t2", "4\t3"]), "{best}");
}

#[test]
fn a_table_needs_its_column() {
    let table = Scratch::ending_in(".csv", "1,Mill\n2,Mild\n");
    run(&format!("lcs_search {table}"), "").fails_with("pass --column, or --lines");
    assert_eq!(rows(&format!("lcs_search {table} --lines"), ""), "1 2 4 0.666667\n");
    assert_eq!(rows(&format!("lcs_search {table} --column 2 --no-header"), ""), "1 2 3 0.750000\n");
    run("lcs_search - --separator comma", "a\n").fails_with("need --column");
}

#[test]
fn signs_in_the_output_stay_text() {
    let texts = ["-", "-1", "-1,5", " =A1", "＝A1", "-inf", "a=b"];
    let pairs = run("lcs_search - --top 1 --text", texts.join("\n")).output();
    let written = pairs.lines().skip(1).map(|row| row.split('\t').nth(4).unwrap());
    assert!(written.eq(["-", "-1", "'-1,5", "' =A1", "'＝A1", "'-inf", "a=b"]), "{pairs}");
}

/// The similarities are those of RapidFuzz 4.0.1.
#[test]
fn other_scorers() {
    let known = [
        ("levenshtein", "0.400000"),
        ("jaro-winkler", "0.478462"),
        ("partial", "0.769231"),
        ("token-sort", "0.684211"),
        ("token-set", "1.000000"),
        ("wratio", "0.855000"),
        ("damerau-levenshtein", "0.400000"),
        ("prefix", "0.000000"),
    ];
    let input = "New York Mets!\nthe Mets of New-York City\n";
    for (scorer, similarity) in known {
        assert_eq!(
            run(&format!("lcs_search - --scorer {scorer} --prepare simple"), input).output(),
            format!("query\ttarget\tsimilarity\n1\t2\t{similarity}\n")
        );
    }
}

#[test]
fn other_scorers_take_the_other_options() {
    let output =
        |rest: &str, input: &str| run(&format!("lcs_search - --scorer {rest}"), input).output();
    assert!(output("levenshtein --words --top 1", "a bc\na d\n").ends_with("2\t1\t0.500000\n"));
    assert!(output("token-sort --prepare rouge-score", "Ab, c\nC aé\n").ends_with("\t0.857143\n"));
    assert_eq!(output("token-set --unique --cutoff 1", "a b\nb c a\nc\n"), "a b\nc\n");
    for scorer in ["token-sort", "token-set", "wratio"] {
        run(&format!("lcs_search - --words --scorer {scorer}"), "a\n").fails_with("drop --words");
    }
}

#[test]
fn an_exact_score_passes_its_cutoff() {
    let passes = |scorer: &str, cutoff: f64, input: &str| {
        let line = format!("lcs_search - --scorer {scorer} --cutoff {cutoff}");
        run(&line, input).output().lines().count() == 2
    };
    // Two strings of 100 with `same` in common.
    let pair = |same: usize| {
        ["x", "y"].map(|own| "a".repeat(same) + &own.repeat(100 - same) + "\n").concat()
    };
    let mut cases = vec![
        ("jaro-winkler", 0.8, "a\nabc\n".into()),
        ("partial", 0.2, "abcdefghij\nzzzzzzzzzzdzzfzzzzzzzzzz\n".into()),
    ];
    for scorer in ["ratio", "levenshtein", "token-sort", "token-set", "wratio"] {
        cases.extend([7, 20, 55, 57, 93].map(|same| (scorer, same as f64 / 100.0, pair(same))));
    }
    for (scorer, exact, input) in cases {
        assert!(passes(scorer, exact, &input), "{scorer} at {exact}");
        assert!(!passes(scorer, exact + 1e-9, &input), "{scorer} above {exact}");
        assert!(!passes(scorer, 1e-15, "a\nb\n"), "{scorer} above 0");
    }
}

const FIRMS: &str =
    "name,phone,zip\nAcme Tools,0100,1\nTools Acme,,2\nAcme Tools,9999,1\nBorealis,0100,\n";

#[test]
fn several_columns_give_their_weighted_mean() {
    let line = "lcs_search - --column name --column phone --scorer token-set,ratio --weights 3,1 --cutoff 0.7";
    let output =
        |more: &str| run(format!("{line} {more}").trim_end(), FIRMS).output().replace('\t', "|");
    let header = "query|target|similarity|name|phone";
    assert_eq!(
        output(""),
        format!(
            "{header}\n2|3|1.000000|1.000000|\n2|4|0.750000|1.000000|0.000000\n3|4|1.000000|1.000000|\n"
        )
    );
    assert_eq!(
        output("--by zip --by phone --text"),
        format!(
            "{header}|query_name|query_phone|target_name|target_phone\n\
             2|4|0.750000|1.000000|0.000000|Acme Tools|0100|Acme Tools|9999\n"
        )
    );
    assert_eq!(output("--unique"), "name,phone,zip\nAcme Tools,0100,1\nBorealis,0100,\n");
}

#[test]
fn tfidf_links_lines_whatever_their_case_and_order() {
    let targets = Scratch::new("red mug\nRed Kettle\n");
    let output =
        run(&format!("lcs_search - {targets} --scorer tfidf --top 1"), "kettle red\n").output();
    assert_eq!(output, "query\ttarget\tsimilarity\n1\t2\t1.000000\n");
}
