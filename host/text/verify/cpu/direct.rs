//! One query against some choices, on this thread and straight from the caller's memory.
//!
//! Nothing is planned, sorted or uploaded, and short sequences take no allocation. The scorers are those of every
//! other path.

use std::cell::Cell;

use gpu_kernels::device::carry::Carries;
use gpu_kernels::index::filter::Edits;
use gpu_kernels::multipass::tuning::INDEXED_FROM;
use gpu_kernels::multipass::{MultiPass, Profile, ProfileKind, Sketch, Spaces, sketch_with_words};
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::{BitParallel, Job, Text, start_row};

use super::bag::{Bag, Overlap, least_sorted_len};
use super::masks::{Masks, with_symbols};
use super::passes::Running;
use super::{fronts, multipass, pair};
use crate::Result;
use crate::text::input::{Raw, write_profile};
use crate::text::verify::Poll;

/// The fewest choices that repay a table of the query's masks.
const TABLE_FROM: usize = 4;
/// The fewest that repay its [`Bag`].
const BAG_FROM: usize = 16;
/// The most words that a thread keeps between calls.
const KEPT_WORDS: usize = 1 << 14;

/// A query and some choices. All are within the limit of length.
pub(crate) struct Choices<'a> {
    pub query: Raw<'a>,
    pub choices: &'a [Raw<'a>],
    /// The least rank key that counts.
    pub threshold: f64,
    /// Takes the position and the key of a choice that reaches the threshold, and returns the next threshold.
    pub found: &'a mut dyn FnMut(usize, f64) -> f64,
    pub poll: Poll<'a>,
}

/// Memory for one sequence.
#[derive(Default)]
struct SideMemory {
    symbols: Vec<u32>,
    profile: Vec<u32>,
}

/// Memory that a thread reuses for pair after pair.
#[derive(Default)]
pub(super) struct PairMemory {
    sides: [SideMemory; 2],
    scratch: Vec<u32>,
}

impl PairMemory {
    /// Lends `work` this thread's.
    #[inline(always)]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local!(static KEPT: Cell<Option<Box<PairMemory>>> = const { Cell::new(None) });
        KEPT.with(|kept| {
            let mut memory = kept.take().unwrap_or_default();
            let result = work(&mut memory);
            let [a, b] = &memory.sides;
            let words = a.symbols.capacity()
                + a.profile.capacity()
                + b.symbols.capacity()
                + b.profile.capacity();
            kept.set((words + memory.scratch.capacity() <= KEPT_WORDS).then_some(memory));
            result
        })
    }
}

/// The symbols of a sequence, which are decoded into `symbols` if they must be, and what separates its words.
#[inline(always)]
fn decoded(raw: Raw, symbols: &mut Vec<u32>) -> Result<(Text, Spaces)> {
    let text = raw.text(raw.bytes().len(), symbols)?;
    Ok((text, if text.width == 1 { Spaces::Ascii } else { Spaces::Unicode }))
}

/// The bag of a query, if there are enough `choices` for it.
#[inline(always)]
unsafe fn bag_of(query: Text, choices: &[Raw]) -> Option<Bag> {
    if choices.len() < BAG_FROM { None } else { Bag::new(query) }
}

/// Scores the choices by a bit-parallel scorer, which `reads` sorted words or else the sequences themselves.
pub fn by_rows<S: BitParallel>(scorer: S, reads: Option<ProfileKind>, work: Choices) -> Result<()> {
    let Choices { query, choices, mut threshold, found, poll } = work;
    // SAFETY: the texts are in host memory, and borrowed or in this thread's memory.
    PairMemory::with(|PairMemory { sides: [own, other], .. }| unsafe {
        let read = |raw: Raw, side: &mut SideMemory| {
            let (text, spaces) = decoded(raw, &mut side.symbols)?;
            let Some(kind) = reads else { return Ok(text) };
            write_profile(kind, false, text, spaces, &mut side.profile)
        };
        let query = read(query, own)?;
        let mut prefilter = scorer.prefilter(threshold);
        let bag = bag_of(query, choices);
        let may_reach = |raw: Raw, prefilter: f32| {
            bag.as_ref().and_then(|bag| bag.overlap(raw)).is_none_or(|Overlap { common, len }| {
                let len = if reads.is_some() { least_sorted_len(raw).max(common) } else { len };
                let best =
                    if S::EDITS == Edits::Indel { common } else { query.len.max(len) - common };
                scorer.may_reach(best, query.len, len, prefilter)
            })
        };
        macro_rules! each_choice {
            (|$choice:ident| $measure:expr) => {
                for (position, &raw) in choices.iter().enumerate() {
                    if !may_reach(raw, prefilter) {
                        continue;
                    }
                    let $choice = read(raw, other)?;
                    let (a, b) = (query.len, $choice.len);
                    if scorer.may_reach(S::best(a, b), a, b, prefilter) {
                        let measure = $measure;
                        if scorer.may_reach(measure, a, b, prefilter)
                            && scorer.rank_key(measure, a, b) >= threshold
                        {
                            threshold = found(position, scorer.rank_key(measure, a, b));
                            prefilter = scorer.prefilter(threshold.min(f64::MAX));
                        }
                    }
                }
            };
        }
        if choices.len() < TABLE_FROM || query.len > 64 {
            let measure = |job: Job| fronts::measure::<S>(&job, || false, poll);
            each_choice!(|choice| measure(Job::new(scorer, query, choice, threshold))?);
            return Ok(());
        }
        Masks::<1>::with(|masks| {
            with_symbols!(query, |symbols| masks.add(0, symbols.iter().copied()));
            each_choice!(|choice| {
                let mut row = start_row::<S, u64, 1>(&[u64::MAX]);
                with_symbols!(choice, |symbols| for &symbol in symbols {
                    S::step(&mut row, masks.of(symbol), None, &mut Carries::new(S::FIRST_CARRIES));
                });
                pair::measure_of_row::<S>(&[[row[0][0], row[1][0]]], query.len, choice.len)
            });
            Ok(())
        })?
    })
}

