//! Breakpoints and watchpoints.

use isacc_ir::debug::Type;

use super::{Debugger, Event, Pass, count, split};
use crate::Outcome;
use crate::expression::{Footprint, Site, Value};
use crate::stack::{Activation, Frame, walk};

/// The most units that one watchpoint covers.
const LARGEST_WATCHED: u64 = 1 << 16;
/// A watched frame is looked for among this many.
const MOST_FRAMES: usize = 10_000;

pub(super) struct Point {
    number: u32,
    /// As the user wrote it.
    text: String,
    kind: Kind,
    condition: Option<String>,
    is_enabled: bool,
    hits: u64,
    ignored: u64,
}

enum Kind {
    Break { addresses: Vec<u64>, is_temporary: bool },
    Watch(Box<Watch>),
}

#[derive(Clone)]
enum Subject {
    Expression(String),
    /// Stays where it is, whatever becomes of the expression that named it.
    Fixed(Value),
}

struct Watch {
    subject: Subject,
    frame: Frame,
    /// If it needs its frame: the caller, whose return ends it.
    end: Option<Activation>,
    reading: Reading,
}

struct Reading {
    shown: String,
    /// All of an aggregate, which may be more than is shown.
    units: Vec<u64>,
    footprint: Footprint,
}

/// What precedes `if`, and what follows it.
fn conditional(text: &str) -> (&str, Option<&str>) {
    let is_keyword = |&(at, _): &(usize, &str)| {
        (at == 0 || text[..at].ends_with(char::is_whitespace)) && text[at + 2..].starts_with([' ', '\t', '('])
    };
    text.match_indices("if")
        .find(is_keyword)
        .map_or((text, None), |(at, _)| (text[..at].trim(), Some(text[at + 2..].trim())))
}

