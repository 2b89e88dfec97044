//! Each kind of device, as a program sees it.

use isacc_emu::{Buffers, Counts, Machine, Screen, Script, Stop, check_board};

use crate::{computer, with_machine};

/// Runs a program beside a `numbers` device at 0xF000, and gives what it printed.
fn printed(devices: &str, source: &str, mut host: Buffers) -> String {
    with_machine(&format!("ram 0 size 256; numbers at 0xF000; {devices}"), source, |machine| {
        let stop = machine.run(&mut host, Counts::instructions(1_000_000));
        assert!(matches!(stop, Stop::Halt | Stop::Spin), "{:?}", machine.explain(stop));
    });
    Vec::from_iter(String::from_utf8(host.output).unwrap().split_whitespace()).join(" ")
}

/// Source that prints what it loads from each address.
fn loads(addresses: &[u16]) -> String {
    addresses.iter().map(|address| format!("ld r1, {address} \n st r1, 0xF000 \n")).collect::<String>() + "halt"
}

fn typing(keys: &str) -> Buffers {
    let mut host = Buffers::default();
    host.keys = keys.parse().unwrap();
    host
}

fn giving(input: &[u8], arguments: &[&str]) -> Buffers {
    let mut host = Buffers::default();
    host.input.extend(input);
    host.arguments.extend(arguments.iter().map(|&argument| argument.into()));
    host
}

#[test]
fn the_host_gives_input_arguments_and_the_clock() {
    let host = || giving(&[7], &["a", ""]);
    assert_eq!(printed("host at 0x800", &loads(&[0x801, 0x801]), host()), "7 65535");
    assert_eq!(printed("host at 0x800", &loads(&[0x806; 4]), host()), "97 0 0 65535");
    let wait = "li r2, 40000 \n down: add r2, -1 \n bne r2, r0, down \n st r0, 0x805 \n";
    assert_eq!(printed("host at 0x800", &(wait.to_owned() + &loads(&[0x805; 3])), host()), "14465 1 0");
}

#[test]
fn numbers_are_read_whatever_separates_them() {
    let host = giving(b"12,\r\n-1 x3", &[]);
    assert_eq!(printed("", &loads(&[0xF001; 4]), host), "12 65535 3 0");
}

#[test]
fn time_follows_the_clock_and_is_latched() {
    let time = printed("clock 1000; time at 0x800", &loads(&[0x800, 0x800, 0x801]), Buffers::default());
    assert_eq!(time, format!("0 {} {}", 4_000_000 % 65536, 4_000_000 / 65536));
}

#[test]
fn a_keyboard_queues_events() {
    let source = loads(&[0x800; 5]);
    assert_eq!(printed("keyboard at 0x800", &source, typing(r"a\{up}\{wait 9}b")), "97 1 0 0 0");
    assert_eq!(printed("keyboard at 0x800 { pressed 256; enter 13 }", &source, typing(r"a\n")), "353 97 269 13 0");
}

#[test]
fn scan_codes_interrupt_an_idle_program_until_they_end() {
    let devices = "interrupt_number at 0x800; ps2_keyboard at 0x801 { interrupt 5; interval 50 }";
    let source = "jmp main \n ld r1, 0x801 \n st r1, 0xF000 \n reti \n main: ei \n idle: jmp idle";
    assert_eq!(printed(devices, source, typing(r"A\{up}")), "18 28 240 28 240 18 224 117 224 240 117");
    let source = format!("jmp main \n {} \n main: ei \n idle: jmp idle", loads(&[0x800, 0x800]));
    assert_eq!(printed(devices, &source, typing("a")), "5 65535");
}

#[test]
fn typing_pauses_after_a_line() {
    let devices = "timer at 0x800 { period 1000 }; ps2_keyboard at 0x801 { interrupt 5; interval 50; pause 7000 }";
    let source = "jmp main \n ld r1, 0x801 \n ld r1, 0x800 \n st r1, 0xF000 \n reti \n main: ei \n idle: jmp idle";
    assert_eq!(printed(devices, source, typing(r"\na")), "0 0 0 7 7 7");
}

#[test]
fn a_tick_does_not_hide_a_key() {
    let devices = "interrupt_number at 0x800; timer { period 500; interrupt 4 }
        ps2_keyboard at 0x801 { interrupt 5; start 499 }";
    let source = format!("jmp main \n {} \n main: ei \n idle: jmp idle", loads(&[0x800; 3]));
    assert_eq!(printed(devices, &source, typing("a")), "4 5 65535");
}

#[test]
fn a_timer_interrupts_hot_code_and_idle_code_on_time() {
    let devices = "host at 0x800; timer { period 10000; interrupt 0 }";
    let handler =
        "st r0, 0x805 \n ld r1, 0x805 \n st r1, 0xF000 \n add r2, 1 \n bne r2, r3, back \n halt \n back: reti";
    for busy in ["idle: jmp idle", "busy: add r4, 1 \n jmp busy"] {
        let source = format!("jmp main \n {handler} \n main: li r3, 3 \n ei \n {busy}");
        assert_eq!(printed(devices, &source, Buffers::default()), "10003 20003 30003");
    }
    assert_eq!(printed(devices, "jmp _start", Buffers::default()), "");
}

