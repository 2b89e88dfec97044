//! GCC's built-in functions. Most are spelt out here in the tree's ordinary operations.

use isacc_bits::{Binary, FloatComparison, Unary, WIDEST, Width};
use isacc_source::Span;

use super::atomic::Atomic;
use super::float::Class;
use super::{Checked, Checker, Destination, Operator};
use crate::tree::{Expression, Form, Intrinsic, UnaryOperation};
use crate::types::{Kind, Qualifiers, Type};
use crate::warnings::Warning;

#[derive(Clone, Copy)]
pub enum Builtin {
    Atomic(Atomic),
    AssumeAligned,
    Bits(Bits, Type),
    Classify(Class),
    ClassifyType,
    Compare(FloatComparison),
    ConstantP,
    Expect {
        has_probability: bool,
    },
    FloatClass,
    /// A float of this type and value.
    Float(Type, f64),
    LessOrGreater,
    LongJump,
    ObjectSize,
    /// The typed forms convert their operands first.
    Overflow {
        operator: Operator,
        operands: Option<Type>,
        stores: bool,
    },
    Prefetch,
    SetJump,
    SetStackPointer,
    StackPointer,
    SwapBytes(Width),
    Trap,
    Unreachable,
    VariadicCopy,
    VariadicEnd,
    VariadicStart,
}

#[derive(Clone, Copy)]
pub enum Bits {
    Count(Unary),
    Parity,
    FirstSet,
    RedundantSign,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        use Builtin::*;
        let Some(name) = name.strip_prefix("__builtin_") else { return super::atomic::Atomic::named(name).map(Atomic) };
        Some(match name {
            "assume_aligned" => AssumeAligned,
            "bswap16" => SwapBytes(16),
            "bswap32" => SwapBytes(32),
            "bswap64" => SwapBytes(64),
            "classify_type" => ClassifyType,
            "constant_p" => ConstantP,
            "expect" => Expect { has_probability: false },
            "expect_with_probability" => Expect { has_probability: true },
            "fpclassify" => FloatClass,
            "isgreater" => Compare(FloatComparison::Greater),
            "isgreaterequal" => Compare(FloatComparison::GreaterOrEqual),
            "isless" => Compare(FloatComparison::Less),
            "islessequal" => Compare(FloatComparison::LessOrEqual),
            "islessgreater" => LessOrGreater,
            "isunordered" => Compare(FloatComparison::Unordered),
            "longjmp" => LongJump,
            "object_size" | "dynamic_object_size" => ObjectSize,
            "prefetch" => Prefetch,
            "set_stack_pointer" => SetStackPointer,
            "setjmp" => SetJump,
            "stack_pointer" => StackPointer,
            "trap" => Trap,
            "unreachable" => Unreachable,
            "va_copy" => VariadicCopy,
            "va_end" => VariadicEnd,
            "va_start" => VariadicStart,
            _ => return Self::on_integers(name).or_else(|| Self::on_floats(name)),
        })
    }

    fn on_integers(name: &str) -> Option<Builtin> {
        let (stem, is_overflow) = name.split_once("_overflow").map_or((name, None), |(stem, rest)| (stem, Some(rest)));
        let lengths = [("", Type::INT), ("l", Type::LONG), ("ll", Type::LONG_LONG)];
        lengths.into_iter().find_map(|(suffix, of)| {
            let stem = stem.strip_suffix(suffix)?;
            let Some(rest @ ("" | "_p")) = is_overflow else {
                let bits = match stem {
                    "clz" => Bits::Count(Unary::LeadingZeros),
                    "ctz" => Bits::Count(Unary::TrailingZeros),
                    "popcount" => Bits::Count(Unary::CountOnes),
                    "parity" => Bits::Parity,
                    "ffs" => Bits::FirstSet,
                    "clrsb" => Bits::RedundantSign,
                    _ => return None,
                };
                return is_overflow.is_none().then_some(Builtin::Bits(bits, of));
            };
            let operators = [("add", Operator::Add), ("sub", Operator::Subtract), ("mul", Operator::Multiply)];
            let (sign, operator) =
                operators.into_iter().find_map(|(word, operator)| Some((stem.strip_suffix(word)?, operator)))?;
            let operands = match sign {
                "" if suffix.is_empty() => None,
                "s" | "u" => Some(of.with_sign(sign == "s")),
                _ => return None,
            };
            Some(Builtin::Overflow { operator, operands, stores: rest.is_empty() })
        })
    }

    fn on_floats(name: &str) -> Option<Builtin> {
        let precisions = [("", Type::DOUBLE), ("f", Type::FLOAT), ("l", Type::LONG_DOUBLE)];
        precisions.into_iter().find_map(|(suffix, of)| {
            Some(match name.strip_suffix(suffix)? {
                "inf" | "huge_val" => Builtin::Float(of, f64::INFINITY),
                "nan" => Builtin::Float(of, f64::NAN),
                "isnan" => Builtin::Classify(Class::Nan),
                "isinf" => Builtin::Classify(Class::Infinite),
                "isinf_sign" => Builtin::Classify(Class::SignedInfinite),
                "isfinite" | "finite" => Builtin::Classify(Class::Finite),
                "isnormal" => Builtin::Classify(Class::Normal),
                "signbit" => Builtin::Classify(Class::Negative),
                _ => return None,
            })
        })
    }
}

