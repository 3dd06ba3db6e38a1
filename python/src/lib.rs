//! `warpwright._native`: the crate's calls on Python's arrays and strings.
//!
//! The package in `python/warpwright` has the public names, and checks and converts their arguments.

mod array;
mod arrow;
mod comparison;
mod device;
mod error;
mod graph;
mod items;
mod job;
mod lcs;
mod lent;
mod map;

mod rows;
mod scorer;
mod scores;
mod search;
mod texts;
mod threads;
mod tokens;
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
        error::DeviceMemoryError,
        graph::{Graph, Sampler, fingerprint},
        items::is_missing,
        lcs::{rouge_l, subsequence},
        map::{Map, arrow_column},
        scorer::{has_index, scorers},
        scores::{fill_scores, score},
        search::{groups, keep_first, search},
        texts::{Texts, prepare_one},
        vector::fits_host,
    };

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::threads::watch_forks(module.py())
    }
}
