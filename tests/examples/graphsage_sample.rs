//! The sampler's example, end to end.

use super::{Scratch, run};

fn rows(options: &str, input: &str) -> String {
    let table = run(&format!("graphsage_sample - {options}"), input).output();
    table.strip_prefix("hop\tcentre\tneighbour\ttype\n").unwrap().replace('\t', " ")
}

#[test]
fn hops_in_the_files_own_ids() {
    let edges = "007 18446744073709551615\n18446744073709551615 3\n";
    let first = "007 18446744073709551615 0\n";
    assert_eq!(
        rows("--fanout 2,all --seeds 7,99,7", edges),
        format!("1 {first}2 {first}2 18446744073709551615 3 0\n")
    );
    assert_eq!(rows("--fanout 5 --seeds 2 --undirected", "1 2\n2 2\n"), "1 2 2 0\n1 2 1 0\n");
    assert_eq!(rows("--fanout 2 --seeds 1 --replace", "1 2\n"), "1 1 2 0\n1 1 2 0\n");
}

#[test]
fn types_and_weights() {
    let edges = "1 likes 2 0\n1 knows 3 1\n1 LIKES 4 2.5\n1 hates 5 1\n1 hates 6 1\n";
    assert_eq!(
        rows("--fanout 1 --seeds 1 --columns src,type,dst,weight --types likes,knows", edges),
        "1 1 4 likes\n1 1 3 knows\n"
    );
    let ran =
        run("graphsage_sample - --fanout 1 --seeds 1 --columns src,type,dst --types likes", edges);
    assert_eq!(ran.err.matches("skipped").count(), 1);
    assert!(ran.err.contains("hates (2), knows (1)"), "{ran:?}");
    run("graphsage_sample - --fanout 1 --columns src,type,dst --types like", edges)
        .fails_with("no edge of type \"like\"");
}

#[test]
fn a_header_places_the_ends_unless_columns_does() {
    let edges = ",Target,Source\n0,2.0,1\n";
    assert_eq!(rows("--fanout 1 --seeds 1,2", edges), "1 1 2 0\n");
    assert_eq!(rows("--fanout 1 --seeds 1,2 --columns _,src,dst", edges), "1 2 1 0\n");
}

#[test]
fn comments_of_any_length_and_content_change_nothing() {
    let edges = "1 1 2 0\n1 2 3 0\n";
    let long = "% a remark on the graph\n".repeat(30_000);
    for comments in ["% 10 20 3\n", "% 2024 01 15\n", "% 3 3 2\n", &long] {
        let matrix = format!(
            "%%MatrixMarket matrix coordinate real general\n{comments}3 3 2\n1 2 1\n2 3 1\n"
        );
        assert_eq!(rows("--fanout all --seeds 1,2,3", &matrix), edges);
    }
    for list in ["1 2\n2 3\n", "target,source\n2,1\n3,2\n"] {
        assert_eq!(rows("--fanout all --seeds 1,2,3", &format!("{long}{list}")), edges);
    }
}

#[test]
fn an_epoch() {
    let summary = run("graphsage_sample - --fanout 1 --batch 1", "1 2\n2 3\n").output();
    assert_eq!(
        summary,
        "nodes: 3\nedges: 2\ntypes: 1\nbatches: 3\nsampled nodes: 5\nsampled edges: 2\n"
    );
}

/// Checks that a run succeeds, and says `words` once.
#[track_caller]
fn notes(options: &str, input: &str, words: &str) {
    let ran = run(&format!("graphsage_sample - --fanout 1 {options}"), input);
    assert!(ran.code == Some(0) && ran.err.matches(words).count() == 1, "{ran:?}");
}

#[test]
fn named_nodes_and_seeds() {
    let edges = "ann\t=SUM(A1)\nb,c\tann\nAnn\tsay \"hi\"\n";
    assert_eq!(
        rows("--fanout all --seeds ann,\"b,c\",eve --seeds Ann", edges),
        "1 ann '=SUM(A1) 0\n1 b,c ann 0\n1 Ann \"say \"\"hi\"\"\" 0\n"
    );
    notes("--seeds eve", edges, "node eve is not in the graph");
    notes("--seeds ann", edges, "\"ann\" and \"Ann\" are two nodes");
    assert_eq!(rows("--fanout 1 --seeds #go", "\"#go\" ann\n"), "1 #go ann 0\n");
    run("graphsage_sample - --fanout 1 --seeds ann", "1 2\n")
        .fails_with("--seeds: \"ann\" is not a node id");
}

