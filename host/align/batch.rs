//! The alignments of many pairs.

use std::fmt;
use std::sync::Arc;

use super::{Alignment, Counts};
use crate::text::{Candidates, Lengths, Scoring, Search, Traced};
use crate::{Device, Error, Result};

/// The alignments of some pairs, in their order. They take 4 bytes for each edit, and 12 for each pair.
#[derive(Clone)]
pub struct Alignments {
    /// Each piece, with the number of its first pair.
    pieces: Vec<(usize, Traced)>,
    /// Those of each pair's `a`.
    lengths: Arc<Lengths>,
}

impl Alignments {
    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.lengths.count()
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The alignment of one pair, or `None` past the last.
    pub fn get(&self, index: usize) -> Option<Alignment<'_>> {
        (index < self.len()).then(|| self.at(index))
    }

    /// Each alignment.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Alignment<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// The steps of each kind in them all.
    pub fn counts(&self) -> Counts {
        self.iter().map(|alignment| alignment.counts()).sum()
    }

    fn at(&self, index: usize) -> Alignment<'_> {
        let (first, Traced { starts, entries }) =
            &self.pieces[self.pieces.partition_point(|piece| piece.0 <= index) - 1];
        let own = starts[index - first] as usize..starts[index - first + 1] as usize;
        Alignment { entries: entries[own].into(), a_len: self.lengths.len_of(index) }
    }
}

impl fmt::Debug for Alignments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Alignments").field("len", &self.len()).finish()
    }
}

impl<S: Scoring> Search<'_, S> {
    /// The alignment of each pair of a [zip](Candidates::zip) or a [list](Candidates::list), with the query as `a`.
    ///
    /// Levenshtein allows substitutions. Indel, LCS and the plain ratios do not.
    ///
    /// ```
    /// use warpwright::fuzzy::{Candidates, Scorer, Search};
    ///
    /// let names = ["Jon", "Joan", "John"];
    /// let pairs = Candidates::list(&names, &names, &[(1, 2), (0, 2)])?;
    /// let aligned = Search::new(Scorer::Ratio).alignments(&warpwright::Device::auto(), &pairs)?;
    /// assert!(aligned.iter().map(|one| one.cigar()).eq(["2=1I1D1=", "2=1I1="]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Other scorers have no alignments. A grid, a cutoff and a top k are refused: find the matches first, and list those.
    pub fn alignments(&mut self, device: &Device, candidates: &Candidates) -> Result<Alignments> {
        if candidates.is_grid() || self.cutoff.is_some() || self.top.is_some() {
            return Err(Error::invalid(
                "alignments are made for every pair of a zip or a list: find the matches first, and list those",
            ));
        }
        if !self.method(candidates)?.verifier.has_alignments() {
            return Err(Error::invalid(
                "this scorer has no alignments: Levenshtein, Indel and LCS do",
            ));
        }
        let mut aligned = None;
        self.execute(device, candidates, |task| {
            aligned = Some(Alignments {
                pieces: task.alignments()?,
                lengths: task.input.queries.lengths.clone(),
            });
            Ok(())
        })?;
        Ok(aligned.expect("the task has run"))
    }
}
