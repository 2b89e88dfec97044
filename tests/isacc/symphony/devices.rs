//! The library's console, keyboard, graphics and clock, judged by what the emulated devices show.

use isacc_emu::{Key, Screen};

use super::rig::{INVALID, NOT_FOUND, OK, Property, Rig};
use super::text::text;

const COLUMNS: usize = 96;
const CELLS: usize = 40 * COLUMNS;
const CONSOLE_BUFFER: u32 = 0xFF_0000;
const WHITE_ON_BLACK: [u32; 2] = [0xFF_FFFF, 0];

struct Console {
    cells: Vec<u8>,
    cursor: usize,
    colours: [u32; 2],
}

impl Console {
    fn scroll(&mut self) {
        self.cells.drain(..COLUMNS);
        self.cells.resize(CELLS, b' ');
    }

    fn print(&mut self, text: impl AsRef<[u8]>) {
        for &character in text.as_ref() {
            self.cursor = match character {
                8 => self.cursor.saturating_sub(1),
                b'\t' => (self.cursor + 1).next_multiple_of(8),
                b'\n' => (self.cursor + 1).next_multiple_of(COLUMNS),
                b'\r' => self.cursor / COLUMNS * COLUMNS,
                _ => {
                    self.cells[self.cursor] = character;
                    self.cursor + 1
                }
            };
            if self.cursor == CELLS {
                self.scroll();
                self.cursor -= COLUMNS;
            }
        }
    }

    fn position(&self) -> [u32; 2] {
        [self.cursor % COLUMNS, self.cursor / COLUMNS].map(|number| number as u32)
    }
}

/// Runs a trial on a full console whose cursor is often near a corner, and compares the screen with the model.
fn on_console(rig: &mut Rig, trial: fn(&mut Rig, &mut Console)) {
    let cells = Vec::from_iter((0..CELLS).map(|_| rig.random.u8(b' '..=b'~')));
    let near = rig.random.usize(..CELLS) >> rig.random.u32(..12);
    let cursor = if rig.random.bool() { near } else { CELLS - 1 - near };
    let mut console = Console { cells, cursor, colours: WHITE_ON_BLACK };
    rig.write(CONSOLE_BUFFER, &console.cells);
    rig.call_other("open", &[]);
    rig.call_other("move", &console.position());
    trial(rig, &mut console);

    let Some(Screen::Text { cells, .. }) = rig.machine.screen() else { panic!("the screen shows no text") };
    assert_eq!(String::from_iter(cells.iter().map(|cell| cell.character)), String::from_utf8_lossy(&console.cells));
    let colours = [cells[0].foreground, cells[0].background].map(|[r, g, b]| u32::from_be_bytes([0, r, g, b]));
    assert_eq!(colours, console.colours);
    assert_eq!(rig.call_other("cursor", &[]).results[..2], console.position());
    assert_eq!([CONSOLE_BUFFER - 4, CONSOLE_BUFFER + CELLS as u32].map(|edge| rig.read(edge, 4)), [[0; 4]; 2]);
}

const PRINTED: &[u8] = b"abc ~\x08\t\n\r";

fn print(rig: &mut Rig, console: &mut Console) {
    let text = text(rig, PRINTED, 30);
    let address = rig.put_string(0, &text);
    rig.check(&[address], &[]);
    console.print(text);
    console.print(if rig.routine == "print_line" { "\n" } else { "" });
}

fn print_number(rig: &mut Rig, console: &mut Console) {
    let (number, digits) = (rig.word(), rig.random.usize(1..=8));
    rig.check(&[number, digits as u32], &[]);
    console.print(match rig.routine {
        "print_signed" => (number as i32).to_string(),
        "print_unsigned" => number.to_string(),
        _ => format!("{number:08X}").split_off(8 - digits),
    });
}

