//! The examples read files as people save them, and no bytes make a reader panic.

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use proptest::prelude::*;

use super::support::formula::cell;
use super::support::graph::edges::EdgeList;
use super::support::graph::ids::{Ids, Naming};
use super::support::graph::nodes::NodeTypes;
use super::support::graph::reading::{EdgeColumn, Reading};
use super::support::input::{self, Bytes};
use super::support::keys::{self, KeyFormat};
use super::support::records::{self, Record};
use super::support::text::{self, BLOCK, MAX_ITEM};
use crate::rig::runner;

const COLUMNS: [EdgeColumn; 4] =
    [EdgeColumn::Src, EdgeColumn::Dst, EdgeColumn::Type, EdgeColumn::Weight];

fn edges(contents: impl AsRef<[u8]>, columns: &[EdgeColumn]) -> anyhow::Result<EdgeList> {
    let reading = Reading { columns: columns.to_vec(), ..Reading::default() };
    EdgeList::read(bytes(contents), "", &reading)
}

fn records(contents: impl AsRef<[u8]>) -> anyhow::Result<Vec<Record>> {
    Ok(records::read(bytes(contents), "", false)?.0)
}

fn keys(contents: impl AsRef<[u8]>, format: KeyFormat) -> anyhow::Result<Vec<u64>> {
    let mut all = Vec::new();
    keys::read(bytes(contents), format, |next| keys::append(&mut all, next))?;
    Ok(all)
}

pub fn bytes(contents: impl AsRef<[u8]>) -> Bytes {
    input::gunzipped(Cursor::new(contents.as_ref().to_vec())).unwrap()
}

/// The same text with other line ends and encodings.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").replace('\n', "\r\n").encode_utf16().flat_map(order).collect()
    };
    let gzip = |part: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(part.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let texts = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{FEFF}{text}"),
        text.trim_end().to_owned(),
    ];
    let others = [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [gzip(&text[..2]), gzip(&text[2..])].concat(),
    ];
    texts.map(String::into_bytes).into_iter().chain(others).collect()
}

#[test]
fn words_and_their_lines() {
    for form in saved_forms("a  é\n\n\tb\u{A0}c\n") {
        let text = text::read(bytes(form)).unwrap();
        let mut words = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            words.extend(text::words(line).map(|word| format!("{number}{word}")));
        }
        assert_eq!(words, ["1a", "1é", "3b", "3c"]);
    }
}

