//! The sampler's example, end to end.

use super::run;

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
fn an_epoch() {
    let summary = run("graphsage_sample - --fanout 1 --batch 1", "1 2\n2 3\n").output();
    assert_eq!(
        summary,
        "nodes: 3\nedges: 2\ntypes: 1\nbatches: 3\nsampled nodes: 5\nsampled edges: 2\n"
    );
}

#[test]
fn bad_input() {
    run("graphsage_sample - --fanout 1", "1 2\n# note\n3 x\n")
        .fails_with("stdin: line 3: \"x\" is not a node id");
    run("graphsage_sample - --fanout 1 --columns src,_", "").fails_with("both src and dst");
    run("graphsage_sample - --fanout 1 --types a", "").fails_with("--types needs");
    run("graphsage_sample - --fanout 1,x", "").fails_with("--fanout");
}
