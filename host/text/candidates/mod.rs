//! The candidates stage.

pub mod paging;
