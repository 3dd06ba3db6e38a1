//! Joining two columns into keys of two parts, and taking a part of such keys.

use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// Makes a key of each first and second part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct JoinParts {
    /// The first parts.
    pub firsts: Column,
    /// The second parts.
    pub seconds: Column,
    /// Receives the keys.
    pub keys: KeyColumn<u128>,
}

impl ForEach for JoinParts {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.keys.set(i, u128::join(self.firsts.get(i), self.seconds.get(i)));
    }
}

/// Copies one part of each key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TakePart {
    /// The keys.
    pub keys: KeyColumn<u128>,
    /// Optional: which keys exist. The parts of the others are zeros.
    pub found: Column,
    /// Receives the parts.
    pub parts: Column,
    /// Whether to take the first part.
    pub is_first: bool,
}

impl ForEach for TakePart {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if self.found.is_present() && self.found.get(i) == 0 {
            return self.parts.set_bits(i, 0);
        }
        let key = self.keys.get(i);
        self.parts.set(i, if self.is_first { key.high() } else { key.low() });
    }
}