/// Keys with their codes, Enter first.
const KEYS: [(Key, u8); 7] = [
    (Key::Enter, 10),
    (Key::Backspace, 13),
    (Key::Left, 4),
    (Key::Tab, 9),
    (Key::Character(b' '), b' '),
    (Key::Character(b'Q'), b'Q'),
    (Key::Character(b'~'), b'~'),
];

/// Types a key, and gives its code.
fn strike(rig: &mut Rig, choices: &[(Key, u8)]) -> u8 {
    let (key, code) = choices[rig.random.usize(..choices.len())];
    rig.host.keys.strike(key);
    code
}

fn read_line(rig: &mut Rig, console: &mut Console) {
    let (buffer, capacity, mut line) = (rig.place(0), rig.random.usize(1..10), Vec::new());
    for _ in 0..rig.random.u8(..24) {
        match strike(rig, &KEYS[1..]) {
            13 if line.pop().is_some() => console.print("\x08 \x08"),
            code @ b' '.. if line.len() + 1 < capacity => {
                rig.expect(buffer + line.len() as u32, &[code]);
                line.push(code);
                console.print([code]);
            }
            _ => {}
        }
    }
    strike(rig, &KEYS[..1]);
    console.print("\n");
    rig.expect(buffer + line.len() as u32, &[0]);
    rig.check(&[buffer, capacity as u32], &[line.len() as u32]);
}

fn recolour(rig: &mut Rig, console: &mut Console) {
    console.colours = [(); 2].map(|()| rig.random.u32(..1 << 24));
    rig.call_other("set_colours", &console.colours);
    if rig.routine == "open" {
        rig.check(&[], &[]);
        console.colours = WHITE_ON_BLACK;
    }
}

fn move_cursor(rig: &mut Rig, console: &mut Console) {
    let [column, row] =
        [97, 41].map(|bound| if rig.random.u8(..8) == 0 { rig.word() } else { rig.random.u32(..bound) });
    let is_inside = column < 96 && row < 40;
    assert_eq!(rig.call_other("move", &[column, row]).status, if is_inside { OK } else { INVALID });
    if is_inside {
        console.cursor = row as usize * COLUMNS + column as usize;
    }
}

fn clear(rig: &mut Rig, console: &mut Console) {
    rig.check(&[], &[]);
    (console.cells, console.cursor) = (vec![b' '; CELLS], 0);
}

fn scroll(rig: &mut Rig, console: &mut Console) {
    rig.check(&[], &[]);
    console.scroll();
}

fn put(rig: &mut Rig, console: &mut Console) {
    for character in text(rig, PRINTED, 4) {
        let above = rig.word() << 8;
        rig.check(&[above | u32::from(character)], &[]);
        console.print([character]);
    }
}

pub const CONSOLE: &[Property] = &[
    ("open", |rig| on_console(rig, recolour)),
    ("set_colours", |rig| on_console(rig, recolour)),
    ("clear", |rig| on_console(rig, clear)),
    ("scroll", |rig| on_console(rig, scroll)),
    ("move", |rig| on_console(rig, move_cursor)),
    ("cursor", |rig| on_console(rig, move_cursor)),
    ("put", |rig| on_console(rig, put)),
    ("print", |rig| on_console(rig, print)),
    ("print_line", |rig| on_console(rig, print)),
    ("print_signed", |rig| on_console(rig, print_number)),
    ("print_unsigned", |rig| on_console(rig, print_number)),
    ("print_hex", |rig| on_console(rig, print_number)),
    ("read_line", |rig| on_console(rig, read_line)),
];

fn typed(rig: &mut Rig) -> Vec<u32> {
    (0..rig.random.u8(..5)).map(|_| strike(rig, &KEYS).into()).collect()
}

