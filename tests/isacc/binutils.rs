//! The GNU-style commands, run through their shims as a build would run them.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const ISACC: &str = env!("CARGO_BIN_EXE_isacc");

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/binutils")
}

/// A copy of a folder of test files, with shims named `x-gcc` and so on first on the path.
struct Folder(TempDir);

impl Folder {
    fn new(name: &str, target: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(here().join(name)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder.succeed(&format!("\"$ISACC\" shims --target {target} --prefix x- tools"));
        folder
    }

    /// What a line of the shell prints, and whether it succeeds.
    fn run(&self, line: &str) -> (String, bool) {
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).args(["-c", &format!("exec 2>&1; PATH=$PWD/tools:$PATH; {line}")]);
        let output = shell
            .env("ISACC", ISACC)
            .env("LC_ALL", "C")
            .env("TZ", "UTC")
            .env("CCACHE_DIR", self.0.path().join("cache"));
        let output = output.output().unwrap();
        (String::from_utf8_lossy(&output.stdout).into(), output.status.success())
    }

    fn succeed(&self, line: &str) -> String {
        let (output, succeeded) = self.run(line);
        assert!(succeeded, "{line}\n{output}");
        output
    }

    /// Runs the lines of a transcript that start with `$`, and gives the transcript that they make.
    fn replay(&self, transcript: &str, adapt: impl Fn(&str) -> String) -> String {
        let replay = |line| {
            let (output, succeeded) = self.run(&adapt(line));
            format!("$ {line}\n{output}{}", if succeeded { "" } else { "[failed]\n" })
        };
        transcript.lines().filter_map(|line| line.strip_prefix("$ ")).map(replay).collect()
    }
}

fn assert_same(found: &str, expected: &str) {
    let difference = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert!(found == expected, "the transcript differs at {difference:#?}\nand is:\n{found}");
}

/// With `BLESS=1` in the environment, this rewrites the transcripts.
#[test]
fn commands_print_their_transcripts() {
    for path in ["like_gnu.txt", "own.txt"].map(|name| here().join(name)) {
        let found = Folder::new("files", "riscv32").replay(&fs::read_to_string(&path).unwrap(), str::to_owned);
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, &found).unwrap();
        }
        assert_same(&found, &fs::read_to_string(&path).unwrap());
    }
}

#[test]
#[ignore = "needs riscv64-linux-gnu binutils"]
fn gnu_binutils_print_the_same() {
    let expected = fs::read_to_string(here().join("like_gnu.txt")).unwrap();
    let adapt = |line: &str| {
        let tools = ["ar", "objcopy", "objdump", "nm", "size"].into_iter();
        tools.fold(line.to_owned(), |line, tool| {
            line.replace(&format!("x-{tool}"), &format!("riscv64-linux-gnu-{tool}"))
        })
    };
    assert_same(&Folder::new("files", "riscv32").replay(&expected, adapt), &expected);
}

fn assert_runs(folder: &Folder, program: &str, expected: &str) {
    assert_eq!(folder.succeed(&format!("\"$ISACC\" run --target amo {program}")), expected);
}

/// Changes a header, with a date that make sees as later whatever the file system's resolution.
const EDIT: &str = "touch -t 200001010000 *.c *.h && find . -name '*.o*' -exec touch -t 200101010000 {} + && echo '#define LAST 20' > sum.h";

#[test]
#[ignore = "needs make"]
fn make_builds_in_parallel_and_follows_headers() {
    let folder = Folder::new("project", "amo");
    folder.succeed("make -j4 CC=x-gcc AR=x-ar");
    assert_runs(&folder, "program", "385\n");
    folder.succeed(&format!("{EDIT} && make -j4 CC=x-gcc AR=x-ar"));
    assert_runs(&folder, "program", "2870\n");
}

#[test]
#[ignore = "needs make and ccache"]
fn ccache_finds_its_earlier_results() {
    let folder = Folder::new("project", "amo");
    let build = "rm -f *.o *.a program && make CC='ccache x-gcc' AR=x-ar";
    folder.succeed(&format!("touch -t 200001010000 *.c *.h && {build} && {build}"));
    assert_runs(&folder, "program", "385\n");
    let statistics = folder.succeed("ccache --print-stats");
    let hits = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<u32>().ok());
    assert_eq!(hits.sum::<u32>(), 2, "{statistics}");
    folder.succeed(&format!("{EDIT} && {build}"));
    assert_runs(&folder, "program", "2870\n");
}

#[test]
#[ignore = "needs make and cmake"]
fn cmake_configures_and_builds() {
    let folder = Folder::new("project", "amo");
    folder.succeed("cmake -B build -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER=x-gcc -DCMAKE_BUILD_TYPE=MinSizeRel");
    assert!(folder.succeed("grep ^CMAKE_AR: build/CMakeCache.txt").contains("x-ar"));
    folder.succeed("cmake --build build -j4");
    assert_runs(&folder, "build/program", "385\n");
    folder.succeed(&format!("{EDIT} && cmake --build build"));
    assert_runs(&folder, "build/program", "2870\n");
}

#[test]
#[ignore = "needs riscv64-linux-gnu-gcc"]
fn compiled_objects_mix_with_those_of_gcc() {
    let folder = Folder::new("project", "riscv32");
    folder.succeed("riscv64-linux-gnu-gcc -march=rv32im -mabi=ilp32 -fno-pic -O2 -g -c sum.c");
    assert_eq!(folder.succeed("x-gcc main.c sum.o && \"$ISACC\" run --target riscv32 a.out"), "385\n");

    folder.succeed(
        "echo 'int total; int sum_of_squares(void); void _start(void) { total = sum_of_squares(); }' > start.c",
    );
    fs::copy(here().join("files/link.ld"), folder.0.path().join("link.ld")).unwrap();
    folder.succeed("x-gcc -c start.c sum.c && x-ld -T link.ld start.o sum.o -o ours");
    folder.succeed("riscv64-linux-gnu-ld -m elf32lriscv -T link.ld start.o sum.o -o theirs");
    folder.succeed("x-objcopy -O binary ours && x-objcopy -O binary theirs && test -s ours && cmp ours theirs");
}
