//! Does arithmetic in fewer words where the upper ones are not demanded, or cannot matter.
//!
//! C promotes everything to `int`, which on a small CPU is several registers. A backward pass finds
//! the bits of each value that anything reads. An operation whose demanded bits, or whose whole
//! interval, fit in fewer words is done there and extended; `simplify` then cancels the
//! extensions against the truncations. Masks and signs that nothing reads go at any width.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Resize, Unary, Width, mask, sign_bit};
use isacc_ir::analysis::filled;
use isacc_ir::{Block, Function, Type, Value};

use crate::analysis::flow::Flow;
use crate::analysis::interval::Interval;
use crate::analysis::known_bits::length;
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, rewrite};
use crate::edit::edges::{copy_phi, fit_entries};

/// The bits of operand `index` that the demanded bits of an instruction depend on.
fn demand_on(function: &Function, value: Value, index: usize, demanded: u128) -> u128 {
    use Binary::*;
    let (width, all) = (function.width(value), mask(function.width(function.operands(value)[index])));
    let count = |right| function.bits(right).filter(|&count| count < width.into());
    all & match function.node(value) {
        Node::Binary(And, _, right) if index == 0 => demanded & function.bits(right).unwrap_or(all),
        Node::Binary(And | Or | Xor, ..) | Node::Unary(Unary::Not, _) => demanded,
        Node::Binary(Add | Subtract | Multiply, ..) | Node::Unary(Unary::Negate, _) => mask(length(demanded)),
        Node::Binary(ShiftLeft, _, right) if index == 0 => {
            count(right).map_or(mask(length(demanded)), |count| demanded >> count)
        }
        Node::Binary(binary @ (ShiftRightUnsigned | ShiftRightSigned), _, right) if let Some(count) = count(right) => {
            let reads_sign = binary == ShiftRightSigned && u128::from(length(demanded)) + count > width.into();
            demanded << count | if reads_sign { sign_bit(width) } else { 0 }
        }
        Node::Resize(Resize::SignExtend, input) if demanded > all => demanded | sign_bit(function.width(input)),
        Node::Resize(..) => demanded,
        Node::Select(..) if index > 0 => demanded,
        _ if function.is_phi(value) => demanded,
        _ => all,
    }
}

fn demanded_bits(function: &Function, flow: &Flow) -> SecondaryMap<Value, u128> {
    let mut demanded: SecondaryMap<Value, u128> = filled(function.values.len());
    for &value in flow.order().iter().flat_map(|&block| function.blocks[block].terminator.operands()) {
        demanded[value] = mask(function.width(value));
    }
    // Popped last to first, so that most values are final by the time they are visited.
    let mut pending: Vec<Value> = flow.instructions(function).map(|(_, value)| value).collect();
    let mut visited: SecondaryMap<Value, bool> = filled(function.values.len());
    while let Some(value) = pending.pop() {
        visited[value] = true;
        let is_idle = demanded[value] == 0 && (function.can_speculate(value) || function.is_phi(value));
        for (index, &operand) in function.operands(value).iter().enumerate().filter(|_| !is_idle) {
            let more = demand_on(function, value, index, demanded[value]) & !demanded[operand];
            demanded[operand] |= more;
            if more != 0 && std::mem::take(&mut visited[operand]) {
                pending.push(operand);
            }
        }
    }
    demanded
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let (flow, word) = (context.flow(function), context.layout.word);
    let demanded = demanded_bits(function, &flow);
    let is_wide = |value: Value| function.width(value) > word;
    let has_wide = flow.instructions(function).any(|(_, value)| is_wide(value));
    let ranges = has_wide.then(|| Ranges::new(function, &flow));
    let mut phis = Vec::new();
    let changed = rewrite(function, flow.order(), |builder, block, value| {
        let narrower = ranges.as_ref().map(|ranges| Narrower { ranges, block, word, value, demanded: demanded[value] });
        drop_unread(builder, value, demanded[value]).or_else(|| narrower?.narrow(builder, &mut phis)).into()
    });
    phis.into_iter().for_each(|phi| fit_entries(function, phi, Resize::Truncate));
    changed
}

fn drop_unread(builder: &mut Builder, value: Value, demanded: u128) -> Option<Value> {
    let width = builder.width(value);
    match builder.node(value) {
        Node::Binary(Binary::And, left, right) if demanded & !builder.bits(right)? == 0 => Some(left),
        Node::Binary(Binary::Or | Binary::Xor, left, right) if demanded & builder.bits(right)? == 0 => Some(left),
        Node::Resize(resize, input) if resize != Resize::Truncate && length(demanded) <= builder.width(input) => {
            match builder.node(input) {
                Node::Resize(Resize::Truncate, whole) if builder.width(whole) == width => Some(whole),
                _ => None,
            }
        }
        _ => None,
    }
}