impl Debugger<'_> {
    fn add(&mut self, text: &str, kind: Kind, condition: Option<&str>) -> Outcome<u32> {
        let number = self.last_number + 1;
        let point = Point { number, text: text.into(), kind, condition: None, is_enabled: true, hits: 0, ignored: 0 };
        let condition = self.checked(&point, condition)?;
        self.points.push(Point { condition, ..point });
        self.last_number = number;
        Ok(number)
    }

    /// A condition, if it makes sense where it will be tested.
    fn checked(&mut self, point: &Point, condition: Option<&str>) -> Outcome<Option<String>> {
        let Some(condition) = condition else { return Ok(None) };
        let frame = match &point.kind {
            Kind::Break { addresses, .. } => Activation::at(addresses[0]).frames(self.atlas, None).swap_remove(0),
            Kind::Watch(watch) => watch.frame.clone(),
        };
        self.inspect(&frame, |evaluator| evaluator.type_of(condition)).0.map(|_| Some(condition.into()))
    }

    pub(crate) fn break_at(&mut self, address: u64) -> Outcome<u32> {
        self.add("", Kind::Break { addresses: vec![address], is_temporary: false }, None)
    }

    pub(super) fn add_break(&mut self, text: &str, is_temporary: bool) -> Outcome {
        let (location, condition) = conditional(text);
        let addresses = self.locate(location)?;
        let (first, count) = (addresses[0], addresses.len());
        let number = self.add(location, Kind::Break { addresses, is_temporary }, condition)?;
        let place = self
            .atlas
            .place(first)
            .map(|place| format!(": file {}, line {}", self.atlas.info.path(place).display(), place.line));
        let more = if count > 1 { format!(" ({count} locations)") } else { String::new() };
        self.say(format!("{} {number} at {first:#x}{}.{more}", title(is_temporary), place.unwrap_or_default()));
        Ok(())
    }

    fn read(&mut self, subject: &Subject, frame: &Frame) -> (Outcome, Reading) {
        let (result, footprint) = self.inspect(frame, |evaluator| {
            let value = match subject {
                Subject::Expression(text) => evaluator.evaluate(text)?,
                Subject::Fixed(value) => *value,
            };
            let units = match (evaluator.types.plain(value.of), value.site, evaluator.types.size(value.of)) {
                (_, Site::Lost, _) => return Err("The value has been optimized out.".into()),
                (_, _, size) if size > LARGEST_WATCHED => {
                    return Err(format!("At most {LARGEST_WATCHED} units can be watched at once."));
                }
                (Type::Array { .. } | Type::Record { .. }, Site::Memory(address), size) => {
                    evaluator.units(evaluator.atlas.cpu.data, address, size)?
                }
                _ => Vec::new(),
            };
            Ok((evaluator.show(value, None, false)?, units))
        });
        let (shown, units) = result.clone().unwrap_or_else(|_| ("<unreadable>".into(), Vec::new()));
        (result.map(drop), Reading { shown, units, footprint })
    }

    fn watch(&mut self, text: &str, subject: Subject, condition: Option<&str>) -> Outcome<u32> {
        let frame = self.frame(self.selected)?;
        let (outcome, reading) = self.read(&subject, &frame);
        if reading.footprint.memory.is_empty() && !reading.footprint.reads_registers {
            return Err(outcome.err().unwrap_or_else(|| format!("Cannot watch constant value `{text}'.")));
        }
        let end = frame.activation.caller(self.atlas, self.machine()).filter(|_| reading.footprint.reads_frame);
        self.add(text, Kind::Watch(Box::new(Watch { subject, frame, end, reading })), condition)
    }

    pub(crate) fn watch_units(&mut self, address: u64, count: u64) -> Outcome<u32> {
        let element = self.types.basic(&["unsigned", "char"]);
        let of = self.types.intern(Type::Array { element, length: Some(count) });
        self.watch("", Subject::Fixed(Value { of, site: Site::Memory(address) }), None)
    }

    pub(super) fn add_watch(&mut self, text: &str) -> Outcome {
        let ((text, condition), frame) = (conditional(text), self.frame(self.selected)?);
        let subject = if let ("-l" | "-location", rest) = split(text) {
            let value = self.inspect(&frame, |evaluator| evaluator.evaluate(rest)).0?;
            if matches!(value.site, Site::Register(_) | Site::Pc) {
                return Err("The value is not in memory, so it has no address.".into());
            }
            Subject::Fixed(value)
        } else {
            self.inspect(&frame, |evaluator| evaluator.type_of(text)).0?;
            Subject::Expression(text.into())
        };
        let number = self.watch(text, subject, condition)?;
        self.say(format!("Watchpoint {number}: {text}"));
        Ok(())
    }

    fn index_of(&self, number: &str) -> Outcome<usize> {
        let number = count(number, 0)?;
        self.points
            .iter()
            .position(|point| u64::from(point.number) == number)
            .ok_or_else(|| format!("No breakpoint number {number}."))
    }

    /// No number means all.
    fn indices_of(&self, numbers: &str) -> Outcome<Vec<usize>> {
        if numbers.is_empty() {
            Ok((0..self.points.len()).collect())
        } else {
            numbers.split_whitespace().map(|number| self.index_of(number)).collect()
        }
    }

    pub(crate) fn delete(&mut self, numbers: &str) -> Outcome {
        let doomed = Vec::from_iter(self.indices_of(numbers)?.into_iter().map(|index| self.points[index].number));
        self.points.retain(|point| !doomed.contains(&point.number));
        Ok(())
    }

    pub(super) fn enable(&mut self, numbers: &str, is_enabled: bool) -> Outcome {
        self.indices_of(numbers)?.into_iter().for_each(|index| self.points[index].is_enabled = is_enabled);
        self.refresh_watches();
        Ok(())
    }

    pub(super) fn set_condition(&mut self, text: &str) -> Outcome {
        let (number, condition) = split(text);
        let index = self.index_of(number)?;
        let mut point = self.points.remove(index);
        let outcome = self
            .checked(&point, Some(condition).filter(|text| !text.is_empty()))
            .map(|checked| point.condition = checked);
        self.points.insert(index, point);
        outcome
    }

    pub(super) fn set_ignored(&mut self, text: &str) -> Outcome {
        let (number, times) = split(text);
        let index = self.index_of(number)?;
        self.points[index].ignored = count(times, 0)?;
        Ok(())
    }

    fn point_line(&self, point: &Point) -> String {
        let what = match &point.kind {
            Kind::Break { addresses, is_temporary } => {
                let place = self.atlas.place(addresses[0]).map(|place| format!(" at {}", self.atlas.place_text(place)));
                format!("{} {}{}", title(*is_temporary), self.atlas.code_text(addresses[0]), place.unwrap_or_default())
            }
            Kind::Watch(_) => format!("Watchpoint {}", point.text),
        };
        let condition = point.condition.as_ref().map(|condition| format!(" if {condition}")).unwrap_or_default();
        let state = if point.is_enabled { "" } else { "; disabled" };
        format!("{:<4}{what}{condition}; hits: {}{state}", point.number, point.hits)
    }

    pub(super) fn list_points(&self) -> String {
        let lines = Vec::from_iter(self.points.iter().map(|point| self.point_line(point)));
        if lines.is_empty() { "No breakpoints or watchpoints.".into() } else { lines.join("\n") }
    }

    fn watches(&self) -> impl Iterator<Item = &Watch> {
        self.points
            .iter()
            .filter(|point| point.is_enabled)
            .filter_map(|point| if let Kind::Watch(watch) = &point.kind { Some(&**watch) } else { None })
    }

    /// Tells the machine where to pause, and gives whether it may then run freely.
    pub(super) fn arm(&mut self, others: &[u64]) -> bool {
        let own = self.points.iter().filter(|point| point.is_enabled).flat_map(|point| match &point.kind {
            Kind::Break { addresses, .. } => addresses.clone(),
            Kind::Watch(watch) => Vec::from_iter(watch.end.as_ref().map(|caller| caller.pc)),
        });
        let addresses = Vec::from_iter(own.chain(others.iter().copied()));
        let memory = Vec::from_iter(self.watches().flat_map(|watch| watch.reading.footprint.memory.iter().copied()));
        self.timeline.machine.set_breakpoints(addresses);
        self.timeline.machine.set_watched(&memory);
        self.watches().all(|watch| !watch.reading.footprint.reads_registers)
    }

    /// Reads a watchpoint afresh, and gives its old and new value if they differ while its frame is there.
    fn change(&mut self, index: usize) -> Option<(String, String)> {
        let Kind::Watch(watch) = &self.points[index].kind else { return None };
        let (subject, mut frame) = (watch.subject.clone(), watch.frame.clone());
        let Footprint { reads_frame: needs_frame, reads_registers, .. } = watch.reading.footprint;
        if reads_registers && !needs_frame {
            frame.activation = Activation::innermost(self.machine());
        }
        let new = self.read(&subject, &frame).1;
        let Kind::Watch(watch) = &mut self.points[index].kind else { return None };
        let old = std::mem::replace(&mut watch.reading, new);
        let change = ((&old.shown, &old.units) != (&watch.reading.shown, &watch.reading.units))
            .then(|| (old.shown, watch.reading.shown.clone()))?;
        let is_own =
            |other: Frame| (other.address, other.function(self.atlas)) == (frame.address, frame.function(self.atlas));
        (!needs_frame || walk(self.atlas, self.machine()).take(MOST_FRAMES).any(is_own)).then_some(change)
    }

    pub(super) fn refresh_watches(&mut self) {
        (0..self.points.len()).for_each(|index| _ = self.change(index));
    }

    /// A new run has none of the old frames.
    pub(super) fn forget_frames(&mut self) {
        self.points.retain(|point| !matches!(&point.kind, Kind::Watch(watch) if watch.reading.footprint.reads_frame));
        self.refresh_watches();
    }

    /// A condition that cannot be evaluated stops the program, so that the user sees where.
    fn is_met(&mut self, index: usize) -> bool {
        let (point, innermost) = (&self.points[index], || self.frame(0).ok());
        let Some(condition) = point.condition.clone() else { return true };
        let frame = if let Kind::Watch(watch) = &point.kind { Some(watch.frame.clone()) } else { innermost() };
        let test = |frame| {
            self.inspect(&frame, |evaluator| evaluator.evaluate(&condition).and_then(|value| evaluator.is_true(value)))
                .0
        };
        frame.map(test).is_none_or(|holds| holds != Ok(false))
    }

    /// The reason to stop here, if there is one. When the past is run again, no point is used up.
    pub(super) fn check_points(&mut self, pass: Pass) -> Option<Event> {
        let counts = pass == Pass::First;
        let (pc, mut found, mut spent) = (self.machine().pc(), None, Vec::new());
        for index in 0..self.points.len() {
            let Point { number, is_enabled: true, .. } = self.points[index] else { continue };
            let event = match &self.points[index].kind {
                Kind::Break { addresses, is_temporary } => {
                    addresses.contains(&pc).then(|| Event::Break { number, title: title(*is_temporary) })
                }
                Kind::Watch(watch)
                    if counts && watch.end.as_ref().is_some_and(|caller| self.has_returned_to(caller)) =>
                {
                    spent.push(number);
                    found = found.or(Some(Event::Left(number)));
                    continue;
                }
                Kind::Watch(_) => {
                    let text = self.points[index].text.clone();
                    self.change(index).map(|(old, new)| Event::Change { number, text, old, new })
                }
            };
            let Some(event) = event.filter(|_| self.is_met(index)) else { continue };
            let point = &mut self.points[index];
            point.hits += u64::from(counts);
            if counts && point.ignored > 0 {
                point.ignored -= 1;
                continue;
            }
            spent.extend((counts && matches!(point.kind, Kind::Break { is_temporary: true, .. })).then_some(number));
            found = found.or(Some(event));
        }
        self.points.retain(|point| !spent.contains(&point.number));
        found
    }
}

fn title(is_temporary: bool) -> &'static str {
    if is_temporary { "Temporary breakpoint" } else { "Breakpoint" }
}
