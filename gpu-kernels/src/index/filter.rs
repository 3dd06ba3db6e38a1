//! Two quick tests that never reject a pair within so many edits.
//!
//! The first compares *parity sketches*, in which all that two sequences share cancels out. The second runs
//! the bit-vector algorithm down the diagonals of Ukkonen's band (Hyyrö, 2003), and stops at the first
//! edit too many.

use crate::text::Text;

/// The longest sequence that has a sketch, so that no thread works for long.
const LONGEST_SKETCHED: u32 = 1 << 12;
/// The most equal symbols that are skipped at the start of a pair.
const LONGEST_PREFIX: u32 = 1 << 10;
/// The most rows of a band that are run. A pair that gets so far passes.
const MOST_ROWS: u32 = 1 << 8;
/// The most edits whose band fits in a word.
const BAND_EDITS: u32 = 28;

/// The edits that a metric counts.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    /// Insertions, deletions and substitutions.
    Levenshtein,
    /// Those, and swaps of two neighbours.
    Osa,
    /// Insertions and deletions.
    Indel,
    /// Substitutions, and insertions or deletions at the end.
    Hamming,
}

/// Symbols fall into 32 classes, and so do trigrams. Each class has a bit that tells whether it occurs an odd
/// number of times. The low half, of symbols, suits large alphabets, and the high half small ones.
#[inline(always)]
pub unsafe fn sketch(text: Text) -> u64 {
    const SPREAD: u32 = 0x9E37_79B9;
    let mut symbols = 0_u32;
    let mut trigrams = 0_u32;
    let mut last = 0_u32;
    let mut last_two = 0_u32;
    for at in 0..text.len.min(LONGEST_SKETCHED) {
        let own = text.get(at).wrapping_mul(SPREAD);
        symbols ^= 1 << (own >> 27);
        trigrams ^= 1 << ((last_two.rotate_left(11) ^ own).wrapping_mul(SPREAD) >> 27);
        last_two = last.rotate_left(11) ^ own;
        last = own;
    }
    u64::from(trigrams) << 32 | u64::from(symbols)
}

/// The test of one query's sketch against those of its targets.
#[derive(Clone, Copy)]
pub struct SketchTest {
    sketch: u64,
    /// The most bits that may differ in each half.
    symbols: u32,
    trigrams: u32,
}

impl SketchTest {
    /// Whether a target with this sketch may be close enough.
    #[inline(always)]
    pub fn passes(&self, target: u64) -> bool {
        let differences = self.sketch ^ target;
        ((differences as u32).count_ones() <= self.symbols)
            & (((differences >> 32) as u32).count_ones() <= self.trigrams)
    }
}

impl Edits {
    /// The test for the targets within `most` edits of a query that has this `sketch` and `len`.
    #[inline(always)]
    pub fn sketch_test(self, sketch: u64, len: u32, most: u32) -> SketchTest {
        // Two sketches that are cut off may differ in more than their edits.
        let most = if len + most > LONGEST_SKETCHED { 32 } else { most };
        // Each edit removes and adds so many symbols and trigrams in all.
        let symbols = if self == Self::Indel { 1 } else { 2 };
        let trigrams = 4 + symbols + 2 * u32::from(self == Self::Osa);
        SketchTest { sketch, symbols: most * symbols, trigrams: most * trigrams }
    }

    /// Whether two sequences may be within `most` edits.
    #[inline(always)]
    pub unsafe fn may_be_within(self, a: Text, b: Text, most: u32) -> bool {
        let (longer, shorter) = if a.len >= b.len { (a, b) } else { (b, a) };
        let excess = longer.len - shorter.len;
        if excess > most || most > BAND_EDITS {
            return excess <= most;
        }
        // With the width as a constant, the loops below have no branch on it.
        match (longer.width, shorter.width) {
            (1, 1) => {
                self.run_band(Text::new(longer.bytes(), 1), Text::new(shorter.bytes(), 1), most)
            }
            _ => self.run_band(longer, shorter, most),
        }
    }

    #[inline(always)]
    unsafe fn run_band(self, longer: Text, shorter: Text, most: u32) -> bool {
        let excess = longer.len - shorter.len;
        let mut same = 0;
        while same < shorter.len.min(LONGEST_PREFIX) && longer.get(same) == shorter.get(same) {
            same += 1;
        }
        // A swap looks one diagonal further out on each side.
        let half_width = (most - excess) / 2 + u32::from(self == Self::Osa);
        let band = Band {
            columns: longer.part(same, longer.len - same),
            rows: shorter.part(same, (shorter.len - same).min(MOST_ROWS)),
            half_width: if self == Self::Hamming { 0 } else { half_width },
            excess,
        };
        match self {
            Self::Indel => band.indels_within(most),
            _ => band.edits_within(most, self == Self::Osa),
        }
    }
}

/// The diagonals of a table that matter, as the bits of a word. Each row moves the word one column on.
///
/// The distance never falls along the diagonal that ends in the table's last cell. So the first cell
/// there that exceeds a bound rules the pair out.
struct Band {
    columns: Text,
    rows: Text,
    /// The diagonals on either side of the two through the table's corners.
    half_width: u32,
    /// How much longer the columns are than all the rows.
    excess: u32,
}

impl Band {
    /// The bit of the diagonal that ends in the last cell.
    #[inline(always)]
    fn last_diagonal(&self) -> u32 {
        self.half_width + self.excess
    }

    /// The diagonals on which the symbol of `row` equals that of the column.
    #[inline(always)]
    unsafe fn matches(&self, row: u32) -> u32 {
        let symbol = self.rows.get(row);
        let end = self.columns.len.min(row + self.last_diagonal() + 1);
        let mut matches = 0;
        for column in row.saturating_sub(self.half_width)..end {
            matches |=
                u32::from(self.columns.get(column) == symbol) << (column + self.half_width - row);
        }
        matches
    }

    #[inline(always)]
    unsafe fn edits_within(&self, most: u32, has_swaps: bool) -> bool {
        let mut rises = u32::MAX << self.half_width;
        let mut falls = !rises;
        let mut last_matches = 0;
        // The diagonals on which the distance stayed the same.
        let mut level = 0_u32;
        let mut distance = self.excess;
        for row in 0..self.rows.len {
            let matches = self.matches(row);
            let swaps = !level & matches << 1 & last_matches >> 1;
            level = (matches & rises).wrapping_add(rises) ^ rises | matches | falls | swaps;
            distance += !level >> self.last_diagonal() & 1;
            if distance > most {
                return false;
            }
            let above = falls | !(level | rises);
            rises = level & rises | !(level >> 1 | above);
            falls = level >> 1 & above;
            last_matches = if has_swaps { matches } else { 0 };
        }
        true
    }

    #[inline(always)]
    unsafe fn indels_within(&self, most: u32) -> bool {
        // As in the LCS scorer, a zero is a column at which the common subsequence grows.
        let mut vector = u32::MAX;
        let mut left_behind = 0;
        let up_to_last = u32::MAX >> (31 - self.last_diagonal());
        for row in 0..self.rows.len {
            let taken = vector & self.matches(row);
            vector = vector.wrapping_add(taken) | vector & !taken;
            let common = left_behind + (!vector & up_to_last).count_ones();
            if self.excess + 2 * (row + 1 - common) > most {
                return false;
            }
            left_behind += !vector & 1;
            vector = vector >> 1 | 1 << 31;
        }
        true
    }
}
