//! `isacc cc`, as Makefiles use it.

use crate::{Folder, HELLO};

#[test]
fn preprocessor_flags_apply_in_gccs_order() {
    let folder = Folder::with(&[
        ("a.c", "#include <b.h>\nA B(2) C FIRST __STDC_VERSION__\n"),
        ("first.h", "#define FIRST A\n"),
        ("my headers/b.h", "from_b\n"),
        ("flags", "-I 'my headers'\r\n\"-DB(x)=x + x\"\r\n"),
    ]);
    let text = folder.succeed("cc -E -P -include first.h -DA -DC=3 -UC @flags -std=c99 a.c");
    assert_eq!(text, "from_b\n1 2 + 2 C 1 199901L\n");
    assert!(folder.succeed("cc -E -dM -Os @flags a.c").contains("#define __OPTIMIZE_SIZE__ 1\n"));
}

#[test]
fn dependencies_are_rules_that_make_can_read() {
    let folder = Folder::with(&[
        ("a.c", "#include <stdio.h>\n#include \"odd $name#.h\"\n#include <system.h>\n"),
        ("odd $name#.h", ""),
        ("system.h", ""),
    ]);
    let rule = "a.c \\\n odd\\ $$name\\#.h";
    assert_eq!(folder.succeed("cc -MM -isystem . a.c"), format!("a.o: {rule}\n"));
    assert!(folder.succeed("cc -M -isystem . a.c").ends_with("system.h\n"));
    folder.succeed("cc -fsyntax-only -MMD -MP -MT x -MT y -MF rules -isystem . a.c");
    assert_eq!(folder.text("rules"), format!("x y: {rule}\nodd\\ $$name\\#.h:\n"));
    folder.succeed("cc -c -MMD -isystem . a.c -o b.o");
    assert_eq!(folder.text("b.d"), format!("b.o: {rule}\n"));
}

#[test]
fn every_stage_can_be_taken_apart() {
    let folder = Folder::with(&[("hello.c", HELLO)]);
    let flags = "-O2 -g -Wall -fno-builtin -fno-exceptions -fno-stack-protector -ffunction-sections -pipe";
    for line in
        ["cc -E hello.c -o hello.i", &format!("cc {flags} -S hello.i"), "as hello.s -o hello.o", "cc hello.o -lm"]
    {
        folder.succeed(line);
    }
    assert_eq!(folder.succeed("run a.out"), "hello 42\n");
}

#[test]
fn definitions_in_objects_and_archives_beat_the_runtime() {
    let folder = Folder::with(&[
        ("main.c", "#include <stdlib.h>\nint main(void) { return atoi(\"1\") + rand(); }"),
        ("own.c", "int atoi(const char *text) { return 10; }"),
        ("member.c", "#include <string.h>\nchar name[] = \"abc\";\nint rand(void) { return strlen(name); }"),
    ]);
    for line in
        ["cc -c own.c member.c", "ar rcs libmine.a member.o", "cc main.c own.o -L. -lmine -Wl,--gc-sections -o out"]
    {
        folder.succeed(line);
    }
    assert_eq!((folder.run("run out").status, folder.run("run main.c own.o libmine.a").status), (13, 13));
    folder.fail("cc main.c own.o libmine.a -nodefaultlibs", 1, "strlen");
}

#[test]
fn flags_are_ignored_only_when_that_is_harmless() {
    let folder = Folder::with(&[("a.c", "int main(void) { int unused; }"), ("bad.c", "int x = ;"), ("loop", "@loop")]);
    for (line, status, message) in [
        ("cc -fsyntax-only -fpeculiar a.c", 0, "warning: `-fpeculiar` is ignored"),
        ("cc -fsyntax-only -Wall a.c", 0, "a.c:1:22: warning:"),
        ("cc -c -Wall -Werror -MD a.c", 1, "a.c:1:22: error:"),
        ("cc -E a.c -nostdinc -include stdio.h", 1, "cannot find the header"),
        ("cc -c a.c bad.c", 1, "bad.c:1:9: error:"),
        ("cc -c -fpack-struct a.c", 2, "changes the ABI"),
        ("cc -c -m64 a.c", 2, "contradicts"),
        ("cc -c a.c bad.c -o out", 2, "only one file"),
        ("cc -c -x c++ a.c", 2, "the languages are"),
        ("cc -c a.c -o", 2, "needs a value"),
        ("cc @loop", 2, "limit"),
        ("cc", 2, "no input files"),
    ] {
        folder.fail(line, status, message);
    }
}

#[test]
fn the_compiler_says_what_it_is() {
    let folder = Folder::with(&[]);
    assert!(folder.succeed("cc --target amo -dumpmachine").starts_with("amo-"));
    assert!(folder.succeed("cc --version").starts_with("isacc cc "));
}
