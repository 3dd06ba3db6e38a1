//! A view of the profiles of another view's sequences. Each is written when it is needed.

use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::profile::Spaces;
use gpu_kernels::multipass::profiling::{ProfileKind, WriteProfiles, sorted_len};
use gpu_kernels::text::sequences::Text;

use super::lengths::Lengths;
use super::sequence::Raw;
use super::store::Store;
use super::view::{OnHost, View};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, optional};
use crate::reserve;
use crate::text::tuning::{CORE_SPEEDUP, LONGEST_PROFILED_ON_DEVICE};
use crate::text::verify::cpu::with_symbols;

/// [`ProfileKind::write`] on the host, into the first `len` words of `memory`. The rest is its scratch memory.
pub(crate) unsafe fn write_profile<const SKETCHED: bool>(
    kind: ProfileKind,
    text: Text,
    spaces: Spaces,
    memory: Span<u32>,
    len: usize,
) {
    let [out, words] = [memory.part(0, len), memory.skip(len)];
    // SAFETY: the caller's contract. Each branch is compiled for its own width, which spares every loop a test.
    unsafe {
        match text.width {
            1 => {
                kind.write::<true, SKETCHED>(Text::new(text.bytes(), 1), spaces, out, words.cast())
            }
            _ => {
                kind.write::<true, SKETCHED>(Text::new(text.bytes(), 4), spaces, out, words.cast())
            }
        }
    }
}

struct Profiles<'a> {
    /// The sequences, on the host.
    source: View<'a>,
    kind: ProfileKind,
    spaces: Spaces,
    lengths: Arc<Lengths>,
}

impl OnHost for Profiles<'_> {
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        let len = self.lengths.len_of(index) as usize;
        let with_words = len + 2 * self.kind.most_words(self.source.len_of(index).into(), 1);
        made.clear();
        reserve::additional(made, with_words)?;
        made.resize(with_words, 0);
        let all = Span::new(made.as_mut_ptr(), with_words);
        self.source.in_place(index, |text| {
            // SAFETY: the text is in host memory and lent for this call, and the parts are sized for it.
            unsafe { write_profile::<true>(self.kind, text, self.spaces, all, len) };
            Ok(())
        })?;
        made.truncate(len);
        Ok(Raw::Words(made))
    }

    /// A GPU writes the profiles of many short sequences itself, with a thread for each.
    fn made_on(&self, device: &Device, range: &Range<usize>) -> Result<Option<Store>> {
        let limit =
            LONGEST_PROFILED_ON_DEVICE.min(self.source.lengths.symbols(range) / CORE_SPEEDUP);
        let is_too_long = |index: usize| u64::from(self.source.len_of(index)) > limit;
        if device.engine().is_cpu() || limit == 0 || range.clone().any(is_too_long) {
            return Ok(None);
        }
        // The host needs no device memory for the source, or for its words.
        optional(self.write_on(device, range))
    }
}

impl Profiles<'_> {
    fn write_on(&self, device: &Device, range: &Range<usize>) -> Result<Store> {
        let Self { kind, spaces, .. } = *self;
        let made = Store::unfilled(device, self.lengths.clone(), range.clone())?.indexed()?;
        let texts = self.source.piece(device, range.clone())?;
        let most_words = kind.most_words(self.source.lengths.symbols(range), range.len());
        let words = Buffer::unfilled(device, most_words)?;
        let write = WriteProfiles {
            kind,
            spaces,
            texts: texts.view(),
            made: made.view(),
            words: words.span(),
        };
        // SAFETY: all is live on the device, and each profile has the length that its text asks for.
        unsafe { device.for_each(range.len(), write) }.map(|()| made)
    }
}

impl View<'_> {
    /// The profile of each sequence. A collection on the device keeps them there for later calls, if
    /// they take a small share of the memory that is left.
    pub(crate) fn profiles(self, kind: ProfileKind) -> Result<Self> {
        let Some(store) = self.store() else { return self.profiles_on_host(kind) };
        let kept = &store.profiles[kind as usize];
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
        // SAFETY: the text is in host memory, and lent for this call.
        let measure =
            |text: Text| Ok(unsafe { with_symbols!(text, |all| sorted_len(all, spaces)) });
        let len_of =
            |index| kind.len(self.len_of(index)).map_or_else(|| self.in_place(index, measure), Ok);
        let lengths = Arc::new(Lengths::from_fn(self.count(), 4, len_of)?);
        Ok(Self::on_host(
            lengths.clone(),
            self.kind,
            Profiles { source: self, kind, spaces, lengths },
        ))
    }
}
