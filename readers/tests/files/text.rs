//! Bytes become text, a block at a time.

use std::io::{BufReader, Cursor, Read, repeat};

use flate2::{Compression, read::GzEncoder};
use readers::input::gunzipped;
use readers::text::{self, BLOCK, MAX_ITEM};

use crate::{bytes, decoded, gives};

#[test]
fn lines_lose_their_ends_and_marks() {
    let lines = |file: &[u8]| Ok(Vec::from_iter(text::plain(&decoded(file)?).lines()).join("|"));
    gives(lines, "a  é\n\n\u{FEFF}\tb\n", "a  é||\tb");
}

#[test]
fn blocks_split_no_line_end_and_no_letter() {
    for shift in 0..4 {
        let file = " ".repeat(shift) + &"é\r\n".repeat(BLOCK);
        let mut joined = String::new();
        for block in text::blocks(bytes(&file), b"\n") {
            let (line, text) = block.unwrap();
            assert_eq!(line, 1 + joined.matches('\n').count());
            assert!(text.ends_with("\r\n"));
            joined += &text;
        }
        assert!(joined == file);
    }
}

#[test]
fn a_lone_cr_ends_a_block() {
    let file = "abc\r".repeat(BLOCK);
    for block in text::blocks(bytes(&file), b"\n") {
        let text = block.unwrap().1;
        assert!(text.len() < 2 * BLOCK && text.ends_with('\r'));
    }
}

#[test]
fn other_bytes_are_refused_with_their_line() {
    for bad in [&b"caf\xE9\n"[..], b"BZh91AY&SY\xC1\0", b"\xFD7zXZ\0", b"PK\x03\x04\0"] {
        let error = decoded([b"a\r\nb\r", bad].concat()).unwrap_err().to_string();
        assert!(error.starts_with("line 3: this is not UTF-8 text; decompress it"), "{error}");
    }
}

#[test]
fn gzip_is_known_however_short_the_first_read() {
    for first in 1..=3 {
        let mut packed = Vec::new();
        GzEncoder::new(&b"1 2\n"[..], Compression::fast()).read_to_end(&mut packed).unwrap();
        let rest = packed.split_off(first);
        let pipe = Cursor::new(packed).chain(Cursor::new(rest));
        assert_eq!(text::read(gunzipped(pipe).unwrap()).unwrap(), "1 2\n");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let error = text::read(Box::new(BufReader::new(repeat(b'A')))).unwrap_err().to_string();
    assert_eq!(error, format!("line 1: over the limit of {MAX_ITEM} bytes without a break"));
}
