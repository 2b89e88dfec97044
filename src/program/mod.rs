//! Whole programs.
//!
//! Sources that are compiled become one IR module, together with the parts of the [`runtime`]
//! that can be reached. Everything else is [`outside`] it, and what the outside does not name
//! becomes internal, so the optimizer may do as it likes with it. The module is one object in
//! the link. A link of objects alone is the same, with only the runtime in the module.

mod executable;
mod gather;
mod helpers;
mod linux;
mod outside;
mod ports;
mod printf;
mod probe;
mod runtime;
mod stores;

use std::ops::Range;

use isacc_asm::Item;
use isacc_codegen::{BackEnd, Extents};
use isacc_cpu::Cpu;
use isacc_ir::{Level, Module};
use isacc_link::{DataSource, Failure, Linked};
use isacc_object::Object;
use isacc_source::{Diagnostic, Diagnostics};

use crate::compile::generation;
use crate::toolchain::{each, reported};
use crate::{Input, Language, Options, Toolchain};
use outside::Outside;
use runtime::Runtime;

/// How often code is generated for wider extents before an address out of reach is an error.
const ATTEMPTS: usize = 4;

/// A program before any code is generated.
struct Plan<'a> {
    toolchain: &'a Toolchain<'a>,
    options: &'a Options,
    outside: Outside<'a>,
    /// `None` when nothing has to be compiled.
    compiled: Option<Compiled<'a>>,
}

struct Compiled<'a> {
    module: Module,
    level: Level,
    runtime: Runtime<'a>,
}

/// Whether a source is optimized with the others, and not made into an object of its own.
fn is_in_module(language: Language, options: &Options) -> bool {
    !language.is_assembly() && !options.link.compiles_separately
}

