//! `run`, `build`, `as`, `targets` and `check`: what they write, and their exit statuses.

use std::fs;
use std::process::Stdio;

use crate::{Folder, HELLO, read};

const SPIN: &str = "li a0, 5\n1: j 1b\n";

#[test]
fn a_printed_description_works_as_a_file() {
    let folder = Folder::with(&[("spin.s", SPIN)]);
    assert!(folder.succeed("targets").lines().any(|name| name == "riscv32"));
    fs::write(folder.path("mine.cpu"), folder.succeed("targets riscv32")).unwrap();
    folder.succeed("build --target mine.cpu spin.s --format bin -o spin.bin");
    assert_eq!(fs::read(folder.path("spin.bin")).unwrap(), [0x13, 0x05, 0x50, 0x00, 0x6f, 0, 0, 0]);
}

#[test]
fn a_new_description_runs_and_is_never_overwritten() {
    let folder = Folder::with(&[("stop.s", "mov r1, 5\nhalt\n")]);
    folder.succeed("new 8-bit");
    assert!(folder.text("8-bit.cpu").contains("cpu cpu8_bit {"));
    folder.succeed("run --target 8-bit.cpu stop.s");
    folder.fail("new 8-bit.cpu", 1, "already exists");
    folder.fail("new .cpu", 2, "starts with a letter");
}

#[test]
fn the_example_cpus_take_their_own_syntax() {
    for (name, source, image, bytes) in [
        ("etca", "mov %rx1, 1000\nretc", "a.bin", &[0x58, 0x3F, 0x5C, 0x28, 0xAF, 0xE4][..]),
        ("batpu2", "add r1 r2 r3\nlod r1 r2 -1", "a.rom.bin", &[0x23, 0x21, 0x2F, 0xE1]),
        ("leros", "loadi 0xab\nstindh -2", "a.rom.bin", &[0xAB, 0x21, 0xFE, 0x72]),
        // The return address is that of the word after the call, however near its target is.
        ("digital", "f: call f", "a.rom.bin", &[0xE1, 0x10, 6, 0x80, 0xF0, 9, 0xEF, 0x2B, 0, 0x80, 0xF0, 0x3A]),
    ] {
        let description = read(format!("examples/cpus/{name}.cpu"));
        let folder = Folder::with(&[("a.cpu", &description), ("a.s", source)]);
        folder.succeed("build --target a.cpu a.s --format bin -o a.bin");
        assert_eq!(fs::read(folder.path(image)).unwrap(), bytes, "{name}");
    }
}

#[test]
fn every_built_in_target_passes_its_check() {
    for target in isacc::built_in_targets() {
        let finished = Folder::with(&[]).run(&format!("check --target {target}"));
        assert_eq!(finished.status, 0, "{}", finished.errors);
    }
}

#[test]
fn assembly_runs_as_source_object_program_and_image() {
    let folder = Folder::with(&[("spin.s", SPIN)]);
    for line in ["as spin.s -o spin.o", "build spin.o -o spin.elf", "build spin.s --format bin -o spin.bin"] {
        folder.succeed(line);
    }
    for input in ["spin.s", "spin.o", "spin.elf", "spin.bin"] {
        let finished = folder.run(&format!("run --stats {input}"));
        assert!(
            finished.status == 0 && finished.errors.starts_with("instructions: 2\ncycles: "),
            "{}",
            finished.errors
        );
    }
}

#[test]
fn a_program_gets_its_arguments_and_gives_its_status() {
    let text = "#include <stdio.h>\nint main(int count, char **words) { puts(words[2]); return count + EXTRA; }";
    let finished = Folder::with(&[("a.c", text)]).run("run a.c -DEXTRA=4 -- one --two");
    assert_eq!((finished.status, finished.output.as_str()), (7, "--two\n"), "{}", finished.errors);
}

#[test]
fn each_way_of_stopping_has_its_status() {
    let folder = Folder::with(&[
        ("loop.s", "1: addi a0, a0, 1\nj 1b\n"),
        ("illegal.s", ".word 0xffffffff\n"),
        ("abort.c", "#include <stdlib.h>\nint main(void) { abort(); }"),
        ("wild.c", "int main(void) { return *(volatile int *)0xe0000000; }"),
    ]);
    folder.fail("run --max-steps 100 loop.s", 124, "limit");
    folder.fail("run illegal.s", 132, "illegal");
    folder.fail("run abort.c", 134, "abort");
    folder.fail("run wild.c", 139, "0xe0000000");
}

#[test]
fn mistakes_give_a_message_a_status_and_no_file() {
    let folder = Folder::with(&[
        ("bad.c", "int main(void) {\n  return missing;\n}\n"),
        ("bad.s", "nop\nfrobnicate a0\n"),
        ("bad.S", "#define OPERATION \\\n frobnicate\n\nnop\nOPERATION a0\n"),
        ("bad.cpu", "cpu bad {\n"),
        ("bad.o", "not an object"),
        ("one.c", "int twice = 1; int main(void) { return 0; }"),
        ("two.c", "int twice = 2;"),
        ("spin.s", SPIN),
    ]);
    for (line, status, message) in [
        ("build bad.c -o out", 1, "bad.c:2:10: error:"),
        ("run bad.c", 125, "  return missing;"),
        ("run --no-such-flag bad.c", 125, "--no-such-flag"),
        ("as bad.s -o out", 1, "bad.s:2:1: error:"),
        ("build bad.S -o out", 1, "bad.S:5:1: error:"),
        ("check --target bad.cpu", 1, "bad.cpu:"),
        ("build bad.o -o out", 1, "not an object"),
        ("build one.c two.c -o out", 1, "two.c:1:5: error: `twice` is defined twice"),
        ("build absent.c -o out", 1, "cannot read `absent.c`"),
        ("build spin.s -o out --target riscv23", 1, "did you mean `riscv32`?"),
        ("build spin.s -o out --board none", 1, "has no board `none`"),
        ("build spin.s -o absent/out", 1, "cannot write"),
        ("build spin.s -o out --map absent/map", 1, "cannot write"),
        ("targets nothing", 1, "no built-in target"),
        ("build spin.s -o spin.s", 2, "overwrite"),
        ("build spin.s -o out -O7", 2, "no level"),
        ("build spin.s", 2, "--output"),
        ("as --frobnicate", 2, "unknown flag"),
        ("frobnicate", 2, "frobnicate"),
    ] {
        folder.fail(line, status, message);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::with(&[("long.c", &"int x;\n".repeat(50_000))]);
    let mut child = folder.command("cc -E long.c").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let finished = child.wait_with_output().unwrap();
    assert_eq!((finished.status.code(), finished.stderr), (Some(0), Vec::new()));
}

#[test]
fn the_output_does_not_depend_on_the_folder_or_the_threads() {
    let build = |threads: &str| {
        let folder = Folder::with(&[("hello.c", HELLO)]);
        assert!(folder.command("build hello.c -o out").env("RAYON_NUM_THREADS", threads).status().unwrap().success());
        fs::read(folder.path("out")).unwrap()
    };
    assert!(build("1") == build("5"));
}
