//! Uses the intervals of values, and the branches that lead to a place, to decide comparisons
//! and to drop signs, masks and extensions that cannot matter.

use isacc_bits::{Binary, Resize, mask};
use isacc_ir::{Block, Function, Type, Value};

use crate::analysis::interval::WIDEST_TRACKED;
use crate::analysis::known_bits::length;
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, rewrite};

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let ranges = Ranges::new(function, &flow);
    let decided = flow.order().iter().filter_map(|&block| {
        let (condition, ..) = function.branch(block)?;
        Some((block, ranges.truth(function, condition, block.into())?))
    });
    let decided: Vec<(Block, bool)> = decided.collect();
    let changed = rewrite(function, flow.order(), |builder, block, value| {
        improve(builder, context, &ranges, block, value).into()
    });
    for &(block, holds) in &decided {
        let constant = function.constant(Type::BOOL, holds.into());
        function.blocks[block].terminator.operands_mut()[0] = constant;
    }
    changed || !decided.is_empty()
}

fn improve(builder: &mut Builder, context: &Context, ranges: &Ranges, block: Block, value: Value) -> Option<Value> {
    use Binary::*;
    let (node, width) = (builder.node(value), builder.width(value));
    if width > WIDEST_TRACKED || node == Node::Other && !builder.is_phi(value) {
        return None;
    }
    if let Some(bits) = ranges.anywhere(builder.function, value).constant() {
        return Some(builder.function.constant(builder.function.type_of(value), bits));
    }
    let at = |operand| ranges.at(builder.function, operand, block);
    Some(match node {
        Node::Compare(comparison, left, right) => {
            let holds = ranges.decide(builder.function, comparison, (left, right), block.into())?;
            builder.constant(1, holds.into())
        }
        Node::Select(condition, yes, no) => {
            if ranges.truth(builder.function, condition, block.into())? {
                yes
            } else {
                no
            }
        }
        Node::Binary(binary @ (DivideSigned | RemainderSigned), left, right)
            if at(left).is_non_negative() && at(right).is_non_negative() =>
        {
            builder.binary(if binary == DivideSigned { DivideUnsigned } else { RemainderUnsigned }, left, right)
        }
        Node::Binary(ShiftRightSigned, left, right) if at(left).is_non_negative() => {
            builder.binary(ShiftRightUnsigned, left, right)
        }
        Node::Binary(RemainderUnsigned, left, right) if at(left).unsigned.1 < at(right).unsigned.0 => left,
        Node::Binary(And, left, right) if mask(length(at(left).unsigned.1 as u128)) & !builder.bits(right)? == 0 => {
            left
        }
        Node::Resize(resize @ (Resize::ZeroExtend | Resize::SignExtend), narrow) => match builder.node(narrow) {
            Node::Resize(Resize::Truncate, wide)
                if at(wide).fits(resize == Resize::SignExtend, builder.width(narrow)) =>
            {
                builder.resize(resize, wide, width)
            }
            _ if resize == Resize::SignExtend && width > context.layout.word && at(narrow).is_non_negative() => {
                builder.resize_unsigned(narrow, width)
            }
            _ => return None,
        },
        _ => return None,
    })
}
