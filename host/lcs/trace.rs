//! Tracing a subsequence back through a small table that is stored whole.

use gpu_kernels::device::carry::Carries;
use gpu_kernels::lcs::Lcs;
use gpu_kernels::text::scorer::Recurrence;
use gpu_kernels::text::sequences::Text;

use crate::text::{Masks, with_symbols};

/// The matched `(column, row)` positions of one longest common subsequence, ascending. The texts
/// are in host memory.
pub unsafe fn trace(columns: Text, rows: Text) -> Vec<(u32, u32)> {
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
            for (row, carry) in (0..).zip(&mut carried) {
                let mut carries = Carries::new([*carry << 31, 0]);
                Lcs::step(&mut v, masks.of(rows.get(row)), None, &mut carries);
                *carry = carries.outgoing[0];
                table.push(v[0][0]);
            }
        });
    }

    let steps_up = |column: u32, row: u32| {
        table[column as usize / 64 * height + row as usize] >> (column % 64) & 1 == 0
    };
    let (mut column, mut row, mut matched) = (columns.len, rows.len, Vec::new());
    while column > 0 && row > 0 {
        if !steps_up(column - 1, row - 1) {
            column -= 1;
        } else if row > 1 && steps_up(column - 1, row - 2) {
            row -= 1;
        } else {
            (column, row) = (column - 1, row - 1);
            matched.push((column, row));
        }
    }
    matched.reverse();
    matched
}
