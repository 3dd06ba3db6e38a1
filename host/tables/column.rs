//! One column of the two tables: its cells, its scorer and its weight.

use std::fmt;
use std::sync::Arc;

use gpu_kernels::tables::sketch::Bound;
use rayon::prelude::*;

use super::tfidf::{Frequencies, HostVectors, TfIdf, Vectorizer};
use crate::fuzzy::{Form, Metric, Scorer};
use crate::text::input::SymbolKind;
use crate::text::{Candidates, Collection, Poll, View};
use crate::{Result, reserve};

/// How the cells of a column are compared. Each score is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnScorer {
    /// A ratio divided by 100, or a metric's normalized similarity, in whichever form the metric is given.
    Fuzzy(Scorer),
    /// The cosine of TF-IDF vectors.
    TfIdf(TfIdf),
}

impl From<Scorer> for ColumnScorer {
    fn from(scorer: Scorer) -> Self {
        Self::Fuzzy(scorer)
    }
}

impl From<TfIdf> for ColumnScorer {
    fn from(scorer: TfIdf) -> Self {
        Self::TfIdf(scorer)
    }
}

impl ColumnScorer {
    /// How its cells' sketches bound its score, and Winkler's prefix weight.
    pub(super) fn bound(self) -> (Bound, f64) {
        let Self::Fuzzy(scorer) = self else { return (Bound::None, 0.0) };
        let bound = match (scorer, scorer.metric().map(|(metric, _)| metric)) {
            (_, Some(Metric::JaroWinkler(weight))) => return (Bound::Jaro, weight),
            (_, Some(Metric::Indel)) => Bound::Ratio,
            (
                _,
                Some(Metric::Levenshtein | Metric::Lcs | Metric::Osa | Metric::DamerauLevenshtein),
            ) => Bound::Edits,
            (_, Some(Metric::Hamming | Metric::Prefix | Metric::Postfix)) => Bound::Edits,
            (Scorer::Ratio | Scorer::QRatio | Scorer::TokenSortRatio, _) => Bound::Ratio,
            (Scorer::TokenSetRatio | Scorer::TokenRatio, _) => Bound::Ratio,
            (Scorer::PartialRatio | Scorer::PartialTokenRatio, _) => Bound::Window,
            (Scorer::PartialTokenSortRatio | Scorer::PartialTokenSetRatio, _) => Bound::Window,
            (Scorer::WRatio, _) => Bound::Weighted,
            _ => Bound::None,
        };
        (bound, 0.0)
    }
}

/// The cells of one side, on the host.
#[derive(Clone)]
pub(super) struct Cells<'a> {
    pub view: View<'a>,
    /// 0 for each cell that is empty or only white space, and otherwise 1.
    pub is_present: Arc<Vec<u8>>,
}

impl<'a> Cells<'a> {
    pub fn new(cells: &'a (impl Collection + ?Sized)) -> Result<Self> {
        Self::of_view(cells.view()?)
    }

    fn of_view(view: View<'a>) -> Result<Self> {
        let view = view.to_host()?;
        let mut is_present = reserve::filled(view.count(), 0)?;
        view.not_blank()?.into_iter().for_each(|row| is_present[row as usize] = 1);
        Ok(Self { view, is_present: is_present.into() })
    }

    pub fn len(&self) -> usize {
        self.view.count()
    }

    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let is_present = reserve::from_fn(rows.len(), |i| self.is_present[rows[i] as usize])?;
        Ok(Self { view: self.view.select(reserve::to_vec(rows)?)?, is_present: is_present.into() })
    }
}

/// The cells of one column, with their scorer and their weight.
#[derive(Clone)]
pub struct Column<'a> {
    /// Those of the left and of the right table, which may be the same.
    pub(super) sides: [Cells<'a>; 2],
    pub(super) is_within: bool,
    pub(super) scorer: ColumnScorer,
    pub(super) weight: f64,
    /// A TF-IDF column has this once it is fitted. It stays when only some of the rows are compared.
    pub(super) vectorizer: Option<Arc<Vectorizer>>,
}

impl<'a> Column<'a> {
    /// A column of one table, whose rows are compared with each other.
    pub fn within(
        cells: &'a (impl Collection + ?Sized),
        scorer: impl Into<ColumnScorer>,
    ) -> Result<Self> {
        let cells = Cells::new(cells)?;
        Self::new([cells.clone(), cells], true, scorer.into())
    }

