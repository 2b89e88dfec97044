//! Breaks copies and fills of small slots into loads and stores, so that `promote` can take them.
//!
//! A slot is cut where its own scalar accesses cut it, and where those of the slots that it is
//! copied to or from do. What lies between goes in the largest aligned parts.

use isacc_bits::Binary;
use isacc_ir::{Access, DataLayout, Function, Operation, SlotId, Type, Value};

use crate::analysis::node::Inspect;
use crate::analysis::slots::{Piece, Slots};
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Outcome, rewrite};

/// The most loads and stores that one copy becomes, and how many of them may be mere filling.
const MOST_PARTS: usize = 24;
const MOST_FILLING: usize = 6;

/// A copy or a fill that touches at least one slot.
struct Bulk {
    value: Value,
    access: Access,
    size: u64,
    sides: Vec<(SlotId, u64)>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let is_bulk = |value| matches!(function.operation(value), Operation::Copy(_) | Operation::Fill(_));
    if function.slots.is_empty() || !flow.instructions(function).any(|(_, value)| is_bulk(value)) {
        return false;
    }
    let mut slots = Slots::new(function, &flow, context.layout);
    let bulks: Vec<Bulk> =
        flow.instructions(function).filter_map(|(_, value)| Bulk::new(function, &slots, value)).collect();
    for bulk in bulks.iter().chain(bulks.iter().rev()) {
        bulk.share_pieces(&mut slots, context.layout);
    }
    for bulk in &bulks {
        if bulk.parts(&slots, context).is_none() {
            bulk.sides.iter().for_each(|&(slot, _)| slots.uses[slot].pinned = true);
        }
    }
    let mut bulks = bulks.iter().peekable();
    rewrite(function, flow.order(), |builder, _, value| {
        let Some(bulk) = bulks.next_if(|bulk| bulk.value == value) else { return Outcome::Keep };
        let Some(parts) = bulk.parts(&slots, context) else { return Outcome::Keep };
        parts.into_iter().for_each(|part| bulk.transfer(builder, part, context.layout));
        Outcome::Remove
    })
}

impl Bulk {
    fn new(function: &Function, slots: &Slots, value: Value) -> Option<Bulk> {
        let (Operation::Copy(access) | Operation::Fill(access)) = *function.operation(value) else { return None };
        let operands = function.operands(value);
        let size = function.bits(operands[2])?.try_into().ok()?;
        let sides = operands[..2].iter().filter_map(|&address| slots.addresses[address]);
        let sides: Vec<_> = sides.filter(|&(slot, _)| !slots.uses[slot].pinned).collect();
        (!sides.is_empty()).then_some(Bulk { value, access, size, sides })
    }

    /// The pieces of one side, clipped to the transfer and measured from its start.
    fn pieces(&self, slots: &Slots, (slot, start): (SlotId, u64), layout: &DataLayout) -> Option<Vec<Piece>> {
        let end = start + self.size;
        let pieces = slots.uses[slot].pieces.get(slots.uses[slot].within(start, end)).unwrap_or_default();
        let clip = |piece: &Piece| match (piece.start.checked_sub(start), piece.end <= end) {
            (Some(offset), true) => Piece { start: offset, end: piece.end - start, result: piece.result },
            (offset, _) => Piece::integer(offset.unwrap_or(0), piece.end.min(end) - start, layout),
        };
        (pieces.len() <= MOST_PARTS && !slots.uses[slot].pinned).then(|| pieces.iter().map(clip).collect())
    }

    fn share_pieces(&self, slots: &mut Slots, layout: &DataLayout) {
        let &[first, second] = &self.sides[..] else { return };
        for (from, (slot, start)) in [(first, second), (second, first)] {
            let pieces = self.pieces(slots, from, layout).unwrap_or_default().into_iter();
            let moved = pieces.map(|piece| Piece { start: piece.start + start, end: piece.end + start, ..piece });
            slots.uses[slot].pieces.extend(moved);
            slots.uses[slot].fuse(layout);
        }
    }

    /// The scalars that together make the transfer, unless they are too many.
    fn parts(&self, slots: &Slots, context: &Context) -> Option<Vec<Piece>> {
        let layout = context.layout;
        let pieces = self.sides.iter().find_map(|&side| self.pieces(slots, side, layout))?;
        let largest = u64::from(self.access.alignment.min(layout.word / layout.unit).max(1));
        let (mut parts, mut done, mut filling) = (Vec::new(), 0, 0);
        for piece in pieces.into_iter().map(Some).chain([None]) {
            let next = piece.map_or(self.size, |piece| piece.start);
            while done < next {
                let size = 1 << largest.min(next - done).ilog2().min(done.trailing_zeros());
                parts.push(Piece::integer(done, done + size, layout));
                done += size;
                filling += 1;
                if filling > MOST_FILLING {
                    return None;
                }
            }
            // A scalar that does not fill its units may share them with a wider member of a union.
            let is_full =
                |piece: &Piece| u64::from(piece.result.width()) == (piece.end - piece.start) * u64::from(layout.unit);
            parts.extend(
                piece.map(|piece| if is_full(&piece) { piece } else { Piece::integer(piece.start, piece.end, layout) }),
            );
            done = piece.map_or(done, |piece| piece.end);
        }
        Some(parts)
    }

    fn transfer(&self, builder: &mut Builder, part: Piece, layout: &DataLayout) {
        let (destination, source) = (builder.operands(self.value)[0], builder.operands(self.value)[1]);
        let alignment = 1 << self.access.alignment.trailing_zeros().min(part.start.trailing_zeros());
        let access = Access { alignment, ..self.access };
        let value = if let Operation::Copy(_) = builder.operation(self.value) {
            let address = builder.apply(Binary::Add, source, part.start);
            builder.emit(Operation::Load(access), &[address], part.result)
        } else {
            let filled = builder.repeat_unit(layout, source, part.end - part.start);
            builder.extract(layout, filled, 0, part.result)
        };
        let address = builder.apply(Binary::Add, destination, part.start);
        builder.emit(Operation::Store(access), &[address, value], Type::Void);
    }
}
