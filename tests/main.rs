//! The test suite: a file for each behaviour, built as one program so that it links once.

#[macro_use]
mod rig;

mod align;
mod examples;
mod fuzzy;
mod graph;
mod joins;
mod lcs;
mod library;
mod matches;
mod prepare;
mod skiplist;
mod tables;
