//! Reads expressions, with the GNU assembler's precedence and 64-bit arithmetic.

use isacc_bits::Width;
use isacc_cpu::{Arithmetic, Cpu, RelocationKind};
use isacc_source::Diagnostic;

use super::registers::RegisterNames;
use crate::cursor::{Cursor, is_name, is_name_start};
use crate::model::expression::{Expression, Operand, Operation};
use crate::model::symbols::Symbols;

const DEEPEST: u32 = 200;

/// Stands in a line for a [`Splice`].
const SPLICE: u8 = Splice::MARK.as_bytes()[0];

/// Stands in a line for the mark that starts a hexadecimal number in its dialect.
pub const HEXADECIMAL: u8 = 2;

/// All linking is static, so a call through the linkage table is a plain call.
pub const PLAIN_CALL: &str = "@plt";

/// An operand that was read elsewhere, and takes the place of the [`SPLICE`] at a position.
pub struct Splice {
    pub position: usize,
    pub operand: Operand,
}

impl Splice {
    pub const MARK: &str = "\u{1}";

    pub fn find(splices: &[Splice], position: usize) -> Option<&Operand> {
        splices.iter().find(|splice| splice.position == position).map(|splice| &splice.operand)
    }

    /// Adds an operand to the end of a line.
    pub fn append(operand: Operand, text: &mut String, splices: &mut impl Extend<Splice>) {
        splices.extend([Splice { position: text.len(), operand }]);
        text.push(SPLICE.into());
    }
}

#[derive(Clone, Copy)]
enum Infix {
    Plain(Arithmetic),
    OrNot,
    /// An `Equal` or a `Less`, with its sides exchanged or its answer inverted.
    Compare {
        test: Arithmetic,
        swapped: bool,
        inverted: bool,
    },
    Logical(Arithmetic),
}

fn infix(first: u8, second: u8) -> Option<(Infix, usize, u8)> {
    use Arithmetic::*;
    let compare = |test, swapped, inverted, length| (Infix::Compare { test, swapped, inverted }, length, 3);
    Some(match (first, second) {
        (b'|', b'|') => (Infix::Logical(Or), 2, 1),
        (b'&', b'&') => (Infix::Logical(And), 2, 2),
        (b'<', b'<') => (Infix::Plain(ShiftLeft), 2, 6),
        (b'>', b'>') => (Infix::Plain(ShiftRight), 2, 6),
        (b'=', b'=') => compare(Equal, false, false, 2),
        (b'!', b'=') | (b'<', b'>') => compare(Equal, false, true, 2),
        (b'<', b'=') => compare(Less, true, true, 2),
        (b'>', b'=') => compare(Less, false, true, 2),
        (b'<', _) => compare(Less, false, false, 1),
        (b'>', _) => compare(Less, true, false, 1),
        (b'+', _) => (Infix::Plain(Add), 1, 4),
        (b'-', _) => (Infix::Plain(Subtract), 1, 4),
        (b'|', _) => (Infix::Plain(Or), 1, 5),
        (b'&', _) => (Infix::Plain(And), 1, 5),
        (b'^', _) => (Infix::Plain(Xor), 1, 5),
        (b'!', _) => (Infix::OrNot, 1, 5),
        (b'*', _) => (Infix::Plain(Multiply), 1, 6),
        (b'/', _) => (Infix::Plain(Divide), 1, 6),
        (b'%', _) => (Infix::Plain(Remainder), 1, 6),
        _ => return None,
    })
}

fn plain(operation: Arithmetic, left: Expression, right: Expression) -> Expression {
    let result = match (operation, left, right) {
        (Arithmetic::ShiftRight, Expression::Number(left), right) => {
            Expression::binary(operation, Expression::Number((left as u64).into()), right)
        }
        (Arithmetic::Add, other, Expression::Number(number)) | (Arithmetic::Add, Expression::Number(number), other) => {
            other.plus(number)
        }
        (Arithmetic::Subtract, left, Expression::Number(right)) => left.plus(right.wrapping_neg()),
        (_, left, right) => Expression::binary(operation, left, right),
    };
    result.number().map_or(result, |number| Expression::Number((number as i64).into()))
}

fn is_zero(value: Expression) -> Expression {
    plain(Arithmetic::Equal, value, Expression::Number(0))
}

fn negate(value: Expression) -> Expression {
    plain(Arithmetic::Subtract, Expression::Number(0), value)
}

fn invert(value: Expression) -> Expression {
    plain(Arithmetic::Xor, value, Expression::Number(-1))
}

