//! What every example does besides reading: choosing a device, reporting and writing TSV.

// Each example uses a part of this.
#![allow(dead_code)]

pub mod backend;
pub mod console;
mod memory;
pub mod tsv;
