//! Sequences in device memory.

use crate::device::{Span, unroll};
use crate::primitives::each::ForEach;

/// One sequence, of bytes or of 32-bit symbols.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Text {
    start: *const u8,
    /// The number of symbols.
    pub len: u32,
    /// Bytes in a symbol: 1 or 4.
    pub width: u32,
}

// SAFETY: as for `Span`.
unsafe impl Send for Text {}
// SAFETY: as for `Span`.
unsafe impl Sync for Text {}

impl Text {
    /// The symbols of `width` bytes each in `bytes`, which is aligned for them.
    #[inline(always)]
    pub fn new(bytes: Span<u8>, width: u32) -> Self {
        Self { start: bytes.start(), len: (bytes.len() >> (width / 2)) as u32, width }
    }

    /// Some 32-bit symbols in host memory.
    #[inline(always)]
    pub fn of(symbols: &[u32]) -> Self {
        Self::new(Span::of(symbols).cast(), 4)
    }

    /// The memory of the symbols.
    #[inline(always)]
    pub fn bytes(self) -> Span<u8> {
        Span::new(self.start.cast_mut(), self.len as usize * self.width as usize)
    }

    /// The `len` symbols from position `from`.
    #[inline(always)]
    pub fn part(self, from: u32, len: u32) -> Self {
        let width = self.width as usize;
        Self::new(self.bytes().part(from as usize * width, len as usize * width), self.width)
    }

    /// The symbol at position `i`.
    #[inline(always)]
    pub unsafe fn get(self, i: u32) -> u32 {
        if self.width == 1 { self.byte(i) } else { self.bytes().cast::<u32>().get(i as usize) }
    }

    /// The low `G` bytes of the four symbols from position `i`: word `g` has byte `g` of each. Those
    /// past the end are arbitrary. The text is not empty, and its memory is made of whole words.
    #[inline(always)]
    pub unsafe fn quad<const G: usize>(self, i: u32) -> [u32; G] {
        let mut quad = [0; G];
        if self.width == 1 {
            let address = |at: u32| self.start.add(at.min(self.len - 1) as usize);
            let word = |at: u32| address(at).map_addr(|at| at & !3).cast::<u32>().read();
            let shift = (self.start.addr() as u32).wrapping_add(i) % 4 * 8;
            quad[0] = ((u64::from(word(i + 4)) << 32 | u64::from(word(i))) >> shift) as u32;
        } else {
            unroll!(4: j < 4 => {
                let symbol = self.bytes().cast::<u32>().get((i + j as u32).min(self.len - 1) as usize);
                unroll!(4: g < G => { quad[g] |= (symbol >> (8 * g) & 255) << (8 * j) });
            });
        }
        quad
    }

    /// The eight bytes from position `i` of a text of bytes, lowest first. Those past the end are arbitrary. The
    /// text has that position, and its memory is made of whole aligned groups of eight.
    #[inline(always)]
    pub unsafe fn eight(self, i: u32) -> u64 {
        let group =
            |at: u32| self.start.add(at as usize).map_addr(|at| at & !7).cast::<u64>().read();
        let shift = (self.start.addr() as u32).wrapping_add(i) % 8 * 8;
        group(i) >> shift | group((i + 7).min(self.len - 1)) << 1 << (63 - shift)
    }

    /// The 32 bytes from position `i` of a text of bytes, which has 8 more after them.
    #[inline(always)]
    pub unsafe fn thirty_two(self, i: u32) -> [u64; 4] {
        let first = self.start.add(i as usize);
        let group = |nth: usize| first.map_addr(|at| at & !7).cast::<u64>().add(nth).read();
        let [a, b, c, d, e] = [group(0), group(1), group(2), group(3), group(4)];
        let shift = first.addr() as u32 % 8 * 8;
        let joined = |low: u64, high: u64| low >> shift | high << 1 << (63 - shift);
        [joined(a, b), joined(b, c), joined(c, d), joined(d, e)]
    }

