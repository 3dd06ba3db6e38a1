//! From the kernels' events to hits.

use std::collections::{HashMap, HashSet};

use gpu_kernels::align::TextPair;
use gpu_kernels::find::verify::{EventKind, Haystack};
use gpu_kernels::scorers::levenshtein::Levenshtein;
use gpu_kernels::text::Text;
use rayon::prelude::*;

use super::dna;
use super::events::Events;
use super::patterns::Patterns;
use crate::align::Alignment;
use crate::text::input::TextMemory;
use crate::text::{Matching, Piece, View};
use crate::{Result, reserve};

/// Which strand of DNA has a hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Strand {
    /// The text has the pattern.
    Forward,
    /// The text has the pattern's reverse complement.
    Reverse,
}

/// A place where a text has a pattern. Positions count symbols from the text's start, on either strand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hit {
    /// The index of the pattern.
    pub pattern: usize,
    /// The index of the text.
    pub text: usize,
    /// The first position of the longest stretch that has this end and this distance.
    pub start: usize,
    /// The position after its last symbol.
    pub end: usize,
    /// Its Levenshtein distance to the pattern.
    pub distance: u32,
    /// Its strand.
    pub strand: Strand,
    /// If it was asked for: from that stretch to the pattern, or to its reverse complement, as in SAM.
    pub alignment: Option<Box<Alignment<'static>>>,
}

/// What is carried from one window to the next.
pub(super) struct Collector<'a> {
    patterns: &'a Patterns,
    /// The patterns whose last event opened a plateau.
    open: HashSet<u32>,
    /// The best hit so far of each pattern, in the latest text that has any.
    best: HashMap<usize, Hit>,
    best_text: usize,
}

impl<'a> Collector<'a> {
    pub fn new(patterns: &'a Patterns) -> Self {
        Self { patterns, open: HashSet::new(), best: HashMap::new(), best_text: 0 }
    }

    /// The hits that are certain after the next window of `piece`, in order.
    pub fn take(
        &mut self,
        piece: &Piece,
        haystack: &Haystack,
        Events { mut keys, mut events }: Events,
    ) -> Result<Vec<Hit>> {
        let mut count = 0;
        for at in 0..keys.len() {
            let (_, pattern) = haystack.unpack(keys[at]);
            let is_hit = match events[at].kind {
                EventKind::Minimum => true,
                EventKind::Opens => false,
                EventKind::Closes => self.open.contains(&pattern),
            };
            if events[at].kind == EventKind::Opens {
                self.open.insert(pattern);
            } else if !self.open.is_empty() {
                self.open.remove(&pattern);
            }
            keys[count] = keys[at];
            events[count] = events[at];
            count += usize::from(is_hit);
        }
        let offsets = piece.offsets();
        let strands = self.patterns.options.strands();
        let hits = reserve::from_fn(count, |at| {
            let (end, pattern) = haystack.unpack(keys[at]);
            let text = offsets.partition_point(|&start| start - offsets[0] < end.into()) - 1;
            let end = (offsets[0] + u64::from(end) - offsets[text]) as usize;
            Hit {
                pattern: pattern as usize / strands,
                text: piece.range.start + text,
                start: end - events[at].len as usize,
                end,
                distance: events[at].distance.into(),
                strand: if (pattern as usize).is_multiple_of(strands) {
                    Strand::Forward
                } else {
                    Strand::Reverse
                },
                alignment: None,
            }
        })?;
        if !self.patterns.options.best_only {
            return Ok(hits);
        }
        let mut certain = reserve::with_capacity(hits.len() + self.best.len())?;
        for hit in hits {
            if std::mem::replace(&mut self.best_text, hit.text) != hit.text {
                self.flush(&mut certain)?;
            }
            reserve::entry(&mut self.best)?;
            if self.best.get(&hit.pattern).is_none_or(|best| hit.distance < best.distance) {
                self.best.insert(hit.pattern, hit);
            }
        }
        Ok(certain)
    }

    /// Appends the hits that wait for the end of their text.
    pub fn flush(&mut self, hits: &mut Vec<Hit>) -> Result<()> {
        let first = hits.len();
        reserve::additional(hits, self.best.len())?;
        hits.extend(self.best.drain().map(|entry| entry.1));
        // Draining takes time for the capacity, which one text with many patterns must not leave to all others.
        self.best.shrink_to(64);
        hits[first..].sort_unstable_by_key(|hit| (hit.end, hit.pattern, hit.strand));
        Ok(())
    }

    /// Gives each hit its alignment. The `texts` are on the host.
    pub fn align(&self, texts: &View, hits: &mut [Hit]) -> Result<()> {
        let options = self.patterns.options;
        hits.par_chunk_by_mut(|a, b| a.text == b.text).try_for_each(|hits| {
            let memory = &mut TextMemory::default();
            let text = texts.text(hits[0].text, memory)?;
            let matching = if options.iupac { Matching::Overlap } else { Matching::Equal };
            hits.par_iter_mut().with_min_len(64).try_for_each(|hit| {
                let pattern =
                    self.patterns.get(hit.pattern * options.strands() + hit.strand as usize);
                // SAFETY: the text is in host memory, and borrowed.
                let symbol = |at: usize| unsafe { text.get(at as u32) };
                let coded = |at| if options.iupac { dna::bases(symbol(at)) } else { symbol(at) };
                let stretch = Vec::from_iter((hit.start..hit.end).map(coded));
                let pair = TextPair { a: Text::of(&stretch), b: Text::of(pattern) };
                // SAFETY: both are in host memory, and borrowed.
                let alignment = unsafe { Alignment::on_host::<Levenshtein>(pair, matching) }?;
                hit.alignment = Some(Box::new(alignment));
                Ok(())
            })
        })
    }
}
