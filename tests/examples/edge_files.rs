//! Edge lists as other programs export them.

use super::{Ran, Scratch, run};

/// Samples all edges of the nodes 1 to 9.
fn sample(options: &str, file: impl AsRef<[u8]>) -> Ran {
    let line = format!("graphsage_sample - --fanout all --seeds 1,2,3,4,5,6,7,8,9 {options}");
    run(line.trim_end(), file)
}

/// The edges of a sample, in order and written `a>b`.
fn listed(table: &str) -> String {
    let edge = |row: &str| row.split('\t').skip(1).take(2).collect::<Vec<_>>().join(">");
    let mut edges: Vec<String> = table.lines().skip(1).map(edge).collect();
    edges.sort();
    edges.join(" ")
}

#[track_caller]
fn gives(options: &str, file: &str, edges: &str, note: &str) {
    assert_eq!(listed(&sample(options, file).noting(note)), edges, "{file:?}");
}

#[test]
fn an_empty_cell_shifts_no_other() {
    let files = [
        ("from\tto\tyear\n4\t5\t7\n6\t\t8\n", "line 3: the row has no target"),
        ("from\tto\tyear\n4\t5\n6\t\t8\n", "line 3: the row has no target"),
        ("a\tb\tyear\n6\t\t8\n", "line 2: the row has no target"),
        ("6\t\t8\n4\t5\t7\n", "line 1: the row has no target"),
        ("4\t5\t\n6\t\t8\n5\t6\t\n", "line 2: the row has no target"),
        ("4\t5\t\t1\n6\t\t8\t2\n", "line 2: the row has no target"),
        ("2\t\n4\t5\n6\t7\n", "line 1: the row has no target"),
        ("4\t5\t7\n\t6\t8\n", "line 2: the row has no source"),
        ("\tfrom\tto\n0\t4\t5\n1\t\t6\n", "line 3: the row has no source"),
        ("from,to,year\n,,8\n4,5,7\n", "line 2: the row has no source"),
    ];
    for (file, error) in files {
        sample("", file).fails_with(error);
    }
    let nodes_first = format!("_id,name,_start,_end\n{},,4,5\n", "\"4\",\"Ulm\",,\n".repeat(7));
    sample("--columns _,_,src,dst", nodes_first).fails_with("line 2: the row has no source");
    gives("", "from\t\tto\n4\t\t5\n6\t7\n", "4>5 6>7", "--loose");
    let ragged = "4\t\t5\t\tx\n6\t\t7\n";
    sample("", ragged).fails_with("only align fields, pass --loose");
    gives("--loose", ragged, "4>5 6>7", "rows differ in length");
}

#[test]
fn a_header_says_where_the_ends_are() {
    let files = [
        "\tsource\ttarget\n0\t4\t5\n1\t6\t7\n",
        "from\tto\n1\t4\t5\n2\t6\t7\n",
        "\"from\" \"to\"\n\"1\" 4 5\n\"2\" 6 7\n",
        "\"from\"\t\"to\"\n\"3\"\t6\t7\n\"1\"\t4\t5\n",
        "source,from,to\n9,4,5\n9,6,7\n",
        "target,src,dst\n1,4,5\n0,6,7\n",
        "role,:START_ID(Person),:END_ID\n1,4,5\n1,6,7\n",
        "edge_id,src_id,dst_id\n0,4,5\n1,6,7\n",
        "Trips from A to B\n#,x\nn;FromNodeId;ToNodeId\n0;4;5\n1;6;7\n",
        "count,source,destination\n9,4,5\n9,6,7\n",
        "year,origin_id,dest_id\n9,4,5\n9,6,7\n",
        "# time source target\n0 4 5\n1 6 7\n",
    ];
    for file in files {
        gives("", file, "4>5 6>7", "of 3 columns, source 2 \"");
    }
    gives("", "u,v,weight\n1,5,9\n2,7,9\n", "1>5 2>7", "source 1 \"u\", target 2 \"v\"");
    gives("", "# from a to b\n4 5 6 7\n", "4>5", "source 1, target 2");
    gives("", "note,from,to\nx;y,4,5\nz,6,7\n", "4>5 6>7", "comma-separated");
    gives("--columns _,src,dst", "Lee, Ann\t4\t5\nz\t6\t7\n", "4>5 6>7", "tab-separated");
    gives("", "from to\n1 2 0.5\n2 3 0.5\n", "1>2 2>3", "source 1");
    let named = "graphsage_sample - --fanout all --seeds oak";
    for file in ["\tsource\ttarget\n0\toak\tyew\n1\tyew\toak\n", "from to\n1 oak yew\n2 yew oak\n"]
    {
        assert_eq!(listed(&run(named, file).output()), "oak>yew");
    }
}

