//! Keyboards: one that queues events, and one that sends PS/2 scan codes.

use std::collections::VecDeque;

use isacc_source::Diagnostic;

use super::{Contents, Device, Settings, Wiring};
use crate::{Key, KeyEvent, Stop, Typing};

/// Each load takes one event, or gives 0.
struct Events {
    codes: Vec<(Key, u64)>,
    /// Bits added to the code.
    pressed: u64,
    released: u64,
}

pub fn events(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    let mut codes = Vec::new();
    for ((name, key), usual) in Key::NAMED.into_iter().zip([10, 8, 9, 27, 127, 1, 3, 4, 2]) {
        codes.push((key, settings.number(name, 0..=u64::MAX)?.unwrap_or(usual)));
    }
    let pressed = settings.number("pressed", 0..=u64::MAX)?.unwrap_or(0);
    let released = settings.number("released", 0..=u64::MAX)?.unwrap_or(0);
    Ok(Box::new(Events { codes, pressed, released }))
}

impl Device for Events {
    fn contents(&self) -> Contents {
        Contents::Ports(1)
    }

    fn load(&mut self, _: u64, wiring: &mut Wiring) -> u64 {
        while let Typing::Event(KeyEvent { key, is_press }) = wiring.host.key(wiring.elapsed()) {
            let code = match key {
                Key::Character(code) => code.into(),
                _ => self.codes.iter().find(|known| known.0 == key).map_or(0, |known| known.1),
            };
            if is_press {
                return code | self.pressed;
            }
            // A release that looked like a press would type every key twice.
            if self.released != self.pressed {
                return code | self.released;
            }
        }
        0
    }

    fn is_keyboard(&self) -> bool {
        true
    }
}

/// Holds the last byte received. Unlike a real keyboard, it sends no more until that has been read,
/// and its interrupt cannot be hidden by another, so that a script loses no keys.
struct Ps2 {
    interval: u64,
    /// Extra cycles after Enter, in which a shell can answer.
    pause: u64,
    owes_pause: bool,
    interrupt: Option<u64>,
    register: u64,
    is_unread: bool,
    unsent: VecDeque<u8>,
    /// When the next byte may be sent; `None` once typing has finished.
    ready: Option<u64>,
}

pub fn ps2(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    let interval = settings.number("interval", 1..=u64::MAX)?.unwrap_or(1000);
    let ready = settings.number("start", 0..=u64::MAX)?.or(Some(interval));
    let (pause, interrupt) = (settings.number("pause", 0..=u64::MAX)?.unwrap_or(0), settings.interrupt()?);
    Ok(Box::new(Ps2 {
        interval,
        pause,
        owes_pause: false,
        interrupt,
        register: u64::MAX,
        is_unread: false,
        unsent: VecDeque::new(),
        ready,
    }))
}

impl Ps2 {
    fn replace(&mut self, word: u64, wiring: &mut Wiring) -> u64 {
        // A byte that was held back leaves the program some time to finish with this one.
        if std::mem::take(&mut self.is_unread) {
            wiring.line.insistent = None;
            self.ready = self.ready.map(|ready| ready.max(wiring.cycles.saturating_add(self.interval / 2)));
        }
        std::mem::replace(&mut self.register, word)
    }
}

impl Device for Ps2 {
    fn contents(&self) -> Contents {
        Contents::Ports(1)
    }

    fn load(&mut self, _: u64, wiring: &mut Wiring) -> u64 {
        self.replace(u64::MAX, wiring)
    }

    fn store(&mut self, _: u64, word: u64, wiring: &mut Wiring) -> Result<(), Stop> {
        self.replace(word, wiring);
        Ok(())
    }

    fn deadline(&self) -> Option<u64> {
        self.ready.filter(|_| !self.is_unread)
    }

    fn act(&mut self, wiring: &mut Wiring) {
        self.ready = wiring.cycles.checked_add(self.interval);
        if self.unsent.is_empty() && std::mem::take(&mut self.owes_pause) {
            self.ready = self.ready.and_then(|ready| ready.checked_add(self.pause));
        } else if self.unsent.is_empty() {
            match wiring.host.key(wiring.elapsed()) {
                Typing::Event(event) => {
                    self.owes_pause = event == KeyEvent { key: Key::Enter, is_press: false };
                    self.unsent = scan_codes(event);
                }
                Typing::Waiting => {}
                Typing::Finished => self.ready = None,
            }
        }
        if let Some(byte) = self.unsent.pop_front() {
            (self.register, self.is_unread) = (byte.into(), true);
            wiring.line.raise(self.interrupt);
            wiring.line.insistent = self.interrupt;
        }
    }

    fn interrupt(&self) -> Option<u64> {
        self.interrupt
    }

    fn is_keyboard(&self) -> bool {
        true
    }
}

const EXTENDED: u8 = 0xE0;
const RELEASE: u8 = 0xF0;
const SHIFT: u8 = 0x12;

/// The keys of a US keyboard, without and with shift, and their codes in set 2.
const PLAIN: &[u8; 48] = b"abcdefghijklmnopqrstuvwxyz1234567890`-=[]\\;',./ ";
const SHIFTED: &[u8; 47] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()~_+{}|:\"<>?";
const CODES: [u8; 48] = [
    0x1C, 0x32, 0x21, 0x23, 0x24, 0x2B, 0x34, 0x33, 0x43, 0x3B, 0x42, 0x4B, 0x3A, 0x31, 0x44, 0x4D, 0x15, 0x2D, 0x1B,
    0x2C, 0x3C, 0x2A, 0x1D, 0x22, 0x35, 0x1A, 0x16, 0x1E, 0x26, 0x25, 0x2E, 0x36, 0x3D, 0x3E, 0x46, 0x45, 0x0E, 0x4E,
    0x55, 0x54, 0x5B, 0x5D, 0x4C, 0x52, 0x41, 0x49, 0x4A, 0x29,
];

fn scan_codes(KeyEvent { key, is_press }: KeyEvent) -> VecDeque<u8> {
    let find = |keys: &[u8], character| keys.iter().position(|&known| known == character).map(|index| CODES[index]);
    let stroke = |code| if is_press { vec![code] } else { vec![RELEASE, code] };
    let extended = |code| [vec![EXTENDED], stroke(code)].concat();
    let bytes = match key {
        Key::Character(character) => match find(SHIFTED, character) {
            Some(code) if is_press => vec![SHIFT, code],
            Some(code) => vec![RELEASE, code, RELEASE, SHIFT],
            None => find(PLAIN, character).map(stroke).unwrap_or_default(),
        },
        Key::Enter => stroke(0x5A),
        Key::Backspace => stroke(0x66),
        Key::Tab => stroke(0x0D),
        Key::Escape => stroke(0x76),
        Key::Delete => extended(0x71),
        Key::Up => extended(0x75),
        Key::Down => extended(0x72),
        Key::Left => extended(0x6B),
        Key::Right => extended(0x74),
    };
    bytes.into()
}
