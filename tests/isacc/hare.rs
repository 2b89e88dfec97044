//! Hare's driver and library, through the command. The language itself is tested in its crate.

use std::fs;
use std::process::Command;

use crate::{Folder, read, repository};

const MAIN: &str = "use a::b;\nuse rt;\nexport fn main() void = rt::exit(b::value());\n";

fn program(files: &[(&str, &str)]) -> Folder {
    Folder::with(&[&[("main.ha", MAIN)], files].concat())
}

fn giving(value: u8) -> String {
    format!("export fn value() int = {value};")
}

/// What a command prints when it is run in the repository, without a library from outside.
fn in_repository(line: &str) -> String {
    let finished = Folder::with(&[]).command(line).current_dir(repository()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&finished.stderr), "", "isacc {line}");
    assert!(finished.status.success(), "isacc {line}");
    String::from_utf8(finished.stdout).unwrap()
}

#[test]
fn the_library_prints_what_the_standard_one_does() {
    let expected = read("tests/hare/library.out");
    for target in isacc::built_in_targets() {
        assert_eq!(in_repository(&format!("run --target {target} tests/hare/library.ha")), expected, "{target}");
    }
}

#[test]
fn the_examples_run() {
    let examples = [
        ("run --target symphony examples/hare/hello.ha -- you", "Hello, you! A pointer here has 4 bytes.\n"),
        ("run --target amo -Os examples/hare/calculator -- 2*(3+4) 1/0", "2*(3+4) = 14\n1/0: division by zero\n"),
        ("run --target arm examples/hare/with_c examples/hare/with_c/shapes.c", "C saw 3 points\nHare got (9, 15)\n"),
        ("test -O0 examples/hare/calculator -- *errors", "errors...PASS\n\n1 passed; 0 failed; 0 skipped\n"),
        ("run --target x86_64 examples/hare/counter", " ticks.\n"),
    ];
    for (line, ending) in examples {
        let output = in_repository(line);
        assert!(output.ends_with(ending), "isacc {line}: {output}");
    }
}

#[test]
fn tags_and_defines_choose_what_is_built() {
    let folder = program(&[
        ("a/b/value.ha", "\u{feff}def VALUE = 1;\r\nexport fn value() int = VALUE;"),
        ("a/b/value+x.ha", &giving(2)),
        ("a/b/+x/+riscv32-y/value.ha", &giving(3)),
        ("a/b/value+z.ha", &giving(4)),
        ("a/b/other+x/ignored.ha", "nonsense"),
    ]);
    for (flags, status) in
        [("", 1), ("--tags +x", 3), ("--tags +x+y", 2), ("--tags +x --tags -riscv32", 2), ("-D a::b::VALUE=4+5", 9)]
    {
        assert_eq!(folder.run(&format!("run . {flags}")).status, status, "{flags}");
    }
    folder.fail("build . -o out --tags +x+y+z", 1, "main.ha:1:5: error: the build tags select both");
    folder.fail("build . -o out --tags x", 1, "`x` is no list of tags");
    folder.fail("build . -o out -D a::b::VALUE:str=\"\"", 1, "`-D` gives `str`");
}

#[test]
fn modules_are_found_in_order_or_explained() {
    let folder = program(&[("first/a/b/b.ha", &giving(1)), ("second/a/b/b.ha", &giving(2))]);
    let path = std::env::join_paths(["absent", "second", "first"]).unwrap();
    assert_eq!(folder.command("run main.ha").env("HAREPATH", path).status().unwrap().code(), Some(2));
    folder.fail("build main.ha -o out", 1, "main.ha:1:5: error: there is no module `a::b`");
    folder.fail("build main.ha -o out", 1, "set HAREPATH");
    folder.fail("build first -o out", 1, "`first` has no `.ha` file");
    folder.fail("build first/a/b -o out", 1, "the program has no `main`");
    let cyclic = program(&[("a/b/b.ha", "use c;"), ("c/c.ha", "\nuse a::b;")]);
    cyclic.fail("build . -o out", 1, "c.ha:2:5: error: `a::b` imports itself");
}

#[test]
fn assembly_is_one_unit_with_its_module_and_is_pruned() {
    let folder = program(&[
        ("a/b/b.ha", "export fn value() int;\nfn private(x: int) int = x + 1;\nexport fn spare() int = 0;"),
        (
            "a/b/1.s",
            ".set START, 41\n.section .text.a.b.unused\n.global a.b.unused\na.b.unused: ret\n.section .text.a.b.value\n",
        ),
        ("a/b/2.s", "a.b.value: li a0, START\ntail a.b.private\n"),
    ]);
    folder.succeed("build . -o out");
    assert_eq!(folder.run("run out").status, 42);
    let symbols = folder.succeed("nm out");
    assert!(symbols.contains("a.b.private") && !symbols.contains("unused") && !symbols.contains("spare"), "{symbols}");
    fs::write(folder.path("a/b/2.s"), ".global value\nvalue: ret\n").unwrap();
    folder.fail("build . -o out", 1, "add it, and write `a.b.value`");
}

