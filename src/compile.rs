//! One source file at a time: preprocessing, the front ends, and separate objects.

use std::sync::Arc;

use isacc_asm::Item;
use isacc_codegen::{Extents, Target};
use isacc_dwarf::Compiled;
use isacc_ir::{DataLayout, Level, Module};
use isacc_object::Object;
use isacc_preprocess::{Names, Output, Style, TokenKind};
use isacc_source::{Diagnostic, Diagnostics, File, Severity, Span};

use crate::toolchain::{error, reported};
use crate::{CompileOptions, Debugging, Language, Options, Toolchain, embedded};

/// What [`Toolchain::preprocess`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preprocessing {
    /// `-E`: the text, with lines that say where it came from.
    Marked,
    /// `-E -P`: the text alone.
    Plain,
    /// `-E -dM`: the macros that are defined at the end.
    Macros,
}

/// `__DATE__` and `__TIME__`, in UTC.
fn date_and_time(seconds: u64) -> (String, String) {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let days = seconds / 86_400;
    let (mut year, mut month, mut day) = (1970 + days / DAYS_IN_400_YEARS * 400, 0, days % DAYS_IN_400_YEARS);
    loop {
        let leap = year.is_multiple_of(4) && !year.is_multiple_of(100) || year.is_multiple_of(400);
        let length = [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        let Some(later) = day.checked_sub(length) else { break };
        (year, month, day) = (year + month as u64 / 11, (month + 1) % 12, later);
    }
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month..][..3];
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    (format!("{month} {:2} {year}", day + 1), time)
}