impl Checker<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expression],
        of: Type,
        span: Span,
    ) -> Expression {
        let arguments = self.tree.arguments.push(arguments.into());
        self.add(Form::Intrinsic(intrinsic, arguments), of, span)
    }

    pub(super) fn allocate(&mut self, size: Expression, alignment: u64, span: Span) -> Expression {
        let alignment = self.constant(Type::LONG_LONG, alignment.into(), span);
        self.intrinsic(Intrinsic::Allocate, &[size, alignment], Type::VOID_POINTER, span)
    }

    /// Evaluates arguments for their effects alone, and then gives `value`.
    pub(super) fn after_all(&mut self, arguments: &[Expression], value: Expression) -> Checked<Expression> {
        arguments
            .iter()
            .rev()
            .try_fold(value, |value, &argument| self.value(argument).map(|argument| self.after(argument, value)))
    }

    pub(super) fn nothing(&mut self, span: Span) -> Expression {
        let zero = self.constant(Type::INT, 0, span);
        self.convert(zero, Type::VOID)
    }

    fn argument(&mut self, arguments: &[Expression], index: usize, of: Type) -> Checked<Expression> {
        self.coerce(arguments[index], of, Destination::Argument(index))
    }

    pub fn builtin(&mut self, builtin: Builtin, arguments: &[Expression], span: Span) -> Checked<Expression> {
        use Builtin::*;
        let any_pointer = self.types.pointer(Type::VOID.qualified(Qualifiers::CONST.with(Qualifiers::VOLATILE)));
        Ok(match (builtin, arguments) {
            (Atomic(atomic), _) => self.atomic(atomic, arguments, span)?,
            (AssumeAligned, [_, rest @ ..]) => {
                let pointer = self.argument(arguments, 0, any_pointer)?;
                let pointer = self.convert(pointer, Type::VOID_POINTER);
                self.after_all(rest, pointer)?
            }
            (Bits(bits, of), [_]) => {
                let value = self.argument(arguments, 0, of)?;
                self.count_bits(bits, value, span)?
            }
            (Classify(class), &[value]) => {
                self.with_float(value, |checker, value| checker.classify(class, value, span))?
            }
            (Compare(comparison), &[left, right]) => self.compare_quietly(Some(comparison), left, right, span)?,
            (LessOrGreater, &[left, right]) => self.compare_quietly(None, left, right, span)?,
            (ClassifyType, &[operand]) => self.classify_type(operand, span)?,
            (ConstantP, &[value]) => {
                let is_number = self.evaluator(false).value(value).is_some_and(|constant| constant.base.is_none());
                self.constant(Type::INT, (is_number || matches!(self.tree[value].form, Form::String(_))).into(), span)
            }
            (Expect { has_probability: false }, &[_, expected])
            | (Expect { has_probability: true }, &[_, expected, _]) => {
                let value = self.argument(arguments, 0, Type::LONG)?;
                match self.known_integer(expected) {
                    Some(expected) => self.add(Form::Expect(value, expected != 0), Type::LONG, span),
                    None => self.after_all(&[expected], value)?,
                }
            }
            (FloatClass, &[nan, infinite, normal, subnormal, zero, value]) => {
                self.choose_by_class(value, [nan, infinite, normal, subnormal, zero], span)?
            }
            (Float(of, value), _) if arguments.len() == usize::from(value.is_nan()) => self.float(of, value, span),
            (LongJump, [_, _]) => {
                let values = [self.argument(arguments, 0, any_pointer)?, self.argument(arguments, 1, Type::INT)?];
                self.intrinsic(Intrinsic::LongJump, &values, Type::VOID, span)
            }
            (ObjectSize, &[_, kind]) => {
                let wants_least = self.require_constant(kind, "the kind of size")? & 2 != 0;
                self.integer(self.types.size_type, if wants_least { 0 } else { -1 }, span)
            }
            (Overflow { operator, operands, stores }, &[left, right, result]) => {
                let (left, right) = match operands {
                    Some(of) => (self.argument(arguments, 0, of)?, self.argument(arguments, 1, of)?),
                    None => (left, right),
                };
                let result = if stores { self.dereference(result, span)? } else { result };
                self.overflow(operator, [left, right, result], stores, span)?
            }
            (Prefetch | VariadicEnd, [_, ..]) => {
                let nothing = self.nothing(span);
                self.after_all(arguments, nothing)?
            }
            (SetJump, [_]) => {
                let buffer = self.argument(arguments, 0, any_pointer)?;
                self.intrinsic(Intrinsic::SetJump, &[buffer], Type::INT, span)
            }
            (SetStackPointer, [_]) => {
                let pointer = self.argument(arguments, 0, any_pointer)?;
                self.intrinsic(Intrinsic::SetStackPointer, &[pointer], Type::VOID, span)
            }
            (StackPointer, []) => self.intrinsic(Intrinsic::StackPointer, &[], Type::VOID_POINTER, span),
            (SwapBytes(width), [_]) => {
                let exact = self.types.integer_of_width(width, false);
                let value = self.argument(arguments, 0, exact)?;
                let swapped = self.add(Form::Unary(UnaryOperation::Integer(Unary::SwapBytes), value), exact, span);
                self.convert(swapped, self.types.integer_at_least(width, false).unwrap_or(exact))
            }
            (Trap, []) => {
                let abort = self.library_function("abort", span)?;
                self.call(abort, &[], span)?
            }
            (Unreachable, []) => self.intrinsic(Intrinsic::Unreachable, &[], Type::VOID, span),
            (VariadicCopy, &[to, from]) => {
                let values =
                    [self.list_address(to)?, self.list_address(from)?, self.size_of(self.variadic_list, span)?];
                let copy = self.intrinsic(Intrinsic::Copy, &values, Type::VOID_POINTER, span);
                self.convert(copy, Type::VOID)
            }
            (VariadicStart, &[list, _]) => {
                let function = self.body(span)?.entity;
                if !self.types.prototype(self.tree[function].of).is_some_and(|prototype| prototype.variadic) {
                    return self.fail(span, "`va_start` needs a function whose parameters end in `...`");
                }
                let list = self.list_address(list)?;
                self.intrinsic(Intrinsic::VariadicStart, &[list], Type::VOID, span)
            }
            _ => return self.wrong_argument_count(span),
        })
    }

    /// Gives GCC's number for the kind of an operand's type.
    fn classify_type(&mut self, operand: Expression, span: Span) -> Checked<Expression> {
        let value = self.value(operand)?;
        let class = match self.types.kind(self.type_of(value)) {
            Kind::Pointer(_) => 5,
            Kind::Float(_) => 8,
            Kind::Record(id) => 12 + u128::from(self.types.records[id].is_union),
            kind => (kind != Kind::Void).into(),
        };
        Ok(self.constant(Type::INT, class, span))
    }

    pub(super) fn wrong_argument_count<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(span, "wrong number of arguments for this built-in function")
    }

    fn list_address(&mut self, list: Expression) -> Checked<Expression> {
        let (address, target) = match self.types.element(self.variadic_list) {
            Some((state, _)) => (self.value(list)?, state),
            None => (self.address(list, self.span_of(list))?, self.variadic_list),
        };
        if self.types.target(self.type_of(address)).map(Type::plain) != Some(target) {
            return self.wrong_type(list, "this must be a `va_list`");
        }
        Ok(address)
    }

    pub fn variadic_argument(&mut self, list: Expression, of: Type, span: Span) -> Checked<Expression> {
        let list = self.list_address(list)?;
        if self.types.size(of).is_none() || self.types.element(of).is_some() {
            return self.fail(span, format!("no argument can have the type `{}`", self.show(of)));
        }
        let passed = self.types.promoted_argument(of);
        if self.types.width(passed) != self.types.width(of) {
            self.warn(Warning::Constraint, span, format!("`{}` is passed as `{}`", self.show(of), self.show(passed)));
        }
        let value = self.intrinsic(Intrinsic::VariadicArgument, &[list], passed, span);
        Ok(self.convert(value, of))
    }

    fn count_bits(&mut self, bits: Bits, value: Expression, span: Span) -> Checked<Expression> {
        let of = self.type_of(value);
        let one = self.constant(Type::INT, 1, span);
        let count = |checker: &mut Self, operation, value| {
            let count = checker.add(Form::Unary(UnaryOperation::Integer(operation), value), of, span);
            checker.convert(count, Type::INT)
        };
        Ok(match bits {
            Bits::Count(operation) => count(self, operation, value),
            Bits::Parity => {
                let ones = count(self, Unary::CountOnes, value);
                self.operation(Binary::And, ones, one, span)
            }
            Bits::FirstSet => {
                let (first, again) = self.temporary(value);
                let zeros = count(self, Unary::TrailingZeros, again);
                let (position, zero) =
                    (self.operation(Binary::Add, zeros, one, span), self.constant(Type::INT, 0, span));
                self.conditional(first, Some(position), zero, span)?
            }
            Bits::RedundantSign => {
                let (first, again) = self.temporary(value);
                let sign = self.sign_mask(again, span);
                let magnitude = self.operation(Binary::Xor, first, sign, span);
                let zeros = count(self, Unary::LeadingZeros, magnitude);
                self.operation(Binary::Subtract, zeros, one, span)
            }
        })
    }

    /// All ones if the top bit of an integer is set, and otherwise zero.
    fn sign_mask(&mut self, value: Expression, span: Span) -> Expression {
        let of = self.type_of(value);
        let count = self.constant(of, (self.types.width(of) - 1).into(), span);
        self.operation(Binary::ShiftRightSigned, value, count, span)
    }

    /// Computes in a type that holds any exact result, and sees whether the result's type holds it too.
    fn overflow(
        &mut self,
        operator: Operator,
        [left, right, result]: [Expression; 3],
        stores: bool,
        span: Span,
    ) -> Checked<Expression> {
        let (left, right) = (self.integer_value(left, "this operand")?, self.integer_value(right, "this operand")?);
        let of = self.type_of(result).plain();
        let Some(target) = self.types.integer(of).filter(|_| of != Type::BOOL) else {
            return self.wrong_type(result, "the result must be an integer");
        };
        let [first, second] = [left, right].map(|value| self.types.arithmetic_integer(self.type_of(value)));
        let signed = first.signed || second.signed || operator == Operator::Subtract;
        let needed =
            if operator == Operator::Multiply { first.width + second.width } else { first.width.max(second.width) + 2 };
        let needed = needed.max(target.width + 1);
        if needed > WIDEST {
            return self
                .fail(span, format!("checking this for overflow takes {needed} bits, and the limit is {WIDEST}"));
        }
        let wide = self.types.integer_of_width(needed.next_multiple_of(self.types.layout.word).min(WIDEST), signed);
        let (left, right) = (self.convert(left, wide), self.convert(right, wide));
        let exact = self.arithmetic(operator, left, right, span)?;
        let (mut first, exact) = self.temporary(exact);
        let narrowed = self.convert(exact, of);
        if stores {
            let store = self.assign(result, narrowed)?;
            first = self.after(first, store);
        }
        let widened = self.convert(narrowed, self.type_of(exact));
        let differs = self.arithmetic(Operator::NotEqual, widened, exact, span)?;
        let differs = self.convert(differs, Type::BOOL);
        Ok(self.after(first, differs))
    }
}