    /// A column of the `left` table, and the one of the `right` table that it is compared with.
    pub fn between<L: Collection + ?Sized>(
        left: &'a L,
        right: &'a (impl Collection<Symbol = L::Symbol> + ?Sized),
        scorer: impl Into<ColumnScorer>,
    ) -> Result<Self> {
        Self::new([Cells::new(left)?, Cells::new(right)?], false, scorer.into())
    }

    fn new(sides: [Cells<'a>; 2], is_within: bool, mut scorer: ColumnScorer) -> Result<Self> {
        for Cells { view, .. } in &sides {
            match scorer {
                ColumnScorer::TfIdf(scorer) => scorer.check(view.kind),
                ColumnScorer::Fuzzy(scorer) => {
                    scorer.check(view.lengths.longest, view.kind == SymbolKind::Token)
                }
            }?;
        }
        if let ColumnScorer::Fuzzy(scorer) = &mut scorer
            && let Some((metric, _)) = scorer.metric()
        {
            *scorer = Scorer::Metric(metric, Form::NormalizedSimilarity);
        }
        Ok(Self { sides, is_within, scorer, weight: 1.0, vectorizer: None })
    }

    /// Gives it a weight other than 1. It must be from 10⁻⁹ to 10⁹.
    pub fn weight(mut self, weight: f64) -> Self {
        self.weight = weight;
        self
    }

    /// Fits a TF-IDF column to a larger table, of which these cells are a part.
    #[doc(hidden)]
    pub fn fitted_to(mut self, frequencies: &Frequencies) -> Result<Self> {
        if let ColumnScorer::TfIdf(by) = self.scorer {
            self.vectorizer = Some(Vectorizer::new(by, frequencies)?.into());
        }
        Ok(self)
    }

    /// Fits a TF-IDF column to its own cells, unless it is fitted already.
    pub(super) fn fitted(self, poll: Poll) -> Result<Self> {
        let (ColumnScorer::TfIdf(by), None) = (self.scorer, &self.vectorizer) else {
            return Ok(self);
        };
        let [left, right] = &self.sides;
        let frequencies = match (self.is_within, self.has_equal_sides()) {
            (true, _) => Frequencies::count(&[(left, 1)], by, poll),
            (_, true) => Frequencies::count(&[(left, 2)], by, poll),
            _ => Frequencies::count(&[(left, 1), (right, 1)], by, poll),
        }?;
        self.fitted_to(&frequencies)
    }

    /// Whether both sides have the same cells, as when a table is linked to itself.
    fn has_equal_sides(&self) -> bool {
        let [left, right] = self.sides.each_ref().map(|cells| &cells.view);
        let is_equal = |row: usize| left.is_equal(row, right, row);
        self.is_within
            || left.lengths.offsets == right.lengths.offsets
                && (0..left.count()).into_par_iter().with_min_len(1 << 12).all(is_equal)
    }

    /// What `make` gives for the vectors of either side, of a TF-IDF column that is fitted.
    pub(super) fn vectors<T>(
        &self,
        poll: Poll,
        make: impl Fn(HostVectors) -> Result<T>,
    ) -> Result<[Arc<T>; 2]> {
        let vectorizer = self.vectorizer.as_ref().expect("it is fitted");
        let of = |side: usize| make(vectorizer.vectors(&self.sides[side], poll)?).map(Arc::new);
        let left = of(0)?;
        Ok([left.clone(), if self.has_equal_sides() { left } else { of(1)? }])
    }

    /// What `make` gives for the left and for the right cells. One table's are made only once.
    pub(super) fn both<T>(&self, mut make: impl FnMut(usize) -> Result<T>) -> Result<[Arc<T>; 2]> {
        let left = Arc::new(make(0)?);
        Ok([left.clone(), if self.is_within { left } else { make(1)?.into() }])
    }

    /// All pairs of its cells.
    pub(super) fn candidates(&self) -> Candidates<'a> {
        let [left, right] = self.sides.each_ref().map(|cells| cells.view.clone());
        if self.is_within { Candidates::within_view(left) } else { Candidates::of(left, right) }
    }
}

impl fmt::Debug for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Column")
            .field("scorer", &self.scorer)
            .field("weight", &self.weight)
            .finish_non_exhaustive()
    }
}
