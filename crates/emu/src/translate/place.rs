//! Gives each value a slot, and appends the finished micro-operations.
//!
//! A value that is about to be written to a register is computed straight into it, so that most
//! instructions are one micro-operation. A value that is still needed when its register is
//! overwritten is found in another register, or else copied to a temporary.

use cranelift_entity::SecondaryMap;
use isacc_cpu::RegisterId;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Node, Value};
use super::select::{Selected, Unplaced};
use crate::micro::{Code, Detail, Kind, Micro, Site};
use crate::slots::{Slot, Slots};

/// `None` when the slots run out.
pub fn place(graph: &Graph, selected: &[Selected], code: &mut Code, slots: &mut Slots) -> Option<()> {
    let mut placement = Placement {
        graph,
        temporaries: slots.temporaries(),
        code,
        slots,
        last_use: SecondaryMap::new(),
        homes: SecondaryMap::new(),
        holders: FxHashMap::default(),
    };
    for (position, item) in selected.iter().enumerate() {
        match item {
            Selected::Micro(micro) => micro.uses().for_each(|value| placement.note_use(value, position)),
            Selected::Write(_, value) => placement.note_use(*value, position),
        }
    }
    selected.iter().enumerate().try_for_each(|(position, item)| match item {
        Selected::Micro(micro) => placement.micro(micro, position, &selected[position + 1..]),
        Selected::Write(register, value) => placement.write(*register, *value, position),
    })
}

struct Placement<'a> {
    graph: &'a Graph,
    code: &'a mut Code,
    slots: &'a mut Slots,
    temporaries: std::ops::Range<Slot>,
    last_use: SecondaryMap<Value, usize>,
    homes: SecondaryMap<Value, Option<Slot>>,
    /// What each register's slot holds, where that is a value of this trace.
    holders: FxHashMap<Slot, Value>,
}

impl Placement<'_> {
    fn note_use(&mut self, value: Value, position: usize) {
        self.last_use[value] = position;
        if let Node::Entry(register) = self.graph.node(value) {
            self.homes[value] = Some(Slots::of(register));
            self.holders.insert(Slots::of(register), value);
        }
    }

    fn slot(&mut self, value: Value) -> Option<Slot> {
        self.graph.as_constant(value).map_or(self.homes[value], |number| self.slots.constant(number))
    }

    fn micro(&mut self, micro: &Unplaced, position: usize, rest: &[Selected]) -> Option<()> {
        let mut operands = [0; 3];
        for (slot, operand) in operands.iter_mut().zip(micro.operands) {
            *slot = operand.map_or(Some(0), |value| self.slot(value))?;
        }
        let [left, right, third] = operands;
        let guard = micro.guard.map_or(Some(0), |guard| self.slot(guard))?;
        let result = micro.result.map_or(Some(third), |value| self.define(value, position, rest))?;
        if micro.guard.is_some() {
            self.push_simple(Kind::SkipUnless, 0, guard);
        }
        let detail = if matches!(micro.kind, Kind::Select | Kind::Float) {
            Detail(micro.detail.0 | u64::from(third))
        } else {
            micro.detail
        };
        let placed = Micro { kind: micro.kind, small: micro.small, result, left, right, detail };
        self.code.push(placed, micro.site.unwrap_or_default());
        Some(())
    }

    fn define(&mut self, value: Value, position: usize, rest: &[Selected]) -> Option<Slot> {
        let slot = match destination(value, rest).map(Slots::of) {
            Some(slot) if self.release(slot, position).is_none() => {
                self.holders.insert(slot, value);
                slot
            }
            _ => self.temporaries.next()?,
        };
        if self.graph.is_wide(value) {
            self.temporaries.next()?;
        }
        self.homes[value] = Some(slot);
        Some(slot)
    }

    /// Prepares to overwrite a register. Gives the value that would be lost by that, if any.
    fn release(&mut self, slot: Slot, position: usize) -> Option<Value> {
        let held = *self.holders.get(&slot)?;
        if self.last_use[held] <= position || self.homes[held] != Some(slot) {
            return None;
        }
        let copies = self.holders.iter().filter(|&(&other, &value)| value == held && other != slot);
        let Some(copy) = copies.map(|(&other, _)| other).min() else { return Some(held) };
        self.homes[held] = Some(copy);
        None
    }

    fn write(&mut self, register: RegisterId, value: Value, position: usize) -> Option<()> {
        let slot = Slots::of(register);
        if self.holders.get(&slot) == Some(&value) {
            return Some(());
        }
        if let Some(needed) = self.release(slot, position) {
            let temporary = self.temporaries.next()?;
            self.push_simple(Kind::Move, temporary, slot);
            self.homes[needed] = Some(temporary);
        }
        let source = self.slot(value)?;
        self.push_simple(Kind::Move, slot, source);
        self.holders.insert(slot, value);
        Some(())
    }

    fn push_simple(&mut self, kind: Kind, result: Slot, left: Slot) {
        self.code.push(Micro { kind, small: 0, result, left, right: 0, detail: Detail(0) }, Site::default());
    }
}

/// The register that a value is next written to, if nothing can tell that it was written early.
fn destination(value: Value, rest: &[Selected]) -> Option<RegisterId> {
    let stays = |item: &&Selected| !matches!(item, Selected::Micro(Unplaced { site: Some(_), .. }));
    let writes = rest.iter().take_while(stays).filter_map(|item| match *item {
        Selected::Write(register, written) => Some((register, written)),
        Selected::Micro(_) => None,
    });
    let (register, _) = writes.clone().find(|&(_, written)| written == value)?;
    let (_, first) = writes.clone().find(|&(other, _)| other == register)?;
    (first == value).then_some(register)
}