impl Infix {
    fn apply(self, left: Expression, right: Expression) -> Expression {
        match self {
            Infix::Plain(operation) => plain(operation, left, right),
            Infix::OrNot => plain(Arithmetic::Or, left, invert(right)),
            Infix::Logical(operation) => plain(operation, is_zero(is_zero(left)), is_zero(is_zero(right))),
            Infix::Compare { test, swapped, inverted } => {
                let answer = if swapped { plain(test, right, left) } else { plain(test, left, right) };
                // A comparison that holds is -1.
                negate(if inverted { is_zero(answer) } else { answer })
            }
        }
    }
}

/// The value of a word that starts with a digit.
pub fn number(word: &str, leading_zero_is_octal: bool) -> Option<u128> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', b'o' | b'O', ..] => (&word[2..], 8),
        [b'0', _, ..] if leading_zero_is_octal => (word, 8),
        _ => (word, 10),
    };
    let mut digits = digits.chars().filter(|&digit| digit != '_').peekable();
    digits.peek()?;
    digits.try_fold(0u128, |value, digit| value.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into()))
}

/// The bits of a decimal float of 32 or 64 bits.
pub fn float(cursor: &mut Cursor, width: Width) -> Option<u64> {
    let text = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-'));
    if width == 32 { Some(text.parse::<f32>().ok()?.to_bits().into()) } else { text.parse().ok().map(f64::to_bits) }
}

pub struct Parser<'a> {
    pub cpu: &'a Cpu,
    pub symbols: &'a mut Symbols,
    pub splices: &'a [Splice],
    /// Present in an instruction, where a register's name ends an expression.
    pub registers: Option<&'a RegisterNames<'a>>,
    pub leading_zero_is_octal: bool,
}

