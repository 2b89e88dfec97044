//! Displays. They only look at memory when asked for a picture, so drawing costs the program nothing extra.

use isacc_bits::Width;
use isacc_cpu::MemoryId;
use isacc_source::Diagnostic;

use super::{Contents, Device, Settings, Wiring};
use crate::memory::Memories;
use crate::screen::character;
use crate::{Cell, Colour, Picture, Screen, Stop};

const MOST_CELLS_A_SIDE: u64 = 512;

/// The sixteen colours of a PC's text mode.
const USUAL_PALETTE: [u64; 16] = [
    0x000000, 0x0000AA, 0x00AA00, 0x00AAAA, 0xAA0000, 0xAA00AA, 0xAA5500, 0xAAAAAA, 0x555555, 0x5555FF, 0x55FF55,
    0x55FFFF, 0xFF5555, 0xFF55FF, 0xFFFF55, 0xFFFFFF,
];

fn from_rgb888(bits: u64) -> Colour {
    [16, 8, 0].map(|shift| (bits >> shift) as u8)
}

fn from_rgb332(bits: u8) -> Colour {
    [(bits >> 5, 7), (bits >> 2 & 7, 7), (bits & 3, 3)].map(|(level, most)| (u16::from(level) * 255 / most) as u8)
}

/// The columns and rows, given their defaults.
fn grid(settings: &mut Settings, columns: u64, rows: u64) -> Result<(u64, u64), Diagnostic> {
    let columns = settings.number("columns", 1..=MOST_CELLS_A_SIDE)?.unwrap_or(columns);
    Ok((columns, settings.number("rows", 1..=MOST_CELLS_A_SIDE)?.unwrap_or(rows)))
}

/// A grid of characters in the device's own RAM.
struct TextDisplay {
    memory: MemoryId,
    start: u64,
    unit: Width,
    columns: u64,
    rows: u64,
    glyphs: u64,
    /// Where the two colours lie in the byte after each character; `None` if there is no such byte.
    colour_shifts: Option<[u64; 2]>,
    palette: [Colour; 16],
}

pub fn text(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    let (memory, (columns, rows)) = (settings.device.memory, grid(settings, 80, 25)?);
    let colour_shifts = match (settings.number("foreground", 0..=4)?, settings.number("background", 0..=4)?) {
        (Some(foreground), Some(background)) => Some([foreground, background]),
        (None, None) => None,
        _ => return Err(settings.error("needs both `foreground` and `background`, or neither")),
    };
    Ok(Box::new(TextDisplay {
        memory,
        start: settings.device.address.unwrap_or(0),
        unit: settings.cpu.memories[memory].unit,
        columns,
        rows,
        glyphs: settings.number("glyphs", 1..=256)?.unwrap_or(256),
        colour_shifts,
        palette: settings.numbers("palette", 0..=0xFF_FFFF)?.unwrap_or(USUAL_PALETTE).map(from_rgb888),
    }))
}

impl TextDisplay {
    /// Colours share the character's unit if there is room above it.
    fn units_per_cell(&self) -> u64 {
        if self.colour_shifts.is_some() && self.unit < 16 { 2 } else { 1 }
    }

    fn cells(&self, memories: &Memories) -> impl Iterator<Item = Cell> {
        (0..self.columns * self.rows).map(|index| {
            let address = self.start + index * self.units_per_cell();
            let unit = |address| memories.unit(self.memory, address).unwrap_or(0);
            let colours = if self.units_per_cell() == 2 { unit(address + 1) } else { unit(address) >> 8 };
            let indices = self.colour_shifts.map_or([7, 0], |shifts| shifts.map(|shift| colours >> shift & 15));
            let [foreground, background] = indices.map(|index| self.palette[index as usize]);
            Cell { character: character(((unit(address) & 0xFF) % self.glyphs) as u8), foreground, background }
        })
    }
}

impl Device for TextDisplay {
    fn contents(&self) -> Contents {
        Contents::Ram(self.columns * self.rows * self.units_per_cell())
    }

    fn screen(&self, memories: &Memories) -> Option<Screen> {
        Some(Screen::Text { columns: self.columns as usize, cells: self.cells(memories).collect() })
    }

    fn is_showing(&self, memories: &Memories) -> bool {
        self.cells(memories).any(|cell| cell.character != ' ' || cell.background != self.palette[0])
    }
}

/// Shows a part of data memory as text or pixels. One port chooses a setting and the next sets it.
struct ModalScreen {
    memory: MemoryId,
    memory_size: u128,
    columns: usize,
    rows: usize,
    chosen: u64,
    /// The mode, the buffer's address, the foreground colour or the size, and the background colour.
    settings: [Option<u64>; 4],
}

pub fn screen(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    let (columns, rows) = grid(settings, 96, 40)?;
    let (memory, memory_size) = (settings.cpu.data, settings.cpu.data_memory().size);
    let (columns, rows) = (columns as usize, rows as usize);
    Ok(Box::new(ModalScreen { memory, memory_size, columns, rows, chosen: 0, settings: [None; 4] }))
}

impl Device for ModalScreen {
    fn contents(&self) -> Contents {
        Contents::Ports(2)
    }

    fn store(&mut self, port: u64, word: u64, _: &mut Wiring) -> Result<(), Stop> {
        if port == 0 {
            self.chosen = word;
        } else if let Some(setting) = usize::try_from(self.chosen).ok().and_then(|index| self.settings.get_mut(index)) {
            *setting = Some(word);
        }
        Ok(())
    }

    fn screen(&self, memories: &Memories) -> Option<Screen> {
        let [mode, start, size, background] = self.settings.map(|setting| setting.unwrap_or(0));
        let byte = |index: usize| {
            let address = (u128::from(start) + index as u128) % self.memory_size;
            memories.unit(self.memory, address as u64).unwrap_or(0) as u8
        };
        let text = |cell: &dyn Fn(usize) -> (u8, Colour, Colour)| {
            let cells = (0..self.columns * self.rows).map(cell);
            let cells =
                cells.map(|(code, foreground, background)| Cell { character: character(code), foreground, background });
            Screen::Text { columns: self.columns, cells: cells.collect() }
        };
        let scale = usize::from(size as u8) + 1;
        let pixels = |pixel: &dyn Fn(usize) -> Colour| {
            Screen::Pixels(Picture { width: 4 * scale, pixels: (0..4 * scale * 3 * scale).map(pixel).collect() })
        };
        let foreground = self.settings[2].unwrap_or(0xFF_FFFF);
        Some(match mode % 4 {
            0 => text(&|at| (byte(at), from_rgb888(foreground), from_rgb888(background))),
            1 => text(&|at| (byte(4 * at), from_rgb332(byte(4 * at + 1)), from_rgb332(byte(4 * at + 2)))),
            2 => pixels(&|at| from_rgb332(byte(at))),
            _ => pixels(&|at| [0, 1, 2].map(|part| byte(4 * at + part))),
        })
    }

    fn is_showing(&self, _: &Memories) -> bool {
        self.settings.iter().any(Option::is_some)
    }
}
