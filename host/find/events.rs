//! Running the kernels along a piece of the texts, in windows whose candidates and events fit in memory.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use gpu_kernels::device::{Exported, Span};
use gpu_kernels::find::scan::{Appended, ScanTexts};
use gpu_kernels::find::verify::{Event, FindEnds, FindStarts, Haystack};
use gpu_kernels::find::{ScratchWork, Workers};
use gpu_kernels::multipass::Strided;
use gpu_kernels::primitives::each::{Each, ForEach};
use gpu_kernels::text::Text;
use rayon::prelude::*;

use crate::text::Env;
use crate::{Buffer, Result};

/// The most candidates, and the most events, of a window of more than one segment.
const HELD: usize = 1 << 22;
/// The same on the emulator, where small tests reach it.
const EMULATED_HELD: usize = 1 << 6;
/// The shortest segment. A longer one would make each candidate of a short pattern dearer.
const LEAST_SEGMENT: u32 = 64;
/// The symbols that one thread scans, if there are enough. It reads up to 64 more before them.
const STRETCH: u32 = 1024;
/// The patterns times the symbols in a window, for each multiprocessor: about 50 ms.
const WINDOW_WORK: usize = 1 << 29;
/// The threads for each multiprocessor that verify candidates.
const WORKERS: usize = 2048;

/// The events of one window, in order of end and then of pattern.
pub(super) struct Events {
    pub keys: Vec<u64>,
    pub events: Vec<Event>,
}

/// A search along one piece.
pub(super) struct Windows<'a> {
    env: Env<'a>,
    pub haystack: Haystack,
    /// The words of the longest pattern.
    words: u32,
    segment: u32,
    held: usize,
    /// The symbols of the piece that are done.
    pub done: u32,
    /// The segments in the next window.
    size: usize,
}

impl<'a> Windows<'a> {
    /// It plans with so many `bytes` of the device, on which `haystack` must stay live.
    pub unsafe fn new(env: Env<'a>, haystack: Haystack, longest: u32, bytes: usize) -> Self {
        // A candidate starts this far before its segment.
        let lead = longest + haystack.patterns.edits;
        let segment = (2 * lead).next_multiple_of(32).max(LEAST_SEGMENT);
        let held =
            if env.device.engine().is_emulated() { EMULATED_HELD } else { HELD }.min(bytes / 128);
        Self {
            env,
            haystack,
            words: longest.div_ceil(32),
            segment,
            held,
            done: 0,
            size: usize::MAX,
        }
    }

    fn symbols(&self) -> Text {
        Text::new(self.haystack.texts.bytes, self.haystack.texts.width)
    }

    /// The events of the next window, or `None` after the last.
    pub fn next(&mut self) -> Result<Option<Events>> {
        let engine = self.env.device.engine();
        let cores =
            if engine.is_cpu() { rayon::current_num_threads() } else { engine.multiprocessors() };
        let most =
            WINDOW_WORK * cores / self.haystack.patterns.patterns.len() / self.segment as usize;
        while self.done < self.symbols().len {
            let left = (self.symbols().len - self.done).div_ceil(self.segment) as usize;
            self.size = self.size.min(most).clamp(1, left);
            let end = self.symbols().len.min(self.done + self.size as u32 * self.segment);
            match self.window(self.done..end)? {
                Ok(events) => {
                    self.done = end;
                    self.size += self.size / 4 + 1;
                    return Ok(Some(events));
                }
                Err(needed) => self.size = self.size * self.held / needed / 2,
            }
        }
        Ok(None)
    }

