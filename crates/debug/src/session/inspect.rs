//! The commands that look at the frames and values of a stopped program.

use isacc_cpu::Role;
use isacc_dwarf::Variable;

use super::{Debugger, count, formatted, split};
use crate::Outcome;
use crate::expression::{Evaluator, Value};
use crate::stack::{Frame, walk};

/// The most frames that a backtrace lists unless it is given a count.
const MOST_LISTED: u64 = 1000;

impl Debugger<'_> {
    /// Each parameter, or else each local, as its name and value.
    fn variables(&mut self, frame: &Frame, are_parameters: bool, is_brief: bool) -> Vec<(String, String)> {
        let info = &self.atlas.info;
        let scopes = frame.scope.into_iter().flat_map(|scope| info.outwards(scope));
        let all = scopes.flat_map(|scope| &info.scopes[scope].variables);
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
        let wanted = count(text.replace("-full", "").replace("full", "").trim(), MOST_LISTED)? as usize;
        let frames = Vec::from_iter(walk(self.atlas, self.machine()).take(wanted.saturating_add(1)));
        for (number, frame) in frames.iter().take(wanted).enumerate() {
            let heading = self.frame_text(frame);
            self.say(format!("#{number:<2} {heading}"));
            if text.contains("full") {
                for (name, value) in self.variables(frame, false, false) {
                    self.say(format!("        {name} = {value}"));
                }
            }
        }
        if frames.len() > wanted {
            self.say("(More stack frames follow...)");
        }
        Ok(())
    }

    pub(super) fn select(&mut self, number: u64) -> Outcome {
        let frame = self.frame(number as usize)?;
        (self.selected, self.listed) = (number as usize, None);
        let text = self.frame_text(&frame);
        self.say(format!("#{number:<2} {text}"));
        self.show_source(frame.place);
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
            if let Some(display) = display
                && let Ok(text) = self.displayed(display)
            {
                self.say(format!("{}: {text}", index + 1));
            }
        }
    }

    fn registers(&mut self, names: &str) -> Outcome<Vec<String>> {
        let all = self.atlas.cpu.registers.values();
        let all = all.filter(|register| matches!(register.role, Role::Plain | Role::InMemory(_)));
        let all = Vec::from_iter(all.map(|register| register.name.as_str()).chain(["pc"]));
        let names = if names.is_empty() { all } else { names.split_whitespace().collect() };
        let line = |name: &str| {
            let name = name.trim_start_matches(['$', '%']);
            self.evaluate(|evaluator| {
                let value = evaluator.dollar(name)?;
                Ok(match (evaluator.show(value, Some('x'), false), evaluator.show(value, None, false)) {
                    (Ok(hexadecimal), Ok(plain)) => format!("{name:<14} {hexadecimal:<18} {plain}"),
                    _ => format!("{name:<14} <not saved>"),
                })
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
