//! The index of one search, and the one that a prepared collection keeps.
//!
//! A prepared collection counts the time that brute force has taken on it. It gets an index once that would have
//! paid, and keeps it until another takes its place.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, PoisonError};

use gpu_kernels::multipass::{HEADER_WORDS, ProfileKind};

use super::bound::EditBound;
use super::planner::{IndexChoice, IndexUse, Planner, fitting};
use super::sample::Sample;
use super::scheme::{LengthClass, Scheme};
use super::{Index, IndexedPiece};
use crate::Result;
use crate::pieces::Budget;
use crate::text::Task;
use crate::text::candidates::paging::Sparsity;
use crate::text::tuning::IndexTimes;
use crate::text::verify::Grid;

/// The most kinds of search whose time a store counts.
const COUNTED_SEARCHES: usize = 16;

/// A kind of search.
#[derive(Clone, Copy, PartialEq)]
struct Asked {
    threshold: f64,
    top: Option<usize>,
}

/// The time that brute force has taken for one kind of search.
struct Spent {
    asked: Asked,
    total: f64,
    /// That time when an index was last considered.
    considered_at: f64,
}

/// What a store keeps between searches.
#[derive(Default)]
pub(crate) struct KeptIndex {
    spent: Vec<Spent>,
    /// The index, and the search that it was chosen for.
    index: Option<(Asked, IndexUse, Arc<Index>)>,
}

impl KeptIndex {
    /// The index and its use, if it serves a search whose cutoff has this `bound`.
    fn serving(&self, asked: Asked, bound: EditBound) -> Option<(IndexUse, Arc<Index>)> {
        let (made_for, chosen, index) = self.index.clone()?;
        let whole = IndexUse { threshold: bound.threshold, open: 0.0, ..chosen };
        let chosen = if made_for == asked { chosen } else { whole };
        index
            .scheme
            .serves(&EditBound { threshold: chosen.threshold, ..bound })
            .then_some((chosen, index))
    }

    /// Counts a search by `brute` force. Returns the total each time that it has doubled.
    fn spend(&mut self, asked: Asked, brute: f64) -> Option<f64> {
        let known = self.spent.iter().position(|spent| spent.asked == asked);
        let mut spent = known
            .map_or(Spent { asked, total: 0.0, considered_at: 0.0 }, |at| self.spent.remove(at));
        spent.total += brute;
        let total = Some(spent.total).filter(|&total| total >= 2.0 * spent.considered_at);
        spent.considered_at = total.unwrap_or(spent.considered_at);
        self.spent.truncate(COUNTED_SEARCHES - 1);
        self.spent.insert(0, spent);
        total
    }
}

/// The index of one search.
pub(crate) struct IndexPlan<'a, 'm> {
    task: &'a Task<'a, 'm>,
    bound: EditBound<'a>,
    header: u32,
    top: Option<usize>,
    chosen: IndexUse,
    /// Of the targets, unless their index is there already.
    sample: Option<Sample>,
    /// The latest page's index.
    built: RefCell<Option<(Range<usize>, Arc<Index>)>>,
    /// Its time, as a share of that of brute force.
    share: f64,
}

