//! The table of limits in `docs/commands.md`: input past one is refused by name, and large input below it works.

use crate::{Finished, Folder};

const CPU: &str = include_str!("../../examples/cpus/starter.cpu");
const START: &str = ".globl _start\n_start: nop\n.data\n.word 1\n";

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn nested(depth: usize, open: &str, inside: &str, close: &str) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

/// Each text, saved as `name`, must make the command say little but its message, and leave no file.
#[track_caller]
fn refuses(name: &str, line: &str, cases: &[(String, &str)]) {
    for (text, message) in cases {
        let folder = Folder::with(&[(name, text), ("start.s", START), ("empty.s", "")]);
        let (before, Finished { status, errors, .. }) = (folder.names(), folder.run(line));
        assert!(errors.contains(message) && errors.len() < 30_000, "wanted `{message}`:\n{errors:.2000}");
        assert!(matches!(status, 1 | 2) && folder.names() == before, "{message}: status {status}");
    }
}

#[track_caller]
fn exits_with_seven(name: &str, text: &str) {
    let finished = Folder::with(&[(name, text)]).run(&format!("run --max-steps 1000000 {name}"));
    assert_eq!((finished.status, finished.errors.as_str()), (7, ""));
}

#[test]
fn the_preprocessor() {
    let doubling = numbered(17, |at| format!("#define A{} A{at} A{at}\n", at + 1));
    let twice = "#if __INCLUDE_LEVEL__ < 100\n#include \"a.c\"\n#include \"a.c\"\n#endif\n";
    let cases = [
        ("#include \"a.c\"\n".into(), "limit of 200"),
        (format!("#define F(x) x\n{}", nested(600, "F(", "1", ")")), "limit of 512"),
        (format!("#if {}\n#endif", nested(600, "(", "1", ")")), "limit of 512"),
        (format!("/*{}*/\n{twice}", " ".repeat(100_000)), "limit of 33554432 tokens"),
        (format!("#define A0 \"{}\"\n{doubling}char *s = A17;", "x".repeat(100_000)), "limit of 33554432 tokens"),
    ];
    refuses("a.c", "cc -c a.c", &cases);
}

#[test]
fn c() {
    let doubling = numbered(60, |at| format!("typedef void f{}(f{at} *, f{at} *);\n", at + 1));
    let long = "y".repeat(100_000);
    let cases = [
        (format!("int x = {};", nested(2100, "(", "1", ")")), "limit of 2000"),
        (format!("int x = {};", nested(2100, "{", "1", "}")), "limit of 2000"),
        (format!("void f(void) {}", nested(2100, "{", "", "}")), "limit of 2000"),
        (format!("int {}x;", "*".repeat(2100)), "limit of 2000"),
        (format!("int f(int x) {{ return x{}; }}", " + x".repeat(50_000)), "at most 50000"),
        (format!("typedef void f0();\n{doubling}"), "limit of 1000000 parts"),
        ("char a[] = {[0 ... 9000000] = 1};".into(), "at most 8388608"),
        ("char a[] = {[200000000] = 1};".into(), "at most 134217728"),
        (numbered(1000, |at| format!("char a{at}[] = {{[1000000] = 1}};\n")), "at most 134217728"),
        ("char a[2000000000] = {1};".into(), "at most 512 MiB"),
        (numbered(1000, |at| format!("int a{at} = b{at};\n")), "stopped after 50 errors"),
        (format!("int {long}a, x = {long}b;"), "is not declared"),
    ];
    refuses("a.c", "cc -c a.c", &cases);
    let table = format!("const char table[] = {{{} 7}};", "1, ".repeat(50_000));
    let value = nested(500, "F((", "table[at]", "))");
    exits_with_seven(
        "a.c",
        &format!("#define F(x) x\n{table} volatile int at = 50000; int main() {{ return {value}; }}"),
    );
}

#[test]
fn a_flood_of_warnings_is_counted_and_hides_no_error() {
    let text = format!("int f(int x) {{\n{} return y; }}", "x /= 0;\n".repeat(1500));
    let errors = Folder::with(&[("a.c", &text)]).run("cc -c a.c").errors;
    assert_eq!(errors.matches("warning:").count(), 1000);
    assert!(errors.contains("`y` is not declared") && errors.contains("500 more, past the limit of"));
}

#[test]
fn hare() {
    let main = |body: &str| format!("export fn main() void = {{ {body} }};");
    let pairs = numbered(40, |at| format!("def A{} = (A{at}, A{at});\n", at + 1));
    let forward = numbered(20_000, |at| format!("def A{at} = A{};\n", at + 1));
    let cases = [
        (main(&nested(2100, "{", "void;", "};")), "more than 2000 deep"),
        (format!("type t = {}int;", "*".repeat(2100)), "more than 2000 deep"),
        (format!("{forward}def A20000 = 1;"), "more than 10000 deep"),
        (format!("def A0 = (void, void);\n{pairs}"), "at most 4194304 parts"),
        (format!("let a: [20000000]u64 = [1...];{}", main("a[0] = 2;")), "at most 67108864"),
        (main(&"missing;\n".repeat(1000)), "stopped after 50 errors"),
    ];
    refuses("a.ha", "build a.ha -o out", &cases);
    exits_with_seven("a.ha", &format!("use os;\n{}", main(&format!("os::exit({});", nested(600, "(", "7", ")")))));
}

