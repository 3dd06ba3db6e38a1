//! Tables are read as people save them, or refused with the line.

use proptest::prelude::*;

use super::readers::{bytes, saved_forms};
use super::run;
use super::support::table::Sheet;
use crate::rig::runner;

/// The line and the text of each record in the column `name`.
fn records(table: impl AsRef<[u8]>) -> Vec<String> {
    let mut table = Sheet::read(bytes(table), "name", None).unwrap();
    table.pass_over_empty();
    table.rows.iter().map(|row| format!("{}:{}", row.line, table.cell(row))).collect()
}

#[test]
fn records_and_their_lines() {
    let cases: [(&str, &[&str]); 22] = [
        ("id,name\n1,\"a, \"\"b\"\"\n\nc\"\n\n\n2, é\n", &["2:a, \"b\"\n\nc", "7: é"]),
        ("id;name\n1,5;a,b\n;\n2; \n3;c\n", &["2:a,b", "5:c"]),
        ("name\tsize, cm\n5\" a;b\t1\n", &["2:5\" a;b"]),
        ("\n\"id\",\" NAME \"\n1,a\n", &["3:a"]),
        ("Name,name,NAME\na,b,c\n", &["2:b"]),
        ("id, name, x\n1, a , 2\n", &["2:a"]),
        ("id,name,\n1,a,\n2,b\n", &["2:a", "3:b"]),
        (",name\n0,name\n", &["2:name"]),
        ("Shops, 2026\n\nid,name,x\n1,a,2\n", &["4:a"]),
        ("Name,\nid,name\n1,a\n", &["3:a"]),
        ("sep=;\nid;name\n1;a\n", &["3:a"]),
        ("name\nLee, Ann\n\"a;b\"\nname\n", &["2:Lee, Ann", "3:a;b", "4:name"]),
        ("name\na,b\nname,c\n", &["2:a,b", "3:name,c"]),
        ("Shops\nname\na\n", &["3:a"]),
        ("id\tname\n1\t\"Big\" TV\n2\t\"a\n3\tb\"\n", &["2:\"Big\" TV", "3:\"a", "4:b\""]),
        ("name\tsize, cm\na\t1,5\n", &["2:a"]),
        ("name;size, cm\na;1,5\n", &["2:a"]),
        ("name,x;y\na,1;2\nb,3\n", &["2:a", "3:b"]),
        ("\"name\",\"x;y\"\na,1;2\n", &["2:a"]),
        ("id|name\n1|a,b\n", &["2:a,b"]),
        ("name\na|b\nc|d\n", &["2:a|b", "3:c|d"]),
        ("id,name\n", &[]),
    ];
    for (text, expected) in cases {
        for form in saved_forms(text) {
            assert_eq!(records(form), expected, "{text:?}");
        }
    }
}