impl<'a, 'm> IndexPlan<'a, 'm> {
    /// `None` if brute force is faster, or the scorer has no index. The task is a grid with some pairs.
    pub fn new(task: &'a Task<'a, 'm>, top: Option<usize>, budget: Budget) -> Result<Option<Self>> {
        let Task { method, input, .. } = task;
        let verifier = &*method.verifier;
        let Some(edits) = verifier.edits().filter(|_| method.index != IndexChoice::Never) else {
            return Ok(None);
        };
        let header =
            if verifier.reads() == Some(ProfileKind::Symbols) { HEADER_WORDS as u32 } else { 0 };
        let longest_query = input.queries.lengths.longest - header;
        let bound = EditBound { verifier, edits, threshold: method.threshold, longest_query };
        let times = IndexTimes::of(task.env.device);
        let planner = Planner { task, top, bound, header, times, budget };
        let is_forced = method.index != IndexChoice::Planned;
        let brute = planner.brute_force();
        if brute < times.call && !is_forced {
            return Ok(None);
        }
        let queries = input.queries.count() as f64;
        let plan = |chosen: IndexUse, sample, built| Self {
            task,
            bound: EditBound { threshold: chosen.threshold, ..bound },
            header,
            top,
            chosen,
            sample,
            built: RefCell::new(built),
            share: (queries * chosen.estimate.query / brute + chosen.open).min(1.0),
        };

        let mut total = brute;
        if let Some(store) = input.targets.store().filter(|_| input.blocks.is_none()) {
            let mut kept = store.kept.index.lock().unwrap_or_else(PoisonError::into_inner);
            let asked = Asked { threshold: method.threshold, top };
            if let Some((chosen, index)) = kept.serving(asked, bound) {
                let plan = plan(chosen, None, Some((store.range.clone(), index)));
                return Ok((is_forced || times.call + plan.share * brute < brute).then_some(plan));
            }
            match kept.spend(asked, brute) {
                Some(spent) => total = spent,
                None if is_forced => {}
                None => return Ok(None),
            }
        }
        Ok(planner
            .choose(total, total / brute)?
            .map(|(chosen, sample)| plan(chosen, Some(sample), None)))
    }

    /// The least rank key of the pairs that it finds.
    pub fn threshold(&self) -> f64 {
        self.bound.threshold
    }

    /// What paging must know of it, where blocking keys leave this `share` of the work.
    pub fn sparsity(&self, share: f64, budget: Budget) -> Sparsity {
        let targets = self.sample.as_ref().map(|_| fitting(self.chosen.estimate, budget));
        Sparsity { share: share * self.share, targets: targets.unwrap_or(usize::MAX) }
    }

    /// Hands the grid's sink each pair that reaches the [`threshold`](Self::threshold).
    ///
    /// # Safety
    ///
    /// As for [`Verifier::grid`](crate::text::verify::Verifier::grid). The sink is a list, and the targets
    /// are a whole page.
    pub unsafe fn verify(&self, grid: &Grid) -> Result<()> {
        let index = self.index_of(grid)?;
        let queries =
            IndexedPiece::new(grid.env.device, grid.queries.piece, self.header, self.keys(0))?;
        // SAFETY: the caller's contract, and the index is that of the page.
        unsafe { index.verify(&self.bound, grid, &queries) }
    }

    fn keys(&self, side: usize) -> Option<&[u32]> {
        self.task.input.blocks.as_ref().map(|blocks| blocks.keys(side))
    }

    fn index_of(&self, grid: &Grid) -> Result<Arc<Index>> {
        let piece = grid.targets.piece;
        // The index of another page is freed before this one is built.
        if let Some((range, index)) = self.built.take().filter(|built| built.0 == piece.range) {
            self.built.replace(Some((range, index.clone())));
            return Ok(index);
        }
        let device = grid.env.device;
        let lengths = grid.targets.lengths().map(|(len, count)| (len - self.header, count));
        let classes = LengthClass::all(&self.bound, lengths);
        let drawn;
        let sample = match &self.sample {
            Some(sample) => sample,
            // Memory is too short for the page that the kept index is of.
            None => {
                drawn = Sample::new(&self.task.input.targets, self.header, 256, 2)?;
                &drawn
            }
        };
        let scheme = Scheme::new(&self.bound, &classes, self.chosen.segments, sample);
        let targets = IndexedPiece::new(device, piece, self.header, self.keys(1))?;
        let index = Arc::new(Index::new(device, scheme, piece, targets)?);
        if piece.range.len() == self.task.input.targets.count() && self.keys(1).is_none() {
            let asked = Asked { threshold: self.task.method.threshold, top: self.top };
            let mut kept = piece.store.kept.index.lock().unwrap_or_else(PoisonError::into_inner);
            kept.spent.retain(|spent| spent.asked != asked);
            kept.index = Some((asked, self.chosen, index.clone()));
        }
        self.built.replace(Some((piece.range.clone(), index.clone())));
        Ok(index)
    }
}
