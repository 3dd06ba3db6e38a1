//! Linking two tables, and finding the duplicates in one, by several columns.
//!
//! Each [`Column`] has a scorer and a weight. A pair of rows scores the weighted mean, from 0 to 1, of the
//! columns that both have. A cell that is empty or only white space is missing, and rows with no column in
//! common never match. [`Records`] are the columns with their blocking keys, and a [`Linker`] turns them into
//! [`Links`] or into clusters. The answer is exact, and the same on every device.
//!
//! ```
//! use warpwright::fuzzy::Scorer;
//! use warpwright::tables::{Clustering, Column, Linker, Records};
//!
//! let names = ["Acme Tools Ltd", "Tools Acme Ltd", "Borealis", "Acme Tool Ltd"];
//! let phones = ["555 0100", "", "555 0177", "555 0100"];
//! let records = Records::new([
//!     Column::within(&names, Scorer::TokenSetRatio)?.weight(2.0),
//!     Column::within(&phones, Scorer::Ratio)?,
//! ])?;
//! let clusters = Linker::new().cutoff(0.9).dedupe(&warpwright::Device::auto(), &records, Clustering::Connected)?;
//! assert_eq!(clusters, [0, 0, 2, 0]);
//! # Ok::<(), warpwright::Error>(())
//! ```

mod clusters;
mod column;
mod linker;
mod links;
mod one_to_one;
mod records;
mod resident;
mod search;
mod source;
mod tfidf;
mod tuning;

pub use clusters::Clustering;
pub use column::{Column, ColumnScorer};
pub use linker::Linker;
pub use links::Links;
pub use records::Records;
pub use tfidf::TfIdf;
#[doc(hidden)]
pub use {clusters::Clusters, one_to_one::one_to_one, tfidf::Frequencies};
