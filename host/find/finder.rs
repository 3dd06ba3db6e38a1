//! The public calls.

use std::fmt;
use std::ops::ControlFlow;

use gpu_kernels::find::patterns::GROUP;
use gpu_kernels::find::verify::Haystack;

use super::events::Windows;
use super::hits::{Collector, Hit};
use super::patterns::Patterns;
use crate::text::{
    Callback, Collection, Env, Flow, Monitor, Progress, UPLOAD_SYMBOL_SECONDS, View,
};
use crate::{Device, Error, Estimate, Result, reserve};

/// The bytes of texts that are uploaded at a time, unless one text has more.
const PIECE_BYTES: usize = 64 << 20;
/// The longest pattern that a GPU takes. One thread verifies each place, so a core is faster with a longer one.
const LONGEST_ON_GPU: u32 = 2048;
/// The seconds that one core takes for a symbol of the texts, with one group of patterns.
const CORE_SYMBOL_SECONDS: f64 = 4e-9;
/// The same for one word of a pattern that the scan cannot rule out.
const CORE_WORD_SECONDS: f64 = 5e-9;
/// With this many edits, the last word of a long pattern rules out little.
const UNFILTERED_FROM: u32 = 10;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub max_edits: u32,
    pub iupac: bool,
    pub both_strands: bool,
    pub best_only: bool,
    pub alignments: bool,
}

impl Options {
    pub fn strands(self) -> usize {
        1 + usize::from(self.both_strands)
    }
}

/// A search for patterns in texts, with its options.
///
/// Hits come in order of text, and then of end, pattern and strand.
pub struct Finder<'a> {
    options: Options,
    progress: Option<Box<Callback<'a>>>,
}

impl<'a> Finder<'a> {
    /// A search for hits of up to `max_edits` insertions, deletions and substitutions.
    pub fn new(max_edits: u32) -> Self {
        Self { options: Options { max_edits, ..Options::default() }, progress: None }
    }

    /// Reads patterns and texts as IUPAC codes, in either case and with U for T. Two match if they share a base, so
    /// an N on either side matches every code. A symbol of a text that is no code matches nothing.
    pub fn iupac(mut self) -> Self {
        self.options.iupac = true;
        self
    }

    /// Also looks for each pattern's reverse complement. A pattern that equals its own has each hit twice.
    pub fn both_strands(mut self) -> Self {
        self.options.both_strands = true;
        self
    }

    /// Keeps only the hit with the least distance for each pattern and text, on either strand. The first wins a tie.
    pub fn best_only(mut self) -> Self {
        self.options.best_only = true;
        self
    }

    /// Gives each hit its [alignment](Hit::alignment).
    pub fn alignments(mut self) -> Self {
        self.options.alignments = true;
        self
    }

    /// As [`Search::progress`](crate::Search::progress). It counts the symbols of the texts.
    pub fn progress<F: Flow>(
        mut self,
        mut callback: impl FnMut(Progress) -> F + Send + 'a,
    ) -> Self {
        self.progress = Some(Box::new(move |progress| callback(progress).stops()));
        self
    }

    /// The hits of each pattern in each text.
    ///
    /// # Errors
    ///
    /// A pattern that would match everywhere is refused: one that has no more symbols than `max_edits`, not counting
    /// IUPAC's N. So is one longer than [`MAX_PATTERN_LEN`](super::MAX_PATTERN_LEN), and with IUPAC codes or both
    /// strands one that has a symbol which is no such code.
    pub fn run<P: Collection>(
        &mut self,
        device: &Device,
        patterns: P,
        texts: impl Collection<Symbol = P::Symbol>,
    ) -> Result<Vec<Hit>> {
        device.check_process()?;
        let mut batches = Vec::new();
        self.find(device, &patterns.view()?, &texts.view()?, &mut |hits| {
            batches.push(hits);
            ControlFlow::Continue(())
        })?;
        if batches.len() == 1 {
            return Ok(batches.remove(0));
        }
        let mut all = reserve::with_capacity(batches.iter().map(Vec::len).sum())?;
        batches
            .into_iter()
            .for_each(|hits| rayon::iter::ParallelExtend::par_extend(&mut all, hits));
        Ok(all)
    }

