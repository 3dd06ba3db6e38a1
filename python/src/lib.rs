//! `warpwright._native`: the crate's calls on Python's arrays and strings.
//!
//! The package in `python/warpwright` has the public names, and checks and converts their arguments.

mod array;
mod arrow;
mod device;
mod error;
mod graph;
mod job;
mod lcs;
mod lent;
mod map;
mod matrix;
mod rows;
mod scorer;
mod search;
mod texts;
mod threads;
mod vector;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use super::{
        array::Array,
        array::pinned,
        device::Device,
        error::GpuMemoryError,
        graph::Sampler,
        lcs::{rouge_l, subsequence},
        map::{Map, arrow_column},
        matrix::{fill_matrix, fill_pairs, score},
        search::{groups, keep_first, search},
        texts::{Texts, default_process, is_missing},
        vector::fits_host,
    };
}
