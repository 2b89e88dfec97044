//! Reading the lines of a trace.

use std::collections::BTreeMap;

use isacc_cpu::{Cpu, MemoryId, RegisterId, Role};
use isacc_source::{Diagnostic, File, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub type Cell = (MemoryId, u64);

/// `None` stands for a value with an `x` or a `z` in it.
pub struct Line<'a> {
    pub span: Span,
    pub pc: (Option<u64>, &'a str),
    pub registers: Vec<(RegisterId, Option<u64>, &'a str)>,
    pub stores: BTreeMap<Cell, Option<u64>>,
    pub cycles: Option<u64>,
}

pub struct Reader<'a> {
    cpu: &'a Cpu,
    trace: &'a File,
    names: FxHashMap<&'a str, RegisterId>,
}

fn digits(text: &str) -> String {
    text.strip_prefix("0x").unwrap_or(text).replace('_', "")
}

impl<'a> Reader<'a> {
    pub fn new(cpu: &'a Cpu, trace: &'a File) -> Reader<'a> {
        let singles = cpu.registers.iter().map(|(id, register)| (register.name.as_str(), id));
        let members = cpu.files.values().flat_map(|file| &file.members);
        let aliases = members.flat_map(|member| member.names.iter().map(|name| (name.as_str(), member.register)));
        let names =
            singles.chain(aliases).flat_map(|(name, id)| [(name.trim_start_matches(['%', '$']), id), (name, id)]);
        Reader { cpu, trace, names: names.collect() }
    }

    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.trace.text.as_ptr().addr();
        Span::new(self.trace.id, start, start + part.len())
    }

    fn number(&self, text: &str) -> Result<Option<u128>, Diagnostic> {
        let digits = digits(text);
        let is_unknown =
            !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_hexdigit() || "xXzZuU-".contains(digit));
        match u128::from_str_radix(&digits, 16) {
            Ok(value) => Ok(Some(value)),
            Err(_) if is_unknown && !digits.chars().all(|digit| digit.is_ascii_hexdigit()) => Ok(None),
            Err(_) => Err(Diagnostic::error(self.span(text), format!("`{text}` is not a hexadecimal number"))),
        }
    }

    fn store(&self, line: &mut Line, name: &str, address: &str, value: &str) -> Result<(), Diagnostic> {
        let (cpu, error) = (self.cpu, |part: &str, message| Diagnostic::error(self.span(part), message));
        let (id, memory) = cpu.memories.iter().find(|(_, memory)| memory.name == name).ok_or_else(|| {
            let known = cpu.memories.values().map(|memory| memory.name.as_str());
            error(name, format!("`{}` has no memory `{name}`", cpu.name)).suggest(name, known)
        })?;
        let start =
            self.number(address)?.ok_or_else(|| error(address, "the hardware stores to an unknown address".into()))?;
        let (bits, count) = (self.number(value)?, (4 * digits(value).len().min(32) as u32 / memory.unit).max(1));
        if bits.is_some_and(|bits| bits.unbounded_shr(count * memory.unit) != 0) {
            return Err(error(value, format!("`{value}` is not a whole number of units of {} bits", memory.unit)));
        }
        for (unit, offset) in cpu.split_units(id, bits.unwrap_or(0), count * memory.unit).zip(0..) {
            line.stores.insert((id, (start.wrapping_add(offset) % memory.size) as u64), bits.map(|_| unit));
        }
        Ok(())
    }

    fn line(&self, text: &'a str) -> Result<Line<'a>, Diagnostic> {
        let mut line = Line {
            span: self.span(text),
            pc: (None, ""),
            registers: Vec::new(),
            stores: BTreeMap::new(),
            cycles: None,
        };
        let narrow = |value: Option<u128>| value.and_then(|value| u64::try_from(value).ok());
        for (index, word) in text.split_whitespace().enumerate() {
            let error = |message: String| Diagnostic::error(self.span(word), message);
            let (name, value) =
                word.split_once('=').ok_or_else(|| error(format!("expected `NAME=VALUE`, found `{word}`")))?;
            if index == 0 {
                line.pc = (narrow(self.number(value)?), value);
            } else if let Some(&register) = self.names.get(name) {
                line.registers.push((register, narrow(self.number(value)?), value));
            } else if let Some((memory, address)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) {
                self.store(&mut line, memory, address, value)?;
            } else if name == "cycles" {
                line.cycles = Some(value.parse().map_err(|_| error("cycles are counted in decimal".into()))?);
            } else {
                let known = self.names.keys().copied().sorted();
                return Err(error(format!("`{}` has no register `{name}`", self.cpu.name)).suggest(name, known));
            }
        }
        // A write that is dropped may still be printed, and the counter has a field of its own.
        line.registers.retain(|written| matches!(self.cpu.registers[written.0].role, Role::Plain | Role::InMemory(_)));
        Ok(line)
    }

    /// Whatever else the bench printed is passed over.
    pub fn lines(&self) -> impl Iterator<Item = Result<Line<'a>, Diagnostic>> {
        let lines = self.trace.text.lines().map(str::trim);
        lines.filter(|text| text.starts_with("pc=")).map(|text| self.line(text))
    }
}
