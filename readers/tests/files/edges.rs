//! Edge lists as other programs export them.

use anyhow::Result;
use readers::graph::edges::{self, EdgeList};
use readers::text::BLOCK;

use crate::{bytes, gives, options, refuses};

fn read(flags: &str, file: impl AsRef<[u8]>) -> Result<EdgeList> {
    edges::read(bytes(file), &options(flags))
}

/// Reads with these `flags`, and writes each edge as `a>b`, with its type and weight if it has them.
fn with(flags: &str) -> impl Fn(&[u8]) -> Result<String> {
    move |file| {
        let list = read(flags, file)?;
        let edge = |at: usize| {
            let [a, b] = [list.sources[at], list.targets[at]].map(|id| list.ids.spell(id));
            let kind =
                list.types.get(at).map(|&kind| format!(":{}", list.type_names[kind as usize]));
            let weight = list.weights.get(at).map(|weight| format!(":{weight}"));
            format!("{a}>{b}{}{}", kind.unwrap_or_default(), weight.unwrap_or_default())
        };
        Ok(Vec::from_iter((0..list.sources.len()).map(edge)).join(" "))
    }
}

const MATRIX: &str = "%%MatrixMarket matrix coordinate pattern general";

#[test]
fn any_separator_title_and_comment() {
    let files = [
        "4\t5\n6\t7\n",
        "from to\n  4   5 \n\n6\t7\n",
        "4|5|0\n6|7|0\n",
        "4, 5,\n,,\n\"6\", \"7\"\n",
        "Edges of 2026\n4 5\n6 7\n",
        "My graph\nfrom to\n4 5\n6 7\n",
        "Report,,\n,,\nSource,Target,Weight\n4,5,1\n6,7,2\n",
        "% one\n# two, \"three\n4 5 # first\n#\n6 7\n",
        "4.000000000000000000e+00 5.00\n6.0 7e+00\n",
        "4 5 {'w': 1}\n6 7 {}\n",
        "from to weight\n4 5 0,5\n6 7 1,5\n",
        "4 5 {'w': 1, 'x': 'a'}\n6 7 {'w': 2, 'x': 'b'}\n",
        "#Directed graph\n#Nodes: 4 Edges: 2\n4 5\n6 7\n",
        "%two words\n%and three more\n4 5\n6 7\n",
        "Trips from here to there\nfrom to\n4 5\n6 7\n",
        "4,5,\"see\n1,2,above\"\n6,7,x\n",
        "4,5\n\u{FEFF}6,7\n",
    ];
    files.iter().for_each(|file| gives(with(""), file, "4>5 6>7"));
    ["", "# none\n", "source,target\n"].iter().for_each(|file| gives(with(""), file, ""));
}

#[test]
fn a_header_says_where_the_ends_are() {
    let headers = [
        ",source,target",
        "source,from,to",
        "edge_id,src_id,dst_id",
        "_id,_start,_end",
        "n,FromNodeId,ToNodeId",
        "year,origin_id,dest_id",
        "#n,head_id,tail_id",
        ",u,i",
        "weight,node1,node2",
    ];
    for header in headers {
        gives(with(""), &format!("{header}\n0,4,5\n1,6,7\n"), "4>5 6>7");
    }
    for flags in ["", "--skip 1", "--names"] {
        gives(with(flags), "Tail\trelation\tHead\noak\tnear\tyew\n", "yew>oak");
    }
    gives(with("--columns dst,src"), "from,to\n4,5\n", "5>4");
    gives(with("--skip 0"), "tail,head\n", "tail>head");
}

#[test]
fn columns_in_doubt_are_listed() {
    let tops =
        ["", "id,u,v\n", ",:END_ID,:START_ID\n", "from,to\n", "a,b\n", "# time source target\n"];
    for top in tops {
        let file = format!("{top}0,4,5\n1,6,7\n");
        refuses(with(""), &file, "and the ends are in doubt; pass --columns");
        gives(with("--columns _,src,dst"), &file, "4>5 6>7");
    }
    refuses(with(""), "# time source target\n9 4 5\n", "the ends are in doubt");
    refuses(with(""), "1 0 0 1 1\n", "the ends are in doubt");
    refuses(with(""), "A\tpp\tB\n", "the columns on line 1 are \"A\", \"pp\", \"B\", and");
    let roads = "c a road map\np sp 3 2\na 1 2 40\n";
    refuses(with(""), roads, "pass --columns, such as _,src,dst, or --skip");
    gives(with("--skip 2 --columns _,src,dst"), roads, "1>2");
}

