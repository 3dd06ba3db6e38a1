//! The one table of PTX modules. The host loads each on first use.

/// Calls the macro `$apply` with each module's variant and file name.
///
/// The host embeds `host/ptx/NAME.ptx` for each row, and `cargo xtask ptx` generates it. A kernel
/// whose module has no row here, or another name, does not compile.
#[doc(hidden)]
#[macro_export]
macro_rules! with_ptx_modules {
    ($apply:ident) => {
        $apply! {
            Primitives "primitives",
            Skiplist "skiplist",
            WideSkiplist "wide_skiplist",
            Graph "graph",
            Text "text",
            MultiPass "multipass",
            Index "index",
            Align "align",
            Find "find",
            Tables "tables",
            Lcs "lcs",
            Levenshtein "levenshtein",
            Jaro "jaro",
            Ratios "ratios",
            Hamming "hamming",
            Affix "affix",
            Osa "osa",
            Damerau "damerau",
            Weighted "weighted",
            SmithWaterman "smithwaterman",
        }
    };
}

macro_rules! declare {
    ($($module:ident $name:literal,)*) => {
        /// A PTX module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Module {
            $($module,)*
        }

        impl Module {
            /// Every module.
            pub const ALL: &[Self] = &[$(Self::$module,)*];

            /// The name of its file, and the value of `ptx_module` while it is compiled.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$module => $name,)*
                }
            }
        }
    };
}
with_ptx_modules!(declare);