pub const KEYBOARD: &[Property] = &[
    ("poll", |rig| {
        typed(rig).into_iter().for_each(|code| rig.check_fallible(&[], &[code], OK));
        rig.check_fallible(&[], &[0], NOT_FOUND)
    }),
    ("wait", |rig| {
        rig.host.keys = "\\{wait 1}".parse().unwrap();
        for code in typed(rig) {
            rig.check(&[], &[code]);
        }
    }),
    ("event", |rig| {
        for code in typed(rig) {
            rig.check_fallible(&[], &[code, 1], OK);
            rig.check_fallible(&[], &[code, 0], OK);
        }
        rig.check_fallible(&[], &[0, 0], NOT_FOUND)
    }),
];

struct Canvas {
    buffer: u32,
    width: i32,
    height: i32,
}

impl Canvas {
    fn open(rig: &mut Rig) -> Canvas {
        let (buffer, scale) = (rig.place(1), rig.random.i32(1..=8));
        assert_eq!(rig.call_other("open", &[buffer, scale as u32]).status, OK);
        Canvas { buffer, width: 4 * scale, height: 3 * scale }
    }

    /// On the canvas, or a little way off it.
    fn point(&self, rig: &mut Rig) -> [i32; 2] {
        [self.width, self.height].map(|size| rig.random.i32(-size / 2..size * 3 / 2))
    }

    fn address(&self, x: i32, y: i32) -> Option<u32> {
        ((0..self.width).contains(&x) && (0..self.height).contains(&y))
            .then(|| self.buffer + (y * self.width + x) as u32)
    }

    /// Checks that the routine gives each pixel this colour, or leaves it alone.
    fn check(&self, rig: &mut Rig, arguments: &[i32], colour_at: impl Fn(i32, i32) -> Option<u8>) {
        for (x, y) in (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y))) {
            rig.expect(self.address(x, y).unwrap(), colour_at(x, y).as_slice());
        }
        rig.check(&Vec::from_iter(arguments.iter().map(|&argument| argument as u32)), &[]);
    }

    /// For a routine whose last argument is a colour.
    fn check_shape(&self, rig: &mut Rig, arguments: &[i32], is_inside: impl Fn(i32, i32) -> bool) {
        let colour = rig.random.u8(..);
        self.check(rig, &[arguments, &[colour.into()]].concat(), |x, y| is_inside(x, y).then_some(colour))
    }
}

fn open_graphics(rig: &mut Rig) {
    let canvas = Canvas::open(rig);
    let (bad_scale, index) = ([0, 257, rig.word().max(257)][rig.random.usize(..3)], rig.random.usize(..12));
    rig.check_fallible(&[0x8000, bad_scale], &[], INVALID);
    for (colour, shown) in [(0b1110_0000, [255, 0, 0]), (0b11, [0, 0, 255])] {
        rig.write(canvas.buffer + index as u32, &[colour]);
        let Some(Screen::Pixels(picture)) = rig.machine.screen() else { panic!("the screen shows no pixels") };
        assert_eq!((picture.width as i32, picture.height() as i32), (canvas.width, canvas.height));
        assert_eq!(picture.pixels[index], shown);
    }
    assert_eq!(rig.call(&[0x20_0000, 256]).status, OK);
    rig.call_other("plot", &[1023, 767, index as u32]);
    assert_eq!(rig.read(0x20_0000 + 1024 * 768 - 1, 1), [index as u8]);
}