#[test]
fn doubtful_tables_are_refused() {
    let cases = [
        ("", "there is no column \"name\"; the file is empty"),
        ("Shops\nid;title\n1;a,b,c\n", "the columns on line 2 are \"id\", \"title\""),
        ("id,title\n1,name\n", "\"title\"; if line 2 is the header, remove the lines above it"),
        ("id,title\n1,a\nname\n", "there is no column"),
        ("Name,NAME\na,b\n", "line 1: 2 columns are named \"name\""),
        ("name,x\na,1\nname,x\nb,2\n", "line 3 repeats the header"),
        ("name,a;name\n", "line 1: either a comma or a semicolon may separate"),
        ("name, first\tage\nLee, Ann\t5\n", "With a tab, the columns are \"name, first\", \"age\""),
        ("name, first;age\nLee, Ann;5\n", "line 1: either a comma or a semicolon may separate"),
        ("name;x\ty\na;b\tc\n", "line 1: either a semicolon or a tab may separate"),
        ("id,name,x\n\n1,Lee, Ann,\n", "line 3: the row has 4 cells"),
        ("id,name,x\n1,a,2\n3,b\n", "line 3: the row has 2 cells"),
        ("name\t\"x\na\t1\n", "line 1: a cell starts with a quote"),
        ("id,name\n1,\"a\n2,b\n", "line 2: a cell starts with a quote"),
        ("id,name\n1,\"a\n2,\"b\"\n", "line 2: a cell starts with a quote"),
        ("id,name\n1,\"Big\" TV\n", "line 2: a cell starts with a quote"),
        ("id\tname\n1\t\"a\nb\n", "line 2: a cell starts with a quote"),
        ("id\tname\n1\t\"big\n2\tsmall\n3\t5\"\n4\ta\n", "line 2: quotes join several lines"),
        ("id,name,x\n0,a,b\n\"1,5\",a,\"b\n\n2,c,5\"\n", "line 3: quotes join several lines"),
        ("name;\"x\na;5\"\n", "line 1: quotes join several lines"),
        ("id, name\n1, \"a\"\n", "line 2: the cell \" \\\"a\\\"\" has a space before its quote"),
    ];
    for (text, message) in cases {
        let error = Sheet::read(bytes(text), "name", None).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

#[test]
fn a_flag_settles_the_separator() {
    let table = "name, first;age\nLee, Ann;5\nLee, Bob;6\n";
    run("lcs_search - --column name", table).fails_with("pass --separator");
    let pairs = run("lcs_search - --column name --separator comma", table)
        .noting("a comma-separated table; column 1, \"name\", of the header on line 1");
    assert!(pairs.ends_with("2\t3\t3\t1.000000\n"), "{pairs}");
    run("lcs_search - --separator comma", table).fails_with("--separator needs --column");
}

#[test]
fn lines_that_may_be_rows_are_noted_where_quoting_is_likely() {
    for text in ["id,name\n1,\"a\nb, c\"\n2,\"d, e\"\n", "name\n\"a\nb, c\"\n"] {
        assert_eq!(records(text)[0], "2:a\nb, c");
        let notes = Sheet::read(bytes(text), "name", None).unwrap().notes;
        assert!(notes[1].starts_with("line 2: quotes join several lines"), "{notes:?}");
    }
}

#[test]
fn written_cells_are_read_back() {
    let property = |(separator, rows): (u8, Vec<[String; 2]>)| {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["id", "name"]).unwrap();
        let mut line = 2;
        let mut expected = Vec::new();
        for row in &rows {
            writer.write_record(row).unwrap();
            expected.extend((!row[1].trim().is_empty()).then(|| format!("{line}:{}", row[1])));
            line += 1 + row.concat().matches('\n').count();
        }
        let text = writer.into_inner().unwrap();
        match Sheet::read(bytes(&text), "name", None) {
            Ok(_) => prop_assert_eq!(records(text), expected),
            Err(error) => {
                let has_both = |row: &[String; 2]| {
                    [b'\n', separator].iter().all(|byte| row.concat().as_bytes().contains(byte))
                };
                prop_assert!(
                    error.to_string().contains("quotes join") && rows.iter().any(has_both)
                );
            }
        }
        Ok(())
    };
    let cell = || "(name|[aé ,;\t\"\n]){0,5}";
    let rows = prop::collection::vec([cell(), cell()], 0..8);
    runner(1000).run(&(prop::sample::select(b",;\t".to_vec()), rows), property).unwrap();
}

#[test]
fn any_text_gives_a_table_or_an_error() {
    let property = |text: String| {
        if let Ok(mut table) = Sheet::read(bytes(&text), "a", None) {
            table.pass_over_empty();
            prop_assert!(table.rows.iter().all(|row| !table.cell(row).is_empty()));
            table.write(&mut Vec::new(), 0..table.rows.len()).unwrap();
        }
        Ok(())
    };
    runner(2000).run(&"[aaAé ,;\t\"\r\n\n\u{FEFF}]{0,24}", property).unwrap();
}

#[test]
fn only_rows_with_the_same_key_are_compared() {
    let table = "name;Country\ncold;NO\ncord; no\ncold;SE\ncold;\ncold;\n";
    let search = "lcs_search - --column name --by country --cutoff 0.75";
    let pairs = run(search, table).noting("match nothing because \"country\" is empty: 2");
    assert_eq!(pairs, "query\ttarget\tlcs\tsimilarity\n2\t3\t3\t0.750000\n");
    let kept = run(&format!("{search} --unique"), table).output();
    assert_eq!(kept, "name;Country\ncold;NO\ncold;SE\ncold;\ncold;\n");

    let targets = super::Scratch::new("land,name\nno,cart\nse,card\n");
    let search = format!("lcs_search - {targets} --column name --by country --top 1");
    run(&search, table).fails_with("there is no column \"country\"; the columns on line 1 are");
    let best = run(&format!("{search} --target-by land"), table).output();
    let pairs = best.lines().skip(1).map(|line| &line[..3]);
    assert!(pairs.eq(["2\t2", "3\t2", "4\t3"]), "{best}");
}
