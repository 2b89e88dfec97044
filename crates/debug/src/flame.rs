//! A profile as a flame graph: SVG without scripts, with each function above its caller.

use crate::Profile;

/// In pixels.
const WIDTH: f64 = 1200.0;
const ROW: usize = 18;
const MARGIN: usize = 10;
const LETTER: f64 = 7.3;
const NARROWEST: f64 = 0.2;

struct Bar<'a> {
    name: &'a str,
    level: usize,
    start: u64,
    cycles: u64,
}

/// Text that XML shows as it is. XML has no way to hold a control character.
pub(crate) fn escaped(text: &str) -> String {
    let text =
        text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Bar<'_> {
    fn svg(&self, whole: u64, levels: usize) -> String {
        let pixels = |cycles: u64| cycles as f64 / whole as f64 * (WIDTH - 2.0 * MARGIN as f64);
        let (left, width, top) =
            (MARGIN as f64 + pixels(self.start), pixels(self.cycles), MARGIN + (levels - self.level + 1) * ROW);
        if width < NARROWEST {
            return String::new();
        }
        let shade = self.name.bytes().fold(0_u32, |shade, byte| shade.wrapping_mul(31).wrapping_add(byte.into()));
        let label = match ((width - 6.0) / LETTER) as usize {
            room if room >= self.name.chars().count() => self.name.into(),
            room @ 3.. => String::from_iter(self.name.chars().take(room - 1).chain(['…'])),
            _ => String::new(),
        };
        format!(
            "<g><title>{}: {} cycles, {:.1}%</title><rect x=\"{left:.1}\" y=\"{top}\" width=\"{width:.1}\" height=\"{}\" \
             fill=\"#f5{:02x}{:02x}\"/><text x=\"{:.1}\" y=\"{}\">{}</text></g>\n",
            escaped(self.name),
            self.cycles,
            100.0 * self.cycles as f64 / whole as f64,
            ROW - 1,
            140 + shade % 90,
            70 + shade / 90 % 50,
            left + 3.0,
            top + ROW - 5,
            escaped(&label),
        )
    }
}

impl Profile {
    pub fn flame_graph(&self, title: &str) -> String {
        let (mut bars, mut open, mut whole) = (Vec::new(), Vec::<Bar>::new(), 0);
        for (stack, &cycles) in &self.stacks {
            let shared = open.iter().zip(stack).take_while(|(bar, name)| bar.name == *name).count();
            bars.extend(open.drain(shared..));
            open.extend(stack.iter().enumerate().skip(shared).map(|(level, name)| Bar {
                name,
                level,
                start: whole,
                cycles: 0,
            }));
            open.iter_mut().for_each(|bar| bar.cycles += cycles);
            whole += cycles;
        }
        bars.extend(open);
        let levels = bars.iter().map(|bar| bar.level + 1).max().unwrap_or(0);
        let height = 2 * MARGIN + (levels + 2) * ROW;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
             font-family=\"monospace\" font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
             <text x=\"{MARGIN}\" y=\"{}\" font-size=\"15\">{}: {whole} cycles</text>\n{}</svg>\n",
            MARGIN + ROW,
            escaped(title),
            String::from_iter(bars.iter().map(|bar| bar.svg(whole.max(1), levels))),
        )
    }
}