/// Scores the choices by a multi-pass scorer.
pub fn by_passes<S: MultiPass>(scorer: S, work: Choices) -> Result<()> {
    let Choices { query, choices, mut threshold, found, poll } = work;
    // SAFETY: the texts are in host memory, and borrowed or in this thread's memory.
    PairMemory::with(|memory| unsafe {
        let (query, spaces) = decoded(query, &mut memory.sides[0].symbols)?;
        let running = Running::alone(poll);
        if let [choice] = *choices {
            let (choice, others) = decoded(choice, &mut memory.sides[1].symbols)?;
            let spaces = [spaces, others];
            let key = rank_key(scorer, [query, choice], spaces, threshold, memory, running)?;
            if key >= threshold {
                found(0, key);
            }
            return Ok(());
        }
        let PairMemory { sides: [own, other], scratch } = memory;
        let kind = scorer.reads();
        let mut prefilter = scorer.prefilter(threshold);
        // A bag tells nothing about words. Where there is none, sketches rule choices out.
        let has_words = kind == ProfileKind::Words;
        let own = write_profile(kind, has_words, query, spaces, &mut own.profile)?;
        let bag = if has_words { None } else { bag_of(query, choices) };
        let sketch = match has_words {
            true => Some(Profile::new(own).header().sketch),
            false if bag.is_some() || !scorer.repays_sketch() => None,
            false => Some(Sketch { words: [0; 2], ..Sketch::of(query) }),
        };
        let bagged = Sketch { words: [0; 2], ..Sketch::of_len(query.len) };
        let common = |Overlap { common, len }| Sketch { spare: common, ..Sketch::of_len(len) };
        for (position, &raw) in choices.iter().enumerate() {
            let misses = |own: Sketch, other: Sketch| !scorer.may_reach(&own, &other, prefilter);
            let overlap = bag.as_ref().and_then(|bag| bag.overlap(raw));
            if overlap.is_some_and(|overlap| misses(bagged, common(overlap))) {
                continue;
            }
            let (choice, spaces) = decoded(raw, &mut other.symbols)?;
            let other_sketch = || match has_words {
                true => sketch_with_words(choice, spaces),
                false => Sketch::of(choice),
            };
            if misses(Sketch::of_len(query.len), Sketch::of_len(choice.len))
                || threshold > 0.0 && sketch.is_some_and(|own| misses(own, other_sketch()))
            {
                continue;
            }
            let choice = write_profile(kind, has_words, choice, spaces, &mut other.profile)?;
            let scratch = multipass::scratch(scratch, scorer.scratch(own.len + choice.len))?;
            let pair = [own, choice].map(Profile::new);
            let key = multipass::rank_key(scorer, pair, threshold, scratch, running)?;
            if key >= threshold {
                threshold = found(position, key);
                prefilter = scorer.prefilter(threshold.min(f64::MAX));
            }
        }
        Ok(())
    })
}

/// [`MultiPass::rank_key`] of two texts, given what separates the words of each.
#[inline(always)]
pub(super) unsafe fn rank_key<S: MultiPass>(
    scorer: S,
    [a, b]: [Text; 2],
    spaces: [Spaces; 2],
    threshold: f64,
    PairMemory { sides: [own, other], scratch }: &mut PairMemory,
    running: Running,
) -> Result<f64> {
    if let Some(enough) = scorer.settled_by_ratio().filter(|_| a.len.min(b.len) > 0)
        && let job = Job::new(Lcs::Ratio, a, b, enough)
        && job.may_reach(Lcs::Ratio, enough)
    {
        let lcs = fronts::measure::<Lcs>(&job, || running.has_all_threads, running.poll)?;
        if Lcs::Ratio.rank_key(lcs, a.len, b.len) >= enough {
            return Ok(Lcs::Ratio.rank_key(lcs, a.len, b.len));
        }
    }
    // An index that serves one short partner takes longer to make than that pair does without.
    let kind = match scorer.reads() {
        ProfileKind::Positions if a.len.min(b.len) < INDEXED_FROM => ProfileKind::Symbols,
        kind => kind,
    };
    let sketches = kind == ProfileKind::Words && scorer.repays_sketch();
    let a = write_profile(kind, sketches, a, spaces[0], &mut own.profile)?;
    let b = write_profile(kind, sketches, b, spaces[1], &mut other.profile)?;
    let scratch = multipass::scratch(scratch, scorer.scratch(a.len + b.len))?;
    multipass::rank_key(scorer, [a, b].map(Profile::new), threshold, scratch, running)
}
