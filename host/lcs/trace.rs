//! Tracing a subsequence back through a small table that is stored whole.

use gpu_kernels::device::carry::Carries;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::scorer::Recurrence;
use gpu_kernels::text::sequences::Text;

use crate::error::Result;
use crate::text::{Masks, with_symbols};

/// The matched `[column, row]` positions of one longest common subsequence, ascending. The texts
/// are in host memory.
pub unsafe fn trace(columns: Text, rows: Text) -> Result<Vec<[u32; 2]>> {
    let height = rows.len as usize;
    // Each word of columns in turn, with its value after each row.
    let mut table = Vec::with_capacity(columns.len.div_ceil(64) as usize * height);
    let mut carried = vec![0; height];
    for first in (0..columns.len).step_by(64).filter(|_| height > 0) {
        let word = columns.part(first, (columns.len - first).min(64));
        // SAFETY: the caller's contract.
        Masks::<1>::with(|masks| unsafe {
            with_symbols!(word, |symbols| masks.add(0, symbols.iter().copied()));
            let mut v = [[u64::MAX]; 2];
            with_symbols!(rows, |rows| table.extend(rows.iter().zip(&mut carried).map(
                |(&symbol, carry)| {
                    let mut carries = Carries::new([*carry << 31, 0]);
                    Lcs::step(&mut v, masks.of(symbol), None, &mut carries);
                    *carry = carries.outgoing[0];
                    v[0][0]
                }
            )));
        })?;
    }

    // Each row goes back to its last step up. That is a match unless the row above has it too.
    let (mut column, mut row) = (columns.len as usize, height);
    let mut matched = vec![[0; 2]; height + 1];
    let mut count = 0;
    while column > 0 && row > 0 {
        let first = (column - 1) / 64 * 64;
        let at = (column - 1) / 64 * height + row - 1;
        let steps = !table[at] & u64::MAX >> (first + 64 - column);
        if steps == 0 {
            column = first;
            continue;
        }
        let bit = steps.ilog2() as usize;
        let is_match = usize::from(row == 1 || table[at.saturating_sub(1)] >> bit & 1 == 1);
        matched[count] = [(first + bit) as u32, row as u32 - 1];
        (column, row, count) = (first + bit + 1 - is_match, row - 1, count + is_match);
    }
    matched.truncate(count);
    matched.shrink_to_fit();
    matched.reverse();
    Ok(matched)
}
