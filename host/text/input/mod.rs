//! The input stage.

pub mod collection;
pub mod lengths;
pub mod order;
pub mod profiles;
pub mod sequence;
pub mod store;
pub mod view;
