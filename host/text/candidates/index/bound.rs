//! From a threshold to the most edits that a pair may have.

use gpu_kernels::device::partition_point;
use gpu_kernels::index::filter::Edits;

use super::scheme::LengthClass;
use crate::text::verify::Verifier;

/// The most edits for which targets are cut into segments.
const MOST_EDITS: u32 = 255;

/// The edits that a scorer allows the pairs that reach a threshold.
#[derive(Clone, Copy)]
pub(super) struct EditBound<'a> {
    pub verifier: &'a dyn Verifier,
    pub edits: Edits,
    pub threshold: f64,
    pub longest_query: u32,
}

impl EditBound<'_> {
    /// The most edits of a pair of these lengths, or `None` if no such pair passes.
    pub fn between(&self, a: u32, b: u32) -> Option<u32> {
        let fewest = a.abs_diff(b);
        // One more symbol without a partner on each side is two indels, or one substitution.
        let step = if self.edits == Edits::Indel { 2 } else { 1 };
        let passes =
            |more: usize| self.verifier.key_at(fewest + step * more as u32, a, b) >= self.threshold;
        let passing = partition_point(a.min(b) as usize + 1, passes) as u32;
        passing.checked_sub(1).map(|more| fewest + step * more)
    }

    /// An upper bound on that for all pairs of two classes.
    pub fn between_classes(&self, a: LengthClass, b: LengthClass) -> Option<u32> {
        if a.shortest == a.longest && b.shortest == b.longest {
            return self.between(a.longest, b.longest);
        }
        // Longer sequences never get fewer edits, but two of equal length get an even number of indels.
        let longest = a.longest.max(b.longest);
        let most = self.between(longest, longest)? + u32::from(self.edits == Edits::Indel);
        let gap = a.shortest.saturating_sub(b.longest).max(b.shortest.saturating_sub(a.longest));
        (gap <= most).then_some(most)
    }

    /// The most edits between any query and a target of up to `len`, or `None` if they are too many.
    pub fn for_target(&self, len: u32) -> Option<u32> {
        let too_long = len + MOST_EDITS + 1;
        // A similarity that counts allows a query of any length. Then only those of this search matter.
        let longest = match self.between(too_long, len) {
            Some(_) => self.longest_query.clamp(len + 1, too_long),
            None => too_long,
        };
        let most = (len..=longest).map_while(|query| self.between(query, len)).max();
        Some(most.unwrap_or(0)).filter(|&most| most <= MOST_EDITS)
    }
}