#[test]
fn columns_in_doubt_are_asked_for() {
    let files = [
        (",u,v,ts\n0,4,5,0.5\n1,6,7,1.5\n", "\"\", \"u\", \"v\", \"ts\""),
        ("\tu\tv\n0\t4\t5\n1\t6\t7\n", "\"\", \"u\", \"v\""),
        ("id,u,v\n0,4,5\n1,6,7\n", "\"id\", \"u\", \"v\""),
        ("id,u,v\n7,4,5\n3,6,7\n", "\"id\", \"u\", \"v\""),
        ("r_id,u_id,v_id\n1,4,5\n2,6,7\n", "\"r_id\", \"u_id\", \"v_id\""),
        ("from,to\n0,4,5\n1,6,7\n", "\"from\", \"to\""),
        ("year,u,v\n9,4,5\n9,6,7\n", "\"year\", \"u\", \"v\""),
        ("from\tto\n3\t4\t5\n8\t6\t7\n", "\"from\", \"to\""),
    ];
    for (file, columns) in files {
        sample("", file).fails_with(&format!("line 1: the columns are {columns}, and"));
        sample("", file).fails_with("pass --columns");
        gives("--columns _,src,dst", file, "4>5 6>7", "source 2");
    }
}

#[test]
fn a_failed_formula_is_no_comment() {
    sample("", "from,to\n4,5\n#N/A,6\n").fails_with("line 3: \"#N/A\" is not a node id");
    for code in ["#NV", "#BEZUG!", "########"] {
        sample("", format!("from,to\n4,5\n{code},6\n")).fails_with("line 3: ");
    }
    sample("", "from\tto\n1\t4\t5\n2\tNA\t7\n").fails_with("line 3: \"NA\" is not a node id");
    gives("", "from,to\n#oak,yew\nash,yew\n", "", "lines taken for comments: 1");
    sample("", "#REF!\t6\n4\t5\n").fails_with("line 1: \"#REF!\" is not a node id");
    sample("", "oak,yew\n#N/A,oak\n").fails_with("line 2: \"#N/A\" is a failed formula");
    gives("", "4 5\n# one \"a\n6 7\n  % two b\"\n", "4>5 6>7", "source 1");
}

#[test]
fn a_quoted_cell_may_span_lines() {
    let file = "4,5,\"see\n1,2,above\"\n6,7,x\n";
    gives("", file, "4>5 6>7", "line 1: a quoted field spans lines");
    gives("--loose", file, "1>2 4>5 6>7", "source 1");
    gives("", "4\t5\t\"open\n6\t7\tx\n", "4>5 6>7", "--loose");
}

#[test]
fn a_fault_elsewhere_makes_no_rows_of_a_quoted_cell() {
    let top = "source,target,note\n1,2,\"a\n7,8,x\"\n";
    sample("", format!("{top}3,4,\"Big\" one\n")).fails_with("line 4: a cell starts with a quote");
    sample("", "1,2,\"a\n7,8,x\"\n3\t4\n").fails_with("line 3: ");
    gives("", "1,2,\"a\n3,4,\"b\n", "1>2 3>4", "line 1: a quote is not closed");
    gives("", "1,2,\"a\n3,4,5\" nail\n", "1>2 3>4", "line 1: a quote is not closed");
    assert!(!sample("", "1,2,\"a\nb\",c\n").err.contains("differ in length"));
}

