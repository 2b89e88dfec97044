//! Bits that would run as another instruction are never written without a word.

use isacc_asm::{Argument, Item, Options, assemble, assemble_items};
use isacc_cpu::Cpu;
use isacc_source::{Diagnostics, Sources, Span};

use crate::describe;

const OVERLAPPING: &str = include_str!("../overlapping.cpu");

fn said(cpu: &Cpu, text: &str) -> Vec<String> {
    let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let object = assemble(cpu, &sources, &[sources.add("a.s", text)], &Options::default(), &mut diagnostics);
    assert_eq!(object.is_none(), diagnostics.has_errors());
    diagnostics.0.into_iter().map(|diagnostic| diagnostic.message).collect()
}

#[test]
fn only_the_operands_that_make_another_instruction_are_refused() {
    let cpu = describe(OVERLAPPING);
    for (text, message) in [
        ("mov r0, r0; mov m, r1; load 4(r1); load far(r0); load &far; set 254", None),
        ("mov m, m", Some("`mov m, m` would run as `halt`, which has the same bits")),
        ("load 4(r2)", Some("`load 4(r2)` would run as `load &4`, which has the same bits")),
        ("load far(r2)", Some("`load 0(r2)` would run as `load &0`, which has the same bits")),
        ("set later; later = 255", Some("`set 255` would run as `wait`, which has the same bits")),
        ("set far", Some("once linked, this may be `set 255`, which would run as `wait`")),
    ] {
        assert_eq!(said(&cpu, text), Vec::from_iter(message), "{text}");
    }
}

#[test]
fn a_compiler_cannot_write_them_either() {
    let cpu = describe(OVERLAPPING);
    let rule = cpu.flatten(cpu.instructions().find(|&rule| cpu.rules[rule].mnemonic() == "set").unwrap(), &[]);
    for (number, is_right) in [(254, true), (255, false)] {
        let item = Item::Instruction {
            rule: rule.clone(),
            arguments: vec![Argument::Number(number)].into(),
            span: Span::NONE,
        };
        let object = assemble_items(&cpu, &Sources::default(), &[item], &mut Diagnostics::default());
        assert_eq!(object.is_some(), is_right, "{number}");
    }
}
