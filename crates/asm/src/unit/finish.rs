//! Makes the object once layout is done: each fixup becomes bits, relocations or both.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_bits::Width;
use isacc_cpu::{
    Arithmetic, Elf, ExpressionKind, Formula, Instruction, OperandId, OperandKind, Patch, RelocationKind, Rule,
    Statement, Units,
};
use isacc_object::{Binding, Location, Object, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::patches::Patches;
use super::{Unit, fitted};
use crate::Outcome;
use crate::model::expression::{Expression, NameId, Operand, Operation};
use crate::model::fit::Problem;
use crate::model::section::Fixup;
use crate::model::step::Step;
use crate::model::symbols::{Definition, Entry, Place};
use crate::model::value::{Base, Obstacle, Relocatable, Target};

impl Unit<'_> {
    /// `None` after an error, which is among the unit's diagnostics.
    pub fn finish(&mut self, name: String) -> Option<Object> {
        if let Err(error) = self.close() {
            self.report(error);
        }
        if self.has_errors() {
            return None;
        }
        let mut all_fixups = Vec::new();
        for section in self.sections.values_mut() {
            let mut fixups = std::mem::take(&mut section.fixups);
            fixups.sort_by_cached_key(|(place, _)| section.offset(*place));
            all_fixups.push(fixups);
        }
        let mut writer = Writer::new(self);
        writer.list_symbols();
        writer.list_marks();
        let sections = writer.unit.sections.keys().zip(&all_fixups).collect::<Vec<_>>();
        let sections = sections.into_iter().map(|(id, fixups)| writer.section(id, fixups)).collect();
        let object = Object { name, sections, symbols: writer.symbols };
        (!self.has_errors()).then_some(object)
    }

    fn close(&mut self) -> Outcome {
        self.mark_line(Span::NONE);
        self.flush_literals()?;
        for id in self.sections.keys().collect::<Vec<_>>() {
            self.current = id;
            self.mark_line(Span::NONE);
            self.flush_literals()?;
            if self.cpu.syntax.pads_sections {
                let alignment = self.draft().alignment;
                self.align(alignment, None, alignment, Span::NONE)?;
            }
        }
        if self.has_errors() { Ok(()) } else { self.lay_out() }
    }
}

struct Writer<'a, 'b> {
    unit: &'b mut Unit<'a>,
    patches: Patches<'a>,
    symbols: PrimaryMap<SymbolId, Symbol>,
    listed: SecondaryMap<NameId, Option<SymbolId>>,
    /// Symbols made for relocations: of a section's start, of a paired instruction, and of address zero.
    made: FxHashMap<Option<(SectionId, Option<u64>)>, SymbolId>,
    relocations: Vec<Relocation>,
}

fn blocked(span: Span) -> impl Fn(Obstacle) -> Diagnostic {
    move |obstacle| Problem::Obstacle(obstacle, span).diagnostic()
}

fn jumps(rule: &Rule) -> bool {
    let mut statements = rule.effect.iter().flat_map(|effect| &effect.statements);
    statements.any(|statement| matches!(statement, Statement::Assign(isacc_cpu::Place::Pc, _)))
}

fn may_jump(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::If { then, otherwise, .. } => may_jump(then) || may_jump(otherwise),
        _ => matches!(statement, Statement::Assign(isacc_cpu::Place::Pc, _)),
    })
}

/// Whether an operand is where the instruction may go, and not where it finds that address.
fn is_destination(rule: &Rule, operand: OperandId) -> bool {
    rule.operands[operand].kind == OperandKind::Address
        && rule.effect.as_ref().is_some_and(|effect| {
            may_jump(&effect.statements)
                && !effect.any(&mut |part| matches!(part.kind, ExpressionKind::Read(isacc_cpu::Place::Memory { .. })))
        })
}

impl<'a, 'b> Writer<'a, 'b> {
    fn new(unit: &'b mut Unit<'a>) -> Writer<'a, 'b> {
        Writer {
            patches: Patches::new(unit.cpu),
            unit,
            symbols: PrimaryMap::new(),
            listed: SecondaryMap::new(),
            made: FxHashMap::default(),
            relocations: Vec::new(),
        }
    }

    /// Lists the symbols that are defined or declared. The others are listed when a relocation names them.
    fn list_symbols(&mut self) {
        for name in self.unit.symbols.entries.keys().collect::<Vec<_>>() {
            let entry = &self.unit.symbols[name];
            if (entry.is_exported() || entry.is_defined() && !entry.temporary)
                && let Err(error) = self.list(name)
            {
                self.unit.report(error);
            }
        }
    }

