//! A compiler's items give the same program directly as through their text.

use std::sync::Arc;

use isacc_asm::{Argument, Item, Reference, assemble_items, print_items};
use isacc_cpu::{Arithmetic, Cpu, Formula};
use isacc_object::{Binding, SectionKind, SymbolKind};
use isacc_source::{Diagnostics, Sources, Span};

use crate::{bytes, cpu, describe, gnu_bytes, image, succeed, try_link};

fn instruction(cpu: &Cpu, mnemonic: &str, arguments: Vec<Argument>) -> Item {
    let rule = cpu.instructions().find(|&rule| cpu.rules[rule].mnemonic() == mnemonic).unwrap();
    Item::Instruction { rule: cpu.flatten(rule, &[]), arguments: arguments.into(), span: Span::NONE }
}

fn reference(symbol: &str, addend: i64, formula: Option<Formula>) -> Argument {
    Argument::Reference(Reference { symbol: symbol.into(), addend, formula: formula.map(Arc::new) })
}

fn direct_bytes(cpu: &Cpu, items: &[Item]) -> Vec<u8> {
    let sources = Sources::default();
    image(cpu, &succeed(&sources, |said| try_link(cpu, &assemble_items(cpu, &sources, items, said)?, said)))
}

fn riscv_items(cpu: &Cpu) -> Vec<Item> {
    use Argument::Number;
    let high = |value: Formula| {
        Some(value.with(Arithmetic::Add, 0x800).with(Arithmetic::ShiftRight, 12).with(Arithmetic::And, 0xFFFFF))
    };
    let low = |value| Some(Formula::SignExtend(Box::new(value), 12));
    let distance = || Formula::binary(Arithmetic::Subtract, Formula::VARIABLE, Formula::Pc);
    vec![
        Item::Section { name: ".text".into(), kind: SectionKind::Code },
        Item::Declare { name: "main".into(), binding: Binding::Global, kind: SymbolKind::Function },
        Item::Label("main".into()),
        instruction(cpu, "lui", vec![Number(10), reference("a0", 4, high(Formula::VARIABLE))]),
        instruction(cpu, "sw", vec![Number(11), reference("a0", 4, low(Formula::VARIABLE)), Number(10)]),
        Item::Label(".L1".into()),
        instruction(cpu, "auipc", vec![Number(1), reference("a0", 0, high(distance()))]),
        instruction(
            cpu,
            "jalr",
            vec![Number(1), reference("a0", 0, low(distance().with(Arithmetic::Add, 4))), Number(1)],
        ),
        instruction(cpu, "bne", vec![Number(10), Number(0), reference(".L1", 0, None)]),
        Item::Text { text: "1: li a0, 0x12345; bnez a0, 1b".into(), span: Span::NONE },
        Item::End("main".into()),
        Item::Zeros(0x900),
        Item::Align(16),
        Item::Label("a0".into()),
        Item::Alias { name: "odd name".into(), target: "a0".into() },
        Item::Value { width: 32, value: reference("odd name", -2, None) },
        Item::Value { width: 64, value: Number(-2) },
        Item::Units(b"a \"quoted\" \\ text\n\x01\x807".map(u32::from).into()),
        Item::Units(vec![1, 2, 255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9]),
    ]
}

#[test]
fn printed_items_assemble_alike() {
    let cpu = cpu("riscv32");
    let text = print_items(&cpu, &riscv_items(&cpu));
    assert_eq!(bytes(&cpu, "test.s", &text), direct_bytes(&cpu, &riscv_items(&cpu)));
    assert!(
        ["%hi(\"a0\"+4)", "%lo(\"a0\"+4)", "%pcrel_hi(", "%pcrel_lo("].iter().all(|operator| text.contains(operator)),
        "{text}"
    );
}

