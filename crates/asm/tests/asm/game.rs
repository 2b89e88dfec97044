//! What is written for Turing Complete, and read from it.

use isacc_asm::{export_spec, import_spec, program_as_source, program_for_game};
use isacc_source::{Diagnostics, Sources};

use crate::round_trip::{program_of, random_code};
use crate::{build, bytes, cpu, describe, image};

#[test]
fn output_for_the_game_assembles_to_the_same_image() {
    let (cpu, sources) = (cpu("symphony"), Sources::default());
    let source = "pub: mov r1, table\n1: jne 1b\n\"sp\": call pub\n.zero 100\n.data\n.type table, @object\n\
                  table: .word pub, 7\n.asciz \"a \\\"text\\\"; with\\n\\200 more\"\nU8: .zero 70\n.byte 1";
    let written = build(&cpu, &sources, "test.s", source);
    for program in [&program_of(&cpu, &random_code(&cpu, 3)), &written] {
        assert_eq!(bytes(&cpu, "test.asm", &program_for_game(&cpu, &sources, program).unwrap()), image(&cpu, program));
    }
    let text = program_for_game(&cpu, &sources, &written).unwrap();
    assert!(text.contains("; = table\npub_4:\n    ; test.s:2: 1: jne 1b\n    jne pub_4\n"), "{text}");
}

#[test]
fn an_exported_spec_imports_with_the_same_encodings() {
    let (original, mut diagnostics) = (cpu("symphony"), Diagnostics::default());
    let spec = Sources::default().add("spec.isa", export_spec(&original, &mut diagnostics));
    let imported = describe(&import_spec(&spec, &mut diagnostics).unwrap());
    assert_eq!(diagnostics, Diagnostics::default());
    let text = program_as_source(&original, &program_of(&original, &random_code(&original, 4)))
        + "x: push r3\ncall x\nnot r1, 4\nret";
    assert_eq!(bytes(&imported, "test.s", &text), bytes(&original, "test.s", &text));
}

#[test]
fn import_reads_the_common_part_and_names_the_rest() {
    let spec = "[settings]\nendianness = little\n\n[fields]\n\nregister\na 00\nb 01 ; remark\nlink 11\nlr 11\n\n\
                size\n\"\" 0\n.w 1\n\n/* an\n\naside */\n[instructions]\n\n\
                put%s(size)  %r(register), %v:S8(immediate | label)\nvvvvvvvv 1??? 0srr\n# Sets %r.\nrest%s(size) %r(register)\n0000rrrr\n\n\
                go %to(label)\n%far = (%to - $end) >> 1\n%far[11:0] #xA\n\n\
                same %a(register), %b(register)\nassert(%a == %b)\n0000aabb\n\n\
                mask %a:U8(immediate)\n%b = %a & 3\nbbbbbbbb\n";
    let mut diagnostics = Diagnostics::default();
    let cpu = describe(&import_spec(&Sources::default().add("spec.isa", spec), &mut diagnostics).unwrap());
    assert_eq!(
        bytes(&cpu, "test.asm", "top: put.w lr, -2\nput b, 1\ngo top\nrest.w b"),
        [0x87, 0xFE, 0x81, 0x01, 0xDA, 0xFF, 0x05]
    );
    let messages: Vec<&str> = diagnostics.0.iter().map(|diagnostic| &diagnostic.message[..]).collect();
    assert!(
        matches!(messages[..], [first, second] if first.ends_with("`assert` is not supported") && second.contains("found `&`")),
        "{messages:?}"
    );
}

#[test]
fn export_computes_fields_and_names_what_the_game_cannot_do() {
    let mut diagnostics = Diagnostics::default();
    let spec = export_spec(&cpu("amo"), &mut diagnostics);
    assert!(spec.contains("%field1 = ((%c - ($start + 4)) / 4)\n"), "{spec}");
    assert!(!diagnostics.0.is_empty());
    assert!(diagnostics.0.iter().all(|warning| warning.message.ends_with("no literal pools")));
}
