//! The symbols of pairs that are taken one by one, renumbered into as few bits as it pays to find.

use gpu_kernels::text;
use gpu_kernels::text::alphabet::{Dictionary, EnterSymbols, SURVEY_WORDS, Survey, Translate};
use gpu_kernels::text::tuning::THREAD_ROWS;
use gpu_kernels::text::{Text, low_bits};

use crate::error::optional;
use crate::primitives::salt;
use crate::text::input::{Piece, Store};
use crate::text::tuning::{MOST_NUMBERS, NUMBERING_CELLS};
use crate::text::verify::BatchSize;
use crate::{Buffer, Device, Result};

/// A bound on some symbols.
#[derive(Clone, Copy)]
pub struct Alphabet {
    /// If they are all stored as bytes: a bit for each byte that may occur.
    pub bytes: Option<[u32; 8]>,
    /// The bits that any of them needs: at least 8.
    pub bits: u32,
}

/// Two pieces, with their own symbols or with numbers for them.
pub struct Numbered<'a> {
    pieces: [&'a Piece; 2],
    pub views: [text::Store; 2],
    pub alphabet: Alphabet,
    numbers: Vec<Buffer<u8>>,
}

impl<'a> Numbered<'a> {
    /// For work of this `size`.
    pub fn new(device: &Device, pieces: [&'a Piece; 2], size: BatchSize) -> Result<Self> {
        let views = pieces.map(Piece::view);
        let are_bytes = views.iter().all(|view| view.width == 1);
        let as_stored = |alphabet| Self { pieces, views, alphabet, numbers: Vec::new() };
        let [a, b] = size.longest;
        // Short pairs hardly gain from a small table, and the CPU has no use for one.
        let are_short = a.min(b) <= THREAD_ROWS && a.max(b) <= 4 * THREAD_ROWS;
        if are_bytes && are_short || device.engine().is_cpu() {
            return Ok(as_stored(Alphabet { bytes: Some([u32::MAX; 8]), bits: 8 }));
        }
        let [a, b] = survey(device, pieces.map(|piece| &*piece.store))?;
        let bytes = are_bytes.then(|| std::array::from_fn(|i| a[i] | b[i]));
        let alphabet = Alphabet { bytes, bits: bits_of(a[8] | b[8]) };
        let symbols: usize = views.iter().map(count_of).sum();
        if are_bytes || symbols == 0 || size.cells < NUMBERING_CELLS * symbols as f64 {
            return Ok(as_stored(alphabet));
        }
        Ok(optional(as_stored(alphabet).number(device, symbols))?.unwrap_or(as_stored(alphabet)))
    }

    /// Numbers its `symbols`, unless too many are distinct.
    fn number(mut self, device: &Device, symbols: usize) -> Result<Self> {
        let most = symbols.min(MOST_NUMBERS as usize);
        let slots = (2 * most + 1).next_power_of_two();
        let held = Buffer::zeroed(device, slots)?;
        let numbers = Buffer::unfilled(device, slots)?;
        let highest = Buffer::zeroed(device, 1)?;
        let dictionary = Dictionary {
            symbols: held.span(),
            numbers: numbers.span(),
            highest: highest.span(),
            most: most as u32,
            salt: salt() as u32 | 1,
        };
        for symbols in self.views {
            // SAFETY: the symbols are a piece's, and the dictionary is new.
            unsafe { device.for_each(count_of(&symbols), EnterSymbols { dictionary, symbols }) }?;
        }
        let highest = highest.download()?[0];
        if highest > dictionary.most {
            return Ok(self);
        }
        let width = if highest < 256 { 1 } else { 4 };
        for view in &mut self.views {
            let symbols = *view;
            let bytes = Buffer::unfilled(device, count_of(view) * width as usize)?;
            *view = text::Store { bytes: bytes.span(), width, ..symbols };
            let translate = Translate { dictionary, symbols, numbered: *view };
            // SAFETY: the dictionary has every symbol, and there is room for each one's number.
            unsafe { device.for_each(count_of(view), translate) }?;
            self.numbers.push(bytes);
        }
        let in_use = |i: usize| low_bits((highest + 1).saturating_sub(32 * i as u32));
        let bytes = (width == 1).then(|| std::array::from_fn(in_use));
        Ok(Self { alphabet: Alphabet { bytes, bits: bits_of(highest) }, ..self })
    }

    /// One sequence of the piece on this `side`.
    pub fn text(&self, side: usize, index: usize) -> Text {
        self.pieces[side].text(self.views[side], index as u32)
    }
}

fn count_of(view: &text::Store) -> usize {
    view.bytes.len() / view.width as usize
}

fn bits_of(symbol: u32) -> u32 {
    (symbol | 255).ilog2() + 1
}

/// What occurs in each store. Both are surveyed in one wait, and only once.
fn survey(device: &Device, stores: [&Store; 2]) -> Result<[[u32; SURVEY_WORDS]; 2]> {
    if let [Some(a), Some(b)] = stores.map(|store| store.kept.survey.get()) {
        return Ok([*a, *b]);
    }
    let seen = Buffer::zeroed(device, 2)?;
    let mut words = [[0; SURVEY_WORDS]; 2];
    let distinct = if std::ptr::eq(stores[0], stores[1]) { 1 } else { 2 };
    for side in (0..distinct).filter(|&side| stores[side].kept.survey.get().is_none()) {
        let text::Store { bytes, width, .. } = stores[side].view();
        let seen = seen.span().part(side, 1).cast();
        // Each item takes up to 32 words, as long as there are enough items to fill the device.
        let items = bytes.len().div_ceil(128).max(bytes.len().div_ceil(16).min(1 << 16));
        // SAFETY: the bytes are the store's, from the start of its buffer.
        unsafe { device.for_each(items, Survey { bytes, seen, items, width }) }?;
    }
    seen.download_into(&mut words)?;
    Ok([0, 1].map(|side| *stores[side].kept.survey.get_or_init(|| words[side])))
}
