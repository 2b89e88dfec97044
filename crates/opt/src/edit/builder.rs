//! Making new instructions, and putting them in place of old ones.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Comparison, Endian, FloatConversion, Resize, Unary, Width, mask};
use isacc_ir::{Block, DataLayout, Function, Operation, Type, Value};
use isacc_source::Span;

use crate::analysis::node::{Inspect, Node};

/// The ways of writing integer code, for anything that can turn a [`Node`] into a value.
pub trait Build: Inspect {
    fn function_mut(&mut self) -> &mut Function;

    fn make(&mut self, node: Node, result: Type) -> Value;

    fn constant(&mut self, width: Width, bits: u128) -> Value {
        self.function_mut().constant(Type::Int(width), bits)
    }

    fn unary(&mut self, unary: Unary, operand: Value) -> Value {
        self.make(Node::Unary(unary, operand), Type::Int(self.width(operand)))
    }

    fn binary(&mut self, binary: Binary, left: Value, right: Value) -> Value {
        self.make(Node::Binary(binary, left, right), Type::Int(self.width(left)))
    }

    /// A binary operation with a constant on the right.
    fn apply(&mut self, binary: Binary, left: Value, bits: impl Into<u128>) -> Value {
        let right = self.constant(self.width(left), bits.into());
        self.binary(binary, left, right)
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.make(Node::Compare(comparison, left, right), Type::BOOL)
    }

    fn compare_with(&mut self, comparison: Comparison, left: Value, bits: u128) -> Value {
        let right = self.constant(self.width(left), bits);
        self.compare(comparison, left, right)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.make(Node::Select(condition, yes, no), self.function().type_of(yes))
    }

    /// Truncates, extends in the given way, or does nothing, to reach a width.
    fn resize(&mut self, extension: Resize, value: Value, width: Width) -> Value {
        let from = self.width(value);
        let resize = if width < from { Resize::Truncate } else { extension };
        if from == width { value } else { self.make(Node::Resize(resize, value), Type::Int(width)) }
    }

    fn resize_unsigned(&mut self, value: Value, width: Width) -> Value {
        self.resize(Resize::ZeroExtend, value, width)
    }
}

/// Evaluates a node whose operands are constants, or that does nothing.
pub fn fold(function: &mut Function, node: Node, result: Type) -> Option<Value> {
    let width = result.width();
    let bits = match node {
        Node::Constant(bits) => bits,
        Node::Unary(unary, operand) => unary.apply(function.bits(operand)?, width),
        Node::Binary(binary, left, right) => match (function.bits(left), function.bits(right)) {
            (Some(left), Some(right)) => binary.apply(left, right, width)?,
            (None, bits @ Some(_)) if bits == binary.identity(width) => return Some(left),
            (bits @ Some(_), None) if bits == binary.identity(width) && binary.is_commutative() => return Some(right),
            _ => return None,
        },
        Node::Compare(comparison, left, right) => {
            comparison.apply(function.bits(left)?, function.bits(right)?, function.width(left)).into()
        }
        Node::Resize(resize, operand) => resize.apply(function.bits(operand)?, function.width(operand), width),
        Node::Select(condition, yes, no) => return Some(if function.bits(condition)? == 1 { yes } else { no }),
        Node::Other => return None,
    };
    Some(function.constant(result, bits))
}

/// Collects a run of new instructions, folding constants and nothing more.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub made: Vec<Value>,
    pub span: Span,
}

impl Inspect for Builder<'_> {
    fn function(&self) -> &Function {
        self.function
    }
}

