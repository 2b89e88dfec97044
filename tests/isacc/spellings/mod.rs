//! Text that is not simply an instruction: aliases, pseudo-instructions, tables, floats and options.

use std::fs;

use crate::Folder;

const SMALL: &str = r##"
cpu small { word 16; endian big }
memory ram { unit 8; address 16 }
syntax { optional "#" }
option short = 1
operator "lo:" (x) greedy = x & 0xFF
table rotated: i16 (turn: 4, byte: 4) when byte != 0 = byte >> turn | byte << 16 - turn
table halves: f32 (power: 2) = 126 + power << 23
instruction "and #{i: rotated}" = 0x01 i
instruction "scale #{x: halves}" = 0x02 _:6 x
instruction "load #{x: f32}" = 0x03, x
instruction "inc" = 0x04
pseudo "add #{i: u8}" when short && i == 1 = "inc"
instruction "add #{i: u8}" = 0x05 i
pseudo "twice #{x: f32}" = "load #{x}", "load #{x}"
"##;

fn image(folder: &Folder, target: &str, source: &str) -> Vec<u8> {
    folder.succeed(&format!("as --target {target} {source} -o own.o"));
    folder.succeed(&format!("ld --target {target} -Ttext=0x1000 -Tdata=0x8000 own.o -o own"));
    folder.succeed(&format!("objcopy --target {target} -O binary -j .text own own.bin"));
    fs::read(folder.path("own.bin")).unwrap()
}

#[test]
fn tables_floats_and_options_choose_the_bits() {
    let lines: [(&str, &[u8]); 7] = [
        ("and #0xC003; and -16381; and 8", &[1, 0x2F, 1, 0x2F, 1, 0x08]),
        ("scale 0.5; scale #4", &[2, 0, 2, 3]),
        ("load -1.5e0", &[3, 0xBF, 0xC0, 0, 0]),
        ("twice 1e-45", &[3, 0, 0, 0, 1, 3, 0, 0, 0, 1]),
        ("add 1; .option push; .option noshort; add 1; .option other; add 1", &[4, 5, 1, 5, 1]),
        (".option pop; add 1", &[4]),
        ("add lo:_start+0x123", &[5, 0x23]),
    ];
    let source = lines.map(|(text, _)| text.replace(';', "\n")).join("\n");
    let folder = Folder::with(&[("small.cpu", SMALL), ("a.s", &format!(".global _start\n_start:\n{source}"))]);
    assert_eq!(image(&folder, "small.cpu", "a.s"), lines.map(|(_, bytes)| bytes).concat());
    let shown = folder.succeed("objdump --target small.cpu -d own");
    assert!(["and #0xc003", "scale #0.5", "load #-1.5"].iter().all(|text| shown.contains(text)), "{shown}");

    for (line, message) in [
        ("and 0x101", "has no encoding"),
        ("scale 3", "has no encoding"),
        ("and elsewhere", "must be known without linking"),
        (".option pop", "no `.option push`"),
    ] {
        fs::write(folder.path("a.s"), line).unwrap();
        folder.fail("as --target small.cpu a.s -o a.o", 1, message);
    }
}

#[test]
#[ignore = "needs binutils for AArch64 and RISC-V"]
fn the_spellings_of_compilers_match_gnu() {
    for (target, source, flags) in
        [("aarch64", include_str!("aarch64.s"), ""), ("riscv64", include_str!("riscv64.s"), "-march=rv64gc -mno-relax")]
    {
        let folder = Folder::with(&[("a.s", source)]);
        folder.tool(&format!("{target}-linux-gnu-as {flags} a.s -o gnu.o"));
        folder.tool(&format!("{target}-linux-gnu-ld --no-relax -Ttext=0x1000 -Tdata=0x8000 gnu.o -o gnu"));
        folder.tool(&format!("{target}-linux-gnu-objcopy -O binary -j .text gnu gnu.bin"));
        let (ours, theirs) = (image(&folder, target, "a.s"), fs::read(folder.path("gnu.bin")).unwrap());
        let difference = ours.iter().zip(&theirs).position(|(own, other)| own != other);
        assert_eq!((difference, ours.len()), (None, theirs.len()), "{target}");
    }
}
