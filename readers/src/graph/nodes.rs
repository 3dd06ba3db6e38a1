//! Node files, as Paddle's PGL has them: a row `type id` for each node.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::ids::{Ids, TARGET, Types, type_number};
use super::layout;
use crate::rows::{Dialect, Row};
use crate::text;

/// The types, and each node's place among them.
#[derive(Default)]
pub struct NodeTypes {
    pub names: Types,
    pub of_node: BTreeMap<u64, u32>,
}

/// Reads nodes that are written as those of `ids` are, and adds them to it.
pub fn read(text: &str, dialect: Dialect, ids: &mut Ids) -> Result<NodeTypes> {
    let mut text = text::plain(text).into_owned();
    let dialect = layout::settle(&text, dialect)?;
    layout::untab(&mut text, dialect);
    let place = |row: &Row, names: &str| names.split(',').find_map(|name| row.places(name).next());
    let kind = |row: &Row| place(row, "type,node_type,node type,ntype");
    let columns = |row: &Row| kind(row).zip(place(row, "id,node_id,node id,node,name"));
    let header = dialect.top(&text, 0)?.into_iter().find(|row| columns(row).is_some());
    let (kind, id) = header.as_ref().and_then(columns).unwrap_or((0, 1));
    let mut types = NodeTypes::default();
    let mut add = |row: &Row| {
        header.iter().try_for_each(|header| header.check(row, true))?;
        ensure!(!row.get(kind).is_empty(), "the row has no type in column {}", kind + 1);
        let number = type_number(&mut types.names, row.get(kind));
        let first = *types.of_node.entry(ids.id(row.get(id))?).or_insert(number);
        ensure!(first == number, "the node has another type above; two types cannot share an id");
        Ok(())
    };
    let skip = header.as_ref().map_or(0, |header| header.line);
    for row in dialect.rows(text::below(&text, skip), skip + 1) {
        row.and_then(|row| add(&row).with_context(|| format!("line {}", row.line)))?;
    }
    let lacks_targets = ids.is_bipartite && types.of_node.keys().all(|&id| id < TARGET);
    ensure!(!lacks_targets, "the graph is bipartite, so write each target as in dst:2");
    Ok(types)
}
