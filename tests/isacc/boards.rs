//! The built-in boards' devices, through the options of `run`.

use std::fs;

use crate::{Folder, repository};

fn with_examples(names: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    for name in names {
        let path = repository().join("examples").join(name);
        fs::copy(&path, folder.0.path().join(path.file_name().unwrap())).unwrap();
    }
    folder
}

#[test]
fn two_tasks_share_the_lamune_computer() {
    let folder = with_examples(&["lamune/tasks.c", "lamune/switch.s"]);
    for level in ["-O0", "-O2"] {
        let options = r"--max-steps 50000000 --keys hellxx\b\bo\e --screen screen.txt";
        folder.succeed(&format!("run --target amo --board lamune {level} tasks.c switch.s {options}"));
        let screen = folder.text("screen.txt");
        let values = Vec::from_iter(screen.lines().take(3).map(|line| line.split_whitespace().nth(1).unwrap()));
        let [ticks, prime] = [0, 1].map(|row| values[row].parse::<u32>().unwrap());
        assert!(ticks >= 20 && prime > 1000, "{screen}");
        assert_eq!(values[2], "hello");
    }
}

#[test]
fn a_handler_in_c_and_atomic_operations_lose_no_count() {
    let board = "include amo\nboard ticking { ram 0 size 64K; host at 0x10000; timer { period 1009; interrupt 0 } }\n";
    let folder = Folder::with(&[("count.c", include_str!("interrupts.c")), ("ticking.cpu", board)]);
    for level in ["-O0", "-O2"] {
        let line = format!("run --target ticking.cpu --board ticking --max-steps 10000000 {level} count.c");
        assert_eq!(folder.succeed(&line), "60000 1\n");
    }
}

#[test]
fn the_snake_eats_turns_and_hits_the_wall() {
    let folder = with_examples(&["snake.c"]);
    let play = |screen: &str| {
        let mut command =
            folder.command(&format!("run --target symphony snake.c --max-steps 30000000 --screen {screen}"));
        let finished = command.args(["--keys", r"\{wait 900}\{up}"]).output().unwrap();
        assert_eq!((finished.status.code(), &finished.stdout[..]), (Some(0), &b"score: 1\n"[..]));
    };
    play("end.txt");
    let column = String::from_iter(folder.text("end.txt").lines().take(7).map(|row| row.as_bytes()[15] as char));
    assert_eq!(column, "@+---  ");
    play("end.png");
    let image = fs::read(folder.path("end.png")).unwrap();
    assert_eq!((&image[1..4], &image[16..24]), (&b"PNG"[..], &[0, 0, 2, 128, 0, 0, 1, 224][..]), "640 by 480");
}

#[test]
fn symphony_keeps_persistent_memory_in_a_file() {
    let folder = Folder::with(&[("count.asm", "pload r1, [8]\nadd r1, r1, 1\npstore [8], r1\nout r1\nend: jmp end\n")]);
    let run = || folder.succeed("run --target symphony count.asm --storage kept");
    assert_eq!([run(), run()], ["1\n", "2\n"]);
    assert_eq!(fs::read(folder.path("kept")).unwrap(), [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]);
}

#[test]
fn a_rom_runs_before_the_program() {
    let folder = Folder::with(&[
        ("rom.s", "mov r1, $'R'\nmov r2, $0x2400\njmp r2\n"),
        ("main.s", ".global _start\n_start: mov r2, $0x1000\nstrb [r2], r1\nlock\nend: jmp end\n"),
        ("ram.ld", "SECTIONS { . = 0x2400; .text : { *(.text) } }"),
    ]);
    folder.succeed("build --target amo rom.s --format bin -o rom.bin");
    folder.succeed("as --target amo main.s -o main.o");
    folder.succeed("ld --target amo -T ram.ld main.o -o main");
    folder.succeed("objcopy --target amo -O binary main main.bin");
    for program in ["main", "main.bin"] {
        folder.succeed(&format!("run --target amo --board lamune {program} --rom rom.bin --screen {program}.txt"));
        assert_eq!(folder.text(&format!("{program}.txt")), "R".to_owned() + &"\n".repeat(30));
    }
}

#[test]
fn an_image_may_span_the_gap_between_rom_and_ram() {
    let source = ".global _start\n_start: mov r1, letter\nldrb r1, [r1]\nmov r2, $0x1000\nstrb [r2], r1\nlock
        end: jmp end\n.ltorg\n.data\nletter: .byte 'D'\n";
    let folder = Folder::with(&[("main.s", source)]);
    folder.succeed("build --target amo --board lamune main.s --format bin -o main.bin");
    folder.succeed("run --target amo --board lamune main.bin --screen screen.txt");
    assert!(folder.text("screen.txt").starts_with("D\n"));
}

#[test]
fn options_for_missing_devices_are_refused() {
    let folder = Folder::with(&[("end.s", ".global _start\n_start: j _start\n")]);
    folder.fail("run end.s --keys x", 125, "board `sim` has no keyboard, which --keys needs");
    folder.fail("run end.s --screen x.png", 125, "board `sim` has no display, which --screen needs");
    folder.fail("run end.s --storage x", 125, "board `sim` has no persistent memory, which --storage needs");
}
