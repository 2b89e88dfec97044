//! A debugging session: the table of commands, and what they share.

mod backward;
mod examine;
mod forward;
mod inspect;
mod points;
mod source;

use std::path::Path;
use std::sync::atomic::AtomicBool;

use isacc_dwarf::Place;
use isacc_emu::{Host, Machine, Stop};
use isacc_source::Sources;

use crate::expression::{Evaluator, Footprint, Table, Value};
use crate::stack::{Frame, walk};
use crate::timeline::{Start, Timeline};
use crate::{Atlas, Outcome};
use examine::Examination;
pub(crate) use forward::Event;
use forward::Pace;
use points::Point;

/// What a session works with.
pub struct Setting<'a> {
    pub atlas: &'a Atlas<'a>,
    pub sources: &'a Sources,
    /// Gives the machine at reset with the program loaded, the same each time.
    pub start: Start<'a>,
    /// Takes the debugger's output as well as the program's.
    pub host: &'a mut dyn Host,
    /// Whether a source file is part of the library, which `step` does not enter.
    pub is_library: fn(&Path) -> bool,
    /// Setting this stops a command that is running.
    pub is_interrupted: &'a AtomicBool,
    /// The count of instructions at which the program is stopped.
    pub limit: u64,
}

pub struct Debugger<'a> {
    pub(crate) atlas: &'a Atlas<'a>,
    pub(crate) timeline: Timeline<'a>,
    sources: &'a Sources,
    is_library: fn(&Path) -> bool,
    is_interrupted: &'a AtomicBool,
    limit: u64,
    types: Table<'a>,
    points: Vec<Point>,
    last_number: u32,
    /// The number of the frame that commands look at.
    selected: usize,
    history: Vec<Value>,
    displays: Vec<Option<String>>,
    /// What an empty line does.
    again: String,
    /// Where `list` and `x` go on from.
    listed: Option<Place>,
    examined: Examination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Quit,
}

/// Whether the program is running on, or its past is being searched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    First,
    Again,
}

struct Command {
    /// The full name first, and then the short ones that need not be unique beginnings of it.
    names: &'static [&'static str],
    help: &'static str,
    run: fn(&mut Debugger, &str) -> Outcome,
}

macro_rules! commands {
    ($($($name:literal)+ : $help:literal => $run:expr,)*) => { &[$(Command { names: &[$($name),+], help: $help, run: $run }),*] };
}

