//! `-g`, `isacc debug`, backtraces and profiles.

mod frames;
mod outside;

use std::fs;

use crate::{Folder, repository};

const SHAPES: &str = include_str!("../../debug/shapes.c");
const CRASH: &str = include_str!("../../debug/crash.c");
const LIMIT: &str = "--max-steps 20000000";

/// A built-in name, or a path within the repository.
fn target(name: &str) -> String {
    if name.ends_with(".cpu") { repository().join(name).display().to_string() } else { name.into() }
}

/// Without the addresses of frames, and with every other address as `ADDRESS`.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("0x");
    let first = parts.next().unwrap_or_default().to_owned();
    let text = parts
        .fold(first, |text, part| text + "ADDRESS" + part.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()));
    text.replace("ADDRESS in ", "")
}

impl Folder {
    /// What a session prints, of both streams. Its commands are separated by `;`.
    #[track_caller]
    fn debug(&self, arguments: &str, commands: &str) -> String {
        fs::write(self.path("commands"), commands.replace(';', "\n")).unwrap();
        let finished = self.run(&format!("debug {arguments} {LIMIT} --batch -x commands"));
        assert_eq!(finished.status, i32::from(!finished.errors.is_empty()), "{}", finished.errors);
        without_addresses(&(finished.output + &finished.errors))
    }
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place in:\n{text}")).1
    });
}

#[test]
fn a_session_is_the_same_on_every_cpu() {
    let (folder, commands) = (Folder::with(&[("shapes.c", SHAPES)]), include_str!("../../debug/shapes.commands"));
    for name in [
        "amo",
        "symphony",
        "riscv32",
        "examples/cpus/digital.cpu",
        "tests/cpus/delayed.cpu",
        "tests/cpus/orthogonal.cpu",
    ] {
        let output = folder.debug(&format!("--target {} shapes.c", target(name)), commands);
        assert_eq!(output, include_str!("../../debug/shapes.expected"), "{name}");
    }
}

#[test]
fn information_survives_objects_and_dropped_sections() {
    let folder = Folder::with(&[
        ("shapes.c", SHAPES),
        ("unused.c", "int spare[9];\nint unused(int x)\n{\n return spare[x];\n}\n"),
    ]);
    for name in ["amo", "examples/cpus/digital.cpu"].map(target) {
        folder.succeed(&format!("cc --target {name} -g -ffunction-sections -fdata-sections -c unused.c shapes.c"));
        folder.succeed(&format!("cc --target {name} unused.o shapes.o -Wl,--gc-sections -o program"));
        let output = folder
            .debug(&format!("--target {name} program"), "break area;run;print origin;up;print spare;break unused");
        let wanted = [
            "shapes.c:19",
            "{x = 1, y = 2}",
            "sum (count=0) at shapes.c:32",
            "<optimized out>",
            "\"unused\" not defined",
        ];
        assert_in_order(&output, &wanted);
    }
}

#[test]
fn information_does_not_change_the_code() {
    let folder = Folder::with(&[("shapes.c", SHAPES)]);
    for (level, flag) in [("-O0", "-g1"), ("-O1", "-g"), ("-O2", "-g"), ("-Os", "-g")] {
        let [plain, described] = ["-g0", flag].map(|flag| {
            folder.succeed(&format!("cc {level} {flag} shapes.c -o program"));
            folder.succeed("objcopy -O binary program image");
            ["program", "image"].map(|name| fs::read(folder.path(name)).unwrap())
        });
        assert!(plain[1] == described[1] && plain[0].len() < described[0].len(), "{level}");
    }
}

#[test]
fn an_optimized_local_hides_a_global_and_has_no_value() {
    let source =
        "volatile int x = 7, out;\nstatic void inner(int x) {\n out = x;\n}\nint main(void) { inner(x + 1); }\n";
    let output = Folder::with(&[("a.c", source)]).debug("-O2 a.c", "break 3;run;print x;up;print x");
    assert_in_order(
        &output,
        &["inner (x=<optimized out>) at a.c:3", "$1 = <optimized out>", "main () at a.c:5", "$2 = 7"],
    );
}

#[test]
fn expressions_follow_c() {
    let cases = [
        ("-7 / 2 + (1 << 4) % 5", "-2"),
        ("-1 < 1u", "0"),
        ("(unsigned char)300", "44 ','"),
        ("0 && 1 / 0", "0"),
        ("1.5 * 3", "4.5"),
        ("sizeof(point) + sizeof box.corners", "24"),
        ("&box.corners[1] - box.corners", "1"),
        ("*(point *)((char *)&box + 4)", "{x = 1, y = 2}"),
        ("box.name[1] == 'o' ? GREEN : RED", "GREEN"),
        ("box.tilt -= 4", "-7"),
        ("box.sides * 100 + box.tilt", "393"),
        ("$ + $1", "391"),
        ("($a0 = 5) + $zero", "5"),
    ];
    let commands = String::from_iter(cases.map(|(expression, _)| format!("print {expression};")));
    let wanted = String::from_iter((1..).zip(cases).map(|(number, (_, value))| format!("${number} = {value}\n")));
    assert_eq!(Folder::with(&[("shapes.c", SHAPES)]).debug("shapes.c", &commands), wanted);
}

