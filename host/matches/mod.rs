//! What follows from the matches within one collection: its [`Groups`], and the records that
//! [`KeepFirst`] keeps.
//!
//! [`Search::groups`](crate::Search::groups) and [`Search::keep_first`](crate::Search::keep_first) give
//! them for any scorer. Both types take a pair of indices at a time and store none, so they serve any
//! number of matches, and pairs that you found in another way too.
//!
//! ```
//! use warpwright::{Device, lcs::Search};
//!
//! let device = Device::auto();
//! let names = ["cold", "cord", "card", "mild"];
//! let mut search = Search::new().cutoff(0.75);
//! assert_eq!(search.groups(&device, names)?.labels()?, [0, 0, 0, 3]);
//! assert!(search.keep_first(&device, names)?.kept().eq([0, 2, 3]));
//! # Ok::<(), warpwright::Error>(())
//! ```

mod groups;
mod keep_first;
mod search;

pub use groups::Groups;
pub use keep_first::KeepFirst;

use crate::{Error, Result};

pub(crate) fn check_range(a: usize, b: usize, records: usize) -> Result<()> {
    if a.max(b) >= records {
        let reason = format!("the pair ({a}, {b}) is out of range for {records} records");
        return Err(Error::invalid(reason));
    }
    Ok(())
}
