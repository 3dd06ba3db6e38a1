//! The input stage: from the caller's sequences to sorted ones in device memory.
//!
//! A `collection` of any `sequence` type becomes a `view`, which knows its `lengths`. A view can stand
//! for a `selection` of its sequences, or for their `profiles`. Its pieces are uploaded into a `store`,
//! and given an `order` by length.

mod collection;
mod equal;
mod lengths;
mod order;
mod profiles;
mod selection;
mod sequence;
mod store;
mod view;

pub use self::{collection::*, sequence::*, view::*};
pub(crate) use self::{equal::*, lengths::*, order::*, profiles::*, store::*};