#[test]
fn rows_that_look_like_comments_are_counted() {
    let note = "lines taken for comments: 2";
    gives("", "issue,source,target\n#12,1,2\n#13,1,3\n14,2,3\n", "2>3", note);
    gives("--columns _,src,dst", "#ff0000,1,2\nred,2,3\n#00ff00,1,3\n", "2>3", note);
    gives("--columns _,src,dst", "#ff0000,1,2\n#00ff00,1,3\n", "", note);
    assert!(!sample("", "# Nodes: 2\n1 2\n").err.contains("comments"));
}

#[test]
fn bars_separate_where_nothing_else_does() {
    for file in ["4|5|0\n6|7|0\n", "Person.id|Person.id\n4|5\n6|7\n", "n|to|from\n0|5|4\n0|7|6\n"] {
        gives("", file, "4>5 6>7", "bar-separated");
    }
    let named = "graphsage_sample - --fanout all --seeds gi|1,oak";
    assert_eq!(listed(&run(named, "gi|1 gi|2\n").output()), "gi|1>gi|2");
    assert_eq!(listed(&run(named, "gi|1 \"a,b\"\n").output()), "gi|1>a,b");
    assert_eq!(listed(&run(named, "oak|yew\n").output()), "oak>yew");
    assert_eq!(listed(&run(named, "oak|\"red fir\"\n").output()), "oak>red fir");
    sample("", "1::1193::5\n")
        .fails_with("only a tab, comma, semicolon, bar or space ends a field");
}

#[test]
fn a_name_may_start_with_a_number() {
    let ran = run("graphsage_sample - --fanout all --seeds oak", "oak,50 Cent\n50 Cent,yew\n");
    assert_eq!(listed(&ran.output()), "oak>50 Cent");
}

#[test]
fn a_lone_quote_hides_no_separator() {
    let ran = run("graphsage_sample - --fanout all --seeds O\"Neil", "O\"Neil\tNew York\n");
    assert!(ran.noting("tab-separated").ends_with("\tNew York\t0\n"));
}

#[test]
fn a_flag_settles_the_separator() {
    let file = "0,5\t4\t5\n";
    gives("--columns weight,src,dst --separator tab", file, "4>5", "tab-separated");
}

#[test]
fn a_symmetric_file_gives_both_directions_once() {
    let files = [
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 .5\n3 2 1\n3 3 1\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 5\n2 1\n1 2\n3 2\n2 3\n3 3\n",
        "% sym unweighted\n% 3 3 3\n1 2\n2 3\n3 3\n",
        "%%MatrixMarket\u{A0}matrix coordinate pattern\u{A0}symmetric\n3 3 3\n2 1\n3 2\n3 3\n",
    ];
    for file in files {
        for options in ["", "--undirected"] {
            gives(options, file, "1>2 2>1 2>3 3>2 3>3", "symmetric");
        }
    }
    gives("--no-banner", files[2], "1>2 2>3 3>3", "an edge list");
}

#[test]
fn a_size_line_is_no_edge() {
    let banner = "MatrixMarket matrix coordinate integer general";
    let tops = [
        format!("%%{banner}\n% by hand\n7 7 2"),
        format!("%{banner}\n7 7 2"),
        format!("\n%%{}\n7 7 2", banner.to_uppercase()),
        format!("%%{banner}\n% 7 7 2"),
        format!("%%{banner}\n% 2026 12 24\n7 7 2"),
    ];
    for top in tops {
        gives("", &format!("{top}\n4 5 1\n6 7 1\n"), "4>5 6>7", "Matrix Market");
    }
    gives("--columns src,dst,type", "2\n4 5 0\n6 7 1\n", "4>5 6>7", "a count");
    let bare = Scratch::ending_in(".mtx", "7 7 2\n4 5\n6 7\n");
    let line = format!("graphsage_sample {bare} --fanout all --seeds 4,6,7");
    assert_eq!(listed(&run(&line, "").output()), "4>5 6>7");
}

