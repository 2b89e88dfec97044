//! `isacc cc`: the C compiler as Makefiles expect one.

mod dependencies;
mod flags;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use isacc::{Input, Language, Toolchain};
use isacc_cpu::Cpu;
use isacc_object::elf;
use isacc_source::File;

use super::binutils::ld;
use super::files::{self, Outputs};
use super::session::{Failure, Outcome, Session, tell, tell_times};
use flags::{Flags, Part, Stage};

const VERSION: &str = concat!("isacc cc ", env!("CARGO_PKG_VERSION"), "\n");

const HELP: &str = "Usage: isacc cc [--target CPU] [FLAG...] FILE...

Compiles, assembles and links, with GCC's flags and defaults.

  Stages         -E -S -c -fsyntax-only -o FILE -x LANGUAGE
  Preprocessor   -D -U -I -iquote -isystem -idirafter -include -nostdinc -P -dM -Wp,
  Dependencies   -M -MM -MD -MMD -MF -MP -MT -MQ
  Language       -std= -ansi -ffreestanding -fno-builtin -fno-common -funsigned-char -fshort-enums
  Warnings       -Wall -Wextra -Werror -WNAME -Wno-NAME -w
  Code           -O0 -O1 -O2 -Os -ffunction-sections -fdata-sections -fwhole-program -Wa,
  Linking        -L -l -T -e -u -Wl, -nostdlib -nostartfiles -nodefaultlibs --board NAME
  Others         @FILE --time --version -dumpmachine -dumpversion
";

pub fn run(session: &mut Session, typed: Vec<String>) -> Outcome {
    let flags = Flags::parse(session, typed)?;
    if let Some(question) = &flags.question {
        return answer(session, question, flags.target.as_deref());
    }
    if flags.verbose {
        tell(VERSION);
    }
    if flags.parts.is_empty() {
        return if flags.verbose { Ok(()) } else { Err(Failure::usage("there are no input files")) };
    }
    let toolchain = session.toolchain(flags.target.as_deref())?;
    flags.machine.iter().try_for_each(|flag| check_machine_flag(session, toolchain.cpu(), flag))?;
    let mut job = Job { session, toolchain: &toolchain, flags, outputs: Outputs::default() };
    if job.flags.stage == Stage::Program { job.link() } else { job.translate_each() }?;
    if job.flags.time {
        tell_times(&toolchain.times());
    }
    job.outputs.commit()
}

fn answer(session: &mut Session, question: &str, target: Option<&str>) -> Outcome {
    match question {
        "--help" => files::print(HELP),
        "--version" => files::print(VERSION),
        "-dumpmachine" => {
            let toolchain = session.toolchain(target)?;
            files::print(format!("{}\n", toolchain.cpu().abi.as_ref().map_or(&toolchain.cpu().name, |abi| &abi.triple)))
        }
        _ => files::print(concat!(env!("CARGO_PKG_VERSION"), "\n")),
    }
}

/// The description alone says what the CPU is. A flag that plainly contradicts it is an error.
fn check_machine_flag(session: &mut Session, cpu: &Cpu, flag: &str) -> Outcome {
    let agrees = match &flag[2..] {
        order @ ("big-endian" | "little-endian") => (order == "big-endian") == (cpu.endian == isacc::Endian::Big),
        width if let Ok(width) = width.parse::<u32>() => width == cpu.word,
        _ => {
            session.warn(format!("`{flag}` is ignored; the description of `{}` says what the CPU has", cpu.name));
            true
        }
    };
    if agrees { Ok(()) } else { Err(Failure::usage(format!("`{flag}` contradicts the description of `{}`", cpu.name))) }
}

/// The name of a source with another extension, in the current folder.
fn named_after(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}

struct Job<'a, 'sources> {
    session: &'a mut Session<'sources>,
    toolchain: &'a Toolchain<'sources>,
    flags: Flags,
    outputs: Outputs,
}

impl Job<'_, '_> {
    fn sources(&self) -> Vec<(PathBuf, Language)> {
        let source =
            |part: &Part| if let Part::Source(path, language) = part { Some((path.clone(), *language)) } else { None };
        self.flags.parts.iter().filter_map(source).collect()
    }