struct Narrower<'a> {
    ranges: &'a Ranges<'a>,
    block: Block,
    word: Width,
    value: Value,
    demanded: u128,
}

impl Narrower<'_> {
    /// The fewest whole words below `width` that satisfy a test, signed or not.
    fn fewest(&self, width: Width, fits: impl Fn(bool, Width) -> bool) -> Option<(Resize, Width)> {
        let widths = (1..).map(|words| words * self.word).take_while(|&narrow| narrow < width);
        let mut options = widths.flat_map(|narrow| [(Resize::ZeroExtend, narrow), (Resize::SignExtend, narrow)]);
        options.find(|&(extension, narrow)| fits(extension == Resize::SignExtend, narrow))
    }

    fn narrow(&self, builder: &mut Builder, phis: &mut Vec<Value>) -> Option<Value> {
        use Binary::*;
        let (value, node) = (self.value, builder.node(self.value));
        let width = if let Node::Compare(_, left, _) = node { builder.width(left) } else { builder.width(value) };
        if width <= self.word || !matches!(builder.function.type_of(value), Type::Int(_)) {
            return None;
        }
        let at = |operand| self.ranges.at(builder.function, operand, self.block);
        let result = self.ranges.anywhere(builder.function, value);
        let by_result = |is_signed, narrow| length(self.demanded) <= narrow || result.fits(is_signed, narrow);
        let counts = |count: Interval, narrow: Width| count.unsigned.1 < narrow.into();
        let (extension, narrow) = match node {
            Node::Binary(Add | Subtract | Multiply | And | Or | Xor, ..)
            | Node::Unary(Unary::Negate | Unary::Not, _)
            | Node::Select(..) => self.fewest(width, by_result),
            Node::Binary(ShiftLeft, _, count) => {
                self.fewest(width, |is_signed, narrow| by_result(is_signed, narrow) && counts(at(count), narrow))
            }
            Node::Binary(binary @ (ShiftRightUnsigned | ShiftRightSigned), left, count) => {
                self.fewest(width, |is_signed, narrow| {
                    let reads_low_words =
                        !is_signed && at(count).unsigned.1 + i128::from(length(self.demanded)) <= narrow.into();
                    counts(at(count), narrow)
                        && (reads_low_words
                            || at(left).fits(is_signed, narrow) && (!is_signed || binary == ShiftRightSigned))
                })
            }
            Node::Binary(binary, left, right) if binary.is_division() => self.fewest(width, |is_signed, narrow| {
                // The lowest narrow value divided by -1 would overflow.
                let is_safe = matches!(binary, DivideSigned | RemainderSigned) && at(right).signed.0 > 0;
                at(left).fits(is_signed, narrow) && at(right).fits(is_signed, narrow) && (!is_signed || is_safe)
            }),
            Node::Compare(_, left, right) => self.fewest(width, |is_signed, narrow| {
                at(left).fits(is_signed, narrow) && at(right).fits(is_signed, narrow)
            }),
            _ if builder.is_phi(value) => self.fewest(width, by_result),
            _ => None,
        }?;
        let is_signed = extension == Resize::SignExtend;
        let mut cut = |operand| builder.resize_unsigned(operand, narrow);
        let node = match node {
            Node::Unary(unary, input) => Node::Unary(unary, cut(input)),
            Node::Binary(binary, left, right) => {
                Node::Binary(if is_signed { binary } else { unsigned(binary) }, cut(left), cut(right))
            }
            Node::Select(condition, yes, no) => Node::Select(condition, cut(yes), cut(no)),
            Node::Compare(comparison, left, right) => {
                let (left, right) = (cut(left), cut(right));
                return Some(builder.compare(if is_signed { comparison } else { comparison.unsigned() }, left, right));
            }
            _ => {
                let phi = *phis.push_mut(copy_phi(builder, value, narrow));
                return Some(builder.resize(extension, phi, width));
            }
        };
        let narrowed = builder.make(node, Type::Int(narrow));
        Some(builder.resize(extension, narrowed, width))
    }
}

fn unsigned(binary: Binary) -> Binary {
    match binary {
        Binary::DivideSigned => Binary::DivideUnsigned,
        Binary::RemainderSigned => Binary::RemainderUnsigned,
        Binary::ShiftRightSigned => Binary::ShiftRightUnsigned,
        other => other,
    }
}
