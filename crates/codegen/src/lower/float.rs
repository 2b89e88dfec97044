//! Floating point: by the CPU's instructions where it has them, and otherwise as calls to the runtime under libgcc's names.

use isacc_bits::{
    Binary, Comparison, FloatBinary, FloatComparison, FloatConversion, FloatUnary, Width, mask, sign_bit,
};
use isacc_ir::{Extension, Operation as Source, Type, Value};
use itertools::Itertools;

use super::Lowering;
use crate::float::{FloatOperator, Relations};
use crate::graph::Integer;

fn format(width: Width) -> &'static str {
    if width == 32 { "sf" } else { "df" }
}

/// How the result of a comparison helper is compared with zero.
pub fn verdict(comparison: FloatComparison) -> Comparison {
    helper(comparison).1
}

fn helper(comparison: FloatComparison) -> (&'static str, Comparison) {
    match comparison {
        FloatComparison::Equal => ("eq", Comparison::Equal),
        FloatComparison::NotEqual => ("ne", Comparison::NotEqual),
        FloatComparison::Less => ("lt", Comparison::LessSigned),
        FloatComparison::LessOrEqual => ("le", Comparison::LessOrEqualSigned),
        FloatComparison::Greater => ("gt", Comparison::GreaterSigned),
        FloatComparison::GreaterOrEqual => ("ge", Comparison::GreaterOrEqualSigned),
        FloatComparison::Unordered => ("unord", Comparison::NotEqual),
    }
}

impl Lowering<'_> {
    /// Whether a comparison of floats is only branched on, and by an instruction.
    pub(super) fn is_tested_directly(&self, value: Value) -> bool {
        let instruction = &self.function.values[value];
        let Source::FloatCompare(comparison) = instruction.operation else { return false };
        !self.uses[value].as_value
            && self.builder.can_compare(Relations::of(comparison), self.width(instruction.operands[0]))
    }

    fn by_instructions(&mut self, operation: &Source, operands: &[Integer], to: Width) -> Option<Integer> {
        let (builder, from) = (&mut self.builder, operands[0].width);
        let nodes = operands.iter().map(|operand| operand.words[0]).collect_vec();
        let takes_integer =
            matches!(operation, Source::FloatConvert(FloatConversion::FromSigned | FloatConversion::FromUnsigned));
        if !builder.target.has_floats(if takes_integer { to } else { from }) {
            return None;
        }
        let result = match *operation {
            Source::FloatUnary(operation) => builder.float_operation(FloatOperator::Unary(operation, from), &nodes),
            Source::FloatBinary(operation) => builder.float_operation(FloatOperator::Binary(operation, from), &nodes),
            Source::FloatCompare(comparison) => {
                builder.float_compared(Relations::of(comparison), from, [nodes[0], nodes[1]])
            }
            Source::FloatConvert(FloatConversion::Resize) => builder.float_resized(nodes[0], from, to),
            Source::FloatConvert(conversion) if takes_integer => {
                builder.integer_to_float(&operands[0], conversion == FloatConversion::FromSigned, to)
            }
            Source::FloatConvert(conversion @ (FloatConversion::ToSigned | FloatConversion::ToUnsigned)) => {
                return builder.float_to_integer(nodes[0], from, conversion == FloatConversion::ToSigned, to);
            }
            _ => None,
        };
        result.map(|result| Integer::word(result, to))
    }

    /// A comparison that is only branched on gives the helper's own result.
    pub(super) fn float(&mut self, value: Value) -> Integer {
        let instruction = &self.function.values[value];
        let operands = instruction.operands.iter().map(|&operand| self.value(operand)).collect_vec();
        let (from, to) = (operands[0].width, instruction.result.width());
        if let Some(result) = self.by_instructions(&instruction.operation, &operands, to) {
            return result;
        }
        match instruction.operation {
            Source::FloatUnary(FloatUnary::Negate) => self.with_bits(Binary::Xor, &operands[0], sign_bit(from)),
            Source::FloatUnary(FloatUnary::Absolute) => self.with_bits(Binary::And, &operands[0], mask(from - 1)),
            Source::FloatUnary(FloatUnary::SquareRoot) => {
                self.float_helper(if from == 32 { "sqrtf" } else { "sqrt" }, &operands, to)
            }
            Source::FloatBinary(operation) => {
                self.float_helper(&format!("__{}{}3", &FloatBinary::name(operation)[1..], format(from)), &operands, to)
            }
            Source::FloatCompare(comparison) => {
                let (stem, verdict) = helper(comparison);
                let order =
                    self.helper(&format!("__{stem}{}2", format(from)), &operands, self.builder.target.layout.int);
                let zero = self.builder.integer(0, order.width);
                if self.uses[value].as_value {
                    Integer::word(self.builder.compared(verdict, &order, &zero), 1)
                } else {
                    order
                }
            }
            Source::FloatConvert(conversion) => self.convert(conversion, &operands[0], to),
            _ => operands[0].clone(),
        }
    }

    fn with_bits(&mut self, operation: Binary, value: &Integer, bits: u128) -> Integer {
        let (bits, value) = (self.builder.integer(bits, value.width), self.builder.bits(value));
        self.builder.wide(operation, &value, &bits)
    }

    fn float_helper(&mut self, name: &str, arguments: &[Integer], width: Width) -> Integer {
        if self.builder.target.has_floats(width) {
            self.builder.runtime_call(name, arguments, (Type::Float(width), Extension::Zero))
        } else {
            self.helper(name, arguments, width)
        }
    }

    fn helper(&mut self, name: &str, arguments: &[Integer], width: Width) -> Integer {
        // Whether the helper extends a narrow result with its sign is not known here, so none is assumed.
        let whole = width.next_multiple_of(self.builder.word);
        let result = self.builder.runtime_call(name, arguments, (Type::Int(whole), Extension::Zero));
        self.builder.resize(&result, width, false)
    }

    fn convert(&mut self, conversion: FloatConversion, value: &Integer, to: Width) -> Integer {
        let widest = self.builder.target.widest_helper();
        if value.width.max(to) > widest {
            self.builder.fail(format!("on this CPU, floats convert only to and from integers of up to {widest} bits"));
        }
        let mode = |width: Width| {
            [(32, "si"), (64, "di")].into_iter().find(|&(bits, _)| width <= bits).unwrap_or((widest, "ti"))
        };
        match conversion {
            FloatConversion::FromSigned | FloatConversion::FromUnsigned => {
                let ((bits, mode), is_signed) = (mode(value.width), conversion == FloatConversion::FromSigned);
                let argument = self.builder.resize(value, bits, is_signed);
                self.float_helper(
                    &format!("__float{}{mode}{}", if is_signed { "" } else { "un" }, format(to)),
                    &[argument],
                    to,
                )
            }
            FloatConversion::ToSigned | FloatConversion::ToUnsigned => {
                let ((bits, mode), sign) = (mode(to), if conversion == FloatConversion::ToSigned { "" } else { "uns" });
                let result = self.helper(
                    &format!("__fix{sign}{}{mode}", format(value.width)),
                    std::slice::from_ref(value),
                    bits,
                );
                self.builder.resize(&result, to, conversion == FloatConversion::ToSigned)
            }
            FloatConversion::Resize if to != value.width => self.float_helper(
                if to == 64 { "__extendsfdf2" } else { "__truncdfsf2" },
                std::slice::from_ref(value),
                to,
            ),
            FloatConversion::Resize | FloatConversion::Reinterpret => value.clone(),
        }
    }
}