impl Toolchain<'_> {
    /// Builds a program from all its parts, with what they need of the runtime.
    pub fn build(&self, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Option<Linked> {
        self.plan(inputs, options, diagnostics)?.link(diagnostics).map(|(linked, _)| linked)
    }

    /// The optimized IR of all that [`Toolchain::build`] would compile, before the back end adds helpers.
    pub fn build_ir(&self, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
        let compiled = self.plan(inputs, options, diagnostics)?.compiled;
        reported(
            compiled.map(|compiled| compiled.module).ok_or_else(|| Diagnostic::unplaced("no input is compiled")),
            diagnostics,
        )
    }

    /// All that [`Toolchain::build`] compiles, as assembly text.
    pub fn build_assembly(&self, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Option<String> {
        let (_, items) = self.plan(inputs, options, diagnostics)?.link(diagnostics)?;
        Some(isacc_asm::print_items(&self.cpu, &items))
    }

    /// Joins the inputs into one object that can be linked again. It has nothing of the runtime.
    pub fn link_partially(&self, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Option<Object> {
        let is_compiled =
            |input: &Input| matches!(input, Input::Source(_, language) if is_in_module(*language, options));
        if inputs.iter().any(is_compiled) {
            return reported(
                Err(Diagnostic::unplaced("a partial link takes objects; compile the sources first")),
                diagnostics,
            );
        }
        let outside = Outside::new(self, inputs, options, diagnostics)?;
        reported(isacc_link::link_partially(&self.cpu, &outside.link_inputs(None), &outside.link), diagnostics)
    }

    /// The linker's own options, as these set them.
    fn link_options<'a>(
        &'a self,
        options: &'a Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<isacc_link::Options<'a>> {
        let (board, link) = (self.board(&options.board, diagnostics)?, &options.link);
        Some(isacc_link::Options {
            devices: reported(isacc_emu::device_ranges(&self.cpu, board), diagnostics)?,
            script: link.script.as_ref(),
            entry: link.entry.clone(),
            required: link.required.clone(),
            wrapped: link.wrapped.clone(),
            drops_unused: link.drops_unused.unwrap_or(false),
            makes_map: link.makes_map,
            ..isacc_link::Options::new(board)
        })
    }

    fn plan<'a>(
        &'a self,
        inputs: &'a [Input],
        options: &'a Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Plan<'a>> {
        let (outside, mut informed) = (Outside::new(self, inputs, options, diagnostics), options.clone());
        informed.compile.outside = outside.as_ref().map(Outside::names).unwrap_or_default();
        let modules = self.translate_all(inputs, &informed, diagnostics);
        let (mut modules, mut outside) = (modules?, outside?);
        modules.iter().for_each(|module| outside.read_assembly(module));
        for input in inputs {
            if let Input::Hare(hare) = input {
                modules.push(outside.add_hare(self, hare, &modules, options, diagnostics)?);
            }
        }
        let mut plan = Plan { toolchain: self, options, outside, compiled: None };
        if !modules.is_empty() || plan.outside.needs_runtime() {
            let back_end = self.back_end(diagnostics)?;
            let compiled = plan.compile(back_end, modules, diagnostics)?;
            if !options.link.no_library {
                plan.outside.add_library(self, &compiled.module, diagnostics)?;
            }
            plan.compiled = Some(compiled);
        }
        Some(plan)
    }

    fn translate_all(&self, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Option<Vec<Module>> {
        let files = Vec::from_iter(inputs.iter().filter_map(|input| match input {
            Input::Source(file, language) if is_in_module(*language, options) => Some((file, *language)),
            _ => None,
        }));
        if files.is_empty() {
            return Some(Vec::new());
        }
        let back_end = self.back_end(diagnostics)?;
        self.stage("front end", || {
            each(&files, diagnostics, |&(file, language), diagnostics| {
                self.translate(back_end, file, language, options, diagnostics)
            })
        })
    }
}

impl<'a> Plan<'a> {
    fn compile(
        &self,
        back_end: &'a BackEnd,
        modules: Vec<Module>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Compiled<'a>> {
        let toolchain = self.toolchain;
        let runtime = Runtime::new(self, back_end, &modules, diagnostics)?;
        let level = if modules.is_empty() { runtime.level } else { self.options.level };
        let (mut module, starts) =
            toolchain.stage("runtime", || gather::program(&runtime, &self.outside, modules, diagnostics))?;
        let is_process = self.outside.link.board.is_process;
        module.symbols.values_mut().for_each(|symbol| symbol.thread_local &= is_process);
        toolchain.stage("optimize", || toolchain.optimize(back_end, &mut module, level, self.options));
        if isacc_link::start_up(toolchain.cpu(), self.outside.link.board).data == DataSource::Stores {
            stores::replace_data(&mut module);
        }
        if starts {
            diagnostics.0.extend(back_end.check_board(self.outside.link.board));
            isacc_codegen::start_up(back_end, &mut module, is_process);
        }
        Some(Compiled { module, level, runtime })
    }

    fn generate(
        &self,
        compiled: &Compiled,
        extents: &Extents,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Module, Vec<Item>)> {
        let Compiled { module, level, runtime } = compiled;
        let mut settings = generation(self.options, extents.clone());
        settings.level = *level;
        settings.frame_chain |= self.outside.walks_the_stack;
        // A script need not know the names of such sections.
        settings.function_sections |= self.options.link.script.is_none();
        settings.data_sections |= self.options.link.script.is_none();
        let mut module = module.clone();
        let items = self.toolchain.stage("generate", || {
            let mut library = helpers::Helpers { runtime, outside: &self.outside };
            isacc_codegen::generate(runtime.back_end, &mut module, &settings, &mut library, diagnostics)
        })?;
        Some((module, items))
    }

    fn link_with(&self, compiled: Option<&Object>, diagnostics: &mut Diagnostics) -> Result<Linked, Failure> {
        let (cpu, inputs) = (self.toolchain.cpu(), self.outside.link_inputs(compiled));
        self.toolchain.stage("link", || isacc_link::link(cpu, &inputs, &self.outside.link, diagnostics))
    }

    /// Generates code and links it, again and again for as long as addresses are out of its reach.
    fn link_compiled(
        &self,
        compiled: &Compiled,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Linked, Vec<Item>), Failure> {
        let mut extents = Extents::estimate(self.toolchain.cpu(), self.outside.link.board, &compiled.module);
        if self.options.link.script.is_none() {
            // A script that a library brought knows nothing of the board.
            extents = probe::extents(self.toolchain.cpu(), &self.outside.link, &extents).unwrap_or(extents);
        }
        let (mut attempts, said) = (0, diagnostics.0.len());
        loop {
            attempts += 1;
            let (module, items) = self.generate(compiled, &extents, diagnostics).ok_or(Failure::Reported)?;
            let object = self.toolchain.assemble_items(&module, &items, self.options, diagnostics);
            let object = object.map(|object| Object { name: self.outside.compiled_name.clone(), ..object });
            let (code, data) = match object.map(|object| self.link_with(Some(&object), diagnostics)) {
                Some(Err(Failure::OutOfReach { code, data, .. })) if attempts < ATTEMPTS => (code, data),
                Some(outcome) => return outcome.map(|linked| (linked, items)),
                // Within one function, it is the assembler that finds an address out of reach.
                None => {
                    let outgrown =
                        outgrown(self.toolchain.cpu(), &extents.code, &items).filter(|_| attempts < ATTEMPTS);
                    (outgrown.ok_or(Failure::Reported)?, extents.data.clone())
                }
            };
            extents = Extents { code: widened(&extents.code, code), data: widened(&extents.data, data), ..extents };
            diagnostics.0.truncate(said);
        }
    }

    fn link(&self, diagnostics: &mut Diagnostics) -> Option<(Linked, Vec<Item>)> {
        let outcome = match &self.compiled {
            Some(compiled) => self.link_compiled(compiled, diagnostics),
            None => self.link_with(None, diagnostics).map(|linked| (linked, Vec::new())),
        };
        if let Err(Failure::OutOfReach { errors, .. }) = &outcome {
            diagnostics.append(errors.clone());
        }
        outcome.ok()
    }
}

/// The addresses that the instructions take, if those assumed are too few.
fn outgrown(cpu: &Cpu, assumed: &Range<u64>, items: &[Item]) -> Option<Range<u64>> {
    let length = |item: &Item| if let Item::Instruction { rule, .. } = item { cpu.length(rule) } else { 0 };
    let end = assumed.start.saturating_add(items.iter().map(length).sum());
    (end > assumed.end).then_some(assumed.start..end)
}

/// A range that holds both, with room for the longer code that reaching further takes.
fn widened(assumed: &Range<u64>, found: Range<u64>) -> Range<u64> {
    const MOST_ROOM: u64 = 1 << 20;
    let room = (found.end.saturating_sub(found.start) / 4).min(MOST_ROOM);
    assumed.start.min(found.start)..assumed.end.max(found.end.saturating_add(room))
}
