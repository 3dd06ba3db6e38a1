//! What the examples share: choosing a device, reading files, and reporting.

// Each example uses a part of this.
#![allow(dead_code)]

pub mod backend;
pub mod console;
mod fastx;
pub mod formula;
pub mod graph;
pub mod input;
pub mod keys;
pub mod memory;
mod numbers;
mod parallel;
pub mod records;
pub mod table;
pub mod text;
