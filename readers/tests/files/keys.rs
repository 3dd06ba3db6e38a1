//! Keys as other programs export them.

use anyhow::Result;
use readers::keys::{self, KeyFormat};
use readers::text::BLOCK;

use crate::{bytes, gives, options, refuses};

fn read(file: impl AsRef<[u8]>, format: KeyFormat) -> Result<Vec<u64>> {
    let mut all = Vec::new();
    keys::read(bytes(file), format, |next| all.extend(next)).map(|()| all)
}

fn listed(file: &[u8]) -> Result<String> {
    Ok(format!("{:?}", read(file, KeyFormat::Text)?))
}

#[test]
fn headers_and_floats() {
    let files = [
        "41 7\n",
        "Orders of 2026\n\n\"order id\"\n\"41\"\n7\n",
        "# seed 42\n41.0\n7.000000000000000000e+00\n",
        "key,\n41,\n,\n7e+00,\n",
    ];
    files.iter().for_each(|file| gives(listed, file, "[41, 7]"));
    for key in ["#N/A", "NA", "-1", "1.08E+09", "1.000", "1.5", "9007199254740993.0"] {
        refuses(listed, &format!("{key}\n7\n"), &format!("line 1: {key:?} is not a key"));
    }
    for words in ["a,1\nb,2\n", "$12\n$13\n", "key 5\nkey 6\n"] {
        refuses(listed, words, "line 1: ");
    }
    refuses(listed, "7\n1\u{A0}200\n", "line 2: \"1\\u{a0}200\" is not a key");
}

#[test]
fn several_values_on_several_lines_are_asked_about() {
    for file in ["41 1\n7 2\n", "1 200\n7\n", "n\tkey\n0\t41\n"] {
        refuses(listed, file, "pass --format words. For a table, pass --column");
    }
    assert_eq!(read("41 1\n7\t2\n", KeyFormat::Words).unwrap(), [41, 1, 7, 2]);
}

#[test]
fn a_column_of_keys() {
    let column =
        |file: &[u8]| Ok(format!("{:?}", keys::read_column(bytes(file), "key", options(""))?));
    gives(column, ",key\n0,41\n1,7\n", "[41, 7]");
    refuses(column, "n,key\n0,41\n1,\n", "line 3: \"\" is not a key");
}

#[test]
fn binary_keys_need_their_format() {
    let file = [2_u64, 41, 7].map(u64::to_le_bytes).concat();
    assert!(listed(&file).unwrap_err().to_string().ends_with("pass --format sosd64 or sosd32"));
    assert_eq!(read(&file, KeyFormat::Sosd64).unwrap(), [41, 7]);
    assert_eq!(read(&file[..16], KeyFormat::Sosd32).unwrap(), [41, 0]);
    assert!(read(&file, KeyFormat::Sosd32).unwrap_err().to_string().ends_with("check --format"));
}

#[test]
fn many_blocks_are_read_in_order() {
    let count = BLOCK as u64;
    for end in ["\n", "\r\n", "\r", " "] {
        let file: String = (0..count).map(|key| format!("{key}{end}")).collect();
        assert!(read(&file, KeyFormat::Text).unwrap().into_iter().eq(0..count));
        let error = read(format!("{file}x{end}{file}y"), KeyFormat::Text).unwrap_err().to_string();
        let line = if end == " " { 1 } else { count + 1 };
        assert!(error.starts_with(&format!("line {line}: \"x\"")), "{error}");
    }
}
