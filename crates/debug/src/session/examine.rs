//! Memory as it lies: `x` and `disassemble`.

use std::ops::Range;

use isacc_bits::{Width, mask, signed};
use isacc_cpu::{Cpu, MemoryId};

use super::{Debugger, count, formatted};
use crate::atlas::labelled;
use crate::{Outcome, inaccessible};

/// The most bits, and the most items, on one line.
const LINE_BITS: Width = 128;
const LINE_ITEMS: Width = 8;

/// The last `x`.
#[derive(Clone, Copy)]
pub(super) struct Examination {
    memory: MemoryId,
    address: u64,
    count: u64,
    format: char,
    /// `None` for one unit.
    width: Option<Width>,
}

impl Examination {
    pub fn new(cpu: &Cpu) -> Examination {
        Examination { memory: cpu.data, address: 0, count: 1, format: 'x', width: Some(cpu.word) }
    }

    /// Changed by the letters of a format and a size.
    fn with_letters(mut self, letters: &str) -> Examination {
        for letter in letters.chars() {
            match letter {
                'b' => self.width = None,
                'h' => self.width = Some(16),
                'w' => self.width = Some(32),
                'g' => self.width = Some(64),
                'c' => (self.format, self.width) = (letter, None),
                _ => self.format = letter,
            }
        }
        if self.format == 'f' && self.width != Some(64) {
            self.width = Some(32);
        }
        self
    }
}

impl Debugger<'_> {
    /// With the address after it.
    pub(super) fn instruction_line(&self, address: u64) -> (String, Option<u64>) {
        let machine = self.machine();
        let unit = machine.read_units(self.atlas.cpu.code, address, 1).first().copied();
        let text = match (machine.instruction_at(address), unit) {
            (Some(instruction), _) => machine.disassemble(&instruction),
            (None, Some(unit)) => format!("(not an instruction: {unit:#x})"),
            (None, None) => "(no memory)".into(),
        };
        let mark = if address == machine.pc() { "=>" } else { "  " };
        let after = self.atlas.after(machine, address).or(unit.and(address.checked_add(1)));
        (format!("{mark} {}:\t{text}", self.atlas.code_text(address)), after)
    }

    /// `START, END`, `START, +LENGTH`, or the function around an address or the selected frame.
    fn code_range(&mut self, text: &str) -> Outcome<Range<u64>> {
        if let Some((start, end)) = text.split_once(',') {
            let start = self.address(start)?;
            return Ok(match end.trim().strip_prefix('+') {
                Some(length) => start..start.saturating_add(self.address(length)?),
                None => start..self.address(end)?,
            });
        }
        let address = if text.is_empty() { self.frame(self.selected)?.activation.at } else { self.address(text)? };
        let function = self.atlas.symbols.find(address);
        let function = function.ok_or("No function contains that address; give its start and end.")?;
        Ok(function.start..function.end)
    }

    /// Each line of source comes before its instructions.
    pub(super) fn disassemble(&mut self, text: &str) -> Outcome {
        let range = self.code_range(formatted(text).1)?;
        let (mut next, mut last) = (Some(range.start), None);
        while let Some(address) = next.filter(|address| range.contains(address) && self.check_patience().is_ok()) {
            let place = self.atlas.place(address);
            if place.is_some() && place != last {
                self.show_source(place);
                last = place;
            }
            let (line, after) = self.instruction_line(address);
            self.say(line);
            next = after;
        }
        Ok(())
    }

    /// `[MEMORY:]ADDRESS`. Without a name, a pointer to a function leads into code memory.
    fn memory_address(&mut self, text: &str) -> Outcome<(MemoryId, u64)> {
        let cpu = self.atlas.cpu;
        let find = |name: &str| cpu.memories.keys().find(|&id| cpu.memories[id].name == name.trim());
        let (named, rest) = text.split_once(':').and_then(|(name, rest)| Some((find(name)?, rest))).unzip();
        self.evaluate(|evaluator| {
            let value = evaluator.evaluate(rest.unwrap_or(text)).and_then(|value| evaluator.decayed(value))?;
            let is_code = evaluator.types.target(value.of).is_some_and(|target| evaluator.types.is_code(target));
            let memory = named.unwrap_or(if is_code { cpu.code } else { cpu.data });
            // With the format `i`, a plain number is an address of code too.
            let width = cpu.memories[memory].address.max(cpu.code_memory().address);
            Ok((memory, (evaluator.number(value)? as u128 & mask(width)) as u64))
        })
    }

    /// What is not given stays as it was.
    fn examination(&mut self, text: &str) -> Outcome<Examination> {
        let (format, place) = formatted(text);
        let letters = format.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let mut wanted = self.examined.with_letters(letters);
        let usual = if place.is_empty() && format.is_empty() { wanted.count } else { 1 };
        wanted.count = count(&format[..format.len() - letters.len()], usual)?;
        if !place.is_empty() {
            (wanted.memory, wanted.address) = self.memory_address(place)?;
        }
        Ok(wanted)
    }

    /// Up to `left` numbers, as many as fit on a line, and the units that they take.
    fn examined_numbers(&mut self, left: u64) -> Outcome<(Vec<String>, u64)> {
        let (Examination { memory, address, format, width, .. }, cpu) = (self.examined, self.atlas.cpu);
        let unit = cpu.memories[memory].unit;
        let units = width.map_or(1, |width| width.div_ceil(unit));
        let bits = units * unit;
        let length = left.min((LINE_BITS / bits).clamp(1, LINE_ITEMS).into()) * u64::from(units);
        self.evaluate(|evaluator| {
            let of = match width.filter(|_| format == 'f') {
                Some(width) => evaluator.types.float(width),
                None => evaluator.types.bits(bits, false),
            };
            let mut items = Vec::new();
            for item in evaluator.units(memory, address, length)?.chunks(units as usize) {
                let joined = cpu.join_units(memory, item);
                let value = evaluator.known(of, if format == 'd' { signed(joined, bits) } else { joined as i128 });
                items.push(evaluator.show(value, Some(if format == 'x' { 'z' } else { format }), false)?);
            }
            Ok((items, length))
        })
    }

    /// One line of an examination with up to `left` items; how many it has, and the address after them.
    fn examined_line(&mut self, left: u64) -> Outcome<(String, u64, u64)> {
        let (Examination { memory, address, format, .. }, atlas) = (self.examined, self.atlas);
        let (items, length) = match format {
            'i' => {
                let (line, after) = self.instruction_line(address);
                return Ok((line, 1, after.ok_or_else(|| inaccessible(address))?));
            }
            's' => {
                let (text, length) = self.evaluate(|evaluator| Ok(evaluator.string(memory, address)))?;
                (vec![text], length)
            }
            _ => self.examined_numbers(left)?,
        };
        let name = atlas.data_name(address).filter(|_| memory == atlas.cpu.data);
        let name = name.or_else(|| atlas.symbols.name(address).filter(|_| memory == atlas.cpu.code));
        let line = format!("{}:\t{}", labelled(address, name), items.join("\t"));
        Ok((line, items.len() as u64, address.wrapping_add(length)))
    }

    pub(super) fn examine(&mut self, text: &str) -> Outcome {
        self.examined = self.examination(text)?;
        let mut left = self.examined.count;
        while left > 0 && self.check_patience().is_ok() {
            let (line, items, after) = self.examined_line(left)?;
            self.say(line);
            (left, self.examined.address) = (left - items, after);
        }
        Ok(())
    }
}
