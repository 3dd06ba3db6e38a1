//! Reading the items of a list, and letting go of them. A long list takes several threads for both.

use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};
use std::thread;

use pyo3::prelude::*;
use pyo3::types::PyList;
use warpwright::_internal::{Raw, SymbolKind, additional};
use warpwright::lcs::MAX_LEN;

use super::layout::{Address, Layout, prefetch};
use super::{Items, plain_text};
use crate::error::Result;
use crate::tokens::Tokens;

/// The items that a thread takes at a time. Fewer than two such parts are not worth starting one.
const PART: usize = 1 << 15;
/// The most threads. They wait for memory, so more gain little.
const MOST_THREADS: usize = 12;

/// Does `work` on each of the `parts`, on threads of its own. This thread holds the GIL meanwhile, so it must not
/// wait for a pool that another call keeps busy.
fn in_parallel<T>(parts: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let threads =
        thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(parts.len());
    let parts = Mutex::new(parts);
    let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        // A thread that cannot start leaves its parts to the others.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, run));
        run();
    });
}

impl Items {
    /// Adds up to `count` objects of a list, from `first` on.
    pub fn push_listed(
        &mut self,
        list: &Bound<'_, PyList>,
        first: usize,
        count: usize,
        tokens: &Tokens,
    ) -> Result<()> {
        let layout = Layout::known(list.py());
        let mut index = first;
        // Reading an item that is no plain string may run code which changes the list.
        while index < list.len().min(first + count) {
            if let Some(layout) = layout {
                // SAFETY: no Python code runs while the items are read.
                index += unsafe {
                    self.push_plain(
                        list.py(),
                        layout,
                        &layout.items(list)[index..],
                        first + count - index,
                    )
                }?;
            }
            if index < list.len().min(first + count) {
                self.push_object(list.get_item(index)?, tokens)?;
                index += 1;
            }
        }
        Ok(())
    }

    /// Adds up to `most` of some `items`, as long as they are plain strings. Returns how many.
    #[inline(always)]
    unsafe fn push_plain(
        &mut self,
        py: Python<'_>,
        layout: Layout,
        items: &[Address],
        most: usize,
    ) -> Result<usize> {
        let most = most.min(items.len());
        let before = self.len();
        additional(&mut self.raws, most)?;
        additional(&mut self.objects, most)?;
        let places =
            self.raws.spare_capacity_mut().iter_mut().zip(self.objects.spare_capacity_mut());
        let mut count = 0;
        let mut lengths = 0;
        // SAFETY: the caller's contract. Each object is kept beside its text, in memory that was reserved for both.
        unsafe {
            for (raw, object) in places.take(most) {
                let Some(text) = layout.text(items, count).filter(|text| text.len() <= MAX_LEN)
                else {
                    break;
                };
                layout.count::<false>(items[count], 1);
                raw.write(Raw::Utf8(text));
                object.write(Bound::from_owned_ptr(py, items[count].0).unbind());
                lengths |= text.len();
                count += 1;
            }
            self.raws.set_len(before + count);
            self.objects.set_len(self.objects.len() + count);
        }
        self.has_kind[SymbolKind::Character as usize] |= lengths > 0;
        if !self.is_complete() {
            additional(&mut self.present, count)?;
            additional(&mut self.present_raws, count)?;
            self.present.extend(before..before + count);
            self.present_raws.extend(&self.raws[before..]);
        }
        Ok(count)
    }

    /// Reads a whole long list of plain strings as the first items, and tells whether it is one.
    pub fn read_long_list(&mut self, list: &Bound<'_, PyList>) -> Result<bool> {
        let py = list.py();
        // The first check of the layout runs Python code, which could change the list.
        let layout = Layout::known(py);
        let len = list.len();
        let Some(layout) = layout.filter(|_| len >= 2 * PART && self.len() == 0) else {
            return Ok(false);
        };
        additional(&mut self.raws, len)?;
        additional(&mut self.objects, len)?;
        // SAFETY: this thread holds the GIL and runs no Python code until each place has its object, which is kept. A
        // `Py` is the address of its object.
        unsafe {
            let items = layout.items(list);
            let raws = &mut self.raws.spare_capacity_mut()[..len];
            let objects = std::slice::from_raw_parts_mut(
                self.objects.as_mut_ptr().cast::<MaybeUninit<Address>>(),
                len,
            );
            let mut unread = vec![false; len.div_ceil(PART)];
            let parts = items
                .chunks(PART)
                .zip(raws.chunks_mut(PART))
                .zip(objects.chunks_mut(PART))
                .zip(&mut unread);
            in_parallel(parts, |(((items, raws), objects), has_unread)| {
                let mut are_read = true;
                for at in 0..items.len() {
                    let text = layout.text(items, at).filter(|text| text.len() <= MAX_LEN);
                    layout.count::<true>(items[at], 1);
                    are_read &= text.is_some();
                    raws[at].write(text.map_or(Raw::Bytes(&[]), Raw::Utf8));
                    objects[at].write(items[at]);
                }
                *has_unread = !are_read;
            });
            self.raws.set_len(len);
            self.objects.set_len(len);

            // Only this thread can have Python make the UTF-8 of a string that is not ASCII.
            let parts = self.raws.chunks_mut(PART).zip(self.objects.chunks(PART)).zip(unread);
            let rest = parts
                .filter(|part| part.1)
                .flat_map(|((raws, objects), _)| raws.iter_mut().zip(objects));
            let are_plain =
                rest.filter(|(raw, _)| matches!(raw, Raw::Bytes(_))).all(|(raw, object)| {
                    let text = plain_text(object.bind(py)).filter(|text| text.len() <= MAX_LEN);
                    text.map(|text| *raw = Raw::Utf8(&*std::ptr::from_ref(text))).is_some()
                });
            if !are_plain {
                self.clear(py);
                return Ok(false);
            }
        }
        self.has_kind[SymbolKind::Character as usize] =
            self.raws.iter().any(|raw| !raw.bytes().is_empty());
        Ok(true)
    }

    /// Lets go of the objects.
    pub(super) fn release_objects(&mut self, py: Python<'_>) {
        let Some(layout) = Layout::known(py) else {
            return self.objects.drain(..).for_each(|object| object.drop_ref(py));
        };
        let len = self.objects.len();
        // SAFETY: a `Py` is the address of its object, and each reference is dropped once: by its count, or else by
        // Python's call, which comes when no other thread is at work.
        unsafe {
            self.objects.set_len(0);
            let objects = std::slice::from_raw_parts(self.objects.as_ptr().cast::<Address>(), len);
            let drop_last = |object: &Address| drop(Bound::from_owned_ptr(py, object.0));
            if len < 2 * PART {
                return objects
                    .iter()
                    .filter(|&&object| !layout.count::<false>(object, -1))
                    .for_each(drop_last);
            }
            let mut lasts = vec![Vec::new(); len.div_ceil(PART)];
            in_parallel(objects.chunks(PART).zip(&mut lasts), |(objects, lasts)| {
                for (at, &object) in objects.iter().enumerate() {
                    objects.get(at + 8).into_iter().for_each(|&later| prefetch(later));
                    if !layout.count::<true>(object, -1) {
                        lasts.push(object);
                    }
                }
            });
            lasts.iter().flatten().for_each(drop_last);
        }
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        if self.objects.len() >= 2 * PART {
            Python::try_attach(|py| self.release_objects(py));
        }
    }
}