    /// Makes one output of each source. A mistake in one does not keep the others from being read.
    fn translate_each(&mut self) -> Outcome {
        let sources = self.sources();
        if sources.is_empty() {
            return Err(Failure::usage("no input is a source file; `-x c` reads any name as C"));
        }
        if sources.len() > 1 && self.flags.output.is_some() {
            return Err(Failure::usage("with `-c`, `-S` or `-E`, `-o` can name the output of only one file"));
        }
        let outcomes = Vec::from_iter(sources.iter().map(|(path, language)| self.translate(path, *language)));
        outcomes.into_iter().collect()
    }

    fn translate(&mut self, path: &Path, language: Language) -> Outcome {
        let (file, toolchain) = (self.session.load(path)?, self.toolchain);
        let Flags { stage, options, output, preprocessing, .. } = &self.flags;
        let (bytes, usual) = match stage {
            Stage::ListHeaders | Stage::Preprocess => {
                let text = self
                    .session
                    .attempt(|said| toolchain.preprocess(&file, language, *preprocessing, options, said))?;
                ((*stage == Stage::Preprocess).then(|| text.into_bytes()), "-".into())
            }
            Stage::Check if !language.is_assembly() => {
                self.session.attempt(|said| toolchain.compile_to_ir(&file, language, options, said))?;
                (None, "-".into())
            }
            Stage::Assembly => {
                let text =
                    self.session.attempt(|said| toolchain.compile_to_assembly(&file, language, options, said))?;
                (Some(text.into_bytes()), named_after(path, "s"))
            }
            Stage::Check | Stage::Object | Stage::Program => {
                let object = self.session.attempt(|said| toolchain.compile(&file, language, options, said))?;
                (
                    (*stage != Stage::Check).then(|| elf::write_object(toolchain.cpu(), &object)).transpose()?,
                    named_after(path, "o"),
                )
            }
        };
        if let Some(bytes) = bytes {
            let output = output.as_ref().unwrap_or(&usual);
            files::check_distinct(output, [path])?;
            self.outputs.add(output, bytes)?;
        }
        self.write_dependencies(&[file])
    }

    fn write_dependencies(&mut self, sources: &[Arc<File>]) -> Outcome {
        let Flags { dependencies, stage, output, .. } = &self.flags;
        let Some(first) = sources.first().filter(|_| dependencies.wanted) else { return Ok(()) };
        let named = output.clone().filter(|_| *stage > Stage::Preprocess);
        let rule = |file: &Arc<File>| {
            dependencies.rule(
                &named.clone().unwrap_or_else(|| named_after(&file.path, "o")),
                &file.path,
                &self.toolchain.headers(file),
            )
        };
        let usual = match output {
            _ if *stage == Stage::ListHeaders => output.clone().unwrap_or("-".into()),
            Some(output) => output.with_extension("d"),
            None => named_after(&first.path, "d"),
        };
        self.outputs
            .add(dependencies.file.as_ref().unwrap_or(&usual), sources.iter().map(rule).collect::<Outcome<String>>()?)
    }

    fn link(&mut self) -> Outcome {
        let sources = self.sources();
        let word = |part: &Part| match part {
            Part::Source(path, _) => path.to_string_lossy().into_owned(),
            Part::ForLinker(word) => word.clone(),
        };
        let output = self.flags.output.iter().flat_map(|path| ["-o".into(), path.to_string_lossy().into_owned()]);
        let words = self.flags.parts.iter().map(word).chain(output).collect();
        let options = &mut self.flags.options;
        options.link.compiles_separately = !self.flags.whole_program;
        let mut job = ld::Job { session: self.session, toolchain: self.toolchain, options, sources: &sources };
        let file = |input| if let Input::Source(file, _) = input { Some(file) } else { None };
        let files: Vec<_> = job.link_words(words, &mut self.outputs)?.into_iter().filter_map(file).collect();
        self.write_dependencies(&files)
    }
}
