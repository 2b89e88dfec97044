//! ARM's spellings in each dialect, and what its objects need for GNU's tools.

use std::fs;

use crate::{Folder, read};

/// A word in hexadecimal, and its spellings by column.
fn rows(name: &str) -> Vec<Vec<String>> {
    let table = read(format!("tests/vectors/arm-{name}.tsv"));
    let rows = table.lines().filter(|row| !row.starts_with('#'));
    rows.map(|row| row.split('\t').map(String::from).collect()).collect()
}

fn column(rows: &[Vec<String>], index: usize) -> String {
    rows.iter().map(|row| format!("{}\n", row[index])).collect()
}

fn words(bytes: &[u8]) -> Vec<String> {
    bytes.as_chunks().0.iter().map(|&word| format!("{:08x}", u32::from_le_bytes(word))).collect()
}

fn assembled(dialect: &str, text: &str) -> (Folder, Vec<String>) {
    let folder = Folder::with(&[("a.s", text)]);
    folder.succeed(&format!("as --target arm --dialect {dialect} a.s -o a.o"));
    folder.succeed("ld --target arm -Ttext=0 -e 0 a.o -o a");
    folder.succeed("objcopy --target arm -O binary -j .text a a.bin");
    let words = words(&fs::read(folder.path("a.bin")).unwrap());
    (folder, words)
}

#[track_caller]
fn check_words(rows: &[Vec<String>], index: usize, found: Vec<String>) {
    let mut found = found.into_iter();
    for row in rows {
        let own = Vec::from_iter(found.by_ref().take(row[0].split(' ').count()));
        assert_eq!(own.join(" "), row[0], "{}", row[index]);
    }
    assert!(rows.len() > 40 && found.next().is_none());
}

#[test]
fn each_dialect_is_read_and_printed() {
    let rows = rows("encodings");
    for (index, reading, printing) in [(1, "gnu", "gnu"), (2, "gnu", "divided"), (3, "phix", "phix")] {
        let (folder, found) = assembled(reading, &column(&rows, index));
        check_words(&rows, index, found);
        let listing = folder.succeed(&format!("objdump --target arm -d --dialect {printing} a.o"));
        let printed = listing.lines().filter_map(|line| Some(format!("{}\n", line.split('\t').nth(2)?)));
        assert_eq!(String::from_iter(printed), column(&rows, index));
    }
}

#[test]
fn other_spellings_give_the_same_words() {
    for (name, dialect) in [("spellings", "gnu"), ("phix", "phix")] {
        let rows = rows(name);
        check_words(&rows, 1, assembled(dialect, &column(&rows, 1)).1);
    }
}

#[test]
fn phix_has_its_own_comments_and_labels() {
    let phix = "::top -- r0 is #10\n@@: subs r0, #10 // or 16\n bne @b\n beq @f\n:%out lea r1, [top]\n\
                @@: jmp :top\n call :%out\n .ascii \"#1--\"\n.dialect gnu\n mov r0, #10 @ ten\n";
    let gnu = "top: subs r0, r0, #16\n bne top\n beq 1f\nout: ldr r1, =top\n\
               1: b top\n bl out\n .ascii \"#1--\"\n mov r0, #10\n";
    assert_eq!(assembled("phix", phix).1, assembled("gnu", gnu).1);
}

#[test]
fn a_literal_pool_is_data() {
    let (folder, found) = assembled("gnu", "ldr pc, =0x12345678\n.ltorg\nldr r0, =here\nhere: .byte 1\n");
    assert_eq!(found, ["e51ff004", "12345678", "e59f0000", "00000001", "0000000c"]);
    let listing = folder.succeed("objdump --target arm -d a.o");
    assert!(listing.contains(".4byte 0x12345678") && listing.contains("ldr pc, 0x4") && !listing.contains('$'));
    let (folder, _) = assembled("gnu", "add r0, r1, r2\nadd r0, r1, r2\n.word 7\nb .\n");
    assert_eq!(folder.succeed("objdump --target arm -d a.o").matches("add r0, r1, r2").count(), 2);
}

#[test]
fn mistakes_are_explained() {
    for (line, message) in [
        ("add r0, r0, #0x101", "a.s:1:14: error: this value has no encoding here"),
        ("ldr r0, [r1, #4096]", "it must be from -4095 to 4095"),
        ("vldr d0, [r1, #2]", "2 is not a multiple of 4"),
        ("vpush {d0, d2}", "neighbouring registers"),
        ("push {r4, d0}", "expected a register from `r0` to `pc`, found `d0`"),
        ("push {}", "expected a register"),
        ("lea r0, [r1]", "unknown instruction `lea`"),
        (".thumb", "unknown directive"),
        (".dialect fix", "its dialects are: gnu, divided, phix"),
    ] {
        Folder::with(&[("a.s", line)]).fail("as --target arm a.s", 1, message);
    }
}

#[test]
fn inline_assembly_is_in_the_dialect() {
    let text = "int main(void) {
        int x = 5;
        __asm__(\"lea %0, [%0+%0*4] -- 25\\n add %0, #10\\n add %0, %1\" : \"+r\"(x) : \"i\"(10));
        return x;
    }";
    let folder = Folder::with(&[("a.c", text)]);
    assert_eq!(folder.run("run --target arm --emulate --max-steps 100000 --dialect phix a.c").status, 51);
    folder.succeed("cc --target arm --dialect phix -S a.c -o a.s");
    assert_eq!(folder.run("run --target arm --emulate --max-steps 100000 a.s").status, 51);
}

#[test]
#[ignore = "needs arm-linux-gnueabihf binutils"]
fn the_words_are_those_of_gnu() {
    for (name, index, syntax) in [("encodings", 1, "unified"), ("encodings", 2, "divided"), ("spellings", 1, "unified")]
    {
        let rows = rows(name);
        let folder = Folder::with(&[("a.s", &format!(".syntax {syntax}\n{}", column(&rows, index)))]);
        folder.tool("arm-linux-gnueabihf-as -march=armv6 -mfpu=vfpv2 a.s -o a.o");
        folder.tool("arm-linux-gnueabihf-ld -Ttext=0 -e 0 a.o -o a");
        folder.tool("arm-linux-gnueabihf-objcopy -O binary -j .text a a.bin");
        check_words(&rows, index, words(&fs::read(folder.path("a.bin")).unwrap()));
    }
}

#[test]
#[ignore = "needs arm-linux-gnueabihf GCC and QEMU"]
fn the_assembly_of_gcc_links_and_runs() {
    for name in ["doubles", "floats", "long_long", "switches", "structs_by_value", "varargs", "bit_fields"] {
        let [source, expected] = ["c", "expected"].map(|extension| read(format!("tests/programs/{name}.{extension}")));
        let folder = Folder::with(&[("a.c", &source)]);
        folder.tool("arm-linux-gnueabihf-gcc -O2 -marm -march=armv6+fp -S a.c");
        folder.succeed("as --target arm a.s -o a.o");
        assert!(folder.tool("arm-linux-gnueabihf-readelf -A a.o").contains("Tag_ABI_VFP_args: VFP registers"));
        folder.tool("arm-linux-gnueabihf-gcc -static a.o -o a");
        assert_eq!(folder.tool("timeout 20 qemu-arm ./a"), expected, "{name}");
    }
}