#[test]
fn assembly_that_names_no_section_is_code() {
    let assembly =
        ".global x86_64.rdtsc\nx86_64.rdtsc:\n\txorq %rax, %rax\n\trdtsc\n\tshl $32, %rdx\n\torq %rdx, %rax\n\tret\n";
    let main = "use x86_64;\nexport fn main() void = assert(x86_64::rdtsc() <= x86_64::rdtsc());";
    let files = [("x86_64/rdtsc.s", assembly), ("x86_64/native.ha", "export fn rdtsc() u64;"), ("main.ha", main)];
    Folder::with(&files).succeed("run --target x86_64 .");
}

#[test]
fn a_module_may_bring_its_own_runtime_and_script() {
    let script = "ENTRY(begin) SECTIONS { . = 0x4000; .text : { *(.text*) } }";
    let files = [("rt/rt.sc", script), ("rt/README", ""), ("rt/begin.s", ".global begin\nbegin: j kernel\n")];
    let folder = Folder::with(&[&files[..], &[("kernel.ha", "export fn kernel() never = for (true) void;")]].concat());
    folder.succeed("build kernel.ha -o out");
    assert!(folder.succeed("nm out").contains("00004000"));
}

#[test]
fn c_may_have_the_main_function() {
    let c = "#include <stdio.h>\nint twice(int);\nint main(int count, char **words) { printf(\"%d %s\\n\", twice(count), words[1]); }";
    let hare = "use os;\nlet factor = 0;\n@init fn set() void = factor = len(os::args): int;\nexport fn twice(x: int) int = factor * x;";
    assert_eq!(Folder::with(&[("main.c", c), ("twice.ha", hare)]).succeed("run main.c twice.ha -- word"), "4 word\n");
}

#[test]
fn aborts_and_failed_tests_give_their_place() {
    let tests = "use test;\n@test fn good() void = void;\n@test fn bad() void = assert(false, \"no\");\n\
                 @test fn aborts() void = { test::expectabort(); abort(); };\n@test fn later() void = test::skip(\"why\");";
    let folder =
        program(&[("a/b/b.ha", "let none: []int = [];\nexport fn value() int = none[0];"), ("a/b/+test.ha", tests)]);
    let (aborted, tested) = (folder.run("run ."), folder.run("test"));
    assert!(aborted.errors.contains("b.ha:2:25: slice or array access out of bounds\n"), "{}", aborted.errors);
    assert!(
        tested.output.contains("+test.ha:3:23: no\n") && tested.output.ends_with("2 passed; 1 failed; 1 skipped\n"),
        "{}",
        tested.output
    );
    assert_eq!((aborted.status, tested.status, folder.run("test a::b -- a::b::good").status), (134, 1, 0));
}

#[test]
fn the_cache_saves_time_and_never_changes_the_result() {
    let folder = program(&[
        ("a/b/b.ha", "use c;\nexport fn value() int = c::VALUE;\nfn unused() u8 = c::VALUE;"),
        ("c/c.ha", "export def VALUE = 1;"),
    ]);
    let command = |cache: &str| -> Command {
        let mut command = folder.command("build . -o - --time");
        command.env("ISACC_CACHE", folder.path(cache));
        command
    };
    // The program, and whether it had to be compiled.
    let build = |cache: &str| {
        let finished = command(cache).output().unwrap();
        (finished.stdout, String::from_utf8_lossy(&finished.stderr).contains("optimize"))
    };
    let at_once = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| build(".cache").0)).map(|thread| thread.join().unwrap())
    });
    let first = at_once[0].clone();
    assert!(first.starts_with(b"\x7fELF") && at_once.iter().all(|program| *program == first));
    assert!(build(".cache") == (first.clone(), false));
    for entry in fs::read_dir(folder.path(".cache")).unwrap().map(|entry| entry.unwrap().path()) {
        fs::write(&entry, &fs::read(&entry).unwrap()[1..]).unwrap();
    }
    assert!(build(".cache") == (first.clone(), true) && build("main.ha/unwritable") == (first.clone(), true));
    fs::write(folder.path("c/c.ha"), "export def VALUE = 2;").unwrap();
    assert!(matches!(build(".cache"), (second, true) if second != first));
    // A change elsewhere breaks a function that nothing calls, in a module that was known to be good.
    fs::write(folder.path("c/c.ha"), "export def VALUE = 256;").unwrap();
    assert!(String::from_utf8_lossy(&command(".cache").output().unwrap().stderr).contains("b.ha:3:18: error:"));
}
