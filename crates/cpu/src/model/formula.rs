//! Arithmetic on whole numbers, as encodings, relocations and the assembler use it.

use isacc_bits::{Width, signed};

use crate::OperandId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Constant(i128),
    /// An operand's value; a register's number. In a formula of one variable, [`Formula::VARIABLE`].
    Operand(OperandId),
    /// The address of the instruction.
    Pc,
    /// The address after the instruction. A flat rule's formulas do not hold this.
    Next,
    Binary(Arithmetic, Box<[Formula; 2]>),
    /// The low bits, read as a signed number.
    SignExtend(Box<Formula>, Width),
    /// The address of a literal-pool word with this value. Only in pseudo-instructions.
    Literal(Box<Formula>),
    /// 1 while the assembler's option with this index is on. Only in pseudo-instructions.
    Option(usize),
}

/// Comparisons give 0 or 1. Negation, `~`, `!` and the other comparisons are written with these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Truncates.
    Divide,
    /// Has no value when there is a remainder.
    DivideExactly,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Keeps the sign.
    ShiftRight,
    Equal,
    Less,
    /// The left side's magnitude in as many bits as the right says, under a bit for its sign.
    Magnitude,
}

impl Arithmetic {
    /// As descriptions, C and the assemblers spell it.
    pub fn sign(self) -> &'static str {
        match self {
            Arithmetic::Add => "+",
            Arithmetic::Subtract => "-",
            Arithmetic::Multiply => "*",
            Arithmetic::Divide | Arithmetic::DivideExactly => "/",
            Arithmetic::Remainder => "%",
            Arithmetic::And => "&",
            Arithmetic::Or => "|",
            Arithmetic::Xor => "^",
            Arithmetic::ShiftLeft => "<<",
            Arithmetic::ShiftRight => ">>",
            Arithmetic::Equal => "==",
            Arithmetic::Less => "<",
            Arithmetic::Magnitude => "magnitude",
        }
    }

    pub fn apply(self, left: i128, right: i128) -> Option<i128> {
        Some(match self {
            Arithmetic::Add => left.wrapping_add(right),
            Arithmetic::Subtract => left.wrapping_sub(right),
            Arithmetic::Multiply => left.wrapping_mul(right),
            Arithmetic::Divide => left.checked_div(right)?,
            Arithmetic::DivideExactly => (left.checked_rem(right)? == 0).then(|| left / right)?,
            Arithmetic::Remainder => left.checked_rem(right)?,
            Arithmetic::And => left & right,
            Arithmetic::Or => left | right,
            Arithmetic::Xor => left ^ right,
            Arithmetic::ShiftLeft => left.unbounded_shl(right.try_into().ok()?),
            Arithmetic::ShiftRight => left.unbounded_shr(right.try_into().ok()?),
            Arithmetic::Equal => (left == right).into(),
            Arithmetic::Less => (left < right).into(),
            Arithmetic::Magnitude => {
                let sign = Arithmetic::ShiftLeft.apply(1, right)?;
                Some(left.checked_abs()?).filter(|&size| size < sign)? | if left < 0 { sign } else { 0 }
            }
        })
    }
}

impl Formula {
    pub const VARIABLE: Formula = Formula::Operand(OperandId::FIRST);

    pub fn binary(operation: Arithmetic, left: Formula, right: Formula) -> Formula {
        match (&left, &right) {
            (&Formula::Constant(first), &Formula::Constant(second))
                if let Some(value) = operation.apply(first, second) =>
            {
                Formula::Constant(value)
            }
            _ => Formula::Binary(operation, Box::new([left, right])),
        }
    }

    /// This formula combined with a constant on the right.
    pub fn with(self, operation: Arithmetic, constant: i128) -> Formula {
        Formula::binary(operation, self, Formula::Constant(constant))
    }

    /// `None` when a division fails, or the formula holds `Next`, `Literal` or `Option`.
    pub fn evaluate(&self, operand: &impl Fn(OperandId) -> i128, pc: i128) -> Option<i128> {
        self.evaluate_by(&|leaf| match *leaf {
            Formula::Operand(id) => Some(operand(id)),
            Formula::Pc => Some(pc),
            _ => None,
        })
    }

    /// The same, where `leaf` gives whatever is not arithmetic on constants.
    #[inline]
    pub fn evaluate_by(&self, leaf: &impl Fn(&Formula) -> Option<i128>) -> Option<i128> {
        match self {
            Formula::Constant(value) => Some(*value),
            Formula::Binary(..) | Formula::SignExtend(..) => self.evaluate_parts(leaf),
            _ => leaf(self),
        }
    }

    /// Apart from [`Formula::evaluate_by`], so that a leaf costs no call.
    fn evaluate_parts(&self, leaf: &impl Fn(&Formula) -> Option<i128>) -> Option<i128> {
        match self {
            Formula::Binary(operation, sides) => {
                operation.apply(sides[0].evaluate_by(leaf)?, sides[1].evaluate_by(leaf)?)
            }
            Formula::SignExtend(value, width) => Some(signed(value.evaluate_by(leaf)? as u128, *width)),
            _ => None,
        }
    }

    /// The value of a formula of one variable.
    pub fn at(&self, variable: i128, pc: i128) -> Option<i128> {
        self.evaluate(&|_| variable, pc)
    }

    /// The multiples of the variable, of `pc` and of 1 that this adds up, if that is all it does.
    pub fn linear(&self) -> Option<[i128; 3]> {
        let Formula::Binary(operation @ (Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply), sides) = self
        else {
            return match self {
                Formula::Operand(_) => Some([1, 0, 0]),
                Formula::Pc => Some([0, 1, 0]),
                Formula::Constant(value) => Some([0, 0, *value]),
                _ => None,
            };
        };
        match (operation, sides[0].linear()?, sides[1].linear()?) {
            (Arithmetic::Multiply, [0, 0, factor], other) | (Arithmetic::Multiply, other, [0, 0, factor]) => {
                Some(other.map(|count| count.wrapping_mul(factor)))
            }
            (Arithmetic::Multiply, ..) => None,
            (_, left, right) => Some(std::array::from_fn(|at| operation.apply(left[at], right[at]).unwrap_or(0))),
        }
    }

    /// Replaces each part for which `replace` gives a formula, from the top down.
    pub fn rewrite(&self, replace: &mut impl FnMut(&Formula) -> Option<Formula>) -> Formula {
        replace(self).unwrap_or_else(|| match self {
            Formula::Binary(operation, sides) => {
                Formula::binary(*operation, sides[0].rewrite(replace), sides[1].rewrite(replace))
            }
            Formula::SignExtend(value, width) => Formula::SignExtend(Box::new(value.rewrite(replace)), *width),
            Formula::Literal(value) => Formula::Literal(Box::new(value.rewrite(replace))),
            leaf => leaf.clone(),
        })
    }

    /// This formula of one variable, applied to the result of another.
    pub fn of(&self, inner: &Formula) -> Formula {
        self.rewrite(&mut |part| matches!(part, Formula::Operand(_)).then(|| inner.clone()))
    }

    /// Whether this formula or any part of it passes the test.
    pub fn any(&self, test: &impl Fn(&Formula) -> bool) -> bool {
        test(self)
            || match self {
                Formula::Binary(_, sides) => sides.iter().any(|side| side.any(test)),
                Formula::SignExtend(value, _) | Formula::Literal(value) => value.any(test),
                _ => false,
            }
    }
}
