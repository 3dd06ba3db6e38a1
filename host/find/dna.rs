//! The IUPAC codes of nucleotides (Cornish-Bowden, 1985).

/// The letter of each set of bases. A, C, G and T are its bits, from the lowest.
const LETTERS: &[u8; 16] = b"-ACMGRSVTWYHKDBN";
/// The set of all four.
pub const ANY: u32 = 15;

/// The set of bases that a letter of either case stands for, or 0 if it is no code. U is T.
pub fn bases(symbol: u32) -> u32 {
    let letter = match u8::try_from(symbol).map(|byte| byte.to_ascii_uppercase()) {
        Ok(b'U') => b'T',
        letter => letter.unwrap_or(0),
    };
    LETTERS.iter().position(|&own| own == letter).unwrap_or(0) as u32
}

/// The code of the bases that pair with those of a code, in the same case. A pairs with U if the sequence `is_rna`.
pub fn complement(symbol: u32, is_rna: bool) -> u32 {
    let letter = match LETTERS[(bases(symbol).reverse_bits() >> 28) as usize] {
        b'T' if is_rna => b'U',
        letter => letter,
    };
    u32::from(if (symbol as u8).is_ascii_lowercase() {
        letter.to_ascii_lowercase()
    } else {
        letter
    })
}