#[test]
fn sequence_records() {
    let forms = [
        ">a x\nAC\ngt\n>b\n>c\nN\n",
        "\n;note\n>a\tx\n\nAC GT \n\n>b\n\n>c\nn\n\n",
        "@a x\nacgt\n+\nIIII\n@b\n\n+\n\n@c\nN\n+c\n+\n",
        "# note\n@a\nAC\nG\nT\n+\n@I\n+\n#\n@b\n\n+\n\n@c\nN\n+\n;\n",
        "\n@a\nACGT\n+\n@III\n\n@b\n\n+\n\n\n@c\nN\n+\nI\n\n",
    ];
    for form in forms.into_iter().flat_map(saved_forms) {
        let read = records(&form)
            .unwrap()
            .into_iter()
            .map(|record| format!("{}:{}", record.name, record.compared()));
        assert_eq!(
            read.collect::<Vec<_>>(),
            ["a:ACGT", "b:", "c:N"],
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
    assert_eq!(records(">a\nA\n>b").unwrap()[1].text, "");
    assert_eq!(records("@ann\n@bob\n").unwrap()[1].text, "@bob");
}

#[test]
fn edge_lists() {
    let forms = [
        "1\t2\ta\t0.5\textra\n3\t4\tb\t2\n",
        "\t1\t\t2\ta\t0,5\tx;y\n3 4\tb 2 x,y\n",
        "%%MatrixMarket matrix\n4 4 2\n1,2,a,0.5,x;y\n3 4 b 2\n",
        "  1   2 a 0,5\n\n3 4 b 2e0  \n",
        "Source,Target,Type,Weight\n1, 2, a, 0.5\n,,,\n3,4,b,2,\n",
        "Edges of 2026\n\n\"from\";\"to\"\n\"1\";\"2\";\"a\";\"0,5\"\n3;4;b;2\n",
        "% one\n# two, \"three\n\"1\", \"2\",a,.5,\"x;y\"\n#\n3 4 \"b\" 2\n",
    ];
    for form in forms.into_iter().flat_map(saved_forms) {
        let list = edges(&form, &COLUMNS).unwrap();
        assert_eq!(Vec::from_iter(list.type_names.iter()), ["a", "b"]);
        assert_eq!(
            (list.sources, list.targets, list.types, list.weights),
            (vec![1, 3], vec![2, 4], vec![0, 1], vec![0.5, 2.0]),
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn edge_lists_of_names() {
    let forms = [
        "Washington, D.C.\tSão Paulo\nSão Paulo\t\t3M\n",
        "Washington, D.C.;São Paulo\n;\n São Paulo ; 3M\n",
        "\"Washington, D.C.\" \"São Paulo\"\n\"São Paulo\"  3M\n",
        "Flights, 2026\n\nTO,FROM\nSão Paulo, \"Washington, D.C.\"\n# note\n3M,São Paulo,x;y\n",
        "row\tsource\ttarget\n0\tWashington, D.C.\tSão Paulo\n1\tSão Paulo\t3M\n",
    ];
    for form in forms.into_iter().flat_map(saved_forms) {
        let list = edges(&form, &[]).unwrap();
        assert_eq!((list.sources, list.targets), (vec![0, 1], vec![1, 2]));
        assert_eq!([0, 1, 2].map(|id| list.ids.spell(id)), ["Washington, D.C.", "São Paulo", "3M"]);
    }
    assert_eq!(edges("NAN,INF\n", &[]).unwrap().ids.naming, Naming::Words);
    assert_eq!(edges("src,dst\n", &[]).unwrap().ids.naming, Naming::Numbers);
}

#[test]
fn node_files() {
    let forms = [
        "user\t7\nitem\t2\tf 0.1 0.2\nUSER\t3\nuser\t7\n",
        "user 7 1,2\nitem  2 3,4\nuser 3 5,6\n",
        "Nodes of 2026\n\nID;Type\n7;user\n;\n2.0;\"item\"\n3;user\n",
        "name,id,type\nann,7,user\npen,2,item\nbob,3,user\n",
        "# nodes\nnode_type,node_id\nuser, 7\nitem,2\nuser,3,\n",
    ];
    for form in forms.into_iter().flat_map(saved_forms) {
        let types = NodeTypes::read(bytes(form), &mut Ids::default()).unwrap();
        assert_eq!(types.counts(), "user (2), item (1)");
        assert_eq!(types.nodes_of("User").unwrap(), [3, 7]);
    }
    let cases = [
        ("user 1\nuser x\n", "\"x\" is not a node id"),
        ("user 1\nuser\n", "no node id in column 2"),
        ("user 1\nitem 1\n", "node \"1\" has the type \"item\" here and \"user\" above"),
    ];
    for (text, cause) in cases {
        let error = format!("{:#}", NodeTypes::read(bytes(text), &mut Ids::default()).unwrap_err());
        assert!(error.starts_with("line 2") && error.contains(cause), "{error}");
    }
    let error = NodeTypes::read(bytes("My nodes\nuser 1\n"), &mut Ids::default()).unwrap_err();
    assert!(format!("{error:#}").ends_with("(if it is a title or a header, start it with #)"));
}

#[test]
fn malformed_edge_lines_are_numbered() {
    let cases = [
        ("1 x a 1\nfoo\n3 4 b 2\n", "line 1: \"x\" is not a node id"),
        ("src dst\n-1 -2 a 1\n3 4 b 2\n", "line 2: \"-1\" is not a node id"),
        ("1 2 a 1\nsrc dst\n", "line 2: \"src\" is not a node id"),
        ("ann bob a 1\nbob 7 a 1\n", "line 2: \"7\" is a number among names"),
        ("1 _hypernym a 1\n", "line 1: \"_hypernym\" is not a node id"),
        ("1 2 a 1\n1O 2O a 1\n", "line 2: \"1O\" is not a node id"),
        ("ann,bob,a,1\nNew York\n", "line 2: the row has no target in column 2"),
        ("ann bob a 1\nNew York bob 1 1\n", "line 2: 5 fields, but line 1 has 4"),
        ("ann\tbob\ta\t1\t1\nann\t\ta\t1\t1\n", "line 2: the row has no target in column 2"),
        ("src,dst\nann,bob,a,1\nsrc,dst\n", "line 3 repeats the header"),
        (
            "My friends\nann,bob,a,1\n",
            "line 1: the row has no target in column 2 (if it is a title or a header, pass --skip 1)",
        ),
        ("1,2,a,1\n\n3,,b,1\n", "line 3: the row has no target in column 2"),
        ("1 2 a\n", "line 1: the row has no weight in column 4"),
        ("1 2 a NaN\n", "line 1: the weight \"NaN\" is negative or not finite"),
        ("1 2 a 1e-60\n", "line 1: the weight \"1e-60\" is outside the range"),
        ("1;2;a;1,234\n", "line 1: the weight \"1,234\" could have"),
    ];
    for (text, message) in cases {
        let error = format!("{:#}", edges(text, &COLUMNS).unwrap_err());
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn many_blocks_are_read_in_order() {
    let count = BLOCK as u64 / 4;
    let row = |i: u64| format!("n{},n{},t{},{i},\"a\nb\"\n", i / 2, i % 7, i * 5 / count);
    let table: String = (0..count).map(row).collect();
    let numbers: String = (0..4 * count).map(|key| format!("{key}\n")).collect();
    for end in ["\n", "\r\n", "\r"] {
        let list = edges(format!("src,dst\n{table}").replace('\n', end), &COLUMNS).unwrap();
        let written = (0..list.sources.len()).map(|i| {
            let [source, target] = [&list.sources, &list.targets].map(|ids| list.ids.spell(ids[i]));
            format!("{source},{target},t{},{},\"a\nb\"\n", list.types[i], list.weights[i])
        });
        assert!(written.collect::<String>() == table);
        assert!(
            keys(numbers.replace('\n', end), KeyFormat::Text).unwrap().into_iter().eq(0..4 * count)
        );
    }
    assert!(
        keys(numbers.replace('\n', " "), KeyFormat::Text).unwrap().into_iter().eq(0..4 * count)
    );
}

#[test]
fn an_inch_mark_cuts_no_later_cell() {
    let rows = "3,4,\"a\n7,8,x\n9,9,b\"\n".repeat(BLOCK / 4);
    let list = edges(format!("1,2,12\" vinyl\n{rows}"), &[]).unwrap();
    assert_eq!(list.sources.len(), 1 + BLOCK / 4);
}

#[test]
fn the_first_fault_of_many_blocks_is_named() {
    // Each shift puts another byte of a line at the end of a block.
    for shift in 0..5 {
        let lines = "1 2\r\n".repeat(BLOCK / 2);
        let text = format!("{}{lines}3 x\r\n{lines}4 y\r\n", " ".repeat(shift));
        for error in [edges(&text, &[]).unwrap_err(), keys(&text, KeyFormat::Text).unwrap_err()] {
            assert!(
                format!("{error:#}").starts_with(&format!("line {}: \"x\"", BLOCK / 2 + 1)),
                "{error:#}"
            );
        }
    }
}

#[test]
fn joined_edge_lists_may_differ_in_separator() {
    let list = edges("1,2\n".repeat(BLOCK) + "\u{FEFF}3\t4\n", &[]).unwrap();
    assert_eq!((list.sources.len(), list.sources[BLOCK], list.targets[BLOCK]), (BLOCK + 1, 3, 4));
    assert!(list.notes[0].contains("--loose"), "{:?}", list.notes);
}

#[test]
fn an_endless_line_is_refused() {
    let error = text::read(Box::new(std::io::repeat(b'A'))).unwrap_err();
    assert_eq!(
        format!("{error:#}"),
        format!("line 1: more than the limit of {MAX_ITEM} bytes without a break")
    );
}

#[test]
fn written_text_stays_text() {
    assert_eq!(
        ["a b", "-", "-1", "-1,5", "=A1", "a\t\"b"].map(cell),
        ["a b", "-", "-1", "'-1,5", "'=A1", "\"a\t\"\"b\""]
    );
    assert_eq!(
        [" =A1", "\t+A1", "\r@A1", "＝A1", "-inf", " -1", "a\n=A1", "a=b"].map(cell),
        ["' =A1", "\"'\t+A1\"", "\"'\r@A1\"", "'＝A1", "'-inf", " -1", "\"a\n=A1\"", "a=b"]
    );
}

#[test]
fn any_bytes_give_a_result_or_an_error() {
    let starts = [
        &b""[..],
        b">",
        b"@",
        b"@a\nA\n+\n",
        b"\x1F\x8B\x08",
        b"%%MatrixMarket symmetric\n",
        b"% sym\n%",
        b"from to\n",
        b"\xFF\xFE",
        b"\xEF\xBB\xBF",
        b"1 2 a 1\n",
    ];
    let likely = "[0-9AC>@+;,.#\"é \t\r\n-]{0,60}".prop_map(String::into_bytes);
    let property = |(start, rest): (&[u8], Vec<u8>)| {
        let all = [start, &rest].concat();
        let lines = start.len() + rest.len() + 1;
        let counts = [
            records(&all).map(|records| records.len()),
            edges(&all, &COLUMNS).map(|list| list.sources.len()),
            edges(&all, &[]).map(|list| list.sources.len()),
            NodeTypes::read(bytes(&all), &mut Ids::default()).map(|types| types.of_node.len()),
            keys(&all, KeyFormat::Text).map(|keys| keys.len()),
            keys(&all, KeyFormat::Sosd32).map(|keys| keys.len()),
        ];
        for count in counts {
            match count {
                Ok(count) => prop_assert!(count < lines),
                Err(error) => prop_assert!(!error.to_string().is_empty()),
            }
        }
        Ok(())
    };
    runner(5000)
        .run(
            &(prop::sample::select(starts.to_vec()), prop_oneof![likely, any::<Vec<u8>>()]),
            property,
        )
        .unwrap();
}
