//! Description lines for new instructions, with encodings that nothing else has.

use isacc_bits::Width;
use isacc_cpu::{Cpu, RegisterFileId, RuleId};
use itertools::Itertools;

use crate::opcodes::{Cube, Opcodes};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hole {
    Register(RegisterFileId),
    /// A number of `least` bits, or up to `most` if there is room.
    Number {
        is_signed: bool,
        least: Width,
        most: Width,
    },
    /// A branch's target.
    Target {
        least: Width,
        most: Width,
    },
}

/// An instruction that has no bits yet.
#[derive(Clone)]
pub struct Sketch {
    pub mnemonic: String,
    /// What follows the mnemonic, with each operand's name in braces.
    pub syntax: String,
    pub holes: Vec<(String, Hole)>,
    pub cycles: u32,
    pub delay: u32,
    pub effect: String,
}

/// One bit of an encoding.
#[derive(Clone, Copy, PartialEq)]
enum Bit {
    Fixed(u128),
    Spare,
    /// An operand's index, and which of its bits this is.
    Operand(usize, Width),
}

pub struct Encoder<'a> {
    pub cpu: &'a Cpu,
    /// The code units that every length is a multiple of.
    pub alignment: u64,
    /// As the decoder sees them, and then with the bits that it ignores taken as zeros.
    pub spaces: [Opcodes; 2],
}

/// Words as a description writes them.
fn spell_bits(sketch: &Sketch, widths: &[Width], words: &[Vec<Bit>]) -> String {
    let follows = |a: &Bit, b: &Bit| match (*a, *b) {
        (Bit::Operand(one, high), Bit::Operand(other, low)) => one == other && high == low + 1,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    };
    let piece = |run: &[Bit]| match run[0] {
        Bit::Fixed(_) => format!("0b{}", run.iter().map(|&bit| u8::from(bit == Bit::Fixed(1))).join("")),
        Bit::Spare => format!("_:{}", run.len()),
        Bit::Operand(index, high) => {
            let name =
                if matches!(sketch.holes[index].1, Hole::Target { .. }) { "offset" } else { &sketch.holes[index].0 };
            let is_whole = run.len() == widths[index] as usize;
            if is_whole { name.into() } else { format!("{name}[{high}:{}]", high + 1 - run.len() as Width) }
        }
    };
    words.iter().map(|word| word.chunk_by(follows).map(piece).join(" ")).join(", ")
}