    /// As [`run`](Self::run), in bounded memory however many hits there are. `receive` gets some at a time, in
    /// order, and can stop the search.
    pub fn stream<P: Collection>(
        &mut self,
        device: &Device,
        patterns: P,
        texts: impl Collection<Symbol = P::Symbol>,
        mut receive: impl FnMut(&[Hit]) -> ControlFlow<()>,
    ) -> Result<()> {
        device.check_process()?;
        self.find(device, &patterns.view()?, &texts.view()?, &mut |hits| receive(&hits))
    }

    /// About how long a search takes. [`Device::auto`] chooses between the CPU and the GPU by it.
    pub fn estimate<P: Collection>(
        &self,
        patterns: P,
        texts: impl Collection<Symbol = P::Symbol>,
    ) -> Result<Estimate> {
        Ok(self.estimate_of(&patterns.view()?, &texts.view()?))
    }

    fn estimate_of(&self, patterns: &View, texts: &View) -> Estimate {
        let edits = self.options.max_edits;
        let count = patterns.count() * self.options.strands();
        let words = if edits >= UNFILTERED_FROM { count * (1 + edits as usize / 16) } else { 0 };
        let each =
            count.div_ceil(GROUP) as f64 * CORE_SYMBOL_SECONDS + words as f64 * CORE_WORD_SECONDS;
        let symbols = texts.lengths.total() as f64;
        let upload =
            if patterns.lengths.longest > LONGEST_ON_GPU { each } else { UPLOAD_SYMBOL_SECONDS };
        Estimate { upload_seconds: symbols * upload, ..Estimate::new(symbols * each) }
    }

    fn find(
        &mut self,
        device: &Device,
        given: &View,
        texts: &View,
        receive: &mut dyn FnMut(Vec<Hit>) -> ControlFlow<()>,
    ) -> Result<()> {
        given.check_device(device).and(texts.check_device(device))?;
        let patterns = Patterns::new(given, self.options)?;
        let estimate = self.estimate_of(given, texts);
        let monitor = Monitor::new(self.progress.as_deref_mut(), texts.lengths.total());
        let is_long = patterns.longest > LONGEST_ON_GPU;
        let on_host =
            if is_long || self.options.alignments { texts.to_host()? } else { texts.clone() };
        let texts = if is_long { &on_host } else { texts };
        // A search that runs out of memory starts again, and skips the hits that it has delivered.
        let mut delivered = 0;
        let mut search = |device: &Device| {
            texts.check_fits(device)?;
            device.within_memory(|budget| {
                let mut collector = Collector::new(&patterns);
                let mut skipped = delivered;
                let mut deliver = |collector: &Collector, mut hits: Vec<Hit>| {
                    skipped -= hits.drain(..skipped.min(hits.len())).len();
                    if patterns.options.alignments {
                        collector.align(&on_host, &mut hits)?;
                    }
                    delivered += hits.len();
                    Ok::<_, Error>(!hits.is_empty() && receive(hits).is_break())
                };
                let env = Env { device, poll: &|| monitor.poll() };
                let tables = patterns.upload(device)?;
                let pattern_bits = patterns.count().next_power_of_two().ilog2();
                let size = texts.fitting_copy(PIECE_BYTES.min(budget.bytes / 4));
                for range in
                    texts.lengths.cut(0..if patterns.count() > 0 { texts.count() } else { 0 }, size)
                {
                    let piece = texts.piece(device, range)?;
                    let haystack =
                        Haystack { patterns: tables.view(), texts: piece.view(), pattern_bits };
                    // SAFETY: the tables and the piece outlive the windows.
                    let mut windows =
                        unsafe { Windows::new(env, haystack, patterns.longest, budget.bytes) };
                    while let Some(events) = windows.next()? {
                        let hits = collector.take(&piece, &haystack, events)?;
                        if deliver(&collector, hits)? {
                            return Ok(());
                        }
                        monitor.report(piece.offsets()[0] + u64::from(windows.done))?;
                    }
                }
                let mut last = Vec::new();
                collector.flush(&mut last)?;
                deliver(&collector, last).and_then(|_| monitor.finish())
            })
        };
        match is_long {
            true => search(&Device::cpu()),
            false => device.planned(|| texts.is_on_host().then_some(estimate), search),
        }
    }
}

impl fmt::Debug for Finder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Finder").field(&self.options).finish()
    }
}