    /// The events of some segments, or how long a list they need that was too long.
    fn window(&self, window: Range<u32>) -> Result<std::result::Result<Events, usize>> {
        let Self { env, haystack, segment, .. } = *self;
        let device = env.device;
        let patterns = haystack.patterns;
        let capacity = |most: usize| if self.size == 1 { most } else { most.min(self.held) };
        let count = Buffer::zeroed(device, 1)?;
        let candidates = Buffer::unfilled(device, capacity(self.size * patterns.patterns.len()))?;
        // A small search takes short stretches, so that it has enough threads.
        let stretch = STRETCH
            .min(((window.len() * patterns.patterns.len()) >> 22) as u32)
            .max(1)
            .next_multiple_of(segment);
        let scan = ScanTexts {
            patterns,
            symbols: self.symbols(),
            candidates: Appended { elements: candidates.span(), count: count.span() },
            from: window.start,
            to: window.end,
            segment,
            stretch: if device.engine().is_cpu() {
                (4 * STRETCH).next_multiple_of(segment)
            } else {
                stretch
            },
        };
        // SAFETY: the haystack is live, and each kernel reads only the part of a list that is written.
        unsafe {
            self.scan(scan)?;
            let listed = count.download()?[0] as usize;
            if listed > candidates.len() {
                return Ok(Err(listed));
            }
            let keys = Buffer::unfilled(device, capacity(listed * segment as usize))?;
            let events = Buffer::<u64>::unfilled(device, keys.len())?;
            count.fill_bytes(0)?;
            let list = Appended { elements: keys.span(), count: count.span() };
            self.run(
                listed,
                FindEnds {
                    haystack,
                    candidates: candidates.span(),
                    keys: list,
                    events: events.span().cast(),
                    segment,
                },
            )?;
            let found = count.download()?[0] as usize;
            if found > keys.len() {
                return Ok(Err(found));
            }
            let mut keys = keys.truncate(found);
            let mut events = events.truncate(found);
            if found > 1 {
                device.sort(
                    &mut keys,
                    &mut events,
                    haystack.pattern_bits + window.end.ilog2() + 1,
                )?;
            }
            self.run(
                found,
                FindStarts { haystack, keys: keys.span(), events: events.span().cast() },
            )?;
            Ok(Ok(Events {
                keys: keys.download()?,
                events: device.download(events.span().cast())?,
            }))
        }
    }

    /// On the CPU, the patterns of a group are the lanes of its widest vectors.
    unsafe fn scan(&self, scan: ScanTexts) -> Result<()> {
        let Env { device, poll } = self.env;
        if !device.engine().is_cpu() {
            // SAFETY: the caller's contract.
            return unsafe { device.for_each(scan.count(), scan) };
        }
        (0..scan.count()).into_par_iter().with_min_len(4).try_for_each(|item| {
            // SAFETY: the caller's contract.
            dispatch!(Level::new(), _simd => unsafe { scan.item(item) });
            poll()
        })
    }

    unsafe fn run<W: ScratchWork>(&self, items: usize, work: W) -> Result<()>
    where
        Each<Workers<W>>: Exported,
    {
        let Env { device, poll } = self.env;
        let words = 2 * self.words;
        if device.engine().is_cpu() {
            let tasks = (0..items).into_par_iter().with_min_len(64 / self.words as usize);
            return tasks.try_for_each_init(
                || vec![0; words as usize],
                |scratch, item| {
                    // SAFETY: the caller's contract, and the scratch memory is this thread's.
                    unsafe {
                        work.item(
                            item,
                            Strided::new(Span::new(scratch.as_mut_ptr(), scratch.len()), 1, words),
                        )
                    };
                    if self.words > 1 || item % 64 == 0 { poll() } else { Ok(()) }
                },
            );
        }
        let workers = items
            .min(WORKERS * device.engine().multiprocessors())
            .min(self.held.max(1) * 8 / words as usize + 1);
        let scratch = Buffer::unfilled(device, workers * words as usize)?;
        // SAFETY: the caller's contract, and each worker has its scratch memory.
        unsafe {
            device.for_each(
                workers,
                Workers { work, items, scratch: scratch.span(), words, workers: workers as u32 },
            )
        }
    }
}
