//! Thread-per-item kernels. The GPU runs them in a grid-stride loop, and the CPU on rayon.

use super::tuning::TABLE_THREADS;
use super::word::Word;
use crate::device::{Kernel, Span, Thread};

/// Work on items that need no cooperation.
pub trait ForEach: Copy + Send + Sync {
    /// How many of the `launched` items exist. Work whose size an earlier kernel left in device
    /// memory reads it here, so the host need not wait for it.
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        launched
    }

    /// Handles one item.
    unsafe fn item(&self, i: usize);
}

/// Work on items that all search one small table, which the GPU keeps in shared memory.
///
/// An item has two phases, and a warp reconverges between them. Lanes that finish a search at different
/// times would otherwise stay diverged, and each group of them would pay the full latency of what
/// follows.
pub trait ForEachWithTable: Copy + Send + Sync {
    /// What the first phase passes to the second.
    type Located;
    /// An element of the table.
    type Word: Word;
    /// The table, in global memory.
    fn table(&self) -> Span<Self::Word>;
    /// The first phase of one item.
    unsafe fn find(&self, i: usize, table: &impl Table<Self::Word>) -> Self::Located;
    /// The second phase of one item.
    unsafe fn act(&self, i: usize, found: Self::Located);
}

/// A read-only table, wherever it is kept.
pub trait Table<W> {
    /// One word.
    unsafe fn word(&self, index: u32) -> W;
}

impl<W: Word> Table<W> for Span<W> {
    #[inline(always)]
    unsafe fn word(&self, index: u32) -> W {
        self.get(index as usize)
    }
}

/// The bytes in one row of shared memory, which has a word in each bank.
const ROW_BYTES: u32 = 128;

/// The shared memory that a table of `len` words takes.
pub fn table_bytes<W>(len: usize) -> u32 {
    ((len * size_of::<W>()) as u32).next_multiple_of(ROW_BYTES)
}

/// A table at the start of shared memory.
pub(super) struct SharedWords<'a, T>(pub &'a T);

impl<T: Thread> SharedWords<'_, T> {
    #[inline(always)]
    pub unsafe fn set<W: Word>(&self, index: u32, word: W) {
        let address = index * size_of::<W>() as u32;
        self.0.shared_store_u64(address, word.low());
        if W::IS_WIDE {
            self.0.shared_store_u64(address + 8, word.high());
        }
    }
}

impl<W: Word, T: Thread> Table<W> for SharedWords<'_, T> {
    #[inline(always)]
    unsafe fn word(&self, index: u32) -> W {
        if !W::IS_WIDE {
            return self.0.shared_load_u64(index * 8).into();
        }
        let [a, b, c, d] = self.0.shared_load(index * 16);
        W::join(u64::from(d) << 32 | u64::from(c), u64::from(b) << 32 | u64::from(a))
    }
}

/// The same, for binary searches of unrelated keys. Their early steps read words that are whole rows apart,
/// and so would all be in one bank. An XOR swizzle permutes each row, to spread them over all banks.
pub(crate) struct SharedTable<'a, T>(SharedWords<'a, T>);

impl<'a, T: Thread> SharedTable<'a, T> {
    /// Has the whole block copy `table`.
    #[inline(always)]
    pub unsafe fn copy_of<W: Word>(thread: &'a T, table: Span<W>) -> Self {
        let words = SharedWords(thread);
        let mut index = thread.thread_idx();
        while index < table.len() as u32 {
            words.set(swizzled::<W>(index), table.word(index));
            index += thread.block_dim();
        }
        thread.sync_threads();
        Self(words)
    }
}

impl<W: Word, T: Thread> Table<W> for SharedTable<'_, T> {
    #[inline(always)]
    unsafe fn word(&self, index: u32) -> W {
        self.0.word(swizzled::<W>(index))
    }
}

#[inline(always)]
fn swizzled<W>(index: u32) -> u32 {
    let columns = ROW_BYTES / size_of::<W>() as u32;
    let row = index / columns;
    index ^ ((row ^ (row / columns)) % columns)
}

/// The kernel of a [`ForEach`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Each<F> {
    /// The work.
    pub work: F,
    /// The most items there can be.
    pub items: usize,
}

impl<F: ForEach> Kernel for Each<F> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        grid_stride(
            thread,
            thread.block_dim(),
            self.work.items(self.items),
            #[inline(always)]
            |item| {
                if let Some(i) = item {
                    self.work.item(i);
                }
            },
        );
    }
}

/// The kernel of a [`ForEachWithTable`]. It needs shared memory for the table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EachWithTable<F> {
    /// The work.
    pub work: F,
    /// The number of items.
    pub items: usize,
    /// The threads of a block that take items, in whole warps. The others only help to copy the table.
    pub width: u32,
}

impl<F: ForEachWithTable> Kernel for EachWithTable<F> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<TABLE_THREADS, 1>();
        let table = SharedTable::copy_of(thread, self.work.table());
        grid_stride(
            thread,
            self.width,
            if thread.thread_idx() < self.width { self.items } else { 0 },
            #[inline(always)]
            |item| {
                let found = item.map(
                    #[inline(always)]
                    |i| (i, self.work.find(i, &table)),
                );
                thread.sync_warp();
                if let Some((i, found)) = found {
                    self.work.act(i, found);
                }
            },
        );
    }
}

/// Calls `work` on this thread's share of the items. In each block, `width` threads take items. All
/// lanes of a warp make each call together, and those past the last item get `None`.
#[inline(always)]
pub(crate) unsafe fn grid_stride(
    thread: &impl Thread,
    width: u32,
    items: usize,
    work: impl Fn(Option<usize>),
) {
    let width = width as usize;
    let lane = thread.lane_id() as usize;
    let mut i = thread.block_idx() as usize * width + thread.thread_idx() as usize;
    while i - lane < items {
        work((i < items).then_some(i));
        thread.sync_warp();
        i += thread.grid_dim() as usize * width;
    }
}
