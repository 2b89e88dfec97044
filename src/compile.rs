//! One source file at a time: the front ends, and separate objects.

use std::sync::Arc;

use isacc_asm::Item;
use isacc_codegen::{BackEnd, Extents};
use isacc_dwarf::Compiled;
use isacc_ir::{DataLayout, Level, Module};
use isacc_link::DataSource;
use isacc_object::Object;
use isacc_source::{Diagnostic, Diagnostics, File, Severity, Span};

use crate::toolchain::reported;
use crate::{CompileOptions, Debugging, Language, Options, Toolchain};

impl Toolchain<'_> {
    /// Assembles files, one after another, into one object.
    pub fn assemble(&self, files: &[Arc<File>], options: &Options, diagnostics: &mut Diagnostics) -> Option<Object> {
        self.described(self.assemble_bare(files, options, diagnostics)?, None, options, diagnostics)
    }

    fn assemble_bare(&self, files: &[Arc<File>], options: &Options, diagnostics: &mut Diagnostics) -> Option<Object> {
        self.stage("assemble", || isacc_asm::assemble(&self.cpu, self.sources, files, &options.assemble, diagnostics))
    }

    /// Adds debugging information, if it is wanted.
    fn described(
        &self,
        mut object: Object,
        compiled: Option<Compiled>,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        if options.compile.debugging != Debugging::Off {
            let describe =
                || isacc_dwarf::describe(&self.cpu, self.sources, &mut object, compiled, &options.compile.folder);
            reported(self.stage("describe", describe), diagnostics)?;
        }
        Some(object)
    }

    /// Runs the front end of a language that is compiled.
    pub(crate) fn translate(
        &self,
        back_end: &BackEnd,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Module> {
        let module = match language {
            Language::C => {
                let settings = self.c_options(back_end, options);
                let (mut module, headers) =
                    isacc_lang_c::compile_with_dependencies(self.sources, file, &settings, diagnostics)?;
                self.record_headers(file, headers);
                if let Some(name) = options.assemble.dialect.as_deref().filter(|name| !isacc_asm::is_game_dialect(name))
                    && reported(isacc_asm::dialect_named(&self.cpu, name, Span::NONE), diagnostics)?.is_some()
                {
                    module.surround_assembly(&isacc_asm::dialect_brackets(name));
                }
                module
            }
            Language::Scheme => {
                let (&Options { level, heap_statistics, .. }, mut said) = (options, Diagnostics::default());
                let settings = isacc_lang_scheme::Options { layout: back_end.layout().clone(), level, heap_statistics };
                let module = isacc_lang_scheme::compile(file, &settings, &mut said);
                said.0.retain(|said| said.severity == Severity::Error || !options.compile.warnings.is_silent());
                diagnostics.append(said);
                module?
            }
            Language::Ir => {
                reported(isacc_ir::parse(file).and_then(|module| check_layout(module, back_end, file)), diagnostics)?
            }
            Language::Assembly | Language::AssemblyWithMacros => {
                diagnostics.push(Diagnostic::unplaced(format!(
                    "`{}` is assembly, so it cannot be compiled",
                    file.path.display()
                )));
                return None;
            }
        };
        if options.verify || language == Language::Ir {
            reported(isacc_ir::verify(&module), diagnostics)?;
        }
        Some(module)
    }

    /// A program in the closure language as it is after closure conversion.
    pub fn print_closures(&self, file: &File, diagnostics: &mut Diagnostics) -> Option<String> {
        let layout = self.back_end(diagnostics)?.layout();
        self.stage("front end", || isacc_lang_scheme::print_closures(file, layout, diagnostics))
    }

    /// Compiles one file to optimized IR.
    pub fn compile_to_ir(
        &self,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Module> {
        let back_end = self.back_end(diagnostics)?;
        let mut module = self.stage("front end", || self.translate(back_end, file, language, options, diagnostics))?;
        self.stage("optimize", || self.optimize(back_end, &mut module, options.level, options));
        Some(module)
    }

    fn compile_to_items(
        &self,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Module, Vec<Item>)> {
        let mut module = self.compile_to_ir(file, language, options, diagnostics)?;
        let (back_end, generation) = (self.back_end(diagnostics)?, generation(options, Extents::anywhere(&self.cpu)));
        let items = self
            .stage("generate", || isacc_codegen::generate(back_end, &mut module, &generation, &mut (), diagnostics));
        Some((module, items?))
    }

    /// Compiles one file to assembly text.
    pub fn compile_to_assembly(
        &self,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        self.compile_to_items(file, language, options, diagnostics)
            .map(|(_, items)| isacc_asm::print_items(&self.cpu, &items))
    }

    /// Compiles or assembles one file to an object that keeps to the described ABI.
    pub fn compile(
        &self,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let object = match language {
            Language::Assembly => self.assemble(std::slice::from_ref(file), options, diagnostics),
            Language::AssemblyWithMacros => {
                let object = self.assemble_with_macros(file, options, diagnostics, |files, said| {
                    self.assemble_bare(files, options, said)
                });
                self.described(object?, None, options, diagnostics)
            }
            Language::C | Language::Scheme | Language::Ir => {
                let (module, items) = self.compile_to_items(file, language, options, diagnostics)?;
                self.assemble_items(&module, &items, options, diagnostics)
            }
        };
        Some(Object { name: file.path.to_string_lossy().into(), ..object? })
    }

    pub(crate) fn optimize(&self, back_end: &BackEnd, module: &mut Module, level: Level, options: &Options) {
        let builtins = !options.compile.no_builtins && !options.compile.freestanding;
        let mut costs = back_end.costs(level);
        // Where code has to store all data at reset, a table is larger than the tests that it would replace.
        let is_stored = |board| isacc_link::start_up(&self.cpu, board).data == DataSource::Stores;
        costs.indirect_jump.take_if(|_| self.cpu.board(&options.board).is_some_and(is_stored));
        let settings = isacc_opt::Options::new(level, costs);
        isacc_opt::optimize(module, &isacc_opt::Options { verify: options.verify, builtins, ..settings });
    }

    pub(crate) fn assemble_items(
        &self,
        module: &Module,
        items: &[Item],
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let object =
            self.stage("assemble", || isacc_asm::assemble_items(&self.cpu, self.sources, items, diagnostics))?;
        self.described(object, Some(Compiled { module, items }), options, diagnostics)
    }
}

/// Gives IR text the target's layout. Only what its instructions and data depend on has to agree.
fn check_layout(module: Module, back_end: &BackEnd, file: &File) -> Result<Module, Diagnostic> {
    let essence = |layout: &DataLayout| (layout.unit, layout.endian, layout.int, layout.pointer, layout.code_pointer);
    if essence(&module.layout) == essence(back_end.layout()) {
        return Ok(Module { layout: back_end.layout().clone(), ..module });
    }
    let error = Diagnostic::error(Span::new(file.id, 0, 0), "this IR is for another data layout than the target's");
    Err(error.note("`isacc build --emit ir` starts with the `layout` line that the target needs"))
}

pub(crate) fn generation(options: &Options, extents: Extents) -> isacc_codegen::Options {
    let CompileOptions { function_sections, data_sections, .. } = options.compile;
    isacc_codegen::Options { level: options.level, extents, function_sections, data_sections, frame_chain: false }
}
