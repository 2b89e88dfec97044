//! Chooses micro-operations for a trace. Their operands are still values, not slots.
//!
//! A value is computed when it is first used, so whatever a pruned write needed is never computed.

use cranelift_entity::EntitySet;
use isacc_bits::{Binary, Comparison, Endian, Resize, mask_u64};
use isacc_cpu::{Cpu, RegisterId};

use super::graph::{Graph, Node, Selector, Value};
use super::trace::{Action, Attempt, Exit, Trace};
use crate::Counts;
use crate::float::FloatCall;
use crate::function::{Function, Operation, Table, comparison_table};
use crate::memory::Access;
use crate::micro::{Call, Code, Detail, Edge, Kind, Site};
use crate::slots::{NARROW, Slot};

pub enum Selected {
    Micro(Unplaced),
    Write(RegisterId, Value),
}

/// A micro-operation before slots are chosen.
pub struct Unplaced {
    pub kind: Kind,
    pub small: u8,
    pub detail: Detail,
    pub result: Option<Value>,
    /// The first two go to `left` and `right`, and the third to `result` or `detail`.
    pub operands: [Option<Value>; 3],
    /// Present if the trace can be left here.
    pub site: Option<Site>,
    /// The operation runs only if this is 1.
    pub guard: Option<Value>,
}

impl Unplaced {
    fn new(kind: Kind, operands: &[Value], detail: u64) -> Unplaced {
        let operands = std::array::from_fn(|index| operands.get(index).copied());
        Unplaced { kind, small: 0, detail: Detail(detail), result: None, operands, site: None, guard: None }
    }

    /// For an operation that must find the sign bit of its operands.
    fn signed(self, width: u32) -> Unplaced {
        Unplaced { small: (NARROW - width) as u8, ..self }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.into_iter().chain([self.guard]).flatten()
    }
}

pub fn select(cpu: &Cpu, trace: &mut Trace, code: &mut Code) -> Vec<Selected> {
    let zero = trace.graph.constant(0);
    let mut selection = Selection { cpu, graph: &trace.graph, code, zero, computed: EntitySet::new(), output: vec![] };
    for group in &trace.groups {
        for attempt in &group.attempts {
            selection.attempt(attempt, Site { address: group.address, taken: group.before, access: None });
        }
        for &charge in &group.charges {
            selection.charge(charge);
        }
        for &(register, value) in &group.writes {
            selection.compute(value);
            selection.output.push(Selected::Write(register, value));
        }
        for exit in &group.exits {
            selection.exit(exit);
        }
    }
    selection.output
}

struct Selection<'a> {
    cpu: &'a Cpu,
    graph: &'a Graph,
    code: &'a mut Code,
    zero: Value,
    computed: EntitySet<Value>,
    output: Vec<Selected>,
}