#[test]
fn the_sides_of_a_bipartite_graph_stay_apart() {
    let ratings = "user,item\n7,2\n2,9\n";
    run("graphsage_sample - --fanout 1", ratings).fails_with("--bipartite");
    assert_eq!(rows("--fanout 1,1 --seeds 7 --bipartite", ratings), "1 7 dst:2 0\n2 7 dst:2 0\n");
    assert_eq!(rows("--fanout 1 --seeds dst:2 --bipartite --undirected", ratings), "1 dst:2 7 0\n");
    assert_eq!(rows("--fanout 1 --seeds 2 --bipartite=false", ratings), "1 2 9 0\n");
}

#[test]
fn edges_until_a_time() {
    let edges = "1 2 -5 a\n1 3 9007199254740993 b\n1 4 9007199254740992 c\n";
    let options = "--fanout all --columns src,dst,time,type";
    let until = |time: &str| rows(&format!("{options} --seeds 1 --until {time}"), edges);
    assert_eq!(until("9007199254740992"), "1 1 2 a\n1 1 4 c\n");
    assert_eq!(until("-5"), "1 1 2 a\n");
    assert_eq!(until("-6"), "");
    assert_eq!(rows(&format!("{options} --seeds 1"), edges).lines().count(), 3);
    assert_eq!(rows(&format!("{options} --seeds 2,3 --until 0 --undirected"), edges), "1 2 1 a\n");
    let summary = run(&format!("graphsage_sample - {options} --until 0"), edges).output();
    assert!(summary.starts_with("nodes: 4\nedges: 1\ntypes: 3\n"), "{summary}");
    run("graphsage_sample - --fanout 1 --until 3", edges).fails_with("--until needs a `time`");
    for time in ["2026-01-02", "1.5", "1.08E+09", "9223372036854775808"] {
        run(&format!("graphsage_sample - {options}"), format!("1 2 3 a\n1 2 {time} a\n"))
            .fails_with(&format!("line 2: \"{time}\" is not a time"));
    }
}

#[test]
fn an_epoch_over_one_type_of_node() {
    let nodes = Scratch::new("user\tann\nitem\tpen\tf 0.5\nuser\tbob\nuser\teve\n");
    let edges = "ann pen\nann ink\nbob cup\npen ann\n";
    let line = format!("graphsage_sample - --fanout all --batch 1 --nodes {nodes} --seed-type");
    assert_eq!(
        run(&format!("{line} User"), edges).output(),
        "nodes: 6\nedges: 4\ntypes: 1\nbatches: 3\nsampled nodes: 6\nsampled edges: 3\n"
    );
    for words in ["node types: user (3), item (1)", "lacks: 2, such as ink", "without an edge: 1"] {
        notes(&format!("--nodes {nodes}"), edges, words);
    }
    run(&format!("{line} shop"), edges).fails_with("\"shop\"; the types are: user (3), item (1)");
    run(&format!("{line} user --seeds ann"), edges).fails_with("cannot be used with");
    run("graphsage_sample - --fanout 1 --seed-type user", "").fails_with("--nodes");
    run("graphsage_sample - --fanout 1 --nodes -", "").fails_with("cannot both be stdin");
}

#[test]
fn without_edges_the_node_file_shows_how_nodes_are_written() {
    for (nodes, seed) in [("user ann\nuser bob\n", "ann"), ("type,id\nuser,7\nuser,8\n", "007")] {
        let file = Scratch::new(nodes);
        for edges in ["", "source,target\n"] {
            let summary = run(&format!("graphsage_sample - --fanout 1 --nodes {file}"), edges);
            assert!(summary.output().starts_with("nodes: 2\nedges: 0\n"));
            assert_eq!(rows(&format!("--fanout 1 --nodes {file} --seeds {seed}"), edges), "");
        }
    }
}

#[test]
fn bad_input() {
    run("graphsage_sample - --fanout 1", "1 2\n# note\n3 x\n")
        .fails_with("stdin: line 3: \"x\" is not a node id");
    run("graphsage_sample - --fanout 1 --columns src,_", "").fails_with("both src and dst");
    run("graphsage_sample - --fanout 1 --types a", "").fails_with("--types needs");
    run("graphsage_sample - --fanout 1,x", "").fails_with("--fanout");
}

#[test]
#[cfg(target_os = "linux")]
fn a_lack_of_memory_is_an_error() {
    let program = super::example("graphsage_sample").get_program().to_owned();
    // An endless file, and a small one whose batch is too large.
    for (edges, fanout) in [("yes 1 2", "1"), ("echo 1 2", "1000000000")] {
        let script = format!(
            "ulimit -v 500000; {edges} | \"$0\" - --fanout {fanout} --seeds 1 --replace --backend cpu"
        );
        let mut shell = std::process::Command::new("sh");
        shell.arg("-c").arg(script).arg(&program).env("RAYON_NUM_THREADS", "2");
        let output = shell.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("memory"), "{output:?}");
    }
}
