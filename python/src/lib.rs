//! `warpwright._native`: the crate's calls on Python's arrays and strings.
//!
//! The package in `python/warpwright` has the public names, and checks and converts their arguments.

mod align;
mod array;
mod arrow;
mod callable;
mod comparison;
mod device;
mod error;
mod extract;
mod find;
mod graph;
mod items;
mod job;
mod lcs;
mod lent;
mod map;
mod pair;
mod prepare;

mod rows;
mod scorer;
mod scores;
mod search;
mod streams;
mod tables;
mod texts;
mod threads;
mod tokens;
mod vector;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The highest `limit` of `extract`.
    #[pymodule_export]
    const ALL: usize = isize::MAX as usize;

    #[pymodule_export]
    use super::{
        align::{Alignments, edits, local_match},
        array::Array,
        array::pinned,
        callable::new_scorer,
        device::Device,
        error::DeviceMemoryError,
        extract::extract,
        find::find,
        graph::{Graph, NodeWeights, Sampler, fingerprint},
        items::is_missing,
        lcs::{rouge_l, rouge_lsum, subsequence},
        map::{Map, arrow_column},
        prepare::{default_process, default_process_with_marks, rouge_score_tokens},
        scorer::{has_index, is_symmetric, on_scale, scorers},
        scores::{fill_scores, score},
        search::{groups, keep_first, search},
        tables::{clusters_of, dedupe, distinct_links, frequencies, link, one_to_one},
        texts::Texts,
        vector::fits_host,
    };

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        pyo3::types::PyModuleMethods::add(
            module,
            "Scorer",
            super::callable::scorer_type(module.py())?,
        )?;
        super::prepare::Preparation::register(module)?;
        super::threads::watch_forks(module.py())
    }
}
