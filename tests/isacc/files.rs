//! Files as people save and name them, and what a command may and may not touch.

use std::fs;
use std::process::Command;

use crate::{Folder, HELLO};

const START: &str = ".globl _start\n_start: nop\n";

/// The output of a command that must succeed in silence.
#[track_caller]
fn output(command: &mut Command) -> Vec<u8> {
    let finished = command.output().unwrap();
    assert_eq!((finished.status.code(), &*String::from_utf8_lossy(&finished.stderr)), (Some(0), ""), "{command:?}");
    finished.stdout
}

/// The same text from other editors. The word `remark` stands only in comments.
fn saved_otherwise(text: &str) -> [(&'static str, Vec<u8>); 7] {
    let windows = text.replace('\n', "\r\n");
    [
        ("CR", text.replace('\n', "\r").into()),
        ("a byte-order mark", format!("\u{feff}{windows}").into()),
        ("UTF-16", format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("CRLF", windows.into()),
        ("tabs", text.replace("  ", "\t").into()),
        ("no final newline", text.trim_end().into()),
        ("Latin-1", Vec::from_iter(text.split("remark").map(str::as_bytes)).join(&0xE9)),
    ]
}

/// `line` ends where the file's path goes.
#[track_caller]
fn reads_alike(name: &str, text: &str, line: &str) {
    let folder = Folder::with(&[(name, text), ("start.s", START)]);
    let result = |path: &str| match line.strip_suffix('@') {
        Some(line) => output(folder.command(line).arg(format!("@{path}"))),
        None => output(folder.command(line).arg(path)),
    };
    let wanted = result(name);
    assert!(!wanted.is_empty());
    let elsewhere = format!("Zoë's café/MY {}", if name.ends_with(".s") { name.into() } else { name.to_uppercase() });
    fs::create_dir(folder.path("Zoë's café")).unwrap();
    for (way, bytes) in saved_otherwise(text) {
        fs::write(folder.path(&elsewhere), bytes).unwrap();
        assert!(result(&elsewhere) == wanted, "{name} with {way}");
    }
}

#[test]
fn programs_are_read_however_they_were_saved() {
    let c = "#include <stdio.h>\n#define LINE \\\n  __LINE__ // remark\nint main() {\n  putchar('0' + LINE);\n}\n";
    reads_alike("a.c", c, "run --max-steps 100000");
    let hare = "use fmt; // remark\nexport fn main() void = {\n  fmt::print(`é\n`)!;\n};\n";
    reads_alike("a.ha", hare, "run --max-steps 100000");
    reads_alike("a.scm", "; remark\n(print\n  \"é\")\n", "run --max-steps 100000");
}

#[test]
fn other_inputs_are_read_however_they_were_saved() {
    reads_alike(
        "a.s",
        ".macro m x # remark\n  li  a0, \\x\n.endm\n  m  5\n  .ascii \"é\"\n",
        "build --format memh -o -",
    );
    reads_alike("a.asm", "top: ; remark\n  add  r1, r2, 3\n  jmp top\n", "build --target symphony --format memh -o -");
    let description = format!("// remark\n{}", include_str!("../../examples/cpus/starter.cpu"));
    reads_alike("a.cpu", &description, "explain halt --target");
    let script = "/* remark */\nSECTIONS {\n  .text  0x100 : { *(.text) }\n}\n";
    reads_alike("a.ld", script, "build start.s --format ihex -o - -T");
    let spec = "[settings]\nname = \"tiny\"\n\n[fields]\n\nregister\na  0\nb  1 ; remark\n\n\
        [instructions]\n\npush %a(register)\n0000000a\n";
    reads_alike("spec.isa", spec, "spec import");
    reads_alike("flags", "-E  -P -Dnop=halt\n-x assembler-with-cpp\n  start.s\n", "cc @");
}

#[test]
fn an_invisible_character_is_named() {
    for (name, text, code) in [
        ("a.c", "int\u{a0}x;", "U+00A0"),
        ("a.c", "in\u{200b}t x;", "U+200B"),
        ("a.s", "\u{a0}nop", "U+00A0"),
        ("a.s", "add a0,\u{a0}a0, a1", "U+00A0"),
        ("a.ha", "export\u{a0}fn main() void = void;", "U+00A0"),
    ] {
        Folder::with(&[(name, text)]).fail(&format!("build {name} -o out"), 1, code);
    }
}

#[test]
fn a_string_in_another_encoding_is_refused() {
    for (name, text) in [
        ("a.c", &b"char *s = \"\xE9\";"[..]),
        ("a.s", b".ascii \"\xE9\""),
        ("a.ha", b"let s = \"\xE9\";"),
        ("a.scm", b"(print \"\xE9\")"),
    ] {
        let folder = Folder::with(&[]);
        fs::write(folder.path(name), text).unwrap();
        folder.fail(&format!("build {name} -o out"), 1, "UTF-8");
    }
}

#[test]
#[cfg(unix)]
fn paths_stay_on_their_line() {
    let name = "a \"b\\\n.error\x1b.c";
    let folder = Folder::with(&[(name, "int main(void) { __asm__(\"nop\"); return __FILE__[5]; }")]);
    output(folder.command("build -o out --listing listing --map map").arg(name));
    for text in [folder.text("listing"), folder.text("map")] {
        assert!(text.contains("a \"b\\\u{fffd}.error\u{fffd}.c") && !text.contains(name), "{text}");
    }
    for (flags, product) in [("-E", "a.i"), ("-S -g", "a.s")] {
        output(folder.command(&format!("cc {flags} -o {product}")).arg(name));
        assert_eq!(folder.run(&format!("run --max-steps 1000 {product}")).status, i32::from(b'\n'));
    }
}

#[test]
#[cfg(unix)]
fn make_is_given_only_paths_that_it_can_read() {
    let folder = Folder::with(&[("a.c", "#include <b.h>\n"), ("é:1/b.h", ""), ("x;y/b.h", "")]);
    assert_eq!(folder.succeed("cc -MM -Ié:1 a.c"), "a.o: a.c \\\n é\\:1/b.h\n");
    folder.fail("cc -c -MD -Ix;y a.c", 1, "make cannot name");
}

#[test]
fn odd_names_survive_a_trip_through_assembly() {
    let text = "int é = 1, sp = 2, spaced __asm__(\"a b;#\") = 4, placed __attribute__((section(\"c d\"))) = 8;
        int main(void) { return é + sp + spaced + placed; }";
    let folder = Folder::with(&[("a.c", text)]);
    folder.succeed("cc -S a.c");
    assert_eq!(folder.run("run --max-steps 1000 a.s").status, 15);
}

#[test]
fn every_command_outlives_its_reader() {
    let folder = Folder::with(&[("hello.c", HELLO)]);
    folder.succeed("build hello.c -o out");
    let quiet =
        ["--help", "man", "completions bash", "targets amo", "explain add", "objdump -d out", "nm out", "size out"];
    let failing = [("cc missing.c", 1), ("--wrong", 2), ("run --trace --stats --max-steps 100000 out", 141)];
    for (line, status) in quiet.map(|line| (line, 0)).into_iter().chain(failing) {
        let (_, closed) = std::io::pipe().unwrap();
        let finished = folder.command(line).stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        // Another test's child may hold the reading end for an instant, and then the write succeeds.
        assert!(finished.code() == Some(status) || status == 141 && finished.success(), "isacc {line}: {finished}");
    }
}

#[test]
fn the_cache_of_back_ends_costs_only_time() {
    let folder = Folder::with(&[("a.c", "int f(int a, int b) { return a * b + 5; }")]);
    let build = |cache: &str| output(folder.command("cc --target riscv64 -S a.c -o -").env("ISACC_CACHE", cache));
    let entries = || Vec::from_iter(fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path()));
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| build("cache"))).map(|thread| thread.join().unwrap())
    });
    assert!(!first.is_empty() && first == second && build("cache") == first);
    let [entry] = &entries()[..] else { panic!("{:?}", entries()) };
    let whole = fs::read(entry).unwrap();
    // What a full disk leaves.
    fs::write(entry, &whole[..whole.len() / 2]).unwrap();
    assert!(build("cache") == first && fs::read(entry).unwrap().len() == whole.len());
    // Not even root can write over a folder.
    fs::remove_file(entry).and_then(|()| fs::create_dir(entry)).unwrap();
    assert!(build("cache") == first && entries().len() == 1);
}

