//! File tests. `cases/CPU/NAME.s` or `.asm` is assembled for that CPU, and `NAME.expected` holds
//! the diagnostics, then the listing of the linked program or, if it cannot be linked alone, the
//! disassembly of the object. `BLESS=1` rewrites them.

use std::path::Path;

use isacc_asm::{Options, disassemble_object, program_listing};
use isacc_cpu::Cpu;
use isacc_source::{Diagnostics, Sources};

use crate::{CPUS, bytes, cpu, describe, gnu_bytes, repository, try_link};

fn outcome(cpu: &Cpu, folder: &Path, name: &Path, save: fn(Vec<u8>) -> Vec<u8>) -> String {
    let folder = folder.to_owned();
    let sources = Sources::new(move |path: &Path| std::fs::read(folder.join(path)).map(save));
    let mut diagnostics = Diagnostics::default();
    let object =
        isacc_asm::assemble(cpu, &sources, &[sources.load(name).unwrap()], &Options::default(), &mut diagnostics);
    let shown = object.map(|object| match try_link(cpu, &object, &mut Diagnostics::default()) {
        Some(program) => program_listing(cpu, &sources, &program),
        None => disassemble_object(cpu, &object, None),
    });
    diagnostics.render(&sources, false) + &shown.unwrap_or_default()
}

fn saved_on_windows(bytes: Vec<u8>) -> Vec<u8> {
    match String::from_utf8(bytes) {
        Ok(text) if text.ends_with('\n') => format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into(),
        other => other.map_or_else(|binary| binary.into_bytes(), String::into_bytes),
    }
}

#[test]
fn cases_give_what_is_expected() {
    let mut count = 0;
    for target in CPUS.into_iter().chain(["x86_64", "arm"]) {
        let (cpu, folder) = (cpu(target), repository("crates/asm/tests/cases").join(target));
        for path in std::fs::read_dir(&folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|extension| extension == "s" || extension == "asm") {
                let name = Path::new(path.file_name().unwrap());
                let found = outcome(&cpu, &folder, name, |bytes| bytes);
                if std::env::var_os("BLESS").is_some() {
                    std::fs::write(path.with_extension("expected"), &found).unwrap();
                }
                assert_eq!(found, std::fs::read_to_string(path.with_extension("expected")).unwrap(), "{path:?}");
                assert_eq!(outcome(&cpu, &folder, name, saved_on_windows), found, "{path:?}");
                count += 1;
            }
        }
    }
    assert!(count > 10);
}

#[test]
#[ignore = "needs riscv64-linux-gnu binutils"]
fn portable_cases_match_gnu() {
    for name in ["expressions", "macros", "data", "pseudos", "relaxation"] {
        let text = std::fs::read_to_string(repository(&format!("crates/asm/tests/cases/riscv32/{name}.s"))).unwrap();
        assert_eq!(bytes(&cpu("riscv32"), "test.s", &text), gnu_bytes(name, &text), "{name}");
    }
}

#[test]
fn endless_input_meets_a_limit() {
    let doubling: String = (0..100).map(|n| format!(".set s{n}_, s{0}_ * s{0}_ + s{0}_\n", n + 1)).collect();
    for (text, limit) in [
        (".macro m\nm\n.endm\nm".to_owned(), "nest at most"),
        (format!(".macro m a\nm {}\n.endm\nm x", "\\a".repeat(20_000)), "expand to at most"),
        (".rept 1 << 40\n.endr".to_owned(), "expand to at most"),
        (".zero 1 << 40".to_owned(), "at most 512 MiB"),
        (".zero size\nsize = 1 << 40".to_owned(), "at most 512 MiB"),
        (format!(".word {}", "(".repeat(100_000)), "nest at most"),
        (format!(".word x{}", "*x".repeat(100_000)), "at most 400 parts"),
        (format!("{doubling}.set s100_, 1"), "past the limit of 500 levels"),
        ("a: .zero b - a + 1\nb:".to_owned(), "never settles"),
    ] {
        let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
        let files = [sources.add("test.s", &text)];
        assert!(
            isacc_asm::assemble(&cpu("riscv32"), &sources, &files, &Options::default(), &mut diagnostics).is_none()
        );
        assert!(diagnostics.0[0].message.contains(limit), "{}", diagnostics.0[0].message);
    }
}

/// Pieces of the cases, cut and joined at random, must never cause a panic.
#[test]
fn damaged_sources_are_only_mistakes() {
    let mut random = fastrand::Rng::with_seed(1);
    for (target, name) in [
        ("riscv32", "macros.s"),
        ("riscv32", "data.s"),
        ("riscv32", "pseudos.s"),
        ("riscv32", "expressions.s"),
        ("symphony", "dialect.asm"),
        ("amo", "pools.s"),
    ] {
        let cpu = cpu(target);
        let original = std::fs::read(repository(&format!("crates/asm/tests/cases/{target}/{name}"))).unwrap();
        for _ in 0..150 {
            let mut text = original.clone();
            for _ in 0..random.usize(1..4) {
                let (at, from) = (random.usize(..text.len()), random.usize(..original.len()));
                let piece = original[from..]
                    .iter()
                    .copied()
                    .take(random.usize(..6))
                    .chain("é\0".bytes().take(random.usize(..12).saturating_sub(8)));
                text.splice(at..(at + random.usize(..3)).min(text.len()), piece.collect::<Vec<_>>());
            }
            let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
            let object =
                isacc_asm::assemble(&cpu, &sources, &[sources.add(name, text)], &Options::default(), &mut diagnostics);
            assert_eq!(object.is_none(), diagnostics.render(&sources, false).contains("error:"));
        }
    }
}

#[test]
fn narrow_units_lose_no_bits() {
    let cpu = describe("cpu narrow { word 8 }\nmemory ram { unit 4; address 8 }\ninstruction \"nop\" = 0x00");
    let (sources, mut diagnostics) = (Sources::new(|_: &Path| Ok(vec![0x0F, 0x10])), Diagnostics::default());
    let files = [sources.add("test.s", ".incbin \"image\"\n.uleb128 100")];
    assert!(isacc_asm::assemble(&cpu, &sources, &files, &Options::default(), &mut diagnostics).is_none());
    assert_eq!(
        Vec::from_iter(diagnostics.0.iter().map(|error| &error.message)),
        ["unit 1 of this does not fit in 4 bits", "this encoding needs address units of at least 8 bits"]
    );
}
