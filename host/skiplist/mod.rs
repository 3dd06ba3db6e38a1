//! An ordered map and set with bulk operations: a lock-free skip list guided by a learned CDF.
//!
//! A model of the keys' distribution predicts a slot for each key, and a search starts there, close to
//! its key. The model refits itself as keys drift, and the pool grows as needed. A wrong model makes
//! searches slower, and never changes an answer.
//!
//! ```
//! use warpwright::Device;
//! use warpwright::skiplist::{Endpoint, RangeOptions, SkipMap};
//!
//! let mut map = SkipMap::<i64, f32>::new(&Device::auto())?;
//! map.insert([30, -10, 20, 30], [0.5, 1.5, 2.5, 3.5])?;
//! assert_eq!(map.get([30, 0])?.to_vec()?, [Some(3.5), None]);
//! assert_eq!(map.successor([0], Endpoint::Excluded)?.to_vec()?, [Some((20, 2.5))]);
//!
//! map.remove([20])?;
//! let ranges = map.range([-100], [100], RangeOptions::new())?;
//! assert_eq!(ranges.keys.to_vec()?, [-10, 30]);
//! # Ok::<(), warpwright::Error>(())
//! ```
//!
//! Calls that take `&self` may run at once, from any threads. Calls that change the contents take
//! `&mut self`. Your own kernels can use a map too, through a [`view`].

mod asof;
mod assign;
mod batch;
mod bucket_sort;
#[cfg(feature = "_testing")]
mod check;
mod convert;
mod export;
mod high_water;
mod in_order;
mod key;
mod list;
mod map;
mod merge;
mod model;
mod options;
mod parts;
mod query;
mod ranges;
mod rank;
mod raw;
mod recovery;
mod refit;
mod results;
mod runs;
mod set;
mod sorted;
mod splice;
mod tuning;
mod views;

pub use asof::{AsOfOptions, Direction};
#[doc(hidden)]
pub use convert::{KeyNumbers, Numbers};
#[doc(hidden)]
pub use gpu_kernels::primitives::key_column::KeyFormat;
#[doc(no_inline)]
pub use gpu_kernels::view;
pub use gpu_kernels::view::{KeyPart, Pair};
pub use key::{Key, Value};
pub use map::SkipMap;
pub use merge::{Integer, Merge, Number};
pub use options::{Endpoint, Heights, Op, RangeOptions, SkipOptions};
#[doc(hidden)]
pub use parts::take_part;
pub use results::{Entries, Lookup, Neighbors, Ranges};
pub use set::SkipSet;

/// The most entries in a map or set, and the most operations in one call that changes it. A link
/// has 31 bits for a node's index.
pub const MAX_LEN: usize = 2_000_000_000;
