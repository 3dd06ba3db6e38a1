//! The symbols of pairs that are taken one by one, renumbered into as few bits as it pays to find.

use gpu_kernels::text::alphabet::{
    Dictionary, EnterSymbols, SURVEY_WORDS, Survey, SymbolRun, Translate,
};
use gpu_kernels::text::sequences::{self, Text};
use gpu_kernels::text::tuning::THREAD_ROWS;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::primitives::salt;
use crate::text::input::store::{Piece, Store};
use crate::text::tuning::{MOST_NUMBERS, NUMBERING_CELLS};

/// A bound on some symbols.
#[derive(Clone, Copy)]
pub struct Alphabet {
    /// If they are all stored as bytes: a bit for each byte that may occur.
    pub bytes: Option<[u32; 8]>,
    /// The bits that any of them needs: at least 8.
    pub bits: u32,
}

/// Two pieces, with their own symbols or with numbers for them. It must not outlive the pieces.
pub struct Numbered {
    pub views: [sequences::Store; 2],
    pub alphabet: Alphabet,
    _numbers: Vec<Buffer<u8>>,
}

impl Numbered {
    /// For work of so many `cells`, in pairs with up to so many `rows` and `columns`.
    pub fn new(
        device: &Device,
        pieces: [&Piece; 2],
        cells: f64,
        rows: u32,
        columns: u32,
    ) -> Result<Self> {
        let views = pieces.map(Piece::view);
        let are_bytes = views.iter().all(|view| view.width == 1);
        let as_stored = |alphabet| Self { views, alphabet, _numbers: Vec::new() };
        if are_bytes && rows <= THREAD_ROWS && columns <= 4 * THREAD_ROWS {
            // Pairs this short hardly gain from a small table.
            return Ok(as_stored(Alphabet { bytes: Some([u32::MAX; 8]), bits: 8 }));
        }
        let [a, b] = survey(device, pieces.map(|piece| &*piece.store))?;
        let alphabet = Alphabet {
            bytes: are_bytes.then(|| std::array::from_fn(|i| a[i] | b[i])),
            bits: bits_of(a[8] | b[8]),
        };
        let symbols: usize = views.iter().map(count_of).sum();
        if are_bytes || symbols == 0 || cells < NUMBERING_CELLS * symbols as f64 {
            return Ok(as_stored(alphabet));
        }
        match Self::number(device, views, symbols) {
            Err(error) if error.is_out_of_memory() => Ok(as_stored(alphabet)),
            numbered => Ok(numbered?.unwrap_or_else(|| as_stored(alphabet))),
        }
    }

    /// `None` if there are too many distinct symbols.
    fn number(
        device: &Device,
        mut views: [sequences::Store; 2],
        symbols: usize,
    ) -> Result<Option<Self>> {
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
        let symbols_of =
            |view: &sequences::Store| SymbolRun { bytes: view.bytes, width: view.width };
        for view in &views {
            // SAFETY: the view is a piece's, and the dictionary is new.
            unsafe {
                device.for_each(
                    count_of(view),
                    EnterSymbols { dictionary, symbols: symbols_of(view) },
                )
            }?;
        }
        let highest = highest.download()?[0];
        if highest > dictionary.most {
            return Ok(None);
        }
        let width = if highest < 256 { 1 } else { 4 };
        let mut buffers = Vec::new();
        for view in &mut views {
            let count = count_of(view);
            let symbols = symbols_of(view);
            let bytes = Buffer::unfilled(device, count * width as usize)?;
            *view = sequences::Store { bytes: bytes.span(), width, ..*view };
            // SAFETY: the dictionary has every symbol, and there is room for each one's number.
            unsafe {
                device
                    .for_each(count, Translate { dictionary, symbols, numbered: symbols_of(view) })
            }?;
            buffers.push(bytes);
        }
        let up_to_highest =
            |i: usize| !u32::MAX.unbounded_shl((highest + 1).saturating_sub(32 * i as u32));
        let alphabet = Alphabet {
            bytes: (width == 1).then(|| std::array::from_fn(up_to_highest)),
            bits: bits_of(highest),
        };
        Ok(Some(Self { views, alphabet, _numbers: buffers }))
    }

    /// One sequence of the `piece` that is on this `side`.
    pub fn text(&self, side: usize, piece: &Piece, index: usize) -> Text {
        self.views[side].between(piece.offsets()[index], piece.offsets()[index + 1])
    }
}

fn count_of(view: &sequences::Store) -> usize {
    view.bytes.len() / view.width as usize
}

fn bits_of(symbol: u32) -> u32 {
    (symbol | 255).ilog2() + 1
}

/// What occurs in each store. Both are surveyed in one wait, and only once.
fn survey(device: &Device, stores: [&Store; 2]) -> Result<[[u32; SURVEY_WORDS]; 2]> {
    if let [Some(a), Some(b)] = stores.map(|store| store.survey.get()) {
        return Ok([*a, *b]);
    }
    let seen = Buffer::zeroed(device, 2)?;
    let mut words = [[0; SURVEY_WORDS]; 2];
    let distinct = if std::ptr::eq(stores[0], stores[1]) { 1 } else { 2 };
    for (side, store) in
        stores.iter().enumerate().take(distinct).filter(|(_, store)| store.survey.get().is_none())
    {
        let (sequences::Store { bytes, width, .. }, seen) =
            (store.view(), seen.span().part(side, 1).cast());
        // Each item takes up to 32 words, as long as there are enough items to fill the device.
        let items = bytes.len().div_ceil(128).max(bytes.len().div_ceil(16).min(1 << 16));
        // SAFETY: the bytes are the store's, from the start of its buffer.
        unsafe { device.for_each(items, Survey { bytes, seen, items, width }) }?;
    }
    seen.download_into(&mut words)?;
    Ok([0, 1].map(|side| *stores[side].survey.get_or_init(|| words[side])))
}
