//! Hamming distance (Hamming, 1950): the number of positions at which two sequences differ. Each
//! symbol past the end of the shorter counts as one difference.

use super::distance::{Distance, InForm};
use crate::device::Module;
use crate::index::filter::Edits;
use crate::multipass::{Passes, Strided};

/// The metric.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hamming;

impl Distance for Hamming {
    const MODULE: Module = Module::Hamming;
    const EDITS: Option<Edits> = Some(Edits::Hamming);

    #[inline(always)]
    unsafe fn distance(self, group: &impl Passes, [a, b]: [Strided; 2], _scratch: Strided) -> u64 {
        let mut differences = 0;
        for i in group.share(a.len.min(b.len)) {
            differences += u32::from(a.get(i) != b.get(i));
        }
        (group.sum([differences, 0])[0] + a.len.abs_diff(b.len)).into()
    }
}

crate::multipass::exports!("hamming", InForm<Hamming>);