#[test]
fn an_interrupt_into_missing_firmware_is_dropped() {
    let cpu = computer("rom 0 size 16; ram 16 size 256; timer { period 100; interrupt 0 }");
    let code = with_machine("ram 0 size 256", "ei \n idle: jmp idle", |machine| machine.read_units(cpu.code, 0, 1));
    let mut bytes = Vec::new();
    cpu.units_to_bytes(cpu.code, &code.repeat(200), &mut bytes);
    for has_firmware in [false, true] {
        let mut machine = Machine::new(&cpu, cpu.board("test").unwrap()).unwrap();
        machine.load_image(cpu.code, if has_firmware { 0 } else { 16 }, &bytes).unwrap();
        machine.set_pc(16);
        machine.run(&mut Buffers::default(), Counts::instructions(150));
        assert_eq!(machine.pc() == 16 + 150, !has_firmware);
    }
}

fn screen_after(device: &str, stores: &[(u16, u16)]) -> Screen {
    let source: String = stores.iter().map(|(address, word)| format!("li r1, {word} \n st r1, {address} \n")).collect();
    with_machine(&format!("ram 0 size 256; {device}"), &(source + "halt"), |machine| {
        assert!(!machine.uses_screen());
        assert_eq!(machine.run(&mut Buffers::default(), Counts::UNLIMITED), Stop::Halt);
        assert!(machine.uses_screen());
        machine.screen().unwrap()
    })
}

#[test]
fn a_text_display_has_characters_and_colours() {
    let device = "text_display at 0x800 { columns 3; rows 2; foreground 4; background 0 }";
    let screen = screen_after(device, &[(0x801, 0xE100 | u16::from(b'x')), (0x803, 0xDB)]);
    assert_eq!(screen.text(), " x\n█\n");
    let colours: std::collections::BTreeSet<_> = screen.picture().pixels.into_iter().collect();
    assert_eq!(Vec::from_iter(colours), [[0, 0, 0], [0, 0, 0xAA], [0xFF, 0xFF, 0x55]]);
}

#[test]
fn a_screen_has_four_modes() {
    let show = |mode| {
        let stores = [(0x801, mode), (0x800, 1), (0x801, 200), (200, 65), (201, 0xE0), (204, 66)];
        screen_after("screen at 0x800 { columns 2; rows 1 }", &stores)
    };
    assert_eq!([show(0).text(), show(1).text()], ["Aα\n", "AB\n"]);
    assert_eq!(show(2).picture().pixels[..2], [[72, 0, 85], [255, 0, 0]]);
    assert_eq!(show(3).picture().pixels[..2], [[65, 0xE0, 0], [66, 0, 0]]);
    assert_eq!(show(3).picture().height(), 3);
}

#[test]
fn storage_survives_a_restart() {
    let run = |kept: &[u8]| {
        with_machine(
            "ram 0 size 256; storage at 0x800 { size 9 }",
            "ld r1, 0x801 \n add r1, 1 \n st r1, 0x801 \n halt",
            |machine| {
                machine.load_storage(kept).unwrap();
                machine.run(&mut Buffers::default(), Counts::UNLIMITED);
                machine.storage().unwrap().to_vec()
            },
        )
    };
    assert_eq!(run(&run(&[])), [0, 0, 2, 0]);
}

#[test]
fn storage_does_not_spill_into_its_neighbour() {
    with_machine("ram 0 size 256; storage at 0x800 { size 2 }; ram 0x802 size 8", "halt", |machine| {
        machine.load_storage(&[1; 4]).unwrap();
        let error = machine.load_storage(&[1; 6]).unwrap_err();
        assert_eq!(error.message, "the image has 6 bytes, but the `storage` of `test` holds 4");
    });
}

#[test]
fn mistakes_in_devices_are_named() {
    let cases = [
        ("urat at 0", "there is no kind of device named `urat`"),
        ("uart", "`uart` needs an address: write `uart at ADDRESS`"),
        ("uart at 0xFFFF", "`uart` takes 2 units, and runs past the end of `ram`"),
        ("host at 0x800; uart at 0x807", "`uart` takes 2 units, and overlaps another device"),
        ("timer { interrupt 1 }", "`timer` needs the setting `period`"),
        ("timer { period 0 }", "`period` takes a number from 1 up"),
        ("timer { period 1; period 2 }", "`period` is set twice"),
        ("text_display at 0x800 { colums 4 }", "`text_display` has no setting `colums`"),
        ("text_display at 0x800 { palette 1, 2 }", "`palette` takes 16 numbers from 0 to 16777215"),
    ];
    for (devices, message) in cases {
        let cpu = computer(&format!("ram 0x100 size 256; {devices}"));
        let messages: Vec<_> =
            check_board(&cpu, cpu.board("test").unwrap()).0.into_iter().map(|one| one.message).collect();
        assert_eq!(messages, [message]);
    }
}

#[test]
fn a_board_must_start_where_a_program_can_be() {
    for (board, message) in [
        ("ram 0 size 256 blank; rom 0x100 size 256", Some("0x0, in `blank` RAM, which no image fills")),
        ("rom 0 size 256; reset 0x100", Some("0x100, in no memory")),
        ("ram 0 size 256; uart at 0", Some("0x0, in a device's port")),
        ("ram 0 size 256 blank; rom 0x100 size 256; reset 0x1FF", None),
    ] {
        let cpu = computer(board);
        let said = check_board(&cpu, cpu.board("test").unwrap()).0.pop().map(|error| error.message);
        assert_eq!(said, message.map(|message| format!("board `test` starts at {message}")));
    }
}

#[test]
fn mistakes_in_key_scripts_are_refused() {
    for text in [r"\q", r"\{up", r"\{upp}", r"\{wait soon}", "é"] {
        assert!(text.parse::<Script>().is_err(), "{text}");
    }
}
