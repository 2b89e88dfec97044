//! Symphony: its instructions reach their devices, its commands work from end to end, and its
//! standard library keeps its contracts.

mod blocks;
mod devices;
mod from_c;
mod lessons;
mod numbers;
mod rig;
mod text;

use std::fs;

use crate::Folder;

const DEVICES: &str = "const SCREEN = 0x3000
  mov r1, 1
  screen r1, SCREEN
  screen zr, 0
  mov r1, 72
  store_8 [SCREEN], r1
  pload r1, [4]
  call bump
  pstore [4], r1
  out r1
wait: keyboard r2
  cmp r2, 0
  je wait
  out r2
  in r3
  out r3
halt: jmp halt
bump: add r1, r1, 1
  ret
";

#[test]
fn the_devices_are_wired() {
    let folder = Folder::with(&[("devices.asm", DEVICES)]);
    let line = "run --target symphony devices.asm --keys a --screen screen.txt --storage disk --max-steps 10000000";
    assert_eq!(folder.succeed(line), "1\n353\n0\n");
    assert_eq!(folder.succeed(line), "2\n353\n0\n");
    assert_eq!(folder.text("screen.txt").trim_end(), "H");
}

#[test]
fn a_program_and_the_description_cross_to_the_game_and_back() {
    let folder = Folder::with(&[("devices.asm", DEVICES)]);
    folder.succeed("build --target symphony devices.asm --format turing-complete --listing list -o game.asm");
    folder.succeed("spec export --target symphony -o spec.isa");
    folder.succeed("spec import spec.isa -o player.cpu");
    let original = folder.succeed("build --target symphony devices.asm --format memh -o -");
    assert_eq!(folder.succeed("build --target player.cpu game.asm --format memh -o -"), original);
    assert!(folder.text("list").contains("00000000  31 10 00 01                 2    mov r1, 1\n"));
}

#[test]
fn a_player_can_add_multiply_and_divide() {
    let program = "mov r1, 7\nmul r2, r1, 6\nout r2\ndiv r3, r2, 5\nout r3\nmod r3, r2, zr\nout r3\njmp .0";
    let description = include_str!("../../../examples/cpus/symphony-muldiv.cpu");
    let folder = Folder::with(&[("sums.asm", program), ("player.cpu", description)]);
    assert_eq!(folder.succeed("run --target player.cpu sums.asm"), "42\n8\n42\n");
    fs::write(folder.path("sums.c"), "unsigned f(unsigned a, unsigned b) { return a * b / (a + b); }").unwrap();
    let assembly = folder.succeed("cc --target player.cpu -O2 -S sums.c -o -");
    assert!(assembly.contains("mul ") && assembly.contains("div ") && !assembly.contains("__"), "{assembly}");
}

#[test]
fn a_program_for_the_game_may_be_larger_than_its_jumps_reach() {
    let steps = "if (sum & 4) sum += seed; else sum = (sum ^ seed) + 3;\n".repeat(3000);
    let program =
        format!("volatile unsigned seed = 1;\nint main(void) {{ unsigned sum = 0;\n{steps} return sum % 251; }}");
    let expected = (0..3000).fold(0, |sum, _| if sum & 4 != 0 { sum + 1 } else { (sum ^ 1) + 3 }) % 251;
    let folder = Folder::with(&[("large.c", &program)]);
    folder.succeed("build --target symphony large.c --format turing-complete -o game.asm");
    folder.succeed("build --target symphony game.asm --format bin -o game.bin");
    assert!(fs::metadata(folder.path("game.bin")).unwrap().len() > 1 << 16);
    assert_eq!(folder.run("run --target symphony game.bin").status, expected);
}