#[test]
fn a_first_row_that_may_be_no_edge_is_asked_about() {
    let cases = [("fan,star\nann,bob\n", "ann>bob"), ("7 2\n4 5\n6 7\n", "4>5 6>7")];
    for (file, edges) in cases {
        refuses(with(""), file, "pass --skip 1, else --skip 0");
        gives(with("--skip 1"), file, edges);
    }
    refuses(with(""), "gene,gene\na,b\nb,c\n", "pass --skip 1, else --skip 0");
    refuses(with("--columns _,src,dst"), "#12,1,2\n13,2,3\n", "line 1 may be a row or a comment");
    gives(with("--skip 0"), "oak,yew\nash,elm\n", "oak>yew ash>elm");
    refuses(with(""), "ann,bob\ncy,di\n7,8\n", "line 1 are \"ann\", \"bob\", and may be an edge");
    refuses(with(""), "oak,yew\nhead,tail\nash,oak\n", "may be an edge");
}

#[test]
fn users_and_items_that_share_ids_are_asked_about() {
    let ratings = "user_id,item_id,rating\n7,2,5\n2,9,4\n";
    for flags in ["", "--columns src,dst", "--skip 1"] {
        refuses(with(flags), ratings, "the two ends share ids; if they are different nodes, pass");
    }
    gives(with("--bipartite"), ratings, "7>dst:2 2>dst:9");
    gives(with("--bipartite=false"), ratings, "7>2 2>9");
    for header in ["u,v", "id1,id2", "Person.id,Person.id"] {
        gives(with(""), &format!("{header}\n7,2\n2,9\n"), "7>2 2>9");
    }
    refuses(with("--columns src,dst"), ":START_ID(User),:END_ID(Film)\n1,1\n", "--bipartite");
    refuses(with("--bipartite"), "1 9223372036854775808\n", "no id from 2^63 on");
}

#[test]
fn what_a_file_says_about_itself_is_followed() {
    let symmetric = MATRIX.replace("general", "symmetric");
    let files = [
        format!("{symmetric}\n3 3 2\n2 1\n3 3\n"),
        format!("{symmetric}\n3 3 3\n2 1\n3 3\n1 2\n"),
        "A title\n% sym unweighted\n% 2 3 3\n2 1\n3 3\n".into(),
        "# Undirected graph\n2 1\n3 3\n".into(),
        "Source,Target,Type\n2,1,Undirected\n3,3,Undirected\n".into(),
    ];
    for file in files {
        ["", "--undirected"].iter().for_each(|flags| gives(with(flags), &file, "2>1 3>3 1>2"));
    }
    gives(with(""), "Source,Target,Type\n1,2,Directed\n3,4,Undirected\n", "1>2 3>4 4>3");
    gives(with("--no-banner"), "% sym\n2 1\n", "2>1");
    gives(with(""), "% bip unweighted\n1 1\n1 2\n", "1>dst:1 1>dst:2");
    gives(with(""), &format!("{MATRIX}\n1 2 1\n1 2\n"), "1>dst:2");
}

#[test]
fn a_size_line_is_no_edge_and_is_held_to() {
    for size in ["% note\n7 7 2", "% 7 7 2", "% 2026 12 24\n7 7 2"] {
        gives(with(""), &format!("{}\n{size}\n4 5 1\n6 7 1\n", &MATRIX[1..]), "4>5 6>7");
    }
    gives(with("--columns src,dst,type"), "2\n4 5 0\n6 7 1\n", "4>5:0 6>7:1");
    let cases = [
        ("7 7 4\n4 5\n", "line 2: 4 entries promised, 1 found"),
        ("% 2026 12 24\n7 7 2\n4 5 1\n", "line 3: 2 entries promised, 1 found"),
        ("4 5\n", "line 1: the banner has no size line"),
    ];
    cases.iter().for_each(|(rest, cause)| refuses(with(""), &format!("{MATRIX}\n{rest}"), cause));
    refuses(with(""), "%%MatrixMarket matrix array real general\n1 1\n5\n", "dense matrix");
    refuses(with(""), "% asym\n% 3 7 7\n4 5\n", "pass --no-banner --skip 2");
    gives(with("--no-banner --skip 2"), &format!("{MATRIX}\n7 7 4\n4 5\n"), "4>5");
}

#[test]
fn nodes_are_numbers_or_names() {
    let files = [
        "Washington, D.C.\tSão Paulo\nSão Paulo\t3M\n",
        "\"Washington, D.C.\" \"São Paulo\"\n\"São Paulo\"  3M\n",
        "Flights\n\nTO,FROM\nSão Paulo, \"Washington, D.C.\"\n# note\n3M,São Paulo\n",
    ];
    files.iter().for_each(|file| gives(with(""), file, "Washington, D.C.>São Paulo São Paulo>3M"));
    gives(with(""), "NAN INF 0.5\n\"#go\" NAN 1\n", "NAN>INF #go>NAN");
    gives(with(""), "007 1\n7 2\n", "007>1 007>2");
    gives(with("--names"), "007 NA\n7 NA\n", "007>NA 7>NA");
}

