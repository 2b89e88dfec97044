//! Replaces multiplications, divisions and remainders by constants where the costs say so.

use isacc_bits::Binary;
use isacc_ir::{Function, Level};

use super::{divide, multiply};
use crate::analysis::interval::Interval;
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Outcome, rewrite};

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let by_constant = |function: &Function, value| match function.node(value) {
        Node::Binary(Binary::Multiply, left, right) if let Some(bits) = function.bits(left) => {
            Some((Binary::Multiply, right, bits))
        }
        Node::Binary(binary, left, right) => Some((binary, left, function.bits(right)?)),
        _ => None,
    };
    let mut operations = flow.instructions(function).filter_map(|(_, value)| by_constant(function, value));
    let wants_ranges = context.level != Level::None && operations.any(|(binary, ..)| binary.is_division());
    drop(operations);
    let ranges = wants_ranges.then(|| Ranges::new(function, &flow));
    rewrite(function, flow.order(), |builder, block, value| match by_constant(builder.function, value) {
        Some((Binary::Multiply, left, factor)) => multiply::by_shifts(builder, context, left, factor).into(),
        Some((binary, left, divisor @ 1..)) if binary.is_division() => {
            let full = Interval::full(builder.width(left));
            let interval = ranges.as_ref().map_or(full, |ranges| ranges.at(builder.function, left, block));
            divide::by_constant(builder, context, binary, left, divisor, interval).into()
        }
        _ => Outcome::Keep,
    })
}