#[test]
#[ignore = "needs riscv64-linux-gnu binutils"]
fn gnu_takes_printed_items() {
    let cpu = cpu("riscv32");
    assert_eq!(gnu_bytes("items", &print_items(&cpu, &riscv_items(&cpu))), direct_bytes(&cpu, &riscv_items(&cpu)));
}

#[test]
fn formulas_without_operators_and_pools_of_inline_assembly_print_alike() {
    let cpu = cpu("amo");
    let part = Formula::SignExtend(Box::new(Formula::VARIABLE.with(Arithmetic::Multiply, 3)), 5);
    let items = [
        Item::Label("start".into()),
        instruction(&cpu, "mov", vec![Argument::Number(1), reference("zeroed", 2, Some(part))]),
        Item::Text { text: "mov r2, zeroed".into(), span: Span::NONE },
        Item::End("start".into()),
        Item::Section { name: ".data".into(), kind: SectionKind::Data },
        Item::Value { width: 16, value: reference("start", 1, None) },
        Item::Declare { name: "zeroed".into(), binding: Binding::Local, kind: SymbolKind::Data },
        Item::Common { name: "zeroed".into(), size: 4, alignment: 4 },
    ];
    assert_eq!(bytes(&cpu, "test.s", &print_items(&cpu, &items)), direct_bytes(&cpu, &items));
}

#[test]
fn a_branch_out_of_reach_is_an_error() {
    let (cpu, mut diagnostics) = (cpu("riscv32"), Diagnostics::default());
    let branch = instruction(&cpu, "beq", vec![Argument::Number(0), Argument::Number(0), reference(".L1", 0, None)]);
    let items = [branch, Item::Zeros(4092), Item::Label(".L1".into())];
    assert!(assemble_items(&cpu, &Sources::default(), &items, &mut diagnostics).is_none());
    assert_eq!(diagnostics.0[0].message, "the distance 4096 is out of range: it must be from -4096 to 4094");
}

#[test]
fn compiled_instructions_take_the_shortest_encoding() {
    use Argument::Number;
    let cpu = cpu("x86_64");
    let general = |syntax: &str, arguments: Vec<Argument>| {
        let mut rules = cpu.instructions().flat_map(|rule| cpu.flat_rules(rule));
        let rule = rules.find(|rule| cpu.print_syntax(&rule.syntax, &rule.operands) == syntax).unwrap();
        Item::Instruction { rule, arguments: arguments.into(), span: Span::NONE }
    };
    let items = [
        Item::Label(".L1".into()),
        general("addl ${i: i32}, {d: s32}({b: r64})", vec![Number(-1), Number(0), Number(1)]),
        general("addl ${i: i32}, {r: r32}", vec![Number(300), Number(0)]),
        general("movb {r: r8}, {r: r8}", vec![Number(6), Number(0)]),
        general("jne {to: address}", vec![reference(".L1", 0, None)]),
    ];
    let expected = [0x83, 0x01, 0xFF, 0x05, 0x2C, 0x01, 0x00, 0x00, 0x40, 0x88, 0xF0, 0x75, 0xF3];
    assert_eq!(direct_bytes(&cpu, &items), expected);
    assert_eq!(bytes(&cpu, "test.s", &print_items(&cpu, &items)), expected);
}

#[test]
fn an_operator_that_is_a_suffix_follows_its_symbol() {
    let cpu = describe(
        "cpu tiny { word 8 }\nmemory ram { unit 8; address 16 }\ninstruction \"load {k: u8}\" = 0x01, k\n\
         operator \"@low\" (x) suffix = x & 0xFF",
    );
    let low = || Some(Formula::VARIABLE.with(Arithmetic::And, 0xFF));
    let load = |addend| instruction(&cpu, "load", vec![reference("end", addend, low())]);
    let items = [load(0), load(255), Item::Label("end".into())];
    let text = print_items(&cpu, &items);
    assert!(text.contains("load end@low"), "{text}");
    assert_eq!(bytes(&cpu, "test.s", &text), [1, 4, 1, 3]);
}
