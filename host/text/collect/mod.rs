//! The collect stage.

mod above_cutoff;
pub mod matches;
pub mod scores;
mod step;
mod top_k;
