//! The GNU-style commands, run through their shims as a build would run them.
#![cfg(unix)]

use std::fs;

use crate::{Finished, Folder, read, repository};

/// A copy of a folder of test files, with shims named `x-gcc` and so on first on the path.
fn with_shims(name: &str, target: &str) -> Folder {
    let folder = Folder::copy_of(&format!("tests/binutils/{name}"));
    folder.succeed(&format!("shims --target {target} --prefix x- tools"));
    folder
}

/// Runs the lines of a transcript that start with `$`, and gives the transcript that they make.
fn replay(transcript: &str, adapt: impl Fn(&str) -> String) -> String {
    let folder = with_shims("files", "riscv32");
    let replay = |line| {
        let Finished { status, output, .. } = Finished::of(&mut folder.shell(&format!("exec 2>&1; {}", adapt(line))));
        format!("$ {line}\n{output}{}", if status == 0 { "" } else { "[failed]\n" })
    };
    transcript.lines().filter_map(|line| line.strip_prefix("$ ")).map(replay).collect()
}

fn assert_same(found: &str, expected: &str) {
    let difference = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert!(found == expected, "the transcript differs at {difference:#?}\nand is:\n{found}");
}

/// With `BLESS=1` in the environment, this rewrites the transcripts.
#[test]
fn commands_print_their_transcripts() {
    for path in ["like_gnu.txt", "own.txt"].map(|name| repository().join("tests/binutils").join(name)) {
        let found = replay(&read(&path), str::to_owned);
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, &found).unwrap();
        }
        assert_same(&found, &read(&path));
    }
}

#[test]
#[ignore = "needs riscv64-linux-gnu binutils"]
fn gnu_binutils_print_the_same() {
    let expected = read("tests/binutils/like_gnu.txt");
    let adapt = |line: &str| {
        let tools = ["ar", "objcopy", "objdump", "nm", "size"].into_iter();
        tools.fold(line.to_owned(), |line, tool| {
            line.replace(&format!("x-{tool}"), &format!("riscv64-linux-gnu-{tool}"))
        })
    };
    assert_same(&replay(&expected, adapt), &expected);
}

fn assert_runs(folder: &Folder, program: &str, expected: &str) {
    assert_eq!(folder.succeed(&format!("run --target amo {program}")), expected);
}

/// Changes a header, with a date that make sees as later whatever the file system's resolution.
const EDIT: &str = "touch -t 200001010000 *.c *.h && find . -name '*.o*' -exec touch -t 200101010000 {} + && echo '#define LAST 20' > sum.h";

#[test]
#[ignore = "needs make"]
fn make_builds_in_parallel_and_follows_headers() {
    let folder = with_shims("project", "amo");
    folder.tool("make -j4 CC=x-gcc AR=x-ar");
    assert_runs(&folder, "program", "385\n");
    folder.tool(&format!("{EDIT} && make -j4 CC=x-gcc AR=x-ar"));
    assert_runs(&folder, "program", "2870\n");
}

#[test]
#[ignore = "needs make and ccache"]
fn ccache_finds_its_earlier_results() {
    let folder = with_shims("project", "amo");
    let build = "rm -f *.o *.a program && make CC='ccache x-gcc' AR=x-ar";
    folder.tool(&format!("touch -t 200001010000 *.c *.h && {build} && {build}"));
    assert_runs(&folder, "program", "385\n");
    let statistics = folder.tool("ccache --print-stats");
    let hits = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<u32>().ok());
    assert_eq!(hits.sum::<u32>(), 2, "{statistics}");
    folder.tool(&format!("{EDIT} && {build}"));
    assert_runs(&folder, "program", "2870\n");
}

#[test]
#[ignore = "needs make and cmake"]
fn cmake_configures_and_builds() {
    let folder = with_shims("project", "amo");
    folder.tool("cmake -B build -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER=x-gcc -DCMAKE_BUILD_TYPE=MinSizeRel");
    assert!(folder.tool("grep ^CMAKE_AR: build/CMakeCache.txt").contains("x-ar"));
    folder.tool("cmake --build build -j4");
    assert_runs(&folder, "build/program", "385\n");
    folder.tool(&format!("{EDIT} && cmake --build build"));
    assert_runs(&folder, "build/program", "2870\n");
}

#[test]
#[ignore = "needs riscv64-linux-gnu-gcc"]
fn compiled_objects_mix_with_those_of_gcc() {
    let folder = with_shims("project", "riscv32");
    folder.tool("riscv64-linux-gnu-gcc -march=rv32im -mabi=ilp32 -fno-pic -O2 -g -c sum.c");
    assert_eq!(folder.silent_tool("x-gcc main.c sum.o && isacc run --target riscv32 a.out"), "385\n");

    folder
        .tool("echo 'int total; int sum_of_squares(void); void _start(void) { total = sum_of_squares(); }' > start.c");
    fs::copy(repository().join("tests/binutils/files/link.ld"), folder.path("link.ld")).unwrap();
    folder.tool("x-gcc -c start.c sum.c && x-ld -T link.ld start.o sum.o -o ours");
    folder.tool("riscv64-linux-gnu-ld -m elf32lriscv -T link.ld start.o sum.o -o theirs");
    folder.tool("x-objcopy -O binary ours && x-objcopy -O binary theirs && test -s ours && cmp ours theirs");
}
