//! Reading lists and strings straight from CPython's memory.
//!
//! Its calls take longer than comparing a short string does, and only the thread that holds the GIL may make them.
//! The stable ABI does not promise these layouts. So they are used only in the versions that are known to have
//! them, after a check against the calls; any other interpreter gets the calls.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use pyo3::ffi::{self, PyObject, PyVarObject};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

/// The last version whose layouts are known.
const NEWEST: (u8, u8) = (3, 14);
/// A count of references with this bit or a higher one of its low half is that of an immortal object.
const IMMORTAL: u32 = 1 << 30;
/// The flags of a string whose characters follow its header, and of one that is also ASCII.
const COMPACT: u32 = 1 << 5;
const ASCII: u32 = COMPACT | 1 << 6;
/// How many items ahead a list is prefetched.
const PREFETCHED: usize = 12;

/// The start of a `PyASCIIObject`.
#[repr(C)]
struct StringHeader {
    object: PyObject,
    length: usize,
    hash: isize,
    flags: u32,
}

/// What follows that header in a string that is not ASCII. The address is null until its UTF-8 is asked for.
#[repr(C)]
struct CachedUtf8 {
    length: usize,
    start: *const u8,
}

/// The address of an object, which other threads may use while this one holds the GIL and runs no Python code.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Address(pub *mut PyObject);

// SAFETY: every use of it is unsafe, and answers for those terms.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

/// Proof that the layouts hold.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The bytes in a whole `PyASCIIObject`.
    header: usize,
}

impl Layout {
    /// That of this interpreter, if it is known.
    #[inline]
    pub fn known(py: Python<'_>) -> Option<Self> {
        static KNOWN: OnceLock<Option<Layout>> = OnceLock::new();
        KNOWN.get().copied().unwrap_or_else(|| {
            let layout = Self::checked(py);
            *KNOWN.get_or_init(|| layout)
        })
    }

    fn checked(py: Python<'_>) -> Option<Self> {
        let name =
            py.import("sys").and_then(|sys| sys.getattr("implementation")?.getattr("name")).ok()?;
        if py.version_info() > NEWEST || name.ne("cpython").ok()? || cfg!(target_endian = "big") {
            return None;
        }
        let texts = ["plain text", "tëxt"];
        let strings = texts.map(|text| PyString::new(py, text));
        let list = PyList::new(py, &strings).ok()?;
        let starts = [strings[0].to_str().ok()?.as_ptr(), strings[1].to_str().ok()?.as_ptr()];
        let header = starts[0].addr().wrapping_sub(strings[0].as_ptr().addr());
        let layout = (header <= 2 * size_of::<StringHeader>()).then_some(Self { header })?;
        // SAFETY: the objects are alive and at least that large, and an address that is read is only compared.
        let holds = unsafe {
            let reads = |at: usize| {
                let address = layout.items(&list)[at];
                address.0 == strings[at].as_ptr()
                    && layout.utf8(address) == Some((starts[at], texts[at].len()))
            };
            reads(0) && reads(1)
        };
        holds.then_some(layout)
    }

    /// The items of a list.
    ///
    /// # Safety
    ///
    /// No Python code runs while they are used.
    #[inline(always)]
    pub unsafe fn items<'a>(self, list: &'a Bound<'_, PyList>) -> &'a [Address] {
        let header = list.as_ptr().cast::<PyVarObject>();
        // SAFETY: a list is that header, and then the address of so many items.
        unsafe {
            match (*header).ob_size as usize {
                0 => &[],
                len => {
                    std::slice::from_raw_parts(header.add(1).cast::<*const Address>().read(), len)
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn utf8(self, Address(object): Address) -> Option<(*const u8, usize)> {
        // SAFETY: the caller's contract, and each part is read only if the type and the flags say that it is there.
        unsafe {
            if ffi::PyUnicode_CheckExact(object) == 0 {
                return None;
            }
            let header = object.cast::<StringHeader>();
            let rest = object.cast::<u8>().add(self.header);
            match (*header).flags & ASCII {
                ASCII => Some((rest, (*header).length)),
                COMPACT => {
                    let CachedUtf8 { length, start } = rest.cast::<CachedUtf8>().read();
                    (!start.is_null()).then_some((start, length))
                }
                _ => None,
            }
        }
    }

    /// The text of one of some `items`, if that is a plain string whose UTF-8 exists already. Later items start to load.
    ///
    /// # Safety
    ///
    /// The items are alive, no Python code runs meanwhile, and the text is used only while its object lives.
    #[inline(always)]
    pub unsafe fn text<'a>(self, items: &[Address], at: usize) -> Option<&'a str> {
        items.get(at + PREFETCHED).into_iter().for_each(|&later| prefetch(later));
        // SAFETY: the caller's contract. A string never changes, and owns its UTF-8.
        unsafe {
            self.utf8(items[at]).map(|(start, len)| {
                str::from_utf8_unchecked(std::slice::from_raw_parts(start, len))
            })
        }
    }

    /// Adds `change`, which is 1 or -1, to an object's count of references; unless that would free it, which only
    /// Python's own call can do. With `IS_SHARED`, other threads may do the same at once.
    ///
    /// # Safety
    ///
    /// The object is alive, no Python code runs meanwhile, and a reference that is dropped is the caller's.
    #[inline(always)]
    pub unsafe fn count<const IS_SHARED: bool>(
        self,
        Address(object): Address,
        change: isize,
    ) -> bool {
        // SAFETY: the caller's contract, and the stable ABI has the count as an object's first word.
        let count = unsafe { AtomicIsize::from_ptr(object.cast()) };
        let changed = |count: isize| match count as u32 {
            IMMORTAL.. => Some(count),
            low => (low as isize + change > 0).then_some(count + change),
        };
        // Joining the threads orders their changes before the interpreter's next.
        match IS_SHARED {
            true => count.fetch_update(Relaxed, Relaxed, changed).is_ok(),
            false => changed(count.load(Relaxed)).map(|new| count.store(new, Relaxed)).is_some(),
        }
    }
}

/// Starts to load a short string, which lies behind its header in up to two cache lines.
#[inline(always)]
#[allow(unused_variables, reason = "other processors do without")]
pub fn prefetch(Address(object): Address) {
    #[cfg(target_arch = "x86_64")]
    for offset in [0, 56] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(object.cast::<i8>().wrapping_add(offset)) };
    }
}
