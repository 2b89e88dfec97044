//! Describe a CPU in one file; get a C compiler, assembler, linker and emulator.

pub mod emulate;