#[test]
fn mistakes_are_told_and_the_session_goes_on() {
    let deep = format!("print {}1", "(".repeat(10_000));
    let cases = [
        ("frobnicate", "Undefined command"),
        ("re", "Ambiguous"),
        ("print nothing", "No symbol \"nothing\""),
        ("print 1 +", "syntax error"),
        ("print --total", "syntax error"),
        ("print ~1.5", "needs integers"),
        ("set *(int *)0x70000000 = 0", "Cannot access memory at address 0x70000000"),
        ("break other.c:area", "No source file named other.c"),
        ("list 5,3", "before the first"),
        ("print 'é", "Invalid character"),
        ("print box.nothing", "no member named nothing"),
        ("print *(int *)0x70000000", "Cannot access memory at address 0x70000000"),
        ("print 1 % 0", "Division by zero"),
        ("break 999", "No code at or after shapes.c:999"),
        ("break area if nothing", "No symbol"),
        ("watch 3", "constant"),
        ("up", "no such frame"),
        (&deep, "at most 256 tokens"),
    ];
    let script = String::from_iter(cases.map(|(line, _)| format!("{line}\r\n")));
    let folder = Folder::with(&[("shapes.c", SHAPES), ("script", &format!("\u{FEFF}{script}print 6 * 7"))]);
    let finished =
        folder.command("debug shapes.c").stdin(fs::File::open(folder.path("script")).unwrap()).output().unwrap();
    assert_in_order(&String::from_utf8_lossy(&finished.stderr), &cases.map(|(_, message)| message));
    assert_eq!((finished.status.code(), &finished.stdout[..]), (Some(0), &b"$1 = 42\n"[..]));
}

#[test]
fn hot_code_meets_conditions_and_watchpoints() {
    let source = "int last;\nvoid count(void) {\n for (int i = 0; i < 50000; i++)\n  if (i % 20000 == 0)\n   last = i;\n}\nint main(void) { count(); }\n";
    let commands = "watch last;run;continue;delete;break 4 if i == 40100;continue;delete;watch i if i > 49999;continue;continue;continue";
    let output = Folder::with(&[("a.c", source)]).debug("a.c", commands);
    let wanted =
        ["New value = 20000", "New value = 40000", "Breakpoint 2, count", "New value = 50000", "3 deleted", "status 0"];
    assert_in_order(&output, &wanted);
}

#[test]
fn a_place_of_any_type_can_be_watched() {
    let source = "struct { int bit : 3; char text[2]; } all, *p = &all;\nint main(void) {\n p = 0;\n all.bit = 2;\n all.text[0] = 'a';\n}\n";
    let output =
        Folder::with(&[("a.c", source)]).debug("a.c", "start;watch -l p->bit;watch -l p->text;continue;continue");
    assert_in_order(&output, &["New value = 2", "New value = \"a\""]);
}

#[test]
fn a_watchpoint_sees_what_a_system_call_wrote() {
    let source = "#include <unistd.h>\nchar line[4];\nint main(void) { read(0, line, 1); }\n";
    let folder = Folder::with(&[("a.c", source), ("input", "x")]);
    let output = folder.debug("--target riscv64 a.c --input input", "watch line;run;backtrace");
    assert_in_order(&output, &["New value = \"x\"", "main () at a.c:3"]);
}

#[test]
fn a_file_tells_functions_of_one_name_apart() {
    let first = "static int own(void) { return 1; }\nint other(void);\nint main(void) { return own() + other(); }\n";
    let second = "static int own(void) { return 2; }\nint other(void) { return own(); }\n";
    let output = Folder::with(&[("a.c", first), ("b.c", second)]).debug("a.c b.c", "break b.c:own;run");
    assert_in_order(&output, &["line 1.\n", "own () at b.c:1"]);
}

#[test]
fn memory_is_shown_as_floats() {
    let source = "volatile float small[2] = {1.5, -2};\nvolatile double large = 0.25;\nint main(void) { return small[0] < large; }\n";
    let output = Folder::with(&[("a.c", source)]).debug("a.c", "x/2f small;x/fg &large");
    assert_eq!(output, "ADDRESS <small>:\t1.5\t-2\nADDRESS <large>:\t0.25\n");
}

#[test]
fn going_back_repeats_input_and_not_output() {
    let source =
        "#include <stdio.h>\nint main(void) {\n int c = getchar();\n putchar(c);\n c = getchar();\n return c;\n}\n";
    let folder = Folder::with(&[("a.c", source), ("input", "~A")]);
    let output = folder
        .debug("a.c --input input", "break 4;run;continue;reverse-continue;print c;reverse-continue;continue;continue");
    assert_in_order(
        &output,
        &["~", "status 65", "$1 = 126", "No more reverse-execution history", "a.c:4", "status 65"],
    );
    assert_eq!(output.matches('~').count(), 1);
}

