//! What a caller chooses about a build. Start from `Options::default()` and set fields.

use std::path::PathBuf;

use isacc_ir::Level;
use isacc_lang_c::{Standard, Warnings};
use isacc_link::Script;

/// The default is that of `isacc build`: hosted `gnu17` at `-O2`, for the description's default board.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How hard to optimize, and toward what.
    pub level: Level,
    /// The name of the board that a program is laid out for; empty for the default.
    pub board: String,
    /// Checks the IR after the front end and after each pass, to find a fault in isacc itself.
    pub verify: bool,
    /// Makes a program in the closure language report on its heap as it exits.
    pub heap_statistics: bool,
    /// For C, and for assembly that is preprocessed.
    pub compile: CompileOptions,
    /// For Hare.
    pub hare: crate::hare::Options,
    /// For assembly.
    pub assemble: crate::AssembleOptions,
    /// For whole programs.
    pub link: LinkOptions,
}

/// How C is read. Each field has the meaning of the GCC flag that it names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompileOptions {
    /// Directives that are read before each file. [`CompileOptions::define`] adds to them.
    pub prelude: String,
    /// `-iquote`
    pub quote_folders: Vec<PathBuf>,
    /// `-I`
    pub user_folders: Vec<PathBuf>,
    /// `-isystem`
    pub system_folders: Vec<PathBuf>,
    /// `-idirafter`
    pub last_folders: Vec<PathBuf>,
    /// `-nostdinc`
    pub no_standard_headers: bool,
    /// `-std`
    pub standard: Standard,
    /// `-W`
    pub warnings: Warnings,
    /// `-Wundef`
    pub warn_undefined: bool,
    /// `-trigraphs`, which a standard without GNU's extensions implies.
    pub trigraphs: bool,
    /// `-ffreestanding`
    pub freestanding: bool,
    /// `-fno-builtin`
    pub no_builtins: bool,
    /// `-fno-common`
    pub no_common: bool,
    /// `-fgnu89-inline`
    pub gnu_inline: bool,
    /// `-fshort-enums`
    pub short_enums: bool,
    /// `-fsigned-char` or `-funsigned-char`; by default, the ABI's choice.
    pub char_is_signed: Option<bool>,
    /// `-ffunction-sections`
    pub function_sections: bool,
    /// `-fdata-sections`
    pub data_sections: bool,
    /// `-g`, which also applies to assembly.
    pub debugging: Debugging,
    /// The folder that relative paths start from, for debugging information.
    pub folder: PathBuf,
    /// The time for `__DATE__` and `__TIME__`, in seconds since the start of 1970.
    pub now: u64,
    /// A whole program knows this better than a file does.
    pub(crate) outside: isacc_lang_c::Outside,
}

/// How much debugging information objects and programs get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Debugging {
    /// None.
    #[default]
    Off,
    /// `-g1`: lines, frames, types and global variables. The code is the same as without.
    Lines,
    /// `-g`: the same, and unoptimized code keeps its local variables in memory, where a debugger finds them.
    Full,
}

impl CompileOptions {
    /// Defines a macro as `-D` does, from `NAME`, `NAME=VALUE` or `NAME(a)=VALUE`.
    pub fn define(&mut self, definition: &str) {
        let line = definition.lines().next().unwrap_or("");
        let (name, value) = line.split_once('=').unwrap_or((line, "1"));
        // The blank line is for a value that ends in a backslash, which would take the next directive.
        self.prelude += &format!("#define {name} {value}\n\n");
    }
}

/// How a program is put together. Each field has the meaning of the GNU flag that it names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// `-T`; without one, the board says where things go.
    pub script: Option<Script>,
    /// `-e`
    pub entry: Option<String>,
    /// `-u`
    pub required: Vec<String>,
    /// `--wrap`, which sees only references between objects.
    pub wrapped: Vec<String>,
    /// `--gc-sections`. By default, on where there is code to compile and no script.
    pub drops_unused: Option<bool>,
    /// `-Map`: fills [`Linked::map`](crate::Linked::map).
    pub makes_map: bool,
    /// Compiles each source to an object of its own, as `-c` would, instead of optimizing them together.
    pub compiles_separately: bool,
    /// `-nostartfiles`
    pub no_start_up: bool,
    /// `-nodefaultlibs`: leaves out the C library, but not the helpers that compiled code calls.
    pub no_library: bool,
}
