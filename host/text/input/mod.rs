//! The input stage: from the caller's sequences to sorted ones in device memory.
//!
//! A `collection` of any `sequence` type becomes a `view`, which knows its `lengths`. A view can stand
//! for a `selection` of its sequences, or for their `profiles`. Its pieces are uploaded into a `store`,
//! and given an `order` by length.

pub mod collection;
pub mod equal;
pub mod lengths;
pub mod order;
pub mod profiles;
mod selection;
pub mod sequence;
pub mod store;
pub mod view;
