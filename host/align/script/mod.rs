//! The edits of one pair one by one, for every metric that counts edits. Each takes RapidFuzz's own.

mod damerau;
mod osa;
mod weighted;

use gpu_kernels::align::{OneCore, TextPair};
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::scorers::levenshtein::Levenshtein;

use super::{Alignment, OperationKind};
use crate::error::check_limit;
use crate::fuzzy::{Candidates, Form, Metric, Scorer, Search, Weights};
use crate::lcs::{Edit, EditKind};
use crate::text::{Matching, Raw, Sequence};
use crate::{Device, Error, Result, reserve};

/// The most cells of a table that is stored whole. It takes 2 bits for each.
const MOST_CELLS: usize = 1 << 34;
/// A pair with no more cells is aligned on this thread.
const SMALL_CELLS: u64 = 1 << 20;

/// The edits so far, of a pair whose common start has been taken off.
struct Script {
    edits: Vec<Edit>,
    /// The length of that start.
    skipped: u32,
}

impl Script {
    /// Appends an edit. There is room for it.
    fn push(&mut self, kind: EditKind, i: usize, j: usize) {
        self.edits.push(Edit {
            kind,
            a_position: self.skipped + i as u32,
            b_position: self.skipped + j as u32,
        });
    }

    /// Appends the swap of `a[i]` with `a[later_i]`, which then stand at `j` and `later_j`.
    fn transpose(&mut self, [i, j]: [usize; 2], [later_i, later_j]: [usize; 2]) {
        let (a_partner, b_partner) = (self.skipped + later_i as u32, self.skipped + later_j as u32);
        self.push(EditKind::Transpose { a_partner, b_partner }, i, j);
    }

    /// Ends a path that was followed backwards until one of `i` and `j` was 0.
    fn finish_backwards(&mut self, i: usize, j: usize) {
        (0..i).rev().for_each(|i| self.push(EditKind::Delete, i, 0));
        (0..j).rev().for_each(|j| self.push(EditKind::Insert, 0, j));
        self.edits.reverse();
    }
}

impl Alignment<'_> {
    /// Its edits one by one, from left to right.
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        self.operations().flat_map(|operation| {
            let (kind, along_a, along_b) = match operation.kind {
                OperationKind::Insert => (EditKind::Insert, 0, 1),
                OperationKind::Delete => (EditKind::Delete, 1, 0),
                _ => (EditKind::Substitute, 1, 1),
            };
            let steps = if operation.kind == OperationKind::Match { 0 } else { operation.len };
            (0..steps).map(move |step| Edit {
                kind,
                a_position: operation.a_start + step * along_a,
                b_position: operation.b_start + step * along_b,
            })
        })
    }
}

impl Search<'_> {
    /// The cheapest edits that turn `a` into `b`, from left to right, by the search's metric. Its form, a cutoff and
    /// a top k play no part.
    ///
    /// Levenshtein, Indel and LCS are [alignments](Self::alignments). OSA, Damerau-Levenshtein, Hamming and
    /// weighted Levenshtein run on one core.
    ///
    /// ```
    /// use warpwright::fuzzy::{Form, Metric, Scorer, Search};
    /// use warpwright::lcs::EditKind;
    ///
    /// let mut search = Search::new(Scorer::Metric(Metric::Osa, Form::Distance));
    /// let edits = search.edits(&warpwright::Device::auto(), "form", "from")?;
    /// assert_eq!((edits[0].kind, edits.len()), (EditKind::Transpose { a_partner: 2, b_partner: 2 }, 1));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Other scorers have no edits. OSA and weighted Levenshtein store their table, and refuse more than 2^34 cells.
    pub fn edits<A: Sequence>(
        &mut self,
        device: &Device,
        a: A,
        b: impl Sequence<Symbol = A::Symbol>,
    ) -> Result<Vec<Edit>> {
        let [mut for_a, mut for_b] = [Vec::new(), Vec::new()];
        let pair = TextPair { a: a.raw().decode(&mut for_a)?, b: b.raw().decode(&mut for_b)? };
        let metric = match self.scorer.metric().map(|metric| metric.0) {
            Some(Metric::WeightedLevenshtein(Weights { insertion, deletion, substitution }))
                if u64::from(substitution) >= u64::from(insertion) + u64::from(deletion) =>
            {
                Metric::Indel
            }
            Some(Metric::WeightedLevenshtein(w))
                if w.insertion == w.deletion && w.deletion == w.substitution =>
            {
                Metric::Levenshtein
            }
            Some(Metric::Lcs) => Metric::Indel,
            Some(
                Metric::Prefix
                | Metric::Postfix
                | Metric::JaroWinkler(_)
                | Metric::SmithWaterman(_),
            )
            | None => {
                return Err(Error::invalid(format!("{:?} counts no edits", self.scorer)));
            }
            Some(metric) => metric,
        };
        if !matches!(metric, Metric::Levenshtein | Metric::Indel) {
            // SAFETY: the texts are in host memory, and borrowed.
            return unsafe { self.on_one_core(metric, pair) };
        }
        let listed = |alignment: Alignment| {
            let mut edits = reserve::with_capacity(alignment.distance() as usize)?;
            edits.extend(alignment.edits());
            Ok(edits)
        };
        if u64::from(pair.longer()).pow(2) <= SMALL_CELLS {
            // SAFETY: as above.
            return listed(unsafe {
                match metric {
                    Metric::Indel => Alignment::on_host::<Lcs>(pair, Matching::Equal),
                    _ => Alignment::on_host::<Levenshtein>(pair, Matching::Equal),
                }
            }?);
        }
        device.check_process()?;
        let pair = [a.raw(), b.raw()];
        let zip = Candidates::zip(&pair[..1], &pair[1..])?;
        let aligned = self.align_by(Scorer::Metric(metric, Form::Distance), device, &zip)?;
        listed(aligned.get(0).expect("there is one pair"))
    }

    unsafe fn on_one_core(&mut self, metric: Metric, pair: TextPair) -> Result<Vec<Edit>> {
        let monitor = self.monitor(1);
        let poll = &|| monitor.poll();
        let (skipped, pair) =
            // SAFETY: the caller's contract.
            if metric == Metric::Hamming { (0, pair) } else { unsafe { pair.trimmed(&OneCore) } };
        // SAFETY: as above.
        let [a, b] = unsafe { [&Raw::of(pair.a).to_words()?, &Raw::of(pair.b).to_words()?] };
        let mut script = Script { edits: reserve::with_capacity(a.len() + b.len())?, skipped };
        if metric != Metric::Hamming && metric != Metric::DamerauLevenshtein {
            check_limit("the product of the two lengths", a.len() * b.len(), MOST_CELLS)?;
        }
        match metric {
            Metric::Osa => osa::trace(a, b, &mut script, poll)?,
            Metric::DamerauLevenshtein => damerau::trace(a, b, [0, 0], &mut script, poll)?,
            Metric::WeightedLevenshtein(weights) => {
                weighted::trace(a, b, weights, &mut script, poll)?
            }
            _ => {
                let both = a.len().min(b.len());
                (0..both)
                    .filter(|&i| a[i] != b[i])
                    .for_each(|i| script.push(EditKind::Substitute, i, i));
                (both..a.len()).for_each(|i| script.push(EditKind::Delete, i, both));
                (both..b.len()).for_each(|j| script.push(EditKind::Insert, both, j));
            }
        }
        script.edits.shrink_to_fit();
        monitor.finish().map(|()| script.edits)
    }
}