impl Build for Builder<'_> {
    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn make(&mut self, node: Node, result: Type) -> Value {
        fold(self.function, node, result).unwrap_or_else(|| {
            let (operation, operands) = node.operation().expect("only operations are built");
            self.emit(operation, &operands, result)
        })
    }
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, span: Span) -> Builder<'a> {
        Builder { function, made: Vec::new(), span }
    }

    /// Builds at the end of a block.
    pub fn append<T>(function: &mut Function, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
        let (made, span) = (std::mem::take(&mut function.blocks[block].instructions), function.blocks[block].span);
        let mut builder = Builder { function, made, span };
        let result = build(&mut builder);
        builder.function.blocks[block].instructions = builder.made;
        result
    }

    pub fn emit(&mut self, operation: Operation, operands: &[Value], result: Type) -> Value {
        let value = self.function.create(operation, operands, result, self.span);
        self.made.push(value);
        value
    }

    /// The integer that `count` copies of an address unit make.
    pub fn repeat_unit(&mut self, layout: &DataLayout, unit: Value, count: u64) -> Value {
        let unit = self.resize_unsigned(unit, layout.unit);
        let wide = self.resize_unsigned(unit, count as Width * layout.unit);
        self.apply(Binary::Multiply, wide, (0..count).fold(0u128, |ones, _| ones << layout.unit | 1))
    }

    /// The value as memory holds it: an integer of `width` bits.
    fn stored_form(&mut self, mut value: Value, width: Width) -> Value {
        if let Type::Float(own) = self.function.type_of(value) {
            value = self.emit(Operation::FloatConvert(FloatConversion::Reinterpret), &[value], Type::Int(own));
        }
        self.resize_unsigned(value, width)
    }

    /// What loading `result` would give, `start` units into where `whole` was stored.
    pub fn extract(&mut self, layout: &DataLayout, whole: Value, start: u64, result: Type) -> Value {
        let stored = self.function.type_of(whole);
        if stored == result {
            return whole;
        }
        let bits = self.stored_form(whole, layout.size_of(stored) as Width * layout.unit);
        let shifted = self.apply(Binary::ShiftRightUnsigned, bits, position(layout, stored, start, result));
        let part = self.resize_unsigned(shifted, result.width());
        match result {
            Type::Float(_) => self.emit(Operation::FloatConvert(FloatConversion::Reinterpret), &[part], result),
            _ => part,
        }
    }

    /// What the integer `whole` becomes when `part` is stored `start` units into it.
    pub fn insert(&mut self, layout: &DataLayout, whole: Value, start: u64, part: Value) -> Value {
        let (outer, inner) = (self.function.type_of(whole), self.function.type_of(part));
        let shift = position(layout, outer, start, inner);
        let bits = self.stored_form(part, outer.width());
        let placed = self.apply(Binary::ShiftLeft, bits, shift);
        if layout.size_of(outer) == layout.size_of(inner) {
            return placed;
        }
        let kept = self.apply(Binary::And, whole, !(mask(layout.size_of(inner) as Width * layout.unit) << shift));
        self.binary(Binary::Or, kept, placed)
    }
}

/// The lowest bit of `outer` that belongs to an `inner` which lies `start` units into it.
fn position(layout: &DataLayout, outer: Type, start: u64, inner: Type) -> Width {
    let units = match layout.endian {
        Endian::Little => start,
        Endian::Big => layout.size_of(outer) - start - layout.size_of(inner),
    };
    units as Width * layout.unit
}

/// Values that stand for others. Uses are updated all at once, which spares the IR use lists.
#[derive(Default)]
pub struct Replacements {
    new: SecondaryMap<Value, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.new[old] = Some(new);
            self.any = true;
        }
    }

    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(next) = self.new[last] {
            last = next;
        }
        let mut step = value;
        while step != last {
            step = self.new[step].replace(last).unwrap_or(last);
        }
        last
    }

    pub fn resolve_operands(&mut self, function: &mut Function, value: Value) {
        if self.any {
            function.values[value].operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
        }
    }

    /// Updates every use and removes the replaced instructions. Returns whether there were any.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if self.any {
            for block in function.blocks.values_mut() {
                block.instructions.retain(|&value| self.new[value].is_none());
                for &value in &block.instructions {
                    function.values[value].operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
                }
                block.terminator.operands_mut().iter_mut().for_each(|operand| *operand = self.resolve(*operand));
            }
        }
        self.any
    }
}

/// What becomes of one instruction in [`rewrite`].
pub enum Outcome {
    Keep,
    Remove,
    Replace(Value),
}

impl From<Option<Value>> for Outcome {
    fn from(new: Option<Value>) -> Outcome {
        new.map_or(Outcome::Keep, Outcome::Replace)
    }
}

/// Offers each instruction of some blocks to `visit`, whose new instructions go before it.
/// Operands are updated only afterwards, so analyses of the old code stay valid throughout.
pub fn rewrite(
    function: &mut Function,
    blocks: &[Block],
    mut visit: impl FnMut(&mut Builder, Block, Value) -> Outcome,
) -> bool {
    let mut replacements = Replacements::default();
    let mut removed = false;
    let mut builder = Builder::new(function, Span::NONE);
    for &block in blocks {
        for index in 0..builder.function.blocks[block].instructions.len() {
            let value = builder.function.blocks[block].instructions[index];
            builder.span = builder.function.values[value].span;
            match visit(&mut builder, block, value) {
                Outcome::Keep => builder.made.push(value),
                Outcome::Remove => removed = true,
                Outcome::Replace(new) => replacements.insert(value, new),
            }
        }
        std::mem::swap(&mut builder.function.blocks[block].instructions, &mut builder.made);
        builder.made.clear();
        phis_first(builder.function, block);
    }
    replacements.apply(function) | removed
}

/// Restores the rule that phis lead their block, keeping the order otherwise.
pub fn phis_first(function: &mut Function, block: Block) {
    let is_other = |&value: &Value| !matches!(function.values[value].operation, Operation::Phi(_));
    let instructions = &mut function.blocks[block].instructions;
    if !instructions.is_sorted_by_key(is_other) {
        instructions.sort_by_key(is_other);
    }
}