    /// The symbol at position `i` of a text of bytes.
    #[inline(always)]
    pub unsafe fn byte(self, i: u32) -> u32 {
        debug_assert_eq!(self.width, 1);
        self.bytes().get(i as usize).into()
    }
}

/// Reads a text in order, eight aligned bytes at a time. A warp whose lanes read different texts
/// pays for each load as for 32. The text's memory is made of whole such groups.
pub struct TextReader {
    text: Text,
    group: u64,
}

impl TextReader {
    /// A reader that is ready for position 0, which the text has.
    #[inline(always)]
    pub unsafe fn new(text: Text) -> Self {
        Self { text, group: text.start.map_addr(|at| at & !7).cast::<u64>().read() }
    }

    #[inline(always)]
    fn address(&self, i: u32) -> *const u8 {
        self.text.start.wrapping_add((i * self.text.width) as usize)
    }

    /// The symbol at position `i`, or any symbol past the end. Positions must come in order: each call
    /// starts the load for the next, without waiting for it.
    #[inline(always)]
    pub unsafe fn take(&mut self, i: u32) -> u32 {
        let symbol = (self.group >> (self.address(i).addr() % 8 * 8)) as u32;
        if i + 1 < self.text.len && self.address(i + 1).addr().is_multiple_of(8) {
            self.group = self.address(i + 1).cast::<u64>().read();
        }
        if self.text.width == 1 { symbol & 255 } else { symbol }
    }
}

/// Sequences stored end to end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Store {
    /// The symbols.
    pub bytes: Span<u8>,
    /// Where each sequence starts, in symbols, and then where the last one ends.
    pub offsets: Span<u64>,
    /// The offset of the first of `bytes`.
    pub base: u64,
    /// Bytes in a symbol: 1 or 4.
    pub width: u32,
}

impl Store {
    /// The symbols from offset `start` to offset `end`.
    #[inline(always)]
    pub fn between(&self, start: u64, end: u64) -> Text {
        let bytes = |symbols: u64| symbols as usize * self.width as usize;
        Text::new(self.bytes.part(bytes(start - self.base), bytes(end - start)), self.width)
    }

    /// One sequence.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> Text {
        self.between(self.offsets.get(index), self.offsets.get(index + 1))
    }

    /// Symbol `i` of them all.
    #[inline(always)]
    pub unsafe fn symbol(&self, i: usize) -> u32 {
        if self.width == 1 { self.bytes.get(i).into() } else { self.bytes.cast().get(i) }
    }

    /// Writes that symbol, which fits.
    #[inline(always)]
    pub unsafe fn set_symbol(&self, i: usize, code: u32) {
        if self.width == 1 { self.bytes.set(i, code as u8) } else { self.bytes.cast().set(i, code) }
    }
}

/// Some of a collection's sequences, in an order of their own. The kernels that compare them take
/// the shortest first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ordered {
    /// The collection.
    pub sequences: Store,
    /// Their indices in it.
    pub order: Span<u32>,
}

impl Ordered {
    /// The index and the text of the sequence at a position in the order.
    #[inline(always)]
    pub unsafe fn get(&self, position: u32) -> (u32, Text) {
        let index = self.order.get(position as usize);
        (index, self.sequences.get(index as usize))
    }
}

/// Copies chosen sequences into a new store of the same width. It has an item for each symbol.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GatherTexts {
    /// The sequences, in the order in which they are wanted.
    pub from: Ordered,
    /// Their copies.
    pub to: Store,
}

impl ForEach for GatherTexts {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Store { offsets, base, .. } = self.to;
        let at = base + i as u64;
        let position = offsets.partition_point(|start| start <= at) - 1;
        let symbol = self.from.get(position as u32).1.get((at - offsets.get(position)) as u32);
        self.to.set_symbol(i, symbol);
    }
}
