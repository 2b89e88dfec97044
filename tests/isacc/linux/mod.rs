//! Programs for the board `linux`.

mod gcc;
mod signatures;

use crate::{Folder, read};

const TARGETS: [&str; 4] = ["aarch64", "arm", "riscv64", "x86_64"];

fn source(name: &str) -> String {
    read(format!("tests/linux/{name}"))
}

#[test]
fn a_process_has_files_arguments_and_a_heap() {
    let folder = Folder::with(&[("process.c", &source("process.c"))]);
    for (target, how) in TARGETS.map(|target| (target, "--max-steps 100000000")).into_iter().chain([("x86_64", "")]) {
        let output = folder.succeed(&format!("run --target {target} {how} process.c -- one two"));
        assert_eq!((output, folder.names()), (source("process.expected"), vec!["process.c".into()]), "{target}");
    }
}

#[test]
#[cfg(unix)]
fn a_folder_has_its_mode_and_its_own_inode() {
    let text = "#include <sys/stat.h>\nint main(void) { struct stat new, old; \
                return mkdir(\"new\", 0700) || stat(\"new\", &new) || stat(\".\", &old) \
                || (new.st_mode & 0777) != 0700 || new.st_ino == old.st_ino; }";
    assert_eq!(Folder::with(&[("a.c", text)]).run("run --target riscv64 --emulate a.c").status, 0);
}

#[test]
fn objects_share_variables_also_of_threads() {
    let folder = Folder::with(&[("user.c", &source("user.c")), ("owner.c", &source("owner.c"))]);
    for target in TARGETS {
        folder.succeed(&format!("cc --target {target} -O2 -c user.c owner.c"));
        for inputs in ["user.o owner.o", "user.c owner.c"] {
            let output = folder.succeed(&format!("run --target {target} --max-steps 10000000 {inputs}"));
            assert_eq!(output, source("user.expected"), "{target}: {inputs}");
        }
    }
}

#[test]
fn an_unknown_call_fails_with_one_warning() {
    let text = "#include <errno.h>\n#include <unistd.h>\nint main(void) { syscall(9999); return syscall(9999) < 0 ? errno : 0; }";
    let finished = Folder::with(&[("a.c", text)]).run("run --target riscv64 --emulate a.c");
    assert_eq!(finished.status, 38);
    assert_eq!(finished.errors, "isacc: warning: system call 9999 is not emulated, and returns ENOSYS\n");
}

#[test]
fn faults_have_one_status_however_a_program_runs() {
    let folder = Folder::with(&[
        ("abort.c", "#include <assert.h>\nint main(int count, char **words) { assert(count == 2); }"),
        ("null.c", "int main(void) { return *(volatile int *)8; }"),
        (
            "deep.c",
            "int down(int n) { volatile char room[99]; room[0] = n; down(n + 1); return room[0]; }\nint main(void) { return down(0); }",
        ),
    ]);
    for how in ["", "--emulate"] {
        folder.fail(
            &format!("run --target x86_64 {how} abort.c"),
            134,
            "abort.c:2: assertion failed: count == 2\nisacc: aborted",
        );
        folder.fail(&format!("run --target x86_64 {how} null.c"), 139, "bad memory access");
        folder.fail(&format!("run --target x86_64 {how} deep.c"), 139, "bad memory access");
    }
}

#[test]
fn a_long_double_stays_within_our_own_code() {
    let folder = Folder::with(&[
        ("print.c", "#include <stdio.h>\nint main(void) { printf(\"%.1Lf\", 1.5L); }"),
        ("half.c", "struct pair { long double parts[2]; };\nint half(struct pair whole) { return whole.parts[0]; }"),
        ("call.c", "long double outer(void);\nint main(void) { return outer(); }"),
        ("outer.s", ".globl outer\nouter: ret"),
    ]);
    assert_eq!(folder.succeed("run --target riscv64 print.c"), "1.5");
    folder.succeed("cc --target arm -c print.c half.c");
    for line in ["cc -c print.c", "cc -c half.c", "build call.c outer.s -o out"] {
        folder.fail(&format!("{line} --target riscv64"), 1, "`long double` cannot be shared with outside code");
    }
}

#[test]
fn a_script_may_put_variables_past_two_gigabytes() {
    let script =
        "SECTIONS { . = 0x10000; .text : { *(.init .text) } . = 0x80000000; .data : { *(.data) } .bss : { *(.bss) } }";
    let folder =
        Folder::with(&[("a.c", "volatile int status = 7;\nint main(void) { return status; }"), ("far.ld", script)]);
    assert_eq!(folder.run("run --target riscv64 -T far.ld a.c").status, 7);
}

#[test]
fn the_same_cpu_still_runs_without_an_operating_system() {
    let text =
        "#ifdef __linux__\n#error\n#endif\n_Thread_local volatile int status = 7;\nint main(void) { return status; }";
    assert_eq!(Folder::with(&[("a.c", text)]).run("run --target riscv64 --board sim a.c").status, 7);
}

#[test]
fn an_address_that_a_short_form_would_turn_negative_is_reached_or_refused() {
    let board = |stack| {
        format!("include riscv64\nboard high {{ ram 0 size 64K; ram 2G size 64K; host at 128K; stack {stack} }}")
    };
    let folder = Folder::with(&[
        ("near.cpu", &board("64K")),
        ("far.cpu", &board("0x80010000")),
        ("high.ld", "SECTIONS { .text 0 : { *(.init*) *(.text*) *(.rodata*) } .data 0x80000000 : { *(.data*) } }"),
        ("count.c", "volatile int counter = 41;\nint main(void) { return ++counter; }"),
    ]);
    assert_eq!(folder.run("run --target near.cpu --board high -T high.ld count.c").status, 42);
    folder.fail("run --target far.cpu --board high -T high.ld count.c", 125, "is out of reach");
}
