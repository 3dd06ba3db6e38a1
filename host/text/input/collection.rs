//! The types that count as collections of sequences.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Lengths, Raw, SealedSymbol, Sequence, Store, Symbol, SymbolKind, View};
use crate::{Device, Input, Result};

/// Many sequences: a slice, array or `Vec` of a [`Sequence`] on the host, [`Sequences`] on the
/// device, or a reference to any of these. The trait is sealed.
pub trait Collection: Sealed {
    /// What the sequences are made of.
    type Symbol: Symbol;
}

pub trait Sealed {
    fn view(&self) -> Result<View<'_>>;
}

macro_rules! collections {
    ($([$($generics:tt)*] $collection:ty: $symbol:ty => |$this:ident| $view:expr;)*) => {$(
        impl<$($generics)*> Collection for $collection {
            type Symbol = $symbol;
        }

        impl<$($generics)*> Sealed for $collection {
            fn view(&self) -> Result<View<'_>> {
                let $this = self;
                $view
            }
        }
    )*};
}

collections! {
    [S: Sequence] [S]: S::Symbol => |sequences| View::of(sequences, S::Symbol::KIND);
    [S: Sequence, const N: usize] [S; N]: S::Symbol => |sequences| View::of(sequences, S::Symbol::KIND);
    [S: Sequence] Vec<S>: S::Symbol => |sequences| View::of(sequences, S::Symbol::KIND);
    [C: Collection + ?Sized] &C: C::Symbol => |collection| (**collection).view();
    [T: Symbol] Sequences<T>: T => |uploaded| Ok(View::of_store(&uploaded.store, uploaded.kind));
    [] MixedCollection<'_>: u32 => |mixed| View::of(mixed.sequences, mixed.kind);
}

/// A collection whose kind of symbol is known only at run time, as that of a Python list is.
pub struct MixedCollection<'a> {
    /// The sequences.
    pub sequences: &'a [Raw<'a>],
    /// What their symbols stand for.
    pub kind: SymbolKind,
}

impl MixedCollection<'_> {
    /// As [`Sequences::new`].
    pub fn upload(&self, device: &Device) -> Result<Sequences<u32>> {
        device.check_process()?;
        Sequences::of_view(device, self.view()?)
    }
}

/// A collection that stays on a device, to be queried many times.
pub struct Sequences<T> {
    store: Arc<Store>,
    kind: SymbolKind,
    symbol: PhantomData<T>,
}

impl<T: Symbol> Sequences<T> {
    /// Uploads `sequences`.
    ///
    /// ```
    /// # use warpwright::{Device, lcs};
    /// let device = Device::auto();
    /// let places = lcs::Sequences::new(&device, &["Oslo", "Bergen"])?;
    /// assert_eq!(lcs::Search::new().top(1).run(&device, ["Bergan"], &places)?[0].target, 1);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn new<S: Sequence<Symbol = T>>(device: &Device, sequences: &[S]) -> Result<Self> {
        device.check_process()?;
        Self::of_view(device, sequences.view()?)
    }

    fn of_view(device: &Device, view: View) -> Result<Self> {
        let store = device.call(|| view.upload(device, 0..view.count()))?;
        Ok(Self { store, kind: view.kind, symbol: PhantomData })
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.store.range.len()
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds them.
    pub fn device(&self) -> &Device {
        self.store.device()
    }
}

impl Sequences<u32> {
    /// Copies token sequences that lie end to end, perhaps on the device already. Sequence `i` is
    /// `tokens[offsets[i]..offsets[i + 1]]`, so `offsets` rises from 0 to the number of tokens.
    pub fn from_tokens(
        device: &Device,
        tokens: impl Input<u32>,
        offsets: impl Input<u64>,
    ) -> Result<Self> {
        device.call(|| {
            let tokens = device.stage(&tokens)?;
            let offsets = device.stage(&offsets)?;
            let lengths = Lengths::of_offsets(&offsets.whole().download()?, tokens.len())?;
            let all = 0..lengths.count();
            let store = Store::new(tokens.into_buffer()?.into_bytes(), lengths.into(), all);
            Ok(Self {
                store: store.indexed()?.into(),
                kind: SymbolKind::Token,
                symbol: PhantomData,
            })
        })
    }
}

impl<T: Symbol> fmt::Debug for Sequences<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sequences")
            .field("len", &self.len())
            .field("device", self.device())
            .finish()
    }
}
