//! Node files, as Paddle's PGL has them: a line `type id` for each node.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};

use super::console::quoted;
use super::header::counts_from;
use super::ids::{Ids, Naming, Types};
use super::input::Bytes;
use super::numbers::is_number;
use super::rows::{self, At, RowFormat, is_padded, required};
use super::separator;
use super::table::{HEADINGS, Row};

/// What a header calls the two fields, the surest name first.
const HEADER: [&[&str]; 2] =
    [&["type", "node_type", "node type", "ntype"], &["id", "node_id", "node id", "node", "name"]];

/// The line of the header, or 0, and the places of the type and the id.
fn find_header(top: &[Row]) -> Result<(usize, [usize; 2])> {
    for (at, header) in top.iter().enumerate() {
        let place_of =
            |name: &&str| header.cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let place = |names: &[&str]| names.iter().find_map(place_of);
        let ([Some(kind), Some(id)], rows) = (HEADER.map(place), &top[at + 1..]) else { continue };
        let is_wider = rows.iter().all(|row| row.used() == header.used() + 1);
        ensure!(
            !(is_wider && (counts_from(0, rows) || counts_from(1, rows))),
            "line {}: the rows have one more field, which may be a row name; name every column",
            header.line
        );
        return Ok((header.line, [kind, id]));
    }
    Ok((0, [0, 1]))
}

/// The type of each node of a file.
#[derive(Debug, Default)]
pub struct NodeTypes {
    names: Types,
    /// Each node's place in `names`.
    pub of_node: BTreeMap<u64, u32>,
    /// How the file was read.
    pub notes: Vec<String>,
}

impl NodeTypes {
    /// Reads nodes that are written as those of `ids` are, and adds them to it.
    pub fn read(bytes: Bytes, ids: &mut Ids) -> Result<Self> {
        let file = rows::load(bytes)?;
        let top = Vec::from_iter(rows::of(&file).take(HEADINGS + 1));
        let separator = Some(separator::of_nodes(&top));
        RowFormat::settle(false, |is_loose| {
            let format = RowFormat { separator, is_loose };
            let mut types = Self::default();
            let top = Vec::from_iter(top.iter().map(|&line| format.cut(line)));
            let (header, places @ [kind, id]) = find_header(&top)?;
            let (headings, rows) = top.split_at(top.partition_point(|row| row.line <= header));
            if ids.is_undecided() && !rows.iter().any(|row| is_number(row.get(id))) {
                ids.naming = Naming::Words;
            }
            let mut add = |row: &Row, text: &str| {
                let may_be_shifted = is_loose && header > 0 && is_padded(text);
                ensure!(!may_be_shifted, "line {}: a field is empty", row.line);
                let advised = |error| match row.line == top[0].line {
                    true => anyhow!("{error} (if it is a title or a header, start it with #)"),
                    false => error,
                };
                types.add(row, places, ids).map_err(advised).context(At(row.line))
            };
            file.iter().try_for_each(|block| format.each(block, header + 1, &mut add).map(drop))?;
            let columns = format!("columns: type {}, id {}", kind + 1, id + 1);
            types.notes.push(format!("nodes, {}; {columns}", format.name()));
            types
                .notes
                .extend(headings.iter().map(|row| format!("took line {} for a heading", row.line)));
            Ok(types)
        })
    }

    fn add(&mut self, row: &Row, [kind, id]: [usize; 2], ids: &mut Ids) -> Result<()> {
        let name = required(row, kind, "type")?;
        let text = required(row, id, "node id")?;
        let number = self.names.insert(name);
        let first = *self.of_node.entry(ids.insert(ids.parse(text)?)).or_insert(number);
        let above = self.names.iter().nth(first as usize).map_or("", String::as_str);
        ensure!(
            first == number,
            "node {} has the type {} here and {} above; two types cannot share an id",
            quoted(text),
            quoted(name),
            quoted(above)
        );
        Ok(())
    }

    /// The nodes of a type, in order of id.
    pub fn nodes_of(&self, name: &str) -> Result<Vec<u64>> {
        let number = self.names.find(name.trim()).with_context(|| {
            format!("no node has the type {}; the types are: {}", quoted(name), self.counts())
        })?;
        Ok(self.of_node.iter().filter(|node| *node.1 == number).map(|node| *node.0).collect())
    }

    /// The first few types, each with its count of nodes.
    pub fn counts(&self) -> String {
        const SHOWN: usize = 50;
        let mut counts = vec![0; self.names.iter().len()];
        self.of_node.values().for_each(|&number| counts[number as usize] += 1);
        let shown = self.names.iter().zip(counts).take(SHOWN);
        let shown: Vec<String> = shown.map(|(name, count)| format!("{name} ({count})")).collect();
        match self.names.iter().len() {
            0 => "none".into(),
            1..=SHOWN => shown.join(", "),
            all => format!("{} and {} more", shown.join(", "), all - SHOWN),
        }
    }
}