const COMMANDS: &[Command] = commands! {
    "break" "b" "br": "[LOCATION] [if CONDITION]: stops at a [FILE:]FUNCTION, [FILE:]LINE or *ADDRESS" => |own, text| own.add_break(text, false),
    "tbreak": "LOCATION: the same, once" => |own, text| own.add_break(text, true),
    "watch": "[-l] EXPRESSION [if CONDITION]: stops when its value changes; -l fixes its place" => |own, text| own.add_watch(text),
    "condition": "NUMBER [CONDITION]: sets or removes a breakpoint's condition" => |own, text| own.set_condition(text),
    "ignore": "NUMBER COUNT: passes a breakpoint so many times" => |own, text| own.set_ignored(text),
    "delete" "d": "[NUMBER...]: removes breakpoints and watchpoints" => |own, text| own.delete(text),
    "disable" "dis": "[NUMBER...]: turns them off" => |own, text| own.enable(text, false),
    "enable": "[NUMBER...]: turns them on" => |own, text| own.enable(text, true),
    "run" "r": "starts again from reset" => |own, text| own.restart(text).and_then(|()| own.resume("")),
    "start": "starts again, and stops in main" => |own, text| own.restart(text).and_then(|()| own.advance_to("main")),
    "starti": "starts again, and stops at once" => |own, text| own.restart(text).and_then(|()| own.report(Event::Arrived, None, true)),
    "continue" "c": "[COUNT]: runs on" => |own, text| own.resume(text),
    "step" "s": "[COUNT]: runs to the next line, into calls" => |own, text| own.step(text, Pace::LINE),
    "next" "n": "[COUNT]: runs to the next line, over calls" => |own, text| own.step(text, Pace::LINE.over()),
    "stepi" "si": "[COUNT]: runs one instruction" => |own, text| own.step(text, Pace::INSTRUCTION),
    "nexti" "ni": "[COUNT]: runs one instruction, or one call" => |own, text| own.step(text, Pace::INSTRUCTION.over()),
    "finish": "runs until the selected frame returns" => |own, _| own.finish(),
    "advance" "until" "u": "LOCATION: runs to there" => |own, text| own.advance_to(text),
    "reverse-step" "rs": "[COUNT]: step, backwards" => |own, text| own.step_back(text, Pace::LINE),
    "reverse-next" "rn": "[COUNT]: next, backwards" => |own, text| own.step_back(text, Pace::LINE.over()),
    "reverse-stepi" "rsi": "[COUNT]: stepi, backwards" => |own, text| own.step_back(text, Pace::INSTRUCTION),
    "reverse-nexti" "rni": "[COUNT]: nexti, backwards" => |own, text| own.step_back(text, Pace::INSTRUCTION.over()),
    "reverse-finish": "goes back to the call of this function" => |own, _| own.finish_back(),
    "reverse-continue" "rc": "goes back to the last breakpoint or watched change" => |own, _| own.resume_back().and_then(|event| own.report(event, None, false)),
    "record": "does nothing, since every run can go backwards" => |_, _| Ok(()),
    "backtrace" "bt" "where": "[COUNT] [full]: lists the frames" => |own, text| own.backtrace(text),
    "frame" "f": "[NUMBER]: selects a frame" => |own, text| own.select(count(text, own.selected as u64)?),
    "up": "[COUNT]: selects the caller" => |own, text| own.select(count(text, 1)?.saturating_add(own.selected as u64)),
    "down": "[COUNT]: selects the callee" => |own, text| own.select((own.selected as u64).checked_sub(count(text, 1)?).ok_or("There is no such frame.")?),
    "print" "p": "[/FORMAT] EXPRESSION: shows a value; the formats are x z d u o t c a" => |own, text| own.print(text),
    "set": "[variable] ASSIGNMENT: changes a variable, a register or memory" => |own, text| own.set(text),
    "display": "[/FORMAT] EXPRESSION: prints it at every stop" => |own, text| own.display(text),
    "undisplay": "[NUMBER]: ends that" => |own, text| own.undisplay(text),
    "whatis": "EXPRESSION or TYPE: names a type" => |own, text| own.describe_type(text, false),
    "ptype": "EXPRESSION or TYPE: spells it out" => |own, text| own.describe_type(text, true),
    "x": "[/COUNT FORMAT SIZE] [MEMORY:]ADDRESS: shows memory; also as floats (f), strings (s) or instructions (i)" => |own, text| own.examine(text),
    "disassemble": "[ADDRESS [, END]]: shows the instructions of a function or a range" => |own, text| own.disassemble(text),
    "list" "l": "[LOCATION]: shows source" => |own, text| own.list(text),
    "info" "i": "args, breakpoints, locals, registers [NAME...], line [LOCATION], program or screen" => |own, text| own.info(text),
    "echo": "TEXT: prints it; \\n ends a line" => |own, text| { own.timeline.say(&text.replace("\\n", "\n")); Ok(()) },
    "help" "h": "[COMMAND]: lists the commands" => |own, text| own.help(text),
    "quit" "q" "exit": "leaves the debugger" => |_, _| Ok(()),
};

/// An empty line repeats these.
const REPEATED: [&str; 5] = ["continue", "step", "next", "finish", "reverse"];

pub fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.names[0])
}

fn find(word: &str) -> Outcome<&'static Command> {
    let begun = Vec::from_iter(COMMANDS.iter().filter(|command| command.names[0].starts_with(word)));
    match (COMMANDS.iter().find(|command| command.names.contains(&word)), &begun[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => Err(format!("Undefined command: \"{word}\". Try \"help\".")),
        (None, _) => Err(format!(
            "Ambiguous command \"{word}\": {}.",
            Vec::from_iter(begun.iter().map(|command| command.names[0])).join(", ")
        )),
    }
}

