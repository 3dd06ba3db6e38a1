//! The prefix and postfix distances: the symbols of the longer sequence that are not in the common
//! start of the two, or not in their common end.

use super::distance::{Distance, InForm};
use crate::device::Module;
use crate::multipass::{CoopGroup, Passes, Strided};

/// The two metrics.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Affix {
    Prefix,
    Postfix,
}

impl Affix {
    /// The number of symbols that two sequences share at this end.
    #[inline(always)]
    unsafe fn common(self, group: &impl CoopGroup, [a, b]: [Strided; 2]) -> u32 {
        group.lead(
            #[inline(always)]
            || {
                let at = |line: Strided, i| if self == Self::Prefix { i } else { line.len - 1 - i };
                let mut len = 0;
                while len < a.len.min(b.len) && a.get(at(a, len)) == b.get(at(b, len)) {
                    len += 1;
                }
                [len, 0]
            },
        )[0]
    }
}

/// The pair without its common start and end. That changes no edit distance.
#[inline(always)]
pub unsafe fn trim(group: &impl CoopGroup, [a, b]: [Strided; 2]) -> [Strided; 2] {
    let start = Affix::Prefix.common(group, [a, b]);
    let [a, b] = [a.part(start, a.len - start), b.part(start, b.len - start)];
    let end = Affix::Postfix.common(group, [a, b]);
    [a.part(0, a.len - end), b.part(0, b.len - end)]
}

impl Distance for Affix {
    const MODULE: Module = Module::Affix;

    #[inline(always)]
    unsafe fn distance(self, group: &impl Passes, [a, b]: [Strided; 2], _scratch: Strided) -> u64 {
        (a.len.max(b.len) - self.common(group, [a, b])).into()
    }
}

crate::multipass::exports!("affix", InForm<Affix>);
