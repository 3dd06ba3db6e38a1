//! A view of the profiles of another view's sequences. Each is written when it is needed.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::{ProfileKind, Spaces, WriteProfiles, sorted_len};
use gpu_kernels::text::Text;

use super::{Lengths, OnHost, Raw, Store, TextMemory, View};
use crate::error::optional;
use crate::text::tuning::{CORE_SPEEDUP, LONGEST_PROFILED_ON_DEVICE};
use crate::text::verify::cpu::with_symbols;
use crate::{Buffer, Device, Result, reserve};

/// The words that `kind` makes of a text in host memory.
#[inline]
unsafe fn profile_len(kind: ProfileKind, text: Text, spaces: Spaces) -> u32 {
    // SAFETY: the caller's contract.
    let sorted = || unsafe { with_symbols!(text, |all| sorted_len(all, spaces)) };
    kind.len(text.len).unwrap_or_else(sorted)
}

/// [`ProfileKind::write`] of a text in host memory, into the start of `memory`, which is no longer than the profile.
#[inline]
pub(crate) unsafe fn write_profile(
    kind: ProfileKind,
    is_sketched: bool,
    text: Text,
    spaces: Spaces,
    memory: &mut Vec<u32>,
) -> Result<Text> {
    // SAFETY: the caller's contract. The memory has room for the profile and its words, and is written before it is read.
    unsafe {
        let len = profile_len(kind, text, spaces) as usize;
        let with_words = len + 2 * kind.most_words(text.len.into(), 1);
        reserve::additional(memory, with_words - memory.len())?;
        let all = Span::new(memory.as_mut_ptr(), with_words);
        let [out, words] = [all.part(0, len), all.skip(len)];
        // Each branch is compiled for its own width, which spares every loop a test.
        let of_width = |width| Text::new(text.bytes(), width);
        match text.width {
            1 => kind.write::<true>(of_width(1), spaces, is_sketched, out, words.cast()),
            _ => kind.write::<true>(of_width(4), spaces, is_sketched, out, words.cast()),
        }
        Ok(Text::new(out.cast(), 4))
    }
}

struct Profiles<'a> {
    /// The sequences, on the host.
    source: View<'a>,
    kind: ProfileKind,
    spaces: Spaces,
}

impl OnHost for Profiles<'_> {
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        let memory = &mut TextMemory::default();
        let text = self.source.text(index, memory)?;
        // A profile of words leaves some of its room unwritten.
        let room = self.kind.len(text.len).unwrap_or(0) as usize;
        made.clear();
        reserve::additional(made, room).map(|()| made.resize(room, 0))?;
        // SAFETY: the text is in host memory and borrowed, and the whole profile has been written.
        unsafe {
            let profile = write_profile(self.kind, true, text, self.spaces, made)?;
            made.set_len(profile.len as usize);
        }
        Ok(Raw::Words(made))
    }

    /// A GPU writes the profiles of many short sequences itself, with a thread for each.
    fn made_on(&self, device: &Device, view: &View, range: Range<usize>) -> Result<Option<Store>> {
        let Self { ref source, kind, spaces } = *self;
        let symbols = source.lengths.symbols(&range);
        let limit = LONGEST_PROFILED_ON_DEVICE.min(symbols / CORE_SPEEDUP);
        let is_too_long = |index: usize| u64::from(source.len_of(index)) > limit;
        let has_long =
            || u64::from(source.lengths.longest) > limit && range.clone().any(is_too_long);
        if device.engine().is_cpu() || limit == 0 || has_long() {
            return Ok(None);
        }
        let write = || {
            let store = Store::unfilled(device, view.lengths.clone(), range.clone())?.indexed()?;
            let piece = source.piece(device, range.clone())?;
            let words = Buffer::unfilled(device, kind.most_words(symbols, range.len()))?;
            let [texts, made] = [piece.view(), store.view()];
            let write = WriteProfiles { kind, spaces, texts, made, words: words.span() };
            // SAFETY: all is live on the device, and each profile has the length that its text asks for.
            unsafe { device.for_each(range.len(), write) }.map(|()| store)
        };
        // The host needs no device memory for the source, or for its words.
        optional(write())
    }
}

impl View<'_> {
    /// The profile of each sequence. A collection on the device keeps them there for later calls, if
    /// they take a small share of the memory that is left.
    pub(crate) fn profiles(self, kind: ProfileKind) -> Result<Self> {
        let Some(store) = self.store() else { return self.profiles_on_host(kind) };
        let kept = &store.kept.profiles[kind as usize];
        if let Some(kept) = kept.get() {
            return Ok(Self::of_store(kept, self.kind));
        }
        let device = store.device();
        let view = self.to_host()?.profiles_on_host(kind)?;
        if view.upload_bytes() > device.queue().pool().available() / 4 {
            return Ok(view);
        }
        // The upload is waited for, because the next reader may be on another queue.
        let uploaded = device.call(|| view.upload(device, 0..self.count()))?;
        Ok(Self::of_store(kept.get_or_init(|| uploaded), self.kind))
    }

    fn profiles_on_host(self, kind: ProfileKind) -> Result<Self> {
        // Tokens reach only the scorers that look for no words.
        let spaces = self.kind.spaces().unwrap_or(Spaces::Ascii);
        let measure = |index| {
            // SAFETY: the text is in host memory, and borrowed.
            Ok(unsafe { profile_len(kind, self.text(index, &mut TextMemory::default())?, spaces) })
        };
        let len_of = |index| kind.len(self.len_of(index)).map_or_else(|| measure(index), Ok);
        let lengths = Lengths::from_fn(self.count(), 4, len_of)?;
        Ok(Self::on_host(lengths, self.kind, Profiles { source: self, kind, spaces }))
    }
}
