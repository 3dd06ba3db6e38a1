//! Numbers for nodes and types: those that a file gives, or those of its names.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::console::quoted;
use super::formula::cell;
use super::numbers::{is_failed_formula, is_number, rounding, whole};

/// What stands for a node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Naming {
    #[default]
    Numbers,
    /// Text other than numbers. A mix is more often a wrong column or a slip than meant.
    Words,
    AnyText,
}

/// A field that is fit to be a node: its number, unless it is a name, and its text.
pub struct NodeField<'a>(Option<u64>, Cow<'a, str>);

/// The nodes' ids, and how the files write them.
#[derive(Debug, Default)]
pub struct Ids {
    pub naming: Naming,
    /// In order of first occurrence, which gives each its id.
    names: IndexSet<String>,
    /// The width of each number that is written with leading zeros.
    padded: HashMap<u64, usize>,
    /// The fewest digits that any number is written with.
    narrowest: Option<usize>,
}

impl Ids {
    pub fn new(naming: Naming) -> Self {
        Self { naming, ..Self::default() }
    }

    pub fn are_names(&self) -> bool {
        self.naming != Naming::Numbers
    }

    /// Whether no node has shown yet how the files write them.
    pub fn is_undecided(&self) -> bool {
        !self.are_names() && self.narrowest.is_none()
    }

    pub fn parse<'a>(&self, text: &'a str) -> Result<NodeField<'a>> {
        const ADVICE: &str = "check the columns, or pass --names to read every node as a name";
        if self.naming == Naming::Words {
            ensure!(!is_number(text), "{} is a number among names; {ADVICE}", quoted(text));
            ensure!(!is_failed_formula(text), "{} is a failed formula; {ADVICE}", quoted(text));
        }
        if self.are_names() {
            return Ok(NodeField(None, text.into()));
        }
        let digits = whole(text);
        let id = digits.parse().ok().with_context(|| {
            format!(
                "{} is not a node id, a whole number from 0 to {}; {}",
                quoted(text),
                u64::MAX,
                rounding(text).unwrap_or(ADVICE)
            )
        })?;
        Ok(NodeField(Some(id), digits))
    }

    /// The id of a node of a file.
    pub fn insert(&mut self, NodeField(number, text): NodeField<'_>) -> u64 {
        let Some(id) = number else { return self.name(text) };
        if text.len() > 1 && text.starts_with('0') {
            self.padded.entry(id).or_insert(text.len().min(64));
        }
        self.narrowest = Some(self.narrowest.unwrap_or(usize::MAX).min(text.len()));
        id
    }

    /// Takes over the nodes of a later part of the file, and renumbers the `uses` of its names.
    pub fn absorb(&mut self, part: Self, uses: [&mut [u64]; 3]) {
        let ids: Vec<u64> = part.names.into_iter().map(|name| self.name(name.into())).collect();
        if self.are_names() {
            uses.into_iter().flatten().for_each(|id| *id = ids[*id as usize]);
        }
        part.padded.into_iter().for_each(|(id, width)| _ = self.padded.entry(id).or_insert(width));
        self.narrowest = self.narrowest.into_iter().chain(part.narrowest).min();
    }

    /// The id of a node that the user asks for, which the files need not have.
    pub fn seed(&mut self, text: &str) -> Result<u64> {
        ensure!(!text.is_empty(), "a node is missing");
        if self.are_names() {
            return Ok(self.name(text.into()));
        }
        text.parse()
            .ok()
            .with_context(|| format!("{} is no whole number, as the nodes are", quoted(text)))
    }

    fn name(&mut self, name: Cow<'_, str>) -> u64 {
        self.names.get_index_of(&*name).unwrap_or_else(|| self.names.insert_full(name.into()).0)
            as u64
    }

    /// A node as the files write it, for a field of TSV.
    pub fn spell(&self, id: u64) -> Cow<'_, str> {
        if self.are_names() {
            return cell(&self.names[id as usize]);
        }
        format!("{id:0width$}", width = self.padded.get(&id).copied().unwrap_or(0)).into()
    }

    /// Says how spellings were read that could be one node or two, or none.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let wider = self.padded.iter().filter(|&(_, &width)| Some(width) > self.narrowest).min();
        let one = wider.map(|(&id, _)| {
            format!("{} and {id} are one node; --names makes them two", self.spell(id))
        });
        let mut seen = HashMap::new();
        let two = self.names.iter().find_map(|name| {
            let other = seen.insert(whole(name).trim_start_matches('0').to_lowercase(), name)?;
            let other = quoted(other);
            let name = quoted(name);
            Some(format!("{other} and {name} are two nodes, since names must match exactly"))
        });
        let none = ["NA", "N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-"]
            .into_iter()
            .find(|&name| self.names.contains(name));
        let none =
            none.map(|name| format!("{name:?} is read as a node, and not as a missing value"));
        [one, two, none].into_iter().flatten()
    }
}

/// Types in order of first occurrence, which are the same in any ASCII letter case.
#[derive(Debug, Default)]
pub struct Types(IndexMap<String, String>);

impl Types {
    pub fn insert(&mut self, name: &str) -> u32 {
        let entry = self.0.entry(name.to_ascii_lowercase());
        let number = entry.index() as u32;
        entry.or_insert_with(|| name.to_owned());
        number
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(&name.to_ascii_lowercase()).map(|number| number as u32)
    }

    /// The first spelling of each.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &String> {
        self.0.values()
    }
}
