//! The state of one file that is being read.

use std::sync::Arc;

use isacc_source::{File, Span};

use crate::lexer::Lexer;
use crate::scan::quote;
use crate::{Name, Options};

/// An `#if` whose `#endif` has not come yet.
pub(crate) struct Conditional {
    pub span: Span,
    /// One of its groups has been read, so the rest are skipped.
    pub taken: bool,
    pub after_else: bool,
}

/// Whether all of a file, so far, stands inside one `#ifndef`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guard {
    Possible,
    Open(Name),
    Closed(Name),
    Absent,
}

impl Guard {
    pub fn see_content(&mut self) {
        if !matches!(self, Guard::Open(_)) {
            *self = Guard::Absent;
        }
    }
}

pub(crate) struct OpenFile {
    pub lexer: Lexer,
    /// The value of `__FILE__`.
    pub name: String,
    /// What `#line` has added to line numbers.
    pub shift: i64,
    pub conditionals: Vec<Conditional>,
    pub guard: Guard,
    /// Where `#include_next` starts, among all the folders.
    pub next_folder: Option<usize>,
}

impl OpenFile {
    pub fn new(file: Arc<File>, options: &Options) -> OpenFile {
        OpenFile {
            name: quote(&file.path.to_string_lossy()),
            lexer: Lexer::new(file, options),
            shift: 0,
            conditionals: Vec::new(),
            guard: Guard::Possible,
            next_folder: None,
        }
    }
}
