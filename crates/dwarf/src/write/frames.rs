//! Call frame information.

use std::collections::BTreeMap;

use gimli::write::{CallFrameInstruction, CommonInformationEntry, Expression, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Register};
use isacc_cpu::{Cpu, Decoder, RegisterId, Shown};
use isacc_object::{Location, Object, SectionId};
use rayon::prelude::*;

use super::Stretch;
use crate::frames::{Base, Code, Convention, Frames, Home, Origin, Rule};

/// A section's units as if it lay at zero, with its references to itself filled in.
fn units(cpu: &Cpu, object: &Object, id: SectionId) -> Vec<u64> {
    let section = &object.sections[id];
    let mut units = Vec::from_iter(cpu.units_from_bytes(cpu.code, &section.bytes));
    for relocation in section.relocations.iter().filter(|relocation| !relocation.paired) {
        if let Location::In(holder, offset) = object.symbols[relocation.symbol].location
            && let Some(field) = units.get_mut(relocation.offset as usize..).filter(|_| holder == id)
        {
            let value = i128::from(offset) + i128::from(relocation.addend);
            _ = relocation.patch.apply(cpu, cpu.code, field, value, relocation.offset);
        }
    }
    units
}

/// Fills in the frames of functions that are in order of section.
pub fn analyze(cpu: &Cpu, object: &Object, functions: &mut [Stretch]) {
    let (Some(convention), decoder) = (Convention::of(cpu), Decoder::new(cpu)) else { return };
    functions.par_chunk_by_mut(|first, second| first.section == second.section).for_each(|functions| {
        let units = units(cpu, object, functions[0].section);
        functions.par_iter_mut().for_each(|function| {
            let (range, unit) = (function.offsets.clone(), &|address| units.get(address as usize).copied());
            function.frames =
                Some(Frames::of(&convention, &decoder, &Code { entry: range.start, range, is_whole: true, unit }));
        });
    });
}

struct Columns<'a> {
    convention: &'a Convention<'a>,
    return_address: Register,
}

impl Columns<'_> {
    fn of(&self, register: RegisterId) -> Option<Register> {
        self.convention.cpu.dwarf_number(Shown::Register(register)).map(Register)
    }

    fn frame_address(&self, base: Base, offset: i64) -> Option<CallFrameInstruction> {
        let (cpu, words) = (self.convention.cpu, self.convention.registers(base));
        if let [only] = words {
            return Some(CallFrameInstruction::Cfa(self.of(*only)?, offset.try_into().ok()?));
        }
        let (mut sum, mut shift) = (Expression::new(), 0);
        sum.op_consts(offset);
        for &word in words {
            sum.op_breg(self.of(word)?, 0);
            sum.op_constu(shift);
            sum.op(gimli::DW_OP_shl);
            sum.op(gimli::DW_OP_plus);
            shift += u64::from(cpu.registers[word].width);
        }
        Some(CallFrameInstruction::CfaExpression(sum))
    }

    fn home(&self, column: Register, home: Home, frames: &Frames) -> CallFrameInstruction {
        let known = match home {
            Home::Stack(offset) => {
                (offset - frames.popped).try_into().ok().map(|offset| CallFrameInstruction::Offset(column, offset))
            }
            Home::Register(other) => self.of(other).map(|other| CallFrameInstruction::Register(column, other)),
            Home::Lost => None,
        };
        known.unwrap_or(CallFrameInstruction::Undefined(column))
    }

    /// What sets each column that has changed. The frame address goes under `None`.
    fn row(&self, rule: &Rule, frames: &Frames) -> BTreeMap<Option<u16>, CallFrameInstruction> {
        let homes = rule.homes.iter().filter_map(|&(register, home)| Some((self.of(register)?, home)));
        let mut row =
            BTreeMap::from_iter(homes.map(|(column, home)| (Some(column.0), self.home(column, home, frames))));
        let address = rule.base.and_then(|(base, offset)| self.frame_address(base, frames.popped - offset));
        let home = match frames.origin.filter(|_| address.is_some()) {
            Some(Origin::Register(register)) => {
                let moved = rule.homes.iter().find(|home| home.0 == register).map(|home| home.1);
                moved.or((self.of(register) != Some(self.return_address)).then_some(Home::Register(register)))
            }
            Some(Origin::Stack(stored)) if !stored.is_reversed => Some(Home::Stack(stored.offset)),
            _ => Some(Home::Lost),
        };
        row.extend(home.map(|home| (Some(self.return_address.0), self.home(self.return_address, home, frames))));
        row.extend(address.map(|address| (None, address)));
        row
    }
}

pub fn table(cpu: &Cpu, encoding: Encoding, functions: &[Stretch]) -> FrameTable {
    let mut table = FrameTable::default();
    let Some(convention) = Convention::of(cpu) else { return table };
    let unused = cpu.registers.keys().filter_map(|register| cpu.dwarf_number(Shown::Register(register))).max();
    let number = cpu.dwarf_number(Shown::Pc).or_else(|| cpu.dwarf_number(Shown::Register(convention.abi.link?)));
    let return_address = Register(number.unwrap_or(unused.map_or(0, |last| last.saturating_add(1))));
    let columns = Columns { convention: &convention, return_address };
    let mut common = CommonInformationEntry::new(Encoding { version: 3, ..encoding }, 1, -1, return_address);
    columns.frame_address(Base::Stack, convention.popped).into_iter().for_each(|first| common.add_instruction(first));
    let common = table.add_cie(common);
    for function in functions {
        let (Some(frames), start) = (&function.frames, function.offsets.start) else { continue };
        let mut entry = FrameDescriptionEntry::new(function.address(start), (function.offsets.end - start) as u32);
        let mut last = BTreeMap::new();
        for (address, rule) in &frames.rules {
            let row = columns.row(rule, frames);
            let restored =
                last.keys().filter(|column| !row.contains_key(*column)).filter_map(|column: &Option<u16>| *column);
            let changed =
                row.iter().filter(|(column, rule)| last.get(*column) != Some(*rule)).map(|(_, rule)| rule.clone());
            for change in restored.map(|column| CallFrameInstruction::SameValue(Register(column))).chain(changed) {
                entry.add_instruction((address - start) as u32, change);
            }
            last = row;
        }
        table.add_fde(common, entry);
    }
    table
}
