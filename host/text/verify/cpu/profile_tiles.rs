//! Sharing the profiles of a multi-pass scorer's queries among the lanes of vectors.

use std::ops::Range;

use gpu_kernels::multipass::profile::{GIVEN, HEADER_WORDS, Profile};

use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;

/// The bits of all lanes.
pub const TILE_BITS: u32 = 512;

/// As many queries as a vector has lanes. Those are as narrow as the longest query allows.
pub struct ProfileTile {
    pub positions: Range<usize>,
    pub lane_bits: u32,
}

/// Cuts profiles of symbols into tiles, from the longest down.
pub fn tiles(queries: &SortedRange) -> Result<Vec<ProfileTile>> {
    let mut tiles = Vec::new();
    let mut end = queries.count();
    while end > 0 {
        let longest = queries.len_at(end - 1) - HEADER_WORDS as u32;
        let lane_bits = longest.next_power_of_two().clamp(16, 64);
        let start = end.saturating_sub((TILE_BITS / lane_bits) as usize);
        reserve::push(&mut tiles, ProfileTile { positions: start..end, lane_bits })?;
        end = start;
    }
    Ok(tiles)
}

/// The index and the symbols of the profile at a `position`, which is in host memory.
#[inline(always)]
pub unsafe fn symbols_at<'a>(side: &'a SortedRange, position: usize) -> (u32, &'a [u32]) {
    // SAFETY: the caller's contract.
    unsafe {
        let (index, text) = side.view().get(position as u32);
        (index, Profile::new(text).spelling(GIVEN).span().as_slice())
    }
}
