//! `isacc as`. `isacc cc` reads its `-Wa,` flags here too.

use std::path::PathBuf;

use isacc::Options;
use isacc_object::elf;
use isacc_source::Severity;

use super::files;
use super::session::{Failure, Outcome, Session};
use super::words::{self, Words};

const HELP: &str = "Usage: isacc as [--target CPU] [-o OUTPUT] [FILE...]

Assembles the files, or standard input, into one object (by default a.out).

  -I FOLDER            where .include and .incbin look
  --defsym NAME=VALUE  defines a symbol
  --dialect NAME       the syntax of the source
  -g                   adds lines and frames for a debugger
  -W, --no-warn        prints no warnings
  --fatal-warnings     makes warnings errors
  @FILE                reads more flags from FILE
";

/// Flags for debugging information, listings and the like, which change no byte of a program.
const IGNORED: [&str; 7] = ["-g", "--gen-debug", "--gdwarf", "--noexecstack", "--warn", "--traditional-format", "-v"];

fn symbol_definition(text: &str) -> Option<(String, i64)> {
    let (name, value) = text.split_once('=')?;
    let number = match value.strip_prefix('-') {
        Some(size) => words::number(size)?.wrapping_neg(),
        None => words::number(value)?,
    } as i64;
    Some((name.into(), number))
}

/// Takes the current word, which must be a flag about how to assemble.
pub fn take_flag(words: &mut Words, options: &mut isacc_asm::Options) -> Outcome {
    if let Some(folder) = words.value(&["-I"])? {
        options.include_paths.push(folder.into());
    } else if let Some(definition) = words.value(&["--defsym", "-defsym"])? {
        let malformed = || Failure::usage(format!("`--defsym {definition}` is not of the form NAME=NUMBER"));
        options.definitions.push(symbol_definition(&definition).ok_or_else(malformed)?);
    } else if let Some(dialect) = words.value(&["--dialect"])? {
        options.dialect = Some(dialect);
    } else if !IGNORED.iter().any(|flag| words.current.starts_with(flag)) {
        return Err(words.unknown());
    }
    Ok(())
}

pub fn run(session: &mut Session, typed: Vec<String>) -> Outcome {
    let mut words = Words::new(session, typed)?;
    let (mut options, mut target, mut output, mut inputs) =
        (Options::default(), None, PathBuf::from("a.out"), Vec::new());
    let (mut silent, mut strict) = (false, false);
    while words.advance() {
        match words.current.clone().as_str() {
            "--help" => return files::print(HELP),
            "--version" => return files::print(concat!("isacc as ", env!("CARGO_PKG_VERSION"), "\n")),
            "-W" | "--no-warn" => silent = true,
            "--fatal-warnings" => strict = true,
            flag if flag == "-g" || flag == "--gen-debug" || flag.starts_with("--gdwarf") => {
                super::request::debug(&mut options.compile, isacc::Debugging::Lines)
            }
            path if words.is_operand() => inputs.push(PathBuf::from(path)),
            _ if let Some(name) = words.value(&["--target"])? => target = Some(name),
            _ if let Some(path) = words.value(&["-o"])? => output = path.into(),
            _ => take_flag(&mut words, &mut options.assemble)?,
        }
    }
    if inputs.is_empty() {
        inputs.push("-".into());
    }
    files::check_distinct(&output, inputs.iter().map(PathBuf::as_path))?;
    let toolchain = session.toolchain(target.as_deref())?;
    let sources = inputs.iter().map(|path| session.load(path));
    let sources = sources.collect::<Outcome<Vec<_>>>()?;
    let object = session.attempt(|diagnostics| {
        let object = toolchain.assemble(&sources, &options, diagnostics);
        diagnostics.0.retain(|diagnostic| !silent || diagnostic.severity == Severity::Error);
        diagnostics.0.iter_mut().filter(|_| strict).for_each(|diagnostic| diagnostic.severity = Severity::Error);
        object
    })?;
    files::write(&output, elf::write_object(toolchain.cpu(), &object)?)
}