#[test]
fn closures() {
    let squaring = numbered(30, |at| format!("(define (f{} x) (f{at} (f{at} x)))\n", at + 1));
    let cases = [
        (nested(4100, "(not ", "#t", ")"), "more than 4000 deep"),
        (format!("(define (f0 x) (mkpair x x))\n{squaring}(f30 1)"), "may nest 1000 deep"),
        ("missing\n".repeat(1000), "unknown name"),
    ];
    refuses("a.scm", "build a.scm -o out", &cases);
    exits_with_seven("a.scm", &format!("(exit {})", nested(3000, "(+ 0 ", "7", ")")));
}

#[test]
fn descriptions() {
    let doubling = numbered(50, |at| format!("function f{}(x) {{ f{at}(x); f{at}(x) }}\n", at + 1));
    let user = "instruction \"x {d: gpr}\" = 0xF07 d { f50(d) }";
    let cases = [
        (format!("const deep = {}", nested(200, "(", "1", ")")), "more than 160 deep"),
        (format!("function f50(x) {{ f50(x) }}\n{user}"), "more than 160 deep"),
        ("include \"a.cpu\"".into(), "more than 16 deep"),
        ("registers more: 16 = q0..q2000".into(), "at most 1024 registers"),
        ("for i in 0..1000000000 { }".into(), "from 0 to 65535"),
        ("for i in 0..60000 { for j in 0..60000 { } }".into(), "past 5000000 tokens"),
        (format!("function f0(x) {{ x = x + 1 }}\n{doubling}{user}"), "past 50000 terms"),
    ];
    refuses("a.cpu", "as --target a.cpu empty.s", &cases.map(|(text, message)| (format!("{CPU}{text}"), message)));
    let many = format!("{CPU}for i in 0..5000 {{ instruction \"x{{i}}\" = 0xF070, i:16 {{}} }}");
    let folder = Folder::with(&[("a.cpu", &many), ("a.s", "x4660")]);
    assert_eq!(folder.succeed("build --target a.cpu a.s --format memh --width 16 -o -"), "f070\n1234\n");
}

#[test]
fn assembly() {
    let cases = [
        (format!(".word {}", nested(300, "(", "1", ")")), "at most 200 deep"),
        (".macro m\nm\nm\n.endm\nm".into(), "at most 200 deep"),
        (".include \"a.s\"\n.include \"a.s\"".into(), "at most 200 deep"),
        (format!(".word x{}", " + x".repeat(500)), "at most 400 parts"),
        (".rept 1000000000000\ncall x\n.endr".into(), "at most 4000000 lines"),
        (".macro m a\nm \\a\\a\n.endm\nm x".into(), "128 MiB"),
        (".rept 200000\n.word x, x, x, x\n.endr".into(), "at most 500000 times"),
        (".space 1 << 40".into(), "at most 512 MiB"),
        (".org 0x80000000".into(), "at most 512 MiB"),
        ("nop\n.p2align 31".into(), "at most 512 MiB"),
        (".bss\n.space 1 << 60".into(), "2^48 units"),
    ];
    refuses("a.s", "as a.s", &cases);
    let early = Folder::with(&[("a.s", ".rept 1000000000\n.byte 7\n.exitm\n.endr")]);
    assert_eq!(early.succeed("build a.s --format memh -o -"), "07\n");
    let text = format!("#{}\n.rept 50000\n.incbin \"a.s\", 0, 1\n.endr", " ".repeat(1 << 20));
    assert!(Folder::with(&[("a.s", &text)]).succeed("build a.s --format bin -o -") == "#".repeat(50_000));
}

#[test]
fn scripts_and_images() {
    let apart = |address: u64| format!("SECTIONS {{ .text 0 : {{ *(.text) }} .data {address} : {{ *(.data) }} }}");
    let padded = |size: u64| format!("SECTIONS {{ .text : {{ *(.text) . += {size}; }} }}");
    let cases = [
        (format!("a = {};", nested(500, "(", "1", ")")), "at most 400 terms"),
        ("INCLUDE a.ld".into(), "at most 100 files"),
        (numbered(100, |at| format!("a{at} = a{};", at + 1)) + "a100 = 1;" + &apart(4), "in 64 passes"),
        (padded(1 << 31), "the limit is 1 GiB"),
        (padded(1 << 26), "the limit is 67108864"),
        (apart(1 << 26), "limit of 67108864 words"),
    ];
    refuses("a.ld", "build start.s -T a.ld --format memh -o out", &cases);
    let folder = Folder::with(&[("start.s", START), ("a.ld", &apart(1 << 31))]);
    assert_eq!(folder.succeed("build start.s -T a.ld --format ihex -o -").lines().count(), 4);
}

#[test]
fn files_of_flags() {
    refuses("a", "cc @a", &[("@a".into(), "limit of 1000"), (" ".repeat(1 << 20) + "@a", "limit of 16 MiB")]);
}
