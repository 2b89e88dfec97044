//! How runs end, and the order in which instructions run.

use isacc_emu::{Buffers, Counts, Fault, Machine, Stop};

use crate::{describe, with_machine};

const BOARD: &str = "ram 0 size 256; rom 0x100 size 16; host at 0xFF00";

fn ending(source: &str) -> (u8, String) {
    with_machine(BOARD, source, |machine| {
        let stop = machine.run(&mut Buffers::default(), Counts::instructions(1000));
        (stop.status(), machine.explain(stop).unwrap_or_default())
    })
}

#[test]
fn each_ending_has_its_status_and_message() {
    let cases = [
        ("li r1, 7 \n st r1, 0xFF02", 7, ""),
        ("halt", 0, ""),
        ("jmp _start", 0, ""),
        ("jmpd _start \n add r0, 0", 0, ""),
        ("jmpd _start \n add r1, 1", 124, "step limit reached after 1000 instructions, at 0x0 in _start: jmpd _start"),
        ("skip \n halt \n .word 0xBEEF", 132, "illegal instruction, at 0x2 in _start+0x2: beef"),
        ("st r0, 0xFF04", 134, "aborted, at 0x0 in _start: st r0, 65284"),
        (
            "li r1, 99 \n down: add r1, -1 \n div r2, r1 \n jmp down",
            136,
            "arithmetic trap, at 0x3 in down+0x1: div r2, r1",
        ),
        (
            "st r0, 0x100",
            139,
            "bad memory access: store to ram[0x100], where board `test` has ROM, at 0x0 in _start: st r0, 256",
        ),
        ("jmp 0x200", 139, "bad memory access: fetch from ram[0x200], where board `test` has nothing, at 0x200"),
    ];
    for (source, status, message) in cases {
        assert_eq!(ending(source), (status, message.to_owned()), "{source}");
    }
}

#[test]
fn a_function_ends_with_its_section_whatever_size_it_claims() {
    let (_, message) = ending(".type _start, @function \n .size _start, 0x7000 \n jmp 0x200");
    assert!(message.ends_with("at 0x200"), "{message}");
}

#[test]
fn a_fault_in_hot_code_has_exact_counts() {
    with_machine(BOARD, "li r1, 5000 \n down: add r1, -1 \n div r2, r1 \n jmp down", |machine| {
        assert_eq!(machine.run(&mut Buffers::default(), Counts::UNLIMITED), Stop::Fault(Fault::Arithmetic));
        assert_eq!(machine.counts(), Counts { instructions: 3 * 5000 - 1, cycles: 3 * 5000 - 1 });
    });
}

#[test]
fn more_code_than_is_kept_decoded_still_runs() {
    let cpu = describe(
        r#"cpu long { word 32 }
        memory ram { unit 8; address 32 }
        instruction "pass" = 0x00 {}
        instruction "halt" = 0x01 { halt }
        board test { ram 0 size 1M }"#,
    );
    let mut machine = Machine::new(&cpu, cpu.board("test").unwrap()).unwrap();
    machine.load_image(cpu.code, 999_999, &[1]).unwrap();
    assert_eq!(machine.run(&mut Buffers::default(), Counts::UNLIMITED), Stop::Halt);
    assert_eq!(machine.counts().instructions, 1_000_000);
}

#[test]
fn hot_code_sees_a_patch_to_itself() {
    let source = "li r3, 200
        again: li r1, 0
        add r2, 1
        bne r2, r3, again
        st r2, again + 1
        add r3, 10
        li r4, 220
        bne r3, r4, again
        st r1, 0xFF02";
    assert_eq!(ending(source).0, 200);
}

#[test]
fn a_trace_shows_what_each_instruction_wrote() {
    with_machine(BOARD, "li r1, 0x41 \n st r1, 0x80 \n halt", |machine| {
        let mut host = Buffers::default();
        machine.set_tracing(true);
        machine.run(&mut host, Counts::UNLIMITED);
        let text = String::from_utf8(host.errors).unwrap();
        let lines: Vec<_> = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
        let expected =
            ["1 0000 _start li r1, 65 r1=0041", "3 0002 _start+0x2 st r1, 128 ram[80]=0041", "4 0004 _start+0x4 halt"];
        assert_eq!(lines, expected);
    });
}
