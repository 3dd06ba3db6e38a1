//! GraphSAGE neighbour sampling: from seed nodes to the reindexed mini-batch that a model trains on.
//!
//! A [`Graph`] is built once. A [`Sampler`] then draws [`Batch`]es from it, hop after hop, without
//! leaving the device. [`Graph::sample_neighbors`] and [`reindex`] are the two steps of a hop, for
//! callers who want them apart. [`Seeds`] can also be links, or have types and times.
//! [`Graph::subgraph`] gives induced subgraphs, and [`Graph::random_walk`] gives walks.
//!
//! ```
//! use warpwright::Device;
//! use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};
//!
//! // Node 0 has the neighbours 1 and 2, and node 2 has the neighbour 3.
//! let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
//! let mut sampler = Sampler::new(&graph, [15, 10], SampleOptions::new())?;
//! let batch = sampler.sample([0], 42)?;
//! assert_eq!(batch.nodes.to_vec()?, [0, 1, 2, 3]);
//! assert_eq!(batch.hops[1].src.to_vec()?, [1, 2, 3]);
//! assert_eq!(batch.hops[1].dst.to_vec()?, [0, 0, 2]);
//!
//! let features = graph.gather(&batch.nodes, [0.0_f32, 0.5, 1.0, 1.5], 1)?;
//! assert_eq!(features.len(), 4);
//! # Ok::<(), warpwright::Error>(())
//! ```
//!
//! The same seed gives the same result, bit for bit, on every run and on both back ends.

mod batch;
mod build;
mod builder;
mod coo;
mod epoch;
mod exclude;
mod export;
mod fingerprint;
mod gather;
mod hops;
mod induced;
mod neighbors;
mod node_weights;
mod options;
mod prepared;
mod reindex;
mod reverses;
mod sampler;
mod seeds;
mod segments;
mod store;
mod times;
mod walk;
mod weights;

pub use batch::{Batch, Edges, Hop};
pub use coo::Coo;
pub use epoch::Epoch;
pub use export::Csr;
#[doc(hidden)]
pub use fingerprint::fingerprint;
pub use neighbors::Sampled;
pub use node_weights::NodeWeights;
pub use options::{Fanout, GraphOptions, SampleOptions};
pub use reindex::{Reindexed, reindex};
pub use sampler::Sampler;
pub use seeds::{Negatives, Seeds};
pub use store::{Graph, Id};
pub use walk::WalkOptions;

/// The most nodes in a graph. Only memory limits its edges.
pub const MAX_NODES: usize = u32::MAX as usize;

/// The most edge types in a graph.
pub const MAX_TYPES: usize = 1 << 20;

/// The most node types in a graph.
pub const MAX_NODE_TYPES: usize = 1 << 12;

/// The limit on a batch's nodes plus one hop's edges. Local ids and positions have 31 bits.
pub const MAX_BATCH: usize = 2_000_000_000;

/// The largest fan-out of weighted draws without replacement, which a node makes one after another. A
/// fan-out that no degree exceeds draws nothing, and may be any size.
pub const MAX_WEIGHTED_FANOUT: usize = 1 << gpu_kernels::graph::tuning::HEAP_LEVELS;
