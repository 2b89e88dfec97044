//! Finds the slots that are only ever accessed at constant offsets, and divides them into pieces.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, WIDEST, Width};
use isacc_ir::analysis::filled;
use isacc_ir::{DataLayout, Function, Operation, SlotId, Space, Type, Value};

use super::flow::Flow;
use super::node::Inspect;

/// A range of a slot that is accessed as one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub start: u64,
    pub end: u64,
    pub result: Type,
}

impl Piece {
    pub fn integer(start: u64, end: u64, layout: &DataLayout) -> Piece {
        Piece { start, end, result: Type::Int((end - start) as Width * layout.unit) }
    }
}

#[derive(Clone, Default)]
pub struct SlotUse {
    /// The slot has to stay in memory.
    pub pinned: bool,
    /// A copy or a fill touches it.
    pub in_bulk: bool,
    /// In order and disjoint.
    pub pieces: Vec<Piece>,
}

impl SlotUse {
    /// Sorts the pieces and fuses those that overlap into integers.
    pub fn fuse(&mut self, layout: &DataLayout) {
        self.pieces.sort_by_key(|piece| piece.start);
        self.pieces.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            if overlaps && next != last {
                *last = Piece::integer(last.start, last.end.max(next.end), layout);
                self.pinned |= last.result.width() > WIDEST.min(4 * layout.word).max(64);
            }
            overlaps
        });
    }

    /// The pieces that overlap a range.
    pub fn within(&self, start: u64, end: u64) -> std::ops::Range<usize> {
        self.pieces.partition_point(|piece| piece.end <= start)..self.pieces.partition_point(|piece| piece.start < end)
    }
}

pub struct Slots {
    pub uses: SecondaryMap<SlotId, SlotUse>,
    /// The values that are a slot's address plus a constant.
    pub addresses: SecondaryMap<Value, Option<(SlotId, u64)>>,
}

impl Slots {
    pub fn new(function: &Function, flow: &Flow, layout: &DataLayout) -> Slots {
        let mut slots = Slots { uses: SecondaryMap::new(), addresses: filled(function.values.len()) };
        for (value, instruction) in function.values.iter() {
            if let Operation::Slot(slot) = instruction.operation {
                slots.addresses[value] = Some((slot, 0));
                slots.uses[slot].pinned = function.slots[slot].home_of.is_some();
            }
        }
        function.kept.iter().for_each(|&(slot, _)| slots.uses[slot].pinned = true);
        let mut exposed = Vec::new();
        for (_, value) in flow.instructions(function) {
            if function.is_phi(value) {
                exposed.extend(function.operands(value));
            } else {
                slots.visit(function, value, layout);
            }
        }
        exposed.extend(flow.order().iter().flat_map(|&block| function.blocks[block].terminator.operands()));
        exposed.into_iter().for_each(|value| slots.pin(value));
        slots.uses.values_mut().for_each(|slot| slot.fuse(layout));
        slots
    }

    fn pin(&mut self, value: Value) {
        if let Some((slot, _)) = self.addresses[value] {
            self.uses[slot].pinned = true;
        }
    }

    fn visit(&mut self, function: &Function, value: Value, layout: &DataLayout) {
        let operands = function.operands(value);
        if let Some((base, constant)) = function.with_constant(value, Binary::Add) {
            let moved = |(slot, offset)| {
                (slot, Binary::Add.apply(u128::from(offset), constant, layout.pointer).unwrap_or(0) as u64)
            };
            self.addresses[value] = self.addresses[base].map(moved);
            return;
        }
        let (access, addresses, scalar) = match function.operation(value) {
            Operation::Load(access) => (Some(access), 1, Some(function.type_of(value))),
            Operation::Store(access) => (Some(access), 1, Some(function.type_of(operands[1]))),
            Operation::Copy(access) => (Some(access), 2, None),
            Operation::Fill(access) => (Some(access), 1, None),
            _ => (None, 0, None),
        };
        let is_plain = access.is_some_and(|access| !access.volatile && access.space == Space::default());
        for (index, &operand) in operands.iter().enumerate() {
            let Some((slot, start)) = self.addresses[operand] else { continue };
            let size =
                || scalar.map(|result| layout.size_of(result)).or_else(|| function.bits(operands[2])?.try_into().ok());
            let end = (is_plain && index < addresses).then(size).flatten().and_then(|size| start.checked_add(size));
            match (end.filter(|&end| end <= function.slots[slot].size), scalar) {
                (None, _) => self.uses[slot].pinned = true,
                (Some(_), None) => self.uses[slot].in_bulk = true,
                (Some(end), Some(result)) => self.uses[slot].pieces.push(Piece { start, end, result }),
            }
        }
    }
}
