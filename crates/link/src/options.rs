//! What a link is given, and what it hands back.

use std::ops::Range;

use isacc_cpu::Board;
use isacc_object::{Archive, Object, Program};
use isacc_source::Diagnostics;

use crate::Script;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Object(&'a Object),
    /// Gives the members that define what is still undefined.
    Archive(&'a Archive),
    WholeArchive(&'a Archive),
}

#[derive(Clone)]
pub struct Options<'a> {
    /// Where things go when no script says.
    pub board: &'a Board,
    /// The addresses of the board's devices, whose sizes only the emulator knows.
    pub devices: Vec<isacc_cpu::Range>,
    pub script: Option<&'a Script>,
    /// Overrides the script's `ENTRY`, and `_start`.
    pub entry: Option<String>,
    /// Symbols that count as used.
    pub required: Vec<String>,
    /// A reference to one of these goes to `__wrap_NAME`, and one to `__real_NAME` goes to it.
    pub wrapped: Vec<String>,
    pub drops_unused: bool,
    pub makes_map: bool,
}

impl<'a> Options<'a> {
    pub fn new(board: &'a Board) -> Options<'a> {
        Options {
            board,
            devices: Vec::new(),
            script: None,
            entry: None,
            required: Vec::new(),
            wrapped: Vec::new(),
            drops_unused: true,
            makes_map: false,
        }
    }

    /// The entry symbol, where the user has named one.
    pub(crate) fn named_entry(&self) -> Option<&str> {
        self.entry.as_deref().or(self.script.and_then(|script| script.entry.as_deref()))
    }

    pub(crate) fn entry_name(&self) -> &str {
        self.named_entry().unwrap_or("_start")
    }

    /// The symbols that count as used although no object may refer to them.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &str> {
        let required = self.required.iter().chain(self.script.into_iter().flat_map(|script| &script.required));
        required.map(String::as_str).chain([self.entry_name()])
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    pub program: Program,
    /// Where everything went, if [`Options::makes_map`] asked.
    pub map: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Failure {
    /// The diagnostics say why.
    Reported,
    /// Nothing is wrong but that some addresses do not fit their fields. Code that is made for these extents,
    /// which take in every section and every address that was out of reach, may link. The errors are not among
    /// the diagnostics, so that a caller who tries again need not take them back.
    OutOfReach { code: Range<u64>, data: Range<u64>, errors: Diagnostics },
}

/// A symbol that the inputs or the script use, and that neither they nor the linker define.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub name: String,
    /// The link succeeds without it.
    pub weak: bool,
}

/// What start-up code has to do on a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StartUp {
    pub data: DataSource,
    /// Memory from `__bss_start` to `__bss_end` is not zero at reset.
    pub clears_bss: bool,
}

/// How variables get their first values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataSource {
    Image,
    /// From `__data_load` in ROM, to the memory from `__data_start` to `__data_end`.
    Copy,
    /// No image reaches data memory, so code has to store them, and constants too.
    Stores,
}
