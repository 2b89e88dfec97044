//! The command line. Each command is a module with a `run`; `docs/commands.md` is their manual.
//!
//! isacc's own commands are parsed by clap. Those that stand in for GNU's tools get their words
//! as typed, because GNU's grammar is not clap's, and read them with [`words::Words`].

mod advise;
mod assemble;
mod binutils;
mod build;
mod cc;
mod debug;
mod describe;
mod emulate;
mod explain;
mod files;
mod hare;
mod help;
mod launch;
mod loaded;
mod native;
mod packaging;
mod request;
mod run;
mod session;
mod spec;
mod watching;
mod words;
mod workbench;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};

use session::Session;

/// Describe a CPU in one file; get a C compiler, assembler, linker and emulator
#[derive(Parser)]
#[command(name = "isacc", version)]
enum Command {
    /// Builds a program if need be, and runs it
    Run(run::Arguments),
    /// Debugs a program in the emulator, with GDB's commands
    Debug(debug::Arguments),
    /// Builds a whole program
    Build(build::Arguments),
    /// Runs the @test functions of Hare modules; by default, of all below the working folder
    #[command(mut_args(|argument| argument.required(false)), mut_arg("test", |test| test.hide(true)))]
    Test(run::Arguments),
    /// Lists the built-in targets, or prints the description of one
    Targets { name: Option<String> },
    /// Writes NAME.cpu, a small commented CPU that already runs C
    New { name: PathBuf },
    /// Checks a description, and reports what the compiler derived from it
    Check(TargetChoice),
    /// Explains a mnemonic, a line of assembly or a hexadecimal word, field by field
    Explain(explain::Arguments),
    /// The C compiler, with GCC's flags
    #[command(disable_help_flag = true)]
    Cc(AsTyped),
    /// Converts between descriptions and the spec.isa files of Turing Complete
    #[command(subcommand)]
    Spec(spec::Command),
    /// The assembler, with GNU's flags
    #[command(disable_help_flag = true)]
    As(AsTyped),
    /// The linker, with GNU's flags
    #[command(disable_help_flag = true)]
    Ld(AsTyped),
    /// Makes and reads archives, with GNU's flags
    #[command(disable_help_flag = true)]
    Ar(AsTyped),
    /// Writes an archive's index, with GNU's flags
    #[command(disable_help_flag = true)]
    Ranlib(AsTyped),
    /// Makes images, and takes sections out of files, with GNU's flags
    #[command(disable_help_flag = true)]
    Objcopy(AsTyped),
    /// Removes symbols, with GNU's flags
    #[command(disable_help_flag = true)]
    Strip(AsTyped),
    /// Disassembles, and lists what a file holds, with GNU's flags
    #[command(disable_help_flag = true)]
    Objdump(AsTyped),
    /// Lists symbols, with GNU's flags
    #[command(disable_help_flag = true)]
    Nm(AsTyped),
    /// Lists the sizes of sections, with GNU's flags
    #[command(disable_help_flag = true)]
    Size(AsTyped),
    /// Makes scripts with the names of a GNU cross toolchain, for Makefiles and CMake
    Shims(binutils::shims::Arguments),
    /// Writes the manual of a CPU, as one HTML page
    Doc(workbench::Doc),
    /// Writes a program that tests every instruction on your hardware
    Testgen(workbench::Testgen),
    /// Finds the first instruction at which a trace from your hardware goes wrong
    Compare(workbench::Compare),
    /// Ranks new instructions by what they would save a program
    Advise(advise::Arguments),
    /// Prints a script that completes isacc's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Prints the man page
    Man,
}

#[derive(Args)]
struct TargetChoice {
    /// A built-in CPU, or the path of a .cpu file [default: the host's CPU, if built in]
    #[arg(long, env = "ISACC_TARGET")]
    target: Option<String>,
}

#[derive(Args)]
struct AsTyped {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

/// Runs a command line, and gives its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    let command = match Command::try_parse_from(&words) {
        Ok(command) => command,
        Err(error) => {
            let _ = error.print();
            let is_run = words.get(1).is_some_and(|word| word == "run");
            return if !error.use_stderr() {
                0
            } else if is_run {
                session::CANNOT_START
            } else {
                2
            };
        }
    };
    let sources = isacc::sources(files::read_bounded);
    let session = &mut Session::new(&sources);
    let outcome = match command {
        Command::Run(arguments) => return run::run(session, &arguments),
        Command::Test(arguments) => return run::test(session, arguments),
        Command::Debug(arguments) => debug::run(session, &arguments),
        Command::Build(arguments) => build::run(session, &arguments),
        Command::Targets { name } => describe::targets(session, name.as_deref()),
        Command::New { name } => describe::new(&name),
        Command::Check(choice) => describe::check(session, choice.target.as_deref()),
        Command::Explain(arguments) => explain::run(session, &arguments),
        Command::Cc(typed) => cc::run(session, typed.words),
        Command::Spec(command) => spec::run(session, &command),
        Command::As(typed) => assemble::run(session, typed.words),
        Command::Ld(typed) => binutils::ld::TOOL.run(session, typed.words),
        Command::Ar(typed) => binutils::ar::TOOL.run(session, typed.words),
        Command::Ranlib(typed) => binutils::ar::RANLIB.run(session, typed.words),
        Command::Objcopy(typed) => binutils::objcopy::TOOL.run(session, typed.words),
        Command::Strip(typed) => binutils::objcopy::STRIP.run(session, typed.words),
        Command::Objdump(typed) => binutils::objdump::TOOL.run(session, typed.words),
        Command::Nm(typed) => binutils::nm::TOOL.run(session, typed.words),
        Command::Size(typed) => binutils::size::TOOL.run(session, typed.words),
        Command::Shims(arguments) => binutils::shims::run(session, &arguments),
        Command::Doc(arguments) => workbench::doc(session, &arguments),
        Command::Testgen(arguments) => workbench::testgen(session, &arguments),
        Command::Compare(arguments) => workbench::compare(session, &arguments),
        Command::Advise(arguments) => advise::run(session, &arguments),
        Command::Completions { shell } => help::completions(shell),
        Command::Man => help::man(),
    };
    session.finish(outcome)
}
