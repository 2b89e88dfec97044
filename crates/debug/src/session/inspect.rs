//! The commands that look at a stopped program.

use isacc_bits::Width;
use isacc_cpu::{Cpu, MemoryId, Role};
use isacc_dwarf::Variable;

use super::{Debugger, count, split};
use crate::Outcome;
use crate::expression::{Evaluator, Site, Value};
use crate::stack::{Frame, walk};

/// The most frames, instructions or values that one command lists unless it is given a count.
const MOST_LISTED: u64 = 1000;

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
}

/// What follows a `/`, and the rest.
fn formatted(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), split)
}

impl Debugger<'_> {
    /// Each parameter, or else each local, as its name and value.
    fn variables(&mut self, frame: &Frame, are_parameters: bool, is_brief: bool) -> Vec<(String, String)> {
        let info = &self.atlas.info;
        let all = frame
            .scope
            .into_iter()
            .flat_map(|scope| info.outwards(scope))
            .flat_map(|scope| &info.scopes[scope].variables);
        let show = |evaluator: &mut Evaluator, variable: &Variable| {
            let value = evaluator.variable(variable)?;
            let is_left_out = is_brief && evaluator.types.scalar(value.of).is_none();
            if is_left_out { Ok("...".into()) } else { evaluator.show(value, None, false) }
        };
        let entry = |variable: &Variable| {
            let text = self.inspect(frame, |evaluator| show(evaluator, variable)).0;
            (variable.name.clone(), text.unwrap_or_else(|why| format!("<error: {why}>")))
        };
        all.filter(|variable| variable.is_parameter == are_parameters).map(entry).collect()
    }

    pub(super) fn frame_text(&mut self, frame: &Frame) -> String {
        let arguments = self.variables(frame, true, true).into_iter().map(|(name, value)| format!("{name}={value}"));
        frame.text(self.atlas, &Vec::from_iter(arguments).join(", "))
    }

    pub(super) fn backtrace(&mut self, text: &str) -> Outcome {
        let (is_full, wanted) =
            (text.contains("full"), count(text.replace("-full", "").replace("full", "").trim(), MOST_LISTED)? as usize);
        let frames = Vec::from_iter(walk(self.atlas, self.machine()).take(wanted.saturating_add(1)));
        for (number, frame) in frames.iter().enumerate() {
            let text = if number < wanted {
                format!("#{number:<2} {}", self.frame_text(frame))
            } else {
                "(More stack frames follow...)".into()
            };
            self.say(text);
            if is_full && number < wanted {
                self.variables(frame, false, false)
                    .into_iter()
                    .for_each(|(name, value)| self.say(format!("        {name} = {value}")));
            }
        }
        Ok(())
    }

    pub(super) fn select(&mut self, number: u64) -> Outcome {
        let frame = self.frame(number as usize)?;
        (self.selected, self.listed) = (number as usize, None);
        let text = self.frame_text(&frame);
        self.say(format!("#{number:<2} {text}"));
        frame.place.and_then(|place| self.source_line(place)).inspect(|line| self.say(line));
        Ok(())
    }

    /// Shows a value, and gives it a number.
    pub(super) fn record(&mut self, heading: &str, value: Value, format: Option<char>) -> Outcome {
        let (value, text) =
            self.evaluate(|evaluator| Ok((evaluator.settled(value)?, evaluator.show(value, format, true)?)))?;
        self.history.push(value);
        self.say(format!("{heading}${} = {text}", self.history.len()));
        Ok(())
    }

    pub(super) fn print(&mut self, text: &str) -> Outcome {
        let (format, text) = formatted(text);
        let value = self.evaluate(|evaluator| evaluator.evaluate(if text.is_empty() { "$" } else { text }))?;
        self.record("", value, format.chars().next())
    }

    pub(super) fn set(&mut self, text: &str) -> Outcome {
        match split(text) {
            ("var" | "variable", assignment) => self.set(assignment),
            // Scripts for GDB often start with these.
            ("pagination" | "confirm" | "height" | "width", rest) if !rest.contains('=') => Ok(()),
            _ => self.evaluate(|evaluator| evaluator.evaluate(text).map(drop)),
        }
    }

    pub(super) fn describe_type(&mut self, text: &str, expands: bool) -> Outcome {
        let text = self.evaluate(|evaluator| {
            evaluator.type_of(text).map(|of| evaluator.types.declaration(of, String::new(), expands, 0))
        })?;
        self.say(format!("type = {text}"));
        Ok(())
    }

    pub(super) fn display(&mut self, text: &str) -> Outcome {
        if text.is_empty() {
            self.show_displays(0);
            return Ok(());
        }
        self.displayed(text)?;
        self.displays.push(Some(text.into()));
        self.show_displays(self.displays.len() - 1);
        Ok(())
    }

    pub(super) fn undisplay(&mut self, number: &str) -> Outcome {
        match count(number, 0)? {
            0 => self.displays.fill(None),
            number => *self.displays.get_mut(number as usize - 1).ok_or("There is no such display.")? = None,
        }
        Ok(())
    }

    fn displayed(&mut self, display: &str) -> Outcome<String> {
        let (format, text) = formatted(display);
        if format.ends_with('i') {
            let address = self.address(text)?;
            return Ok(format!("x{display}\n{}", self.instruction_line(address).0));
        }
        let show = |evaluator: &mut Evaluator| {
            evaluator.evaluate(text).and_then(|value| evaluator.show(value, format.chars().next(), true))
        };
        self.inspect(&self.frame(self.selected)?, show).0.map(|value| format!("{display} = {value}"))
    }

    /// Those whose variables are out of scope are passed over.
    pub(super) fn show_displays(&mut self, first: usize) {
        for (index, display) in self.displays.clone().iter().enumerate().skip(first) {
            display
                .as_ref()
                .and_then(|display| self.displayed(display).ok())
                .inspect(|text| self.say(format!("{}: {text}", index + 1)));
        }
    }

    /// With the address after it.
    pub(super) fn instruction_line(&self, address: u64) -> (String, Option<u64>) {
        let machine = self.machine();
        let unit = machine.read_units(self.atlas.cpu.code, address, 1).first().copied();
        let unknown = || unit.map_or_else(|| "(no memory)".into(), |unit| format!("(not an instruction: {unit:#x})"));
        let text =
            machine.instruction_at(address).map_or_else(unknown, |instruction| machine.disassemble(&instruction));
        let mark = if address == machine.pc() { "=>" } else { "  " };
        let after = self.atlas.after(machine, address).or(unit.and(address.checked_add(1)));
        (format!("{mark} {}:\t{text}", self.atlas.code_text(address)), after)
    }

    /// Each line of source comes before its instructions.
    pub(super) fn disassemble(&mut self, text: &str) -> Outcome {
        let range = match formatted(text).1.split_once(',') {
            Some((start, end)) => match (self.address(start)?, end.trim().strip_prefix('+')) {
                (start, Some(length)) => start..start.saturating_add(self.address(length)?),
                (start, None) => start..self.address(end)?,
            },
            None => {
                let text = formatted(text).1;
                let address =
                    if text.is_empty() { self.frame(self.selected)?.activation.at } else { self.address(text)? };
                let function = self
                    .atlas
                    .symbols
                    .find(address)
                    .ok_or("No function contains that address; give its start and end.")?;
                function.start..function.end
            }
        };
        let (mut next, mut last) = (Some(range.start), None);
        while let Some(address) = next.filter(|address| range.contains(address) && self.check_patience().is_ok()) {
            let place = self.atlas.place(address);
            place
                .filter(|_| std::mem::replace(&mut last, place) != place)
                .and_then(|place| self.source_line(place))
                .inspect(|line| self.say(line));
            let (line, after) = self.instruction_line(address);
            self.say(line);
            next = after;
        }
        Ok(())
    }

    fn examination(&mut self, text: &str) -> Outcome<Examination> {
        let ((format, text), cpu, mut wanted) = (formatted(text), self.atlas.cpu, self.examined);
        let letters = format.trim_start_matches(|letter: char| letter.is_ascii_digit());
        wanted.count = count(
            &format[..format.len() - letters.len()],
            if text.is_empty() && format.is_empty() { wanted.count } else { 1 },
        )?;
        for letter in letters.chars() {
            match letter {
                'b' => wanted.width = None,
                'h' => wanted.width = Some(16),
                'w' => wanted.width = Some(32),
                'g' => wanted.width = Some(64),
                'c' => (wanted.format, wanted.width) = (letter, None),
                _ => wanted.format = letter,
            }
        }
        if text.is_empty() {
            return Ok(wanted);
        }
        let named = text.split_once(':').and_then(|(name, rest)| {
            Some((cpu.memories.iter().find(|(_, memory)| memory.name == name.trim())?.0, rest))
        });
        let (address, is_code) = self.evaluate(|evaluator| {
            let value =
                evaluator.evaluate(named.map_or(text, |named| named.1)).and_then(|value| evaluator.decayed(value))?;
            Ok((
                evaluator.number(value)? as u64,
                evaluator.types.target(value.of).is_some_and(|target| evaluator.types.is_code(target)),
            ))
        })?;
        let memory = named.map_or(if is_code { cpu.code } else { cpu.data }, |named| named.0);
        Ok(Examination {
            memory,
            address: address & isacc_bits::mask(cpu.memories[memory].address.max(cpu.code_memory().address)) as u64,
            ..wanted
        })
    }

    /// One line of an examination with up to `left` items; how many it has, and the address after them.
    fn examined_line(&mut self, left: u64) -> Outcome<(String, u64, u64)> {
        let (Examination { memory, address, format, width, .. }, cpu) = (self.examined, self.atlas.cpu);
        if format == 'i' {
            let (line, after) = self.instruction_line(address);
            return after
                .map(|after| (line, 1, after))
                .ok_or_else(|| format!("Cannot access memory at address {address:#x}"));
        }
        let name = self.atlas.data_name(address).filter(|_| memory == cpu.data).or(self
            .atlas
            .symbols
            .name(address)
            .filter(|_| memory == cpu.code));
        let mut line = format!("{address:#x}{}:", name.map(|name| format!(" <{name}>")).unwrap_or_default());
        let unit = cpu.memories[memory].unit;
        let units = width.map_or(1, |width| width.div_ceil(unit));
        let items = left.min(if format == 's' { 1 } else { (128 / u64::from(units * unit)).clamp(1, 8) });
        self.evaluate(|evaluator| {
            if format == 's' {
                let (text, length) = evaluator.string(memory, address);
                return Ok((format!("{line}\t{text}"), 1, address.wrapping_add(length)));
            }
            let of = evaluator.types.bits(units * unit, false);
            for item in evaluator.units(memory, address, items * u64::from(units))?.chunks(units as usize) {
                let value = Value { of, site: Site::Known(cpu.join_units(memory, item)) };
                line += &format!("\t{}", evaluator.show(value, Some(if format == 'x' { 'z' } else { format }), false)?);
            }
            Ok((line, items, address.wrapping_add(items * u64::from(units))))
        })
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

    fn registers(&mut self, names: &str) -> Outcome<Vec<String>> {
        let all = self
            .atlas
            .cpu
            .registers
            .values()
            .filter(|register| matches!(register.role, Role::Plain | Role::InMemory(_)));
        let all = Vec::from_iter(all.map(|register| register.name.as_str()).chain(["pc"]));
        let names = if names.is_empty() { all } else { names.split_whitespace().collect() };
        let line = |name: &str| {
            let name = name.trim_start_matches(['$', '%']);
            self.evaluate(|evaluator| {
                let value = evaluator.dollar(name)?;
                let shown = evaluator
                    .show(value, Some('x'), false)
                    .and_then(|hexadecimal| Ok((hexadecimal, evaluator.show(value, None, false)?)));
                Ok(shown.map_or_else(
                    |_| format!("{name:<14} <not saved>"),
                    |(hexadecimal, plain)| format!("{name:<14} {hexadecimal:<18} {plain}"),
                ))
            })
        };
        names.into_iter().map(line).collect()
    }

    pub(super) fn info(&mut self, text: &str) -> Outcome {
        const TOPICS: [&str; 8] =
            ["args", "breakpoints", "locals", "line", "program", "registers", "screen", "watchpoints"];
        let (word, rest) = split(text);
        let topic = TOPICS.into_iter().find(|topic| !word.is_empty() && topic.starts_with(word));
        let text = match topic.ok_or_else(|| format!("\"info\" takes one of: {}.", TOPICS.join(", ")))? {
            topic @ ("args" | "locals") => {
                let variables = self.variables(&self.frame(self.selected)?, topic == "args", false);
                let lines = Vec::from_iter(variables.into_iter().map(|(name, value)| format!("{name} = {value}")));
                if lines.is_empty() { format!("No {topic}.") } else { lines.join("\n") }
            }
            "line" => {
                let address = self.locate(rest)?[0];
                let line = self.atlas.info.line_at(address).ok_or("There is no line information for that.")?;
                let [start, end] =
                    [line.addresses.start, line.addresses.end].map(|address| self.atlas.code_text(address));
                format!("{} starts at {start} and ends at {end}.", self.atlas.place_text(line.place))
            }
            "program" => format!("instructions: {}\ncycles: {}", self.timeline.now(), self.machine().counts().cycles),
            "registers" => self.registers(rest)?.join("\n"),
            "screen" => self.machine().screen().ok_or("The board has no display.")?.text(),
            _ => self.list_points(),
        };
        self.say(text);
        Ok(())
    }
}