fn count(text: &str, default: u64) -> Outcome<u64> {
    if text.is_empty() { Ok(default) } else { text.parse().map_err(|_| format!("\"{text}\" is not a count.")) }
}

/// The first word, and the rest.
fn split(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// What follows a `/`, and the rest.
fn formatted(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), split)
}

impl<'a> Debugger<'a> {
    pub fn new(setting: Setting<'a>) -> Outcome<Debugger<'a>> {
        let Setting { atlas, sources, start, host, is_library, is_interrupted, limit } = setting;
        Ok(Debugger {
            atlas,
            timeline: Timeline::new(atlas, start, host)?,
            sources,
            is_library,
            is_interrupted,
            limit,
            types: Table::new(atlas.cpu, &atlas.info),
            points: Vec::new(),
            last_number: 0,
            selected: 0,
            history: Vec::new(),
            displays: Vec::new(),
            again: String::new(),
            listed: None,
            examined: Examination::new(atlas.cpu),
        })
    }

    pub fn machine(&self) -> &Machine<'a> {
        &self.timeline.machine
    }

    /// Why the program has ended, if it has.
    pub fn ending(&self) -> Option<Stop> {
        self.timeline.ending
    }

    /// Runs one command. An empty line repeats the last, if that moved through the program or a listing.
    pub fn execute(&mut self, line: &str) -> Outcome<Flow> {
        let again = std::mem::take(&mut self.again);
        let line = if line.trim().is_empty() { &again } else { line.trim() };
        if line.is_empty() || line.starts_with('#') {
            return Ok(Flow::Continue);
        }
        let length = line.find(|letter: char| !letter.is_alphabetic() && letter != '-').unwrap_or(line.len());
        let (word, rest) = if length == 0 { split(line) } else { line.split_at(length) };
        let command = find(word)?;
        match command.names[0] {
            "quit" => return Ok(Flow::Quit),
            name @ ("list" | "x") => self.again = name.into(),
            name if REPEATED.iter().any(|stem| name.starts_with(stem)) => self.again = line.into(),
            _ => {}
        }
        self.is_interrupted.store(false, std::sync::atomic::Ordering::Relaxed);
        (command.run)(self, rest.trim()).map(|()| Flow::Continue)
    }

    fn say(&mut self, line: impl AsRef<str>) {
        self.timeline.say(&format!("{}\n", line.as_ref()));
    }

    fn help(&mut self, word: &str) -> Outcome {
        let commands = if word.is_empty() { COMMANDS } else { std::slice::from_ref(find(word)?) };
        commands.iter().for_each(|command| self.say(format!("{:<22}{}", command.names.join(", "), command.help)));
        Ok(())
    }

    fn frame(&self, number: usize) -> Outcome<Frame> {
        walk(self.atlas, self.machine()).nth(number).ok_or_else(|| "There is no such frame.".into())
    }

    /// Lets `work` evaluate in a frame, and gives what that depended on. Assignments are not carried out.
    fn inspect<T>(
        &mut self,
        frame: &Frame,
        work: impl FnOnce(&mut Evaluator) -> Outcome<T>,
    ) -> (Outcome<T>, Footprint) {
        let (atlas, machine, types, history) = (self.atlas, &self.timeline.machine, &mut self.types, &self.history);
        let mut evaluator =
            Evaluator { atlas, machine, types, frame, history, is_dead: false, footprint: Footprint::default() };
        (work(&mut evaluator), evaluator.footprint)
    }

    /// The same in the selected frame, with its assignments.
    fn evaluate<T>(&mut self, work: impl FnOnce(&mut Evaluator) -> Outcome<T>) -> Outcome<T> {
        let (result, footprint) = self.inspect(&self.frame(self.selected)?, work);
        let result = result?;
        if !footprint.edits.is_empty() {
            footprint.edits.into_iter().try_for_each(|edit| self.timeline.edit(edit))?;
            self.refresh_watches();
        }
        Ok(result)
    }

    fn address(&mut self, text: &str) -> Outcome<u64> {
        self.evaluate(|evaluator| {
            evaluator.evaluate(text).and_then(|value| evaluator.number(value)).map(|number| number as u64)
        })
    }
}