pub const GRAPHICS: &[Property] = &[
    ("open", open_graphics),
    ("mix", |rig| {
        let light @ [red, green, blue] = [(); 3].map(|()| rig.random.u32(..256));
        rig.check(&light, &[red / 32 * 32 + green / 32 * 4 + blue / 64]);
    }),
    ("pixel", |rig| {
        let canvas = Canvas::open(rig);
        let [x, y] = canvas.point(rig);
        let colour = canvas.address(x, y).map(|address| rig.read(address, 1)[0].into());
        rig.check_fallible(&[x as u32, y as u32], &[colour.unwrap_or(0)], colour.map_or(INVALID, |_| OK))
    }),
    ("plot", |rig| {
        let canvas = Canvas::open(rig);
        let point = canvas.point(rig);
        canvas.check_shape(rig, &point, |x, y| [x, y] == point)
    }),
    ("clear", |rig| Canvas::open(rig).check_shape(rig, &[], |_, _| true)),
    ("rectangle", |rig| {
        let canvas = Canvas::open(rig);
        let ([left, top], [width, height]) = (canvas.point(rig), canvas.point(rig));
        let is_inside = |x, y| (left..left + width).contains(&x) && (top..top + height).contains(&y);
        canvas.check_shape(rig, &[left, top, width, height], is_inside)
    }),
    ("line", |rig| {
        let canvas = Canvas::open(rig);
        let ([x0, y0], [x1, y1]) = (canvas.point(rig), canvas.point(rig));
        let steps = (x1 - x0).abs().max((y1 - y0).abs()).max(1);
        let along =
            |from: i32, to: i32, step: i32| from + (f64::from((to - from) * step) / f64::from(steps)).round() as i32;
        let points = Vec::from_iter((0..=steps).map(|step| (along(x0, x1, step), along(y0, y1, step))));
        canvas.check_shape(rig, &[x0, y0, x1, y1], |x, y| points.contains(&(x, y)))
    }),
    ("disc", |rig| {
        let canvas = Canvas::open(rig);
        let ([x0, y0], radius) = (canvas.point(rig), rig.random.i32(0..canvas.width));
        canvas.check_shape(rig, &[x0, y0, radius], |x, y| (x - x0).pow(2) + (y - y0).pow(2) <= radius * radius)
    }),
    ("sprite", |rig| {
        let canvas = Canvas::open(rig);
        let ([left, top], [width, height]) = (canvas.point(rig), [(); 2].map(|()| rig.random.i32(-1..10)));
        let (pixels, left_out) =
            (Vec::from_iter((0..81).map(|_| rig.random.u8(..3))), [0, 2, 256][rig.random.usize(..3)]);
        let (address, sprite) = (rig.put(0, &pixels), Canvas { buffer: 0, width, height });
        canvas.check(rig, &[left, top, width, height, address as i32, left_out], |x, y| {
            let colour = pixels[sprite.address(x - left, y - top)? as usize];
            (i32::from(colour) != left_out).then_some(colour)
        })
    }),
];

/// The board's time, in nanoseconds since 1970.
fn now(rig: &Rig) -> u64 {
    rig.host.epoch.as_nanos() as u64 + rig.machine.counts().cycles * (1_000_000_000 / rig.machine.board().clock)
}

/// Checks a reading in units of this many nanoseconds, of which the routine gives `words` words.
fn read_clock(rig: &mut Rig, unit: u64, words: usize) {
    rig.host.epoch = std::time::Duration::from_nanos(rig.random.u64(..4_000_000_000 * 1_000_000_000));
    let (before, results) = (now(rig) / unit, rig.call(&[]).results);
    let reading = results[..words].iter().rev().fold(0, |high, &low| high << 32 | u64::from(low));
    assert!(reading.wrapping_sub(before) & u64::MAX >> (64 - 32 * words) <= now(rig) / unit - before);
}

pub const TIME: &[Property] = &[
    ("now", |rig| read_clock(rig, 1, 2)),
    ("seconds", |rig| read_clock(rig, 1_000_000_000, 1)),
    ("milliseconds", |rig| read_clock(rig, 1_000_000, 1)),
    ("sleep", |rig| {
        // The low half of the clock, or its sign, changes during most of these waits.
        let start = (rig.random.u64(1000..2000) << 31) - rig.random.u64(..1_000_000);
        rig.host.epoch = std::time::Duration::ZERO;
        rig.host.epoch = std::time::Duration::from_nanos(start - now(rig));
        let milliseconds = rig.random.u64(..3);
        rig.check(&[milliseconds as u32], &[]);
        assert!((0..5_000).contains(&(now(rig) - start - milliseconds * 1_000_000)));
    }),
];
