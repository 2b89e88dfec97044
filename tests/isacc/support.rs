//! What the tests share: the files of the repository, toolchains, and folders to run commands in.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use isacc::{Diagnostics, Sources, Toolchain};
use tempfile::TempDir;

const ISACC: &str = env!("CARGO_BIN_EXE_isacc");
pub const HELLO: &str = "#include <stdio.h>\nint main(void) { printf(\"%s %d\\n\", \"hello\", 42); }\n";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The text of a file. Here and below, a relative path starts at the repository.
#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    let path = repository().join(path);
    fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

fn all_files(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    fs::read_dir(path).unwrap().flat_map(|entry| all_files(entry.unwrap().path())).collect()
}

/// The files in and below a folder that have an extension, in order. There must be some.
#[track_caller]
pub fn files_in(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut paths = all_files(repository().join(&folder));
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{} has no `.{extension}` file", folder.as_ref().display());
    paths
}

pub fn sources() -> Sources {
    isacc::sources(|path: &Path| fs::read(repository().join(path)))
}

#[track_caller]
pub fn toolchain<'a>(sources: &'a Sources, target: &str) -> Toolchain<'a> {
    let mut diagnostics = Diagnostics::default();
    Toolchain::new(sources, target, &mut diagnostics)
        .unwrap_or_else(|| panic!("{}", diagnostics.render(sources, false)))
}

/// The seeds of a random test. `ISACC_SEEDS=0..500` asks for others than the usual ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = env::var("ISACC_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// A folder to run commands in, for `riscv32` unless they say otherwise.
pub struct Folder(pub TempDir);

pub struct Finished {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Finished {
    #[track_caller]
    pub fn of(command: &mut Command) -> Finished {
        let finished = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
        let [output, errors] =
            [finished.stdout, finished.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let Some(status) = finished.status.code() else { panic!("{command:?}: {}\n{errors}", finished.status) };
        Finished { status, output, errors }
    }

    #[track_caller]
    pub fn successful(command: &mut Command) -> Finished {
        let finished = Finished::of(command);
        assert_eq!(finished.status, 0, "{:?}\n{}{}", command.get_args(), finished.output, finished.errors);
        finished
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    /// A copy of the files in a folder of the repository.
    pub fn copy_of(original: &str) -> Folder {
        let folder = Folder::with(&[]);
        for entry in fs::read_dir(repository().join(original)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Any program, to be run here.
    pub fn outside(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("LC_ALL", "C").env("TZ", "UTC").stdin(Stdio::null());
        command
    }

    /// A shell whose path starts with the folder `tools` and with `isacc`.
    pub fn shell(&self, script: &str) -> Command {
        let first = [self.path("tools"), Path::new(ISACC).parent().unwrap().into()];
        let rest = env::var_os("PATH").unwrap();
        let path = env::join_paths(first.into_iter().chain(env::split_paths(&rest))).unwrap();
        let mut shell = self.outside("sh");
        shell.args(["-c", script]).env("PATH", path).env("ISACC", ISACC).env("CCACHE_DIR", self.path("cache"));
        shell
    }

    /// The output of a line of the shell that must succeed.
    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        Finished::successful(&mut self.shell(line)).output
    }

    /// The same, where a warning is a failure.
    #[track_caller]
    pub fn silent_tool(&self, line: &str) -> String {
        let finished = Finished::successful(&mut self.shell(line));
        assert_eq!(finished.errors, "", "{line}");
        finished.output
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.outside(ISACC);
        command.args(line.split_whitespace()).env("ISACC_TARGET", "riscv32").env_remove("HAREPATH");
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        Finished::of(&mut self.command(line))
    }

    /// The output of a command that must succeed in silence.
    #[track_caller]
    pub fn succeed(&self, line: &str) -> String {
        let finished = self.run(line);
        assert_eq!((finished.status, finished.errors.as_str()), (0, ""), "isacc {line}");
        finished.output
    }

    /// Checks the status and message of a command, and that it leaves no file.
    #[track_caller]
    pub fn fail(&self, line: &str, status: i32, message: &str) {
        let (before, finished) = (self.names(), self.run(line));
        assert!(finished.errors.contains(message), "isacc {line}: {}", finished.errors);
        assert_eq!((finished.status, self.names()), (status, before), "isacc {line}");
    }
}
