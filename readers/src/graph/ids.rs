//! Numbers for nodes and types: those that a file gives, or those of its names.

use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use indexmap::{IndexMap, IndexSet};

use crate::numbers::{is_number, whole};
use crate::text::quoted;

/// The bit that tells a target from a source in a bipartite graph.
pub(super) const TARGET: u64 = 1 << 63;

/// The nodes' ids, and how the files write them.
#[derive(Clone, Default)]
pub struct Ids {
    /// The first node decides. A mix is more often a wrong column or a slip than meant.
    pub(super) are_names: Option<bool>,
    pub(super) may_mix: bool,
    pub(super) is_bipartite: bool,
    /// In order of first occurrence, which gives each its id.
    pub names: IndexSet<String>,
    /// The width of each number that has leading zeros.
    pub(super) widths: HashMap<u64, usize>,
}

impl Ids {
    pub(super) fn insert(&mut self, text: &str, is_target: bool) -> Result<u64> {
        const ADVICE: &str = "--names reads every node as a name";
        let side = if is_target && self.is_bipartite { TARGET } else { 0 };
        if *self.are_names.get_or_insert_with(|| !is_number(text)) {
            let is_name = self.may_mix || !is_number(text);
            ensure!(is_name, "{} is a number or a missing value; {ADVICE}", quoted(text));
            let known = self.names.get_index_of(text);
            return Ok(known.unwrap_or_else(|| self.names.insert_full(text.into()).0) as u64 | side);
        }
        let id: u64 = whole(text, "a node id").map_err(|error| anyhow!("{error}; {ADVICE}"))?;
        ensure!(id < TARGET || !self.is_bipartite, "a bipartite graph has no id from 2^63 on");
        if text.starts_with('0') && text.len() > 1 && !text.contains('.') {
            self.widths.entry(id).or_insert(text.len().min(64));
        }
        Ok(id | side)
    }

    /// Adds the nodes of a later piece. Returns what turns that piece's ids into those of the whole.
    pub(super) fn append(&mut self, part: Self) -> impl Fn(&u64) -> u64 + use<> {
        self.widths.extend(part.widths);
        let ids = Vec::from_iter(part.names.into_iter().map(|name| self.names.insert_full(name).0));
        move |&id| ids.get((id & !TARGET) as usize).map_or(id, |&new| new as u64 | id & TARGET)
    }

    /// Returns the id of a node as [`spell`](Self::spell) writes it. The graph need not have it.
    pub fn id(&mut self, text: &str) -> Result<u64> {
        ensure!(!text.is_empty(), "a node is missing");
        let target = text.strip_prefix("dst:").filter(|_| self.is_bipartite);
        self.insert(target.unwrap_or(text), target.is_some())
    }

    /// Writes a node as the files do.
    pub fn spell(&self, id: u64) -> String {
        let is_target = self.is_bipartite && id >= TARGET;
        let (side, id) = if is_target { ("dst:", id - TARGET) } else { ("", id) };
        let number = || format!("{side}{id:0width$}", width = self.widths.get(&id).unwrap_or(&0));
        self.names.get_index(id as usize).map_or_else(number, |name| format!("{side}{name}"))
    }
}

/// Types in order of first occurrence. Each name in lower case maps to its first spelling.
pub type Types = IndexMap<String, String>;

pub(super) fn type_number(types: &mut Types, name: &str) -> u32 {
    let key = name.to_ascii_lowercase();
    types.get_index_of(&key).unwrap_or_else(|| types.insert_full(key, name.into()).0) as u32
}