#[test]
fn a_size_line_is_held_to() {
    let matrix = |rest: &str| format!("%%MatrixMarket matrix coordinate pattern general\n{rest}");
    sample("", matrix("7 7 4\n4 5\n")).fails_with("line 2: 4 entries promised, 1 found");
    sample("", matrix("7 7 1\n4 5\n6 7\n")).fails_with("line 2: 1 entries promised, 2 found");
    sample("", matrix("7 7 1\n4 8\n")).fails_with("line 3: the size line allows no node above 7");
    sample("", matrix("4 5\n")).fails_with("line 1: the banner has no size line");
    sample("", "%%MatrixMarket matrix array real general\n1 1\n5\n").fails_with("dense matrix");
    sample("", "3\n4 5\n").fails_with("line 1: 3 entries promised, 1 found");
    gives("--no-banner --skip 2", &matrix("7 7 4\n4 5\n"), "4>5", "an edge list");
    gives("", "% asym unweighted\n% 3 7 7\n4 5\n", "4>5", "line 2: 3 entries promised, 1 found");
}

#[test]
fn other_readings_get_a_note() {
    let gephi = "Source,Target,Type\n4,5,Undirected\n";
    gives("", gephi, "4>5", "pass --undirected");
    assert!(!sample("--undirected", gephi).err.contains("pass --undirected"));
    gives("", "# Undirected graph\n4 5\n", "4>5", "pass --undirected");
    gives("", "% bip unweighted\n1 1\n1 2\n", "1>1 1>2", "columns number different nodes");
    gives("", "1 4 5 6\n2 7\n", "1>4 2>7", "rows differ in length");
    gives("", "7 2\n4 5\n6 7\n", "4>5 6>7 7>2", "if it counts the rest, pass --skip 1");
    gives("", "0,4,5\n1,6,7\n", "1>6", "the first column may number the rows");
    gives("", "from,to\n8,4,5\n3,6,7\n", "3>6 8>4", "may be a row name");
    gives("", "# src weight dst\n4 9 5\n", "4>9", "line 1 may name the columns");
    gives("", "# weight u v\n9 4 5\n", "9>4", "line 1 may name the columns");
    gives("", "#,u,v\n9,4,5\n", "9>4", "line 1 may name the columns");
    for file in ["0,1\n4,5\n", "0\t1\n4\t5\n", "0 1\n4 5\n"] {
        gives("", file, "4>5", "if it numbers the columns, pass --skip 1");
    }
    let wider = "line 2 has more fields than the header";
    gives("", "source,target\n1,200,2,300\n1,500,3,100\n", "1>200 1>500", wider);
    gives("--columns src,dst,weight", "source,target,weight\n1,3,1,5\n", "1>3", wider);
    gives("", "1 0 0 1 1\n", "1>0", "even in a matrix");
    gives("", "oak,NA\n", "", "not as a missing value");
}

#[test]
fn ids_as_floats_must_be_exact() {
    gives("", "4.000000000000000000e+00 5.00\n6.0 7.0e0\n", "4>5 6>7", "space-separated");
    for id in ["4.5e+00", "1.08E+09", "1.000", "9007199254740993.0", "1,200", "1 200"] {
        sample("", format!("4\t5\n{id}\t6\n")).fails_with(&format!("line 2: \"{id}\" is not a"));
    }
}

#[test]
fn round_numbers_as_r_writes_them() {
    gives("", "4,1e+05\n", "4>100000", "comma-separated");
    sample("", "4,1.23457e+06\n").fails_with("may have been rounded");
}

#[test]
fn attributes_as_networkx_writes_them() {
    let ran =
        run("graphsage_sample - --fanout all --seeds a,b", "a b {'w': 1, 'c': 'x'}\nb c {}\n");
    assert_eq!(listed(&ran.output()), "a>b b>c");
}

#[test]
fn row_names_in_a_node_file_are_not_taken_for_nodes() {
    let nodes = Scratch::new("id\ttype\n1\t4\t1\n2\t5\t2\n");
    sample(&format!("--nodes {nodes}"), "4 5\n").fails_with("line 1: the rows have one more field");
}

#[test]
fn other_compressions_are_named_as_a_cause() {
    for start in [&b"BZh91AY&SY\xC1\0"[..], b"\xFD7zXZ\0", b"\x28\xB5\x2F\xFD", b"PK\x03\x04\0"] {
        sample("", start).fails_with("plain or gzipped; decompress the file");
    }
}
