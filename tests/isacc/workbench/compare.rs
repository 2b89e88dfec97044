use crate::{Folder, read};

const PROGRAM: &str =
    "addi a0, zero, 5\nrdcycle a1\nadd a2, a1, a0\nsh a0, 256(zero)\nbeq a0, a0, 1f\nnop\n1: addi a0, a0, 1\nj .\n";
const TRACE: &str = "VCD info: other lines are ignored
pc=00000000 x10=00000005
pc=00000004 a1=0x64
pc=00000008 a2=69 cycles=70
pc=0000000c ram[100]=0005 cycles=71
pc=00000010 x0=1234 a0=5 t0=xxxxxxxx
pc=00000018 a0=6
";

fn folder(trace: &str) -> Folder {
    Folder::with(&[("a.s", PROGRAM), ("trace", trace)])
}

#[test]
fn a_right_trace_agrees_however_it_is_saved() {
    let whole_word = TRACE.replace("ram[100]=0005", "ram[100]=00000005");
    for trace in
        [TRACE.into(), format!("\u{feff}{}", TRACE.trim_end().replace('\n', "\r\n").replace(' ', "\t")), whole_word]
    {
        assert!(folder(&trace).succeed("compare a.s trace").contains("all 6 instructions"));
    }
}

#[test]
fn the_first_difference_is_shown_beside_what_was_expected() {
    let differences = [
        ("a2=69", "a2=68", "trace:4:1: error: instruction 3 differs: `add a2, a1, a0`", "a2 00000069 68"),
        ("a2=69", "", "instruction 3 differs", "a2 00000069 not written"),
        ("a2=69", "a2=6x", "instruction 3 differs", "a2 00000069 6x"),
        ("a2=69", "a2=69 a3=1", "instruction 3 differs", "a3 00000000 1"),
        ("=0005", "=05", "instruction 4 differs: `sh", "ram[101] 00 not written"),
        ("=0005", "=11000005", "instruction 4 differs", "ram[103] not written 11"),
        ("cycles=71", "cycles=72", "instruction 4 differs", "cycles taken 1 2"),
        ("pc=00000018", "pc=00000014", "instruction 5 differs: `beq", "next pc 00000018 00000014"),
    ];
    for (old, new, heading, row) in differences {
        let finished = folder(&super::changed(TRACE, old, new)).run("compare a.s trace");
        let errors = Vec::from_iter(finished.errors.split_whitespace()).join(" ");
        assert!(finished.status == 1 && errors.contains(heading) && errors.contains(row), "{new}: {}", finished.errors);
    }
}

#[test]
fn a_bad_or_short_trace_is_refused() {
    folder("pc=0 a0=5\n").fail("compare a.s trace", 1, "the trace ends with instruction 1,");
    assert!(folder("pc=0 a0=5\n").succeed("compare a.s trace --partial").contains("all 1 "));
    folder("0000 a0=5\n").fail("compare a.s trace", 1, "starts with `pc=`");
    folder("pc=4\n").fail("compare a.s trace", 1, "the trace starts at 4");
    folder("pc=0 a00=5\n").fail("compare a.s trace", 1, "trace:1:6: error: `riscv32` has no register `a00`");
    folder("pc=0 a0=five\n").fail("compare a.s trace", 1, "not a hexadecimal number");
    folder("pc=0 ram[0]=123\n").fail("compare a.s trace", 1, "not a whole number of units of 8 bits");
    folder("pc=0 rom[0]=1\n").fail("compare a.s trace", 1, "no memory `rom`");
}

#[test]
fn word_addresses_and_split_memories_are_followed() {
    let program = "ldi r1, 0x1234\nsts 3, r1\nout 2, r1\nbrk\n";
    let trace = "pc=0 R1=1234\npc=2 ram[3]=1234\npc=3 io[2]=1235\n";
    let folder = Folder::with(&[("own.cpu", &read("examples/cpus/digital.cpu")), ("a.s", program), ("trace", trace)]);
    folder.fail("compare --target own.cpu a.s trace", 1, "io[2]  1234      1235");
}

#[test]
fn input_is_followed_through_memory_and_in_any_bit() {
    let description = r#"cpu mover { word 16 }
        memory ram { unit 16; address 16 }
        register a: 16
        instruction "move {d: u16}, {s: u16}" = 0x0001, d, s { ram[d] = ram[s] }
        instruction "load {s: u16}" = 0x0002, s { a = ram[s] }
        instruction "high {s: u16}" = 0x0003, s { a = ram[s] >> 8 }
        instruction "halt" = 0x0004 { halt }
        board sim { ram 0 size 256; uart at 0x800 }"#;
    let program = "move 100, 0x801\nload 100\nhigh 0x801\nhalt\n";
    let folder = |trace| Folder::with(&[("own.cpu", description), ("a.s", program), ("trace", trace)]);
    let command = "compare --target own.cpu a.s trace";
    assert!(folder("pc=0 ram[64]=0041\npc=3 a=41\npc=5 a=12\n").succeed(command).contains("all 3 "));
    assert!(folder("pc=0\npc=3 a=41\npc=5 a=12\n").succeed(command).contains("all 3 "));
    folder("pc=0 ram[64]=0041\npc=3 a=ffff\n").fail(command, 1, "instruction 2 differs");
}
