//! A graph's files: an edge list, and the types of its nodes.
//!
//! An edge list's `banner` and `head` decide how all its `rows` are read. `edges` then parses its
//! blocks in parallel, and `notes` tells what was decided.

mod banner;
pub mod edges;
mod head;
mod header;
pub mod ids;
pub mod memory;
pub mod nodes;
mod notes;
pub mod reading;
pub mod rows;
mod separator;

use super::{console, formula, input, numbers, parallel, table, text};