    /// Says where instructions and data start, in each section that has instructions.
    fn list_marks(&mut self) {
        let Some(code_mark) = &self.unit.cpu.elf.code_mark else { return };
        for (id, section) in self.unit.sections.iter().filter(|(_, section)| !section.code.is_empty()) {
            let ends = section.code.iter().flat_map(|&(start, end)| [start, end]).map(|place| section.offset(place));
            let edges = Vec::from_iter([0].into_iter().chain(ends).chain([section.size]));
            for (edge, name) in edges.windows(2).zip([Elf::DATA_MARK, code_mark].into_iter().cycle()) {
                if edge[0] < edge[1] {
                    let (binding, kind, location) = (Binding::Local, SymbolKind::Unknown, Location::In(id, edge[0]));
                    self.symbols.push(Symbol { name: name.to_owned(), binding, kind, location, size: 0 });
                }
            }
        }
    }

    fn list(&mut self, name: NameId) -> Outcome {
        let (entry, start) = (&self.unit.symbols[name], Place { section: self.unit.current, offset: 0, gaps: 0 });
        // An alias has the type and size of what it names, unless it was given its own.
        let original: &Entry = match entry.definition {
            Definition::Equated(Expression::Symbol(other, 0)) => &self.unit.symbols[other],
            _ => entry,
        };
        let mut size = match entry.size.as_ref().or(original.size.as_ref()) {
            Some((value, span)) => {
                self.unit.known(&Operand { value: value.clone(), span: *span }, start)?.max(0) as u64
            }
            None => 0,
        };
        let location = match &entry.definition {
            Definition::Undefined => Location::Undefined,
            Definition::Label(place) => Location::In(place.section, self.unit.sections[place.section].offset(*place)),
            &Definition::Common { size: wanted, alignment } => {
                size = wanted;
                Location::Common { alignment }
            }
            Definition::Equated(value) => match self.unit.scope(start).trusting_weak().value(value) {
                Ok(value) if let Some(number) = value.number() => Location::Absolute(number as i64),
                Ok(value) if let Some(Base::Run(section, _)) = value.base() => {
                    Location::In(section, value.constant as u64)
                }
                Ok(_) | Err(Obstacle::NotLinear) if !entry.is_exported() => return Ok(()),
                Ok(_) => return Err(blocked(entry.span)(Obstacle::NotLinear)),
                Err(obstacle) => return Err(blocked(entry.span)(obstacle)),
            },
        };
        let binding = match (entry.binding, location) {
            (Some(Binding::Weak), _) => Binding::Weak,
            (_, Location::Undefined | Location::Common { .. }) => Binding::Global,
            (binding, _) => binding.unwrap_or(Binding::Local),
        };
        let kind = if entry.kind == SymbolKind::Unknown { original.kind } else { entry.kind };
        self.listed[name] =
            Some(self.symbols.push(Symbol { name: entry.name.to_string(), binding, kind, location, size }));
        Ok(())
    }

    /// The symbol of a relocation, and how far past it the target lies.
    fn symbol(&mut self, target: Target, span: Span) -> Outcome<(SymbolId, u64)> {
        let name = match target {
            Target::Absolute => return Ok((self.make(None), 0)),
            Target::Section(section) => return Ok((self.make(Some((section, None))), 0)),
            Target::Symbol(name) => name,
        };
        let entry = &self.unit.symbols[name];
        match entry.definition {
            _ if self.listed[name].is_some() => {}
            Definition::Label(place) => {
                return Ok((self.make(Some((place.section, None))), self.unit.sections[place.section].offset(place)));
            }
            Definition::Undefined if !entry.temporary => self.list(name)?,
            _ => {}
        }
        let undefined = || Diagnostic::error(span, format!("`{}` is not defined", self.unit.symbols[name].name));
        Ok((self.listed[name].ok_or_else(undefined)?, 0))
    }

    /// A symbol that a relocation must name itself, because its section and an offset would mean something else.
    fn own_symbol(&mut self, name: NameId, span: Span) -> Outcome<SymbolId> {
        if self.listed[name].is_none() && self.unit.symbols[name].is_defined() {
            self.list(name)?;
        }
        Ok(self.symbol(Target::Symbol(name), span)?.0)
    }

