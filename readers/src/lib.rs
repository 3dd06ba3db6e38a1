//! How warpwright's example programs read their files.
//!
//! A file's dialect is settled once. What has one reading is read. Anything else is an error that
//! names the line, and the flag that settles it.

pub mod graph;
pub mod input;
pub mod keys;
mod numbers;
mod parallel;
pub mod records;
pub mod rows;
pub mod table;
pub mod text;