impl Toolchain<'_> {
    fn preprocessor_options(&self, whole: &Options) -> isacc_preprocess::Options {
        let (level, options) = (whole.level, &whole.compile);
        let linux =
            self.cpu.linux.as_ref().filter(|_| self.cpu.board(&whole.board).is_some_and(|board| board.is_process));
        let defines = self.cpu.abi.iter().flat_map(|abi| &abi.defines);
        let mut prelude: String = defines.map(|(name, value)| format!("#define {name} {value}\n")).collect();
        prelude += match level {
            Level::None => "#define __NO_INLINE__ 1\n",
            Level::Basic | Level::Speed => "#define __OPTIMIZE__ 1\n",
            Level::Size => "#define __OPTIMIZE__ 1\n#define __OPTIMIZE_SIZE__ 1\n",
        };
        if let Some(linux) = linux {
            prelude += "#define __linux__ 1\n#define __unix__ 1\n#define __ISACC_LINUX__ 1\n";
            prelude.extend(linux.constants.iter().map(|(name, value)| format!("#define __ISACC_{name}__ {value}\n")));
        }
        let described = self.cpu.library.headers.iter().map(|folder| folder.path.clone());
        let system = linux.map(|_| embedded::path("runtime/linux/include"));
        let standard = [embedded::path("runtime/include")].into_iter().chain(system).chain(described);
        let standard = Vec::from_iter(standard.filter(|_| !options.no_standard_headers));
        let (date, time) = date_and_time(options.now);
        isacc_preprocess::Options {
            prelude: prelude + &options.prelude,
            quote_folders: options.quote_folders.clone(),
            user_folders: options.user_folders.clone(),
            system_folders: [&options.system_folders[..], &standard, &options.last_folders].concat(),
            trigraphs: options.trigraphs,
            warn_undefined: options.warn_undefined,
            date,
            time,
            ..isacc_preprocess::Options::default()
        }
    }

    pub(crate) fn c_options(&self, target: &Target, whole: &Options) -> isacc_lang_c::Options {
        let options = &whole.compile;
        let char_is_signed = options.char_is_signed.unwrap_or(target.layout.char_is_signed);
        isacc_lang_c::Options {
            preprocess: self.preprocessor_options(whole),
            warnings: options.warnings,
            standard: options.standard,
            freestanding: options.freestanding,
            builtins: !options.no_builtins,
            common: !options.no_common,
            gnu_inline: options.gnu_inline,
            short_enums: options.short_enums,
            unnamed_bit_fields_align: self.cpu.abi.as_ref().is_some_and(|abi| abi.unnamed_bit_fields_align),
            wider_long_double: self
                .cpu
                .abi
                .iter()
                .find(|abi| abi.has_wider_long_double)
                .map(|_| options.outside.clone()),
            describes: options.debugging != Debugging::Off,
            keeps_variables: options.debugging == Debugging::Full && whole.level == Level::None,
            ..isacc_lang_c::Options::new(DataLayout { char_is_signed, ..target.layout.clone() })
        }
    }

    /// The back end, if a file in this language needs it. Assembly uses only its predefined
    /// macros, and does without them when the description cannot run C.
    fn target_for(&self, language: Language, diagnostics: &mut Diagnostics) -> Option<Option<&Target>> {
        match language {
            Language::Assembly => Some(None),
            Language::AssemblyWithMacros => Some(self.back_end(&mut Diagnostics::default())),
            Language::C | Language::Scheme | Language::Ir => self.back_end(diagnostics).map(Some),
        }
    }

    fn tokens(
        &self,
        file: &Arc<File>,
        assembly: bool,
        list_macros: bool,
        target: Option<&Target>,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Output, Names)> {
        let mut preprocess = match target {
            Some(target) => isacc_lang_c::preprocessor_options(&self.c_options(target, options)),
            None => self.preprocessor_options(options),
        };
        if assembly {
            preprocess.prelude.insert_str(0, "#define __ASSEMBLER__ 1\n");
        }
        (preprocess.assembly, preprocess.list_macros) = (assembly, list_macros);
        let (mut names, mut said) = (Names::default(), Diagnostics::default());
        let output = isacc_preprocess::preprocess(self.sources, file, &preprocess, &mut names, &mut said);
        said.0.retain(|diagnostic| diagnostic.severity == Severity::Error || !options.compile.warnings.is_silent());
        self.record_headers(file, output.dependencies.clone());
        let succeeded = !said.has_errors();
        diagnostics.append(said);
        succeeded.then_some((output, names))
    }

    /// Runs the C preprocessor alone.
    pub fn preprocess(
        &self,
        file: &Arc<File>,
        language: Language,
        form: Preprocessing,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let (target, assembly) = (self.target_for(language, diagnostics)?, language.is_assembly());
        self.stage("preprocess", || {
            let (output, names) =
                self.tokens(file, assembly, form == Preprocessing::Macros, target, options, diagnostics)?;
            Some(match form {
                Preprocessing::Macros => output.macros.iter().map(|line| format!("{line}\n")).collect(),
                _ => {
                    let style = Style { line_markers: form == Preprocessing::Marked, assembly };
                    isacc_preprocess::print(&output, self.sources, &names, style)
                }
            })
        })
    }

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

    /// Assembles the preprocessor's output, and moves each place in it back to the line it came from.
    fn assemble_with_macros(
        &self,
        file: &Arc<File>,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let target = self.target_for(Language::AssemblyWithMacros, diagnostics)?;
        let (mut output, names) =
            self.stage("preprocess", || self.tokens(file, true, false, target, options, diagnostics))?;
        output.tokens.retain(|token| token.kind != TokenKind::Pragma);
        let text =
            isacc_preprocess::print(&output, self.sources, &names, Style { line_markers: false, assembly: true });
        let expanded = self.sources.add(&file.path, text);
        let lines = output.tokens.chunk_by(|_, next| !next.starts_line);
        let lines: Vec<Span> = lines.map(|line| line[0].span.to(line[line.len() - 1].span)).collect();
        let restore = |span: &mut Span| {
            if span.file == expanded.id {
                *span = lines.get(expanded.line_number(span.start) as usize - 1).copied().unwrap_or(*span);
            }
        };
        let mut object = self.assemble_bare(std::slice::from_ref(&expanded), options, diagnostics);
        for diagnostic in &mut diagnostics.0 {
            restore(&mut diagnostic.span);
            diagnostic.notes.iter_mut().for_each(|note| restore(&mut note.span));
        }
        for section in object.iter_mut().flat_map(|object| object.sections.values_mut()) {
            section.relocations.iter_mut().for_each(|relocation| restore(&mut relocation.span));
            section.lines.iter_mut().for_each(|(_, span)| restore(span));
        }
        self.described(object?, None, options, diagnostics)
    }

    /// Runs the front end of a language that is compiled.
    pub(crate) fn translate(
        &self,
        target: &Target,
        file: &Arc<File>,
        language: Language,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Module> {
        let module = match language {
            Language::C => {
                let settings = self.c_options(target, options);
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
                let settings = isacc_lang_scheme::Options { layout: target.layout.clone(), level, heap_statistics };
                let module = isacc_lang_scheme::compile(file, &settings, &mut said);
                said.0.retain(|said| said.severity == Severity::Error || !options.compile.warnings.is_silent());
                diagnostics.append(said);
                module?
            }
            Language::Ir => {
                reported(isacc_ir::parse(file).and_then(|module| check_layout(module, target, file)), diagnostics)?
            }
            Language::Assembly | Language::AssemblyWithMacros => {
                diagnostics.push(error(format!("`{}` is assembly, so it cannot be compiled", file.path.display())));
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
        let layout = &self.back_end(diagnostics)?.layout;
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
        let target = self.back_end(diagnostics)?;
        let mut module = self.stage("front end", || self.translate(target, file, language, options, diagnostics))?;
        self.stage("optimize", || optimize(target, &mut module, options.level, options));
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
        let (target, generation) = (self.back_end(diagnostics)?, generation(options, Extents::anywhere(&self.cpu)));
        let items =
            self.stage("generate", || isacc_codegen::generate(target, &mut module, &generation, &mut (), diagnostics));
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
            Language::AssemblyWithMacros => self.assemble_with_macros(file, options, diagnostics),
            Language::C | Language::Scheme | Language::Ir => {
                let (module, items) = self.compile_to_items(file, language, options, diagnostics)?;
                self.assemble_items(&module, &items, options, diagnostics)
            }
        };
        Some(Object { name: file.path.to_string_lossy().into(), ..object? })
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
fn check_layout(module: Module, target: &Target, file: &File) -> Result<Module, Diagnostic> {
    let essence = |layout: &DataLayout| (layout.unit, layout.endian, layout.int, layout.pointer, layout.code_pointer);
    if essence(&module.layout) == essence(&target.layout) {
        return Ok(Module { layout: target.layout.clone(), ..module });
    }
    let error = Diagnostic::error(Span::new(file.id, 0, 0), "this IR is for another data layout than the target's");
    Err(error.note("`isacc build --emit ir` starts with the `layout` line that the target needs"))
}

pub(crate) fn optimize(target: &Target, module: &mut Module, level: Level, options: &Options) {
    let builtins = !options.compile.no_builtins && !options.compile.freestanding;
    let settings = isacc_opt::Options::new(level, target.costs(level));
    isacc_opt::optimize(module, &isacc_opt::Options { verify: options.verify, builtins, ..settings });
}

pub(crate) fn generation(options: &Options, extents: Extents) -> isacc_codegen::Options {
    let CompileOptions { function_sections, data_sections, .. } = options.compile;
    isacc_codegen::Options { level: options.level, extents, function_sections, data_sections, frame_chain: false }
}

#[cfg(test)]
mod tests {
    use super::date_and_time;

    #[test]
    fn dates_follow_the_calendar() {
        assert_eq!(date_and_time(0), ("Jan  1 1970".into(), "00:00:00".into()));
        assert_eq!(date_and_time(951_868_799), ("Feb 29 2000".into(), "23:59:59".into()));
        assert_eq!(date_and_time(4_107_542_400).0, "Mar  1 2100");
    }
}