impl Selection<'_> {
    fn push(&mut self, micro: Unplaced) {
        micro.uses().for_each(|value| self.compute(value));
        self.output.push(Selected::Micro(micro));
    }

    fn compute(&mut self, value: Value) {
        if !self.computed.insert(value) {
            return;
        }
        let micro = match self.graph.node(value) {
            Node::Constant(_) | Node::Entry(_) | Node::Loaded => return,
            Node::Select([condition, then, otherwise]) => Unplaced::new(Kind::Select, &[then, otherwise, condition], 0),
            Node::Table(Selector::Order(sides, width), table) => {
                Unplaced::new(Kind::ByOrder, &sides, u64::from_le_bytes(table)).signed(width)
            }
            Node::Table(Selector::LowBits(of), table) => {
                Unplaced::new(Kind::ByLowBits, &[of], u64::from_le_bytes(table))
            }
            Node::Apply(function, operands) => self.function(function, operands),
        };
        self.push(Unplaced { result: Some(value), ..micro });
    }

    fn function(&mut self, function: Function, operands: [Value; 2]) -> Unplaced {
        let is_wide = operands.map(|operand| self.graph.is_wide(operand));
        let kind = match function.operation {
            _ if function.from.max(function.to) > NARROW => Kind::Call,
            Operation::Resize(Resize::SignExtend) => Kind::SignExtend,
            Operation::Binary(Binary::Add) => Kind::Add,
            Operation::Binary(Binary::Subtract) => Kind::Subtract,
            Operation::Binary(Binary::Multiply) => Kind::Multiply,
            Operation::Binary(Binary::DivideUnsigned) => Kind::Divide,
            Operation::Binary(Binary::RemainderUnsigned) => Kind::Remainder,
            Operation::Binary(Binary::And) => Kind::And,
            Operation::Binary(Binary::Or) => Kind::Or,
            Operation::Binary(Binary::Xor) => Kind::Xor,
            Operation::Binary(Binary::ShiftLeft) => Kind::ShiftLeft,
            Operation::Binary(Binary::ShiftRightUnsigned) => Kind::ShiftRight,
            Operation::Binary(Binary::ShiftRightSigned) => Kind::ShiftRightSigned,
            _ => Kind::Call,
        };
        if kind == Kind::Call {
            self.code.calls.push(Call { function, is_wide });
            return Unplaced::new(kind, &operands, self.code.calls.len() as u64 - 1);
        }
        Unplaced::new(kind, &operands, mask_u64(function.to)).signed(function.from)
    }

    /// Two values and a mask that give a value as their masked sum, so that an addition comes free.
    fn as_sum(&self, value: Value) -> ([Value; 2], u64) {
        match self.graph.node(value) {
            Node::Apply(function, sides)
                if function == Function::binary(Binary::Add, function.to) && !self.computed.contains(value) =>
            {
                (sides, mask_u64(function.to))
            }
            _ => ([value, self.zero], u64::MAX),
        }
    }

    fn charge(&mut self, cycles: Value) {
        let micro = match self.graph.node(cycles) {
            Node::Table(Selector::LowBits(of), table)
                if let (sides, kept) = self.as_sum(of)
                    && kept >= 7 =>
            {
                Unplaced::new(Kind::ChargeByLowBits, &sides, u64::from_le_bytes(table))
            }
            _ => Unplaced::new(Kind::Charge, &[cycles], 0),
        };
        self.push(micro);
    }

    fn attempt(&mut self, attempt: &Attempt, site: Site) {
        let guard = self.graph.as_constant(attempt.condition).is_none().then_some(attempt.condition);
        let (access, address, result, stored) = match attempt.action {
            Action::Retreat => return self.branch(attempt.condition, Edge::RETREAT, site),
            Action::Float { function, operands, result } => {
                self.code.floats.push(FloatCall::new(function, &self.cpu.floats));
                let index = self.code.floats.len() as u64 - 1;
                let micro = Unplaced::new(Kind::Float, &operands, index << Slot::BITS);
                return self.push(Unplaced { result: Some(result), guard, ..micro });
            }
            Action::Load { access, address, result } => (access, address, Some(result), None),
            Action::Store { access, address, value } => (access, address, None, Some(value)),
        };
        let memory = &self.cpu.memories[access.memory];
        let ([base, offset], kept) = self.as_sum(address);
        let wrap = if memory.size.is_power_of_two() { (memory.size - 1) as u64 } else { u64::MAX };
        let (load, store) = self.access_kinds(access);
        let stored = stored.map(|value| self.without_truncation(value, store, access));
        self.push(Unplaced {
            kind: if stored.is_some() { store } else { load },
            small: if memory.aligned { access.units as u8 - 1 } else { 0 },
            detail: Detail(kept & wrap),
            result,
            operands: [Some(base), Some(offset), stored],
            site: Some(Site { access: Some(access), ..site }),
            guard,
        });
    }

    fn access_kinds(&self, access: Access) -> (Kind, Kind) {
        let memory = &self.cpu.memories[access.memory];
        let is_packed = memory.unit.is_multiple_of(8) || access.units == 1;
        // An address is scaled to a byte offset by a shift, which must not lose bits.
        let scales = memory.bytes_per_unit() == 1 || memory.address <= 48;
        match (access.units as usize * memory.bytes_per_unit(), self.cpu.endian) {
            _ if access.memory != self.cpu.data || !is_packed || !scales => (Kind::Load, Kind::Store),
            (1, _) => (Kind::Load1, Kind::Store1),
            (2, Endian::Little) => (Kind::Load2Little, Kind::Store2Little),
            (4, Endian::Little) => (Kind::Load4Little, Kind::Store4Little),
            (8, Endian::Little) => (Kind::Load8Little, Kind::Store8Little),
            (2, Endian::Big) => (Kind::Load2Big, Kind::Store2Big),
            (4, Endian::Big) => (Kind::Load4Big, Kind::Store4Big),
            (8, Endian::Big) => (Kind::Load8Big, Kind::Store8Big),
            _ => (Kind::Load, Kind::Store),
        }
    }

    /// A store of whole bytes cuts its value to size by itself.
    fn without_truncation(&self, value: Value, kind: Kind, access: Access) -> Value {
        let width = self.cpu.memories[access.memory].unit * access.units as u32;
        match self.graph.node(value) {
            Node::Apply(function, [whole, kept])
                if function == Function::binary(Binary::And, NARROW)
                    && kind != Kind::Store
                    && width.is_multiple_of(8)
                    && self.graph.as_constant(kept) == Some(mask_u64(width))
                    && !self.computed.contains(value) =>
            {
                whole
            }
            _ => value,
        }
    }

    fn exit(&mut self, exit: &Exit) {
        let edge = Edge::unlinked(exit.taken);
        let site = |address| Site { address, taken: Counts::default(), access: None };
        match self.graph.as_constant(exit.target) {
            Some(address) => self.branch(exit.condition, edge, site(address)),
            None => self.push(Unplaced {
                site: Some(site(0)),
                guard: self.graph.as_constant(exit.condition).is_none().then_some(exit.condition),
                ..Unplaced::new(Kind::JumpIndirect, &[exit.target], edge.detail().0)
            }),
        }
    }

    fn branch(&mut self, condition: Value, edge: Edge, site: Site) {
        let micro = match self.graph.node(condition) {
            Node::Constant(_) => Unplaced::new(Kind::Jump, &[], 0),
            Node::Table(Selector::LowBits(of), table) => {
                let set = table.iter().rev().fold(0, |set, entry| set << 1 | entry);
                Unplaced { small: set, ..Unplaced::new(Kind::BranchOnLowBits, &[of], 0) }
            }
            Node::Table(Selector::Order([left, right], width), table)
                if let Some((kind, is_swapped)) = branch_kind(table) =>
            {
                Unplaced::new(kind, &if is_swapped { [right, left] } else { [left, right] }, 0).signed(width)
            }
            _ => Unplaced::new(Kind::BranchNotEqual, &[condition, self.zero], 0),
        };
        self.push(Unplaced { detail: edge.detail(), site: Some(site), ..micro });
    }
}

/// The branch that a table amounts to, and whether its operands are exchanged.
fn branch_kind(table: Table) -> Option<(Kind, bool)> {
    let kinds = [
        (Comparison::Equal, Kind::BranchEqual),
        (Comparison::NotEqual, Kind::BranchNotEqual),
        (Comparison::LessUnsigned, Kind::BranchBelow),
        (Comparison::LessOrEqualUnsigned, Kind::BranchBelowOrEqual),
        (Comparison::LessSigned, Kind::BranchLess),
        (Comparison::LessOrEqualSigned, Kind::BranchLessOrEqual),
    ];
    let both_ways =
        |(comparison, kind): (Comparison, _)| [(comparison, kind, false), (comparison.swapped(), kind, true)];
    let (_, kind, is_swapped) = kinds.into_iter().flat_map(both_ways).find(|one| comparison_table(one.0) == table)?;
    Some((kind, is_swapped))
}
