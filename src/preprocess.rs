//! The C preprocessor, as it is set up for a target, and assembly that goes through it.

use std::sync::Arc;

use isacc_codegen::BackEnd;
use isacc_ir::{DataLayout, Level};
use isacc_object::Object;
use isacc_preprocess::{Names, Output, Style, TokenKind};
use isacc_source::{Diagnostics, File, Severity, Span};
use time::UtcDateTime;

use crate::{Debugging, Language, Options, Toolchain, embedded};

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
    let now = i64::try_from(seconds).ok().and_then(|seconds| UtcDateTime::from_unix_timestamp(seconds).ok());
    let now = now.unwrap_or(UtcDateTime::MAX);
    let date = format!("{:.3} {:2} {}", now.month(), now.day(), now.year());
    (date, format!("{:02}:{:02}:{:02}", now.hour(), now.minute(), now.second()))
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
            Level::Size => "#define __OPTIMIZE__ 1\n#define __OPTIMIZE_SIZE__ 1\n",
            _ => "#define __OPTIMIZE__ 1\n",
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

    pub(crate) fn c_options(&self, back_end: &BackEnd, whole: &Options) -> isacc_lang_c::Options {
        let options = &whole.compile;
        let char_is_signed = options.char_is_signed.unwrap_or(back_end.layout().char_is_signed);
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
            ..isacc_lang_c::Options::new(DataLayout { char_is_signed, ..back_end.layout().clone() })
        }
    }

    /// The back end, if a file in this language needs it. Assembly uses only its predefined
    /// macros, and does without them when the description cannot run C.
    fn back_end_for(&self, language: Language, diagnostics: &mut Diagnostics) -> Option<Option<&BackEnd>> {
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
        back_end: Option<&BackEnd>,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Output, Names)> {
        let mut preprocess = match back_end {
            Some(back_end) => isacc_lang_c::preprocessor_options(&self.c_options(back_end, options)),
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
        let (back_end, assembly) = (self.back_end_for(language, diagnostics)?, language.is_assembly());
        self.stage("preprocess", || {
            let (output, names) =
                self.tokens(file, assembly, form == Preprocessing::Macros, back_end, options, diagnostics)?;
            Some(match form {
                Preprocessing::Macros => output.macros.iter().map(|line| format!("{line}\n")).collect(),
                _ => {
                    let style = Style { line_markers: form == Preprocessing::Marked, assembly };
                    isacc_preprocess::print(&output, self.sources, &names, style)
                }
            })
        })
    }

    /// Hands the preprocessor's output to `assemble`, and moves each place in the result back to the line it came from.
    pub(crate) fn assemble_with_macros(
        &self,
        file: &Arc<File>,
        options: &Options,
        diagnostics: &mut Diagnostics,
        assemble: impl FnOnce(&[Arc<File>], &mut Diagnostics) -> Option<Object>,
    ) -> Option<Object> {
        let back_end = self.back_end_for(Language::AssemblyWithMacros, diagnostics)?;
        let (mut output, names) =
            self.stage("preprocess", || self.tokens(file, true, false, back_end, options, diagnostics))?;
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
        let mut object = assemble(std::slice::from_ref(&expanded), diagnostics);
        for diagnostic in &mut diagnostics.0 {
            restore(&mut diagnostic.span);
            diagnostic.notes.iter_mut().for_each(|note| restore(&mut note.span));
        }
        for section in object.iter_mut().flat_map(|object| object.sections.values_mut()) {
            section.relocations.iter_mut().for_each(|relocation| restore(&mut relocation.span));
            section.lines.iter_mut().for_each(|(_, span)| restore(span));
        }
        object
    }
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
