//! What the caller chooses about a compilation.

use isacc_ir::DataLayout;
use rustc_hash::FxHashSet;

use crate::Warnings;

/// The edition of C. It sets the keywords, `__STDC_VERSION__`, and the meaning of what editions
/// disagree on; most later features are accepted in every edition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Standard {
    /// 1989, 1999, 2011, 2017 or 2023.
    pub year: u16,
    /// Whether `asm` and `typeof` are keywords.
    pub gnu: bool,
}

impl Default for Standard {
    fn default() -> Standard {
        Standard { year: 2017, gnu: true }
    }
}

impl Standard {
    /// The standard for a value of `-std=`.
    pub fn named(name: &str) -> Option<Standard> {
        let edition = ["gnu", "c", "iso9899:"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let year = match edition {
            "89" | "90" | "1990" | "199409" => 1989,
            "99" | "9x" | "1999" => 1999,
            "11" | "1x" | "2011" => 2011,
            "17" | "18" | "2017" | "2018" => 2017,
            "23" | "2x" | "2024" => 2023,
            _ => return None,
        };
        Some(Standard { year, gnu: name.starts_with("gnu") })
    }

    pub(crate) fn is_c23(self) -> bool {
        self.year >= 2023
    }
}

/// The code that another compiler may have made.
#[derive(Clone, Debug, Default)]
pub enum Outside {
    #[default]
    AllOtherFiles,
    /// It defines the first names, and may use the second.
    Only { defined: FxHashSet<String>, mentioned: FxHashSet<String> },
}

#[derive(Clone, Debug)]
pub struct Options {
    pub layout: DataLayout,
    /// Its prelude follows the [predefined macros](crate::predefined_macros).
    pub preprocess: isacc_preprocess::Options,
    pub warnings: Warnings,
    pub standard: Standard,
    /// `-ffreestanding`: `__STDC_HOSTED__` is 0 and library names mean nothing special.
    pub freestanding: bool,
    /// Off under `-fno-builtin`: only names that start with `__builtin_` are known.
    pub builtins: bool,
    /// `-fcommon`: tentative definitions are merged by the linker.
    pub common: bool,
    /// `-fgnu89-inline`, which C89 implies.
    pub gnu_inline: bool,
    /// `-fshort-enums`
    pub short_enums: bool,
    /// An unnamed bit-field raises the alignment of its structure.
    pub unnamed_bit_fields_align: bool,
    /// Where `long double` is another type, so that none may be passed there.
    pub wider_long_double: Option<Outside>,
    /// `-g`: symbols say what they are in the source.
    pub describes: bool,
    /// With that, every variable stays in memory, where a debugger finds it.
    pub keeps_variables: bool,
}

impl Options {
    /// Hosted `gnu17` with the default warnings.
    pub fn new(layout: DataLayout) -> Options {
        Options {
            layout,
            preprocess: isacc_preprocess::Options::default(),
            warnings: Warnings::default(),
            standard: Standard::default(),
            freestanding: false,
            builtins: true,
            common: true,
            gnu_inline: false,
            short_enums: false,
            unnamed_bit_fields_align: false,
            wider_long_double: None,
            describes: false,
            keeps_variables: false,
        }
    }

    pub(crate) fn knows_library(&self) -> bool {
        self.builtins && !self.freestanding
    }

    pub(crate) fn has_gnu_inline(&self) -> bool {
        self.gnu_inline || self.standard.year < 1999
    }
}
