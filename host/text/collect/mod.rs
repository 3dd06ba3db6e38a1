//! The collect stage: from the verifiers' scores to a call's result.
//!
//! `scores` gives every pair's score. `matches` gives the pairs that pass, and has the device find them
//! either `above_cutoff` or as a `top_k`.

pub mod above_cutoff;
mod alignments;
mod matches;
pub mod scores;
pub mod top_k;

use gpu_kernels::text::Sink;

use super::verify::Thresholds;
use crate::{Device, Result};

pub(crate) use matches::{Receiver, arrange};

/// The pairs that a collector draws on.
#[derive(Clone, Copy)]
pub(crate) struct PairFeed<'a> {
    pub device: &'a Device,
    /// It has no output yet.
    pub sink: Sink,
    /// The number of queries, and the most targets that one of them meets.
    pub counts: [usize; 2],
    /// The indices of the queries and of the targets are below these.
    pub bounds: [usize; 2],
    /// Whether the pairs are long enough to repay smaller samples, and a look at the thresholds.
    pub are_long: bool,
    pub verify: &'a Verify<'a>,
}

/// Hands a sink the pairs of each query with one in so many of its targets.
type Verify<'a> = dyn Fn(Sink, Thresholds, usize) -> Result<()> + 'a;
