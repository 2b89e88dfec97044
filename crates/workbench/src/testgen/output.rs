//! A finished program, its listing, and what its user needs to know.

use std::fmt::Write;

use isacc_cpu::Instruction;
use isacc_object::{Binding, PlacedSection, PlacedSymbol, Program, SectionKind, SymbolKind};
use itertools::Itertools;

use super::model::Class;
use super::order::{Group, Record};
use super::writer::Writer;
use crate::facts::{self, Spot, hexadecimal};

impl Writer<'_> {
    pub fn summary(&self, groups: &[Group], record: &Record, is_whole: bool) -> String {
        let tested = groups.iter().filter(|group| record.tested.contains(&group.rule)).count();
        let (cases, total, units) = (record.cases, groups.len(), self.code.len());
        let mut text = format!(
            "{cases} tests of {tested} of {total} instructions, in {units} units of `{}`.\n",
            self.cpu.code_memory().name
        );
        let reason = |group: &Group| match &group.variants[..] {
            [] => "they have no effect",
            all if all.iter().all(|variant| variant.traps || variant.halts) => "they trap or halt",
            _ if !is_whole => "the board has no room; choose fewer with --only",
            all if all.iter().all(|variant| variant.uses_memory()) => "they reach none of the board's RAM",
            _ => "no operands were found that let the program go on",
        };
        let missed = groups.iter().filter(|group| !record.tested.contains(&group.rule));
        for (reason, groups) in &missed.sorted_by_key(|group| reason(group)).chunk_by(|group| reason(group)) {
            let is_shared = |name: &String| {
                self.cpu.instructions().filter(|&rule| facts::name(self.cpu, rule) == *name).count() > 1
            };
            let mut names = groups.map(|group| {
                if is_shared(&group.name) {
                    format!("`{}`", facts::syntax(self.cpu, group.rule))
                } else {
                    group.name.clone()
                }
            });
            let _ = writeln!(text, "Not tested, as {reason}: {}.", names.join(", "));
        }
        let is_written =
            |register| self.variants.iter().any(|variant| variant.writes.contains(&Spot::Register(register)));
        let unchecked = self.cpu.registers.iter().filter(|&(id, _)| {
            self.is_plain(id) && is_written(id) && !self.tools.observers.contains_key(&Class::Register(id))
        });
        let unchecked = unchecked.map(|(_, register)| &register.name).join(", ");
        if !unchecked.is_empty() {
            let _ = writeln!(
                text,
                "No instruction shows the values of {unchecked}; `isacc compare` checks them in a trace."
            );
        }
        let passed = record.passed;
        let _ = match self.failure {
            Some(_) if record.prints => {
                writeln!(text, "The program prints each mnemonic before its tests, and then PASS, or FAIL.")
            }
            _ => writeln!(
                text,
                "It has passed if it stops at {passed:#x}. Anywhere else, --listing names the test that failed."
            ),
        };
        text
    }

    pub fn listing(&self, labels: &[(u64, String)]) -> String {
        let (mut text, mut labels) = (String::new(), labels.iter().peekable());
        for (address, instruction) in self.lines.iter().sorted_by_key(|line: &&(u64, Instruction)| line.0) {
            while let Some((_, name)) = labels.next_if(|label| label.0 <= *address) {
                let _ = writeln!(text, "{name}:");
            }
            let address = hexadecimal(*address, self.cpu.code_memory().address);
            let _ = writeln!(text, "  {address}  {}", self.cpu.print(instruction, |_, _| None));
        }
        text
    }

    pub fn program(&self, labels: &[(u64, String)]) -> Program {
        let (memory, address, size, mut bytes) = (self.cpu.code, self.layout.reset, self.code.len() as u64, Vec::new());
        self.cpu.units_to_bytes(memory, &self.code, &mut bytes);
        let (name, kind) = (".text".into(), SectionKind::Code);
        let section = PlacedSection {
            name,
            kind,
            memory,
            address,
            load_address: address,
            alignment: 1,
            size,
            bytes,
            lines: Vec::new(),
        };
        let symbol = |(address, name): &(u64, String)| PlacedSymbol {
            name: name.clone(),
            binding: Binding::Local,
            kind: SymbolKind::Unknown,
            section: Some(0),
            address: *address,
            size: 0,
        };
        Program {
            entry: address,
            sections: vec![section],
            symbols: labels.iter().map(symbol).collect(),
            ..Program::default()
        }
    }
}
