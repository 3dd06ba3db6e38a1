//! The skip list's example, end to end.

use super::{Scratch, run};

#[test]
fn keys_come_out_in_order() {
    let output = Scratch::new("");
    let counts = run(
        &format!("skiplist_insert - --format words --output {output}"),
        "18446744073709551615 0\n7 7\n",
    )
    .output();
    assert_eq!(counts, "keys: 4\ndistinct: 3\nfound: 4\n");
    assert_eq!(std::fs::read_to_string(&output.0).unwrap(), "0\n7\n18446744073709551615\n");
    assert_eq!(
        run("skiplist_insert - --sample 9", "").output(),
        "keys: 0\ndistinct: 0\nfound: 0\n"
    );
}

#[test]
fn keys_are_counted() {
    let output = Scratch::new("");
    let report =
        run(&format!("skiplist_insert - --count --remove 1 --output {output}"), "5 7 0 7 5 7");
    assert_eq!(report.output(), "keys: 6\ndistinct: 3\nremoved: 1\nfound: 4\n");
    assert_eq!(std::fs::read_to_string(&output.0).unwrap(), "0 1\n7 3\n");
    run("skiplist_insert - --count", "1").fails_with("--output");
}

#[test]
fn a_window_with_removal() {
    let counts = run(
        "skiplist_insert - --skip 1 --insert 5 --sample 2 --remove 2 --search 4 --heights random",
        "9 1 2 1 3 4 5",
    );
    assert_eq!(counts.output(), "keys: 5\ndistinct: 4\nremoved: 2\nfound: 1\n");
}

#[test]
fn random_keys() {
    for distribution in ["uniform", "normal", "lognormal", "ascending"] {
        let counts = run(
            &format!(
                "skiplist_insert --insert 3000 --sample 100 --seed 4 --distribution {distribution}"
            ),
            "",
        );
        assert_eq!(counts.output(), "keys: 3000\ndistinct: 3000\nfound: 3000\n");
    }
}

#[test]
fn sosd_files() {
    let file = [2_u64, 5, 1 << 32 | 5].map(u64::to_le_bytes).concat();
    assert_eq!(
        run("skiplist_insert - --format sosd64", &file).output(),
        "keys: 2\ndistinct: 2\nfound: 2\n"
    );
    assert_eq!(
        run("skiplist_insert - --format sosd32", &file[..16]).output(),
        "keys: 2\ndistinct: 2\nfound: 2\n"
    );
    run("skiplist_insert - --format sosd64", &file[..23])
        .fails_with("2 keys of 8 bytes promised, 15 bytes found");
    run("skiplist_insert - --format sosd32", &file).fails_with("check --format");
    run("skiplist_insert - --format sosd64", [255; 8]).fails_with("promised, 0 bytes found");
}

#[test]
fn a_column_by_its_number() {
    let counts = run("skiplist_insert - --column 2 --no-header", "1,7\n2,7\n").output();
    assert_eq!(counts, "keys: 2\ndistinct: 1\nfound: 2\n");
    run("skiplist_insert - --no-header", "7\n").fails_with("need --column");
}

#[test]
fn a_bad_token_is_named_with_its_line() {
    for token in ["-1", "18446744073709551616", "1.5", "x"] {
        assert_eq!(
            run("skiplist_insert -", format!("1\n\n2 {token}\n"))
                .fails_with(&format!("line 3: \"{token}\" is not a key")),
            ""
        );
    }
}
