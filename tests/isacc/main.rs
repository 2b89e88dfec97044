//! Tests of the whole product, through the command and through the library.

mod arm;
mod binutils;
mod boards;
mod cc;
mod closures;
mod commands;
mod cpus;
mod csmith;
mod debugging;
mod dialects;
mod explain;
mod files;
mod generated;
mod hare;
mod instructions;
mod library;
mod limits;
mod linux;
mod manual;
mod programs;
mod released;
#[path = "../../bench/suite/runner.rs"]
mod runner;
mod runtime;
mod spellings;
mod support;
mod symphony;
mod whole_program;
mod workbench;

use support::{Finished, Folder, HELLO, files_in, read, repository, seeds, sources, toolchain};
