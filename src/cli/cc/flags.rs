//! GCC's flags.
//!
//! Real builds pass many that mean nothing here, so an unknown `-W` flag is ignored and an
//! unknown `-f` or `-m` flag is a warning. One that promises other code than we make is an error.

use std::path::PathBuf;

use isacc::{Language, Level, Options, Preprocessing};

use super::dependencies::Dependencies;
use crate::cli::session::{Failure, Outcome, Session};
use crate::cli::words::Words;
use crate::cli::{assemble, request};

/// How far to go. The earliest that is asked for wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    ListHeaders,
    Preprocess,
    Check,
    Assembly,
    Object,
    Program,
}

/// A word that the linker sees, in order.
pub enum Part {
    Source(PathBuf, Language),
    /// A flag in the linker's own grammar, or a file for it to read.
    ForLinker(String),
}

pub struct Flags {
    pub target: Option<String>,
    /// A flag that asks about the compiler, instead of running it.
    pub question: Option<String>,
    pub stage: Stage,
    pub preprocessing: Preprocessing,
    pub output: Option<PathBuf>,
    pub parts: Vec<Part>,
    pub options: Options,
    pub dependencies: Dependencies,
    /// `-m` flags, which can be judged only once the target is known.
    pub machine: Vec<String>,
    pub whole_program: bool,
    pub verbose: bool,
    pub time: bool,
    language: Option<Language>,
    /// `-include` comes after every `-D` and `-U`, wherever it stands.
    includes: String,
}

/// After `-f`: what isacc does anyway, or may leave undone. A name that ends in `*` is a prefix.
const HARMLESS: &str = "no-* omit-frame-pointer wrapv strict-aliasing strict-overflow exceptions inline* unroll-* \
    align-* diagnostics-* message-length=* max-errors=* visibility=* file-prefix-map=* debug-prefix-map=* stack-usage \
    asynchronous-unwind-tables unwind-tables merge-constants verbose-asm fast-math signed-bitfields pch-preprocess \
    strict-volatile-bitfields dollars-in-identifiers";

/// After `-f`: what changes layouts, calls or the meaning of a program.
const REFUSED: &str = "pack-struct* short-wchar short-double pcc-struct-return reg-struct-return leading-underscore \
    fixed-* call-used-* call-saved-* unsigned-bitfields no-signed-bitfields sso-struct=* single-precision-constant \
    exec-charset=* wide-exec-charset=* trapv split-stack openmp ms-extensions plan9-extensions";

fn is_among(name: &str, patterns: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
}

fn language(name: &str) -> Outcome<Option<Language>> {
    Ok(match name {
        "c" | "c-header" | "cpp-output" => Some(Language::C),
        "assembler" => Some(Language::Assembly),
        "assembler-with-cpp" => Some(Language::AssemblyWithMacros),
        "ir" => Some(Language::Ir),
        "none" => None,
        _ => {
            return Err(Failure::usage(format!(
                "`-x {name}`: the languages are c, assembler, assembler-with-cpp and ir"
            )));
        }
    })
}

impl Flags {
    pub fn parse(session: &mut Session, typed: Vec<String>) -> Outcome<Flags> {
        let mut flags = Flags {
            target: None,
            question: None,
            stage: Stage::Program,
            preprocessing: Preprocessing::Marked,
            output: None,
            parts: Vec::new(),
            options: Options::default(),
            dependencies: Dependencies::default(),
            machine: Vec::new(),
            whole_program: false,
            verbose: false,
            time: false,
            language: None,
            includes: String::new(),
        };
        (flags.options.level, flags.options.compile.now) = (Level::None, request::now());
        let mut words = Words::new(session, typed)?;
        while words.advance() {
            if words.is_operand() {
                flags.operand(&words.current);
            } else if !(flags.switch(&words.current)?
                || flags.preprocessor_flag(&mut words)?
                || flags.linker_flag(&mut words)?
                || flags.valued_flag(session, &mut words)?)
            {
                flags.family_flag(session, &words)?;
            }
        }
        flags.options.compile.prelude += &flags.includes;
        Ok(flags)
    }