    fn make(&mut self, key: Option<(SectionId, Option<u64>)>) -> SymbolId {
        *self.made.entry(key).or_insert_with(|| {
            let (name, kind, location) = match key {
                None => (".Labsolute".to_owned(), SymbolKind::Unknown, Location::Absolute(0)),
                Some((id, None)) => (self.unit.sections[id].name.to_string(), SymbolKind::Section, Location::In(id, 0)),
                Some((id, Some(at))) => {
                    (format!(".Lpair{}", self.symbols.len()), SymbolKind::Unknown, Location::In(id, at))
                }
            };
            self.symbols.push(Symbol { name, binding: Binding::Local, kind, location, size: 0 })
        })
    }

    fn section(&mut self, id: SectionId, fixups: &[(Place, Fixup)]) -> Section {
        let (cpu, mut bytes) = (self.unit.cpu, std::mem::take(&mut self.unit.sections[id].bytes));
        let (memory, mut encoded) = (self.unit.sections[id].memory, Vec::new());
        for (place, fixup) in fixups {
            let units = match fixup {
                _ if self.unit.has_given_up() => break,
                Fixup::Instruction(step) => self.instruction(step, *place, fixups),
                Fixup::Selected(selection, candidate, step) => {
                    self.instruction(&selection.step(*candidate as usize, *step as usize), *place, fixups)
                }
                Fixup::Data(width, operand) => self.data(*width, operand, *place),
            };
            encoded.clear();
            match units {
                Ok(units) => cpu.units_to_bytes(memory, &units, &mut encoded),
                Err(error) => self.unit.report(error),
            }
            let start = self.unit.sections[id].offset(*place) as usize * cpu.memories[memory].bytes_per_unit();
            bytes[start..][..encoded.len()].copy_from_slice(&encoded);
        }
        let draft = &self.unit.sections[id];
        Section {
            name: draft.name.to_string(),
            kind: draft.kind,
            alignment: draft.alignment.max(draft.natural_alignment.unwrap_or(1)),
            size: draft.size,
            bytes,
            lines: draft.lines.iter().map(|&(place, span)| (draft.offset(place), span)).collect(),
            relocations: std::mem::take(&mut self.relocations),
        }
    }

    fn data(&mut self, width: Width, Operand { value, span }: &Operand, place: Place) -> Outcome<Units> {
        let scope = self.unit.scope(place);
        let bits = match scope.number(value) {
            Ok(number) => fitted(number, width, *span)?,
            Err(_) => {
                let parts = match scope.relocatable(value) {
                    Err(Obstacle::TwoSymbols) if let Some(parts) = self.difference(value, place) => parts,
                    whole => vec![(whole.map_err(blocked(*span))?, RelocationKind::Address)],
                };
                for (relocatable, kind) in parts {
                    let patch = self.patches.of_data(width, &relocatable.formula);
                    self.relocate(place, &relocatable, kind, patch, *span)?;
                }
                0
            }
        };
        Ok(self.unit.cpu.split_units(self.unit.sections[place.section].memory, bits, width).collect())
    }

    /// The two halves of `a - b`, where the description has relocations for them.
    fn difference(&self, value: &Expression, place: Place) -> Option<Vec<(Relocatable, RelocationKind)>> {
        let Expression::Compound(compound) = value else { return None };
        let Operation::Binary(Arithmetic::Subtract, left, right) = &compound.operation else { return None };
        let half = |(side, kind)| {
            let is_named = self.unit.cpu.elf.relocations.iter().any(|named| named.kind == kind);
            let side = self.unit.scope(place).relocatable(side).ok()?;
            (is_named && side.formula == Formula::VARIABLE).then_some((side, kind))
        };
        [(left, RelocationKind::Added), (right, RelocationKind::Subtracted)].into_iter().map(half).collect()
    }

    fn instruction(&mut self, step: &Step, place: Place, fixups: &[(Place, Fixup)]) -> Outcome<Units> {
        let pc = self.unit.sections[place.section].offset(place);
        let (mut arguments, mut open) = (SmallVec::new(), SmallVec::<[OperandId; 2]>::new());
        for (id, operand) in step.operands() {
            let known = match operand.value.paired() {
                Some((operator, label)) => self.paired(step, id, operator, label, place, fixups)?,
                None => self.operand(step, id, operand, place)?,
            };
            if let Some(argument) = known {
                step.check(self.unit.cpu, id, argument, pc.into(), operand.span).map_err(Problem::diagnostic)?;
            } else if step.rule.operands[id].table.is_some() {
                return Err(blocked(operand.span)(Obstacle::NotLinear));
            }
            open.extend(known.is_none().then_some(id));
            arguments.push(known.unwrap_or_else(|| step.blank(id, pc)));
        }
        let instruction = Instruction { rule: step.rule.clone(), arguments };
        let units = self.unit.cpu.encode(&instruction, pc).map_err(|misfit| {
            Diagnostic::error(
                step.span(misfit.operand),
                "the linker cannot fill in this operand, so it must be known here",
            )
        })?;
        self.unit.check_rivals(&step.rule, &units, &open, pc, step.span(OperandId::FIRST));
        Ok(units)
    }