#[test]
fn a_program_is_compiled_again_exactly_when_something_changes() {
    let text = "#include <stdio.h>\n#include <n.h>\nint main(void) { printf(\"%d %s\", N + M, __DATE__ + 7); }";
    let folder = Folder::with(&[("a.c", text), ("first/other.h", ""), ("second/n.h", "#define N 1")]);
    let run = |flags: &str, epoch: &str| {
        let mut command = folder.command(&format!("run --time -Ifirst -Isecond {flags} a.c"));
        let finished = command.env("ISACC_CACHE", "cache").env("SOURCE_DATE_EPOCH", epoch).output().unwrap();
        let [output, times] = [finished.stdout, finished.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        format!("{output} {}", if times.contains("generate") { "compiled" } else { "kept" })
    };
    assert_eq!([run("-DM=0", "0"), run("-DM=0", "5")], ["1 1970 compiled", "1 1970 kept"]);
    assert_eq!([run("-DM=0", "40000000"), run("-DM=1", "0")], ["1 1971 compiled", "2 1970 compiled"]);
    fs::write(folder.path("second/n.h"), "#define N 2").unwrap();
    assert_eq!(run("-DM=1", "0"), "3 1970 compiled");
    fs::write(folder.path("first/n.h"), "#define N 3").unwrap();
    assert_eq!([run("-DM=1", "0"), run("-DM=1", "0")], ["4 1970 compiled", "4 1970 kept"]);
    let included = r#"extern char N; __asm__(".data; N: .incbin \"byte\"; .text");"#;
    fs::write(folder.path("first/n.h"), included).unwrap();
    for byte in [5, 6] {
        fs::write(folder.path("byte"), [byte]).unwrap();
        assert_eq!(run("-DM=0", "0"), format!("{byte} 1970 compiled"));
    }
}

#[test]
fn no_language_depends_on_the_folder_or_the_threads() {
    let hare = "use fmt;\nexport fn main() void = { fmt::println(1, \"a\")!; };";
    let sources = [("a.c", HELLO), ("a.ha", hare), ("a.scm", include_str!("../../examples/closures/calculator.scm"))];
    for (name, text) in sources {
        let build = |threads: &str| {
            let folder = Folder::with(&[(name, text)]);
            let mut command = folder.command(&format!("build {name} -o - --map - --listing -"));
            output(command.env("RAYON_NUM_THREADS", threads).env("ISACC_CACHE", ""))
        };
        assert!(build("1") == build("7"), "{name}");
    }
}

#[test]
fn a_bare_metal_program_reaches_no_file_of_the_host() {
    let text = "#include <stdio.h>
        int main(void) {
            if (fopen(\"private\", \"r\") || remove(\"private\") == 0) return 1;
            FILE *made = fopen(\"made\", \"w\");
            return !made || fputs(\"text\", made) < 0 || fclose(made);
        }";
    // `unlinkat`, on a CPU that could run Linux.
    let call = "_start: li a0, -100\nla a1, name\nli a2, 0\nli a7, 35\necall\n1: j 1b\nname: .asciz \"private\"";
    let folder = Folder::with(&[("a.c", text), ("call.s", &format!(".globl _start\n{call}")), ("private", "kept")]);
    let before = folder.names();
    folder.succeed("run --max-steps 1000000 a.c");
    folder.run("run --target riscv64 --board sim --max-steps 100 call.s");
    assert_eq!((folder.names(), folder.text("private")), (before, "kept".into()));
    folder.succeed("run --target riscv64 --max-steps 100 call.s");
    assert!(!folder.path("private").exists(), "under Linux the same call works");
}
