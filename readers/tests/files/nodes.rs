//! Files of node types.

use anyhow::Result;
use readers::graph::ids::Ids;
use readers::graph::{edges, nodes};

use crate::{bytes, decoded, gives, options, refuses};

/// Reads nodes that are written as those of `ids`, and writes each as `id:type`.
fn types(ids: &Ids, flags: &str) -> impl Fn(&[u8]) -> Result<String> {
    move |file| {
        let mut ids = ids.clone();
        let types = nodes::read(&decoded(file)?, options(flags), &mut ids)?;
        let written = |(&id, &kind)| format!("{}:{}", ids.spell(id), types.names[kind as usize]);
        Ok(Vec::from_iter(types.of_node.iter().map(written)).join(" "))
    }
}

#[test]
fn a_type_and_an_id_on_each_row() {
    let files = [
        "user\t7\nitem\t2\tf 0.1 0.2\nUSER\t3\nuser\t7\n",
        "Nodes of 2026\n\nID;Type\n7;user\n;\n2.0;\"item\"\n3;user\n",
        "name,id,type\nann,7,user\npen,2,item\nbob,3,user\n",
        "# nodes\nnode_type,node_id\nuser, 7\nitem,2\nuser,3\n",
    ];
    files.iter().for_each(|file| gives(types(&Ids::default(), ""), file, "2:item 3:user 7:user"));
    gives(types(&Ids::default(), ""), "user 7 1,2\n", "7:user");
}

#[test]
fn doubtful_nodes_are_refused() {
    let cases = [
        ("user 1\nuser x\n", "line 2: \"x\" is not a node id"),
        ("user 1\nuser\n", "line 2: a node is missing"),
        ("user 1\nitem 1\n", "line 2: the node has another type above"),
        ("id\ttype\n1\t4\t1\n", "line 2: the rows differ in length"),
    ];
    cases.iter().for_each(|(file, cause)| refuses(types(&Ids::default(), ""), file, cause));
}

#[test]
fn the_targets_of_a_bipartite_graph_have_their_prefix() {
    let ids = edges::read(bytes("1 1\n"), &options("--bipartite")).unwrap().ids;
    gives(types(&ids, ""), "user 1\nitem dst:1\n", "1:user dst:1:item");
    refuses(types(&ids, ""), "user 1\nitem 2\n", "dst:2");
}
