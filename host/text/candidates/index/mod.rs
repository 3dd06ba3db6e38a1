//! The exact index as a source of candidates. [`gpu_kernels::index`] has the method.
//!
//! `plan` is what a search holds. The `planner` decides whether an index pays, by a `trial` on a `sample`.
//! `bound` turns a threshold into edits, and
//! `scheme` those into signatures and probes. This file builds the index, and `probing` searches it,
//! with some steps done differently `on_cpu`.

mod bound;
mod on_cpu;
mod plan;
mod planner;
mod probing;
mod sample;
mod scheme;
mod trial;

use gpu_kernels::index::build::{
    Buckets, FillEntries, FindStarts, ITEM_BUCKETS, WriteEntries, WriteSketches,
};
use gpu_kernels::index::signature::IndexedTexts;
use scheme::Scheme;

use crate::primitives::Scanner;
use crate::text::input::Piece;
use crate::{Buffer, Device, Result};
pub(crate) use plan::{IndexPlan, KeptIndex};
pub use planner::IndexChoice;

/// The most entries. Their numbers are `u32`.
const MOST_ENTRIES: usize = 1 << 31;

/// A piece with what the index reads beside it.
struct IndexedPiece {
    header: u32,
    /// The blocking keys, or none.
    keys: Buffer<u32>,
}

impl IndexedPiece {
    /// `keys` are those of the whole collection.
    fn new(device: &Device, piece: &Piece, header: u32, keys: Option<&[u32]>) -> Result<Self> {
        let keys = keys.map_or(&[][..], |keys| &keys[piece.range.clone()]);
        Ok(Self { header, keys: Buffer::upload(device, keys)? })
    }

    fn view(&self, piece: &Piece) -> IndexedTexts {
        IndexedTexts { store: piece.view(), header: self.header, keys: self.keys.span() }
    }

    fn sketches(&self, piece: &Piece) -> Result<Buffer<u64>> {
        let sketches = Buffer::unfilled(self.keys.device(), piece.range.len())?;
        let write = WriteSketches { texts: self.view(piece), sketches: sketches.span() };
        // SAFETY: the piece is on the device, and there is a sketch for each of its sequences.
        unsafe { self.keys.device().for_each(sketches.len(), write) }.map(|()| sketches)
    }
}

/// The index of one piece of targets. It does not keep the piece alive.
struct Index {
    scheme: Scheme,
    piece: IndexedPiece,
    starts: Buffer<u32>,
    targets: Buffer<u32>,
    sketches: Buffer<u64>,
}

impl Index {
    /// The `scheme` has a class for every length in `piece`.
    fn new(device: &Device, scheme: Scheme, piece: &Piece, indexed: IndexedPiece) -> Result<Self> {
        let (classes, signatures) = scheme.signatures();
        let most: usize =
            classes.iter().map(|(class, targets)| class.count as usize * targets).sum();
        if most > MOST_ENTRIES {
            // The search then takes smaller pages.
            return Err(device.out_of_memory(32 * most));
        }
        let classes = Buffer::upload(device, &Vec::from_iter(classes.iter().map(|class| class.0)))?;
        let signatures = Buffer::upload(device, &signatures)?;
        let mut index = Self {
            scheme,
            piece: indexed,
            starts: Buffer::unfilled(device, most + 1)?,
            targets: Buffer::empty(device),
            sketches: Buffer::empty(device),
        };
        let buckets = Buffer::unfilled(device, most)?;
        let targets = Buffer::unfilled(device, most)?;
        let write = WriteEntries {
            texts: index.piece.view(piece),
            classes: classes.span(),
            signatures: signatures.span(),
            index: index.view(),
            buckets: buckets.span(),
            targets: targets.span(),
        };
        // SAFETY: all is live, and there are elements for the entries of every target.
        let entries = unsafe { Scanner::new(device)?.total(piece.range.len(), write) }?;
        let mut buckets = buckets.truncate(entries);
        let mut targets = targets.truncate(entries);
        device.sort(&mut buckets, &mut targets, most.next_power_of_two().ilog2())?;

        let find = FindStarts { buckets: buckets.span(), starts: index.starts.span() };
        // SAFETY: the buckets are sorted.
        unsafe { device.for_each(index.starts.len().div_ceil(ITEM_BUCKETS), find) }?;
        drop(buckets);
        index.targets = Buffer::unfilled(device, entries)?;
        index.sketches = Buffer::unfilled(device, entries)?;
        let sketches = index.piece.sketches(piece)?;
        let fill =
            FillEntries { targets: targets.span(), sketches: sketches.span(), index: index.view() };
        // SAFETY: the index has an element for each entry, and each target a sketch.
        unsafe { device.for_each(entries, fill) }?;
        // The next reader may be on another queue.
        device.queue().synchronize().map(|()| index)
    }

    fn view(&self) -> Buckets {
        Buckets {
            starts: self.starts.span(),
            targets: self.targets.span(),
            sketches: self.sketches.span(),
        }
    }
}
