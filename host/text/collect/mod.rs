//! The collect stage: from the verifiers' scores to a call's result.
//!
//! `scores` gives every pair's score. `matches` gives the pairs that pass, and has the device find them
//! either `above_cutoff` or as a `top_k`.

pub mod above_cutoff;
mod alignments;
mod matches;
pub mod scores;
pub mod top_k;

pub(crate) use matches::{Receiver, arrange};
