//! Tests of the whole product, through the command and through the library.

mod arm;
mod binutils;
mod boards;
mod cc;
mod closures;
mod commands;
mod cpus;
mod csmith;
mod debugging;
mod dialects;
mod explain;
mod files;
mod generated;
mod hare;
mod instructions;
mod limits;
mod linux;
mod manual;
mod programs;
#[path = "../../bench/suite/runner.rs"]
mod runner;
mod runtime;
mod spellings;
mod symphony;
mod whole_program;
mod workbench;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const HELLO: &str = "#include <stdio.h>\nint main(void) { printf(\"%s %d\\n\", \"hello\", 42); }\n";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The seeds of a random test. `ISACC_SEEDS=0..500` asks for others than the usual ones.
fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("ISACC_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// A folder to run commands in, for `riscv32` unless they say otherwise.
struct Folder(TempDir);

struct Finished {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_isacc"));
        command.args(line.split_whitespace()).current_dir(&self.0).env("ISACC_TARGET", "riscv32").stdin(Stdio::null());
        command.env_remove("HAREPATH");
        command
    }

    fn run(&self, line: &str) -> Finished {
        let finished = self.command(line).output().unwrap();
        let [output, errors] =
            [finished.stdout, finished.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { status: finished.status.code().unwrap(), output, errors }
    }

    /// The output of a command that must succeed in silence.
    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let finished = self.run(line);
        assert_eq!((finished.status, finished.errors.as_str()), (0, ""), "isacc {line}");
        finished.output
    }

    /// Checks the status and message of a command, and that it leaves no file.
    #[track_caller]
    fn fail(&self, line: &str, status: i32, message: &str) {
        let (before, finished) = (self.names(), self.run(line));
        assert!(finished.errors.contains(message), "isacc {line}: {}", finished.errors);
        assert_eq!((finished.status, self.names()), (status, before), "isacc {line}");
    }
}
