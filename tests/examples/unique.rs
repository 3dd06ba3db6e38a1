//! `lcs_search --unique` copies what it keeps.

use super::{Scratch, example, run};

fn unique(options: &str, input: &str) -> String {
    run(format!("lcs_search - --unique --cutoff 0.75 {options}").trim_end(), input).output()
}

#[test]
fn lines_and_sequences_are_copied() {
    assert_eq!(unique("--ignore-case", "Cold\r\ncord\n\ncard\n=A1 "), "Cold\r\ncard\n=A1 ");
    let fasta = "# note\n>a x\nac\ngt\n>b\nACGA\n\n>c y\nTT\n>d";
    assert_eq!(unique("", fasta), fasta.replace(">b\nACGA\n\n", ""));
    let fastq = "@a x\nac\ngt\n+a\n@I\nII\n@b\nACGT\n+\n@@@@\n@c\n\n+\n\n@d\nT\n+\nI\n";
    assert_eq!(unique("", fastq), fastq.replace("@b\nACGT\n+\n@@@@\n", ""));
    assert_eq!(unique("", ""), "");
}

#[test]
fn rows_are_copied_byte_for_byte() {
    let top = "\u{FEFF}Clients\r\nname,note,@tel\r\n\"Zoë\", \"one\r\ntwo\",-$4.00\r\n";
    let rest = "Bo,-1 200,+44 (0)20 7946\r\nCyril,-,@cy";
    let kept = unique("--column name", &format!("{top}Zoë,x,y\r\n{rest}"));
    assert_eq!(kept, format!("{top}{rest}"));
    assert_eq!(unique("--column 2 --no-header", "1|ab\n2|ab\n3|c\n"), "1|ab\n3|c\n");
}

#[test]
fn utf16_stays_utf16() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let encoded = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(order));
        let file = Scratch::new(encoded("\u{FEFF}name\tn\r\nZoë\t1\r\nZoë\t2\r\n"));
        let options = "--column name --unique --cutoff 1 --backend cpu".split(' ');
        let kept = example("lcs_search").arg(&file.0).args(options).output().unwrap().stdout;
        assert_eq!(kept, encoded("\u{FEFF}name\tn\r\nZoë\t1\r\n"));
    }
}

#[test]
fn formulas_become_text() {
    let table =
        "=T()\nname,=n\na,\"=A1\"\nb,+1+SUM(A1)\nc,-x|y!z\nd, @LOG10 (2)\ne,x;=2+2\nf,＝1\n";
    let ran = run("lcs_search - --unique --cutoff 1 --column name", table);
    assert_eq!(
        ran.noting("runs them: 8\n"),
        "'=T()\nname,'=n\na,\"'=A1\"\nb,'+1+SUM(A1)\nc,'-x|y!z\nd, '@LOG10 (2)\ne,x;'=2+2\nf,'＝1\n"
    );
    assert_eq!(unique("--column name", "name\nAnn\nCy;=2+2\n"), "name\nAnn\nCy;'=2+2\n");
}

#[test]
fn options_that_do_not_fit_are_refused() {
    run("lcs_search - --unique --cutoff 0.009", "a\n").fails_with("nearly every record");
    run("lcs_search - --unique", "a\n").fails_with("--cutoff");
    for other in ["other", "--top 1", "--text"] {
        let ran = run(&format!("lcs_search - {other} --unique --cutoff 1"), "a\n");
        ran.fails_with("cannot be used");
    }
}

#[test]
fn unique_keeps_records_with_nothing_to_compare() {
    let cases = [
        ("--prepare rouge-score", "東京\na\n大阪\nA\n", "東京\na\n大阪\n"),
        ("--prepare rouge-score --scorer token-sort", "東京\na\n大阪\nA\n", "東京\na\n大阪\n"),
        ("--prepare simple", "!!!\na\nA\n???\n", "!!!\na\n???\n"),
        ("--column name", "id,name\n1,\n2,a\n3,a\n4, \n", "id,name\n1,\n2,a\n4, \n"),
        ("--ignore-case", ">a\n>b\nA\n>c\nA\n>d\n", ">a\n>b\nA\n>d\n"),
    ];
    for (options, input, kept) in cases {
        for cutoff in [0, 1] {
            let ran = run(&format!("lcs_search - --unique --cutoff {cutoff} {options}"), input);
            assert!(ran.err.contains("compare: 2") && ran.err.contains("kept 3 of 4"), "{ran:?}");
            assert_eq!(ran.output(), kept);
        }
    }
}
