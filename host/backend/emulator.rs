//! A GPU for tests: it runs the kernels' own source, with a fiber for each thread.
//!
//! A block's fibers share one system thread, and switch only at warp exchanges and barriers. Blocks
//! run in parallel and start from the last, and lanes take turns in alternating order, so that code
//! which assumes an order fails here. Lanes that disagree about a barrier cause a panic.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpu_kernels::device::{SharedMemory, Span, Thread, WARP, Warp};
use rayon::prelude::*;

use super::shape::Shape;

const STACK_BYTES: usize = 256 << 10;
/// What a block gets on every supported GPU without asking for more.
const SHARED_LIMIT: u32 = 48 << 10;

thread_local! {
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Why a lane stopped running.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stop {
    Warp,
    ThreadBlock,
    Finished,
}

struct ThreadBlock<'a> {
    index: u32,
    shape: Shape,
    shared: Vec<Cell<u32>>,
    /// What each thread offers its warp. Exchanges use the two halves in turn, so a lane that runs
    /// ahead does not overwrite what the others have yet to read.
    offers: [Vec<Cell<u32>>; 2],
    /// Set if any block of the launch panics, so that those waiting for it stop too.
    failed: &'a AtomicBool,
}

/// One emulated thread.
pub struct EmulatedThread<'a> {
    block: &'a ThreadBlock<'a>,
    index: u32,
    turn: Cell<usize>,
    yielder: &'a Yielder<(), Stop>,
}

type Body<'a> = &'a (dyn Fn(&EmulatedThread<'_>) + Sync);

pub fn launch(shape: Shape, body: Body<'_>) {
    assert!(shape.shared_bytes <= SHARED_LIMIT && shape.threads.is_multiple_of(WARP));
    let failed = AtomicBool::new(false);
    (0..shape.blocks as u32).into_par_iter().rev().for_each(|index| {
        let garbage = |words: u32| vec![Cell::new(0xA5A5_A5A5); words as usize];
        let offers = [garbage(shape.threads), garbage(shape.threads)];
        run(
            &ThreadBlock {
                index,
                shape,
                shared: garbage(shape.shared_bytes / 4),
                offers,
                failed: &failed,
            },
            body,
        );
    });
}

fn run(block: &ThreadBlock<'_>, body: Body<'_>) {
    let spawn = |index: u32| {
        let stack = STACKS.with_borrow_mut(Vec::pop);
        let stack =
            stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("a fiber's stack"));
        let lane = move |yielder: &Yielder<(), Stop>, ()| {
            body(&EmulatedThread { block, index, turn: Cell::new(0), yielder });
        };
        // SAFETY: the fiber is finished or dropped before the borrows that it holds end.
        unsafe { Coroutine::with_stack_unchecked(stack, lane) }
    };
    let mut lanes: Vec<_> = (0..block.shape.threads).map(spawn).collect();
    loop {
        if agreed(lanes.chunks_mut(WARP as usize).rev().map(run_warp)) == Stop::Finished {
            break;
        }
    }
    STACKS.with_borrow_mut(|stacks| stacks.extend(lanes.into_iter().map(Coroutine::into_stack)));
}

/// Runs a warp to its next block-wide barrier, or to its end.
fn run_warp(lanes: &mut [Coroutine<(), Stop, ()>]) -> Stop {
    let resume = |lane: &mut Coroutine<(), Stop, ()>| match lane.resume(()) {
        CoroutineResult::Yield(stop) => stop,
        CoroutineResult::Return(()) => Stop::Finished,
    };
    loop {
        let stop = agreed(lanes.iter_mut().map(resume));
        lanes.reverse();
        if stop != Stop::Warp {
            return stop;
        }
    }
}

fn agreed(stops: impl Iterator<Item = Stop>) -> Stop {
    let check = |a, b| {
        assert_eq!(a, b, "threads that must wait together took different paths");
        a
    };
    stops.reduce(check).expect("a block has threads")
}

impl Drop for ThreadBlock<'_> {
    fn drop(&mut self) {
        self.failed.fetch_or(std::thread::panicking(), Ordering::Relaxed);
    }
}