#[test]
fn types_weights_and_times() {
    let file = "1;2;a;0,5;-5\n1;3;B;2e0;9\n1;4;A;0;3\n1;5;c;1;3\n";
    let columns = "--columns src,dst,type,weight,time";
    gives(with(columns), file, "1>2:a:0.5 1>3:B:2 1>4:a:0 1>5:c:1");
    let list = read(&format!("{columns} --types a,b --until 3 --undirected"), file).unwrap();
    assert_eq!(list.targets, [2, 4, 1, 1]);
    assert_eq!(list.weights, [0.5, 0.0, 0.5, 0.0]);
    assert_eq!(list.late, [1, 3]);
    assert_eq!(Vec::from_iter(list.skipped), [("c".into(), 1)]);
    for weight in ["NaN", "-1", "1e-60", "1e60", "1,234"] {
        refuses(with("--columns src,dst,weight"), &format!("1\t2\t{weight}\n"), weight);
    }
}

#[test]
fn a_faulty_row_is_named() {
    let cases = [
        ("from\tto\tyear\n4\t5\t7\n6\t\t8\n", "line 3: the row has no target"),
        ("from,to,year\n,,8\n4,5,7\n", "line 2: the row has no source"),
        ("from,to\n4,5\n#N/A,6\n", "line 3: \"#N/A\" is not a node id"),
        ("#REF!\t6\n4\t5\n", "line 1: \"#REF!\" is not a node id"),
        ("oak,yew\noak,NA\n", "line 2: \"NA\" is a number or a missing value"),
        ("ann bob\nbob 7\n", "line 2: \"7\" is a number"),
        ("1 x\n3 4\n", "line 1: \"x\" is not a node id"),
        ("4\t5\n1 200\t6\n", "line 2: \"1 200\" is not a node id"),
        ("issue,source,target\n#12,1,2\n", "line 2 may be a row or a comment"),
        ("0 5 6 7\n1 5 8\n", "line 2: the rows differ in length"),
        ("1,2\n3,4\n5\t6\n", "line 3: the rows differ in length"),
        ("src,dst\n1,2\nsrc,dst\n", "line 3: the row repeats the header"),
        ("\"a,b\n1,2\n", "line 1: a cell has a stray quote"),
    ];
    cases.iter().for_each(|(file, cause)| refuses(with(""), file, cause));
    refuses(with("--columns src,dst"), "ann bob\nNew York bob\n", "line 2: the rows differ");
    refuses(with(""), "My friends\nann,bob\n", "--skip");
    gives(with("--columns src,dst,_,_"), "from to\n4 5 0.5 9\n", "4>5");
    gives(with("--columns src,dst"), "4 5\n6 7 x\n", "4>5 6>7");
    gives(with("--separator space"), "4\t\t5\n6\t7\n", "4>5 6>7");
    gives(with("--no-quotes"), "4\t5\t\"open\n6\t7\tx\n", "4>5 6>7");
}

#[test]
fn many_pieces_are_read_in_order() {
    let count = BLOCK / 8;
    for (name, note) in [("", "x"), ("n", "x"), ("", "\"a\n7,8,t,1,b\"")] {
        let edge = |i: usize| format!("{name}{},{name}{},t{},{i}", i / 2, i % 7, i * 5 / count);
        let rows: String = (0..count).map(|i| format!("{},{note}\r\n", edge(i))).collect();
        let file = format!("src,dst,type,weight,note\r\n{name}0,{name}0,t0,0,12\" vinyl\r\n{rows}");
        let found = with("--columns src,dst,type,weight")(file.as_bytes()).unwrap();
        assert!(found.replace(['>', ':'], ",").split(' ').skip(1).eq((0..count).map(edge)));
        let plain = file.replace("12\"", "12");
        assert!(with("--columns src,dst,type,weight")(plain.as_bytes()).unwrap() == found);
    }
}

#[test]
fn many_pieces_share_their_layout() {
    let lines = BLOCK / 4;
    let list = read(&format!("--skip {lines}"), "a title\n".repeat(lines) + "4 5\n").unwrap();
    assert_eq!([list.sources, list.targets], [[4], [5]]);

    let file =
        "source,target,type\n".to_owned() + &"a,b,directed\n".repeat(lines) + "b,c,undirected";
    let list = read("", &file).unwrap();
    assert_eq!([&list.sources[lines..], &list.targets[lines..]], [[1, 2], [2, 1]]);
    let list = read("--bipartite", file.replace("un", "")).unwrap();
    assert_eq!([0, lines].map(|at| list.ids.spell(list.targets[at])), ["dst:b", "dst:c"]);

    let late = read("", "# note\n".repeat(lines) + "4 5\n").unwrap();
    assert_eq!([late.sources, late.targets], [[4], [5]]);
}

#[test]
fn the_first_fault_of_many_pieces_is_named() {
    // Each shift puts another byte of a line at the end of a piece.
    for shift in 0..5 {
        let lines = "1 2\r\n".repeat(BLOCK / 2);
        let file = format!("{}{lines}3 x\r\n{lines}4 y\r\n", " ".repeat(shift));
        let error = format!("{:#}", with("")(file.as_bytes()).unwrap_err());
        assert!(error.starts_with(&format!("line {}: \"x\"", BLOCK / 2 + 1)), "{error}");
    }
}
