//! A changed description stands in for faulty hardware.

use std::fs;

use super::{changed, outside_descriptions};
use crate::{Folder, read};

#[test]
fn every_instruction_that_computes_is_tested_on_every_description() {
    for path in outside_descriptions() {
        let folder = Folder::with(&[("own.cpu", &read(&path))]);
        let summary = folder.succeed("testgen --target own.cpu --cases 4 -o tests.elf");
        assert!(!summary.contains("no operands were found") && !summary.contains("no room"), "{path}: {summary}");
        assert!(folder.succeed("run --target own.cpu tests.elf").ends_with("\nPASS\n"), "{path}");
    }
}

#[test]
fn tests_pass_on_the_built_in_targets() {
    let folder = Folder::with(&[]);
    for target in isacc::built_in_targets() {
        folder.succeed(&format!("testgen --target {target} --cases 1 -o tests.elf"));
        assert!(
            folder.succeed(&format!("run --target {target} --board sim tests.elf")).ends_with("\nPASS\n"),
            "{target}"
        );
    }
}

#[test]
fn a_fault_is_caught_and_its_instruction_named() {
    let faults = [
        ("targets/amo.cpu", "`signed(a) <= signed(b)`", "`signed(a) < signed(b)`", "ble"),
        ("targets/amo.cpu", "sext(s[15:0], 32)", "zext(s[15:0], 32)", "ext"),
        ("targets/riscv32.cpu", "`t == 0 ? s : s % t`", "`t == 0 ? 0 : s % t`", "remu"),
        ("targets/riscv32.cpu", "lh 1 16 sext", "lh 1 16 zext", "lh"),
        ("examples/cpus/digital.cpu", "`concat(c, d[15:1])`", "`d >> 1`", "ror"),
        ("examples/cpus/leros.cpu", "acc = signed(acc) >> 1", "acc = acc >> 1", "sra"),
        ("examples/cpus/batpu2.cpu", "d = a >> 1", "d = signed(a) >> 1", "rsh"),
        ("tests/cpus/accumulator.cpu", "`acc = ~(acc & x)`", "`acc = ~(acc | x)`", "nand"),
        ("tests/cpus/pairs.cpu", "c = d[0]; set", "c = d[1]; set", "shr"),
        ("tests/cpus/orthogonal.cpu", "ram[sp, 16] = next", "ram[sp, 16] = pc", "call"),
    ];
    for (path, old, new, mnemonic) in faults {
        let folder = Folder::with(&[("good.cpu", &read(path)), ("bad.cpu", &changed(&read(path), old, new))]);
        folder.succeed("testgen --target good.cpu -o tests.elf");
        let finished = folder.run("run --target bad.cpu --max-steps 1000000 tests.elf");
        assert!(
            finished.status == 1 && finished.output.ends_with(&format!(" {mnemonic} FAIL\n")),
            "{new}: {}",
            finished.output
        );
    }
}

#[test]
fn a_seed_decides_the_program_and_flags_choose_the_instructions() {
    let folder = Folder::with(&[]);
    let image = |flags: &str| {
        folder.succeed(&format!("testgen --format bin -o tests.bin --listing tests.txt --cases 2 {flags}"));
        fs::read(folder.path("tests.bin")).unwrap()
    };
    assert!(image("--seed 7") == image("--seed 7") && image("--seed 7") != image("--seed 8"));
    image("--skip mul,addi");
    assert!(
        folder.text("tests.txt").contains(" mulh ")
            && [" mul ", " addi "].iter().all(|name| !folder.text("tests.txt").contains(name))
    );
    image("--only xor");
    assert_eq!(folder.succeed("run tests.bin"), "alone: xor \nafter others: xor \nPASS\n");
    folder.fail("testgen --only xorr -o more.elf", 1, "did you mean `xor");
}

#[test]
fn without_ports_the_place_of_the_stop_tells_the_result() {
    let folder = Folder::with(&[]);
    let summary = folder.succeed("testgen --target amo --board lamune --only add,ldr,str -o tests.elf");
    let passed = summary.split("stops at 0x").nth(1).unwrap().split('.').next().unwrap();
    // The board has a timer, so the emulator waits at the end as the hardware would.
    let stop = folder.run("run --target amo --board lamune --max-steps 5000 tests.elf").errors;
    assert!(stop.contains(&format!("at 0x{passed} in passed")), "{stop}");
}

#[test]
fn a_cpu_needs_no_abi_but_is_told_what_else_it_lacks() {
    let mut text = "cpu bare { word 16 }\nmemory ram { unit 16; address 16 }\nregisters gpr: 16 = r0..r3\n".to_owned();
    let stages = [
        ("a jump", r#"instruction "jump {a: u12}" = 0x1 a { pc = a }"#),
        (
            "any constant",
            r#"instruction "set {d: gpr}, {i: u6}" = 0x20 d i { d = i }
            instruction "add {d: gpr}, {s: gpr}" = 0x300 d s { d = d + s }"#,
        ),
        ("are equal", r#"instruction "same {a: gpr}, {b: gpr}, {i: s8}" = 0x4 a b i { if a == b { pc = next + i } }"#),
    ];
    for (lack, lines) in stages {
        Folder::with(&[("own.cpu", &text)]).fail("testgen --target own.cpu -o tests.elf", 1, lack);
        text += &format!("{lines}\n");
    }
    let summary = Folder::with(&[("own.cpu", &text)]).succeed("testgen --target own.cpu -o tests.elf");
    assert!(summary.contains("of 4 of 4 instructions"), "{summary}");
}
