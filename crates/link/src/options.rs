//! What a link is given, and what it hands back.
//!
//! `link(cpu, &[Input], &Options, &mut Diagnostics) -> Result<Linked, Failure>`
//! `undefined(cpu, &[Input], &Options) -> Vec<Wanted>`
//! `start_up(cpu, board) -> StartUp`

use std::ops::Range;

use isacc_cpu::Board;
use isacc_object::{Object, Program};
use isacc_source::Diagnostics;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Object(&'a Object),
}

#[derive(Clone)]
pub struct Options<'a> {
    /// Where things go when no script says.
    pub board: &'a Board,
    /// The addresses of the board's devices, whose sizes only the emulator knows.
    pub devices: Vec<isacc_cpu::Range>,
    /// Overrides the script's `ENTRY`, and `_start`.
    pub entry: Option<String>,
    /// Symbols that count as used.
    pub required: Vec<String>,
    pub drops_unused: bool,
    pub makes_map: bool,
}

impl<'a> Options<'a> {
    pub fn new(board: &'a Board) -> Options<'a> {
        Options { board, devices: Vec::new(), entry: None, required: Vec::new(), drops_unused: true, makes_map: false }
    }
}

#[derive(Clone, Debug)]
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