impl Encoder<'_> {
    fn width(&self, hole: Hole, shortfall: Width) -> Width {
        match hole {
            Hole::Register(file) => self.cpu.files[file].bits,
            Hole::Number { least, most, .. } | Hole::Target { least, most } => {
                most.saturating_sub(shortfall).max(least)
            }
        }
    }

    /// The bits that every length is a multiple of.
    fn granule(&self) -> Width {
        self.alignment as Width * self.cpu.code_memory().unit
    }

    /// Takes the tightest free cube, and gives the words of an instruction with operands of these widths.
    fn lay_out(&self, space: &mut Opcodes, widths: &[Width], may_grow: bool) -> Option<Vec<Vec<Bit>>> {
        let (width, granule) = (space.width, self.granule());
        let (given, needed) = (width.next_multiple_of(granule) - width, widths.iter().sum::<Width>());
        let room = |cube: &Cube| width - cube.mask.count_ones();
        let free = space.free(Cube::default());
        let fitting = free.iter().filter(|cube| room(cube) + given >= needed).min_by_key(|cube| room(cube));
        let mut cube = *fitting
            .or(free.iter().min_by_key(|cube| room(cube).abs_diff(needed.min(width / 2))).filter(|_| may_grow))?;
        let (mut first, mut rest) = (Vec::new(), Vec::new());
        for (index, &bits) in widths.iter().enumerate() {
            let bits = (0..bits).rev().map(|bit| Bit::Operand(index, bit));
            if first.len() + bits.len() <= room(&cube) as usize { first.extend(bits) } else { rest.extend(bits) }
        }
        if fitting.is_some() && rest.len() > given as usize {
            first.extend(rest.drain(..rest.len() - given as usize));
        }
        // Of the bits that are left over, those that other instructions use as opcode stay opcode.
        let demand = space.demand();
        let open = (0..width)
            .filter(|bit| cube.mask >> bit & 1 == 0)
            .sorted_by_key(|&bit| std::cmp::Reverse(demand[bit as usize]));
        let unused = open.take((room(&cube) as usize).saturating_sub(first.len())).collect_vec();
        unused.iter().filter(|&&bit| demand[bit as usize] > 0).for_each(|&bit| cube = cube.with(bit, 0));
        space.claims.push((RuleId::from_u32(0), cube));
        let mut operands = first.into_iter();
        let bit = |bit: Width| match cube.mask >> bit & 1 {
            1 => Bit::Fixed(cube.value >> bit & 1),
            _ if unused.contains(&bit) => Bit::Spare,
            _ => operands.next().unwrap_or(Bit::Spare),
        };
        let first = (0..width).rev().map(bit).collect_vec();
        rest.resize(((width + rest.len() as Width).next_multiple_of(granule) - width) as usize, Bit::Spare);
        Some([first, rest].into_iter().filter(|word| !word.is_empty()).collect())
    }

    fn line(&self, sketch: &Sketch, widths: &[Width], words: &[Vec<Bit>]) -> String {
        let (mut syntax, mut formula) = (sketch.syntax.clone(), String::new());
        for ((name, hole), width) in sketch.holes.iter().zip(widths) {
            let kind = match *hole {
                Hole::Register(file) => self.cpu.files[file].name.clone(),
                Hole::Number { is_signed, .. } => format!("{}{width}", if is_signed { 's' } else { 'u' }),
                Hole::Target { .. } => {
                    let distance = if self.alignment > 1 {
                        format!("({name} - next) / {}", self.alignment)
                    } else {
                        format!("{name} - next")
                    };
                    formula = format!(" where offset: s{width} = {distance}");
                    "address".into()
                }
            };
            syntax = syntax.replace(&format!("{{{name}}}"), &format!("{{{name}: {kind}}}"));
        }
        let bits = spell_bits(sketch, widths, words);
        let granules = words.iter().map(Vec::len).sum::<usize>() as u32 / self.spaces[0].width.max(self.granule());
        let (cycles, effect) = (sketch.cycles + granules.saturating_sub(1), &sketch.effect);
        let delay = if sketch.delay > 0 { format!(" delay {}", sketch.delay) } else { String::new() };
        let head = format!("{} {syntax}", sketch.mnemonic);
        format!("instruction \"{}\" = {bits}{formula} cycles {cycles}{delay} {{ {effect} }}\n", head.trim_end())
    }

    /// The lines for some instructions, with numbers as wide as fit. A further word is a last resort, and costs a cycle.
    pub fn lines(&self, sketches: &[Sketch]) -> Option<String> {
        let attempt = |space: &Opcodes, shortfall: Width, may_grow: bool| {
            let mut space = space.clone();
            let line = |sketch: &Sketch| {
                let widths = sketch.holes.iter().map(|hole| self.width(hole.1, shortfall)).collect_vec();
                Some(self.line(sketch, &widths, &self.lay_out(&mut space, &widths, may_grow)?))
            };
            sketches.iter().map(line).collect::<Option<String>>()
        };
        let slack = sketches
            .iter()
            .flat_map(|sketch| &sketch.holes)
            .map(|hole| self.width(hole.1, 0) - self.width(hole.1, Width::MAX));
        let slack = slack.max().unwrap_or(0);
        self.spaces.iter().find_map(|space| {
            (0..=slack).find_map(|shortfall| attempt(space, shortfall, false)).or_else(|| attempt(space, 0, true))
        })
    }
}
