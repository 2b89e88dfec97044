//! Each file in `errors` is checked, and the diagnostics are compared with the `.expected` file
//! beside it. `UPDATE_EXPECTED=1` rewrites those.

use std::fs;

use crate::{check, descriptions_in, sound_descriptions};

const MACHINE: &str = "cpu c { word 8 }\nmemory m { unit 8; address 8 }\nregisters r: 8 = r0..r3\n";

#[test]
fn files_give_their_expected_diagnostics() {
    for path in descriptions_in("crates/cpu/tests/errors") {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let actual = check(name, &text).1;
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(path.with_extension("expected"), &actual).unwrap();
        }
        assert_eq!(actual, fs::read_to_string(path.with_extension("expected")).unwrap(), "{name}");
        let from_windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        assert_eq!(check(name, &from_windows).1, actual, "{name} as saved on Windows");
    }
}

/// A mistake in a declaration ends the pass, so each of these is a description of its own.
#[test]
fn declarations_say_what_is_wrong() {
    let table = include_str!("../errors/declarations.tsv");
    for (text, expected) in table.lines().map(|line| line.split_once('\t').unwrap()) {
        let (cpu, report) = check("a.cpu", &format!("{MACHINE}{text}"));
        assert!(cpu.is_none() && report.starts_with("a.cpu:4:") && report.contains(expected), "{text}\n{report}");
    }
}

#[test]
fn the_number_of_a_system_call_needs_a_register_of_its_own() {
    let text = "include riscv64\nlinux { instruction \"ecall\"; number a0; arguments a0..a5; result a0 }";
    let report = check("a.cpu", text).1;
    assert!(report.contains("cannot also hold one of its `arguments`"), "{report}");
}

#[test]
fn runaway_descriptions_meet_a_limit() {
    let effect = |body: String| format!("instruction \"a\" = 0x00 {{ {body} }}");
    let chain = |first: &str, next: &dyn Fn(usize) -> String| first.to_owned() + &String::from_iter((1..60).map(next));
    let values = chain("function f0(x) = x\n", &|n| format!("function f{n}(x) = f{0}(x) + f{0}(x)\n", n - 1));
    let calls = chain("function f0 {}\n", &|n| format!("function f{n} {{ f{0}(); f{0}() }}\n", n - 1));
    let forms =
        chain("form f0 { \"a\" value r0 }\n", &|n| format!("form f{n} {{ \"{{x: f{}}}\" value x + x }}\n", n - 1));
    for (text, limit) in [
        (effect(format!("r0 = {}1{}", "(".repeat(9999), ")".repeat(9999))), "nested more than"),
        (effect(format!("r0 = r0{}", " + r0".repeat(9999))), "nested more than"),
        (effect(format!("r0 = {}r0", "-".repeat(9999))), "nested more than"),
        (effect("if r0[0] {} else ".repeat(9999) + "{}"), "nested more than"),
        (effect("if r0[0] {".repeat(9999) + &"}".repeat(9999)), "nested more than"),
        (effect("let a = r0;".repeat(9999)), "local values"),
        (effect(format!("r0 = {}r0{}", "r0 << zext(".repeat(40), ", 16)".repeat(40))), "grows past"),
        ("function f(x) = f(x) + 1\n".to_owned() + &effect("r0 = f(r0)".into()), "nested more than"),
        ("function f { f() }\n".to_owned() + &effect("f()".into()), "nested more than"),
        ("format f = f\ninstruction \"a\" = f".into(), "nested more than"),
        (values + &effect("r0 = f30(r0)".into()), "grows past"),
        (calls + &effect("f59()".into()), "grows past"),
        (forms, "grows past"),
        (
            "for a in 0..60000 { for b in 0..60000 { for c in [1 2 3] {} } }".replace("1 2 3", &"1,".repeat(999)),
            "grows past",
        ),
        ("registers big: 8 = x0..x4000000000".into(), "at most 1024 registers"),
    ] {
        let report = check("a.cpu", &format!("{MACHINE}{text}")).1;
        assert!(report.contains(limit), "{}\n{report}", &text[..text.len().min(80)]);
    }
}

#[test]
fn damaged_descriptions_never_panic() {
    let extremes =
        ["0", "1", "64", "65", "128", "129", "-1", "0xFFFFFFFFFFFFFFFF", "(1 << 126)", "_", "pc", "next", "`", "\n"];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    let rounds = std::env::var("ISACC_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    for path in sound_descriptions() {
        let text = fs::read_to_string(&path).unwrap();
        let code: String = text.lines().map(|line| line.split("//").next().unwrap().to_owned() + "\n").collect();
        let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let words: Vec<&[u8]> = code.as_bytes().chunk_by(|a, b| is_letter(a) && is_letter(b) || a == b).collect();
        for _ in 0..rounds {
            let (mut damaged, at) = (words.clone(), random.usize(..words.len()));
            let at = (at..words.len()).find(|&at| words[at][0] != b' ').unwrap_or(at);
            damaged[at] = match random.u8(..3) {
                0 => words[random.usize(..words.len())],
                _ => extremes[random.usize(..extremes.len())].as_bytes(),
            };
            accepted += usize::from(check("a.cpu", &String::from_utf8_lossy(&damaged.concat())).0.is_some());
        }
    }
    assert!(accepted > 0, "no damaged description got as far as the lint");
}
