//! Keys as other programs export them.

use super::readers::saved_forms;
use super::{Scratch, run};

/// The distinct keys of a file that is read with this `note`.
#[track_caller]
fn keys(options: &str, file: impl AsRef<[u8]>, note: &str) -> String {
    let output = Scratch::new("");
    run(format!("skiplist_insert - --output {output} {options}").trim_end(), file).noting(note);
    std::fs::read_to_string(&output.0).unwrap().trim_end().replace('\n', " ")
}

#[test]
fn headers_and_floats() {
    for form in saved_forms("Orders of 2026\n\n\"order id\"\n\"41\"\n7\n") {
        assert_eq!(keys("", form, "below the header on line 3"), "7 41");
    }
    assert_eq!(keys("", "41.0\n7.000000000000000000e+00\n", "decimal keys"), "7 41");
    assert_eq!(keys("", "# seed 42\n1e+05\n", "header on line 1"), "100000");
    for key in ["#N/A", "1.08E+09", "1.000", "x 7"] {
        run("skiplist_insert -", format!("{key}\n7\n")).fails_with("line 1: ");
    }
}

#[test]
fn a_table_needs_its_column() {
    for table in [",key\n0,41\n1,7\n", "n\tkey\n0\t41\n1\t7\n", "n,key\n0,41\n1,7\n"] {
        run("skiplist_insert -", table).fails_with("--column");
        assert_eq!(keys("--column key", table, "column 2, \"key\""), "7 41");
    }
    assert_eq!(keys("--column 0", ",0\n0,41\n1,7\n", "column 2, \"0\""), "7 41");
    assert_eq!(keys("", "0\t41\n", "all its columns are read as keys"), "0 41");
    assert_eq!(keys("", "41 1\n7 2\n", "all its columns are read as keys"), "1 2 7 41");
    assert_eq!(keys("", "0\n41\n7\n", "header that pandas writes, pass --skip 1"), "0 7 41");
    assert_eq!(keys("--skip 1", "0\n41\n7\n", "decimal keys"), "7 41");
    run("skiplist_insert - --column key", "n,key\n0,41\n1,\n")
        .fails_with("line 3: \"\" is not a key");
}

#[test]
fn spaces_between_thousands() {
    for number in ["2\u{A0}500", "3\u{202F}250\u{202F}100", "4 000"] {
        let ran = run("skiplist_insert -", format!("7\n{number}\n"));
        assert!(ran.err.contains("line 2: "), "{ran:?}");
        ran.fails_with("spaces between thousands");
    }
    assert_eq!(keys("", "7\n2 500\n", "line 2: \"2 500\" may be one number"), "2 7 500");
    assert_eq!(keys("", "7\u{A0}41\n", "decimal keys"), "7 41");
}

#[test]
fn binary_keys_need_their_format() {
    let file = [2_u64, 41, 7].map(u64::to_le_bytes).concat();
    let gzipped = saved_forms(str::from_utf8(&file).unwrap()).pop().unwrap();
    for form in [file, gzipped] {
        run("skiplist_insert -", &form).fails_with("pass --format sosd64 or sosd32");
        assert_eq!(keys("--format sosd64", form, "SOSD, 2 keys"), "7 41");
    }
}
