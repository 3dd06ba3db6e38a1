//! The CPU's own LCS kernels: the same row step as the GPU's, on 64-bit words.
//!
//! # Safety
//!
//! The `unsafe` functions need texts, and sinks, that are live in host memory.

mod masks;
mod pair;
mod tile;
mod trace;

pub(super) use pair::{fill_lengths, last_rows, length, lengths};
pub(super) use tile::compare_short;
pub(super) use trace::trace;

/// Runs `$body` with `$symbols` as the slice of bytes or of words that `$text` views.
macro_rules! with_symbols {
    ($text:expr, |$symbols:ident| $body:expr) => {
        if $text.width == 1 {
            let $symbols = $text.bytes().as_slice();
            $body
        } else {
            let $symbols = $text.bytes().cast::<u32>().as_slice();
            $body
        }
    };
}
use with_symbols;