    fn operand(&mut self, word: &str) {
        let piped = (word == "-").then_some(Language::C);
        self.parts.push(match self.language.or(Language::of(word.as_ref())).or(piped) {
            Some(language) => Part::Source(word.into(), language),
            None => Part::ForLinker(word.into()),
        });
    }

    fn stop_at(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    /// Takes a flag that has no value, if it is one.
    fn switch(&mut self, flag: &str) -> Outcome<bool> {
        let (compile, link) = (&mut self.options.compile, &mut self.options.link);
        match flag {
            "--help" | "--version" | "-dumpmachine" | "-dumpversion" | "-dumpfullversion" => {
                self.question = Some(flag.into())
            }
            "-c" => self.stop_at(Stage::Object),
            "-S" => self.stop_at(Stage::Assembly),
            "-fsyntax-only" => self.stop_at(Stage::Check),
            "-E" => self.stop_at(Stage::Preprocess),
            "-M" | "-MM" | "-MD" | "-MMD" => {
                (self.dependencies.wanted, self.dependencies.skips_system) = (true, flag.starts_with("-MM"));
                self.stop_at(if flag.ends_with('D') { Stage::Program } else { Stage::ListHeaders });
            }
            "-MP" => self.dependencies.phony = true,
            "-P" if self.preprocessing == Preprocessing::Marked => self.preprocessing = Preprocessing::Plain,
            "-dM" => self.preprocessing = Preprocessing::Macros,
            "-ansi" => compile.standard = request::standard("c89").map_err(Failure::Usage)?,
            "-trigraphs" => compile.trigraphs = true,
            "-nostdinc" => compile.no_standard_headers = true,
            "-nostdlib" => (link.no_start_up, link.no_library) = (true, true),
            "-nostartfiles" => link.no_start_up = true,
            "-nodefaultlibs" | "-nolibc" => link.no_library = true,
            "-Wundef" | "-Wno-undef" => compile.warn_undefined = flag == "-Wundef",
            "-v" => self.verbose = true,
            "--time" | "-ftime-report" => self.time = true,
            "--verify" => self.options.verify = true,
            "-shared" | "-pie" | "-static-pie" => {
                return Err(Failure::usage(format!("`{flag}`: isacc links only static programs")));
            }
            "-P" | "-pipe" | "-pedantic" | "-pedantic-errors" | "-static" | "-static-libgcc" | "-no-pie"
            | "-rdynamic" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn preprocessor_flag(&mut self, words: &mut Words) -> Outcome<bool> {
        let compile = &mut self.options.compile;
        if let Some(definition) = words.value(&["-D"])? {
            compile.define(&definition);
        } else if let Some(name) = words.value(&["-U"])? {
            compile.prelude += &format!("#undef {name}\n");
        } else if let Some(path) = words.value(&["-include", "-imacros"])? {
            self.includes += &format!("#include \"{path}\"\n");
        } else if let Some(folder) = words.value(&["-I"])? {
            self.options.assemble.include_paths.push(PathBuf::from(&folder));
            compile.user_folders.push(folder.into());
        } else if let Some(folder) = words.value(&["-iquote"])? {
            compile.quote_folders.push(folder.into());
        } else if let Some(folder) = words.value(&["-isystem"])? {
            compile.system_folders.push(folder.into());
        } else if let Some(folder) = words.value(&["-idirafter"])? {
            compile.last_folders.push(folder.into());
        } else {
            return self.dependencies.take_flag(words);
        }
        Ok(true)
    }

    fn linker_flag(&mut self, words: &mut Words) -> Outcome<bool> {
        let mut pass = |word: &str| self.parts.push(Part::ForLinker(word.into()));
        if let Some(list) = words.current.strip_prefix("-Wl,") {
            list.split(',').for_each(pass);
        } else if let Some(word) = words.value(&["-Xlinker"])? {
            pass(&word);
        } else if matches!(words.current.as_str(), "-s" | "-r") {
            pass(&words.current);
        } else {
            let flags = ["-Ttext", "-Tdata", "-Tbss", "-T", "-L", "-l", "-e", "--entry", "-u", "-z"];
            let Some(flag) = flags.into_iter().find(|flag| words.current.starts_with(flag)) else { return Ok(false) };
            let Some(value) = words.value(&[flag])? else { return Ok(false) };
            [flag, &value].into_iter().for_each(pass);
        }
        Ok(true)
    }

    fn valued_flag(&mut self, session: &Session, words: &mut Words) -> Outcome<bool> {
        if let Some(path) = words.value(&["-o", "--output"])? {
            self.output = Some(path.into());
        } else if let Some(name) = words.value(&["--target", "-target"])? {
            self.target = Some(name);
        } else if let Some(name) = words.value(&["--dialect"])? {
            self.options.assemble.dialect = Some(name);
        } else if let Some(name) = words.value(&["--board"])? {
            self.options.board = name;
        } else if let Some(name) = words.value(&["-x"])? {
            self.language = language(&name)?;
        } else if let Some(name) = words.value(&["-std", "--std"])? {
            self.options.compile.standard = request::standard(&name).map_err(Failure::Usage)?;
        } else if let Some(list) = words.value(&["-Wa,", "-Xassembler"])? {
            let mut words = Words::new(session, list.split(',').map(String::from).collect())?;
            while words.advance() {
                assemble::take_flag(&mut words, &mut self.options.assemble)?;
            }
        } else if let Some(list) = words.value(&["-Wp,", "-Xpreprocessor"])? {
            // To the preprocessor itself, `-MD` is followed by the name of the file.
            words.insert(list.replace("MD,", "MD,-MF,").split(','));
        } else {
            return Ok(words.value(&["--param"])?.is_some());
        }
        Ok(true)
    }

    /// Takes one of the flags that are known by their first letter.
    fn family_flag(&mut self, session: &mut Session, words: &Words) -> Outcome {
        let flag = words.current.as_str();
        match flag.split_at_checked(2).ok_or_else(|| words.unknown())? {
            ("-O", name) => self.options.level = request::level(name).map_err(Failure::Usage)?,
            ("-W", _) | ("-w", "") => _ = self.options.compile.warnings.apply(flag),
            ("-g", "0") => request::debug(&mut self.options.compile, isacc::Debugging::Off),
            ("-g", "1" | "line-tables-only") => request::debug(&mut self.options.compile, isacc::Debugging::Lines),
            ("-g", name) if is_among(name, "2 3 gdb* dwarf*") || name.is_empty() => {
                request::debug(&mut self.options.compile, isacc::Debugging::Full)
            }
            ("-g", _) => {}
            ("-m", _) => self.machine.push(flag.into()),
            ("-f", name) if self.feature(name) => {}
            ("-f", name) if is_among(name, REFUSED) => {
                return Err(Failure::usage(format!(
                    "`{flag}` changes the ABI or what a program means, and isacc does not have it"
                )));
            }
            ("-f", name) if is_among(name, HARMLESS) => {}
            _ if is_among(flag, "-f* -specs=* --specs=* --sysroot=*") => session.warn(format!("`{flag}` is ignored")),
            _ => return Err(words.unknown()),
        }
        Ok(())
    }

    /// Takes what follows `-f`, if it is something that isacc has.
    fn feature(&mut self, name: &str) -> bool {
        let (name, on) = name.strip_prefix("no-").map_or((name, true), |name| (name, false));
        let compile = &mut self.options.compile;
        match name {
            "freestanding" => compile.freestanding = on,
            "hosted" => compile.freestanding = !on,
            _ if is_among(name, "builtin builtin-*") => compile.no_builtins = !on,
            "common" => compile.no_common = !on,
            "gnu89-inline" => compile.gnu_inline = on,
            "short-enums" => compile.short_enums = on,
            "signed-char" => compile.char_is_signed = Some(on),
            "unsigned-char" => compile.char_is_signed = Some(!on),
            "function-sections" => compile.function_sections = on,
            "data-sections" => compile.data_sections = on,
            _ if is_among(name, "whole-program lto lto=*") => self.whole_program = on,
            _ => return false,
        }
        true
    }
}
