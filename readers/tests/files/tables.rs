//! The columns of tables.

use anyhow::Result;
use proptest::prelude::*;

use crate::{decoded, gives, options, refuses};

/// Reads the columns with these `names`, and writes each row as `line:cell/cell`.
fn columns(names: &[&str], flags: &str) -> impl Fn(&[u8]) -> Result<String> {
    move |file| {
        let rows = readers::table::read(&decoded(file)?, names, options(flags))?.rows.into_iter();
        Ok(Vec::from_iter(rows.map(|row| format!("{}:{}", row.line, row.cells.join("/"))))
            .join(" "))
    }
}

#[test]
fn rows_and_their_lines() {
    let cases = [
        ("id,name\n1,\"a, \"\"b\"\"\n\nc\"\n\n\n2, é\n", "2:a, \"b\"\n\nc 7:é"),
        ("id;name\n1,5;a,b\n;\n2; \n3;c\n", "2:a,b 4: 5:c"),
        ("name\tsize, cm\n5\" a;b\t1,5\n", "2:5\" a;b"),
        ("\n\"id\",\" NAME \"\n1,a\n", "3:a"),
        ("Name,name,NAME\na,b,c\n", "2:b"),
        ("id, name, x\n1, \"Lee, Ann\" , 2\n", "2:Lee, Ann"),
        ("id,name,\n1,a,\n2,b\n", "2:a 3:b"),
        (",name\n0,name\n", "2:name"),
        ("Shops, 2026\n\nid,name,x\n1,a,2\n", "4:a"),
        ("Name,\nid,name\n1,a\n", "3:a"),
        ("sep=;\nid;name\n1;a\n", "3:a"),
        ("name\nLee, Ann\nLee, Bo\n\"a;b\"\nname\n", "2:Lee, Ann 3:Lee, Bo 4:a;b 5:name"),
        ("Shops\nname\na\n", "3:a"),
        ("name,x;y\na,1;2\nb,3\n", "2:a 3:b"),
        ("id|name\n1|a,b\n", "2:a,b"),
        ("name\na|b\nc|d\n", "2:a|b 3:c|d"),
        ("id,name\n", ""),
    ];
    cases.iter().for_each(|(file, rows)| gives(columns(&["name"], ""), file, rows));
}

#[test]
fn several_columns_come_in_the_order_that_was_asked_for() {
    let file = "Title\nzip;Name;street\n1;Ann;Elm St\n2;Bo;\n";
    gives(columns(&["name", "street", "zip", "name"], ""), file, "3:Ann/Elm St/1/Ann 4:Bo//2/Bo");
    refuses(columns(&["name", "city"], ""), file, "no column \"city\"; the columns on line 2 are");
}

#[test]
fn doubtful_tables_are_refused() {
    let cases = [
        ("", "the table is empty"),
        ("Shops\nid;title\n1;a,b,c\n", "the columns on line 2 are \"id\", \"title\""),
        ("id,title\n1,name\n", "pass --skip-lines 1 if line 2 is the header"),
        ("name\na,b\nname,c\n", "pass --skip-lines 2 if line 3 is the header"),
        ("Name,NAME\na,b\n", "several columns are named \"name\""),
        ("name,x\na,1\nname,x\nb,2\n", "the row repeats the header"),
        ("name, first;age\nLee, Ann;5\n", "may separate the cells; pass --separator"),
        ("id,name,x\n\n1,Lee, Ann,5\n", "this has 4 cells"),
        ("id,name,x\n\n1,Lee, Ann,\n", "this has 4 cells"),
        ("name\n1\tAnn\n2\tBo\n", "line 2: the rows differ in length"),
        ("id,name,x\n1,a,2\n3,b\n", "line 3"),
        ("id,name\n1,\"a\n2,b\n", "line 2: a cell has a stray quote"),
        ("id,name\n1,\"a\n2,\"b\"\n", "line 2: a cell has a stray quote"),
        ("id\tname\n1\t\"Big\" TV\n", "--no-quotes"),
        ("id\tname\n1\t\"big\n2\tsmall\n3\t5\"\n", "line 2: a cell has a stray quote"),
    ];
    cases.iter().for_each(|(file, cause)| refuses(columns(&["name"], ""), file, cause));
}

#[test]
fn a_flag_settles_each_doubt() {
    gives(columns(&["name"], "--separator comma"), "name, first;age\nLee, Ann;5\n", "2:Lee");
    gives(columns(&["name"], "--no-quotes"), "id\tname\n1\t\"Big\" TV\n", "2:\"Big\" TV");
    gives(columns(&["name"], "--skip-lines 1"), "by,Ann\nid,name\n1,a\n", "3:a");
    let bare = "1,\"North Air\"\n2,Sun Jet\n";
    for number in ["1", "2"] {
        refuses(columns(&[number], ""), bare, "--no-header");
    }
    gives(columns(&["2", "1"], "--no-header"), bare, "1:North Air/1 2:Sun Jet/2");
    gives(columns(&["1"], "--skip-lines 0"), "0,1\na,b\n", "2:b");
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quoted_cells_are_read_back(
        mark in "[,;|]",
        cells in prop::collection::vec("x[aé ,;\t\"\n]{0,300}x", 0..8),
    ) {
        let mut file = format!("id{mark}name\n");
        let mut expected = Vec::new();
        for cell in cells {
            expected.push(format!("{}:{cell}", 1 + file.matches('\n').count()));
            file += &format!("7{mark}\"{}\"\n", cell.replace('"', "\"\""));
        }
        prop_assert_eq!(columns(&["name"], "")(file.as_bytes()).unwrap(), expected.join(" "));
    }
}
