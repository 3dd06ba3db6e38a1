//! The edits of optimal string alignment, from the stored bit vectors of Hyyrö's algorithm (2003).

use super::Script;
use crate::lcs::EditKind;
use crate::text::{Masks, Poll};
use crate::{Result, reserve};

pub(super) fn trace(a: &[u32], b: &[u32], script: &mut Script, poll: Poll) -> Result<()> {
    // For each 64 columns in turn and each row: the columns at which the distance rises, and those at which it falls.
    let mut table: Vec<[u64; 2]> = reserve::with_capacity(a.len().div_ceil(64) * b.len())?;
    // For each row: whether the last column so far grew, whether it shrank, and whether a swap may start there.
    let mut edges = reserve::filled(b.len(), [1_u8, 0, 0])?;
    for columns in a.chunks(64) {
        poll()?;
        Masks::<1>::with(|masks| {
            masks.add(0, columns.iter().copied());
            let [mut rises, mut falls, mut level, mut above] = [u64::MAX, 0, 0, 0];
            for (&symbol, edge) in b.iter().zip(&mut edges) {
                let [matches] = *masks.of(symbol);
                let seeds = matches | u64::from(edge[1]);
                let mut shift = |chain: usize, word: u64| {
                    word << 1 | u64::from(std::mem::replace(&mut edge[chain], (word >> 63) as u8))
                };
                let swapped = shift(2, matches & !level) & above;
                level = ((seeds & rises).wrapping_add(rises) ^ rises) | seeds | falls | swapped;
                let grown = shift(0, falls | !(level | rises));
                rises = shift(1, level & rises) | !(level | grown);
                falls = grown & level;
                above = matches;
                table.push([rises, falls]);
            }
        })?;
    }
    let bit = |vector: usize, i: usize, j: usize| {
        table[(i - 1) / 64 * b.len() + j - 1][vector] >> ((i - 1) % 64) & 1 == 1
    };
    let (mut i, mut j) = (a.len(), b.len());
    while i > 0 && j > 0 {
        if bit(0, i, j) {
            i -= 1;
            script.push(EditKind::Delete, i, j);
        } else if j > 1 && bit(1, i, j - 1) {
            j -= 1;
            script.push(EditKind::Insert, i, j);
        } else if a[i - 1] != b[j - 1]
            && i > 1
            && j > 1
            && [a[i - 2], a[i - 1]] == [b[j - 1], b[j - 2]]
        {
            (i, j) = (i - 2, j - 2);
            script.transpose([i, j], [i + 1, j + 1]);
        } else {
            (i, j) = (i - 1, j - 1);
            if a[i] != b[j] {
                script.push(EditKind::Substitute, i, j);
            }
        }
    }
    script.finish_backwards(i, j);
    Ok(())
}