impl EmulatedThread<'_> {
    /// Offers `value`, and returns what each lane of the warp offered.
    fn exchange(&self, value: u32) -> &[Cell<u32>] {
        let offers = &self.block.offers[self.turn.replace(1 - self.turn.get())];
        offers[self.index as usize].set(value);
        self.yielder.suspend(Stop::Warp);
        &offers[(self.index - self.lane_id()) as usize..][..WARP as usize]
    }

    fn word(&self, at: u32) -> &Cell<u32> {
        assert!(at.is_multiple_of(4), "misaligned access to shared memory");
        &self.block.shared[at as usize / 4]
    }
}

impl Thread for EmulatedThread<'_> {
    fn thread_idx(&self) -> u32 {
        self.index
    }

    fn block_idx(&self) -> u32 {
        self.block.index
    }

    fn block_dim(&self) -> u32 {
        self.block.shape.threads
    }

    fn grid_dim(&self) -> u32 {
        self.block.shape.blocks as u32
    }

    unsafe fn sync_threads(&self) {
        self.yielder.suspend(Stop::ThreadBlock);
    }

    fn pause(&self) {
        assert!(!self.block.failed.load(Ordering::Relaxed), "another block failed");
        std::thread::yield_now();
    }
}

impl Warp for EmulatedThread<'_> {
    unsafe fn sync_warp(&self) {
        self.yielder.suspend(Stop::Warp);
    }

    unsafe fn shuffle(&self, value: u32, lane: u32) -> u32 {
        self.exchange(value)[lane as usize].get()
    }

    unsafe fn shuffle_up(&self, value: u32, delta: u32) -> u32 {
        let offers = self.exchange(value);
        self.lane_id().checked_sub(delta).map_or(value, |lane| offers[lane as usize].get())
    }

    unsafe fn any(&self, value: bool) -> bool {
        self.exchange(value.into()).iter().any(|offer| offer.get() == 1)
    }

    unsafe fn ballot(&self, value: bool) -> u32 {
        self.exchange(value.into()).iter().rfold(0, |mask, offer| mask << 1 | offer.get())
    }

    unsafe fn match_any(&self, value: u32) -> u32 {
        self.exchange(value)
            .iter()
            .rfold(0, |mask, offer| mask << 1 | u32::from(offer.get() == value))
    }
}

impl SharedMemory for EmulatedThread<'_> {
    unsafe fn shared_load<const N: usize>(&self, at: u32) -> [u32; N] {
        assert!(at.is_multiple_of(4 * N as u32), "misaligned access to shared memory");
        std::array::from_fn(|i| self.word(at + 4 * i as u32).get())
    }

    unsafe fn shared_span(&self, words: u32) -> Span<u32> {
        Span::new(self.block.shared[..words as usize].as_ptr().cast_mut().cast(), words as usize)
    }

    unsafe fn shared_load_byte(&self, at: u32) -> u32 {
        self.word(at & !3).get() >> (at % 4 * 8) & 255
    }

    unsafe fn shared_store(&self, at: u32, value: u32) {
        self.word(at).set(value);
    }

    unsafe fn shared_store_byte(&self, at: u32, value: u32) {
        let shift = at % 4 * 8;
        self.word(at & !3).update(|word| word & !(255 << shift) | (value & 255) << shift);
    }

    unsafe fn shared_add(&self, at: u32, value: u32) -> u32 {
        self.word(at).replace(self.word(at).get().wrapping_add(value))
    }

    unsafe fn shared_min(&self, at: u32, value: u32) {
        self.word(at).update(|word| word.min(value));
    }

    unsafe fn shared_claim(&self, at: u32, value: u32) -> u32 {
        let old = self.word(at).get();
        self.word(at).replace(if old == 0 { value } else { old })
    }
}