impl Parser<'_> {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Expression, Diagnostic> {
        self.binary(cursor, 0, 0)
    }

    /// A quick test, which spares the building of a diagnostic for each spelling that does not match.
    pub fn could_start(&self, mut cursor: Cursor) -> bool {
        match cursor.peek() {
            b'0'..=b'9' | b'+' | b'-' | b'~' | b'!' | b'(' | b'\'' | b'"' | HEXADECIMAL => true,
            SPLICE => Splice::find(self.splices, cursor.position).is_some(),
            _ if self.operator(cursor).is_some() => true,
            first if is_name_start(first) => {
                self.registers.is_none_or(|registers| !registers.contains(cursor.take_while(is_name)))
            }
            _ => false,
        }
    }

    fn binary(&mut self, cursor: &mut Cursor, loosest: u8, depth: u32) -> Result<Expression, Diagnostic> {
        let start = cursor.start();
        let mut left = self.unary(cursor, depth)?;
        while let Some((operator, length, precedence)) = infix(cursor.peek(), cursor.ahead(1))
            && precedence > loosest
        {
            let after = cursor.at(cursor.position + length);
            // In `[4 + r1]` and `[r1, 4]!`, the sign belongs to the instruction's syntax.
            if self.registers.is_some() && !self.could_start(after) {
                break;
            }
            *cursor = after;
            left = operator.apply(left, self.binary(cursor, precedence, depth + 1)?);
            check_size(&left, cursor, start)?;
        }
        Ok(left)
    }

    fn unary(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Expression, Diagnostic> {
        if depth > DEEPEST {
            return Err(cursor.error(cursor.position, format!("an expression may nest at most {DEEPEST} deep")));
        }
        let operation: fn(Expression) -> Expression = match cursor.peek() {
            b'+' => |value| value,
            b'-' => negate,
            b'~' => invert,
            b'!' => is_zero,
            _ => return self.primary(cursor, depth),
        };
        cursor.position += 1;
        Ok(operation(self.unary(cursor, depth + 1)?))
    }

    fn primary(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Expression, Diagnostic> {
        let start = cursor.start();
        match cursor.peek() {
            b'0'..=b'9' => self.number_or_label(cursor),
            b'\'' => character(cursor),
            HEXADECIMAL => {
                cursor.position += 1;
                let digits = cursor.take_while(is_name).replace('_', "");
                let value = u64::from_str_radix(&digits, 16).map(|value| Expression::Number((value as i64).into()));
                value.map_err(|_| cursor.error(start, "in this dialect, this mark starts up to 16 hexadecimal digits"))
            }
            b'(' => {
                cursor.position += 1;
                let inner = self.binary(cursor, 0, depth + 1)?;
                cursor.expect(")").map(|()| inner)
            }
            SPLICE if let Some(operand) = Splice::find(self.splices, start) => {
                cursor.position += 1;
                self.suffixed(operand.value.clone(), cursor, start)
            }
            _ if let Some(index) = self.operator(*cursor) => self.application(index, cursor, depth),
            _ if !self.could_start(*cursor) => Err(cursor.expected("a value")),
            _ => match cursor.expect_name()? {
                "." => Ok(Expression::Here),
                name => {
                    let value = self.symbols.value(name);
                    self.suffixed(value, cursor, start)
                }
            },
        }
    }

    fn suffixed(&mut self, value: Expression, cursor: &mut Cursor, start: usize) -> Result<Expression, Diagnostic> {
        cursor.eat(PLAIN_CALL);
        match self.suffix(cursor) {
            Some(index) => self.applied(index, value, cursor, start),
            None => Ok(value),
        }
    }

    /// Passes the description's operator that follows a symbol here.
    fn suffix(&self, cursor: &mut Cursor) -> Option<usize> {
        let (operators, rest) = (&self.cpu.syntax.operators, cursor.rest());
        let is_here = |name: &str| {
            let is_whole = !name.bytes().last().is_some_and(is_name) || !is_name(cursor.ahead(name.len()));
            rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)) && is_whole
        };
        let index = operators.iter().position(|operator| operator.is_suffix && is_here(&operator.name))?;
        cursor.position += operators[index].name.len();
        Some(index)
    }

    /// The description's operator that starts here.
    fn operator(&self, cursor: Cursor) -> Option<usize> {
        self.cpu.syntax.operators.iter().position(|operator| {
            cursor.rest().strip_prefix(&operator.name).filter(|_| !operator.is_suffix).is_some_and(|rest| {
                rest.trim_start().starts_with('(') || !operator.name.bytes().last().is_some_and(is_name)
            })
        })
    }

    fn application(&mut self, index: usize, cursor: &mut Cursor, depth: u32) -> Result<Expression, Diagnostic> {
        let (operator, start) = (&self.cpu.syntax.operators[index], cursor.position);
        cursor.position += operator.name.len();
        // Nothing but a symbol can be meant here, even by a register's name.
        let registers = self.registers.take();
        let argument = if operator.greedy { self.binary(cursor, 0, depth + 1) } else { self.unary(cursor, depth + 1) };
        self.registers = registers;
        self.applied(index, argument?, cursor, start)
    }

    fn applied(
        &mut self,
        index: usize,
        argument: Expression,
        cursor: &Cursor,
        start: usize,
    ) -> Result<Expression, Diagnostic> {
        let operator = &self.cpu.syntax.operators[index];
        let result = match argument {
            _ if operator.paired => Expression::compound(Operation::Paired(index, argument)),
            _ if operator.kind == RelocationKind::Address => argument.under(&operator.formula),
            Expression::Symbol(name, addend) => {
                Expression::Symbol(self.symbols.stand_in(name, operator.kind), addend).under(&operator.formula)
            }
            _ => return Err(cursor.error(start, format!("`{}` needs a symbol", operator.name))),
        };
        check_size(&result, cursor, start).map(|()| result)
    }

    fn number_or_label(&mut self, cursor: &mut Cursor) -> Result<Expression, Diagnostic> {
        let start = cursor.position;
        let word = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let (digits, last) = word.split_at(word.len() - 1);
        match (last, digits.parse()) {
            ("f", Ok(label)) => Ok(Expression::Symbol(self.symbols.forward(label), 0)),
            ("b", Ok(label)) => match self.symbols.backward(label) {
                Some(name) => Ok(Expression::Symbol(name, 0)),
                None => Err(cursor.error(start, format!("no label `{label}:` comes before this"))),
            },
            // Headers shared with C write suffixes.
            _ => match number(word.trim_end_matches(['u', 'U', 'l', 'L']), self.leading_zero_is_octal) {
                Some(value) if let Ok(value) = u64::try_from(value) => Ok(Expression::Number((value as i64).into())),
                Some(_) => Err(cursor.error(start, "this number has more than 64 bits")),
                None => Err(cursor.error(start, format!("`{word}` is not a number"))),
            },
        }
    }
}

fn check_size(expression: &Expression, cursor: &Cursor, start: usize) -> Result<(), Diagnostic> {
    match expression.size() {
        ..=Expression::LARGEST => Ok(()),
        _ => {
            Err(cursor.error(start, format!("an expression of symbols may have at most {} parts", Expression::LARGEST)))
        }
    }
}

/// `'c'`, or `'c` as older sources write it.
fn character(cursor: &mut Cursor) -> Result<Expression, Diagnostic> {
    cursor.position += 1;
    let value = match cursor.rest().chars().next() {
        None | Some(char::REPLACEMENT_CHARACTER) => return Err(cursor.expected("a character")),
        Some('\\') => cursor.escape()?.into(),
        Some(character) => {
            cursor.position += character.len_utf8();
            u32::from(character)
        }
    };
    cursor.position += usize::from(cursor.ahead(0) == b'\'');
    Ok(Expression::Number(value.into()))
}
