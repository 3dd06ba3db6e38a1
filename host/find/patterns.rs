//! Checking patterns, and making their tables of match masks.

use gpu_kernels::find::patterns::{self as kernel, GROUP, GroupMasks, Pattern};

use super::dna;
use super::finder::Options;
use crate::error::check_limit;
use crate::text::View;
use crate::{Buffer, Device, Error, Result, reserve};

/// The most symbols in a pattern: 65,536.
pub const MAX_PATTERN_LEN: usize = 1 << 16;
/// The most symbols in all the patterns of one search, on both strands.
const MOST_SYMBOLS: usize = 1 << 30;

/// The patterns as they are searched for. With both strands, each is followed by its reverse complement.
pub(super) struct Patterns {
    /// Their symbols, end to end. With IUPAC codes, each is a set of bases.
    symbols: Vec<u32>,
    starts: Vec<usize>,
    pub options: Options,
    pub longest: u32,
}

/// Their tables on a device.
pub(super) struct MaskTables {
    patterns: Buffer<Pattern>,
    codes: Buffer<u16>,
    masks: Buffer<u32>,
    last_masks: Buffer<GroupMasks>,
    code_count: u32,
    edits: u32,
}

impl Patterns {
    pub fn new(given: &View, options: Options) -> Result<Self> {
        let longest = given.lengths.longest;
        let total = given.lengths.total() as usize * options.strands();
        check_limit("the length of a pattern", longest as usize, MAX_PATTERN_LEN)?;
        check_limit("the number of symbols in all patterns", total, MOST_SYMBOLS)?;
        let given = given.to_host()?;
        let mut symbols: Vec<u32> = reserve::with_capacity(total)?;
        let mut starts = reserve::with_capacity(given.count() * options.strands() + 1)?;
        for index in 0..given.count() {
            let len = given.len_of(index) as usize;
            let start = symbols.len();
            starts.push(start);
            symbols.resize(start + len, 0);
            given.raw_at(index, &mut Vec::new())?.widen(len, 0, &mut symbols[start..]);
            check(index, &symbols[start..], options)?;
            if options.both_strands {
                let has = |letters: &[u8]| {
                    symbols[start..].iter().any(|&symbol| letters.contains(&(symbol as u8)))
                };
                let is_rna = has(b"Uu") && !has(b"Tt");
                starts.push(start + len);
                symbols.extend_from_within(start..);
                symbols[start + len..].reverse();
                symbols[start + len..]
                    .iter_mut()
                    .for_each(|symbol| *symbol = dna::complement(*symbol, is_rna));
            }
        }
        starts.push(symbols.len());
        if options.iupac {
            symbols.iter_mut().for_each(|symbol| *symbol = dna::bases(*symbol));
        }
        Ok(Self { symbols, starts, options, longest })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, index: usize) -> &[u32] {
        &self.symbols[self.starts[index]..self.starts[index + 1]]
    }

    /// For each byte of a symbol, the code of each of its values; and the number of codes.
    fn codes(&self) -> (Vec<u16>, usize) {
        if self.options.iupac {
            return ((0..256).map(|byte| dna::bases(byte) as u16).collect(), 16);
        }
        let bytes = if self.symbols.iter().all(|&symbol| symbol < 256) { 1 } else { 4 };
        let mut codes = vec![0; 256 * bytes];
        for symbol in &self.symbols {
            (0..bytes)
                .for_each(|byte| codes[256 * byte + usize::from(symbol.to_le_bytes()[byte])] = 1);
        }
        let used = codes
            .iter_mut()
            .filter(|code| **code != 0)
            .zip(1..)
            .map(|(code, number)| *code = number)
            .count();
        (codes, used + 1)
    }

    pub fn upload(&self, device: &Device) -> Result<MaskTables> {
        let (codes, code_count) = self.codes();
        let mut patterns = reserve::with_capacity(self.count())?;
        let mut masks = Vec::new();
        let mut last_masks =
            reserve::filled(self.count().div_ceil(GROUP) * code_count, GroupMasks([0; GROUP]))?;
        for index in 0..self.count() {
            let symbols = self.get(index);
            let first = masks.len();
            let pattern =
                Pattern { first_word: (first / code_count) as u32, len: symbols.len() as u32 };
            let words = pattern.words() as usize;
            reserve::extend_with(&mut masks, words * code_count, |_| 0)?;
            masks[first..first + code_count].fill(!(u32::MAX << pattern.spare()));
            for (column, &symbol) in (pattern.spare() as usize..).zip(symbols) {
                let mut enter = |code: usize| {
                    masks[first + column / 32 * code_count + code] |= 1 << (column % 32)
                };
                match self.options.iupac {
                    true => (1..16).filter(|&set| set as u32 & symbol != 0).for_each(&mut enter),
                    false => (codes.chunks(256).zip(symbol.to_le_bytes()))
                        .for_each(|(codes, byte)| enter(codes[usize::from(byte)].into())),
                }
            }
            let last = &masks[first + (words - 1) * code_count..];
            for (group, &mask) in last_masks[index / GROUP * code_count..].iter_mut().zip(last) {
                group.0[index % GROUP] = mask;
            }
            patterns.push(pattern);
        }
        Ok(MaskTables {
            patterns: Buffer::upload(device, &patterns)?,
            codes: Buffer::upload(device, &codes)?,
            masks: Buffer::upload(device, &masks)?,
            last_masks: Buffer::upload(device, &last_masks)?,
            code_count: code_count as u32,
            edits: self.options.max_edits,
        })
    }
}

impl MaskTables {
    pub fn view(&self) -> kernel::Patterns {
        kernel::Patterns {
            patterns: self.patterns.span(),
            codes: self.codes.span(),
            masks: self.masks.span(),
            last_masks: self.last_masks.span(),
            code_count: self.code_count,
            edits: self.edits,
        }
    }
}

/// Refuses a pattern that is no DNA where it must be, or that would match everywhere.
fn check(index: usize, symbols: &[u32], options: Options) -> Result<()> {
    let Options { max_edits, iupac, both_strands, .. } = options;
    if let Some(at) =
        symbols.iter().position(|&symbol| (iupac || both_strands) && dna::bases(symbol) == 0)
    {
        let shown = char::from_u32(symbols[at]).unwrap_or(char::REPLACEMENT_CHARACTER);
        let need = if iupac { "IUPAC codes need" } else { "a reverse strand needs" };
        return Err(Error::invalid(format!(
            "pattern {index} has {shown:?} at position {at}, but {need} letters of DNA or RNA"
        )));
    }
    let telling =
        symbols.iter().filter(|&&symbol| !iupac || dna::bases(symbol) != dna::ANY).count();
    let besides = if telling < symbols.len() { " besides N" } else { "" };
    match telling {
        _ if telling > max_edits as usize => Ok(()),
        0 => Err(Error::invalid(format!(
            "pattern {index} has no symbols{besides}, so it would match everywhere"
        ))),
        _ => Err(Error::invalid(format!(
            "pattern {index} has {telling} symbols{besides}, so it would match everywhere within {max_edits} edits: \
             allow fewer than {telling}"
        ))),
    }
}