#[test]
fn going_back_never_repeats_what_was_done_to_files() {
    let source = "#include <stdio.h>\nint main(void) {\n FILE *log = fopen(\"log\", \"a\");\n fputc('x', log);\n fclose(log);\n}\n";
    let folder = Folder::with(&[("a.c", source)]);
    let output = folder.debug("--target riscv64 a.c", "start;reverse-stepi;continue;reverse-stepi");
    assert_in_order(&output, &["a.c:3", "status 0", "has used files"]);
    assert_eq!(folder.text("log"), "x");
}

#[test]
fn assembly_is_stepped_by_its_own_lines_and_calls() {
    let source = "mov sp, 0x1000\ncall double\nout r1\nend: jmp end\ndouble:\npush r2\nmov r1, 21\nadd r1, r1, r1\npop r2\nret\n";
    let folder = Folder::with(&[("a.asm", source)]);
    let output = folder
        .debug("--target symphony a.asm", "next 2;print $r1;break 8;run;backtrace;finish;x/2i $pc;info registers r1");
    assert_in_order(
        &output,
        &["3\tout r1", "$1 = 42", "#0  double () at a.asm:8", "#1", "a.asm:2", "3\tout r1", "=> ", "jmp", "42"],
    );
}

#[test]
fn a_crash_has_a_backtrace() {
    let folder = Folder::with(&[("crash.c", CRASH)]);
    for name in ["amo", "examples/cpus/digital.cpu", "tests/cpus/accumulator.cpu"].map(target) {
        let finished = folder.run(&format!("run --target {name} crash.c {LIMIT}"));
        let wanted = [
            "aborted",
            "check () at crash.c:7",
            "descend () at crash.c:12",
            "crash.c:13, 3 times",
            "main () at crash.c:18",
        ];
        assert_in_order(&finished.errors, &wanted);
        folder.succeed(&format!("build --target {name} -O0 crash.c -o program"));
        let finished = folder.run(&format!("run --target {name} program {LIMIT}"));
        assert_in_order(&finished.errors, &["in check ()\n", "in descend (), 3 times\n", "in main ()\n"]);
        assert_eq!(finished.status, 134);
    }
}

#[test]
fn a_stack_that_reaches_data_overflows() {
    let source =
        "int f(int n) { volatile char b[9]; b[0] = n; return f(n + 1) + b[0]; }\nint main(void) { return f(0); }\n";
    let folder = Folder::with(&[("a.c", source)]);
    for name in
        ["examples/cpus/digital.cpu", "examples/cpus/batpu2.cpu", "tests/cpus/pairs.cpu", "tests/cpus/accumulator.cpu"]
            .map(target)
    {
        let finished = folder.run(&format!("run --target {name} a.c {LIMIT}"));
        assert_in_order(&finished.errors, &["isacc: stack overflow", "f () at a.c:1"]);
        assert_eq!(finished.status, 139);
    }
}

#[test]
fn a_stack_that_was_put_in_data_does_not() {
    let source = "#include <stdlib.h>\nlong stack[64];\nvoid task(void) { exit(5); }\n\
                  int main(void) { asm volatile(\"mv sp, %0; jr %1\" : : \"r\"(stack + 64), \"r\"(task)); }\n";
    let finished = Folder::with(&[("a.c", source)]).run(&format!("run a.c {LIMIT}"));
    assert_eq!((finished.status, finished.errors.as_str()), (5, ""));
}

#[test]
fn a_profile_accounts_for_every_cycle() {
    let folder = Folder::with(&[("a&b.c", SHAPES)]);
    let finished = folder.run(&format!("run --target amo -O0 a&b.c --profile --stats --flame-graph flame.svg {LIMIT}"));
    let cycles = finished.errors.lines().find_map(|line| line.strip_prefix("cycles: ")).unwrap();
    assert!(
        folder
            .run(&format!("run --target amo -O0 a&b.c --stats {LIMIT}"))
            .errors
            .ends_with(&format!("cycles: {cycles}\n"))
    );
    let row = finished.errors.lines().find(|line| line.ends_with("  sum")).unwrap();
    assert_eq!(row.split_whitespace().nth(4), Some("3"), "{row}");
    assert_in_order(&finished.errors, &["instruction\n", "deepest stack: ", " bytes, in main > "]);
    let graph = folder.text("flame.svg");
    assert_in_order(&graph, &[&format!("a&amp;b.c on amo: {cycles} cycles"), "<title>area: ", "</svg>"]);
    let roots = graph.lines().filter(|line| line.contains("<title>main: ")).count();
    assert_eq!((finished.status, roots), (3, 1));
}
