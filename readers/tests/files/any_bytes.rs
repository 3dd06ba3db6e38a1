//! No bytes make a reader panic, or find more than the file holds.

use proptest::prelude::*;
use readers::graph::{edges, nodes};
use readers::{keys, records, table};

use crate::{bytes, decoded, options};

const STARTS: [&[u8]; 11] = [
    b"",
    b">",
    b"@a\nA\n+\n",
    b"\x1F\x8B\x08",
    b"%%MatrixMarket symmetric\n",
    b"% sym\n%",
    b"from to\n",
    b"a,b\n",
    b"\xFF\xFE",
    b"\xEF\xBB\xBF",
    b"1 2 a 1\n",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_a_result_or_an_error(
        start in prop::sample::select(STARTS.to_vec()),
        rest in prop_oneof![
            4 => "[01a>@+;,.#\"é \t\r\n\u{FEFF}\u{A0}-]{0,30}".prop_map(String::into_bytes),
            1 => any::<Vec<u8>>(),
        ],
    ) {
        let file = [start, &rest].concat();
        let text = decoded(&file).unwrap_or_default();
        let graph = |flags| edges::read(bytes(&file), &options(flags)).map(|list| list.sources.len());
        let rows = |name, flags| table::read(&text, &[name], options(flags)).map(|it| it.rows.len());
        let mut key_count = 0;
        let counts = [
            records::read(&text, false, false).map(|records| records.len()),
            graph(""),
            graph("--skip 1 --columns src,dst,type,weight"),
            rows("a", ""),
            rows("1", "--no-header"),
            nodes::read(&text, options(""), &mut Default::default()).map(|it| it.of_node.len()),
            keys::read(bytes(&file), Default::default(), |keys| key_count += keys.len()).map(|()| key_count),
        ];
        prop_assert!(counts.into_iter().flatten().all(|count| count <= file.len()));
    }
}
