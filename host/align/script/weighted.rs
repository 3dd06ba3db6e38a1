//! The edits of weighted Levenshtein distance, by the algorithm of Wagner and Fischer (1974).

use super::Script;
use crate::fuzzy::Weights;
use crate::lcs::EditKind;
use crate::text::Poll;
use crate::{Result, reserve};

/// The last steps into a cell, in order of preference. `None` is a match.
const STEPS: [Option<EditKind>; 4] =
    [None, Some(EditKind::Delete), Some(EditKind::Insert), Some(EditKind::Substitute)];

pub(super) fn trace(
    a: &[u32],
    b: &[u32],
    weights: Weights,
    script: &mut Script,
    poll: Poll,
) -> Result<()> {
    let [insertion, deletion, substitution] =
        [weights.insertion, weights.deletion, weights.substitution].map(u64::from);
    // The step into each cell, in two bits.
    let mut steps = reserve::filled((a.len() * b.len()).div_ceil(4), 0_u8)?;
    let mut row = reserve::with_capacity(b.len())?;
    row.extend((1..=b.len() as u64).map(|j| j * insertion));
    for (i, own) in a.iter().enumerate() {
        poll()?;
        let mut diagonal = i as u64 * deletion;
        let mut left = diagonal + deletion;
        for (cell, (other, above)) in (i * b.len()..).zip(b.iter().zip(&mut row)) {
            let costs = [
                if own == other { diagonal } else { u64::MAX },
                *above + deletion,
                left + insertion,
                diagonal + substitution,
            ];
            left = costs[0].min(costs[1]).min(costs[2]).min(costs[3]);
            steps[cell / 4] |=
                (costs.iter().position(|&cost| cost == left).unwrap_or(0) as u8) << (cell % 4 * 2);
            diagonal = std::mem::replace(above, left);
        }
    }
    let (mut i, mut j) = (a.len(), b.len());
    while i > 0 && j > 0 {
        let cell = (i - 1) * b.len() + j - 1;
        let step = STEPS[usize::from(steps[cell / 4] >> (cell % 4 * 2) & 3)];
        i -= usize::from(step != Some(EditKind::Insert));
        j -= usize::from(step != Some(EditKind::Delete));
        step.into_iter().for_each(|kind| script.push(kind, i, j));
    }
    script.finish_backwards(i, j);
    Ok(())
}
