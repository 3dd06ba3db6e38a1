//! What a collection's symbols are, which decides the kernel.

/// A bound on the symbols of some sequences.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alphabet {
    /// If all the sequences are stored as bytes: a bit for each byte that occurs.
    bytes: Option<[u64; 4]>,
    /// No symbol has a bit set that is clear here.
    bits: u32,
}

impl Alphabet {
    pub const EMPTY: Self = Self { bytes: Some([0; 4]), bits: 255 };

    pub fn of_bytes(bytes: &[u8]) -> Self {
        // Stores alone, because setting bits would make each byte wait for the one before it.
        let mut seen = [false; 256];
        let (groups, rest) = bytes.as_chunks::<8>();
        groups
            .iter()
            .for_each(|group| group.iter().for_each(|&byte| seen[usize::from(byte)] = true));
        rest.iter().for_each(|&byte| seen[usize::from(byte)] = true);
        let word = |i: usize| {
            seen[i * 64..][..64].iter().rfold(0, |word, &bit| word << 1 | u64::from(bit))
        };
        Self { bytes: Some(std::array::from_fn(word)), ..Self::EMPTY }
    }

    pub fn of_words(words: &[u32]) -> Self {
        Self { bytes: None, bits: words.iter().fold(255, |bits, word| bits | word) }
    }

    pub fn union(self, other: Self) -> Self {
        let bytes = self.bytes.zip(other.bytes).map(|(a, b)| std::array::from_fn(|i| a[i] | b[i]));
        Self { bytes, bits: self.bits | other.bits }
    }

    /// The bits needed for any symbol: at least 8.
    pub fn symbol_bits(&self) -> u32 {
        u32::BITS - self.bits.leading_zeros()
    }

    /// If the sequences are stored as bytes: those that occur, in order.
    pub fn bytes(&self) -> Option<impl Iterator<Item = usize>> {
        self.bytes.map(|set| (0..256).filter(move |byte| set[byte / 64] >> (byte % 64) & 1 == 1))
    }
}
