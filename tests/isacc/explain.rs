//! `isacc explain`.

use crate::{Folder, sources, toolchain};

fn explain(words: &str) -> String {
    Folder::with(&[]).succeed(&format!("explain {words}"))
}

#[test]
fn a_line_and_its_bits_are_explained_alike() {
    for (target, line, bits) in [
        ("arm", "ldreqb r0, [r1, #4]", "0x05d10004"),
        ("arm", "andeq r0, r0, r1", "0x1"),
        ("arm", "faddd d1, d2, d3", "#EE321B03"),
        ("arm", "push {r4, lr}", "10 40 2d e9"),
        ("riscv32", "addi a0, a1, -5", "ffb58513"),
        ("x86_64", "movq %rsp, %rbp", "4889e5"),
        ("x86_64", "addl $1000, 8(%rbx)", "81 43 08 e8 03 00 00"),
        ("amo", "add r1, r2, r3", "0x04430800"),
    ] {
        let text = explain(&format!("--target {target} {line}"));
        assert_eq!(text, explain(&format!("--target {target} {bits}")));
        assert!(text.contains("cycles") && text.contains("mask"), "{text}");
    }
}

#[test]
fn a_mnemonic_gives_every_form_and_what_its_suffixes_mean() {
    let text = explain("--target arm ldreqb");
    assert_eq!(text.matches("`eq`: Runs only if equal").count(), 3, "{text}");
    assert!(text.contains("`long_offset` is one of:") && text.contains("0xf0000000"), "{text}");
    assert!(explain("--target arm vadd").contains("vadd.f32"));
    assert!(explain("--target arm --dialect phix lea").contains("stands for"));
}

#[test]
fn a_symbol_leaves_its_bits_open() {
    let text = explain("--target arm bl printf");
    assert!(text.starts_with("bl printf\n") && text.contains(&".".repeat(24)), "{text}");
}

#[test]
fn the_mnemonics_of_every_target_are_explained() {
    let sources = sources();
    for target in isacc::built_in_targets() {
        let toolchain = toolchain(&sources, target);
        let cpu = toolchain.cpu();
        let mnemonic = |rule| {
            let flat = cpu.flatten(rule, &cpu.choose(rule, &mut |_| 0));
            flat.mnemonic().to_owned()
        };
        for word in cpu.instructions().step_by(29).map(mnemonic).filter(|word| !word.is_empty()) {
            let text = isacc_asm::explain(cpu, &sources.add("word", &word), None);
            assert!(text.is_ok_and(|text| text.contains("cycles")), "{target}: {word}");
        }
    }
}

#[test]
fn what_is_no_instruction_is_an_error() {
    let folder = Folder::with(&[]);
    folder.fail("explain --target arm ldrqeb", 1, "`ldreqb`");
    folder.fail("explain --target arm 0xffffffff", 1, "no instruction with these bits");
    folder.fail("explain --target arm add r0, r1, [r2]", 1, "found `[`");
    folder.fail("explain --target arm --dialect intel nop", 1, "no dialect `intel`");
    folder.fail("explain --target arm", 2, "required");
}
