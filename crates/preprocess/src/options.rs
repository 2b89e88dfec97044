//! What [`preprocess`](crate::preprocess) is told, and what it gives back.

use std::path::PathBuf;

use isacc_source::FileId;

use crate::Token;
use crate::scan::Dialect;

#[derive(Clone, Debug)]
pub struct Options {
    /// Directives read before the file: predefined macros, `-D`, `-U` and `-include`. The only
    /// macros defined without it are those that change: `__FILE__`, `__LINE__` and the like.
    pub prelude: String,
    /// Searched for `"name"` only, after the folder of the including file.
    pub quote_folders: Vec<PathBuf>,
    pub user_folders: Vec<PathBuf>,
    /// Searched last. Tokens from these are [`Token::quiet`].
    pub system_folders: Vec<PathBuf>,
    /// The file is assembly: an unknown `#` line and a lone apostrophe are text, and `$` is not a letter.
    pub assembly: bool,
    pub trigraphs: bool,
    /// Numbers may hold `'`, `u8` may start a character, and `true` is 1 in `#if`.
    pub c23: bool,
    /// Warns when `#if` reads a name that is not a macro.
    pub warn_undefined: bool,
    /// Fills [`Output::macros`].
    pub list_macros: bool,
    pub has_builtin: fn(&str) -> bool,
    /// Is given the name without the `__` that may surround it.
    pub has_attribute: fn(&str) -> bool,
    /// Likewise, for a name that may stand in `[[...]]` without a prefix.
    pub has_standard_attribute: fn(&str) -> bool,
    /// `__DATE__` without its quotes.
    pub date: String,
    /// `__TIME__` without its quotes.
    pub time: String,
    /// In bits. With `char_is_signed`, this gives character constants their value in `#if`.
    pub char_width: u32,
    pub char_is_signed: bool,
}

impl Options {
    pub(crate) fn dialect(&self) -> Dialect {
        match (self.assembly, self.c23) {
            (true, _) => Dialect::Assembly,
            (false, true) => Dialect::C23,
            (false, false) => Dialect::C17,
        }
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            prelude: String::new(),
            quote_folders: Vec::new(),
            user_folders: Vec::new(),
            system_folders: Vec::new(),
            assembly: false,
            trigraphs: false,
            c23: false,
            warn_undefined: false,
            list_macros: false,
            has_builtin: |_| false,
            has_attribute: |_| false,
            has_standard_attribute: |_| false,
            date: "Jan  1 1970".into(),
            time: "00:00:00".into(),
            char_width: 8,
            char_is_signed: true,
        }
    }
}

/// A preprocessed file. After an error the tokens are not worth parsing.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// Ends with one [`TokenKind::End`](crate::TokenKind::End).
    pub tokens: Vec<Token>,
    /// The included files, each once, in the order they were first read.
    pub dependencies: Vec<Dependency>,
    pub markers: Vec<Marker>,
    /// A `#define` line for each macro that is defined at the end, in order of name.
    pub macros: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    pub path: PathBuf,
    pub system: bool,
}

/// A point at which the tokens start to come from another file, or claim to.
#[derive(Clone, Debug)]
pub struct Marker {
    /// The index of the first token after it.
    pub token: usize,
    pub kind: MarkerKind,
    pub file: FileId,
    /// The line of `file` at which reading goes on.
    pub line: u32,
    /// What `#line` has added to line numbers.
    pub shift: i64,
    /// The value of `__FILE__`, as a string literal.
    pub name: String,
    pub system: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerKind {
    Line,
    Enter,
    Return,
}
