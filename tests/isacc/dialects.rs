//! Dialects, further spellings and register lists, on a small CPU.

use crate::Folder;

const TINY: &str = r#"
cpu tiny { word 16 }
memory ram { unit 8; address 16 }
registers gpr: 16 = r0..r7
dialect old { comment "--"; hexadecimal "$" }
form source: 16 {
  "{r: gpr}" = 0b00000 r value r
  "{i: u4} + [{r: gpr}]" = 0b1 i r value ram[r + i, 16]
  also old "{r} at {i}"
}
instruction "add {d: gpr}, {s: source}" = 0b00001 d s { d = d + s }
also "sum {d}, {s}"
also old "add {s} to {d}"
in old { pseudo "double {d: gpr}" = "add {d}, {d}" }
instruction "clear {all: list gpr}" = 0x10 all { for one in all { one = count(all) } }
"#;

#[test]
fn operands_may_come_in_another_order() {
    let text = "add r2 at $A to r1 -- ten\nsum r1, 10 + [r2]\ndouble r3\nclear {r1-r3, r7}\n";
    let folder = Folder::with(&[("tiny.cpu", TINY), ("a.s", text), ("b.s", "double r3")]);
    folder.succeed("as --target tiny.cpu --dialect old a.s -o a.o");
    let lines = |flags: &str| {
        let listing = folder.succeed(&format!("objdump --target tiny.cpu -d {flags} a.o"));
        Vec::from_iter(listing.lines().filter_map(|line| line.split('\t').nth(2).map(String::from)))
    };
    assert_eq!(lines(""), ["add r1, 10 + [r2]", "add r1, 10 + [r2]", "add r3, r3", "clear {r1, r2, r3, r7}"]);
    assert_eq!(lines("-M old")[1..3], ["add r2 at 10 to r1", "add r3 to r3"]);
    folder.fail("as --target tiny.cpu b.s", 1, "unknown instruction `double`");
}

#[test]
fn mistakes_in_them_are_refused() {
    for (more, message) in [
        ("also \"wipe\"", "this spelling leaves out `all`"),
        ("also \"wipe {all} {all}\"", "`all` is in this spelling twice"),
        ("also \"wipe {each}\"", "the first spelling has no operand `each`"),
        ("also olf \"wipe {all}\"", "did you mean `old`?"),
        ("form f { also \"x\" }", "`also` must follow"),
        ("dialect gnu {}", "there is already a dialect `gnu`"),
        ("dialect new { read \"a\" as \"abc\" }", "longer than itself"),
        ("in old { instruction \"stop\" = 0x00 }", "an instruction is in every dialect"),
        ("instruction \"x {r: list gpr}\" = 0b0 r[6:0]", "bit 7 of `r` is not among the bits"),
        ("instruction \"x {r: list gpr}\" = r.first", "a `list` has none"),
        ("instruction \"x {r: list gpr}\" = r { r0 = r }", "is a list of registers"),
        ("instruction \"x {r: u8}\" = r { for one in r { one = 0 } }", "expected an operand that is a `list`"),
        (
            "registers low: 8 = l0 of gpr[7:0]\nregisters high: 8 = h0 of gpr[15:8]\nregisters both = l0, h0\n\
             instruction \"x {r: both}\" = _:7 r",
            "`both` names different parts of its registers",
        ),
    ] {
        Folder::with(&[("tiny.cpu", &format!("{TINY}{more}\n"))]).fail("check --target tiny.cpu", 1, message);
    }
}
