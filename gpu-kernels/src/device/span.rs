//! The view of an array that kernels receive.

/// An address and a length in device memory. Debug builds on the CPU check every index.
#[repr(C)]
#[derive(Debug)]
pub struct Span<T> {
    start: *mut T,
    len: usize,
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

// SAFETY: a span is two numbers. Every access through it is unsafe, and answers for its races.
unsafe impl<T> Send for Span<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Span<T> {}

impl<T: Copy> Span<T> {
    /// No elements. Kernels take it to mean that an optional array is absent.
    pub const EMPTY: Self = Self::new(core::ptr::dangling_mut(), 0);

    /// The `len` elements at `start`.
    #[inline(always)]
    pub const fn new(start: *mut T, len: usize) -> Self {
        Self { start, len }
    }

    /// Some elements in host memory, which are only to be read.
    #[inline(always)]
    pub fn of(elements: &[T]) -> Self {
        Self::new(elements.as_ptr().cast_mut(), elements.len())
    }

    /// The same, to be written too.
    #[inline(always)]
    pub fn of_mut(elements: &mut [T]) -> Self {
        Self::new(elements.as_mut_ptr(), elements.len())
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn start(self) -> *mut T {
        self.start
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` elements from index `from`.
    #[inline(always)]
    pub fn part(self, from: usize, len: usize) -> Self {
        debug_assert!(from + len <= self.len, "{from} + {len} is outside {}", self.len);
        Self::new(self.start.wrapping_add(from), len)
    }

    /// The elements from index `from` on.
    #[inline(always)]
    pub fn skip(self, from: usize) -> Self {
        self.part(from, self.len - from)
    }

    /// The same memory as elements of another type.
    #[inline(always)]
    pub fn cast<U: Copy>(self) -> Span<U> {
        Span::new(self.start.cast(), self.len * size_of::<T>() / size_of::<U>())
    }

    /// The address of an element.
    #[inline(always)]
    pub unsafe fn at(self, index: usize) -> *mut T {
        debug_assert!(index < self.len, "index {index} is outside {}", self.len);
        self.start.add(index)
    }

    /// Reads an element that no other thread is writing.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T {
        self.at(index).read()
    }

    /// Writes an element that no other thread is using.
    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: T) {
        self.at(index).write(value);
    }

    /// Writes an element of an optional array.
    #[inline(always)]
    pub unsafe fn set_if_present(self, index: usize, value: T) {
        if !self.is_empty() {
            self.set(index, value);
        }
    }

    /// The number of leading elements that satisfy `test`, which holds for a prefix.
    #[inline(always)]
    pub unsafe fn partition_point(self, test: impl Fn(T) -> bool) -> usize {
        partition_point(
            self.len,
            #[inline(always)]
            |i| test(self.get(i)),
        )
    }

    /// The elements as a slice. They must be in host memory, and unchanged while it lives.
    pub unsafe fn as_slice<'a>(self) -> &'a [T] {
        core::slice::from_raw_parts(self.start, self.len)
    }

    /// The elements as a slice. They must be in host memory, and reached only through it.
    pub unsafe fn as_mut_slice<'a>(self) -> &'a mut [T] {
        core::slice::from_raw_parts_mut(self.start, self.len)
    }
}

/// The number of leading indices below `len` that satisfy `test`, which holds for a prefix.
#[inline(always)]
pub fn partition_point(len: usize, test: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
