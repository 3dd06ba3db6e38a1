//! Diagonal transition on one thread of the host.

use super::slide::equal_bytes;
use super::{Slide, TextPair};
use crate::multipass::CoopGroup;
use crate::text::Text;

/// One thread of the host.
pub struct OneCore;

impl CoopGroup for OneCore {}

impl Slide for OneCore {
    #[inline(always)]
    unsafe fn slide<const BACK: bool>(&self, pair: TextPair, i: u32, j: u32, most: u32) -> u32 {
        let TextPair { a, b } = pair;
        let mut done = 0;
        if a.width == b.width {
            let shift = a.width / 2;
            let chunk = 8 >> shift;
            while done + chunk <= most {
                let eight = |text: Text, at: u32| {
                    let first = if BACK { at - done - chunk } else { at + done };
                    let bytes = text.bytes().at((first as usize) << shift);
                    u64::from_le(bytes.cast::<u64>().read_unaligned())
                };
                let differing = eight(a, i) ^ eight(b, j);
                if differing != 0 {
                    return done + (equal_bytes::<BACK>(differing) >> shift);
                }
                done += chunk;
            }
        }
        let at = |from: u32, done: u32| if BACK { from - done - 1 } else { from + done };
        while done < most && a.get(at(i, done)) == b.get(at(j, done)) {
            done += 1;
        }
        done
    }

    #[inline(always)]
    unsafe fn greatest(&self, value: u32) -> u32 {
        value
    }
}