    /// The number to encode, or `None` after adding a relocation.
    fn operand(&mut self, step: &Step, id: OperandId, operand: &Operand, place: Place) -> Outcome<Option<i128>> {
        let scope = self.unit.scope(place);
        let known = step.argument(id, &operand.value, &scope).map_err(blocked(operand.span))?;
        if known.is_none() {
            let relocatable = scope.relocatable(&operand.value).map_err(blocked(operand.span))?;
            let patch = self.patches.of_operand(&step.rule, id, &relocatable.formula);
            let kind = if is_destination(&step.rule, id) { RelocationKind::Jump } else { RelocationKind::Address };
            self.relocate(place, &relocatable, kind, patch, operand.span)?;
            // Where two halves can be paired instead, other linkers take a joined relocation for a call.
            if jumps(&step.rule) || self.unit.cpu.elf.relocations.iter().all(|named| named.paired.is_none()) {
                self.patches.merge_last(self.unit.sections[place.section].memory, &mut self.relocations);
            }
        }
        Ok(known)
    }

    /// The same for an operand that takes its symbol and `pc` from the instruction at a label.
    fn paired(
        &mut self,
        step: &Step,
        id: OperandId,
        operator: usize,
        label: &Expression,
        place: Place,
        fixups: &[(Place, Fixup)],
    ) -> Outcome<Option<i128>> {
        let (operator, span) = (&self.unit.cpu.syntax.operators[operator], step.span(id));
        let section = &self.unit.sections[place.section];
        let partner = || {
            let (_, offset) = self.unit.scope(place).location(label).filter(|found| found.0 == place.section)?;
            let index = fixups.binary_search_by_key(&offset, |(place, _)| section.offset(*place).into()).ok()?;
            let (place, first) = (fixups[index].0, fixups[index].1.step()?);
            Some((place, first.operands.iter().find(|operand| operand.value.uses_here())?.value.clone()))
        };
        let message = || {
            format!("`{}` needs the label of an instruction of this section that has a relative operand", operator.name)
        };
        let (first_place, first_value) = partner().ok_or_else(|| Diagnostic::error(span, message()))?;
        let mut reference = None;
        first_value.any(&mut |part| {
            reference = Some(part.clone()).filter(|_| matches!(part, Expression::Symbol(..)));
            reference.is_some()
        });
        let scope = self.unit.scope(first_place);
        if scope.number(&first_value).is_ok() {
            let message = || format!("`{}` needs an instruction that names a symbol", operator.name);
            let reference = reference.ok_or_else(|| Diagnostic::error(span, message()))?;
            return scope.number(&reference.under(&operator.formula)).map(Some).map_err(blocked(span));
        }
        let (offset, first_offset) = (section.offset(place), section.offset(first_place));
        let patch = self.patches.of_operand(&step.rule, id, &operator.formula);
        let symbol = self.make(Some((place.section, Some(first_offset))));
        let kind = RelocationKind::Address;
        self.relocations.push(Relocation { offset, symbol, kind, addend: 0, patch, paired: true, span });
        Ok(None)
    }

    fn relocate(
        &mut self,
        place: Place,
        relocatable: &Relocatable,
        usual: RelocationKind,
        patch: Arc<Patch>,
        span: Span,
    ) -> Outcome {
        let ((symbol, past), kind) = match relocatable.target {
            Target::Symbol(name)
                if let (original, kind) = self.unit.symbols.original(name)
                    && original != name =>
            {
                ((self.own_symbol(original, span)?, 0), kind)
            }
            target => (self.symbol(target, span)?, usual),
        };
        let offset = self.unit.sections[place.section].offset(place);
        let addend = (relocatable.addend as i64).wrapping_add(past as i64);
        self.relocations.push(Relocation { offset, symbol, kind, addend, patch, paired: false, span });
        Ok(())
    }
}
