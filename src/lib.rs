//! isacc turns one CPU description into a toolchain. This crate plans and runs builds with it.
//!
//! A [`Toolchain`] is a loaded description. It turns [`Input`]s into objects one by one, or into
//! a whole program, as [`Options`] say. It reads files only through the loader given to
//! [`sources`] and writes none, unless it is given a [`Cache`]. A method that fails gives `None`, and has added the reasons to
//! the [`Diagnostics`] that it was handed; warnings go there too.
//!
//! ```
//! use isacc::emu::{Buffers, Counts, Stop};
//! use isacc::{Diagnostics, Input, Language, Options, Toolchain};
//!
//! let sources = isacc::sources(|path: &std::path::Path| std::fs::read(path));
//! let (options, mut diagnostics) = (Options::default(), Diagnostics::default());
//! let toolchain = Toolchain::new(&sources, "riscv32", &mut diagnostics).unwrap();
//!
//! let file = sources.add("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }");
//! let built = toolchain.build(&[Input::Source(file, Language::C)], &options, &mut diagnostics).unwrap();
//!
//! let mut machine = toolchain.machine(&options.board, &mut diagnostics).unwrap();
//! machine.load(&built.program).unwrap();
//! let mut host = Buffers::default();
//! assert_eq!(machine.step(&mut host), None);
//! assert_eq!(machine.run(&mut host, Counts::UNLIMITED), Stop::Exit(0));
//! assert_eq!(host.output, b"hello\n");
//! ```
//!
//! # What stays compatible
//!
//! Every name in this crate stays, with its fields, variants and methods, except as below. The `isacc-*` crates are its
//! inner parts and may change. Types marked `non_exhaustive` gain members, and traits gain methods that have defaults.
//!
//! | Type | All that is promised of it |
//! |---|---|
//! | [`Cpu`] | passing it along, and reading `name` and `endian` |
//! | [`Board`], [`Module`], [`Object`], [`Program`], [`FileId`], [`emu::MemoryId`] | passing it along as it is |
//! | [`Archive`] | `read`, `is_archive` and `write` |
//! | [`Script`] | `default`, `read` and `load` |
//! | [`emu::Keys`] | `default` and `parse` |
//! | [`emu::Key`] | its variants and `typing` |
//! | [`emu::Machine`] | `load`, `load_rom`, `load_storage`, `storage`, `run`, `step`, `counts`, `pc`, `set_pc`, `stack_pointer`, `set_breakpoints`, `set_tracing`, `symbol` and `explain` |
//! | [`Diagnostic`] | its methods and reading its fields; it may gain fields, so make one with a method |
//! | [`Span`] | `NONE`, `new`, and reading `file`, `start` and `end` |
//!
//! Nor are these promised: the wording of diagnostics, maps and reports; the text of the IR and of
//! [`Toolchain::print_closures`]; the names of the stages in [`Toolchain::times`]; `Debug` output; the value of
//! [`STACK_SIZE`]; the files of a [`Cache`]; and the instructions that a compiler chooses.

#![warn(missing_docs)]

mod cache;
mod compile;
mod embedded;
pub mod hare;
mod input;
mod options;
mod preprocess;
mod program;
mod toolchain;

pub use cache::Cache;
pub use embedded::{built_in_description, built_in_targets, is_built_in, sources};
pub use input::{Input, Language};
pub use options::{CompileOptions, Debugging, LinkOptions, Options};
pub use preprocess::Preprocessing;
pub use toolchain::{STACK_SIZE, Toolchain};

pub use isacc_asm::Options as AssembleOptions;
pub use isacc_bits::Endian;
pub use isacc_cpu::{Board, Cpu};
pub use isacc_ir::{Level, Module};
pub use isacc_lang_c::{Standard, Warnings};
pub use isacc_link::{Linked, Script};
pub use isacc_object::{Archive, Object, Program};
pub use isacc_preprocess::Dependency as Header;
pub use isacc_source::{Diagnostic, Diagnostics, File, FileId, Loader, Note, Position, Severity, Sources, Span};

/// Objects and programs as ELF files.
pub mod elf {
    pub use isacc_object::elf::{read_object, read_program, write_object, write_program};
}

/// The emulator that [`Toolchain::machine`] gives, and the host that it runs on.
pub mod emu {
    pub use isacc_cpu::MemoryId;
    pub use isacc_emu::{
        BadAccess, Buffers, Counts, Fault, Host, Key, KeyEvent, Machine, Script as Keys, Stop, Stream, Typing,
    };
}
