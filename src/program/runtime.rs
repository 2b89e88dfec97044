//! The runtime as configured for one program. `runtime/README.md` lists the macros.

use std::sync::Arc;

use isacc_codegen::BackEnd;
use isacc_cpu::Board;
use isacc_emu::Port;
use isacc_ir::{Definition, Level, Linkage, Module};
use isacc_link::DataSource;
use isacc_source::{Diagnostic, Diagnostics, File};

use super::outside::is_constructor_section;
use super::{Plan, linux, ports};
use crate::toolchain::{each, reported};
use crate::{CompileOptions, Options, Toolchain, embedded};

pub(super) struct Runtime<'a> {
    pub toolchain: &'a Toolchain<'a>,
    pub back_end: &'a BackEnd,
    pub options: &'a Options,
    /// For code that is the runtime's alone. Nobody steps through that, so it is always optimized.
    pub level: Level,
    is_process: bool,
    ports: Vec<Port>,
    c: isacc_lang_c::Options,
}

/// What the runtime is told about the program, so that it can leave out what is not needed.
fn facts(plan: &Plan, modules: &[Module]) -> impl Iterator<Item = &'static str> {
    let outside = &plan.outside;
    let symbols = || modules.iter().flat_map(|module| module.symbols.values());
    let main = symbols().filter(|symbol| symbol.name == "main").find_map(|symbol| symbol.function());
    let has_constructors = symbols().filter_map(|symbol| symbol.section.as_deref()).any(is_constructor_section);
    let start_up = isacc_link::start_up(plan.toolchain.cpu(), outside.link.board);
    let facts = [
        ("__ISACC_COPY_DATA__", start_up.data == DataSource::Copy),
        ("__ISACC_STORE_DATA__", start_up.data == DataSource::Stores),
        ("__ISACC_CLEAR_BSS__", start_up.clears_bss),
        ("__ISACC_MAIN_TAKES_ARGUMENTS__", main.is_none_or(|main| !main.signature.parameters.is_empty())),
        ("__ISACC_CONSTRUCTORS__", has_constructors || outside.has_constructors),
        ("__ISACC_THREAD_LOCALS__", outside.exists() || symbols().any(|symbol| symbol.thread_local)),
        ("__ISACC_EXIT_HANDLERS__", outside.mentions("atexit") || symbols().any(|symbol| symbol.name == "atexit")),
    ];
    facts.into_iter().filter_map(|(name, holds)| holds.then_some(name))
}

impl<'a> Runtime<'a> {
    pub fn new(
        plan: &Plan<'a>,
        back_end: &'a BackEnd,
        modules: &[Module],
        diagnostics: &mut Diagnostics,
    ) -> Option<Runtime<'a>> {
        let (toolchain, options, board) = (plan.toolchain, plan.options, plan.outside.link.board);
        // The library's own `memcpy` and `sqrt` must be compiled as written.
        let mut compile = CompileOptions { no_builtins: true, no_common: true, ..CompileOptions::default() };
        compile.outside = isacc_lang_c::Outside::Only { defined: Default::default(), mentioned: Default::default() };
        compile.warnings.apply("-w");
        let ports = reported(isacc_emu::ports(toolchain.cpu(), board), diagnostics)?;
        ports::define(toolchain.cpu(), &ports, &mut compile);
        compile.define(&format!("__ISACC_CLOCK_RATE__={}", board.clock));
        back_end.abilities().into_iter().chain(facts(plan, modules)).for_each(|name| compile.define(name));
        let level = if options.level == Level::Size { Level::Size } else { Level::Speed };
        linux::runtime_macros(toolchain.cpu(), board).iter().for_each(|definition| compile.define(definition));
        let c =
            toolchain.c_options(back_end, &Options { level, compile, board: board.name.clone(), ..Options::default() });
        Some(Runtime { toolchain, back_end, options, level, is_process: board.is_process, ports, c })
    }

    /// The file that may define a symbol, if the program is allowed to have it.
    pub fn file_for(&self, name: &str) -> Option<&'static str> {
        embedded::runtime_file(name, self.is_process)
            .filter(|_| !self.options.link.no_library || isacc_codegen::is_helper(name))
    }

    fn translate(&self, file: &Arc<File>, diagnostics: &mut Diagnostics) -> Option<Module> {
        let mut module = isacc_lang_c::compile(self.toolchain.sources, file, &self.c, diagnostics)?;
        ports::redirect(self.toolchain.cpu(), &self.ports, &mut module);
        Some(module)
    }

    /// The board's own part of the runtime.
    pub fn compile_board(&self, board: &Board, diagnostics: &mut Diagnostics) -> Option<Vec<Module>> {
        let files = if self.options.link.no_library { &[][..] } else { &board.runtime };
        each(files, diagnostics, |named, diagnostics| {
            let file = self.toolchain.load_named(named, diagnostics)?;
            self.translate(&file, diagnostics)
        })
    }

    pub fn compile(&self, files: &[&str], diagnostics: &mut Diagnostics) -> Option<Vec<Module>> {
        let sources = self.toolchain.sources;
        each(files, diagnostics, |name, diagnostics| {
            let path = embedded::path(name);
            let file = sources.load(&path).map_err(|cause| Diagnostic::unreadable(&path, &cause));
            let mut module = self.translate(&reported(file, diagnostics)?, diagnostics)?;
            // What the operating system's part of the runtime defines, the portable part does not.
            for symbol in
                module.symbols.values_mut().filter(|symbol| self.is_process && symbol.linkage != Linkage::Internal)
            {
                if embedded::runtime_file(&symbol.name, true).is_some_and(|file| file != *name) {
                    symbol.definition = Definition::Declared;
                }
            }
            Some(module)
        })
    }
}
