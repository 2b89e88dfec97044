//! The GNU-style commands that work on finished objects, with GNU's flags and output.

pub mod ar;
mod flags;
pub mod ld;
pub mod nm;
pub mod objcopy;
pub mod objdump;
pub mod shims;
pub mod size;
mod view;

use std::mem::ManuallyDrop;

use isacc::Toolchain;
use isacc_cpu::Cpu;
use isacc_object::Archive;
use isacc_object::elf::{self, File};

use super::files;
use super::session::{Failure, Outcome, Session};
use super::words::Words;
use flags::{Argument, Flag, OPERAND};

const COMMON_FLAGS: [Flag; 3] = [
    ("target=CPU", "A built-in CPU, or the path of a .cpu file"),
    ("help", "Print this"),
    ("version|V", "Print the version"),
];

pub struct Tool {
    name: &'static str,
    operands: &'static str,
    flags: &'static [Flag],
    run: fn(&mut Run, &[Argument]) -> Outcome,
}

impl Tool {
    fn all_flags(&self) -> Vec<&Flag> {
        self.flags.iter().chain(&COMMON_FLAGS).collect()
    }

    fn parse(&self, session: &Session, typed: Vec<String>) -> Outcome<Vec<Argument>> {
        let (mut words, mut expanded) = (Words::new(session, typed)?, Vec::new());
        while words.advance() {
            expanded.push(std::mem::take(&mut words.current));
        }
        // The operation of `ar` needs no dash.
        let skipped = if expanded.first().is_some_and(|word| word == "--target") { 2 } else { 0 };
        let first = expanded.iter_mut().skip(skipped).find(|word| !word.starts_with("--"));
        if let Some(operation) = first.filter(|word| self.name == ar::TOOL.name && !word.starts_with('-')) {
            operation.insert(0, '-');
        }
        flags::parse(&self.all_flags(), &expanded)
    }

    pub fn run(&self, session: &mut Session, typed: Vec<String>) -> Outcome {
        let (name, arguments) = (self.name, self.parse(session, typed)?);
        if has(&arguments, "help") {
            return files::print(format!(
                "Usage: isacc {name} [FLAG...] {}\n\n{}",
                self.operands,
                flags::help(&self.all_flags())
            ));
        }
        if has(&arguments, "version") {
            return files::print(format!("isacc {name} {}\n", env!("CARGO_PKG_VERSION")));
        }
        let mut run = Run { session, target: values(&arguments, "target").next_back(), output: String::new() };
        let outcome = (self.run)(&mut run, &arguments);
        files::print(run.output).and(outcome)
    }
}

fn has(arguments: &[Argument], name: &str) -> bool {
    arguments.iter().any(|argument| argument.name == name)
}

fn values<'a>(arguments: &'a [Argument], name: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    arguments.iter().filter(move |argument| argument.name == name).map(|argument| argument.value.as_str())
}

fn last_number(arguments: &[Argument], name: &str) -> Outcome<Option<u64>> {
    arguments.iter().rfind(|argument| argument.name == name).map(flags::number).transpose()
}

/// One use of a tool.
struct Run<'a, 'sources> {
    session: &'a mut Session<'sources>,
    target: Option<&'a str>,
    /// For standard output, even if the tool then fails.
    output: String,
}

/// A file, or a member of an archive, that is being listed.
struct Listed<'a> {
    name: &'a str,
    archive: Option<&'a str>,
    bytes: &'a [u8],
    file: File,
}

impl<'sources> Run<'_, 'sources> {
    fn toolchain(&mut self) -> Outcome<ManuallyDrop<Toolchain<'sources>>> {
        self.session.toolchain(self.target)
    }

    /// Prints what `list` makes of each operand, or of each of its members. One bad file does not stop the others.
    fn list_files(&mut self, cpu: &Cpu, arguments: &[Argument], mut list: impl FnMut(&Listed) -> String) -> Outcome {
        let mut outcome = Ok(());
        for path in values(arguments, OPERAND).chain((!has(arguments, OPERAND)).then_some("a.out")) {
            let listed = files::read(path.as_ref()).and_then(|bytes| {
                let mut one = |name: &str, archive: Option<&str>, bytes: &[u8]| {
                    self.output += &list(&Listed { name, archive, bytes, file: elf::inspect(cpu, name, bytes)? });
                    Ok(())
                };
                if !Archive::is_archive(&bytes) {
                    return one(path, None, &bytes);
                }
                Archive::read(path, &bytes)?
                    .members
                    .iter()
                    .try_for_each(|member| one(&member.name, Some(path), member.bytes()))
            });
            if let Err(Failure::Input(errors)) = listed {
                self.session.diagnostics.append(errors);
                outcome = Err(Failure::Reported);
            }
        }
        outcome
    }
}
