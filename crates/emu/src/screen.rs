//! What a display shows, and that as text or as a PNG image.

use font8x8::{BASIC_FONTS, BLOCK_FONTS, BOX_FONTS, GREEK_FONTS, LATIN_FONTS, MISC_FONTS, UnicodeFonts};

/// Red, green and blue.
pub type Colour = [u8; 3];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Screen {
    /// Cells in rows of `columns`.
    Text {
        columns: usize,
        cells: Vec<Cell>,
    },
    Pixels(Picture),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Never a control character.
    pub character: char,
    pub foreground: Colour,
    pub background: Colour,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    /// In rows, from the top.
    pub pixels: Vec<Colour>,
}

/// The font's glyphs are 8 pixels square, and are drawn twice as tall.
const CELL_WIDTH: usize = 8;
const CELL_HEIGHT: usize = 16;

/// Small pictures are enlarged to about this width, so that an image viewer shows something.
const IMAGE_WIDTH: usize = 640;

/// From dark to bright.
const SHADES: &[u8] = b" .:-=+*#%@";

/// The character of a code in code page 437; a space for a control code.
pub fn character(code: u8) -> char {
    const UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                              └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■";
    match code {
        b' '..=b'~' => code.into(),
        0x80.. => UPPER_HALF.chars().nth(usize::from(code - 0x80)).unwrap_or(' '),
        _ => ' ',
    }
}

fn glyph(character: char) -> [u8; 8] {
    let fonts: [&dyn UnicodeFonts; 6] =
        [&BASIC_FONTS, &LATIN_FONTS, &BOX_FONTS, &BLOCK_FONTS, &GREEK_FONTS, &MISC_FONTS];
    [character, '?'].iter().find_map(|&shown| fonts.iter().find_map(|font| font.get(shown))).unwrap_or_default()
}

impl Screen {
    /// A line for each row, without spaces at its end. A pixel becomes a character by its brightness.
    pub fn text(&self) -> String {
        let shade = |pixel: &Colour| {
            let brightness: usize = pixel.iter().map(|&part| usize::from(part)).sum();
            char::from(SHADES[(brightness * (SHADES.len() - 1)).div_ceil(3 * 255)])
        };
        let (width, characters): (_, Vec<char>) = match self {
            Screen::Text { columns, cells } => (columns, cells.iter().map(|cell| cell.character).collect()),
            Screen::Pixels(Picture { width, pixels }) => (width, pixels.iter().map(shade).collect()),
        };
        characters.chunks(*width).map(|row| String::from_iter(row).trim_end().to_owned() + "\n").collect()
    }

    pub fn picture(&self) -> Picture {
        match self {
            Screen::Pixels(picture) => picture.clone(),
            Screen::Text { columns, cells } => {
                let glyphs: Vec<_> = cells.iter().map(|cell| glyph(cell.character)).collect();
                Picture::draw(columns * CELL_WIDTH, cells.len() / columns * CELL_HEIGHT, |x, y| {
                    let index = y / CELL_HEIGHT * columns + x / CELL_WIDTH;
                    let is_ink = glyphs[index][y % CELL_HEIGHT / 2] >> (x % CELL_WIDTH) & 1 != 0;
                    if is_ink { cells[index].foreground } else { cells[index].background }
                })
            }
        }
    }

    pub fn png(&self) -> Vec<u8> {
        let picture = self.picture();
        let scale = (IMAGE_WIDTH / picture.width).max(1);
        let picture = picture.resized(picture.width * scale, picture.height() * scale);
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, picture.width as u32, picture.height() as u32);
        encoder.set_color(png::ColorType::Rgb);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(picture.pixels.as_flattened()));
        written.expect("a display is never empty, and memory takes any write");
        bytes
    }
}

impl Picture {
    fn draw(width: usize, height: usize, colour: impl Fn(usize, usize) -> Colour) -> Picture {
        Picture { width, pixels: (0..width * height).map(|index| colour(index % width, index / width)).collect() }
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Each new pixel takes the colour of the nearest old one.
    pub fn resized(&self, width: usize, height: usize) -> Picture {
        let old_height = self.height();
        Picture::draw(width, height, |x, y| self.pixels[y * old_height / height * self.width + x * self.width / width])
    }
}
