//! Finding patterns inside texts, within so many edits: guides in a genome, barcodes in reads, a quotation in a book.
//!
//! For each position of a text, take the least Levenshtein distance of the pattern to any stretch that ends there.
//! A [`Hit`] is a local minimum of that distance. Where several ends in a row are equally good, it is the last.
//!
//! ```
//! use warpwright::Device;
//! use warpwright::find::{Finder, Strand};
//!
//! let mut finder = Finder::new(1).both_strands();
//! let hits = finder.run(&Device::auto(), ["GATTACA"], ["CCGATTTACACC", "TGTAATCGG"])?;
//! let found = hits.iter().map(|hit| (hit.text, hit.start, hit.end, hit.distance, hit.strand));
//! assert!(found.eq([(0, 2, 10, 1, Strand::Forward), (1, 0, 7, 0, Strand::Reverse)]));
//! # Ok::<(), warpwright::Error>(())
//! ```

mod dna;
mod events;
mod finder;
mod hits;
mod patterns;

pub use finder::Finder;
pub use hits::{Hit, Strand};
pub use patterns::MAX_PATTERN_LEN;
